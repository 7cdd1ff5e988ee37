//! Every scanner backend against the lexer.

use irstream_fuzz::scanning;
use quickcheck::{Arbitrary, Gen, QuickCheck};

/// Tokens and trivia chosen to look like each other.
const PIECES: &[&[u8]] = &[
    b"!0",
    b"!17",
    b"!1234567",
    b"!12345678",
    b"!4294967295",
    b"!4294967296",
    b"!007",
    b"! 5",
    b"!/* */6",
    b"!;c\n7",
    b"!dbg ",
    b"!DILocation ",
    b"!{",
    b"!\"!1\"",
    b"!a\\41 ",
    b"#0",
    b"#12",
    b"#99999999999",
    b"#dbg_value",
    b"@f",
    b"@7",
    b"@\"a @b ; !1\"",
    b"@a$b.c-d",
    b"%0",
    b"%x.1",
    b"%.x",
    b"%$",
    b"%_",
    b"%\"}\"",
    b"$c ",
    b"c\"a\\\"",
    b"\"\xff\n;\"",
    b"\"/*\"",
    b"; \" @x !3 }\n",
    b";\"\r",
    b"/* \" ; @y \n ) */",
    b"/*/ */",
    b"(",
    b")",
    b"{",
    b"}",
    b"[",
    b"]",
    b"<",
    b">",
    b",",
    b"=",
    b" ",
    b"\n",
    b"\r\n",
    b"\t",
    b" i32 ",
    b" entry: ",
    b" -1.5e+3 ",
    b"                                                             ",
];

#[derive(Clone, Debug)]
struct Soup(Vec<u8>);

impl Arbitrary for Soup {
    fn arbitrary(dice: &mut Gen) -> Self {
        let count = usize::arbitrary(dice) % 120;
        Self((0..count).flat_map(|_| dice.choose(PIECES).unwrap().to_vec()).collect())
    }
}

fn check(property: fn(Soup)) {
    QuickCheck::new().rng(Gen::from_size_and_seed(100, 1)).tests(2000).quickcheck(property);
}

#[test]
fn sites_are_those_that_the_lexer_sees() {
    check(|Soup(text)| assert!(scanning::sites_are_the_lexers(&text), "every piece lexes"));
}

#[test]
fn groups_end_where_the_lexer_says() {
    check(|Soup(inner)| {
        for open in ["(", "{{", "[", "<<<"] {
            scanning::groups_are_the_lexers(&[open.as_bytes(), &inner].concat());
        }
    });
}

#[test]
fn every_line_is_counted() {
    check(|Soup(text)| scanning::lines_are_counted(&text));
}

#[test]
fn sigils_of_a_body_are_found_with_its_end() {
    check(|Soup(body)| {
        let head = b"; @c\ndefine %t @f(%t %0) #0 !dbg !1 {";
        let text = [head, &body[..], b"\n}\n@g = global ptr @f, !a !2\n"].concat();
        scanning::one_pass_is_as_good_as_two(&text);
    });
}

/// Nodes as compilers print them.
const PLAIN_NODES: &[&str] = &[
    "!{}",
    "!{!1, !22, !\"a (string) {with} ; !3 @x\"}",
    "distinct !{!4}",
    "!DILocation(line: 1, column: 2, scope: !333)",
    "distinct !DISubprogram(name: \"operator()\", scope: !5, file: !6, line: 7, type: !8, unit: !9)",
];

/// Nodes that a batch must not take at a glance.
const ODD_NODES: &[&str] = &[
    "!{!{!1}, !{}}",
    "!{ptr @f, %t zeroinitializer, %0 poison}",
    "!{ptr blockaddress(@f, %1)}",
    "!A(a: !DIExpression(), b: !2)",
    "!A(a: !1,\n b: !2)",
    "!{!\"two\n!7 = !{}\nlines\"}",
    "!{} ; it's \"odd (",
    "!{ /* } */ !3}",
    "!{}\r",
    "!{}\n",
    "!{! 5, !007, !123456789}",
    " distinct  ! {}",
    "!A_b(a: !1)",
];

fn below(limit: usize, dice: &mut Gen) -> usize {
    usize::arbitrary(dice) % limit
}

/// Lines of nodes, of which a few are odd, and a few skip an id.
fn node_lines(dice: &mut Gen) -> Vec<u8> {
    let mut id: u32 = *dice.choose(&[0, 95, 9_999_860]).unwrap();
    let line = |_| {
        id += 1 + u32::from(below(100, dice) == 0);
        let nodes = if below(20, dice) == 0 { ODD_NODES } else { PLAIN_NODES };
        format!("!{id} = {}\n", dice.choose(nodes).unwrap())
    };
    (0..150).map(line).collect::<String>().into_bytes()
}

#[test]
fn nodes_in_batches_are_those_found_one_by_one() {
    let dice = &mut Gen::from_size_and_seed(100, 1);
    for _ in 0..100 {
        let text = node_lines(dice);
        let entities = scanning::one_pass_is_as_good_as_two(&text);
        assert!((2..60).contains(&entities), "{entities} runs in {}", text.escape_ascii());
    }
}

#[test]
fn a_batch_judges_every_byte_in_every_place_as_the_parser_does() {
    let lines = |ids: std::ops::Range<u32>| ids.map(|id| format!("!{id} = !Az(aZ: !{id})\n"));
    let [before, line, after] = [0..3, 3..4, 4..20].map(|ids| lines(ids).collect::<String>());
    for at in before.len()..before.len() + line.len() {
        for byte in 0..=u8::MAX {
            let mut text = format!("{before}{line}{after}").into_bytes();
            text[at] = byte;
            scanning::one_pass_is_as_good_as_two(&text);
        }
    }
}

#[test]
fn a_batch_accepts_no_damaged_node() {
    let dice = &mut Gen::from_size_and_seed(100, 1);
    for _ in 0..600 {
        let mut text = node_lines(dice);
        text.truncate(1200);
        let at = below(900, dice);
        let damage = dice.choose(b"(){}\"\n\r;/!=@%# 1").filter(|_| below(4, dice) > 0);
        text.splice(at..at + below(2, dice), damage.copied());
        scanning::one_pass_is_as_good_as_two(&text);
    }
}
