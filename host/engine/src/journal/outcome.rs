//! What the journal keeps of a decision.

use std::collections::BTreeMap;

use jobweir_policy::script::Member;
use jobweir_policy::{Decision, Field, Job, Note, Record, Text, Value};
use serde::{Deserialize, Deserializer, Serialize};
use sha2::{Digest, Sha256};

/// A decision without the extensions' log and the fields that no policy writes.
///
/// A replay agrees with the journal when `Outcome::of(&decision) == entry.decision`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    verdict: JsonVerdict,
    /// The queue that acted or refused.
    pub queue: Option<Text>,
    /// Why the call was refused; absent if it was accepted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refusal: Option<Refused>,
    /// The writable fields after the call.
    pub job: Job,
    /// Where the job differs from what the user has asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Changed>,
    /// What was altered in the request.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<Written>,
    /// The texts for the user.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<String>,
    /// The exceptions that applied, in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exceptions: Vec<String>,
    /// The note for AdminComment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<Note>,
    /// The number with which a script refused the call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub returned: Option<i32>,
    /// What a script changed that no writable field shows, by its names for them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "read_members")]
    pub members: BTreeMap<Text, Option<Member>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum JsonVerdict {
    Accept,
    Reject,
}

/// A [`Refusal`](jobweir_policy::Refusal), as recorded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Refused {
    /// The rule or queue.
    pub by: Option<Text>,
    /// Slurm's error.
    pub code: Text,
    /// Whether an extension failed.
    #[serde(rename = "fault")]
    pub is_fault: bool,
}

/// A [`Change`](jobweir_policy::Change), as recorded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "JsonChange", try_from = "JsonChange")]
#[non_exhaustive]
pub struct Changed {
    /// The field.
    pub field: Field,
    /// What was asked.
    pub from: Option<Value>,
    /// What the job got.
    pub to: Option<Value>,
    /// The rule or queue that wrote it last.
    pub by: Text,
}

/// A [`Write`](jobweir_policy::Write), as recorded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "JsonChange", try_from = "JsonChange")]
#[non_exhaustive]
pub struct Written {
    /// The field.
    pub field: Field,
    /// Its new value; absent if it was taken out of the request.
    pub value: Option<Value>,
    /// The rule or queue behind it.
    pub by: Option<Text>,
}

impl Outcome {
    /// What the journal would keep of this decision.
    pub fn of(decision: &Decision) -> Self {
        let changes = decision.changes.iter().map(|change| Changed {
            field: change.field,
            from: change.from.clone(),
            to: change.to.clone(),
            by: change.by.clone(),
        });
        let writes = decision.writes.iter().map(|write| Written {
            field: write.field,
            value: write.value.clone(),
            by: write.by.clone(),
        });
        let script = decision.script.as_deref();
        Self {
            verdict: if decision.is_accepted() { JsonVerdict::Accept } else { JsonVerdict::Reject },
            queue: decision.queue.clone(),
            refusal: decision.refusal.as_ref().map(|refusal| Refused {
                by: refusal.by.clone(),
                code: refusal.code.into(),
                is_fault: refusal.is_fault,
            }),
            job: decision.job.only(Field::is_writable),
            changes: changes.collect(),
            writes: writes.collect(),
            messages: decision.messages.clone(),
            exceptions: decision.exceptions.iter().map(|(_, words)| words.clone()).collect(),
            note: decision.note.clone(),
            returned: script.and_then(|it| Some(it.returned.as_ref()?.code)).filter(|code| *code != 0),
            members: recorded_members(decision.members()),
        }
    }

