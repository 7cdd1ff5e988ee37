//! What is remembered of the modules so far. The tables hold facts, and the rules draw conclusions.

pub(super) mod counts;
pub(super) mod held;
pub(super) mod late;
pub(super) mod modules;
pub(super) mod numbers;
pub(super) mod symbols;
