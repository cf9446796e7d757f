//! A policy's meaning as formulas: the twin of the evaluator, over all jobs at once.
//!
//! It follows the evaluator's order of steps, and takes everything else from the policy's own expressions.
//!
//! # Lists of partitions and QOS
//!
//! A user may list any number of names, and the formulas have room for a few. That is enough. Of any list, keep
//! the first name, the first for which each writing rule matches, and one that causes the refusal or breaks the
//! property in question: the shorter list is judged alike. So [`World`] counts the rules that tell a list's names
//! apart, and a proof is made with that many names and two more.

mod actions;
mod call;
mod facts;
mod frame;
mod grant;
mod guest;
mod inputs;
mod queues;
mod rules;
mod sample;
mod tables;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use indexmap::IndexSet;
use jobweir_policy::ir::{CHOICES, Effect, Expr, Id, Ir, Test, reached};
use jobweir_policy::{ClusterFacts, Field, Text, Trait};

pub use self::call::{Ending, State, SymbolicCall, is_filled};
pub use self::inputs::{Origin, Request};
pub use self::rules::Probe;
use self::sample::{Census, Sample};
use crate::logic::{Bit, Logic, Term};

/// A test of a choice among more values than this is not put to each of them.
const MANY_VALUES: usize = 64;

/// How much the limit on the size of the formulas grows with their input.
const GATES_PER_RULE: usize = 4000;
const GATES_PER_USER: usize = 40;

/// What the rules have set each variable to.
pub type Variables = BTreeMap<Text, Term>;

/// The stored fields of a job, and its variables.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Job {
    fields: Box<[Term]>,
    pub variables: Variables,
}

impl Job {
    pub fn new(field: impl FnMut(Field) -> Term) -> Self {
        Self { fields: Field::stored().map(field).collect(), variables: Variables::new() }
    }

    pub fn variable(&self, name: &Text) -> Term {
        self.variables.get(name).copied().unwrap_or(Term::None)
    }

    pub fn with_variables(self, variables: Variables) -> Self {
        Self { variables, ..self }
    }

    pub fn empty() -> Self {
        Self::new(|_| Term::None)
    }
}

impl Index<Field> for Job {
    type Output = Term;

    fn index(&self, field: Field) -> &Term {
        &self.fields[field as usize]
    }
}

impl IndexMut<Field> for Job {
    fn index_mut(&mut self, field: Field) -> &mut Term {
        &mut self.fields[field as usize]
    }
}

/// What all worlds of the same policies have in common. Each part takes a walk over all rules or all facts.
pub struct Survey<'s> {
    irs: Vec<&'s Ir>,
    facts: &'s ClusterFacts,
    fields: BTreeSet<Field>,
    causes: grant::Causes,
    census: Census<'s>,
}

impl<'s> Survey<'s> {
    pub fn new(irs: Vec<&'s Ir>, facts: &'s ClusterFacts) -> Self {
        let fields = irs.iter().flat_map(|ir| fields_of(ir, facts)).collect();
        Self {
            causes: grant::Causes::new(&irs, facts, &fields),
            census: Census::new(&irs, facts),
            irs,
            facts,
            fields,
        }
    }

    /// Whether the facts are so many that a sample of them is worth taking.
    pub fn has_many_facts(&self) -> bool {
        self.census.is_large()
    }
}

/// How much of the policy and the facts the formulas have.
#[derive(Clone, Default)]
pub struct Scope {
    /// If there are any, only these rules are tried.
    pub rules: Option<BTreeSet<usize>>,
    /// Whether the users and accounts outside the sample are left out, so that the formulas give no proofs.
    pub is_for_witnesses: bool,
    /// Whether every user and account is spelled out, however many there are.
    pub has_all_facts: bool,
    /// Whether trials have [probes](Probe).
    pub has_probes: bool,
}

