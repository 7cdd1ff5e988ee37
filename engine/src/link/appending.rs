//! Appending arrays, such as `llvm.global_ctors` and `llvm.used`.

use bumpalo::Bump;
use foldhash::HashMap;
use irstream_grammar::lex::{self, Kind};
use irstream_grammar::limits::MAX_IMPLIED_ELEMENTS;
use irstream_grammar::outline::{Global, parts};
use irstream_grammar::{Span, name};

use super::canonical;
use super::head::Head;
use super::held::{Fragment, Held};
use super::patch::{Job, Patcher};
use super::symbols::{Fate, Handle};
use crate::input::{Module, Part};
use crate::output::Writer;
use crate::report::{Diagnostic, Result, quoted};
use crate::text::key::Key;

#[derive(Debug, Default)]
pub(super) struct Arrays {
    arrays: Vec<Array>,
    by_symbol: HashMap<u32, usize>,
}

#[derive(Debug)]
struct Array {
    /// The text before its type, and after its value.
    head: Vec<u8>,
    tail: Vec<u8>,
    element: Vec<u8>,
    /// What every module must agree on.
    traits: [(&'static str, Vec<u8>); 7],
    length: u64,
    /// Each module's elements.
    fragments: Vec<Fragment>,
}

impl Patcher<'_, '_> {
    /// Adds the elements of `global`, which is the member at `index`, to its array.
    pub(super) fn append(&mut self, part: &Part, global: &Global, index: u32) -> Result<()> {
        let member = self.scope.members[index as usize];
        let Handle::External(id) = member.handle else {
            unreachable!("only a named symbol appends")
        };
        let (text, span) = (part.text, part.item.entity.span);
        let refusal = |module: &Module, what: &str| {
            let message = format!("the appending array {} {what}", quoted(&text[global.name]));
            Diagnostic::error("appending", member.place(module), message)
        };
        let array_type = parts::array_type(&text[global.ty]).filter(|_| global.kind.is_data());
        let (length, element) = array_type
            .ok_or_else(|| refusal(self.module, "must be a variable of a type `[N x T]`"))?;
        let mut element = self.types.applied_to(element).into_owned();
        let (arena, value) = (Bump::new(), &text[global.value]);
        let mut elements = Vec::new();
        if value.starts_with(b"[") {
            let is_structors = matches!(
                self.program.symbols.table.name(id),
                b"llvm.global_ctors" | b"llvm.global_dtors"
            );
            for &item in parts::items(&arena, value) {
                if !is_structors || self.is_key_linked(&arena, item) {
                    let job = Job::plain((item, part.extent_of(Span::of(text, item))));
                    elements.push(self.patched(job)?);
                }
            }
            if is_structors {
                add_key_field(&arena, &mut element, &mut elements);
            }
        } else {
            elements = spelled_out(value, &element, length)
                .ok_or_else(|| refusal(self.module, "has too many elements"))?;
        }
        self.seen.anchors.clear();

        let tail = Span::new(global.value.end(), span.end());
        let is_named = element.starts_with(b"%");
        let array = Array {
            head: text[span.start()..global.ty.start()].to_vec(),
            tail: self.patched(Job::plain((&text[tail], part.extent_of(tail))))?,
            traits: traits(text, global, tail, self.program.types.structure(&element)),
            element,
            length: 0,
            fragments: Vec::new(),
        };
        let Arrays { arrays, by_symbol } = &mut self.program.arrays;
        let slot = *by_symbol.entry(id).or_insert(arrays.len());
        match arrays
            .get(slot)
            .map(|first| first.traits.iter().zip(&array.traits).find(|(a, b)| a != b))
        {
            None => arrays.push(array),
            Some(None) => {}
            Some(Some(((what, _), _))) => {
                let error = refusal(self.module, &format!("has another {what} than before"));
                return Err(error
                    .note(self.program.symbols.place(id), "it was first defined here")
                    .into());
            }
        }
        // A struct of another name will do, but each element must then bear the first one's.
        let first = &arrays[slot].element;
        if first.starts_with(b"%") || is_named {
            for element in &mut elements {
                let value = parts::split_type(element).map_or(&[][..], |(_, value)| value);
                *element = [first, &b" "[..], value].concat();
            }
        }
        if !elements.is_empty() {
            let fragment =
                self.program.held.store(&elements.join(&b", "[..]), self.scope.number)?;
            arrays[slot].fragments.push(fragment);
            arrays[slot].length += elements.len() as u64;
        }
        Ok(())
    }

    /// Whether a constructor must run: it has no key, or its key's definition is this module's.
    fn is_key_linked(&self, arena: &Bump, constructor: &[u8]) -> bool {
        let fields =
            parts::split_type(constructor).map_or(&[][..], |(_, value)| parts::items(arena, value));
        let key = fields
            .get(2)
            .and_then(|field| lex::all_tokens(field).find(|token| token.kind == Kind::Global));
        let Some(key) = key else { return true };
        self.scope.find(&Key::of(key.text), &self.program.symbols).is_ok_and(|index| {
            let member = &self.scope.members[index as usize];
            member.is_definition
                && matches!(member.fate, Fate::Write | Fate::Hold | Fate::HoldIfUsed)
        })
    }
}

/// Upgrades constructors of the old form, which had no key, as LLVM does when it reads them.
fn add_key_field(arena: &Bump, element: &mut Vec<u8>, elements: &mut [Vec<u8>]) {
    if !element.starts_with(b"{") || parts::items(arena, element).len() != 2 {
        return;
    }
    let pointer: &[u8] = if element.contains(&b'*') { b"i8*" } else { b"ptr" };
    *element = [element[..element.len() - 1].trim_ascii_end(), b", ", pointer, b" }"].concat();
    for item in elements {
        let value = parts::split_type(item).map_or(&[][..], |(_, value)| value);
        *item = match value.strip_suffix(b"}") {
            Some(fields) => [element, &b" "[..], fields, b", ", pointer, b" null }"].concat(),
            None => [element, &b" "[..], value].concat(),
        };
    }
}

/// The elements of a `value` that does not list them.
fn spelled_out(value: &[u8], element: &[u8], length: u64) -> Option<Vec<Vec<u8>>> {
    if let Some(string) = lex::tokens(value).find(|token| token.kind == Kind::String) {
        return Some(
            name::unescape(string.contents())
                .iter()
                .map(|byte| format!("i8 {byte}").into())
                .collect(),
        );
    }
    let each = [element, b" ", value].concat();
    (length.saturating_mul(each.len() as u64 / 32 + 1) <= MAX_IMPLIED_ELEMENTS)
        .then(|| vec![each; length as usize])
}

fn traits(
    text: &[u8],
    global: &Global,
    tail: Span,
    element: &[u8],
) -> [(&'static str, Vec<u8>); 7] {
    let section = parts::atoms(&text[tail]).skip_while(|atom| !atom.is_word("section")).nth(1);
    let align = Head::new(&text[..tail.end()], *global).align();
    let space =
        lex::tokens(&text[global.address_space]).nth(1).map_or(&b"0"[..], |space| space.text);
    [
        ("element type", canonical::with_opaque_pointers(element)),
        ("constness", vec![global.kind as u8]),
        ("alignment", align.unwrap_or(0).to_le_bytes().into()),
        ("visibility", global.visibility.word().into()),
        (
            "`unnamed_addr`",
            vec![u8::from(
                global.unnamed_addr == Some(irstream_grammar::keyword::UnnamedAddr::Global),
            )],
        ),
        ("section", section.map(|section| canonical::of(section.text)).unwrap_or_default()),
        ("address space", space.into()),
    ]
}

impl Arrays {
    pub(super) fn finish(&self, held: &Held, writer: &mut Writer) -> Result<()> {
        for Array { head, tail, element, length, fragments, .. } in &self.arrays {
            writer.switch_to(0);
            writer
                .buffer
                .push(&[head, format!("[{length} x ").as_bytes(), element, b"] ["].concat());
            for (index, &fragment) in fragments.iter().enumerate() {
                writer.switch_to(fragment.module);
                writer.buffer.push(if index == 0 { b"" } else { b", " });
                writer.write(&held.read(fragment)?)?;
            }
            writer.switch_to(0);
            writer.write(&[b"]", &tail[..], b"\n"].concat())?;
        }
        Ok(())
    }
}
