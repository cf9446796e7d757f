//! The fields of a job, each with its type. The policy reference says what they mean.
//!
//! A constant reads the job as it stands; [`Field::asked`], [`Field::request`] and [`Field::record`] give
//! the other views.

use std::borrow::Cow;
use std::marker::PhantomData;

use crate::{Megabytes, Millionths, Minutes, Names};

/// A field that holds a `T`.
#[derive(Debug)]
pub struct Field<T, Access = ReadOnly> {
    name: Cow<'static, str>,
    types: PhantomData<(T, Access)>,
}

/// Marks a field that an extension can only read.
#[derive(Debug)]
pub enum ReadOnly {}

/// Marks a field that an extension can write as well.
#[derive(Debug)]
pub enum Writable {}

impl<T> Field<T> {
    /// A field that has no constant here, by the name that it has in a policy's template.
    pub fn named(name: impl Into<Cow<'static, str>>) -> Self {
        Self { name: name.into(), types: PhantomData }
    }
}

impl<T, Access> Field<T, Access> {
    /// Its name in a policy.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The field as the user has asked for it, over all updates and without the policy's writes.
    pub fn asked(&self) -> Field<T> {
        Field::named(["Asked", self.name()].concat())
    }

    /// The field as this very call carried it.
    pub fn request(&self) -> Field<T> {
        Field::named(["Request", self.name()].concat())
    }

    /// The field in Slurm's record of the job being updated.
    pub fn record(&self) -> Field<T> {
        Field::named(["Record", self.name()].concat())
    }
}

impl<Access> Field<String, Access> {
    /// How many of one resource a list such as [`GRES`] or [`LICENSES`] holds.
    pub fn count(&self, resource: &str) -> Field<i64> {
        Field::named([self.name(), "[", resource, "]"].concat())
    }
}

macro_rules! fields {
    ($($constant:ident: $access:ident $type:ty = $name:literal;)*) => {
        $(
            #[doc = concat!("`", $name, "`.")]
            pub const $constant: Field<$type, $access> = Field { name: Cow::Borrowed($name), types: PhantomData };
        )*

        /// The name, kind and access of each constant.
        #[cfg(not(target_family = "wasm"))]
        pub(crate) const ALL: &[(&str, &str, &str)] = &[$(($name, <$type as crate::Kind>::NAME, stringify!($access))),*];
    };
}

