//! What a script for Slurm's job_submit interface must do, for a policy to run it. `jobweir-lua-host` does it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

pub use crate::members::{
    Answers, Bytes, Controller, Member, MemberWrite, Object, OtherJobs, Takes, only_in,
};
use crate::yaml::Diagnostics;
use crate::{Field, Input, Job, Text};

/// A loaded script.
pub trait Script: Send + Sync {
    /// The name of its file.
    fn name(&self) -> &Text;

    /// The paths of the files that it may open, its own among them.
    fn files(&self) -> Vec<&str>;

    /// A hash of those files: two loads of the same agree. It is not for storing.
    fn identity(&self) -> u64;

    /// What its text names.
    fn mentions(&self) -> &Mentions;

    /// The script before its first call, which also runs its top level.
    fn start(&self) -> Box<dyn RunningScript>;
}

/// What a script's text names. It can use other names too, which it puts together.
#[derive(Clone, Debug, Default)]
pub struct Mentions {
    /// The fields that its members stand for.
    pub fields: BTreeSet<Field>,
    /// The environment variables.
    pub variables: BTreeSet<Text>,
    /// Its short strings.
    pub texts: BTreeSet<Text>,
    /// Its whole numbers, and the products that it spells out, such as `48 * 60`.
    pub numbers: BTreeSet<i64>,
}

/// A script that has loaded, with the warnings about its text.
pub type Loaded = (Arc<dyn Script>, Diagnostics);

/// A script with its globals, which last from call to call. A failure starts it afresh.
pub trait RunningScript: Send {
    /// Runs its submit or modify function.
    fn run(&mut self, call: ScriptCall<'_>) -> ScriptRun;

    /// The calls since it last started.
    fn calls(&self) -> u64;

    /// A hash of all that it can carry from one call to the next. `None` if that cannot be told.
    fn state(&mut self) -> Option<u64>;
}

/// What one run of a script reads.
pub struct ScriptCall<'c> {
    /// The call from Slurm.
    pub input: &'c Input,
    /// Its request, with the writes of earlier rules.
    pub request: &'c Job,
    /// What the input does not tell. The controller's answers are added.
    pub answers: &'c mut Answers,
    /// Likewise, for the other jobs.
    pub jobs: &'c mut OtherJobs,
    /// The controller, if the call is made in one.
    pub controller: Option<Rc<dyn Controller>>,
}

/// What came of one run.
#[derive(Clone)]
pub struct ScriptRun {
    /// The request after its writes, or how the script failed.
    pub request: Result<Job, String>,
    /// All else that it did.
    pub effects: ScriptEffects,
}

/// What a policy's scripts keep from call to call. It serves one policy, and one call at a time.
#[derive(Default)]
pub struct ScriptState {
    /// By the index of their script.
    running: Vec<Box<dyn RunningScript>>,
    jobs: OtherJobs,
    /// The hash of their state, unless a script has run since it was taken.
    hash: Option<u64>,
    /// For each script, whether a journal lacks some of its calls since it last started.
    has_gap: Vec<bool>,
}

impl ScriptState {
    /// A hash of the scripts' state. If a call leaves it as it was, the same call again has the same result.
    pub fn hash(&mut self) -> Option<u64> {
        let add = |all: u64, script: &mut Box<dyn RunningScript>| Some(all.rotate_left(1) ^ script.state()?);
        self.hash = self.hash.or_else(|| self.running.iter_mut().try_fold(0, add));
        self.hash
    }

    /// The same, if it is known without any work.
    pub fn known_hash(&self) -> Option<u64> {
        self.hash
    }

    /// Prepares for a call from a journal that these scripts wrote: starts afresh those that did so then. Returns
    /// whether they have seen all the calls that they had seen in the controller.
    pub fn follow(&mut self, scripts: &[Arc<dyn Script>], answers: &Answers) -> bool {
        self.start(scripts);
        self.has_gap.resize(scripts.len(), false);
        for (index, calls) in answers.calls.iter().enumerate().take(scripts.len()) {
            if *calls == 0 {
                (self.running[index], self.has_gap[index]) = (scripts[index].start(), false);
            }
            self.has_gap[index] |= *calls != self.running[index].calls();
        }
        !self.has_gap.contains(&true)
    }

    fn start(&mut self, scripts: &[Arc<dyn Script>]) {
        let started = self.running.len();
        self.running.extend(scripts.iter().skip(started).map(|script| script.start()));
    }
}

