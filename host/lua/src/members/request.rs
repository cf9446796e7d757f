//! Between the slots of Slurm's request and the fields of a job.

use super::table::{self, FREQUENCIES, Row};
use super::view::{MEM_PER_CPU, NICE_OFFSET, SlotValue};
use super::{INFINITE, NO_VAL, NO_VAL16};
use jobweir_policy::packed::{THREADS, put_core_spec, put_shared};
use jobweir_policy::script::Bytes;
use jobweir_policy::syntax::resources;
use jobweir_policy::{Field, Input, Job, Release, Text, Trait, UNLIMITED, Value, keywords};

/// The id of a user whose own is not known: any but root's would do.
const SOME_UID: u64 = 1000;
/// The script of a batch job whose own is not known.
pub(super) const SOME_SCRIPT: &str = "#!/bin/sh\n";
/// Slurm's id for nobody, which the group of an update has from 23.02.
const NOBODY: u64 = 99;

/// The bits of `bitflags` that tell whether the request has a field: those that say yes, and those that say no.
const FLAGS_IF_SET: [(Field, u32); 2] = [(Field::Tasks, 14), (Field::CpusPerTask, 15)];
/// The bits that stand for a flag, and the value of the flag.
const OPTION_FLAGS: [(Field, bool, u32); 8] = [
    (Field::KillOnInvalidDep, true, 0),
    (Field::KillOnInvalidDep, false, 1),
    (Field::SpreadJob, true, 8),
    (Field::UseMinNodes, true, 9),
    (Field::Cron, true, 22),
    (Field::StepManager, true, 41),
    (Field::SpreadSegments, true, 43),
    (Field::ConsolidateSegments, true, 44),
];
const FLAGS_IF_UNSET: [(Field, u32); 4] =
    [(Field::Account, 25), (Field::Partition, 26), (Field::Qos, 27), (Field::Wckey, 28)];

/// What a slot holds as the call arrives.
pub(super) fn read_slot(input: &Input, key: &str, slot: &str) -> Option<SlotValue> {
    let row = table::find(input.release, slot.as_bytes())?;
    let (job, is_update) = (&input.request, input.record.is_some());
    let is_batch = super::has_environment(input);
    let bits = match slot {
        "alloc_node" => return Some(text(job.text(Field::SubmitHost).map_or("localhost", Text::as_str))),
        "argv" => return Some(SlotValue::Texts(if is_batch { command(job) } else { Vec::new() })),
        "default_account" => return Some(text(input.user_facts.default_account.as_ref()?)),
        "default_qos" => return Some(text(default_qos(input, key)?)),
        "assoc_qos" => return Some(text(&allowed_qos(input, key)?)),
        "script" if is_batch => return Some(text(job.text(Field::Script).map_or(SOME_SCRIPT, Text::as_str))),
        "std_in" if job.get(Field::Input).is_none() => return is_batch.then(|| text("/dev/null")),
        "tres_per_task" if !is_update => return per_task(job, input.release).map(|list| text(&list)),
        "user_name" => return Some(text(&input.user)),
        "argc" if is_batch => command(job).len() as u64,
        "argc" => 0,
        "bitflags" => {
            let is_count = |field| FLAGS_IF_SET.iter().any(|flag| flag.0 == field);
            bitflags(job, |field| job.get(field).is_some() && !(is_update && is_count(field)))
        }
        "contiguous" | "mail_type" if !is_update && row.field.and_then(|it| job.get(it)).is_none() => 0,
        _ if let Some(place) = FREQUENCIES.iter().position(|name| *name == slot) => {
            members_of(job, Field::CpuFreq)[place]
        }
        "group_id" if is_update && !input.release.sends_group_in_updates() => NO_VAL,
        "group_id" if is_update => NOBODY,
        "group_id" | "user_id" => uid(input),
        "het_job_offset" if is_update => 0,
        "min_cpus" if !is_update && job.get(Field::CpusAtLeast).is_none() => derived_cpus(job),
        _ => {
            let unset = if row.is_zero { Some(0) } else { row.view.unset() };
            return row
                .field
                .and_then(|field| encode(job, field, input.release))
                .or(unset.map(SlotValue::Bits));
        }
    };
    Some(SlotValue::Bits(bits))
}

