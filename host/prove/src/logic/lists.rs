//! Lists. A question about an edited list becomes questions about the list before the edit, and in the end an
//! application to what the user gave.

use std::collections::BTreeSet;
use std::rc::Rc;

use jobweir_policy::ir::{Binary, Edit};
use jobweir_policy::syntax::{features, hosts, names, resources};
use jobweir_policy::{Field, Kind, Value};

use super::text::Node;
use super::{Bit, Logic, MemoKey, Operation, Shape, Sort, Term, Text};

/// The member that a test looks for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Sought {
    Named(Text),
    Like(Rc<Shape>),
}

impl Logic {
    /// The same as [`Binary::Edit`].
    pub fn edit(&self, kind: Kind, edit: Edit, list: Text, operand: Text) -> Term {
        self.each(operand, |operand| {
            let edited: Term = self.intern(Node::Edited(kind, edit, list, operand)).into();
            match (self.node(list), self.node(operand)) {
                (Node::Missing | Node::Literal(_), Node::Literal(operand)) => {
                    let list = if let Node::Literal(list) = self.node(list) {
                        Some(Value::from(&*list))
                    } else {
                        None
                    };
                    self.optional(Binary::Edit(kind, edit).apply(list.as_ref(), Some(&(*operand).into())))
                }
                (_, Node::Literal(operand)) if operand.is_empty() => list.into(),
                _ if edit != Edit::Remove => edited,
                _ => self.only_if(self.is_left(kind, self.text(edited)), edited),
            }
        })
    }

    /// Whether a removal leaves anything.
    fn is_left(&self, kind: Kind, edited: Text) -> Bit {
        match kind {
            Kind::Choice => self.any(self.members(edited).into_iter().map(|(is_listed, _)| is_listed)),
            _ => self.has(
                kind,
                edited,
                &Sought::Like(Rc::new(Shape { counts_zero: true, ..Shape::default() })),
            ),
        }
    }

    /// Whether a list has a member that is sought.
    pub fn has(&self, kind: Kind, list: Text, sought: &Sought) -> Bit {
        let answer = || match sought {
            Sought::Named(name)
                if kind != Kind::Resources
                    && let Node::Literal(literal) = self.node(*name) =>
            {
                let cases = self.cases_by_member(kind, list);
                let has = |&(guard, list): &(Bit, Text)| self.all([guard, self.has_named(kind, list, *name)]);
                let literals = cases.by_name.get(&*literal).into_iter().flatten().copied();
                self.any(cases.others.iter().map(has).chain(literals))
            }
            Sought::Named(name) => {
                self.whether(*name, |name| self.whether(list, |list| self.has_named(kind, list, name)))
            }
            Sought::Like(shape) => self.whether(list, |list| self.has_like(kind, list, shape)),
        };
        self.once(MemoKey::Member(kind, sought.clone()), list, Term::None, || answer().into()).holds()
    }

    /// The shape of a member that has `shape` and is not what is sought, if a shape can say that.
    pub fn unlike(&self, mut shape: Shape, sought: &Sought) -> Option<Shape> {
        match sought {
            Sought::Named(name) if let Node::Literal(name) = self.node(*name) => shape.except.push(name),
            Sought::Like(other)
                if let [(pattern, is_wanted)] = &other.patterns[..]
                    && other.except.is_empty() =>
            {
                shape.patterns.push((pattern.clone(), !is_wanted));
            }
            _ => return None,
        }
        Some(shape)
    }

    fn has_named(&self, kind: Kind, list: Text, name: Text) -> Bit {
        let has = |list| self.has(kind, list, &Sought::Named(name));
        let literal = if let Node::Literal(name) = self.node(name) { Some(name) } else { None };
        match (self.node(list), literal) {
            (_, Some(name)) if kind == Kind::Resources => match resources::terms(&name).next() {
                Some(term)
                    if term.text.len() == term.name.len() + term.model.map_or(0, |model| model.len() + 1) =>
                {
                    self.less(self.number(0), self.count(list, &name))
                }
                _ => self.has(kind, list, &Sought::Like(Rc::new(Shape::exactly(&name)))),
            },
            (Node::Literal(list), _) => {
                self.any(member_names(kind, &list).iter().map(|member| self.equals_literal(name, member)))
            }
            (Node::Models(resource, list), Some(name)) => {
                self.less(self.number(0), self.count(list, &format!("{resource}:{name}")))
            }
            (Node::Edited(_, Edit::Remove, list, operand), _) if kind != Kind::Resources => {
                self.all([has(list), !has(operand)])
            }
            (Node::Edited(_, _, list, operand), _) if kind != Kind::Resources => {
                self.any([has(list), has(operand)])
            }
            _ if kind == Kind::Names && self.domain(list).is_one_name => self.equal(list.into(), name.into()),
            (_, Some(name)) => self.opaque(&Operation::Has(kind, name), list, Sort::Flag).holds(),
            _ => self
                .apply(
                    Operation::HasUnknown(kind),
                    &[list, name].map(|text| self.atom(text).into()),
                    Sort::Flag,
                )
                .holds(),
        }
    }

