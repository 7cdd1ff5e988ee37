//! `irstream._native`, the extension under the Python package.
//!
//! The package gives the functions their signatures, and makes classes of the tuples that come
//! back. Without the feature `python` this crate is empty, so nothing else needs Python.
#![cfg(feature = "python")]

mod item;
mod job;
mod report;

use std::path::PathBuf;

use irstream_engine::{Error, LlvmVersion, LocalNames, Options, Selection, VerifyOptions};
use pyo3::prelude::*;

use crate::item::Inputs;
use crate::report::{Answer, Outcome};

#[cfg(panic = "abort")]
compile_error!("a panic would end the interpreter: build the extension with `--profile wheel`");

#[pymodule]
mod _native {
    #[cfg(debug_assertions)]
    #[pymodule_export]
    use super::panic;
    #[pymodule_export]
    use super::{extract, item::name, link, split, verify, why};
}

/// The keywords of `irstream.link`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct LinkKeywords {
    keeps_local_names: bool,
    prune: bool,
    only_needed: bool,
    internalize: bool,
    export: Vec<String>,
    export_if_defined: Vec<String>,
    metadata_only: bool,
    weak_comdat: bool,
    dwarf: bool,
    dwarf_skip: Vec<String>,
    dwarf_source: Option<PathBuf>,
    repair_debug: bool,
    strip_debug: bool,
    split_structs: bool,
    verify_ir: bool,
    threads: usize,
}

impl From<LinkKeywords> for Options {
    fn from(keywords: LinkKeywords) -> Self {
        let mut options = Self::default();
        let naming = if keywords.keeps_local_names { LocalNames::Keep } else { LocalNames::Suffix };
        options.local_names = Some(naming);
        options.prune = keywords.prune;
        options.only_needed = keywords.only_needed;
        options.internalize = keywords.internalize;
        options.export = keywords.export;
        options.export_if_defined = keywords.export_if_defined;
        options.metadata_only = keywords.metadata_only;
        options.weak_comdat = keywords.weak_comdat;
        options.dwarf = keywords.dwarf;
        options.dwarf_skip = keywords.dwarf_skip;
        options.dwarf_source = keywords.dwarf_source;
        options.repair_debug = keywords.repair_debug;
        options.strip_debug = keywords.strip_debug;
        options.split_structs = keywords.split_structs;
        options.verify = keywords.verify_ir;
        options.threads = keywords.threads;
        options
    }
}

#[pyfunction]
fn link(py: Python<'_>, inputs: Inputs, keywords: LinkKeywords) -> PyResult<Outcome<Vec<u8>>> {
    let mut options = Options::from(keywords);
    job::run(py, inputs.is_small(), move |stop, report| {
        options.should_stop = Some(stop.check());
        let mut output = Vec::new();
        irstream_engine::link(inputs.open(stop), &mut output, &options, report)?;
        Ok(output)
    })
}

#[pyfunction]
fn split(
    py: Python<'_>,
    inputs: Inputs,
    parts: usize,
    keywords: LinkKeywords,
) -> PyResult<Outcome<Vec<Vec<u8>>>> {
    let mut options = Options::from(keywords);
    job::run(py, inputs.is_small(), move |stop, report| {
        options.should_stop = Some(stop.check());
        Ok(irstream_engine::split(inputs.open(stop), parts, &options, report)?.parts)
    })
}

#[pyfunction]
fn why(
    py: Python<'_>,
    inputs: Inputs,
    patterns: Vec<String>,
    keywords: LinkKeywords,
) -> PyResult<Outcome<Vec<Answer>>> {
    let mut options = Options::from(keywords);
    job::run(py, inputs.is_small(), move |stop, report| {
        options.should_stop = Some(stop.check());
        let explanations = irstream_engine::why(inputs.open(stop), &patterns, &options, report)?;
        Ok(explanations.into_iter().map(Answer::from).collect())
    })
}

/// The keywords of `irstream.extract`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct ExtractKeywords {
    functions: Vec<String>,
    globals: Vec<String>,
    recursive: bool,
    delete: bool,
    threads: usize,
}

#[pyfunction]
fn extract(
    py: Python<'_>,
    inputs: Inputs,
    keywords: ExtractKeywords,
) -> PyResult<Outcome<Vec<u8>>> {
    let (mut selection, mut options) = (Selection::default(), Options::default());
    selection.functions = keywords.functions;
    selection.globals = keywords.globals;
    selection.recursive = keywords.recursive;
    selection.delete = keywords.delete;
    options.threads = keywords.threads;
    job::run(py, inputs.is_small(), move |stop, report| {
        options.should_stop = Some(stop.check());
        let mut output = Vec::new();
        irstream_engine::extract(inputs.open(stop), &mut output, &selection, &options, report)?;
        Ok(output)
    })
}

#[pyfunction]
fn verify(
    py: Python<'_>,
    inputs: Inputs,
    llvm: Option<String>,
    program: bool,
    threads: usize,
) -> PyResult<Outcome<Vec<u8>>> {
    job::run(py, inputs.is_small(), move |stop, report| {
        let mut options = VerifyOptions::default();
        options.llvm = llvm.as_deref().map(str::parse::<LlvmVersion>).transpose()?;
        options.threads = threads;
        options.program = program;
        let batch = if program { usize::MAX } else { 1 };
        let mut inputs = inputs.open(stop).take_while(|_| !stop.is_set()).peekable();
        while inputs.peek().is_some() {
            // What is not IR at all is one more finding. Only in a program does it hide later ones.
            match irstream_engine::verify_with(inputs.by_ref().take(batch), &options, &mut *report)
            {
                Err(Error::Refused(finding)) => report(*finding),
                verified => verified?,
            }
        }
        Ok(Vec::new())
    })
}

/// For the tests, since no input is known to cause a panic.
#[cfg(debug_assertions)]
#[pyfunction]
fn panic(py: Python<'_>, is_small: bool) -> PyResult<Outcome<Vec<u8>>> {
    job::run(py, is_small, |_, _| panic!("on purpose"))
}
