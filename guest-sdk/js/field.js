/**
 * @file The fields of a job, each with its kind. The policy reference says what they mean.
 *
 * A constant reads the job as it stands; its `asked`, `request` and `record` give the other views.
 */

import * as kind from "./kind.js";

/**
 * A field that holds a `T`. Make one for a field that has no constant, by its name in a template.
 * @template T
 */
export class Field {
  /**
   * @param {string} name
   * @param {kind.FieldKind<T>} kind
   */
  constructor(name, kind) {
    /** @readonly */
    this.name = name;
    /** @readonly */
    this.kind = kind;
  }

  /**
   * The field as the user has asked for it, over all updates and without the policy's writes.
   * @returns {Field<T>}
   */
  get asked() {
    return new Field(`Asked${this.name}`, this.kind);
  }

  /**
   * The field as this very call carried it.
   * @returns {Field<T>}
   */
  get request() {
    return new Field(`Request${this.name}`, this.kind);
  }

  /**
   * The field in Slurm's record of the job being updated.
   * @returns {Field<T>}
   */
  get record() {
    return new Field(`Record${this.name}`, this.kind);
  }

  /**
   * How many of one resource a list such as `GRES` or `LICENSES` holds.
   * @param {string} resource
   * @returns {Field<number>}
   */
  count(resource) {
    return new Field(`${this.name}[${resource}]`, kind.count);
  }
}

/**
 * A field that an extension can write as well.
 * @template T
 * @extends {Field<T>}
 */
export class Writable extends Field {
  /** @readonly */
  writable = true;
}

