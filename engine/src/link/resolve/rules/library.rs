//! The functions that a back end may call with no call in the IR.
//!
//! A division becomes `__udivti3`, and a copy becomes `memcpy`. So a definition with such a name may
//! be used by name, and must neither be renamed nor be dropped as unreachable.

use std::sync::LazyLock;

use foldhash::HashSet;

/// What the optimiser or a back end turns other code into.
static FUNCTIONS: Names = LazyLock::new(|| {
    set_of(
        "memcpy memmove memset memcmp bcmp bzero __bzero memchr mempcpy \
    memset_pattern4 memset_pattern8 memset_pattern16 strlen strnlen wcslen strcpy stpcpy strchr \
    puts putchar fputc fputs fwrite calloc abort fegetenv fesetenv fegetmode fesetmode \
    __memcpy_chk __memmove_chk __memset_chk __clear_cache __riscv_flush_icache \
    _Unwind_Resume _Unwind_CallPersonality __cxa_end_cleanup __cxa_atexit atexit \
    __tls_get_addr ___tls_get_addr __emutls_get_address __morestack __llvm_deoptimize \
    __ssp_canary_word __guard_local __safestack_pointer_address __safestack_unsafe_stack_ptr \
    __chkstk _chkstk ___chkstk_ms _alloca __rust_probestack __fentry__ _fltused __gnu_f2h_ieee \
    __gnu_h2f_ieee _alldiv _allmul _allrem _aulldiv _aullrem .div .rem .udiv .umul .urem",
    )
});

const PREFIXES: [&str; 17] = [
    "__aeabi_",
    "__atomic_",
    "__sync_",
    "__aarch64_",
    "__arm_",
    "__stack_chk_",
    "__stack_smash_",
    "__security_",
    "__hexagon_",
    "__mspabi_",
    "__gcc_q",
    "__llvm_mem",
    "__rt_",
    "__sincos",
    "_Unwind_SjLj_",
    "_Q_",
    "_Qp_",
];

/// The functions behind floating-point intrinsics. Each may also end in `f`, `l` or `f128`.
static MATH: Names = LazyLock::new(|| {
    set_of(
        "acos asin atan atan2 cbrt ceil copysign cos cosh exp exp10 exp2 floor fma fmax \
    fmaximum fmaximum_num fmin fminimum fminimum_num fmod frexp ldexp llrint llround log log10 log2 \
    lrint lround modf nearbyint pow rint round roundeven sin sincos sincospi sinh sqrt tan tanh trunc",
    )
});

/// GCC's names for machine modes, in which the names of arithmetic helpers end.
static MODES: Names = LazyLock::new(|| set_of("qi hi si di ti sf df tf xf hf bf kf sc dc xc tc"));

type Names = LazyLock<HashSet<&'static [u8]>>;

fn set_of(list: &'static str) -> HashSet<&'static [u8]> {
    list.split_ascii_whitespace().map(str::as_bytes).collect()
}

pub(crate) fn may_be_called_by_back_end(name: &[u8]) -> bool {
    const LONGEST: usize = 48;
    let name = name.strip_prefix(b"\x01").unwrap_or(name);
    if !(3..=LONGEST).contains(&name.len()) || name.starts_with(b"_Z") || name[1..].contains(&b'.')
    {
        return false;
    }
    let stems =
        ["", "f", "l", "f128"].into_iter().filter_map(|end| name.strip_suffix(end.as_bytes()));
    FUNCTIONS.contains(name)
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
        || stems.into_iter().any(|stem| MATH.contains(stem))
        || name.strip_prefix(b"__").is_some_and(is_arithmetic_helper)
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
        && stem.last_chunk::<2>().is_some_and(|mode| MODES.contains(&mode[..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn helpers_are_known_and_ordinary_names_are_not() {
        for name in
            ["memset", "__udivti3", "__floatsidf", "__aeabi_idiv", "fmodf", "__stack_chk_fail"]
        {
            assert!(may_be_called_by_back_end(name.as_bytes()), "{name}");
        }
        for name in
            ["helper", "mem", "set", ".str.1", "__func__", "__cxx_global_var_init", "__const.f.a"]
        {
            assert!(!may_be_called_by_back_end(name.as_bytes()), "{name}");
        }
    }
}
