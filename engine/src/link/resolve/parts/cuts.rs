//! Gives each group its part.
//!
//! The groups keep the order of the program, since neighbours share callees and debug types. Near
//! each even share of the bytes, the cut is before the group whose name has the least hash. An edit
//! moves the shares a little, and that seldom changes which group this is. Most edits do not move
//! them at all, as sizes are rounded.

use foldhash::HashMap;
use irstream_grammar::outline::GlobalKind;
use xxhash_rust::xxh3::xxh3_64;

use super::definitions::{Definitions, references, targets};
use super::groups::Groups;
use super::names::stem;
use super::{Home, Homes};
use crate::input::Trait;
use crate::link::resolve::plans::Program;
use crate::link::resolve::search::{Edges, Search};
use crate::link::resolve::tables::held::Global;
use crate::reference::Reference;

/// A cut may lie this fraction of a share from its even place, on either side. A wider reach makes
/// cuts steadier, and parts less even.
const REACH: u64 = 6;

/// A group with the data that it is the first to use, which then need not be shared.
struct Cluster {
    /// Its first definition, or its first function if it has any.
    lead: Reference,
    weight: u64,
}

pub(super) fn homes(
    groups: &Groups,
    definitions: &Definitions,
    program: &Program,
    count: usize,
) -> Homes {
    let (clusters, cluster_of) = clusters(groups, definitions, program);
    let name_hash = |cluster: &Cluster| {
        let entry = definitions.entry(cluster.lead, program);
        entry.map_or(0, |(_, entry)| xxh3_64(stem(program.modules.own_name(entry))))
    };
    let weights: Vec<_> = clusters.iter().map(|cluster| cluster.weight).collect();
    let cuts = cuts(&weights, |place| name_hash(&clusters[place]), count);
    let mut homes = vec![Home::EveryUser; program.graph_size(false)];
    for &vertex in definitions.vertices.iter().filter(|&&vertex| !groups.is_copied(vertex)) {
        let cluster = cluster_of.get(&groups.of(vertex));
        let part = cluster.map_or(0, |&cluster| cuts.partition_point(|&cut| cut <= cluster));
        homes[vertex.number() as usize] = Home::Part(part as u32);
    }
    Homes(homes)
}

/// The clusters in order, and the place among them of each group that has some bytes.
fn clusters(
    groups: &Groups,
    definitions: &Definitions,
    program: &Program,
) -> (Vec<Cluster>, HashMap<u32, usize>) {
    let is_function = |vertex: Reference| {
        let entry = definitions.entry(vertex, program);
        entry.is_some_and(|(_, entry)| entry.head.kind == GlobalKind::Function)
    };
    // What inline assembly adds to a section comes before its variables, so those come last.
    let is_in_section = |vertex: Reference| {
        definitions.entry(vertex, program).is_some_and(|(_, entry)| entry.head.has(Trait::Section))
    };
    let fixed = || definitions.vertices.iter().copied().filter(|&vertex| !groups.is_copied(vertex));

    // Each group is known by its lead, and each of its definitions leads to the next.
    let size = program.graph_size(false);
    let mut leads = vec![None; size];
    let mut next = vec![None; size];
    let functions = fixed().filter(|&vertex| is_function(vertex));
    let in_order: Vec<_> =
        functions.chain(fixed().filter(|&vertex| !is_function(vertex))).collect();
    for &vertex in in_order.iter().rev() {
        next[vertex.number() as usize] = leads[groups.of(vertex) as usize].replace(vertex);
    }
    let lead_of = |vertex: Reference| leads[groups.of(vertex) as usize];
    let edges = |vertex: Reference| {
        let mut found = Vec::from_iter(next[vertex.number() as usize]);
        for (_, target) in targets(&references(vertex, program), program) {
            if groups.is_copied(target) {
                found.push(target);
            } else {
                found.extend(
                    lead_of(target).filter(|&lead| !is_function(lead) && !is_in_section(lead)),
                );
            }
        }
        found
    };

    let graph = Edges { size, edges };
    let mut search = Search::default();
    let mut clusters = Vec::new();
    for lead in in_order.iter().filter_map(|&vertex| lead_of(vertex)) {
        let known = search.order().len();
        search.run(&graph, [lead]);
        let members = known..search.order().len();
        let bytes = search.order()[known..].iter().map(|&vertex| bytes(vertex, program)).sum();
        if bytes > 0 {
            clusters.push((Cluster { lead, weight: weight(bytes, is_function(lead)) }, members));
        }
    }
    clusters.sort_by_key(|(cluster, _)| (is_in_section(cluster.lead), program.entry(cluster.lead)));
    let mut cluster_of = HashMap::default();
    for (place, (_, members)) in clusters.iter().enumerate() {
        let members = search.order()[members.clone()].iter();
        cluster_of.extend(members.map(|&vertex| (groups.of(vertex), place)));
    }
    (clusters.into_iter().map(|(cluster, _)| cluster).collect(), cluster_of)
}

