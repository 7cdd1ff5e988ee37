//! What names mean, and how they are spelled.

use std::borrow::Cow;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use irstream_grammar::scan::Locals;
use irstream_grammar::{Name, name};

/// What a name means, with its hash, so that one hash serves every table that is asked.
#[derive(Clone, Debug)]
pub(crate) struct Key<'a> {
    pub(crate) bytes: Cow<'a, [u8]>,
    pub(crate) hash: u32,
}

/// Starts the key of an unnamed value, to keep `@0` apart from `@"0"`. No name may hold it.
const NUMBERED: u8 = 0;

impl<'a> Key<'a> {
    #[inline]
    pub(crate) fn new(bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        let bytes = bytes.into();
        Self { hash: hash(&bytes), bytes }
    }

    /// The key of a token such as `@foo` or `%"a b"`.
    #[inline]
    pub(crate) fn of(token: &'a [u8]) -> Self {
        Self::named(Name::after_sigil(token))
    }

    #[inline]
    pub(crate) fn named(name: Name<'a>) -> Self {
        Self::new(meaning(name))
    }
}

/// Large modules are mostly families of names, such as `.str.41` and `.str.42`. Those that differ
/// only in their last byte get neighbouring slots, so ten of them cost one wait for memory.
#[inline]
fn hash(bytes: &[u8]) -> u32 {
    /// One slot on, and another tag in the top bits of the hash.
    const STEP: u32 = 0x0600_0001;
    // The length keeps the empty name apart from a single zero.
    let (&last, stem) = bytes.split_last().unwrap_or((&0, &[]));
    let steps = u32::from(last).wrapping_add(bytes.len() as u32);
    (FixedState::default().hash_one(stem) as u32).wrapping_add(STEP.wrapping_mul(steps))
}

#[inline(always)]
fn meaning(name: Name<'_>) -> Cow<'_, [u8]> {
    match name.spelling() {
        bare @ [b'.' | b'A'..=b'z', ..] => Cow::Borrowed(bare),
        _ => odd_meaning(name),
    }
}

fn odd_meaning(name: Name<'_>) -> Cow<'_, [u8]> {
    if name.is_number() { [&[NUMBERED], &*name.bytes()].concat().into() } else { name.bytes() }
}

/// A hash that stands for `name` where there are too many names to keep whole.
pub(crate) fn fingerprint(name: &[u8]) -> u64 {
    foldhash::quality::FixedState::default().hash_one(name)
}

pub(crate) fn is_numbered(key: &[u8]) -> bool {
    key.first() == Some(&NUMBERED)
}

/// Which `%` names a scan must report to find the one that means `key`, however it is spelled.
pub(crate) fn locals_for(key: &[u8]) -> Locals {
    if matches!(key.first(), Some(b'<'..)) { Locals::Named } else { Locals::All }
}

/// The token for `key`.
pub(crate) fn spell(sigil: u8, key: &[u8]) -> Vec<u8> {
    let mut token = Vec::with_capacity(key.len() + 3);
    spell_into(&mut token, sigil, key);
    token
}

pub(crate) fn spell_into(out: &mut Vec<u8>, sigil: u8, key: &[u8]) {
    out.push(sigil);
    match key {
        [NUMBERED, digits @ ..] => out.extend_from_slice(digits),
        name => name::write_name(out, name),
    }
}

/// The first of `name.m3`, `name.m3.1`, `name.m3.2` and so on that `is_free`, for module 3.
pub(crate) fn suffixed(
    name: &[u8],
    module: u32,
    mut is_free: impl FnMut(&Key) -> bool,
) -> Key<'static> {
    let (prefix, name) = match name {
        [NUMBERED, digits @ ..] => (&b"anon."[..], digits),
        _ => (&[][..], name),
    };
    let mut key =
        Key::new([prefix, name, b".m", itoa::Buffer::new().format(module).as_bytes()].concat());
    let length = key.bytes.len();
    for attempt in 1.. {
        if is_free(&key) {
            break;
        }
        key = Key::new([&key.bytes[..length], format!(".{attempt}").as_bytes()].concat());
    }
    key
}

/// The name that `name` was made from, if it ends as one from [`suffixed`] does.
pub(crate) fn unsuffixed(name: &[u8]) -> Option<&[u8]> {
    let digits =
        name.iter().rev().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count();
    name[..name.len() - digits].strip_suffix(b".m").filter(|_| digits > 0)
}
