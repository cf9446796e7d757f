//! Reads the waiting jobs, and all but fair share that their priorities depend on.

use std::collections::{BTreeMap, HashMap};

use jobweir_policy::syntax::units;
use jobweir_policy::{Release, Text};

use super::config::{Tres, tres};
use super::scaling::{Scale, Scaling};
use super::tree::Key;
use super::{Config, Error, Run, number, output, unreadable};
use crate::{Accounting, Value};

const JOB_COLUMNS: &str = "--Format=JobID:|,JobArrayID:|,State:|,UserName:|,Account:|,Partition:|,QOS:|,\
    PriorityLong:|,AccrueTime:|,NumNodes:|,NumCPUs:|,TimeLimit:|,Nice:|,tres-alloc:";

/// Jobs, with the parts of a cluster that weigh on them.
#[derive(Clone, Debug)]
pub struct Queue {
    pub(super) config: Config,
    pub(super) jobs: Vec<Job>,
    /// What sprio shows, by job, partition and, where a job can have several, QOS.
    pub(super) reported: HashMap<(String, String, String), Reported>,
    pub(super) partitions: Priorities<String>,
    pub(super) partition_sizes: HashMap<String, Tres>,
    pub(super) qos: Priorities<String>,
    pub(super) associations: Priorities<Key>,
    pub(super) nodes: f64,
    pub(super) cpus: f64,
    pub(super) scaling: Scaling,
}

#[derive(Clone, Debug)]
pub(super) struct Job {
    /// The number of its record, by which sprio knows it.
    pub record: String,
    /// Its id as users know it, such as `12_[3-9]`.
    pub id: String,
    pub state: String,
    pub user: String,
    pub account: String,
    pub partitions: String,
    pub qos: String,
    pub is_held: bool,
    /// Since when its age counts.
    pub accrues_from: Option<f64>,
    pub nodes: f64,
    pub cpus: f64,
    pub minutes: Option<f64>,
    pub nice: f64,
    pub tres: Tres,
}

impl Job {
    /// Whether an id is this job's, or belongs to the array or heterogeneous job that it is part of.
    fn is_named(&self, id: &str) -> bool {
        self.record == id || self.id.split(['_', '+']).next() == id.split('_').next()
    }
}

/// A line of sprio.
#[derive(Clone, Debug)]
pub(super) struct Reported {
    pub priority: f64,
    /// By the name of the factor.
    pub points: BTreeMap<String, f64>,
    /// That factor before it is weighted.
    pub job_size: f64,
    /// Whether an operator has set the priority.
    pub is_fixed: bool,
}

/// The priorities of all partitions, QOS or associations.
#[derive(Clone, Debug)]
pub(super) struct Priorities<K> {
    pub of: HashMap<K, f64>,
    pub highest: f64,
}

impl<K> From<HashMap<K, f64>> for Priorities<K> {
    fn from(of: HashMap<K, f64>) -> Self {
        Self { highest: of.values().copied().fold(0.0, f64::max), of }
    }
}

impl Queue {
    /// Asks the cluster about the jobs with these ids or, if there are none, about all that are pending. What has
    /// no weight is not asked for. `run` must have times printed as seconds since 1970.
    pub fn read(run: Run<'_>, config: Config, ids: &[String]) -> Result<Self, Error> {
        let weights = &config.weights;
        let jobs = jobs(run, ids)?;
        let reported = reported(run, config.release)?;
        let (partitions, partition_sizes) = partitions(run)?;
        let qos = if weights.qos > 0.0 { qos(run)? } else { HashMap::new() };
        let associations =
            if weights.association > 0.0 { associations(run, &config.cluster)? } else { HashMap::new() };
        let (nodes, cpus) = if weights.job_size > 0.0 { size(run)? } else { (0.0, 0.0) };
        let (partitions, qos, associations) = (partitions.into(), qos.into(), associations.into());
        let scaling = config.scaling();
        let mut queue = Self {
            config,
            jobs,
            reported,
            partitions,
            partition_sizes,
            qos,
            associations,
            nodes,
            cpus,
            scaling,
        };
        if scaling.contains(&Scale::PerhapsWhole) {
            let pending = if ids.is_empty() { queue.jobs.clone() } else { self::jobs(run, &[])? };
            queue.scaling = queue.scaling_seen_in(&pending);
        }
        Ok(queue)
    }

