//! Turns a plan into edits.

mod accesses;
mod code;
mod copies;
mod debug;
mod names;
mod numbering;
mod objects;
mod pointers;
mod signatures;

use foldhash::{HashMap, HashSet};
use irstream_grammar::full::{EntityKind, LocalId, Type, TypeKind};
use irstream_grammar::{Span, lex};

use self::code::Pointer;
use self::debug::DebugInfo;
use self::names::Names;
use self::numbering::{Numbering, Removed};
use super::plan::{Action, Plan};
use super::program::{Program, to_bytes};
use super::trace::{Graph, RootId, RootKind, Statement, Storage, Use, UseKind};
use crate::passes::erase;
use crate::text::edit::Edits;

struct Rewriter<'a, 'p> {
    program: &'p Program<'a>,
    graph: &'p Graph<'a>,
    plan: &'p Plan<'a, 'p>,
    edits: Edits,
    numbering: Numbering<'a>,
    names: Names<'a, 'p>,
    leaf_names: HashMap<(RootId, usize), String>,
    debug: DebugInfo<'a>,
    /// For each attribute group that had to change, the group that takes its place, if any.
    groups: HashMap<u32, Option<u64>>,
    first_new_group: u64,
    /// New top-level entities, each on its line.
    additions: String,
}

pub(super) fn edits<'a>(program: &Program<'a>, graph: &Graph<'a>, plan: &Plan<'a, '_>) -> Edits {
    let split: Vec<RootId> = (0..graph.roots.len()).filter(|&root| plan.is_split(root)).collect();
    if split.is_empty() {
        return Edits::default();
    }
    let derived = graph.derived.iter().filter(|&&(root, _)| plan.is_split(root));
    let derived: Vec<Statement> = derived.map(|&(_, statement)| statement).collect();
    let mut rewriter = Rewriter {
        program,
        graph,
        plan,
        edits: Edits::default(),
        numbering: Numbering::new(program, &removed_numbers(graph, &split, &derived)),
        names: Names::new(program),
        leaf_names: HashMap::default(),
        debug: DebugInfo::new(program.module),
        groups: HashMap::default(),
        first_new_group: program.groups.iter().map(|(id, _)| u64::from(id) + 1).max().unwrap_or(0),
        additions: String::new(),
    };
    rewriter.name_leaves(&split);
    split.iter().for_each(|&root| rewriter.define(root));
    derived.iter().for_each(|statement| rewriter.replace_item(statement.instruction.span, ""));
    rewriter.store_to_slots();
    rewriter.change_signatures();
    plan.actions.iter().for_each(|(one, action)| rewriter.act(one, action));
    rewriter.mend_debug_info();
    rewriter.finish()
}

fn removed_numbers(graph: &Graph, split: &[RootId], derived: &[Statement]) -> Removed {
    let labels = split.iter().map(|&root| graph.roots[root].label);
    let roots = labels.map(|label| (label.function, Some(label.id)));
    let mut removed = Removed::default();
    for (scope, id) in roots.chain(derived.iter().map(|s| (Some(s.function), s.instruction.id))) {
        if let Some(LocalId::Number(number)) = id {
            removed.entry(scope).or_default().insert(number);
        }
    }
    removed
}

/// ` addrspace(N)` after `separator`, or nothing for 0.
fn address_space(separator: &str, space: u32) -> String {
    if space == 0 { String::new() } else { format!("{separator} addrspace({space})") }
}

