//! A policy that is a script for Slurm's job_submit interface, and what must be given it to run.

mod answers;
mod files;
mod load;
mod member;
mod session;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use self::answers::Answers;
pub use self::files::{Candidate, Files};
pub use self::load::{Surroundings, Unreadable};
pub use self::member::{Bytes, Controller, Member, MemberWrite, Object, Takes};
pub use self::session::{LogLine, Session};
pub use crate::judge::decide_live;
use crate::{Field, Text};

/// A loaded script.
pub struct Script {
    pub(crate) name: Text,
    interpreter: Arc<dyn Interpreter>,
    pub(crate) files: Arc<Files>,
    mentioned: BTreeSet<Field>,
}

impl Script {
    /// The name of its file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The files that it may open, itself among them.
    pub fn files(&self) -> &Files {
        &self.files
    }

    /// Whether its text names a member that stands for the field. It can read others, by names that it puts
    /// together.
    pub fn mentions(&self, field: Field) -> bool {
        self.mentioned.contains(&field)
    }

    pub(crate) fn run(&self, entry: Entry, session: Session) -> Run {
        // Some scripts find their folder in their own path.
        let mut run = self.interpreter.run(entry, &format!("./{}", self.name), session);
        run.returned = run.returned.map_err(|error| error.trim_start_matches("./").to_owned());
        run
    }
}

/// Runs scripts. Nothing passes from one run to the next.
pub trait Interpreter: Send + Sync {
    /// Runs the script that the session opens at `path`.
    fn run(&self, entry: Entry, path: &str, session: Session) -> Run;
}

/// What a script is run for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// Only its top level, which must define its two functions.
    Check,
    /// `slurm_job_submit`.
    Submit,
    /// `slurm_job_modify`.
    Modify,
}

/// How a run ended.
pub struct Run {
    /// What the script returned, or how it failed.
    pub returned: Result<Returned, String>,
    /// The session, with all that the script did to it.
    pub session: Session,
    /// The fuel that it used.
    pub fuel: u64,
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
pub struct Conduct {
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
