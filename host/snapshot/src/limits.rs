//! What accounting allows: the limits of each QOS, billing weights, and each association's allocation and fair share.

use std::collections::BTreeMap;

use jobweir_policy::limits::{Allocation, Allocations, Amounts, Limit, Millionths, QosFlag, Tres};
use jobweir_policy::{ClusterFacts, QosFacts};

use super::accounting::SACCTMGR;
use super::{Run, SnapshotError, output, rows, time_limit, unreadable};

const SSHARE: &str = "sshare";

/// sacctmgr's columns for [`qos`].
pub(super) fn qos_columns() -> String {
    format!("format=Name,MaxWall,Flags,UsageFactor,{}", Limit::ALL.map(Limit::name).join(","))
}

pub(super) fn qos(text: &str, facts: &mut ClusterFacts) -> Result<(), SnapshotError> {
    for [name, wall, flags, factor, limits @ ..] in rows::<{ 4 + Limit::ALL.len() }>(SACCTMGR, text)? {
        let mut qos = QosFacts::default();
        qos.max_wall = time_limit(SACCTMGR, wall)?;
        qos.flags = flags.split(',').filter_map(QosFlag::named).collect();
        if let Some(factor) = decimal(factor) {
            qos.set_usage_factor(factor);
        }
        for (limit, list) in Limit::ALL.into_iter().zip(limits) {
            amounts(SACCTMGR, list)?
                .into_iter()
                .for_each(|(tres, amount)| qos.set_limit(limit, tres, amount));
        }
        facts.qos.insert(name.to_ascii_lowercase().into(), qos);
    }
    Ok(())
}

/// TRESBillingWeights. The result always has an entry for CPUs, so it is never empty for a partition with weights.
pub(super) fn billing_weights(list: &str) -> Result<BTreeMap<Tres, Millionths>, SnapshotError> {
    let mut weights = BTreeMap::from([(Tres::Cpu, Millionths(0))]);
    for (tres, text) in items(list) {
        let (number, unit) = with_unit(tres, text).ok_or_else(|| unreadable("scontrol", list))?;
        let weight = Millionths::weight(number / unit * if tres == Tres::Memory { 1024.0 } else { 1.0 });
        weights.extend((weight.0 > 0).then_some((tres, weight)));
    }
    Ok(weights)
}

/// Reads allocations and fair shares from sshare, since only the controller knows how far usage has decayed.
pub(super) fn read(
    run: Run<'_>,
    facts: &mut ClusterFacts,
    has_fair_share: bool,
    users: Option<&str>,
) -> Result<(), SnapshotError> {
    let columns = "--format=Account,User,Partition,FairShare,GrpTRESMins,GrpTRESRaw";
    let whose = users.map_or("--all".to_owned(), |users| format!("--users={users}"));
    let text = output(run, &[SSHARE, &whose, "--noheader", "--parsable2", columns])?;
    for [account, user, partition, fair_share, granted, used] in rows(SSHARE, &text)? {
        let (account, allocation) = (account.trim().to_ascii_lowercase(), allocations(granted, used)?);
        if user.is_empty() {
            facts.accounts.entry(account.into()).or_default().allocation = allocation;
            continue;
        }
        let partition = (!partition.is_empty()).then(|| facts.partition_meant(partition));
        let mut associations = facts.users.get_mut(user).into_iter().flat_map(|user| &mut user.associations);
        if let Some(found) =
            associations.find(|found| found.account == account && found.partition == partition)
        {
            found.allocation = allocation;
            found.fair_share = decimal(fair_share).filter(|_| has_fair_share);
        }
    }
    Ok(())
}

fn allocations(granted: &str, used: &str) -> Result<Allocations, SnapshotError> {
    let used = amounts(SSHARE, used)?;
    let allocation =
        |(tres, limit)| (tres, Allocation { limit, used: used.get(&tres).copied().unwrap_or(0) });
    Ok(amounts(SSHARE, granted)?.into_iter().map(allocation).collect())
}

/// `cpu=64,mem=1.50G`. Slurm prints a unit only for a whole or a half number of that unit, so the amount is exact,
/// except that one in terabytes may be off by half a GB.
fn amounts(program: &'static str, list: &str) -> Result<Amounts, SnapshotError> {
    let amount = |(tres, text): (Tres, &str)| {
        let amount =
            text.parse().ok().or_else(|| with_unit(tres, text).map(|(number, unit)| (number * unit) as i64));
        amount.map(|amount| (tres, amount)).ok_or_else(|| unreadable(program, list))
    };
    items(list).map(amount).collect()
}

/// The items of a list of TRES that are about a resource that we count.
fn items(list: &str) -> impl Iterator<Item = (Tres, &str)> {
    list.split(',')
        .filter_map(|item| item.split_once('='))
        .filter_map(|(name, text)| Some((Tres::named(name)?, text)))
}

/// A number, and how many of the resource its unit stands for. Memory is counted in MB.
fn with_unit(tres: Tres, text: &str) -> Option<(f64, f64)> {
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let power = match unit.chars().next() {
        Some(letter) => {
            "KMGTP".find(letter.to_ascii_uppercase())? as i32 + if tres == Tres::Memory { -1 } else { 1 }
        }
        None => 0,
    };
    Some((number.parse().ok()?, 1024_f64.powi(power)))
}

fn decimal(text: &str) -> Option<Millionths> {
    text.trim()
        .parse::<f64>()
        .ok()
        .filter(|number| number.is_finite() && *number >= 0.0)
        .map(Millionths::from)
}
