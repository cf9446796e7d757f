//! Look-ups in a policy's tables. A large table is an unknown function, so a proof holds whatever it has.

use std::hash::{DefaultHasher, Hash as _, Hasher as _};

use indexmap::IndexMap;
use jobweir_policy::Kind;

use super::frame::Frame;
use crate::logic::{Bit, Operation, Sort, Term, Text};

const LARGEST_KNOWN: usize = 20_000;
/// So many entries of a larger table are known all the same, for examples to use.
const SAMPLE: usize = 100;

impl Frame<'_> {
    pub(super) fn is_large(&self, table: usize) -> bool {
        self.ir.tables[table].len() > LARGEST_KNOWN
    }

    pub(super) fn in_table(&self, table: usize, key: Text) -> Bit {
        let otherwise =
            if self.is_large(table) { self.unknown_in(table, "has", key, Sort::Flag) } else { Term::None };
        self.among_known(table, key, |_| Bit::TRUE.into(), otherwise).holds()
    }

    pub(super) fn look_up(&self, table: usize, key: Text) -> Term {
        let unknown = || self.unknown_in(table, "gives", key, Sort::Optional(Kind::Text));
        let otherwise = if self.is_large(table) { unknown() } else { Term::None };
        self.among_known(table, key, |value| self.logic.optional(value.cloned()), otherwise)
    }

    /// What a large table says of a text. Equal tables of two policies say the same.
    pub(super) fn unknown_in(&self, table: usize, question: &str, text: Text, sort: Sort) -> Term {
        let (logic, table) = (self.logic, &self.ir.tables[table]);
        let digest =
            *self.world.table_digests.borrow_mut().entry(std::ptr::from_ref(table).addr()).or_insert_with(
                || {
                    let mut hasher = DefaultHasher::new();
                    table.as_slice().hash(&mut hasher);
                    hasher.finish()
                },
            );
        let answer =
            logic.opaque(&Operation::Unknown(format!("table {digest:x} {question}").into()), text, sort);
        // Only an example that finds nothing there is sure to be borne out.
        let is_found = if let Sort::Flag = sort { answer.holds() } else { logic.is_set(answer) };
        self.world.plain_grants.borrow_mut().insert(!is_found);
        answer
    }

    fn among_known(
        &self,
        table: usize,
        key: Text,
        result: impl Fn(Option<&jobweir_policy::Text>) -> Term,
        otherwise: Term,
    ) -> Term {
        let (logic, known) = (self.logic, if self.is_large(table) { SAMPLE } else { LARGEST_KNOWN });
        let mut by_result: IndexMap<Term, Vec<Bit>> = IndexMap::new();
        for (name, value) in self.ir.tables[table].iter().take(known) {
            let is_it = logic.equal(key.into(), logic.literal(name).into());
            by_result.entry(result(value.as_ref())).or_default().push(is_it);
        }
        logic.first_of(by_result.into_iter().map(|(result, keys)| (logic.any(keys), result)), otherwise)
    }
}