    fn has_like(&self, kind: Kind, list: Text, shape: &Rc<Shape>) -> Bit {
        let has = |list, shape: &Rc<Shape>| self.has(kind, list, &Sought::Like(shape.clone()));
        let but = |names: Vec<Rc<str>>| {
            Rc::new(Shape { except: united(&shape.except, names), ..Shape::clone(shape) })
        };
        match self.node(list) {
            Node::Models(resource, list) => {
                return self.has(
                    Kind::Resources,
                    list,
                    &Sought::Like(Rc::new(Shape { model_of: Some(resource), ..Shape::clone(shape) })),
                );
            }
            Node::Edited(_, Edit::Retype, list, operand) if shape.model_of.is_some() => {
                return self.all([self.less(self.number(0), self.count(list, "gpu")), has(operand, shape)]);
            }
            Node::Edited(_, Edit::Retype, list, _)
                if shape.patterns.is_empty() && shape.except.is_empty() =>
            {
                return has(list, shape);
            }
            Node::Edited(_, Edit::Retype, ..) => {}
            Node::Edited(Kind::Resources, edit, list, operand)
                if let Some(written) = self.resources(operand) =>
            {
                let others = Rc::new(Shape {
                    without: united(&shape.without, written.iter().map(|term| term.name.clone()).collect()),
                    ..Shape::clone(shape)
                });
                let added = written
                    .iter()
                    .map(|term| self.all([self.is_written(edit, list, term), has(term.text, shape)]));
                return self.any(added.chain([has(
                    list,
                    if matches!(edit, Edit::Add | Edit::Fill) { shape } else { &others },
                )]));
            }
            Node::Edited(Kind::Resources, ..) => {}
            Node::Edited(_, Edit::Remove, list, operand) => {
                if let Node::Literal(removed) = self.node(operand) {
                    return has(
                        list,
                        &but(member_names(kind, &removed).iter().map(|name| name.as_str().into()).collect()),
                    );
                }
            }
            Node::Edited(_, _, list, operand) => return self.any([has(list, shape), has(operand, shape)]),
            Node::Unknown(_) if kind == Kind::Names && self.domain(list).is_one_name => {
                let patterns = shape
                    .patterns
                    .iter()
                    .map(|(pattern, wanted)| self.agree(self.matches(pattern, list), (*wanted).into()));
                return self
                    .all(patterns.chain(shape.except.iter().map(|name| !self.equals_literal(list, name))));
            }
            _ if kind != Kind::Resources && shape.patterns.is_empty() && shape.except.is_empty() => {
                return Bit::TRUE;
            }
            _ => {}
        }
        self.opaque(&Operation::HasLike(kind, shape.clone()), list, Sort::Flag).holds()
    }

    /// Whether a feature expression demands a name; `everywhere`, of all nodes and not only of a number of them.
    pub fn demands(&self, list: Text, name: &str, everywhere: bool) -> Bit {
        let operation = Operation::Demands(name.into(), everywhere);
        let named = |list, name: &str| self.has(Kind::Features, list, &Sought::Named(self.literal(name)));
        self.operate(&operation, list, |case| {
            let unknown = || self.apply(operation.clone(), &[self.atom(case).into()], Sort::Flag).holds();
            match self.node(case) {
                Node::Edited(_, Edit::Add, list, operand) => {
                    self.any([self.demands(list, name, everywhere), self.demands(operand, name, everywhere)])
                }
                Node::Edited(_, _, list, operand) if let Node::Literal(removed) = self.node(operand) => {
                    // Taking away one side of `a|b` makes a demand of the other.
                    let is_shortened =
                        self.any(features::names(&removed).map(|removed| named(list, removed)));
                    let is_forced = self.all([is_shortened, named(list, name), unknown()]);
                    self.all([
                        !named(operand, name),
                        self.any([self.demands(list, name, everywhere), is_forced]),
                    ])
                }
                _ => unknown(),
            }
            .into()
        })
        .holds()
    }

