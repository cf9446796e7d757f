//! The field table: all that jobweir knows of each field. `make generate` writes the files that follow from it.
//!
//! A stored field's row has these columns, which [`Row`] describes. One that is left out does not compile.
//!
//! ```text
//! Name(kind, noun, since, how the record keeps it, who may write it) [traits]
//!     sbatch(option, after `=` if the field gets its value as it is) scontrol(key, and other keys) sacct(columns)
//!     c(encoding, member, value in the record, step of an update) lua(member of job_desc; members of job_rec) { others }
//! ```

use std::ops::RangeInclusive;

use super::row::{Access, CMember, PLAIN, Row, Storage, Trait, fields};
use super::value::Kind;
use crate::Release;
use crate::syntax::units::UNLIMITED;

/// The largest capacity of a burst buffer, in MB, that is not taken for all there is.
pub const LARGEST_BUFFER: i64 = 1 << 40;

// Slurm keeps the top two values of each member for "not set" and "infinite".
const MAX15: i64 = 0x7ffd;
const MAX16: i64 = 0xfffd;
const MAX32: i64 = 0xffff_fffd;
const OFFSETS: RangeInclusive<i64> = -0x7fff_fffd..=0x7fff_fffd;
const MOMENTS: RangeInclusive<i64> = 1..=UNLIMITED - 1;
const SIZES: RangeInclusive<i64> = 1..=1 << 62;
const CAPACITIES: RangeInclusive<i64> = 1..=LARGEST_BUFFER;

const ARRAY: Option<&str> = Some("ESLURM_INVALID_ARRAY");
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

// Accounting keeps totals, which stand in for every way of asking.
const OF_NODES: &str = "ReqNodes ReqTres NNodes AllocNodes AllocTres";
const OF_CPUS: &str = "ReqCpus ReqTres NCpus AllocCpus AllocTres";
const OF_GRES: &str = "ReqGres ReqTres AllocTres AllocGres";
const LINE: &str = "SubmitLine";

