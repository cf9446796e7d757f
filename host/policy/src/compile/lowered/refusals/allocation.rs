//! Compares a job with what is left of the GrpTRESMins of its user, its account and the accounts above.

use super::demand::Demand;
use super::words::time_or_option;
use super::{OVER_LIMIT, Precheck, Violation};
use crate::cluster::{Enforced, Limit, Tres};
use crate::ir::Comparison::{Equal, Greater};
use crate::ir::{AssociationFact, Id, QosFact};

impl Demand<'_> {
    /// Slurm starts nothing on a spent allocation and, under `safe`, nothing that might not finish.
    pub(super) fn allocation(&self) -> Precheck {
        let b = self.b;
        let cases = Tres::ALL.into_iter().flat_map(|tres| {
            let (left, factor) = (self.left(tres), self.safe_factor());
            let is_spent = b.all([
                b.is_set(left),
                b.compare(left, Equal, b.constant(0)),
                self.is_positive(self.minutes(tres, factor)),
            ]);
            let is_short = b.all([self.enforces(Enforced::Safe), self.exceeds(tres, factor)]);
            let advised = |advice: &str| self.say(&format!("{{}}\n{advice}"), [self.shortfall(tres, factor)]);
            [
                (is_spent, advised("choose another --account, or ask the site for a larger allocation")),
                (is_short, advised(&format!("lower {}", time_or_option(tres)))),
            ]
        });
        Precheck {
            name: "allocation",
            criteria: self.is_charged(),
            violations: vec![Violation { wanted: "the allocation suffices".into(), cases: cases.collect() }],
            code: OVER_LIMIT,
            warning: None,
        }
    }

    /// Without `safe`, Slurm starts a job that is too large for the allocation. It may well end in time.
    pub(super) fn overrun(&self) -> Precheck {
        let b = self.b;
        let factor = self.of_qos(QosFact::UsageFactor, self.qos);
        let cases = Tres::ALL.map(|tres| (self.exceeds(tres, factor), self.shortfall(tres, factor)));
        let may_overrun = b.all([b.not(self.enforces(Enforced::Safe)), b.any(cases.map(|(when, _)| when))]);
        let warning =
            self.say("{}\nSlurm will stop the job if they run out", [b.cases(cases, b.constant(""))]);
        Precheck {
            name: "overrun",
            criteria: [self.is_charged(), vec![("it may outlast its allocation", may_overrun)]].concat(),
            violations: Vec::new(),
            code: OVER_LIMIT,
            warning: Some(warning),
        }
    }

    fn is_charged(&self) -> Vec<(&'static str, Id)> {
        let b = self.b;
        let is_free = b.compare(self.of_qos(QosFact::UsageFactor, self.qos), Equal, b.constant(0));
        [self.is_under_limits(), vec![("its QOS is charged for", b.not(is_free))]].concat()
    }

    /// A QOS's own GrpTRESMins takes the place of every association's.
    fn left(&self, tres: Tres) -> Id {
        let (b, left) = (self.b, self.of_association(AssociationFact::Left(tres)));
        b.choose(
            b.all([b.is_set(left), b.not(self.either(QosFact::Limit(Limit::GroupMinutes, tres)))]),
            left,
            Id::NONE,
        )
    }

    fn exceeds(&self, tres: Tres, factor: Id) -> Id {
        let (b, left) = (self.b, self.left(tres));
        b.all([b.is_set(left), b.compare(self.minutes(tres, factor), Greater, left)])
    }

    fn shortfall(&self, tres: Tres, factor: Id) -> Id {
        let holder = self.b.first([
            self.say("account `{}` has", [self.of_association(AssociationFact::Holder(tres))]),
            self.say("in account `{}` you have", [self.account]),
        ]);
        let granted = self.minutes_of(tres, self.of_association(AssociationFact::Granted(tres)));
        let figures = [holder, self.number(self.left(tres)), granted, self.reckoning(tres, factor)];
        self.say("{} {} of {} left; this job needs {}", figures)
    }
}
