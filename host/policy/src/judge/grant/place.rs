//! Where a job may run: each listed partition, under its constraint or its preference, on each kind of node.

use smallvec::SmallVec;

use super::Grant;
use crate::allocation::{Fit, JobSize, Node, Quirks, Share, Span, Wanted, node_counts};
use crate::judge::{Draft, Evaluator, Judge, Refused};
use crate::syntax::{features, hosts, names, resources};
use crate::{Field, Text, UNLIMITED, Value};

/// The most reservations that a job may list.
const MAX_RESERVATIONS: usize = 64;

/// The work of fitting a job to one kind of node.
const STEPS_PER_KIND: usize = 40;

/// One kind of node in one partition.
pub(super) struct Place<'e> {
    /// The places of one group belong to one partition and constraint, so one allocation can mix them.
    pub group: usize,
    pub node: Option<Node<'e>>,
    /// The node counts to go by where the facts cannot tell them, or the job fits nowhere.
    pub estimate: Option<Span>,
    pub needs: Needs,
    /// All of its grant that does not depend on the job's size.
    pub grant: Grant<'e>,
}

/// What a job's host list, feature counts and resources for the whole job mean for its number of nodes.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    pub nodes: Span,
    /// How many of those it must get by name.
    pub named: i64,
    /// Whether it needs nodes of several kinds, so that none can be kept from it.
    pub is_mixed: bool,
}

pub(super) struct Places<'e> {
    pub job: Draft<'e>,
    pub size: JobSize,
    pub all: Vec<Place<'e>>,
    /// All that Slurm can grant the job as the rules left it.
    pub grants: Vec<Grant<'e>>,
    /// How many reservations it lists.
    pub reservations: usize,
}

impl<'e> Evaluator<'e> {
    /// The kinds of node in a partition that the job's constraint, resources and host lists allow.
    fn nodes_in(&mut self, partition: Option<&Text>, prefers: bool) -> (SmallVec<[Node<'e>; 4]>, Needs) {
        let (job, cluster) = (self.job, &*self.input.cluster);
        let wanted = Wanted {
            features: job.text(if prefers { Field::Prefer } else { Field::Features }),
            resources: Field::GPU_LISTS.map(|f| job.text(f)),
            required: job.text(Field::NodeList),
            excluded: job.text(Field::ExcludeNodes),
        };
        let (fewest, most) = wanted.features.map_or((0, 0), |features| features::counted_nodes(features));
        let shared_out = wanted.resources[1].iter().flat_map(|list| resources::terms(list));
        let most = shared_out.filter(|term| term.name != "gpu").map(|term| term.count).fold(most, i64::max);
        let mut needs = Needs { nodes: Span { low: fewest, high: most }, named: 0, is_mixed: fewest > 0 };
        let Some(facts) = partition.and_then(|name| cluster.partitions.get(name)) else {
            return (SmallVec::new(), needs);
        };

        let lists = wanted.resources.into_iter().chain([wanted.features]).flatten().map(|list| list.len());
        let hosts =
            [wanted.required, wanted.excluded].into_iter().flatten().map(|list| 12 * hosts::parts(list));
        if self
            .step_budget
            .spend(facts.nodes.len().saturating_mul(STEPS_PER_KIND + lists.chain(hosts).sum::<usize>()))
            .is_none()
        {
            return (SmallVec::new(), needs);
        }
        let kinds = facts.nodes.iter().map(|kind| Node::new(kind, facts, cluster.select.as_ref()));
        let mut nodes: SmallVec<[_; 4]> = kinds.filter_map(|node| node.for_job(&wanted)).collect();
        match wanted.required {
            // Slurm expands `feature{knl}` after the plugin has run.
            Some(list) if list.contains('{') => needs.nodes.high = UNLIMITED,
            Some(list) => {
                let named = hosts::count(list).map_or(0, |count| count.try_into().unwrap_or(UNLIMITED));
                let asked = job.get(Field::Nodes).and_then(Value::as_number);
                if asked.is_some_and(|asked| asked < named) && self.input.release.chooses_from_hosts() {
                    // With more hosts than nodes, it is a list to choose from.
                    nodes.retain(|node| node.named > 0 || node.kind.names.is_none());
                    nodes
                        .iter_mut()
                        .filter(|node| node.named > 0)
                        .for_each(|node| (node.count, node.named) = (node.named, 0));
                } else {
                    (needs.named, needs.nodes) = (named, needs.nodes.map(|nodes| nodes.max(named)));
                }
            }
            None => {}
        }
        (nodes, needs)
    }

    fn quirks(&self, size: &JobSize) -> SmallVec<[Quirks; 2]> {
        let cluster = &self.input.cluster;
        let listed = self.job.text(Field::Partition).into_iter().flat_map(|list| names::split(list));
        let facts: SmallVec<[_; 4]> = listed.filter_map(|name| cluster.partitions.get(name)).collect();
        Quirks::possible(size, &facts, cluster.select.as_ref(), self.input.release)
    }

    /// The job on each kind of node that it may get in a partition, with the node counts at which it can.
    pub(in crate::judge) fn fits_in(
        &mut self,
        partition: Option<&Text>,
        size: JobSize,
        prefers: bool,
    ) -> Fits<'e> {
        let (nodes, needs) = self.nodes_in(partition, prefers);
        fits(nodes.into_iter(), size, needs)
    }
}

