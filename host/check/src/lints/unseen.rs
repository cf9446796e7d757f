//! Finds the rules that depend on what Slurm does without calling a plugin: a magnetic reservation, a requeue.

use std::collections::BTreeSet;

use jobweir_policy::ir::reached;
use jobweir_policy::ir::{AssociationFact, Check, Claim, Context, Effect, Expr, Fact, Id, Rule, Stage, Test};
use jobweir_policy::limits::Tres;
use jobweir_policy::{Field, Text, Value};

use super::Lint;

impl Lint<'_> {
    /// Slurm may run a job in a magnetic reservation after the policy judged it as a job without one.
    pub(super) fn magnetic_reservations(&mut self) {
        let magnetic = self.facts.reservations.iter().filter(|(_, reservation)| reservation.magnetic);
        let magnetic: Vec<&Text> = magnetic.map(|(name, _)| name).collect();
        for rule in self.ir.rules.iter().filter(|rule| !rule.is_lowered && rule.stage != Stage::Exempt) {
            let required = rule.requirements.iter().map(|required| (&required.test, true));
            let mut tests = rule.criteria_tests().map(|test| (test, false)).chain(required);
            let found = tests.find_map(|(test, is_required)| {
                let name = magnetic.iter().find(|name| self.misses(test, is_required, name))?;
                Some((test.span, name))
            });
            let Some((span, name)) = found else { continue };
            let message =
                format!("{} does not see the jobs that magnetic reservation `{name}` draws in", rule.title());
            let help = match self.qos_limits(rule) {
                limits if limits.is_empty() => "take the flag MAGNETIC off the reservation".to_owned(),
                limits => format!("`{limits}` on their QOS would bind them; or take the flag MAGNETIC off"),
            };
            self.warn(span, message, help);
        }
    }

    /// Whether a job that Slurm puts in this reservation unasked escapes a test. It does not escape a rule for jobs
    /// without a reservation, nor a requirement to have one.
    fn misses(&self, test: &Test, is_required: bool, reservation: &Text) -> bool {
        let is_named = |value: &Id| match self.ir.expression(*value) {
            Expr::Constant(value) => value.as_ref().and_then(Value::as_text) == Some(reservation),
            _ => true,
        };
        match &test.claim {
            Claim::About(subject, check) if subject.field == Some(Field::Reservation) => match check {
                Check::Specified(is_given) => *is_given != is_required,
                Check::OneOf(values) if is_required => {
                    values.contains(&Id::NONE) && !values.iter().any(is_named)
                }
                Check::OneOf(values) => values.iter().any(is_named) && !values.contains(&Id::NONE),
                _ => !is_required,
            },
            Claim::About(..) => false,
            _ => self.within(test).any(|it| matches!(it, Expr::Stored(_, Field::Reservation))),
        }
    }

    /// A rule's literal upper bounds, as sacctmgr's options.
    fn qos_limits(&self, rule: &Rule) -> String {
        let option = |(field, limit, _): (Field, i64, _)| {
            Some(match field {
                Field::TimeLimit => ("MaxWall", limit.to_string()),
                Field::Nodes | Field::NodesUpTo => ("MaxTRESPerJob", format!("node={limit}")),
                Field::Cpus => ("MaxTRESPerJob", format!("cpu={limit}")),
                Field::Gpus => ("MaxTRESPerJob", format!("gres/gpu={limit}")),
                Field::CpusPerNode => ("MaxTRESPerNode", format!("cpu={limit}")),
                Field::GpusPerNode => ("MaxTRESPerNode", format!("gres/gpu={limit}")),
                Field::Memory | Field::MemoryPerNode => ("MaxTRESPerNode", format!("mem={limit}M")),
                _ => return None,
            })
        };
        let options = Vec::from_iter(BTreeSet::from_iter(self.limits(rule).into_iter().filter_map(option)));
        let joined = options.chunk_by(|a, b| a.0 == b.0).map(|same| {
            let values = Vec::from_iter(same.iter().map(|(_, value)| value.as_str()));
            format!("{}={}", same[0].0, values.join(","))
        });
        Vec::from_iter(joined).join(" ")
    }

    /// A requeued job keeps its size and all that was written to it, so it escapes only a refusal that depends on
    /// when it is asked for. Slurm does not requeue a job that has `--no-requeue`.
    pub(super) fn requeues(&mut self) {
        let rules = &self.ir.rules;
        let is_for_all =
            |rule: &Rule| rule.stage != Stage::Queue && rule.criteria.iter().any(|set| set.tests.is_empty());
        if rules.iter().any(|rule| is_for_all(rule) && forbids_requeues(rule)) {
            return;
        }
        for rule in rules.iter().filter(|rule| !rule.is_lowered && !forbids_requeues(rule)) {
            let mut tests = rule.tests().filter(|_| rule.rejects() || !rule.requirements.is_empty());
            let found = tests.find_map(|test| Some((test.span, self.within(test).find_map(changing)?)));
            let Some((span, (what, limit))) = found else { continue };
            let message =
                format!("{} reads {what}, and a job that is requeued is not judged again", rule.title());
            let own = "`ExecutionRequeue: false` forbids a requeue".to_owned();
            let help = limit.map_or(own.clone(), |limit| format!("{limit} would bind it; or {own}"));
            self.warn(span, message, help);
        }
    }

    /// All the expressions inside a test, but not those of an exception, which lasts as long as the job that got it.
    fn within(&self, test: &Test) -> impl Iterator<Item = &Expr> {
        let lifts = |id: &Id| self.ir.exceptions.iter().any(|exception| exception.applies == *id);
        let operands =
            |id| self.ir.operands(self.ir.expression(id)).into_iter().filter(|it| !lifts(it)).collect();
        let inside = reached([test.holds], operands);
        inside.into_iter().map(|id| self.ir.expression(id))
    }
}

fn forbids_requeues(rule: &Rule) -> bool {
    rule.actions.iter().any(|action| match &action.effect {
        Effect::Write { assignments, .. } => assignments
            .iter()
            .any(|write| (write.field, write.when, write.value) == (Field::Requeue, Id::TRUE, Id::FALSE)),
        _ => false,
    })
}

/// What an expression reads that changes while the job stays the same, and the limit of Slurm's that follows it.
fn changing(expression: &Expr) -> Option<(&'static str, Option<String>)> {
    Some(match expression {
        Expr::Context(Context::Now) => ("the clock", None),
        Expr::Context(Context::UntilMaintenance) => ("the time until maintenance", None),
        Expr::Fact(Fact::OfAssociation(AssociationFact::FairShare, ..)) => {
            ("the fair share", Some("`GrpTRESMins` or `MaxTRESRunMinsPerUser` on the QOS".to_owned()))
        }
        Expr::Fact(Fact::OfAssociation(AssociationFact::Left(tres), ..)) => {
            let name = match tres {
                Tres::Cpu => "cpu",
                Tres::Gpu => "gres/gpu",
                Tres::Node => "node",
                _ => "billing",
            };
            ("a balance", Some(format!("`GrpTRESMins={name}=…` on the QOS")))
        }
        _ => return None,
    })
}
