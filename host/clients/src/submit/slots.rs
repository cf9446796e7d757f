//! The members of Slurm's request that sbatch, salloc and srun fill in alike. One that has a field need not be here.

use jobweir_lua_host::members;
use jobweir_policy::syntax::resources;
use jobweir_policy::{Field, Job, Release};

use super::options::Options;
use super::run::Run;
use super::shape::{Shape, product};
use crate::slots::Slots;
use crate::values::numbers::{self, UNSET_32};
use crate::values::{after, is_any, keywords, members as parts};

/// Options whose value goes into a slot as it is.
const TEXTS: &[(&str, &str)] = &[
    ("acctg-freq", "acctg_freq"),
    ("batch", "batch_features"),
    ("bb", "burst_buffer"),
    ("clusters", "clusters"),
    ("container", "container"),
    ("context", "req_context"),
    ("extra", "extra"),
    ("mcs-label", "mcs_label"),
];
const NUMBERS: &[(&str, &str)] =
    &[("begin", "begin_time"), ("segment", "segment_size"), ("tmp", "pn_min_tmp_disk")];

/// The bits of `bitflags`: an option, a word of its value if one is needed, and the bit.
const FLAGS: &[(&str, &str, u32)] = &[
    ("kill-on-invalid-dep", "yes", 0),
    ("kill-on-invalid-dep", "no", 1),
    ("gres-flags", "enforce-binding", 4),
    ("gres-flags", "disable-binding", 19),
    ("gres-flags", "one-task-per-sharing", 38),
    ("gres-flags", "multiple-tasks-per-sharing", 39),
    ("gres-flags", "allow-task-sharing", 40),
    ("stepmgr", "", 41),
];

/// The counts as they were before generic resources implied others. `min_cpus` and `bitflags` come from these.
#[derive(Clone, Copy)]
pub(super) struct CountsBeforeGres {
    cpus: i64,
    has_tasks: bool,
    has_cpus_per_task: bool,
}

impl CountsBeforeGres {
    pub(super) fn new(shape: &Shape, options: &Options) -> Self {
        let nodes = shape.nodes.unwrap_or(1);
        let for_nodes = || product(&[nodes, shape.tasks_per_node.unwrap_or(1)]);
        let tasks = shape.tasks.unwrap_or_else(|| if shape.has_one_size() { for_nodes() } else { 1 });
        let cpus = product(&[tasks, shape.cpus_per_task.unwrap_or(1)]);
        Self {
            cpus: if options.has("overcommit") { nodes.max(1) } else { cpus },
            has_tasks: shape.tasks.is_some(),
            has_cpus_per_task: shape.cpus_per_task.is_some(),
        }
    }
}

pub(super) fn build(run: &Run<'_>, shape: &Shape, counts: CountsBeforeGres, job: &Job) -> Slots {
    let (options, release, mut slots) = (&run.options, run.client.release, Slots::default());
    TEXTS.iter().for_each(|(option, slot)| slots.text(slot, options.text(option)));
    NUMBERS.iter().for_each(|(option, slot)| slots.number(slot, options.number(option)));
    slots.number("bitflags", Some(flags(options, counts, job)));
    slots.number("contiguous", options.has("contiguous").then_some(1));
    slots.number("immediate", options.number("immediate").map(|seconds| (seconds <= 1).into()));
    slots.number("mail_type", options.text("mail-type").and_then(keywords::mail_type));
    slots.number("min_cpus", Some(counts.cpus.max(cpus_for_gpus(job, release).unwrap_or(0))));
    // `--hint=multithread` sends the highest value, which the field reads as not set.
    slots.number("ntasks_per_core", shape.tasks_per_core);
    slots.text("tres_bind", binding(options, job, release).as_deref());
    slots.text("tres_freq", options.text("gpu-freq").map(|frequency| format!("gpu:{frequency}")).as_deref());

    // The controller drops an ordinary user's priority before it calls the plugin.
    let priority = options.text("priority").filter(|_| run.client.is_admin && !options.has("hold"));
    let rank = |text| if is_any(text, &["top"]) { UNSET_32 - 1 } else { numbers::leading_or_zero(text).0 };
    slots.number("priority", priority.map(rank).filter(|priority| *priority != 0));
    if let Some(switches) = options.text("switches") {
        slots.switches(switches.split('@').next().and_then(numbers::positive), switches);
    }
    options.text("cpu-freq").into_iter().for_each(|text| put_frequencies(&mut slots, text));
    slots
}

