//! A job's priority, factor by factor, each with its reason.

use std::collections::HashMap;

use jobweir_policy::syntax::units;
use serde::Serialize;

use super::queue::{Job, Reported};
use super::tree::Key;
use super::{Algorithm, Queue, Standings, ratio};
use crate::Share;

/// One term of a job's priority.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Factor {
    /// Its name, as in sprio's header; a TRES is such as `TRES cpu`.
    pub name: String,
    /// Its value: as a rule, from 0 to 1.
    pub value: f64,
    /// What slurm.conf multiplies that by.
    pub weight: f64,
    /// The product.
    pub points: f64,
    /// The points that sprio shows.
    pub sprio: Option<f64>,
    /// Where the value comes from.
    pub reason: String,
}

/// A job's priority in one of its partitions, with one of its QOS.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Explanation {
    /// The job's id.
    pub job: String,
    /// Its user.
    pub user: String,
    /// Its account.
    pub account: String,
    /// The partition.
    pub partition: String,
    /// The QOS.
    pub qos: String,
    /// The sum of the points, unless the job is held or an operator has set its priority.
    pub priority: u32,
    /// The priority that sprio shows.
    pub sprio: Option<u32>,
    /// What sets this job apart, if anything.
    pub remark: Option<String>,
    /// The factors that have a weight.
    pub factors: Vec<Factor>,
}

/// A job with one of its partitions and one of its QOS.
pub(super) struct JobPlacement<'q> {
    pub queue: &'q Queue,
    pub job: &'q Job,
    pub partition: &'q str,
    pub qos: &'q str,
    pub reported: Option<&'q Reported>,
}

impl Queue {
    /// Each job's priority at a time, in seconds since 1970. The order depends on the jobs alone.
    pub fn explain(&self, standings: &Standings, now: i64) -> Vec<Explanation> {
        let places = standings.tree.places();
        self.placements(&self.jobs)
            .map(|placement| placement.explain(standings, &places, now as f64))
            .collect()
    }

    pub(super) fn placements<'q>(&'q self, jobs: &'q [Job]) -> impl Iterator<Item = JobPlacement<'q>> {
        jobs.iter().flat_map(move |job| {
            job.partitions.split(',').flat_map(move |partition| {
                job.qos.split(',').map(move |qos| JobPlacement {
                    queue: self,
                    job,
                    partition,
                    qos,
                    reported: self.reported(job, partition, qos),
                })
            })
        })
    }
}

