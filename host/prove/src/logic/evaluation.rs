//! What an application really comes to, once its operands have values.

use jobweir_policy::ir::Binary;
use jobweir_policy::syntax::{array, features, hosts, paths, resources};
use jobweir_policy::{Kind, UNLIMITED, Value};

use super::application::Shape;
use super::lists::member_names;
use super::{Logic, Operation};

impl Logic {
    /// The true result for these operands, unless the operation is not known.
    pub(super) fn evaluate(
        &self,
        operation: &Operation,
        operands: &[Option<Value>],
    ) -> Option<Option<Value>> {
        let operand = |index: usize| operands.get(index).and_then(Option::as_ref);
        let text = |index| operand(index).and_then(Value::as_text).map_or("", |text| text.as_str());
        let count = |count: usize| Value::Number(count as i64);
        Some(Some(match operation {
            Operation::Unknown(_) | Operation::Arithmetic(_) => return None,
            Operation::Binary(binary) => return Some(binary.apply(operand(0), operand(1))),
            Operation::Edit(kind, edit) => {
                return Some(Binary::Edit(*kind, *edit).apply(operand(0), operand(1)));
            }
            Operation::Equal => (operand(0) == operand(1)).into(),
            Operation::Join => (0..operands.len()).map(text).collect::<String>().into(),
            Operation::Lower => text(0).to_ascii_lowercase().into(),
            Operation::Length => count(text(0).chars().count()),
            Operation::Show(kind) => kind.show(operand(0)?).into(),
            Operation::Parse(kind) => return Some(kind.parse(text(0))),
            Operation::Matches { expression, before, after } => {
                self.pattern(expression)?.is_match(&format!("{before}{}{after}", text(0))).into()
            }
            Operation::Capture(expression, index) => {
                return Some(self.pattern(expression)?.capture(text(0), *index).map(Value::from));
            }
            Operation::Under(directory) => paths::is_under(text(0), directory).into(),
            Operation::Has(kind, name) => {
                member_names(*kind, text(0)).iter().any(|member| **member == **name).into()
            }
            Operation::HasUnknown(kind) => {
                member_names(*kind, text(0)).iter().any(|member| member == text(1)).into()
            }
            Operation::HasLike(kind, shape) => {
                self.find(*kind, text(0), std::slice::from_ref(shape)).is_some().into()
            }
            Operation::Find(kind, shapes) => return Some(self.find(*kind, text(0), shapes).map(Value::from)),
            Operation::Demands(name, false) => features::demands(text(0), name).into(),
            Operation::Demands(name, true) => (features::add(text(0), name) == text(0)).into(),
            Operation::Names(name) => resources::terms(text(0)).any(|term| *term.name == **name).into(),
            Operation::Count(name) => resources::count(text(0), name).into(),
            Operation::Models(name) => {
                return Some(
                    Some(resources::models(text(0), name))
                        .filter(|models| !models.is_empty())
                        .map(Value::from),
                );
            }
            Operation::ArrayTasks => return Some(array::tasks(text(0)).map(Value::from)),
            Operation::ArrayThrottle => (array::throttle(text(0)) % UNLIMITED).into(),
            Operation::Hosts => return Some(hosts::count(text(0)).ok().map(count)),
        }))
    }

    fn find(&self, kind: Kind, list: &str, shapes: &[Shape]) -> Option<String> {
        let members = |shape: &Shape| -> Vec<String> {
            if kind != Kind::Resources {
                return member_names(kind, list);
            }
            let terms = resources::terms(list).filter(|term| {
                (term.count > 0 || shape.counts_zero) && !shape.without.contains(&term.name.into())
            });
            match &shape.model_of {
                Some(name) => terms
                    .filter(|term| *term.name == **name)
                    .filter_map(|term| term.model.map(String::from))
                    .collect(),
                None => terms
                    .flat_map(|term| [member_names(kind, term.text), vec![term.name.to_owned()]].concat())
                    .collect(),
            }
        };
        let candidates = shapes.first().map(members).unwrap_or_default();
        candidates.into_iter().find(|member| shapes.iter().any(|shape| self.fits(member, shape)))
    }

    pub(super) fn fits(&self, member: &str, shape: &Shape) -> bool {
        let matches = |expression| self.pattern(expression).is_some_and(|pattern| pattern.is_match(member));
        !shape.except.contains(&member.into())
            && shape.patterns.iter().all(|(expression, wanted)| matches(expression) == *wanted)
    }
}
