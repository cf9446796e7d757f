//! The allocation that Slurm chooses, as unknowns.
//!
//! The evaluator accepts a job only if the rules come out alike for every allocation that it leaves Slurm. So the
//! formulas run the rules on one of those, whichever it may be, and what is proved holds for the job that starts. Each
//! part of it is an unknown function of the job's options, held within what the options allow. The bounds that the
//! evaluator writes need no formulas: all that they do is rule out the allocations for which the rules here refuse
//! the job, or take it another way.

use std::collections::BTreeSet;

use jobweir_policy::hardware::OverSubscribe;
use jobweir_policy::ir::{
    Arithmetic, Assignment, Choices, Effect, Expr, Granted, Id, Ir, Measure, Rule, Size, Stage,
};
use jobweir_policy::syntax::resources;
use jobweir_policy::{ClusterFacts, Field, Kind, Storage, Trait, UNLIMITED, Value};

use super::frame::Frame;
use super::{World, fields_read};
use crate::logic::{Bit, Domain, Operation, Sort, Term};

/// The fields that decide a job's partition and its default time.
const PLACING: [Field; 4] = [Field::Partition, Field::Qos, Field::Account, Field::Reservation];

/// The fields that an allocation is a function of.
pub struct Causes {
    /// These count as the user asked for them. Whatever the rules make of them, all rules get the same nodes.
    asked: Vec<Field>,
    /// These count as they stand, since what is written to them counts as asked from then on.
    persistent: Vec<Field>,
    /// These count as they stand too, but only for what the job gets on its nodes: a rule sees the CPUs and the
    /// memory that earlier ones have written.
    sizes: Vec<Field>,
    /// Whether every accepted job ends up in one partition, however many it listed.
    is_always_moved: bool,
    /// Whether some rule writes the partition.
    may_be_moved: bool,
    /// Whether a job's default time can be another in the end than when a rule saw it.
    moves_default_times: bool,
}

/// Whether every queue names one partition, and nothing lets a job past the queues or moves it afterwards.
fn always_moves(ir: &Ir) -> bool {
    let rules = |stage| &ir.rules[ir.stage(stage)];
    let names_one = |write: &Assignment| {
        let is_one = |name: &Value| name.as_text().is_some_and(|name| !name.contains(','));
        write.when == Id::TRUE
            && matches!(ir.expression(write.value), Expr::Constant(Some(name)) if is_one(name))
    };
    let moves = |queue: &Rule| {
        let last =
            queue.actions.iter().rfind(|action| ir.written_by(&action.effect).contains(&Field::Partition));
        matches!(last.map(|action| &action.effect), Some(Effect::Write { assignments, .. }) if assignments.iter().all(names_one))
    };
    rules(Stage::Exempt).is_empty()
        && !rules(Stage::Queue).is_empty()
        && rules(Stage::Queue).iter().all(moves)
        && rules(Stage::Postprocess)
            .iter()
            .flat_map(|rule| ir.written_in(rule))
            .all(|field| field != Field::Partition)
}

impl Causes {
    pub fn new(irs: &[&Ir], facts: &ClusterFacts, matter: &BTreeSet<Field>) -> Self {
        let (mut judged, mut persistent) = (BTreeSet::new(), BTreeSet::new());
        for ir in irs {
            let rules = || ir.rules.iter().filter(|rule| !rule.is_precheck);
            let calls = ir.calls.iter().flat_map(|call| call.operands());
            judged.extend(fields_read(ir, rules().flat_map(Rule::operands).chain(calls)));
            judged.extend(ir.written().chain(hidden_sizes(ir, facts)));
            let persists = |rule: &&Rule| rule.criteria.iter().any(|set| set.is_persistent != Id::FALSE);
            persistent.extend(rules().filter(persists).flat_map(|rule| ir.written_in(rule)));
        }
        let kept = matter
            .iter()
            .copied()
            .filter(|field| field.row().storage != Storage::Transient && judged.contains(field));
        let (mut persistent, asked): (Vec<_>, Vec<_>) = kept.partition(|field| persistent.contains(field));
        persistent.retain(|field| field.is(Trait::Size) || PLACING.contains(field));
        let is_size = |field: &Field| {
            field.is(Trait::Size) && (!field.kind().is_text() || field.kind() == Kind::Resources)
        };
        let is_written = |field: &Field| {
            irs.iter().any(|ir| {
                ir.written().any(|written| written == *field || written.row().alternatives.contains(field))
            })
        };
        let sizes = asked.iter().copied().filter(is_size).filter(is_written).collect();
        Self {
            asked,
            persistent,
            sizes,
            is_always_moved: irs.iter().all(|ir| always_moves(ir)),
            may_be_moved: irs.iter().any(|ir| ir.written().any(|field| field == Field::Partition)),
            moves_default_times: moves_default_times(irs, facts),
        }
    }
}

