//! The full grammar: spans, numbering, recovery and the nesting limit.

use irstream_grammar::Problem;
use irstream_grammar::full::{Body, Bump, EntityKind, LocalId, Module, Reader};
use irstream_grammar::limits::MAX_NESTING;

#[test]
fn operands_and_successors_keep_their_spans() {
    let text: &[u8] = br#"define i8 @f(i8*, i8 %x) personality ptr @p {
      invoke i8 @g(i8* nonnull %0, i8 add (i8 1, i8 2)) [ "deopt"(i8 %x) ]
          to label %a unwind label %"b c", !dbg !1
    }"#;
    let arena = Bump::new();
    let (_, body) = Module::parse(text, &arena).unwrap().definitions().next().unwrap();
    let invoke = body.blocks[0].instructions[0];
    let mut seen = Vec::new();
    invoke.operation.for_each_value(|value, _| seen.push(value.span));
    invoke.operation.for_each_successor(|target| seen.push(target.span));
    seen.push(invoke.attachments[0].span);
    let seen: Vec<_> = seen.into_iter().map(|span| str::from_utf8(&text[span]).unwrap()).collect();
    assert_eq!(seen, ["@g", "%0", "add (i8 1, i8 2)", "%x", "%a", "%\"b c\"", "!dbg !1"]);
    assert_eq!((body.blocks[0].id, invoke.id), (LocalId::Number(1), Some(LocalId::Number(2))));
}

#[test]
fn reading_goes_on_after_an_error() {
    let text: &[u8] =
        b"@a = global\ndefine void @f() {\n %x = add i8\n %y = frob\n ret void\n}\n!0 = !{,}\n!1 = !{}";
    let (arena, mut reader) = (Bump::new(), Reader::new(text));
    let read: Vec<_> = std::iter::from_fn(|| reader.read(&arena)).collect();
    assert_eq!(read.iter().map(Result::is_ok).collect::<Vec<_>>(), [false, true, false, true]);
    let EntityKind::Function(function) = read[1].unwrap().kind else { panic!("not a function") };
    let body = Body::parse(text, function, &arena);
    assert_eq!((body.errors.len(), body.instructions().count()), (2, 1));
}

#[test]
fn nesting_is_bounded_on_a_small_stack() {
    let shapes = [
        ("%t = type ", "{"),
        ("%t = type ", "[1 x "),
        ("%t = type i8", "*"),
        ("%t = type ", "void ("),
        ("%t = type ", "target(\"t\", "),
        ("@g = global ", "{} {"),
        ("@g = global ", "ptr getelementptr (i8, ptr null, "),
        ("@g = global ", "i8 add ("),
        ("@g = global ", "i8 select ("),
        ("@g = global ", "i8 splat ("),
        ("!0 = ", "!{"),
        ("!0 = ", "!DILocation(scope: "),
        ("!0 = !{", "{} { metadata "),
    ];
    let check = move || {
        for (start, opener) in shapes {
            let text = format!("{start}{}", opener.repeat(MAX_NESTING * 2));
            let error = Module::parse(text.as_bytes(), &Bump::new()).unwrap_err();
            assert_eq!(error.problem, Problem::TooDeep, "{opener}");
        }
    };
    // Windows gives the main thread 1 MiB. Unoptimised, each combinator has a frame of its own.
    let stack = if cfg!(debug_assertions) { 8 << 20 } else { 1 << 20 };
    std::thread::Builder::new().stack_size(stack).spawn(check).unwrap().join().unwrap();
}

#[test]
fn tokens_need_no_space_where_a_bracket_or_a_sigil_parts_them() {
    let text: &[u8] =
        br#"%t=type{i32,<2 x i8>}@a=global{i32,i32}{i32 1,i32 2}@b=constant[1 x ptr][ptr@a]
        @c=global<{i8}><{i8 1}>,section"s",!k!0@d=global%t zeroinitializer@e=alias{},ptr@a
        define{i8}@f(ptr%p)gc"g"{%v=load{i8},ptr%p,!k!0 br label%b b:ret{i8}%v}!0=distinct!{}"#;
    let arena = Bump::new();
    let module = Module::parse(text, &arena).unwrap();
    let (_, body) = module.definitions().next().unwrap();
    assert_eq!((module.entities.len(), body.blocks.len(), body.instructions().count()), (8, 2, 3));
}
