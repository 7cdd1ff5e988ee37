//! Any text can be saved by the rules that a link's output follows.

use std::io::Write;
use std::path::Path;

use crate::output::Destination;
use crate::report::Result;

/// Replaces the file at `path` by what `write` writes, as [`link_to_file`](crate::link_to_file) does.
///
/// # Errors
///
/// Those of `write`, and those of the file. Either leaves the file as it was.
pub fn write_whole_file(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let mut destination = Destination::at(path.as_ref())?;
    if let Destination::Stream(stream, _) = &mut destination {
        return write(stream);
    }
    let mut draft = destination.draft()?;
    write(&mut draft)?;
    destination.deliver(draft)
}
