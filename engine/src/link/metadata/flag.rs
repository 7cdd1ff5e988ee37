//! Reads module flags, with the upgrades that LLVM makes on reading them.

use bumpalo::Bump;
use irstream_grammar::lex::{self, Kind};
use irstream_grammar::outline::parts;
use irstream_grammar::{Span, name};

use super::content::{Content, Contents, Reader};
use crate::input::Extent;
use crate::link::canonical;
use crate::link::index::Excerpt;
use crate::report::{Diagnostic, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Behavior {
    Error = 1,
    Warning,
    Require,
    Override,
    Append,
    AppendUnique,
    Max,
    Min,
}

impl Behavior {
    fn numbered(number: u64) -> Option<Self> {
        use Behavior::*;
        [Error, Warning, Require, Override, Append, AppendUnique, Max, Min]
            .into_iter()
            .find(|&b| b as u64 == number)
    }
}

/// An operand, as the output would spell it.
#[derive(Clone, Debug)]
pub(super) struct Value {
    pub(super) text: Vec<u8>,
    pub(super) content: Content,
    pub(super) module: u32,
}

impl Value {
    /// Its type and its value, if it is an integer.
    pub(super) fn integer(&self) -> Option<(&[u8], u64)> {
        let (ty, digits) = parts::split_type(&self.text)?;
        Some((ty, canonical::integer(ty, digits)?))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Flag {
    pub(super) key: Vec<u8>,
    pub(super) behavior: Behavior,
    /// The behaviour before upgrades. An older LLVM may not know the upgraded one.
    pub(super) written_behavior: Behavior,
    pub(super) value: Value,
    /// The operands of its value, if it appends or requires.
    pub(super) operands: Vec<Value>,
    /// What it becomes when a module lacks it, if it is a minimum.
    pub(super) zero: Option<Value>,
    /// The reference to its node, as long as that still says what it does.
    pub(super) node: Option<Vec<u8>>,
    pub(super) extent: Extent,
}

/// An operand of `!llvm.module.flags`.
pub(super) enum Entry {
    Flag(Box<Flag>),
    /// A reference that leads to no flag of its own module, when only metadata is linked.
    Foreign(Vec<u8>),
}

impl Entry {
    /// Its key, if it was in the text and no other flag may have it.
    pub(super) fn into_written_key(self) -> Option<Vec<u8>> {
        match self {
            Self::Flag(flag) if flag.behavior != Behavior::Require => Some(flag.key),
            _ => None,
        }
    }
}

pub(super) fn read_all(
    operands: &[Excerpt],
    reader: &mut Reader,
    contents: &mut Contents,
) -> Result<Vec<Entry>> {
    let mut parser = Parser { reader, contents, flags: Vec::new() };
    for &operand in operands {
        let node = parser.reader.patched(operand)?;
        match parser.flag(operand, &node)? {
            Some(flag) => parser.upgrade(flag)?,
            None if parser.reader.is_metadata_only() => parser.flags.push(Entry::Foreign(node)),
            None => {
                let message = "a module flag must be `!{i32 BEHAVIOUR, !\"key\", VALUE}`, with a value that suits it";
                return Err(Diagnostic::error(
                    "module-flag",
                    parser.reader.module().place(operand.1),
                    message,
                )
                .into());
            }
        }
    }
    parser.add_class_properties()?;
    Ok(parser.flags)
}

struct Parser<'x, 'r, 'p, 'a> {
    reader: &'x mut Reader<'r, 'p, 'a>,
    contents: &'x mut Contents,
    flags: Vec<Entry>,
}

impl Parser<'_, '_, '_, '_> {
    fn value(&mut self, operand: Excerpt) -> Result<Value> {
        let content = self.reader.content(operand.0, self.contents)?;
        Ok(Value { text: self.reader.patched(operand)?, content, module: self.reader.number() })
    }

    fn flag(&mut self, operand: Excerpt, node: &[u8]) -> Result<Option<Flag>> {
        let arena = Bump::new();
        let Some((text, extent)) = self.reader.tuple(operand)? else { return Ok(None) };
        let &[behavior, key, value] = parts::items(&arena, &text) else { return Ok(None) };
        let behavior = parts::split_type(behavior)
            .and_then(|(_, number)| Behavior::numbered(name::decimal(number)?));
        let (Some(behavior), Some(key)) = (behavior, string(key)) else { return Ok(None) };
        let value = (value, extent.part(Span::of(&text, value)));
        let mut operands = Vec::new();
        if matches!(behavior, Behavior::Append | Behavior::AppendUnique | Behavior::Require) {
            let Some((list, extent)) = self.reader.tuple(value)? else { return Ok(None) };
            for &item in parts::items(&arena, &list) {
                operands.push(self.value((item, extent.part(Span::of(&list, item))))?);
            }
        }
        let (value, node) = (self.value(value)?, Some(node.to_vec()));
        let is_sound = match behavior {
            Behavior::Require => operands.len() == 2 && string(&operands[0].text).is_some(),
            Behavior::Min | Behavior::Max => value.integer().is_some(),
            _ => true,
        };
        let flag = Flag {
            key,
            behavior,
            written_behavior: behavior,
            value,
            operands,
            zero: None,
            node,
            extent,
        };
        Ok(is_sound.then_some(flag))
    }

    fn upgrade(&mut self, mut flag: Flag) -> Result<()> {
        use Behavior::{Error, Max, Min};
        let (extent, number) =
            (flag.extent, flag.value.integer().map(|(ty, number)| (ty.to_vec(), number)));
        let mut swift = None;
        match (&flag.key[..], flag.behavior, &number) {
            (b"PIC Level", Error | Max, Some(_))
            | (b"branch-target-enforcement", Error, Some(_)) => flag.behavior = Min,
            (key, Error, Some(_)) if key.starts_with(b"sign-return-address") => flag.behavior = Min,
            (b"PIE Level", Error, Some(_)) => flag.behavior = Max,
            (b"amdgpu_code_object_version", ..) => flag.key = b"amdhsa_code_object_version".into(),
            (b"Objective-C Image Info Section", _, None) if flag.value.text.contains(&b' ') => {
                flag.value.text.retain(|&byte| byte != b' ');
                (flag.value, flag.node) = (self.value((&flag.value.text, extent))?, None);
            }
            (b"Objective-C Garbage Collection", _, Some((ty, number))) if ty != b"i8" => {
                swift = Some(*number).filter(|number| number >> 8 != 0);
                flag = self.made(
                    Error,
                    "Objective-C Garbage Collection",
                    format!("i8 {}", *number as u8),
                    extent,
                )?;
            }
            _ => {}
        }
        if let Some((ty, _)) = number.filter(|_| matches!(flag.behavior, Min | Behavior::Warning)) {
            flag.zero = Some(self.value((&[&ty[..], b" 0"].concat(), extent))?);
        }
        self.flags.push(Entry::Flag(flag.into()));
        for (key, ty, shift) in [("ABI", "i32", 8), ("Major", "i8", 24), ("Minor", "i8", 16)] {
            if let Some(versions) = swift {
                let value = format!("{ty} {}", (versions >> shift) as u8);
                let flag = self.made(Error, &format!("Swift {key} Version"), value, extent)?;
                self.flags.push(Entry::Flag(flag.into()));
            }
        }
        Ok(())
    }

    fn add_class_properties(&mut self) -> Result<()> {
        const KEY: &str = "Objective-C Class Properties";
        let find = |key: &str| {
            self.flags.iter().find_map(|entry| match entry {
                Entry::Flag(flag) if flag.key == key.as_bytes() => Some(flag.extent),
                _ => None,
            })
        };
        if let (Some(extent), None) = (find("Objective-C Image Info Version"), find(KEY)) {
            let flag = self.made(Behavior::Override, KEY, "i32 0".into(), extent)?;
            self.flags.push(Entry::Flag(flag.into()));
        }
        Ok(())
    }

    /// A flag that an upgrade makes.
    fn made(
        &mut self,
        behavior: Behavior,
        key: &str,
        value: String,
        extent: Extent,
    ) -> Result<Flag> {
        let (key, value) = (key.into(), self.value((value.as_bytes(), extent))?);
        let (operands, zero, node) = Default::default();
        Ok(Flag { key, behavior, written_behavior: behavior, value, operands, zero, node, extent })
    }
}

/// What `!"..."` says.
pub(super) fn string(operand: &[u8]) -> Option<Vec<u8>> {
    let mut tokens = lex::tokens(operand);
    let (bang, string) = (tokens.next()?, tokens.next()?);
    (bang.is(b'!') && string.kind == Kind::String).then(|| name::unescape(string.contents()).into())
}
