//! What the fields of one node must have to do with each other.

use irstream_grammar::full::NodeKind;

use super::expression;
use super::link::{belongs, tag};
use crate::ir::fault::{Checked, require};
use crate::ir::metadata::{ALL_CALLS_DESCRIBED, Class, Item, Node};
use crate::ir::rule::{REPAIR, Rule};

const BLOCK_BY_REFERENCE: u64 = 1 << 4;
const VECTOR: u64 = 1 << 11;
const STATIC_MEMBER: u64 = 1 << 12;
const BOTH_REFERENCES: u64 = 3 << 13;
const BOTH_WAYS_TO_PASS: u64 = 3 << 22;

/// What holds even for a node that nothing uses.
pub(super) fn check_written(node: Node<'_>) -> Checked {
    let Some(kind) = node.kind() else { return Ok(()) };
    match kind {
        NodeKind::CompileUnit => {
            check_distinct(node, "a compile unit")?;
            let is_named =
                node.number("sourceLanguageVersion") == 0 || has(node, "sourceLanguageName");
            ensure(is_named, node, "sourceLanguageVersion", "needs a `sourceLanguageName`")?;
            ensure(
                has(node, "language") != has(node, "sourceLanguageName"),
                node,
                "language",
                "or `sourceLanguageName` must be given, but not both",
            )
        }
        NodeKind::Subprogram => {
            let fits = i32::try_from(node.number("thisAdjustment").cast_signed()).is_ok();
            ensure(fits, node, "thisAdjustment", "must fit 32 bits")?;
            ensure(node.number("virtuality") <= 2, node, "virtuality", "is at most 2")?;
            if node.is_definition() {
                check_distinct(node, "a subprogram definition")
            } else {
                Ok(())
            }
        }
        NodeKind::Enumerator => {
            let fits = node.number("isUnsigned") == 0 || node.number("value").cast_signed() >= 0;
            ensure(fits, node, "value", "cannot be negative, as it is unsigned")
        }
        NodeKind::AssignID => check_distinct(node, "a `!DIAssignID()`"),
        NodeKind::GlobalVariable => {
            ensure(!matches!(node.get("name"), Item::Text(b"")), node, "name", "cannot be empty")
        }
        NodeKind::Subrange => {
            let is_null = node.fields().any(|(rule, item)| rule.name == "count" && item.is_null());
            ensure(
                !is_null && node.number("count").cast_signed() >= -1,
                node,
                "count",
                "must be -1 or more",
            )
        }
        NodeKind::File => {
            let (kind, sum) = (node.number("checksumkind"), node.get("checksum").text());
            ensure((kind != 0) == sum.is_some(), node, "checksum", "and `checksumkind` go together")
        }
        _ => Ok(()),
    }
}

fn check_distinct(node: Node<'_>, what: &str) -> Checked {
    if node.is_distinct() {
        return Ok(());
    }
    let finding = Rule::DebugDistinct.at(node.span(), format!("{what} must be `distinct`"));
    Err(if node.kind() == Some(NodeKind::AssignID) { finding } else { finding.help(REPAIR) }.into())
}

/// Fails at the field called `name` unless the condition holds.
#[inline(always)]
fn ensure(holds: bool, node: Node<'_>, name: &str, complaint: &str) -> Checked {
    require!(holds, DebugField, node.span_of(name), "`{name}` {complaint}");
    Ok(())
}

#[inline(always)]
fn has(node: Node<'_>, name: &str) -> bool {
    !matches!(node.get(name), Item::Null | Item::Text(b""))
}

pub(super) fn check(kind: NodeKind, node: Node<'_>) -> Checked {
    use NodeKind::*;
    check_tag(kind, node)?;
    let needs = |name| ensure(has(node, name), node, name, "must be given");
    match kind {
        Location | LexicalBlock | LexicalBlockFile => {
            let is_placed =
                kind != LexicalBlock || node.number("line") != 0 || node.number("column") == 0;
            ensure(is_placed, node, "column", "needs a `line`")?;
            let subprogram = node.get("scope").of_kind(Subprogram);
            // A declaration with a unit has its own message.
            let fits = subprogram.is_none_or(|scope| scope.is_definition() || has(scope, "unit"));
            ensure(fits, node, "scope", "must be a definition, not a declaration")
        }
        Subprogram => check_subprogram(node),
        DerivedType => check_derived(node),
        CompositeType => check_composite(node),
        SubroutineType => check_references(node),
        CompileUnit => check_unit(node),
        File => check_checksum(node),
        Expression => expression::check(node),
        Subrange | GenericSubrange => {
            let is_counted = node.get("count").integer().is_none_or(|count| count >= -1);
            ensure(is_counted, node, "count", "must be -1 or more")?;
            ensure(
                !(has(node, "count") && has(node, "upperBound")),
                node,
                "upperBound",
                "excludes `count`",
            )?;

            ["lowerBound", "stride"]
                .into_iter()
                .filter(|_| kind == GenericSubrange)
                .try_for_each(needs)
        }
        LocalVariable => ensure(
            node.get("type").of_kind(SubroutineType).is_none(),
            node,
            "type",
            "cannot be a subroutine type",
        ),
        GlobalVariable if node.is_definition() => needs("type"),
        GlobalVariableExpression => {
            needs("var")?;
            let parts = node.get("var").node().zip(node.get("expr").node());
            parts.map_or(Ok(()), |(variable, part)| {
                expression::check_fragment(variable, part, node.span())
            })
        }
        Module => needs("name"),
        Macro => {
            ensure(matches!(node.number("type"), 1 | 2), node, "type", "must define or undefine")?;
            needs("name")
        }
        MacroFile => ensure(
            !has(node, "type") || node.number("type") == 3,
            node,
            "type",
            "must start a file",
        ),
        Generic => ensure(node.number("tag") != 0, node, "tag", "cannot be null"),
        FixedPointType => check_fixed_point(node),
        _ => Ok(()),
    }
}

