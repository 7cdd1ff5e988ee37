//! From bytes to modules.
//!
//! [`reader`] decodes and outlines the input in blocks, and [`boundary`] cuts those into modules.

mod ahead;
mod archive;
mod bitcode;
mod block;
mod boundary;
mod decode;
mod ids;
mod module;
mod origin;
mod reader;
mod references;
mod saved;
mod shared_file;
mod sniff;
mod text;
mod unpack;
mod view;

pub(crate) use block::Tolerance;
pub(crate) use boundary::GIVE_FILES;
pub(crate) use module::Module;
pub use origin::Input;
pub(crate) use references::{References, Use};
pub(crate) use saved::SavedStream;
pub(crate) use text::{Cursor, Keeping};
pub(crate) use view::{Extent, Part, View};

use crate::chores::Helper;
use crate::report::Result;
use crate::text::source::Source;

/// What [`read`] has to tell.
pub(crate) enum Event<'a> {
    Module(Box<Module>),
    /// The next module so far, and the offset up to which no boundary can turn out to cut it.
    /// This is not told of modules that are kept [whole](Keeping::Whole).
    Partial(&'a Module, u64),
    /// It may now wait for input, so this is the time to flush.
    Pause,
}

/// Calls `receive` with each module of the inputs, as soon as the next one is seen to start.
pub(crate) fn read<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    tolerance: Tolerance,
    keeping: Keeping,
    threads: usize,
    helper: Helper,
    receive: impl FnMut(Event) -> Result<()>,
) -> Result<()> {
    let mut splitter = boundary::Splitter::new(tolerance, keeping, receive);
    let inputs = inputs.into_iter().collect();
    let wants_uses = tolerance == Tolerance::None && matches!(keeping, Keeping::Within(_));
    let plan = ahead::Plan { tolerance, threads, wants_uses };
    ahead::read(inputs, plan, helper, |arrival| splitter.push(arrival))?;
    splitter.finish()
}

/// Calls `visit` with each module of the inputs, whole. Text that does not parse is passed on.
pub(crate) fn for_each_source<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    mut visit: impl FnMut(Source) -> Result<()>,
) -> Result<()> {
    read(inputs, Tolerance::Faults, Keeping::Whole, 0, Helper::idle(), |event| match event {
        Event::Module(mut module) => visit(module.take_source()?),
        Event::Partial(..) | Event::Pause => Ok(()),
    })
}
