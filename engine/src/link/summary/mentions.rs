//! Finds the members that text refers to by name, where no renaming would reach.

use foldhash::HashMap;
use irstream_grammar::name;
use irstream_grammar::outline::assembly::{self, Certainty};
use irstream_grammar::outline::uses::StringRole;
use irstream_grammar::outline::{self, EntityKind, attributes, nodes};

use super::build::Builder;
use super::model::MemberId;
use crate::input::ItemId;
use crate::reference::{RefKind, Reference};
use crate::report::Result;
use crate::text::key::{Key, unsuffixed};

/// How a member is referred to by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mention {
    /// The value of an attribute is its name.
    Attribute,
    /// A word of assembly is spelled like it, and may mean something else.
    Possible,
    /// Assembly names it, so under another name the program would not be the same.
    Certain,
}

/// The string attributes whose value is the name of a function or a variable.
const NAMING_ATTRIBUTES: [&str; 12] = [
    "probe-stack",
    "instrument-function-entry",
    "instrument-function-exit",
    "instrument-function-entry-inlined",
    "instrument-function-exit-inlined",
    "counting-function",
    "trap-func-name",
    "stack-protector-guard-symbol",
    "runtime-handle",
    "alloc-variant-zeroed",
    "modular-format",
    "vector-function-abi-variant",
];

/// Stands for the macros and modes of the assembler. All assembly uses this name, and that which
/// changes them defines it. No symbol can have it.
pub(crate) const ASSEMBLER: &[u8] = b"\0assembler";

/// Whether `group` may have one of those. This is many times faster than parsing it.
fn may_name_symbol(group: &[u8]) -> bool {
    memchr::memchr2_iter(b'"', b'\\', group).any(|at| match &group[at..] {
        [b'"', rest @ ..] => NAMING_ATTRIBUTES.iter().any(|key| rest.starts_with(key.as_bytes())),
        _ => true,
    })
}

