//! The type of a global, as its head gives it.

use std::borrow::Cow;

use super::parts::{self, atoms};
use super::{Global, GlobalKind, atom};
use crate::Span;

/// The type of what `global` in `text` holds. For a function that is `result (parameters)`, with no
/// attributes and no names.
pub fn value_type<'a>(text: &'a [u8], global: &Global) -> Cow<'a, [u8]> {
    let ty = &text[global.ty];
    if global.kind != GlobalKind::Function {
        return ty.into();
    }
    let result = atoms(ty).find(|&atom| atom::starts_type(atom));
    let result = result.map_or(ty, |first| &ty[Span::of(ty, first.text).start()..]);
    let parameter = |text| parts::split_type(text).map_or(text, |(ty, _)| ty);
    let parameters: Vec<_> = parts::items(&text[global.parameters]).map(parameter).collect();
    [result, b" (", &parameters.join(&b", "[..]), b")"].concat().into()
}

/// The result and the parameters of `ty`, if it is a function type.
pub fn function_type(ty: &[u8]) -> Option<(&[u8], &[u8])> {
    let atoms: Vec<_> = atoms(ty).collect();
    let [.., before, last] = atoms[..] else { return None };
    let is_function = last.is(b'(') && !before.is_word("addrspace") && !before.is_word("target");
    is_function.then(|| (&ty[..Span::of(ty, before.text).end()], last.text))
}

/// The parentheses after the `addrspace` that `global` in `text` is in, or nothing.
pub fn address_space<'a>(text: &'a [u8], global: &Global) -> &'a [u8] {
    if !global.kind.is_indirect() {
        return &text[global.address_space];
    }
    // An alias has its space only in the type of its target.
    let target = &text[global.value];
    if parts::ADDRSPACE.find(target).is_none() {
        return &[];
    }
    let ty = match atoms(target).last() {
        _ if atoms(target).next().is_some_and(atom::starts_type) => target,
        // A cast has no type before it, but one after `to`, and a `getelementptr` has its base's.
        Some(operands) if operands.is(b'(') => {
            let inner = &operands.text[1..];
            let separator = atoms(inner).find(|atom| atom.is_word("to") || atom.is(b','));
            separator.map_or(&[][..], |atom| &inner[Span::of(inner, atom.text).end()..])
        }
        _ => &[],
    };
    let atoms: Vec<_> = atoms(parts::split_type(ty).map_or(&[], |(ty, _)| ty)).collect();
    match atoms[..] {
        [.., word, space] if word.is_word("addrspace") => space.text,
        [.., word, space, star] if word.is_word("addrspace") && star.is(b'*') => space.text,
        _ => &[],
    }
}
