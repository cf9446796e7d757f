//! Standings under each algorithm.

use std::fmt::Write;

use crate::Share;
use crate::priority::{Algorithm, Standings, Tree};

fn standings(rows: &str, algorithm: Algorithm) -> Standings {
    let (tree, _) = Tree::from_sshare(&format!("Account|User|RawShares|RawUsage\n{rows}")).unwrap();
    Standings::new(tree, algorithm, 1.0)
}

/// Each user's factor, to six places.
fn factors(standings: &Standings) -> String {
    let all = standings.tree.associations().iter().zip(&standings.of);
    let users =
        all.filter_map(|(one, standing)| Some(format!("{} {:.6}", one.user.as_ref()?, standing.factor?)));
    users.collect::<Vec<_>>().join(", ")
}

/// The figures are those of the example in Slurm's manual.
#[test]
fn the_classic_algorithm_draws_a_users_usage_towards_the_accounts() {
    let rows = "root|||1000\n a||40|450\n  b||30|200\n   b|u1|1|200\n  c||10|250\n   c|u2|1|250\n   c|u3|1|0\n \
        d||60|250\n  e||25|250\n   e|u4|1|250\n  f||35|0\n   f|u5|1|0";
    let mut standings = standings(rows, Algorithm::Classic);
    assert_eq!(factors(&standings), "u1 0.408479, u2 0.022097, u3 0.125000, u4 0.500000, u5 0.749154");
    standings = Standings::new(standings.tree, Algorithm::Classic, 3.0);
    assert!(factors(&standings).contains("u3 0.500000"));
}

/// The factors are those that sshare of 24.11 printed for this tree, after the controller's second calculation.
#[test]
fn the_depth_oblivious_algorithm_gives_slurms_factors() {
    let rows = "root|||1500000\n a||30|900000\n  one||3|600000\n   one|u1|2|400000\n   one|u2|7|200000\n  \
        two||5|300000\n   two|u3|2|100000\n   two|u4|parent|200000\n b||10|600000\n  b|u5|2|200000\n  \
        b|u6|7|400000\n idle||3|0";
    assert_eq!(
        factors(&standings(rows, Algorithm::DepthOblivious)),
        "u1 0.075722, u2 0.558930, u3 0.727658, u4 0.727658, u5 0.167241, u6 0.310239"
    );
}

#[test]
fn fair_tree_ranks_users_by_the_accounts_above_them_first() {
    for (placement, rows, expected) in [
        (
            "an idle user of a busy account is behind a busy user of a quiet one",
            "root|||100\n a||1|90\n  a|busy|1|90\n  a|idle|1|0\n b||1|10\n  b|other|1|10",
            "busy 0.333333, idle 0.666667, other 1.000000",
        ),
        (
            "users who tie share a rank, and the next keeps its own",
            "root|||40\n a||1|40\n  a|x|1|10\n  a|y|1|10\n  a|z|1|20",
            "x 1.000000, y 1.000000, z 0.333333",
        ),
        (
            "`parent` is first and no share is last, whatever their usage",
            "root|||100\n a||1|100\n  a|none|0|0\n  a|some|1|1\n  a|heir|parent|99",
            "none 0.333333, some 0.666667, heir 1.000000",
        ),
        (
            "an account with `parent` is seen through",
            "root|||60\n a||parent|40\n  a|x|1|10\n  a|z|1|30\n b||1|20\n  b|y|1|20",
            "x 1.000000, z 0.333333, y 0.666667",
        ),
    ] {
        assert_eq!(factors(&standings(rows, Algorithm::FairTree)), expected, "{placement}");
    }
}

#[test]
fn usage_of_less_than_a_second_still_ranks() {
    let table = "Account|User|RawShares|RawUsage|EffectvUsage|FairShare|LevelFS\nroot|||10000000|1.000000||\n \
        root|idle|1|0|0.000000|1.000000|inf\n root|once|1|0|0.000000|0.666667|10000000.000000\n \
        root|busy|2|9999999|1.000000|0.333333|0.500000";
    let (tree, algorithm) = Tree::from_sshare(table).unwrap();
    assert_eq!(tree.associations()[2].usage, 0.25);
    assert_eq!(Standings::new(tree, algorithm, 1.0).disagreements(), 0);
}

/// A tree of up to five levels, whose users have all the usage.
fn random_rows(seed: u64) -> String {
    let mut state = seed;
    let mut below = |bound: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) % bound
    };
    let (mut rows, mut open) = (vec![(0, 0, false, 1, 0)], vec![0]);
    for place in 1..40 {
        open.truncate(1 + below(5) as usize);
        let (account, is_user) = (open[open.len() - 1], below(2) == 0);
        let usage = if is_user { below(3) * below(100_000) } else { 0 };
        rows.push((open.len(), if is_user { account } else { place }, is_user, below(6), usage));
        open.iter().for_each(|above| rows[*above].4 += usage);
        open.extend((!is_user).then_some(place));
    }
    let mut text = String::new();
    for (place, (depth, account, is_user, share, usage)) in rows.into_iter().enumerate() {
        let account = if account == 0 { "root".to_owned() } else { format!("a{account}") };
        let user = if is_user { format!("u{place}") } else { String::new() };
        let share = if share == 5 { "parent".to_owned() } else { share.to_string() };
        writeln!(text, "{:depth$}{account}|{user}|{share}|{usage}", "").unwrap();
    }
    text
}

#[test]
fn every_factor_is_from_0_to_1_and_no_level_has_more_shares_than_its_account() {
    for seed in 0..200 {
        for algorithm in [Algorithm::FairTree, Algorithm::Classic, Algorithm::DepthOblivious] {
            let Standings { tree, of, levels, .. } = standings(&random_rows(seed), algorithm);
            assert!(
                of.iter().filter_map(|one| one.factor).all(|factor| (0.0..=1.0).contains(&factor)),
                "{seed}"
            );
            for (head, members) in levels.members.iter().enumerate() {
                let own = members.iter().filter(|place| tree.associations[**place].share != Share::Parent);
                let sum: f64 = own.map(|place| of[*place].norm_shares).sum();
                let whole = if algorithm == Algorithm::FairTree { 1.0 } else { of[head].norm_shares };
                assert!(sum == 0.0 || (sum - whole).abs() < 1e-12, "{seed} {algorithm:?}: {sum} of {whole}");
            }
        }
    }
}

#[test]
fn under_fair_tree_no_user_of_a_worse_sibling_is_ahead_of_one_of_a_better() {
    let mut compared = 0;
    for seed in 0..200 {
        let Standings { tree, of, levels, .. } = standings(&random_rows(seed), Algorithm::FairTree);
        let within = |top: usize| {
            let is_within = |place: &usize| *place == top || tree.above(*place).any(|above| above == top);
            (0..of.len()).filter(is_within).filter_map(|place| of[place].factor).collect::<Vec<_>>()
        };
        for members in &levels.members {
            let ranked =
                Vec::from_iter(members.iter().filter_map(|at| Some((of[*at].level_fs?, within(*at)))));
            for (level_fs, better) in &ranked {
                for worse in ranked.iter().filter(|(other, _)| other < level_fs).flat_map(|(_, users)| users)
                {
                    assert!(better.iter().all(|better| better >= worse), "{seed}");
                    compared += better.len();
                }
            }
        }
    }
    assert!(compared > 10_000, "{compared}");
}
