//! Early refusals: rules that tell a submission, with the figures, that Slurm's accounting would not start it.
//!
//! They read the cluster's facts, and refuse only what is certain. An update is left to Slurm, which lets an
//! operator lift a job's limits and does not show a plugin that it has.

mod allocation;
mod demand;
mod limits;
mod words;

use self::demand::Demand;
use super::Place;
use crate::cluster::{Enforced, QosFlag};
use crate::compile::Compiler;
use crate::compile::key::View;
use crate::ir::{AssociationFact, Comparison, Context, Effect, Expr, Fact, Id, QosFact};
use crate::section_keys::{EARLY_REFUSALS, REFUSE_EARLY};
use crate::yaml::{Entry, Node, Shape, Span};
use crate::{Field, Text};

const INVALID_QOS: &str = "ESLURM_INVALID_QOS";
const OVER_LIMIT: &str = "ESLURM_ACCOUNTING_POLICY";

/// A rule that refuses or warns at submission where Slurm's accounting would later hold the job back.
struct Precheck {
    name: &'static str,
    /// Each criterion, with what `explain` shows for it.
    criteria: Vec<(&'static str, Id)>,
    violations: Vec<Violation>,
    code: &'static str,
    warning: Option<Id>,
}

/// A reason for which a job would not start.
struct Violation {
    /// What `explain` shows as the requirement.
    wanted: String,
    /// Each way in which it can come about, with the message.
    cases: Vec<(Id, Id)>,
}

impl Compiler<'_> {
    pub(super) fn early_refusals(&mut self, sections: &[Entry]) {
        let [qos, limits, allocation] = self.wanted_refusals(sections);
        if qos.or(limits).or(allocation).is_none() {
            return;
        }
        let account = self.derived_job(View::Plain).reading(Field::Account).low;
        let demand = Demand::new(self.b, account);
        let prechecks = [
            qos.map(|span| (span, demand.access())),
            limits.map(|span| (span, demand.limits())),
            allocation.map(|span| (span, demand.allocation())),
            allocation.map(|span| (span, demand.overrun())),
        ];
        prechecks.into_iter().flatten().for_each(|(span, precheck)| self.add_precheck(span, precheck));
    }

    /// For each kind that is on, the place that turns it on.
    fn wanted_refusals(&mut self, sections: &[Entry]) -> [Option<Span>; 3] {
        let declared = sections.iter().find(|section| matches!(&*section.key, "qos" | "accounts"));
        let declared = declared.map(|section| section.span);
        let settings = sections.iter().filter(|section| section.key == "settings");
        let mut keys = settings.flat_map(|section| crate::ir::entries(&section.value));
        let Some(setting) = keys.find(|entry| entry.key == REFUSE_EARLY) else { return [declared; 3] };
        let switches = match setting.value.shape {
            Shape::Map(_) => self.reader.members(&setting.value, "`RefuseEarly`", EARLY_REFUSALS),
            _ => [Some(&setting.value); 3],
        };
        let mut place = |node: &Node| self.reader.flag(node)?.then_some(node.span);
        switches.map(|switch| switch.map_or(declared, &mut place))
    }

    fn add_precheck(&mut self, span: Span, precheck: Precheck) {
        let b = self.b;
        let mut roots = Vec::new();
        let mut rule = self
            .lowered(Place::Last, &["accounting", precheck.name], span)
            .when_holds("Event: submit", b.not(b.context(Context::IsUpdate)));
        for (text, holds) in precheck.criteria {
            roots.push(holds);
            rule = rule.when_holds(text, holds);
        }
        for Violation { wanted, cases } in precheck.violations {
            let holds = b.not(b.any(cases.iter().map(|(when, _)| *when)));
            roots.push(holds);
            rule = rule.require_holds(&wanted, holds, b.cases(cases, Id::NONE), precheck.code);
        }
        if let Some(warning) = precheck.warning {
            rule = rule.effect("Warn", Effect::Warn(warning));
        }
        rule.add();
        self.ir.rules.last_mut().into_iter().for_each(|rule| rule.is_precheck = true);
        self.ir.has_prechecks = true;
        let read = self.fields_read(&self.underlying(roots));
        self.ir.reads.extend(read);
    }
}

impl Demand<'_> {
    /// Slurm refuses these jobs itself, but says only "Invalid qos specification". So it does if one name in a list is bad.
    fn access(&self) -> Precheck {
        let b = self.b;
        let may_use = b.add(Expr::Fact(Fact::MayUse(self.account, self.partition, self.qos)));
        let is_denied = b.all([
            self.enforces(Enforced::Qos),
            self.knows_association,
            b.compare(may_use, Comparison::Equal, Id::FALSE),
        ]);
        let allowed = self.of_association(AssociationFact::Qos);
        let has_choice = b.compare(allowed, Comparison::NotEqual, b.constant(Text::default()));
        let choice = b.choose(has_choice, self.say("\nit allows {}", [allowed]), b.constant(""));
        let denial =
            self.say("you may not use QOS `{}` with account `{}`{}", [self.qos, self.account, choice]);
        let lacks_reservation = b.all([
            self.of_qos(QosFact::Has(QosFlag::RequiresReservation), self.qos),
            self.knows_association,
            b.is_unset(self.given(Field::Reservation)),
        ]);
        let advice = "QOS `{}` is only for jobs in a reservation\nadd --reservation, or choose another QOS";
        Precheck {
            name: "qos",
            criteria: Vec::new(),
            violations: vec![
                Violation {
                    wanted: "the association allows the QOS".into(),
                    cases: vec![(is_denied, denial)],
                },
                Violation {
                    wanted: "RequiresReservation".into(),
                    cases: vec![(lacks_reservation, self.say(advice, [self.qos]))],
                },
            ],
            code: INVALID_QOS,
            warning: None,
        }
    }
}
