//! A submission or an update as formulas, and the state in which it leaves the job.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use jobweir_policy::ir::{Choices, Context, Effect, Expr, FILLED, Fact, Id, Ir, Rule, Source, Stage};
use jobweir_policy::{Field, Storage, Trait};

use super::frame::Frame;
use super::rules::Run;
use super::{Job, Request, World, within};
use crate::logic::{Bit, Term};

/// A pending job between calls.
#[derive(Clone)]
pub struct State {
    pub asked: Job,
    /// What the record holds, without what Slurm filled in.
    pub held: Job,
    pub record: Job,
    pub has_note: Bit,
    /// Whether the note dates from the submission, and so knows the script and the environment.
    pub has_seen: Bit,
    pub queue: Term,
    /// Whether the rules, with the writes that scripts have made, are known to accept the job as it is. Those that
    /// read the call itself do not count.
    pub is_within_rules: Bit,
}

/// One call of the plugin.
pub struct SymbolicCall {
    /// What has now been asked for.
    pub asked: Job,
    /// Whether `exempt` is tried: the call is not an update that is left untouched.
    pub is_judged: Bit,
    pub run: Run,
    /// The ways in which it can be accepted, which exclude each other.
    pub endings: Vec<Ending>,
    /// Whether the rules accept it but Slurm could not carry it out.
    pub is_denied: Bit,
    /// Each field with whether Slurm denies the very change that the user named.
    pub futile: Vec<(Field, Bit)>,
    /// For each field, whether the policy alters it in an update's request.
    pub alters: BTreeMap<Field, Bit>,
    /// The queue that the job was in.
    pub queue_before: Term,
}

/// One way in which a call is accepted.
pub struct Ending {
    pub when: Bit,
    pub asked: Job,
    pub job: Job,
    pub queue: Term,
    pub after: State,
}

