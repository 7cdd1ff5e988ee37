//! Arm's branch protection. Older compilers ask for it by module flags, which mean something else
//! once modules are merged. So the flags are copied to each function first, as llvm-link does.

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::outline::attributes::{self, Attribute};
use irstream_grammar::outline::{self, EntityKind, HeaderKind};

use super::Summary;
use crate::input::Module;
use crate::text::edit::Edits;

/// The flags that each turn on the attribute of the same name.
const SWITCHES: [&str; 3] =
    ["branch-target-enforcement", "branch-protection-pauth-lr", "guarded-control-stack"];
const SIGNING: &str = "sign-return-address";
const SIGNING_KEY: &str = "sign-return-address-key";
const SIGNS_ALL: &str = "sign-return-address-all";
const SIGNS_WITH_B: &str = "sign-return-address-with-bkey";
/// The value of a flag whose functions already say what it does.
const COPIED: u64 = 2;

/// What the flags of one module ask for.
pub(super) struct Protection {
    /// The flags that are 1.
    enabled: Vec<&'static str>,
    /// The offset in the module, the length and the width of each of their values.
    values: Vec<(Span, u32)>,
}

impl Protection {
    /// `None` if the module needs no change.
    pub(super) fn of(summary: &Summary, module: &Module) -> Option<Self> {
        let triple = summary.header.value(HeaderKind::Triple);
        ["arm", "thumb", "aarch64"]
            .iter()
            .any(|name| triple.starts_with(name.as_bytes()))
            .then_some(())?;
        let keys = || SWITCHES.into_iter().chain([SIGNING, SIGNS_ALL, SIGNS_WITH_B]);
        let value =
            |key| summary.flag(key).and_then(|flag| flag.value.integer).map(|(_, bits)| bits);
        keys().all(|key| value(key) != Some(COPIED)).then_some(())?;
        let counts = |key: &&str| !key.starts_with(SIGNING) || value(SIGNING) == Some(1);
        let enabled: Vec<_> = keys().filter(|key| value(key) == Some(1)).filter(counts).collect();
        let values = enabled.iter().filter_map(|key| summary.flag(key)).filter_map(|flag| {
            let start = module.offset_in_source(flag.value_offset.0) + flag.value_offset.1;
            Some((Span::new(start, start + flag.value.text.text.len()), flag.value.integer?.0))
        });
        let protection = Self { values: values.collect(), enabled };
        let mut in_groups =
            summary.groups.iter().flat_map(|group| attributes::list(&group.body.text));
        let has_old_forms =
            summary.facts.has_inline_attribute_values || in_groups.any(|it| is_old_form(&it));
        (has_old_forms || !protection.enabled.is_empty()).then_some(protection)
    }

    /// The changes to `text`, which is the whole module.
    pub(super) fn edits(&self, text: &[u8]) -> Edits {
        let mut edits = Edits::default();
        self.values
            .iter()
            .for_each(|&(span, width)| edits.replace(span, format!("i{width} {COPIED}")));
        let entities: Vec<_> = outline::entities(text).flatten().collect();
        let mut groups = HashMap::default();
        let mut groups_end = None;
        for entity in &entities {
            if let EntityKind::Attributes { id, body } = entity.kind {
                groups.insert(id, &text[body]);
                groups_end = Some(entity.span.end());
            }
        }
        let mut made: Vec<Vec<u8>> = Vec::new();
        let first_free = groups.keys().max().map_or(0, |&id| u64::from(id) + 1);
        for entity in &entities {
            let EntityKind::Global(function) = entity.kind else { continue };
            let start = [function.parameters, function.unnamed_addr_span, function.address_space];
            let start = start.iter().map(|span| span.end()).max().unwrap_or_default();
            if !function.has_body() {
                continue;
            }
            let own: Vec<_> =
                attributes::list(&text[start..function.comdat_place.start()]).collect();
            let bodies = own.iter().filter_map(|found| groups.get(&found.group()?));
            let shared: Vec<_> = bodies.flat_map(|body| attributes::list(body)).collect();
            let (is_dropped, added) = self.changes(shared.iter().chain(&own));
            let has_changed_group = shared.iter().any(&is_dropped);
            for found in
                own.iter().filter(|it| is_dropped(it) || has_changed_group && it.group().is_some())
            {
                edits.delete_word(text, Span::of(text, found.text));
            }
            let kept: Vec<_> =
                shared.iter().filter(|it| !is_dropped(it)).map(|it| it.text).collect();
            if has_changed_group && !kept.is_empty() {
                let body = kept.join(&b' ');
                let index = made.iter().position(|known| *known == body).unwrap_or(made.len());
                made.extend((index == made.len()).then_some(body));
                edits.insert(start, format!(" #{} ", first_free + index as u64));
            }
            added.iter().for_each(|attribute| edits.insert(start, format!(" {attribute}")));
        }
        for ((body, id), end) in made.iter().zip(first_free..).zip(groups_end.into_iter().cycle()) {
            edits.insert(
                end,
                [format!("\nattributes #{id} = {{ ").as_bytes(), body, b" }"].concat(),
            );
        }
        edits
    }

    /// Which of a function's `attributes` go, and which come.
    fn changes<'a>(
        &self,
        attributes: impl Iterator<Item = &'a Attribute<'a>> + Clone,
    ) -> (impl Fn(&Attribute) -> bool + 'static, Vec<String>) {
        let value = |key| {
            attributes.clone().filter(|found| found.is(key)).last().map(|it| it.value.as_deref())
        };
        let mut dropped = Vec::new();
        let mut added = Vec::new();
        if self.enabled.contains(&SIGNING) {
            let scope = if self.enabled.contains(&SIGNS_ALL) { "all" } else { "non-leaf" };
            let key = if self.enabled.contains(&SIGNS_WITH_B) { "b_key" } else { "a_key" };
            let unset = [(SIGNING, scope), (SIGNING_KEY, key)]
                .into_iter()
                .filter(|(name, _)| value(name).is_none());
            added.extend(unset.map(|(name, value)| format!("\"{name}\"=\"{value}\"")));
        } else if value(SIGNING) == Some(Some(b"none")) {
            dropped.extend([SIGNING, SIGNING_KEY]);
        }
        for switch in SWITCHES {
            let is_on = match value(switch) {
                None => self.enabled.contains(&switch),
                Some(Some(word @ (b"true" | b"false"))) => {
                    dropped.push(switch);
                    word == b"true"
                }
                Some(_) => false,
            };
            added.extend(is_on.then(|| format!("\"{switch}\"")));
        }
        (move |attribute: &Attribute| dropped.iter().any(|key| attribute.is(key)), added)
    }
}

fn is_old_form(attribute: &Attribute) -> bool {
    match attribute.value.as_deref() {
        Some(b"true" | b"false") => SWITCHES.iter().any(|switch| attribute.is(switch)),
        value => value == Some(b"none") && attribute.is(SIGNING),
    }
}
