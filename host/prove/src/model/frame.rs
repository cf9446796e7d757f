//! An expression of the policy as a formula, for the job as it stands.

use std::cell::RefCell;
use std::rc::Rc;

use jobweir_policy::ir::{Binary, Comparison, Expr, Id, Ir, Source, Unary};
use jobweir_policy::{Field, Kind, Trait, UNLIMITED};
use rustc_hash::FxHashMap;

use super::{CHOICES, Job, Request, State, Variables, World, within};
use crate::logic::{Bit, Domain, Logic, Operation, Shape, Sort, Sought, Term, Text};

/// The value of each expression, for each choice of partition and QOS.
type Known = FxHashMap<(Id, [Term; 2]), Term>;

#[derive(Clone)]
pub(super) struct Frame<'f> {
    pub world: &'f World<'f>,
    pub logic: &'f Logic,
    pub ir: &'f Ir,
    pub request: &'f Request,
    /// The job being updated.
    pub before: Option<&'f State>,
    pub actor: Term,
    /// Whether the prechecks run: the rules that refuse early what Slurm's accounting would refuse.
    pub runs_prechecks: bool,
    pub asked: Job,
    /// Change it through [`Self::put`].
    pub job: Job,
    /// Whether no rule will change the job any more.
    pub is_final: bool,
    pub choice: [Term; 2],
    captures: Vec<Term>,
    /// A copy of the frame shares this until its job changes.
    known: Rc<RefCell<Known>>,
}

impl<'f> Frame<'f> {
    pub fn new(
        world: &'f World<'f>,
        policy: usize,
        request: &'f Request,
        before: Option<&'f State>,
        actor: Term,
    ) -> Self {
        Self {
            world,
            logic: &world.logic,
            ir: world.irs[policy],
            request,
            before,
            actor,
            runs_prechecks: false,
            asked: Job::empty(),
            job: Job::empty(),
            is_final: false,
            choice: [Term::None; 2],
            captures: Vec::new(),
            known: Rc::default(),
        }
    }

    /// Begins with what was asked, and the job as it stands.
    pub fn start(&mut self, asked: &Job, job: &Job) {
        (self.asked, self.job) = (asked.clone(), job.clone());
        self.known = Rc::default();
        self.choose(self.first_choice(), Vec::new());
    }

    pub fn put(&mut self, field: Field, value: Term) {
        if self.job[field] != value {
            self.job[field] = value;
            self.known = Rc::default();
        }
    }

    pub fn put_variables(&mut self, variables: Variables) {
        if self.job.variables != variables {
            self.job.variables = variables;
            self.known = Rc::default();
        }
    }

    pub fn choose(&mut self, choice: [Term; 2], captures: Vec<Term>) {
        if self.captures != captures {
            self.known = Rc::default();
        }
        (self.choice, self.captures) = (choice, captures);
    }

    /// The first partition and the first QOS that the job lists.
    pub fn first_choice(&self) -> [Term; 2] {
        let logic = self.logic;
        CHOICES.map(|field| {
            let members = logic.members(logic.text(self.job[field]));
            logic.first_of(members.into_iter().map(|(is_listed, name)| (is_listed, name.into())), Term::None)
        })
    }

    pub fn holds(&mut self, id: Id) -> Bit {
        self.value(id).holds()
    }

    pub fn text(&mut self, id: Id) -> Text {
        let value = self.value(id);
        self.logic.text(value)
    }

    pub fn value(&mut self, id: Id) -> Term {
        if let Some(known) = self.known.borrow().get(&(id, self.choice)) {
            return *known;
        }
        let value = self.work_out(id);
        self.known.borrow_mut().insert((id, self.choice), value);
        value
    }

