//! Slurm's limits on how many unfinished jobs there may be, and whether a submission would pass one.

use serde::{Deserialize, Serialize};

use super::limits::{JobLimitName, QosFlag};
use super::{ClusterFacts, UserFacts};
use crate::Text;

/// One such limit over a user's jobs, with the jobs that count against it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct JobLimit {
    /// sacctmgr's name for it.
    pub name: JobLimitName,
    /// The QOS that sets it; absent if an association does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub qos: Option<Text>,
    /// The account whose jobs it counts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account: Option<Text>,
    /// The partition of the user's own association, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partition: Option<Text>,
    /// The most jobs.
    pub limit: i64,
    /// The jobs that there are.
    pub used: i64,
}

impl JobLimit {
    fn refusal(&self, tasks: i64) -> String {
        let Self { name, qos, account, limit, used, .. } = self;
        let account = account.as_deref().unwrap_or_default();
        let source =
            qos.as_ref().map_or_else(|| format!("account `{account}`"), |qos| format!("QOS `{qos}`"));
        let (scope, there) = match name {
            JobLimitName::PerUser | JobLimitName::Own => ("per user", "you have".to_owned()),
            JobLimitName::PerAccount => ("per account", format!("`{account}` has")),
            JobLimitName::Group => ("in all", "it has".to_owned()),
        };
        let own = if tasks == 1 { "this job".to_owned() } else { format!("this array's {tasks} tasks") };
        let advice = if tasks > *limit { "make the array smaller" } else { "wait until some have ended" };
        format!(
            "{source} allows at most {limit} unfinished job{} {scope}; {there} {used}, and {own} would make {}\n{advice}",
            if *limit == 1 { "" } else { "s" },
            used.saturating_add(tasks)
        )
    }
}

impl UserFacts {
    /// Why Slurm will refuse so many more jobs in this account, partition and QOS, if it will.
    pub(crate) fn too_many_jobs(
        &self,
        cluster: &ClusterFacts,
        [account, partition, qos]: [Option<&Text>; 3],
        tasks: i64,
    ) -> Option<String> {
        let own = self.job_limits.first().and_then(|_| self.association(account, partition))?;
        // Limit by limit, the partition's QOS wins over the job's, and either wins over the association.
        let mut in_order = [partition.and_then(|name| cluster.partitions.get(name)?.qos.as_ref()), qos];
        if qos
            .and_then(|name| cluster.qos.get(name))
            .is_some_and(|it| it.flags.contains(&QosFlag::OverPartQos))
        {
            in_order.reverse();
        }
        let named = |name| self.job_limits.iter().filter(move |limit| limit.name == name);
        let of_qos = |name| {
            let is_for_the_job =
                |limit: &&JobLimit| limit.account.as_ref().is_none_or(|it| *it == own.account);
            let of = |qos| named(name).filter(is_for_the_job).find(|limit| limit.qos.as_ref() == Some(qos));
            in_order.into_iter().flatten().find_map(of)
        };
        let [group, per_account, per_user] =
            [JobLimitName::Group, JobLimitName::PerAccount, JobLimitName::PerUser].map(of_qos);
        let of_accounts = named(JobLimitName::Group).filter(|limit| {
            let is_over_the_job = cluster.lineage(&own.account).any(|it| Some(it) == limit.account.as_ref());
            group.is_none() && limit.qos.is_none() && is_over_the_job
        });
        let of_its_own = named(JobLimitName::Own).filter(|limit| {
            per_account.or(per_user).is_none()
                && (limit.account.as_ref(), &limit.partition) == (Some(&own.account), &own.partition)
        });
        let mut limits =
            [group, per_account, per_user].into_iter().flatten().chain(of_its_own).chain(of_accounts);
        limits.find(|limit| limit.used.saturating_add(tasks) > limit.limit).map(|limit| limit.refusal(tasks))
    }
}
