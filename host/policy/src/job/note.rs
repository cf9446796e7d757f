//! The note that keeps a user's own request in the job's AdminComment, beside the site's text.

use std::collections::BTreeMap;

use super::field::Kept;
use super::set::FieldSet;
use super::value::{Text, Value};
use super::{Field, Job};

const MARKER: &str = "\"jobweir\":";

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
            let expected = self.expected(field);
            let was_refused = |before: &Before| {
                held.is_some() && !field.same(expected, held) && field.same(before.record.as_ref(), held)
            };
            match self.before(field) {
                Some(before) if was_refused(before) => before.asked.clone(),
                _ if field.row().kept == Kept::Verbatim && !self.rewritten.contains(field) => {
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
        let mut member = Vec::with_capacity(256);
        member.extend(MARKER.bytes());
        // Nothing in a note is beyond JSON, and a vector takes any bytes.
        let _ = serde_json::to_writer(&mut member, self);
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
        let jobs = [&self.asked, &self.wrote].map(|job| job.values.iter().map(length).sum::<usize>());
        let mut sum = jobs[0] + jobs[1];
        for (_, before) in &self.before {
            sum += [&before.record, &before.asked, &before.held]
                .into_iter()
                .flatten()
                .map(length)
                .sum::<usize>();
        }
        self.seen.values().fold(sum, |sum, value| sum + length(value))
    }

    pub(super) fn before(&self, field: Field) -> Option<&Before> {
        self.before.iter().find(|(changed, _)| *changed == field).map(|(_, before)| before)
    }

    /// What the record should hold in a field.
    fn expected(&self, field: Field) -> Option<&Value> {
        if self.rewritten.contains(field) { self.wrote.get(field) } else { self.asked.get(field) }
    }

    /// Looks each field up by what the record holds.
    pub(crate) fn recall(&self, record: &Job) -> Recalled {
        let fields = record.set.union(self.asked.set).union(self.rewritten);
        let fields = fields.without(const { FieldSet::kept(Kept::Passing) });
        let room = || Job { set: FieldSet::default(), values: Vec::with_capacity(fields.size_hint().0) };
        let mut recalled = Recalled { asked: room(), held: room() };
        for field in fields {
            let (asked, held) = self.recall_field(field, record.get(field));
            recalled.asked.append(field, asked);
            recalled.held.append(field, held);
        }
        recalled
    }

    fn recall_field(&self, field: Field, record: Option<&Value>) -> (Option<Value>, Option<Value>) {
        let asked = self.asked.get(field);
        let expected = if self.rewritten.contains(field) { self.wrote.get(field) } else { asked };
        let as_noted = || (asked.cloned(), expected.cloned());
        if field.same(expected, record) {
            return as_noted();
        }
        if let Some(before) = self.before(field).filter(|before| field.same(before.record.as_ref(), record)) {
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
