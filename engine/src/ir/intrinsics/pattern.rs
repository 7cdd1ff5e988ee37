//! The signature of an intrinsic, which may leave some of its types open.
//!
//! It is written as the result and then the parameters:
//!
//! ```text
//! int0 T0*2 i32!0..4 ... +convergent
//! ```
//!
//! | word | means |
//! |---|---|
//! | `i8`, `f32`, `p1`, `v4i8`, `nxv4i8`, `s2i8i1` | That type, much as LLVM puts it in a name. |
//! | `any0`, `int0`, `float0`, `vector0`, `ptr0` | Open type 0, which is of that class. |
//! | `T0`, or another word in [`Shape::parse`] | Open type 0, or a type that follows from it. |
//! | `!`, `!0..4` | The argument is a constant, and lies in that range. |
//! | `*2` | Two such words. |

use std::fmt;
use std::ops::Range;

use irstream_grammar::full::FloatKind;

use crate::ir::types::{Lanes, Signature, Ty};

/// No intrinsic leaves more types open.
const NAMES: [char; 10] = ['T', 'U', 'V', 'W', 'X', 'Y', 'Z', 'A', 'B', 'C'];

#[derive(Default)]
pub(crate) struct Pattern {
    /// The result, and then the parameters.
    shapes: Vec<Shape>,
    variadic: bool,
    /// The index of each argument that must be a constant, and its range if it has one.
    pub(crate) immediates: Vec<(usize, Option<Range<i128>>)>,
    pub(crate) is_convergent: bool,
    pub(crate) is_speculatable: bool,
}

/// What one type must be. A `usize` is the number of an open type.
#[derive(Clone)]
enum Shape {
    Exact(Ty<'static>),
    SvCount,
    Vector(Lanes, Box<Shape>),
    Struct(Vec<Shape>),
    Open(usize, Class),
    Same(usize),
    Element(usize),
    /// As many of an element as the open type has.
    Lanes(usize, Box<Shape>),
    /// The open type, with elements of twice the width.
    Wide(usize),
    /// The open type, with its elements halved so often, and so many times as many of them.
    Narrow {
        of: usize,
        halvings: u32,
        times: u32,
    },
    /// The open type, with integers for its elements.
    Integers(usize),
    /// One of so many equal parts of an open vector.
    Part(usize, u32),
    /// An open vector of pointers, with one for each element of another.
    Pointers {
        own: usize,
        of: usize,
    },
}

#[derive(Clone, Copy)]
enum Class {
    Any,
    Int,
    Float,
    Vector,
    Pointer,
}

type Bindings<'m> = [Option<Ty<'m>>; NAMES.len()];

impl Pattern {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let mut pattern = Self::default();
        for word in text.split(' ') {
            match word {
                "..." => pattern.variadic = true,
                "+convergent" => pattern.is_convergent = true,
                "+speculatable" => pattern.is_speculatable = true,
                _ => {
                    let (word, count) = word.split_once('*').unwrap_or((word, "1"));
                    (0..count.parse().ok()?).try_for_each(|_: u8| pattern.push(word))?;
                }
            }
        }
        Some(pattern)
    }

    fn push(&mut self, mut word: &str) -> Option<()> {
        let shape = Shape::parse(&mut word)?;
        if !word.is_empty() {
            let range = match word.strip_prefix('!')?.split_once("..") {
                Some((low, high)) => Some(low.parse().ok()?..high.parse().ok()?),
                None => None,
            };
            self.immediates.push((self.shapes.len().checked_sub(1)?, range));
        }
        self.shapes.push(shape);
        Some(())
    }

    pub(crate) fn matches(&self, signature: Signature<'_>) -> bool {
        let pairs =
            || self.shapes.iter().zip([&signature.result].into_iter().chain(signature.parameters));
        let mut open = Bindings::default();
        // A type may follow from one that comes after it.
        pairs().for_each(|(shape, &ty)| shape.bind(ty, &mut open));
        (self.shapes.len(), self.variadic) == (1 + signature.parameters.len(), signature.variadic)
            && pairs().all(|(shape, &ty)| shape.fits(ty, &open) == Some(true))
    }
}

/// Takes letters, and the number after them, off the front of `text`.
fn take<'t>(text: &mut &'t str) -> (&'t str, u32) {
    let mut run = |is_part: fn(char) -> bool| {
        let (run, rest) = text.split_at(text.find(|one| !is_part(one)).unwrap_or(text.len()));
        *text = rest;
        run
    };
    (run(|one| one.is_ascii_alphabetic()), run(|one| one.is_ascii_digit()).parse().unwrap_or(0))
}

