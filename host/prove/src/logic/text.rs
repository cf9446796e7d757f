//! Text as a tree of choices over literals and unknowns. A question about it is put to each possibility.

use std::rc::Rc;

use indexmap::IndexMap;
use jobweir_policy::Kind;
use jobweir_policy::ir::Edit;

use super::application::EAGER_LITERALS;
use super::{Bit, Logic, MemoKey, Operation, Sort, Term};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Text(usize);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Missing,
    Literal(Rc<str>),
    Unknown(usize),
    Choose(Bit, Text, Text),
    /// No part is a choice, and no two literals are neighbours.
    Joined(Rc<[Text]>),
    Shown(Kind, Term),
    /// A list, which may be missing, after an edit that leaves something. The operand is no choice.
    Edited(Kind, Edit, Text, Text),
    /// A user's list of partitions or QOS: the unknown that is its whole text, and some of its names.
    Several(Text, Rc<[Text]>),
    /// The types that a list names for a resource, if it names any.
    Models(Rc<str>, Text),
}

/// What is known of a text from the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Domain {
    pub is_never_empty: bool,
    pub is_lower_case: bool,
    /// It has no comma.
    pub is_one_name: bool,
    /// It has one.
    pub is_several: bool,
    pub is_absolute: bool,
}

impl Domain {
    pub fn admits(self, text: &str) -> bool {
        let breaches = [
            self.is_never_empty && text.is_empty(),
            self.is_lower_case && text.bytes().any(|byte| byte.is_ascii_uppercase()),
            self.is_one_name && text.contains(','),
            self.is_several && !text.contains(','),
            self.is_absolute && !text.starts_with('/'),
        ];
        !breaches.contains(&true)
    }
}

/// An unknown text: a user's, or the result of an application.
pub(super) struct Leaf {
    pub domain: Domain,
    /// The kind of a user's text, and a value for it when any will do.
    pub input: Option<(Kind, Rc<str>)>,
    pub application: Option<usize>,
    /// For each literal that it has been compared with, whether it is that one.
    pub literals: IndexMap<Rc<str>, Bit>,
    /// Whether it is any of them.
    pub is_literal: Bit,
}

impl Logic {
    pub(super) fn intern(&self, node: Node) -> Text {
        Text(self.texts.borrow_mut().insert_full(node).0)
    }

    pub(super) fn node(&self, text: Text) -> Node {
        self.texts.borrow()[text.0].clone()
    }

    pub fn literal(&self, text: &str) -> Text {
        self.intern(Node::Literal(text.into()))
    }

    /// The text that a term is, if that does not depend on the bits.
    pub fn fixed_text(&self, term: Term) -> Option<Rc<str>> {
        if let Node::Literal(text) = self.node(self.text(term)) { Some(text) } else { None }
    }

    pub fn text(&self, term: Term) -> Text {
        if let Term::Text(text) = term { text } else { self.intern(Node::Missing) }
    }

    /// Any text that a user may give for a field of this kind.
    pub fn any_text(&self, domain: Domain, kind: Kind, filler: &str) -> Text {
        self.unknown(domain, Some((kind, filler.into())), None)
    }

    /// A list of two names or more, of which `names` are some. The first of them is its first.
    pub fn several(&self, names: &[Text], domain: Domain) -> Text {
        let whole = self.unknown(Domain { is_several: true, is_one_name: false, ..domain }, None, None);
        self.intern(Node::Several(whole, names.into()))
    }

    pub(super) fn unknown(
        &self,
        domain: Domain,
        input: Option<(Kind, Rc<str>)>,
        application: Option<usize>,
    ) -> Text {
        let mut leaves = self.leaves.borrow_mut();
        leaves.push(Leaf { domain, input, application, literals: IndexMap::new(), is_literal: Bit::FALSE });
        self.intern(Node::Unknown(leaves.len() - 1))
    }

