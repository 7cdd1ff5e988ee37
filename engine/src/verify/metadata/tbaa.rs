//! `!tbaa` tags, and the types that they lead through.
//!
//! A tag holds a base type, an access type and an offset. The field of the base at that offset, or a
//! field of that field, must be the access type.

use foldhash::HashSet;

use crate::ir::fault::{Checked, Fault, fail, require};
use crate::ir::metadata::{Item, Node};

/// How many types are followed from a tag. Real hierarchies are a few levels deep.
const MOST_STEPS: usize = 1000;

/// Where the fields are in a type node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Format {
    first: usize,
    stride: usize,
}

/// A name, and then a type and an offset for each field.
const PLAIN: Format = Format { first: 1, stride: 2 };
/// A parent, a size and a name, and then a type, an offset and a size for each field.
const SIZED: Format = Format { first: 3, stride: 3 };

#[derive(Default)]
pub(super) struct Tbaa<'m> {
    /// The types that are known to be well formed.
    types: HashSet<(Node<'m>, Format)>,
}

impl<'m> Tbaa<'m> {
    /// LLVM upgrades a scalar type that stands in the place of a tag.
    pub(super) fn check_attached(&mut self, tag: Node<'m>) -> Checked {
        let fits = match tag.known_operands()?[..] {
            [Item::Node(_), _, _, ..] => return self.check_tag(tag),
            [Item::Text(_), Item::Node(parent)] => is_root(parent) || is_scalar(parent)?,
            [Item::Text(_), Item::Node(parent), flag] => {
                is_flag(flag) && (is_root(parent) || is_scalar(parent)?)
            }
            _ => false,
        };
        require!(
            fits,
            Metadata,
            tag.span(),
            "a `!tbaa` tag holds a base type, an access type and an offset"
        );
        Ok(())
    }

    pub(super) fn check_tag(&mut self, tag: Node<'m>) -> Checked {
        let (operands, span) = (tag.known_operands()?, tag.span());
        let [Item::Node(base), Item::Node(access), offset, ref rest @ ..] = operands[..] else {
            fail!(Metadata, span, "a `!tbaa` tag holds a base type, an access type and an offset")
        };
        let is_sized =
            access.operands().len() >= 3 && access.operand(0).and_then(Item::node).is_some();
        let flags = match rest {
            [size, flags @ ..] if is_sized && size.integer().is_some() => flags,
            _ if is_sized => {
                fail!(Metadata, span, "this `!tbaa` tag needs a size after its offset")
            }
            flags => flags,
        };
        let fits = flags.len() < 2 && flags.iter().all(|&flag| is_flag(flag));
        require!(fits, Metadata, span, "only a 0 or a 1 may end this `!tbaa` tag");
        let fits = is_sized || is_scalar(access)?;
        require!(fits, Metadata, span, "the access type of a `!tbaa` tag must be a scalar type");
        let Some(offset) = unsigned(offset) else {
            fail!(Metadata, span, "the offset of a `!tbaa` tag must be a number")
        };
        self.check_path(tag, base, access, offset, if is_sized { SIZED } else { PLAIN })
    }

    fn check_path(
        &mut self,
        tag: Node<'m>,
        mut ty: Node<'m>,
        access: Node<'m>,
        (mut offset, bits): (u128, u32),
        format: Format,
    ) -> Checked {
        let (span, mut path, mut has_access) = (tag.span(), Vec::new(), false);
        while !(is_root(ty) || (has_access && format == SIZED)) {
            require!(!path.contains(&ty), Metadata, ty.span(), "this `!tbaa` type contains itself");
            path.push(ty);
            if path.len() > MOST_STEPS {
                return Ok(());
            }
            if self.types.insert((ty, format)) {
                check_type(ty, format)?;
            }
            // A name tells most types apart, without a look at their parents.
            let is_access = ty == access
                || (ty.operand(0).and_then(Item::text) == access.operand(0).and_then(Item::text)
                    && Item::Node(ty).may_equal(Item::Node(access)));
            has_access |= is_access;
            let fits = offset == 0 || !(is_access || is_scalar(ty)?);
            require!(fits, Metadata, span, "the offset of this `!tbaa` tag ends inside a scalar");
            let (inner, start) = field_at(ty, format, offset, bits, tag)?;
            (ty, offset) = (inner, offset - start);
        }
        require!(
            has_access,
            Metadata,
            span,
            "the access type of this `!tbaa` tag is not at its offset"
        );
        Ok(())
    }
}

