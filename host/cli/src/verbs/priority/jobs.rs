//! Reports jobs' priorities: a few in full, or all that are pending in one table.

use std::cmp::Reverse;
use std::collections::HashSet;

use anyhow::Result;
use jobweir_accounting::priority::{Explanation, Factor, Standings};
use serde::Serialize;
use serde_json::json;

use super::table::{change, lay_out};
use super::{Options, shares};
use crate::site::Format;

#[derive(Serialize)]
struct Entry {
    #[serde(flatten)]
    now: Explanation,
    proposed: Option<Proposed>,
}

#[derive(Serialize)]
struct Proposed {
    priority: u32,
    factors: Vec<Factor>,
}

/// `proposed` holds the same jobs as `now`, in the same order.
pub fn report(
    options: &Options,
    standings: &Standings,
    now: Vec<Explanation>,
    proposed: Option<Vec<Explanation>>,
) -> Result<String> {
    let mut proposed =
        proposed.into_iter().flatten().map(|job| Proposed { priority: job.priority, factors: job.factors });
    let mut entries: Vec<_> = now.into_iter().map(|now| Entry { now, proposed: proposed.next() }).collect();
    if options.account.is_some() || options.user.is_some() {
        let matching = standings.tree.associations().iter().zip(shares::matching(options, &standings.tree)?);
        let owners = matching
            .filter_map(|(one, matches)| Some((&*one.account, one.user.as_deref().filter(|_| matches)?)));
        let owners: HashSet<_> = owners.collect();
        entries.retain(|entry| owners.contains(&(&*entry.now.account, &*entry.now.user)));
    }
    entries.sort_by_key(|entry| Reverse(entry.now.priority));
    Ok(match options.format {
        Format::Json => format!("{:#}", json!({"algorithm": standings.algorithm, "jobs": entries})),
        Format::Text if entries.is_empty() => "no jobs".to_owned(),
        Format::Text if options.pending => listing(&entries),
        Format::Text => entries.iter().map(in_full).collect::<Vec<_>>().join("\n\n"),
    })
}

impl Entry {
    fn priority(&self) -> String {
        change(self.now.priority.to_string(), self.proposed.as_ref().map(|later| later.priority.to_string()))
    }

    /// Something about one of the factors, with its change.
    fn cell(&self, at: usize, show: impl Fn(&Factor) -> String) -> String {
        change(show(&self.now.factors[at]), self.proposed.as_ref().map(|later| show(&later.factors[at])))
    }
}

fn points(factor: &Factor) -> String {
    format!("{:.0}", factor.points)
}

fn in_full(entry: &Entry) -> String {
    let Explanation { job, user, account, partition, qos, .. } = &entry.now;
    let mut rows = vec![["Factor", "Value", "Weight", "Points", "sprio", "Why"].map(String::from).to_vec()];
    let or_blank = |number: Option<f64>| number.map(|number| number.to_string()).unwrap_or_default();
    for (at, factor) in entry.now.factors.iter().enumerate() {
        let value = |factor: &Factor| match &*factor.name {
            "Site" | "Nice" => factor.value.to_string(),
            _ => format!("{:.6}", factor.value),
        };
        rows.push(vec![
            factor.name.clone(),
            entry.cell(at, value),
            factor.weight.to_string(),
            entry.cell(at, points),
            or_blank(factor.sprio),
            entry.cell(at, |factor| factor.reason.clone()),
        ]);
    }
    let (sprio, remark) =
        (or_blank(entry.now.sprio.map(f64::from)), entry.now.remark.clone().unwrap_or_default());
    rows.push(vec!["Priority".into(), String::new(), String::new(), entry.priority(), sprio, remark]);
    let title = format!("job {job}: user {user}, account {account}, partition {partition}, QOS {qos}");
    format!("{}\n{}", jobweir_policy::printable::blanked(&title), lay_out(&rows, 1, 1))
}

fn listing(entries: &[Entry]) -> String {
    let mut header = ["Job", "User", "Account", "Partition", "QOS", "Priority"].map(String::from).to_vec();
    header.extend(entries[0].now.factors.iter().map(|factor| factor.name.clone()));
    header.push(String::new());
    let row = |entry: &Entry| {
        let Explanation { job, user, account, partition, qos, factors, remark, .. } = &entry.now;
        let mut row = [job, user, account, partition, qos].map(String::clone).to_vec();
        row.push(entry.priority());
        row.extend((0..factors.len()).map(|at| entry.cell(at, points)));
        row.push(remark.clone().unwrap_or_default());
        row
    };
    lay_out(&[header].into_iter().chain(entries.iter().map(row)).collect::<Vec<_>>(), 5, 1)
}
