//! Recognises files that are given by mistake by their magic numbers, so that the error can name the remedy.

/// Something that is not LLVM IR text.
#[derive(Clone, Copy, Debug)]
pub(super) struct Foreign {
    pub(super) what: &'static str,
    pub(super) remedy: &'static str,
    starts: &'static [&'static [u8]],
}

pub(super) const MIXED_ENCODINGS: &str =
    "one input cannot mix UTF-16 with other text: give the files as arguments";
pub(super) const EMIT_IR: &str = "have the compiler emit IR text, as `clang -S -emit-llvm` does";

const KINDS: &[Foreign] = &[
    Foreign {
        what: "LLVM bitcode",
        remedy: "give it as a file of its own, or turn it into text with `llvm-dis`",
        starts: &[b"BC\xC0\xDE", b"\xDE\xC0\x17\x0B"],
    },
    Foreign {
        what: "an object file or a program",
        remedy: EMIT_IR,
        starts: &[
            b"\x7FELF",
            b"\xCF\xFA\xED\xFE",
            b"\xCE\xFA\xED\xFE",
            b"\xCA\xFE\xBA\xBE",
            b"MZ\x90",
            b"MZx\0",
            b"\x64\x86",
            b"\x64\xAA",
            b"\x4C\x01",
            // WebAssembly. Its first byte, NUL, has been skipped as a blank.
            b"asm\x01",
        ],
    },
    Foreign {
        what: "an archive",
        remedy: "give a static library as a file of its own, and extract any other kind",
        starts: &[b"!<arch>", b"!<thin>", b"<bigaf>", b"PK\x03\x04"],
    },
    Foreign {
        what: "compressed data",
        remedy: "decompress it first, as in `zcat a.ll.gz | irstream`",
        starts: &[b"\x1F\x8B", b"\x28\xB5\x2F\xFD", b"\xFD7zXZ", b"BZh", b"\x04\x22\x4D\x18"],
    },
    Foreign {
        what: "UTF-16",
        remedy: MIXED_ENCODINGS,
        // The last is what the mark of the other byte order decodes to.
        starts: &[b"\xFF\xFE", b"\xFE\xFF", b"\xEF\xBF\xBE"],
    },
];

const TAR: Foreign = Foreign { what: "an archive", remedy: "extract it with `tar`", starts: &[] };

const UNMARKED_UTF16: Foreign = Foreign {
    what: "binary data, or UTF-16 with no byte-order mark",
    remedy: "give IR text, saved as UTF-8",
    starts: &[],
};

/// What `text` is, given that an entity should start there and does not.
pub(super) fn foreign(text: &[u8]) -> Option<Foreign> {
    // Only its first line is sure to have arrived.
    let text = &text[..memchr::memchr(b'\n', text).unwrap_or(text.len())];
    let known = KINDS.iter().find(|kind| kind.starts.iter().any(|start| text.starts_with(start)));
    let is_tar = text.get(257..262) == Some(b"ustar") && text[99] == 0;
    let is_wide = text.iter().take(16).filter(|&&byte| byte == 0).count() >= 4;
    known.copied().or(is_tar.then_some(TAR)).or(is_wide.then_some(UNMARKED_UTF16))
}