/// A tuple has no rules of its own, unless its first operand gives it a meaning.
pub(super) fn check_tuple(node: Node<'_>) -> Checked {
    const COUNT: &str = "llvm.loop.estimated_trip_count";
    if node.operand(0).and_then(Item::text) == Some(COUNT.as_bytes()) {
        let fits =
            matches!(node.known_operands()?[..], [_, count] if matches!(count.bits(), Some(..=32)));
        require!(fits, Metadata, node.span(), "`{COUNT}` takes one number of at most 32 bits");
    }
    Ok(())
}

fn check_tag(kind: NodeKind, node: Node<'_>) -> Checked {
    use NodeKind::*;
    let allowed: &[&str] = match kind {
        BasicType => &["base_type", "unspecified_type", "string_type"],
        FixedPointType => &["base_type"],
        StringType => &["string_type"],
        DerivedType if tag(node) == "variable" && node.number("flags") & STATIC_MEMBER != 0 => {
            return Ok(());
        }
        DerivedType => &[
            "member",
            "pointer_type",
            "typedef",
            "const_type",
            "reference_type",
            "inheritance",
            "rvalue_reference_type",
            "volatile_type",
            "restrict_type",
            "atomic_type",
            "friend",
            "ptr_to_member_type",
            "immutable_type",
            "set_type",
            "template_alias",
            "LLVM_ptrauth_type",
        ],
        CompositeType => &[
            "structure_type",
            "class_type",
            "array_type",
            "enumeration_type",
            "union_type",
            "variant_part",
            "variant",
            "namelist",
        ],
        TemplateValueParameter => &[
            "template_value_parameter",
            "GNU_template_template_param",
            "GNU_template_parameter_pack",
        ],
        ImportedEntity => &["imported_declaration", "imported_module"],
        _ => return Ok(()),
    };
    let fits = allowed.contains(&tag(node)) || !has(node, "tag");
    require!(fits, DebugField, node.span_of("tag"), "`!{}` cannot have this tag", kind.word());
    Ok(())
}

fn check_fixed_point(node: Node<'_>) -> Checked {
    const RATIONAL: u64 = 2;
    let is_fixed = matches!(node.number("encoding"), 13 | 14);
    ensure(is_fixed, node, "encoding", "must be `DW_ATE_signed_fixed` or `DW_ATE_unsigned_fixed`")?;
    let unused: &[_] =
        if node.number("kind") == RATIONAL { &["factor"] } else { &["numerator", "denominator"] };
    unused.iter().try_for_each(|name| {
        ensure(node.number(name) == 0, node, name, "does not suit this `kind`")
    })
}

/// What `extraData` holds for a member: a constant, a string, a property, or a tuple of one constant.
fn is_member_data(item: Item<'_>) -> bool {
    item.node().is_none_or(|node| match node.kind() {
        None => node.operands().len() == 1 && matches!(node.operand(0), Some(Item::Constant(_))),
        kind => kind == Some(NodeKind::ObjCProperty),
    })
}

fn check_references(node: Node<'_>) -> Checked {
    let agree = [BOTH_REFERENCES, BOTH_WAYS_TO_PASS]
        .iter()
        .all(|&both| node.number("flags") & both != both);
    ensure(agree, node, "flags", "contradict each other")
}

