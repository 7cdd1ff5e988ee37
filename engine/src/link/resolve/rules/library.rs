//! The names that are used with no reference in the IR.
//!
//! A division becomes a call of `__udivti3`, and the C library calls a program's own `malloc`. A
//! definition with such a name must be neither renamed, hidden nor dropped as unreachable.
//!
//! The lists under `library/` hold names between blanks. A line that starts with `#` is a comment,
//! and a name that ends in `*` is a prefix.

use std::sync::LazyLock;

use foldhash::HashSet;

static BACK_ENDS: LazyLock<Names> = LazyLock::new(|| {
    Names::of(&[include_str!("library/libcalls.txt"), include_str!("library/back_ends.txt")])
});

static RUNTIMES: LazyLock<Names> = LazyLock::new(|| {
    Names::of(&[include_str!("library/operators.txt"), include_str!("library/runtimes.txt")])
});

/// No listed name is longer, so most of C++'s and Rust's need no hash.
const LONGEST: usize = 64;

/// GCC's names for machine modes, in which the names of arithmetic helpers end.
const MODES: [&[u8; 2]; 16] = [
    b"qi", b"hi", b"si", b"di", b"ti", b"sf", b"df", b"tf", b"xf", b"hf", b"bf", b"kf", b"sc",
    b"dc", b"xc", b"tc",
];

/// Whether a back end, the optimiser or a runtime library may use a definition of `name`.
pub(crate) fn may_be_called_by_back_end(name: &[u8]) -> bool {
    may_be_used_in_its_own_object(name) || RUNTIMES.contains(unmarked(name))
}

/// Whether compiling a module may add a reference to `name`, which even a local would satisfy.
///
/// A local with such a name keeps it, at the risk of a collision in text that is already written.
/// So this leaves out all that only other objects use.
pub(crate) fn may_be_used_in_its_own_object(name: &[u8]) -> bool {
    let name = unmarked(name);
    BACK_ENDS.contains(name) || name.strip_prefix(b"__").is_some_and(is_arithmetic_helper)
}

/// A leading `\01` only turns off the target's prefix for symbols.
fn unmarked(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"\x01").unwrap_or(name)
}

#[derive(Default)]
struct Names {
    whole: HashSet<&'static [u8]>,
    /// They are in order, and none starts with another.
    prefixes: Vec<&'static [u8]>,
}

impl Names {
    fn of(lists: &[&'static str]) -> Self {
        let mut names = Self::default();
        // Growing the set step by step would take a noticeable part of a small link.
        names.whole.reserve(lists.iter().map(|list| list.len()).sum::<usize>() / 12);
        let lines = lists.iter().flat_map(|list| list.lines());
        for word in
            lines.filter(|line| !line.starts_with('#')).flat_map(str::split_ascii_whitespace)
        {
            match word.strip_suffix('*') {
                Some(prefix) => names.prefixes.push(prefix.as_bytes()),
                None => _ = names.whole.insert(word.as_bytes()),
            }
        }
        names.prefixes.sort_unstable();
        names
    }

    fn contains(&self, name: &[u8]) -> bool {
        name.len() <= LONGEST && (self.whole.contains(name) || self.has_prefix_of(name))
    }

    fn has_prefix_of(&self, name: &[u8]) -> bool {
        // Every prefix is in the implementation's own names. One with a dot is a renamed local.
        if !name.starts_with(b"_") || name.starts_with(b"_Z") || name.contains(&b'.') {
            return false;
        }
        let before = &self.prefixes[..self.prefixes.partition_point(|&prefix| prefix <= name)];
        before.last().is_some_and(|prefix| name.starts_with(prefix))
    }
}

/// Whether `name` is like `udivti3` or `floatsidf`.
fn is_arithmetic_helper(name: &[u8]) -> bool {
    let name = name.strip_suffix(b"vfp").unwrap_or(name);
    let stem = name
        .strip_suffix(b"2")
        .or(name.strip_suffix(b"3"))
        .or(name.strip_suffix(b"4"))
        .unwrap_or(name);
    stem.iter().all(u8::is_ascii_lowercase)
        && stem.last_chunk::<2>().is_some_and(|mode| MODES.contains(&mode))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Requires each of `names` to be used by anything at all, and in its own object, or not.
    #[track_caller]
    fn assert_uses(names: &str, by_any: bool, in_its_object: bool) {
        for name in names.split_whitespace() {
            for name in [name.to_owned(), format!("\x01{name}")] {
                assert_eq!(may_be_called_by_back_end(name.as_bytes()), by_any, "{name}");
                assert_eq!(may_be_used_in_its_own_object(name.as_bytes()), in_its_object, "{name}");
            }
        }
    }

    #[test]
    fn what_a_back_end_uses_is_known() {
        let names =
            "memset __udivti3 __floatsidf __muldc3 __aeabi_idiv fmodf __stack_chk_fail .umul
            __x86_indirect_thunk_r11 __x86_return_thunk _tls_index objc_retain llvm_gc_root_chain
            mcount gc.safepoint_poll _ZGVdN4v_sin __riscv_save_3";
        assert_uses(names, true, true);
    }

    #[test]
    fn what_only_other_objects_use_is_known_apart() {
        let names = "realloc posix_memalign malloc_usable_size _Znwm _ZdlPvmSt11align_val_t
            ??2@YAPEAX_K@Z _start __asan_default_options __wrap_open";
        assert_uses(names, true, false);
    }

    #[test]
    fn ordinary_names_are_not() {
        // `_ZnwmPv` is placement new, which cannot be replaced.
        let names = "helper mem set .str.1 __func__ __cxx_global_var_init __const.f.a main read
            remove _ZnwmPv _ZGVZ4mainE1x __aeabi_own.m2 __sancov_gen_ __asan_global_x # _";
        assert_uses(names, false, false);
    }

    #[test]
    fn the_shortcuts_hide_no_listed_name() {
        for names in [&*BACK_ENDS, &*RUNTIMES] {
            for name in names.whole.iter().chain(&names.prefixes) {
                assert!(names.contains(name), "{}", name.escape_ascii());
            }
            assert!(names.prefixes.windows(2).all(|pair| !pair[1].starts_with(pair[0])));
        }
    }
}
