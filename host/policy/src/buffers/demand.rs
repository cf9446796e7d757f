//! Adds up what directives ask for.

use indexmap::IndexSet;

use super::lines::Mark;
use super::{DEFAULT_POOL, LARGEST, is_space};
use crate::{Field, Job, Text, UNLIMITED, Value};

const MB: u64 = 1 << 20;
const GB: u64 = 1 << 30;

/// The directives that only show as a flag. Slurm knows one by how it starts.
const FLAGS: [(&str, Field); 4] = [
    ("persistentdw", Field::UsesPersistentBuffer),
    ("destroy_persistent", Field::DestroysPersistentBuffer),
    ("stage_in", Field::StagesIn),
    ("stage_out", Field::StagesOut),
];

/// One reading of a job's directives. Sizes are in bytes.
#[derive(Default)]
pub(super) struct Demand {
    has_directive: bool,
    job: u64,
    persistent: u64,
    swap: u64,
    pools: IndexSet<Text>,
    /// Whether the job's own buffer has a pool. Swap space goes there.
    has_job_pool: bool,
    flags: [bool; FLAGS.len()],
}

impl Demand {
    /// Counts one directive: its mark, and the text after that.
    pub fn add(&mut self, mark: Mark, directive: &str) {
        self.has_directive = true;
        let text = directive.trim_start_matches(is_space);
        // To the Lua plugin the words mean nothing, and any capacity is the job's own.
        let starts = |verb: &str| mark != Mark::Lua && text.starts_with(verb);
        if let Some(flag) = FLAGS.iter().position(|(verb, _)| starts(verb)) {
            self.flags[flag] = true;
            return;
        }
        if starts("swap") {
            self.swap = self.swap.saturating_add(bytes(&text["swap".len()..], GB));
            self.has_job_pool |= self.add_pools(text) && mark == Mark::Dw;
            return;
        }
        // Slurm counts the first, and the storage system may take another.
        let sizes = text.match_indices("capacity=").map(|(at, key)| bytes(&text[at + key.len()..], 1));
        let size = sizes.max().unwrap_or(0);
        // The last `jobdw` chooses the pool for all of the job's buffer, even if it has no capacity.
        let chooses_pool = mark == Mark::Dw && starts("jobdw");
        if size == 0 && !chooses_pool {
            return;
        }
        let is_persistent = starts("create_persistent");
        let total = if is_persistent { &mut self.persistent } else { &mut self.job };
        *total = total.saturating_add(size);
        self.has_job_pool |= chooses_pool;
        if !self.add_pools(text) {
            self.pools.insert(DEFAULT_POOL.into());
        }
    }

    /// Puts the job above every quota.
    pub(crate) fn add_unknown(&mut self) {
        self.job = u64::MAX;
        self.has_directive = true;
        self.pools.insert(DEFAULT_POOL.into());
    }

    /// Says whether the directive names any.
    fn add_pools(&mut self, text: &str) -> bool {
        let names = text.split(is_space).filter_map(|word| word.split_once("pool=")?.1.split(',').next());
        let mut names = names.filter(|name| !name.is_empty()).map(Text::from).peekable();
        let has_any = names.peek().is_some();
        self.pools.extend(names);
        has_any
    }

    /// Makes this as large as another reading of the same text.
    pub fn widen(&mut self, other: Self) {
        self.has_directive |= other.has_directive;
        self.job = self.job.max(other.job);
        self.persistent = self.persistent.max(other.persistent);
        self.swap = self.swap.max(other.swap);
        self.has_job_pool |= other.has_job_pool;
        self.pools.extend(other.pools);
        self.flags.iter_mut().zip(other.flags).for_each(|(flag, other)| *flag |= other);
    }

    pub fn put_in(mut self, job: &mut Job) {
        if self.swap > 0 && !self.has_job_pool {
            self.pools.insert(DEFAULT_POOL.into());
        }
        let capacity = |bytes: u64| match bytes.div_ceil(MB) as i64 {
            0 => None,
            size => Some(Value::from(if size > LARGEST { UNLIMITED } else { size })),
        };
        let swap = self.swap.div_ceil(GB).min(u32::MAX.into()) as i64;
        let pools = Vec::from_iter(self.pools).join(",");
        job.put(Field::BurstBuffer, self.has_directive.then_some(true.into()));
        job.put(Field::JobBufferCapacity, capacity(self.job));
        job.put(Field::PersistentBufferCapacity, capacity(self.persistent));
        job.put(Field::BufferSwap, (swap > 0).then_some(swap.into()));
        let has_size = self.job > 0 || self.persistent > 0 || swap > 0;
        job.put(Field::BufferPool, has_size.then(|| pools.into()));
        for ((_, field), is_set) in FLAGS.into_iter().zip(self.flags) {
            job.put(field, is_set.then_some(true.into()));
        }
    }
}

/// The size at the start of a text, in a unit no smaller than `least`.
///
/// Slurm takes a size with a unit that it does not know for bytes, a negative or huge one wraps round, and `4N`
/// means whole servers. What the storage system makes of those is unknown, so they are above every quota.
fn bytes(text: &str, least: u64) -> u64 {
    let read = || {
        let text = text.trim_start_matches(is_space);
        let (whole, rest) = leading(text.strip_prefix('+').unwrap_or(text), |letter| letter.is_ascii_digit());
        let (places, rest) = match rest.strip_prefix('.') {
            Some(rest) => leading(rest, |letter| letter.is_ascii_digit()),
            None => ("", rest),
        };
        let (unit, rest) = leading(rest, |letter| letter.is_ascii_alphabetic());
        if rest.starts_with(|letter| !is_space(letter) && !matches!(letter, ',' | '\\')) {
            return None;
        }
        let scale = 10_u128.checked_pow(places.len().try_into().ok()?)?;
        let number: u128 = [whole, places].concat().parse().ok()?;
        number.checked_mul(multiplier(unit)?.max(least).into())?.div_ceil(scale).try_into().ok()
    };
    read().unwrap_or(u64::MAX)
}

fn leading(text: &str, is_wanted: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|letter| !is_wanted(letter)).unwrap_or(text.len()))
}

/// `T` and `TiB` are powers of 1,024, and `TB` is one of 1,000.
fn multiplier(unit: &str) -> Option<u64> {
    let unit = unit.to_ascii_lowercase();
    let Some((prefix, rest)) = unit.split_at_checked(1) else { return Some(1) };
    let base: u64 = match rest {
        "" | "ib" => 1024,
        "b" => 1000,
        _ => return None,
    };
    Some(base.pow("kmgtp".find(prefix)? as u32 + 1))
}
