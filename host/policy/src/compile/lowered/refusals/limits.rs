//! The limits of a QOS that a job breaks even when nothing else runs, and those on the number of jobs.

use super::demand::Demand;
use super::words::{option, time_or_option};
use super::{OVER_LIMIT, Precheck, Violation};
use crate::cluster::{Enforced, Limit, QosFlag, Tres};
use crate::ir::Comparison::{Equal, Greater, Less};
use crate::ir::{Expr, Fact, Id, QosFact, Unary};
use crate::{Field, MILLION};

/// The limit that applies to a job.
struct InForce {
    amount: Id,
    /// How a message names the QOS that sets it.
    source: Id,
}

impl Demand<'_> {
    pub(super) fn limits(&self) -> Precheck {
        let others = Limit::ALL.map(|limit| {
            let is_set = self.b.share(self.either(QosFact::Sets(limit)));
            let cases = match limit {
                Limit::Least => vec![self.too_few_nodes(), self.no_gpus()],
                _ => Tres::ALL.map(|tres| self.too_much(limit, tres)).into(),
            };
            let cases = cases.into_iter().map(|(when, message)| (self.b.all([is_set, when]), message));
            Violation { wanted: limit.name().into(), cases: cases.collect() }
        });
        let wall = Violation { wanted: "MaxWall".into(), cases: vec![self.too_long()] };
        let jobs = Violation { wanted: "MaxSubmitJobs".into(), cases: vec![self.too_many_jobs()] };
        Precheck {
            name: "limits",
            criteria: self.is_under_limits(),
            violations: [wall].into_iter().chain(others).chain([jobs]).collect(),
            code: OVER_LIMIT,
            warning: None,
        }
    }

    /// Limit by limit, the partition's QOS wins over the job's, unless that has `OverPartQOS`.
    fn in_force(&self, limit_of: impl Fn(Id) -> Id) -> InForce {
        let b = self.b;
        let [own, partitions] = [self.qos, self.partition_qos].map(limit_of);
        let overrides = b.all([b.is_set(own), self.of_qos(QosFact::Has(QosFlag::OverPartQos), self.qos)]);
        let is_partitions = b.all([b.is_set(partitions), b.not(overrides)]);
        InForce {
            amount: b.choose(is_partitions, partitions, own),
            source: b.choose(
                is_partitions,
                self.say("QOS `{}` of partition `{}`", [self.partition_qos, self.partition]),
                self.say("QOS `{}`", [self.qos]),
            ),
        }
    }

    fn tres_in_force(&self, limit: Limit, tres: Tres) -> InForce {
        self.in_force(|qos| self.of_qos(QosFact::Limit(limit, tres), qos))
    }

    fn too_many_jobs(&self) -> (Id, Id) {
        let b = self.b;
        let tasks = b.first([b.unary(Unary::ArrayTasks, self.given(Field::Array)), b.constant(1)]);
        let message = b.add(Expr::Fact(Fact::TooManyJobs([self.account, self.partition, self.qos, tasks])));
        (b.is_set(message), message)
    }

    fn too_long(&self) -> (Id, Id) {
        let b = self.b;
        let InForce { amount, source } = self.in_force(|qos| b.add(Expr::Fact(Fact::MaxWall(qos))));
        let is_discounted = b.compare(self.safe_factor(), Less, b.constant(MILLION));
        let remedy =
            b.choose(b.is_set(self.given(Field::TimeMin)), b.constant("--time-min"), b.constant("--time"));
        let message = self.say(
            "{} allows at most {}; this job needs {}\nlower {}",
            [source, self.duration(amount), self.duration(self.time), remedy],
        );
        (b.all([b.is_set(amount), b.compare(self.time, Greater, amount), b.not(is_discounted)]), message)
    }

    fn too_much(&self, limit: Limit, tres: Tres) -> (Id, Id) {
        let b = self.b;
        let InForce { amount, source } = self.tres_in_force(limit, tres);
        let (scope, is_in_minutes) = match limit {
            Limit::PerJob | Limit::Least => ("per job", false),
            Limit::PerUser => ("per user", false),
            Limit::PerAccount => ("per account", false),
            Limit::Group => ("for all its jobs together", false),
            Limit::PerNode => ("per node", false),
            Limit::MinutesPerJob => ("per job", true),
            Limit::RunningMinutes => ("for all its running jobs together", true),
            Limit::GroupMinutes => ("in all", true),
        };
        let (need, [allowed, needed], remedy) = if is_in_minutes {
            let need = self.minutes(tres, self.safe_factor());
            let figures = [self.minutes_of(tres, amount), self.reckoning(tres, self.safe_factor())];
            (need, figures, time_or_option(tres))
        } else {
            let need = if limit == Limit::PerNode { self.amount_per_node(tres) } else { self.amount(tres) };
            (need, [amount, need].map(|count| self.count_of(tres, count)), option(tres).to_owned())
        };
        // Otherwise Slurm starts the job, and stops it when the minutes run out.
        let is_checked = if limit == Limit::GroupMinutes { self.enforces(Enforced::Safe) } else { Id::TRUE };
        let wording = format!("{{}} allows at most {{}} {scope}; this job needs {{}}\nlower {remedy}");
        (
            b.all([is_checked, b.is_set(amount), b.compare(need, Greater, amount)]),
            self.say(&wording, [source, allowed, needed]),
        )
    }

    fn too_few_nodes(&self) -> (Id, Id) {
        let b = self.b;
        let InForce { amount, source } = self.tres_in_force(Limit::Least, Tres::Node);
        let [least, most] = [amount, self.most_nodes].map(|count| self.count_of(Tres::Node, count));
        (
            b.all([b.is_set(amount), b.compare(self.most_nodes, Less, amount)]),
            self.say(
                "{} needs at least {} per job; this job asks for {}\nraise --nodes",
                [source, least, most],
            ),
        )
    }

    /// A job that is given whole nodes gets their GPUs unasked, so only `DenyOnLimit` makes this certain.
    fn no_gpus(&self) -> (Id, Id) {
        let b = self.b;
        let InForce { amount, source } = self.tres_in_force(Limit::Least, Tres::Gpu);
        let is_refused = b.all([
            self.is_positive(amount),
            self.either(QosFact::Has(QosFlag::DenyOnLimit)),
            b.compare(self.amount(Tres::Gpu), Equal, b.constant(0)),
            b.is_unset(self.given(Field::GresPerSocket)),
            b.is_unset(self.given(Field::TasksPerGpu)),
        ]);
        let wording = "{} needs at least {} per job; this job asks for none\nadd --gpus";
        (is_refused, self.say(wording, [source, self.count_of(Tres::Gpu, amount)]))
    }
}
