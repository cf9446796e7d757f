//! Groups a cluster's nodes into kinds, in the same way for the controller and for a snapshot.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;

use super::hardware::NodeKind;
use crate::Text;
use crate::syntax::{hosts, names, resources};

/// Nodes, gathered one by one.
#[derive(Default)]
pub struct Inventory {
    /// Without names and counts.
    kinds: IndexSet<NodeKind>,
    /// For each partition, the names of its nodes by their place in `kinds`.
    partitions: BTreeMap<Text, BTreeMap<usize, Vec<Text>>>,
    /// The kind that was last added, as it was given, and its place. Neighbours are mostly alike.
    last: Option<(NodeKind, usize)>,
}

impl Inventory {
    /// Adds a node. `kind` has no names or count, and its features and generic resources as Slurm spells them.
    pub fn add(&mut self, name: &Text, kind: NodeKind, partitions: impl Iterator<Item = Text>) {
        let place = match &self.last {
            Some((last, place)) if *last == kind => *place,
            _ => {
                let (place, _) = self.kinds.insert_full(kind.clone().normalized());
                self.last = Some((kind, place));
                place
            }
        };
        for partition in partitions {
            self.partitions.entry(partition).or_default().entry(place).or_default().push(name.clone());
        }
    }

    /// The kinds of each partition that has nodes, in the order of their names.
    pub fn into_kinds(self) -> BTreeMap<Text, Vec<NodeKind>> {
        let kind = |(place, mut names): (usize, Vec<Text>)| {
            names.sort_unstable();
            NodeKind {
                names: Some(hosts::compress(names.iter()).into()),
                count: names.len() as i64,
                ..self.kinds[place].clone()
            }
        };
        let sorted = |kinds: BTreeMap<_, _>| {
            let mut kinds = Vec::from_iter(kinds.into_iter().map(kind));
            kinds.sort_by(|a, b| a.names.cmp(&b.names));
            kinds
        };
        self.partitions.into_iter().map(|(name, kinds)| (name, sorted(kinds))).collect()
    }
}

impl NodeKind {
    /// With one spelling for each set of features and of generic resources, and no size below its least.
    pub(super) fn normalized(self) -> Self {
        let features = BTreeSet::from_iter(self.features.iter().flat_map(|list| names::split(list)));
        Self {
            cpus: self.cpus.max(1),
            specialized_cpus: self.specialized_cpus.filter(|cpus| *cpus > 0),
            sockets: self.sockets.max(1),
            cores_per_socket: self.cores_per_socket.max(1),
            threads_per_core: self.threads_per_core.max(1),
            memory: self.memory.max(0),
            features: listed(features.into_iter().map(str::to_owned)),
            gres: self.gres.as_deref().and_then(plain_gres),
            ..self
        }
    }
}

/// Slurm adds the sockets of a resource, as in `gpu:2(S:0,2)`, and shortens its count, as in `mps:1K`.
fn plain_gres(list: &str) -> Option<Text> {
    let outside = list.split('(').map(|part| part.split_once(')').map_or(part, |(_, after)| after));
    let list = String::from_iter(outside).replace(":no_consume", "");
    let totals = resources::totals(resources::terms(&list).filter(|term| term.count > 0));
    listed(totals.into_iter().map(|((name, model), count)| match model {
        Some(model) => format!("{name}:{model}:{count}"),
        None => format!("{name}:{count}"),
    }))
}

fn listed(items: impl Iterator<Item = String>) -> Option<Text> {
    let items = Vec::from_iter(items);
    (!items.is_empty()).then(|| items.join(",").into())
}
