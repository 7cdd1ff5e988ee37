//! Wildcards, for the shells of Windows, which leave them to the program.

use std::path::{Path, PathBuf};

/// The files that `path` matches, in order, or else `path` itself.
pub(crate) fn expand(path: &Path) -> Vec<PathBuf> {
    let pattern = path.to_str().filter(|text| text.contains(['*', '?']) && !path.exists());
    // Brackets are ordinary characters in a Windows path.
    let pattern = pattern.map(|text| text.replace('[', "[[]"));
    let options = glob::MatchOptions { case_sensitive: false, ..Default::default() };
    let matches = pattern.and_then(|pattern| glob::glob_with(&pattern, options).ok());
    match matches.and_then(|matches| matches.collect::<Result<Vec<_>, _>>().ok()) {
        Some(paths) if !paths.is_empty() => paths,
        _ => vec![path.to_owned()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_come_in_order_and_a_miss_stays() {
        let folder = tempfile::Builder::new().prefix("[x]").tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        for name in ["b.ll", "a.LL", "c.txt"] {
            std::fs::write(path(name), "").unwrap();
        }
        assert_eq!(expand(&path("*.ll")), [path("a.LL"), path("b.ll")]);
        assert_eq!(expand(&path("*.bc")), [path("*.bc")]);
    }
}
