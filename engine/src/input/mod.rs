//! From bytes to modules.

mod origin;

pub use origin::Input;

use crate::error::Result;
use crate::position::Position;
use crate::source::Source;

/// Calls `visit` with each module of the inputs, whole. Text that does not parse is passed on.
pub(crate) fn for_each_source<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    mut visit: impl FnMut(Source) -> Result<()>,
) -> Result<()> {
    for input in inputs {
        let (origin, mut reader) = input.open()?;
        let mut text = Vec::new();
        reader.read_to_end(&mut text).map_err(|error| origin.unreadable(error))?;
        let mut source = Source::new(origin.name, Position::START, text);
        source.path = origin.path;
        visit(source)?;
    }
    Ok(())
}
