//! Has a newly installed jobweir compile the revision in force, so that its code is ready before slurmctld restarts.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use super::stamps::Watched;

/// Follows the installed command.
pub struct Upgrade {
    command: PathBuf,
    state: PathBuf,
    watched: Watched,
    is_due: bool,
    running: Option<Child>,
}

impl Upgrade {
    /// `state` is the folder with the last good revision and the compiled code.
    pub fn new(command: &Path, state: &Path, now: Instant) -> Self {
        let watched = Watched::new(command, now);
        Self { command: command.to_owned(), state: state.to_owned(), watched, is_due: false, running: None }
    }

    /// Call it a few times a second. If the work fails, the next start does it.
    pub fn poll(&mut self, now: Instant) {
        self.running.take_if(|child| !matches!(child.try_wait(), Ok(None)));
        self.is_due |= self.watched.look(now);
        if self.is_due && self.running.is_none() && self.watched.are_settled(now) {
            let mut command = Command::new(&self.command);
            command.args(["compile", "--state"]).arg(&self.state).env_clear();
            self.running =
                command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
            self.is_due = false;
        }
    }
}
