//! Plays a submission and its updates through a policy, as Slurm would.
#![forbid(unsafe_code)]

mod past_call;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use jobweir_policy::ir::JobState;
use jobweir_policy::script::{Member, Object, ScriptState};
use jobweir_policy::{
    ClusterFacts, Decision, Field, Input, Job, Policy, Record, Text, Trace, counted_in, decide_next,
    explain_next,
};

use jobweir_clients::{Client, LineError, Slots};

pub use self::past_call::shell_line;

type Result<T> = std::result::Result<T, LineError>;

/// Decides one call after another.
type Judge<'j> = &'j mut dyn FnMut(&Input) -> (Decision, Trace);

/// The time of a test or a witness that gives none, so that it means the same every day: 2030-01-01, UTC.
pub const SOME_DAY: i64 = 1_893_456_000;

/// What one user does with one job.
pub struct Scenario {
    /// The commands that read the lines.
    pub client: Client,
    /// The cluster's facts.
    pub cluster: Arc<ClusterFacts>,
    /// Who submits.
    pub user: String,
    /// See [`Input::counts`].
    pub counts: BTreeMap<Text, i64>,
    /// The sbatch, salloc or srun line.
    pub words: Vec<String>,
    /// The updates that follow the submission.
    pub updates: Vec<Update>,
}

/// One `scontrol update`.
pub struct Update {
    /// Its words.
    pub line: String,
    /// Who makes it, if not the user.
    pub actor: Option<String>,
    /// Whether the job has started by then.
    pub is_running: bool,
}

/// One call of the plugin.
pub struct Call {
    /// What the plugin is handed.
    pub input: Input,
    /// What it decides.
    pub decision: Decision,
    /// The rules that led to the decision.
    pub trace: Trace,
    /// Whether the request's `Nice` was not typed, but comes with a new priority.
    pub resets_nice: bool,
    /// The job's variables afterwards. One that has been unset is empty.
    pub environment: BTreeMap<Text, Text>,
}

/// One command, with a call for each component of the job that it reached.
pub struct Step {
    /// The line, or the words of the update.
    pub command: String,
    /// Whether the job has several components. A submission reaches none after one that is refused.
    pub is_heterogeneous: bool,
    /// The calls.
    pub calls: Vec<Call>,
}

/// All that came of a scenario.
pub struct Played {
    /// The submission and then, if it was accepted, the updates.
    pub steps: Vec<Step>,
    /// What the user should know about how the line was read.
    pub notices: Vec<String>,
    /// The list that `-M` gives, on the line, in the script or in the environment.
    pub clusters: Option<String>,
}

/// A job between two commands.
struct QueuedJob {
    record: Record,
    /// The defaults that Slurm gave it, in the fields that nobody has named since.
    filled: Job,
}

impl QueuedJob {
    fn after(submission: &Call, policy: &Policy) -> Self {
        let record = Record::after(policy, &submission.input, &submission.decision);
        let is_filled = |field| policy.script().is_none() && submission.decision.job.get(field).is_none();
        Self { filled: record.job.only(is_filled), record }
    }
}

impl Scenario {
    /// Fails if Slurm's own command would refuse one of the lines.
    pub fn play(&self, policy: &Policy, read_file: &dyn Fn(&str) -> io::Result<Vec<u8>>) -> Result<Played> {
        self.play_next(policy, read_file, &mut ScriptState::default())
    }

    /// The same, where the policy's scripts go on from an earlier play.
    pub fn play_next(
        &self,
        policy: &Policy,
        read_file: &dyn Fn(&str) -> io::Result<Vec<u8>>,
        scripts: &mut ScriptState,
    ) -> Result<Played> {
        self.play_with(policy, read_file, &mut |input| explain_next(policy, input, scripts))
    }

    /// Like [`Self::play`], but the calls' traces are empty. For a long policy that is much quicker.
    pub fn play_untraced(
        &self,
        policy: &Policy,
        read_file: &dyn Fn(&str) -> io::Result<Vec<u8>>,
    ) -> Result<Played> {
        let mut scripts = ScriptState::default();
        self.play_with(policy, read_file, &mut |input| {
            (decide_next(policy, input, &mut scripts), Trace::default())
        })
    }

