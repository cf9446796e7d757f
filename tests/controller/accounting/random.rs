//! Goes from one random declared state to the next, at times with a failure on the way.
//!
//! `JOBWEIR_STATES` and `JOBWEIR_SEED` make a longer or another run.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};

use super::Site;
use super::options::{self, OF_ASSOCIATION, OF_QOS_SINGLY, Row};
use crate::controller::lab::on_both;

/// Every name here starts with this, and none of the lab's does.
const MARK: &str = "rnd";

/// The QOS that an association may use, and its default.
#[derive(Clone)]
struct Access(BTreeSet<String>, String);

/// A policy's sections, and the lines that sacctmgr is to show for them.
#[derive(Default)]
struct State {
    qos: BTreeMap<String, Value>,
    accounts: BTreeMap<String, Value>,
    /// The users who need another account if they are to lose a partition.
    spare: Vec<String>,
    qos_lines: BTreeSet<String>,
    limit_lines: BTreeSet<String>,
    access_lines: BTreeSet<String>,
    default_lines: BTreeSet<String>,
}

/// Most of some names, in any order.
fn some(rng: &mut Rng, kind: char, count: usize) -> Vec<String> {
    let mut names = Vec::from_iter((0..count).map(|index| format!("{MARK}{kind}{index}")));
    rng.shuffle(&mut names);
    names.truncate(rng.usize(count - 2..=count));
    names
}

fn has_partitions(user: &str) -> bool {
    user.ends_with(['0', '1'])
}

fn few_options(rng: &mut Rng, rows: &'static [Row]) -> (Value, String) {
    options::choose(rows, || Some(rng.usize(..24)).filter(|sample| *sample < 2))
}

fn joined<'n>(names: impl IntoIterator<Item = &'n String>) -> String {
    Vec::from_iter(BTreeSet::from_iter(names).into_iter().cloned()).join(",")
}

/// 22.05 lists a QOS or a coordinator twice if it is inherited too.
fn without_repeats(line: String) -> String {
    let cell = |cell: &str| {
        let mut items = Vec::from_iter(cell.split(','));
        items.dedup();
        items.join(",")
    };
    Vec::from_iter(line.split('|').map(cell)).join("|")
}

impl State {
    fn random(rng: &mut Rng, of_root: &Access) -> Self {
        let mut state = Self::default();
        for name in some(rng, 'q', 4) {
            let (mut stated, shown) = few_options(rng, OF_QOS_SINGLY);
            let victims = joined(state.qos.keys().filter(|_| rng.bool()));
            stated["Preempt"] = Vec::from_iter(victims.split_terminator(',')).into();
            state.qos_lines.insert(format!("{name}|{victims}|{shown}"));
            state.qos.insert(name, stated);
        }
        let (mut placed, mut members) = (vec![("root".to_owned(), of_root.clone())], BTreeSet::new());
        for name in some(rng, 'a', 5) {
            let (parent, above) = rng.choice(&placed).unwrap().clone();
            let (mut account, access) = state.association(rng, &format!("{name}|||{parent}"), &above);
            account["Parent"] = parent.into();
            for user in some(rng, 'u', 4).into_iter().skip(2) {
                let choices = [&[""][..], &["knl"], &["", "gpu"]];
                let partitions = choices[if has_partitions(&user) { rng.usize(..3) } else { 0 }];
                let mut each = Vec::from_iter(partitions.iter().map(|partition| {
                    let (mut own, _) =
                        state.association(rng, &format!("{name}|{user}|{partition}|"), &access);
                    own["Partition"] = (*partition).into();
                    own
                }));
                if members.insert(user.clone()) && rng.bool() {
                    each[0]["Default"] = true.into();
                    state.default_lines.insert(format!("{user}|{name}"));
                }
                account["Users"][&user] = each.into();
            }
            account["Coordinators"] = joined(members.iter().filter(|_| rng.u8(..5) == 0)).into();
            state.accounts.insert(name.clone(), account);
            placed.push((name, access));
        }
        state.spare = members.into_iter().filter(|user| has_partitions(user)).collect();
        state
    }