impl Shape {
    fn parse(text: &mut &str) -> Option<Self> {
        let (word, number) = take(text);
        let of = (number as usize).min(NAMES.len() - 1);
        let float = |kind| Self::Exact(Ty::Float(kind));
        Some(match (word, number) {
            ("void", _) => Self::Exact(Ty::Void),
            ("token", _) => Self::Exact(Ty::Token),
            ("metadata", _) => Self::Exact(Ty::Metadata),
            ("amx", _) => Self::Exact(Ty::Amx),
            ("i", bits) => Self::Exact(Ty::Int(bits)),
            ("p", space) => Self::Exact(Ty::Ptr(space)),
            ("f", 16) => float(FloatKind::Half),
            ("f", 32) => float(FloatKind::Float),
            ("f", 64) => float(FloatKind::Double),
            ("f", 128) => float(FloatKind::Fp128),
            ("bf", _) => float(FloatKind::BFloat),
            ("ppcf", _) => float(FloatKind::PpcFp128),
            ("svcount", _) => Self::SvCount,
            ("v" | "nxv", count) => {
                Self::Vector(Lanes { count, scalable: word == "nxv" }, Self::parse(text)?.into())
            }
            ("s", count) => {
                Self::Struct((0..count).map(|_| Self::parse(text)).collect::<Option<_>>()?)
            }
            _ if of != number as usize => return None,
            ("any", _) => Self::Open(of, Class::Any),
            ("int", _) => Self::Open(of, Class::Int),
            ("float", _) => Self::Open(of, Class::Float),
            ("vector", _) => Self::Open(of, Class::Vector),
            ("ptr", _) => Self::Open(of, Class::Pointer),
            ("T", _) => Self::Same(of),
            ("element", _) => Self::Element(of),
            ("lanes", _) => Self::Lanes(of, Self::parse(text)?.into()),
            ("wide", _) => Self::Wide(of),
            ("narrow", _) => Self::Narrow { of, halvings: 1, times: 1 },
            ("halves", _) => Self::Narrow { of, halvings: 1, times: 2 },
            ("quarters", _) => Self::Narrow { of, halvings: 2, times: 4 },
            ("integers", _) => Self::Integers(of),
            ("part", _) => Self::Part(of, take(text).1),
            ("pointers", _) => Self::Pointers { own: of, of: take(text).1 as usize },
            _ => return None,
        })
    }

    fn bind<'m>(&self, ty: Ty<'m>, open: &mut Bindings<'m>) {
        match self {
            Self::Open(own, _) | Self::Pointers { own, .. } => open[*own] = Some(ty),
            Self::Struct(shapes) => {
                shapes.iter().zip(ty.parts()).for_each(|(shape, &field)| shape.bind(field, open));
            }
            _ => {}
        }
    }

    fn fits<'m>(&self, ty: Ty<'m>, open: &Bindings<'m>) -> Option<bool> {
        let (lanes, scalar) = (ty.lanes(), ty.scalar());
        let times = |lanes: Lanes, by| Lanes { count: lanes.count.saturating_mul(by), ..lanes };
        Some(match *self {
            Self::Exact(exact) => ty == exact,
            Self::SvCount => ty.target_name()? == b"aarch64.svcount",
            Self::Vector(own, ref element) => lanes? == own && element.fits(scalar, open)?,
            // LLVM turns a named or packed struct into a plain one.
            Self::Struct(ref shapes) => {
                let (fields, _) = ty.structure()?;
                fields.len() == shapes.len()
                    && shapes.iter().zip(fields).all(|(one, &ty)| one.fits(ty, open) == Some(true))
            }
            Self::Open(_, Class::Any) => true,
            Self::Open(_, Class::Int) => scalar.is_int(),
            Self::Open(_, Class::Float) => scalar.is_float(),
            Self::Open(_, Class::Vector) => lanes.is_some(),
            Self::Open(_, Class::Pointer) => ty.is_pointer(),
            Self::Same(of) => ty == open[of]?,
            Self::Element(of) => open[of]?.lanes().is_some() && ty == open[of]?.scalar(),
            Self::Lanes(of, ref element) => {
                lanes == open[of]?.lanes() && element.fits(scalar, open)?
            }
            Self::Wide(of) => {
                lanes == open[of]?.lanes()
                    && scalar.bits()? == 2 * open[of]?.scalar().bits()?
                    && scalar.is_int()
            }
            Self::Narrow { of, halvings, times: by } => {
                lanes == open[of]?.lanes().map(|whole| times(whole, by))
                    && scalar == (0..halvings).try_fold(open[of]?.scalar(), |ty, _| halved(ty))?
            }
            Self::Integers(of) => {
                lanes? == open[of]?.lanes()? && scalar.is_int() && ty.bits() == open[of]?.bits()
            }
            Self::Part(of, parts) => {
                let whole = open[of]?.lanes()?;
                lanes? == Lanes { count: whole.count / parts, ..whole }
                    && scalar == open[of]?.scalar()
            }
            Self::Pointers { of, .. } => lanes? == open[of]?.lanes()? && scalar.is_pointer(),
        })
    }

    /// What a reader must be told of each open type in this.
    fn classes(&self) -> Vec<(usize, &'static str)> {
        match *self {
            Self::Open(own, Class::Any) => vec![(own, "any type")],
            Self::Open(own, Class::Int) => vec![(own, "an integer type or a vector of one")],
            Self::Open(own, Class::Float) => {
                vec![(own, "a floating-point type or a vector of one")]
            }
            Self::Open(own, Class::Vector) => vec![(own, "a vector")],
            Self::Open(own, Class::Pointer) => vec![(own, "a pointer")],
            Self::Struct(ref fields) => fields.iter().flat_map(Self::classes).collect(),
            _ => Vec::new(),
        }
    }
}

