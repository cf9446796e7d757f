//! The C ABI between the adapter and this library. It mirrors `adapter/jobweir.h`, which documents it.
//!
//! `layout.rs` holds the two equal.

use std::ffi::{c_char, c_void};

pub const VERSION: u32 = 11;

const TRES_COUNT: usize = 5;
const LIMIT_COUNT: usize = 9;
const FLAG_COUNT: usize = 5;

pub const UNSET: u32 = 0;
pub const NUMBER: u32 = 1;
pub const FLAG: u32 = 2;
pub const TEXT: u32 = 3;
pub const UNSIGNED: u32 = 4;
pub const TEXTS: u32 = 5;
pub const MEMBERS: u32 = 6;

pub const ANYONE: u32 = u32::MAX;

/// How much a log line matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Level {
    Error,
    Info,
}

/// Whether slurmctld is at work on any request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
#[allow(dead_code, reason = "the adapter makes them")]
pub enum Activity {
    Idle,
    Busy,
    Stopping,
}

pub const SHARE_EXCLUSIVE: u32 = 1;
pub const SHARE_YES: u32 = 2;
pub const SHARE_FORCE: u32 = 3;

pub const ACCEPT: u32 = 0;
pub const REFUSE: u32 = 1;
pub const RETRY: u32 = 2;
pub const LOADING: u32 = 3;
pub const NO_POLICY: u32 = 4;
pub const ABANDON: u32 = 5;

#[repr(C)]
pub struct Value {
    pub kind: u32,
    pub number: i64,
    pub text: *const c_char,
    pub more: [u32; 2],
}

#[repr(C)]
pub struct Member {
    pub kind: u32,
    pub number: i64,
    pub text: *const c_char,
    pub texts: *const *const c_char,
}

#[repr(C)]
pub struct Job {
    pub values: *const Value,
    pub argv: *const *const c_char,
    pub argc: u32,
    pub batch: bool,
}

#[repr(C)]
pub struct Sender {
    pub submit_line: *const c_char,
    pub owner: u32,
    pub session: u32,
    pub component: u32,
}

#[repr(C)]
pub struct NewJob {
    pub job: *const Job,
    pub sender: Sender,
    pub submitted: i64,
    pub id: u32,
}

#[repr(C)]
pub struct Call {
    pub context: *mut c_void,
    pub request: *const Job,
    pub record: *const Job,
    pub environment: *const *const c_char,
    pub spank_environment: *const *const c_char,
    pub owner_name: *const c_char,
    pub groups: *const *const c_char,
    pub origin: u64,
    pub sender: Sender,
    pub group_count: u32,
    pub environment_size: u32,
    pub spank_environment_size: u32,
    pub job_id: u32,
    pub array_id: u32,
    pub owner: u32,
    pub actor: u32,
    pub caller: u32,
    pub owner_is_admin: bool,
    pub actor_is_admin: bool,
    pub started: bool,
    pub continues: bool,
    pub one_of_several: bool,
    pub observing: bool,
}

#[derive(Clone, Copy, Hash)]
#[repr(C)]
pub struct Sizes {
    pub def_mem_per_cpu: i64,
    pub def_mem_per_node: i64,
    pub def_mem_per_gpu: i64,
    pub def_cpu_per_gpu: i64,
    pub max_mem_per_cpu: i64,
    pub max_mem_per_node: i64,
    pub parameters: u32,
}

#[repr(C)]
pub struct Select {
    pub plugin: *const c_char,
    pub sizes: Sizes,
    pub allow_spec_resources_usage: bool,
}

#[repr(C)]
pub struct Node {
    pub name: *const c_char,
    pub features: *const c_char,
    pub gres: *const c_char,
    pub partitions: *const *const c_char,
    pub memory: i64,
    pub partition_count: u32,
    pub cpus: u32,
    pub usable_cpus: u32,
    pub sockets: u32,
    pub cores_per_socket: u32,
    pub threads_per_core: u32,
}

#[repr(C)]
pub struct Partition {
    pub name: *const c_char,
    pub max_time: i64,
    pub default_time: i64,
    pub qos: *const c_char,
    pub weights: [f64; TRES_COUNT],
    pub alternate: *const c_char,
    pub min_nodes: i64,
    pub max_nodes: i64,
    pub max_cpus_per_node: i64,
    pub max_cpus_per_socket: i64,
    pub sizes: Sizes,
    pub over_subscribe: u32,
    pub cpus_per_node: u32,
    pub closed: bool,
    pub is_default: bool,
    pub has_weights: bool,
    pub max_tres: bool,
}

#[repr(C)]
pub struct Qos {
    pub name: *const c_char,
    pub max_wall: i64,
    pub limits: [[i64; TRES_COUNT]; LIMIT_COUNT],
    pub usage_factor: f64,
    pub id: u32,
    pub flags: [bool; FLAG_COUNT],
}

