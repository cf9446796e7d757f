//! The jobs that have been read, since exports overlap: one that ran at a month's end is in both months' files.

use std::hash::BuildHasher;
use std::sync::{Mutex, PoisonError};

use jobweir_history::PastJob;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// Neighbouring ids share an entry, so that a job takes about five bytes.
const NEIGHBOURS: u64 = 64;
const SHARDS: usize = 16;

#[derive(Default)]
struct Shard {
    /// For each id, a hash of the first job that had it.
    first: FxHashMap<u64, Box<[u32; NEIGHBOURS as usize]>>,
    /// Any later ones. Slurm uses an id again for a requeued job, and once its numbers run out.
    later: FxHashSet<(u64, u8, u32)>,
}

#[derive(Default)]
pub(crate) struct Seen([Mutex<Shard>; SHARDS]);

impl Seen {
    /// Adds a job, and says whether it is new. One without an id always is.
    pub fn insert(&self, job: &PastJob<'_>) -> bool {
        let start = job.id.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let number = job.id[start.len()..].parse::<u64>().unwrap_or_default();
        let key = FxBuildHasher.hash_one((job.cluster, start, number / NEIGHBOURS));
        let hash = (FxBuildHasher.hash_one((job.user, job.submitted, job.name)) as u32).max(1);
        let mut shard = self.0[key as usize % SHARDS].lock().unwrap_or_else(PoisonError::into_inner);
        let (Shard { first, later }, place) = (&mut *shard, (number % NEIGHBOURS) as u8);
        match &mut first.entry(key).or_insert_with(|| Box::new([0; NEIGHBOURS as usize]))[usize::from(place)]
        {
            free @ 0 => std::mem::replace(free, hash) == 0,
            known => job.id.is_empty() || *known != hash && later.insert((key, place, hash)),
        }
    }
}
