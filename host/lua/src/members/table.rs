//! Every member of `job_desc`, in each release. `environment` is an object of its own.

use std::sync::LazyLock;

use super::view::View::{self, *};
use jobweir_policy::{Field, Release};
use rustc_hash::FxHashMap;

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

/// The slots that `CpuFreq` stands for, in the order of its numbers.
pub(super) const FREQUENCIES: [&str; 3] = ["cpu_freq_min", "cpu_freq_max", "cpu_freq_gov"];

/// In the order of their names.
#[rustfmt::skip]
static MEMBERS: &[Row] = &[
    member("account", Text),
    member("acctg_freq", Text),
    member("admin_comment", Text),
    member("alloc_node", Text).read_only(),
    member("argc", U32).read_only(),
    member("argv", Texts).read_only(),
    member("array_inx", Text),
    member("assoc_comment", Text).read_only().since(23, 2),
    member("assoc_qos", Text).read_only().since(24, 11),
    member("batch_features", Text),
    member("begin_time", Time),
    member("bitflags", U64),
    member("boards_per_node", U16).read_only().zero(),
    member("burst_buffer", Text),
    member("clusters", Text),
    member("comment", Text),
    member("container", Text),
    member("contiguous", U16),
    member("core_spec", CoreSpec).since(26, 5),
    member("cores_per_socket", U16),
    member("cpu_freq_gov", U32),
    member("cpu_freq_max", U32),
    member("cpu_freq_min", U32),
    member("cpus_per_task", U16),
    member("cpus_per_tres", Text),
    member("cron_job", CronFlag).read_only().within("bitflags"),
    member("default_account", Text).read_only(),
    member("default_qos", Text).read_only(),
    member("delay_boot", U32),
    member("dependency", Text),
    member("end_time", Time),
    member("exc_nodes", Text),
    member("extra", Text),
    member("features", Text),
    member("gres", Gres).within("tres_per_node"),
    member("group_id", U32).read_only(),
    member("het_job_offset", U32).read_only(),
    member("immediate", U16).zero(),
    member("licenses", Text),
    member("mail_type", U16),
    member("mail_user", Text),
    member("max_cpus", U32),
    member("max_nodes", U32),
    member("mcs_label", Text).since(23, 11),
    member("mem_per_tres", Text),
    member("min_cpus", U32),
    member("min_mem_per_cpu", CpuMemory).within("pn_min_memory"),
    member("min_mem_per_node", NodeMemory).within("pn_min_memory"),
    member("min_nodes", U32),
    member("name", Text),
    member("network", Text).read_only(),
    member("nice", U32),
    member("ntasks_per_board", U16).read_only().zero(),
    member("ntasks_per_core", U16).read_only(),
    member("ntasks_per_gpu", U16).within("ntasks_per_tres"),
    member("ntasks_per_node", U16),
    member("ntasks_per_socket", U16),
    member("ntasks_per_tres", U16),
    member("num_tasks", U32),
    member("oversubscribe", U16).within("shared"),
    member("pack_job_offset", U32).read_only().within("het_job_offset"),
    member("partition", Text),
    member("pn_min_cpus", U16),
    member("pn_min_memory", U64),
    member("pn_min_tmp_disk", U32),
    member("power_flags", U8).zero().until(24, 5),
    member("prefer", Text),
    member("priority", U32),
    member("qos", Text),
    member("reboot", U16),
    member("req_context", Text).read_only(),
    member("req_nodes", Text),
    member("req_switch", U32),
    member("requeue", U16),
    member("reservation", Text),
    member("script", Text),
    member("segment_size", U16).zero().since(25, 11),
    member("selinux_context", Text).unreadable_before(23, 2),
    member("shared", U16),
    member("site_factor", Offset),
    member("sockets_per_board", U16).read_only().zero(),
    member("sockets_per_node", U16),
    member("spank_job_env", Texts).read_only(),
    member("spank_job_env_size", U32).read_only().zero(),
    member("std_err", Text),
    member("std_in", Text),
    member("std_out", Text),
    member("thread_spec", ThreadSpec).within("core_spec").since(26, 5),
    member("threads_per_core", U16),
    member("time_limit", U32),
    member("time_min", U32),
    member("tres_bind", Text),
    member("tres_freq", Text),
    member("tres_per_job", Text),
    member("tres_per_node", Text),
    member("tres_per_socket", Text),
    member("tres_per_task", Text),
    member("user_id", U32).read_only(),
    member("user_name", Text).read_only(),
    member("wait4switch", U32),
    member("wckey", Text),
    member("work_dir", Text),
];

/// The members with their fields, from the field table. A member that no field names has that of its slot.
static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let field = |name: &str| match name {
        _ if FREQUENCIES.contains(&name) => Some(Field::CpuFreq),
        _ => Field::stored().find(|field| field.row().lua_request == name),
    };
    MEMBERS.iter().map(|row| Row { field: field(row.name).or_else(|| field(row.slot)), ..*row }).collect()
});

pub(super) fn all(release: Release) -> impl Iterator<Item = &'static Row> {
    ROWS.iter().filter(move |row| row.is_in(release))
}

pub(super) fn find(release: Release, name: &[u8]) -> Option<&'static Row> {
    static BY_NAME: LazyLock<FxHashMap<&[u8], &Row>> =
        LazyLock::new(|| ROWS.iter().map(|row| (row.name.as_bytes(), row)).collect());
    BY_NAME.get(name).copied().filter(|row| row.is_in(release))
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
