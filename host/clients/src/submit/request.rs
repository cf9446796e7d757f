//! The request for one component, from the options in force.

use jobweir_policy::{Field, Job, Value, packed};

use super::gres::Lists;
use super::options::Options;
use super::per_task::PerTask;
use super::run::Run;
use super::shape::Shape;
use super::slots::{self, CountsBeforeGres};
use super::{conflicts, node_list, spelled};
use crate::LineError;
use crate::slots::Slots;
use crate::values::keywords::{self, Distribution};
use crate::values::numbers::{UNSET_16, in_16_bits, in_32_bits};
use crate::values::{is_any, nodes};

/// What sbatch, salloc and srun fill in alike.
pub(super) fn build(run: &mut Run<'_>) -> Result<(Job, Slots), LineError> {
    let release = run.client.release;
    conflicts::settle(run)?;
    let per_task = PerTask::settle(&mut run.options, release)?;
    let mut shape = Shape::work_out(run, per_task.cpus)?;
    let counts = CountsBeforeGres::new(&shape, &run.options);
    let per_task_list = per_task.terms.join(",");
    let lists = Lists::new(&run.options, per_task.terms, release)?;
    // Another cluster may have other resources, so the client leaves them all to the controller.
    if !run.options.has("clusters") {
        lists.reconcile(&run.options, &mut shape)?;
    }

    let mut job: Job =
        run.options.fields().chain(lists.fields().map(|(field, list)| (field, list.into()))).collect();
    job.set(Field::WorkDir, run.options.text("chdir").unwrap_or(&run.client.work_dir));
    job.put(Field::ExcludeNodes, node_list::excluded(run)?.map(Value::from));
    let keeps_order = shape.distribution == Distribution::Arbitrary && release.keeps_arbitrary_node_list();
    let hosts = if keeps_order { shape.hosts.clone() } else { shape.distinct_hosts() };
    job.put(Field::NodeList, hosts.map(|hosts| nodes::ranged(&hosts).into()));
    put_counts(&mut job, &shape);
    job.put(
        Field::CpusAtLeast,
        counts.cpus_left_over(&shape, &run.options).and_then(in_32_bits).map(Value::from),
    );
    put_sharing(&mut job, &run.options);
    put_binding(&mut job, &run.options);
    let threads = run.options.number("thread-spec").map(|threads| threads | 1 << 15);
    let set_aside = threads.or(run.options.number("core-spec")).and_then(in_16_bits);
    packed::put_core_spec(&mut job, set_aside.map(i64::cast_unsigned));
    job.put(Field::Overcommit, run.options.has("overcommit").then_some(true.into()));
    spelled::put_in(&mut job, run, shape.distribution);
    // Slurm tries the largest of a list of sizes first, whatever this flag says.
    if release.takes_lists_of_node_counts()
        && run.options.text("nodes").is_some_and(|text| text.contains([',', ':']))
    {
        job.put(Field::UseMinNodes, None);
    }
    if let Some(resources) = run.options.text("resources") {
        let licenses =
            run.options.text("licenses").map(|licenses| format!("{licenses},")).unwrap_or_default();
        job.set(Field::Licenses, format!("{licenses}{resources}"));
    }
    warn_of_privileges(run);
    let mut slots = slots::build(run, &shape, counts, &job);
    match per_task_list.as_str() {
        "" => slots.unset("tres_per_task"),
        list => slots.text("tres_per_task", Some(list)),
    }
    Ok((job, slots))
}

/// The text of the file that `--bbf` names.
pub(super) fn buffer_file(run: &Run<'_>) -> Result<Option<String>, LineError> {
    run.options.text("bbf").map(|path| run.read_named("burst buffer file", path)).transpose()
}

fn put_counts(job: &mut Job, shape: &Shape) {
    let wide =
        [(Field::Nodes, shape.nodes), (Field::NodesUpTo, shape.most_nodes), (Field::Tasks, shape.tasks)];
    let narrow = [
        (Field::TasksPerNode, shape.tasks_per_node),
        (Field::TasksPerGpu, shape.tasks_per_gpu),
        (Field::CpusPerTask, shape.cpus_per_task),
        (Field::CpusPerNodeAtLeast, shape.cpus_per_node),
        (Field::SocketsPerNode, shape.sockets),
        (Field::ThreadsPerCore, shape.threads),
    ];
    let layout = [
        (Field::TasksPerSocket, shape.tasks_per_socket),
        (Field::TasksPerCore, shape.tasks_per_core),
        (Field::CoresPerSocket, shape.cores),
    ];
    for (field, count) in layout {
        job.put(field, count.and_then(in_16_bits).filter(|count| *count < UNSET_16).map(Value::from));
    }
    for (field, count) in wide {
        job.put(field, count.and_then(in_32_bits).map(Value::from));
    }
    for (field, count) in narrow {
        job.put(field, count.and_then(in_16_bits).map(Value::from));
    }
}

fn put_sharing(job: &mut Job, options: &Options) {
    let mode = match options.latest(&["exclusive", "oversubscribe"]) {
        Some("exclusive") => options.text("exclusive").unwrap_or_default(),
        Some(mode) => mode,
        None => return,
    };
    if is_any(mode, &["", "exclusive", "allocation"]) {
        job.set(Field::Exclusive, true);
    } else if is_any(mode, &["oversubscribe"]) {
        job.set(Field::Oversubscribe, true);
    } else {
        job.put(
            Field::ExclusiveMode,
            jobweir_policy::keywords::respelled(Field::ExclusiveMode, mode).map(Value::from),
        );
    }
}

fn put_binding(job: &mut Job, options: &Options) {
    let (binding, sorts) = keywords::memory_binding(options.text("mem-bind").unwrap_or_default());
    job.put(Field::MemoryBinding, binding.map(Value::from));
    job.put(Field::SortPages, sorts.then_some(true.into()));
}

/// The client sends these, and the controller refuses them before it calls the plugin.
fn warn_of_privileges(run: &mut Run<'_>) {
    let is_negative = run.options.number("nice").is_some_and(|nice| nice < 0);
    for (what, is_asked) in [("a negative `--nice`", is_negative), ("`--reboot`", run.options.has("reboot"))]
    {
        if is_asked && !run.client.is_admin {
            run.notice(format!(
                "the controller refuses {what} from an ordinary user, before the policy sees the job"
            ));
        }
    }
}
