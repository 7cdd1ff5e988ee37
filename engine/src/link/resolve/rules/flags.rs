//! Merges module flags, each by its behaviour.

use foldhash::{HashMap, HashSet};
use irstream_grammar::name;

use super::relocation::{Relocated, Relocation};
use crate::ir::flags::Behaviour;
use crate::link::plan::{Fragment, Line};
use crate::link::resolve::settings::{Resolved, Settings, Warnings};

use crate::link::summary::{Flag, FlagEntry, Location, Operand};
use crate::reference::Reference;
use crate::report::{Finding, Severity, quoted};

#[derive(Debug, Default)]
pub(crate) struct Flags {
    /// In the order of the output.
    slots: Vec<Slot>,
    by_key: HashMap<Vec<u8>, usize>,
    foreign: HashSet<Vec<u8>>,
    requirements: HashMap<u128, usize>,
    /// The slots that are minimums and not yet 0.
    minimums: HashSet<usize>,
    pub(crate) merged: usize,
}

#[derive(Debug)]
enum Slot {
    Flag(Box<Merged>),
    Foreign(Fragment),
}

#[derive(Debug)]
struct Merged {
    /// The flag that its value came from.
    flag: Flag,
    /// Its value, its operands and its node, as the output spells them.
    value: Relocated,
    operands: Vec<Relocated>,
    /// `None` once the node no longer says what the flag does.
    node: Option<Relocated>,
    /// The operands so far, once a flag appends only unique ones.
    seen: HashSet<u128>,
}

impl Flags {
    /// Merges the flags of a module that has a list of them.
    pub(crate) fn merge(
        &mut self,
        entries: &[FlagEntry],
        relocation: &Relocation,
        settings: &Settings,
        warnings: &mut Warnings,
    ) -> Resolved {
        let is_first = self.slots.is_empty();
        let mut shared = HashSet::default();
        let mut has_changed = false;
        for entry in entries {
            let flag = match entry {
                FlagEntry::Flag(flag) => flag,
                FlagEntry::Foreign(node) => {
                    let node = relocation.of(node).fragment;
                    self.slots.extend(
                        self.foreign.insert(node.text.clone()).then_some(Slot::Foreign(node)),
                    );
                    continue;
                }
            };
            let next = self.slots.len();
            let index = *match flag.behavior {
                Behaviour::Require => self.requirements.entry(flag.value.content).or_insert(next),
                _ => self.by_key.entry(flag.key.clone()).or_insert(next),
            };
            if let Some(Slot::Flag(old)) = self.slots.get_mut(index) {
                let before = old.flag.value.content;
                old.merge(flag, relocation, settings, warnings)?;
                has_changed |= before != old.flag.value.content;
                shared.insert(index);
                self.merged += 1;
            } else {
                self.slots.push(Slot::Flag(Merged::new(flag, relocation).into()));
                has_changed = true;
            }
            if self.flag(index).is_some_and(|flag| flag.behavior == Behaviour::Min) {
                self.minimums.insert(index);
            } else {
                self.minimums.remove(&index);
            }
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
                merged.value = relocation.of(&zero.text);
                merged.node = None;
                has_changed = true;
                merged.flag.value = zero;
            }
        }
        if has_changed && self.foreign.is_empty() { self.check_requirements() } else { Ok(()) }
    }

    fn flag(&self, index: usize) -> Option<&Flag> {
        if let Slot::Flag(merged) = &self.slots[index] { Some(&merged.flag) } else { None }
    }

    /// Whether the flag `key` is a number other than 0.
    pub(crate) fn is_set(&self, key: &str) -> bool {
        let flag = self.by_key.get(key.as_bytes()).and_then(|&index| self.flag(index));
        flag.and_then(|flag| flag.value.integer).is_some_and(|(_, value)| value != 0)
    }

    fn check_requirements(&self) -> Resolved {
        let mut indexes: Vec<_> = self.requirements.values().copied().collect();
        indexes.sort_unstable();
        for flag in indexes.into_iter().filter_map(|index| self.flag(index)) {
            let key = flag.required_key.as_deref().unwrap_or_default();
            let actual = self.by_key.get(key).and_then(|&index| self.flag(index));
            if actual.is_none_or(|actual| actual.value.content != flag.operands[1].content) {
                let message = format!(
                    "the module flag {} lacks the value that is required here",
                    quoted(key)
                );
                let error = Finding::error("module-flag", flag.location, message);
                return Err(actual
                    .into_iter()
                    .fold(error, |error, it| error.note(it.location, "its value comes from here"))
                    .into());
            }
        }
        Ok(())
    }

    pub(crate) fn references(&self) -> impl Iterator<Item = Reference> {
        let merged = self
            .slots
            .iter()
            .filter_map(|slot| if let Slot::Flag(merged) = slot { Some(merged) } else { None });
        let parts = merged.flat_map(|merged| match &merged.node {
            Some(node) => std::slice::from_ref(node),
            None if merged.appends() => &merged.operands[..],
            None => std::slice::from_ref(&merged.value),
        });
        parts.flat_map(|part| part.references.iter().copied())
    }

    /// The operands of the list. The nodes that they need are added to `lines`.
    pub(crate) fn operands(
        &self,
        take_id: &mut dyn FnMut() -> u32,
        lines: &mut Vec<Line>,
    ) -> Vec<Fragment> {
        let operand = |slot: &Slot| match slot {
            Slot::Foreign(node) => node.clone(),
            Slot::Flag(merged) => merged.operand(take_id, lines),
        };
        self.slots.iter().map(operand).collect()
    }
}

