//! What must hold of every backend of the scanner. Each function panics if it does not.

use irstream_grammar::Span;
use irstream_grammar::lex::{self, Kind, Token};
use irstream_grammar::outline::{self, Entity, EntityKind, Nodes};
use irstream_grammar::scan::{self, Backend, Locals, Marks, Sigils, plain};

/// It finds the sites that the lexer finds. Returns whether `text` lexes.
pub fn sites_are_the_lexers(text: &[u8]) -> bool {
    for backend in Backend::all() {
        for locals in [Locals::None, Locals::Named, Locals::All] {
            let found: Vec<_> = scan::sites(text, locals, &mut Sigils::new(backend)).collect();
            let Ok(expected) = plain::sites(text, locals) else { continue };
            assert_eq!(found, expected, "{backend:?} on {}", text.escape_ascii());
        }
    }
    plain::sites(text, Locals::None).is_ok()
}

/// The bracket that starts `text`, which must lex, closes where the lexer says.
pub fn groups_are_the_lexers(text: &[u8]) {
    for backend in Backend::all() {
        let found = backend.group(text).map(|(_, group)| group.len()).map_err(Into::into);
        assert_eq!(found, plain::group_length(text), "{backend:?} on {}", text.escape_ascii());
    }
}

/// It counts every line feed, and finds the first line that may be an entity's.
pub fn lines_are_counted(text: &[u8]) {
    let expected = text.iter().filter(|&&byte| byte == b'\n').count();
    Backend::all().for_each(|backend| assert_eq!(backend.line_feeds(text), expected));
    let first = text.windows(2).position(|pair| pair[0] == b'\n' && b"}!@$%ad".contains(&pair[1]));
    for backend in Backend::all() {
        assert_eq!(backend.top_level_line(text), first.map(|at| at + 1));
    }
}

/// Finding marks on the way changes no entity, and misses no mark. Returns how many entities
/// `text` has before any fault.
pub fn one_pass_is_as_good_as_two(text: &[u8]) -> usize {
    for backend in Backend::all() {
        let (mut marks, mut offset) = (Marks::new(backend), 0);
        for expected in outline::entities(text) {
            let found = outline::entity_with_marks(text, offset, &mut marks);
            assert_eq!(found, expected, "{backend:?} on {}", text.escape_ascii());
            let Ok(entity) = found else { break };
            assert_marks_are_the_lexers(text, &entity, marks.offsets());
            if let EntityKind::Nodes(nodes @ Nodes { count: 2.., .. }) = entity.kind {
                let lines = text[entity.span].split(|&byte| byte == b'\n').count();
                assert_eq!(lines, nodes.count as usize, "{}", text[entity.span].escape_ascii());
            }
            offset = entity.extent.end();
        }
    }
    outline::entities(text).flatten().count()
}

fn assert_marks_are_the_lexers(text: &[u8], entity: &Entity, marks: &[u32]) {
    let (own, shown) = (&text[entity.span], text[entity.span].escape_ascii());
    if plain::sites(own, Locals::None).is_err() {
        return;
    }
    let starts = |is_wanted: fn(&Token) -> bool| -> Vec<u32> {
        let tokens = lex::tokens(own).filter(is_wanted);
        tokens.map(|token| Span::of(text, token.text).start() as u32).collect()
    };
    match entity.kind {
        EntityKind::Nodes(Nodes { count: 2.., .. }) => {
            assert_eq!(starts(|it| it.kind == Kind::Global), [], "in {shown}")
        }
        EntityKind::Global(_) | EntityKind::Nodes(_) => {
            let sigils: Vec<u32> =
                marks.iter().copied().filter(|&at| text[at as usize] != b'"').collect();
            assert_eq!(sigils, starts(|it| matches!(it.text[0], b'@' | b'#')), "in {shown}");
            let is_bare = |at: &u32| !b"@%!$".contains(&text[*at as usize - 1]);
            let strings = starts(|it| it.text[0] == b'"').into_iter().filter(is_bare);
            let quotes =
                marks.iter().copied().filter(|&at| text[at as usize] == b'"').filter(is_bare);
            assert!(quotes.eq(strings), "in {shown}");
        }
        _ => assert_eq!(marks, [], "in {shown}"),
    }
}
