//! Every member of `job_desc`, in each release. `environment` is an object of its own.

use super::view::View::{self, *};
use crate::{Field, Release};

#[derive(Clone, Copy, Debug)]
pub(super) struct Row {
    pub(super) name: &'static str,
    pub(super) slot: &'static str,
    pub(super) view: View,
    /// The field that it is derived from, and that a write to it changes.
    pub(super) field: Option<Field>,
    pub(super) is_writable: bool,
    /// Whether it is 0, and not a sentinel, when nothing has set it.
    pub(super) is_zero: bool,
    since: Release,
    /// The first release without it.
    until: Release,
    /// The first release in which a script can read it as well as write it.
    readable_since: Release,
}

const fn member(name: &'static str, view: View) -> Row {
    let (since, until) = (Release::new(0, 0), Release::new(u8::MAX, 0));
    Row {
        name,
        slot: name,
        view,
        field: None,
        is_writable: true,
        is_zero: false,
        since,
        until,
        readable_since: since,
    }
}

impl Row {
    const fn of(self, field: Field) -> Self {
        Self { field: Some(field), ..self }
    }

    const fn within(self, slot: &'static str) -> Self {
        Self { slot, ..self }
    }

    const fn read_only(self) -> Self {
        Self { is_writable: false, ..self }
    }

    const fn zero(self) -> Self {
        Self { is_zero: true, ..self }
    }

    const fn since(self, year: u8, month: u8) -> Self {
        Self { since: Release::new(year, month), ..self }
    }

    const fn until(self, year: u8, month: u8) -> Self {
        Self { until: Release::new(year, month), ..self }
    }

    const fn unreadable_before(self, year: u8, month: u8) -> Self {
        Self { readable_since: Release::new(year, month), ..self }
    }

    fn is_in(&self, release: Release) -> bool {
        (self.since..self.until).contains(&release)
    }

    pub(super) fn is_readable(&self, release: Release) -> bool {
        release >= self.readable_since
    }
}

