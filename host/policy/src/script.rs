//! What a script for Slurm's job_submit interface must do, for a policy to run it. `jobweir-lua-host` does it.

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

pub use crate::members::{Answers, Bytes, Controller, Member, MemberWrite, Object, Takes};
use crate::{Field, Input, Job, Text};

/// A loaded script.
pub trait Script: Send + Sync {
    /// The name of its file.
    fn name(&self) -> &Text;

    /// The paths of the files that it may open, its own among them.
    fn files(&self) -> Vec<&str>;

    /// Whether its text names a member that stands for the field. It can read others, by names that it puts
    /// together.
    fn mentions(&self, field: Field) -> bool;

    /// Runs its submit or modify function on an input's request. A controller answers what the input does not tell.
    fn run(&self, input: &Input, controller: Option<Rc<dyn Controller>>) -> ScriptRun;
}

/// What came of one call of a script.
pub struct ScriptRun {
    /// The request after its writes, or how the script failed.
    pub request: Result<Job, String>,
    /// All else that it did.
    pub effects: ScriptEffects,
    /// The input's answers, with those that the controller gave.
    pub answers: Answers,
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
    /// For an update, all that it asked the controller. Another job with these answers and its input gets its decision.
    pub consulted: Answers,
}
