//! The field table names the options and keys that the commands have, and no others.

use std::collections::BTreeMap;

use jobweir_policy::{Field, Job, Release, WITHOUT_A_FIELD};

use super::check_lines;
use crate::{Client, commands_with_option, typing};

fn alternatives(list: &'static str) -> impl Iterator<Item = &'static str> {
    list.split(" or ").filter(|name| !name.is_empty())
}

#[test]
fn every_option_and_key_has_a_field_or_a_reason() {
    let fields = Field::ALL.iter().filter(|field| field.is_public()).flat_map(|field| field.spellings());
    let (fields, excused) = (
        Vec::from_iter(fields),
        Vec::from_iter(WITHOUT_A_FIELD.iter().flat_map(|(names, _)| names.split(' '))),
    );
    for release in Release::KNOWN {
        let options = crate::submit::sbatch_options(release).map(|name| format!("--{name}"));
        let keys = crate::update::keys::all(release).map(|key| key.name.to_owned());
        let is_unsettled =
            |name: &String| fields.contains(&name.as_str()) == excused.contains(&name.as_str());
        assert_eq!(Vec::from_iter(options.chain(keys).filter(is_unsettled)), [""; 0], "{release}");
    }
}

#[test]
fn some_command_has_every_option_of_the_field_table() {
    for option in Field::ALL.iter().flat_map(|field| field.spellings()).filter(|it| it.starts_with("--")) {
        let long = option.strip_prefix("--").unwrap().split('=').next().unwrap();
        let has_it = |release: &Release| !commands_with_option(long, *release).is_empty();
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
fn components_are_numbered() {
    let numbers = |line| {
        let components = super::submit(super::client("24.11"), line, b"").unwrap().components;
        Vec::from_iter(components.iter().map(|job| job.number(Field::Component)))
    };
    assert_eq!(numbers("salloc : -n 2"), [Some(0), Some(1)]);
    assert_eq!(numbers("salloc"), [None]);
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