pub(super) fn is_made_up(input: &Input, key: &str, name: &str) -> bool {
    let facts = &input.user_facts;
    match name {
        "alloc_node" => input.request.get(Field::SubmitHost).is_none(),
        "assoc_comment" => true,
        "assoc_qos" => allowed_qos(input, key).is_none(),
        "default_account" => facts.default_account.is_none(),
        "default_qos" => default_qos(input, key).is_none(),
        "group_id" => input.record.is_none(),
        "script" => super::has_environment(input) && input.request.get(Field::Script).is_none(),
        "spank_job_env" | "spank_job_env_size" => input.spank.values().any(|value| !value.is_empty()),
        "user_id" => facts.uid.is_none(),
        _ => false,
    }
}

pub(super) fn uid(input: &Input) -> u64 {
    input.user_facts.uid.map_or(SOME_UID, |uid| uid as u64)
}

/// A field, or the one of its alternatives that is set, as its slot holds it.
pub(super) fn encode(job: &Job, field: Field, release: Release) -> Option<SlotValue> {
    let sharers: &[Field] = match field {
        Field::Memory => &[Field::MemoryPerCpu],
        Field::Exclusive | Field::CoreSpec => field.row().alternatives,
        _ => &[],
    };
    let (field, value) = [field].iter().chain(sharers).find_map(|field| Some((*field, job.get(*field)?)))?;
    let prefix = release.gres_prefix();
    let number = match value {
        Value::Text(list) if field.is_gres() => return Some(text(&with_prefixes(list, prefix))),
        Value::Text(_) if field.is(Trait::Keywords) => {
            return Some(SlotValue::Bits(members_of(job, field)[0]));
        }
        Value::Text(value) => return Some(text(value)),
        Value::Flag(flag) => i64::from(*flag),
        Value::Number(number) => *number,
    };
    let size = if number == UNLIMITED { 0 } else { number as u64 };
    Some(SlotValue::Bits(match field {
        Field::CpusPerGpu | Field::MemoryPerGpu => return Some(text(&format!("{prefix}gpu:{size}"))),
        Field::Memory => size,
        Field::MemoryPerCpu => size | MEM_PER_CPU,
        Field::Exclusive | Field::Oversubscribe if number == 0 => NO_VAL16,
        Field::Exclusive => 0,
        Field::ThreadSpec => size | THREADS,
        Field::Hold if number == 0 => INFINITE,
        Field::Hold => 0,
        _ if number == UNLIMITED => INFINITE,
        Field::Nice | Field::SiteFactor => number.wrapping_add(NICE_OFFSET) as u64,
        Field::DelayBoot | Field::SwitchWait => size.saturating_mul(60),
        _ => size,
    }))
}

