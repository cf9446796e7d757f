"""The fields of a job, each with its type. The policy reference says what they mean.

A constant reads the job as it stands; its `asked`, `request` and `record` give the other views.
"""

from typing import Generic, TypeVar

from ._value import Megabytes, Minutes

T = TypeVar("T")


class Field(Generic[T]):
    """A field that holds a `T`. Make one for a field that has no constant, by its name in a template."""

    def __init__(self, name: str, kind: type[T]) -> None:
        self.name = name
        self._kind = kind

    @property
    def asked(self) -> "Field[T]":
        """The field as the user has asked for it, over all updates and without the policy's writes."""
        return Field(f"Asked{self.name}", self._kind)

    @property
    def request(self) -> "Field[T]":
        """The field as this very call carried it."""
        return Field(f"Request{self.name}", self._kind)

    @property
    def record(self) -> "Field[T]":
        """The field in Slurm's record of the job being updated."""
        return Field(f"Record{self.name}", self._kind)

    def count(self: "Field[str]", resource: str) -> "Field[int]":
        """How many of one resource a list such as `GRES` or `LICENSES` holds."""
        return Field(f"{self.name}[{resource}]", int)


class Writable(Field[T]):
    """A field that an extension can write as well."""


ACCOUNT = Writable("Account", str)
QOS = Writable("Qos", str)
PARTITION = Writable("Partition", str)
RESERVATION = Writable("Reservation", str)
NAME = Writable("Name", str)
COMMENT = Writable("Comment", str)
ADMIN_COMMENT = Writable("AdminComment", str)
WCKEY = Writable("Wckey", str)
MAIL_USER = Writable("MailUser", str)
WORK_DIR = Writable("WorkDir", str)
OUTPUT = Writable("Output", str)
ERROR = Writable("Error", str)
NETWORK = Writable("Network", str)
ARRAY = Writable("Array", str)
DEPENDENCY = Writable("Dependency", str)
NODES = Writable("Nodes", int)
NODES_UP_TO = Writable("NodesUpTo", int)
USE_MIN_NODES = Writable("UseMinNodes", bool)
SPREAD_JOB = Field("SpreadJob", bool)
TASKS = Writable("Tasks", int)
TASKS_PER_NODE = Writable("TasksPerNode", int)
TASKS_PER_SOCKET = Field("TasksPerSocket", int)
TASKS_PER_CORE = Field("TasksPerCore", int)
TASKS_PER_GPU = Field("TasksPerGpu", int)
CPUS_PER_TASK = Writable("CpusPerTask", int)
CPUS_PER_GPU = Writable("CpusPerGpu", int)
CPUS_AT_LEAST = Field("CpusAtLeast", int)
CPUS_PER_NODE_AT_LEAST = Field("CpusPerNodeAtLeast", int)
SOCKETS_PER_NODE = Field("SocketsPerNode", int)
CORES_PER_SOCKET = Field("CoresPerSocket", int)
THREADS_PER_CORE = Writable("ThreadsPerCore", int)
CORE_SPEC = Field("CoreSpec", int)
THREAD_SPEC = Field("ThreadSpec", int)
TIME_LIMIT = Writable("TimeLimit", Minutes)
TIME_MIN = Writable("TimeMin", Minutes)
MEMORY = Writable("Memory", Megabytes)
MEMORY_PER_CPU = Writable("MemoryPerCpu", Megabytes)
MEMORY_PER_GPU = Writable("MemoryPerGpu", Megabytes)
TMP_DISK = Writable("TmpDisk", Megabytes)
NICE = Writable("Nice", int)
SITE_FACTOR = Writable("SiteFactor", int)
DELAY_BOOT = Writable("DelayBoot", Minutes)
REBOOT = Field("Reboot", bool)
MEMORY_BINDING = Field("MemoryBinding", str)
SORT_PAGES = Writable("SortPages", bool)
DEADLINE = Writable("Deadline", int)
EXCLUSIVE = Writable("Exclusive", bool)
EXCLUSIVE_MODE = Field("ExclusiveMode", str)
OVERSUBSCRIBE = Writable("Oversubscribe", bool)
OVERCOMMIT = Field("Overcommit", bool)
REQUEUE = Writable("Requeue", bool)
HOLD = Writable("Hold", bool)
FEATURES = Writable("Features", str)
PREFER = Writable("Prefer", str)
LICENSES = Writable("Licenses", str)
GRES = Writable("Gres", str)
GRES_PER_JOB = Writable("GresPerJob", str)
GRES_PER_TASK = Field("GresPerTask", str)
GRES_PER_SOCKET = Field("GresPerSocket", str)
NODE_LIST = Writable("NodeList", str)
EXCLUDE_NODES = Writable("ExcludeNodes", str)
INTERACTIVE = Field("Interactive", bool)
ARGUMENTS = Field("Arguments", str)
ARGUMENT_COUNT = Field("ArgumentCount", int)
BURST_BUFFER = Field("BurstBuffer", bool)
JOB_BUFFER_CAPACITY = Field("JobBufferCapacity", Megabytes)
PERSISTENT_BUFFER_CAPACITY = Field("PersistentBufferCapacity", Megabytes)
BUFFER_SWAP = Field("BufferSwap", int)
BUFFER_POOL = Field("BufferPool", list[str])
USES_PERSISTENT_BUFFER = Field("UsesPersistentBuffer", bool)
DESTROYS_PERSISTENT_BUFFER = Field("DestroysPersistentBuffer", bool)
STAGES_IN = Field("StagesIn", bool)
STAGES_OUT = Field("StagesOut", bool)
SCRIPT = Field("Script", str)
USER = Field("User", str)
UID = Field("Uid", int)
GROUPS = Field("Groups", list[str])
ACCOUNT_ANCESTOR = Field("AccountAncestor", list[str])
ACTOR = Field("Actor", str)
ACTOR_IS_ADMIN = Field("ActorIsAdmin", bool)
ACTOR_IS_COORDINATOR = Field("ActorIsCoordinator", bool)
CLUSTER = Field("Cluster", str)
EVENT = Field("Event", str)
NOW = Field("Now", int)
ARCH = Field("Arch", str)
CPUS = Field("Cpus", int)
CPUS_PER_NODE = Field("CpusPerNode", int)
CPU_PER_NODE_FRACTION = Field("CpuPerNodeFraction", float)
GPUS = Field("Gpus", int)
GPUS_PER_NODE = Field("GpusPerNode", int)
GPUS_PER_JOB = Field("GpusPerJob", int)
GPU_TYPE = Field("GpuType", list[str])
MEMORY_PER_NODE = Field("MemoryPerNode", Megabytes)
BUFFER_CAPACITY = Field("BufferCapacity", Megabytes)
PARTITION_MAX_TIME = Field("PartitionMaxTime", Minutes)
PARTITION_CPUS_PER_NODE = Field("PartitionCpusPerNode", int)
TIME_UNTIL_MAINTENANCE = Field("TimeUntilMaintenance", Minutes)
CPU_BALANCE = Field("CpuBalance", Minutes)
GPU_BALANCE = Field("GpuBalance", Minutes)
NODE_BALANCE = Field("NodeBalance", Minutes)
BILLING_BALANCE = Field("BillingBalance", Minutes)
FAIR_SHARE = Field("FairShare", float)
