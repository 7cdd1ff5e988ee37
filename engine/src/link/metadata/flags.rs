//! Merges module flags, each by its behaviour.

use foldhash::{HashMap, HashSet};
use irstream_grammar::name;

use super::content::Content;
use super::flag::{self, Behavior, Entry, Flag};
use super::ids::NextId;
use crate::input::Module;
use crate::output::Writer;
use crate::report::{Context, Diagnostic, Place, Result, Severity, quoted};

#[derive(Debug, Default)]
pub(super) struct Flags {
    /// In the order of the output.
    slots: Vec<Slot>,
    by_key: HashMap<Vec<u8>, usize>,
    foreign: HashSet<Vec<u8>>,
    requirements: HashMap<Content, usize>,
    /// The slots that are minimums and not yet 0.
    minimums: HashSet<usize>,
    pub(super) merged: usize,
}

#[derive(Debug)]
enum Slot {
    Flag(Box<Merged>),
    Foreign(Vec<u8>),
}

#[derive(Debug)]
struct Merged {
    flag: Flag,
    /// Where its value came from.
    place: Place,
    /// The operands so far, once a flag appends only unique ones.
    seen: HashSet<Content>,
}

impl Flags {
    /// Merges the flags of a module that has a list of them.
    pub(super) fn merge(
        &mut self,
        entries: Vec<Entry>,
        module: &Module,
        context: &mut Context,
    ) -> Result<()> {
        let is_first = self.slots.is_empty();
        let mut shared = HashSet::default();
        let mut has_changed = false;
        for entry in entries {
            let flag = match entry {
                Entry::Flag(flag) => *flag,
                Entry::Foreign(node) => {
                    self.slots
                        .extend(self.foreign.insert(node.clone()).then_some(Slot::Foreign(node)));
                    continue;
                }
            };
            let next = self.slots.len();
            let index = *match flag.behavior {
                Behavior::Require => self.requirements.entry(flag.value.content).or_insert(next),
                _ => self.by_key.entry(flag.key.clone()).or_insert(next),
            };
            match self.slots.get_mut(index) {
                Some(Slot::Flag(old)) => {
                    let before = old.flag.value.content;
                    old.merge(flag, module, context)?;
                    has_changed |= before != old.flag.value.content;
                    shared.insert(index);
                    self.merged += 1;
                }
                _ => {
                    self.slots.push(Slot::Flag(Merged::new(flag, module).into()));
                    has_changed = true;
                }
            }
            match &self.slots[index] {
                Slot::Flag(merged) if merged.flag.behavior == Behavior::Min => {
                    self.minimums.insert(index)
                }
                _ => self.minimums.remove(&index),
            };
        }
        if is_first {
            return Ok(());
        }
        // A minimum that some module lacks is 0.
        for index in self.minimums.extract_if(|index| !shared.contains(index)) {
            if let Slot::Flag(merged) = &mut self.slots[index]
                && let Some(zero) = merged
                    .flag
                    .zero
                    .clone()
                    .filter(|zero| zero.content != merged.flag.value.content)
            {
                merged.warn_if_protection_ends(context);
                (merged.flag.value, merged.flag.node, has_changed) = (zero, None, true);
            }
        }
        if has_changed && self.foreign.is_empty() { self.check_requirements() } else { Ok(()) }
    }

    fn merged(&self, index: usize) -> Option<&Merged> {
        match &self.slots[index] {
            Slot::Flag(merged) => Some(merged),
            Slot::Foreign(_) => None,
        }
    }

    fn check_requirements(&self) -> Result<()> {
        let mut indexes: Vec<_> = self.requirements.values().copied().collect();
        indexes.sort_unstable();
        for Merged { flag, place, .. } in indexes.into_iter().filter_map(|index| self.merged(index))
        {
            let (key, wanted) =
                (flag::string(&flag.operands[0].text).unwrap_or_default(), &flag.operands[1]);
            let actual = self.by_key.get(&key).and_then(|&index| self.merged(index));
            if actual.is_none_or(|actual| actual.flag.value.content != wanted.content) {
                let message = format!(
                    "the module flag {} lacks the value that is required here",
                    quoted(&key)
                );
                let error = Diagnostic::error("module-flag", place.clone(), message);
                return Err(match actual {
                    Some(actual) => {
                        error.note(actual.place.clone(), "its value comes from here").into()
                    }
                    None => error.into(),
                });
            }
        }
        Ok(())
    }

    /// Writes the nodes that merging made, and returns the operands of the list.
    pub(super) fn finish(&self, next_id: &mut NextId, writer: &mut Writer) -> Result<Vec<Vec<u8>>> {
        let operand = |slot: &Slot| match slot {
            Slot::Foreign(node) => Ok(node.clone()),
            Slot::Flag(merged) => {
                merged.flag.node.clone().map_or_else(|| write(&merged.flag, next_id, writer), Ok)
            }
        };
        self.slots.iter().map(operand).collect()
    }
}

