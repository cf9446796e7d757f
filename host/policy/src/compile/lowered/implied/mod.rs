//! The rules that follow from the policy's writes, so that none leaves a job that Slurm rejects without a reason.
//!
//! They run after all others, since a later rule may put right what an earlier one left. A conflict that the user
//! typed, and that no rule has touched, is left to Slurm.

mod licenses;

use super::Place;
use super::builder::RuleBuilder;
use crate::compile::Compiler;
use crate::compile::key::View;
use crate::ir::{Arithmetic, Assignment, Binary, Comparison, Context, Effect, Id, Rule, Source, Unary};
use crate::yaml::Span;
use crate::{Field, Kind};

const GPU_LISTS: [Field; 4] = [Field::Gres, Field::GresPerJob, Field::GresPerTask, Field::GresPerSocket];

/// The rules that write some fields.
struct Writers {
    /// Where the first of them is in the policy.
    span: Span,
    /// Whether later updates may treat the writes of one of them as what the user asked for.
    may_persist: bool,
}

fn writing(field: Field, value: Id) -> Effect {
    Effect::Write { lacks_value: Id::FALSE, assignments: vec![Assignment { field, when: Id::TRUE, value }] }
}

impl<'c> Compiler<'c> {
    pub(super) fn implied_rules(&mut self) {
        self.guard_license_edits();
        self.refuse_uncounted_licenses();
        self.licenses_on_later_components();
        self.time_min_within_the_limit();
        self.time_before_the_deadline();
        self.nodes_in_order();
        self.only_with_gpus(Field::CpusPerGpu);
        self.only_with_gpus(Field::MemoryPerGpu);
    }

    fn writers(&self, fields: &[Field]) -> Option<Writers> {
        let writes = |rule: &&Rule| self.ir.written_in(rule).any(|field| fields.contains(&field));
        let mut rules = self.ir.rules.iter().filter(|rule| !rule.is_implied).filter(writes).peekable();
        let span = rules.peek()?.span;
        let may_persist = rules.any(|rule| rule.criteria.iter().any(|set| set.is_persistent != Id::FALSE));
        Some(Writers { span, may_persist })
    }

    /// Starts a rule. If a write may persist across updates, so must the write that corrects it.
    fn implied(&mut self, name: &str, writers: &Writers) -> RuleBuilder<'_, 'c> {
        let rule = self.lowered(Place::Last, &["slurm", name], writers.span).implied();
        if writers.may_persist { rule.persistent() } else { rule }
    }

    /// Whether the policy has changed any of these fields.
    fn has_changed(&self, fields: &[Field]) -> Id {
        let b = self.b;
        b.any(fields.iter().map(|field| {
            let [asked, current] = [Source::Asked, Source::Current].map(|job| b.stored(job, *field));
            b.not(b.binary(Binary::Same(*field), asked, current))
        }))
    }

    fn time_min_within_the_limit(&mut self) {
        const FIELDS: [Field; 2] = [Field::TimeLimit, Field::TimeMin];
        let Some(writers) = self.writers(&FIELDS) else { return };
        let b = self.b;
        let limit = match self.writers(&[Field::TimeMin]) {
            // Slurm compares --time-min with the default time limit too.
            Some(_) => self.derived_job(View::Plain).reading(Field::TimeLimit).low,
            None => b.stored(Source::Current, Field::TimeLimit),
        };
        let is_above = b.compare(b.stored(Source::Current, Field::TimeMin), Comparison::Greater, limit);
        let is_ours = self.has_changed(&FIELDS);
        self.implied("time-min", &writers)
            .when_holds("--time-min is above the time limit", is_above)
            .when_holds("the policy changed one of them", is_ours)
            .effect("CapTimeMin: ${TimeLimit}", writing(Field::TimeMin, limit))
            .add();
    }

