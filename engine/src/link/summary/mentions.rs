//! Finds the members that text refers to by name, where no renaming would reach.

use foldhash::HashMap;
use irstream_grammar::name;
use irstream_grammar::outline::assembly::{self, Certainty};
use irstream_grammar::outline::uses::StringRole;
use irstream_grammar::outline::{self, EntityKind, attributes};

use super::build::Builder;
use super::model::MemberId;
use crate::input::ItemId;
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

/// Whether `group` may have one of those. This is many times faster than parsing it.
fn may_name_symbol(group: &[u8]) -> bool {
    memchr::memchr2_iter(b'"', b'\\', group).any(|at| match &group[at..] {
        [b'"', rest @ ..] => NAMING_ATTRIBUTES.iter().any(|key| rest.starts_with(key.as_bytes())),
        _ => true,
    })
}

impl Builder<'_> {
    /// Returns the members that the inline assembly of each item names.
    pub(super) fn add_mentions(&mut self) -> Result<HashMap<ItemId, Vec<MemberId>>> {
        let unquoted = |string: &[u8]| name::unescape(&string[1..string.len() - 1]).into_owned();
        let (mut by_item, mut by_code, mut values) =
            (HashMap::<_, Vec<_>>::default(), HashMap::default(), Vec::new());
        for slice in self.module.slices() {
            let (strings, span) = (&slice.outline().strings, slice.span());
            let first = strings.partition_point(|(_, string)| string.start() < span.start());
            for &(role, string) in
                strings[first..].iter().take_while(|(_, it)| it.end() <= span.end())
            {
                let text = unquoted(&slice.read(string)?);
                if role == StringRole::AttributeValue {
                    values.push(text);
                    continue;
                }
                let named: &Vec<_> =
                    by_code.entry(text).or_insert_with_key(|code| self.add_assembly(code));
                let index = slice.items().partition_point(|item| item.span.end() <= string.start());
                by_item.entry(slice.first + index as ItemId).or_default().extend(named);
            }
        }
        // A comment or a macro may run on from one line of assembly into the next.
        let mut code = Vec::new();
        for &item in &self.summary.assembly {
            let text = self.module.read(item)?;
            if let Ok(EntityKind::ModuleAsm(string)) = outline::entity(&text, 0).map(|it| it.kind) {
                code.extend(unquoted(&text[string]).into_iter().chain(*b"\n"));
            }
        }
        if !code.is_empty() {
            self.summary.named_roots = self.add_assembly(&code);
        }
        self.summary.facts.has_inline_attribute_values = !values.is_empty();
        let groups = self.summary.groups.iter().map(|group| &group.body.text);
        let in_groups = groups.filter(|it| may_name_symbol(it)).flat_map(|it| attributes::list(it));
        let naming = in_groups.filter(|found| NAMING_ATTRIBUTES.iter().any(|key| found.is(key)));
        values.extend(naming.filter_map(|attribute| attribute.value).map(Vec::from));
        for word in values.iter().flat_map(|value| value.split(|byte| b",()".contains(byte))) {
            let named = self.mention(word, Mention::Attribute);
            let renamed = self.renamed_from(word);
            self.summary.named_roots.extend(named.into_iter().chain(renamed));
        }
        Ok(by_item)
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

    /// Returns the members that `code` names.
    fn add_assembly(&mut self, code: &[u8]) -> Vec<MemberId> {
        let (mut words, mut named) = (assembly::symbols(code), Vec::new());
        words.sort_unstable();
        words.dedup();
        for (word, certainty) in words {
            let is_certain = certainty == Certainty::Certain;
            let (known, how) =
                (named.len(), if is_certain { Mention::Certain } else { Mention::Possible });
            named.extend(assembly::names_in_ir(word).filter_map(|name| self.mention(&name, how)));
            if is_certain && named.len() == known {
                self.summary.foreign_mentions.push(word.into());
            }
            named.extend(assembly::names_in_ir(word).flat_map(|name| self.renamed_from(&name)));
        }
        named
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
