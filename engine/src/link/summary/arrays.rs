//! Reads appending arrays, such as `llvm.global_ctors` and `llvm.used`.

use irstream_grammar::Span;
use irstream_grammar::limits::MAX_IMPLIED_ELEMENTS;
use irstream_grammar::outline::{canonical, parts};

use super::build::Builder;
use super::model::MemberId;
use super::template::{Hole, Template};
use crate::input::ItemId;
use crate::report::{Diagnostic, Result, quoted};

#[derive(Debug)]
pub(crate) struct Array {
    /// The text before its type, and after its value.
    pub(crate) head: Vec<u8>,
    pub(crate) tail: Template,
    pub(crate) element_type: Template,
    pub(crate) align: Option<u64>,
    pub(crate) section: Vec<u8>,
    pub(crate) elements: Vec<Element>,
}

#[derive(Clone, Debug)]
pub(crate) struct Element {
    /// It has no type before it.
    pub(crate) value: Template,
    /// A constructor runs only if this member's definition is the one that is linked.
    pub(crate) key: Option<MemberId>,
}

impl Builder<'_> {
    pub(super) fn add_array(&mut self, id: MemberId, item: ItemId) -> Result<()> {
        let (module, (text, global)) = (self.module, self.read_global(item)?);
        let refusal = |what: &str| {
            let message = format!("the appending array {} {what}", quoted(&text[global.name]));
            Diagnostic::error("appending", module.place_in(item, global.name), message)
        };
        let is_named_variable = global.kind.is_data() && !self.summary.members[id].is_unnamed;
        let array_type = parts::array_type(&text[global.ty]).filter(|_| is_named_variable);
        let (length, element_type) =
            array_type.ok_or_else(|| refusal("must be a named variable of a type `[N x T]`"))?;
        self.refuse_references(item, &text, Span::new(global.name.end(), global.ty.end()))?;
        let (mut element_type, value) = (element_type.to_vec(), &text[global.value]);
        let mut values: Vec<Vec<u8>> = match parts::byte_string(value) {
            Some(bytes) => bytes.iter().map(|byte| byte.to_string().into()).collect(),
            None if value.starts_with(b"[") => {
                let untyped =
                    |item| parts::split_type(item).map_or(item, |(_, value)| value).to_vec();
                parts::items(value).map(untyped).collect()
            }
            None if length.saturating_mul((element_type.len() + value.len()) as u64 / 32 + 1)
                > MAX_IMPLIED_ELEMENTS =>
            {
                return Err(refusal("has too many elements").into());
            }
            None => vec![value.to_vec(); length as usize],
        };
        let has_keys = matches!(self.summary.name(id), b"llvm.global_ctors" | b"llvm.global_dtors");
        if has_keys {
            add_key_field(&mut element_type, &mut values);
        }
        let mut element = |value: &Vec<u8>| {
            let field = has_keys.then(|| parts::items(value).nth(2)).flatten();
            let member = |hole| if let Hole::Member(id) = hole { Some(id) } else { None };
            let key = field.and_then(|field| self.template(field).holes().find_map(member));
            Element { value: self.template(value), key }
        };
        let array = Array {
            elements: values.iter().map(&mut element).collect(),
            head: text[..global.ty.start()].into(),
            tail: self.template(&text[global.value.end()..]),
            element_type: self.template(&element_type),
            align: parts::unsigned(&text[global.align]),
            section: canonical::of(&text[global.section]),
        };
        self.summary.arrays.insert(id, array);
        Ok(())
    }
}

/// Upgrades constructors of the old form, which had no key, as LLVM does when it reads them.
fn add_key_field(ty: &mut Vec<u8>, values: &mut [Vec<u8>]) {
    if !ty.starts_with(b"{") || parts::items(ty).count() != 2 {
        return;
    }
    let pointer: &[u8] = if canonical::has_typed_pointer(ty) { b"i8*" } else { b"ptr" };
    *ty = [ty[..ty.len() - 1].trim_ascii_end(), b", ", pointer, b" }"].concat();
    for value in values {
        if let Some(fields) = value.strip_suffix(b"}") {
            *value = [fields.trim_ascii_end(), b", ", pointer, b" null }"].concat();
        }
    }
}