    /// The same as [`Field::same`], for values that are as the policy reads them.
    pub fn same(&self, field: Field, a: Term, b: Term) -> Bit {
        if a == b || !(field.kind().is_list() || field.kind() == Kind::Choice) {
            return self.alike(a, b);
        }
        let (a, b) = (self.text(a), self.text(b));
        let answer = || {
            let of_parts =
                |a: Text, b: Text| self.all([self.has_text(a), self.same(field, a.into(), b.into())]);
            let of_cases = |a, b| self.is_unchanged(a, b).unwrap_or_else(|| self.same_lists(field, a, b));
            // An edit of the whole of `a` is compared with that whole.
            let is_an_edit = |(_, case): &(Bit, Text)| matches!(self.node(*case), Node::Edited(_, _, list, _) if list == a);
            let pairs = if !self.choose_alike(a, b) && self.cases(b).others.iter().any(is_an_edit) {
                self.whether(b, |b| {
                    self.is_unchanged(a, b).unwrap_or_else(|| self.whether(a, |a| of_cases(a, b)))
                })
            } else {
                self.compare([a, b], Some(field), of_parts, of_cases)
            };
            self.any([pairs, self.all([!self.has_text(a), !self.has_text(b)])]).into()
        };
        self.once(MemoKey::Same(field), a, b, answer).holds()
    }

    /// If `edited` is an edit of `list`, whether it changed nothing.
    fn is_unchanged(&self, list: Text, edited: Text) -> Option<Bit> {
        let Node::Edited(kind, edit, before, operand) = self.node(edited) else { return None };
        let literal = if let Node::Literal(operand) = self.node(operand) { Some(operand) } else { None };
        let is_plain = |operand: &Rc<str>| !operand.contains(['|', '(', '[', '*']);
        match (kind, edit) {
            _ if before != list => None,
            (Kind::Choice, Edit::Add) => Some(self.covers(list, operand)),
            (Kind::Choice, _) => Some(
                !self.any(
                    self.members(operand)
                        .into_iter()
                        .map(|(is_listed, name)| self.all([is_listed, self.lists(list, name)])),
                ),
            ),
            (Kind::Features, Edit::Add) => {
                Some(self.all(
                    features::names(&literal.filter(is_plain)?).map(|name| self.demands(list, name, true)),
                ))
            }
            (Kind::Features, _) => Some(
                self.all(
                    features::names(&literal?)
                        .map(|name| !self.has(kind, list, &Sought::Named(self.literal(name)))),
                ),
            ),
            (Kind::Resources, Edit::Add | Edit::Fill | Edit::Remove) => {
                Some(self.all(self.resources(operand)?.iter().map(|term| self.is_idle(edit, list, term))))
            }
            _ => None,
        }
    }

    fn same_lists(&self, field: Field, a: Text, b: Text) -> Bit {
        let is_literal = |text| matches!(self.node(text), Node::Literal(_));
        match (self.node(a), self.node(b)) {
            _ if a == b => Bit::TRUE,
            (Node::Literal(a), Node::Literal(b)) => field.same(Some(&(*a).into()), Some(&(*b).into())).into(),
            _ if field.kind() == Kind::Choice && !self.is_open(a) && !self.is_open(b) => {
                self.all([self.covers(a, b), self.covers(b, a)])
            }
            _ => {
                let (a, b) = if is_literal(a) || (!is_literal(b) && b < a) { (b, a) } else { (a, b) };
                self.apply(
                    Operation::Binary(Binary::Same(field)),
                    &[a, b].map(|text| self.atom(text).into()),
                    Sort::Flag,
                )
                .holds()
            }
        }
    }
}

/// Names in one order, so that the same removals in another order lead to the same question.
fn united(names: &[Rc<str>], more: Vec<Rc<str>>) -> Vec<Rc<str>> {
    Vec::from_iter(names.iter().cloned().chain(more).collect::<BTreeSet<_>>())
}

/// The ways in which a test can name the members of a literal list.
pub(super) fn member_names(kind: Kind, list: &str) -> Vec<String> {
    match kind {
        Kind::Features => features::names(list).map(String::from).collect(),
        Kind::Hosts => hosts::expand(list).unwrap_or_default(),
        Kind::Resources => {
            let mut member_names = Vec::new();
            resources::any_member(list, |spelling| {
                member_names.push(spelling.to_owned());
                false
            });
            member_names
        }
        _ => names::split(list).map(String::from).collect(),
    }
}
