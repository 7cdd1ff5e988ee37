//! The modules that Python hands over. Their text is borrowed, never copied.

use std::io::{self, Read};
use std::path::PathBuf;

use irstream_engine::Input;
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::{PyBytes, PyString};

use crate::job::Stop;

/// Any job on less text than this is over before a person could interrupt it.
const SMALL_BYTES: usize = 256 << 10;

/// The package's class of this name, which describes the fields.
#[derive(FromPyObject)]
pub(crate) struct Inputs {
    contents: Vec<Content>,
    is_pipe: bool,
    llvm_dis: Option<PathBuf>,
    ignore_non_bitcode: bool,
    overrides: usize,
}

enum Content {
    Text(PyBackedStr),
    Bytes(PyBackedBytes),
    File(PathBuf),
}

/// The derived conversion would make an exception for each variant that does not fit.
impl FromPyObject<'_, '_> for Content {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(if object.is_instance_of::<PyString>() {
            Self::Text(object.extract()?)
        } else if object.is_instance_of::<PyBytes>() {
            Self::Bytes(object.extract()?)
        } else {
            Self::File(object.extract()?)
        })
    }
}

impl Inputs {
    /// Whether all of it is in memory, and there is little.
    pub(crate) fn is_small(&self) -> bool {
        let length = |content: &Content| match content {
            Content::Text(text) => Some(text.len()),
            Content::Bytes(bytes) => Some(bytes.len()),
            Content::File(_) => None,
        };
        self.contents.iter().map(length).sum::<Option<usize>>().is_some_and(|sum| sum < SMALL_BYTES)
    }

    pub(crate) fn open<'a>(&'a self, stop: &'a Stop) -> impl Iterator<Item = Input<'a>> {
        self.contents.iter().enumerate().map(move |(index, content)| {
            let read = |rest| match self.is_pipe && index == 0 {
                true => Input::pipe("<stdin>", Stoppable { rest, stop }),
                false => Input::reader(name(index, rest), Stoppable { rest, stop }),
            };
            let mut input = match content {
                Content::Text(text) => read(text.as_bytes()),
                Content::Bytes(bytes) => read(bytes),
                Content::File(path) => Input::file(path),
            };
            if let Some(program) = &self.llvm_dis {
                input = input.llvm_dis(program);
            }
            if self.ignore_non_bitcode {
                input = input.ignoring_non_bitcode();
            }
            if index + self.overrides >= self.contents.len() { input.overriding() } else { input }
        })
    }
}

/// What an item is called, after its index and its `; ModuleID`. It is safe as the name of a file.
#[pyfunction]
pub(crate) fn name(index: usize, text: &[u8]) -> String {
    const LONGEST_TITLE: usize = 60;
    let id = match text.trim_ascii_start().strip_prefix(b"; ModuleID = ") {
        Some([b'"' | b'\'', rest @ ..]) => rest.split(|byte| b"\"'\r\n".contains(byte)).next(),
        _ => None,
    };
    let Some(id @ [_, ..]) = id else { return format!("{index}.ll") };
    let is_safe = |byte: u8| byte.is_ascii_alphanumeric() || b".-".contains(&byte);
    let title = id[id.len().saturating_sub(LONGEST_TITLE)..].iter();
    let title: String = title.map(|&byte| if is_safe(byte) { byte.into() } else { '_' }).collect();
    format!("{index}-{}.ll", title.strip_suffix(".ll").unwrap_or(&title))
}

/// The verifier has no check of its own for stopping, and one item may hold many modules.
struct Stoppable<'a> {
    rest: &'a [u8],
    stop: &'a Stop,
}

impl Read for Stoppable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.stop.is_set() { Err(io::Error::other("stopped")) } else { self.rest.read(buffer) }
    }
}
