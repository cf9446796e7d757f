//! The note that keeps a user's own request in the job's AdminComment, beside the site's text.

use std::collections::BTreeMap;

use sha2::{Digest as _, Sha256};

use super::row::Storage;
use super::set::FieldSet;
use super::value::{Text, Value};
use super::{Field, Job};
use crate::syntax::array;

const MARKER: &str = "\"jobweir\":";

/// Of the fields that [Slurm changes first](Field::is_changed_first), those that a note does not hold.
const CHANGED_FIRST: [Field; 4] = [Field::ExcludeNodes, Field::NodeList, Field::AdminComment, Field::Comment];

/// See [`Note::guard`].
pub(crate) fn guard_of(record: &Job) -> Text {
    let texts = CHANGED_FIRST.map(|field| record.text(field).map_or("", Text::as_str));
    hex::encode(&Sha256::digest(texts.join("\0"))[..12]).into()
}

/// What the scripts of `Apply: {Lua: FILE}` wrote, by script and field: the value before the script, and after it.
pub(crate) type ScriptWrites = BTreeMap<(Text, Field), [Option<Value>; 2]>;

/// What jobweir remembers about a job between calls.
///
/// It is stored before Slurm has accepted an update, and Slurm may then refuse all or part of that update. So
/// for each field that the last update changed it also holds the state before, and the record tells which of
/// the two came true.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Note {
    pub(crate) queue: Option<Text>,
    pub(crate) asked: Job,
    /// The fields in which the record should not hold what was asked.
    pub(crate) rewritten: FieldSet,
    /// What it should hold in those.
    pub(crate) wrote: Job,
    /// In the order of the field table.
    pub(crate) before: Vec<(Field, Before)>,
    pub(crate) script_writes: ScriptWrites,
    /// The same before the last update, if that changed them.
    pub(crate) script_writes_before: Option<ScriptWrites>,
    /// The results of the policy's tests of the script and the environment, which the record does not keep, and the
    /// SPANK options that it records.
    pub(crate) captured: BTreeMap<Text, Value>,
    /// Text from those that later updates need. Every user can read AdminComment, so it goes there only sealed.
    pub(crate) private: BTreeMap<Text, Value>,
    pub(crate) sealed: Option<Text>,
    /// Whether values from the script or the environment are missing, as when the sealed text cannot be opened.
    pub(crate) lacks_captured: bool,
    /// The fields whose values the job may keep although the policy would write others.
    pub(crate) granted: FieldSet,
    /// The rule that holds the job.
    pub(crate) held_by: Option<Text>,
    /// Whether an operator has released the job, although a rule would hold it.
    pub(crate) is_approved: bool,
    /// If the job stays held when Slurm refuses the last update: a digest of [what Slurm changes first](CHANGED_FIRST).
    pub(crate) guard: Option<Text>,
    /// Whether it only keeps an approval for a job that had no note. All else is then worked out from the record.
    pub(crate) is_guessed: bool,
}

/// A field as it was before the last update.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Before {
    /// Whether the update was to change the record. If not, `record` is empty.
    pub(crate) is_sent: bool,
    pub(crate) record: Option<Value>,
    pub(crate) asked: Option<Value>,
    /// The record's value, unless that was one of Slurm's defaults.
    pub(crate) explicit: Option<Value>,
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
            let (asked, explicit) = (self.asked.get(field), record.get(field));
            let expected = self.expected(field);
            let was_refused = |before: &Before| {
                before.is_sent
                    && explicit.is_some()
                    && !field.same(expected, explicit)
                    && field.same(before.record.as_ref(), explicit)
            };
            match self.before(field) {
                Some(before) if was_refused(before) => before.asked.clone(),
                _ if field.row().storage == Storage::Verbatim && !self.rewritten.contains(field) => {
                    asked.or(explicit).cloned()
                }
                _ => asked.cloned(),
            }
        };
        Field::stored().filter_map(|field| Some((field, asked(field)?))).collect()
    }

    /// What the policy left in each field where that differs from what was asked.
    #[doc(hidden)]
    pub fn written(&self) -> impl Iterator<Item = (Field, Option<&Value>)> {
        self.rewritten.map(|field| (field, self.expected(field)))
    }

    /// The limit on an array's running tasks that the last call left.
    #[doc(hidden)]
    pub fn array_throttle(&self) -> Option<i64> {
        let of_indices = || Some(array::throttle(self.expected(Field::Array)?.as_text()?));
        self.expected(Field::ArrayThrottle).and_then(Value::as_number).or_else(of_indices)
    }

    /// Separates an AdminComment into the site's own text and the note, if it has one.
    pub fn split(comment: &str) -> (String, Option<Self>) {
        Self::cut(comment).map_or_else(|| (comment.to_owned(), None), |(site, note)| (site, Some(note)))
    }

    /// The same note with its text from the script and the environment in the form that `seal` gives it; `None` if it
    /// has no such text.
    #[doc(hidden)]
    pub fn sealed(&self, seal: impl FnOnce(&[u8]) -> Option<String>) -> Option<Self> {
        let text = (!self.private.is_empty()).then(|| serde_json::to_vec(&self.private).ok())??;
        Some(Self { sealed: seal(&text).map(Text::from), ..self.clone() })
    }

    /// Undoes [`Self::sealed`].
    #[doc(hidden)]
    pub fn unseal(&mut self, open: impl FnOnce(&str) -> Option<Vec<u8>>) {
        if let Some(sealed) = self.sealed.take() {
            let private = open(&sealed).and_then(|text| serde_json::from_slice(&text).ok());
            self.lacks_captured |= private.is_none();
            self.private = private.unwrap_or_default();
        }
    }

    /// The AdminComment that holds this note and the site's text. A JSON object stays a JSON object. Text from the
    /// job's script or environment is left out.
    pub fn beside(&self, site: &str) -> String {
        let mut member = Vec::with_capacity(256);
        member.extend(MARKER.bytes());
        // Nothing in a note is beyond JSON, and a vector takes any bytes.
        let _ = serde_json::to_writer(&mut member, &super::stored_note::Public(self));
        let member = String::from_utf8(member).unwrap_or_default();
        let is_object =
            || serde_json::from_str::<serde_json::Map<_, _>>(site).is_ok_and(|map| !map.is_empty());
        match site.strip_suffix('}') {
            Some(open) if is_object() => format!("{open},{member}}}"),
            _ if site.is_empty() => ["{", &member, "}"].concat(),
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
        let length = |value: &Value| value.as_text().map_or(0, Text::len);
        let before =
            self.before.iter().flat_map(|(_, before)| [&before.record, &before.asked, &before.explicit]);
        let fields = self.asked.values.iter().chain(&self.wrote.values).chain(before.flatten());
        let of_scripts =
            self.script_writes_before.iter().chain([&self.script_writes]).flat_map(BTreeMap::values);
        fields
            .chain(of_scripts.flatten().flatten())
            .chain(self.captured.values())
            .chain(self.private.values())
            .map(length)
            .sum()
    }

    pub(crate) fn before(&self, field: Field) -> Option<&Before> {
        self.before.iter().find(|(changed, _)| *changed == field).map(|(_, before)| before)
    }

    /// What the record should hold in a field.
    pub(crate) fn expected(&self, field: Field) -> Option<&Value> {
        if self.rewritten.contains(field) { self.wrote.get(field) } else { self.asked.get(field) }
    }
}
