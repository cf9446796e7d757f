//! Each target takes any bytes, and must neither panic nor hang. `FUZZ_TARGET` names the one to fuzz.
//!
//! `seeds/NAME` holds the inputs that a run starts from, and each that once failed. `cargo test` runs them all.
#![allow(clippy::unwrap_used, reason = "a failed step is a finding")]

use std::sync::{Arc, LazyLock};

use jobweir_clients::Client;
use jobweir_history as history;
use jobweir_policy::extension::{Extension, ExtensionEntry, Resources};
use jobweir_policy::{ClusterFacts, Field, Input, Job, Note, Policy, Record, decide};
use jobweir_scenario::{Scenario, Update};

type Target = fn(&[u8]);

const TARGETS: [(&str, Target); 6] = [
    ("policy", policy),
    ("table", table),
    ("facts", facts),
    ("line", line),
    ("note", note),
    ("history", history),
];

static POLICY: LazyLock<Policy> =
    LazyLock::new(|| Policy::from_yaml(include_str!("../seeds/policy/wide")).unwrap());
static FACTS: LazyLock<Arc<ClusterFacts>> = LazyLock::new(|| {
    ClusterFacts::from_yaml("cluster.yaml", include_str!("../seeds/facts/nodes")).unwrap().into()
});

static CHOSEN: LazyLock<Target> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").unwrap();
    TARGETS.iter().find(|(known, _)| *known == name).unwrap().1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| CHOSEN(bytes));

/// The first line is a command, and each further one an update or, after `#!`, a line of its script.
fn play(policy: &Policy, cluster: &Arc<ClusterFacts>, text: &str) {
    let (commands, script) = text.split_once("#!").unwrap_or((text, "/bin/sh\n"));
    let mut lines = commands.lines();
    let words = lines.next().unwrap_or_default().split(' ').map(String::from).collect();
    let update = |line: &str| Update {
        line: line.trim_start_matches(['!', '+']).to_owned(),
        actor: line.starts_with('!').then(|| "root".into()),
        is_running: line.starts_with('+'),
    };
    let (client, updates) = (Client::default(), lines.take(4).map(update).collect());
    let scenario = Scenario {
        counts: Default::default(),
        client,
        cluster: Arc::clone(cluster),
        user: "alice".into(),
        words,
        updates,
    };
    let _ = scenario.play(policy, &|_| Ok(format!("#!{script}").into_bytes()));
}

const ORDINARY: &str = "sbatch -p gpu,cpu -N 1-4 -n 8 --gres=gpu:1 -C knl -t 90\nNumNodes=2 QOS=a";

fn policy(bytes: &[u8]) {
    match Policy::from_yaml(&String::from_utf8_lossy(bytes)) {
        Ok(policy) => play(&policy, &FACTS, ORDINARY),
        Err(mistakes) => assert!(!mistakes.render(false).is_empty()),
    }
}

struct OneFile(String);

impl Resources for OneFile {
    fn read(&mut self, _: &str) -> Result<String, String> {
        Ok(self.0.clone())
    }

    fn extension(&mut self, _: &ExtensionEntry) -> Result<Arc<dyn Extension>, String> {
        Err("there is none".into())
    }
}

fn table(bytes: &[u8]) {
    let policy = "tables: {t: {File: t.txt}}\nexempt: {Account: {Table: t}}";
    let loaded = Policy::load("policy.yaml", policy, &mut OneFile(String::from_utf8_lossy(bytes).into()));
    assert!(loaded.err().is_none_or(|mistakes| !mistakes.render(false).is_empty()));
}

fn facts(bytes: &[u8]) {
    if let Ok(facts) = ClusterFacts::from_yaml("cluster.yaml", &String::from_utf8_lossy(bytes)) {
        play(&POLICY, &facts.into(), ORDINARY);
    }
}

fn line(bytes: &[u8]) {
    play(&POLICY, &FACTS, &String::from_utf8_lossy(bytes));
}

fn note(bytes: &[u8]) {
    let comment = String::from_utf8_lossy(bytes);
    if let (site, Some(note)) = Note::split(&comment) {
        assert!(Note::split(&note.beside(&site)).1.is_some());
    }
    let record =
        Job::new().with(Field::AdminComment, &*comment).with(Field::Nodes, 2).with(Field::Partition, "cpu");
    let owner = Input::submission(Job::new(), "alice", Arc::clone(&FACTS));
    decide(&POLICY, &owner.update(Job::new().with(Field::Nodes, 3), Record::new(record, false), "alice"));
}

fn history(bytes: &[u8]) {
    let batches = history::Reader::new(bytes, &history::Options::default()).into_iter().flatten();
    batches.map_while(Result::ok).for_each(|batch| batch.parse(|_| ()));
}

#[test]
fn every_seed_passes() {
    for (name, target) in TARGETS {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(name);
        let seeds = folder.read_dir().unwrap().map(|seed| std::fs::read(seed.unwrap().path()).unwrap());
        assert!(seeds.map(|seed| target(&seed)).count() > 0, "{name}");
    }
}