impl Merged {
    fn new(flag: &Flag, relocation: &Relocation) -> Self {
        let relocated = |operand: &Operand| relocation.of(&operand.text);
        Self {
            flag: flag.clone(),
            value: relocated(&flag.value),
            operands: flag.operands.iter().map(relocated).collect(),
            node: flag.node.as_ref().map(|node| relocation.of(node)),
            seen: HashSet::default(),
        }
    }

    fn appends(&self) -> bool {
        matches!(self.flag.behavior, Behaviour::Append | Behaviour::AppendUnique)
    }

    fn merge(
        &mut self,
        new: &Flag,
        relocation: &Relocation,
        settings: &Settings,
        warnings: &mut Warnings,
    ) -> Resolved {
        use Behaviour::{Append, AppendUnique, Error, Max, Min, Override, Require, Warning};
        let differs = self.flag.value.content != new.value.content;
        let conflict = |what: &str, old: Location| {
            let message = format!("the module flag {} has conflicting {what}", quoted(&new.key));
            Finding::error("module-flag", new.location, message).note(old, "the other one is here")
        };
        let behaviors = (self.flag.behavior, new.behavior);
        if differs && matches!(behaviors, (Warning, Warning | Min | Max) | (Min | Max, Warning)) {
            warnings.push(Finding {
                severity: Severity::Warning,
                ..conflict("values", self.flag.location)
            });
        }
        let numbers =
            self.flag.value.integer.zip(new.value.integer).map(|(old, new)| (old.1, new.1));
        // The passes add these flags, and must not break a link by how they do.
        let is_lenient = (settings.options.dwarf || settings.options.repair_debug)
            && matches!(&new.key[..], b"Debug Info Version" | b"Dwarf Version" | b"CodeView");
        let (behavior, takes_new) = match (behaviors, numbers) {
            ((Override, Override) | (Error, Error), _) if differs => {
                return Err(conflict("values", self.flag.location).into());
            }
            ((Override, _) | (Error, Error) | (Warning, Warning) | (Require, Require), _) => {
                return Ok(());
            }
            ((_, Override), _) => (Override, true),
            ((Min, Min | Warning) | (Warning, Min), Some((old, new))) => (Min, new < old),
            ((Max, Max | Warning) | (Warning, Max), Some((old, new))) => (Max, new > old),
            ((Append, Append) | (AppendUnique, AppendUnique), _) => {
                self.append(new, relocation);
                return Ok(());
            }
            _ if is_lenient => return Ok(()),
            _ => return Err(conflict("behaviours", self.flag.location).into()),
        };
        if takes_new {
            *self = Self::new(new, relocation);
        }
        if self.flag.behavior != behavior {
            self.flag.behavior = behavior;
            self.flag.written_behavior = behavior;
            self.node = None;
        }
        Ok(())
    }

    fn append(&mut self, new: &Flag, relocation: &Relocation) {
        let is_unique = new.behavior == Behaviour::AppendUnique;
        if is_unique && self.seen.is_empty() {
            self.seen.extend(self.flag.operands.iter().map(|operand| operand.content));
        }
        let operands =
            new.operands.iter().filter(|operand| !is_unique || self.seen.insert(operand.content));
        self.operands.extend(operands.map(|operand| relocation.of(&operand.text)));
        // LLVM makes the merged list `distinct`, so no requirement can equal it.
        self.flag.value.content = u128::MAX;
        self.node = None;
    }

    fn operand(&self, take_id: &mut dyn FnMut() -> u32, lines: &mut Vec<Line>) -> Fragment {
        let is_distinct = self.appends();
        let plain = |text: Vec<u8>| Fragment { module: 0, text };
        let mut tuple = |operands| {
            let id = take_id();
            lines.push(Line::Tuple { id, is_distinct, operands });
            plain(format!("!{id}").into())
        };
        if let Some(node) = &self.node {
            return node.fragment.clone();
        }
        let operands = self.operands.iter().map(|operand| operand.fragment.clone());
        let value =
            if is_distinct { tuple(operands.collect()) } else { self.value.fragment.clone() };
        let mut key = b"!".to_vec();
        name::write_string(&mut key, &self.flag.key);
        tuple(vec![
            plain(format!("i32 {}", self.flag.written_behavior as u8).into()),
            plain(key),
            value,
        ])
    }
}
