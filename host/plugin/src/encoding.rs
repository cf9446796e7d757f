//! Converts a job's fields between Slurm's encoding and the policy's values.

use jobweir_policy::syntax::resources;
use jobweir_policy::{Field, Job, Note, UNLIMITED, Value, buffers};

use crate::slurm::{RawJob, RawValue};

/// The fields of a request, with bytes that are not UTF-8 replaced. A script is large, so it is
/// copied only if wanted.
pub fn fields(raw_job: &RawJob<'_>, with_script: bool) -> Job {
    values(raw_job, with_script).collect()
}

/// The fields of a record. Slurm keeps the empty text with which an update cleared one.
pub fn recorded_fields(raw_job: &RawJob<'_>) -> Job {
    values(raw_job, false).filter(|(_, value)| value.as_text().is_none_or(|text| !text.is_empty())).collect()
}

fn values(raw_job: &RawJob<'_>, with_script: bool) -> impl Iterator<Item = (Field, Value)> {
    let prefix = raw_job.gres_prefix;
    let is_wanted = move |field| field != Field::BufferLines && (with_script || field != Field::Script);
    raw_job.values(is_wanted).filter_map(move |(field, raw)| Some((field, decode(field, raw, prefix)?)))
}

/// Adds what a submission or a record says about the command. An update says nothing about it.
pub fn add_command(job: &mut Job, raw_job: &RawJob<'_>) {
    if !raw_job.batch {
        return job.set(Field::Interactive, true);
    }
    let arguments = Vec::from_iter(raw_job.argv().skip(1));
    if !arguments.is_empty() {
        job.set(Field::Arguments, &*String::from_utf8_lossy(&arguments.join(&b' ')));
        job.set(Field::ArgumentCount, i64::try_from(arguments.len()).unwrap_or(UNLIMITED));
    }
}

/// Adds what a submission or a record says about burst buffers. Slurm lets no update set them.
pub fn add_buffers(job: &mut Job, raw_job: &RawJob<'_>) {
    let text = |field| raw_job.bytes(field).map(String::from_utf8_lossy);
    buffers::read(job, text(Field::Script).as_deref(), text(Field::BufferLines).as_deref());
}

/// Takes a note out of a request's AdminComment, where a tool that copies the comment has left one.
pub fn drop_note(request: &mut Job) {
    if let Some((site, Some(_))) = request.text(Field::AdminComment).map(|comment| Note::split(comment)) {
        request.set(Field::AdminComment, site);
    }
}

fn decode(field: Field, raw: RawValue<'_>, prefix: &str) -> Option<Value> {
    let text = match raw {
        RawValue::Number(number) => return Some(number.into()),
        RawValue::Flag(flag) => return Some(flag.into()),
        RawValue::Bytes(bytes) => String::from_utf8_lossy(bytes),
    };
    match field {
        Field::CpusPerGpu => resources::per_gpu(&text).map(Value::from),
        Field::MemoryPerGpu => {
            resources::per_gpu(&text).map(|size| if size == 0 { UNLIMITED } else { size }.into())
        }
        // The record adds each dependency's state.
        Field::Dependency => Some(text.replace("(unfulfilled)", "").replace("(failed)", "").into()),
        _ if field.is_gres() => {
            let terms = text.split(',').filter(|term| field != Field::GresPerTask || !is_cpu_count(term));
            let is_given = terms.clone().next().is_some();
            let decode = terms.filter_map(|term| resources::after_prefix(term, prefix));
            is_given.then(|| Vec::from_iter(decode).join(",").into())
        }
        _ => Some((&*text).into()),
    }
}