    fn time_before_the_deadline(&mut self) {
        let Some(writers) = self.writers(&[Field::TimeLimit, Field::TimeMin, Field::Deadline]) else {
            return;
        };
        let b = self.b;
        let [asked, needed] = [Source::Asked, Source::Current]
            .map(|job| b.first([Field::TimeMin, Field::TimeLimit].map(|field| b.stored(job, field))));
        let deadline = b.stored(Source::Current, Field::Deadline);
        let is_longer = b.all([b.is_set(needed), b.not(b.compare(needed, Comparison::AtMost, asked))]);
        let is_ours = b.any([is_longer, self.has_changed(&[Field::Deadline])]);
        let seconds = b.arithmetic(b.first([needed, b.constant(0)]), Arithmetic::Scale, b.constant(60));
        let left = b.arithmetic(deadline, Arithmetic::Subtract, b.context(Context::Now));
        let message = "with the time that this site's policy gives it, the job cannot end by its deadline\n\
                       give a later --deadline, or a short --time-min";
        self.implied("deadline", &writers)
            .when_holds("the job has a deadline", b.is_set(deadline))
            .when_holds("it has not started", b.not(b.context(Context::HasStarted)))
            .when_holds("the policy changed that or its time", is_ours)
            .when_holds("it cannot end by then", b.compare(seconds, Comparison::Greater, left))
            .require_holds("a later deadline", Id::FALSE, b.constant(message), "ESLURM_INVALID_TIME_LIMIT")
            .add();
    }

    /// The built-in actions on `Nodes` keep both ends in order.
    fn nodes_in_order(&mut self) {
        let moves_one_end = |effect: &Effect| {
            let fields = self.ir.written_by(effect);
            fields.contains(&Field::NodesUpTo)
                && (matches!(effect, Effect::Guest(_) | Effect::Script(_)) || !fields.contains(&Field::Nodes))
        };
        let is_needed =
            self.ir.rules.iter().flat_map(|rule| &rule.actions).any(|it| moves_one_end(&it.effect));
        let Some(writers) = self.writers(&[Field::NodesUpTo]).filter(|_| is_needed) else { return };
        let b = self.b;
        let [low, high] = [Field::Nodes, Field::NodesUpTo].map(|field| b.stored(Source::Current, field));
        let message = b.join([
            b.constant("this site's policy gives the job at most "),
            b.unary(Unary::Show(Kind::Count), high),
            b.constant(" nodes, but it needs "),
            b.unary(Unary::Show(Kind::Count), low),
            b.constant("\nlower --nodes"),
        ]);
        // Slurm reads a high end of 0 as none.
        let is_reversed =
            [(low, high), (high, b.constant(0))].map(|(a, c)| b.compare(a, Comparison::Greater, c));
        self.implied("nodes", &writers)
            .when_holds("`Nodes` is above `NodesUpTo`", b.all(is_reversed))
            .require_holds("a range of nodes", Id::FALSE, message, "ESLURM_INVALID_NODE_COUNT")
            .add();
    }

    /// Slurm refuses `--cpus-per-gpu` and `--mem-per-gpu` on a job without GPUs.
    fn only_with_gpus(&mut self, field: Field) {
        let Some(writers) = self.writers(&[field]) else { return };
        let b = self.b;
        let has_some = |list| {
            let gpus = b.unary(Unary::Count("gpu".into()), b.stored(Source::Current, list));
            b.compare(gpus, Comparison::Greater, b.constant(0))
        };
        let by_tasks = b.is_set(b.stored(Source::Current, Field::TasksPerGpu));
        let has_gpus = b.any(GPU_LISTS.map(has_some).into_iter().chain([by_tasks]));
        let (option, is_ours) = (field.row().option, self.has_changed(&[field]));
        let mut rule = self
            .implied(option.trim_start_matches('-'), &writers)
            .when_holds(&format!("`{}` is set", field.name()), b.is_set(b.stored(Source::Current, field)))
            .when_holds("the policy wrote it", is_ours)
            .when_holds("the job has no GPUs", b.not(has_gpus));
        for other in field.row().alternatives {
            // The job is refused: restoring the user's own option would undo what other rules did to it.
            let other_option = other.row().option;
            let message = format!(
                "this site's policy puts {option} in place of {other_option}, but the job has no GPUs\n\
                 ask for a GPU, or leave out {other_option}"
            );
            let is_absent = b.is_unset(b.stored(Source::Asked, *other));
            rule = rule.require_holds(
                &format!("no {other_option}"),
                is_absent,
                b.constant(message),
                "ESLURM_INVALID_GRES",
            );
        }
        rule.effect(&format!("Execution{}: None", field.name()), writing(field, Id::NONE)).add();
    }
}
