//! The journal, written and read as the plugin and `jobweir replay` do.

mod damage;
mod disk;
mod round_trip;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use jobweir_engine::journal::{Decided, DecisionLine, Item, Journal, Mode, Reader};
use jobweir_engine::status::Status;
use jobweir_engine::{ClusterFacts, Field, Input, Job, Policy, decide};

use crate::product::Folder;

/// A journal in a scratch folder.
pub struct Bench {
    pub folder: Folder,
    pub path: PathBuf,
    status: Status,
    journal: Journal,
}

impl Bench {
    pub fn new() -> Self {
        Self::at("jobweir.jsonl", |_| {})
    }

    fn at(name: &str, complain: impl Fn(&str) + Send + 'static) -> Self {
        let folder = Folder::with(&[]);
        let path = folder.path().join(name);
        let status = Status::new(Path::new("policy.yaml"), Mode::Enforce);
        let journal = Journal::start(path.clone(), status.clone(), complain).unwrap();
        Self { folder, path, status, journal }
    }

    /// Records a job of this name, on a cluster of that name.
    pub fn submit(&self, name: &str, cluster: &str) {
        static POLICY: LazyLock<Policy> =
            LazyLock::new(|| Policy::from_yaml("defaults: {TimeLimit: 30}").unwrap());
        let mut facts = ClusterFacts::default();
        facts.name = Some(cluster.into());
        self.record(&POLICY, Input::submission(Job::new().with(Field::Name, name), "alice", Arc::new(facts)));
    }

    fn record(&self, policy: &Policy, input: Input) {
        let (decision, job_id) = (decide(policy, &input), input.record.is_some().then_some(7));
        self.journal.record(Decided {
            new_job_id: None,
            array_job_id: None,
            input,
            decision,
            revision: "r".into(),
            job_id,
            mode: Mode::Enforce,
            also: Vec::new(),
        });
    }

    /// Waits for the writer, and gives the numbers of lines written and dropped.
    pub fn settle(&self) -> (u64, u64) {
        let has_settled = (0..1000).any(|_| {
            self.journal.flush(Duration::from_secs(60)) || {
                std::thread::sleep(Duration::from_millis(10));
                false
            }
        });
        assert!(has_settled);
        let state = self.status.snapshot().journal.unwrap();
        (state.written, state.dropped)
    }

    fn contents(&self) -> Contents {
        self.settle();
        Contents::of(&fs::read(&self.path).unwrap())
    }
}

/// All that a reader finds in a journal.
#[derive(Debug, Default)]
pub struct Contents {
    pub entries: Vec<DecisionLine>,
    pub lost: u64,
    /// Lines' numbers, and what is wrong with them.
    pub unreadable: Vec<(u64, String)>,
}

impl Contents {
    pub fn of(bytes: &[u8]) -> Self {
        let (mut reader, mut contents) = (Reader::new(bytes), Self::default());
        while let Some(batch) = reader.next_batch().unwrap() {
            for (line, item) in batch.items() {
                match item {
                    Item::Decision(entry) => contents.entries.push(*entry),
                    Item::Lost { decisions, .. } => contents.lost += decisions,
                    Item::Unreadable { why, .. } => contents.unreadable.push((line, why)),
                }
            }
        }
        contents
    }

    /// Each decision as `job@cluster`.
    pub fn jobs(&self) -> Vec<String> {
        let name = |DecisionLine { input, .. }: &DecisionLine| {
            format!("{}@{}", input.request.text(Field::Name).unwrap(), input.cluster.name.as_ref().unwrap())
        };
        self.entries.iter().map(name).collect()
    }
}
