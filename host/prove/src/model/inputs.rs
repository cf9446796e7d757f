//! What Slurm can deliver: the unknowns of a request, and what would make an example of them natural.

use jobweir_policy::syntax::hosts;
use jobweir_policy::{Access, Field, Kept, Kind, Text, UNLIMITED};

use super::{CHOICES, Job, World};
use crate::logic::{Bit, Domain, Term};

/// The highest count of a field whose row sets no limit.
const LARGEST_COUNT: i64 = u32::MAX as i64;

/// The fields that an example should use first, the best last.
const FAVOURITES: [Field; 9] = [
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
            _ if row.kept == Kept::Passing => false,
            Self::Submission => {
                !row.option.is_empty()
                    || matches!(field, Field::Interactive | Field::Arguments | Field::ArgumentCount)
            }
            // scontrol takes `SiteFactor=`, but it never reaches a plugin.
            Self::Update => {
                !row.key.is_empty() && row.access != Access::Submission && field != Field::SiteFactor
            }
            Self::History => true,
        }
    }
}

impl World<'_> {
    /// Anyone.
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

    pub fn request(&self, origin: Origin) -> Request {
        let logic = &self.logic;
        let mut request = Request { job: Job::empty(), carries: vec![Bit::FALSE; Field::stored().count()] };
        for field in self.fields.iter().copied().filter(|field| origin.gives(*field)) {
            let is_always_set = origin != Origin::Update && matches!(field, Field::Name | Field::WorkDir);
            let is_given =
                if is_always_set && origin == Origin::Submission { Bit::TRUE } else { logic.free() };
            let is_cleared =
                if origin == Origin::Update && field.kind().is_text() { logic.free() } else { Bit::FALSE };
            let is_absolute = origin == Origin::Submission || field == Field::WorkDir;
            request.job[field] =
                logic.only_if(logic.all([is_given, !is_cleared]), self.any_value(field, is_absolute));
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

    /// Any value that a field can have.
    pub fn any_value(&self, field: Field, is_absolute: bool) -> Term {
        let (logic, row) = (&self.logic, field.row());
        match row.kind {
            Kind::Flag if field.is_switch() => Bit::TRUE.into(),
            Kind::Flag => logic.free().into(),
            kind if kind.is_number() => {
                let (low, high) = (*row.range.start(), *row.range.end());
                let low =
                    if low == i64::MIN || matches!(field, Field::Nodes | Field::NodesUpTo) { 1 } else { low };
                let number = logic.any_number(low..=if high >= UNLIMITED - 1 { LARGEST_COUNT } else { high });
                if field.fits(&UNLIMITED.into()) {
                    logic.choose(logic.free(), logic.number(UNLIMITED), number)
                } else {
                    number
                }
            }
            _ => self.any_text(field, is_absolute),
        }
    }

    pub(super) fn any_text(&self, field: Field, is_absolute: bool) -> Term {
        let (logic, row) = (&self.logic, field.row());
        let domain = Domain {
            is_never_empty: true,
            is_lower_case: row.folded,
            is_one_name: row.kind == Kind::Choice || field == Field::Account,
            is_absolute: is_absolute && row.kind == Kind::Path,
            is_several: false,
        };
        let filler = match (field, row.kind) {
            (Field::WorkDir, _) => "/home/project",
            (_, Kind::Path) => "/home/project/log",
            (Field::Array, _) => "1-10",
            (Field::Dependency, _) => "singleton",
            (Field::Script, _) => "true",
            (_, Kind::Hosts) => "node1",
            (_, Kind::Resources) if field != Field::Licenses => "gpu:1",
            _ => "other",
        };
        let one = || logic.any_text(domain, row.kind, filler);
        let room = CHOICES.iter().position(|choice| *choice == field).map_or(1, |list| self.room[list]);
        let names: Vec<_> = std::iter::repeat_with(one).take(room).collect();
        match room {
            1 => names[0].into(),
            _ => logic.choose(logic.free(), logic.several(&names, domain).into(), names[0].into()),
        }
    }

    /// That a request uses few options. The wishes that matter least come last.
    pub fn wish_for_few(&self, request: &Request) -> Vec<Bit> {
        let others = self
            .fields
            .iter()
            .rev()
            .filter(|field| !FAVOURITES.contains(field) && field.row().upper_end.is_none());
        let fields = others.chain(&FAVOURITES).filter(|field| **field != Field::NodesUpTo);
        fields.map(|field| !request.carries[*field as usize]).collect()
    }

    /// That sbatch would deliver the request as it is, and that its numbers are small.
    pub fn wish_for_plain(&self, request: &Request) -> Vec<Bit> {
        let (logic, job) = (&self.logic, &request.job);
        let is_set = |field| logic.is_set(job[field]);
        let mut wishes = vec![
            !logic.less(job[Field::Tasks], job[Field::Nodes]),
            logic.implies(is_set(Field::Nodes), is_set(Field::NodesUpTo)),
            !logic.less(job[Field::Nodes], job[Field::NodesUpTo]),
            !logic.less(job[Field::TimeLimit], job[Field::TimeMin]),
            !logic.all([is_set(Field::CpusPerTask), is_set(Field::CpusPerGpu)]),
            !logic.all([is_set(Field::Tasks), is_set(Field::TasksPerNode)]),
            !logic.less(logic.number(hosts::LIMIT as i64), job[Field::Nodes]),
        ];
        let resources =
            Field::stored().filter(|field| field.kind() == Kind::Resources && *field != Field::Licenses);
        let counts: Vec<_> = resources.map(|field| logic.count(logic.text(job[field]), "gpu")).collect();
        let numbers = || {
            Field::stored()
                .filter(|field| field.kind().is_number())
                .map(|field| job[field])
                .chain(counts.iter().copied())
        };
        wishes.extend(numbers().map(|number| !logic.less(number, logic.number(0))));
        for bound in [1 << 20, 1 << 13, 1 << 8, 1 << 4, 1] {
            wishes.extend(numbers().map(|number| !logic.less(logic.number(bound), number)));
        }
        wishes
    }
}