impl World<'_> {
    pub fn is_accepted(&self, call: &SymbolicCall) -> Bit {
        self.logic.any(call.endings.iter().map(|ending| ending.when))
    }

    /// Whether the rules after `exempt` are tried.
    pub fn meets_the_rules(&self, call: &SymbolicCall) -> Bit {
        self.logic.all([call.is_judged, !call.run.is_exempt])
    }

    /// Whether a call is accepted in a way of which something holds.
    pub fn ends_with(&self, call: &SymbolicCall, holds: impl Fn(&Ending) -> Bit) -> Bit {
        self.logic.any(call.endings.iter().map(|ending| self.logic.all([ending.when, holds(ending)])))
    }

    /// Something about an accepted call, whichever way it ended.
    pub fn ended(&self, call: &SymbolicCall, part: impl Fn(&Ending) -> Term) -> Term {
        let Some((last, others)) = call.endings.split_last() else { return Term::None };
        self.logic.first_of(others.iter().map(|ending| (ending.when, part(ending))), part(last))
    }

    /// The state after a call that was accepted.
    pub fn after(&self, call: &SymbolicCall) -> State {
        let job = |part: fn(&State) -> &Job| {
            let variables =
                self.each_variable(|name| self.ended(call, |ending| part(&ending.after).variable(name)));
            Job::new(|field| self.ended(call, |ending| part(&ending.after)[field])).with_variables(variables)
        };
        State {
            asked: job(|state| &state.asked),
            held: job(|state| &state.held),
            record: job(|state| &state.record),
            has_note: self.ended(call, |ending| ending.after.has_note.into()).holds(),
            has_seen: self.ended(call, |ending| ending.after.has_seen.into()).holds(),
            queue: self.ended(call, |ending| ending.after.queue),
            is_within_rules: self.ended(call, |ending| ending.after.is_within_rules.into()).holds(),
        }
    }

    /// The submission that asks for this job.
    pub fn as_request(&self, job: &Job) -> Request {
        Request {
            job: job.clone(),
            carries: Field::stored().map(|field| self.logic.is_set(job[field])).collect(),
        }
    }

    /// What the site's own rules make of this job as a submission. An update is held against this: a limit that
    /// Slurm enforces itself is no matter of the policy's, though a submission is told of it.
    pub fn submit(&self, policy: usize, asked: &Job) -> Rc<SymbolicCall> {
        self.submission(policy, asked, false)
    }

    /// The owner really submits this job.
    pub fn submit_to_slurm(&self, policy: usize, asked: &Job) -> Rc<SymbolicCall> {
        self.submission(policy, asked, self.irs[policy].has_prechecks)
    }

    fn submission(&self, policy: usize, asked: &Job, runs_prechecks: bool) -> Rc<SymbolicCall> {
        let key = (policy, runs_prechecks, asked.clone());
        if let Some(known) = self.submissions.borrow().get(&key) {
            return known.clone();
        }
        let (logic, request) = (&self.logic, self.as_request(asked));
        let mut frame = Frame::new(self, policy, &request, None, self.user);
        frame.runs_prechecks = runs_prechecks;
        frame.start(asked, asked);
        let run = frame.run();
        let mut ending = |when: Bit, job: &Job, remembered: &Job, queue, has_note: bool| {
            frame.start(job, job);
            let mut record = job.clone();
            for (field, default) in frame.ir.recorded.iter().filter(|(field, _)| self.matters(*field)) {
                record[*field] = logic.or_else(job[*field], frame.value(*default));
            }
            let after = self.state(remembered, job, record, [has_note.into(); 2], queue);
            let after = State { is_within_rules: (has_note && writes_alike(frame.ir)).into(), ..after };
            Ending { when, asked: asked.clone(), job: job.clone(), queue, after }
        };
        let mut endings = Vec::new();
        if run.is_exempt != Bit::FALSE {
            endings.push(ending(run.is_exempt, asked, asked, Term::None, false));
        }
        endings.push(ending(
            logic.all([!run.is_exempt, run.is_accepted]),
            &run.job,
            &run.remembered,
            run.queue,
            true,
        ));
        let call = SymbolicCall {
            asked: asked.clone(),
            is_judged: Bit::TRUE,
            run,
            endings,
            is_denied: Bit::FALSE,
            futile: Vec::new(),
            alters: BTreeMap::new(),
            queue_before: Term::None,
        };
        self.submissions.borrow_mut().entry(key).or_insert(Rc::new(call)).clone()
    }

    /// Without a note, the record stands in for what was asked.
    fn state(
        &self,
        asked: &Job,
        held: &Job,
        mut record: Job,
        [has_note, has_seen]: [Bit; 2],
        queue: Term,
    ) -> State {
        Field::stored().filter(|field| field.is(Trait::Dropped)).for_each(|field| record[field] = Term::None);
        let [asked, held] = [asked, held]
            .map(|job| self.choose_job(has_note, job, &record).with_variables(job.variables.clone()));
        State { asked, held, record, has_note, has_seen, queue, is_within_rules: Bit::FALSE }
    }

    /// Whether an update may be accepted because the job was already past each rule that objects to it. That also
    /// takes the job to be no worse than before, which is left open.
    fn is_tolerated(&self, policy: usize, before: &State, run: &Run) -> Bit {
        // The job as it was is judged with what a script wrote then, which no fresh submission shows.
        let (logic, ir) = (&self.logic, self.irs[policy]);
        if !ir.scripts.is_empty() {
            let steady = ir.rules.iter().zip(&run.trials).filter(|(rule, _)| !reads_the_call(ir, rule));
            let is_new = logic.any(steady.map(|(_, trial)| trial.objects).chain([!run.has_queue]));
            return logic.all([!logic.all([before.is_within_rules, is_new]), logic.free()]);
        }
        let fresh = self.submit(policy, &before.asked);
        let rules = run.trials.iter().zip(&fresh.run.trials);
        let no_new = rules.map(|(now, before)| logic.implies(now.objects, before.objects));
        let has_queue = logic.implies(fresh.run.has_queue, run.has_queue);
        logic.all(no_new.chain([has_queue, !self.is_accepted(&fresh), logic.free()]))
    }

    /// Someone updates a job. With `tolerates`, the job may be past a rule.
    pub fn update(
        &self,
        policy: usize,
        before: &State,
        request: &Request,
        actor: Term,
        tolerates: bool,
    ) -> SymbolicCall {
        let (logic, ir) = (&self.logic, &self.irs[policy].update);
        let mut frame = Frame::new(self, policy, request, Some(before), actor);
        let named = frame.job_of(ir.merged.iter().copied());
        frame.start(&named, &named);
        let (is_judged, left) = (frame.holds(ir.is_judged), frame.job_of(ir.left.iter().copied()));
        let left = left.with_variables(before.held.variables.clone());
        let (asked, run) = frame.run_with_kept(&named);
        let remembers =
            !ir.kept.is_empty() || frame.ir.written().next().is_some() || !frame.ir.seen.is_empty();
        if !frame.ir.settings.keeps_note && remembers {
            logic.mark_incomplete("with `Note: false`, what a job asked for is guessed from its record");
        }
        let is_tolerated = if tolerates { self.is_tolerated(policy, before, &run) } else { Bit::FALSE };
        let is_passed = logic.all([is_judged, !run.is_exempt, logic.any([run.is_accepted, is_tolerated])]);
        let is_denied =
            logic.all([is_passed, logic.any(ir.denials.iter().map(|denial| frame.holds(denial.when)))]);
        let mut settled = frame.job_of(ir.settled.iter().map(|settled| (settled.field, settled.result)));
        if frame.ir.grant.all.overlaps(Choices::NODES) {
            // A range that the rules no longer write is replaced by one that leaves the job the sizes that they allow.
            [Field::Nodes, Field::NodesUpTo].into_iter().for_each(|end| settled[end] = run.job[end]);
        }

        // A variable that no rule sets any more is the user's again, unless it was set at submission only.
        let at_submission = frame
            .ir
            .rules
            .iter()
            .filter(|rule| rule.criteria.iter().any(|set| set.is_persistent != Id::FALSE));
        let lasting = Vec::from_iter(at_submission.flat_map(|rule| &rule.actions).filter_map(|action| {
            match &action.effect {
                Effect::SetVariable { name, .. } => Some(name),
                _ => None,
            }
        }));
        settled.variables = self.each_variable(|name| {
            let earlier = if lasting.contains(&name) { before.held.variable(name) } else { Term::None };
            logic.or_else(run.job.variable(name), earlier)
        });
        let mut altered = BTreeMap::new();
        let (mut sent, mut is_sent) = (request.job.clone(), request.carries.clone());
        for settled in ir.settled.iter().filter(|settled| self.matters(settled.field)) {
            let (field, alters, carried) =
                (settled.field, frame.holds(settled.alters), frame.value(settled.value_to_send));
            altered.insert(field, logic.all([is_passed, alters]));
            sent[field] = logic.choose(alters, frame.normal(field, carried), sent[field]);
            is_sent[field as usize] = logic.either(alters, logic.is_set(carried), is_sent[field as usize]);
        }
        let futile = ir.denials.iter().map(|denial| {
            let is_altered = altered.get(&denial.field).copied().unwrap_or(Bit::FALSE);
            (denial.field, logic.all([is_passed, frame.holds(denial.when), !is_altered]))
        });
        let futile = futile.collect();
        // A job with a note ends apart from one without, so that it keeps the very terms that it had.
        let left_to_slurm = |when, asked: &Job, job: &Job, queue| {
            let record = self.record(before, job, request);
            [(before.has_note, Bit::TRUE), (!before.has_note, Bit::FALSE)].map(|(is_so, has_note)| Ending {
                when: logic.all([when, is_so]),
                asked: asked.clone(),
                job: job.clone(),
                queue,
                after: self.state(asked, job, record.clone(), [has_note, before.has_seen], before.queue),
            })
        };
        // An untouched update repeats what the rules read, and saying so lets the solver see that it changes nothing.
        let watched = self.watched(policy);
        let unwatched = |new: &Job, old: &Job| {
            Job::new(
                |field| if watched.contains(&field) || is_filled(field) { old[field] } else { new[field] },
            )
            .with_variables(old.variables.clone())
        };
        let record = self.record(before, &settled, &Request { job: sent, carries: is_sent });
        let unjudged = [
            left_to_slurm(
                !is_judged,
                &unwatched(&named, &before.asked),
                &unwatched(&left, &before.held),
                before.queue,
            ),
            left_to_slurm(logic.all([is_judged, run.is_exempt]), &named, &left, Term::None),
        ];
        let judged = Ending {
            when: logic.all([is_passed, !is_denied]),
            asked: asked.clone(),
            after: State {
                is_within_rules: logic.all([
                    logic.any([run.is_accepted, before.is_within_rules]),
                    writes_alike(frame.ir).into(),
                ]),
                ..self.state(&run.remembered, &settled, record, [Bit::TRUE, before.has_seen], run.queue)
            },
            job: settled,
            queue: run.queue,
        };
        let endings = unjudged.into_iter().flatten().chain([judged]);
        let endings = endings.filter(|ending| ending.when != Bit::FALSE).collect();
        SymbolicCall {
            asked,
            is_judged,
            run,
            endings,
            is_denied,
            futile,
            alters: altered,
            queue_before: before.queue,
        }
    }

    /// The fields whose change has an update judged.
    fn watched(&self, policy: usize) -> BTreeSet<Field> {
        let ir = self.irs[policy];
        let recalled = |expression: &Expr| {
            if let Expr::Stored(Source::PreviouslyAsked, field) = expression { Some(*field) } else { None }
        };
        within(ir, [ir.update.is_judged]).filter_map(recalled).collect()
    }

    /// Slurm's record after an update that leaves `job`, and that reached Slurm as `sent`.
    fn record(&self, before: &State, job: &Job, sent: &Request) -> Job {
        let logic = &self.logic;
        Job::new(|field| {
            let is_displaced =
                logic.any(field.row().alternatives.iter().map(|other| logic.is_set(job[*other])));
            let otherwise = [(sent.carries[field as usize], sent.job[field]), (is_displaced, Term::None)];
            if field.row().storage == Storage::Defaulted {
                logic.or_else(job[field], logic.first_of(otherwise, before.record[field]))
            } else {
                job[field]
            }
        })
    }

    /// For a job that was asked for as `asked` and now stands as `job`: whether a rule's criteria match it, and
    /// whether a requirement then fails.
    pub fn test(&self, policy: usize, rule: &Rule, asked: &Job, job: &Job) -> (Bit, Bit) {
        let request = self.as_request(asked);
        let mut frame = Frame::new(self, policy, &request, None, self.user);
        frame.start(asked, job);
        frame.test(rule)
    }
}