/// A value as Slurm's member takes it. `prefix` is the release's, for generic resources.
pub fn encode(field: Field, value: &Value, prefix: &str) -> Value {
    match (field, value) {
        (Field::CpusPerGpu | Field::MemoryPerGpu, Value::Number(number)) => {
            format!("{prefix}gpu:{}", if *number == UNLIMITED { 0 } else { *number }).into()
        }
        (_, Value::Text(list)) if field.is_gres() => {
            let mut encoded = String::with_capacity(list.len() + prefix.len());
            for term in resources::terms(list) {
                encoded.extend([if encoded.is_empty() { "" } else { "," }, prefix, term.text]);
            }
            encoded.into()
        }
        _ => value.clone(),
    }
}

/// Newer clients repeat `--cpus-per-task` in the list of resources per task. This is that list after the
/// policy has changed the count, if it has to change too.
pub fn per_task_with_cpus(list: &str, cpus: Option<i64>) -> Option<String> {
    let others = list.split(',').filter(|term| !is_cpu_count(term)).map(str::to_owned);
    let terms: Vec<_> = cpus.map(|cpus| format!("cpu={cpus}")).into_iter().chain(others).collect();
    list.split(',').any(is_cpu_count).then(|| terms.join(","))
}

fn is_cpu_count(term: &str) -> bool {
    term.starts_with("cpu=") || term.starts_with("cpu:")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_release_s_spelling_reads_the_same() {
        let entries: [(Field, &[u8], Option<Value>); 9] = [
            (Field::Gres, b"xgres/gpu:4,gresgpu:2", Some("gpu:4,gpu:2".into())),
            (Field::Gres, b"gres:gpu:v100:2,gres:craynetwork", Some("gpu:v100:2,craynetwork".into())),
            (Field::Gres, b"gres/gpu:v100:2,gres/craynetwork", Some("gpu:v100:2,craynetwork".into())),
            (Field::Gres, b"gres/", Some("".into())),
            (Field::GresPerTask, b"cpu=2,gres/gpu=1", Some("gpu=1".into())),
            (Field::GresPerTask, b"cpu=2", None),
            (Field::CpusPerGpu, b"gres:gpu:4", Some(4.into())),
            (Field::MemoryPerGpu, b"gres/gpu:0", Some(UNLIMITED.into())),
            (Field::Name, b"caf\xe9", Some("caf\u{fffd}".into())),
        ];
        for (field, bytes, expected) in entries {
            assert_eq!(decode(field, RawValue::Bytes(bytes), "gres/"), expected, "{field:?}");
        }
    }

    #[test]
    fn a_term_that_slurm_skips_hides_no_other() {
        let decode =
            |list: &str, prefix| decode(Field::GresPerTask, RawValue::Bytes(list.as_bytes()), prefix);
        assert_eq!(decode("gres/gpu:8,gpu:1,license/a:1", "gres/"), Some("gpu:8,license/a:1".into()));
        assert_eq!(decode("gres:gpu:8,gres/gpu:1,gresgpu:1", "gres:"), Some("gpu:8".into()));
        assert_eq!(decode("gpu:1", "gres/"), Some("".into()));
    }

    #[test]
    fn writes_get_the_release_s_prefix() {
        assert_eq!(
            encode(Field::Gres, &"gpu:2,craynetwork:1".into(), "gres/"),
            "gres/gpu:2,gres/craynetwork:1".into()
        );
        assert_eq!(encode(Field::Gres, &"".into(), "gres/"), "".into());
        assert_eq!(encode(Field::MemoryPerGpu, &512.into(), "gres:"), "gres:gpu:512".into());
        assert_eq!(encode(Field::Licenses, &"matlab:1".into(), "gres/"), "matlab:1".into());
    }

    #[test]
    fn the_repeated_cpu_count_follows_the_policy_s() {
        assert_eq!(per_task_with_cpus("cpu=8,gres/gpu=1", Some(2)).as_deref(), Some("cpu=2,gres/gpu=1"));
        assert_eq!(per_task_with_cpus("cpu=8", None).as_deref(), Some(""));
        assert_eq!(per_task_with_cpus("gres/gpu=1", Some(2)), None);
    }
}
