//! What the attributes of a function or a call say that it does to memory.

use irstream_grammar::full::{Attribute, AttributeKind, AttributeValue};

use super::argument::words;
use crate::ir::Module;

#[derive(Clone, Copy)]
pub(in crate::verify) struct Memory {
    pub(in crate::verify) writes: bool,
    pub(in crate::verify) writes_arguments: bool,
    pub(in crate::verify) reaches_arguments: bool,
    pub(in crate::verify) reaches_beyond_arguments: bool,
}

/// `memory(...)`, or else the attributes that came before it.
pub(in crate::verify) fn memory_of(module: &Module<'_>, attributes: &[Attribute<'_>]) -> Memory {
    let find = |word| module.groups.find(attributes, word);
    if let Some(AttributeKind::Keyword(_, AttributeValue::Other(text))) =
        find("memory").map(|one| one.kind)
        && let Some(memory) = parse(text)
    {
        return memory;
    }
    let reaches = find("readnone").is_none();
    let writes = reaches && find("readonly").is_none();
    let has_arguments = find("inaccessiblememonly").is_none();
    Memory {
        writes,
        writes_arguments: writes && has_arguments,
        reaches_arguments: reaches && has_arguments,
        reaches_beyond_arguments: reaches && find("argmemonly").is_none(),
    }
}

/// `[<access>,] <location>: <access>, ...`
pub(super) fn parse(text: &[u8]) -> Option<Memory> {
    let access = |word: &[u8]| match word {
        b"none" => Some((false, false)),
        b"read" => Some((true, false)),
        b"write" | b"readwrite" => Some((true, true)),
        _ => None,
    };
    // Whether each is reached, and whether it is written.
    let (mut arguments, mut others, mut is_located) = ((false, false), (false, false), false);
    for item in words(text).split(|word| *word == b",") {
        match *item {
            [word] if !is_located => (arguments, others) = (access(word)?, access(word)?),
            [b"argmem", b":", word] => arguments = access(word)?,
            [b"inaccessiblemem" | b"errnomem" | b"target_mem0" | b"target_mem1", b":", word] => {
                let (reaches, writes) = access(word)?;
                others = (others.0 || reaches, others.1 || writes);
            }
            _ => return None,
        }
        is_located |= item.len() > 1;
    }
    Some(Memory {
        writes: arguments.1 || others.1,
        writes_arguments: arguments.1,
        reaches_arguments: arguments.0,
        reaches_beyond_arguments: others.0,
    })
}
