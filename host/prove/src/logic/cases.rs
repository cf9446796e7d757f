//! What a text can be, and comparisons of texts that can be thousands of things without trying every pair.

use std::collections::BTreeMap;
use std::rc::Rc;

use jobweir_policy::{Field, Kind};
use rustc_hash::FxHashMap;

use super::lists::member_names;
use super::text::Node;
use super::{Bit, Logic, MemoKey, Text};

/// Texts with more cases than this are searched for the parts that they share.
const MANY: usize = 32;
/// If the queues leave two texts with more pairs of cases than this, whether they are alike is left open.
const MAX_PAIRS: usize = 20_000;

/// What a text can be, each with when it is that. The conditions exclude each other, and none holds if it is missing.
pub(super) struct Cases {
    /// The youngest first.
    all: Vec<(Bit, Text)>,
    /// Those that are not simple names.
    pub others: Vec<(Bit, Text)>,
}

/// The cases of a list, by the members of those that are literals.
#[derive(Default)]
pub(super) struct Members {
    pub by_name: FxHashMap<String, Vec<Bit>>,
    pub others: Vec<(Bit, Text)>,
}

impl std::ops::Deref for Cases {
    type Target = [(Bit, Text)];

    fn deref(&self) -> &Self::Target {
        &self.all
    }
}

impl Logic {
    pub(super) fn cases(&self, text: Text) -> Rc<Cases> {
        if let Some(known) = self.cases.borrow().get(&text) {
            return known.clone();
        }
        let [cases] = self.cases_apart([text], false);
        self.cases.borrow_mut().entry(text).or_insert(cases).clone()
    }

    /// The cases of each text. A choice that two of them have in common counts as one case, and with `keeps_whole` so does
    /// one that is marked to be kept whole.
    fn cases_apart<const COUNT: usize>(&self, texts: [Text; COUNT], keeps_whole: bool) -> [Rc<Cases>; COUNT] {
        let empty = || std::array::from_fn::<Vec<Bit>, COUNT, _>(|_| Vec::new());
        // A choice is younger than its branches, so taking the youngest first sees every way into each.
        let (mut ways, mut cases) = (BTreeMap::new(), texts.map(|_| Vec::new()));
        for (side, text) in texts.into_iter().enumerate() {
            ways.entry(text).or_insert_with(empty)[side].push(Bit::TRUE);
        }
        while let Some((text, guards)) = ways.pop_last() {
            let guards = guards.map(|guards| self.any(guards));
            let sides = || guards.into_iter().enumerate().filter(|(_, guard)| *guard != Bit::FALSE);
            let is_whole = sides().count() > 1 || (keeps_whole && self.kept_whole.borrow().contains(&text));
            for (side, guard) in sides() {
                match self.node(text) {
                    Node::Choose(when, then, otherwise) if !is_whole => {
                        ways.entry(then).or_insert_with(empty)[side].push(self.all([guard, when]));
                        ways.entry(otherwise).or_insert_with(empty)[side].push(self.all([guard, !when]));
                    }
                    Node::Missing => {}
                    _ => cases[side].push((guard, text)),
                }
            }
        }
        cases.map(|all| {
            let others = all.iter().copied().filter(|(_, case)| !self.is_simple_name(*case)).collect();
            Rc::new(Cases { all, others })
        })
    }

    /// The literals that a text can be.
    pub fn literals(&self, text: Text) -> Vec<Rc<str>> {
        self.cases(text).iter().filter_map(|(_, case)| self.fixed_text((*case).into())).collect()
    }

    /// Whether this is a literal of one name.
    fn is_simple_name(&self, text: Text) -> bool {
        let is_simple = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
        matches!(self.node(text), Node::Literal(name) if !name.is_empty() && name.bytes().all(is_simple))
    }

    /// Whether both are choices, on the same condition.
    pub(super) fn choose_alike(&self, a: Text, b: Text) -> bool {
        matches!((self.node(a), self.node(b)), (Node::Choose(one, ..), Node::Choose(other, ..)) if one == other)
    }

    /// Whether two texts are there and alike. That is equal, or with a field the same as its values. `of_cases` is
    /// given no choices; `of_parts` answers the same question for smaller texts.
    pub(super) fn compare(
        &self,
        [a, b]: [Text; 2],
        field: Option<Field>,
        of_parts: impl Fn(Text, Text) -> Bit,
        of_cases: impl Fn(Text, Text) -> Bit,
    ) -> Bit {
        if let (Node::Choose(when, a, other_a), Node::Choose(same, b, other_b)) = (self.node(a), self.node(b))
            && when == same
        {
            return self.either(when, of_parts(a, b), of_parts(other_a, other_b));
        }
        let names_differ = field.is_none_or(|field| field.kind() == Kind::Choice);
        let mut cases = [a, b].map(|text| self.cases(text));
        if a != b && cases.iter().all(|cases| cases.len() > MANY) {
            let are_whole = [a, b].iter().all(|text| self.kept_whole.borrow().contains(text));
            cases = self.cases_apart([a, b], !are_whole);
            let pairs = cases.iter().map(|cases| if names_differ { cases.others.len() } else { cases.len() });
            if are_whole && pairs.product::<usize>() > MAX_PAIRS {
                // A free answer only adds solutions.
                let are_alike = self.once(MemoKey::Open(field), a.min(b), a.max(b), || self.free().into());
                return self.all([self.has_text(a), self.has_text(b), are_alike.holds()]);
            }
        }
        let is_swapped = cases[0].len() > cases[1].len();
        let [fewer, more] = [is_swapped, !is_swapped].map(|side| &cases[usize::from(side)]);
        let is_choice = |text| matches!(self.node(text), Node::Choose(..));
        let alike = |own, other| {
            let (a, b) = if is_swapped { (other, own) } else { (own, other) };
            if is_choice(a) || is_choice(b) { of_parts(a, b) } else { of_cases(a, b) }
        };
        self.any(fewer.iter().map(|&(guard, own)| {
            let (candidates, twin) = if names_differ && self.is_simple_name(own) {
                (&more.others, more.binary_search_by(|(_, other)| own.cmp(other)).ok())
            } else {
                (&more.all, None)
            };
            let candidates = candidates.iter().chain(twin.map(|place| &more[place]));
            self.all([
                guard,
                self.any(candidates.map(|&(guard, other)| self.all([guard, alike(own, other)]))),
            ])
        }))
    }

    pub(super) fn cases_by_member(&self, kind: Kind, list: Text) -> Rc<Members> {
        if let Some(known) = self.cases_by_member.borrow().get(&(kind, list)) {
            return known.clone();
        }
        let mut members = Members::default();
        for &(guard, case) in self.cases(list).iter() {
            match self.node(case) {
                Node::Literal(list) => member_names(kind, &list)
                    .into_iter()
                    .for_each(|name| members.by_name.entry(name).or_default().push(guard)),
                _ => members.others.push((guard, case)),
            }
        }
        self.cases_by_member.borrow_mut().entry((kind, list)).or_insert(Rc::new(members)).clone()
    }
}
