//! Finds the bracket that closes another.

use super::block::{Block, Question};
use super::code::{Step, Walk};
use crate::{Error, Problem};

/// The bracket that starts `input`, its partner, and what to call it.
#[inline(always)]
pub(super) fn pair(input: &[u8]) -> Result<(u8, u8, &'static str), Error> {
    match input.first() {
        Some(b'(') => Ok((b'(', b')', "`(`")),
        Some(b'{') => Ok((b'{', b'}', "`{`")),
        Some(b'[') => Ok((b'[', b']', "`[`")),
        Some(b'<') => Ok((b'<', b'>', "`<`")),
        _ => Err(Error::new(input, Problem::Expected("an opening bracket"))),
    }
}

/// How long the group is that starts a text.
pub(super) struct GroupLength<'a>(pub(super) &'a [u8]);

impl Question for GroupLength<'_> {
    type Answer = Result<usize, Error>;

    #[inline(always)]
    fn answer<B: Block>(self) -> Self::Answer {
        group_length::<B>(self.0, |_| {})
    }
}

/// `visit` sees each block on the way.
#[inline(always)]
pub(super) fn group_length<B: Block>(
    input: &[u8],
    mut visit: impl FnMut(&Step<B>),
) -> Result<usize, Error> {
    let (open, close, name) = pair(input)?;
    let mut walk = Walk::new(input);
    // Opening brackets in earlier blocks, less the closing ones so far. It dips below zero
    // inside a block, since that block's opening brackets are added after it.
    let mut depth = 0i64;
    while let Some(step) = walk.step::<B>() {
        visit(&step);
        let opens = step.block.equal(open) & step.code;
        let mut closes = step.block.equal(close) & step.code;
        while closes != 0 {
            depth -= 1;
            let before = !closes & (closes - 1);
            if depth + i64::from((opens & before).count_ones()) == 0 {
                return Ok(step.offset + closes.trailing_zeros() as usize + 1);
            }
            closes &= closes - 1;
        }
        depth += i64::from(opens.count_ones());
    }
    Err(Error::new(input, Problem::Unclosed(name)))
}