/// Whether a policy has scripts, and its rules write the same whichever call they judge a job in.
fn writes_alike(ir: &Ir) -> bool {
    let writes = |rule: &&Rule| rule.stage == Stage::Queue || ir.written_in(rule).next().is_some();
    // The one implied rule that differs clears licences, which no rule after it reads.
    let rules = ir.rules.iter().filter(|rule| !rule.is_implied);
    !ir.scripts.is_empty() && !rules.filter(writes).any(|rule| reads_the_call(ir, rule))
}

fn reads_the_call(ir: &Ir, rule: &Rule) -> bool {
    use Context::*;
    let tests = rule.tests().map(|test| test.holds);
    let actions = rule.actions.iter().flat_map(|action| action.effect.operands());
    let is_of_the_call = |expression: &Expr| match expression {
        Expr::Stored(source, _) => !matches!(source, Source::Current | Source::Asked),
        Expr::Context(it) => {
            matches!(it, Actor | ActorIsAdmin | IsUpdate | HasStarted | Now | UntilMaintenance)
        }
        other => matches!(other, Expr::Carries(_) | Expr::Others(..) | Expr::Fact(Fact::Coordinates(_))),
    };
    within(ir, tests.chain(actions)).any(is_of_the_call)
}

/// Whether a field carries what Slurm filled in for another.
pub fn is_filled(field: Field) -> bool {
    FILLED.iter().any(|(_, filled)| *filled == field)
}

impl Frame<'_> {
    /// Runs the rules, and again if they leave unset a number that the record keeps. Returns what then counts as asked.
    fn run_with_kept(&mut self, named: &Job) -> (Job, Run) {
        let (logic, first, mut asked) = (self.logic, self.run(), named.clone());
        let is_passed = logic.all([!first.is_exempt, first.is_accepted]);
        for (field, kept) in self.ir.update.kept.iter().filter(|(field, _)| self.world.matters(*field)) {
            asked[*field] = logic.or_else(named[*field], logic.only_if(is_passed, self.value(*kept)));
        }
        if asked == *named {
            return (asked, first);
        }
        self.start(&asked, &asked);
        let second = self.run();
        (asked, Run { is_exempt: first.is_exempt, ..second })
    }

    fn job_of(&mut self, fields: impl Iterator<Item = (Field, Id)>) -> Job {
        let mut job = Job::empty();
        for (field, id) in fields.filter(|(field, _)| self.world.matters(*field)) {
            job[field] = self.value(id);
        }
        job
    }
}
