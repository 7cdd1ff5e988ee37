//! Gives a method the declaration that its type needs, as clang and rustc write it.

use crate::ir::WholeModule;
use crate::ir::metadata::{ALL_CALLS_DESCRIBED, DEFINITION, Node};
use crate::passes::debug::additions::Additions;

/// Declares `method`, which is a definition. Returns `false` if it cannot be copied safely.
///
/// The type's `elements` stay as they are. LLVM adds the declaration to the type when it emits it.
pub(super) fn declare<'a>(
    module: &'a WholeModule<'a>,
    method: Node<'a>,
    additions: &mut Additions,
) -> bool {
    let Some(syntax) = module.syntax(method).filter(|_| method.is_sound()) else { return false };
    let mut fields: Vec<Vec<u8>> = Vec::new();
    for field in syntax.fields {
        let without = |name, bit: u64| format!("{name}: {}", method.number(name) & !bit).into();
        match field.name {
            b"unit" | b"declaration" | b"retainedNodes" | b"isDefinition" => {}
            b"spFlags" => fields.push(without("spFlags", DEFINITION)),
            b"flags" => fields.push(without("flags", ALL_CALLS_DESCRIBED)),
            _ => fields.push(module.text[field.span].into()),
        }
    }
    if syntax.field("spFlags").is_none() {
        fields.push("isDefinition: false".into());
    }
    if method.get("type").is_null() {
        fields.retain(|field| !field.starts_with(b"type:"));
        fields.push(format!("type: !{}", additions.untyped_signature()).into());
    }
    let id =
        additions.copied_node(&[b"!DISubprogram(", &fields.join(&b", "[..])[..], b")"].concat());
    match syntax.field("declaration") {
        Some(null) => additions.edits.replace(null.value.span, format!("!{id}")),
        None => {
            additions.edits.insert(syntax.span.end() - ")".len(), format!(", declaration: !{id}"))
        }
    }
    true
}
