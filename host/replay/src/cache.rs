//! A cache of outcomes, since real history asks for the same job again and again.

use std::hash::BuildHasher;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::outcome::CallOutcome;

/// About what an entry takes besides its key: its share of the table, and room to grow.
const BYTES_PER_ENTRY: usize = 80;

/// Enough that a thread seldom finds a shard locked.
const SHARDS_PER_THREAD: usize = 16;

/// Outcomes by the key that [`crate::policy_inputs::PolicyInputs`] gives a job. The threads share it: a run of
/// repeats spans several batches, and each thread would otherwise decide it again.
pub(crate) struct OutcomeCache {
    shards: Box<[Mutex<Shard>]>,
    bytes_per_shard: usize,
}

/// Some of the keys. It is emptied when full. Its alignment keeps two locks out of one cache line.
#[derive(Default)]
#[repr(align(128))]
struct Shard {
    /// Where a key is, and the index of its outcome. Of two keys with one hash, only the first is remembered.
    by_hash: FxHashMap<u64, (Range<usize>, usize)>,
    /// All keys in one buffer, so that no thread has to free, key by key, what another has allocated.
    keys: Vec<u8>,
    /// Many keys share few outcomes.
    outcomes: IndexSet<CallOutcome, FxBuildHasher>,
    bytes: usize,
}

impl OutcomeCache {
    pub fn new(most_bytes: usize, threads: NonZeroUsize) -> Self {
        let count = threads.get() * SHARDS_PER_THREAD;
        Self { shards: (0..count).map(|_| Mutex::default()).collect(), bytes_per_shard: most_bytes / count }
    }

    /// Calls `look` on the cached outcome, if there is one, with its shard locked.
    pub fn get<T>(&self, key: &[u8], look: impl FnOnce(&CallOutcome) -> T) -> Option<T> {
        let hash = FxBuildHasher.hash_one(key);
        let shard = self.shard(hash);
        let (place, outcome) = shard.by_hash.get(&hash)?;
        (shard.keys[place.clone()] == *key).then(|| look(&shard.outcomes[*outcome]))
    }

    pub fn insert(&self, key: &[u8], outcome: CallOutcome) {
        let (hash, bytes) = (FxBuildHasher.hash_one(key), key.len() + BYTES_PER_ENTRY);
        let shard = &mut *self.shard(hash);
        if bytes > self.bytes_per_shard || shard.by_hash.contains_key(&hash) {
            return;
        }
        if shard.bytes + bytes > self.bytes_per_shard {
            shard.by_hash.clear();
            shard.keys.clear();
            shard.outcomes.clear();
            shard.bytes = 0;
        }
        let (outcome, is_new) = shard.outcomes.insert_full(outcome);
        let start = shard.keys.len();
        shard.keys.extend_from_slice(key);
        shard.by_hash.insert(hash, (start..shard.keys.len(), outcome));
        shard.bytes += bytes + usize::from(is_new) * size_of::<CallOutcome>();
    }

    fn shard(&self, hash: u64) -> MutexGuard<'_, Shard> {
        self.shards[hash as usize % self.shards.len()].lock().unwrap_or_else(PoisonError::into_inner)
    }
}
