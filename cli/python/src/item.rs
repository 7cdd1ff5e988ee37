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

/// The items of one call, and how to read them.
#[derive(FromPyObject)]
pub(crate) struct Inputs {
    items: Vec<Item>,
    llvm_dis: Option<PathBuf>,
    ignore_non_bitcode: bool,
}

#[derive(FromPyObject)]
struct Item {
    /// What messages call it. Text with no name is read as a pipe.
    name: Option<String>,
    #[pyo3(from_py_with = content)]
    content: Content,
    overrides: bool,
}

enum Content {
    Text(PyBackedStr),
    Bytes(PyBackedBytes),
    File(PathBuf),
}

fn content(object: &Bound<'_, PyAny>) -> PyResult<Content> {
    Ok(if object.is_instance_of::<PyString>() {
        Content::Text(object.extract()?)
    } else if object.is_instance_of::<PyBytes>() {
        Content::Bytes(object.extract()?)
    } else {
        Content::File(object.extract()?)
    })
}

impl Inputs {
    /// Whether all of it is in memory, and there is little.
    pub(crate) fn is_small(&self) -> bool {
        let length = |item: &Item| match &item.content {
            Content::Text(text) => Some(text.len()),
            Content::Bytes(bytes) => Some(bytes.len()),
            Content::File(_) => None,
        };
        self.items.iter().map(length).sum::<Option<usize>>().is_some_and(|sum| sum < SMALL_BYTES)
    }

    pub(crate) fn open<'a>(&'a self, stop: &'a Stop) -> impl Iterator<Item = Input<'a>> {
        self.items.iter().map(move |Item { name, content, overrides }| {
            let read = |rest| match name {
                Some(name) => Input::reader(name, Stoppable { rest, stop }),
                None => Input::pipe("<stdin>", Stoppable { rest, stop }),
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
            if *overrides { input.overriding() } else { input }
        })
    }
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
