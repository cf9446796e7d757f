//! Finds where a solution leans on a wrong result, and states the truth that rules it out.
//!
//! Every lemma here holds for all real jobs. That is what makes the solver's "no solution" a proof.

use std::collections::{BTreeSet, HashMap};

use jobweir_policy::form::Arithmetic;

use super::application::Application;
use super::solution::{Seen, Solution};
use super::text::Node;
use super::{Bit, Operation, Term};

/// Anonymous texts that a solution takes to be equal.
#[derive(Default)]
pub(super) struct Classes {
    /// Each text's link towards the one that stands for its class.
    links: HashMap<usize, usize>,
    /// The equalities that say so.
    pub reasons: Vec<Bit>,
}

impl Classes {
    pub fn of(&self, mut leaf: usize) -> usize {
        while let Some(next) = self.links.get(&leaf) {
            leaf = *next;
        }
        leaf
    }
}

impl Solution<'_> {
    pub fn classes(&self, grounds: &BTreeSet<usize>) -> Classes {
        let mut classes = Classes::default();
        for application in grounds.iter().map(|index| self.logic.application(*index)) {
            if let (Operation::Equal, [a, b]) = (&application.operation, &*application.operands)
                && let (Seen::Anonymous(a), Seen::Anonymous(b)) = (self.seen(*a), self.seen(*b))
                && self.holds(application.result.holds())
                && classes.of(a) != classes.of(b)
            {
                classes.links.insert(classes.of(a), classes.of(b));
                classes.reasons.push(application.result.holds());
            }
        }
        classes
    }

    /// The lemmas that this solution breaks.
    pub fn lemmas(&self, grounds: &BTreeSet<usize>, classes: &Classes) -> Vec<Bit> {
        let logic = self.logic;
        let mut lemmas = Vec::new();
        let mut met: HashMap<(Operation, Vec<Seen>), Application> = HashMap::new();
        for index in grounds {
            let application = logic.application(*index);
            if let (Operation::Arithmetic(operator), [a, b]) =
                (&application.operation, &*application.operands)
            {
                lemmas.extend(self.arithmetic_lemma(*index, *a, *operator, *b));
                continue;
            }
            let classed = |term: &Term| match self.seen(*term) {
                Seen::Anonymous(leaf) => Seen::Anonymous(classes.of(leaf)),
                known => known,
            };
            let operands: Vec<_> = application.operands.iter().map(classed).collect();
            lemmas.extend(self.value_lemma(&application, &operands, classes));
            let twin =
                met.entry((application.operation.clone(), operands)).or_insert_with(|| application.clone());
            if classed(&twin.result) != classed(&application.result) {
                let are_alike = logic
                    .all(twin.operands.iter().zip(&*application.operands).map(|(a, b)| logic.alike(*a, *b)));
                let lemma = logic.implies(are_alike, logic.alike(twin.result, application.result));
                lemmas.push(lemma);
                lemmas.extend(
                    twin.operands
                        .iter()
                        .zip(&*application.operands)
                        .map(|(a, b)| self.chain_lemma(*a, *b, classes)),
                );
            }
        }
        lemmas.retain(|lemma| !self.holds(*lemma));
        lemmas
    }

    /// Texts of one class are equal, given the equalities that made the class.
    fn chain_lemma(&self, a: Term, b: Term, classes: &Classes) -> Bit {
        let logic = self.logic;
        match (self.seen(a), self.seen(b)) {
            (Seen::Anonymous(a), Seen::Anonymous(b)) if classes.of(a) == classes.of(b) => {
                let [a, b] = [a, b].map(|leaf| logic.intern(Node::Unknown(leaf)).into());
                logic.implies(logic.all(classes.reasons.iter().copied()), logic.equal(a, b))
            }
            _ => Bit::TRUE,
        }
    }

    /// What follows from the operands that are known.
    fn value_lemma(&self, application: &Application, operands: &[Seen], classes: &Classes) -> Option<Bit> {
        let logic = self.logic;
        let (result, terms) = (application.result, &*application.operands);
        let is = |term: Term, value: &Option<jobweir_policy::Value>| {
            logic.alike(term, logic.optional(value.clone()))
        };
        let known = operands
            .iter()
            .map(|seen| if let Seen::Known(value) = seen { Some(value.clone()) } else { None });
        if let Some(values) = known.collect::<Option<Vec<_>>>() {
            let truth = logic.evaluate(&application.operation, &values)?;
            // A capture that did not match is never looked at.
            let is_open =
                truth.is_none() && logic.is_set(result) == Bit::TRUE && !matches!(result, Term::Number(_));
            let premise = logic.all(terms.iter().zip(&values).map(|(term, value)| is(*term, value)));
            return (!is_open).then(|| logic.implies(premise, is(result, &truth)));
        }
        match (&application.operation, operands, terms) {
            (Operation::Equal, [Seen::Known(value), _] | [_, Seen::Known(value)], [a, b]) => {
                Some(logic.implies(result.holds(), logic.agree(is(*a, value), is(*b, value))))
            }
            (Operation::Equal, _, [a, b]) => Some(self.chain_lemma(*a, *b, classes)),
            _ => None,
        }
    }

    /// First an outline of a product or quotient, and if that is not enough its whole circuit.
    fn arithmetic_lemma(&self, index: usize, a: Term, operator: Arithmetic, b: Term) -> Option<Bit> {
        let logic = self.logic;
        let Application { result, refinements, .. } = logic.application(index);
        let (x, y) = (self.integer(a), self.integer(b));
        let floor = || x.div_euclid(y) - i128::from(y < 0 && x.rem_euclid(y) != 0);
        let truth = match operator {
            Arithmetic::Multiply => x.wrapping_mul(y),
            _ if y == 0 => return None,
            Arithmetic::Divide => floor(),
            Arithmetic::Remainder => x - floor() * y,
            _ => floor() + i128::from(x % y != 0),
        };
        if truth == self.integer(result) {
            return None;
        }
        let outline = logic.outline(a, operator, b, result);
        let is_enough = refinements == 0 && !self.holds(outline);
        logic.applications.borrow_mut().all[index].refinements += 1;
        Some(if is_enough { outline } else { logic.all([outline, logic.definition(a, operator, b, result)]) })
    }
}
