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
use crate::job::LARGEST_BUFFER as LARGEST;
use crate::{Field, Job, Trait};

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

/// Whether a field is one of those that [`read`] fills in, or their total.
pub fn is_about_them(field: Field) -> bool {
    field == Field::BufferCapacity || field.is(Trait::Buffer)
}

/// What C's `isspace` takes for a space.
fn is_space(letter: char) -> bool {
    letter.is_ascii_whitespace() || letter == '\x0b'
}