/// The options that bear on a policy's sizes only through the cluster's nodes.
pub fn hidden_sizes(ir: &Ir, facts: &ClusterFacts) -> impl Iterator<Item = Field> + use<> {
    let is_sized = facts.describes_nodes() && ir.grant.all.overlaps(Choices::NODES.and(Choices::LEAST));
    Field::having(Trait::Size).chain([Field::Partition]).filter(move |_| is_sized)
}

impl World<'_> {
    /// Adds a preference for examples in which this bit does not hold, and returns the bit.
    fn prefer_not(&self, bit: Bit) -> Bit {
        self.plain_grants.borrow_mut().insert(!bit);
        bit
    }
}

fn moves_default_times(irs: &[&Ir], facts: &ClusterFacts) -> bool {
    let by_partition = facts.partitions.values().any(|facts| facts.default_time.or(facts.max_time).is_some());
    let by_qos = facts.qos.values().any(|facts| facts.max_wall.is_some());
    let moves = |field| match field {
        Field::Partition | Field::Reservation => by_partition || by_qos,
        field => by_qos && PLACING.contains(&field),
    };
    irs.iter().any(|ir| ir.written().any(moves))
}

impl Frame<'_> {
    pub(super) fn granted(&mut self, what: Granted, estimate: Id) -> Term {
        let (logic, world) = (self.logic, self.world);
        let has_nodes = world.facts.describes_nodes();
        let estimate = self.value(estimate);
        match what {
            Granted::Size(Size::Nodes, measure) if measure != Measure::Least => self.nodes(estimate),
            Granted::Prefers => self.departs(what).into(),
            Granted::Reservation => {
                let is_a_list = logic.all([logic.is_set(estimate), logic.matches(",", logic.text(estimate))]);
                let one = Sort::Text(Domain { is_never_empty: true, is_one_name: true, ..Domain::default() });
                logic.choose(world.prefer_not(is_a_list), self.chosen("reservation", one), estimate)
            }
            Granted::DefaultTime if world.survey.causes.moves_default_times && !self.is_final => {
                logic.choose(self.departs(what), self.default_time(), estimate)
            }
            Granted::DefaultTime => estimate,
            _ if !has_nodes => estimate,
            Granted::Size(size, _) => self.size(what, size, estimate),
            Granted::Exclusive => logic
                .any([estimate.holds(), logic.all([self.may_get_whole_nodes(), self.departs(what)])])
                .into(),
            Granted::Arch => {
                let is_open = !self.names_every_nodes_arch();
                let any =
                    self.one_of("arch", self.ir.architectures.iter().map(ToString::to_string).collect());
                logic.choose(logic.all([is_open, self.departs(what)]), any, estimate)
            }
            Granted::GpuType => {
                let kinds = world.facts.partitions.values().flat_map(|facts| &facts.nodes);
                let types = kinds.filter_map(|kind| Some(resources::models(kind.gres.as_ref()?, "gpu")));
                let any = self.one_of("GPU type", types.filter(|types| !types.is_empty()).collect());
                logic.choose(self.departs(what), any, estimate)
            }
        }
    }

    /// A part of the allocation that is the same for all rules.
    fn chosen(&self, part: &str, sort: Sort) -> Term {
        self.function(part, self.world.facts.describes_nodes().then(|| self.own_partition()), sort)
    }

    /// A part that follows the job's size as it stands.
    fn sized(&self, part: &str, sort: Sort) -> Term {
        let (logic, job) = (self.logic, &self.job);
        let sizes = self.world.survey.causes.sizes.iter().map(|field| match field.kind() {
            Kind::Resources => logic.count(logic.text(job[*field]), "gpu"),
            _ => job[*field],
        });
        self.function(part, sizes.chain([self.own_partition()]), sort)
    }

    fn function(&self, part: &str, more: impl IntoIterator<Item = Term>, sort: Sort) -> Term {
        let (logic, Causes { asked, persistent, .. }) = (self.logic, &self.world.survey.causes);
        let causes = asked
            .iter()
            .map(|field| self.asked[*field])
            .chain(persistent.iter().map(|field| self.job[*field]));
        let causes = Vec::from_iter(causes.map(|term| logic.atoms(term)));
        // Jobs are numbered, so that the solver finds out only once, and not for each part, that two are alike.
        let job = logic.apply(
            Operation::Unknown("job".into()),
            &causes,
            Sort::Bits { width: 10, is_signed: false },
        );
        let operands =
            Vec::from_iter([job].into_iter().chain(more.into_iter().map(|term| logic.atoms(term))));
        logic.apply(Operation::Unknown(format!("granted {part}").into()), &operands, sort)
    }

    /// Each partition of `-p a,b` has an allocation of its own, unless the rules put one partition in their place.
    fn own_partition(&self) -> Term {
        let is_listed = self.lists_partitions(self.asked[Field::Partition]);
        let is_own = || self.logic.all([is_listed, !self.is_moved()]);
        if is_listed == Bit::FALSE { Term::None } else { self.logic.only_if(is_own(), self.choice[0]) }
    }

    fn lists_partitions(&self, list: Term) -> Bit {
        let logic = self.logic;
        logic.any(logic.members(logic.text(list)).into_iter().skip(1).map(|(is_listed, _)| is_listed))
    }

    /// Whether the rules will leave the job one partition. [`Self::is_possible`] holds it to that.
    fn is_moved(&self) -> Bit {
        if self.world.survey.causes.is_always_moved {
            return Bit::TRUE;
        }
        if self.world.survey.causes.may_be_moved {
            self.function("move", [], Sort::Flag).holds()
        } else {
            Bit::FALSE
        }
    }

    /// Whether Slurm gives the job something else than its options suggest.
    fn departs(&self, what: Granted) -> Bit {
        let part = format!("other {what:?}");
        let departs = match what {
            Granted::Size(size, _) if size != Size::Nodes => self.sized(&part, Sort::Flag),
            Granted::GpuType => self.sized(&part, Sort::Flag),
            Granted::DefaultTime => self.function(&part, [self.own_partition()], Sort::Flag),
            _ => self.chosen(&part, Sort::Flag),
        };
        self.world.prefer_not(departs.holds())
    }

    fn one_of(&self, part: &str, names: BTreeSet<String>) -> Term {
        let logic = self.logic;
        let is_it = |name: &str| self.chosen(&format!("{part} {name}"), Sort::Flag).holds();
        logic.first_of(names.into_iter().map(|name| (is_it(&name), logic.constant(name))), Term::None)
    }

    fn default_time(&self) -> Term {
        let part = |name, sort| self.function(name, [self.own_partition()], sort);
        self.logic.choose(
            part("unlimited time", Sort::Flag).holds(),
            self.logic.number(UNLIMITED),
            part("time", Sort::COUNT),
        )
    }

    fn within(&self, number: Term, low: Term, high: Term) -> Term {
        let logic = self.logic;
        logic.arithmetic(logic.arithmetic(number, Arithmetic::Min, high), Arithmetic::Max, low)
    }

    /// Any count from the fewest to the most that the options allow, whichever partition the job ends up in.
    fn nodes(&mut self, estimate: Term) -> Term {
        let (logic, world) = (self.logic, self.world);
        let [fewest, most] = self.ir.grant.nodes_anywhere.map(|end| self.value(end));
        let mut nodes = fewest;
        if fewest != most {
            let number = self.chosen("nodes", Sort::COUNT);
            nodes = self.within(number, fewest, most);
        }
        if world.facts.describes_nodes() || self.ir.knows_node_cpus(world.facts) {
            let [asked, up_to, is_resized] =
                [Field::Nodes, Field::NodesUpTo, Field::Resized].map(|field| self.job[field]);
            let has_large_tasks = logic.any(
                [Field::CpusPerTask, Field::CpusPerGpu, Field::CpusAtLeast]
                    .map(|field| logic.is_set(self.job[field])),
            );
            let is_unbounded = logic.any([has_large_tasks, world.facts.describes_nodes().into()]);
            let is_open = logic.any([is_resized.holds(), logic.all([is_unbounded, !logic.is_set(up_to)])]);
            let number = self.chosen("more nodes", Sort::COUNT);
            let lowest =
                if world.facts.describes_nodes() { logic.or_else(asked, logic.number(1)) } else { fewest };
            let more = logic.arithmetic(number, Arithmetic::Max, lowest);
            let departs = self.departs(Granted::Size(Size::Nodes, Measure::Bound));
            nodes = logic.choose(logic.all([is_open, departs]), more, nodes);
        }
        world.prefer_not(!logic.equal(nodes, estimate));
        nodes
    }

    fn size(&mut self, what: Granted, size: Size, estimate: Term) -> Term {
        let logic = self.logic;
        let mut other = self.sized(&format!("{what:?}"), Sort::Bits { width: 48, is_signed: false });
        let mut departs = self.departs(what);
        match size {
            Size::CpusPerNode | Size::GpusPerNode if what != Granted::Size(size, Measure::Least) => {
                let total = self.value(self.ir.grant.totals[if size == Size::CpusPerNode { 2 } else { 3 }]);
                other = logic.arithmetic(other, Arithmetic::Min, total);
            }
            Size::MemoryPerNode => {
                let asked = self.job[Field::Memory];
                departs = logic.all([departs, logic.any([!logic.is_set(asked), logic.is_unlimited(asked)])]);
            }
            Size::NodeCpus => other = logic.arithmetic(other, Arithmetic::Max, logic.number(1)),
            _ => {}
        }
        logic.choose(departs, other, estimate)
    }

    fn may_get_whole_nodes(&self) -> Bit {
        let (logic, facts) = (self.logic, self.world.facts);
        let is_linear =
            facts.select.as_ref().is_some_and(|select| select.select_type.as_deref() == Some("linear"));
        let is_whole = is_linear
            || facts.partitions.values().any(|facts| facts.over_subscribe == OverSubscribe::Exclusive);
        logic.any([
            is_whole.into(),
            logic.is_set(self.job[Field::CoreSpec]),
            logic.is_set(self.job[Field::ThreadSpec]),
        ])
    }

    /// Whether the constraint in force demands an architecture of every node, and not of some, as `knl*4` does.
    fn names_every_nodes_arch(&self) -> Bit {
        let (logic, prefer) = (self.logic, self.job[Field::Prefer]);
        let prefers = logic.all([logic.is_set(prefer), self.departs(Granted::Prefers)]);
        let features = logic.choose(prefers, prefer, self.job[Field::Features]);
        let demands =
            self.ir.architectures.iter().map(|name| logic.demands(logic.text(features), name, true));
        logic.all([logic.is_set(features), logic.any(demands)])
    }

    /// Whether a job that matches `exempt` at this allocation does so at all others too.
    pub(super) fn is_surely_exempt(&mut self, rule: &Rule) -> Bit {
        let (logic, ir) = (self.logic, self.ir);
        let reads = |choices| rule.criteria_tests().any(|test| ir.choices(test.holds).overlaps(choices));
        let mut is_open = Vec::new();
        if reads(Choices::NODES) {
            let [_, low, most] = ir.grant.nodes.map(|end| self.value(end));
            is_open.extend([!logic.equal(low, most), self.world.facts.describes_nodes().into()]);
        }
        is_open.extend(reads(Choices::PREFER).then(|| logic.is_set(self.job[Field::Prefer])));
        let listed = self.job[Field::Reservation];
        is_open.extend(
            reads(Choices::RESERVATION)
                .then(|| logic.all([logic.is_set(listed), logic.matches(",", logic.text(listed))])),
        );
        match logic.any(is_open) {
            Bit::FALSE => Bit::TRUE,
            is_open => !logic.all([is_open, self.world.prefer_not(self.chosen("doubt", Sort::Flag).holds())]),
        }
    }

    /// For the job as the rules left it: whether the unknowns agree with where it has ended up.
    pub(super) fn is_possible(&mut self) -> Bit {
        let (logic, world, grant) = (self.logic, self.world, &self.ir.grant);
        let mut agrees = Vec::new();
        if !self.is_final {
            return Bit::TRUE;
        }
        if self.is_moved() != Bit::FALSE {
            agrees.push(logic.any([
                self.lists_partitions(self.job[Field::Partition]),
                self.is_moved(),
                !self.lists_partitions(self.asked[Field::Partition]),
            ]));
        }
        if world.survey.causes.moves_default_times && grant.all.overlaps(Choices::TIME) {
            let (judged, real) = (self.default_time(), self.value(grant.time_limit));
            let is_real = logic.all([self.departs(Granted::DefaultTime), logic.equal(judged, real)]);
            agrees.push(logic.any([logic.is_set(self.job[Field::TimeLimit]), is_real]));
        }
        logic.all(agrees)
    }
}
