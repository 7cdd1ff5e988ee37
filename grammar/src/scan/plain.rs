//! The scanner's questions, answered token by token. Slow, and plainly right.

use super::brackets::pair;
use super::{Locals, Site, SiteKind};
use crate::lex::{self, Kind};
use crate::{Error, Problem, Span};

/// The length of what [`group`](super::group) finds, or the first fault that the lexer sees in it.
pub fn group_length(input: &[u8]) -> Result<usize, Error> {
    let (open, close, name) = pair(input)?;
    let (mut rest, mut depth) = (input, 0usize);
    loop {
        let token;
        (rest, token) = lex::token(rest)?;
        match token.kind {
            Kind::End => return Err(Error::new(input, Problem::Unclosed(name))),
            Kind::Punct(byte) if byte == open => depth += 1,
            Kind::Punct(byte) if byte == close && depth == 1 => return Ok(input.len() - rest.len()),
            Kind::Punct(byte) if byte == close => depth -= 1,
            _ => {}
        }
    }
}

/// What [`sites`](super::sites) finds, or the first fault that the lexer sees.
pub fn sites(text: &[u8], locals: Locals) -> Result<Vec<Site>, Error> {
    let (mut rest, mut sites) = (text, Vec::new());
    loop {
        let token;
        (rest, token) = lex::token(rest)?;
        let wanted_from = match token.kind {
            Kind::End => return Ok(sites),
            Kind::Local => Locals::for_name(token.text),
            _ => Locals::None,
        };
        let kind = SiteKind::of(token).filter(|_| locals >= wanted_from);
        sites.extend(kind.map(|kind| Site { kind, span: Span::of(text, token.text) }));
    }
}