    fn work_out(&mut self, id: Id) -> Term {
        let (logic, ir) = (self.logic, self.ir);
        match ir.expression(id) {
            Expr::Constant(value) => logic.optional(value.clone()),
            Expr::Stored(source, field) => self.stored(*source, *field),
            Expr::Carries(field) => self.request.carries[*field as usize].into(),
            Expr::Chosen(field) => self.choice[usize::from(*field == CHOICES[1])],
            Expr::FirstPartition => self.first_choice()[0],
            Expr::Granted(what, estimate) => self.granted(*what, *estimate),
            // A proof is of a job that has one component.
            Expr::Earlier(..) => Term::None,
            Expr::Variable(name) if jobweir_policy::spank::is_key(name) => self.world.variable(name),
            Expr::Variable(name) => self.of_batch_job(self.world.variable(name)),
            Expr::Written(name) => self.job.variable(name),
            Expr::Others(count, key) => {
                let key = self.value(*key);
                self.world.others(ir, &ir.counts[*count], key)
            }
            Expr::Context(context) => self.context(*context),
            Expr::Fact(fact) => self.fact(*fact),
            Expr::All(conditions) => {
                logic.all(conditions.iter().map(|condition| self.holds(*condition))).into()
            }
            Expr::Any(conditions) => {
                logic.any(conditions.iter().map(|condition| self.holds(*condition))).into()
            }
            Expr::Cases(cases, otherwise) => {
                let otherwise = self.value(*otherwise);
                logic.first_of(
                    cases.iter().map(|(when, then)| (self.holds(*when), self.value(*then))),
                    otherwise,
                )
            }
            Expr::First(options) => options
                .iter()
                .rev()
                .fold(Term::None, |otherwise, option| logic.or_else(self.value(*option), otherwise)),
            Expr::Join(parts) => logic.join(&parts.iter().map(|part| self.text(*part)).collect::<Vec<_>>()),
            Expr::Unary(operation, operand) => {
                let operand = self.value(*operand);
                self.unary(operation, operand)
            }
            Expr::Binary(operation, a, b) => {
                let (a, b) = (self.value(*a), self.value(*b));
                self.binary(*operation, a, b)
            }
            Expr::Find(kind, list, condition) => self.find(*kind, *list, *condition),
            Expr::Member => Term::None,
            Expr::Capture(index) => self.captures.get(*index).copied().unwrap_or(Term::None),
            Expr::Guest(call) => self.guest_value(&ir.calls[*call]),
            Expr::CapturedAtSubmit(_, inner) => self.seen(*inner),
            Expr::Assumed(_, inner) | Expr::Memoized(_, inner) => self.value(*inner),
        }
    }

    fn stored(&self, source: Source, field: Field) -> Term {
        match (source, self.before) {
            (Source::Current | Source::Asked | Source::Request, _) if field == Field::Script => {
                self.of_batch_job(self.world.script)
            }
            (Source::Current, _) => self.job[field],
            (Source::Asked, _) => self.asked[field],
            (Source::Request, _) => self.request.job[field],
            (_, None) => Term::None,
            (Source::Record, _) if field.is(Trait::Dropped) => Term::None,
            (Source::Record, Some(state)) => state.record[field],
            (Source::PreviouslyAsked, Some(state)) => state.asked[field],
            (Source::RecordWithoutDefaults, Some(state)) => state.held[field],
        }
    }

    fn of_batch_job(&self, term: Term) -> Term {
        self.logic.only_if(!self.asked[Field::Interactive].holds(), term)
    }

    /// What was found at submission can be found again, as long as it depends on the script or environment alone.
    fn seen(&mut self, inner: Id) -> Term {
        let may_change = |expression: &Expr| match expression {
            Expr::Stored(_, field) => *field != Field::Script,
            _ => matches!(expression, Expr::Chosen(_) | Expr::Context(_) | Expr::Carries(_)),
        };
        if self.before.is_some() && within(self.ir, [inner]).any(may_change) {
            self.logic.mark_incomplete(
                "a test compares the script or environment with a field that an update can change",
            );
        }
        let found = self.value(inner);
        self.logic.only_if(self.before.map_or(Bit::TRUE, |state| state.has_seen), found)
    }