/// Whether an option is given, and has this word if it takes a list.
pub(super) fn is_asked(options: &Options, option: &'static str, word: &str) -> bool {
    match options.text(option) {
        Some(list) => parts(list, ',').any(|part| is_any(part, &[word])),
        None => options.has(option),
    }
}

fn flags(options: &Options, counts: CountsBeforeGres, job: &Job) -> i64 {
    let asked: i64 = FLAGS
        .iter()
        .filter(|(option, word, _)| is_asked(options, option, word))
        .map(|flag| 1 << flag.2)
        .sum();
    let is_given = |field| match field {
        Field::Tasks => counts.has_tasks,
        Field::CpusPerTask => counts.has_cpus_per_task,
        _ => job.get(field).is_some(),
    };
    asked | members::bitflags(is_given).cast_signed()
}

fn cpus_for_gpus(job: &Job, release: Release) -> Option<i64> {
    let cpus = job.number(Field::CpusPerGpu).filter(|_| release.counts_cpus_for_gpus())?;
    let gpus = |field, times: Option<Field>| {
        let each = job.text(field).map_or(0, |list| resources::count(list, "gpu"));
        each.saturating_mul(times.and_then(|times| job.number(times)).unwrap_or(1))
    };
    let total = gpus(Field::GresPerJob, None)
        .max(gpus(Field::Gres, Some(Field::Nodes)))
        .max(gpus(Field::GresPerTask, Some(Field::Tasks)));
    Some(product(&[cpus, total]))
}

/// From 23.11, GPUs that are asked for each task are bound to it unless the line says otherwise.
fn binding(options: &Options, job: &Job, release: Release) -> Option<String> {
    let prefix = if release.has_tres_bind() { "gres/" } else { "" };
    let typed = options.text("gpu-bind").map(|binding| format!("{prefix}gpu:{binding}"));
    typed.or_else(|| options.text("tres-bind").map(str::to_owned)).or_else(|| {
        let gpus = resources::count(job.text(Field::GresPerTask).filter(|_| release.has_tres_bind())?, "gpu");
        (gpus > 0).then(|| format!("gres/gpu:per_task:{gpus}"))
    })
}

/// `GOVERNOR`, `FREQUENCY[:GOVERNOR]` or `LOW-HIGH[:GOVERNOR]`. The top bit marks a name among frequencies in kHz.
fn put_frequencies(slots: &mut Slots, text: &str) {
    const LEVELS: &[(&str, i64)] = &[("lo", 1), ("med", 2), ("him1", 4), ("highm1", 4), ("hi", 3)];
    const GOVERNORS: &[(&str, i64)] = &[
        ("co", 1 << 27),
        ("onde", 1 << 26),
        ("perf", 1 << 25),
        ("pow", 1 << 24),
        ("user", 1 << 23),
        ("sche", 1 << 22),
    ];
    let named = |names: &[(&str, i64)], text| {
        names.iter().find(|(name, _)| after(text, name).is_some()).map(|(_, code)| code | 1 << 31)
    };
    let frequency = |text| named(LEVELS, text).or_else(|| numbers::positive(text));
    let (range, governor) = text.split_once(':').unwrap_or((text, text));
    let (low, high) = range.split_once('-').unwrap_or(("", range));
    slots.number("cpu_freq_min", frequency(low));
    slots.number("cpu_freq_max", frequency(high));
    slots.number("cpu_freq_gov", named(GOVERNORS, governor));
}
