//! Every option of sbatch, salloc and srun. One that no policy can see is still here, since it decides which
//! abbreviations are ambiguous and which lines are refused.

use std::sync::LazyLock;

use jobweir_policy::Field;
use jobweir_policy::spank::Argument;

use super::row::Command::{Salloc, Sbatch, Srun};
use super::row::{Row, flag, optional, valued};
use super::syntax::*;
use crate::releases::*;

/// The options, each with the field that gets its value as it is.
pub(super) static OPTIONS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let field = |row| fields_of(row).find(|field| field.row().is_as_typed);
    ROWS.iter().map(|row| Row { field: field(row), ..*row }).collect()
});

/// The fields for which the field table names this option first.
fn fields_of(row: &Row) -> impl Iterator<Item = Field> {
    let option = format!("--{}", row.name);
    Field::stored().filter(move |field| field.row().option.split(' ').next() == Some(&option))
}

/// The first field that a one-letter option sets.
pub(crate) fn field_of_letter(letter: char) -> Option<Field> {
    fields_of(ROWS.iter().find(|row| row.spelling.short == Some(letter))?).next()
}

#[rustfmt::skip]
static ROWS: &[Row] = &[
    // Who pays, and where the job waits.
    valued("account", TEXT).short('A'),
    valued("qos", TEXT).short('q'),
    valued("partition", TEXT).short('p').per_component(),
    valued("reservation", TEXT),
    valued("wckey", TEXT),
    valued("clusters", TEXT).short('M'),
    valued("cluster", TEXT).same_as("clusters"),
    valued("cluster-constraint", TEXT),
    valued("mcs-label", TEXT),
    valued("context", TEXT),
    valued("uid", TEXT).until(V23_02),
    valued("uid", TEXT).only(&[Sbatch]).since(V23_02),
    valued("gid", TEXT).until(V23_02),
    valued("gid", TEXT).only(&[Sbatch]).since(V23_02),

    // When it runs.
    valued("time", TIME_LIMIT).short('t'),
    valued("time-min", TIME_LIMIT),
    valued("begin", MOMENT).short('b'),
    valued("deadline", MOMENT),
    valued("dependency", TEXT).short('d'),
    valued("kill-on-invalid-dep", YES_OR_NO).only(&[Sbatch]),
    valued("array", TEXT).short('a').only(&[Sbatch]),
    flag("hold").short('H'),
    optional("nice", NICE),
    valued("priority", PRIORITY),
    optional("immediate", NUMBER).short('I').only(&[Salloc, Srun]),
    flag("requeue").only(&[Sbatch]).until(V25_11),
    optional("requeue", REQUEUE).only(&[Sbatch]).since(V25_11),
    flag("no-requeue").taking(Argument::None, OFF).same_as("requeue").only(&[Sbatch]),
    flag("reboot"),
    valued("delay-boot", DELAY),
    valued("wait-all-nodes", BIT).only(&[Sbatch, Salloc]),
    optional("no-kill", NO_KILL).short('k'),
    valued("signal", BATCH_WARNING).only(&[Sbatch]),
    valued("signal", WARNING).only(&[Salloc, Srun]),

    // Nodes.
    valued("nodes", NODES).short('N').per_component(),
    valued("nodelist", TEXT).short('w').per_component(),
    valued("nodefile", TEXT).short('F').per_component(),
    valued("exclude", TEXT).short('x'),
    valued("constraint", TEXT).short('C').per_component(),
    valued("prefer", TEXT),
    valued("batch", TEXT).only(&[Sbatch]),
    valued("extra", TEXT).since(V23_02),
    optional("exclusive", SHARING).per_component(),
    flag("oversubscribe").short('s').per_component(),
    flag("contiguous").per_component(),
    flag("spread-job").per_component(),
    flag("use-min-nodes").per_component(),
    valued("switches", SWITCHES).per_component(),
    valued("segment", SHORT_NUMBER).per_component().since(V24_05),
    flag("consolidate-segments").per_component().since(V25_11),
    flag("spread-segments").per_component().since(V25_11),
    valued("network", TEXT).per_component(),
    valued("power", TEXT).per_component().until(V24_05),

    // Tasks and CPUs.
    valued("ntasks", COUNT).short('n').per_component(),
    valued("ntasks-per-node", COUNT).per_component(),
    valued("tasks-per-node", COUNT).same_as("ntasks-per-node").per_component(),
    valued("ntasks-per-socket", COUNT).per_component(),
    valued("ntasks-per-core", COUNT).per_component(),
    valued("ntasks-per-gpu", COUNT).per_component(),
    valued("ntasks-per-tres", COUNT).per_component(),
    valued("cpus-per-task", COUNT).short('c').per_component(),
    valued("mincpus", COUNT).per_component(),
    valued("sockets-per-node", COUNT).per_component(),
    valued("cores-per-socket", COUNT).per_component(),
    valued("threads-per-core", COUNT).per_component(),
    valued("extra-node-info", LAYOUT).short('B').per_component(),
    valued("hint", TEXT).per_component(),
    valued("distribution", DISTRIBUTION).short('m').per_component(),
    flag("overcommit").short('O').per_component(),
    valued("core-spec", NUMBER).short('S').per_component(),
    valued("thread-spec", COUNT).per_component(),
    valued("cpu-freq", CPU_FREQUENCY).per_component(),

    // Memory and other resources.
    valued("mem", SIZE),
    valued("mem-per-cpu", SIZE).per_component(),
    valued("mem-per-gpu", SIZE).per_component(),
    valued("mem-bind", MEMORY_BINDING).per_component(),
    valued("mem-update", MEMORY_UPDATE).since(V26_05),
    optional("oom-kill-step", BIT).since(V24_11),
    valued("tmp", DISK_SIZE).per_component(),
    valued("gres", TEXT).per_component(),
    valued("gres-flags", GRES_FLAGS).per_component().only(&[Sbatch, Salloc]),
    valued("gres-flags", STEP_GRES_FLAGS).per_component().only(&[Srun]),
    valued("gpus", TEXT).short('G').per_component(),
    valued("gpus-per-node", TEXT).per_component(),
    valued("gpus-per-socket", TEXT).per_component(),
    valued("gpus-per-task", TEXT).per_component(),
    valued("cpus-per-gpu", COUNT).per_component(),
    valued("gpu-bind", GPU_BINDING).per_component(),
    valued("gpu-freq", GPU_FREQUENCY).per_component(),
    valued("tres-per-task", TEXT).per_component().since(V23_02),
    valued("tres-bind", TEXT).per_component().since(V23_11),
    valued("licenses", TEXT).short('L').per_component(),
    valued("resources", TEXT).per_component().since(V25_11),
    valued("bb", TEXT).per_component(),
    valued("bbf", TEXT),
    optional("resv-ports", NUMBER).per_component().only(&[Srun]),
    optional("resv-ports", NUMBER).per_component().only(&[Sbatch, Salloc]).since(V24_05),

    // The job's name, files and surroundings.
    valued("job-name", TEXT).short('J'),
    valued("comment", TEXT),
    valued("mail-user", TEXT).per_component(),
    valued("mail-type", MAIL_TYPE).per_component(),
    valued("chdir", DIRECTORY).short('D'),
    valued("output", STREAM).short('o').only(&[Sbatch, Srun]),
    valued("error", STREAM).short('e').only(&[Sbatch, Srun]),
    valued("input", STREAM).short('i').only(&[Sbatch, Srun]),
    valued("open-mode", OPEN_MODE).only(&[Sbatch, Srun]),
    valued("export", TEXT).only(&[Sbatch, Srun]),
    valued("export-file", TEXT).only(&[Sbatch]),
    optional("get-user-env", LOGIN).only(&[Sbatch]).until(V25_05),
    optional("get-user-env", LOGIN).only(&[Salloc]).until(V24_11),
    flag("get-user-env").only(&[Sbatch]).since(V25_05),
    optional("propagate", RESOURCE_LIMITS).only(&[Sbatch, Srun]),
    valued("container", TEXT),
    valued("container-id", TEXT).since(V23_02),
    valued("container-type", TEXT).since(V26_05),
    optional("x11", DISPLAYS).only(&[Salloc, Srun]),
    valued("acctg-freq", SAMPLING),
    valued("profile", PROFILE),
    flag("stepmgr").since(V24_05),

    // The command itself.
    flag("help").short('h').early(),
    flag("usage").early(),
    flag("version").short('V').early(),
    valued("autocomplete", TEXT).since(V23_02),
    flag("quiet").short('Q').early(),
    flag("verbose").short('v').early(),
    flag("test-only").only(&[Sbatch, Srun]),
    flag("parsable").only(&[Sbatch]),
    flag("parsable").only(&[Srun]).since(V26_05),

    // sbatch alone.
    valued("wrap", TEXT).only(&[Sbatch]).early(),
    flag("external").only(&[Sbatch]).since(V25_05).until(V26_05),
    flag("external").only(&[Sbatch]).since(V26_05).per_component(),
    flag("ignore-pbs").only(&[Sbatch]),
    flag("wait").short('W').only(&[Sbatch]),

    // salloc alone.
    flag("bell").only(&[Salloc]),
    flag("no-bell").only(&[Salloc]),
    flag("no-shell").only(&[Salloc]),
    optional("kill-command", SIGNAL).short('K').only(&[Salloc]),

    // srun alone. These shape the step, not the job.
    valued("accel-bind", ACCELERATORS).only(&[Srun]).per_component(),
    flag("async").only(&[Srun]).since(V26_05),
    optional("bcast", TEXT).only(&[Srun]).per_component(),
    valued("bcast-exclude", TEXT).only(&[Srun]).per_component(),
    optional("compress", TEXT).only(&[Srun]).per_component(),
    valued("cpu-bind", CPU_BINDING).only(&[Srun]).per_component(),
    valued("cpu_bind", CPU_BINDING).same_as("cpu-bind").only(&[Srun]).per_component(),
    flag("debugger-test").only(&[Srun]),
    flag("disable-status").short('X').only(&[Srun]),
    valued("epilog", TEXT).only(&[Srun]),
    flag("exact").only(&[Srun]),
    flag("external-launcher").only(&[Srun]).since(V23_11).until(V24_05),
    optional("external-launcher", TEXT).only(&[Srun]).since(V24_05),
    valued("het-group", TEXT).only(&[Srun]),
    valued("pack-group", TEXT).same_as("het-group").only(&[Srun]),
    valued("ignore-signals", SIGNALS).only(&[Srun]).per_component().since(V26_05),
    flag("interactive").only(&[Srun]),
    valued("jobid", TEXT).only(&[Srun]),
    optional("kill-on-bad-exit", NUMBER).short('K').only(&[Srun]),
    flag("label").short('l').only(&[Srun]),
    valued("mpi", TEXT).only(&[Srun]),
    valued("msg-timeout", COUNT).only(&[Srun]),
    flag("multi-prog").only(&[Srun]),
    flag("no-allocate").short('Z').only(&[Srun]),
    optional("overlap", TEXT).only(&[Srun]),
    flag("preserve-env").short('E').only(&[Srun]),
    valued("prolog", TEXT).only(&[Srun]),
    flag("pty").only(&[Srun]).until(V23_02),
    optional("pty", TEXT).only(&[Srun]).since(V23_02),
    flag("quit-on-interrupt").only(&[Srun]),
    valued("relative", NUMBER).short('r').only(&[Srun]).per_component(),
    optional("send-libs", SEND_LIBS).only(&[Srun]).per_component(),
    valued("slurmd-debug", TEXT).only(&[Srun]),
    valued("task-epilog", TEXT).only(&[Srun]),
    valued("task-prolog", TEXT).only(&[Srun]),
    valued("threads", COUNT).short('T').only(&[Srun]),
    valued("treewidth", TREE_WIDTH).only(&[Srun]).since(V23_11),
    flag("unbuffered").short('u').only(&[Srun]),
    valued("wait", NUMBER).short('W').only(&[Srun]),
    flag("wait-for-children").only(&[Srun]).since(V25_05),
    flag("whole").only(&[Srun]),
];
