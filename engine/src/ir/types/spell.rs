//! Types in messages.

use std::fmt;

use super::ty::{Form, Lanes, Signature, Ty};

/// Spells types up to a length, since a short text can name a huge one.
#[derive(Default)]
struct Speller(String);

impl Speller {
    const MOST: usize = 100;

    fn list(&mut self, open: &str, types: &[Ty<'_>], close: &str) {
        self.0.push_str(open);
        for (index, &ty) in types.iter().enumerate() {
            self.0.push_str(if index == 0 { "" } else { ", " });
            if self.0.len() > Self::MOST {
                self.0.push_str("...");
                break;
            }
            self.ty(ty);
        }
        self.0.push_str(close);
    }

    fn signature(&mut self, signature: Signature<'_>) {
        self.list("", &[signature.result], " ");
        let close = match (signature.variadic, signature.parameters) {
            (false, _) => ")",
            (true, []) => "...)",
            (true, _) => ", ...)",
        };
        self.list("(", signature.parameters, close);
    }

    fn ty(&mut self, ty: Ty<'_>) {
        match ty {
            Ty::Void => self.0.push_str("void"),
            Ty::Label => self.0.push_str("label"),
            Ty::Token => self.0.push_str("token"),
            Ty::Metadata => self.0.push_str("metadata"),
            Ty::Amx => self.0.push_str("x86_amx"),
            Ty::Int(bits) => self.0 += &format!("i{bits}"),
            Ty::Float(kind) => self.0.push_str(kind.word()),
            Ty::Ptr(0) => self.0.push_str("ptr"),
            Ty::Ptr(space) => self.0 += &format!("ptr addrspace({space})"),
            Ty::Compound(compound) => self.compound(compound.form, compound.parts),
        }
    }

    fn compound(&mut self, form: Form<'_>, parts: &[Ty<'_>]) {
        match form {
            Form::Array(length) => self.list(&format!("[{length} x "), parts, "]"),
            Form::Vector(Lanes { count, scalable }) => {
                let scale = if scalable { "vscale x " } else { "" };
                self.list(&format!("<{scale}{count} x "), parts, ">");
            }
            Form::Struct { name: Some(name), .. } | Form::Opaque(name) => {
                self.0 += &format!("%{name}");
            }
            Form::Struct { packed: true, .. } => self.list("<{ ", parts, " }>"),
            Form::Struct { .. } if parts.is_empty() => self.0.push_str("{}"),
            Form::Struct { .. } => self.list("{ ", parts, " }"),
            Form::Function { variadic } => {
                self.signature(Signature { result: parts[0], parameters: &parts[1..], variadic });
            }
            Form::Target { name, integers } => {
                let comma = if parts.is_empty() { "" } else { ", " };
                let open = format!("target(\"{}\"{comma}", String::from_utf8_lossy(name));
                let close: String = integers.iter().map(|number| format!(", {number}")).collect();
                self.list(&open, parts, &(close + ")"));
            }
        }
    }
}

/// Shows it in backquotes.
impl fmt::Display for Ty<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut speller = Speller::default();
        speller.ty(*self);
        write!(f, "`{}`", speller.0)
    }
}

/// Shows it in backquotes.
impl fmt::Display for Signature<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut speller = Speller::default();
        speller.signature(*self);
        write!(f, "`{}`", speller.0)
    }
}
