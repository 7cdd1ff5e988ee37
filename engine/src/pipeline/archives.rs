//! Under `only_needed` and `internalize`, llvm-link takes an archive as one module. So a member may
//! need an earlier one, and is not cut off from the others by being made internal.

use std::iter::Peekable;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use super::flow::Inputs;
use super::stages::to_draft;
use crate::input::Input;
use crate::link::resolve::{Goal, Settings};
use crate::options::LocalNames;
use crate::output::Destination;
use crate::pool::Pool;
use crate::report::{Diagnostic, Result};

/// `inputs`, with the members of each archive linked into one text. Any warnings go to `warnings`.
pub(super) fn as_units<'a>(
    inputs: Inputs<'a>,
    settings: &Settings,
    pool: Arc<Pool>,
    warnings: Sender<Diagnostic>,
) -> Inputs<'a> {
    let options = settings.options.for_later_pass().into();
    let settings = Settings {
        options,
        goal: Goal::Link,
        naming: LocalNames::Keep,
        is_buffered: true,
        expects_overrides: false,
    };
    let mut texts = inputs.texts.peekable();
    let next = move || {
        let first = match texts.next()? {
            Ok(first) if first.origin().is_member => first,
            other => return Some(other),
        };
        let origin = first.origin().of_archive();
        let members = Members { first: Some(first), rest: &mut texts, argument: origin.argument };
        let members = Inputs {
            texts: Box::new(members.map(|member| member.map(Input::not_overriding))),
            may_wait: false,
        };
        let linked = to_draft(members, &settings, &Destination::Null, &pool, &mut |warning| {
            _ = warnings.send(warning)
        });
        Some(linked.and_then(|(draft, _)| Ok(origin.with_text_file(draft.shared()?))))
    };
    Inputs { texts: Box::new(std::iter::from_fn(next)), ..inputs }
}

struct Members<'m, 'a, I: Iterator> {
    first: Option<Input<'a>>,
    rest: &'m mut Peekable<I>,
    argument: usize,
}

impl<'a, I: Iterator<Item = Result<Input<'a>>>> Iterator for Members<'_, 'a, I> {
    type Item = Result<Input<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        let is_member = |next: &Self::Item| {
            next.as_ref()
                .is_ok_and(|it| it.origin().is_member && it.origin().argument == self.argument)
        };
        self.first.take().map(Ok).or_else(|| self.rest.next_if(is_member))
    }
}
