//! Why slurmdbd could not be read, planned for or changed.

use std::io;

/// What stopped the work.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A command could not be run, or failed.
    #[error("`{command}` failed: {error}")]
    Failed {
        /// The command's words.
        command: String,
        /// What went wrong.
        error: io::Error,
    },
    /// sacctmgr printed something unexpected.
    #[error("cannot make sense of what sacctmgr printed: `{}`", .0.escape_debug())]
    Unreadable(String),
    /// What is asked for cannot be done, for these reasons.
    #[error("{}", .0.join("\nerror: "))]
    Refused(Vec<String>),
}
