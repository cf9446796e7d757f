//! The kinds of line in a journal. Each opens with the format's version, then says which kind it is.

use std::{fmt, io};

use jobweir_policy::{ClusterFacts, Input, Text, printable};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Outcome;

pub(super) const VERSION: u32 = 1;

/// No longer line is written or read.
pub const LONGEST: usize = 32 << 20;

/// Whether decisions are carried out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Jobs are changed and refused.
    #[default]
    Enforce,
    /// Decisions are only recorded.
    Observe,
}

/// One decision, as the journal holds it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DecisionLine {
    journal: u32,
    /// What was decided.
    pub decision: Outcome,
    /// The job that Slurm made of a submission.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new_job_id: Option<u32>,
    /// The job that was updated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job_id: Option<u32>,
    /// The array of which that job is a task.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub array_job_id: Option<u32>,
    /// The other jobs of that update which had the same input, as ranges of ids.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<[u32; 2]>,
    /// The digest of the revision that decided.
    pub revision: Text,
    /// Whether the decision was carried out.
    pub mode: Mode,
    /// The name of the [`Facts`] that belong in the input.
    pub(super) facts: Text,
    /// All that the decision depended on.
    pub input: Input,
}

/// The cluster's facts, under a name made from their content: wherever a journal is cut or joined, a decision
/// finds its own facts or none.
#[derive(Serialize, Deserialize)]
pub(super) struct Facts<Cluster> {
    journal: u32,
    pub facts: Text,
    pub cluster: Cluster,
}

/// Decisions that were made but not written.
#[derive(Serialize, Deserialize)]
pub(super) struct Loss {
    journal: u32,
    pub lost: u64,
    /// When this line was written, in Unix seconds.
    pub now: i64,
}

impl DecisionLine {
    pub(super) fn new(decided: super::Decided, facts: Text) -> Self {
        let super::Decided {
            mut input,
            decision,
            revision,
            new_job_id,
            job_id,
            array_job_id,
            mode,
            mut also,
        } = decided;
        also.sort_unstable();
        let runs = also.chunk_by(|id, next| next - id <= 1);
        let also = runs.filter_map(|run| Some([*run.first()?, *run.last()?])).collect();
        input.cluster = Default::default();
        Self {
            journal: VERSION,
            decision: Outcome::of(&decision),
            new_job_id,
            job_id,
            array_job_id,
            also,
            revision,
            mode,
            facts,
            input,
        }
    }
}

impl<'c> Facts<&'c ClusterFacts> {
    pub fn new(cluster: &'c ClusterFacts) -> serde_json::Result<Self> {
        let digest = Sha256::digest(serde_json::to_vec(cluster)?);
        Ok(Self { journal: VERSION, facts: hex::encode(&digest[..8]).into(), cluster })
    }
}

impl Loss {
    pub fn new(lost: u64) -> Self {
        Self { journal: VERSION, lost, now: crate::status::now() }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Enforce => "enforce",
            Self::Observe => "observe",
        })
    }
}

/// A line with its newline.
pub(super) fn encode(line: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(2048);
    line.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, Printable))?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// Also escapes what JSON lets pass but a terminal obeys, or another program takes for the end of a line.
struct Printable;

impl serde_json::ser::Formatter for Printable {
    fn write_string_fragment<W: ?Sized + io::Write>(&mut self, out: &mut W, text: &str) -> io::Result<()> {
        let escaped = text.contains(printable::is_unsafe).then(|| printable::escaped_as_json(text));
        out.write_all(escaped.as_deref().unwrap_or(text).as_bytes())
    }
}
