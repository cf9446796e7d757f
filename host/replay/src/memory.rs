//! The threads' memory of outcomes, since real history asks for the same job again and again.

use std::hash::BuildHasher;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::outcome::Outcome;

/// About what an entry takes besides its key: its share of the table, and the allocator's bookkeeping.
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
    by_key: FxHashMap<Box<[u8]>, Arc<Outcome>>,
    /// Many keys share few outcomes.
    outcomes: FxHashSet<Arc<Outcome>>,
    bytes: usize,
}

impl Memory {
    pub fn new(most_bytes: usize, threads: NonZeroUsize) -> Self {
        let count = threads.get() * SHELVES_PER_THREAD;
        Self { shelves: (0..count).map(|_| Mutex::default()).collect(), bytes_per_shelf: most_bytes / count }
    }

    /// Shows a remembered outcome to `look`, which other threads may be waiting for.
    pub fn recall<T>(&self, key: &[u8], look: impl FnOnce(&Outcome) -> T) -> Option<T> {
        self.shelf(key).by_key.get(key).map(|outcome| look(outcome))
    }

    pub fn keep(&self, key: &[u8], outcome: Outcome) {
        let (mut shelf, bytes) = (self.shelf(key), key.len() + BYTES_PER_ENTRY);
        if bytes > self.bytes_per_shelf || shelf.by_key.contains_key(key) {
            return;
        }
        if shelf.bytes + bytes > self.bytes_per_shelf {
            shelf.by_key.clear();
            shelf.outcomes.clear();
            shelf.bytes = 0;
        }
        let shared = shelf.outcomes.get(&outcome).cloned().unwrap_or_else(|| {
            let shared = Arc::new(outcome);
            shelf.outcomes.insert(Arc::clone(&shared));
            shelf.bytes += size_of::<Outcome>();
            shared
        });
        shelf.by_key.insert(key.into(), shared);
        shelf.bytes += bytes;
    }

    fn shelf(&self, key: &[u8]) -> MutexGuard<'_, Shelf> {
        // A shelf's own table goes by the lowest and the highest bits of the same hash.
        let place = usize::from((FxBuildHasher.hash_one(key) >> 32) as u16) % self.shelves.len();
        self.shelves[place].lock().unwrap_or_else(PoisonError::into_inner)
    }
}