/// In the order of their names.
#[rustfmt::skip]
static ROWS: &[Row] = &[
    member("account", Text).of(Field::Account),
    member("acctg_freq", Text),
    member("admin_comment", Text).of(Field::AdminComment),
    member("alloc_node", Text).read_only(),
    member("argc", U32).read_only(),
    member("argv", Texts).read_only(),
    member("array_inx", Text).of(Field::Array),
    member("assoc_comment", Text).read_only().since(23, 2),
    member("assoc_qos", Text).read_only().since(24, 11),
    member("batch_features", Text),
    member("begin_time", Time),
    member("bitflags", U64),
    member("boards_per_node", U16).read_only().zero(),
    member("burst_buffer", Text),
    member("clusters", Text),
    member("comment", Text).of(Field::Comment),
    member("container", Text),
    member("contiguous", U16),
    member("core_spec", CoreSpec).of(Field::CoreSpec).since(26, 5),
    member("cores_per_socket", U16).of(Field::CoresPerSocket),
    member("cpu_freq_gov", U32),
    member("cpu_freq_max", U32),
    member("cpu_freq_min", U32),
    member("cpus_per_task", U16).of(Field::CpusPerTask),
    member("cpus_per_tres", Text).of(Field::CpusPerGpu),
    member("cron_job", CronFlag).read_only().within("bitflags"),
    member("default_account", Text).read_only(),
    member("default_qos", Text).read_only(),
    member("delay_boot", U32).of(Field::DelayBoot),
    member("dependency", Text).of(Field::Dependency),
    member("end_time", Time).of(Field::EndTime),
    member("exc_nodes", Text).of(Field::ExcludeNodes),
    member("extra", Text),
    member("features", Text).of(Field::Features),
    member("gres", Gres).of(Field::Gres).within("tres_per_node"),
    member("group_id", U32).read_only(),
    member("het_job_offset", U32).read_only(),
    member("immediate", U16).zero(),
    member("licenses", Text).of(Field::Licenses),
    member("mail_type", U16),
    member("mail_user", Text).of(Field::MailUser),
    member("max_cpus", U32),
    member("max_nodes", U32).of(Field::NodesUpTo),
    member("mcs_label", Text).since(23, 11),
    member("mem_per_tres", Text).of(Field::MemoryPerGpu),
    member("min_cpus", U32).of(Field::CpusAtLeast),
    member("min_mem_per_cpu", CpuMemory).of(Field::MemoryPerCpu).within("pn_min_memory"),
    member("min_mem_per_node", NodeMemory).of(Field::Memory).within("pn_min_memory"),
    member("min_nodes", U32).of(Field::Nodes),
    member("name", Text).of(Field::Name),
    member("network", Text).of(Field::Network).read_only(),
    member("nice", U32).of(Field::Nice),
    member("ntasks_per_board", U16).read_only().zero(),
    member("ntasks_per_core", U16).of(Field::TasksPerCore).read_only(),
    member("ntasks_per_gpu", U16).of(Field::TasksPerGpu).within("ntasks_per_tres"),
    member("ntasks_per_node", U16).of(Field::TasksPerNode),
    member("ntasks_per_socket", U16).of(Field::TasksPerSocket),
    member("ntasks_per_tres", U16).of(Field::TasksPerGpu),
    member("num_tasks", U32).of(Field::Tasks),
    member("oversubscribe", U16).of(Field::Exclusive).within("shared"),
    member("pack_job_offset", U32).read_only().within("het_job_offset"),
    member("partition", Text).of(Field::Partition),
    member("pn_min_cpus", U16).of(Field::CpusPerNodeAtLeast),
    member("pn_min_memory", U64).of(Field::Memory),
    member("pn_min_tmp_disk", U32),
    member("power_flags", U8).zero().until(24, 5),
    member("prefer", Text).of(Field::Prefer),
    member("priority", U32).of(Field::Hold),
    member("qos", Text).of(Field::Qos),
    member("reboot", U16).of(Field::Reboot),
    member("req_context", Text).read_only(),
    member("req_nodes", Text).of(Field::NodeList),
    member("req_switch", U32),
    member("requeue", U16).of(Field::Requeue),
    member("reservation", Text).of(Field::Reservation),
    member("script", Text).of(Field::Script),
    member("segment_size", U16).zero().since(25, 11),
    member("selinux_context", Text).unreadable_before(23, 2),
    member("shared", U16).of(Field::Exclusive),
    member("site_factor", Offset).of(Field::SiteFactor),
    member("sockets_per_board", U16).read_only().zero(),
    member("sockets_per_node", U16).of(Field::SocketsPerNode),
    member("spank_job_env", Texts).read_only(),
    member("spank_job_env_size", U32).read_only().zero(),
    member("std_err", Text).of(Field::Error),
    member("std_in", Text),
    member("std_out", Text).of(Field::Output),
    member("thread_spec", ThreadSpec).of(Field::CoreSpec).within("core_spec").since(26, 5),
    member("threads_per_core", U16).of(Field::ThreadsPerCore),
    member("time_limit", U32).of(Field::TimeLimit),
    member("time_min", U32).of(Field::TimeMin),
    member("tres_bind", Text),
    member("tres_freq", Text),
    member("tres_per_job", Text).of(Field::GresPerJob),
    member("tres_per_node", Text).of(Field::Gres),
    member("tres_per_socket", Text).of(Field::GresPerSocket),
    member("tres_per_task", Text).of(Field::GresPerTask),
    member("user_id", U32).read_only(),
    member("user_name", Text).read_only(),
    member("wait4switch", U32),
    member("wckey", Text).of(Field::Wckey),
    member("work_dir", Text).of(Field::WorkDir),
];

pub(super) fn all(release: Release) -> impl Iterator<Item = &'static Row> {
    ROWS.iter().filter(move |row| row.is_in(release))
}

pub(super) fn find(release: Release, name: &[u8]) -> Option<&'static Row> {
    let place = ROWS.binary_search_by_key(&name, |row| row.name.as_bytes()).ok()?;
    ROWS.get(place).filter(|row| row.is_in(release))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_in_order_and_each_slot_has_its_own() {
        assert!(ROWS.is_sorted_by_key(|row| row.name));
        assert!(ROWS.iter().all(|row| ROWS.iter().any(|owner| owner.name == row.slot)));
    }
}
