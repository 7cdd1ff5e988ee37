//! Reads module flags, with the upgrades that LLVM makes on reading them.

use foldhash::HashSet;
use irstream_grammar::outline::{nodes, parts};

use super::build::Builder;
use super::model::{Location, Operand};
use super::nodes::{Excerpt, NodeReader};
use super::template::Template;
use crate::input::ItemId;
use crate::ir::flags::Behaviour;
use crate::report::{Diagnostic, Result};

#[derive(Clone, Debug)]
pub(crate) struct Flag {
    pub(crate) key: Vec<u8>,
    pub(crate) behavior: Behaviour,
    /// The behaviour before upgrades. An older LLVM may not know the upgraded one.
    pub(crate) written_behavior: Behaviour,
    pub(crate) value: Operand,
    /// The operands of its value, if it appends or requires.
    pub(crate) operands: Vec<Operand>,
    /// The key of the flag that it requires.
    pub(crate) required_key: Option<Vec<u8>>,
    /// What it becomes when a module lacks it, if it is a minimum.
    pub(crate) zero: Option<Operand>,
    /// The reference to its node, unless an upgrade has made that say something else.
    pub(crate) node: Option<Template>,
    pub(crate) location: Location,
    /// The item that holds its value, and the offset of the value there.
    pub(super) value_offset: (ItemId, usize),
}

/// An operand of `!llvm.module.flags`.
#[derive(Debug)]
pub(crate) enum FlagEntry {
    Flag(Box<Flag>),
    /// A reference that leads to no flag of its own fragment.
    Foreign(Template),
}

impl super::Summary {
    pub(crate) fn all_flags(&self) -> impl Iterator<Item = &Flag> {
        self.flags.iter().flatten().filter_map(|entry| match entry {
            FlagEntry::Flag(flag) => Some(&**flag),
            FlagEntry::Foreign(_) => None,
        })
    }

    pub(crate) fn flag(&self, key: &str) -> Option<&Flag> {
        self.all_flags()
            .find(|flag| flag.key == key.as_bytes() && flag.behavior != Behaviour::Require)
    }
}

impl<'m> Builder<'m> {
    /// Adds the flags of one list. A module that was pasted together may have several.
    pub(super) fn add_flags(
        &mut self,
        excerpts: &[Excerpt],
        operands: &[Operand],
        reader: &mut NodeReader<'m>,
    ) -> Result<()> {
        let unique = self.summary.all_flags().filter(|flag| flag.behavior != Behaviour::Require);
        let earlier: HashSet<Vec<u8>> = unique.map(|flag| flag.key.clone()).collect();
        self.summary.flags.get_or_insert_default();
        for (excerpt, operand) in excerpts.iter().zip(operands) {
            match self.flag(excerpt, operand, reader)? {
                Some(flag) => {
                    self.summary.facts.has_repeats |=
                        flag.behavior != Behaviour::Require && earlier.contains(&flag.key);
                    self.upgrade(flag, reader)?;
                }
                None if self.is_fragment => {
                    self.push_flag(FlagEntry::Foreign(operand.text.clone()))
                }
                None => {
                    let message = "a module flag must be `!{i32 BEHAVIOUR, !\"key\", VALUE}`, with a value that suits it";
                    let place = self.module.place_at(operand.location.position());
                    return Err(Diagnostic::error("module-flag", place, message).into());
                }
            }
        }
        Ok(())
    }

    fn push_flag(&mut self, entry: FlagEntry) {
        self.summary.flags.get_or_insert_default().push(entry);
    }

    fn flag(
        &mut self,
        excerpt: &Excerpt,
        node: &Operand,
        reader: &mut NodeReader<'m>,
    ) -> Result<Option<Flag>> {
        let Some((braces, fields)) = reader.tuple(excerpt)? else { return Ok(None) };
        let [behavior, key, value] = &fields[..] else { return Ok(None) };
        let behavior =
            parts::integer(&behavior.text).and_then(|(_, number)| Behaviour::numbered(number));
        let (Some(behavior), Some(key)) = (behavior, nodes::string(&key.text)) else {
            return Ok(None);
        };
        let location = self.location_of(&braces)?;
        let mut items = Vec::new();
        if matches!(behavior, Behaviour::Append | Behaviour::AppendUnique | Behaviour::Require) {
            let Some((_, operands)) = reader.tuple(value)? else { return Ok(None) };
            items = operands;
        }
        let flag = Flag {
            key,
            behavior,
            written_behavior: behavior,
            value: self.operand(value, location, reader)?,
            operands: items
                .iter()
                .map(|it| self.operand(it, location, reader))
                .collect::<Result<_>>()?,
            required_key: items.first().and_then(|first| nodes::string(&first.text)),
            zero: None,
            node: Some(node.text.clone()),
            location,
            value_offset: (value.item, value.offset),
        };
        let is_sound = match behavior {
            Behaviour::Require => flag.operands.len() == 2 && flag.required_key.is_some(),
            Behaviour::Min | Behaviour::Max => flag.value.integer.is_some(),
            _ => true,
        };
        Ok(is_sound.then_some(flag))
    }

