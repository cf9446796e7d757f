//! The members of Slurm's request that each hold one of several fields.

use super::value::Value;
use super::{Field, Job, keywords};

/// The bit of `core_spec` that makes it a count of threads.
pub const THREADS: u64 = 1 << 15;

/// Sets the fields that the member `shared` stands for.
pub fn put_shared(job: &mut Job, bits: Option<u64>) {
    let mode = bits.map(|bits| keywords::text(Field::ExclusiveMode, [bits, 0, 0]));
    job.put(Field::Exclusive, (bits == Some(0)).then_some(true.into()));
    job.put(Field::Oversubscribe, (bits == Some(1)).then_some(true.into()));
    job.put(Field::ExclusiveMode, mode.filter(|mode| !mode.is_empty()).map(Value::from));
}

/// Sets the fields that the member `core_spec` stands for.
pub fn put_core_spec(job: &mut Job, bits: Option<u64>) {
    let bits = bits.filter(|bits| *bits < 0xfffe);
    let count = |bits: u64| Value::from(bits as i64);
    job.put(Field::CoreSpec, bits.filter(|bits| bits & THREADS == 0).map(count));
    job.put(Field::ThreadSpec, bits.and_then(|bits| bits.checked_sub(THREADS)).map(count));
}
