//! The threads' memory of outcomes, since real history asks for the same job again and again.

use std::hash::BuildHasher;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::outcome::Outcome;

/// About what an entry takes besides its key: its share of the table, and room to grow.
const BYTES_PER_ENTRY: usize = 80;

/// Enough that a thread seldom finds a shelf locked.
const SHELVES_PER_THREAD: usize = 16;

/// Outcomes by the key that [`Sight`](crate::sight::Sight) gives a job. The threads share it: a run of repeats
/// spans several batches, and each thread would otherwise decide it again.
pub(crate) struct Memory {
    shelves: Box<[Mutex<Shelf>]>,
    bytes_per_shelf: usize,
}

/// Some of the keys. When it is full it starts afresh. Its alignment keeps two locks out of one cache line.
#[derive(Default)]
#[repr(align(128))]
struct Shelf {
    /// Where a key is, and the index of its outcome. Of two keys with one hash, only the first is remembered.
    by_hash: FxHashMap<u64, (Range<usize>, usize)>,
    /// End to end, so that no thread has to free what another has allocated, key by key.
    keys: Vec<u8>,
    /// Many keys share few outcomes.
    outcomes: IndexSet<Outcome, FxBuildHasher>,
    bytes: usize,
}

impl Memory {
    pub fn new(most_bytes: usize, threads: NonZeroUsize) -> Self {
        let count = threads.get() * SHELVES_PER_THREAD;
        Self { shelves: (0..count).map(|_| Mutex::default()).collect(), bytes_per_shelf: most_bytes / count }
    }

    /// Shows a remembered outcome to `look`, which other threads may be waiting for.
    pub fn recall<T>(&self, key: &[u8], look: impl FnOnce(&Outcome) -> T) -> Option<T> {
        let hash = FxBuildHasher.hash_one(key);
        let shelf = self.shelf(hash);
        let (place, outcome) = shelf.by_hash.get(&hash)?;
        (shelf.keys[place.clone()] == *key).then(|| look(&shelf.outcomes[*outcome]))
    }

    pub fn keep(&self, key: &[u8], outcome: Outcome) {
        let (hash, bytes) = (FxBuildHasher.hash_one(key), key.len() + BYTES_PER_ENTRY);
        let shelf = &mut *self.shelf(hash);
        if bytes > self.bytes_per_shelf || shelf.by_hash.contains_key(&hash) {
            return;
        }
        if shelf.bytes + bytes > self.bytes_per_shelf {
            shelf.by_hash.clear();
            shelf.keys.clear();
            shelf.outcomes.clear();
            shelf.bytes = 0;
        }
        let (outcome, is_new) = shelf.outcomes.insert_full(outcome);
        let start = shelf.keys.len();
        shelf.keys.extend_from_slice(key);
        shelf.by_hash.insert(hash, (start..shelf.keys.len(), outcome));
        shelf.bytes += bytes + usize::from(is_new) * size_of::<Outcome>();
    }

    fn shelf(&self, hash: u64) -> MutexGuard<'_, Shelf> {
        self.shelves[hash as usize % self.shelves.len()].lock().unwrap_or_else(PoisonError::into_inner)
    }
}
