//! What a policy decided about one call.

use std::collections::{BTreeMap, BTreeSet};

use crate::script::{Member, ScriptEffects};
use crate::{Field, Job, Note, Text, Totals, Value};

/// The outcome of [`decide`](crate::decide).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Decision {
    /// Why the call is refused; absent if it is accepted.
    pub refusal: Option<Refusal>,
    /// The queue that acted or refused.
    pub queue: Option<Text>,
    /// The job after the call, without Slurm's own defaults. After a refusal: the request, or for an update
    /// the job as it was.
    pub job: Job,
    /// Where the job differs from what the user has asked for, and who made it so.
    pub changes: Vec<Change>,
    /// What to alter in the request before Slurm sees it, with the fields to unset first. Empty after a refusal.
    pub writes: Vec<Write>,
    /// The variables to set for a batch job. An empty value unsets one.
    pub variables: BTreeMap<Text, Text>,
    /// The exceptions that applied to the job, each by its index in the IR and in words.
    #[doc(hidden)]
    pub exceptions: Vec<(usize, String)>,
    /// The counts that were read and that the input lacks, each by its index and with the job's key.
    #[doc(hidden)]
    pub missing_counts: BTreeSet<(usize, Text)>,
    /// The texts to show the user: the warnings, or the reason for a refusal. One may have several lines.
    pub messages: Vec<String>,
    /// The note to store in AdminComment; absent if the comment is to be left alone.
    pub note: Option<Note>,
    /// What extensions logged, each line with the extension's name in front.
    pub log: Vec<String>,
    /// The failures of extensions that did not refuse the job.
    pub skipped: Vec<String>,
    /// The rules and queues that matched, by their index in the IR.
    #[doc(hidden)]
    pub acted: Vec<usize>,
    /// The fields that were written only to keep Slurm to the sizes and nodes for which the decision is right.
    #[doc(hidden)]
    pub confined: Vec<Field>,
    /// For a component of a heterogeneous job, what it and those before it can get.
    #[doc(hidden)]
    pub totals: Totals,
    /// For an update that was judged, the fields that it changes and the policy goes by. Slurm must change all or none.
    #[doc(hidden)]
    pub changed: Vec<Field>,
    /// Likewise, the totals to send with it, so that Slurm does not keep those of the job's old size.
    #[doc(hidden)]
    pub derived: Vec<(Field, i64)>,
    /// Whether a test of the owner's groups was reached. If not, they need not be known.
    #[doc(hidden)]
    pub reads_groups: bool,
    /// What else the policy's scripts did, if any ran.
    #[doc(hidden)]
    pub script: Option<Box<ScriptEffects>>,
}

/// Who refused a call, and how Slurm should report it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// The rule or queue; absent if no queue matched or Slurm could not carry out the update.
    pub by: Option<Text>,
    /// One of [`ERROR_CODES`](crate::ERROR_CODES), or `EAGAIN` if the client is to try again.
    pub code: &'static str,
    /// Whether an extension failed, which an administrator should hear of.
    pub is_fault: bool,
}

/// A field that the policy changed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The field.
    pub field: Field,
    /// What was asked.
    pub from: Option<Value>,
    /// What the job gets.
    pub to: Option<Value>,
    /// The rule or queue that wrote it last.
    pub by: Text,
}

/// One alteration of the request.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Write {
    /// The field.
    pub field: Field,
    /// Its new value in the request. `None` takes it out, so that an update leaves the record's value alone;
    /// an empty text makes an update clear it.
    pub value: Option<Value>,
    /// The rule or queue behind it; absent where an update undoes what a rule no longer writes.
    pub by: Option<Text>,
}

impl Decision {
    /// What it changes that is no field, by the names that a Lua script has for those: `environment.NAME`.
    #[doc(hidden)]
    pub fn members(&self) -> BTreeMap<Text, Option<Member>> {
        let variable = |(name, value): (&Text, &Text)| {
            (
                format!("environment.{name}").into(),
                (!value.is_empty()).then(|| Member::Text(value.as_str().into())),
            )
        };
        let of_scripts = self.script.iter().flat_map(|effects| effects.members.clone());
        of_scripts.chain(self.variables.iter().map(variable)).collect()
    }

    /// An acceptance that says nothing yet.
    pub(crate) fn empty() -> Self {
        Self {
            refusal: None,
            queue: None,
            job: Job::new(),
            changes: Vec::new(),
            writes: Vec::new(),
            variables: BTreeMap::new(),
            skipped: Vec::new(),
            exceptions: Vec::new(),
            missing_counts: BTreeSet::new(),
            messages: Vec::new(),
            note: None,
            log: Vec::new(),
            acted: Vec::new(),
            confined: Vec::new(),
            totals: Totals::new(),
            changed: Vec::new(),
            derived: Vec::new(),
            reads_groups: false,
            script: None,
        }
    }

    /// Whether the call is accepted.
    pub fn is_accepted(&self) -> bool {
        self.refusal.is_none()
    }
}