    pub(super) fn choose_text(&self, when: Bit, then: Text, otherwise: Text) -> Text {
        if when.is_negated() {
            return self.choose_text(!when, otherwise, then);
        }
        let then = if let Node::Choose(same, inner, _) = self.node(then)
            && same == when
        {
            inner
        } else {
            then
        };
        let otherwise = if let Node::Choose(same, _, inner) = self.node(otherwise)
            && same == when
        {
            inner
        } else {
            otherwise
        };
        if then == otherwise { then } else { self.intern(Node::Choose(when, then, otherwise)) }
    }

    pub(super) fn has_text(&self, text: Text) -> Bit {
        match self.node(text) {
            Node::Missing => Bit::FALSE,
            Node::Choose(when, then, otherwise) => {
                let is_set = || self.either(when, self.has_text(then), self.has_text(otherwise)).into();
                self.once(MemoKey::Equal, text, Term::None, is_set).holds()
            }
            _ => Bit::TRUE,
        }
    }

    /// Whether a text is there and passes a test, which is given no choices.
    pub(super) fn whether(&self, text: Text, test: impl Fn(Text) -> Bit) -> Bit {
        self.any(self.cases(text).iter().map(|(guard, case)| self.all([*guard, test(*case)])))
    }

    /// A function of a text, which has no value if the text is missing. It is given no choices.
    pub(super) fn each(&self, text: Text, function: impl Fn(Text) -> Term) -> Term {
        match self.node(text) {
            Node::Missing => Term::None,
            Node::Choose(..) => self
                .first_of(self.cases(text).iter().map(|(guard, case)| (*guard, function(*case))), Term::None),
            _ => function(text),
        }
    }

    /// An operation on a text: worked out for a literal, and otherwise as `unknown` has it.
    pub fn operate(&self, operation: &Operation, text: Text, unknown: impl Fn(Text) -> Term) -> Term {
        self.once(MemoKey::Of(operation.clone()), text, Term::None, || {
            self.each(text, |case| match self.node(case) {
                Node::Literal(literal) => {
                    self.optional(self.evaluate(operation, &[Some((*literal).into())]).flatten())
                }
                _ => unknown(case),
            })
        })
    }

    /// An operation on a text about which nothing is known but its sort.
    pub fn opaque(&self, operation: &Operation, text: Text, sort: Sort) -> Term {
        self.operate(operation, text, |case| self.apply(operation.clone(), &[self.atom(case).into()], sort))
    }

    /// A text that is no choice, as a literal or an unknown. Applications take only those.
    pub(super) fn atom(&self, text: Text) -> Text {
        let named = |operation, operands: &[Term]| {
            self.text(self.apply(operation, operands, Sort::Text(self.domain(text))))
        };
        match self.node(text) {
            Node::Joined(parts) => {
                named(Operation::Join, &parts.iter().map(|part| self.atom(*part).into()).collect::<Vec<_>>())
            }
            Node::Shown(kind, number) => named(Operation::Show(kind), &[number]),
            Node::Edited(kind, edit, list, operand) => {
                named(Operation::Edit(kind, edit), &[self.atoms(list.into()), self.atom(operand).into()])
            }
            Node::Models(name, list) => named(Operation::Models(name), &[self.atoms(list.into())]),
            Node::Several(whole, _) => whole,
            _ => text,
        }
    }

    /// Any term, as applications take it.
    pub fn atoms(&self, term: Term) -> Term {
        let Term::Text(text) = term else { return term };
        self.once(MemoKey::Of(Operation::Join), text, Term::None, || {
            self.each(text, |case| self.atom(case).into())
        })
    }