fn halved(ty: Ty<'_>) -> Option<Ty<'_>> {
    match ty {
        Ty::Int(bits) => Some(Ty::Int(bits / 2)),
        Ty::Float(FloatKind::Double) => Some(Ty::Float(FloatKind::Float)),
        Ty::Float(FloatKind::Float) => Some(Ty::Float(FloatKind::Half)),
        _ => None,
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Exact(ty) => f.write_str(ty.to_string().trim_matches('`')),
            Self::SvCount => f.write_str("target(\"aarch64.svcount\")"),
            Self::Vector(Lanes { count, scalable }, ref element) => {
                write!(f, "<{}{count} x {element}>", if scalable { "vscale x " } else { "" })
            }
            Self::Struct(ref fields) => {
                write!(f, "{{ {} }}", Vec::from_iter(fields.iter().map(Self::to_string)).join(", "))
            }
            Self::Open(of, _) | Self::Same(of) => write!(f, "{}", NAMES[of]),
            Self::Element(of) => write!(f, "element of {}", NAMES[of]),
            Self::Lanes(of, ref element) => write!(f, "{element} per element of {}", NAMES[of]),
            Self::Pointers { of, .. } => write!(f, "ptr per element of {}", NAMES[of]),
            Self::Wide(of) => write!(f, "{} at twice the width", NAMES[of]),
            Self::Narrow { of, times: 1, .. } => write!(f, "{} at half the width", NAMES[of]),
            Self::Narrow { of, times, .. } => {
                write!(f, "{} with each element cut in {times}", NAMES[of])
            }
            Self::Integers(of) => write!(f, "{} as integers", NAMES[of]),
            Self::Part(of, parts) => write!(f, "1/{parts} of {}", NAMES[of]),
        }
    }
}

/// Shows it in backquotes, and then says what its open types may be.
impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut types = Vec::from_iter(self.shapes.iter().map(Shape::to_string));
        self.immediates.iter().for_each(|(index, _)| types[index + 1] += " immarg");
        types.extend(self.variadic.then(|| "...".into()));
        write!(f, "`{} ({})`", types[0], types[1..].join(", "))?;
        for (index, (own, class)) in self.shapes.iter().flat_map(Shape::classes).enumerate() {
            write!(
                f,
                ", {} `{}` is {class}",
                if index == 0 { "where" } else { "and" },
                NAMES[own]
            )?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_reads_like_a_function_type() {
        let shown = Pattern::parse("s2int0lanes0i1 T0*2 nxv4p1 ptr1 i8!-1..4 ...").unwrap();
        assert_eq!(
            shown.to_string(),
            "`{ T, i1 per element of T } (T, T, <vscale x 4 x ptr addrspace(1)>, U, i8 immarg, ...)`, \
             where `T` is an integer type or a vector of one, and `U` is a pointer"
        );
        assert_eq!(shown.immediates, [(4, Some(-1..4))]);
    }
}
