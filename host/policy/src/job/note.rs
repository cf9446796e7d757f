//! The note that keeps a user's own request in the job's AdminComment, beside the site's text.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::field::Kept;
use super::value::{Text, Value};
use super::{Field, Job};

const MARKER: &str = "\"jobweir\":";
const VERSION: u32 = 1;

/// What jobweir remembers about a job between calls.
///
/// It is stored before Slurm has accepted an update, and Slurm may then refuse all or part of that update. So
/// for each field that the last update changed it also holds the state before, and the record tells which of
/// the two came true.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Note {
    pub(crate) queue: Option<Text>,
    pub(crate) asked: Job,
    /// What the record should hold, where that is not what was asked.
    pub(crate) wrote: BTreeMap<Field, Option<Value>>,
    pub(crate) before: BTreeMap<Field, Before>,
    /// What the policy found in the script and the environment, which the record does not keep.
    pub(crate) seen: BTreeMap<Text, Value>,
}

/// A field as it was before the last update.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Before {
    pub(crate) record: Option<Value>,
    pub(crate) asked: Option<Value>,
    pub(crate) held: Option<Value>,
}

/// A job as its note and its record together tell it.
#[derive(Default)]
pub(crate) struct Recalled {
    /// What the user has asked for.
    pub(crate) asked: Job,
    /// What the record holds, without what Slurm filled in.
    pub(crate) held: Job,
}

impl Note {
    /// The queue that last acted on the job.
    pub fn queue(&self) -> Option<&str> {
        self.queue.as_deref()
    }

    /// What the user asked for. Long texts that the policy left alone are only in Slurm's record.
    pub fn asked(&self) -> &Job {
        &self.asked
    }

    /// What the user asked for, given those fields of Slurm's record that accounting kept.
    #[doc(hidden)]
    pub fn request(&self, record: &Job) -> Job {
        let asked = |field: Field| {
            let (asked, held) = (self.asked.get(field), record.get(field));
            let expected = self.wrote.get(&field).map_or(asked, Option::as_ref);
            let was_refused = |before: &Before| {
                held.is_some() && !field.same(expected, held) && field.same(before.record.as_ref(), held)
            };
            match self.before.get(&field) {
                Some(before) if was_refused(before) => before.asked.clone(),
                _ if field.row().kept == Kept::Verbatim && !self.wrote.contains_key(&field) => {
                    asked.or(held).cloned()
                }
                _ => asked.cloned(),
            }
        };
        Field::stored().filter_map(|field| Some((field, asked(field)?))).collect()
    }

    /// Separates an AdminComment into the site's own text and the note, if it has one.
    pub fn split(comment: &str) -> (String, Option<Self>) {
        Self::cut(comment).map_or_else(|| (comment.to_owned(), None), |(site, note)| (site, Some(note)))
    }

    /// The AdminComment that holds this note and the site's text. A JSON object stays a JSON object.
    pub fn beside(&self, site: &str) -> String {
        let member = format!("{MARKER}{}", serde_json::to_string(self).unwrap_or_default());
        let is_object =
            || serde_json::from_str::<serde_json::Map<_, _>>(site).is_ok_and(|map| !map.is_empty());
        match site.strip_suffix('}') {
            Some(open) if is_object() => format!("{open},{member}}}"),
            _ if site.is_empty() => format!("{{{member}}}"),
            _ => format!("{site} {{{member}}}"),
        }
    }

    // Ours is the last marker: the site's text comes first, and quotes inside the note are escaped.
    fn cut(comment: &str) -> Option<(String, Self)> {
        let (head, rest) = comment.rsplit_once(MARKER)?;
        let mut stream = serde_json::Deserializer::from_str(rest).into_iter::<Self>();
        let note = stream.next()?.ok()?;
        let tail = rest.get(stream.byte_offset()..)?;
        let site = match (head.trim_end().strip_suffix(','), head.trim_end().strip_suffix('{')) {
            (Some(members), _) => format!("{members}{tail}"),
            (_, Some(text)) => match tail.trim_start().strip_prefix(',') {
                // Another tool has rewritten the object with our member first.
                Some(members) => format!("{head}{members}"),
                None => format!(
                    "{}{}",
                    text.strip_suffix(' ').unwrap_or(text),
                    tail.trim_start().strip_prefix('}')?
                ),
            },
            _ => return None,
        };
        Some((site, note))
    }