fields! {
    stored {
        /// The account to charge.
        Account(Text, "account", 1, Defaulted, Anyone) [Folded NeverEmpty OneWord] sbatch(="--account") scontrol("Account")
            sacct("Account") c(TEXT account "job->account" PLACE) lua(account; account)
            { code: Some("ESLURM_INVALID_ACCOUNT") }
        /// The QOS, or several.
        Qos(Choice, "QOS", 1, Defaulted, Anyone) [Folded NeverEmpty OneWord] sbatch(="--qos") scontrol("QOS")
            sacct("QosReq Qos") c(TEXT qos "(char *) qos" PLACE) lua(qos; qos) { code: Some("ESLURM_INVALID_QOS") }
        /// The partition, or several.
        Partition(Choice, "partition", 1, Defaulted, Anyone) [NeverEmpty OneWord] sbatch(="--partition")
            scontrol("Partition") sacct("Partition") c(TEXT partition "job->partition" PLACE) lua(partition; partition)
            { code: Some("ESLURM_INVALID_PARTITION_NAME") }
        /// The reservation; also spelled `AdvancedReservation`.
        Reservation(Text, "reservation", 1, Defaulted, Anyone) [Size OneWord WhileRunning] sbatch(="--reservation")
            scontrol("ReservationName") sacct("ReqReservation Reservation") c(TEXT reservation "job->resv_name" PLACE)
            lua(reservation; resv_name) { code: Some("ESLURM_RESERVATION_INVALID") }
        /// The job's name.
        Name(Text, "job name", 1, Verbatim, Anyone) [WhileRunning] sbatch(="--job-name") scontrol("Name" "JobName")
            sacct("JobName") c(TEXT name "job->name" GRES) lua(name; name) {}
        /// The user's comment.
        Comment(Text, "comment", 1, Verbatim, Anyone) [WhileRunning] sbatch(="--comment") scontrol("Comment")
            sacct("Comment") c(TEXT comment "job->comment" FIRST) lua(comment; comment) {}
        /// The site's own text in AdminComment, without jobweir's note.
        AdminComment(Text, "administrator's comment", 1, Verbatim, Anyone) [MayBeLong WhileRunning] sbatch("")
            scontrol("AdminComment") sacct("AdminComment") c(TEXT admin_comment "job->admin_comment" FIRST)
            lua(admin_comment; admin_comment) {}
        /// The workload characterisation key.
        Wckey(Text, "wckey", 1, Defaulted, Anyone) [Folded NeedsNote] sbatch(="--wckey") scontrol("WCKey") sacct("Wckey")
            c(TEXT wckey "job->wckey" WCKEY) lua(wckey; wckey) { code: Some("ESLURM_INVALID_WCKEY") }
        /// Where mail about the job goes.
        MailUser(Text, "mail address", 1, Defaulted, Anyone) [NeedsNote] sbatch(="--mail-user") scontrol("MailUser")
            sacct(LINE) c(TEXT mail_user "job->mail_user" MAIL) lua(mail_user;) {}
        /// The events about which mail is sent, such as `end` and `fail`. `all` stands for the six that Slurm means by it.
        MailType(Names, "mail type", 2, Verbatim, Anyone) [Folded Keywords WhileRunning] sbatch("--mail-type")
            scontrol("MailType") sacct(LINE) c(KEYWORDS mail_type "job->mail_type ?: NO_VAL16" MAIL) lua(mail_type;)
            { example: "end" }
        /// The working directory.
        WorkDir(Path, "working directory", 1, Verbatim, Anyone) [] sbatch("--chdir") scontrol("WorkDir")
            sacct("WorkDir") c(TEXT work_dir "details->work_dir" GRES) lua(work_dir; work_dir)
            { example: "/home/project" }
        /// The file for standard output.
        Output(Path, "output file", 1, Verbatim, Anyone) [] sbatch("--output") scontrol("StdOut")
            sacct("StdOut SubmitLine") c(TEXT std_out "recorded_output(job)" GRES) lua(std_out; std_out) {}
        /// The file for standard error.
        Error(Path, "error file", 1, Verbatim, Anyone) [] sbatch("--error") scontrol("StdErr")
            sacct("StdErr SubmitLine") c(TEXT std_err "details->std_err" GRES) lua(std_err; std_err)
            { updatable_in: Release::can_update_stderr }
        /// The file for a batch job's standard input, unless that is /dev/null.
        Input(Path, "input file", 2, Verbatim, Anyone) [] sbatch("--input") scontrol("StdIn") sacct(LINE)
            c(TEXT std_in "unless_null(details->std_in)" GRES) lua(std_in;) { updatable_in: Release::can_update_stderr }
        /// How the output files are opened: `append` or `truncate`.
        OpenMode(Text, "open mode", 2, Verbatim, Submission) [Keywords NoUpdate] sbatch("--open-mode") scontrol("")
            sacct(LINE) c(KEYWORDS open_mode "details->open_mode" NO_STEP) lua(;) { example: "append" }
        /// Options for the interconnect.
        Network(Text, "network option", 1, Verbatim, Anyone) [] sbatch(="--network") scontrol("Network") sacct(LINE)
            c(TEXT network "job->network" NETWORK) lua(network;) {}
        /// The array's indices, as typed.
        Array(Text, "array", 1, Recomputed, Submission) [Dropped NoUpdate] sbatch(="--array") scontrol("") sacct("JobId")
            c(TEXT array_inx "NULL" NO_STEP) lua(array_inx;) { example: "1-10", code: ARRAY }
        /// How many of an array's tasks may run at once: its `%` limit, or unlimited. Other jobs have no value.
        ArrayThrottle(Count, "array tasks running at once", 2, InNote, Anyone) [Amount WhileRunning] sbatch("--array")
            scontrol("ArrayTaskThrottle") sacct(LINE) c(THROTTLE array_inx "NULL" FIRST) lua(;)
            { range: 1..=i32::MAX as i64, code: ARRAY }
        /// The jobs that this one waits for.
        Dependency(Text, "dependency", 1, Verbatim, Anyone) [MayBeLong] sbatch(="--dependency") scontrol("Dependency")
            sacct(LINE) c(TEXT dependency "details->orig_dependency" DEPENDENCY) lua(dependency;)
            { code: Some("ESLURM_DEPENDENCY"),
              example: "singleton" }
        /// Whether the job is cancelled once its dependency can never be met.
        KillOnInvalidDep(Flag, "cancelling on a failed dependency", 2, Verbatim, Submission) [NoUpdate]
            sbatch(="--kill-on-invalid-dep") scontrol("") sacct(LINE) c(KILLING bitflags "recorded_flags(job)" NO_STEP)
            lua(;) {}
        /// The node count, or the low end of a range. If not given, it is estimated.
        Nodes(Count, "nodes", 1, Defaulted, Anyone) [Size Amount WhileRunning] sbatch("--nodes")
            scontrol("NumNodes" "ReqNodes") sacct(OF_NODES) c(COUNT min_nodes "details->min_nodes" NODES)
            lua(min_nodes; min_nodes) { range: 0..=MAX32, upper_end: Some(Field::NodesUpTo), code: NODES }
        /// The high end of a range of nodes.
        NodesUpTo(Count, "nodes", 1, Defaulted, Anyone) [Size Amount WhileRunning] sbatch("--nodes") scontrol("NumNodes")
            sacct(OF_NODES) c(COUNT max_nodes "recorded_most_nodes(job)" NODES) lua(max_nodes; max_nodes)
            { range: 0..=MAX32, code: NODES }
        /// Whether the job takes the fewest nodes of its range that will do, and not the most.
        UseMinNodes(Flag, "the fewest nodes", 2, Verbatim, Submission) [Switch Size NoUpdate] sbatch(="--use-min-nodes")
            scontrol("") sacct(LINE) c(FEWEST_NODES bitflags "recorded_flags(job)" NO_STEP) lua(;) {}
        /// Whether the job is spread over as many nodes as possible.
        SpreadJob(Flag, "spreading", 2, Verbatim, Submission) [Switch Size Rare NoUpdate] sbatch(="--spread-job") scontrol("")
            sacct(LINE) c(BIT bitflags "recorded_flags(job)" NO_STEP) lua(;) {}
        /// The task count. If not given, nodes times tasks per node.
        Tasks(Count, "tasks", 1, Recomputed, Anyone) [IgnoresZero Size Amount] sbatch("--ntasks")
            scontrol("NumTasks" "ReqProcs") sacct(OF_CPUS) c(COUNT num_tasks "details->num_tasks ?: NO_VAL" TASKS)
            lua(num_tasks;) { range: 1..=MAX32, code: TASKS }
        /// Tasks on each node.
        TasksPerNode(Count, "tasks per node", 1, Defaulted, Admin) [IgnoresZero Size Amount Rare]
            sbatch("--ntasks-per-node") scontrol("TasksPerNode") sacct(OF_CPUS)
            c(COUNT ntasks_per_node "details->ntasks_per_node ?: NO_VAL16" TASKS_PER_NODE) lua(ntasks_per_node;)
            { range: 1..=MAX16, code: TASKS }
        /// The most tasks on each socket.
        TasksPerSocket(Count, "tasks per socket", 2, Defaulted, Submission) [IgnoresZero Size Rare NoUpdate]
            sbatch("--ntasks-per-socket") scontrol("") sacct(LINE)
            c(LAYOUT ntasks_per_socket "cores ? cores->ntasks_per_socket : NO_VAL16" NO_STEP) lua(ntasks_per_socket;)
            { range: 1..=MAX16, code: TASKS }
        /// The most tasks on each core.
        TasksPerCore(Count, "tasks per core", 2, Defaulted, Submission) [IgnoresZero Size Rare NoUpdate] sbatch("--ntasks-per-core")
            scontrol("") sacct(LINE) c(LAYOUT ntasks_per_core "cores ? cores->ntasks_per_core : NO_VAL16" NO_STEP)
            lua(ntasks_per_core;) { range: 1..=MAX16, other_options: &["--hint"], code: TASKS }
        /// Tasks for each GPU.
        TasksPerGpu(Count, "tasks per GPU", 1, Recomputed, Submission) [IgnoresZero Size Rare NoUpdate] sbatch("--ntasks-per-gpu")
            scontrol("") sacct(OF_CPUS) c(COUNT ntasks_per_tres "details->ntasks_per_tres ?: NO_VAL16" NO_STEP)
            lua(ntasks_per_tres;) { range: 1..=MAX16, other_options: &["--ntasks-per-tres"], code: TASKS }
        /// CPUs for each task. If not given, 1.
        CpusPerTask(Count, "CPUs per task", 1, Defaulted, Anyone) [IgnoresZero Size Amount] sbatch("--cpus-per-task")
            scontrol("CPUsPerTask") sacct(OF_CPUS) c(COUNT cpus_per_task "recorded_cpus_per_task(job)" CPUS_PER_TASK)
            lua(cpus_per_task;) { range: 1..=MAX16, code: CPUS }
        /// CPUs for each GPU.
        CpusPerGpu(Count, "CPUs per GPU", 1, Defaulted, Anyone) [IgnoresZero Size Amount Rare] sbatch(="--cpus-per-gpu")
            scontrol("" "CpusPerTres") sacct(OF_CPUS) c(TEXT cpus_per_tres "job->cpus_per_tres" GRES)
            lua(cpus_per_tres; cpus_per_tres) { range: 1..=MAX16, code: CPUS }
        /// The CPUs that an update asked for in total.
        CpusAtLeast(Count, "CPUs", 1, Recomputed, ReadOnly) [Size Amount Rare] sbatch("") scontrol("NumCPUs")
            sacct(OF_CPUS) c(COUNT min_cpus "details->orig_min_cpus" CPUS) lua(min_cpus;) { code: CPUS }
        /// The fewest CPUs on each node.
        CpusPerNodeAtLeast(Count, "CPUs per node", 1, Recomputed, Anyone) [Size Amount Rare] sbatch("--mincpus")
            scontrol("MinCPUsNode") sacct(OF_CPUS) c(COUNT pn_min_cpus "details->orig_pn_min_cpus ?: NO_VAL16" CPUS)
            lua(pn_min_cpus; pn_min_cpus) { range: 1..=MAX16, repeats: Some(Field::CpusPerTask), code: CPUS }
        /// The sockets that each node must have.
        SocketsPerNode(Count, "sockets per node", 1, Defaulted, Anyone) [IgnoresZero Size Rare]
            sbatch("--sockets-per-node") scontrol("ReqSockets") sacct(OF_CPUS)
            c(COUNT sockets_per_node "cores ? cores->sockets_per_node : NO_VAL16" MEMORY) lua(sockets_per_node;)
            { range: 1..=MAX16, other_options: &["--extra-node-info"] }
        /// The cores that each socket must have.
        CoresPerSocket(Count, "cores per socket", 2, InNote, Anyone) [IgnoresZero Size Rare]
            sbatch("--cores-per-socket") scontrol("ReqCores") sacct(LINE)
            c(LAYOUT cores_per_socket "cores ? cores->cores_per_socket : NO_VAL16" MEMORY) lua(cores_per_socket;)
            { range: 1..=MAX16 }
        /// The threads to use on each core.
        ThreadsPerCore(Count, "threads per core", 1, Defaulted, Anyone) [Size] sbatch("--threads-per-core")
            scontrol("ReqThreads") sacct(LINE)
            c(COUNT threads_per_core "cores ? cores->threads_per_core : NO_VAL16" MEMORY) lua(threads_per_core;)
            { range: 1..=MAX16 }
        /// The cores of each node that are set aside for the system.
        CoreSpec(Count, "specialised cores", 2, Recomputed, Admin) [Size Rare] sbatch("--core-spec")
            scontrol("CoreSpec") sacct(LINE) c(SPARE_CORES core_spec "details->core_spec" CORE_SPEC) lua(core_spec;)
            { range: 0..=MAX15, alternatives: &[Field::ThreadSpec] }
        /// The threads of each node that are set aside for the system.
        ThreadSpec(Count, "specialised threads", 2, Recomputed, Admin) [Size Rare] sbatch("--thread-spec")
            scontrol("ThreadSpec") sacct(LINE) c(SPARE_THREADS core_spec "details->core_spec" CORE_SPEC) lua(;)
            { range: 0..=MAX15, alternatives: &[Field::CoreSpec] }
        /// The time limit.
        TimeLimit(Minutes, "time limit", 1, Defaulted, Anyone) [Amount WhileRunning] sbatch(="--time")
            scontrol("TimeLimit") sacct("TimelimitRaw Timelimit") c(MINUTES time_limit "job->time_limit" TIME)
            lua(time_limit; time_limit) { range: 1..=MAX32, code: TIME }
        /// The shortest time limit that the job accepts.
        TimeMin(Minutes, "shortest time limit", 1, InNote, Anyone) [Amount WhileRunning] sbatch(="--time-min")
            scontrol("TimeMin") sacct(LINE) c(MINUTES time_min "job->time_min ?: NO_VAL" TIME_MIN)
            lua(time_min; time_min) { range: 1..=MAX32, code: TIME }
        /// Memory asked for per node.
        Memory(Megabytes, "memory per node", 1, Defaulted, Anyone) [Size Amount] sbatch(="--mem") scontrol("MinMemoryNode")
            sacct("ReqMem ReqTres AllocTres") c(NODE_MEMORY pn_min_memory "recorded_memory(job)" MEMORY)
            lua(pn_min_memory; min_mem_per_cpu min_mem_per_node pn_min_memory)
            { range: SIZES, alternatives: &[Field::MemoryPerCpu, Field::MemoryPerGpu], code: MEMORY }
        /// Memory asked for per CPU.
        MemoryPerCpu(Megabytes, "memory per CPU", 1, Defaulted, Anyone) [Size Amount] sbatch(="--mem-per-cpu")
            scontrol("MinMemoryCPU") sacct("ReqMem ReqTres AllocTres")
            c(CPU_MEMORY pn_min_memory "recorded_memory(job)" MEMORY) lua(min_mem_per_cpu;)
            { range: SIZES, alternatives: &[Field::Memory, Field::MemoryPerGpu], code: MEMORY }
        /// Memory asked for per GPU.
        MemoryPerGpu(Megabytes, "memory per GPU", 1, Defaulted, Anyone) [Size Amount Rare] sbatch(="--mem-per-gpu")
            scontrol("" "MemPerTres") sacct("ReqMem ReqTres AllocTres") c(TEXT mem_per_tres "job->mem_per_tres" GRES)
            lua(mem_per_tres; mem_per_tres)
            { range: SIZES, alternatives: &[Field::Memory, Field::MemoryPerCpu], code: MEMORY }
        /// The temporary disk that each node must have.
        TmpDisk(Megabytes, "temporary disk per node", 2, InNote, Anyone) [IgnoresZero Amount] sbatch(="--tmp")
            scontrol("MinTmpDiskNode") sacct(LINE) c(COUNT pn_min_tmp_disk "details->pn_min_tmp_disk ?: NO_VAL" MEMORY)
            lua(pn_min_tmp_disk;) { range: 1..=MAX32 }
        /// How much the job's priority is lowered.
        Nice(Count, "nice value", 1, Defaulted, Anyone) [WhileRunning NeedsNote] sbatch(="--nice") scontrol("Nice")
            sacct(LINE) c(OFFSET nice "details->nice" NICE) lua(nice; nice)
            { range: OFFSETS, code: Some("ESLURM_INVALID_NICE") }
        /// What the site adds to the job's priority.
        SiteFactor(Count, "site factor", 1, Defaulted, Anyone) [NeedsNote NoUpdate] sbatch("") scontrol("SiteFactor")
            sacct(LINE) c(OFFSET site_factor "job->site_factor" NO_STEP) lua(site_factor; site_factor)
            { range: OFFSETS }
        /// How long to wait before rebooting nodes for the job.
        DelayBoot(Minutes, "boot delay", 1, Defaulted, Anyone) [WhileRunning NeedsNote] sbatch(="--delay-boot")
            scontrol("DelayBoot") sacct(LINE) c(SECONDS delay_boot "job->delay_boot" REQUEUE)
            lua(delay_boot; delay_boot) { range: 0..=MAX32 / 60 }
        /// Whether the job's nodes are to be rebooted before it starts.
        Reboot(Flag, "a reboot", 1, Verbatim, Admin) [Switch Size Rare] sbatch(="--reboot") scontrol("Reboot") sacct(LINE)
            c(FLAG reboot "job->reboot ? 1 : NO_VAL16" REBOOT) lua(reboot; reboot) {}
        /// How the tasks' memory is bound: `none`, `rank`, `local`, `map_mem` or `mask_mem`.
        MemoryBinding(Text, "memory binding", 1, Recomputed, ReadOnly) [Dropped] sbatch("--mem-bind") scontrol("")
            sacct(LINE) c(BINDING mem_bind_type "details->mem_bind_type" NO_STEP) lua(;)
            { example: "local" }
        /// Whether free pages are sorted as each step starts. A write acts only on a batch job, before Slurm 25.11.
        SortPages(Flag, "page sorting", 1, Recomputed, Submission) [Switch Dropped NoUpdate] sbatch("--mem-bind=sort")
            scontrol("") sacct(LINE) c(SORTING mem_bind_type "details->mem_bind_type" NO_STEP) lua(;) {}
        /// When the job must have ended.
        Deadline(Moment, "deadline", 1, InNote, Admin) [] sbatch(="--deadline") scontrol("Deadline") sacct(LINE)
            c(INSTANT deadline "job->deadline" END) lua(;) { range: MOMENTS }
        /// The earliest time at which the job may start.
        Begin(Moment, "earliest start", 2, Defaulted, Anyone) [NeedsNote] sbatch(="--begin")
            scontrol("StartTime" "EligibleTime") sacct(LINE) c(INSTANT begin_time "details->begin_time" BEGIN)
            lua(begin_time;) { range: MOMENTS }
        /// Whether salloc or srun gives up unless the job can start at once. Slurm reads it before it calls a plugin.
        Immediate(Flag, "an immediate start", 2, Recomputed, ReadOnly) [Switch Dropped NoUpdate] sbatch("--immediate")
            scontrol("") sacct(LINE) c(NONZERO immediate "0" NO_STEP) lua(immediate;) {}
        /// The signal that warns of the time limit, spelled `B:USR1@60`.
        Signal(Text, "warning signal", 2, Verbatim, Submission) [Keywords NoUpdate] sbatch("--signal") scontrol("")
            sacct(LINE) c(KEYWORDS warn_signal "job->warn_signal" NO_STEP) lua(;) { example: "USR1@60" }
        /// Whether the job goes on when one of its nodes fails.
        NoKill(Flag, "going on after a node fails", 2, Verbatim, Submission) [Switch NoUpdate] sbatch("--no-kill")
            scontrol("") sacct(LINE) c(INVERTED kill_on_node_fail "job->kill_on_node_fail" NO_STEP) lua(;) {}
        /// Whether a whole step is killed when one of its tasks runs out of memory.
        OomKillStep(Flag, "killing a step that is out of memory", 2, Recomputed, Submission) [NeedsNote NoUpdate]
            sbatch(="--oom-kill-step") scontrol("") sacct(LINE) c(FLAG oom_kill_step "details->oom_kill_step" NO_STEP)
            lua(;) { exists_in: Release::has_oom_kill_step }
        /// Whether the script waits until all the job's nodes are ready.
        WaitAllNodes(Flag, "waiting for all nodes", 2, Recomputed, Submission) [NeedsNote NoUpdate]
            sbatch(="--wait-all-nodes") scontrol("") sacct(LINE) c(FLAG wait_all_nodes "job->wait_all_nodes" NO_STEP)
            lua(;) {}
        /// Whether the job takes whole nodes: not `=user` or `=mcs`.
        Exclusive(Flag, "whole nodes", 1, Defaulted, Admin) [Switch Size] sbatch("--exclusive") scontrol("OverSubscribe" "Shared")
            sacct(LINE) c(EXCLUSIVE shared "recorded_sharing(job)" SHARING) lua(shared;)
            { alternatives: &[Field::Oversubscribe, Field::ExclusiveMode] }
        /// What `--exclusive=` names: `user`, `mcs` or `topo`. `ExecutionExclusive` clears it.
        ExclusiveMode(Text, "kind of exclusive use", 2, Defaulted, Admin) [Keywords] sbatch("--exclusive") scontrol("")
            sacct(LINE) c(SHARING shared "recorded_sharing(job)" SHARING) lua(;)
            { example: "user", alternatives: &[Field::Exclusive, Field::Oversubscribe] }
        /// Whether the job may share its CPUs.
        Oversubscribe(Flag, "oversubscription", 1, Defaulted, Admin) [Switch] sbatch("--oversubscribe")
            scontrol("OverSubscribe") sacct(LINE) c(OVERSUBSCRIBE shared "recorded_sharing(job)" SHARING) lua(;)
            { alternatives: &[Field::Exclusive, Field::ExclusiveMode] }
        /// Whether the job's tasks may outnumber its CPUs.
        Overcommit(Flag, "overcommitting", 1, Verbatim, Submission) [Switch Size Rare NoUpdate] sbatch("--overcommit") scontrol("")
            sacct(LINE) c(SWITCH overcommit "details->overcommit" NO_STEP) lua(;) {}
        /// Whether the job may be requeued.
        Requeue(Flag, "requeueing", 1, Defaulted, Anyone) [WhileRunning NeedsNote] sbatch(="--requeue or --no-requeue")
            scontrol("Requeue") sacct(LINE) c(FLAG requeue "details->requeue" REQUEUE) lua(requeue;) {}
        /// Whether the job is submitted held. The owner cannot release a hold that the policy writes.
        Hold(Flag, "a hold", 1, Recomputed, Submission) [Switch WhileRunning NeedsNote] sbatch(="--hold")
            scontrol("" "Priority") sacct(LINE) c(HOLD priority "job->priority ? NO_VAL : 0" PRIORITY) lua(priority;) {}
        /// The names in the constraint.
        Features(Features, "feature", 1, InNote, Anyone) [Size] sbatch(="--constraint") scontrol("Features")
            sacct("Constraints") c(TEXT features "details->features" FEATURES) lua(features; features) { code: FEATURE }
        /// The names in the soft constraint.
        Prefer(Features, "preferred feature", 1, InNote, Anyone) [Size] sbatch(="--prefer") scontrol("Prefer")
            sacct(LINE) c(TEXT prefer "details->prefer" PREFER) lua(prefer;) { code: FEATURE }
        /// The names in the constraint on the node that runs the script.
        BatchFeatures(Features, "feature of the batch node", 2, Verbatim, Submission) [NoUpdate] sbatch(="--batch")
            scontrol("") sacct(LINE) c(TEXT batch_features "job->batch_features" NO_STEP) lua(batch_features;)
            { code: FEATURE }
        /// Free text, or constraints on the nodes' extra data.
        Extra(Text, "extra text", 2, InNote, Anyone) [WhileRunning] sbatch(="--extra") scontrol("Extra") sacct(LINE)
            c(TEXT extra "recorded_extra(job)" FIRST) lua(extra;) { updatable_in: Release::keeps_extra }
        /// Licences.
        Licenses(Resources, "licence", 1, InNote, Anyone) [] sbatch(="--licenses") scontrol("Licenses")
            sacct("Licenses ReqTres") c(TEXT licenses "recorded_licenses(job)" LICENSES) lua(licenses; licenses)
            { code: Some("ESLURM_INVALID_LICENSES"),
              other_options: &["--resources"] }
        /// Generic resources on each node; `--gpus-per-node` is here too.
        Gres(Resources, "resource", 1, InNote, Anyone) [Size] sbatch("--gres") scontrol("Gres" "TresPerNode")
            sacct(OF_GRES) c(TEXT tres_per_node "job->tres_per_node" GRES) lua(tres_per_node; gres tres_per_node)
            { code: GRES,
              other_options: &["--gpus-per-node"] }
        /// Generic resources for the whole job.
        GresPerJob(Resources, "resource", 1, InNote, Anyone) [Size Rare] sbatch("--gpus") scontrol("" "TresPerJob")
            sacct(OF_GRES) c(TEXT tres_per_job "job->tres_per_job" GRES) lua(tres_per_job; tres_per_job) { code: GRES }
        /// Generic resources for each task.
        GresPerTask(Resources, "resource", 1, InNote, Anyone) [Size Rare] sbatch("--gpus-per-task")
            scontrol("" "TresPerTask") sacct(OF_GRES) c(TEXT tres_per_task "job->tres_per_task" GRES)
            lua(tres_per_task;) { other_options: &["--tres-per-task"], code: GRES }
        /// Generic resources on each socket.
        GresPerSocket(Resources, "resource", 1, InNote, Anyone) [Size Rare] sbatch("--gpus-per-socket")
            scontrol("" "TresPerSocket") sacct(OF_GRES) c(TEXT tres_per_socket "job->tres_per_socket" GRES)
            lua(tres_per_socket; tres_per_socket) { code: GRES }
        /// How generic resources are tied to CPUs and tasks, such as `enforce-binding`.
        GresFlags(Names, "flag for generic resources", 2, Verbatim, Submission) [Folded Keywords Size Rare NoUpdate]
            sbatch("--gres-flags") scontrol("") sacct(LINE) c(KEYWORDS bitflags "recorded_flags(job)" NO_STEP) lua(;)
            { example: "disable-binding", code: GRES }
        /// How tasks are bound to GPUs and other resources, as Slurm holds it: `gres/gpu:closest`.
        TresBind(Text, "binding to resources", 2, Verbatim, Anyone) [WhileRunning] sbatch("--tres-bind")
            scontrol("TresBind") sacct(LINE) c(TEXT tres_bind "job->tres_bind" TRES) lua(tres_bind;)
            { other_options: &["--gpu-bind"], example: "gres/gpu:closest", code: GRES }
        /// The frequency of the job's GPUs, as Slurm holds it: `gpu:high`.
        TresFreq(Text, "GPU frequency", 2, Verbatim, Anyone) [WhileRunning] sbatch("--gpu-freq") scontrol("TresFreq")
            sacct(LINE) c(TEXT tres_freq "job->tres_freq" TRES) lua(tres_freq;) { example: "gpu:high", code: GRES }
        /// The nodes that the job must have.
        NodeList(Hosts, "required node", 1, Verbatim, Anyone) [Size Rare MayBeLong WhileRunning] sbatch("--nodelist")
            scontrol("ReqNodeList" "NodeList") sacct(LINE) c(TEXT req_nodes "details->req_nodes" FIRST) lua(req_nodes;)
            { code: HOSTS,
              other_options: &["--nodefile"] }
        /// The nodes that the job must not have.
        ExcludeNodes(Hosts, "excluded node", 1, Verbatim, Anyone) [Size MayBeLong] sbatch("--exclude")
            scontrol("ExcNodeList") sacct(LINE) c(TEXT exc_nodes "details->exc_nodes" FIRST) lua(exc_nodes;)
            { code: HOSTS }
        /// Whether the job's nodes must be next to each other.
        Contiguous(Flag, "contiguous nodes", 2, InNote, Admin) [Switch] sbatch(="--contiguous") scontrol("Contiguous")
            sacct(LINE) c(FLAG contiguous "details->contiguous ?: NO_VAL16" CORE_SPEC) lua(contiguous;) {}
        /// The most leaf switches over which the job is to be spread.
        Switches(Count, "switches", 2, InNote, Anyone) [IgnoresZero WhileRunning] sbatch("--switches")
            scontrol("Switches") sacct(LINE) c(COUNT req_switch "job->req_switch ?: NO_VAL" FIRST) lua(req_switch;)
            { range: 1..=MAX32 }
        /// How long the job waits for so few switches. Slurm lowers it to its `max_switch_wait`.
        SwitchWait(Minutes, "wait for switches", 2, Defaulted, Anyone) [WhileRunning NeedsNote] sbatch("--switches")
            scontrol("wait-for-switch") sacct(LINE) c(SECONDS wait4switch "job->wait4switch ?: NO_VAL" FIRST)
            lua(wait4switch;) { range: 0..=MAX32 / 60 }
        /// The nodes in each segment, under a block topology.
        Segment(Count, "nodes per segment", 2, Verbatim, Submission) [IgnoresZero NoUpdate] sbatch(="--segment")
            scontrol("") sacct(LINE) c(POSITIVE segment_size "details->segment_size" NO_STEP) lua(segment_size;)
            { range: 1..=MAX16, exists_in: Release::has_segments, code: NODES }
        /// Whether each segment must have a block of its own.
        SpreadSegments(Flag, "spread segments", 2, Verbatim, Submission) [Switch NoUpdate] sbatch(="--spread-segments")
            scontrol("") sacct(LINE) c(BIT bitflags "recorded_flags(job)" NO_STEP) lua(;)
            { exists_in: Release::places_segments }
        /// Whether all segments must be in one larger block.
        ConsolidateSegments(Flag, "consolidated segments", 2, Verbatim, Submission) [Switch NoUpdate]
            sbatch(="--consolidate-segments") scontrol("") sacct(LINE) c(BIT bitflags "recorded_flags(job)" NO_STEP)
            lua(;) { exists_in: Release::places_segments }
        /// How tasks are laid out: `block`, `cyclic:block`, `plane=4`, `block,pack`. No policy can write `arbitrary`.
        Distribution(Text, "distribution", 2, Recomputed, Submission) [Keywords NeedsNote NoUpdate]
            sbatch("--distribution") scontrol("") sacct(LINE) c(KEYWORDS task_dist "details->task_dist" NO_STEP) lua(;)
            { example: "cyclic", code: Some("ESLURM_BAD_DIST") }
        /// The CPUs' frequency, in lower case: `high`, `2400000`, `low-high:ondemand`, `performance`.
        CpuFreq(Text, "CPU frequency", 2, Verbatim, Submission) [Keywords NoUpdate] sbatch("--cpu-freq") scontrol("")
            sacct(LINE) c(KEYWORDS cpu_freq_min "details->cpu_freq_min" NO_STEP) lua(;) { example: "high" }
        /// By what margin, and after how many minutes, Slurm lowers the job's memory to what it uses: `20@30`.
        MemoryUpdate(Text, "lowering of memory", 2, Recomputed, Submission) [Keywords Dropped NoUpdate]
            sbatch("--mem-update") scontrol("") sacct(LINE) c(KEYWORDS mem_update_margin "details->mem_update_margin" NO_STEP) lua(;)
            { exists_in: Release::has_container_types, example: "20@30" }
        /// The ports to reserve for the job.
        ResvPorts(Count, "reserved ports", 2, Recomputed, Submission) [NeedsNote NoUpdate] sbatch(="--resv-ports")
            scontrol("") sacct(LINE) c(COUNT resv_port_cnt "job->resv_port_cnt ?: NO_VAL16" NO_STEP) lua(;)
            { range: 0..=MAX16, exists_in: Release::has_segments }
        /// Whether the job's first node manages its steps, and not slurmctld.
        StepManager(Flag, "a step manager", 2, Recomputed, Submission) [Switch NeedsNote NoUpdate] sbatch(="--stepmgr")
            scontrol("") sacct(LINE) c(BIT bitflags "recorded_flags(job)" NO_STEP) lua(;)
            { exists_in: Release::has_segments }
        /// The OCI bundle in which the job runs.
        Container(Text, "container", 2, Verbatim, Submission) [NoUpdate] sbatch(="--container") scontrol("") sacct(LINE)
            c(TEXT container "job->container" NO_STEP) lua(container;) {}
        /// The name of that container.
        ContainerId(Text, "container id", 2, Verbatim, Submission) [NoUpdate] sbatch(="--container-id") scontrol("")
            sacct(LINE) c(TEXT container_id "job->container_id" NO_STEP) lua(;) { exists_in: Release::has_container_id }
        /// The plugin that runs it.
        ContainerType(Text, "container type", 2, Verbatim, Submission) [NoUpdate] sbatch(="--container-type")
            scontrol("") sacct(LINE) c(TEXT container_type "job->container_type" NO_STEP) lua(;)
            { exists_in: Release::has_container_types }
        /// The label that decides with whom the job may share nodes.
        McsLabel(Text, "MCS label", 2, Defaulted, Anyone) [NeedsNote] sbatch(="--mcs-label") scontrol("MCSLabel")
            sacct(LINE) c(TEXT mcs_label "job->mcs_label" FIRST) lua(mcs_label;)
            { updatable_in: Release::can_update_mcs_label }
        /// The SELinux context that the user would like. It acts only if the policy writes it to `SelinuxContext`.
        WantedContext(Text, "SELinux context", 2, Verbatim, ReadOnly) [NoUpdate] sbatch(="--context") scontrol("")
            sacct(LINE) c(TEXT req_context "details->req_context" NO_STEP) lua(req_context;) {}
        /// The SELinux context in which the job runs.
        SelinuxContext(Text, "SELinux context", 2, Verbatim, Submission) [NoUpdate] sbatch("") scontrol("") sacct("")
            c(TEXT selinux_context "job->selinux_context" NO_STEP) lua(selinux_context;) {}
        /// How often the job's use of resources is sampled: `task=30`.
        AcctgFreq(Text, "sampling interval", 2, Verbatim, Submission) [NoUpdate] sbatch(="--acctg-freq") scontrol("")
            sacct(LINE) c(TEXT acctg_freq "details->acctg_freq" NO_STEP) lua(acctg_freq;) { example: "task=30" }
        /// What is profiled: `energy`, `task`, `lustre` and `network`, or `none`.
        Profile(Names, "profile", 2, Recomputed, Submission) [Folded Keywords NeedsNote NoUpdate] sbatch("--profile")
            scontrol("") sacct(LINE) c(KEYWORDS profile "job->profile" NO_STEP) lua(;) { example: "task" }
        /// The clusters of a federation on which the job may run.
        Clusters(Names, "cluster", 2, Verbatim, Anyone) [] sbatch(="--clusters") scontrol("Clusters") sacct(LINE)
            c(TEXT clusters "job->clusters" GRES) lua(clusters;) {}
        /// The features that those clusters must have.
        ClusterFeatures(Text, "cluster constraint", 2, Verbatim, Anyone) [] sbatch(="--cluster-constraint")
            scontrol("ClusterFeatures") sacct(LINE) c(TEXT cluster_features "details->cluster_features" GRES) lua(;) {}
        /// The nodes to which X11 is forwarded: `all`, `batch`, `first` or `last`. Only the client can set that up.
        X11(Text, "X11 forwarding", 2, Verbatim, ReadOnly) [Keywords NoUpdate] sbatch("--x11") scontrol("") sacct(LINE)
            c(KEYWORDS x11 "details->x11" NO_STEP) lua(;) { example: "all" }
        /// Whether the job stands for work outside Slurm, and has no script.
        External(Flag, "an external job", 2, Verbatim, ReadOnly) [Switch NoUpdate] sbatch(="--external") scontrol("")
            sacct(LINE) c(BIT bitflags "recorded_flags(job)" NO_STEP) lua(;) { exists_in: Release::has_external_jobs }
        /// The host from which the job was submitted, by its short name.
        SubmitHost(Text, "submit host", 2, Verbatim, ReadOnly) [Command NoUpdate] sbatch("") scontrol("") sacct("")
            c(TEXT alloc_node "job->alloc_node" NO_STEP) lua(alloc_node;) { example: "login1" }
        /// Whether the job comes from scrontab.
        Cron(Flag, "a job from scrontab", 2, Verbatim, ReadOnly) [Switch Command NoUpdate] sbatch("") scontrol("")
            sacct("") c(BIT bitflags "recorded_flags(job)" NO_STEP) lua(;) {}
        /// Which component of a heterogeneous job this is, from 0. Other jobs have no value.
        Component(Count, "component", 2, Verbatim, ReadOnly) [Command NoUpdate] sbatch("") scontrol("") sacct(LINE)
            c(COUNT het_job_offset "recorded_component(job)" NO_STEP) lua(het_job_offset;) { range: 0..=127 }
        /// Whether the job has no batch script.
        Interactive(Flag, "an interactive job", 1, Verbatim, ReadOnly) [Switch Command] sbatch("") scontrol("")
            sacct(LINE) c() lua(;) {}
        /// The script's arguments, joined by spaces.
        Arguments(Text, "argument list", 1, Verbatim, ReadOnly) [Command] sbatch("") scontrol("") sacct(LINE) c() lua(;)
            {}
        /// How many arguments the script has.
        ArgumentCount(Count, "arguments", 1, Verbatim, ReadOnly) [Command] sbatch("") scontrol("") sacct(LINE) c()
            lua(;) {}
        /// Whether the job has a `#DW` or `#BB` line, from its script, `--bb` or `--bbf`.
        BurstBuffer(Flag, "a burst buffer", 1, Recomputed, ReadOnly) [Switch Buffer] sbatch("") scontrol("" "BurstBuffer") sacct("") c()
            lua(;) { other_options: &["--bb", "--bbf"], code: BUFFER_USE }
        /// The capacity of the burst buffers that last as long as the job.
        JobBufferCapacity(Megabytes, "burst buffer for the job", 1, Recomputed, ReadOnly) [Buffer] sbatch("") scontrol("")
            sacct("") c() lua(;) { range: CAPACITIES, code: BUFFER }
        /// The capacity of the persistent burst buffers that the job creates.
        PersistentBufferCapacity(Megabytes, "persistent burst buffer", 1, Recomputed, ReadOnly) [Buffer] sbatch("")
            scontrol("") sacct("") c() lua(;) { range: CAPACITIES, code: BUFFER }
        /// The GiB of swap space in a burst buffer for each node.
        BufferSwap(Count, "GiB of swap space per node", 1, Recomputed, ReadOnly) [Buffer] sbatch("") scontrol("")
            sacct("") c() lua(;) { code: BUFFER }
        /// The pools that those come from; `default` where a line names none.
        BufferPool(Names, "burst buffer pool", 1, Recomputed, ReadOnly) [Buffer] sbatch("") scontrol("") sacct("") c()
            lua(;) { code: BUFFER_USE }
        /// Whether the job mounts a persistent burst buffer.
        UsesPersistentBuffer(Flag, "the use of a persistent burst buffer", 1, Recomputed, ReadOnly) [Switch Buffer]
            sbatch("") scontrol("") sacct("") c() lua(;) { code: BUFFER_USE }
        /// Whether the job destroys one.
        DestroysPersistentBuffer(Flag, "destroying a persistent burst buffer", 1, Recomputed, ReadOnly) [Switch Buffer]
            sbatch("") scontrol("") sacct("") c() lua(;) { code: BUFFER_USE }
        /// Whether the job stages files into a burst buffer.
        StagesIn(Flag, "staging in", 1, Recomputed, ReadOnly) [Switch Buffer] sbatch("") scontrol("") sacct("") c() lua(;)
            { code: BUFFER_USE }
        /// Whether it stages files out of one.
        StagesOut(Flag, "staging out", 1, Recomputed, ReadOnly) [Switch Buffer] sbatch("") scontrol("") sacct("") c()
            lua(;) { code: BUFFER_USE }
        /// Slurm's `burst_buffer` member, from which the plugin works out the fields above.
        BufferLines(Text, "burst buffer option", 2, Transient, Internal) [] sbatch("") scontrol("") sacct("")
            c(TEXT burst_buffer "job->burst_buffer" NO_STEP) lua(;) {}
        /// Whether the job is a component of a heterogeneous job, and not the first. In a request, the first has `false`.
        LaterComponent(Flag, "a later component", 2, Verbatim, Internal) [Switch OfTheJob] sbatch("") scontrol("")
            sacct("") c(LATER het_job_offset "recorded_component(job)" NO_STEP) lua(;) {}
        /// For such a component, the licences with which the first was accepted.
        FirstLicenses(Resources, "licence", 2, Recomputed, Internal) [] sbatch("") scontrol("") sacct("") c() lua(;) {}
        /// The batch script.
        Script(Text, "batch script", 1, Transient, ReadOnly) [] sbatch("") scontrol("") sacct("")
            c(TEXT script "NULL" NO_STEP) lua(script; script)
            { other_options: &["--wrap"], example: "true" }
        /// In an update, the new end; in the record of a running job, the present one. Unix seconds.
        EndTime(Count, "end time", 2, Transient, Internal) [] sbatch("") scontrol("EndTime") sacct("")
            c(INSTANT end_time "IS_JOB_PENDING(job) ? 0 : job->end_time" END) lua(end_time; end_time) {}
        /// In a record, whether Slurm chose the memory. It chooses anew for each partition.
        MemoryIsDefault(Flag, "default memory", 2, Transient, Internal) [] sbatch("") scontrol("") sacct("")
            c(RECORD_ONLY pn_min_memory "recorded_memory(job)" NO_STEP) lua(;) {}
        /// On an update, the account that Slurm filled in and keeps, whatever the default is by now.
        FilledAccount(Text, "account", 2, Transient, Internal) [Folded] sbatch("") scontrol("") sacct("") c() lua(;) {}
        /// Likewise, the QOS.
        FilledQos(Choice, "QOS", 2, Transient, Internal) [Folded] sbatch("") scontrol("") sacct("") c() lua(;) {}
        /// Likewise, the partition.
        FilledPartition(Choice, "partition", 2, Transient, Internal) [] sbatch("") scontrol("") sacct("") c() lua(;) {}
        /// Likewise, the time limit.
        FilledTimeLimit(Minutes, "time limit", 2, Transient, Internal) [] sbatch("") scontrol("") sacct("") c() lua(;)
            { range: 1..=MAX32 }
        /// Whether an update has sized the job by its CPUs or its node list.
        Resized(Flag, "a new size", 2, Recomputed, Internal) [Switch Size] sbatch("") scontrol("") sacct("") c() lua(;) {}
    }
    derived {
        /// The job's owner.
        User(Text, "user", 1, "", "") [OneWord] { other_options: &["--uid"], sacct: "User" }
        /// The owner's user id.
        Uid(Count, "user id", 1, "", "") [OneWord FromLogin] { sacct: "Uid" }
        /// The owner's Unix groups.
        Groups(Names, "group", 1, "", "") [OneWord FromLogin] { sacct: "Group" }
        /// The account and all above it.
        AccountAncestor(Names, "account", 1, "--account", "Account") [Folded FromFacts]
            { code: Some("ESLURM_INVALID_ACCOUNT") }
        /// Who made this call. At submission, the owner.
        Actor(Text, "caller", 1, "", "") [OneWord] {}
        /// Whether the caller is root, SlurmUser, or a Slurm operator or administrator.
        ActorIsAdmin(Flag, "an administrator", 1, "", "") [] {}
        /// Whether the caller is a coordinator of the job's account, or of one above it.
        ActorIsCoordinator(Flag, "a coordinator", 1, "", "") [FromFacts] {}
        /// The cluster's name.
        Cluster(Text, "cluster", 1, "", "") [FromFacts] {}
        /// `submit` or `update`.
        Event(Text, "event", 1, "", "") [] {}
        /// The time of the call.
        Now(Moment, "time", 1, "", "") [] { sacct: "Submit" }
        /// The day of the call in the site's time zone, such as `saturday`.
        Weekday(Text, "weekday", 2, "", "") [Folded Keywords] { sacct: "Submit" }
        /// The time of the call on the site's clocks.
        TimeOfDay(Clock, "time of day", 2, "", "") [] { sacct: "Submit", range: 0..=24 * 60 }
        /// How many tasks an array has. Other jobs have no value.
        ArrayTasks(Count, "array tasks", 2, "--array", "") [] { code: ARRAY }
        /// The one name from `architectures` that the features demand.
        Arch(Text, "architecture", 1, "--constraint", "Features") [] { access: Access::Anyone, code: FEATURE }
        /// The CPUs of the whole job.
        Cpus(Count, "CPUs", 1, "--ntasks or --cpus-per-task", "NumTasks or CPUsPerTask") [] { code: CPUS }
        /// The CPUs on each node.
        CpusPerNode(Count, "CPUs per node", 1, "--cpus-per-task or --ntasks-per-node", "CPUsPerTask or NumTasks") []
            { code: CPUS }
        /// `CpusPerNode` over the CPUs of the architecture that the job will run on.
        CpuPerNodeFraction(Fraction, "share of a node", 1, "--cpus-per-task or --ntasks-per-node", "CPUsPerTask or NumTasks")
            [] { code: CPUS }
        /// The GPUs of the whole job, however they were asked for.
        Gpus(Count, "GPUs", 1, "--gres or --gpus", "Gres") [] { code: GRES }
        /// The GPUs on each node, rounded up.
        GpusPerNode(Count, "GPUs per node", 1, "--gres or --gpus-per-node", "Gres") [] { code: GRES }
        /// The `--gpus` option itself.
        GpusPerJob(Count, "GPUs per job", 1, "--gpus", "") [] { code: GRES }
        /// The types of GPU that were named. A write gives that type to all the GPUs that the job asks for.
        GpuType(Names, "GPU type", 1, "--gres or --gpus", "Gres") [] { access: Access::Anyone, code: GRES }
        /// Whichever memory option was given, scaled to one node.
        MemoryPerNode(Megabytes, "memory per node", 1, "--mem or --mem-per-cpu", "MinMemoryNode or MinMemoryCPU") []
            { code: MEMORY }
        /// All the burst buffer that the job asks for: its own, persistent, and swap space on every node.
        BufferCapacity(Megabytes, "burst buffer", 1, "", "") [] { code: BUFFER }
        /// The partition's MaxTime.
        PartitionMaxTime(Minutes, "partition's time limit", 1, "--partition", "Partition") [FromFacts] {}
        /// The CPUs of the partition's largest node.
        PartitionCpusPerNode(Count, "CPUs on the partition's nodes", 1, "--partition", "Partition") [FromFacts] {}
        /// The time until a maintenance reservation on all nodes: 0 during one, unlimited with none ahead.
        TimeUntilMaintenance(Minutes, "time until maintenance", 1, "", "") [FromFacts] { range: 0..=UNLIMITED }
        /// The CPU-minutes left in the tightest allocation over the job; unlimited if there is none.
        CpuBalance(Minutes, "balance of CPU time", 1, "--account", "Account") [FromFacts FromUsage]
            { range: 0..=UNLIMITED, code: LIMIT }
        /// Likewise, the GPU-minutes left.
        GpuBalance(Minutes, "balance of GPU time", 1, "--account", "Account") [FromFacts FromUsage]
            { range: 0..=UNLIMITED, code: LIMIT }
        /// Likewise, the node-minutes left.
        NodeBalance(Minutes, "balance of node time", 1, "--account", "Account") [FromFacts FromUsage]
            { range: 0..=UNLIMITED, code: LIMIT }
        /// Likewise, the billing-minutes left.
        BillingBalance(Minutes, "balance of billed time", 1, "--account", "Account") [FromFacts FromUsage]
            { range: 0..=UNLIMITED, code: LIMIT }
        /// The share of its CPU-minutes that is used, in the fullest allocation over the job; no value if there is none.
        CpuUsedFraction(Fraction, "used share of the CPU allocation", 2, "--account", "Account") [FromFacts FromUsage]
            { code: LIMIT }
        /// Likewise, of GPU-minutes.
        GpuUsedFraction(Fraction, "used share of the GPU allocation", 2, "--account", "Account") [FromFacts FromUsage]
            { code: LIMIT }
        /// Likewise, of node-minutes.
        NodeUsedFraction(Fraction, "used share of the node allocation", 2, "--account", "Account") [FromFacts FromUsage]
            { code: LIMIT }
        /// Likewise, of billing-minutes.
        BillingUsedFraction(Fraction, "used share of the billing allocation", 2, "--account", "Account") [FromFacts FromUsage]
            { code: LIMIT }
        /// The owner's fair-share factor under the job's account, from 0 to 1, as sshare shows it.
        FairShare(Fraction, "fair-share factor", 1, "--account", "Account") [FromFacts FromUsage] { code: LIMIT }
    }
}