/// Sets the fields that a slot stands for.
pub(super) fn put(job: &mut Job, row: &Row, slot_value: Option<SlotValue>, is_update: bool) {
    if let ("bitflags", Some(SlotValue::Bits(bits)), false) = (row.slot, &slot_value, is_update) {
        return put_flags(job, *bits);
    }
    let Some(field) = row.field else { return };
    let bits = match slot_value {
        Some(SlotValue::Bits(bits)) => Some(bits).filter(|bits| Some(*bits) != row.view.unset()),
        Some(SlotValue::Text(text)) => return job.put(field, decode_text(field, &text.lossy())),
        Some(SlotValue::Texts(_)) | None => None,
    };
    match field {
        Field::Memory => {
            let size = |bits: u64| Value::from(if bits == 0 { UNLIMITED } else { bits as i64 });
            job.put(field, bits.filter(|bits| bits & MEM_PER_CPU == 0).map(size));
            job.put(Field::MemoryPerCpu, bits.and_then(|bits| bits.checked_sub(MEM_PER_CPU)).map(size));
        }
        Field::CpuFreq => {
            let mut members = members_of(job, field);
            FREQUENCIES
                .iter()
                .zip(&mut members)
                .filter(|(name, _)| **name == row.slot)
                .for_each(|(_, it)| *it = bits.unwrap_or(NO_VAL));
            put_keywords(job, field, members);
        }
        // An update takes all mail away with no bits.
        Field::MailType if bits == Some(0) && is_update => job.set(field, ""),
        Field::MailType => put_keywords(job, field, [bits.unwrap_or(0), 0, 0]),
        Field::Contiguous | Field::Immediate | Field::Segment | Field::Begin
            if bits == Some(0) && (!is_update || field != Field::Contiguous) =>
        {
            job.put(field, None)
        }
        Field::Exclusive => put_shared(job, bits),
        Field::CoreSpec => put_core_spec(job, bits),
        // Only an update can release a job.
        Field::Hold if bits == Some(INFINITE) && is_update => job.set(field, false),
        Field::Hold => job.put(field, (bits == Some(0)).then_some(true.into())),
        _ => job.put(field, bits.and_then(|bits| decode_number(field, bits))),
    }
}

fn members_of(job: &Job, field: Field) -> keywords::Members {
    let of = |text: &str| keywords::members(field, text);
    job.text(field).and_then(|text| of(text)).or_else(|| of("")).unwrap_or_default()
}

fn put_keywords(job: &mut Job, field: Field, members: keywords::Members) {
    job.put(field, Some(keywords::text(field, members)).filter(|text| !text.is_empty()).map(Value::from));
}

fn put_flags(job: &mut Job, bits: u64) {
    let writable = || OPTION_FLAGS.iter().filter(|(field, ..)| field.is_writable());
    writable().for_each(|(field, ..)| job.put(*field, None));
    writable()
        .rev()
        .filter(|(.., bit)| bits >> bit & 1 == 1)
        .for_each(|(field, flag, _)| job.set(*field, *flag));
    put_keywords(job, Field::GresFlags, [bits, 0, 0]);
}

fn decode_number(field: Field, bits: u64) -> Option<Value> {
    let number = bits as i64;
    Some(match field {
        Field::Requeue | Field::Reboot | Field::Contiguous | Field::Immediate => (bits != 0).into(),
        Field::Nice | Field::SiteFactor => (number - NICE_OFFSET).into(),
        Field::TimeLimit | Field::TimeMin | Field::DelayBoot | Field::SwitchWait if bits == INFINITE => {
            UNLIMITED.into()
        }
        Field::DelayBoot | Field::SwitchWait => ((number + 59) / 60).into(),
        Field::TasksPerSocket | Field::TasksPerCore | Field::CoresPerSocket if bits > NO_VAL16 => {
            return None;
        }
        _ if bits == INFINITE => return None,
        _ => number.into(),
    })
}

fn decode_text(field: Field, text: &str) -> Option<Value> {
    let per_gpu = || resources::per_gpu(text);
    match field {
        Field::CpusPerGpu => per_gpu().map(Value::from),
        Field::MemoryPerGpu => per_gpu().map(|size| if size == 0 { UNLIMITED } else { size }.into()),
        _ if field.is_gres() => {
            let is_cpus = |term: &str| term.starts_with("cpu=") || term.starts_with("cpu:");
            let terms: Vec<_> =
                text.split(',').filter(|term| !is_cpus(term)).map(resources::without_prefix).collect();
            (!terms.is_empty()).then(|| terms.join(",").into())
        }
        _ => Some(text.into()),
    }
}

fn text(text: &str) -> SlotValue {
    SlotValue::Text(text.into())
}