    fn unary(&self, operation: &Unary, operand: Term) -> Term {
        let (logic, ir) = (self.logic, self.ir);
        let text = logic.text(operand);
        let test = |holds| logic.flag(logic.is_set(operand), holds);
        match operation {
            Unary::Not => (!operand.holds()).into(),
            Unary::IsSet => logic.is_set(operand).into(),
            Unary::Lower => logic.lower(text),
            Unary::Length => logic.opaque(&Operation::Length, text, Sort::COUNT),
            Unary::Show(kind) => logic.show(*kind, operand),
            Unary::Parse(kind) => logic.parse(*kind, text),
            Unary::Fit(field) if field.is(Trait::Keywords) => {
                logic.mark_incomplete("a template is written to a field whose keywords Slurm respells");
                self.fit(*field, operand)
            }
            Unary::Fit(field) => self.fit(*field, operand),
            Unary::Matches(pattern) => test(logic.matches(ir.patterns[*pattern].expression(), text)),
            Unary::Capture(pattern, index) if *index >= ir.patterns[*pattern].captures() => Term::None,
            Unary::Capture(pattern, index) => logic.capture(ir.patterns[*pattern].expression(), *index, text),
            Unary::InTable(table) => test(self.in_table(*table, text)),
            Unary::Lookup(table) => self.look_up(*table, text),
            Unary::Count(resource) => logic.count(text, resource),
            Unary::Models(resource) => logic.models(text, resource),
            Unary::Demands(name) => test(logic.demands(text, name, false)),
            Unary::ArrayTasks => logic.opaque(&Operation::ArrayTasks, text, Sort::COUNT),
            Unary::ArrayThrottle => {
                let limit = logic.opaque(&Operation::ArrayThrottle, text, Sort::COUNT);
                logic.choose(logic.equal(limit, logic.number(0)), logic.number(UNLIMITED), limit)
            }
            Unary::Hosts => logic.opaque(&Operation::Hosts, text, Sort::COUNT),
        }
    }

    /// The same as [`Unary::Fit`].
    pub fn fit(&self, field: Field, value: Term) -> Term {
        let (logic, range) = (self.logic, &field.row().range);
        match value {
            Term::Number(_) => {
                let is_outside = logic.any([
                    logic.less(value, logic.number(*range.start())),
                    logic.less(logic.number(*range.end()), value),
                ]);
                let may_be_unlimited = Bit::from(field.fits(&UNLIMITED.into()));
                logic.only_if(logic.either(logic.is_unlimited(value), may_be_unlimited, !is_outside), value)
            }
            Term::Text(_) => logic.only_if(!logic.equal(value, logic.constant("")), value),
            _ => value,
        }
    }

    /// The same as [`Field::normal`].
    pub fn normal(&self, field: Field, value: Term) -> Term {
        let logic = self.logic;
        match value {
            Term::Flag { holds, .. } if field.is(Trait::Switch) => logic.only_if(holds, Bit::TRUE.into()),
            Term::Text(_) if field.is(Trait::Folded) => logic.lower(logic.text(self.fit(field, value))),
            Term::Text(_) => self.fit(field, value),
            _ => value,
        }
    }

    fn binary(&self, operation: Binary, a: Term, b: Term) -> Term {
        let logic = self.logic;
        let test = |holds| logic.flag(logic.all([logic.is_set(a), logic.is_set(b)]), holds);
        match operation {
            Binary::Compare(Comparison::Equal) => test(logic.equal(a, b)),
            Binary::Compare(Comparison::NotEqual) => test(!logic.equal(a, b)),
            Binary::Compare(Comparison::Less) => test(logic.less(a, b)),
            Binary::Compare(Comparison::Greater) => test(logic.less(b, a)),
            Binary::Compare(Comparison::AtMost) => test(!logic.less(b, a)),
            Binary::Compare(Comparison::AtLeast) => test(!logic.less(a, b)),
            Binary::Arithmetic(operator) => logic.arithmetic(a, operator, b),
            Binary::Same(field) => logic.same(field, self.normal(field, a), self.normal(field, b)).into(),
            Binary::Under => test(logic.is_under(logic.text(a), logic.text(b))),
            Binary::FromDirectory => logic.seen_from(logic.text(a), logic.text(b)),
            Binary::Edit(kind, edit) => logic.edit(kind, edit, logic.text(a), logic.text(b)),
            Binary::Covers => logic.covers_resources(a, b),
            Binary::Zeroes => logic.zeroes(a, b).into(),
        }
    }

