//! The `irstream` command.

fn main() {}