/// The type and the start of the last field of `ty` that starts at or before `offset`.
fn field_at<'m>(
    ty: Node<'m>,
    format: Format,
    offset: u128,
    bits: u32,
    tag: Node<'_>,
) -> Checked<(Node<'m>, u128)> {
    let node = |index| ty.operand(index).and_then(Item::node).ok_or(Fault::Known);
    if ty.operands().len() == 2 {
        return Ok((node(1)?, 0));
    }
    let place = |field: usize| format.first + field * format.stride;
    let start = |field| ty.operand(place(field) + 1).and_then(unsigned).ok_or(Fault::Known);
    let (mut low, mut high) = (0, (ty.operands().len() - format.first) / format.stride);
    if high == 0 {
        return Ok((node(0)?, 0));
    }
    require!(
        start(0)?.1 == bits,
        Metadata,
        tag.span(),
        "the offsets of a `!tbaa` tag and of its types must have one width"
    );
    require!(
        start(0)?.0 <= offset,
        Metadata,
        tag.span(),
        "this `!tbaa` tag has no field at its offset"
    );
    while high - low > 1 {
        let middle = low.midpoint(high);
        *(if start(middle)?.0 <= offset { &mut low } else { &mut high }) = middle;
    }
    Ok((node(place(low))?, start(low)?.0))
}

fn check_type(ty: Node<'_>, format: Format) -> Checked {
    let (operands, span) = (ty.known_operands()?, ty.span());
    let fields = match (&operands[..], format) {
        ([_, _], _) if is_scalar(ty)? => return Ok(()),
        ([Item::Text(_), fields @ ..], PLAIN) => fields,
        ([_, size, _, fields @ ..], SIZED) if size.integer().is_some() => fields,
        _ => fail!(Metadata, span, "this is not a `!tbaa` type"),
    };
    let mut previous = None;
    for field in fields.chunks(format.stride) {
        let is_whole =
            field.len() == format.stride && field[1..].iter().all(|one| one.integer().is_some());
        require!(
            is_whole && field[0].node().is_some(),
            Metadata,
            span,
            "each field of a `!tbaa` type needs a type and an offset"
        );
        let (start, bits) = unsigned(field[1]).ok_or(Fault::Known)?;
        let follows = previous
            .replace((start, bits))
            .is_none_or(|before| before.0 <= start && before.1 == bits);
        require!(
            follows,
            Metadata,
            span,
            "the offsets in a `!tbaa` type must rise, and have one width"
        );
    }
    Ok(())
}

/// A number, and its width.
fn unsigned(item: Item<'_>) -> Option<(u128, u32)> {
    item.unsigned().zip(item.bits())
}

fn is_flag(item: Item<'_>) -> bool {
    matches!(item.unsigned(), Some(0 | 1))
}

fn is_root(ty: Node<'_>) -> bool {
    ty.operands().len() < 2
}

/// A scalar type has a name and a parent, which is a scalar type or a root.
fn is_scalar(mut ty: Node<'_>) -> Checked<bool> {
    for _ in 0..MOST_STEPS {
        let [name, parent, offset, more] = [0, 1, 2, 3].map(|index| ty.operand(index));
        match (name, parent.map(Item::known).transpose()?, more) {
            (Some(Item::Text(_)), Some(Item::Node(parent)), None)
                if offset.is_none_or(|one| one.integer() == Some(0)) =>
            {
                ty = parent
            }
            _ => break,
        }
        if is_root(ty) {
            return Ok(true);
        }
    }
    Ok(false)
}