/// One job's owner and surroundings, for one or two policies.
pub struct World<'w> {
    pub logic: Rc<Logic>,
    pub irs: Vec<&'w Ir>,
    facts: &'w ClusterFacts,
    /// The stored fields that matter to some policy.
    fields: BTreeSet<Field>,
    /// Whether requests leave out the rare options, which makes a search quicker.
    withholds_rare_options: bool,
    /// How many names a user's list of partitions, and of QOS, has room for.
    capacity: [usize; 2],
    /// For each of the two, the findings that call for a name of their own.
    needs: RefCell<[HashSet<Vec<Term>>; 2]>,
    survey: Rc<Survey<'w>>,
    scope: Scope,
    sample: Sample<'w>,
    /// The facts that have been looked up, each by its operands.
    looked_up: RefCell<HashMap<(Expr, Vec<Term>), Term>>,
    runs_of_queues: RefCell<Vec<queues::Queues>>,
    /// Preferences that Slurm gives a job just what its options suggest, which makes the best examples.
    pub plain_grants: RefCell<IndexSet<Bit>>,
    pub user: Term,
    pub now: Term,
    pub script: Term,
    pub variables: RefCell<BTreeMap<Text, Term>>,
    /// For each count by its name, a key, and how many other jobs have that.
    pub counts: RefCell<Vec<(Text, Term, Term)>>,
    /// For each policy, whether each of its exceptions is open.
    pub exceptions: Vec<Vec<Bit>>,
    /// By the address of the table.
    table_digests: RefCell<HashMap<usize, u64>>,
    submissions: RefCell<HashMap<(usize, bool, Job), Rc<SymbolicCall>>>,
}

impl<'w> World<'w> {
    pub fn new(survey: &Rc<Survey<'w>>, scope: &Scope, capacity: [usize; 2]) -> Self {
        let (irs, facts, fields) = (survey.irs.clone(), survey.facts, survey.fields.clone());
        let rules = irs.iter().map(|ir| ir.rules.len()).sum::<usize>();
        let logic =
            Rc::new(Logic::with_more_gates(rules * GATES_PER_RULE + facts.users.len() * GATES_PER_USER));
        let mut world = Self {
            survey: survey.clone(),
            scope: scope.clone(),
            sample: survey.census.sample(&irs, scope),
            looked_up: RefCell::default(),
            runs_of_queues: RefCell::default(),
            plain_grants: RefCell::default(),
            counts: RefCell::default(),
            exceptions: irs.iter().map(|ir| ir.exceptions.iter().map(|_| logic.free()).collect()).collect(),
            table_digests: RefCell::default(),
            now: logic.any_number(0..=u32::MAX.into()),
            logic,
            irs,
            facts,
            fields,
            withholds_rare_options: false,
            capacity,
            needs: RefCell::default(),
            user: Term::None,
            script: Term::None,
            variables: RefCell::default(),
            submissions: RefCell::default(),
        };
        if scope.is_for_witnesses {
            world.logic.mark_incomplete("some of the facts are left out");
        }
        world.user = world.person("alice");
        if world.fields.contains(&Field::Script) {
            world.script = world.any_text(Field::Script, Origin::Submission);
        }
        world
    }

    /// How many names each list needs for the formulas so far to cover lists of any length.
    pub fn capacity_needed(&self) -> [usize; 2] {
        let needs = self.needs.borrow().each_ref().map(HashSet::len);
        let needs =
            if self.irs.iter().any(|ir| copies_a_list(ir)) { [needs[0] + needs[1]; 2] } else { needs };
        [0, 1].map(|list| if self.fields.contains(&CHOICES[list]) { 2 + needs[list] } else { 1 })
    }

    fn leaves_out(&self, rule: usize) -> bool {
        self.scope.rules.as_ref().is_some_and(|rules| !rules.contains(&rule))
    }

    pub fn matters(&self, field: Field) -> bool {
        self.fields.contains(&field)
    }

    /// Whether two values of a field mean different things. The order of partitions is one of preference.
    pub fn differ(&self, field: Field, a: Term, b: Term) -> Bit {
        let is_reordered = if CHOICES.contains(&field) { self.logic.is_reordered(a, b) } else { Bit::FALSE };
        self.logic.any([!self.logic.same(field, a, b), is_reordered])
    }

