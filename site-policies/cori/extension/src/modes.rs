//! `RequireNodeMode`: a job may ask KNL nodes only for modes that its queue offers, and that can be booted.

use std::collections::BTreeMap;
use std::rc::Rc;

use jobweir_guest::{Job, Key, LogicalQueue, Site, field};

use crate::Cori;

/// The `Modes` setting: groups by name. A node is in one mode of each.
struct Modes(BTreeMap<String, Vec<String>>);

impl LogicalQueue for Cori {
    fn keys(site: &Site) -> Result<Vec<Key>, String> {
        let modes = Rc::new(Modes(site.setting("Modes")?));
        let known = Rc::clone(&modes);
        let key = Key::requirement("RequireNodeMode", move |job, offered: Vec<String>| {
            modes.validate(job, &offered)
        })
        .describe("Any node modes that the job names are among these, joined by AND, and one of a group.")
        .check(move |offered: Vec<String>| known.check(&offered))
        .reads(field::FEATURES)
        .reads(field::PREFER);
        Ok(vec![key])
    }
}

impl Modes {
    fn group_of(&self, mode: &str) -> Option<&String> {
        self.0.iter().find(|(_, modes)| modes.iter().any(|known| known == mode)).map(|(group, _)| group)
    }

    fn check(&self, offered: &[String]) -> Result<(), String> {
        match offered.iter().find(|mode| self.group_of(mode).is_none()) {
            Some(mode) => Err(format!("`{mode}` is in no group of the `Modes` setting")),
            None => Ok(()),
        }
    }

    /// Slurm tries `--prefer` in place of `--constraint`, so either could reboot nodes.
    fn validate(&self, job: &Job, offered: &[String]) -> Result<bool, String> {
        for (option, field) in [("--constraint", field::FEATURES), ("--prefer", field::PREFER)] {
            self.validate_option(job.label(), offered, option, &job.get(field).unwrap_or_default())?;
        }
        Ok(true)
    }

    fn validate_option(
        &self,
        queue: &str,
        offered: &[String],
        option: &str,
        constraint: &str,
    ) -> Result<(), String> {
        let mut chosen = BTreeMap::new();
        for mode in constraint.split(['&', ',', '|', '(', ')', '[', ']', '*']).map(str::trim) {
            let Some(group) = self.group_of(mode) else { continue };
            if constraint.contains('|') {
                return Err(format!(
                    "the node mode {mode} cannot be part of a choice; take `|` out of {option}"
                ));
            }
            if let Some(other) = chosen.insert(group, mode).filter(|other| *other != mode) {
                return Err(format!("a node has one {group} mode, but you asked for {other} and {mode}"));
            }
            if !offered.iter().any(|offer| offer == mode) {
                let offered = offered.join(", ");
                return Err(format!("queue `{queue}` offers the node modes {offered}; you asked for {mode}"));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use jobweir_guest::Keys;
    use jobweir_guest::testing::FakeJob;

    use super::*;

    fn site() -> FakeJob {
        let modes = Keys::new().with("NUMA", vec!["quad", "snc4"]).with("MCDRAM", vec!["cache", "flat"]);
        FakeJob::new().label("debug_knl").setting("Modes", modes)
    }

    #[test]
    fn modes_are_offered_ones_joined_by_and() {
        let cases = [
            ("knl", None),
            ("knl|haswell", None),
            ("knl,quad,cache", None),
            ("knl&quad&quad", None),
            ("knl,flatter", None),
            (
                "[(knl&flat)*2]",
                Some("queue `debug_knl` offers the node modes quad, cache; you asked for flat"),
            ),
            ("knl,quad,snc4", Some("a node has one NUMA mode, but you asked for quad and snc4")),
            (
                "knl&(quad|cache)",
                Some("the node mode quad cannot be part of a choice; take `|` out of --constraint"),
            ),
        ];
        for (constraint, refusal) in cases {
            let job = site().with(field::FEATURES, constraint);
            let answer = job.validate::<Cori>("RequireNodeMode", vec!["quad", "cache"]);
            assert_eq!(answer, refusal.map_or(Ok(true), |message| Err(message.into())), "{constraint}");
        }
    }

    #[test]
    fn a_preferred_mode_must_be_offered_too() {
        let job = site().with(field::FEATURES, "knl&cache").with(field::PREFER, "knl&flat");
        assert!(
            job.validate::<Cori>("RequireNodeMode", "cache").unwrap_err().ends_with("you asked for flat")
        );
        assert_eq!(job.validate::<Cori>("RequireNodeMode", vec!["cache", "flat"]), Ok(true));
    }

    #[test]
    fn an_unknown_mode_in_the_policy_is_a_load_error() {
        assert_eq!(site().check::<Cori>("RequireNodeMode", "quad"), Ok(()));
        let error = site().check::<Cori>("RequireNodeMode", vec!["quad", "cash"]).unwrap_err();
        assert_eq!(error, "`cash` is in no group of the `Modes` setting");
    }
}
