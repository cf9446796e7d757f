//! A controller makes instances before their jobs come, and no answer shows it.

use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use jobweir_engine::reload::{Reloader, SETTLING_TIME};
use jobweir_engine::{Field, Input, Revision};
use jobweir_policy::explain;

use jobweir_policy::Event;

use super::site::{folder, named, submission};
use crate::cori;
use crate::product::{Folder, cache_compiled_code};

/// The policy as a controller loads it.
pub fn live(policy: &Path) -> Arc<Revision> {
    cache_compiled_code();
    let (state, began) = (Folder::with(&[]), Instant::now());
    let mut reloader = Reloader::new(policy, &state.path().join("last-good"), began);
    let mut polls = (1..1000).filter_map(|poll| reloader.poll(began + poll * SETTLING_TIME));
    polls.find(|outcome| outcome.revision.is_some()).unwrap();
    reloader.in_force().unwrap()
}

/// A decision holds what its extensions logged. Bursts on several threads use up what is ready, and pauses restore it.
fn assert_told_alike(policy: &Path, inputs: &[Input]) {
    let (live, offline) = (live(policy), Revision::load(policy).unwrap());
    let judge = || {
        for burst in inputs.chunks(20) {
            thread::sleep(Duration::from_millis(5));
            let stories: Vec<_> = burst.iter().map(|input| explain(live.policy(), input).0).collect();
            for (input, story) in burst.iter().zip(stories) {
                assert_eq!(story, explain(offline.policy(), input).0, "{:?}", input.request);
            }
        }
    };
    thread::scope(|scope| _ = [(); 3].map(|()| scope.spawn(judge)));
}

#[test]
fn cori_decides_alike() {
    assert_told_alike(&cori::path("policy.yaml"), &cori::assorted_submissions());
}

#[test]
#[ignore = "needs the wasm32 target"]
fn limits_fall_alike_and_nothing_passes_to_the_next_job() {
    let rules = "preprocess: [{Label: r, Apply: {ExecutionComment: '${CallsSoFar}', DoMischief: '${Name}'}}]";
    let site = folder("", rules);
    let names = ["loop", "a", "hoard", "b", "recurse", "c", "panic", "d", "chatter", "nag", "flood", "e"];
    let inputs = names.map(|name| submission(named(name)));
    assert_told_alike(&site.path().join("policy.yaml"), &inputs);

    let live = live(&site.path().join("policy.yaml"));
    for _ in 0..50 {
        assert_eq!(explain(live.policy(), &inputs[1]).0.job.text(Field::Comment).unwrap(), "0");
    }
}

#[test]
#[ignore = "needs the wasm32 target"]
fn an_answer_is_worked_out_only_once() {
    let site = folder("", "preprocess: [{Apply: {DoMischief: '${Name}'}}]");
    let path = site.path().join("policy.yaml");
    let (live, offline) = (live(&path), Revision::load(&path).unwrap());
    let fuel = |revision: &Revision, name| {
        let (_, trace) = explain(revision.policy(), &submission(named(name)));
        trace
            .events()
            .iter()
            .map(|event| if let Event::Called { fuel, .. } = event { *fuel } else { 0 })
            .sum::<u64>()
    };
    // `explain` judges twice, and traces the second time.
    for name in ["first", "second"] {
        assert!(fuel(&live, name) == 0 && fuel(&offline, name) > 0);
    }
}
