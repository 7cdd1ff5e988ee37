//! Whether a path between two instructions crosses a safepoint.
