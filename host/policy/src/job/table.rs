//! The field table. The key grammar, messages, schema, reference and guests' access all read it.

use std::ops::RangeInclusive;

use super::field::{Access, Kept, Row};
use super::value::{Kind, UNLIMITED};

// Slurm keeps the top two values of each member for "not set" and "infinite".
const MAX15: i64 = 0x7ffd;
const MAX16: i64 = 0xfffd;
const MAX32: i64 = 0xffff_fffd;
const OFFSETS: RangeInclusive<i64> = -0x7fff_fffd..=0x7fff_fffd;
const SIZES: RangeInclusive<i64> = 1..=1 << 62;
const CAPACITIES: RangeInclusive<i64> = 1..=crate::buffers::LARGEST;

const BUFFER: Option<&str> = Some("ESLURM_BURST_BUFFER_LIMIT");
const BUFFER_USE: Option<&str> = Some("ESLURM_BURST_BUFFER_PERMISSION");
const CPUS: Option<&str> = Some("ESLURM_INVALID_CPU_COUNT");
const FEATURE: Option<&str> = Some("ESLURM_INVALID_FEATURE");
const GRES: Option<&str> = Some("ESLURM_INVALID_GRES");
const HOSTS: Option<&str> = Some("ESLURM_INVALID_NODE_NAME");
const LIMIT: Option<&str> = Some("ESLURM_ACCOUNTING_POLICY");
const MEMORY: Option<&str> = Some("ESLURM_INVALID_TASK_MEMORY");
const NODES: Option<&str> = Some("ESLURM_INVALID_NODE_COUNT");
const TASKS: Option<&str> = Some("ESLURM_BAD_TASK_COUNT");
const TIME: Option<&str> = Some("ESLURM_INVALID_TIME_LIMIT");

const PLAIN: Row = Row {
    name: "",
    kind: Kind::Text,
    noun: "",
    option: "",
    key: "",
    description: "",
    kept: Kept::Passing,
    access: Access::ReadOnly,
    folded: false,
    range: i64::MIN..=UNLIMITED,
    alternatives: &[],
    upper_end: None,
    code: None,
};

macro_rules! fields {
    (stored { $($stored:tt)* } derived { $($derived:tt)* }) => {
        fields!(@count $($stored)*);
        fields!(@rows $($stored)* $($derived)*);
    };
    (@count $(#[$doc:meta] $name:ident $columns:tt $more:tt)*) => {
        impl Field {
            pub(crate) const STORED: usize = [$(Self::$name),*].len();
        }
    };
    (@rows $(
        #[doc = $doc:literal]
        $name:ident($kind:ident, $noun:literal, $option:literal, $key:literal $(, $kept:ident, $access:ident)?)
        { $($column:ident: $value:expr),* }
    )*) => {
        /// A built-in field of the policy language.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Field {
            $(#[doc = $doc] $name,)*
        }

        impl Field {
            /// Every field, the stored ones first.
            #[doc(hidden)]
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub(super) fn called(name: &str) -> Option<Self> {
                match name {
                    $(stringify!($name) => Some(Self::$name),)*
                    _ => None,
                }
            }

            /// The field's row of the table.
            #[doc(hidden)]
            pub const fn row(self) -> &'static Row {
                static ROWS: [Row; Field::ALL.len()] = [$(Row {
                    name: stringify!($name),
                    kind: Kind::$kind,
                    noun: $noun,
                    option: $option,
                    key: $key,
                    description: $doc.trim_ascii(),
                    $(kept: Kept::$kept, access: Access::$access,)?
                    $($column: $value,)*
                    ..PLAIN
                }),*];
                &ROWS[self as usize]
            }
        }
    };
}

