//! Makes up a text for an unknown, such that the applications to it have the results that a solution needs.

use std::rc::Rc;

use jobweir_policy::ir::Binary;
use jobweir_policy::{Kind, Value};

use super::application::Application;
use super::automaton::{Constraint, Example, Reason, escaped};
use super::lengths::LONGEST;
use super::solution::{Seen, Solution};
use super::{Bit, Domain, Operation, Term};

/// Examples read better, and pass Slurm's commands, if they keep to this.
const PLAIN: &str = "^[a-z/][a-z0-9_/-]*$";

/// An anonymous text, or several that are to be equal, with the applications that bear on it.
pub(super) struct Wanted<'w> {
    pub solution: &'w Solution<'w>,
    pub leaves: Vec<usize>,
    pub applications: Vec<Application>,
    /// Texts that others have been given, or that have been tried.
    pub taken: Vec<Rc<str>>,
}

impl Wanted<'_> {
    pub fn holds(&self, application: &Application) -> bool {
        self.solution.holds(application.result.holds())
    }

    pub fn number(&self, application: &Application) -> i64 {
        self.solution.integer(application.result) as i64
    }

    fn literals(&self) -> Vec<Rc<str>> {
        let leaves = self.solution.logic.leaves.borrow();
        self.leaves.iter().flat_map(|leaf| leaves[*leaf].literals.keys().cloned()).collect()
    }

    fn domain(&self) -> Vec<Constraint> {
        let leaves = self.solution.logic.leaves.borrow();
        let constraints = |Domain { is_never_empty, is_lower_case, is_one_name, is_several, is_absolute }| {
            let rules = [
                (is_never_empty, "^$", false),
                (is_lower_case, "[A-Z]", false),
                (is_one_name, ",", false),
                (is_several, ",", true),
                (is_absolute, "^/", true),
            ];
            rules
                .into_iter()
                .filter(|(applies, ..)| *applies)
                .map(|(_, pattern, is_wanted)| Constraint::new(pattern, is_wanted))
        };
        self.leaves.iter().flat_map(|leaf| constraints(leaves[*leaf].domain)).collect()
    }

    /// The patterns that the text must and must not match, each with the bit that says so.
    fn patterns(&self) -> Vec<(Bit, Constraint)> {
        let constraint = |application: &Application| {
            let Operation::Matches { expression, before, after } = application.operation.clone() else {
                return None;
            };
            Some((
                self.solution.as_found(application.result.holds()),
                Constraint { expression, before, after, is_wanted: self.holds(application) },
            ))
        };
        self.applications.iter().filter_map(constraint).collect()
    }

    /// The text's length as a term, and as the solution has it, if that matters.
    fn length(&self) -> Option<(Term, u64)> {
        let length =
            self.applications.iter().find(|application| application.operation == Operation::Length)?;
        Some((length.result, self.number(length) as u64))
    }

    /// What follows for a path from each directory that it is under: it names the directory's parts in their order.
    fn directories(&self) -> impl Iterator<Item = (Bit, Constraint)> {
        self.applications.iter().filter(|application| self.holds(application)).filter_map(|application| {
            let Operation::Under(directory) = &application.operation else { return None };
            let parts =
                Vec::from_iter(directory.strip_prefix('/')?.split('/').filter(|part| !part.is_empty()));
            let pattern =
                Vec::from_iter(parts.iter().map(|part| format!("/{}", escaped(part)))).join("(/.*)?");
            let is_plain = !parts.is_empty() && parts.iter().all(|part| !matches!(*part, "." | ".."));
            is_plain.then(|| (application.result.holds(), Constraint::new(&format!("{pattern}(/|$)"), true)))
        })
    }

    /// A lemma, if the patterns leave no text, or none of the length. `premise` says that the leaves are equal.
    pub fn impossibility(&self, premise: Bit) -> Option<Bit> {
        let logic = self.solution.logic;
        let (bits, mut constraints): (Vec<_>, Vec<_>) =
            self.patterns().into_iter().chain(self.directories()).unzip();
        constraints.extend(self.domain());
        let (except, length) = (self.literals(), self.length());
        let reason = |length| match logic.example_of_length(&constraints, &except, length) {
            Example::Impossible(reason) => Some(reason),
            _ => None,
        };
        let reason = (!bits.is_empty()).then(|| reason(None)).flatten().or_else(|| reason(Some(length?.1)));
        let Some(Reason { constraints, heeds_exceptions, other_lengths: [shorter, longer] }) = reason else {
            return self.impossible_member().map(|lemma| logic.implies(premise, lemma));
        };
        let is_listed = self.leaves.iter().map(|leaf| logic.leaves.borrow()[*leaf].is_literal);
        let mut ways_out = Vec::from_iter(is_listed.filter(|_| heeds_exceptions));
        if let Some((length, _)) = length {
            ways_out.extend(shorter.map(|most| !logic.less(logic.number(most as i64), length)));
            ways_out.extend(longer.map(|least| !logic.less(length, logic.number(least as i64))));
        }
        let causes = constraints.into_iter().filter_map(|place| bits.get(place).copied());
        Some(logic.implies(logic.all(causes.chain([premise])), logic.any(ways_out)))
    }

    /// The text that gives most applications their results. `hints` are tried first.
    pub fn best(&self, hints: Vec<String>) -> Option<Rc<str>> {
        let logic = self.solution.logic;
        let (kind, filler) =
            self.leaves.iter().find_map(|leaf| logic.leaves.borrow()[*leaf].input.clone())?;
        let mut candidates = hints;
        let partner = |application: &Application| match (
            &application.operation,
            application.operands.last().map(|term| self.solution.seen(*term)),
        ) {
            (Operation::Binary(Binary::Same(_)), Some(Seen::Known(Some(Value::Text(text)))))
                if self.holds(application) =>
            {
                Some(text.to_string())
            }
            _ => None,
        };
        candidates.extend(self.applications.iter().filter_map(partner));
        candidates.extend(match kind {
            Kind::Features => self.features(),
            Kind::Resources => self.resources(),
            Kind::Hosts => self.hosts(),
            Kind::Names => self.names(&filler),
            _ => self.array(),
        });
        candidates.extend(self.texts(&filler));
        let literals = self.literals();
        let is_open = |text: &String| {
            let is_admitted = self.leaves.iter().all(|leaf| logic.leaves.borrow()[*leaf].domain.admits(text));
            is_admitted && !literals.iter().chain(&self.taken).any(|other| **other == **text)
        };
        candidates.into_iter().filter(is_open).min_by_key(|text| self.misses(text)).map(Rc::from)
    }

    fn array(&self) -> Vec<String> {
        let figure = |operation| {
            self.applications.iter().find(|it| it.operation == operation).map(|it| self.number(it))
        };
        let [tasks, limit] = [Operation::ArrayTasks, Operation::ArrayThrottle].map(figure);
        let limit = limit.map(|limit| if limit > 0 { format!("%{limit}") } else { String::new() });
        let indices = || format!("1-{}{}", tasks.unwrap_or(10), limit.as_deref().unwrap_or_default());
        Vec::from_iter((tasks.is_some() || limit.is_some()).then(indices))
    }

    fn misses(&self, text: &str) -> usize {
        let is_missed = |application: &&Application| {
            let operands = application.operands.iter().enumerate().map(|(place, term)| {
                match self.solution.seen(*term) {
                    Seen::Known(value) => Some(value),
                    Seen::Anonymous(_) => (place == 0).then(|| Some(text.into())),
                }
            });
            let truth = operands
                .collect::<Option<Vec<_>>>()
                .and_then(|operands| self.solution.logic.evaluate(&application.operation, &operands));
            matches!((truth, self.solution.seen(application.result)), (Some(truth), Seen::Known(needed)) if truth != needed)
        };
        self.applications.iter().filter(is_missed).count()
    }

    fn texts(&self, filler: &str) -> Vec<String> {
        let logic = self.solution.logic;
        let mut constraints: Vec<_> =
            self.patterns().into_iter().map(|(_, constraint)| constraint).chain(self.domain()).collect();
        let mut texts = vec![filler.to_owned()];
        texts.extend((2..6).map(|number| format!("{filler}{number}")));
        for application in &self.applications {
            match (&application.operation, self.solution.seen(application.result)) {
                (Operation::Under(directory), _) => {
                    let parts = Vec::from_iter(directory.trim_end_matches('/').split('/').map(escaped));
                    let inside = format!("^{}(/|$)", parts.join(r"/(\./)*"));
                    constraints.push(Constraint::new(&inside, self.holds(application)));
                }
                (Operation::Lower, Seen::Known(Some(Value::Text(text)))) => {
                    texts.extend([text.to_string(), text.to_ascii_uppercase()])
                }
                (Operation::Parse(kind), Seen::Known(Some(value))) => texts.push(kind.show(&value).into()),
                _ => {}
            }
        }
        let length = self.length().map(|(_, length)| length).filter(|length| *length <= LONGEST);
        if self.misses(filler) > 0 {
            let except = [self.literals(), self.taken.clone()].concat();
            let plainly = [constraints.clone(), vec![Constraint::new(PLAIN, true)]].concat();
            let found =
                |constraints: &[Constraint]| match logic.example_of_length(constraints, &except, length) {
                    Example::Found(text) => Some(text),
                    _ => None,
                };
            texts.extend(found(&plainly).or_else(|| found(&constraints)));
        }
        let adjusted: Vec<_> = texts.iter().map(|text| self.with_captures(text)).collect();
        texts.extend(adjusted);
        if let Some(length) = length.map(|length| length as usize) {
            let resized: Vec<_> = texts
                .iter()
                .flat_map(|text| [format!("{text:x<length$.length$}"), format!("{text:x>length$.length$}")])
                .collect();
            texts.extend(resized);
        }
        texts
    }

    /// The text with what each capture is to be in the place of what it is.
    fn with_captures(&self, text: &str) -> String {
        self.applications.iter().fold(text.to_owned(), |mut text, application| {
            if let Operation::Capture(expression, index) = &application.operation
                && let Seen::Known(Some(Value::Text(wanted))) = self.solution.seen(application.result)
                && let Some(span) =
                    self.solution.logic.pattern(expression).and_then(|pattern| pattern.span(&text, *index))
                && text.get(span.clone()).is_some()
            {
                text.replace_range(span, &wanted);
            }
            text
        })
    }
}
