//! A request made from sacct's columns alone. They hold the job as Slurm recorded it, defaults and all.

use std::fmt::Write as _;
use std::mem;
use std::sync::LazyLock;

use jobweir_policy::{Field, FieldSet, Job, Value, buffers};
use memchr::{memchr, memchr_iter};

use super::amounts::{self, Memory};
use super::columns::Column::{self, *};
use super::columns::Heading;
use super::row::{BadCell, Row};
use jobweir_clients::without_prefixes;

/// The columns that the field table gives for each field.
static COLUMNS: LazyLock<Vec<Vec<Column>>> = LazyLock::new(|| {
    let column = |name| Heading::named(name)?.column;
    Field::ALL.iter().map(|field| field.row().sacct.split(' ').filter_map(column).collect()).collect()
});

fn columns(field: Field) -> &'static [Column] {
    &COLUMNS[field as usize]
}

/// The columns that tell something about a field, the best first. It is empty for what only the script tells,
/// such as burst buffers, and `None` for a field that is worked out and so is never missing from a history.
pub(super) fn sources(field: Field) -> Option<&'static [Column]> {
    let is_requested = (field.is_stored() && field.is_public()) || buffers::is_about_them(field);
    Some(columns(field)).filter(|columns| is_requested || !columns.is_empty())
}

/// The options that a column shows only as a total, which other options may have made too.
pub(super) const IN_TOTALS: FieldSet = {
    use Field::*;
    FieldSet::listed(&[
        TasksPerNode,
        TasksPerGpu,
        CpusPerTask,
        CpusPerGpu,
        CpusAtLeast,
        CpusPerNodeAtLeast,
        SocketsPerNode,
        MemoryPerCpu,
        MemoryPerGpu,
    ])
};

/// A set of fields.
#[derive(Clone, Debug)]
pub(super) struct Wanted([bool; Field::ALL.len()]);

impl Wanted {
    pub(super) const ALL: Self = Self([true; Field::ALL.len()]);

    pub(super) fn new(fields: &[Field]) -> Self {
        Self(std::array::from_fn(|index| fields.contains(&Field::ALL[index])))
    }

    #[inline]
    pub(super) fn has(&self, field: Field) -> bool {
        self.0[field as usize]
    }

    #[inline]
    fn any(&self, fields: &[Field]) -> bool {
        fields.iter().any(|field| self.has(*field))
    }
}

/// Fills in the wanted fields of an empty job, in the order of the field table, which is the fastest.
pub(super) fn reconstruct(row: &Row<'_>, wanted: &Wanted, job: &mut Job) -> Result<(), BadCell> {
    put_texts(row, wanted, job);
    let wants_memory = wanted.any(&[Field::Memory, Field::MemoryPerCpu]);
    let wants_gres = wanted.any(&[Field::Gres, Field::GresPerJob]);
    let needs_nodes = wants_memory || wants_gres || wanted.any(&[Field::Nodes, Field::NodesUpTo]);
    let nodes = if needs_nodes { first_count(row, columns(Field::Nodes), "node")? } else { None };
    job.put(Field::Nodes, nodes.map(Value::from));
    job.put(Field::NodesUpTo, nodes.map(Value::from));
    if wanted.any(&[Field::Tasks, Field::CpusPerTask]) {
        put_tasks(row, job)?;
    }
    if wanted.has(Field::TimeLimit) {
        put_time_limit(row, job)?;
    }
    if wants_memory {
        put_memory(row, nodes.unwrap_or(1), job)?;
    }

    if wanted.has(Field::Features) {
        put_text(job, Field::Features, row.get(Constraints));
    }
    if wanted.has(Field::Licenses) {
        match row.get(Licenses) {
            "" => put_text(job, Field::Licenses, &list(&resources(row, ReqTres, "license/")?, 1)),
            licenses => put_text(job, Field::Licenses, licenses),
        }
    }
    if wants_gres {
        put_gres(row, nodes.unwrap_or(1), job)?;
    }
    Ok(())
}