    /// The same jobs, with the priorities that a policy gives its QOS.
    pub fn with(&self, declared: &Accounting) -> Self {
        let mut priorities = self.qos.of.clone();
        for (name, settings) in &declared.qos {
            if let Some(value) = settings.get("Priority") {
                let priority = if let Value::Count(count) = value { *count as f64 } else { 0.0 };
                priorities.insert(name.to_string(), priority);
            }
        }
        Self { qos: priorities.into(), ..self.clone() }
    }

    pub(super) fn reported(&self, job: &Job, partition: &str, qos: &str) -> Option<&Reported> {
        let qos = if self.config.release.has_qos_lists() { qos } else { "" };
        self.reported.get(&(job.record.clone(), partition.to_owned(), qos.to_owned()))
    }
}

/// Lines of exactly `N` columns between bars.
fn rows<'t, const N: usize>(
    program: &'static str,
    text: &'t str,
) -> impl Iterator<Item = Result<[&'t str; N], Error>> {
    text.lines().filter(|line| !line.is_empty()).map(move |line| {
        let cells: Vec<_> = line.split('|').map(str::trim).collect();
        cells.try_into().map_err(|_| unreadable(program, line))
    })
}

fn jobs(run: Run<'_>, ids: &[String]) -> Result<Vec<Job>, Error> {
    let listed = format!("--jobs={}", ids.join(","));
    let which: &[&str] = if ids.is_empty() { &["--states=pending"] } else { &["--states=all", &listed] };
    let words = [&["squeue", "--local", "--all", "--noheader", JOB_COLUMNS], which].concat();
    let text = output(run, &words).map_err(Error::from).map_err(|error| match ids {
        [id] if error.to_string().contains("Invalid job id") => Error::NoJob(id.clone()),
        _ => error,
    })?;
    let count = |text: &str| number("squeue", text);
    let job = |row: Result<[&str; 14], Error>| -> Result<Job, Error> {
        let [
            record,
            id,
            state,
            user,
            account,
            partitions,
            qos,
            priority,
            accrue,
            nodes,
            cpus,
            time,
            nice,
            asked,
        ] = row?;
        Ok(Job {
            record: record.into(),
            // squeue cuts a long list of tasks short.
            id: if id.contains('[') && !id.ends_with(']') { format!("{id}...]") } else { id.into() },
            state: state.to_ascii_lowercase(),
            user: user.into(),
            account: account.into(),
            partitions: partitions.into(),
            qos: qos.into(),
            is_held: count(priority)? == 0.0,
            accrues_from: accrue.parse().ok(),
            nodes: count(nodes)?,
            cpus: count(cpus)?,
            minutes: units::minutes(time).map(|minutes| minutes as f64),
            nice: count(nice)?,
            tres: tres("squeue", asked, |count, unit| count * unit)?,
        })
    };
    let jobs = rows("squeue", &text).map(job).collect::<Result<Vec<_>, _>>()?;
    // Given several ids, squeue passes over those that it does not know.
    match ids.iter().find(|id| !jobs.iter().any(|job| job.is_named(id))) {
        Some(id) => Err(Error::NoJob(id.clone())),
        None => Ok(jobs),
    }
}