    fn find(&mut self, kind: Kind, list: Id, condition: Id) -> Term {
        let (logic, list) = (self.logic, self.text(list));
        if let Expr::Unary(Unary::InTable(table), _) = *self.ir.expression(condition)
            && self.is_large(table)
        {
            let has_one = self.unknown_in(table, "has a member of", list, Sort::Flag).holds();
            return logic.only_if(has_one, logic.constant("member"));
        }
        let Some(sought) = self.sought(condition) else {
            logic.mark_incomplete("a test of a list's members has a form that is not modelled");
            return logic.only_if(logic.free(), logic.constant("member"));
        };
        let is_found = logic.any(sought.iter().map(|sought| logic.has(kind, list, sought)));
        // Only a capture needs the member itself, and only patterns capture.
        let shape = |sought: &Sought| {
            if let Sought::Like(shape) = sought {
                Some(Shape::clone(shape)).filter(|shape| !shape.patterns.is_empty())
            } else {
                None
            }
        };
        let member = match sought.iter().map(shape).collect::<Option<Rc<[_]>>>() {
            Some(shapes) => {
                let member = logic.opaque(
                    &Operation::Find(kind, shapes),
                    list,
                    Sort::Text(Domain { is_never_empty: true, ..Domain::default() }),
                );
                logic.or_else(member, logic.constant("member"))
            }
            None => logic.constant("member"),
        };
        logic.only_if(is_found, member)
    }

    /// A condition on a list's member, as the members that would meet it.
    fn sought(&mut self, condition: Id) -> Option<Vec<Sought>> {
        let (logic, ir) = (self.logic, self.ir);
        let like = |shape| Some(vec![Sought::Like(Rc::new(shape))]);
        let is_member = |id: &Id| *ir.expression(*id) == Expr::Member;
        match ir.expression(condition) {
            Expr::Constant(_) if condition == Id::TRUE => like(Shape::default()),
            Expr::Constant(_) => Some(Vec::new()),
            Expr::Any(conditions) => Some(
                conditions
                    .iter()
                    .map(|condition| self.sought(*condition))
                    .collect::<Option<Vec<_>>>()?
                    .concat(),
            ),
            Expr::Binary(Binary::Compare(Comparison::Equal), member, name) if is_member(member) => {
                Some(vec![Sought::Named(self.text(*name))])
            }
            Expr::Unary(Unary::Matches(pattern), member) if is_member(member) => {
                like(Shape::matching(ir.patterns[*pattern].expression()))
            }
            Expr::Unary(Unary::InTable(table), member) if is_member(member) && !self.is_large(*table) => {
                Some(ir.tables[*table].keys().map(|name| Sought::Named(logic.literal(name))).collect())
            }
            Expr::Binary(Binary::Compare(comparison), length, limit) if matches!(ir.expression(*length), Expr::Unary(Unary::Length, member) if is_member(member)) =>
            {
                let limit = logic.fixed(self.value(*limit)).filter(|limit| (0..=1000).contains(limit))?;
                let counts = match comparison {
                    Comparison::AtMost => format!("0,{limit}"),
                    Comparison::AtLeast => format!("{limit},"),
                    _ => limit.to_string(),
                };
                like(Shape::matching(&format!("^.{{{counts}}}$")))
            }
            Expr::Unary(Unary::Not, inner) => like(
                self.sought(*inner)?
                    .iter()
                    .try_fold(Shape::default(), |shape, other| logic.unlike(shape, other))?,
            ),
            _ => None,
        }
    }
}
