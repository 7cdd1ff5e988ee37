//! Types in messages.

use std::fmt::{self, Write};

use super::ty::{Form, Lanes, Signature, Ty};

/// Spells types up to a length, since a short text can name a huge one.
struct Speller<'a> {
    text: &'a mut String,
    /// The length of `text` from which the rest of each list is left out.
    limit: usize,
    /// Whether a named struct is spelled by its fields.
    ignores_names: bool,
}

impl<'a> Speller<'a> {
    fn new(text: &'a mut String) -> Self {
        Self { limit: text.len() + 100, text, ignores_names: false }
    }

    fn list(&mut self, open: &str, types: &[Ty<'_>], close: &str) {
        self.text.push_str(open);
        for (index, &ty) in types.iter().enumerate() {
            self.text.push_str(if index == 0 { "" } else { ", " });
            if self.text.len() > self.limit {
                self.text.push_str("...");
                break;
            }
            self.ty(ty);
        }
        self.text.push_str(close);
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
            Ty::Void => self.text.push_str("void"),
            Ty::Label => self.text.push_str("label"),
            Ty::Token => self.text.push_str("token"),
            Ty::Metadata => self.text.push_str("metadata"),
            Ty::Amx => self.text.push_str("x86_amx"),
            Ty::Int(bits) => _ = write!(self.text, "i{bits}"),
            Ty::Float(kind) => self.text.push_str(kind.word()),
            Ty::Ptr(0) => self.text.push_str("ptr"),
            Ty::Ptr(space) => _ = write!(self.text, "ptr addrspace({space})"),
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
            Form::Struct { name: Some(name), .. } if !self.ignores_names => {
                _ = write!(self.text, "%{name}");
            }
            Form::Opaque(name) => _ = write!(self.text, "%{name}"),
            Form::Struct { packed: true, .. } => self.list("<{ ", parts, " }>"),
            Form::Struct { .. } if parts.is_empty() => self.text.push_str("{}"),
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

impl Ty<'_> {
    /// Appends a spelling that is the same in every module, whatever names it gives to structs.
    pub(crate) fn spell_structure(self, text: &mut String) {
        Speller { ignores_names: true, ..Speller::new(text) }.ty(self);
    }
}

/// Shows it in backquotes.
impl fmt::Display for Ty<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        Speller::new(&mut text).ty(*self);
        write!(f, "`{text}`")
    }
}

/// Shows it in backquotes.
impl fmt::Display for Signature<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        Speller::new(&mut text).signature(*self);
        write!(f, "`{text}`")
    }
}