fields! {
    ACCOUNT: Writable String = "Account";
    QOS: Writable String = "Qos";
    PARTITION: Writable String = "Partition";
    RESERVATION: Writable String = "Reservation";
    NAME: Writable String = "Name";
    COMMENT: Writable String = "Comment";
    ADMIN_COMMENT: Writable String = "AdminComment";
    WCKEY: Writable String = "Wckey";
    MAIL_USER: Writable String = "MailUser";
    MAIL_TYPE: Writable Names = "MailType";
    WORK_DIR: Writable String = "WorkDir";
    OUTPUT: Writable String = "Output";
    ERROR: Writable String = "Error";
    INPUT: Writable String = "Input";
    OPEN_MODE: Writable String = "OpenMode";
    NETWORK: Writable String = "Network";
    ARRAY: Writable String = "Array";
    ARRAY_THROTTLE: Writable i64 = "ArrayThrottle";
    DEPENDENCY: Writable String = "Dependency";
    KILL_ON_INVALID_DEP: Writable bool = "KillOnInvalidDep";
    NODES: Writable i64 = "Nodes";
    NODES_UP_TO: Writable i64 = "NodesUpTo";
    USE_MIN_NODES: Writable bool = "UseMinNodes";
    SPREAD_JOB: Writable bool = "SpreadJob";
    TASKS: Writable i64 = "Tasks";
    TASKS_PER_NODE: Writable i64 = "TasksPerNode";
    TASKS_PER_SOCKET: Writable i64 = "TasksPerSocket";
    TASKS_PER_CORE: Writable i64 = "TasksPerCore";
    TASKS_PER_GPU: Writable i64 = "TasksPerGpu";
    CPUS_PER_TASK: Writable i64 = "CpusPerTask";
    CPUS_PER_GPU: Writable i64 = "CpusPerGpu";
    CPUS_AT_LEAST: ReadOnly i64 = "CpusAtLeast";
    CPUS_PER_NODE_AT_LEAST: Writable i64 = "CpusPerNodeAtLeast";
    SOCKETS_PER_NODE: Writable i64 = "SocketsPerNode";
    CORES_PER_SOCKET: Writable i64 = "CoresPerSocket";
    THREADS_PER_CORE: Writable i64 = "ThreadsPerCore";
    CORE_SPEC: Writable i64 = "CoreSpec";
    THREAD_SPEC: Writable i64 = "ThreadSpec";
    TIME_LIMIT: Writable Minutes = "TimeLimit";
    TIME_MIN: Writable Minutes = "TimeMin";
    MEMORY: Writable Megabytes = "Memory";
    MEMORY_PER_CPU: Writable Megabytes = "MemoryPerCpu";
    MEMORY_PER_GPU: Writable Megabytes = "MemoryPerGpu";
    TMP_DISK: Writable Megabytes = "TmpDisk";
    NICE: Writable i64 = "Nice";
    SITE_FACTOR: Writable i64 = "SiteFactor";
    DELAY_BOOT: Writable Minutes = "DelayBoot";
    REBOOT: Writable bool = "Reboot";
    MEMORY_BINDING: ReadOnly String = "MemoryBinding";
    SORT_PAGES: Writable bool = "SortPages";
    DEADLINE: Writable i64 = "Deadline";
    BEGIN: Writable i64 = "Begin";
    IMMEDIATE: ReadOnly bool = "Immediate";
    SIGNAL: Writable String = "Signal";
    NO_KILL: Writable bool = "NoKill";
    OOM_KILL_STEP: Writable bool = "OomKillStep";
    WAIT_ALL_NODES: Writable bool = "WaitAllNodes";
    EXCLUSIVE: Writable bool = "Exclusive";
    EXCLUSIVE_MODE: Writable String = "ExclusiveMode";
    OVERSUBSCRIBE: Writable bool = "Oversubscribe";
    OVERCOMMIT: Writable bool = "Overcommit";
    REQUEUE: Writable bool = "Requeue";
    HOLD: Writable bool = "Hold";
    FEATURES: Writable String = "Features";
    PREFER: Writable String = "Prefer";
    BATCH_FEATURES: Writable String = "BatchFeatures";
    EXTRA: Writable String = "Extra";
    LICENSES: Writable String = "Licenses";
    GRES: Writable String = "Gres";
    GRES_PER_JOB: Writable String = "GresPerJob";
    GRES_PER_TASK: Writable String = "GresPerTask";
    GRES_PER_SOCKET: Writable String = "GresPerSocket";
    GRES_FLAGS: Writable Names = "GresFlags";
    TRES_BIND: Writable String = "TresBind";
    TRES_FREQ: Writable String = "TresFreq";
    NODE_LIST: Writable String = "NodeList";
    EXCLUDE_NODES: Writable String = "ExcludeNodes";
    CONTIGUOUS: Writable bool = "Contiguous";
    SWITCHES: Writable i64 = "Switches";
    SWITCH_WAIT: Writable Minutes = "SwitchWait";
    SEGMENT: Writable i64 = "Segment";
    SPREAD_SEGMENTS: Writable bool = "SpreadSegments";
    CONSOLIDATE_SEGMENTS: Writable bool = "ConsolidateSegments";
    DISTRIBUTION: Writable String = "Distribution";
    CPU_FREQ: Writable String = "CpuFreq";
    MEMORY_UPDATE: Writable String = "MemoryUpdate";
    RESV_PORTS: Writable i64 = "ResvPorts";
    STEP_MANAGER: Writable bool = "StepManager";
    CONTAINER: Writable String = "Container";
    CONTAINER_ID: Writable String = "ContainerId";
    CONTAINER_TYPE: Writable String = "ContainerType";
    MCS_LABEL: Writable String = "McsLabel";
    WANTED_CONTEXT: ReadOnly String = "WantedContext";
    SELINUX_CONTEXT: Writable String = "SelinuxContext";
    ACCTG_FREQ: Writable String = "AcctgFreq";
    PROFILE: Writable Names = "Profile";
    CLUSTERS: Writable Names = "Clusters";
    CLUSTER_FEATURES: Writable String = "ClusterFeatures";
    X11: ReadOnly String = "X11";
    EXTERNAL: ReadOnly bool = "External";
    SUBMIT_HOST: ReadOnly String = "SubmitHost";
    CRON: ReadOnly bool = "Cron";
    COMPONENT: ReadOnly i64 = "Component";
    INTERACTIVE: ReadOnly bool = "Interactive";
    ARGUMENTS: ReadOnly String = "Arguments";
    ARGUMENT_COUNT: ReadOnly i64 = "ArgumentCount";
    BURST_BUFFER: ReadOnly bool = "BurstBuffer";
    JOB_BUFFER_CAPACITY: ReadOnly Megabytes = "JobBufferCapacity";
    PERSISTENT_BUFFER_CAPACITY: ReadOnly Megabytes = "PersistentBufferCapacity";
    BUFFER_SWAP: ReadOnly i64 = "BufferSwap";
    BUFFER_POOL: ReadOnly Names = "BufferPool";
    USES_PERSISTENT_BUFFER: ReadOnly bool = "UsesPersistentBuffer";
    DESTROYS_PERSISTENT_BUFFER: ReadOnly bool = "DestroysPersistentBuffer";
    STAGES_IN: ReadOnly bool = "StagesIn";
    STAGES_OUT: ReadOnly bool = "StagesOut";
    SCRIPT: ReadOnly String = "Script";
    USER: ReadOnly String = "User";
    UID: ReadOnly i64 = "Uid";
    GROUPS: ReadOnly Names = "Groups";
    ACCOUNT_ANCESTOR: ReadOnly Names = "AccountAncestor";
    ACTOR: ReadOnly String = "Actor";
    ACTOR_IS_ADMIN: ReadOnly bool = "ActorIsAdmin";
    ACTOR_IS_COORDINATOR: ReadOnly bool = "ActorIsCoordinator";
    CLUSTER: ReadOnly String = "Cluster";
    EVENT: ReadOnly String = "Event";
    NOW: ReadOnly i64 = "Now";
    WEEKDAY: ReadOnly String = "Weekday";
    TIME_OF_DAY: ReadOnly i64 = "TimeOfDay";
    ARRAY_TASKS: ReadOnly i64 = "ArrayTasks";
    ARCH: ReadOnly String = "Arch";
    CPUS: ReadOnly i64 = "Cpus";
    CPUS_PER_NODE: ReadOnly i64 = "CpusPerNode";
    CPU_PER_NODE_FRACTION: ReadOnly Millionths = "CpuPerNodeFraction";
    GPUS: ReadOnly i64 = "Gpus";
    GPUS_PER_NODE: ReadOnly i64 = "GpusPerNode";
    GPUS_PER_JOB: ReadOnly i64 = "GpusPerJob";
    GPU_TYPE: ReadOnly Names = "GpuType";
    MEMORY_PER_NODE: ReadOnly Megabytes = "MemoryPerNode";
    BUFFER_CAPACITY: ReadOnly Megabytes = "BufferCapacity";
    PARTITION_MAX_TIME: ReadOnly Minutes = "PartitionMaxTime";
    PARTITION_CPUS_PER_NODE: ReadOnly i64 = "PartitionCpusPerNode";
    TIME_UNTIL_MAINTENANCE: ReadOnly Minutes = "TimeUntilMaintenance";
    CPU_BALANCE: ReadOnly Minutes = "CpuBalance";
    GPU_BALANCE: ReadOnly Minutes = "GpuBalance";
    NODE_BALANCE: ReadOnly Minutes = "NodeBalance";
    BILLING_BALANCE: ReadOnly Minutes = "BillingBalance";
    CPU_USED_FRACTION: ReadOnly Millionths = "CpuUsedFraction";
    GPU_USED_FRACTION: ReadOnly Millionths = "GpuUsedFraction";
    NODE_USED_FRACTION: ReadOnly Millionths = "NodeUsedFraction";
    BILLING_USED_FRACTION: ReadOnly Millionths = "BillingUsedFraction";
    FAIR_SHARE: ReadOnly Millionths = "FairShare";
    FACTS: ReadOnly String = "Facts";
}