    /// What is known of a text, whichever it is.
    pub(super) fn domain(&self, text: Text) -> Domain {
        let name =
            Domain { is_never_empty: true, is_lower_case: true, is_one_name: true, ..Domain::default() };
        let shared = |texts: &mut dyn Iterator<Item = Text>| {
            texts.map(|text| self.domain(text)).fold(name, |all, one| Domain {
                is_never_empty: all.is_never_empty && one.is_never_empty,
                is_lower_case: all.is_lower_case && one.is_lower_case,
                is_one_name: all.is_one_name && one.is_one_name,
                ..Domain::default()
            })
        };
        match self.node(text) {
            Node::Literal(text) => Domain {
                is_never_empty: !text.is_empty(),
                is_lower_case: Domain { is_lower_case: true, ..Domain::default() }.admits(&text),
                is_one_name: !text.contains(','),
                ..Domain::default()
            },
            Node::Unknown(leaf) => self.leaves.borrow()[leaf].domain,
            Node::Missing | Node::Shown(..) => name,
            Node::Choose(..) => shared(&mut self.cases(text).iter().map(|(_, case)| *case)),
            Node::Joined(parts) => Domain {
                is_never_empty: parts.iter().any(|part| self.domain(*part).is_never_empty),
                ..shared(&mut parts.iter().copied())
            },
            Node::Several(whole, _) => self.domain(whole),
            Node::Edited(..) | Node::Models(..) => Domain { is_never_empty: true, ..Domain::default() },
        }
    }

    pub(super) fn equal_texts(&self, a: Text, b: Text) -> Bit {
        let of_cases = |a, b| match (self.node(a), self.node(b)) {
            _ if a == b => Bit::TRUE,
            (_, Node::Literal(literal)) => self.equals_literal(a, &literal),
            (Node::Literal(literal), _) => self.equals_literal(b, &literal),
            _ => match (self.affixes(a), self.affixes(b)) {
                (Some((before, a, after)), Some((same, b, too))) if (&before, &after) == (&same, &too) => {
                    self.equal(a.into(), b.into())
                }
                _ => {
                    let (a, b) = (self.atom(a), self.atom(b));
                    self.apply(Operation::Equal, &[a.min(b).into(), a.max(b).into()], Sort::Flag).holds()
                }
            },
        };
        self.compare([a, b], None, |a, b| self.equal(a.into(), b.into()), of_cases)
    }

    /// A joined text with one part that is no literal: what comes before it, the part, and what comes after.
    pub(super) fn affixes(&self, text: Text) -> Option<(Rc<str>, Text, Rc<str>)> {
        let Node::Joined(parts) = self.node(text) else { return None };
        let literal =
            |part: Option<&Text>| if let Node::Literal(text) = self.node(*part?) { Some(text) } else { None };
        let (before, after) = (literal(parts.first()), literal(parts.last()));
        let [middle] = parts[usize::from(before.is_some())..parts.len() - usize::from(after.is_some())]
        else {
            return None;
        };
        Some((before.unwrap_or_default(), middle, after.unwrap_or_default()))
    }

    /// Whether a text that is no choice is this literal.
    pub(super) fn equals_literal(&self, text: Text, literal: &str) -> Bit {
        match self.node(text) {
            Node::Literal(own) => (*own == *literal).into(),
            Node::Unknown(leaf) => self.leaf_equals(leaf, literal),
            Node::Shown(kind, number) => {
                let value = kind.parse(literal).filter(|value| kind.show(value) == literal);
                self.equal(number, self.optional(value))
            }
            Node::Edited(Kind::Choice, ..) if !literal.contains(',') => self.lists_only(text, literal),
            _ if let Some((before, middle, after)) = self.affixes(text) => {
                let inner = literal.strip_prefix(&*before).and_then(|rest| rest.strip_suffix(&*after));
                inner.map_or(Bit::FALSE, |inner| self.equals_literal(middle, inner))
            }
            _ => self.equals_literal(self.atom(text), literal),
        }
    }

    /// A text is never two literals at once.
    pub(super) fn leaf_equals(&self, index: usize, literal: &str) -> Bit {
        let mut leaves = self.leaves.borrow_mut();
        let leaf = &mut leaves[index];
        if !leaf.domain.admits(literal) {
            return Bit::FALSE;
        }
        if let Some(known) = leaf.literals.get(literal) {
            return *known;
        }
        let bit = self.input(leaf.application);
        self.assert(!self.all([bit, leaf.is_literal]));
        leaf.is_literal = self.any([leaf.is_literal, bit]);
        leaf.literals.insert(literal.into(), bit);
        if leaf.literals.len() <= EAGER_LITERALS {
            drop(leaves);
            self.relate_literal(self.intern(Node::Unknown(index)), literal, bit);
        }
        bit
    }
}