fn check_subprogram(node: Node<'_>) -> Checked {
    check_references(node)?;
    ensure(node.number("line") == 0 || has(node, "file"), node, "line", "needs a `file`")?;
    for retained in node.get("retainedNodes").node().into_iter().flat_map(Node::operands) {
        let Some(retained) = retained.node() else { continue };
        let is_local = retained.kind() != Some(NodeKind::ImportedEntity)
            || belongs(retained.get("scope"), Class::LocalScope);
        let is_own = is_local && retained.subprogram().is_none_or(|owner| owner == node);
        ensure(is_own, node, "retainedNodes", "lists a node from outside this subprogram")?;
    }
    if !node.is_definition() {
        ensure(
            node.number("flags") & ALL_CALLS_DESCRIBED == 0,
            node,
            "flags",
            "describe the calls of a declaration",
        )?;
        let check = |name| ensure(!has(node, name), node, name, "is only for a definition");
        return ["unit", "declaration"].into_iter().try_for_each(check);
    }
    let finding = match (has(node, "unit"), has(node, "type")) {
        (false, _) => Rule::DebugUnit.at(node.span(), "a subprogram definition needs a `unit`"),
        (_, false) => Rule::DebugSubprogramType
            .at(node.span(), "this subprogram has no `type`, which crashes `llc`"),
        _ if node.lacks_method_declaration() => Rule::DebugDeclaration.at(
            node.span_of("scope"),
            "a method of a type with an `identifier` needs a `declaration`, or `llvm-link` and \
             `opt` drop all debug info",
        ),
        _ => return Ok(()),
    };
    Err(finding.help(REPAIR).into())
}

fn check_derived(node: Node<'_>) -> Checked {
    let tag = tag(node);
    let is_pointer = matches!(tag, "pointer_type" | "reference_type" | "rvalue_reference_type");
    ensure(
        is_pointer || !has(node, "dwarfAddressSpace"),
        node,
        "dwarfAddressSpace",
        "is only for pointers and references",
    )?;
    match (tag, node.get("baseType").node()) {
        ("ptr_to_member_type", _) => ensure(
            belongs(node.get("extraData"), Class::TypeOrNull),
            node,
            "extraData",
            "must be the type of the class",
        ),
        ("template_alias", _) => {
            let data = node.get("extraData").known()?;
            let is_list = data.is_null() || data.node().is_some_and(|list| list.kind().is_none());
            ensure(is_list, node, "extraData", "must be a list of template parameters")
        }
        ("member" | "inheritance" | "variable", _) => ensure(
            is_member_data(node.get("extraData")),
            node,
            "extraData",
            "must be a constant, a string or a property",
        ),
        ("set_type", Some(base)) => {
            // Booleans, and signed and unsigned integers and characters.
            let is_integer = base.kind() == Some(NodeKind::BasicType)
                && matches!(base.number("encoding"), 2 | 5..=8);
            let is_ordinal = is_integer
                || belongs(Item::Node(base), Class::Enumeration)
                || base.kind() == Some(NodeKind::SubrangeType);
            ensure(
                is_ordinal,
                node,
                "baseType",
                "of a set must be an integer, a subrange or an enumeration",
            )
        }
        _ => Ok(()),
    }
}

fn check_composite(node: Node<'_>) -> Checked {
    check_references(node)?;
    let (tag, flags) = (tag(node), node.number("flags"));
    ensure(flags & BLOCK_BY_REFERENCE == 0, node, "flags", "has a bit that LLVM no longer reads")?;
    if flags & VECTOR != 0 {
        let elements =
            node.get("elements").known()?.node().map_or(Ok(Vec::new()), Node::known_operands)?;
        ensure(
            matches!(elements[..], [only] if only.of_kind(NodeKind::Subrange).is_some()),
            node,
            "elements",
            "of a vector must be one subrange",
        )?;
    }
    ensure(
        tag == "variant_part" || !has(node, "discriminator"),
        node,
        "discriminator",
        "is only for a variant part",
    )?;
    if tag == "array_type" {
        return ensure(has(node, "baseType"), node, "baseType", "must be given for an array");
    }
    let check = |name| ensure(!has(node, name), node, name, "is only for an array");
    ["dataLocation", "associated", "allocated", "rank"].into_iter().try_for_each(check)
}

fn check_unit(node: Node<'_>) -> Checked {
    let is_named = node.get("file").node().is_none_or(|file| has(file, "filename"));
    ensure(is_named, node, "file", "of a compile unit needs a name")
}

fn check_checksum(file: Node<'_>) -> Checked {
    let (kind, checksum) = (file.number("checksumkind"), file.get("checksum").text());

    let digits = [0, 32, 40, 64][kind as usize];
    let is_valid = kind == 0
        || checksum.is_none_or(|sum| sum.len() == digits && sum.iter().all(u8::is_ascii_hexdigit));
    require!(
        is_valid,
        DebugField,
        file.span_of("checksum"),
        "this checksum must be {digits} hexadecimal digits"
    );
    Ok(())
}
