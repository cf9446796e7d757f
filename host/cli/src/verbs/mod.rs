//! The verbs, one module each.

mod accounting;
mod check;
mod compile;
mod completions;
mod diff;
mod docs;
#[cfg(target_os = "linux")]
mod doctor;
mod explain;
mod extension;
mod init;
mod manual;
mod plugin;
mod priority;
mod prove;
mod reference;
mod replay;
mod route;
mod schema;
pub mod snapshot;
mod status;
mod test;
mod why;

use jobweir_policy::printable::{escaped, escaped_as_json};

/// The exit status of a verb that could run. One that could not returns an error, and the status is 2.
pub enum Exit {
    /// All is well.
    Success = 0,
    /// A job was refused, a policy is invalid, a test failed or a property was refuted.
    Finding = 1,
    /// A proof ended undecided, and nothing was refuted.
    Undecided = 3,
}

impl Exit {
    fn finding_if(is_found: bool) -> Self {
        if is_found { Self::Finding } else { Self::Success }
    }
}

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Write a starter policy, its tests and an editor schema
    Init(init::Options),
    /// Load a policy, lint it, and compare its names with the cluster's
    Check(check::Options),
    /// Judge an sbatch, salloc or srun line and the updates after it, and show why
    Explain(explain::Options),
    /// Judge a line on each cluster of a federation, and list those that accept it
    Route(route::Options),
    /// Run a policy's own tests, with coverage
    Test(test::Options),
    /// Prove a policy's properties for all jobs
    Prove(prove::Options),
    /// Prove two policies equivalent, or find every kind of difference
    Diff(diff::Options),
    /// Run history through a policy, or through two, and show whose jobs change
    Replay(replay::Options),
    /// Write the users' page from a policy, or check a saved one
    Docs(docs::Options),
    /// Save the running cluster's facts, for use with --cluster
    Snapshot(snapshot::Options),
    /// Show what the controller is running: its revision, last load error, counts and latency
    Status(status::Options),
    /// Tell from the journal what the policy did to a job, or to a user's jobs
    Why(why::Options),
    /// Find what is wrong with the installation on this controller, and say how to fix it
    #[cfg(target_os = "linux")]
    Doctor(doctor::Options),
    /// Compare slurmdbd's QOS and accounts with the policy's, change them to match, or import them
    Accounting(accounting::Options),
    /// Show fair share and jobs' priorities by factor, as they are or as a policy would make them
    Priority(priority::Options),
    /// Build the Slurm adapter
    Plugin(plugin::Options),
    /// Start, build or describe a WebAssembly extension
    Extension(extension::Options),
    /// Print the JSON Schema of policy.yaml, for editors
    Schema(schema::Options),
    /// Print the table of fields
    Reference,
    /// Print a shell's completion script
    Completions(completions::Options),
    /// Write the man pages, as `make install` does
    #[command(hide = true)]
    Manual(manual::Options),
    /// Compile a component within limits, as the plugin and the other verbs have it do
    #[command(hide = true)]
    Compile(compile::Options),
}

impl Verb {
    /// `doctor` writes nothing, and runs as another user than the one whose cache it would be.
    pub fn keeps_compiled_code(&self) -> bool {
        match self {
            #[cfg(target_os = "linux")]
            Self::Doctor(_) => false,
            Self::Compile(_) => false,
            _ => true,
        }
    }

    pub fn run(self) -> anyhow::Result<Exit> {
        match self {
            Self::Init(options) => init::run(options),
            Self::Test(options) => test::run(options),
            Self::Prove(options) => prove::run(options),
            Self::Diff(options) => diff::run(options),
            Self::Docs(options) => docs::run(options),
            Self::Replay(options) => replay::run(options),
            Self::Schema(options) => schema::run(options),
            Self::Reference => reference::run(),
            Self::Completions(options) => completions::run(&options),
            Self::Manual(options) => manual::run(&options),
            Self::Compile(options) => compile::run(options),
            Self::Check(options) => check::run(options),
            Self::Explain(options) => explain::run(options),
            Self::Route(options) => route::run(&options),
            Self::Snapshot(options) => snapshot::run(options),
            Self::Status(options) => status::run(options),
            Self::Why(options) => why::run(&options),
            #[cfg(target_os = "linux")]
            Self::Doctor(options) => doctor::run(&options),
            Self::Accounting(options) => accounting::run(options),
            Self::Priority(options) => priority::run(options),
            Self::Plugin(options) => plugin::run(options),
            Self::Extension(options) => extension::run(options),
        }
    }
}

/// Says something beside the result, on standard error.
pub fn note(text: &str) {
    anstream::eprintln!("note: {}", escaped(text));
}

/// serde_json leaves some control characters unescaped. They can only be inside strings, so escaping them is safe.
fn printable_json(json: &str) -> String {
    json.lines().map(|line| escaped_as_json(line) + "\n").collect()
}
