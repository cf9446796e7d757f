//! One thread's memory of outcomes, since real history asks for the same job again and again.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::outcome::Outcome;

/// About what an entry takes besides its key: its share of the table, and the allocator's bookkeeping.
const BYTES_PER_ENTRY: usize = 80;

/// Outcomes by the key that [`Sight`](crate::sight::Sight) gives a job. When it is full it starts afresh.
pub(crate) struct Memory {
    by_key: FxHashMap<Box<[u8]>, Rc<Outcome>>,
    /// Many keys share few outcomes.
    outcomes: FxHashSet<Rc<Outcome>>,
    bytes: usize,
    most_bytes: usize,
}

impl Memory {
    pub fn new(most_bytes: usize) -> Self {
        Self { by_key: FxHashMap::default(), outcomes: FxHashSet::default(), bytes: 0, most_bytes }
    }

    pub fn recall(&self, key: &[u8]) -> Option<&Outcome> {
        self.by_key.get(key).map(Rc::as_ref)
    }

    pub fn keep(&mut self, key: &[u8], outcome: Outcome) {
        let bytes = key.len() + BYTES_PER_ENTRY;
        if bytes > self.most_bytes {
            return;
        }
        if self.bytes + bytes > self.most_bytes {
            self.by_key.clear();
            self.outcomes.clear();
            self.bytes = 0;
        }
        let shared = self.outcomes.get(&outcome).cloned().unwrap_or_else(|| {
            let shared = Rc::new(outcome);
            self.outcomes.insert(Rc::clone(&shared));
            self.bytes += size_of::<Outcome>();
            shared
        });
        self.by_key.insert(key.into(), shared);
        self.bytes += bytes;
    }
}
