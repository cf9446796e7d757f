//! The members of Slurm's request that sbatch, salloc and srun fill in alike. One that has a field need not be here.

use jobweir_lua_host::members;
use jobweir_policy::syntax::resources;
use jobweir_policy::{Field, Job, Release};

use super::options::Options;
use super::run::Run;
use super::shape::{Shape, product};
use crate::slots::Slots;
use crate::values::is_any;
use crate::values::numbers::{self, UNSET_32};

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

    /// The total of CPUs that is left over where `--ntasks-per-gpu` has lowered `-n`. The plugin reads it as asked for.
    pub(super) fn cpus_left_over(self, shape: &Shape, options: &Options) -> Option<i64> {
        let is_left_over = self.cpus > Self::new(shape, options).cpus && !options.has("cpus-per-gpu");
        (shape.tasks_per_gpu.is_some() && is_left_over).then_some(self.cpus)
    }
}

pub(super) fn build(run: &Run<'_>, shape: &Shape, counts: CountsBeforeGres, job: &Job) -> Slots {
    let (options, release, mut slots) = (&run.options, run.client.release, Slots::default());
    slots.text("burst_buffer", options.text("bb"));
    slots.number("pn_min_tmp_disk", options.number("tmp"));
    slots.number("bitflags", Some(flags(options, counts, job)));
    slots.number("min_cpus", Some(counts.cpus.max(cpus_for_gpus(job, release).unwrap_or(0))));
    // `--hint=multithread` sends the highest value, which the field reads as not set.
    slots.number("ntasks_per_core", shape.tasks_per_core);

    // The controller drops an ordinary user's priority before it calls the plugin.
    let priority = options.text("priority").filter(|_| run.client.is_admin && !options.has("hold"));
    let rank = |text| if is_any(text, &["top"]) { UNSET_32 - 1 } else { numbers::leading_or_zero(text).0 };
    slots.number("priority", priority.map(rank).filter(|priority| *priority != 0));
    options.text("switches").into_iter().for_each(|text| slots.switch_wait(text));
    slots
}

fn flags(options: &Options, counts: CountsBeforeGres, job: &Job) -> i64 {
    let is_given = |field| match field {
        Field::Tasks => counts.has_tasks,
        Field::CpusPerTask => counts.has_cpus_per_task,
        _ => job.get(field).is_some(),
    };
    // The field is not set beside a list of sizes, but the bit is.
    let job = job.clone().with(Field::UseMinNodes, options.has("use-min-nodes"));
    members::bitflags(&job, is_given).cast_signed()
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
