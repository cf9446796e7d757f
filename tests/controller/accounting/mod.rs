//! `jobweir accounting` on real slurmdbds. What it did is read back with sacctmgr itself.

mod options;
mod random;
mod stories;

use std::collections::BTreeSet;
use std::thread::{panicking, sleep};
use std::time::Duration;

use serde_json::Value;

use super::lab::Controller;
use crate::product::Ran;

/// Stands before the real sacctmgr, and fails once `$CHANGES` changes have been made.
const FAILING: &str = r#"#!/bin/sh
if [ "$1" = --immediate ]; then
    echo >>made
    [ "$(wc -l <made)" -le "$CHANGES" ] || { echo 'Connection timed out' >&2; exit 1; }
fi
PATH=${PATH#*:} exec sacctmgr "$@"
"#;

const KINDS: [(&str, &str); 4] =
    [("cluster", "Cluster"), ("user", "User"), ("account", "Account"), ("qos", "Name")];

/// A slurmdbd that loses the clusters, users, accounts and QOS that a test has added, however the test ends.
struct Site<'s> {
    controller: &'s Controller,
    /// The import from before the test. A policy that is pruned to has to hold it.
    found: Value,
    names: [BTreeSet<String>; 4],
}

impl<'s> Site<'s> {
    fn new(controller: &'s Controller) -> Self {
        controller.restart(&[]);
        let mut site = Self { controller, found: Value::Null, names: Default::default() };
        (site.found, site.names) = (site.import(), KINDS.map(|(kind, column)| site.show(kind, column)));
        site
    }

    fn import(&self) -> Value {
        self.controller.run("root", "jobweir accounting import --format json").json()
    }

    fn show(&self, what: &str, columns: &str) -> BTreeSet<String> {
        let shown = self.controller.must("root", &format!("sacctmgr -nP show {what} format={columns}"));
        shown.lines().map(String::from).collect()
    }

    /// Makes the policy of these sections and what was found.
    fn declare(&self, sections: &Value) {
        let mut policy = self.found.clone();
        for (section, entries) in sections.as_object().unwrap() {
            policy[section].as_object_mut().unwrap().extend(entries.as_object().unwrap().clone());
        }
        self.controller.write("work/declared.yaml", format!("{policy:#}"));
    }

    fn run(&self, words: &str) -> Ran {
        self.controller.run("root", &format!("jobweir accounting {words} --policy declared.yaml"))
    }

    /// The steps that were taken. Success also means that a plan made after them was empty.
    #[track_caller]
    fn apply(&self, options: &str) -> Vec<Value> {
        let ran = self.run(&format!("apply --yes --format json {options}"));
        assert_eq!(ran.status, 0, "{}\n{}", ran.stderr, self.run(&format!("plan {options}")).stdout);
        ran.json()["steps"].as_array().unwrap().clone()
    }

    /// Applies with a sacctmgr that gives out after some changes.
    fn apply_only(&self, changes: usize, options: &str) -> Ran {
        self.controller.write("work/failing.sh", FAILING);
        self.controller.copy(&self.controller.path("work/failing.sh"), "work/failing/sacctmgr");
        self.controller.write("work/made", "");
        let apply = format!("jobweir accounting apply --yes --policy declared.yaml {options}");
        self.controller.run("root", &format!("sh -c 'CHANGES={changes} PATH=$PWD/failing:$PATH {apply}'"))
    }

    #[track_caller]
    fn assert_settled(&self, options: &str) {
        let ran = self.run(&format!("plan {options}"));
        assert!(ran.status == 0 && ran.stdout.ends_with("cori: nothing to change\n"), "{ran:?}");
    }
}

impl Drop for Site<'_> {
    fn drop(&mut self) {
        self.controller.cancel_all();
        for ((kind, column), before) in KINDS.into_iter().zip(&self.names) {
            // slurmdbd refuses until it has heard that the jobs have ended.
            for attempt in 0..40 {
                let added = Vec::from_iter(&self.show(kind, column) - before);
                if added.is_empty() {
                    break;
                }
                sleep(Duration::from_millis(50) * attempt);
                self.controller
                    .run("root", &format!("sacctmgr -i delete {kind} where name={}", added.join(",")));
            }
        }
        assert!(panicking() || self.import() == self.found, "slurmdbd is not as it was: {:#}", self.import());
    }
}
