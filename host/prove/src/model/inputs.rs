//! What Slurm can deliver: the unknowns of a request, and what would make an example of them natural.

use jobweir_policy::ir::{Count, Id, Ir};
use jobweir_policy::syntax::hosts;
use jobweir_policy::{Access, Field, Kind, Storage, Text, Trait, UNLIMITED, buffers};

use super::{CHOICES, Job, World};
use crate::logic::{Bit, Domain, Term};

/// The highest count of a field whose row sets no limit.
const LARGEST_COUNT: i64 = u32::MAX as i64;

/// The end of the year 9999, in Unix seconds.
const LATEST_DEADLINE: i64 = 253_402_207_200;

/// The fields that an example should use first, the best last.
const PREFERRED_FIELDS: [Field; 9] = [
    Field::Tasks,
    Field::Gres,
    Field::Account,
    Field::Partition,
    Field::Features,
    Field::TimeLimit,
    Field::CpusPerTask,
    Field::Qos,
    Field::Nodes,
];

/// Where a job's fields come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Submission,
    Update,
    /// Any number of earlier calls.
    History,
}

/// What one call carries.
#[derive(Clone)]
pub struct Request {
    pub job: Job,
    /// Whether it names each field, be it only to clear it.
    pub carries: Vec<Bit>,
}

impl Origin {
    fn gives(self, field: Field) -> bool {
        let row = field.row();
        match self {
            _ if row.storage == Storage::Transient => self == Self::History && super::is_filled(field),
            // A witness is one job, so proofs are of jobs that stand alone or come first.
            _ if matches!(field, Field::LaterComponent | Field::FirstLicenses) => false,
            // It comes as a part of `Array`.
            Self::Submission if field == Field::ArrayThrottle => false,
            Self::Submission => !row.option.is_empty() || field.is(Trait::Buffer) || field.is(Trait::Command),
            Self::Update => {
                (!row.key.is_empty() || row.access == Access::Submission) && !field.is(Trait::NoUpdate)
            }
            Self::History => true,
        }
    }
}

