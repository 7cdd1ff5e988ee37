//! Reads appending arrays, such as `llvm.global_ctors` and `llvm.used`.

use std::borrow::Cow;

use irstream_grammar::Span;
use irstream_grammar::lex::{self, Kind};
use irstream_grammar::limits::MAX_IMPLIED_ELEMENTS;
use irstream_grammar::outline::{canonical, parts};
use irstream_grammar::scan::{self, Locals, Site, SiteKind};

use super::build::Builder;
use super::model::MemberId;
use super::template::{Part, Template};
use crate::input::ItemId;
use crate::report::{Diagnostic, Result, quoted};

#[derive(Debug)]
pub(crate) struct Array {
    /// The text before its type, and that between its value and its attributes.
    pub(crate) head: Vec<u8>,
    pub(crate) tail: Template,
    /// Its attributes, with each group written out.
    pub(crate) attributes: Template,
    pub(crate) element_type: Template,
    pub(crate) align: Option<u64>,
    pub(crate) section: Vec<u8>,
    /// The values of its elements, with no types before them.
    pub(crate) values: Template,
    pub(crate) elements: Vec<Element>,
}

#[derive(Clone, Debug)]
pub(crate) struct Element {
    /// Where it is among the values.
    pub(crate) part: Part,
    /// A constructor runs only if this member's definition is the one that is linked.
    pub(crate) key: Option<MemberId>,
    /// The start of it, up to the value of that key.
    pub(crate) before_key: Option<Part>,
}

impl Builder<'_> {
    pub(super) fn add_array(&mut self, id: MemberId, item: ItemId) -> Result<()> {
        let module = self.module;
        let (text, global) = self.read_global(item)?;
        let refusal = |what: &str| {
            let message = format!("the appending array {} {what}", quoted(&text[global.name]));
            Diagnostic::error("appending", module.place_in(item, global.name), message)
        };
        let is_named_variable = global.kind.is_data() && !self.summary.members[id].is_unnamed();
        let array_type = parts::array_type(&text[global.ty]).filter(|_| is_named_variable);
        let (length, element_type) =
            array_type.ok_or_else(|| refusal("must be a named variable of a type `[N x T]`"))?;
        self.refuse_references(item, &text, Span::new(global.name.end(), global.ty.end()))?;
        if text.contains(&b'!') {
            self.check_references(&text, item, 0, self.summary.location(id))?;
        }
        let mut element_type = element_type.to_vec();
        let value = &text[global.value];
        // Elements move from one array to another, and nothing follows a node or a group there.
        let is_id = |site: &Site| !matches!(site.kind, SiteKind::Global);
        if let Some(site) = scan::sites(value, Locals::None, &mut self.scratch).find(is_id) {
            let place = module.place_in(item, Span::of(&text, &value[site.span]));
            return Err(Diagnostic::error("syntax", place, "expected a constant").into());
        }
        let mut values: Vec<Cow<[u8]>> = match parts::byte_string(value) {
            Some(bytes) => bytes.iter().map(|byte| byte.to_string().into_bytes().into()).collect(),
            None if value.starts_with(b"[") => {
                let untyped =
                    |item| parts::split_type(item).map_or(item, |(_, value)| value).into();
                parts::items(value).map(untyped).collect()
            }
            None if length.saturating_mul((element_type.len() + value.len()) as u64 / 32 + 1)
                > MAX_IMPLIED_ELEMENTS =>
            {
                return Err(refusal("has too many elements").into());
            }
            None => vec![value.into(); length as usize],
        };
        let has_keys = matches!(self.summary.name(id), b"llvm.global_ctors" | b"llvm.global_dtors");
        if has_keys {
            add_key_field(&mut element_type, &mut values);
        }
        let joined = self.template(&values.join(&b','));
        let mut start = 0;
        let spans = values.iter().map(|value| {
            let span = Span::new(start, start + value.len());
            start = span.end() + 1;
            span
        });
        let element = |part: Part| {
            let field = has_keys.then(|| parts::items(&joined.text[part.span.range()]).nth(2));
            let field = field.flatten();
            let key = field.and_then(|it| joined.member_in(&part, Span::of(&joined.text, it)));
            let value =
                field.filter(|_| key.is_some()).and_then(parts::split_type).map(|(_, it)| it);
            let before_key =
                value.map(|it| joined.part_before(&part, Span::of(&joined.text, it).start()));
            Element { part, key, before_key }
        };
        let (head, attributes) = text.split_at(global.attributes.start());
        let tail = &head[global.value.end()..];
        let array = Array {
            elements: joined.parts(spans).map(element).collect(),
            values: joined,
            head: text[..global.ty.start()].into(),
            tail: self.template(tail),
            attributes: self.template(&self.without_groups(attributes)),
            element_type: self.template(&element_type),
            align: parts::unsigned(&text[global.align]),
            section: canonical::of(&text[global.section]),
        };
        self.summary.arrays.insert(id, array);
        Ok(())
    }

    fn without_groups(&self, attributes: &[u8]) -> Vec<u8> {
        let expanded = lex::all_tokens(attributes).map(|token| match token.kind {
            Kind::AttributeGroup => {
                let group = self.summary.groups.iter().find(|group| Some(group.id) == token.id());
                group.map_or(&[][..], |group| &group.body.text[1..group.body.text.len() - 1])
            }
            _ => token.text,
        });
        expanded.flat_map(lex::all_tokens).flat_map(|token| [b" ", token.text].concat()).collect()
    }
}

/// Upgrades constructors of the old form, which had no key, as LLVM does when it reads them.
fn add_key_field(ty: &mut Vec<u8>, values: &mut [Cow<[u8]>]) {
    if !ty.starts_with(b"{") || parts::items(ty).count() != 2 {
        return;
    }
    let pointer: &[u8] = if canonical::has_typed_pointer(ty) { b"i8*" } else { b"ptr" };
    *ty = [ty[..ty.len() - 1].trim_ascii_end(), b", ", pointer, b" }"].concat();
    for value in values {
        if let Some(fields) = value.strip_suffix(b"}") {
            *value = [fields.trim_ascii_end(), b", ", pointer, b" null }"].concat().into();
        }
    }
}
