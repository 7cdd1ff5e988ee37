//! The entries of a module summary, which only ThinLTO reads.

use foldhash::HashSet;
use irstream_grammar::full::EntityKind;
use irstream_grammar::lex::{Kind, Token, tokens};
use irstream_grammar::{Name, Span};

use crate::ir::fault::{Checked, Fault, require};
use crate::ir::rule::Rule;
use crate::verify::context::Context;

pub(in crate::verify) fn check_summary(cx: &Context<'_>) {
    let entries = cx.entities.iter().filter(|entity| matches!(entity.kind, EntityKind::Summary));
    let entries = entries.map(|entry| tokens(&cx.text[entry.span]));
    let ids: HashSet<_> =
        entries.clone().filter_map(|mut entry| Some(entry.next()?.text)).collect();
    for entry in entries {
        cx.report.take(check_entry(cx, &Vec::from_iter(entry), &ids));
    }
}

fn check_entry(cx: &Context<'_>, entry: &[Token<'_>], ids: &HashSet<&[u8]>) -> Checked {
    let span = |token: &Token<'_>| Span::of(cx.text, token.text);
    let [_, _, kind, fields @ ..] = entry else { return Ok(()) };
    let first = fields.get(1).map_or(&[][..], |key| key.text);
    let is_known = matches!(
        (kind.text, first),
        (b"module:", b"path:")
            | (b"gv:", b"name:" | b"guid:")
            | (b"typeid:" | b"typeidCompatibleVTable:", b"name:")
            | (b"flags:" | b"blockcount:", b"")
    );
    require!(is_known, Summary, span(kind), "no entry of a summary starts like this");
    if let (b"gv:", [_, key, name, ..]) = (kind.text, fields)
        && (key.text, name.kind) == (b"name:", Kind::String)
    {
        cx.global(Name::new(name.text), span(name))?;
    }
    match fields.iter().find(|one| one.kind == Kind::SummaryId && !ids.contains(one.text)) {
        Some(id) => Err(Fault::undefined(Rule::Summary, span(id), id.text.escape_ascii())),
        None => Ok(()),
    }
}
