//! The names of globals as people read them.

use std::borrow::Cow;
use std::fmt;

use crate::report;
use crate::text::key::{is_numbered, spell};
use cpp_demangle::{DemangleOptions, Symbol};

/// Back references let a short symbol stand for an endless name. Past this it stays mangled.
const LONGEST_NAME: usize = 256 << 10;
/// What follows `operator` and could be taken for a bracket. A longer one stands before its prefix.
const OPERATORS: [&str; 14] =
    ["<=>", "<<=", ">>=", "->*", "<< ", "<<", ">>", "<=", ">=", "->", "()", "< ", "<", ">"];
/// The arrow of a Rust function type, and C++ expressions, whose operands stand in parentheses.
const NOT_BRACKETS: [&str; 7] = ["->", ")<(", ")<<(", ")<=(", ")>(", ")>>(", ")>=("];

/// The name of a global in a message, in both forms where they differ.
pub(crate) fn quoted(name: &[u8]) -> String {
    let mangled = report::quoted(&spell(b'@', name));
    match exact(name) {
        Some(demangled) => format!("{mangled} ({})", report::quoted(demangled.as_bytes())),
        None => mangled,
    }
}

/// The demangled forms by which a user may select the global `name`.
pub(crate) fn forms(name: &[u8]) -> Vec<String> {
    exact(name).into_iter().chain([generic(name)]).collect()
}

/// What `name` stands for, with all generic arguments, if it is mangled for C++ or Rust.
pub(crate) fn exact(name: &[u8]) -> Option<String> {
    let text = text(name);
    let name = without_numbers(&text);
    rust(name).or_else(|| cpp(name, DemangleOptions::new()))
}

/// The name that is the same for every instance of one generic, and for every copy of a definition.
pub(crate) fn generic(name: &[u8]) -> String {
    if is_numbered(name) {
        return "(unnamed)".into();
    }
    let text = text(name);
    let name = without_numbers(&text);
    let of_rust = rust(name).map(|name| without_arguments(&name).unwrap_or(name));
    of_rust.or_else(|| generic_cpp(name)).unwrap_or_else(|| name.into())
}

fn text(name: &[u8]) -> Cow<'_, str> {
    // A first byte of 1 only tells the back end to add no prefix.
    String::from_utf8_lossy(name.strip_prefix(b"\x01").unwrap_or(name))
}

/// `name` without the numbers that keep copies apart: LLVM's, irstream's and Zig's.
fn without_numbers(mut name: &str) -> &str {
    loop {
        let stem = name.trim_end_matches(|character: char| character.is_ascii_digit());
        let shorter =
            [".llvm.", ".", ".m", "__anon_", "__func_"].iter().find_map(|it| stem.strip_suffix(it));
        match shorter {
            Some(shorter) if stem.len() < name.len() && !shorter.is_empty() => name = shorter,
            _ => return name,
        }
    }
}

fn rust(symbol: &str) -> Option<String> {
    let demangled = rustc_demangle::try_demangle(symbol).ok()?;
    let name = format!("{demangled:#}");
    // Rust's older mangling is C++'s with a hash at the end, which `#` leaves out.
    let is_rust = symbol.starts_with("_R") || name != demangled.to_string();
    is_rust.then_some(name)
}

fn cpp(symbol: &str, options: DemangleOptions) -> Option<String> {
    // The library would also read a C name such as `i` as a type.
    let symbol = Symbol::new(symbol.starts_with("_Z").then_some(symbol)?).ok()?;
    let mut name = Bounded(String::new());
    symbol.structured_demangle(&mut name, &options.no_return_type()).ok().map(|()| name.0)
}

fn generic_cpp(symbol: &str) -> Option<String> {
    // The parameters of a template change with its arguments. Those of a plain function tell
    // overloads apart.
    let bare = cpp(symbol, DemangleOptions::new().no_params())?;
    match without_arguments(&bare) {
        Some(generic) if generic != bare => Some(generic),
        _ => cpp(symbol, DemangleOptions::new()),
    }
}