/// The scripts while they serve one call from Slurm.
#[derive(Default)]
pub(crate) struct ScriptRunner {
    state: ScriptState,
    controller: Option<Rc<dyn Controller>>,
    answers: Answers,
    has_begun: bool,
    lacks_jobs: bool,
    /// The rules may run several times for one call. A script runs again only if the job has changed.
    runs: Vec<(usize, Job, ScriptRun)>,
}

impl ScriptRunner {
    pub fn new(state: ScriptState, controller: Option<Rc<dyn Controller>>) -> Self {
        Self { state, controller, ..Self::default() }
    }

    pub fn begin(&mut self, scripts: &[Arc<dyn Script>], input: &Input) {
        if std::mem::replace(&mut self.has_begun, true) {
            return;
        }
        self.state.start(scripts);
        self.answers = input.members.clone();
        self.answers.calls = self.state.running.iter().map(|script| script.calls()).collect();
        self.lacks_jobs = self.answers.jobs.take().is_some_and(|changes| !self.state.jobs.follow(&changes));
    }

    pub fn earlier_run(&self, index: usize, request: &Job) -> Option<&ScriptRun> {
        self.runs.iter().find(|(own, job, _)| *own == index && job == request).map(|(.., run)| run)
    }

    pub fn run(
        &mut self,
        scripts: &[Arc<dyn Script>],
        index: usize,
        input: &Input,
        request: &Job,
    ) -> ScriptRun {
        if let Some(run) = self.earlier_run(index, request) {
            return run.clone();
        }
        self.begin(scripts, input);
        let (ScriptState { running, jobs, hash, .. }, answers) = (&mut self.state, &mut self.answers);
        let controller = self.controller.clone();
        let mut run = running[index].run(ScriptCall { input, request, answers, jobs, controller });
        *hash = None;
        run.effects.made_up.extend(self.lacks_jobs.then(|| "slurm.jobs".into()));
        self.runs.push((index, request.clone(), run.clone()));
        run
    }

    /// The state for the next call, and the answers with which a journal decides this one again.
    pub fn finish(mut self) -> (ScriptState, Answers) {
        self.answers.jobs = self.state.jobs.take_changes();
        (self.state, self.answers)
    }
}

/// A line that a script logged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogLine {
    /// -1 is an error, 0 information, 1 verbose, and above is debugging.
    pub level: i32,
    /// The line.
    pub text: String,
}

impl fmt::Display for LogLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = match self.level {
            ..0 => "error: ",
            0 => "",
            1.. => "debug: ",
        };
        write!(f, "{level}{}", self.text)
    }
}

/// What a script's function returned.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Returned {
    /// The number; 0 accepts.
    pub code: i32,
    /// Slurm's name for it, or nothing.
    pub name: Text,
}

/// What a script did, beyond what any [`Decision`](crate::Decision) tells.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScriptEffects {
    /// What it returned; absent if it failed.
    pub returned: Option<Returned>,
    /// Its writes, for Slurm. Empty after a refusal.
    pub writes: Vec<MemberWrite>,
    /// What those change that no writable field shows: `mail_type`, `environment.NAME`.
    pub members: BTreeMap<Text, Option<Member>>,
    /// The decision's messages, byte for byte.
    pub told: Vec<Bytes>,
    /// Its log, at every level.
    pub log: Vec<LogLine>,
    /// The fuel that it used.
    pub fuel: u64,
    /// Whether it asked for the time.
    pub saw_clock: bool,
    /// Whether it read anything of the request.
    pub saw_job: bool,
    /// Whether it read any of `slurm.jobs`.
    pub saw_other_jobs: bool,
    /// The fields behind the members of the request that it read.
    pub fields_read: BTreeSet<Field>,
    /// Offline, the members of the request that it read and that no field tells or that were made up, as it saw them.
    pub members_read: BTreeMap<Text, Option<Member>>,
    /// The members that it read and that nothing tells, by its names for them. They had a stand-in.
    pub made_up: BTreeSet<Text>,
    /// For an update, all else that it asked the controller.
    pub consulted: Answers,
}

impl ScriptEffects {
    /// The lines for the controller's log.
    pub(crate) fn lines_to_log(&self, script: &Text) -> Vec<String> {
        self.log.iter().filter(|line| line.level <= 0).map(|line| format!("{script}: {line}")).collect()
    }
}