impl Builder<'_> {
    /// Returns what the inline assembly and the inline attributes of each item name.
    pub(super) fn add_mentions(&mut self) -> Result<HashMap<ItemId, Vec<Reference>>> {
        let unquoted = |string: &[u8]| name::unescape(&string[1..string.len() - 1]).into_owned();
        let mut by_item = HashMap::<_, Vec<_>>::default();
        let mut by_code = HashMap::default();
        for slice in self.module.slices() {
            let strings = &slice.outline().strings;
            let span = slice.span();
            let first = strings.partition_point(|(_, string)| string.start() < span.start());
            for &(role, string) in
                strings[first..].iter().take_while(|(_, it)| it.end() <= span.end())
            {
                let text = unquoted(&slice.read(string)?);
                let index = slice.items().partition_point(|item| item.span.end() <= string.start());
                let named = by_item.entry(slice.first + index as ItemId).or_default();
                if role == StringRole::AttributeValue {
                    self.summary.facts.has_inline_attribute_values = true;
                    named.extend(self.add_value(&text));
                } else {
                    let add = |code: &Vec<u8>| self.add_assembly(code, false);
                    named.extend_from_slice(by_code.entry(text).or_insert_with_key(add));
                }
            }
        }
        for named in by_item.values_mut() {
            named.sort_unstable();
            named.dedup();
        }
        // A comment or a macro may run on from one line of assembly into the next.
        let mut code = Vec::new();
        for &item in &self.summary.assembly {
            let text = self.module.read(item)?;
            if let Ok(EntityKind::ModuleAsm(string)) = outline::entity(&text, 0).map(|it| it.kind) {
                code.extend(unquoted(&text[string]).into_iter().chain(*b"\n"));
            }
        }
        self.summary.named_roots = self.add_assembly(&code, true);
        for index in 0..self.summary.groups.len() {
            let text = &self.summary.groups[index].body.text;
            if !may_name_symbol(text) {
                continue;
            }
            let naming = attributes::list(text)
                .filter(|found| NAMING_ATTRIBUTES.iter().any(|key| found.is(key)));
            let values: Vec<_> = naming.filter_map(|found| found.value).map(Vec::from).collect();
            self.summary.groups[index].mentions =
                values.iter().flat_map(|value| self.add_value(value)).collect();
        }
        Ok(by_item)
    }

    /// Some of those attributes may also be given for a whole module, as flags.
    pub(super) fn add_mentions_of_flags(&mut self) {
        let flags = self.summary.all_flags();
        let naming =
            flags.filter(|flag| NAMING_ATTRIBUTES.iter().any(|key| flag.key == key.as_bytes()));
        let values: Vec<_> =
            naming.filter_map(|flag| nodes::string(&flag.value.text.text)).collect();
        for value in values {
            let named = self.add_value(&value);
            let mut members = named.iter().filter_map(|reference| reference.member());
            let names_a_local = members.any(|id| self.summary.members[id].is_local());
            self.summary.facts.has_flag_that_names_a_local |= names_a_local;
            self.summary.named_roots.extend(named);
        }
    }

    /// Returns what the `value` of an attribute or a flag names.
    fn add_value(&mut self, value: &[u8]) -> Vec<Reference> {
        let mut named = Vec::new();
        for word in value.split(|byte| b",()".contains(byte)) {
            let names = [word.to_vec(), [b"\x01", word].concat()];
            self.add_symbol(&names, Mention::Attribute, &mut named);
        }
        named
    }

    /// An author who names a local in assembly must also keep the optimiser from removing it.
    pub(super) fn confirm_mentions_of_used(&mut self) {
        let arrays = ["llvm.used", "llvm.compiler.used"].into_iter();
        let arrays = arrays.filter(|_| !self.summary.mentions.is_empty());
        for member in arrays.flat_map(|array| self.summary.listed_in(array)).collect::<Vec<_>>() {
            if let Some(mention @ Mention::Possible) = self.summary.mentions.get_mut(&member) {
                *mention = Mention::Certain;
            }
        }
    }

    /// Returns what `code` names, and what it defines.
    fn add_assembly(&mut self, code: &[u8], is_of_module: bool) -> Vec<Reference> {
        let mut words = assembly::symbols(code);
        let mut named = Vec::new();
        words.sort_unstable();
        words.dedup();
        for (word, certainty) in words {
            let is_certain = certainty == Certainty::Certain;
            let how = if is_certain { Mention::Certain } else { Mention::Possible };
            let names: Vec<_> = assembly::names_in_ir(word).collect();
            if !self.add_symbol(&names, how, &mut named) && is_certain {
                self.summary.foreign_mentions.push(word.into());
            }
        }
        if self.wants_words && !code.is_empty() {
            let effects = assembly::effects(code);
            for name in effects.symbols.into_iter().flat_map(assembly::names_in_ir) {
                named.push(self.by_name(RefKind::Label, &name));
            }
            let changes_assembler = effects.defines_words || effects.sets_mode && is_of_module;
            let kind = if changes_assembler { RefKind::Label } else { RefKind::Word };
            named.push(self.by_name(kind, ASSEMBLER));
        }
        named
    }

    /// Adds references to a symbol that has one of `names` in IR. Returns whether it is a member.
    fn add_symbol(&mut self, names: &[Vec<u8>], how: Mention, named: &mut Vec<Reference>) -> bool {
        let mut is_member = false;
        for name in names {
            match self.mention(name, how) {
                Some(member) => {
                    is_member = true;
                    named.push(member.via(RefKind::Mention));
                }
                None if self.wants_words => named.push(self.by_name(RefKind::Word, name)),
                None => {}
            }
            named.extend(self.renamed_from(name).iter().map(|it| it.via(RefKind::Mention)));
        }
        is_member
    }

    fn by_name(&mut self, kind: RefKind, name: &[u8]) -> Reference {
        Reference::new(kind, self.summary.names.intern(&Key::new(name)))
    }

    /// The locals that an earlier link renamed from `name`. It kept them for such a mention, so a
    /// second one must too.
    fn renamed_from(&mut self, name: &[u8]) -> Vec<MemberId> {
        let summary = &self.summary;
        let renamed = self.renamed.get_or_insert_with(|| {
            let mut renamed = HashMap::<_, Vec<_>>::default();
            for (id, member) in summary.members.iter_enumerated() {
                if let Some(stem) =
                    member.is_local().then(|| unsuffixed(summary.name(id))).flatten()
                {
                    renamed.entry(stem.to_vec()).or_default().push(id);
                }
            }
            renamed
        });
        renamed.get(name).cloned().unwrap_or_default()
    }

    fn mention(&mut self, name: &[u8], how: Mention) -> Option<MemberId> {
        let member = self.summary.find(&Key::new(name))?;
        let known = self.summary.mentions.entry(member).or_insert(how);
        *known = how.max(*known);
        Some(member)
    }
}