    /// The bytes of users' text in it.
    pub(crate) fn text_length(&self) -> usize {
        let before = self.before.values().flat_map(|before| [&before.record, &before.asked, &before.held]);
        let values =
            self.wrote.values().chain(before).flatten().chain(self.asked.iter().map(|(_, value)| value));
        values.chain(self.seen.values()).filter_map(Value::as_text).map(Text::len).sum()
    }

    /// Looks each field up by what the record holds.
    pub(crate) fn recall(&self, record: &Job) -> Recalled {
        let mut recalled = Recalled { asked: Job::new(), held: Job::new() };
        for field in Field::stored().filter(|field| field.row().kept != Kept::Passing) {
            let (asked, held) = self.recall_field(field, record.get(field));
            recalled.asked.put(field, asked);
            recalled.held.put(field, held);
        }
        recalled
    }

    fn recall_field(&self, field: Field, record: Option<&Value>) -> (Option<Value>, Option<Value>) {
        let asked = self.asked.get(field);
        let expected = self.wrote.get(&field).map_or(asked, Option::as_ref);
        let as_noted = || (asked.cloned(), expected.cloned());
        if field.same(expected, record) {
            return as_noted();
        }
        if let Some(before) =
            self.before.get(&field).filter(|before| field.same(before.record.as_ref(), record))
        {
            return (before.asked.clone(), before.held.clone());
        }
        match field.row().kept {
            // The job may have come in under a policy that did not look at its buffers.
            _ if expected.is_none() && crate::buffers::FIELDS.contains(&field) => {
                (field.normal(record), field.normal(record))
            }
            Kept::Reworked => as_noted(),
            Kept::Filled if expected.is_none() => as_noted(),
            _ => (field.normal(record), field.normal(record)),
        }
    }
}

/// The note as it is written. Fields that this version does not know are skipped, so that a controller that
/// was rolled back still reads the notes of a later one.
#[derive(Serialize, Deserialize)]
struct Stored {
    v: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    queue: Option<Text>,
    #[serde(default)]
    asked: Members<serde_json::Value>,
    #[serde(default, skip_serializing_if = "Members::is_empty")]
    wrote: Members<serde_json::Value>,
    #[serde(default, skip_serializing_if = "Members::is_empty")]
    before: Members<[serde_json::Value; 3]>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    seen: BTreeMap<Text, Value>,
}

type Members<T> = BTreeMap<Text, T>;

impl From<Note> for Stored {
    fn from(note: Note) -> Self {
        let name = |field: Field| Text::new_static(field.name());
        let json =
            |field: Field, value: Option<&Value>| value.map(|value| field.kind().to_json(value)).into();
        let states = |field, before: &Before| {
            [&before.record, &before.asked, &before.held].map(|value| json(field, value.as_ref()))
        };
        Self {
            v: VERSION,
            asked: note.asked.iter().map(|(field, value)| (name(field), json(field, Some(value)))).collect(),
            wrote: note
                .wrote
                .iter()
                .map(|(field, value)| (name(*field), json(*field, value.as_ref())))
                .collect(),
            before: note
                .before
                .iter()
                .map(|(field, before)| (name(*field), states(*field, before)))
                .collect(),
            queue: note.queue,
            seen: note.seen,
        }
    }
}

impl TryFrom<Stored> for Note {
    type Error = String;

    fn try_from(stored: Stored) -> Result<Self, String> {
        fn known<T>(members: Members<T>) -> impl Iterator<Item = (Field, T)> {
            members.into_iter().filter_map(|(name, value)| Some((Field::named(&name)?, value)))
        }
        if stored.v != VERSION {
            return Err(format!("the note has version {}, and this jobweir reads {VERSION}", stored.v));
        }
        let value = |field: Field, json: serde_json::Value| field.kind().read_json(&json);
        let before = |(field, states): (Field, [serde_json::Value; 3])| {
            let [record, asked, held] = states.map(|json| value(field, json));
            (field, Before { record, asked, held })
        };
        Ok(Self {
            queue: stored.queue,
            asked: known(stored.asked)
                .filter_map(|(field, json)| Some((field, value(field, json)?)))
                .collect(),
            wrote: known(stored.wrote).map(|(field, json)| (field, value(field, json))).collect(),
            before: known(stored.before).map(before).collect(),
            seen: stored.seen,
        })
    }
}
