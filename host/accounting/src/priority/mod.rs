//! Fair share and job priority, worked out as Slurm's multifactor plugin does, for a cluster as it is or as a
//! policy would make it.

mod config;
mod factors;
mod fair_tree;
mod queue;
mod saved;
mod scaling;
mod sshare;
mod standing;
#[cfg(test)]
mod tests;
mod tree;

use jobweir_policy::Text;

use crate::Run;
use crate::live::output;
pub use config::Config;
pub use factors::{Explanation, Factor};
pub use queue::Queue;
pub use standing::{Algorithm, Standing, Standings};
pub use tree::{Association, Tree};

/// Why shares or priorities cannot be worked out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A command could not be run, or failed.
    #[error(transparent)]
    Failed(#[from] crate::Error),
    /// A command printed something unexpected.
    #[error("cannot make sense of what {program} printed: {text:.200}")]
    Unreadable {
        /// The command's name.
        program: &'static str,
        /// The part at fault, escaped.
        text: String,
    },
    /// The cluster does not use the multifactor plugin.
    #[error("the cluster has PriorityType={0}, so it has neither fair share nor priority factors")]
    NotMultifactor(String),
    /// sshare's table is not the one that is needed.
    #[error("{0}; what is needed is all that `sshare -a -l -m -P` prints for an operator")]
    Table(String),
    /// A job that was asked for does not exist, or no longer does.
    #[error("the controller knows no job {0}")]
    NoJob(String),
    /// A policy puts an account under one that does not exist.
    #[error("account `{account}` names the parent `{parent}`, which is not in the policy or the cluster")]
    NoParent {
        /// The account.
        account: Text,
        /// Its `Parent`.
        parent: Text,
    },
    /// A policy's parents, with those that it leaves as they are, form a circle.
    #[error("account `{0}` would be below itself")]
    Circle(Text),
}

fn unreadable(program: &'static str, text: &str) -> Error {
    Error::Unreadable { program, text: text.escape_debug().to_string() }
}

fn number(program: &'static str, text: &str) -> Result<f64, Error> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| unreadable(program, text))
}

/// `part / whole`, or 0 if the whole is 0.
fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}
