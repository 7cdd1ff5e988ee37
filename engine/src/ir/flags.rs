//! Module flags.

use irstream_grammar::Span;

use super::Module;
use super::fault::{Checked, fail};
use super::metadata::{Item, Node};

/// The named metadata that lists module flags.
pub(crate) const FLAGS: &str = "llvm.module.flags";

/// What linking does with two flags that have one key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Behaviour {
    Error = 1,
    Warning,
    Require,
    Override,
    Append,
    AppendUnique,
    Max,
    Min,
}

impl Behaviour {
    pub(crate) fn numbered(number: impl Into<u128>) -> Option<Self> {
        use Behaviour::*;
        let number = number.into();
        let all = [Error, Warning, Require, Override, Append, AppendUnique, Max, Min];
        all.into_iter().find(|&behaviour| behaviour as u128 == number)
    }
}

/// An entry of `!llvm.module.flags`.
#[derive(Clone, Copy)]
pub(crate) struct Flag<'g> {
    /// Where its node is.
    pub(crate) span: Span,
    pub(crate) behaviour: Behaviour,
    /// The key, still escaped.
    pub(crate) key: &'g [u8],
    pub(crate) value: Item<'g>,
}

impl<'g> Flag<'g> {
    pub(crate) fn read(node: Node<'g>) -> Checked<Self> {
        let span = node.span();
        let [behaviour, Item::Text(key), value] = node.known_operands()?[..] else {
            fail!(ModuleFlag, span, "a module flag holds a behaviour, a string and a value")
        };
        let Some(behaviour) = behaviour.unsigned().and_then(Behaviour::numbered) else {
            fail!(ModuleFlag, span, "the behaviour of a module flag is a number from 1 to 8")
        };
        Ok(Self { span, behaviour, key, value })
    }
}

impl Module<'_> {
    /// The well-formed module flags, in the order of their list.
    pub(crate) fn flags(&self) -> impl Iterator<Item = Flag<'_>> {
        self.metadata.listed(FLAGS).filter_map(|item| Flag::read(item.node()?).ok())
    }

    /// The flag with this key. A requirement has a key too, but sets nothing.
    pub(crate) fn flag(&self, key: &str) -> Option<Flag<'_>> {
        self.flags().find(|flag| flag.key == key.as_bytes() && flag.behaviour != Behaviour::Require)
    }
}
