//! The readers, on histories written for the purpose.

mod formats;
mod properties;
mod queue;
mod requests;
mod spreadsheets;
mod tables;

use jobweir_policy::{Field, Job};

use super::{Options, Reader, Recovery, Unreadable};

/// A [`PastJob`](super::PastJob) that outlives its batch.
#[derive(Clone, Debug, PartialEq)]
struct Kept {
    line: u64,
    id: String,
    user: String,
    name: String,
    submitted: Option<i64>,
    nodes: u64,
    elapsed: u64,
    request: Job,
    recovery: Recovery,
}

impl Kept {
    /// Some fields of the request as `Name=value` words. Those that are not set are left out.
    fn show(&self, fields: &[Field]) -> String {
        let word = |field: &Field| {
            Some(format!("{}={}", field.name(), field.kind().show(self.request.get(*field)?)))
        };
        fields.iter().filter_map(word).collect::<Vec<_>>().join(" ")
    }
}

fn try_read(input: impl AsRef<[u8]>, options: &Options) -> Result<(Vec<Kept>, Vec<Unreadable>), String> {
    let (mut jobs, mut unreadable) = (Vec::new(), Vec::new());
    for batch in Reader::new(input.as_ref(), options).map_err(|error| error.to_string())? {
        batch.map_err(|error| error.to_string())?.parse(|record| match record {
            Ok(job) => jobs.push(Kept {
                line: job.line,
                id: job.id.to_owned(),
                user: job.user.to_owned(),
                name: job.name.to_owned(),
                submitted: job.submitted,
                nodes: job.nodes,
                elapsed: job.elapsed,
                request: job.request.clone(),
                recovery: job.recovery,
            }),
            Err(row) => unreadable.push(row),
        });
    }
    Ok((jobs, unreadable))
}

#[track_caller]
fn read(input: impl AsRef<[u8]>) -> (Vec<Kept>, Vec<Unreadable>) {
    try_read(input, &Options::default()).unwrap()
}

/// The jobs of a history in which every row must be readable.
#[track_caller]
fn jobs_with(input: impl AsRef<[u8]>, options: &Options) -> Vec<Kept> {
    let (jobs, unreadable) = try_read(input, options).unwrap();
    assert_eq!(unreadable, []);
    jobs
}

#[track_caller]
fn jobs(input: impl AsRef<[u8]>) -> Vec<Kept> {
    jobs_with(input, &Options::default())
}

#[track_caller]
fn job(input: impl AsRef<[u8]>) -> Kept {
    let [job] = jobs(input).try_into().unwrap();
    job
}

fn ids(jobs: &[Kept]) -> Vec<&str> {
    jobs.iter().map(|job| job.id.as_str()).collect()
}

fn columns(list: &str) -> Options {
    Options { columns: Some(list.to_owned()), ..Options::default() }
}

/// Options for a policy that reads only these fields.
fn reading(fields: &[Field]) -> Options {
    Options { fields: fields.to_vec(), ..Options::default() }
}