export const ACCOUNT = new Writable("Account", kind.text);
export const QOS = new Writable("Qos", kind.text);
export const PARTITION = new Writable("Partition", kind.text);
export const RESERVATION = new Writable("Reservation", kind.text);
export const NAME = new Writable("Name", kind.text);
export const COMMENT = new Writable("Comment", kind.text);
export const ADMIN_COMMENT = new Writable("AdminComment", kind.text);
export const WCKEY = new Writable("Wckey", kind.text);
export const MAIL_USER = new Writable("MailUser", kind.text);
export const MAIL_TYPE = new Writable("MailType", kind.names);
export const WORK_DIR = new Writable("WorkDir", kind.text);
export const OUTPUT = new Writable("Output", kind.text);
export const ERROR = new Writable("Error", kind.text);
export const INPUT = new Writable("Input", kind.text);
export const OPEN_MODE = new Writable("OpenMode", kind.text);
export const NETWORK = new Writable("Network", kind.text);
export const ARRAY = new Writable("Array", kind.text);
export const ARRAY_THROTTLE = new Writable("ArrayThrottle", kind.count);
export const DEPENDENCY = new Writable("Dependency", kind.text);
export const KILL_ON_INVALID_DEP = new Writable("KillOnInvalidDep", kind.flag);
export const NODES = new Writable("Nodes", kind.count);
export const NODES_UP_TO = new Writable("NodesUpTo", kind.count);
export const USE_MIN_NODES = new Writable("UseMinNodes", kind.flag);
export const SPREAD_JOB = new Writable("SpreadJob", kind.flag);
export const TASKS = new Writable("Tasks", kind.count);
export const TASKS_PER_NODE = new Writable("TasksPerNode", kind.count);
export const TASKS_PER_SOCKET = new Writable("TasksPerSocket", kind.count);
export const TASKS_PER_CORE = new Writable("TasksPerCore", kind.count);
export const TASKS_PER_GPU = new Writable("TasksPerGpu", kind.count);
export const CPUS_PER_TASK = new Writable("CpusPerTask", kind.count);
export const CPUS_PER_GPU = new Writable("CpusPerGpu", kind.count);
export const CPUS_AT_LEAST = new Field("CpusAtLeast", kind.count);
export const CPUS_PER_NODE_AT_LEAST = new Writable("CpusPerNodeAtLeast", kind.count);
export const SOCKETS_PER_NODE = new Writable("SocketsPerNode", kind.count);
export const CORES_PER_SOCKET = new Writable("CoresPerSocket", kind.count);
export const THREADS_PER_CORE = new Writable("ThreadsPerCore", kind.count);
export const CORE_SPEC = new Writable("CoreSpec", kind.count);
export const THREAD_SPEC = new Writable("ThreadSpec", kind.count);
export const TIME_LIMIT = new Writable("TimeLimit", kind.minutes);
export const TIME_MIN = new Writable("TimeMin", kind.minutes);
export const MEMORY = new Writable("Memory", kind.megabytes);
export const MEMORY_PER_CPU = new Writable("MemoryPerCpu", kind.megabytes);
export const MEMORY_PER_GPU = new Writable("MemoryPerGpu", kind.megabytes);
export const TMP_DISK = new Writable("TmpDisk", kind.megabytes);
export const NICE = new Writable("Nice", kind.count);
export const SITE_FACTOR = new Writable("SiteFactor", kind.count);
export const DELAY_BOOT = new Writable("DelayBoot", kind.minutes);
export const REBOOT = new Writable("Reboot", kind.flag);
export const MEMORY_BINDING = new Field("MemoryBinding", kind.text);
export const SORT_PAGES = new Writable("SortPages", kind.flag);
export const DEADLINE = new Writable("Deadline", kind.count);
export const BEGIN = new Writable("Begin", kind.count);
export const IMMEDIATE = new Field("Immediate", kind.flag);
export const SIGNAL = new Writable("Signal", kind.text);
export const NO_KILL = new Writable("NoKill", kind.flag);
export const OOM_KILL_STEP = new Writable("OomKillStep", kind.flag);
export const WAIT_ALL_NODES = new Writable("WaitAllNodes", kind.flag);
export const EXCLUSIVE = new Writable("Exclusive", kind.flag);
export const EXCLUSIVE_MODE = new Writable("ExclusiveMode", kind.text);
export const OVERSUBSCRIBE = new Writable("Oversubscribe", kind.flag);
export const OVERCOMMIT = new Writable("Overcommit", kind.flag);
export const REQUEUE = new Writable("Requeue", kind.flag);
export const HOLD = new Writable("Hold", kind.flag);
export const FEATURES = new Writable("Features", kind.text);
export const PREFER = new Writable("Prefer", kind.text);
export const BATCH_FEATURES = new Writable("BatchFeatures", kind.text);
export const EXTRA = new Writable("Extra", kind.text);
export const LICENSES = new Writable("Licenses", kind.text);
export const GRES = new Writable("Gres", kind.text);
export const GRES_PER_JOB = new Writable("GresPerJob", kind.text);
export const GRES_PER_TASK = new Writable("GresPerTask", kind.text);
export const GRES_PER_SOCKET = new Writable("GresPerSocket", kind.text);
export const GRES_FLAGS = new Writable("GresFlags", kind.names);
export const TRES_BIND = new Writable("TresBind", kind.text);
export const TRES_FREQ = new Writable("TresFreq", kind.text);
export const NODE_LIST = new Writable("NodeList", kind.text);
export const EXCLUDE_NODES = new Writable("ExcludeNodes", kind.text);
export const CONTIGUOUS = new Writable("Contiguous", kind.flag);
export const SWITCHES = new Writable("Switches", kind.count);
export const SWITCH_WAIT = new Writable("SwitchWait", kind.minutes);
export const SEGMENT = new Writable("Segment", kind.count);
export const SPREAD_SEGMENTS = new Writable("SpreadSegments", kind.flag);
export const CONSOLIDATE_SEGMENTS = new Writable("ConsolidateSegments", kind.flag);
export const DISTRIBUTION = new Writable("Distribution", kind.text);
export const CPU_FREQ = new Writable("CpuFreq", kind.text);
export const MEMORY_UPDATE = new Writable("MemoryUpdate", kind.text);
export const RESV_PORTS = new Writable("ResvPorts", kind.count);
export const STEP_MANAGER = new Writable("StepManager", kind.flag);
export const CONTAINER = new Writable("Container", kind.text);
export const CONTAINER_ID = new Writable("ContainerId", kind.text);
export const CONTAINER_TYPE = new Writable("ContainerType", kind.text);
export const MCS_LABEL = new Writable("McsLabel", kind.text);
export const WANTED_CONTEXT = new Field("WantedContext", kind.text);
export const SELINUX_CONTEXT = new Writable("SelinuxContext", kind.text);
export const ACCTG_FREQ = new Writable("AcctgFreq", kind.text);
export const PROFILE = new Writable("Profile", kind.names);
export const CLUSTERS = new Writable("Clusters", kind.names);
export const CLUSTER_FEATURES = new Writable("ClusterFeatures", kind.text);
export const X11 = new Field("X11", kind.text);
export const EXTERNAL = new Field("External", kind.flag);
export const SUBMIT_HOST = new Field("SubmitHost", kind.text);
export const CRON = new Field("Cron", kind.flag);
export const COMPONENT = new Field("Component", kind.count);
export const INTERACTIVE = new Field("Interactive", kind.flag);
export const ARGUMENTS = new Field("Arguments", kind.text);
export const ARGUMENT_COUNT = new Field("ArgumentCount", kind.count);
export const BURST_BUFFER = new Field("BurstBuffer", kind.flag);
export const JOB_BUFFER_CAPACITY = new Field("JobBufferCapacity", kind.megabytes);
export const PERSISTENT_BUFFER_CAPACITY = new Field("PersistentBufferCapacity", kind.megabytes);
export const BUFFER_SWAP = new Field("BufferSwap", kind.count);
export const BUFFER_POOL = new Field("BufferPool", kind.names);
export const USES_PERSISTENT_BUFFER = new Field("UsesPersistentBuffer", kind.flag);
export const DESTROYS_PERSISTENT_BUFFER = new Field("DestroysPersistentBuffer", kind.flag);
export const STAGES_IN = new Field("StagesIn", kind.flag);
export const STAGES_OUT = new Field("StagesOut", kind.flag);
export const SCRIPT = new Field("Script", kind.text);
export const USER = new Field("User", kind.text);
export const UID = new Field("Uid", kind.count);
export const GROUPS = new Field("Groups", kind.names);
export const ACCOUNT_ANCESTOR = new Field("AccountAncestor", kind.names);
export const ACTOR = new Field("Actor", kind.text);
export const ACTOR_IS_ADMIN = new Field("ActorIsAdmin", kind.flag);
export const ACTOR_IS_COORDINATOR = new Field("ActorIsCoordinator", kind.flag);
export const CLUSTER = new Field("Cluster", kind.text);
export const EVENT = new Field("Event", kind.text);
export const NOW = new Field("Now", kind.count);
export const WEEKDAY = new Field("Weekday", kind.text);
export const TIME_OF_DAY = new Field("TimeOfDay", kind.count);
export const ARRAY_TASKS = new Field("ArrayTasks", kind.count);
export const ARCH = new Field("Arch", kind.text);
export const CPUS = new Field("Cpus", kind.count);
export const CPUS_PER_NODE = new Field("CpusPerNode", kind.count);
export const CPU_PER_NODE_FRACTION = new Field("CpuPerNodeFraction", kind.fraction);
export const GPUS = new Field("Gpus", kind.count);
export const GPUS_PER_NODE = new Field("GpusPerNode", kind.count);
export const GPUS_PER_JOB = new Field("GpusPerJob", kind.count);
export const GPU_TYPE = new Field("GpuType", kind.names);
export const MEMORY_PER_NODE = new Field("MemoryPerNode", kind.megabytes);
export const BUFFER_CAPACITY = new Field("BufferCapacity", kind.megabytes);
export const PARTITION_MAX_TIME = new Field("PartitionMaxTime", kind.minutes);
export const PARTITION_CPUS_PER_NODE = new Field("PartitionCpusPerNode", kind.count);
export const TIME_UNTIL_MAINTENANCE = new Field("TimeUntilMaintenance", kind.minutes);
export const CPU_BALANCE = new Field("CpuBalance", kind.minutes);
export const GPU_BALANCE = new Field("GpuBalance", kind.minutes);
export const NODE_BALANCE = new Field("NodeBalance", kind.minutes);
export const BILLING_BALANCE = new Field("BillingBalance", kind.minutes);
export const CPU_USED_FRACTION = new Field("CpuUsedFraction", kind.fraction);
export const GPU_USED_FRACTION = new Field("GpuUsedFraction", kind.fraction);
export const NODE_USED_FRACTION = new Field("NodeUsedFraction", kind.fraction);
export const BILLING_USED_FRACTION = new Field("BillingUsedFraction", kind.fraction);
export const FAIR_SHARE = new Field("FairShare", kind.fraction);
export const FACTS = new Field("Facts", kind.text);
