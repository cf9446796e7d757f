//! Reports the account tree with each association's standing.

use anyhow::{Result, ensure};
use jobweir_accounting::Share;
use jobweir_accounting::priority::{Algorithm, Association, Standings, Tree};
use serde_json::{Value, json};

use super::Options;
use super::table::{change, lay_out};
use crate::site::Format;

pub fn report(options: &Options, now: &Standings, proposed: Option<&Standings>) -> Result<String> {
    // A proposed tree holds every association of the present one.
    let last = proposed.unwrap_or(now);
    let now = Some(now).filter(|_| !options.offline);
    let shown = chosen(options, &last.tree)?;
    Ok(match options.format {
        Format::Text => text(&shown, now, last),
        Format::Json => {
            let entry = |&(place, _): &(usize, usize)| {
                let Association { account, user, partition, .. } = &last.tree.associations()[place];
                let [now, proposed] = [now, proposed].map(|standings| figures(standings?, place));
                json!({"account": account, "user": user, "partition": partition, "now": now, "proposed": proposed})
            };
            let associations: Vec<_> = shown.iter().map(entry).collect();
            format!("{:#}", json!({"algorithm": last.algorithm, "associations": associations}))
        }
    })
}

/// Whether each association is in the account and of the user asked for. Either must exist.
pub fn matching(options: &Options, tree: &Tree) -> Result<Vec<bool>> {
    let all = tree.associations();
    let mut is_within = vec![options.account.is_none(); all.len()];
    if let Some(account) = &options.account {
        for (place, _) in tree.outline() {
            is_within[place] =
                all[place].account == account || all[place].parent.is_some_and(|up| is_within[up]);
        }
        ensure!(is_within.contains(&true), "there is no account `{account}`");
    }
    let Some(user) = &options.user else { return Ok(is_within) };
    let is_theirs = |one: &Association| one.user.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(user));
    let matches: Vec<_> =
        all.iter().zip(is_within).map(|(one, is_within)| is_within && is_theirs(one)).collect();
    let there =
        options.account.as_ref().map(|account| format!(" in or below `{account}`")).unwrap_or_default();
    ensure!(matches.contains(&true), "user `{user}` has no association{there}");
    Ok(matches)
}

/// The places and depths of what was asked for, and of the accounts above it, on which its standing depends.
fn chosen(options: &Options, tree: &Tree) -> Result<Vec<(usize, usize)>> {
    let (mut outline, mut is_shown) = (tree.outline(), matching(options, tree)?);
    for &(place, _) in outline.iter().rev() {
        if let Some(parent) = tree.associations()[place].parent {
            is_shown[parent] |= is_shown[place];
        }
    }
    outline.retain(|(place, _)| *place != 0 && is_shown[*place]);
    Ok(outline)
}

fn figures(standings: &Standings, place: usize) -> Option<Value> {
    let all = standings.tree.associations();
    let (association, standing) = (all.get(place)?, standings.of[place]);
    Some(json!({
        "parent": association.parent.map(|parent| &all[parent].account),
        "shares": match association.share {
            Share::Raw(count) => json!(count),
            Share::Parent => json!("parent"),
        },
        "norm_shares": standing.norm_shares,
        "usage": association.usage,
        "effective_usage": standing.effective_usage,
        "level_fs": standing.level_fs.map(|level| if level.is_finite() { json!(level) } else { json!("inf") }),
        "fair_share": standing.factor,
    }))
}

fn text(shown: &[(usize, usize)], now: Option<&Standings>, last: &Standings) -> String {
    let header =
        ["Account", "User", "RawShares", "NormShares", "RawUsage", "EffectvUsage", "LevelFS", "FairShare"];
    let mut rows = vec![header.map(String::from).to_vec()];
    for &(place, depth) in shown {
        let association = &last.tree.associations()[place];
        let before = now.filter(|now| place < now.of.len());
        let mut row = names(association, depth, now.map(|now| now.tree.associations().get(place))).to_vec();
        let pairs = cells(before.unwrap_or(last), place).into_iter().zip(cells(last, place));
        row.extend(pairs.map(|(now, proposed)| change(now, Some(proposed))));
        rows.push(row);
    }
    let title = match last.algorithm {
        Algorithm::FairTree => {
            "Fair Tree: LevelFS = NormShares / EffectvUsage among siblings, and FairShare is a rank"
        }
        Algorithm::Classic => "Classic: FairShare halves with each NormShares of EffectvUsage",
        Algorithm::DepthOblivious => "Depth-oblivious: FairShare halves with each NormShares of EffectvUsage",
    };
    if last.algorithm != Algorithm::FairTree {
        for row in &mut rows {
            row.remove(header.len() - 2);
        }
    }
    format!("{title}\n\n{}", lay_out(&rows, 2, 0))
}

/// `before` is absent if there is no present tree to compare with, and empty if that lacks the association.
fn names(association: &Association, depth: usize, before: Option<Option<&Association>>) -> [String; 2] {
    let mark = match before {
        Some(None) => " (new)",
        Some(Some(before)) if before.parent != association.parent => " (moved)",
        _ => "",
    };
    let account = format!("{}{}", " ".repeat(depth - 1), association.account);
    match (&association.user, &association.partition) {
        (None, _) => [account + mark, String::new()],
        (Some(user), None) => [account, format!("{user}{mark}")],
        (Some(user), Some(partition)) => [account, format!("{user} in {partition}{mark}")],
    }
}

fn cells(standings: &Standings, place: usize) -> [String; 6] {
    let (association, standing) = (&standings.tree.associations()[place], standings.of[place]);
    let decimal = |number: f64| if number < 1e9 { format!("{number:.6}") } else { format!("{number:.4e}") };
    [
        match association.share {
            Share::Raw(count) => count.to_string(),
            Share::Parent => "parent".to_owned(),
        },
        decimal(standing.norm_shares),
        association.usage.floor().to_string(),
        decimal(standing.effective_usage),
        standing.level_fs.map(decimal).unwrap_or_default(),
        standing.factor.map(decimal).unwrap_or_default(),
    ]
}
