//! Gives the same lines to a controller and to `jobweir explain`, and fails if they differ.

use serde_json::Value;

use super::lab::{Controller, LATER};
use crate::product::Ran;

/// A submission and the updates after it.
#[derive(Clone, Debug)]
pub struct Story {
    pub user: &'static str,
    /// sbatch's options and operands.
    pub line: String,
    pub updates: Vec<String>,
    pub actor: &'static str,
}

/// What came of a submission or an update.
pub struct Step {
    /// What sbatch or scontrol did.
    pub client: Ran,
    /// What the plugin journalled: one for each component.
    pub decisions: Vec<Value>,
}

impl Story {
    pub fn new(user: &'static str, options: &str, updates: &[&str]) -> Self {
        let updates = updates.iter().map(ToString::to_string).collect();
        Self { user, line: format!("{options} job.sh"), updates, actor: user }
    }

    /// Tells the story to both. `after` sees the number of each step, the job's id and what the step did.
    ///
    /// `explain` does not know Slurm's own refusals, so the story ends at the first.
    pub fn tell(
        &self,
        controller: &Controller,
        mut after: impl FnMut(usize, Option<u32>, &Step),
    ) -> Vec<Step> {
        let step = |user, words: String| {
            let client = controller.run(user, &words);
            Step { client, decisions: controller.decisions() }
        };
        let mut steps = vec![step(self.user, self.sbatch())];
        let id = steps[0].client.stdout.trim().parse().ok();
        after(0, id, &steps[0]);
        for (update, id) in self.updates.iter().filter_map(|update| Some((update, id?))) {
            let next = step(self.actor, format!("scontrol update job={id} {update}"));
            if next.decisions.is_empty() {
                break;
            }
            after(steps.len(), Some(id), &next);
            let slurm_refused = next.is_accepted() && next.client.status != 0;
            steps.push(next);
            if slurm_refused {
                break;
            }
        }
        self.compare(controller, &steps);
        steps
    }

    fn sbatch(&self) -> String {
        format!("sbatch --parsable {LATER} {}", self.line)
    }

    fn compare(&self, controller: &Controller, steps: &[Step]) {
        let mut explain =
            controller.command(self.user, "jobweir explain --format json --cluster cluster.yaml");
        explain.args(["--policy", "../etc/policy.yaml", "--user", self.user, "--actor", self.actor]);
        let mut line = self.sbatch();
        if let Some(first) = steps[0].decisions.first() {
            explain.args(["--now", &first["now"].to_string()]);
            explain.args(["--host", first["request"]["SubmitHost"].as_str().unwrap()]);
            // sbatch may have read the clock a second before the plugin did.
            if let Some(begin) = first["request"]["Begin"].as_i64() {
                let begin = jiff::Timestamp::from_second(begin).unwrap();
                line = line.replacen(LATER, &begin.strftime("--begin=%FT%T").to_string(), 1);
            }
        }
        for update in &self.updates[..steps.len() - 1] {
            explain.args(["--update", update]);
        }
        let offline = Ran::of(explain.arg("--").args(shlex::split(&line).unwrap()));
        let live: Vec<_> = steps.iter().flat_map(|step| &step.decisions).collect();
        if live.is_empty() {
            return assert_eq!(offline.status, 2, "only sbatch refused {self:?}: {}", steps[0].client.stderr);
        }
        assert_ne!(offline.status, 2, "only explain could not read {self:?}: {}", offline.stderr);
        let mut offline = offline.json();
        let offline = offline["steps"].as_array_mut().unwrap();
        // Slurm judges no more components once it has refused one itself.
        let cut_short = steps[0].is_accepted() && steps[0].client.status != 0;
        assert!(live.len() == offline.len() || cut_short, "{self:?}: live {live:#?}, offline {offline:#?}");
        for (number, (live, offline)) in live.into_iter().zip(offline).enumerate() {
            offline["request"].as_object_mut().unwrap().remove("Script");
            let mut live = without_defaults(live, offline);
            // Slurm raises `--mincpus` to the CPUs of one task, so up to there it says nothing.
            for job in [&mut live["job"], &mut offline["job"]] {
                if job["CpusPerNodeAtLeast"].as_i64() <= job["CpusPerTask"].as_i64() {
                    job.as_object_mut().unwrap().remove("CpusPerNodeAtLeast");
                }
            }
            // 22.05 marks a job as taking whole nodes whenever it tries it in such a partition, which no line tells.
            let is_marked = controller.is_old()
                && live["record"]["Exclusive"] == true
                && !self.line.contains("--exclusive");
            let keys = ["event", "request", "verdict", "messages", "queue", "job", "changes"];
            for key in keys.into_iter().filter(|key| !(is_marked && *key == "messages")) {
                let (here, there) = (&live[key], &offline[key]);
                assert!(
                    here == there,
                    "`{key}` of step {number} of {self:?}\n   live: {here}\noffline: {there}\n record: {}",
                    live["record"]
                );
            }
        }
    }
}

/// For a job without a note, the policy counts Slurm's defaults as asked. `explain` leaves them out.
fn without_defaults(live: &Value, offline: &Value) -> Value {
    let mut live = live.clone();
    if live["event"] == "update" && live["note"]["queue"].is_null() {
        let record = live["record"].clone();
        let is_default =
            |field: &str, value: &Value| record[field] == *value && offline["job"][field].is_null();
        live["job"].as_object_mut().unwrap().retain(|field, value| !is_default(field, value));
        for (change, theirs) in live["changes"].as_array_mut().unwrap().iter_mut().zip(0..) {
            if offline["changes"][theirs]["from"].is_null() {
                change["from"].take();
            }
        }
    }
    live
}

impl Step {
    /// Whether the policy accepted all of it. Slurm may still have refused.
    pub fn is_accepted(&self) -> bool {
        self.decisions.iter().all(|decision| decision["verdict"] == "accept")
    }
}

/// Tells a story in which each step must succeed, and leave the job as `scontrol show job` is expected to show.
/// The first of `steps` holds sbatch's options, and the others updates.
#[track_caller]
pub fn confirm(controller: &Controller, user: &'static str, steps: &[(&str, &str)]) -> u32 {
    let updates: Vec<_> = steps[1..].iter().map(|(update, _)| *update).collect();
    let mut job = None;
    let told = Story::new(user, steps[0].0, &updates).tell(controller, |number, id, step| {
        assert_eq!(step.client.status, 0, "{}: {:?}", steps[number].0, step.client);
        controller.confirm(id.unwrap(), steps[number].1);
        job = id;
    });
    assert_eq!(told.len(), steps.len());
    job.unwrap()
}

/// What sbatch prints for a job that the policy must refuse.
#[track_caller]
pub fn refusal(controller: &Controller, user: &'static str, options: &str) -> String {
    let step = Story::new(user, options, &[]).tell(controller, |_, _, _| ()).remove(0);
    assert!(!step.is_accepted() && step.client.status != 0, "{options}: {:?}", step.client);
    step.client.stderr
}
