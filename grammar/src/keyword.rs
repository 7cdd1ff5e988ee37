//! The closed sets of keywords that both the outline and the full grammar read.

/// Defines an enum whose variants are each spelled as one word.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name {
            $(#[doc = concat!("`", $word, "`")] $variant,)+
        }

        impl $name {
            /// The variant that is spelled `word`.
            #[inline]
            pub fn from_word(word: &[u8]) -> Option<Self> {
                $(if word == $word.as_bytes() {
                    return Some(Self::$variant);
                })+
                None
            }

            /// How the variant is spelled.
            pub fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }
    };
}

pub(crate) use keywords;

keywords! {
    /// How a global symbol links.
    Linkage {
        External = "external",
        ExternWeak = "extern_weak",
        AvailableExternally = "available_externally",
        Linkonce = "linkonce",
        LinkonceOdr = "linkonce_odr",
        Weak = "weak",
        WeakOdr = "weak_odr",
        Common = "common",
        Appending = "appending",
        Internal = "internal",
        Private = "private",
    }
}

impl Linkage {
    /// `internal` or `private`.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Internal | Self::Private)
    }

    /// `linkonce` or `linkonce_odr`.
    pub fn is_linkonce(self) -> bool {
        matches!(self, Self::Linkonce | Self::LinkonceOdr)
    }

    /// `weak` or `weak_odr`.
    pub fn is_weak(self) -> bool {
        matches!(self, Self::Weak | Self::WeakOdr)
    }
}

keywords! {
    /// Who can see a symbol, ordered from the narrowest.
    Visibility {
        Hidden = "hidden",
        Protected = "protected",
        Default = "default",
    }
}

keywords! {
    /// Whether a symbol crosses the edge of a DLL.
    DllStorage {
        Import = "dllimport",
        Export = "dllexport",
    }
}

keywords! {
    /// Where a symbol's address does not matter, ordered from the weaker promise.
    UnnamedAddr {
        Local = "local_unnamed_addr",
        Global = "unnamed_addr",
    }
}

keywords! {
    /// How the linker chooses among comdat groups of one name.
    Selection {
        Any = "any",
        ExactMatch = "exactmatch",
        Largest = "largest",
        NoDeduplicate = "nodeduplicate",
        SameSize = "samesize",
    }
}
