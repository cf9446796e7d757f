//! The environment variables that stand for options.

use jobweir_policy::Release;

use super::row::Command::{self, Salloc, Sbatch, Srun};
use crate::releases::{ALWAYS, NEVER, V23_02, V23_11, V25_05};

/// A variable, and the option that it sets in the releases that have that option.
struct Variable {
    /// `*` stands for the command's own prefix.
    name: &'static str,
    option: &'static str,
    commands: &'static [Command],
    since: Release,
    until: Release,
}

const fn all(name: &'static str, option: &'static str) -> Variable {
    only(Command::ALL, name, option)
}

const fn only(commands: &'static [Command], name: &'static str, option: &'static str) -> Variable {
    Variable { name, option, commands, since: ALWAYS, until: NEVER }
}

impl Variable {
    const fn since(self, since: Release) -> Self {
        Self { since, ..self }
    }

    const fn until(self, until: Release) -> Self {
        Self { until, ..self }
    }
}

/// Of two variables for one option, the later wins. Those that can neither change nor stop a request are left
/// out.
static VARIABLES: &[Variable] = &[
    all("*_ACCOUNT", "account"),
    all("*_ACCTG_FREQ", "acctg-freq"),
    all("*_BURST_BUFFER", "bb"),
    all("*_CLUSTERS", "clusters"),
    all("SLURM_CLUSTERS", "clusters"),
    all("*_CONSTRAINT", "constraint"),
    all("*_CORE_SPEC", "core-spec"),
    all("*_CPU_FREQ_REQ", "cpu-freq"),
    all("*_CPUS_PER_GPU", "cpus-per-gpu"),
    all("*_DEBUG", "verbose"),
    all("*_DELAY_BOOT", "delay-boot"),
    all("*_EXCLUSIVE", "exclusive"),
    all("*_GPUS", "gpus"),
    all("*_GPU_BIND", "gpu-bind"),
    all("*_GPU_FREQ", "gpu-freq"),
    all("*_GPUS_PER_NODE", "gpus-per-node"),
    all("*_GPUS_PER_SOCKET", "gpus-per-socket"),
    all("*_GPUS_PER_TASK", "gpus-per-task"),
    all("*_GRES", "gres"),
    all("*_GRES_FLAGS", "gres-flags"),
    only(&[Salloc], "SALLOC_HINT", "hint"),
    all("SLURM_HINT", "hint"),
    only(&[Sbatch], "SBATCH_HINT", "hint"),
    all("*_MEM_BIND", "mem-bind"),
    all("*_MEM_PER_CPU", "mem-per-cpu"),
    all("*_MEM_PER_GPU", "mem-per-gpu"),
    all("*_MEM_PER_NODE", "mem"),
    all("*_NETWORK", "network"),
    all("*_NO_KILL", "no-kill"),
    all("*_OVERCOMMIT", "overcommit"),
    all("*_PARTITION", "partition"),
    all("*_PROFILE", "profile"),
    all("*_QOS", "qos"),
    all("*_RESERVATION", "reservation"),
    all("*_SIGNAL", "signal"),
    all("*_THREAD_SPEC", "thread-spec"),
    all("*_THREADS_PER_CORE", "threads-per-core"),
    all("*_TIMELIMIT", "time"),
    all("*_TRES_PER_TASK", "tres-per-task"),
    all("*_WCKEY", "wckey"),
    only(&[Sbatch, Salloc], "*_SEGMENT_SIZE", "segment").since(V25_05),
    only(&[Sbatch, Salloc], "*_WAIT_ALL_NODES", "wait-all-nodes"),
    only(&[Sbatch, Srun], "*_DISTRIBUTION", "distribution"),
    only(&[Sbatch, Srun], "*_JOB_NAME", "job-name"),
    only(&[Sbatch, Srun], "*_OPEN_MODE", "open-mode"),
    only(&[Sbatch], "SBATCH_ARRAY_INX", "array"),
    only(&[Sbatch], "SBATCH_ERROR", "error"),
    only(&[Sbatch], "SBATCH_EXPORT", "export"),
    only(&[Sbatch], "SBATCH_GET_USER_ENV", "get-user-env"),
    only(&[Sbatch], "SBATCH_IGNORE_PBS", "ignore-pbs"),
    only(&[Sbatch], "SBATCH_NO_REQUEUE", "no-requeue"),
    only(&[Sbatch], "SBATCH_REQUEUE", "requeue"),
    only(&[Sbatch], "SBATCH_OUTPUT", "output"),
    only(&[Salloc], "SALLOC_IMMEDIATE", "immediate"),
    only(&[Salloc], "SALLOC_KILL_CMD", "kill-command"),
    only(&[Srun], "SLURM_CPU_BIND", "cpu-bind"),
    only(&[Srun], "SRUN_CPUS_PER_TASK", "cpus-per-task").until(V23_11),
    only(&[Srun], "SLURM_CPUS_PER_TASK", "cpus-per-task").since(V23_11),
    only(&[Srun], "SLURM_DEPENDENCY", "dependency"),
    only(&[Srun], "SLURM_EXACT", "exact"),
    only(&[Srun], "SLURM_JOB_ID", "jobid"),
    only(&[Srun], "SLURM_JOB_NUM_NODES", "nodes"),
    only(&[Srun], "SLURM_NCORES_PER_SOCKET", "cores-per-socket"),
    only(&[Srun], "SLURM_NPROCS", "ntasks"),
    only(&[Srun], "SLURM_NTASKS", "ntasks"),
    only(&[Srun], "SLURM_NSOCKETS_PER_NODE", "sockets-per-node"),
    only(&[Srun], "SLURM_NTASKS_PER_CORE", "ntasks-per-core").since(V23_02),
    only(&[Srun], "SLURM_NTASKS_PER_NODE", "ntasks-per-node"),
    only(&[Srun], "SLURM_NTASKS_PER_GPU", "ntasks-per-gpu"),
    only(&[Srun], "SLURM_NTASKS_PER_TRES", "ntasks-per-tres"),
    only(&[Srun], "SLURM_REMOTE_CWD", "chdir"),
    only(&[Srun], "SLURM_WORKING_DIR", "chdir"),
    only(&[Srun], "SRUN_SEGMENT_SIZE", "segment").since(V25_05),
];

/// The variables that a command reads, in order, each with the long name of its option.
pub(super) fn read_by(command: Command, release: Release) -> impl Iterator<Item = (String, &'static str)> {
    let prefix = match command {
        Sbatch => "SBATCH",
        Salloc => "SALLOC",
        Srun => "SLURM",
    };
    VARIABLES
        .iter()
        .filter(move |variable| variable.commands.contains(&command))
        .filter(move |variable| (variable.since..variable.until).contains(&release))
        .map(move |variable| (variable.name.replace('*', prefix), variable.option))
}