/// The length of the text of `vertex`. Arrays and assembly are short, and count as nothing.
pub(super) fn bytes(vertex: Reference, program: &Program) -> u64 {
    match Global::of(vertex) {
        Some(Global::Entry(id)) => program.sizes[id.index()].into(),
        _ => 0,
    }
}

/// What a cluster of this many `bytes` counts as. A short function costs the back end about the same
/// however short it is, and anything longer is rounded to its first two bits.
fn weight(bytes: u64, has_code: bool) -> u64 {
    const SHORT: u64 = 2 << 10;
    match bytes {
        ..SHORT if has_code => SHORT / 2,
        ..SHORT => SHORT / 16,
        _ => {
            let shift = bytes.ilog2() - 1;
            (bytes >> shift << shift) + (1 << shift) / 2
        }
    }
}

/// The even share of each of `count` parts. A cluster that is heavier than that fills only one part,
/// and leaves less for each other.
fn share(weights: &[u64], count: usize) -> u64 {
    let mut descending = weights.to_vec();
    descending.sort_unstable_by(|one, other| other.cmp(one));
    let mut rest: u64 = weights.iter().sum();
    let mut parts = count as u64;
    for weight in descending {
        if weight * parts <= rest {
            break;
        }
        rest -= weight;
        parts -= 1;
    }
    rest.div_ceil(parts)
}

/// Where each part but the first starts among clusters of these `weights`.
fn cuts(weights: &[u64], hash: impl Fn(usize) -> u64, count: usize) -> Vec<usize> {
    if weights.len() <= count {
        return (1..count).collect();
    }
    let share = share(weights, count);
    let mut starts = Vec::new();
    let mut total = 0;
    for &weight in weights {
        starts.push(total);
        total += weight.min(share);
    }
    let mut cuts = Vec::new();
    for part in 1..count as u64 {
        let even = (u128::from(total) * u128::from(part) / count as u128) as u64;
        let before = |offset: u64| starts.partition_point(|&start| start < offset);
        let near = before(even.saturating_sub(share / REACH))..before(even + share / REACH);
        let around = before(even).saturating_sub(1)..starts.len().min(before(even) + 1);
        let nearest = || around.min_by_key(|&place| starts[place].abs_diff(even));
        let cut = near.min_by_key(|&place| hash(place)).or_else(nearest).unwrap_or_default();
        cuts.push(cut.max(cuts.last().copied().unwrap_or_default()));
    }
    cuts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hash(place: usize) -> u64 {
        xxh3_64(&place.to_le_bytes())
    }

    #[test]
    fn with_parts_to_spare_each_cluster_has_its_own() {
        assert_eq!(cuts(&[1, 1000, 1], hash, 4), [1, 2, 3]);
    }

    #[test]
    fn a_huge_cluster_leaves_no_part_empty() {
        let sizes = [vec![10; 30], vec![1_000_000], vec![10; 30]].concat();
        let cuts = cuts(&sizes, hash, 7);
        assert!(cuts.is_sorted_by(|one, next| one < next), "{cuts:?}");
    }

    #[test]
    fn parts_are_near_even_and_most_edits_move_no_cut() {
        let sizes: Vec<u64> = (0..1600).map(|place| 200 + hash(place + 7) % 2000).collect();
        let before = cuts(&sizes, hash, 16);
        assert!(before.windows(2).all(|pair| (55..=145).contains(&(pair[1] - pair[0]))));
        let moves_a_cut = |&place: &usize| {
            let mut edited = sizes.clone();
            edited[place] += 100;
            cuts(&edited, hash, 16) != before
        };
        assert!((0..1600).step_by(16).filter(moves_a_cut).count() <= 15);
    }
}