#[inline]
fn put_text(job: &mut Job, field: Field, text: &str) {
    if !text.is_empty() {
        job.set(field, text);
    }
}

fn put_texts<'r>(row: &Row<'r>, wanted: &Wanted, job: &mut Job) {
    let mut put = |field, text: &dyn Fn() -> &'r str| {
        if wanted.has(field) {
            put_text(job, field, text());
        }
    };
    let unless = |text: &'r str, is_default: fn(&str) -> bool| if is_default(text) { "" } else { text };
    put(Field::Account, &|| row.get(Account));
    put(Field::Qos, &|| unless(row.first(columns(Field::Qos)), |name| name == "Unknown"));
    put(Field::Partition, &|| row.get(Partition));
    put(Field::Reservation, &|| row.first(columns(Field::Reservation)));
    put(Field::Name, &|| row.verbatim(JobName));
    put(Field::Comment, &|| row.verbatim(Comment));
    put(Field::Wckey, &|| unless(row.get(Wckey), |key| key.starts_with('*')));
    put(Field::WorkDir, &|| row.verbatim(WorkDir));
    put(Field::Output, &|| {
        unless(row.verbatim(StdOut), |path| {
            path.ends_with("/slurm-%j.out") || path.ends_with("/slurm-%A_%a.out")
        })
    });
    put(Field::Error, &|| row.verbatim(StdErr));
    put(Field::Array, &|| {
        row.get(JobId).split_once('_').map_or("", |(_, tasks)| tasks.trim_matches(['[', ']']))
    });
}

/// The first count that these columns give. In a list of TRES it goes by `name`.
#[inline]
pub(super) fn first_count(row: &Row<'_>, columns: &[Column], name: &str) -> Result<Option<i64>, BadCell> {
    for column in columns {
        let count = match column {
            ReqTres | AllocTres => row.read(*column, |list| {
                term(list, name).map_or(Ok(None), amounts::count).map_err(|_| "a list of TRES")
            })?,
            _ => row.read(*column, amounts::count)?,
        };
        if count.is_some() {
            return Ok(count);
        }
    }
    Ok(None)
}

/// The amount of one TRES in `cpu=8,mem=4G,node=1`.
#[inline]
fn term<'l>(list: &'l str, name: &str) -> Option<&'l str> {
    let mut start = 0;
    memchr_iter(b',', list.as_bytes()).chain([list.len()]).find_map(|end| {
        let term = &list[mem::replace(&mut start, end + 1)..end];
        term.strip_prefix(name)?.strip_prefix('=')
    })
}

/// sacct gives a job's CPUs but not its tasks, so each CPU becomes a task, as it does by default.
fn put_tasks(row: &Row<'_>, job: &mut Job) -> Result<(), BadCell> {
    match (first_count(row, columns(Field::Tasks), "cpu")?, row.read(NTasks, amounts::count)?) {
        (Some(cpus), Some(tasks)) if cpus > tasks && cpus % tasks == 0 => {
            job.set(Field::Tasks, tasks);
            job.set(Field::CpusPerTask, cpus / tasks);
        }
        (cpus, tasks) => job.put(Field::Tasks, cpus.or(tasks).map(Value::from)),
    }
    Ok(())
}

fn put_time_limit(row: &Row<'_>, job: &mut Job) -> Result<(), BadCell> {
    let read = |column| row.read(column, |cell| amounts::time_limit(cell, row.dialect));
    let minutes = match read(TimelimitRaw)? {
        None => read(Timelimit)?,
        minutes => minutes,
    };
    job.put(Field::TimeLimit, minutes.map(Value::from));
    Ok(())
}

fn put_memory(row: &Row<'_>, nodes: i64, job: &mut Job) -> Result<(), BadCell> {
    let mut memory = row.read(ReqMem, amounts::memory)?;
    if memory.is_none() {
        let in_tres =
            |list| term(list, "mem").map_or(Ok(None), amounts::memory).map_err(|_| "a list of TRES");
        let has_request = !row.first(&[ReqMem, ReqTres]).is_empty();
        memory = row.read(if has_request { ReqTres } else { AllocTres }, in_tres)?;
    }
    match memory {
        Some(Memory::PerNode(size)) => job.set(Field::Memory, size),
        Some(Memory::PerCpu(size)) => job.set(Field::MemoryPerCpu, size),
        Some(Memory::Total(size)) => job.set(Field::Memory, (size + nodes - 1) / nodes),
        None => {}
    }
    Ok(())
}

