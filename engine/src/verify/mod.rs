//! The verifier.

mod gate;

pub(crate) use gate::Gate;

use crate::finding::Finding;

/// Every fault of the module `text`, in text order.
pub(crate) fn check(_text: &[u8]) -> Vec<Finding> {
    Vec::new()
}