// Name(kind, noun, sbatch option, scontrol key, how the record keeps it, who may write it) { exceptions }
fields! {
    stored {
        /// The account to charge.
        Account(Text, "account", "--account", "Account", Filled, Anyone)
            { folded: true, code: Some("ESLURM_INVALID_ACCOUNT") }
        /// The QOS, or several.
        Qos(Choice, "QOS", "--qos", "QOS", Filled, Anyone) { folded: true, code: Some("ESLURM_INVALID_QOS") }
        /// The partition, or several.
        Partition(Choice, "partition", "--partition", "Partition", Filled, Anyone)
            { code: Some("ESLURM_INVALID_PARTITION_NAME") }
        /// The reservation; also spelled `AdvancedReservation`.
        Reservation(Text, "reservation", "--reservation", "ReservationName", Filled, Anyone)
            { code: Some("ESLURM_RESERVATION_INVALID") }
        /// The job's name.
        Name(Text, "job name", "--job-name", "Name", Verbatim, Anyone) {}
        /// The user's comment.
        Comment(Text, "comment", "--comment", "Comment", Verbatim, Anyone) {}
        /// The site's own text in AdminComment, without jobweir's note.
        AdminComment(Text, "administrator's comment", "", "AdminComment", Verbatim, Anyone) {}
        /// The workload characterisation key.
        Wckey(Text, "wckey", "--wckey", "WCKey", Filled, Anyone)
            { folded: true, code: Some("ESLURM_INVALID_WCKEY") }
        /// Where mail about the job goes.
        MailUser(Text, "mail address", "--mail-user", "MailUser", Filled, Anyone) {}
        /// The working directory.
        WorkDir(Path, "working directory", "--chdir", "WorkDir", Verbatim, Anyone) {}
        /// The file for standard output.
        Output(Path, "output file", "--output", "StdOut", Verbatim, Anyone) {}
        /// The file for standard error.
        Error(Path, "error file", "--error", "StdErr", Verbatim, Anyone) {}
        /// Options for the interconnect.
        Network(Text, "network option", "--network", "Network", Verbatim, Anyone) {}
        /// The array's indices, as typed.
        Array(Text, "array", "--array", "", Reworked, Submission) { code: Some("ESLURM_INVALID_ARRAY") }
        /// The jobs that this one waits for.
        Dependency(Text, "dependency", "--dependency", "Dependency", Verbatim, Anyone)
            { code: Some("ESLURM_DEPENDENCY") }
        /// The node count, or the low end of a range. If not given, it is estimated.
        Nodes(Count, "nodes", "--nodes", "NumNodes", Filled, Anyone)
            { range: 0..=MAX32, upper_end: Some(Field::NodesUpTo), code: NODES }
        /// The high end of a range of nodes.
        NodesUpTo(Count, "nodes", "--nodes", "NumNodes", Filled, Anyone) { range: 0..=MAX32, code: NODES }
        /// Whether the job takes the fewest nodes of its range that will do, and not the most.
        UseMinNodes(Flag, "the fewest nodes", "--use-min-nodes", "", Verbatim, Submission) {}
        /// Whether the job is spread over as many nodes as possible.
        SpreadJob(Flag, "spreading", "--spread-job", "", Verbatim, ReadOnly) {}
        /// The task count. If not given, nodes times tasks per node.
        Tasks(Count, "tasks", "--ntasks", "NumTasks", Reworked, Anyone) { range: 1..=MAX32, code: TASKS }
        /// Tasks on each node.
        TasksPerNode(Count, "tasks per node", "--ntasks-per-node", "TasksPerNode", Filled, Admin)
            { range: 1..=MAX16, code: TASKS }
        /// The most tasks on each socket.
        TasksPerSocket(Count, "tasks per socket", "--ntasks-per-socket", "", Filled, ReadOnly) { code: TASKS }
        /// The most tasks on each core.
        TasksPerCore(Count, "tasks per core", "--ntasks-per-core", "", Filled, ReadOnly) { code: TASKS }
        /// Tasks for each GPU.
        TasksPerGpu(Count, "tasks per GPU", "--ntasks-per-gpu", "", Reworked, ReadOnly) { code: TASKS }
        /// CPUs for each task. If not given, 1.
        CpusPerTask(Count, "CPUs per task", "--cpus-per-task", "CPUsPerTask", Filled, Anyone)
            { range: 1..=MAX16, code: CPUS }
        /// CPUs for each GPU.
        CpusPerGpu(Count, "CPUs per GPU", "--cpus-per-gpu", "", Filled, Anyone)
            { range: 1..=MAX16, code: CPUS }
        /// The CPUs that an update asked for in total.
        CpusAtLeast(Count, "CPUs", "", "NumCPUs", Reworked, ReadOnly) { code: CPUS }
        /// The fewest CPUs on each node.
        CpusPerNodeAtLeast(Count, "CPUs per node", "--mincpus", "MinCPUsNode", Reworked, ReadOnly)
            { code: CPUS }
        /// The sockets that each node must have.
        SocketsPerNode(Count, "sockets per node", "--sockets-per-node", "ReqSockets", Filled, ReadOnly) {}
        /// The cores that each socket must have.
        CoresPerSocket(Count, "cores per socket", "--cores-per-socket", "ReqCores", Noted, ReadOnly) {}
        /// The threads to use on each core.
        ThreadsPerCore(Count, "threads per core", "--threads-per-core", "ReqThreads", Filled, Anyone)
            { range: 1..=MAX16 }
        /// The cores of each node that are set aside for the system.
        CoreSpec(Count, "specialised cores", "--core-spec", "CoreSpec", Reworked, ReadOnly)
            { range: 0..=MAX15, alternatives: &[Field::ThreadSpec] }
        /// The threads of each node that are set aside for the system.
        ThreadSpec(Count, "specialised threads", "--thread-spec", "ThreadSpec", Reworked, ReadOnly)
            { range: 0..=MAX15, alternatives: &[Field::CoreSpec] }
        /// The time limit.
        TimeLimit(Minutes, "time limit", "--time", "TimeLimit", Filled, Anyone)
            { range: 1..=MAX32, code: TIME }
        /// The shortest time limit that the job accepts.
        TimeMin(Minutes, "shortest time limit", "--time-min", "TimeMin", Noted, Anyone)
            { range: 1..=MAX32, code: TIME }
        /// Memory asked for per node.
        Memory(Megabytes, "memory per node", "--mem", "MinMemoryNode", Filled, Anyone)
            { range: SIZES, alternatives: &[Field::MemoryPerCpu, Field::MemoryPerGpu], code: MEMORY }
        /// Memory asked for per CPU.
        MemoryPerCpu(Megabytes, "memory per CPU", "--mem-per-cpu", "MinMemoryCPU", Filled, Anyone)
            { range: SIZES, alternatives: &[Field::Memory, Field::MemoryPerGpu], code: MEMORY }
        /// Memory asked for per GPU.
        MemoryPerGpu(Megabytes, "memory per GPU", "--mem-per-gpu", "", Filled, Anyone)
            { range: SIZES, alternatives: &[Field::Memory, Field::MemoryPerCpu], code: MEMORY }
        /// How much the job's priority is lowered.
        Nice(Count, "nice value", "--nice", "Nice", Filled, Anyone)
            { range: OFFSETS, code: Some("ESLURM_INVALID_NICE") }
        /// What the site adds to the job's priority.
        SiteFactor(Count, "site factor", "", "SiteFactor", Filled, Anyone) { range: OFFSETS }
        /// How long to wait before rebooting nodes for the job.
        DelayBoot(Minutes, "boot delay", "--delay-boot", "DelayBoot", Filled, Anyone)
            { range: 0..=MAX32 / 60 }
        /// Whether the job's nodes are to be rebooted before it starts.
        Reboot(Flag, "a reboot", "--reboot", "Reboot", Verbatim, ReadOnly) {}
        /// How the tasks' memory is bound: `none`, `rank`, `local`, `map_mem` or `mask_mem`.
        MemoryBinding(Text, "memory binding", "--mem-bind", "", Reworked, ReadOnly) {}
        /// Whether free pages are sorted as each step starts. A write acts only on a batch job, before Slurm 25.11.
        SortPages(Flag, "page sorting", "--mem-bind=sort", "", Reworked, Submission) {}
        /// When the job must have ended, in Unix seconds.
        Deadline(Count, "deadline", "--deadline", "Deadline", Noted, Admin) { range: 1..=UNLIMITED - 1 }
        /// Whether the job takes whole nodes: not `=user` or `=mcs`.
        Exclusive(Flag, "whole nodes", "--exclusive", "OverSubscribe", Filled, Admin)
            { alternatives: &[Field::Oversubscribe, Field::ExclusiveMode] }
        /// What `--exclusive=` names: `user`, `mcs` or `topo`. `ExecutionExclusive` clears it.
        ExclusiveMode(Text, "kind of exclusive use", "--exclusive", "", Filled, ReadOnly)
            { alternatives: &[Field::Exclusive, Field::Oversubscribe] }
        /// Whether the job may share its CPUs.
        Oversubscribe(Flag, "oversubscription", "--oversubscribe", "OverSubscribe", Filled, Admin)
            { alternatives: &[Field::Exclusive, Field::ExclusiveMode] }
        /// Whether the job's tasks may outnumber its CPUs.
        Overcommit(Flag, "overcommitting", "--overcommit", "", Verbatim, ReadOnly) {}
        /// Whether the job may be requeued.
        Requeue(Flag, "requeueing", "--requeue or --no-requeue", "Requeue", Filled, Anyone) {}
        /// Whether the job is submitted held. The owner cannot release a hold that the policy writes.
        Hold(Flag, "a hold", "--hold", "", Reworked, Submission) {}
        /// The names in the constraint.
        Features(Features, "feature", "--constraint", "Features", Noted, Anyone) { code: FEATURE }
        /// The names in the soft constraint.
        Prefer(Features, "preferred feature", "--prefer", "Prefer", Noted, Anyone) { code: FEATURE }
        /// Licences.
        Licenses(Resources, "licence", "--licenses", "Licenses", Noted, Anyone)
            { code: Some("ESLURM_INVALID_LICENSES") }
        /// Generic resources on each node; `--gpus-per-node` is here too.
        Gres(Resources, "resource", "--gres", "Gres", Noted, Anyone) { code: GRES }
        /// Generic resources for the whole job.
        GresPerJob(Resources, "resource", "--gpus", "", Noted, Anyone) { code: GRES }
        /// Generic resources for each task.
        GresPerTask(Resources, "resource", "--gpus-per-task", "", Noted, ReadOnly) { code: GRES }
        /// Generic resources on each socket.
        GresPerSocket(Resources, "resource", "--gpus-per-socket", "", Noted, ReadOnly) { code: GRES }
        /// The nodes that the job must have.
        NodeList(Hosts, "required node", "--nodelist", "ReqNodeList", Verbatim, Anyone) { code: HOSTS }
        /// The nodes that the job must not have.
        ExcludeNodes(Hosts, "excluded node", "--exclude", "ExcNodeList", Verbatim, Anyone) { code: HOSTS }
        /// Whether the job has no batch script.
        Interactive(Flag, "an interactive job", "", "", Verbatim, ReadOnly) {}
        /// The script's arguments, joined by spaces.
        Arguments(Text, "argument list", "", "", Verbatim, ReadOnly) {}
        /// How many arguments the script has.
        ArgumentCount(Count, "arguments", "", "", Verbatim, ReadOnly) {}
        /// Whether the job has a `#DW` or `#BB` line, from its script, `--bb` or `--bbf`.
        BurstBuffer(Flag, "a burst buffer", "", "", Reworked, ReadOnly) { code: BUFFER_USE }
        /// The capacity of the burst buffers that last as long as the job.
        JobBufferCapacity(Megabytes, "burst buffer for the job", "", "", Reworked, ReadOnly)
            { range: CAPACITIES, code: BUFFER }
        /// The capacity of the persistent burst buffers that the job creates.
        PersistentBufferCapacity(Megabytes, "persistent burst buffer", "", "", Reworked, ReadOnly)
            { range: CAPACITIES, code: BUFFER }
        /// The GiB of swap space in a burst buffer for each node.
        BufferSwap(Count, "GiB of swap space per node", "", "", Reworked, ReadOnly) { code: BUFFER }
        /// The pools that those come from; `default` where a line names none.
        BufferPool(Names, "burst buffer pool", "", "", Reworked, ReadOnly) { code: BUFFER_USE }
        /// Whether the job mounts a persistent burst buffer.
        UsesPersistentBuffer(Flag, "the use of a persistent burst buffer", "", "", Reworked, ReadOnly)
            { code: BUFFER_USE }
        /// Whether the job destroys one.
        DestroysPersistentBuffer(Flag, "destroying a persistent burst buffer", "", "", Reworked, ReadOnly)
            { code: BUFFER_USE }
        /// Whether the job stages files into a burst buffer.
        StagesIn(Flag, "staging in", "", "", Reworked, ReadOnly) { code: BUFFER_USE }
        /// Whether it stages files out of one.
        StagesOut(Flag, "staging out", "", "", Reworked, ReadOnly) { code: BUFFER_USE }
        /// Slurm's `burst_buffer` member, from which the plugin works out the fields above.
        BufferLines(Text, "burst buffer option", "", "", Passing, Internal) {}
        /// Whether the job gave `--gres-flags=enforce-binding`.
        BindsGres(Flag, "binding to generic resources", "", "", Verbatim, Internal) {}
        /// Whether the job is a component of a heterogeneous job, and not the first. In a request, the first has `false`.
        LaterComponent(Flag, "a later component", "", "", Verbatim, Internal) {}
        /// For such a component, the licences with which the first was accepted.
        FirstLicenses(Resources, "licence", "", "", Reworked, Internal) {}
        /// The batch script.
        Script(Text, "batch script", "", "", Passing, ReadOnly) {}
        /// In an update, the new end; in the record of a running job, the present one. Unix seconds.
        EndTime(Count, "end time", "", "EndTime", Passing, Internal) {}
        /// In a record, whether Slurm chose the memory. It chooses anew for each partition.
        MemoryIsDefault(Flag, "default memory", "", "", Passing, Internal) {}
        /// On an update, the account that Slurm filled in and keeps, whatever the default is by now.
        FilledAccount(Text, "account", "", "", Passing, Internal) { folded: true }
        /// Likewise, the QOS.
        FilledQos(Choice, "QOS", "", "", Passing, Internal) { folded: true }
        /// Likewise, the partition.
        FilledPartition(Choice, "partition", "", "", Passing, Internal) {}
        /// Likewise, the time limit.
        FilledTimeLimit(Minutes, "time limit", "", "", Passing, Internal) { range: 1..=MAX32 }
        /// Whether an update has sized the job by its CPUs or its node list.
        Resized(Flag, "a new size", "", "", Reworked, Internal) {}
    }
    derived {
        /// The job's owner.
        User(Text, "user", "", "") {}
        /// The owner's user id.
        Uid(Count, "user id", "", "") {}
        /// The owner's Unix groups.
        Groups(Names, "group", "", "") {}
        /// The account and all above it.
        AccountAncestor(Names, "account", "--account", "Account")
            { folded: true, code: Some("ESLURM_INVALID_ACCOUNT") }
        /// Who made this call. At submission, the owner.
        Actor(Text, "caller", "", "") {}
        /// Whether the caller is root, SlurmUser, or a Slurm operator or administrator.
        ActorIsAdmin(Flag, "an administrator", "", "") {}
        /// Whether the caller is a coordinator of the job's account, or of one above it.
        ActorIsCoordinator(Flag, "a coordinator", "", "") {}
        /// The cluster's name.
        Cluster(Text, "cluster", "", "") {}
        /// `submit` or `update`.
        Event(Text, "event", "", "") {}
        /// The time of the call, in Unix seconds.
        Now(Count, "time", "", "") {}
        /// The one name from `architectures` that the features demand.
        Arch(Text, "architecture", "--constraint", "Features") { access: Access::Anyone, code: FEATURE }
        /// The CPUs of the whole job.
        Cpus(Count, "CPUs", "--ntasks or --cpus-per-task", "NumTasks or CPUsPerTask") { code: CPUS }
        /// The CPUs on each node.
        CpusPerNode(Count, "CPUs per node", "--cpus-per-task or --ntasks-per-node", "CPUsPerTask or NumTasks")
            { code: CPUS }
        /// `CpusPerNode` over the CPUs of the architecture that the job will run on.
        CpuPerNodeFraction(Fraction, "share of a node", "--cpus-per-task or --ntasks-per-node", "CPUsPerTask or NumTasks")
            { code: CPUS }
        /// The GPUs of the whole job, however they were asked for.
        Gpus(Count, "GPUs", "--gres or --gpus", "Gres") { code: GRES }
        /// The GPUs on each node, rounded up.
        GpusPerNode(Count, "GPUs per node", "--gres or --gpus-per-node", "Gres") { code: GRES }
        /// The `--gpus` option itself.
        GpusPerJob(Count, "GPUs per job", "--gpus", "") { code: GRES }
        /// The types of GPU that were named.
        GpuType(Names, "GPU type", "--gres or --gpus", "Gres") { code: GRES }
        /// Whichever memory option was given, scaled to one node.
        MemoryPerNode(Megabytes, "memory per node", "--mem or --mem-per-cpu", "MinMemoryNode or MinMemoryCPU")
            { code: MEMORY }
        /// All the burst buffer that the job asks for: its own, persistent, and swap space on every node.
        BufferCapacity(Megabytes, "burst buffer", "", "") { code: BUFFER }
        /// The partition's MaxTime.
        PartitionMaxTime(Minutes, "partition's time limit", "--partition", "Partition") {}
        /// The CPUs of the partition's largest node.
        PartitionCpusPerNode(Count, "CPUs on the partition's nodes", "--partition", "Partition") {}
        /// The time until a maintenance reservation on all nodes: 0 during one, unlimited with none ahead.
        TimeUntilMaintenance(Minutes, "time until maintenance", "", "") { range: 0..=UNLIMITED }
        /// The CPU-minutes left in the tightest allocation over the job; unlimited if there is none.
        CpuBalance(Minutes, "balance of CPU time", "--account", "Account") { range: 0..=UNLIMITED, code: LIMIT }
        /// Likewise, the GPU-minutes left.
        GpuBalance(Minutes, "balance of GPU time", "--account", "Account") { range: 0..=UNLIMITED, code: LIMIT }
        /// Likewise, the node-minutes left.
        NodeBalance(Minutes, "balance of node time", "--account", "Account") { range: 0..=UNLIMITED, code: LIMIT }
        /// Likewise, the billing-minutes left.
        BillingBalance(Minutes, "balance of billed time", "--account", "Account")
            { range: 0..=UNLIMITED, code: LIMIT }
        /// The owner's fair-share factor under the job's account, from 0 to 1, as sshare shows it.
        FairShare(Fraction, "fair-share factor", "--account", "Account") { code: LIMIT }
    }
}
