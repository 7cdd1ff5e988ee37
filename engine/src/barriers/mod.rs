//! Finds writes of references that need a garbage collector's barrier.
