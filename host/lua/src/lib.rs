//! A site's job_submit.lua as a [`Script`]: the files that it may open, and the members that it reads and writes.
//!
//! The crate is internal, and has no I/O. The sandbox provides the [`Interpreter`].
#![forbid(unsafe_code)]

mod files;
mod load;
mod log_calls;
pub mod members;
mod session;
mod source;
mod tokens;
mod warnings;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::mem;
use std::sync::Arc;

use jobweir_policy::Text;
use jobweir_policy::script::{Mentions, Returned, RunningScript, Script, ScriptCall, ScriptRun};

pub use self::files::{Candidate, Files};
pub use self::load::{LoadedScript, ScriptResources, Unreadable, load};
pub use self::session::Session;

/// A version of Lua.
pub trait Interpreter: Send + Sync {
    /// A new Lua state for the script that sessions open at `path`.
    fn instance(&self, path: &str) -> Box<dyn Instance>;
}

/// One Lua state. It must not be used after a failure.
pub trait Instance: Send {
    /// Makes a call. The first one also runs the script's top level.
    fn run(&mut self, entry: Entry, session: Session) -> Run;

    /// A hash of all the values that the script can reach.
    fn state(&mut self) -> Option<u64>;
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

#[derive(Clone)]
struct LuaScript {
    name: Text,
    interpreter: Arc<dyn Interpreter>,
    /// With their log calls [protected](log_calls::protected).
    files: Arc<Files>,
    mentions: Arc<Mentions>,
    reads_batch_script: bool,
}

struct Running {
    script: LuaScript,
    /// Absent before the first call, and after a failure.
    instance: Option<Box<dyn Instance>>,
    calls: u64,
    /// The ids in the instance's `slurm.jobs`.
    listed: Vec<u32>,
}

impl Script for LuaScript {
    fn name(&self) -> &Text {
        &self.name
    }

    fn files(&self) -> Vec<&str> {
        self.files.keys().map(String::as_str).collect()
    }

    fn identity(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(&self.files)
    }

    fn mentions(&self) -> &Mentions {
        &self.mentions
    }

    fn start(&self) -> Box<dyn RunningScript> {
        Box::new(Running::new(self.clone()))
    }
}

impl Running {
    fn new(script: LuaScript) -> Self {
        Self { script, instance: None, calls: 0, listed: Vec::new() }
    }

    fn enter(&mut self, entry: Entry, mut call: ScriptCall<'_>) -> ScriptRun {
        // Some scripts find their folder in their own path.
        let start = || self.script.interpreter.instance(&format!("./{}", self.script.name));
        let mut instance = self.instance.take().unwrap_or_else(start);
        let (calls, listed) = (mem::take(&mut self.calls), mem::take(&mut self.listed));
        let Run { returned, mut session, fuel } =
            instance.run(entry, Session::new(&self.script, &mut call, listed));
        if returned.is_ok() {
            (self.instance, self.calls, self.listed) =
                (Some(instance), calls + 1, mem::take(&mut session.listed));
        }
        session.finish(call, returned.map_err(|error| error.trim_start_matches("./").to_owned()), fuel)
    }
}

impl RunningScript for Running {
    fn run(&mut self, call: ScriptCall<'_>) -> ScriptRun {
        self.enter(if call.input.record.is_some() { Entry::Modify } else { Entry::Submit }, call)
    }

    fn calls(&self) -> u64 {
        self.calls
    }

    fn state(&mut self) -> Option<u64> {
        let Some(instance) = &mut self.instance else { return Some(0) };
        instance.state().or_else(|| {
            *self = Self::new(self.script.clone());
            None
        })
    }
}