/// A term that has a type of its own, such as `license/matlab`, is no generic resource.
fn with_prefixes(list: &str, prefix: &str) -> String {
    let spell = |term: &str| if term.contains('/') { term.to_owned() } else { format!("{prefix}{term}") };
    list.split(',').filter(|term| !term.is_empty()).map(spell).collect::<Vec<_>>().join(",")
}

/// From 23.11 the clients repeat `--cpus-per-task` in the list of resources per task.
pub(super) fn per_task(job: &Job, release: Release) -> Option<String> {
    let sign = if release.has_equals_after_cpu() { '=' } else { ':' };
    let cpus = job
        .number(Field::CpusPerTask)
        .filter(|_| release.repeats_cpus_per_task() && job.get(Field::CpusPerGpu).is_none());
    let others = job.text(Field::GresPerTask).map(|list| with_prefixes(list, release.gres_prefix()));
    let terms: Vec<_> = cpus.map(|cpus| format!("cpu{sign}{cpus}")).into_iter().chain(others).collect();
    (!terms.is_empty()).then(|| terms.join(","))
}

/// The script and its arguments. A job does not keep the script's path, so its name stands in for that.
pub(super) fn command(job: &Job) -> Vec<Bytes> {
    let part = |field| job.text(field).map_or("", Text::as_str);
    if part(Field::Name) == "wrap" && job.get(Field::Arguments).is_none() {
        return Vec::new();
    }
    let script = format!("{}/{}", part(Field::WorkDir).trim_end_matches('/'), part(Field::Name));
    let count = job.number(Field::ArgumentCount).unwrap_or_default() as usize;
    [script.as_str()].into_iter().chain(part(Field::Arguments).splitn(count, ' ')).map(Bytes::from).collect()
}

/// `bitflags`: a job's flags, and the bits that tell which fields the line gave.
pub fn bitflags(job: &Job, is_given: impl Fn(Field) -> bool) -> u64 {
    let set = FLAGS_IF_SET.iter().filter(|(field, _)| is_given(*field));
    let unset = FLAGS_IF_UNSET.iter().filter(|(field, _)| !is_given(*field));
    let options = OPTION_FLAGS.iter().filter(|(field, flag, _)| job.get(*field) == Some(&(*flag).into()));
    let bits = set.chain(unset).map(|(_, bit)| bit).chain(options.map(|(.., bit)| bit));
    bits.map(|bit| 1 << bit).sum::<u64>() | members_of(job, Field::GresFlags)[0]
}

/// The CPUs that the clients work out from a job's size.
pub(super) fn derived_cpus(job: &Job) -> u64 {
    let count = |field| job.number(field).map(|count| count as u64);
    let nodes = count(Field::Nodes).unwrap_or(1);
    let tasks = count(Field::Tasks).unwrap_or(nodes.saturating_mul(count(Field::TasksPerNode).unwrap_or(1)));
    tasks.saturating_mul(count(Field::CpusPerTask).unwrap_or(1)).min(NO_VAL - 1)
}

/// The account and the partition in a [key](super::key).
fn place(input: &Input, key: &str) -> [Option<Text>; 2] {
    let (account, partition) = key.split_once('\n').unwrap_or_default();
    let named = |name: &str| (!name.is_empty()).then(|| Text::from(name));
    [
        named(&account.to_ascii_lowercase()).or_else(|| input.user_facts.default_account.clone()),
        named(partition),
    ]
}

fn default_qos<'i>(input: &'i Input, key: &str) -> Option<&'i Text> {
    let [account, partition] = place(input, key);
    input.user_facts.default_qos(account.as_ref(), partition.as_ref())
}

/// The QOS that the association may use, sorted and between commas.
fn allowed_qos(input: &Input, key: &str) -> Option<String> {
    let [account, partition] = place(input, key);
    let association = input.user_facts.association(account.as_ref(), partition.as_ref())?;
    let names = std::collections::BTreeSet::from_iter(association.allowed_qos(&input.cluster)?.split(','));
    Some(Vec::from_iter(names).join(","))
}
