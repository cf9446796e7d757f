//! What Slurm's accounting holds a QOS to, and charges for it.

use jobweir_accounting::{Accounting, Settings, Value};
use jobweir_policy::limits::{Limit, Tres};
use jobweir_policy::syntax::units;
use jobweir_policy::{ClusterFacts, MILLION, PartitionFacts, QosFacts};

use super::limit::Limit as Stated;
use super::markdown::{code, text};

/// The options that bear on a user, each with the words before and after its value.
const LIMITS: [(&str, &str, &str); 18] = [
    ("MaxWall", "time limit at most", ""),
    ("MinTRESPerJob", "at least", " for a job"),
    ("MaxTRESPerJob", "at most", " for a job"),
    ("MaxTRESPerNode", "at most", " on each node"),
    ("MaxTRESMinsPerJob", "at most", ", times minutes, for a job"),
    ("MaxTRESPerUser", "at most", " in use by a user"),
    ("MaxTRESPerAccount", "at most", " in use by an account"),
    ("MaxTRESRunMinsPerUser", "at most", ", times minutes, left to a user's running jobs"),
    ("MaxTRESRunMinsPerAccount", "at most", ", times minutes, left to an account's running jobs"),
    ("MaxJobsPerUser", "running jobs at most", " for a user"),
    ("MaxJobsPerAccount", "running jobs at most", " for an account"),
    ("MaxSubmitJobsPerUser", "submitted jobs at most", " for a user"),
    ("MaxSubmitJobsPerAccount", "submitted jobs at most", " for an account"),
    ("GrpTRES", "at most", " in use by everyone together"),
    ("GrpTRESRunMins", "at most", ", times minutes, left to all running jobs"),
    ("GrpTRESMins", "at most", ", times minutes, for everyone together"),
    ("GrpJobs", "running jobs at most", " in all"),
    ("GrpSubmitJobs", "submitted jobs at most", " in all"),
];

/// The options of one QOS.
pub struct QosOptions(Settings);

impl QosOptions {
    /// What the policy declares, over what the cluster has; nothing if neither knows the QOS.
    pub fn of(name: &str, declared: &Accounting, facts: &ClusterFacts) -> Option<Self> {
        let (own, live) = (declared.qos.get(name), facts.qos.get(name));
        let mut settings = live.map(settings_in).or(own.map(|_| Settings::new()))?;
        for (option, value) in own.into_iter().flatten() {
            match (settings.get_mut(option), value) {
                (Some(Value::Tres(old)), Value::Tres(new)) => old.extend(new.clone()),
                _ => drop(settings.insert(option, value.clone())),
            }
        }
        Some(Self(settings))
    }

    /// Its UsageFactor.
    pub fn factor(&self) -> String {
        units::show_fraction(self.millionths())
    }

    pub fn factor_as_number(&self) -> f64 {
        self.millionths() as f64 / MILLION as f64
    }

    fn millionths(&self) -> i64 {
        if let Some(Value::Millionths(parts)) = self.0.get("UsageFactor") { *parts } else { MILLION }
    }

    pub fn limits(&self) -> Vec<Stated> {
        let is_relative =
            matches!(self.0.get("Flags"), Some(Value::Names(flags)) if flags.contains("Relative"));
        let limit = |(option, before, after): &(&str, &str, &str)| {
            let (words, value) = match self.0.get(option)? {
                Value::Seconds(seconds) => {
                    return Some(Stated::at_most_minutes(i64::try_from(seconds / 60).ok()?));
                }
                Value::Count(count) => (count.to_string(), (*count).into()),
                Value::Tres(amounts) => {
                    let limited = amounts.iter().filter(|(_, amount)| **amount != u64::MAX);
                    let each = limited.clone().map(|(tres, count)| amount(tres, *count, is_relative));
                    let words = Some(Vec::from_iter(each).join(" and ")).filter(|words| !words.is_empty())?;
                    (
                        words,
                        limited
                            .map(|(tres, count)| (tres.to_string(), *count))
                            .collect::<serde_json::Value>(),
                    )
                }
                _ => return None,
            };
            let relation = if option.starts_with("Min") { "at_least" } else { "at_most" };
            let unit = (is_relative && value.is_object()).then_some("percent");
            Some(Stated { value, unit, ..Stated::on(option, relation, format!("{before} {words}{after}")) })
        };
        LIMITS.iter().filter_map(limit).collect()
    }
}

/// A partition's TRESBillingWeights, if it has any.
pub fn billing(name: &str, partition: &PartitionFacts) -> Option<String> {
    let weight = |(tres, weight): (&Tres, &jobweir_policy::limits::Millionths)| {
        let unit = if *tres == Tres::Memory { "GB of memory".to_owned() } else { noun(tres.name()) };
        format!("{} for each {unit}", units::show_fraction(weight.0))
    };
    let weights = Vec::from_iter(partition.billing_weights.iter().map(weight));
    let joint = if partition.bills_dearest { ", or if more " } else { " plus " };
    (!weights.is_empty()).then(|| format!("partition {} bills {}", code(name), weights.join(joint)))
}

fn settings_in(qos: &QosFacts) -> Settings {
    let amounts = |limit: Limit| {
        let each = Tres::ALL
            .into_iter()
            .filter_map(|tres| Some((tres.name().into(), u64::try_from(qos.limit(limit, tres)?).ok()?)));
        (limit.name(), Value::Tres(each.collect()))
    };
    let wall = qos.max_wall.and_then(|minutes| u64::try_from(minutes).ok()?.checked_mul(60));
    let wall = wall.map(|seconds| ("MaxWall", Value::Seconds(seconds)));
    let factor = qos.usage_factor.map(|factor| ("UsageFactor", Value::Millionths(factor.0)));
    Limit::ALL.map(amounts).into_iter().chain(wall).chain(factor).collect()
}

fn amount(tres: &str, count: u64, is_relative: bool) -> String {
    match tres {
        _ if is_relative => format!("{count}% of {}", code(tres)),
        "mem" => format!("{} of memory", units::show_megabytes(i64::try_from(count).unwrap_or(i64::MAX))),
        "node" | "cpu" | "gres/gpu" => format!("{count} {}{}", noun(tres), if count == 1 { "" } else { "s" }),
        _ => format!("{count} of {}", code(tres)),
    }
}

fn noun(tres: &str) -> String {
    match tres {
        "cpu" => "CPU".to_owned(),
        "gres/gpu" => "GPU".to_owned(),
        other => text(other),
    }
}
