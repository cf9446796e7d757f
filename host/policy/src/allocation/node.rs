//! A kind of node in a partition, and whether a job's features, resources and host lists allow it.

use super::Quirks;
use crate::cluster::hardware::{NodeKind, SelectFacts, SizeSettings};
use crate::syntax::{features, hosts, names, resources};
use crate::{PartitionFacts, Text};

/// What a job demands of its nodes, besides room.
#[derive(Clone, Copy)]
pub(crate) struct Wanted<'j> {
    pub features: Option<&'j Text>,
    /// Its lists of generic resources, for each node, the job, each task and each socket.
    pub resources: [Option<&'j Text>; 4],
    pub required: Option<&'j Text>,
    pub excluded: Option<&'j Text>,
}

/// A kind of node that a job may get.
#[derive(Clone, Copy)]
pub(crate) struct Node<'f> {
    pub kind: &'f NodeKind,
    pub partition: &'f PartitionFacts,
    pub select: Option<&'f SelectFacts>,
    /// How many the job may choose from.
    pub count: i64,
    /// How many of them its `--nodelist` names.
    pub named: i64,
    pub gpus: i64,
    /// Those of the types that the job accepts.
    pub usable_gpus: i64,
    pub quirks: Quirks,
}

impl<'f> Node<'f> {
    pub fn new(kind: &'f NodeKind, partition: &'f PartitionFacts, select: Option<&'f SelectFacts>) -> Self {
        let gpus = kind.gres.as_ref().map_or(0, |list| resources::count(list, "gpu"));
        let quirks = Quirks::default();
        Self { kind, partition, select, count: kind.count, named: 0, gpus, usable_gpus: gpus, quirks }
    }

    /// The same kind as the job can use it; `None` if it can use none of its nodes.
    pub fn for_job(mut self, wanted: &Wanted<'_>) -> Option<Self> {
        if wanted.features.is_some_and(|expression| !features::allows(expression, |name| self.has(name))) {
            return None;
        }
        let (offered, mut typed) = (self.kind.gres.as_deref().unwrap_or_default(), 0_i64);
        for (place, list) in wanted.resources.iter().enumerate() {
            // The list for each task also holds its CPUs and licences.
            let is_generic = |term: &resources::Term<'_>| term.name != "cpu" && !term.name.contains('/');
            for term in list.iter().flat_map(|list| resources::terms(list)).filter(is_generic) {
                let is_it = |own: &resources::Term<'_>| {
                    own.name == term.name && (term.model.is_none() || own.model == term.model)
                };
                let has =
                    resources::terms(offered).filter(is_it).fold(0, |sum, own| own.count.saturating_add(sum));
                // The count for the whole job, which is the second list's, may be made up on other nodes.
                if has < term.count && place != 1 {
                    return None;
                }
                if term.name == "gpu" && term.model.is_some() && term.count > 0 {
                    (typed, self.usable_gpus) =
                        (typed.saturating_add(has), typed.saturating_add(has).min(self.gpus));
                }
            }
        }
        let own =
            |list: Option<&Text>| list.zip(self.kind.names.as_ref()).map_or(0, |(a, b)| hosts::common(a, b));
        (self.count, self.named) = (self.count - own(wanted.excluded), own(wanted.required));
        (self.count > 0).then_some(self)
    }

    pub(super) fn without_packing(self) -> Self {
        Self { quirks: Quirks { packs: false, ..self.quirks }, ..self }
    }

    pub fn has(&self, feature: &str) -> bool {
        self.kind.features.as_ref().is_some_and(|own| names::split(own).any(|name| name == feature))
    }

    /// A setting of the partition, or else of the cluster.
    pub fn setting<T>(&self, of: impl Fn(&'f SizeSettings) -> Option<T>) -> Option<T> {
        of(&self.partition.sizes).or_else(|| of(&self.select?.sizes))
    }
}
