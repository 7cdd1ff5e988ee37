//! Every scanner backend against the lexer.

use irstream_grammar::scan::{self, Backend, Locals, Sigils, plain};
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
    check(|Soup(text)| {
        for locals in [Locals::None, Locals::Named, Locals::All] {
            let expected = plain::sites(&text, locals).expect("every piece lexes");
            for backend in Backend::all() {
                let found: Vec<_> = scan::sites(&text, locals, &mut Sigils::new(backend)).collect();
                assert_eq!(found, expected, "{backend:?} on {}", text.escape_ascii());
            }
        }
    });
}

#[test]
fn groups_end_where_the_lexer_says() {
    check(|Soup(inner)| {
        for open in ["(", "{{", "[", "<<<"] {
            let text = [open.as_bytes(), &inner].concat();
            for backend in Backend::all() {
                let found = backend.group(&text).map(|(_, group)| group.len()).map_err(Into::into);
                assert_eq!(found, plain::group_length(&text), "{}", text.escape_ascii());
            }
        }
    });
}
