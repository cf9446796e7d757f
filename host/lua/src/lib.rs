//! A site's job_submit.lua as a [`Script`]: the files that it may open, and the members that it reads and writes.
//!
//! The crate is internal, and has no I/O. The sandbox provides the [`Interpreter`].
#![forbid(unsafe_code)]

mod files;
mod load;
pub mod members;
mod session;
mod tokens;

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use jobweir_policy::script::{Controller, Returned, Script, ScriptRun};
use jobweir_policy::{Field, Input, Text};

pub use self::files::{Candidate, Files};
pub use self::load::{ScriptResources, Unreadable, load};
pub use self::session::Session;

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

struct LuaScript {
    name: Text,
    interpreter: Arc<dyn Interpreter>,
    files: Arc<Files>,
    mentioned: BTreeSet<Field>,
}

impl LuaScript {
    fn enter(&self, entry: Entry, input: Input, controller: Option<Rc<dyn Controller>>) -> Run {
        let session = Session::new(input, Arc::clone(&self.files), controller);
        // Some scripts find their folder in their own path.
        let mut run = self.interpreter.run(entry, &format!("./{}", self.name), session);
        run.returned = run.returned.map_err(|error| error.trim_start_matches("./").to_owned());
        run
    }
}

impl Script for LuaScript {
    fn name(&self) -> &Text {
        &self.name
    }

    fn files(&self) -> Vec<&str> {
        self.files.keys().map(String::as_str).collect()
    }

    fn mentions(&self, field: Field) -> bool {
        self.mentioned.contains(&field)
    }

    fn run(&self, input: &Input, controller: Option<Rc<dyn Controller>>) -> ScriptRun {
        let entry = if input.record.is_some() { Entry::Modify } else { Entry::Submit };
        let Run { returned, session, fuel } = self.enter(entry, input.clone(), controller);
        session.finish(returned, fuel)
    }
}