    /// What became of a job that was asked for so, as far as Slurm's record of it tells.
    pub fn of_record(asked: &Job, record: &Record) -> Self {
        let (mut job, mut changes) = (record.job.clone(), Vec::new());
        let moved = [Field::Qos, Field::Partition].map(|field| (field, record.job.get(field)));
        let written = match &record.note {
            Some(note) => Vec::from_iter(note.written()),
            // Of a list, a job that has started keeps one name.
            None if record.started => Vec::new(),
            None => {
                Vec::from_iter(moved.into_iter().filter(|(field, to)| !field.same(asked.get(*field), *to)))
            }
        };
        for (field, to) in written {
            job.put(field, to.cloned());
            let by = Text::new_static("an earlier decision");
            changes.push(Changed { field, from: asked.get(field).cloned(), to: to.cloned(), by });
        }
        Self {
            verdict: JsonVerdict::Accept,
            queue: record.note.as_ref().and_then(Note::queue).map(Text::from),
            refusal: None,
            job,
            changes,
            writes: Vec::new(),
            messages: Vec::new(),
            exceptions: Vec::new(),
            note: None,
            returned: None,
            members: BTreeMap::new(),
        }
    }

    /// Whether the call was accepted.
    pub fn is_accepted(&self) -> bool {
        self.verdict == JsonVerdict::Accept
    }
}

/// A script's changes to members as the journal has them. A rewritten batch script need only be compared, so its
/// digest stands for it.
#[doc(hidden)]
pub fn recorded_members(mut members: BTreeMap<Text, Option<Member>>) -> BTreeMap<Text, Option<Member>> {
    const DIGEST: &str = "sha256:";
    if let Some(Some(Member::Text(script))) = members.get_mut("script")
        && !script.0.starts_with(DIGEST.as_bytes())
    {
        script.0 = format!("{DIGEST}{}", hex::encode(Sha256::digest(&script.0))).into();
    }
    members
}

/// jobweir 0.1 recorded the whole script.
fn read_members<'de, D: Deserializer<'de>>(json: D) -> Result<BTreeMap<Text, Option<Member>>, D::Error> {
    BTreeMap::deserialize(json).map(recorded_members)
}

/// A change or a write, with its values spelled as in a job: `"unlimited"` for the largest number.
#[derive(Serialize, Deserialize)]
struct JsonChange {
    field: Text,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    from: Option<serde_json::Value>,
    to: Option<serde_json::Value>,
    by: Option<Text>,
}

impl JsonChange {
    fn new(field: Field, from: Option<Value>, to: Option<Value>, by: Option<Text>) -> Self {
        let [from, to] = [from, to].map(|value| Some(field.kind().to_json(&value?)));
        Self { field: field.name().into(), from, to, by }
    }

    fn field(&self) -> Result<Field, String> {
        Field::named(&self.field).ok_or_else(|| format!("`{}` is no field of a job", self.field))
    }

    fn value(&self, json: Option<&serde_json::Value>) -> Result<Option<Value>, String> {
        let Some(json) = json else { return Ok(None) };
        let value = match json.as_str() {
            Some(_) => self.field()?.kind().read_json(json),
            None => Value::deserialize(json).ok(),
        };
        value.map(Some).ok_or_else(|| format!("{json} is no value of `{}`", self.field))
    }
}

impl From<Changed> for JsonChange {
    fn from(change: Changed) -> Self {
        Self::new(change.field, change.from, change.to, Some(change.by))
    }
}

impl From<Written> for JsonChange {
    fn from(write: Written) -> Self {
        Self::new(write.field, None, write.value, write.by)
    }
}

impl TryFrom<JsonChange> for Changed {
    type Error = String;

    fn try_from(json: JsonChange) -> Result<Self, String> {
        let (from, to) = (json.value(json.from.as_ref())?, json.value(json.to.as_ref())?);
        Ok(Self { field: json.field()?, from, to, by: json.by.unwrap_or_default() })
    }
}

impl TryFrom<JsonChange> for Written {
    type Error = String;

    fn try_from(json: JsonChange) -> Result<Self, String> {
        Ok(Self { field: json.field()?, value: json.value(json.to.as_ref())?, by: json.by })
    }
}
