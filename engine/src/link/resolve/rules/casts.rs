//! Modules may give one symbol pointers of different types: in another address space, or with typed
//! pointers, to another type. The uses that expect the type which did not prevail get a cast.

use irstream_grammar::full::AddressSpace;
use irstream_grammar::outline::{GlobalKind, HeaderKind, canonical};

use foldhash::HashMap;

use super::types::renamed;
use crate::ir::data_layout::DataLayout;
use crate::link::plan::{Change, TypeNames};
use crate::link::resolve::settings::{Resolved, USE_A_DRAFT};
use crate::link::resolve::tables::late::Late;
use crate::link::resolve::tables::symbols::{Strength, SymbolId, Symbols};
use crate::link::spelling::Cast;
use crate::link::summary::{MemberId, Summary};
use crate::report::Finding;
use crate::text::key::Key;
use crate::text::table::Table;

#[derive(Debug, Default)]
pub(crate) struct Casts {
    /// The value types of symbols, as they are spelled, and the named types in each.
    types: Table<Vec<u32>>,
    /// The named types that casts of a symbol have, and perhaps neither it nor its users any more.
    pub(crate) former_types: HashMap<SymbolId, Vec<u32>>,
    has_typed_pointers: bool,
    has_opaque_pointers: bool,
    /// The data layout of the latest module, after its text.
    layout: (Vec<u8>, DataLayout),
}

/// The type of a symbol's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pointer {
    space: u32,
    /// It is known only where pointers may be typed.
    ty: Option<u32>,
}

impl Casts {
    pub(crate) fn start_module(&mut self, summary: &Summary) {
        self.has_typed_pointers |= summary.facts.has_typed_pointers;
        self.has_opaque_pointers |= summary.facts.has_opaque_pointers;
        let text = summary.header.value(HeaderKind::DataLayout);
        if text != self.layout.0 {
            self.layout = (text.into(), DataLayout::parse(text).unwrap_or_default());
        }
    }

    /// The type that a member of the latest module gives its own address.
    pub(crate) fn pointer(
        &mut self,
        id: MemberId,
        summary: &Summary,
        (names, type_ids): (&TypeNames, &[u32]),
    ) -> Pointer {
        let head = &summary.members[id].head;
        let default = if head.kind == GlobalKind::Function {
            AddressSpace::Program
        } else {
            AddressSpace::Number(0)
        };
        let may_be_typed = !summary.facts.has_opaque_pointers && !summary.is_intrinsic(id);
        let detail = may_be_typed.then(|| summary.details.get(&id)).flatten();
        let ty = detail.map(|detail| {
            let key = Key::new(renamed(&detail.ty, summary, names));
            let named = || detail.ty.types().map(|ty| type_ids[ty as usize]).collect();
            self.types.find(&key).unwrap_or_else(|| self.types.add(&key, named()))
        });
        Pointer { space: self.layout.1.address_space(head.address_space().unwrap_or(default)), ty }
    }

    /// The cast that the uses of a member need, if the text of its symbol stays another's.
    pub(crate) fn for_member(
        &self,
        own: Pointer,
        symbol: SymbolId,
        symbols: &Symbols,
    ) -> Option<Cast> {
        self.between(Pointer { space: symbols[symbol].address_space, ty: symbols[symbol].ty }, own)
    }

    /// Makes `new` the type of `symbol`, whose text is now that of `member`, and casts earlier uses.
    pub(crate) fn retype(
        &mut self,
        (summary, member, new): (&Summary, MemberId, Pointer),
        id: SymbolId,
        symbols: &mut Symbols,
        late: &mut Late,
    ) -> Resolved {
        let symbol = symbols[id];
        symbols[id].address_space = new.space;
        symbols[id].ty = new.ty;
        let old = Pointer { space: symbol.address_space, ty: symbol.ty };
        let has_typed_uses = symbol.is_referenced && symbol.strength > Strength::Nothing;
        let Some(cast) = has_typed_uses.then(|| self.between(new, old)).flatten() else {
            return Ok(());
        };
        if let Some(ty) = old.ty {
            self.former_types.entry(id).or_default().extend(&self.types[ty]);
        }
        // A draft begins after streamed text only if no cast can apply to that.
        let first = if late.is_streaming { 1 } else { late.last_streamed + 1 };
        if late.add(
            &symbols.key(id),
            first..=summary.facts.number - 1,
            Change::Cast(cast),
            symbol.is_in_written_text,
        ) {
            return Ok(());
        }
        let (rule, difference) = if old.space != new.space {
            ("address-space", "is defined in another address space than earlier modules use it in")
        } else if self.has_opaque_pointers {
            // Only an LLVM that ignores what pointers point to can read such a mix.
            return Ok(());
        } else {
            ("typed-pointers", "has another type than before, so its earlier uses need a bitcast")
        };
        let message = format!("{} {difference}", symbols.quoted(id));
        let earlier = if symbol.strength == Strength::Declaration { "declared" } else { "defined" };
        Err(Finding::error(rule, summary.location(member), message)
            .note(symbol.location, format!("it was first {earlier} here"))
            .help(format!("{USE_A_DRAFT}, or link the module that defines it first"))
            .into())
    }

    fn between(&self, from: Pointer, to: Pointer) -> Option<Cast> {
        let types = from.ty.zip(to.ty).filter(|_| from != to && self.has_typed_pointers);
        let types = types.map(|(from, to)| (self.types.name(from), self.types.name(to)));
        if from.space == to.space && types.is_none_or(|(from, to)| canonical::are_equal(from, to)) {
            return None;
        }
        Some(Cast::new((from.space, types.map(|it| it.0)), (to.space, types.map(|it| it.1))))
    }
}
