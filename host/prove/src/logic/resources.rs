//! Lists of generic resources and licences, which are edited by name and asked for their counts.

use std::rc::Rc;

use jobweir_policy::Kind;
use jobweir_policy::ir::{Arithmetic, Binary, Edit};
use jobweir_policy::syntax::resources;

use super::text::Node;
use super::{Bit, Logic, Operation, Shape, Sort, Sought, Term, Text};

/// A term of a list of resources that a policy writes.
pub(super) struct Resource {
    pub name: Rc<str>,
    model: Option<Rc<str>>,
    count: Term,
    /// The term's text.
    pub text: Text,
}

impl Logic {
    /// The terms of a literal list, or the one of `name:${…}`.
    pub(super) fn resources(&self, operand: Text) -> Option<Vec<Resource>> {
        let term = |term: resources::Term<'_>, count, text| Resource {
            name: term.name.into(),
            model: term.model.map(Rc::from),
            count,
            text,
        };
        if let Node::Literal(list) = self.node(operand) {
            return Some(
                resources::terms(&list)
                    .map(|own| term(own, self.number(own.count), self.literal(own.text)))
                    .collect(),
            );
        }
        let (before, middle, after) = self.affixes(operand)?;
        let Node::Shown(Kind::Count, count) = self.node(middle) else { return None };
        let one = format!("{before}1");
        let only = resources::terms(&one)
            .next()
            .filter(|only| only.text == one && before.ends_with(':') && after.is_empty())?;
        Some(vec![term(only, count, operand)])
    }

    /// Whether an edit puts this term into the list.
    pub(super) fn is_written(&self, edit: Edit, list: Text, term: &Resource) -> Bit {
        match edit {
            Edit::Replace => Bit::TRUE,
            Edit::Remove => Bit::FALSE,
            Edit::Retype => self.less(self.number(0), self.count(list, &term.name)),
            Edit::Add => !self.names_resource(list, &term.name),
            Edit::Fill => !self.less(self.number(0), self.count(list, &term.name)),
        }
    }

    /// Whether an edit other than a replacement leaves the list as it is, as far as this term goes.
    pub(super) fn is_idle(&self, edit: Edit, list: Text, term: &Resource) -> Bit {
        let is_named = self.names_resource(list, &term.name);
        if edit != Edit::Fill {
            return self.agree(is_named, (edit == Edit::Add).into());
        }
        let is_zero = !self.less(self.number(0), term.count);
        self.any([!self.is_written(edit, list, term), self.all([is_named, is_zero])])
    }

    /// Whether a list has a term of this name, be its count 0.
    pub(super) fn names_resource(&self, list: Text, name: &Rc<str>) -> Bit {
        let operation = Operation::Names(name.clone());
        self.operate(&operation, list, |case| match self.node(case) {
            Node::Edited(_, Edit::Retype, list, _) => self.names_resource(list, name).into(),
            Node::Edited(_, edit, list, operand) if let Some(written) = self.resources(operand) => {
                let is_edited = written.iter().any(|term| term.name == *name);
                if is_edited { Bit::from(edit != Edit::Remove) } else { self.names_resource(list, name) }
                    .into()
            }
            _ => self.apply(operation.clone(), &[self.atom(case).into()], Sort::Flag),
        })
        .holds()
    }

    /// How many of a resource, or of one type of it, a list asks for.
    pub fn count(&self, list: Text, resource: &str) -> Term {
        let operation = Operation::Count(resource.into());
        let (name, model) =
            resource.split_once(':').map_or((resource, None), |(name, model)| (name, Some(model)));
        let count = self.operate(&operation, list, |case| match self.node(case) {
            Node::Edited(_, Edit::Retype, list, _) if model.is_none() || name != "gpu" => {
                self.count(list, resource)
            }
            Node::Edited(_, Edit::Retype, list, operand) => self.choose(
                self.equal(operand.into(), self.constant(resource)),
                self.count(list, name),
                self.number(0),
            ),
            Node::Edited(_, edit, list, operand) if let Some(written) = self.resources(operand) => {
                let Some(first) = written.iter().find(|term| *term.name == *name) else {
                    return self.count(list, resource);
                };
                let counted = written.iter().filter(|term| {
                    *term.name == *name && (model.is_none() || term.model.as_deref() == model)
                });
                let total = counted
                    .fold(self.number(0), |sum, term| self.arithmetic(sum, Arithmetic::Add, term.count));
                if edit == Edit::Remove {
                    self.number(0)
                } else {
                    self.choose(self.is_written(edit, list, first), total, self.count(list, resource))
                }
            }
            _ => self.apply(operation.clone(), &[self.atom(case).into()], Sort::of_resource(name)),
        });
        self.or_else(count, self.number(0))
    }

    /// The types that a list names for a resource.
    pub fn models(&self, list: Text, resource: &str) -> Term {
        let any = Sought::Like(Rc::new(Shape { model_of: Some(resource.into()), ..Shape::default() }));
        self.only_if(
            self.has(Kind::Resources, list, &any),
            self.intern(Node::Models(resource.into(), list)).into(),
        )
    }

    /// The same as [`Binary::Covers`].
    pub fn covers_resources(&self, held: Term, needed: Term) -> Term {
        if held == Term::None {
            return Term::None;
        }
        let operands = [held, needed].map(|list| self.atoms(list));
        let covers = self.apply(Operation::Binary(Binary::Covers), &operands, Sort::Flag);
        self.only_if(self.all([self.is_set(held), self.is_set(needed)]), covers)
    }

    /// The same as [`Binary::Zeroes`].
    pub fn zeroes(&self, old: Term, new: Term) -> Bit {
        let operands = [old, new].map(|list| self.atoms(list));
        self.all([
            self.is_set(old),
            self.apply(Operation::Binary(Binary::Zeroes), &operands, Sort::Flag).holds(),
        ])
    }
}
