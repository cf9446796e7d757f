//! The actions of a rule that matched, as formulas.

use jobweir_policy::Kind;
use jobweir_policy::ir::{Action, Assignment, Binary, Edit, Effect, Expr, Rule};

use super::rules::{Judge, Match, Trial};
use super::{CHOICES, fields_read};
use crate::logic::{Bit, Term};

impl Judge<'_> {
    pub(super) fn act(&mut self, rule: &Rule, mut matches: Vec<Match>, trial: &mut Trial) {
        let logic = self.frame.logic;
        let mut refusals = vec![self.require(rule, &mut matches, trial)];
        for action in &rule.actions {
            let lists = CHOICES.map(|field| self.frame.job[field]);
            refusals.push(if action.is_repeated {
                self.repeat(action, &matches)
            } else {
                self.apply(action, &self.first(&matches))
            });
            let first = self.frame.first_choice();
            for list in [0, 1].into_iter().filter(|list| self.frame.job[CHOICES[*list]] != lists[*list]) {
                // After a removal, whether anything is left may turn on one more name.
                let edited = self.frame.job[CHOICES[list]];
                if self.removes(action) && logic.is_open(logic.text(edited)) {
                    self.frame.world.needs.borrow_mut()[list].insert(vec![edited]);
                }
                let is_one_name = matches!(logic.members(logic.text(edited))[..], [(Bit::TRUE, _)]);
                for chosen in matches.iter_mut().map(|matched| &mut matched.pair.choice[list]) {
                    let is_still_listed = if is_one_name {
                        Bit::FALSE
                    } else {
                        logic.lists(logic.text(edited), logic.text(*chosen))
                    };
                    *chosen = logic.choose(is_still_listed, *chosen, first[list]);
                }
            }
        }
        for (matched, bound) in
            matches.iter().flat_map(|matched| rule.bounds.iter().map(move |bound| (matched, bound)))
        {
            self.frame.choose(matched.pair.choice, matched.captures.clone());
            refusals.push(logic.all([matched.holds, !self.frame.holds(bound.test.holds)]));
        }
        let fails = if rule.is_trial { Bit::FALSE } else { logic.any(refusals) };
        trial.refuses = logic.all([trial.acts, fails]);
        trial.objects = logic.all([logic.any(trial.matches.iter().copied()), fails]);
    }

    fn removes(&self, action: &Action) -> bool {
        let Effect::Write { assignments, .. } = &action.effect else { return false };
        let is_removal = |write: &Assignment| {
            matches!(self.frame.ir.expression(write.value), Expr::Binary(Binary::Edit(_, Edit::Remove), ..))
        };
        assignments.iter().all(is_removal)
    }

    /// The first pair that matched, whichever that is.
    fn first(&self, matches: &[Match]) -> Match {
        let logic = self.frame.logic;
        let mut first = matches[matches.len() - 1].clone();
        for earlier in matches.iter().rev().skip(1) {
            let is_sure = if earlier.holds == first.holds { Bit::TRUE } else { earlier.holds };
            first.pair.choice =
                [0, 1].map(|list| logic.choose(is_sure, earlier.pair.choice[list], first.pair.choice[list]));
            first.captures = earlier
                .captures
                .iter()
                .zip(first.captures)
                .map(|(own, later)| logic.choose(is_sure, *own, later))
                .collect();
            first.is_persistent = logic.either(is_sure, earlier.is_persistent, first.is_persistent);
            first.holds = logic.any([earlier.holds, first.holds]);
        }
        first
    }

    /// Runs an action for each pair that matched. If it is the same for all, once is enough.
    fn repeat(&mut self, action: &Action, matches: &[Match]) -> Bit {
        let (logic, ir) = (self.frame.logic, self.frame.ir);
        let fields = ir.written_by(&action.effect);
        let mut outcome = |matched: &Match| {
            self.frame.choose(matched.pair.choice, matched.captures.clone());
            let outcome = self.frame.outcome(&action.effect);
            (outcome.refuses, outcome.writes, matched.is_persistent)
        };
        let outcomes: Vec<_> = matches.iter().map(&mut outcome).collect();
        let feeds_on_itself = match &action.effect {
            Effect::Write { assignments, .. } => {
                let read = fields_read(
                    ir,
                    assignments
                        .iter()
                        .filter(|write| write.field.kind().is_number())
                        .map(|write| write.value),
                );
                fields.iter().any(|field| read.contains(field))
            }
            _ => true,
        };
        if !feeds_on_itself && outcomes.iter().all(|outcome| *outcome == outcomes[0]) {
            return self.apply(action, &self.first(matches));
        }
        let writes = outcomes[0].1.iter().flat_map(|(_, when, value)| [(*when).into(), *value]);
        let key = writes.chain([matches[0].holds.into()]).collect();
        let is_open = CHOICES.iter().any(|field| logic.is_open(logic.text(self.frame.job[*field])));
        let one_name_decides = fields
            .iter()
            .all(|field| field.kind().is_number() || (field.kind() == Kind::Choice && self.removes(action)));
        if (self.count_need(matches, &outcomes, key) && !one_name_decides) || (feeds_on_itself && is_open) {
            logic.mark_incomplete("an action does something new for each partition or QOS that a job lists");
        }
        let listed = |matched: &Match| Match {
            holds: logic.all([matched.holds, matched.pair.is_listed]),
            ..matched.clone()
        };
        logic.any(matches.iter().map(|matched| self.apply(action, &listed(matched))))
    }

    /// Returns whether the action refuses the job.
    fn apply(&mut self, action: &Action, matched: &Match) -> Bit {
        let logic = self.frame.logic;
        self.frame.choose(matched.pair.choice, matched.captures.clone());
        let outcome = self.frame.outcome(&action.effect);
        if let Effect::SetVariable { name, when, value } = &action.effect {
            let (when, value) =
                (logic.all([matched.holds, self.frame.holds(*when)]), self.frame.value(*value));
            let mut variables = self.frame.job.variables.clone();
            variables.insert(name.clone(), logic.choose(when, value, self.frame.job.variable(name)));
            self.frame.put_variables(variables);
        }
        for (field, when, value) in outcome.writes {
            let (when, value) = (logic.all([matched.holds, when]), self.frame.normal(field, value));
            let displaced = field
                .row()
                .alternatives
                .iter()
                .map(|other| (*other, logic.all([when, logic.is_set(value)]), Term::None));
            for (field, when, value) in displaced.chain([(field, when, value)]) {
                self.remembered[field] =
                    logic.choose(logic.all([when, matched.is_persistent]), value, self.remembered[field]);
                self.frame.put(field, logic.choose(when, value, self.frame.job[field]));
            }
        }
        logic.all([matched.holds, outcome.refuses])
    }
}
