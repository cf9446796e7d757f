//! Converts a job's fields between Slurm's encoding and the policy's values.

use jobweir_policy::syntax::resources;
use jobweir_policy::{Field, Job, Note, Record, UNLIMITED, Value, buffers, keywords};

use crate::active_policy::ActivePolicy;
use crate::cipher::NoteCipher;
use crate::slurm::{RawJob, RawValue};

/// The fields of a request, with bytes that are not UTF-8 replaced. A script is large, so it is
/// copied only if wanted.
pub fn fields(raw_job: &RawJob<'_>, with_script: bool) -> Job {
    values(raw_job, with_script).collect()
}

/// A job's record, with its note.
pub fn record(
    raw_job: &RawJob<'_>,
    active: &ActivePolicy,
    cipher: Option<&NoteCipher>,
    started: bool,
) -> Record {
    // Slurm keeps the empty text with which an update cleared a field.
    let is_set = |(_, value): &(Field, Value)| value.as_text().is_none_or(|text| !text.is_empty());
    let mut job = values(raw_job, false).filter(is_set).collect();
    add_command(&mut job, raw_job);
    if active.buffers {
        add_buffers(&mut job, raw_job);
    }
    let mut record = Record::new(job, started);
    record.note.iter_mut().for_each(|note| note.unseal(|sealed| cipher?.decrypt(sealed)));
    record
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
        // An update takes all mail away with no bits.
        RawValue::Members(members) => {
            let text = keywords::text(field, members);
            return (!text.is_empty() || field == Field::MailType).then(|| text.into());
        }
        RawValue::Bytes(bytes) => String::from_utf8_lossy(bytes),
    };
    match field {
        Field::CpusPerGpu => resources::per_gpu(&text).map(Value::from),
        Field::MemoryPerGpu => {
            resources::per_gpu(&text).map(|size| if size == 0 { UNLIMITED } else { size }.into())
        }
        Field::SubmitHost => Some(
            text.split('.').next().filter(|_| text.contains(char::is_alphabetic)).unwrap_or(&text).into(),
        ),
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
                // A licence per task has a prefix of its own.
                let prefix = if term.name.contains('/') { "" } else { prefix };
                encoded.extend([if encoded.is_empty() { "" } else { "," }, prefix, term.text]);
            }
            encoded.into()
        }
        _ => value.clone(),
    }
}

/// Newer clients repeat `--cpus-per-task` in the list of resources per task. This is the list that was `sent`, with the
/// job's count of CPUs, and with the resources that the policy has written if it has.
pub fn per_task_with_cpus(sent: &str, written: Option<&str>, cpus: Option<i64>) -> String {
    let others = written.unwrap_or(sent).split(',').filter(|term| !term.is_empty() && !is_cpu_count(term));
    let cpus = cpus.filter(|_| sent.split(',').any(is_cpu_count)).map(|cpus| format!("cpu={cpus}"));
    Vec::from_iter(cpus.into_iter().chain(others.map(str::to_owned))).join(",")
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
        assert_eq!(per_task_with_cpus("cpu=8,gres/gpu=1", None, Some(2)), "cpu=2,gres/gpu=1");
        assert_eq!(
            per_task_with_cpus("cpu=8,gres/gpu=1", Some("gres/gpu:a:1"), Some(8)),
            "cpu=8,gres/gpu:a:1"
        );
        assert_eq!(per_task_with_cpus("cpu=8", None, None), "");
        assert_eq!(per_task_with_cpus("gres/gpu=1", None, Some(2)), "gres/gpu=1");
    }
}
