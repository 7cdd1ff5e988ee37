//! Keeps the text of modules until the end of the input, by its place where it has one.

use std::sync::Arc;

use memchr::memmem;

use super::module::{Module, Naming};
use super::outline::{Item, Kind};
use super::text::{Block, ItemId, Slice};
use crate::report::Result;
use crate::text::position::Position;
use crate::text::spill::{SharedFile, Spill, Store};

/// A process may have as few as 256 files open. The text of any more goes to one temporary file.
const MOST_OPEN_FILES: usize = 100;
/// So much stays in memory though it could be read again, so that a small program is read once.
const MOST_CHEAP_BYTES: usize = 1 << 20;

/// The text of a module that waits.
pub(crate) struct HeldText {
    pub(crate) naming: Arc<Naming>,
    pub(crate) slices: Vec<Slice>,
}

impl HeldText {
    /// Where the item `id` first refers to the global `name`, if its text has that name.
    pub(crate) fn position_of_reference(
        &self,
        id: ItemId,
        name: &[u8],
    ) -> Result<Option<Position>> {
        let slice = &self.slices[self.slices.partition_point(|slice| slice.first <= id) - 1];
        let outline = slice.outline();
        let item = &slice.items()[(id - slice.first) as usize];
        let found = outline.references(item).iter().find(|(reference, _)| {
            reference.kind().is_global() && outline.names.name(reference.number()) == name
        });
        let offset = match found {
            Some(&(_, offset)) => Some(offset as usize),
            None => mention(slice, item, name)?,
        };
        offset.map(|offset| self.naming.position_at(slice, offset)).transpose()
    }
}

/// The offset of the first word in the assembly or the attributes of `item` that is `name`.
fn mention(slice: &Slice, item: &Item, name: &[u8]) -> Result<Option<usize>> {
    let strings = slice.outline().strings.iter().map(|&(_, string)| string);
    let strings = strings.filter(|string| item.span.range().contains(&string.start()));
    for span in strings.chain((item.kind == Kind::ModuleAsm).then_some(item.span)) {
        let text = slice.read(span)?;
        // An escape such as `\09` may stand before it, and on some targets an underscore.
        let is_whole = |&at: &usize| {
            let before = &text[..at];
            let is_escape = before.len() >= 3 && before[at - 3] == b'\\';
            let goes_on = text
                .get(at + name.len())
                .is_some_and(|&it| it.is_ascii_alphanumeric() || it == b'_');
            (is_escape || !before.last().is_some_and(u8::is_ascii_alphanumeric)) && !goes_on
        };
        if let Some(at) = memmem::find_iter(&text, name).find(is_whole) {
            return Ok(Some(span.start() + at));
        }
    }
    Ok(None)
}

#[derive(Default)]
pub(crate) struct Holding {
    /// How many bytes may stay in memory, and how many do.
    budget: usize,
    memory: usize,
    files: Vec<Arc<SharedFile>>,
    spill: Spill,
    /// The latest block, which the next module may share, and what has taken its place.
    latest: Option<(Arc<Block>, Arc<Block>)>,
}

impl Holding {
    pub(crate) fn new(budget: usize) -> Self {
        Self { budget, ..Self::default() }
    }

    pub(crate) fn hold(&mut self, mut module: Module) -> Result<HeldText> {
        self.set_aside(&mut module)?;
        if let Some(naming) = Arc::get_mut(&mut module.naming).filter(|_| !module.is_last) {
            naming.forget_text();
        }
        Ok(HeldText { naming: module.naming.clone(), slices: module.into_slices() })
    }

    /// Moves the text of `module` to where it can wait. The last one need not wait for any other.
    pub(crate) fn set_aside(&mut self, module: &mut Module) -> Result<()> {
        if module.is_last || module.is_set_aside {
            return Ok(());
        }
        module.is_set_aside = true;
        for slice in &mut module.text.slices {
            let known = self.latest.as_ref().filter(|(old, _)| Arc::ptr_eq(old, &slice.block));
            let moved = match known {
                Some((_, moved)) => moved.clone(),
                None => Arc::new(self.moved(&slice.block)?),
            };
            self.latest = Some((std::mem::replace(&mut slice.block, moved.clone()), moved));
        }
        Ok(())
    }

    fn moved(&mut self, block: &Block) -> Result<Block> {
        let mut moved = block.clone();
        let length = block.store.len();
        match &*block.store {
            Store::File { file, .. } if self.keeps_open(file) => {}
            Store::File { .. } => {
                let text = block.store.load(0..length, |_| Default::default())?;
                moved.store = Arc::new(self.spill.append(&text)?);
            }
            Store::Memory(_) => {
                let is_cheap = self.memory + length <= MOST_CHEAP_BYTES.min(self.budget);
                moved.in_file.take_if(|(file, _)| is_cheap || !self.keeps_open(file));
                if moved.in_file.is_none() && self.memory + length <= self.budget {
                    self.memory += length;
                } else {
                    moved.evict(&mut self.spill)?;
                }
            }
        }
        moved.in_file = None;
        Ok(moved)
    }

    fn keeps_open(&mut self, file: &Arc<SharedFile>) -> bool {
        if self.files.iter().rev().any(|known| Arc::ptr_eq(known, file)) {
            return true;
        }
        let has_room = self.files.len() < MOST_OPEN_FILES;
        self.files.extend(has_room.then(|| file.clone()));
        has_room
    }
}