type Fits<'e> = SmallVec<[(Fit<'e>, Option<Span>); 3]>;

fn fits<'e>(nodes: impl Iterator<Item = Node<'e>>, size: JobSize, needs: Needs) -> Fits<'e> {
    let fits: SmallVec<[_; 3]> = nodes.map(|node| Fit::new(size, node)).collect();
    let counts = node_counts(&fits, needs.nodes);
    let beside_the_named = |(fit, nodes): (&Fit<'e>, Option<Span>)| {
        let is_other = needs.named > 0 && fit.node.named == 0 && fit.node.kind.names.is_some();
        let low = if is_other { needs.named + 1 } else { 0 };
        (*fit, nodes.filter(|nodes| low <= nodes.high).map(|nodes| Span { low: low.max(nodes.low), ..nodes }))
    };
    fits.iter().zip(counts).map(beside_the_named).collect()
}

impl<'e> Judge<'e> {
    /// The places of the job as it stands.
    pub(super) fn places(&mut self) -> Result<Places<'e>, Refused> {
        let job = self.eval.job;
        let listed = job.text(Field::Reservation);
        let reservations = listed.map_or(1, |list| names::split(list).count().max(1));
        if reservations > MAX_RESERVATIONS {
            let message = format!("the job lists more than {MAX_RESERVATIONS} reservations");
            return Err(Refused::without_rule(message, Some(Field::Reservation)));
        }
        let size = self.eval.size_of(&job);
        let mut places = Places { job, size, all: Vec::new(), grants: Vec::new(), reservations };
        let choices = self.choices()?;
        let quirks = self.eval.quirks(&size);
        // If the job fits no node at all, a second pass judges it as if the nodes were large enough.
        for is_forced in [false, true] {
            places.all.clear();
            places.grants.clear();
            for choice in &choices {
                self.eval.choose(*choice);
                for quirks in &quirks {
                    self.add_places(&mut places, false, is_forced, *quirks);
                    if job.get(Field::Prefer).is_some() {
                        self.add_places(&mut places, true, is_forced, *quirks);
                    }
                }
            }
            if places.all.iter().any(|place| place.estimate.is_none())
                || !self.eval.input.cluster.describes_nodes()
            {
                break;
            }
        }
        self.check_step_budget().map(|()| places)
    }

    fn add_places(&mut self, places: &mut Places<'e>, prefers: bool, is_forced: bool, quirks: Quirks) {
        let (eval, group) = (&mut self.eval, places.all.len());
        let (ir, cluster) = (&eval.ir.grant, &*eval.input.cluster);
        let partition = eval.text(ir.partition);
        let is_default = places.job.get(Field::TimeLimit).is_none();
        let blank = Grant {
            place: group,
            choice: eval.choice,
            partition,
            fit: None,
            share: Share::of(Span::ANY),
            even: None,
            prefers,
            arch: None,
            named_arch: eval.value(ir.named_arch[usize::from(prefers)]),
            gpu_type: None,
            reservation: 0,
            default_time: if is_default { eval.value(ir.time_limit) } else { None },
        };
        let (mut nodes, needs) = eval.nodes_in(partition, prefers);
        let has_quirks = quirks != Quirks::default();
        if has_quirks && !nodes.iter().any(|node| quirks.all_matter(places.size, *node)) {
            return;
        }
        nodes.iter_mut().for_each(|node| node.quirks = quirks);
        let fits = fits(nodes.iter().copied(), places.size, needs);
        if fits.iter().any(|(_, counts)| counts.is_some()) {
            for (fit, counts) in fits {
                let grant = self.on_node(Grant { place: places.all.len(), ..blank }, &fit.node);
                places.all.push(Place { group, node: Some(fit.node), estimate: None, needs, grant });
                places.grants.extend(counts.map(|counts| Grant {
                    fit: Some(fit),
                    share: Share::of(counts),
                    ..grant
                }));
            }
            return;
        }
        let facts =
            partition.and_then(|name| cluster.partitions.get(name)).filter(|facts| !facts.nodes.is_empty());
        if has_quirks || prefers && facts.is_some() && !is_forced {
            return;
        }
        if let Some(facts) = facts.filter(|_| nodes.is_empty()) {
            nodes.extend(facts.nodes.iter().map(|kind| Node::new(kind, facts, cluster.select.as_ref())));
        }
        let [_, low, high] = ir.nodes.map(|end| eval.value(end).and_then(Value::as_number).unwrap_or(1));
        let estimate = Span { low, high };
        let nodes = nodes.into_iter().filter(|_| is_forced).map(Some);
        for node in nodes.chain((!is_forced || facts.is_none()).then_some(None)) {
            let grant = Grant { place: places.all.len(), ..blank };
            let grant = node.map_or(grant, |node| self.on_node(grant, &node));
            let fit = node.map(|node| Fit::new(places.size, node).unlimited());
            places.all.push(Place { group, node, estimate: Some(estimate), needs, grant });
            places.grants.push(Grant { fit, share: Share::of(estimate), ..grant });
        }
    }

    /// Fills in what a grant has from its kind of node.
    fn on_node(&mut self, mut grant: Grant<'e>, node: &Node<'e>) -> Grant<'e> {
        let (ir, eval) = (self.eval.ir, &mut self.eval);
        let mut own = ir.architectures.iter().filter(|name| node.has(name));
        grant.arch = match (grant.named_arch.and_then(Value::as_text), own.next(), own.next()) {
            (Some(named), ..) if node.has(named) || !grant.prefers && eval.names_its_arch() => {
                grant.named_arch
            }
            (_, Some(only), None) => Some(eval.step_budget.alloc(only.clone().into())),
            _ => None,
        };
        if node.gpus > 0 {
            let fit = Fit::new(eval.size_of(&eval.job), *node);
            let lists = Field::GPU_LISTS.into_iter().filter_map(|list| eval.job.text(list));
            let terms = lists.flat_map(|list| resources::terms(list));
            let mut gpus = terms.filter(|term| term.name == "gpu" && term.count > 0).peekable();
            let is_open = if gpus.peek().is_some() {
                gpus.any(|term| term.model.is_none())
            } else {
                fit.job.has_gpus()
            };
            let types = resources::models(node.kind.gres.as_deref().unwrap_or_default(), "gpu");
            grant.gpu_type = ((is_open || fit.whole.is_some()) && !types.is_empty())
                .then(|| eval.step_budget.alloc_new(types.into()));
        }
        grant
    }
}

