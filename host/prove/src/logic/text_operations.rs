//! The operations on text: joining, case, numbers as text, patterns and paths.

use jobweir_policy::{Kind, Value};

use super::automaton::may_capture_nothing;
use super::text::Node;
use super::{Bit, Domain, Logic, Operation, Sort, Term, Text};

/// The most combinations that joining texts spells out.
const MAX_JOINED: usize = 4096;

impl Logic {
    /// Texts end to end; missing if one is.
    pub fn join(&self, parts: &[Text]) -> Term {
        if parts.iter().map(|part| self.cases(*part).len()).fold(1, usize::saturating_mul) > MAX_JOINED {
            let is_set = self.all(parts.iter().map(|part| self.has_text(*part)));
            let atoms: Vec<_> = parts.iter().map(|part| self.atoms((*part).into())).collect();
            return self.only_if(is_set, self.apply(Operation::Join, &atoms, Sort::Text(Domain::default())));
        }
        parts.iter().fold(self.literal("").into(), |head: Term, part| {
            self.each(self.text(head), |head| self.each(*part, |part| self.append(head, part).into()))
        })
    }

    fn append(&self, head: Text, tail: Text) -> Text {
        let mut parts: Vec<Text> = Vec::new();
        let pieces =
            |text| if let Node::Joined(parts) = self.node(text) { parts.to_vec() } else { vec![text] };
        for part in [head, tail].into_iter().flat_map(pieces) {
            match (parts.last().map(|last| self.node(*last)), self.node(part)) {
                (_, Node::Literal(more)) if more.is_empty() => {}
                (Some(Node::Literal(last)), Node::Literal(more)) => {
                    parts.pop();
                    parts.push(self.literal(&format!("{last}{more}")));
                }
                _ => parts.push(part),
            }
        }
        match parts[..] {
            [] => self.literal(""),
            [only] => only,
            _ => self.intern(Node::Joined(parts.into())),
        }
    }

    pub fn lower(&self, text: Text) -> Term {
        if self.domain(text).is_lower_case {
            return text.into();
        }
        self.operate(&Operation::Lower, text, |case| match self.node(case) {
            _ if self.domain(case).is_lower_case => case.into(),
            Node::Joined(parts) => {
                self.join(&parts.iter().map(|part| self.text(self.lower(*part))).collect::<Vec<_>>())
            }
            Node::Edited(kind @ (Kind::Choice | Kind::Names), edit, list, operand) => {
                self.edit(kind, edit, self.text(self.lower(list)), self.text(self.lower(operand)))
            }
            _ => self.opaque(
                &Operation::Lower,
                self.atom(case),
                Sort::Text(Domain { is_lower_case: true, ..self.domain(case) }),
            ),
        })
    }

    /// A number or flag as text.
    pub fn show(&self, kind: Kind, term: Term) -> Term {
        let shown = match (term, self.fixed(term)) {
            (Term::Flag { holds, .. }, _) => {
                self.choose(holds, self.constant("true"), self.constant("false"))
            }
            (_, Some(number)) => self.constant(kind.show(&Value::Number(number))),
            _ => self.intern(Node::Shown(kind, term)).into(),
        };
        self.only_if(self.is_set(term), shown)
    }

    pub fn parse(&self, kind: Kind, text: Text) -> Term {
        self.operate(&Operation::Parse(kind), text, |case| match self.node(case) {
            Node::Shown(Kind::Count, number) if kind == Kind::Count => number,
            _ => self.apply(Operation::Parse(kind), &[self.atom(case).into()], Sort::Optional(kind)),
        })
    }

    /// Whether a pattern, given in the syntax of the `regex` crates, is found in a text.
    pub fn matches(&self, expression: &str, text: Text) -> Bit {
        let between = |before, after| Operation::Matches { expression: expression.into(), before, after };
        let bare = between("".into(), "".into());
        self.operate(&bare, text, |case| match self.affixes(case) {
            Some((before, middle, after)) => self.opaque(&between(before, after), middle, Sort::Flag),
            None => self.apply(bare.clone(), &[self.atom(case).into()], Sort::Flag),
        })
        .holds()
    }

    /// A capture of a pattern, which has a value wherever the pattern matches.
    pub fn capture(&self, expression: &str, index: usize, text: Text) -> Term {
        let operation = Operation::Capture(expression.into(), index);
        self.operate(&operation, text, |case| {
            let Domain { is_lower_case, is_one_name, .. } = self.domain(case);
            let is_never_empty = !may_capture_nothing(expression, index);
            let sort = Sort::Text(Domain { is_never_empty, is_lower_case, is_one_name, ..Domain::default() });
            self.only_if(
                self.matches(expression, case),
                self.apply(operation.clone(), &[self.atom(case).into()], sort),
            )
        })
    }

    /// Whether a path is a directory or lies below it.
    pub fn is_under(&self, path: Text, directory: Text) -> Bit {
        self.whether(directory, |directory| match self.node(directory) {
            Node::Literal(directory) => self.opaque(&Operation::Under(directory), path, Sort::Flag).holds(),
            _ => self.whether(path, |path| {
                self.apply(
                    Operation::Binary(jobweir_policy::ir::Binary::Under),
                    &[path, directory].map(|text| self.atom(text).into()),
                    Sort::Flag,
                )
                .holds()
            }),
        })
    }

    /// A path as seen from a directory.
    pub fn seen_from(&self, path: Text, directory: Text) -> Term {
        let resolved = self.each(path, |path| match self.node(path) {
            Node::Literal(literal) if literal.starts_with('/') => path.into(),
            Node::Literal(_) => self.join(&[directory, self.literal("/"), path]),
            _ if self.domain(path).is_absolute => path.into(),
            _ => self.choose(
                self.matches("^/", path),
                path.into(),
                self.join(&[directory, self.literal("/"), path]),
            ),
        });
        self.only_if(self.has_text(directory), resolved)
    }
}
