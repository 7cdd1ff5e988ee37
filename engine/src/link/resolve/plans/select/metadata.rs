//! Which nodes and lists of a module on its own stay. Each node that does keeps its id.

use foldhash::HashSet;

use super::roots::Selection;
use crate::link::plan::{Edit, Fate, Fragment, Line, NodeEdit, NodeTable, Plan};
use crate::link::resolve::liveness::{Liveness, Policy, Visit, visit_of};
use crate::link::resolve::rules::nodes::Classes;
use crate::link::resolve::tables::held::Link;
use crate::link::summary::{Edge, Hole, Identity, List, Operand, Reference, Summary};

/// Tells `selection` which nodes are one, and which lists of variables it must not follow.
pub(super) fn prepare(summary: &Summary, selection: &mut Selection) {
    let listed = summary.unit_variables.iter().filter(|unit| !unit.operands.is_empty());
    selection.barriers = listed.map(|unit| unit.tuple).collect();
    let Some(graph) = summary.graph.as_ref().filter(|graph| !graph.identities.is_empty()) else {
        return;
    };
    let meaning = |edge| match edge {
        Edge::Member(id) => u64::from(id.raw()) << 32,
        Edge::Type(index) | Edge::Group(index) | Edge::Node(index) => {
            Link::Type(index).packed().0.into()
        }
    };
    let all = 0..summary.node_count() as u32;
    let NodeTable { ids: classes, is_kept } = Classes::default().sort(graph, all.clone(), meaning);
    let mut kept = vec![0; classes.len()];
    all.filter(|&index| is_kept[index as usize])
        .for_each(|index| kept[classes[index as usize] as usize] = index);
    selection.representatives = classes.into_iter().map(|class| kept[class as usize]).collect();
}

pub(super) fn select(selection: &Selection, live: &mut Liveness, plan: &mut Plan) {
    let summary = &*plan.summary.clone();
    // An extract has only the compile units that it has something of.
    let is_filtered = |list: &List| list.name == List::COMPILE_UNITS && selection.drops_units();
    let lists: Vec<_> = summary
        .lists
        .iter()
        .map(|list| (list, without_repeats(list, summary, selection, live)))
        .collect();
    let operands =
        lists.iter().filter(|(list, _)| !is_filtered(list)).flat_map(|(_, operands)| operands);
    let visits: Vec<_> = operands
        .flat_map(|operand| operand.text.holes())
        .filter_map(|hole| visit_of(hole, summary))
        .collect();
    live.search_metadata(summary, selection, visits);
    for unit in &summary.unit_variables {
        let stays =
            |&&(index, is_constant): &&(u32, bool)| is_constant || live.nodes[index as usize];
        let roots: Vec<_> =
            unit.operands.iter().filter(stays).flat_map(|&(index, _)| [index, unit.unit]).collect();
        live.search_metadata(
            summary,
            selection,
            roots.into_iter().map(|index| Visit::Edge(Edge::Node(index))),
        );
    }

    let mut own_ids = vec![0; summary.node_count()];
    for run in summary.node_indexes.runs() {
        own_ids[run.new as usize..][..run.count as usize]
            .iter_mut()
            .zip(run.old..=u32::MAX)
            .for_each(|(slot, id)| *slot = id);
    }
    for unit in summary.unit_variables.iter().filter(|unit| !unit.operands.is_empty()) {
        live.nodes[unit.tuple as usize] |= live.nodes[unit.unit as usize];
        let stays = unit.operands.iter().map(|&(index, _)| live.nodes[index as usize]).collect();
        plan.nodes.edits.insert(own_ids[unit.tuple as usize], NodeEdit::Retain(stays));
    }
    for node in &summary.global_nodes {
        let is_gone = |reference: &Reference| match *reference {
            Reference::Block(function) => {
                !live.is_defined(function) && !live.members[function].is_copied
            }
            _ => live.members[reference.member()].need.is_none(),
        };
        let gone: Vec<_> = (0..)
            .zip(summary.references(&node.references))
            .filter(|(_, it)| is_gone(it))
            .map(|(index, _)| index)
            .collect();
        let run = &summary.nodes[summary.nodes.partition_point(|run| run.item < node.item)];
        plan.nodes.edits.extend((!gone.is_empty()).then_some((run.first, NodeEdit::Null(gone))));
    }
    for (list, operands) in lists {
        place_list(list, operands, is_filtered(list), live, plan);
    }
    summary.nodes.iter().for_each(|run| plan.fates[run.item as usize] = Fate::Write);
    let ids = match &selection.representatives[..] {
        [] => own_ids,
        representatives => representatives.iter().map(|&index| own_ids[index as usize]).collect(),
    };
    (plan.nodes.ids, plan.nodes.table) =
        (summary.node_indexes.clone(), Some(NodeTable { ids, is_kept: live.nodes.clone() }));
}

/// The operands of `list`, but for those that equal an earlier one once dropped globals are null.
fn without_repeats<'a>(
    list: &'a List,
    summary: &Summary,
    selection: &Selection,
    live: &Liveness,
) -> Vec<&'a Operand> {
    let meaning = |operand: &Operand| {
        let (Hole::Node(id), graph) = (operand.text.holes().next()?, summary.graph.as_ref()?)
        else {
            return None;
        };
        let index = summary.node_indexes.get(id)?;
        let Identity::Uniqued(shape) = *graph.identities.get(index as usize)? else { return None };
        let edges = graph.of_node(index).map(|edge| match edge {
            Edge::Member(id) => live.members[id].need.map(|_| edge),
            Edge::Node(part) => selection.node(part).map(Edge::Node),
            _ => Some(edge),
        });
        Some((shape, edges.collect::<Vec<_>>())).filter(|(_, edges)| edges.contains(&None))
    };
    let mut seen = HashSet::default();
    list.operands
        .iter()
        .filter(|operand| meaning(operand).is_none_or(|meaning| seen.insert(meaning)))
        .collect()
}

fn place_list(
    list: &List,
    operands: Vec<&Operand>,
    is_filtered: bool,
    live: &Liveness,
    plan: &mut Plan,
) {
    let is_live = |hole| match hole {
        Hole::Node(id) => {
            plan.summary.node_indexes.get(id).is_some_and(|index| live.nodes[index as usize])
        }
        _ => true,
    };
    let stays = |operand: &&Operand| !is_filtered || operand.text.holes().all(is_live);
    let operands: Vec<_> = operands
        .into_iter()
        .filter(stays)
        .map(|it| Fragment { module: 0, text: it.text.text.clone() })
        .collect();
    if !operands.is_empty() || list.operands.is_empty() {
        plan.fates[list.item as usize] = Fate::Write;
    }
    if operands.len() < list.operands.len() {
        plan.edits.insert(
            list.item,
            Edit::Replace(vec![Line::List { name: list.token.clone(), operands }]),
        );
    }
}