impl World<'_> {
    /// The same world, in which nobody gives the options that only feed derived values and make them expensive.
    pub fn without_rare_options(mut self) -> Self {
        self.withholds_rare_options = true;
        self
    }

    /// An unknown user, who is called `filler` in an example if the name does not matter.
    pub fn person(&self, filler: &str) -> Term {
        let domain = Domain { is_never_empty: true, is_one_name: true, ..Domain::default() };
        let mut fillers = [filler, "dana", "erin"].into_iter();
        let unknown_to_the_facts =
            fillers.find(|name| !self.facts.users.contains_key(*name)).unwrap_or("stranger");
        self.logic.any_text(domain, Kind::Text, unknown_to_the_facts).into()
    }

    pub(super) fn variable(&self, name: &Text) -> Term {
        let logic = &self.logic;
        let any = || {
            logic.only_if(
                logic.free(),
                logic.any_text(Domain { is_never_empty: true, ..Domain::default() }, Kind::Text, "1").into(),
            )
        };
        *self.variables.borrow_mut().entry(name.clone()).or_insert_with(any)
    }

    /// How many other jobs a count has under a key. Nothing is known of that, but that equal keys have equal figures.
    pub(super) fn others(&self, ir: &Ir, own: &Count, key: Term) -> Term {
        let (logic, mut known, count) = (&self.logic, self.counts.borrow_mut(), &own.rule.label);
        let differs = |other: &&Ir| {
            let is_alike = |it: &Count| {
                let reads_tables = own.identity.contains("Table")
                    || own.identity.contains("Holds")
                    || own.identity.contains('$');
                (&it.identity, it.state, it.within) == (&own.identity, own.state, own.within)
                    && (!reads_tables || other.tables == ir.tables)
            };
            other.counts.iter().any(|it| it.rule.label == *count && !is_alike(it))
        };
        if self.irs.iter().any(differs) {
            logic.mark_incomplete("the policies have a count of the same name that counts other jobs");
        }
        let earlier = Vec::from_iter(known.iter().filter(|(name, ..)| name == count));
        if let Some((.., figure)) = earlier.iter().find(|(_, own, _)| *own == key) {
            return *figure;
        }
        let alike = earlier.iter().map(|(_, own, figure)| (logic.alike(*own, key), *figure));
        let figure = logic.first_of(alike, logic.any_number(0..=LARGEST_COUNT));
        known.push((count.clone(), key, figure));
        figure
    }

    pub fn request(&self, origin: Origin) -> Request {
        let logic = &self.logic;
        let sends_both_ends = self.facts.release.unwrap_or_default().sends_both_ends_of_nodes();
        // An option that the release lacks may still be a rule's write.
        let exists = |field: Field, origin| {
            origin == Origin::History || self.facts.release.is_none_or(field.row().exists_in)
        };
        let mut request = Request { job: Job::empty(), carries: vec![Bit::FALSE; Field::stored().count()] };
        for field in self.fields.iter().copied().filter(|field| {
            origin.gives(*field)
                && exists(*field, origin)
                && !(self.withholds_rare_options && field.is(Trait::Rare))
        }) {
            let is_given = match (field, origin) {
                (Field::Name | Field::WorkDir, Origin::Submission) => Bit::TRUE,
                (Field::NodesUpTo, Origin::Update) if sends_both_ends => {
                    request.carries[Field::Nodes as usize]
                }
                _ => logic.free(),
            };
            let can_be_cleared =
                field.kind().is_text() || field == Field::Hold || field.normal(Some(&0.into())).is_none();
            let is_cleared =
                if origin == Origin::Update && can_be_cleared { logic.free() } else { Bit::FALSE };
            request.job[field] =
                logic.only_if(logic.all([is_given, !is_cleared]), self.any_value(field, origin));
            request.carries[field as usize] = is_given;
        }
        self.constrain(&request.job, origin);
        request
    }

    fn constrain(&self, job: &Job, origin: Origin) {
        let logic = &self.logic;
        let is_set = |field| logic.is_set(job[field]);
        for field in Field::stored() {
            logic.assert(!logic.all([
                is_set(field),
                logic.any(field.row().alternatives.iter().map(|other| is_set(*other))),
            ]));
        }
        // Every part of a buffer comes from a directive, and every size has a pool.
        let sizes = [Field::JobBufferCapacity, Field::PersistentBufferCapacity, Field::BufferSwap];
        let (has_size, has_pool) = (logic.any(sizes.map(is_set)), is_set(Field::BufferPool));
        logic.assert(
            logic.implies(logic.any(Field::having(Trait::Buffer).map(is_set)), is_set(Field::BurstBuffer)),
        );
        logic.assert(logic.all([logic.implies(has_size, has_pool), logic.implies(has_pool, has_size)]));
        if origin != Origin::History {
            let is_a_range =
                logic.all([is_set(Field::Nodes), !logic.less(job[Field::NodesUpTo], job[Field::Nodes])]);
            logic.assert(logic.implies(is_set(Field::NodesUpTo), is_a_range));

            logic.assert(!logic.all([
                is_set(Field::Interactive),
                logic.any([Field::Arguments, Field::ArgumentCount].map(is_set)),
            ]));
        }
    }

    /// Whether a value may be a rule's persistent write, and so need not be one that a user can give.
    fn may_be_written(&self, field: Field, origin: Origin) -> bool {
        let writes = |ir: &&Ir| {
            let persistent =
                ir.rules.iter().filter(|rule| rule.criteria.iter().any(|set| set.is_persistent != Id::FALSE));
            persistent.flat_map(|rule| ir.written_in(rule)).any(|written| written == field)
        };
        origin == Origin::History && self.irs.iter().any(writes)
    }

    /// Any value that a field can have.
    pub fn any_value(&self, field: Field, origin: Origin) -> Term {
        let (logic, row) = (&self.logic, field.row());
        match row.kind {
            Kind::Flag if field.is(Trait::Switch) => Bit::TRUE.into(),
            Kind::Flag => logic.free().into(),
            _ if field == Field::ExclusiveMode => {
                let has_topo = self.facts.release.unwrap_or_default().has_exclusive_topo();
                let others = ["mcs"].into_iter().chain(has_topo.then_some("topo"));
                others.fold(logic.constant("user"), |rest, mode| {
                    logic.choose(logic.free(), logic.constant(mode), rest)
                })
            }
            kind if kind.is_number() => {
                let (low, high) = (*row.range.start(), *row.range.end());
                let largest = if kind == Kind::Moment { LATEST_DEADLINE } else { LARGEST_COUNT };
                let high = if high >= UNLIMITED - 1 { largest } else { high };
                let is_size =
                    matches!(field, Field::Nodes | Field::NodesUpTo) && !self.may_be_written(field, origin);
                let low = if low == i64::MIN || is_size { 1 } else { low };
                let number = logic.any_number(low..=high);
                if field.fits(&UNLIMITED.into()) {
                    logic.choose(logic.free(), logic.number(UNLIMITED), number)
                } else {
                    number
                }
            }
            _ => self.any_text(field, origin),
        }
    }

    pub(super) fn any_text(&self, field: Field, origin: Origin) -> Term {
        let (logic, row) = (&self.logic, field.row());
        let domain = Domain {
            is_never_empty: true,
            is_lower_case: field.is(Trait::Folded),
            is_one_name: row.kind == Kind::Choice
                || field == Field::FilledAccount
                || (field == Field::Account && !self.may_be_written(field, origin)),
            is_absolute: origin == Origin::Submission && row.kind == Kind::Path,
            is_several: false,
        };
        let filler = match (field, row.kind) {
            (_, Kind::Path) if field != Field::WorkDir => "/home/project/log",
            (Field::BufferPool, _) => buffers::DEFAULT_POOL,
            (_, Kind::Hosts) => "node1",
            (_, Kind::Resources) if field != Field::Licenses => "gpu:1",
            _ => row.example,
        };
        let one = || logic.any_text(domain, row.kind, filler);
        let capacity =
            CHOICES.iter().position(|choice| *choice == field).map_or(1, |list| self.capacity[list]);
        let names: Vec<_> = std::iter::repeat_with(one).take(capacity).collect();
        match capacity {
            1 => names[0].into(),
            _ => logic.choose(logic.free(), logic.several(&names, domain).into(), names[0].into()),
        }
    }

    /// Preferences that a request has at most three options, at most two and at most one, and clears none.
    pub fn prefer_short(&self, request: &Request) -> Vec<Bit> {
        let logic = &self.logic;
        let options = || {
            Field::stored()
                .filter(|field| *field != Field::NodesUpTo && request.carries[*field as usize] != Bit::TRUE)
        };
        let too_many = logic.more_than(options().map(|field| request.carries[field as usize]), 3);
        let clears = logic
            .any(options().map(|field| {
                logic.all([request.carries[field as usize], !logic.is_set(request.job[field])])
            }));
        too_many.into_iter().rev().chain([clears]).map(|bit| !bit).collect()
    }

    /// For each option, a preference that the request lacks it. Those that matter least come last.
    pub fn prefer_few_options(&self, request: &Request) -> Vec<Bit> {
        let others = self
            .fields
            .iter()
            .rev()
            .filter(|field| !PREFERRED_FIELDS.contains(field) && field.row().upper_end.is_none());
        let fields = others.chain(&PREFERRED_FIELDS).filter(|field| **field != Field::NodesUpTo);
        fields.map(|field| !request.carries[*field as usize]).collect()
    }

    /// Preferences that sbatch would deliver the request as it is, and that its numbers are small.
    pub fn prefer_plain(&self, request: &Request) -> Vec<Bit> {
        let (logic, job) = (&self.logic, &request.job);
        let is_set = |field| logic.is_set(job[field]);
        let mut preferences = vec![
            !logic.less(job[Field::Tasks], job[Field::Nodes]),
            logic.implies(is_set(Field::Nodes), is_set(Field::NodesUpTo)),
            !logic.less(job[Field::Nodes], job[Field::NodesUpTo]),
            !logic.less(job[Field::TimeLimit], job[Field::TimeMin]),
            !logic.all([is_set(Field::CpusPerTask), is_set(Field::CpusPerGpu)]),
            !logic.all([is_set(Field::Tasks), is_set(Field::TasksPerNode)]),
            !logic.less(logic.number(hosts::LIMIT as i64), job[Field::Nodes]),
        ];
        let numbers: Vec<_> =
            Field::stored().filter(|field| field.kind().is_number()).map(|field| job[field]).collect();
        preferences.extend(numbers.iter().map(|number| !logic.less(*number, logic.number(0))));
        preferences.extend(logic.smallness(&numbers));
        preferences
    }
}
