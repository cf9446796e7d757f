//! What is wrong with a running controller, and what to do about it.

use serde::Serialize;

use super::Snapshot;

/// Something that an administrator must act on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// Its name in JSON and in the metrics.
    pub name: &'static str,
    /// What is wrong. It may have several lines.
    pub problem: String,
    /// What to do.
    pub remedy: &'static str,
}

impl Snapshot {
    /// Each thing that can be wrong, by its name, with the finding if it is.
    pub(super) fn checks(&self) -> [(&'static str, Option<Finding>); 8] {
        let journal = self.journal.as_ref().and_then(|journal| journal.error.as_ref());
        let checks = [
            (
                "no_policy",
                self.revision.is_none().then(|| "no policy is in force, so no job is judged".into()),
                "correct the policy if its load has failed; otherwise it is still loading",
            ),
            (
                "wrong_layout",
                self.wrong_layout.then(|| {
                    "the adapter was built from another source tree than slurmctld, so calls are not judged".into()
                }),
                "run `jobweir plugin build` with the right tree, and restart slurmctld",
            ),
            (
                "failing",
                self.failing.clone(),
                "correct it, or put the earlier revision back; `jobweir replay` on the journal repeats the failure",
            ),
            (
                "load_failed",
                self.load_error.as_ref().map(|failure| format!("the last load failed:\n{}", failure.message.trim_end())),
                "correct it, and run `jobweir check`",
            ),
            ("data_failed", self.data_error.clone(), "correct the file, or whatever writes it"),
            ("data_overdue", self.overdue.clone(), "see that whatever writes it still runs"),
            ("store_failed", self.store_error.clone(), "see that SlurmUser can write there, and that the disk has room"),
            (
                "journal_failed",
                journal.map(|error| format!("the journal cannot be written: {error}")),
                "see that SlurmUser can write to it, and that the disk has room",
            ),
        ];
        checks.map(|(name, problem, remedy)| (name, problem.map(|problem| Finding { name, problem, remedy })))
    }

    /// All that is wrong, the gravest first.
    pub fn findings(&self) -> Vec<Finding> {
        self.checks().into_iter().filter_map(|(_, finding)| finding).collect()
    }
}
