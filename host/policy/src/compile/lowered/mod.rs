//! The sections that become ordinary rules at load, and the order of those rules.

mod access;
mod builder;
mod deadline;
mod declarations;
mod implied;
mod level;
mod licenses;
mod modes;
mod refusals;
mod reservations;
mod spank;

use self::level::Level;
pub(super) use self::licenses::NAMES_AT_ONCE;
use super::Compiler;
use crate::yaml::Entry;

/// Where a section's rules stand among those that the site wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    /// After `defaults` and before `preprocess`.
    First,
    /// After `postprocess`, where the job is as Slurm will get it.
    Last,
}

impl Compiler<'_> {
    /// Adds the rules of [`Place::First`], which run in the order of these calls.
    pub(super) fn lower_first(&mut self, sections: &[Entry], levels: &[Level]) {
        self.default_qos(levels);
        self.spank_rules(sections);
        self.node_modes(sections);
        self.licenses(sections);
    }

    /// Adds the rules of [`Place::Last`], which also run in the order of these calls.
    pub(super) fn lower_last(&mut self, sections: &[Entry], levels: &[Level]) {
        levels.iter().for_each(|level| self.access(level));
        self.personal_reservations(levels);
        self.write_out_the_default(levels);
        self.deadlines(levels);
        self.outages();
        self.implied_rules();
        self.early_refusals(sections);
    }

    /// Tests, logs and reports know a rule only by its label, so a site's rule may not have the label of a generated one.
    pub(super) fn check_lowered_labels(&mut self) {
        let (lowered, typed): (Vec<_>, Vec<_>) = self.ir.rules.iter().partition(|rule| rule.is_lowered);
        let lowered: std::collections::HashMap<_, _> =
            lowered.iter().map(|rule| (&rule.label, rule.span)).collect();
        for rule in typed {
            if let Some(cause) = lowered.get(&rule.label) {
                let help = format!("it is that of the rule made for {}", self.reader.place(*cause));
                self.reader.error_with(rule.span, format!("the label `{}` is taken", rule.label), help);
            }
        }
    }
}