impl JobPlacement<'_> {
    fn explain(&self, standings: &Standings, places: &HashMap<Key, usize>, now: f64) -> Explanation {
        let job = self.job;
        let mut factors = vec![self.age(now), self.fair_share(standings, places), self.job_size()];
        factors.extend(self.scalable(self.queue.scaling).into_iter().map(|(_, factor)| factor));
        factors.extend([self.site(), self.factor("Nice", job.nice, -1.0, "the job's --nice".into())]);
        factors.retain(|factor| factor.weight != 0.0);
        let sum: f64 = factors.iter().map(|factor| factor.points).sum();
        let (priority, remark) = match self.reported {
            _ if job.is_held => (0.0, Some("it is held, which makes its priority 0".to_owned())),
            Some(sprio) if sprio.is_fixed => {
                (sprio.priority, Some("an operator has set its priority, so the factors do not count".into()))
            }
            Some(_) => (sum.max(1.0), None),
            None if job.state == "pending" => (sum.max(1.0), Some("it is not yet eligible to start".into())),
            None => (sum.max(1.0), Some(format!("it is {}, so its priority no longer counts", job.state))),
        };
        Explanation {
            job: job.id.clone(),
            user: job.user.clone(),
            account: job.account.clone(),
            partition: self.partition.to_owned(),
            qos: self.qos.to_owned(),
            // Like Slurm, this cuts off the fraction and stops at the largest number.
            priority: priority as u32,
            sprio: self.reported.map(|sprio| sprio.priority as u32),
            remark,
            factors,
        }
    }

    pub fn factor(&self, name: &str, value: f64, weight: f64, reason: String) -> Factor {
        // Adding 0 turns -0 into 0.
        let sprio = self.reported.map(|sprio| sprio.points.get(name).copied().unwrap_or(0.0) + 0.0);
        Factor { name: name.to_owned(), value, weight, points: value * weight + 0.0, sprio, reason }
    }

    /// The job's association: that for its first partition, if the user has one, or else the general one.
    pub fn association<'m, T>(&self, map: &'m HashMap<Key, T>) -> Option<&'m T> {
        let job = self.job;
        let key = |partition| (job.account.as_str().into(), Some(job.user.as_str().into()), partition);
        map.get(&key(job.partitions.split(',').next().map(Into::into))).or_else(|| map.get(&key(None)))
    }

    fn age(&self, now: f64) -> Factor {
        let config = &self.queue.config;
        let time = |seconds: f64| units::show_minutes(seconds as i64 / 60);
        let (value, reason) = match self.job.accrues_from.map(|start| now - start) {
            Some(age) if age >= config.max_age => {
                (1.0, format!("has waited at least PriorityMaxAge, {}", time(config.max_age)))
            }
            Some(age) if age >= 0.0 => {
                (age / config.max_age, format!("has waited {} of {}", time(age), time(config.max_age)))
            }
            _ => (0.0, "its waiting does not count yet".to_owned()),
        };
        self.factor("Age", value, config.weights.age, reason)
    }

    fn fair_share(&self, standings: &Standings, places: &HashMap<Key, usize>) -> Factor {
        let weight = self.queue.config.weights.fair_share;
        let Some(&own) = self.association(places) else {
            return self.factor("FairShare", 0.0, weight, "the job has no association".into());
        };
        let all = standings.tree.associations();
        if standings.algorithm != Algorithm::FairTree {
            let place = if all[own].share == Share::Parent { standings.levels.head[own] } else { own };
            let standing = standings.of[place];
            let (usage, shares, dampening) =
                (standing.effective_usage, standing.norm_shares, standings.dampening);
            let reason = match dampening {
                _ if shares == 0.0 => "the association has no shares".to_owned(),
                1.0 => format!("2^-(usage {usage:.6} / shares {shares:.6})"),
                _ => format!("2^-(usage {usage:.6} / shares {shares:.6} / dampening {dampening})"),
            };
            return self.factor("FairShare", standing.factor.unwrap_or(0.0), weight, reason);
        }
        let step = |place: usize| {
            let name = all[place].user.as_ref().unwrap_or(&all[place].account);
            standings.of[place].level_fs.map(|level_fs| format!("{name} {level_fs:.3}"))
        };
        let mut steps: Vec<_> = [own].into_iter().chain(standings.tree.above(own)).filter_map(step).collect();
        steps.reverse();
        let reason = if steps.is_empty() {
            "ranked first by its share of `parent`".to_owned()
        } else {
            format!("ranked by Level FS: {}", steps.join(", then "))
        };
        self.factor("FairShare", standings.of[own].factor.unwrap_or(0.0), weight, reason)
    }

    fn job_size(&self) -> Factor {
        let (Queue { config, nodes, cpus, .. }, job) = (self.queue, self.job);
        let (of_nodes, of_cpus) = (ratio(job.nodes, *nodes), ratio(job.cpus, *cpus));
        let mut reason = format!("asks for {} of {nodes} nodes and {} of {cpus} CPUs", job.nodes, job.cpus);
        let size = if config.flags.contains("SMALL_RELATIVE_TO_TIME") {
            reason += ", over its time limit";
            of_nodes.max(of_cpus) / job.minutes.unwrap_or(f64::INFINITY).max(1.0)
        } else {
            (of_nodes + of_cpus) / 2.0
        };
        if config.favours_small {
            reason += "; small is favoured";
        }
        let mut value = if config.favours_small { 1.0 - size } else { size }.clamp(0.0, 1.0);
        // Slurm goes by the CPUs that it expects to allocate, such as whole nodes, and shows those nowhere.
        if let Some(sprio) =
            self.reported.filter(|sprio| !sprio.is_fixed && (sprio.job_size - value).abs() > 1e-7)
        {
            reason = format!("as Slurm expects to allocate it; it {reason}");
            value = sprio.job_size;
        }
        self.factor("JobSize", value, config.weights.job_size, reason)
    }

    fn site(&self) -> Factor {
        match self.reported.filter(|sprio| !sprio.is_fixed).and_then(|sprio| sprio.points.get("Site")) {
            Some(points) => self.factor("Site", *points, 1.0, "the job's SiteFactor".into()),
            None => self.factor("Site", 0.0, 1.0, "not known: only sprio shows a SiteFactor".into()),
        }
    }
}
