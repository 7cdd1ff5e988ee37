//! What one version of LLVM cannot read, of the text that the other rules accept.
//!
//! [`table`] gives the versions of each feature. [`words`] finds those that are a matter of
//! spelling, and [`forms`] those that take syntax to see. [`pointee`] holds typed pointers to their
//! types, in the versions that do.

mod forms;
mod number;
mod pointee;
mod table;
mod words;

use std::ops::RangeInclusive;

use foldhash::HashMap;
use irstream_grammar::Span;
pub use number::LlvmVersion;

use self::table::Feature;
use self::words::Pointers;
use super::context::Context;
use crate::ir::fault::Fault;
use crate::ir::rule::Rule;
use crate::report::{Finding, Severity};

/// The `findings` of the other rules, with what `llvm` refuses besides, in text order.
pub(super) fn narrow(
    cx: &Context<'_>,
    llvm: LlvmVersion,
    mut findings: Vec<Finding>,
) -> Vec<Finding> {
    let is_sound = findings.iter().all(|finding| finding.severity != Severity::Error);
    for finding in findings.iter_mut().filter(|one| one.rule == Rule::UnknownConvention.name()) {
        finding.severity = Severity::Error;
    }
    let missing = table::rows().filter(|(_, versions)| !versions.contains(&llvm.major()));
    let judge = Judge { cx, llvm: llvm.major(), missing: missing.collect() };
    let pointers = words::check(&judge);
    forms::check(&judge);
    // LLVM 15 goes by the first pointer of a module. A callee has a pointee even if none is written.
    let keeps_pointees =
        matches!((llvm.major(), pointers), (14, Pointers::Absent) | (14 | 15, Pointers::Typed));
    if is_sound && keeps_pointees {
        pointee::check(cx);
    }
    findings.extend(cx.report.finish(&cx.entities));
    findings.sort_by_key(|finding| finding.span);
    findings
}

struct Judge<'c, 'm> {
    cx: &'c Context<'m>,
    llvm: u32,
    /// The features that this version lacks, with the versions that have them.
    missing: HashMap<Feature<'m>, RangeInclusive<u32>>,
}

impl<'m> Judge<'_, 'm> {
    /// Reports `feature` if this version lacks it. A producer that writes it once writes it
    /// everywhere, so only its first use in the module is reported.
    fn meet(&self, feature: Feature<'m>, span: Span) {
        let Some(versions) = self.missing.get(&feature) else { return };
        let history = match self.llvm < *versions.start() {
            true => format!("which came with LLVM {}", versions.start()),
            false => format!("which ended with LLVM {}", versions.end()),
        };
        let message = format!("LLVM {} cannot read {feature}, {history}", self.llvm);
        let mut finding = Rule::LlvmVersion.at(span, message);
        finding.help = feature.remedy().map(str::to_owned);
        self.cx.report.record(Fault::Once(Box::new(finding)));
    }
}