impl Place<'_> {
    pub fn is_same_kind(&self, other: &Self) -> bool {
        self.node.zip(other.node).is_some_and(|(own, other)| own.kind.names == other.kind.names)
    }
}

impl<'e> Places<'e> {
    /// What Slurm can grant a job of another size in some of the places.
    pub fn grants_for(&self, size: JobSize, is_allowed: impl Fn(usize) -> bool) -> Vec<Grant<'e>> {
        let mut grants = Vec::new();
        for group in self.all.chunk_by(|a, b| a.group == b.group) {
            let allowed = || group.iter().filter(|place| is_allowed(place.grant.place));
            if let Some(estimate) = group[0].estimate {
                let is_as_asked = size.nodes == self.size.nodes;
                let (low, high) = (estimate.low.max(size.nodes.low), estimate.high.min(size.nodes.high));
                let nodes =
                    if is_as_asked { Some(estimate) } else { (low <= high).then_some(Span { low, high }) };
                grants.extend(allowed().filter_map(|place| {
                    let fit = place.node.map(|node| Fit::new(size, node).unlimited());
                    Some(Grant { fit, share: Share::of(nodes?), ..place.grant })
                }));
                continue;
            }
            let fits = fits(allowed().filter_map(|place| place.node), size, group[0].needs);
            grants.extend(allowed().zip(fits).filter_map(|(place, (fit, nodes))| {
                Some(Grant { fit: Some(fit), share: Share::of(nodes?), ..place.grant })
            }));
        }
        grants
    }

    /// The groups that a job must keep, which are those of its constraint: a preference may go unmet.
    pub fn groups(&self) -> impl Iterator<Item = usize> {
        let firsts = self.all.iter().filter(|place| place.group == place.grant.place && !place.grant.prefers);
        firsts.map(|place| place.group)
    }

    /// The fewest nodes with which the job can run in every partition that it lists; `None` if there is no such count.
    pub fn fewest_everywhere(&self, grants: &[Grant<'e>]) -> Option<i64> {
        let in_group = |group| grants.iter().filter(move |grant| self.all[grant.place].group == group);
        self.groups().try_fold(1, |most, group| {
            Some(in_group(group).map(|grant| grant.share.nodes.low).min()?.max(most))
        })
    }
}