#[repr(C)]
pub struct Reservation {
    pub name: *const c_char,
    pub partition: *const c_char,
    pub start: i64,
    pub end: i64,
    pub maintenance: bool,
    pub magnetic: bool,
}

#[repr(C)]
pub struct Association {
    pub account: *const c_char,
    pub partition: *const c_char,
    pub id: u32,
    pub parent_id: u32,
    pub uid: u32,
    pub default_qos_id: u32,
    pub is_user: bool,
}

#[repr(C)]
pub struct AssociationUsage {
    pub account: *const c_char,
    pub granted: [i64; TRES_COUNT],
    pub used: [i64; TRES_COUNT],
    pub fair_share: f64,
    pub qos: *const u32,
    pub qos_count: u32,
}

#[repr(C)]
pub struct JobLimit {
    pub qos: *const c_char,
    pub account: *const c_char,
    pub partition: *const c_char,
    pub name: u32,
    pub limit: u32,
    pub used: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Queued {
    pub submitted: i64,
    pub id: u32,
    pub array_id: u32,
    pub owner: u32,
    pub tasks: u32,
    pub pending: bool,
    pub finished: bool,
    pub requeued: bool,
}

#[repr(C)]
pub struct User {
    pub name: *const c_char,
    pub default_account: *const c_char,
    pub coordinates: *const *const c_char,
    pub coordinates_count: u32,
}

#[repr(C)]
pub struct Code {
    pub name: *const c_char,
    pub number: i32,
}

pub type Visit<Fact> = unsafe extern "C" fn(sink: *mut c_void, fact: *const Fact);

#[repr(C)]
pub struct Host {
    pub policy_path: *const c_char,
    pub state_path: *const c_char,
    pub log_path: *const c_char,
    pub parameters: *const c_char,
    pub cluster_name: *const c_char,
    pub fields: *const *const c_char,
    pub codes: *const Code,
    pub field_count: u32,
    pub code_count: u32,
    pub release_year: u8,
    pub release_month: u8,
    pub observing: bool,

    pub log: unsafe extern "C" fn(Level, *const c_char),
    pub new_jobs: unsafe extern "C" fn(i64, Visit<NewJob>, *mut c_void) -> Activity,

    pub partitions: unsafe extern "C" fn(bool, Visit<Partition>, *mut c_void),
    pub qos: unsafe extern "C" fn(bool, Visit<Qos>, *mut c_void),
    pub reservations: unsafe extern "C" fn(Visit<Reservation>, *mut c_void),
    pub select: unsafe extern "C" fn(Visit<Select>, *mut c_void),
    pub nodes: unsafe extern "C" fn(Visit<Node>, *mut c_void),
    pub nodes_digest: unsafe extern "C" fn() -> u64,
    pub associations: unsafe extern "C" fn(Visit<Association>, *mut c_void),
    pub association: unsafe extern "C" fn(u32, Visit<Association>, *mut c_void),
    pub association_count: unsafe extern "C" fn() -> u32,
    pub usage: unsafe extern "C" fn(u32, Visit<AssociationUsage>, *mut c_void),
    pub enforced: unsafe extern "C" fn() -> u32,
    pub user: unsafe extern "C" fn(u32, bool, Visit<User>, *mut c_void),
    pub job_limits: unsafe extern "C" fn(u32, *const u32, u32, Visit<JobLimit>, *mut c_void),
    pub jobs: unsafe extern "C" fn(u32, Visit<Queued>, *mut c_void),
    pub job: unsafe extern "C" fn(u32, Visit<Queued>, *mut c_void),
    pub record: unsafe extern "C" fn(u32, Visit<Job>, *mut c_void),
    pub job_count: unsafe extern "C" fn() -> u32,
    pub min_job_age: unsafe extern "C" fn() -> u32,
    pub jobs_submitted: unsafe extern "C" fn() -> u32,
    pub is_alone: unsafe extern "C" fn() -> bool,
    pub restore_throttle: unsafe extern "C" fn(*mut c_void, i64),
    pub set_variable: unsafe extern "C" fn(*mut c_void, *const c_char, *const c_char),
    pub write: unsafe extern "C" fn(*mut c_void, u32, *const Value),
    pub annotate_record: unsafe extern "C" fn(*mut c_void, *const c_char),
    pub changes: unsafe extern "C" fn(*mut c_void, u32),
    pub tell: unsafe extern "C" fn(*mut c_void, *const c_char),

    pub member:
        unsafe extern "C" fn(*mut c_void, u32, *const c_char, *const c_char, Visit<Member>, *mut c_void),
    pub keys: unsafe extern "C" fn(*mut c_void, u32, Visit<Member>, *mut c_void),
    pub write_member: unsafe extern "C" fn(*mut c_void, u32, *const c_char, *const Member),
    pub keep_raw: unsafe extern "C" fn(*mut c_void),
}

// SAFETY: the adapter never changes a host after handing it over, and what it points to is never freed.
unsafe impl Sync for Host {}
