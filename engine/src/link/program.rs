//! All that is remembered of the modules so far.

use foldhash::HashMap;

use super::{
    appending, attributes, counts, debug_form, header, held, metadata, patch, symbols, types,
};
use crate::options::LocalNames;
use crate::output::Buffer;

pub(super) struct Program {
    pub(super) naming: LocalNames,
    pub(super) header: header::Header,
    pub(super) symbols: symbols::Symbols,
    pub(super) comdats: symbols::Comdats,
    pub(super) commons: HashMap<u32, symbols::Common>,
    pub(super) signatures: symbols::Signatures,
    pub(super) held: held::Held,
    pub(super) arrays: appending::Arrays,
    pub(super) types: types::Types,
    pub(super) groups: attributes::Groups,
    pub(super) lists: metadata::Lists,
    pub(super) next_node: metadata::NextId,
    pub(super) debug_form: debug_form::DebugForm,

    pub(super) counts: counts::Counts,
    /// Working memory that all modules share.
    pub(super) scratch: Option<Box<patch::Scratch>>,
    pub(super) spare_buffer: Buffer,
}

impl Program {
    pub(super) fn new(naming: LocalNames, held_budget: usize) -> Self {
        Self {
            naming,
            held: held::Held::new(held_budget),
            header: Default::default(),
            symbols: Default::default(),
            comdats: Default::default(),
            commons: Default::default(),
            signatures: Default::default(),
            arrays: Default::default(),
            types: Default::default(),
            groups: Default::default(),
            lists: Default::default(),
            next_node: Default::default(),
            debug_form: Default::default(),
            counts: Default::default(),
            scratch: Default::default(),
            spare_buffer: Default::default(),
        }
    }
}
