//! Turns bitcode into text, through the user's `llvm-dis`.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Seek};

use super::origin::Origin;
use crate::llvm_tool::{LLVM_DIS, RULE, Running};
use crate::report::{Diagnostic, Place, Result};
use crate::text::spill::temporary_file;

const PLAIN: &[u8] = b"BC\xC0\xDE";
/// The header that Apple's targets put before the bitcode.
const WRAPPED: &[u8] = b"\xDE\xC0\x17\x0B";
pub(super) const MAGICS: [&[u8]; 2] = [PLAIN, WRAPPED];

/// Starts `llvm-dis` on the whole of `file`.
pub(super) fn disassemble(origin: &Origin, mut file: File) -> Result<Running> {
    // Of two wrapped files that were pasted together, llvm-dis would read the first and succeed.
    let has_more = match has_more(&file) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(false),
        has_more => has_more,
    };
    if has_more.map_err(|error| origin.unreadable(error))? {
        let place = Place::start_of(&origin.name);
        return Err(Diagnostic::error(RULE, place, "something else follows this bitcode")
            .help("bitcode cannot be pasted together as text can; give each file as an argument")
            .into());
    }
    file.rewind().map_err(|error| origin.unreadable(error))?;
    // With no `-o`, every module of the file goes to standard output.
    LLVM_DIS.start(origin.llvm_dis.as_deref(), &[], &origin.name, file, temporary_file()?)
}

/// Whether anything but padding follows the bitcode. It reads only the lengths of the outer blocks.
fn has_more(mut file: &File) -> io::Result<bool> {
    /// The two lowest bits of the word that opens a block.
    const ENTER_SUBBLOCK: u32 = 1;

    file.rewind()?;
    let mut reader = BufReader::new(file);
    if word(&mut reader)?.to_le_bytes() == WRAPPED {
        let (_version, offset, size) = (word(&mut reader)?, word(&mut reader)?, word(&mut reader)?);
        reader.seek(io::SeekFrom::Start(u64::from(offset) + u64::from(size)))?;
    } else {
        // The ids of outer blocks are small, so the header is one word, and the length the next.
        while word(&mut reader)? & 3 == ENTER_SUBBLOCK {
            let words = word(&mut reader)?;
            reader.seek_relative(4 * i64::from(words))?;
        }
        reader.seek_relative(-4)?;
    }
    let mut rest = reader.bytes();
    Ok(rest.find(|byte| !matches!(byte, Ok(0 | b'\n'))).transpose()?.is_some())
}

fn word(reader: &mut impl Read) -> io::Result<u32> {
    let mut bytes = [0; 4];
    reader.read_exact(&mut bytes).map(|()| u32::from_le_bytes(bytes))
}
