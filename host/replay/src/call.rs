//! One call of the plugin, from whichever kind of history.

use jobweir_engine::journal;
use jobweir_policy::Input;

use crate::counts::Life;
use crate::doubts::Unknown;

/// A submission or an update, with what the history says about its job.
#[derive(Clone, Copy)]
pub(crate) struct PastCall<'c> {
    pub input: &'c Input,
    pub recorded: Option<Recorded<'c>>,
    pub unknown: Unknown,
    pub line: u64,
    pub job_id: &'c str,
    pub job_name: &'c str,
    /// The account that it was charged to, which the request need not name.
    pub account: &'c str,
    pub submitted: Option<i64>,
    pub node_seconds: u64,
    pub life: Life,
}

/// What was decided, as a journal says, or as far as Slurm's record of a queued job tells.
#[derive(Clone, Copy)]
pub(crate) struct Recorded<'r> {
    pub decision: &'r journal::Outcome,
    /// Only a journal knows it.
    pub revision: Option<&'r str>,
}

/// A call that is kept after its batch is gone, to become an example.
pub(crate) struct Sample {
    input: Input,
    recorded: Option<(journal::Outcome, Option<String>)>,
    line: u64,
    job_id: String,
    job_name: String,
    /// What happened to it, unless that was taken from the cache.
    pub detail: Option<String>,
}

impl Sample {
    pub fn of(call: &PastCall<'_>, detail: Option<String>) -> Self {
        Self {
            detail,
            input: call.input.clone(),
            recorded: call
                .recorded
                .map(|recorded| (recorded.decision.clone(), recorded.revision.map(String::from))),
            line: call.line,
            job_id: call.job_id.to_owned(),
            job_name: call.job_name.to_owned(),
        }
    }

    /// The call again, without what only counts need.
    pub fn call(&self) -> PastCall<'_> {
        PastCall {
            input: &self.input,
            recorded: self
                .recorded
                .as_ref()
                .map(|(decision, revision)| Recorded { decision, revision: revision.as_deref() }),
            unknown: Unknown::default(),
            line: self.line,
            job_id: &self.job_id,
            job_name: &self.job_name,
            account: "",
            submitted: None,
            node_seconds: 0,
            life: Life::default(),
        }
    }
}

pub(crate) fn hours(node_seconds: u64) -> f64 {
    (node_seconds as f64 / 36.0).round() / 100.0
}
