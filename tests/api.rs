//! The promised API of `jobweir-engine`. Most of this file only has to compile: add to it, and change nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use jobweir_engine::*;

use crate::product::checkout;

/// Each member of the type must be public, and have the type given.
macro_rules! members {
    ($($owner:ty { $($member:ident: $type:ty),* })*) => {
        $($(const _: fn(&$owner) -> &$type = |owner| &owner.$member;)*)*
    };
}

members! {
    Diagnostic {
        severity: Severity, message: String, help: Option<String>, file: String, line: usize, column: usize
    }
    Input {
        request: Job, environment: BTreeMap<Text, Text>, record: Option<Record>, user: Text, user_facts: UserFacts,
        actor: Text, actor_is_admin: bool, actor_coordinates: Vec<Text>, now: i64, release: Release,
        cluster: Arc<ClusterFacts>
    }
    Record { job: Job, note: Option<Note>, started: bool }
    Decision {
        refusal: Option<Refusal>, queue: Option<Text>, job: Job, changes: Vec<Change>, writes: Vec<Write>,
        messages: Vec<String>, note: Option<Note>, log: Vec<String>
    }
    Refusal { by: Option<Text>, code: &'static str, is_fault: bool }
    Change { field: Field, from: Option<Value>, to: Option<Value>, by: Text }
    Write { field: Field, value: Option<Value>, by: Option<Text> }
    ClusterFacts {
        name: Option<Text>, release: Option<Release>, partitions: BTreeMap<Text, PartitionFacts>,
        qos: BTreeMap<Text, QosFacts>, accounts: BTreeMap<Text, AccountFacts>, users: BTreeMap<Text, UserFacts>,
        licenses: BTreeMap<Text, LicenseFacts>, reservations: BTreeMap<Text, ReservationFacts>
    }
    PartitionFacts {
        default: bool, max_time: Option<i64>, default_time: Option<i64>, cpus_per_node: Option<i64>,
        qos: Option<Text>, bills_dearest: bool
    }
    QosFacts { max_wall: Option<i64>, max_nodes: Option<i64>, max_cpus: Option<i64> }
    AccountFacts { parent: Option<Text>, qos: Option<Text> }
    UserFacts {
        uid: Option<i64>, groups: Vec<Text>, default_account: Option<Text>, default_qos: Option<Text>, admin: bool,
        coordinates: Vec<Text>, associations: Vec<AssociationFacts>
    }
    AssociationFacts { account: Text, partition: Option<Text>, default_qos: Option<Text>, qos: Option<Text> }
    LicenseFacts { count: Option<i64> }
    ReservationFacts { start: i64, end: Option<i64>, maintenance: bool }
}

const _: fn(&Path) -> Result<Revision, LoadError> = Revision::load;
const _: fn(&Revision) -> &Policy = Revision::policy;
const _: fn(&Revision) -> &str = Revision::digest;
const _: fn(PathBuf, io::Error) -> LoadError = |path, error| LoadError::Unreadable { path, error };
const _: fn(Diagnostics) -> LoadError = LoadError::Invalid;

const _: fn(&str) -> Result<Policy, Diagnostics> = Policy::from_yaml;
const _: fn(&Policy) -> &Diagnostics = Policy::warnings;
const _: fn(&Policy, Field) -> bool = Policy::reads;
const _: fn(&Policy) -> &[Text] = Policy::variables;
const _: fn(&Policy, &Input) -> Decision = decide;

const _: fn(&Diagnostics) -> Option<&Diagnostic> = |found| found.iter().next();
const _: [fn(&Diagnostics) -> bool; 2] = [Diagnostics::is_empty, Diagnostics::has_errors];
const _: fn(&Diagnostics, bool) -> String = Diagnostics::render;
const _: [Severity; 2] = [Severity::Error, Severity::Warning];

const _: fn(Job, &str, Arc<ClusterFacts>) -> Input = Input::submission;
const _: fn(&Input, Job, Record, &str) -> Input = Input::update;
const _: fn(Job, bool) -> Record = Record::new;
const _: fn(&Policy, &Input, &Decision) -> Record = Record::after;
const _: fn(Record, i64) -> Record = Record::started_at;
const _: fn(&Decision) -> bool = Decision::is_accepted;

const _: fn(&Note) -> Option<&str> = Note::queue;
const _: fn(&Note) -> &Job = Note::asked;
const _: fn(&str) -> (String, Option<Note>) = Note::split;
const _: fn(&Note, &str) -> String = Note::beside;

const _: fn() -> Job = Job::new;
const _: fn(Job, Field) -> Job = |job, field| job.with(field, 1).with(field, true).with(field, "text");
const _: fn(&mut Job, Field, Value) = Job::set;
const _: fn(&mut Job, Field, Option<Value>) = Job::put;
const _: fn(&Job, Field) -> Option<&Value> = Job::get;
const _: fn(&Job, Field) -> Option<&Text> = Job::text;
const _: fn(&Job, Field) -> Option<i64> = Job::number;
const _: fn(&Job) -> Option<(Field, &Value)> = |job| job.iter().next();

const _: fn(Field) -> &'static str = Field::name;
const _: fn(&str) -> Option<Field> = Field::named;
const _: [fn(Field) -> bool; 2] = [Field::is_stored, Field::is_writable];

const _: fn(&Value) -> Option<&Text> = Value::as_text;
const _: fn(&Value) -> Option<i64> = Value::as_number;
const _: fn(Value) = |(Value::Flag(true | false) | Value::Number(..=UNLIMITED) | Value::Text(_))| ();
const _: fn(&Text) -> &str = |text| text;
const _: fn(&str, String) -> [Text; 2] = |borrowed, owned| [borrowed.into(), owned.into()];

const _: Release = Release::new(24, 11);
const _: fn(Release) -> Result<Release, UnknownRelease> = |release| release.to_string().parse();
const _: fn(&str, &str) -> Result<ClusterFacts, Diagnostics> = ClusterFacts::from_yaml;

const fn is_shared<T: Send + Sync>() {}
const fn is_plain<T: Clone + Default + Send + Sync>() {}
const fn is_error<T: Error + Send + Sync>() {}

const _: () = {
    is_shared::<(Revision, Policy, Decision)>();
    is_plain::<(Input, Record, Job, ClusterFacts, UserFacts, AssociationFacts)>();
    is_plain::<(PartitionFacts, QosFacts, AccountFacts, LicenseFacts, ReservationFacts)>();
    is_error::<LoadError>();
    is_error::<Diagnostics>();
    is_error::<UnknownRelease>();
};

#[test]
fn the_manual_lists_exactly_what_the_engine_exports() {
    let [root, page] = ["host/engine/src/lib.rs", "docs/embedding.md"]
        .map(|path| fs::read_to_string(checkout(path)).unwrap());
    let exported: BTreeSet<_> = root
        .split("\npub use ")
        .skip(1)
        .flat_map(|line| line.split(';').next().unwrap().rsplit("::").next().unwrap().split(['{', ',', '}']))
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .collect();
    let rows = page.split_once("## What is promised").unwrap().1.lines();
    let items =
        rows.filter_map(|row| row.split('|').nth(1)).flat_map(|cell| cell.split('`').skip(1).step_by(2));
    assert_eq!(exported, items.collect());
}
