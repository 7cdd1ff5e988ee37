//! What must hold of every backend of the scanner. Each function panics if it does not.

use irstream_grammar::outline::{self, Entity, EntityKind, Nodes};
use irstream_grammar::scan::{self, Backend, ByKind, Locals, Sigils, Sites, plain};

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

/// It counts every line feed.
pub fn lines_are_counted(text: &[u8]) {
    let expected = text.iter().filter(|&&byte| byte == b'\n').count();
    Backend::all().for_each(|backend| assert_eq!(backend.line_feeds(text), expected));
}

/// Finding sigils on the way changes no entity, and misses no site. Returns how many entities
/// `text` has before any fault.
pub fn one_pass_is_as_good_as_two(text: &[u8]) -> usize {
    for backend in Backend::all() {
        let (mut sigils, mut offset) = (Sigils::new(backend), 0);
        for expected in outline::entities(text) {
            let earlier = sigils.counts();
            let found = outline::entity_with_sigils(text, offset, &mut sigils);
            assert_eq!(found, expected, "{backend:?} on {}", text.escape_ascii());
            let Ok(entity) = found else { break };
            assert_sigils_are_sites(text, &entity, &since(earlier, &sigils));
            if let EntityKind::Nodes(nodes @ Nodes { count: 2.., .. }) = entity.kind {
                let lines = text[entity.span].split(|&byte| byte == b'\n').count();
                assert_eq!(lines, nodes.count as usize, "{}", text[entity.span].escape_ascii());
            }
            offset = entity.extent.end();
        }
    }
    outline::entities(text).flatten().count()
}

/// The sigils of all kinds that were added to the `earlier` counts, in order.
fn since(earlier: ByKind<u32>, sigils: &Sigils) -> Vec<u32> {
    let ByKind { ids, locals, others } = sigils.lists();
    let lists = [(ids, earlier.ids), (locals, earlier.locals), (others, earlier.others)];
    let mut all = lists.map(|(list, count)| &list[count as usize..]).concat();
    all.sort_unstable();
    all
}

fn assert_sigils_are_sites(text: &[u8], entity: &Entity, sigils: &[u32]) {
    let locals = match entity.kind {
        kind if !kind.is_scanned() => return assert_eq!(sigils, []),
        EntityKind::Global(global) if global.has_body() => Locals::Named,
        _ => Locals::All,
    };
    let text = &text[entity.extent];
    if let Ok(expected) = plain::sites(text, locals) {
        let found: Vec<_> = Sites::at(sigils, text, locals).collect();
        assert_eq!(found, expected, "in {}", text.escape_ascii());
    }
}