impl Merged {
    fn new(flag: Flag, module: &Module) -> Self {
        Self { place: module.place(flag.extent), flag, seen: HashSet::default() }
    }

    /// To be called as its value is lowered. For Arm, older compilers ask for branch protection
    /// only by a flag of 1, which llvm-link turns into an attribute of each function.
    fn warn_if_protection_ends(&self, context: &mut Context) {
        let Flag { key, value, .. } = &self.flag;
        let is_protection = key == b"branch-target-enforcement" || key == b"sign-return-address";
        if is_protection && value.integer().is_some_and(|(_, number)| number == 1) {
            let message = format!(
                "the module flag {} is off in another module, and so in the output",
                quoted(key)
            );
            let help = "functions that have no attribute for it lose that protection";
            context
                .report(Diagnostic::warning("module-flag", self.place.clone(), message).help(help));
        }
    }

    fn merge(&mut self, new: Flag, module: &Module, context: &mut Context) -> Result<()> {
        use Behavior::{Append, AppendUnique, Error, Max, Min, Override, Require, Warning};
        let differs = self.flag.value.content != new.value.content;
        let conflict = |what: &str, old: &Self| {
            let message = format!("the module flag {} has conflicting {what}", quoted(&new.key));
            let error = Diagnostic::error("module-flag", module.place(new.extent), message);
            error.note(old.place.clone(), "the other one is here")
        };
        let behaviors = (self.flag.behavior, new.behavior);
        if differs && matches!(behaviors, (Warning, Warning | Min | Max) | (Min | Max, Warning)) {
            context.report(Diagnostic { severity: Severity::Warning, ..conflict("values", self) });
        }
        let numbers =
            self.flag.value.integer().map(|old| old.1).zip(new.value.integer().map(|new| new.1));
        // The passes add these flags, and must not break a link by how they do.
        let options = context.options;
        let is_lenient = (options.dwarf || options.repair_debug)
            && matches!(&new.key[..], b"Debug Info Version" | b"Dwarf Version" | b"CodeView");
        let (behavior, takes_new) = match (behaviors, numbers) {
            ((Override, Override) | (Error, Error), _) if differs => {
                return Err(conflict("values", self).into());
            }
            ((Override, _) | (Error, Error) | (Warning, Warning) | (Require, Require), _) => {
                return Ok(());
            }
            ((_, Override), _) => (Override, true),
            ((Min, Min | Warning) | (Warning, Min), Some((old, new))) => (Min, new < old),
            ((Max, Max | Warning) | (Warning, Max), Some((old, new))) => (Max, new > old),
            ((Append, Append) | (AppendUnique, AppendUnique), _) => {
                self.append(new);
                return Ok(());
            }
            _ if is_lenient => return Ok(()),
            _ => return Err(conflict("behaviours", self).into()),
        };
        if behavior == Min && differs && takes_new {
            self.warn_if_protection_ends(context);
        } else if behavior == Min && differs {
            Self::new(new.clone(), module).warn_if_protection_ends(context);
        }
        if takes_new {
            (self.place, self.flag) = (module.place(new.extent), new);
        }
        if self.flag.behavior != behavior {
            (self.flag.behavior, self.flag.written_behavior, self.flag.node) =
                (behavior, behavior, None);
        }
        Ok(())
    }

    fn append(&mut self, mut new: Flag) {
        if new.behavior == Behavior::AppendUnique {
            if self.seen.is_empty() {
                self.seen.extend(self.flag.operands.iter().map(|operand| operand.content));
            }
            new.operands.retain(|operand| self.seen.insert(operand.content));
        }
        self.flag.operands.extend(new.operands);
        // LLVM makes the merged list `distinct`, so no requirement can equal it.
        self.flag.value.content = Content::Unique(u32::MAX, 0);
        self.flag.node = None;
    }
}

/// Writes a node for `flag`, and returns the reference to it.
fn write(flag: &Flag, next_id: &mut NextId, writer: &mut Writer) -> Result<Vec<u8>> {
    let appends = matches!(flag.behavior, Behavior::Append | Behavior::AppendUnique);
    let mut value = flag.value.text.clone();
    if appends {
        value = format!("!{}", next_id.take()).into();
        writer.write(&[&value[..], b" = distinct !{"].concat())?;
        for (index, operand) in flag.operands.iter().enumerate() {
            writer.switch_to(operand.module);
            writer.write(&[if index == 0 { &b""[..] } else { b", " }, &operand.text].concat())?;
        }
        writer.write(b"}\n")?;
    }
    let node = format!("!{}", next_id.take());
    let distinct = if appends { "distinct " } else { "" };
    let mut line =
        format!("{node} = {distinct}!{{i32 {}, !", flag.written_behavior as u8).into_bytes();
    name::write_string(&mut line, &flag.key);
    writer.switch_to(flag.value.module);
    writer.write(&[&line[..], b", ", &value, b"}\n"].concat())?;
    Ok(node.into())
}
