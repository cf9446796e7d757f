//! Lists of partitions or QOS, whose members are all spelled out, each with whether it is there.

use jobweir_policy::ir::Edit;
use jobweir_policy::syntax::names;

use super::text::Node;
use super::{Bit, Logic, Term, Text};

impl Logic {
    /// The names of a list of partitions or QOS in order, each with whether it is there.
    pub fn members(&self, list: Text) -> Vec<(Bit, Text)> {
        if let Some(known) = self.members.borrow().get(&list) {
            return known.clone();
        }
        let members = match self.node(list) {
            Node::Missing => Vec::new(),
            Node::Literal(list) => indexmap::IndexSet::<_>::from_iter(names::split(&list))
                .iter()
                .map(|name| (Bit::TRUE, self.literal(name)))
                .collect(),
            Node::Several(_, names) => names.iter().map(|name| (Bit::TRUE, *name)).collect(),
            Node::Choose(when, then, otherwise) => {
                let (then, otherwise) = (self.members(then), self.members(otherwise));
                let merged = |place| match (then.get(place), otherwise.get(place)) {
                    (Some((a, x)), Some((b, y))) => {
                        Some((self.either(when, *a, *b), self.choose_text(when, *x, *y)))
                    }
                    (Some((a, x)), None) => Some((self.all([when, *a]), *x)),
                    (None, other) => other.map(|(b, y)| (self.all([!when, *b]), *y)),
                };
                (0..).map_while(merged).collect()
            }
            Node::Edited(_, edit, list, operand) => {
                let without = |from: Text, these: Text| {
                    let kept =
                        move |(is_listed, name)| (self.all([is_listed, !self.lists(these, name)]), name);
                    self.members(from).into_iter().map(kept)
                };
                if edit == Edit::Remove {
                    without(list, operand).collect()
                } else {
                    self.members(list).into_iter().chain(without(operand, list)).collect()
                }
            }
            _ => {
                if !self.domain(list).is_one_name {
                    self.mark_incomplete("a partition or QOS is built from text that may hold several");
                }
                vec![(Bit::TRUE, list)]
            }
        };
        self.members.borrow_mut().insert(list, members.clone());
        members
    }

    /// Whether a list of partitions or QOS holds a name.
    pub fn lists(&self, list: Text, name: Text) -> Bit {
        self.any(
            self.members(list)
                .into_iter()
                .map(|(is_listed, member)| self.all([is_listed, self.equal(member.into(), name.into())])),
        )
    }

    pub(super) fn lists_only(&self, list: Text, name: &str) -> Bit {
        self.covers(self.literal(name), list)
    }

    pub(super) fn covers(&self, list: Text, other: Text) -> Bit {
        self.all(
            self.members(other)
                .into_iter()
                .map(|(is_listed, name)| self.implies(is_listed, self.lists(list, name))),
        )
    }

    /// Whether a list of partitions or QOS may hold more names than [`Self::members`] shows.
    pub fn is_open(&self, list: Text) -> bool {
        self.members(list).iter().skip(1).any(|(_, name)| {
            self.cases(*name).iter().any(|(_, case)| matches!(self.node(*case), Node::Unknown(_)))
        })
    }

    /// Whether two lists of partitions or QOS have a pair of names in opposite orders.
    pub fn is_reordered(&self, a: Term, b: Term) -> Bit {
        if a == b {
            return Bit::FALSE;
        }
        let pairs = |list: Term| {
            let members = self.members(self.text(list));
            let later = |(place, first): (usize, &(Bit, Text))| {
                members[place + 1..].iter().map(|second| (*first, *second)).collect::<Vec<_>>()
            };
            members.iter().enumerate().flat_map(later).collect::<Vec<_>>()
        };
        let is = |a: Text, b: Text| self.equal(a.into(), b.into());
        let (own, others) = (pairs(a), pairs(b));
        let swapped = own.iter().flat_map(|own| others.iter().map(move |other| (own, other))).map(
            |(((p, w), (q, x)), ((r, y), (s, z)))| {
                self.all([is(*w, *z), is(*x, *y), *p, *q, *r, *s, !is(*w, *x)])
            },
        );
        self.all([self.any(swapped), !self.alike(a, b)])
    }
}
