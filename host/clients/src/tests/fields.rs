//! The field table names only options and keys that the commands have.

use std::collections::BTreeMap;

use jobweir_policy::{Field, Job, Release};

use super::check_lines;
use crate::{Client, commands_with_option, typing};

fn alternatives(list: &'static str) -> impl Iterator<Item = &'static str> {
    list.split(" or ").filter(|name| !name.is_empty())
}

#[test]
fn sbatch_has_every_option_of_the_field_table() {
    for option in Field::ALL.iter().flat_map(|field| alternatives(field.row().option)) {
        let long = option.strip_prefix("--").unwrap().split('=').next().unwrap();
        let has_it = |release: &Release| commands_with_option(long, *release).contains(&"sbatch");
        assert!(Release::KNOWN.iter().any(has_it), "{option}");
    }
}

#[test]
fn scontrol_has_every_key_of_the_field_table() {
    // Messages name the key `Network`, which scontrol is not known to take.
    for row in Field::ALL.iter().filter(|field| **field != Field::Network).map(|field| field.row()) {
        for name in alternatives(row.key).chain(row.other_keys.iter().copied()) {
            let has_it = |release: &Release| crate::update::keys::all(*release).any(|key| key.name == name);
            assert!(Release::KNOWN.iter().any(has_it), "{name}");
        }
    }
}

#[test]
fn a_site_factor_never_reaches_the_plugin() {
    let request = Client::default().update("SiteFactor=5", &Job::new()).unwrap();
    assert_eq!(request.get(Field::SiteFactor), None);
}

#[test]
fn both_spellings_of_requeue_set_its_field() {
    check_lines(&[
        ("22.05..", "sbatch --requeue job.sh", "Requeue=true"),
        ("22.05..", "sbatch --no-requeue job.sh", "Requeue=false"),
    ]);
}

#[test]
fn well_known_options_are_typed_by_their_letters() {
    let job = Job::new().with(Field::Nodes, 2).with(Field::Features, "knl").with(Field::Qos, "debug");
    assert_eq!(typing::submission(&job, &BTreeMap::new()).join(" "), "sbatch -q debug -N 2 -C knl");
}