    pub fn choose_job(&self, when: Bit, then: &Job, otherwise: &Job) -> Job {
        let variables =
            self.each_variable(|name| self.logic.choose(when, then.variable(name), otherwise.variable(name)));
        Job::new(|field| self.logic.choose(when, then[field], otherwise[field])).with_variables(variables)
    }

    /// A value for each variable that some policy sets.
    pub fn each_variable(&self, value: impl Fn(&Text) -> Term) -> Variables {
        let names = self.irs.iter().flat_map(|ir| &ir.written_variables);
        names.map(|name| (name.clone(), value(name))).filter(|(_, value)| *value != Term::None).collect()
    }

    /// That every exception is open, but for these of the first policy.
    pub fn opens_all_but(&self, closed: &BTreeSet<usize>) -> Bit {
        let of_policy = |(policy, bits): (usize, &Vec<Bit>)| {
            Vec::from_iter(
                bits.iter()
                    .enumerate()
                    .map(|(it, bit)| if policy == 0 && closed.contains(&it) { !*bit } else { *bit }),
            )
        };
        self.logic.all(self.exceptions.iter().enumerate().flat_map(of_policy))
    }
}

/// The expressions inside these, and they themselves.
pub fn within(ir: &Ir, roots: impl IntoIterator<Item = Id>) -> impl Iterator<Item = &Expr> {
    reached(roots, |id| ir.operands(ir.expression(id))).into_iter().map(|id| ir.expression(id))
}

/// Whether a test depends on an extension's answer.
pub fn depends_on_guest(ir: &Ir, test: &Test) -> bool {
    within(ir, [test.holds]).any(|expression| matches!(expression, Expr::Guest(_)))
}

/// The stored fields that these expressions read.
pub fn fields_read(ir: &Ir, roots: impl IntoIterator<Item = Id>) -> BTreeSet<Field> {
    let field = |expression: &Expr| match expression {
        Expr::Stored(_, field) | Expr::Carries(field) | Expr::Chosen(field) => Some(*field),
        Expr::FirstPartition => Some(Field::Partition),
        _ => None,
    };
    within(ir, roots).filter_map(field).collect()
}

/// Whether a policy may make the one list of the other, or of what it has kept elsewhere.
fn copies_a_list(ir: &Ir) -> bool {
    ir.rules.iter().flat_map(|rule| &rule.actions).any(|action| match &action.effect {
        Effect::Write { assignments, .. } => assignments.iter().filter(|write| CHOICES.contains(&write.field)).any(|write| {
            within(ir, [write.value]).any(|expression| matches!(expression, Expr::Stored(_, field) if *field != write.field && field.kind().is_text()))
        }),
        _ => false,
    })
}

fn fields_of(ir: &Ir, facts: &ClusterFacts) -> BTreeSet<Field> {
    let mut roots: Vec<Id> = ir.calls.iter().flat_map(|call| call.operands()).collect();
    roots.extend(ir.rules.iter().chain(&ir.invariants).flat_map(|rule| rule.operands()));
    let mut fields = fields_read(ir, roots);
    fields.extend(ir.written().chain(grant::hidden_sizes(ir, facts)));
    if fields.contains(&Field::Nodes) {
        fields.insert(Field::NodesUpTo);
    }
    // It decides whether an update outlasts a deadline, though no rule need read it.
    fields
        .extend(ir.update.denials.iter().map(|denial| denial.field).filter(|field| *field == Field::TimeMin));
    if fields.contains(&Field::NodesUpTo) {
        fields.insert(Field::Nodes);
    }
    if fields.iter().any(|field| field.is(Trait::Buffer)) {
        // They come from the same lines, so none can be given alone.
        fields.extend(Field::having(Trait::Buffer));
    }
    if fields.contains(&Field::Hold) {
        // A hold is judged only beside some other change.
        fields.insert(Field::Comment);
    }
    let related =
        fields.iter().flat_map(|field| field.row().alternatives.iter().copied().chain(field.row().upper_end));
    // Only a batch job has a script and an environment.
    related.chain(fields.iter().copied()).chain([Field::Interactive]).collect()
}
