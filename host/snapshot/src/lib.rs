//! A cluster's facts, from what scontrol, sacctmgr and sshare print.
#![forbid(unsafe_code)]

mod accounting;
mod controller;
mod hardware;
mod limits;
#[cfg(test)]
mod tests;

use std::io;

use jobweir_policy::ClusterFacts;

use jobweir_clients::quoted;

/// A cluster's facts as Slurm's commands tell them. Users lack their ids and groups, which are the system's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Snapshot {
    /// The facts.
    pub facts: ClusterFacts,
    /// Whether the cluster has an accounting database, and so a list of its users.
    pub has_accounting: bool,
    /// The words of `PrivateData` that bear on the facts.
    pub private: Vec<String>,
    /// What is or may be missing, and why.
    pub notices: Vec<String>,
}

/// Why a snapshot could not be taken.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SnapshotError {
    /// A command could not be run, or failed.
    #[error("`{command}` failed: {error}")]
    Failed {
        /// The command's words.
        command: String,
        /// What went wrong.
        error: io::Error,
    },
    /// A command printed something unexpected.
    #[error("cannot make sense of what {program} printed: {}", quoted(text))]
    Unreadable {
        /// The command's name.
        program: &'static str,
        /// The part at fault.
        text: String,
    },
}

/// Runs a command, given as its words, and returns its standard output.
pub type Run<'a> = &'a dyn Fn(&[&str]) -> io::Result<String>;

impl Snapshot {
    /// The variable, and its value, that the commands must be run with.
    pub const ENVIRONMENT: (&str, &str) = ("SLURM_TIME_FORMAT", "%s");

    /// Asks the cluster. `run` is given the words of a command, and returns its standard output.
    pub fn take(run: &dyn Fn(&[&str]) -> io::Result<String>) -> Result<Self, SnapshotError> {
        Self::take_of(run, None)
    }

    /// The same with only these users, which is quick on any cluster. What `PrivateData` hides is left out.
    pub fn take_for(run: Run<'_>, users: &[&str]) -> Result<Self, SnapshotError> {
        let mut snapshot = Self::take_of(run, Some(&users.join(",")))?;
        for user in users {
            snapshot.facts.users.entry((*user).into()).or_default();
        }
        Ok(snapshot)
    }

    fn take_of(run: Run<'_>, users: Option<&str>) -> Result<Self, SnapshotError> {
        let mut snapshot = Self::default();
        let has_fair_share = controller::read(run, &mut snapshot, users.is_some())?;
        if snapshot.has_accounting {
            accounting::read(run, &mut snapshot.facts, users)?;
            match limits::read(run, &mut snapshot.facts, has_fair_share, users) {
                Err(error @ SnapshotError::Failed { .. }) => {
                    snapshot.notices.push(format!("allocations and fair shares are left out, since {error}"));
                }
                outcome => outcome?,
            }
        } else {
            let notice = "the cluster keeps no accounting, so QOS, accounts and associations are left out";
            snapshot.notices.push(notice.to_owned());
        }
        Ok(snapshot)
    }
}

fn output(run: Run<'_>, words: &[&str]) -> Result<String, SnapshotError> {
    run(words).map_err(|error| SnapshotError::Failed { command: words.join(" "), error })
}

fn unreadable(program: &'static str, text: &str) -> SnapshotError {
    SnapshotError::Unreadable { program, text: text.to_owned() }
}

/// Lines of exactly `N` columns between bars.
fn rows<'t, const N: usize>(
    program: &'static str,
    text: &'t str,
) -> Result<Vec<[&'t str; N]>, SnapshotError> {
    let row =
        |line: &'t str| line.split('|').collect::<Vec<_>>().try_into().map_err(|_| unreadable(program, line));
    text.lines().filter(|line| !line.is_empty()).map(row).collect()
}

/// A time limit in minutes, if there is one.
fn time_limit(program: &'static str, text: &str) -> Result<Option<i64>, SnapshotError> {
    match text {
        "" | "NONE" | "UNLIMITED" => Ok(None),
        _ => jobweir_policy::syntax::units::minutes(text).map(Some).ok_or_else(|| unreadable(program, text)),
    }
}