    fn upgrade(&mut self, mut flag: Flag, reader: &mut NodeReader<'m>) -> Result<()> {
        use Behaviour::{Error, Max, Min, Warning};
        let mut swift = None;
        match (&flag.key[..], flag.behavior, flag.value.integer) {
            (b"PIC Level", Error | Max, Some(_))
            | (b"branch-target-enforcement", Error, Some(_)) => {
                flag.behavior = Min;
            }
            (key, Error, Some(_)) if key.starts_with(b"sign-return-address") => flag.behavior = Min,
            (b"PIE Level", Error, Some(_)) => flag.behavior = Max,
            (b"amdgpu_code_object_version", ..) => flag.key = b"amdhsa_code_object_version".into(),
            (b"Objective-C Image Info Section", _, None)
                if flag.value.text.text.contains(&b' ') =>
            {
                let packed = flag.value.text.text.split(|&byte| byte == b' ').flatten().copied();
                flag.value = self.made_value(packed.collect(), &flag, reader)?;
                flag.node = None;
            }
            (b"Objective-C Garbage Collection", _, Some((width, bits))) if width != 8 => {
                swift = Some(bits).filter(|bits| bits >> 8 != 0);
                flag =
                    self.made_flag(Error, &flag.key, format!("i8 {}", bits as u8), &flag, reader)?;
            }
            _ => {}
        }
        if let Some((width, _)) =
            flag.value.integer.filter(|_| matches!(flag.behavior, Min | Warning))
        {
            flag.zero = Some(self.made_value(format!("i{width} 0").into(), &flag, reader)?);
        }
        let swift = swift.map(|versions| (versions, flag.clone()));
        self.push_flag(FlagEntry::Flag(flag.into()));
        for (key, ty, shift) in [("ABI", "i32", 8), ("Major", "i8", 24), ("Minor", "i8", 16)] {
            let Some((versions, flag)) = &swift else { break };
            let key = format!("Swift {key} Version");
            let value = format!("{ty} {}", (versions >> shift) as u8);
            let made = self.made_flag(Error, key.as_bytes(), value, flag, reader)?;
            self.push_flag(FlagEntry::Flag(made.into()));
        }
        Ok(())
    }

    pub(super) fn add_class_properties(&mut self, reader: &mut NodeReader<'m>) -> Result<()> {
        const KEY: &str = "Objective-C Class Properties";
        let version = self.summary.flag("Objective-C Image Info Version").cloned();
        if let (Some(version), None) = (version, self.summary.flag(KEY)) {
            let made = self.made_flag(
                Behaviour::Override,
                KEY.as_bytes(),
                "i32 0".into(),
                &version,
                reader,
            )?;
            self.push_flag(FlagEntry::Flag(made.into()));
        }
        Ok(())
    }

    /// A value that an upgrade of `cause` makes.
    fn made_value(
        &mut self,
        text: Vec<u8>,
        cause: &Flag,
        reader: &mut NodeReader<'m>,
    ) -> Result<Operand> {
        let (item, offset) = cause.value_offset;
        self.operand(&Excerpt { text, item, offset }, cause.location, reader)
    }

    /// A flag that an upgrade of `cause` makes.
    fn made_flag(
        &mut self,
        behavior: Behaviour,
        key: &[u8],
        value: String,
        cause: &Flag,
        reader: &mut NodeReader<'m>,
    ) -> Result<Flag> {
        let key = key.into();
        let value = self.made_value(value.into(), cause, reader)?;
        let (operands, required_key, zero, node) = Default::default();
        Ok(Flag {
            key,
            behavior,
            written_behavior: behavior,
            value,
            operands,
            required_key,
            zero,
            node,
            ..*cause
        })
    }
}
