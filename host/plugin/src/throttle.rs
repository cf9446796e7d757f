//! An array's limit on running tasks, which Slurm sets from an update before it calls the plugin.

use jobweir_policy::{Field, Note, Policy};

use crate::slurm::{Call, RawJob, RawValue};

/// If the update names the limit, what the array's notes say that it was. If they do not tell, only 1 is sure to break no
/// cap.
pub fn before(call: &Call<'_>, policy: &Policy) -> Option<i64> {
    let is_named = || {
        matches!(
            call.request().values(|it| it == Field::ArrayThrottle).next(),
            Some((_, RawValue::Number(_)))
        )
    };
    let record = call.record().filter(|_| policy.goes_by(Field::ArrayThrottle) && is_named())?;
    let own = noted(&record).unwrap_or(1);
    // A task that has a record of its own may have lowered it for all.
    let tasks = call.queued_jobs(Some(call.owner()));
    let others = tasks.iter().filter(|task| task.pending && Some(task.array_id) == call.job_id());
    Some(others.filter_map(|task| call.with_record(task.id, noted)?).fold(own, i64::min))
}

fn noted(record: &RawJob<'_>) -> Option<i64> {
    Note::split(&String::from_utf8_lossy(record.bytes(Field::AdminComment)?)).1?.array_throttle()
}
