//! Scripts that must exit 0. Each runs by `bash -eo pipefail` in an empty folder, with the binary
//! in `$IRSTREAM`.

use std::path::Path;

use libtest_mimic::Trial;

use crate::support::{Folder, IRSTREAM, llvm_trial};
use crate::{data, files_in};

pub(crate) fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for script in files_in(&data("scripts")) {
        let name = format!("scripts/{}", script.file_stem().unwrap().display());
        trials.push(llvm_trial(&name, move || run(&script)));
    }
    trials
}

fn run(script: &Path) {
    let binary = format!("IRSTREAM={IRSTREAM}");
    let arguments = [&binary, "bash", "-eo", "pipefail", script.to_str().unwrap()];
    let run = Folder::new().tool("env", &arguments, "");
    assert_eq!(run.code, 0, "{}{}", run.text(), run.stderr);
}
