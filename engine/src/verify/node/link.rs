//! Whether each field refers to the class of node that the schema names.

use foldhash::HashSet;
use irstream_grammar::Span;
use irstream_grammar::full::NodeKind;

use crate::ir::fault::{Checked, require};
use crate::ir::metadata::{Class, Form, Item, Node, tag_name};

#[derive(Default)]
pub(super) struct Links {
    /// Long lists that have been checked. Any number of nodes may share one.
    lists: HashSet<(Span, Class)>,
}

impl Links {
    pub(super) fn check(&mut self, node: Node<'_>) -> Checked {
        for (rule, item) in node.fields() {
            let fits = match (rule.form, item) {
                (_, Item::Null | Item::Number(_)) => true,
                _ if item.is_unknown() => true,
                (Form::Link(class), _) => belongs(item, class),
                (Form::List(class), Item::Node(list)) if list.kind().is_none() => {
                    (list.operands().len() > 16 && !self.lists.insert((list.span(), class)))
                        || list.operands().all(|item| belongs(item, class))
                }
                (Form::List(_), _) => false,
                (Form::Bound | Form::Size, _) => computes(node, rule.name, item),
                _ => true,
            };
            require!(
                fits,
                DebugField,
                node.span_of(rule.name),
                "`{}` takes {}",
                rule.name,
                rule.form
            );
        }
        Ok(())
    }
}

/// Whether `item` can give the bound or the size in the field `name` of `node`.
fn computes(node: Node<'_>, name: &str, item: Item<'_>) -> bool {
    use NodeKind::*;
    match (node.kind(), name, item.node().and_then(Node::kind)) {
        (_, "offset" | "rank", _) | (Some(StringType), ..) => true,
        (Some(BasicType | FixedPointType | SubrangeType), "size", Some(_)) => false,
        (_, _, Some(LocalVariable | GlobalVariable | Expression)) => true,
        (Some(SubrangeType), "lowerBound" | "upperBound", Some(DerivedType)) => true,
        (kind, ..) => matches!(item, Item::Constant(_)) && kind != Some(GenericSubrange),
    }
}

pub(super) fn belongs(item: Item<'_>, class: Class) -> bool {
    use NodeKind::*;
    let (node, kind) = match (item, class) {
        _ if item.is_unknown() => return true,
        (_, Class::Anything) | (Item::Null, Class::TypeOrNull) => return true,
        (_, Class::Present) => return !item.is_null(),
        (Item::Node(node), _) => match node.kind() {
            Some(kind) => (node, kind),
            None => return false,
        },
        _ => return false,
    };
    let is_type = matches!(
        kind,
        BasicType
            | DerivedType
            | CompositeType
            | SubroutineType
            | StringType
            | SubrangeType
            | FixedPointType
    );
    let is_block = matches!(kind, LexicalBlock | LexicalBlockFile);
    let is_declaration = || kind == Subprogram && !node.is_definition();
    match class {
        Class::Anything | Class::Present => true,
        Class::Kind(expected) => kind == expected,
        Class::DebugNode => !matches!(
            kind,
            Location | Expression | GlobalVariableExpression | AssignID | Macro | MacroFile
        ),
        Class::Scope => {
            is_type
                || is_block
                || matches!(
                    kind,
                    File | CompileUnit | Subprogram | Namespace | Module | CommonBlock
                )
        }
        Class::LocalScope => is_block || kind == Subprogram,
        Class::Type | Class::TypeOrNull => is_type,
        Class::Enumeration => kind == CompositeType && tag(node) == "enumeration_type",
        Class::Declaration => is_declaration(),
        Class::RetainedType => is_type || is_declaration(),
        Class::RetainedNode => matches!(kind, LocalVariable | Label | ImportedEntity),
        Class::TemplateParameter => matches!(kind, TemplateTypeParameter | TemplateValueParameter),
        Class::Macros => matches!(kind, Macro | MacroFile),
    }
}

pub(super) fn tag(node: Node<'_>) -> &'static str {
    tag_name(node.number("tag"))
}
