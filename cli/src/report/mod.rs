//! Everything that is said to the user, as text or as JSON.

pub(crate) mod json;
mod stats;
pub(crate) mod text;

use std::collections::HashMap;
use std::io::{self, Write};

use anstream::AutoStream;
use clap::{ColorChoice, ValueEnum};
use irstream_engine::{Diagnostic, Severity, Stats};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
}

/// Writes to standard error. A failure to do so is ignored, as there is nowhere to report it.
#[derive(Default)]
pub(crate) struct Reporter {
    pub(crate) format: Format,
    quiet: bool,
    /// Text waits, with its count, so that a repeated warning is said once and none tears the
    /// progress bar.
    waiting: Vec<(Diagnostic, usize)>,
    warnings: HashMap<(&'static str, String), usize>,
}

impl Reporter {
    pub(crate) fn configure(&mut self, color: ColorChoice, quiet: bool) {
        self.quiet = quiet;
        let choice = match color {
            ColorChoice::Auto => anstream::ColorChoice::Auto,
            ColorChoice::Always => anstream::ColorChoice::Always,
            ColorChoice::Never => anstream::ColorChoice::Never,
        };
        choice.write_global();
    }

    pub(crate) fn is_quiet(&self) -> bool {
        self.quiet
    }

    /// Whether a progress bar would be welcome.
    pub(crate) fn wants_progress(&self) -> bool {
        !self.quiet && self.format == Format::Text
    }

    pub(crate) fn diagnostic(&mut self, diagnostic: Diagnostic) {
        let is_warning = diagnostic.severity == Severity::Warning;
        if is_warning && self.quiet {
            return;
        }
        if self.format == Format::Json {
            return print(&json::diagnostic(&diagnostic).to_string());
        }
        let mut index = self.waiting.len();
        if is_warning {
            let key = (diagnostic.rule, diagnostic.message.clone());
            index = *self.warnings.entry(key).or_insert(index);
        }
        match self.waiting.get_mut(index) {
            Some((_, count)) => *count += 1,
            None => self.waiting.push((diagnostic, 1)),
        }
    }

    /// An error that has no place in the input.
    pub(crate) fn error(&mut self, rule: &str, message: &str) {
        self.flush();
        print(&match self.format {
            Format::Text => text::error(message),
            Format::Json => json::error(rule, message).to_string(),
        });
    }

    /// A closing line for people, such as a count. JSON and `--quiet` leave it out.
    pub(crate) fn summary(&mut self, line: &str) {
        self.flush();
        if self.format == Format::Text && !self.quiet {
            print(line);
        }
    }

    pub(crate) fn stats(&mut self, stats: &Stats, format: Option<Format>) {
        self.flush();
        print(&match format.unwrap_or(self.format) {
            Format::Text => stats::text(stats),
            Format::Json => stats::json(stats).to_string(),
        });
    }

    pub(crate) fn flush(&mut self) {
        self.warnings.clear();
        for (diagnostic, count) in self.waiting.drain(..) {
            print(&(text::diagnostic(&diagnostic, count) + "\n"));
        }
    }
}

fn print(text: &str) {
    let choice = AutoStream::choice(&io::stderr());
    // A Windows console must be written as a console, for its colours and its encoding.
    #[cfg(windows)]
    let stderr = io::stderr().lock();
    #[cfg(not(windows))]
    let stderr: Box<dyn Write> = match irstream_engine::Blocking::new(io::stderr()) {
        Ok(stderr) => Box::new(stderr),
        Err(_) => Box::new(io::stderr()),
    };
    let _ = AutoStream::new(stderr, choice).write_all(format!("{text}\n").as_bytes());
}

/// "1 error", "2 errors".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