/// `name` with `<_>` for each list of generic arguments, or `None` if its brackets do not match.
fn without_arguments(name: &str) -> Option<String> {
    let (mut kept, mut previous) = (String::new(), "");
    // How many `<` are open, counted from the list that is being left out.
    let mut depth = 0_usize;
    let mut rest = name;
    while let Some(token) = first_token(rest) {
        // In Rust, `<T as Trait>::f` and `module::<impl T>::f` hold a part of the name itself.
        let follows_name = previous.starts_with(is_in_word) || matches!(previous, ":" | "]");
        match token {
            "<" if depth == 0 && follows_name && !rest.starts_with("<impl ") => {
                kept.push_str("<_>");
                depth = 1;
            }
            _ if depth == 0 => kept.push_str(token),
            "<" => depth += 1,
            ">" => depth -= 1,
            _ => {}
        }
        (previous, rest) = (token, &rest[token.len()..]);
    }
    (depth == 0).then_some(kept)
}

/// A word, a character, or something that holds `<` or `>` and is no bracket.
fn first_token(text: &str) -> Option<&str> {
    let starting = |text: &str, signs: &[&str]| {
        signs.iter().find(|sign| text.starts_with(**sign)).map(|sign| sign.len())
    };
    let length = match text.find(|character| !is_in_word(character)).unwrap_or(text.len()) {
        0 => starting(text, &NOT_BRACKETS).unwrap_or(text.chars().next()?.len_utf8()),
        word if &text[..word] == "operator" => {
            let rest = &text[word..];
            let signs =
                rest.len() - rest.trim_start_matches(|it| "+-*/%^&|~!=,".contains(it)).len();
            word + starting(rest, &OPERATORS).unwrap_or(signs)
        }
        word => word,
    };
    Some(&text[..length])
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Fails once it holds [`LONGEST_NAME`] bytes.
struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST_NAME { Err(fmt::Error) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use irstream_grammar::Name;

    use super::*;
    use crate::text::key::Key;

    #[test]
    fn instances_of_one_generic_get_one_name() {
        let names = [
            ("main", "main"),
            ("i", "i"),
            ("sha256", "sha256"),
            ("7", "(unnamed)"),
            (".str.12.m3", ".str"),
            ("fmt.format__anon_1234", "fmt.format"),
            (r#""\01_Z1fi""#, "f(int)"),
            ("_Z1fSt6vectorIiSaIiEE.llvm.77", "f(std::vector<int, std::allocator<int> >)"),
            ("_ZN12_GLOBAL__N_11xE", "(anonymous namespace)::x"),
            ("_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector<_>::push_back"),
            ("_ZTV1AIiE", "vtable for A<_>"),
            ("_ZN1AIiEltERKS0_", "A<_>::operator<"),
            ("_ZN1AIiEptEv", "A<_>::operator->"),
            ("_ZN1AlsIiEEvT_", "A::operator<< <_>"),
            ("_ZN1AclIiEEvT_", "A::operator()<_>"),
            ("_ZN1AixIiEEvT_", "A::operator[]<_>"),
            ("_ZN1AeqIiEEvT_", "A::operator==<_>"),
            ("_Z1fIXltLi1ELi2EEEvv", "f<_>"),
            ("_Z1fIXgtLi1ELi2EEEvv", "f<_>"),
            (
                "_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE",
                "core::ptr::drop_in_place<_>",
            ),
            ("_ZN35_$LT$a..V$LT$T$GT$$u20$as$u20$D$GT$1f17h0123456789abcdefE", "<a::V<_> as D>::f"),
            ("_ZN1m20_$LT$impl$u20$u8$GT$1f17h0123456789abcdefE.m2", "m::<impl u8>::f"),
            ("_RINvCs1_1a1fFEhEB2_", "a::f::<_>"),
        ];
        for (symbol, name) in names {
            let key = Key::named(Name::new(symbol.as_bytes()));
            assert_eq!(generic(&key.bytes), name, "{symbol}");
        }
    }

    #[test]
    fn a_name_that_doubles_with_every_argument_stays_mangled() {
        let digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars();
        let doubled = digits.map(|previous| format!("S_IS{previous}_S{previous}_E"));
        let symbol = format!("_Z1f1AIiiE{}", String::from_iter(doubled));
        assert_eq!(generic(symbol.as_bytes()), symbol);
    }
}