/// A job on whole nodes is given all their GRES, so what was allocated counts only where nothing else does.
fn put_gres(row: &Row<'_>, nodes: i64, job: &mut Job) -> Result<(), BadCell> {
    if !row.get(ReqGres).is_empty() {
        put_old_gres(row.get(ReqGres), job);
        return Ok(());
    }
    let column = if row.get(ReqTres).is_empty() { AllocTres } else { ReqTres };
    let totals = resources(row, column, "gres/")?;
    if !totals.is_empty() {
        let (even, uneven): (Vec<_>, Vec<_>) = totals.iter().partition(|(_, total)| total % nodes == 0);
        put_text(job, Field::Gres, &list(&even, nodes));
        put_text(job, Field::GresPerJob, &list(&uneven, 1));
    } else if row.get(column).is_empty() && row.places.of(ReqGres).is_none() {
        put_text(job, Field::GresPerJob, &without_prefixes(row.get(AllocGres)));
    }
    Ok(())
}

/// ReqGRES, which sacct had until 20.11: `gpu:2`, or later `PER_NODE:gpu:2`.
fn put_old_gres(cell: &str, job: &mut Job) {
    const SCOPES: [(&str, Field); 4] = [
        ("PER_NODE:", Field::Gres),
        ("PER_JOB:", Field::GresPerJob),
        ("PER_TASK:", Field::GresPerTask),
        ("PER_SOCKET:", Field::GresPerSocket),
    ];
    for term in cell.split(',').filter(|term| !term.ends_with(":0")).take(jobweir_clients::RESOURCES) {
        let scoped = SCOPES.iter().find_map(|(scope, field)| Some((*field, term.strip_prefix(scope)?)));
        let (field, term) = scoped.unwrap_or((Field::Gres, term));
        let earlier = job.text(field).map(|list| format!("{list},")).unwrap_or_default();
        put_text(job, field, &(earlier + &without_prefixes(term)));
    }
}

/// The TRES of one type, with their totals.
fn resources<'r>(row: &Row<'r>, column: Column, prefix: &str) -> Result<Vec<(&'r str, i64)>, BadCell> {
    let mut totals = Vec::new();
    // Most jobs have none, and a type's name ends in the only slash of the list.
    let Some(cell) = Some(row.get(column)).filter(|cell| memchr(b'/', cell.as_bytes()).is_some()) else {
        return Ok(totals);
    };
    let terms = cell.split(',').filter_map(|term| term.strip_prefix(prefix)?.split_once('='));
    // Slurm adds these two to what was allocated, as measures of use.
    let asked = terms.filter(|(name, _)| column == ReqTres || !matches!(*name, "gpumem" | "gpuutil"));
    for (name, amount) in asked.take(jobweir_clients::RESOURCES) {
        let total = amounts::scaled(amount).ok_or(BadCell { column, expected: "a list of TRES" })?;
        totals.push((name, total));
    }
    // `gpu=4,gpu:a100=4` counts the same four twice.
    let typed = |name: &str| {
        let types =
            totals.iter().filter(|(other, _)| other.split_once(':').is_some_and(|(of, _)| of == name));
        types.fold(0, |sum: i64, (_, total)| sum.saturating_add(*total))
    };
    Ok(totals
        .iter()
        .map(|(name, total)| (*name, total - typed(name)))
        .filter(|(_, rest)| *rest > 0)
        .collect())
}

fn list(totals: &[(&str, i64)], shares: i64) -> String {
    let mut list = String::new();
    for (name, total) in totals {
        let comma = if list.is_empty() { "" } else { "," };
        // Writing to a `String` cannot fail.
        let _ = write!(list, "{comma}{name}:{}", total / shares);
    }
    list
}
