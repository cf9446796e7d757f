//! Finds where a solution depends on a wrong result, and states the truth that rules it out.
//!
//! Every lemma here holds for all real jobs. That is what makes the solver's "no solution" a proof.

use std::collections::{BTreeSet, HashMap};

use jobweir_policy::ir::Arithmetic;

use super::application::Application;
use super::solution::{Seen, Solution};
use super::text::Node;
use super::{Bit, Operation, Term};

/// For how many values of its second operand a product or quotient is stated before its whole circuit is built.
const MAX_SPLITS: u8 = 4;
const ARITHMETIC_AT_ONCE: usize = 4;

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
    pub fn classes(&self, support: &BTreeSet<usize>) -> Classes {
        let mut classes = Classes::default();
        for application in support.iter().map(|index| self.logic.application(*index)) {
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
    pub fn lemmas(&self, support: &BTreeSet<usize>, classes: &Classes) -> Vec<Bit> {
        let logic = self.logic;
        let mut lemmas = Vec::new();
        let mut met: HashMap<(Operation, Vec<Seen>), Application> = HashMap::new();
        for index in support {
            let application = logic.application(*index);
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
        // Arithmetic slows every later question, so its lemmas are added last, and a few at a time.
        let arithmetic = support.iter().filter_map(|index| match logic.application(*index) {
            Application { operation: Operation::Arithmetic(operator), operands, .. } => {
                self.arithmetic_lemma(*index, operands[0], operator, operands[1])
            }
            _ => None,
        });
        if lemmas.is_empty() { arithmetic.take(ARITHMETIC_AT_ONCE).collect() } else { lemmas }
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
            // A capture that did not match, or a list that came to nothing, is never looked at.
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

    /// What rules out a wrong product or quotient, the cheapest lemma first: an outline; then that it is the one
    /// by the constant that its second operand is here, since that operand often has only a few values; and in the
    /// end its whole circuit.
    fn arithmetic_lemma(&self, index: usize, a: Term, operator: Arithmetic, b: Term) -> Option<Bit> {
        let logic = self.logic;
        let Application { result, splits, .. } = logic.application(index);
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
        if !self.holds(outline) {
            return Some(outline);
        }
        if logic.fixed(b).is_some() || splits == MAX_SPLITS {
            return Some(logic.definition(a, operator, b, result));
        }
        logic.applications.borrow_mut().all[index].splits += 1;
        let constant = logic.number(y as i64);
        let by_constant = logic.deferred(&logic.digits(a).bits, operator, &logic.digits(constant).bits);
        Some(logic.implies(
            logic.equal(b, constant),
            logic.equal(result, logic.assemble(Bit::TRUE, Bit::FALSE, by_constant)),
        ))
    }
}