fn reported(run: Run<'_>, release: Release) -> Result<HashMap<(String, String, String), Reported>, Error> {
    let qos = if release.has_qos_lists() { "%n" } else { "" };
    let format = format!("--format=%i|%r|{qos}|%Y|%A|%B|%F|%J|%P|%Q|%S|%N|%j|%T");
    let text = output(run, &["sprio", "--local", "--noheader", &format])?;
    let line = |row: Result<[&str; 14], Error>| {
        let [record, partition, qos, priority, weighted @ .., job_size, by_tres] = row?;
        let mut points = BTreeMap::new();
        let names = ["Age", "Assoc", "FairShare", "JobSize", "Partition", "QOS", "Site", "Nice"];
        for (name, text) in names.into_iter().zip(weighted) {
            let sign = if name == "Nice" { -1.0 } else { 1.0 };
            points.insert(name.to_owned(), sign * number("sprio", text)?);
        }
        let by_tres = tres("sprio", by_tres, |points, _| points)?;
        let priority = number("sprio", priority)?;
        // Each factor is rounded, so a few points may be all that they add up to.
        let is_fixed = priority > 3.0 && by_tres.is_empty() && points.values().all(|points| *points == 0.0);
        points.extend(by_tres.into_iter().map(|(name, points)| (format!("TRES {name}"), points)));
        let reported = Reported { priority, points, job_size: number("sprio", job_size)?, is_fixed };
        Ok(((record.to_owned(), partition.to_owned(), qos.to_owned()), reported))
    };
    rows("sprio", &text).map(line).collect()
}

type Partitions = (HashMap<String, f64>, HashMap<String, Tres>);

fn partitions(run: Run<'_>) -> Result<Partitions, Error> {
    let text = output(run, &["scontrol", "--all", "--oneliner", "show", "partitions"])?;
    let (mut priorities, mut sizes) = Partitions::default();
    for line in text.lines().filter_map(|line| line.strip_prefix("PartitionName=")) {
        let value = |key| line.split(' ').find_map(|item| item.strip_prefix(key)).unwrap_or_default();
        let (name, _) = line.split_once(" AllowGroups=").ok_or_else(|| unreadable("scontrol", line))?;
        priorities.insert(name.to_owned(), number("scontrol", value("PriorityJobFactor="))?);
        sizes.insert(name.to_owned(), tres("scontrol", value("TRES="), |count, unit| count * unit)?);
    }
    Ok((priorities, sizes))
}

/// A `Priority` as sacctmgr prints it: not at all if there is none.
fn priority(text: &str) -> Result<f64, Error> {
    if text.is_empty() { Ok(0.0) } else { number("sacctmgr", text) }
}

fn qos(run: Run<'_>) -> Result<HashMap<String, f64>, Error> {
    let text =
        output(run, &["sacctmgr", "--noheader", "--parsable2", "show", "qos", "format=Name,Priority"])?;
    let line = |row: Result<[&str; 2], Error>| {
        let [name, own] = row?;
        Ok((name.to_owned(), priority(own)?))
    };
    rows("sacctmgr", &text).map(line).collect()
}

/// sacctmgr fills in what an association inherits.
fn associations(run: Run<'_>, cluster: &str) -> Result<HashMap<Key, f64>, Error> {
    let (cluster, format) = (format!("cluster={cluster}"), "format=Account,User,Partition,Priority");
    let text =
        output(run, &["sacctmgr", "--noheader", "--parsable2", "show", "associations", &cluster, format])?;
    let given = |name: &str| (!name.is_empty()).then(|| Text::from(name));
    let line = |row: Result<[&str; 4], Error>| {
        let [account, user, partition, own] = row?;
        Ok(((account.into(), given(user), given(partition)), priority(own)?))
    };
    rows("sacctmgr", &text).map(line).collect()
}

/// The cluster's nodes and CPUs. sinfo lists a node once for each of its partitions.
fn size(run: Run<'_>) -> Result<(f64, f64), Error> {
    let text = output(run, &["sinfo", "--local", "--all", "--Node", "--noheader", "--format=%N|%c"])?;
    let mut nodes = HashMap::new();
    for row in rows("sinfo", &text) {
        let [name, cpus] = row?;
        nodes.insert(name, number("sinfo", cpus)?);
    }
    Ok((nodes.len() as f64, nodes.values().sum()))
}
