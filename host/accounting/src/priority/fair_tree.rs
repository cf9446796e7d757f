//! Fair Tree: Level FS, and the ranking of users that follows from it.

use super::standing::Levels;
use super::{Standing, Tree, ratio};
use crate::Share;

/// Where Slurm sorts an account whose share is `parent`. It has no members, but can come between two that tie.
const PARENT_SHARE_LEVEL_FS: f64 = 4_294_967_294.0;

pub(super) fn standings(tree: &Tree, levels: &Levels) -> Vec<Standing> {
    let all = &tree.associations;
    let mut standings = vec![Standing::default(); all.len()];
    standings[0].effective_usage = 1.0;
    for &place in &levels.downwards {
        let head = levels.head[place];
        let effective_usage = ratio(all[place].usage, all[head].usage);
        let (norm_shares, level_fs) = match levels.part[place] {
            _ if all[place].share == Share::Parent => (standings[head].norm_shares, None),
            part if part > 0.0 => (part, Some(part / effective_usage)),
            _ => (0.0, Some(0.0)),
        };
        standings[place] = Standing { norm_shares, effective_usage, level_fs, factor: None };
    }
    rank(tree, levels, &mut standings);
    standings
}

/// Goes through the tree, best Level FS first, and gives each user the part of all users not yet passed.
///
/// Whoever ties with the sibling before shares the last rank given; for an account, its first user does. Slurm's
/// manual has tied accounts pool their users, but its controller takes them one after the other.
fn rank(tree: &Tree, levels: &Levels, standings: &mut [Standing]) {
    let is_user = |place: usize| tree.associations[place].user.is_some();
    let merit_of = |(place, standing): (usize, &Standing)| {
        standing.level_fs.unwrap_or(if is_user(place) { f64::INFINITY } else { PARENT_SHARE_LEVEL_FS })
    };
    let merit: Vec<_> = standings.iter().enumerate().map(merit_of).collect();
    let seniority = seniority(tree, levels);
    let users = (0..merit.len()).filter(|place| is_user(*place)).count() as f64;
    let (mut left, mut rank) = (users, users);
    let mut pending = vec![(0, false)];
    while let Some((place, is_tied)) = pending.pop() {
        if is_user(place) {
            rank = if is_tied { rank } else { left };
            standings[place].factor = Some(rank / users);
            left -= 1.0;
            continue;
        }
        let mut members = levels.members[place].clone();
        members.sort_by(|&a, &b| {
            let by_merit = merit[b].total_cmp(&merit[a]);
            by_merit.then(is_user(b).cmp(&is_user(a))).then(seniority[b].total_cmp(&seniority[a]))
        });
        for (at, &member) in members.iter().enumerate().rev() {
            let ties_with = |before: usize| merit[members[before]] == merit[member];
            pending.push((member, at.checked_sub(1).map_or(is_tied, ties_with)));
        }
    }
}

/// Tied accounts go in the order in which the controller happens to hold them. No command shows that, but the
/// factors that it last gave their users do: the sum of the best and the worst is higher for the earlier account.
/// An account without such users stays behind the sibling that it is listed after.
fn seniority(tree: &Tree, levels: &Levels) -> Vec<f64> {
    let users = tree.associations.iter().map(|one| one.reported.filter(|_| one.user.is_some()));
    let mut range: Vec<_> = users.map(|factor| factor.map(|factor| (factor, factor))).collect();
    for &place in levels.downwards.iter().rev() {
        if let Some((worst, best)) = range[place] {
            let (low, high) = range[levels.head[place]].get_or_insert((worst, best));
            (*low, *high) = (low.min(worst), high.max(best));
        }
    }
    let mut seniority = vec![0.0; range.len()];
    for members in &levels.members {
        let mut last = f64::INFINITY;
        for &place in members.iter().filter(|place| tree.associations[**place].user.is_none()) {
            last = range[place].map_or(last, |(worst, best)| worst + best);
            seniority[place] = last;
        }
    }
    seniority
}
