//! What follows from reading and writing `Licenses`: for alternatives, licences per task, and heterogeneous jobs.

use super::{Writers, writing};
use crate::compile::Compiler;
use crate::compile::key::Suffix;
use crate::ir::{Action, Binary, Comparison, Context, Edit, Effect, Expr, Id, Rule, Source, Unary};
use crate::syntax::resources;
use crate::{Field, Release, Value};

const CODE: &str = "ESLURM_INVALID_LICENSES";

impl Compiler<'_> {
    /// After each action that writes `Licenses`, refuses the jobs for which that write would not work.
    pub(super) fn guard_license_edits(&mut self) {
        let mut rules = std::mem::take(&mut self.ir.rules);
        for rule in &mut rules {
            for action in std::mem::take(&mut rule.actions) {
                let mut guards = Vec::new();
                // A script writes Slurm's own text, and so loses nothing of it.
                let is_script = matches!(action.effect, Effect::Script(_));
                if !is_script && self.ir.written_by(&action.effect).contains(&Field::Licenses) {
                    guards.push(self.lost_choice(rule));
                    guards.extend((!rule.is_lowered).then(|| self.left_per_task(rule, &action.effect)));
                }
                let (span, text) = (action.span, action.text.clone());
                rule.actions.push(action);
                for (when, message) in guards.into_iter().filter(|(when, _)| *when != Id::FALSE) {
                    let effect = Effect::RejectIf { when, message, code: CODE };
                    rule.actions.push(Action { span, text: text.clone(), is_repeated: false, effect });
                }
            }
        }
        self.ir.rules = rules;
    }

    /// An edit joins a list's terms by commas, and that of an alias adds them up, so `a|b` would ask for both.
    fn lost_choice(&mut self, rule: &Rule) -> (Id, Id) {
        let b = self.b;
        let [asked, current] = [Source::Asked, Source::Current].map(|job| b.stored(job, Field::Licenses));
        let mut has = |list, sign: &str| {
            let pattern = self.compiled(&sign.into(), Suffix::RegexMatch);
            pattern.map_or(Id::FALSE, |pattern| b.unary(Unary::Matches(pattern), list))
        };
        let has_several = if rule.is_lowered { Id::TRUE } else { has(current, ",") };
        let when = b.all([has(asked, "|"), b.compare(current, Comparison::NotEqual, asked), has_several]);
        let start =
            format!("{} must change this job's licences, and cannot keep the choice in `", rule.title());
        (when, b.join([b.constant(start), asked, b.constant("`\nask for them without `|`")]))
    }

    /// A policy cannot write `--tres-per-task`, so a licence that is removed or set to a count would still be there.
    fn left_per_task(&mut self, rule: &Rule, effect: &Effect) -> (Id, Id) {
        let b = self.b;
        let value = match effect {
            Effect::Write { assignments, .. } => assignments.first().map(|write| b.get(write.value)),
            _ => None,
        };
        let when = match value {
            Some(Expr::Binary(Binary::Edit(_, Edit::Add | Edit::Fill), ..)) => Id::FALSE,
            Some(Expr::Binary(Binary::Edit(..), _, names))
                if let Some(Value::Text(names)) = b.literal(names) =>
            {
                b.any(
                    resources::terms(&names)
                        .map(|term| self.has_license_per_task(Source::Current, term.name)),
                )
            }
            _ => self.has_licenses_per_task(Source::Current, &[]),
        };
        let message = format!(
            "{} must change this job's licences, and cannot change those in --tres-per-task\n\
             ask for them with --licenses",
            rule.title()
        );
        (when, b.constant(message))
    }

    /// A pattern, a table, a template and an extension see the text of `--licenses` alone. Names and counts miss
    /// only what is not spelled `license/name`.
    pub(super) fn refuse_uncounted_licenses(&mut self) {
        let read = self.fields_read(&self.deciding());
        let Some(first) = self.ir.rules.first().filter(|_| read.contains(&Field::Licenses)) else { return };
        let writers = Writers { span: first.span, may_persist: false };
        let (is_missed, advice) = match self.reads_missing_per_task {
            0 => (self.has_misspelt_licenses_per_task(), "write each as license/NAME:COUNT"),
            _ => (self.has_licenses_per_task(Source::Current, &[]), "ask for them with --licenses"),
        };
        let message =
            self.b.constant(format!("this site's policy cannot judge these licences per task\n{advice}"));
        self.implied("licenses-per-task", &writers)
            .when_holds("--tres-per-task has licences that the rules cannot see", is_missed)
            .require_holds("none such", Id::FALSE, message, CODE)
            .add();
    }

    /// The first component holds the licences for all. It was judged before, and can no longer be written to, so the
    /// user must add what it lacks. An update may give a licence to any component.
    pub(super) fn licenses_on_later_components(&mut self) {
        let Some(writers) = self.writers(&[Field::Licenses]) else { return };
        let b = self.b;
        let current = |field| b.stored(Source::Current, field);
        let needed = current(Field::Licenses);
        let is_ours = b.all([b.is_set(needed), b.is_unset(b.stored(Source::Asked, Field::Licenses))]);
        let is_held = b.binary(Binary::Covers, current(Field::FirstLicenses), needed);
        let is_submission = b.not(b.context(Context::IsUpdate));
        let message = b.join([
            b.constant("this component needs the licences `"),
            needed,
            b.constant("`, which Slurm takes only on the first\nadd them to --licenses before the first `:`"),
        ]);
        let is_refused =
            b.all([b.release(Release::licenses_first_component_only), b.any([is_submission, is_held])]);
        self.implied("later-component", &writers)
            .when_holds(
                "it is a later component of a heterogeneous job",
                b.is_set(current(Field::LaterComponent)),
            )
            .when_holds("the policy gave it licences", is_ours)
            .when_holds("they belong on the first", is_refused)
            .require_holds("the first component has them", is_held, message, CODE)
            .effect("ExecutionLicenses: None", writing(Field::Licenses, Id::NONE))
            .add();
    }
}