impl<'a> Rewriter<'a, '_> {
    fn name_leaves(&mut self, split: &[RootId]) {
        let copied = self.graph.objects().filter_map(|(_, object)| match object.storage {
            Storage::ByValue(parameter) => Some(parameter),
            _ => None,
        });
        let copied: HashSet<RootId> = copied.collect();
        for &root in split {
            // The plain name goes to the copy of a `byval` parameter, which the body uses.
            let prefix = if copied.contains(&root) { ".in" } else { "" };
            for &leaf in &self.plan.leaves[root] {
                let path = format!("{prefix}{}", self.plan.leaf(root, leaf).path);
                let name = self.names.leaf(&self.graph.roots[root].label, &path);
                self.leaf_names.insert((root, leaf), name);
            }
        }
    }

    fn define(&mut self, root: RootId) {
        match self.graph.roots[root].kind {
            RootKind::Object(object) => match object.storage {
                Storage::Global(variable) => self.define_global(root, variable, object.align),
                Storage::Stack(statement, alloca) => {
                    let mut code = self.code(statement);
                    code.allocate_leaves(root, alloca.count);
                    code.replace();
                }
                // It is allocated with the copy that fills it.
                Storage::ByValue(_) => {}
            },
            RootKind::Slot(statement, _) => self.define_slot(root, statement),
            RootKind::Reload(statement, slot) => self.reload(root, statement, slot),
            RootKind::Join(statement) => self.join(root, statement),
            RootKind::Parameter => {}
        }
    }

    fn act(&mut self, one: &Use<'a>, action: &Action<'a>) {
        let statement = one.statement;
        match (one.kind, action) {
            (UseKind::Access { pointer, ty, access, .. }, Action::Redirect { piece, align }) => {
                self.redirect(statement, pointer, ty, access, piece, *align);
            }
            (UseKind::Access { pointer, ty, .. }, Action::Load { members, align }) => {
                self.load(statement, pointer, ty, members, *align);
            }
            (_, Action::Store { members, align }) => self.store(statement, members, *align),
            (UseKind::Fill { call, .. }, Action::Fill(pieces)) => {
                self.fill(statement, call, pieces)
            }
            (UseKind::Copy(transfer), Action::Copy(moves)) => {
                self.transfer(statement, &transfer, moves)
            }
            (UseKind::Lifetime { address, call, .. }, _) => {
                self.mark_lifetime(statement, address.root, call);
            }
            _ => unreachable!("an action is made for its kind of use"),
        }
    }

    fn finish(mut self) -> Edits {
        let (program, entities) = (self.program, &self.program.entities);
        // An order of uses is wrong once their number changes, which it may for any constant.
        let inner = program.definitions.iter().flat_map(|(_, body)| body.use_list_orders);
        let outer = entities.iter().filter(|one| matches!(one.kind, EntityKind::UseListOrder(_)));
        for span in inner.map(|order| order.span).chain(outer.map(|entity| entity.span)) {
            self.replace_item(span, "");
        }
        if !self.additions.is_empty() {
            let summary = entities.iter().find(|one| matches!(one.kind, EntityKind::Summary));
            let at = summary.map_or(program.text.len(), |entity| entity.span.start());
            self.edits.insert(at, to_bytes(&format!("\n{}", self.additions)));
        }
        self.numbering.add_to(&mut self.edits);
        self.edits
    }

    fn copy(&self, span: Span) -> String {
        self.numbering.copy(span)
    }

    /// Replaces whole tokens by others. Their neighbours may have needed no space before, as in
    /// `ptr@g`.
    fn replace(&mut self, span: Span, text: &str) {
        let (source, mut text) = (self.program.text, to_bytes(text));
        let touch = |left: &[u8], right: &[u8]| {
            [left.last(), right.first()].iter().all(|b| b.is_some_and(|&b| lex::is_name_byte(b)))
        };
        let (left, right) = (&source[..span.start()], &source[span.end()..]);
        if touch(left, &text) {
            text.insert(0, b' ');
        }
        if touch(if text.is_empty() { left } else { &text }, right) {
            text.push(b' ');
        }
        self.edits.replace(span, text);
    }

    /// Replaces an instruction or an entity. With no text, its line goes too.
    fn replace_item(&mut self, span: Span, text: &str) {
        match text {
            "" => erase::item(&mut self.edits, self.program.text, span),
            _ => self.replace(span, text),
        }
    }

    fn pointer_type(&self, pointee: &str, space: u32) -> String {
        match self.program.has_typed_pointers {
            true => format!("{pointee}{}*", address_space("", space)),
            false => format!("ptr{}", address_space("", space)),
        }
    }

    /// The pointer called `value`, whose type is written as `ty`.
    fn typed_pointer(&self, value: String, ty: &Type) -> Pointer {
        let pointee = match ty.kind {
            TypeKind::Pointer { pointee: Some(pointee), .. } => self.copy(pointee.span),
            _ => "i8".to_owned(),
        };
        Pointer { value, pointee, space: self.program.pointer_space(ty).unwrap_or(0) }
    }

    /// The pointer that a root has to one of its leaves.
    fn leaf_pointer(&self, root: RootId, leaf: usize) -> Pointer {
        Pointer {
            value: self.leaf_names[&(root, leaf)].clone(),
            pointee: self.plan.leaf(root, leaf).ty(0),
            space: self.graph.roots[root].space,
        }
    }

    /// The type of [`Self::leaf_pointer`].
    fn leaf_pointer_type(&self, root: RootId, leaf: usize) -> String {
        self.pointer_type(&self.plan.leaf(root, leaf).ty(0), self.graph.roots[root].space)
    }
}