    /// One that inherits its QOS, changes them or has its own.
    fn association(&mut self, rng: &mut Rng, key: &str, above: &Access) -> (Value, Access) {
        let (mut stated, shown) = few_options(rng, OF_ASSOCIATION);
        let (mut access, mut items) = (above.clone(), Vec::new());
        let mut names = Vec::from_iter(self.qos.keys().filter(|_| rng.bool()).cloned());
        match rng.u8(..3) {
            0 if !names.is_empty() => (access.0, items) = (names.iter().cloned().collect(), names),
            1 => {
                for name in names.drain(..) {
                    let is_added = rng.bool() || access.0.len() == 1;
                    items.push(format!("{}{name}", if is_added { '+' } else { '-' }));
                    let _ = if is_added { access.0.insert(name) } else { access.0.remove(&name) };
                }
            }
            _ => {}
        }
        if !items.is_empty() {
            stated["Qos"] = items.into();
        }
        if !access.0.contains(&access.1) || rng.u8(..5) == 0 {
            access.1 = rng.choice(&access.0).unwrap().clone();
            stated["DefaultQos"] = access.1.clone().into();
        }
        self.limit_lines.insert(format!("{key}|{shown}"));
        self.access_lines.insert(format!("{key}|{}|{}", joined(&access.0), access.1));
        (stated, access)
    }

    /// Each account's coordinators, with those above it, as sacctmgr lists them.
    fn coordinator_lines(&self) -> BTreeSet<String> {
        let line = |(name, account)| {
            let above = |account: &&Value| self.accounts.get(account["Parent"].as_str()?);
            let lists =
                std::iter::successors(Some(account), above).filter_map(|one| one["Coordinators"].as_str());
            format!(
                "{name}|{}",
                joined(&Vec::from_iter(lists.flat_map(|list| list.split_terminator(',')).map(String::from)))
            )
        };
        self.accounts.iter().map(line).collect()
    }

    fn assert_held_by(&self, site: &Site<'_>) {
        let compare = |what: &str, columns: &str, expected: &BTreeSet<String>| {
            let shown = site
                .show(what, columns)
                .into_iter()
                .filter(|line| line.starts_with(MARK))
                .map(without_repeats)
                .collect();
            assert_eq!((&shown - expected, expected - &shown), Default::default(), "{what}: {columns}");
        };
        let key = "Account,User,Partition,ParentName";
        compare("qos", &format!("Name,Preempt,{}", options::columns(OF_QOS_SINGLY)), &self.qos_lines);
        compare("assoc WOPLimits", &format!("{key},{}", options::columns(OF_ASSOCIATION)), &self.limit_lines);
        compare("assoc", &format!("{key},Qos,DefaultQos"), &self.access_lines);
        compare("account WithCoord", "Account,Coordinators", &self.coordinator_lines());
        let defaults = site.show("user", "User,DefaultAccount");
        assert!(
            defaults.is_superset(&self.default_lines),
            "{defaults:?} lacks some of {:?}",
            self.default_lines
        );
    }
}

/// Without pruning, what is left of the last state may stand in the way. Otherwise all of it stays.
fn apply_without_pruning(site: &Site<'_>) {
    let everything = || &site.show("assoc", "Account,User,Partition") | &site.show("qos", "Name");
    let (before, ran) = (everything(), site.run("apply --yes"));
    let is_obstacle =
        |line: &str| line.contains("could not use its default") || line.contains("back to itself");
    assert!(
        ran.status == 0 || (ran.stdout.is_empty() && ran.stderr.lines().all(is_obstacle)),
        "{}",
        ran.stderr
    );
    assert!(everything().is_superset(&before));
}

fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |text| text.parse().unwrap())
}

#[test]
#[ignore = "needs real Slurm"]
fn each_of_a_sequence_of_random_states_is_reached_and_leaves_an_empty_plan() {
    on_both(|controller| {
        let (site, mut rng) = (Site::new(controller), Rng::with_seed(setting("JOBWEIR_SEED", 1)));
        let root = &site.found["accounts"]["root"];
        let of_root = Access(serde_json::from_value(root["Qos"].clone()).unwrap(), "normal".to_owned());
        for round in 0..setting("JOBWEIR_STATES", 7) {
            let state = State::random(&mut rng, &of_root);
            println!("state {round} on {}", controller.release);
            let mut sections = json!({"qos": state.qos, "accounts": state.accounts});
            sections["accounts"]["spare"] = json!({"Users": state.spare});
            site.declare(&sections);
            match round % 3 {
                1 => {
                    let ran = site.apply_only(rng.usize(1..40), "--prune");
                    assert!(ran.status == 0 || ran.stderr.contains("Connection timed out"), "{}", ran.stderr);
                }
                2 => apply_without_pruning(&site),
                _ => {}
            }
            site.apply("--prune");
            site.assert_settled("--prune");
            state.assert_held_by(&site);
        }
        site.declare(&json!({}));
        site.apply("--prune");
        assert_eq!(site.import(), site.found);
    });
}
