//! Works out the fields for a job's burst buffers from its script and `--bb`, before the job is judged.
//!
//! Slurm's DataWarp and Lua plugins read the same text differently, and each reads it differently for a batch
//! job and for an allocation. A job_submit plugin cannot tell which applies, so every field takes the largest
//! of those readings. Each is one pass over the text.

mod demand;
mod lines;
mod option;

use self::demand::Demand;
use self::lines::Dialect;
pub use self::option::spliced;
use crate::{Field, Job, Policy};

/// The stored fields that [`read`] fills in.
pub const FIELDS: [Field; 9] = [
    Field::BurstBuffer,
    Field::JobBufferCapacity,
    Field::PersistentBufferCapacity,
    Field::BufferSwap,
    Field::BufferPool,
    Field::UsesPersistentBuffer,
    Field::DestroysPersistentBuffer,
    Field::StagesIn,
    Field::StagesOut,
];

/// The largest capacity, in MB, that is not taken for all there is.
pub const LARGEST: i64 = 1 << 40;

/// Stands in `BufferPool` for a buffer that names no pool.
pub const DEFAULT_POOL: &str = "default";

/// Sets the fields for a batch script, if the job has one, and for Slurm's `burst_buffer` member. In a request
/// that is `--bb`, and in a record the lines that Slurm has gathered.
pub fn read(job: &mut Job, script: Option<&str>, option: Option<&str>) {
    let option = option.unwrap_or_default();
    let mut demand = Demand::default();
    for dialect in [Dialect::DataWarp, Dialect::Lua] {
        let option = option::as_lines(option, dialect);
        if let Some(script) = script {
            let lines = option::splice(script, &option).into_iter().flat_map(|part| part.split('\n'));
            let lines = lines.filter(|line| !line.is_empty());
            demand.widen(dialect.joined(lines.take_while(|line| line.starts_with('#'))));
            // Slurm would join this to the first line of one component's part, and which is not known here.
            let is_open = option.trim_end_matches('\n').ends_with('\\');
            if is_open
                && option.starts_with('#')
                && ["hetjob", "packjob"].iter().any(|word| script.contains(word))
            {
                demand.add_unknown();
            }
        }
        // Without a script, as for the later components of a heterogeneous job, Slurm reads on after a
        // command and joins no lines. The storage system is handed the same text, and may join them.
        demand.widen(dialect.apart(option.split('\n')));
        demand.widen(dialect.joined(option.split('\n').filter(|line| !line.is_empty())));
    }
    demand.put_in(job);
}

/// Whether a policy needs the fields. A Lua script reads Slurm's own members instead.
pub fn are_read_by(policy: &Policy) -> bool {
    policy.script().is_none()
        && FIELDS.iter().chain([&Field::BufferCapacity]).any(|field| policy.reads(*field))
}

/// Leaves a submission's fields to a policy that reads them, and to no other. For the first, a job without a
/// buffer says so, which lets a journal's reader tell it from one that nobody looked at.
pub fn settle(request: &mut Job, policy: &Policy) {
    if !are_read_by(policy) {
        FIELDS.iter().for_each(|field| request.put(*field, None));
    } else if request.get(Field::BurstBuffer).is_none() {
        request.set(Field::BurstBuffer, false);
    }
}

/// Whether a field is one of [`FIELDS`] or their total.
pub fn is_about_them(field: Field) -> bool {
    field == Field::BufferCapacity || FIELDS.contains(&field)
}

/// What C's `isspace` takes for a space.
fn is_space(letter: char) -> bool {
    letter.is_ascii_whitespace() || letter == '\x0b'
}
