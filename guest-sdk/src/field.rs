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
    FACTS: ReadOnly String = "Facts";
    QOS: Writable String = "Qos";
    PARTITION: Writable String = "Partition";
    RESERVATION: Writable String = "Reservation";
    NAME: Writable String = "Name";
    COMMENT: Writable String = "Comment";
    ADMIN_COMMENT: Writable String = "AdminComment";
    WCKEY: Writable String = "Wckey";
    MAIL_USER: Writable String = "MailUser";
    WORK_DIR: Writable String = "WorkDir";
    OUTPUT: Writable String = "Output";
    ERROR: Writable String = "Error";
    NETWORK: Writable String = "Network";
    ARRAY: Writable String = "Array";
    DEPENDENCY: Writable String = "Dependency";
    NODES: Writable i64 = "Nodes";
    NODES_UP_TO: Writable i64 = "NodesUpTo";
    USE_MIN_NODES: Writable bool = "UseMinNodes";
    SPREAD_JOB: ReadOnly bool = "SpreadJob";
    TASKS: Writable i64 = "Tasks";
    TASKS_PER_NODE: Writable i64 = "TasksPerNode";
    TASKS_PER_SOCKET: ReadOnly i64 = "TasksPerSocket";
    TASKS_PER_CORE: ReadOnly i64 = "TasksPerCore";
    TASKS_PER_GPU: ReadOnly i64 = "TasksPerGpu";
    CPUS_PER_TASK: Writable i64 = "CpusPerTask";
    CPUS_PER_GPU: Writable i64 = "CpusPerGpu";
    CPUS_AT_LEAST: ReadOnly i64 = "CpusAtLeast";
    CPUS_PER_NODE_AT_LEAST: ReadOnly i64 = "CpusPerNodeAtLeast";
    SOCKETS_PER_NODE: ReadOnly i64 = "SocketsPerNode";
    CORES_PER_SOCKET: ReadOnly i64 = "CoresPerSocket";
    THREADS_PER_CORE: Writable i64 = "ThreadsPerCore";
    CORE_SPEC: ReadOnly i64 = "CoreSpec";
    THREAD_SPEC: ReadOnly i64 = "ThreadSpec";
    TIME_LIMIT: Writable Minutes = "TimeLimit";
    TIME_MIN: Writable Minutes = "TimeMin";
    MEMORY: Writable Megabytes = "Memory";
    MEMORY_PER_CPU: Writable Megabytes = "MemoryPerCpu";
    MEMORY_PER_GPU: Writable Megabytes = "MemoryPerGpu";
    TMP_DISK: Writable Megabytes = "TmpDisk";
    NICE: Writable i64 = "Nice";
    SITE_FACTOR: Writable i64 = "SiteFactor";
    DELAY_BOOT: Writable Minutes = "DelayBoot";
    REBOOT: ReadOnly bool = "Reboot";
    MEMORY_BINDING: ReadOnly String = "MemoryBinding";
    SORT_PAGES: Writable bool = "SortPages";
    DEADLINE: Writable i64 = "Deadline";
    EXCLUSIVE: Writable bool = "Exclusive";
    EXCLUSIVE_MODE: ReadOnly String = "ExclusiveMode";
    OVERSUBSCRIBE: Writable bool = "Oversubscribe";
    OVERCOMMIT: ReadOnly bool = "Overcommit";
    REQUEUE: Writable bool = "Requeue";
    HOLD: Writable bool = "Hold";
    FEATURES: Writable String = "Features";
    PREFER: Writable String = "Prefer";
    LICENSES: Writable String = "Licenses";
    GRES: Writable String = "Gres";
    GRES_PER_JOB: Writable String = "GresPerJob";
    GRES_PER_TASK: ReadOnly String = "GresPerTask";
    GRES_PER_SOCKET: ReadOnly String = "GresPerSocket";
    NODE_LIST: Writable String = "NodeList";
    EXCLUDE_NODES: Writable String = "ExcludeNodes";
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
    FAIR_SHARE: ReadOnly Millionths = "FairShare";
}