    fn play_with(
        &self,
        policy: &Policy,
        read_file: &dyn Fn(&str) -> io::Result<Vec<u8>>,
        judge: Judge<'_>,
    ) -> Result<Played> {
        let mut owner = Input::submission(Job::new(), &self.user, self.cluster.clone());
        (owner.now, owner.release) = (self.client.now, self.client.release);
        owner.counts = self.counts.clone();
        let submission =
            self.client_of(&owner).submission_with(&policy.ir().spank, &self.words, read_file)?;
        let is_heterogeneous = submission.components.len() > 1;
        let clusters =
            submission.components.iter().rev().find_map(|job| Some(job.text(Field::Clusters)?.to_string()));
        let mut calls = Vec::new();
        for ((request, slots), spank) in
            submission.components.into_iter().zip(&submission.slots).zip(submission.spank)
        {
            let mut input = owner.clone();
            (input.request, input.environment) = (request, submission.environment.clone());
            input.spank = spank;
            input.earlier = calls.last().map(|call: &Call| call.decision.totals.clone()).unwrap_or_default();
            if let Some(Call { decision, .. }) = calls.first().filter(|_| policy.reads(Field::FirstLicenses))
            {
                input.request.put(Field::FirstLicenses, decision.job.get(Field::Licenses).cloned());
            }
            // Each component is a job of its own to Slurm.
            for Call { input: earlier, decision, .. } in calls.iter().filter(|_| policy.reads_counts()) {
                for (index, key) in counted_in(policy, earlier, &Record::after(policy, earlier, decision)) {
                    let count = &policy.ir().counts[index];
                    let stated = input.counts.get(&count.rule.label).copied().unwrap_or(0);
                    *input.counts.entry(count.entry(&key)).or_insert(stated) +=
                        i64::from(count.state != Some(JobState::Running));
                }
            }
            policy.settle_buffers(&mut input.request);
            calls.push(self.call(policy, input, slots, judge));
            if calls.iter().any(Call::is_refused) {
                break;
            }
        }
        let mut jobs: Vec<_> = calls.iter().map(|call| QueuedJob::after(call, policy)).collect();
        let mut steps = vec![Step { command: command_line(&self.words), is_heterogeneous, calls }];
        if !steps[0].is_refused() {
            for update in &self.updates {
                let step = self.update(policy, &owner, update, &mut jobs, judge);
                steps.push(step.map_err(|error| error.within(&format!("in the update `{}`", update.line)))?);
            }
        }
        let mut environments = vec![submission.environment; jobs.len()];
        for step in &mut steps {
            for (call, environment) in step.calls.iter_mut().zip(&mut environments) {
                environment.extend(call.decision.variables.clone());
                call.environment = environment.clone();
            }
        }
        Ok(Played { steps, notices: submission.notices, clusters })
    }

    fn call(&self, policy: &Policy, mut input: Input, slots: &Slots, judge: Judge<'_>) -> Call {
        if !policy.ir().scripts.is_empty() {
            slots.put_in(&mut input);
            // An input does not tell an empty variable from one that is not set.
            for (name, _) in input.environment.iter().filter(|(_, value)| value.is_empty()) {
                input.members.insert(
                    Object::Environment,
                    b"",
                    name.as_bytes(),
                    Some(Member::Text("".into())),
                );
            }
            let time = jiff::Timestamp::from_second(input.now).unwrap_or_default();
            input.members.set_utc_offset(self.client.time_zone.to_offset(time).seconds());
        }
        let (decision, trace) = judge(&input);
        Call { input, decision, trace, resets_nice: slots.is_unsent("nice"), environment: BTreeMap::new() }
    }

    fn client_of(&self, caller: &Input) -> Client {
        Client { is_admin: caller.actor_is_admin, ..self.client.clone() }
    }

    /// Slurm updates each component of a heterogeneous job on its own.
    fn update(
        &self,
        policy: &Policy,
        owner: &Input,
        update: &Update,
        jobs: &mut [QueuedJob],
        judge: Judge<'_>,
    ) -> Result<Step> {
        let mut calls = Vec::new();
        for QueuedJob { record, filled } in jobs {
            if update.is_running && !record.started {
                *record = record.clone().started_at(owner.now);
            }
            let mut input =
                owner.update(Job::new(), record.clone(), update.actor.as_ref().unwrap_or(&self.user));
            let (request, slots) =
                jobweir_clients::read_update(&self.client_of(&input), &update.line, &record.job)?;
            input.request = request;
            let mut call = self.call(policy, input, &slots, judge);
            *record = Record::after(policy, &call.input, &call.decision);
            if !call.is_refused() {
                *filled = filled.only(|field| call.input.request.get(field).is_none());
            }
            call.leave_out(filled);
            calls.push(call);
        }
        Ok(Step { command: update.line.clone(), is_heterogeneous: calls.len() > 1, calls })
    }
}

/// Words as a line for a shell.
pub fn command_line(words: &[String]) -> String {
    words.iter().map(|word| as_typed(word)).collect::<Vec<_>>().join(" ")
}

/// Quotes a word only if a shell needs that. shlex alone would also quote `--mem=8G`.
fn as_typed(word: &str) -> Cow<'_, str> {
    let is_bare = |letter: char| letter.is_ascii_alphanumeric() || "-_=,.:/@%+".contains(letter);
    if !word.is_empty() && word.chars().all(is_bare) {
        word.into()
    } else {
        shlex::try_quote(word).unwrap_or(word.into())
    }
}

impl Call {
    /// Takes Slurm's defaults out of what is shown. For a job without a note, the policy counts them as asked.
    fn leave_out(&mut self, filled: &Job) {
        let Decision { job, changes, .. } = &mut self.decision;
        for (field, default) in filled.iter() {
            match changes.iter_mut().find(|change| change.field == field) {
                Some(change) => drop(change.from.take_if(|from| from == default)),
                None if job.get(field) == Some(default) => job.put(field, None),
                None => {}
            }
        }
    }

    /// The request as Slurm's command sent it, without a batch script.
    pub fn request(&self) -> Job {
        let is_implied = |field| field == Field::Nice && self.resets_nice;
        self.input.request.only(|field| field.is_of_the_job() && field != Field::Script && !is_implied(field))
    }

    /// Whether the policy refuses it.
    pub fn is_refused(&self) -> bool {
        !self.decision.is_accepted()
    }

    /// Whether it is an update.
    pub fn is_update(&self) -> bool {
        self.input.record.is_some()
    }

    /// The fields of the job afterwards that a policy could have written.
    pub fn job(&self) -> Job {
        self.decision.job.only(Field::is_writable)
    }
}

impl Step {
    /// Whether the policy refuses any of its calls.
    pub fn is_refused(&self) -> bool {
        self.calls.iter().any(Call::is_refused)
    }
}
