//! What an accepted call changes in Slurm's request and record.

use jobweir_policy::{Decision, Field, Input, Note, Value};
use smallvec::SmallVec;

use crate::cipher::NoteCipher;
use crate::slurm::{Call, RawJob, RawValue};
use crate::{comment, encoding};

/// Every change, worked out before the first is made.
#[derive(Default)]
pub struct Edits {
    fields: SmallVec<[(Field, Option<Value>); 8]>,
    requested_comment: Option<Option<Vec<u8>>>,
    recorded_comment: Option<Vec<u8>>,
}

impl Edits {
    pub fn new(call: &Call<'_>, input: &Input, decision: &Decision, cipher: Option<&NoteCipher>) -> Self {
        let request = call.request();
        let mut edits = Self::default();
        for write in decision.writes.iter().filter(|write| write.field != Field::AdminComment) {
            let value =
                write.value.as_ref().map(|value| encoding::encode(write.field, value, request.gres_prefix));
            edits.fields.push(match (write.field, value) {
                // An update ends oversubscription with the value that in a submission asks for whole nodes.
                (Field::Oversubscribe, Some(Value::Flag(false))) if input.record.is_some() => {
                    (Field::Exclusive, Some(true.into()))
                }
                other => other,
            });
            if write.field == Field::CpusPerTask && input.record.is_none() {
                edits.repeat_cpus(&request, write.value.as_ref().and_then(Value::as_number));
            }
        }
        edits.fields.extend(decision.derived.iter().map(|(field, count)| (*field, Some((*count).into()))));
        let note = decision.note.as_ref().or_else(|| input.record.as_ref()?.note.as_ref());
        let sealed = note.and_then(|note| note.sealed(|text| cipher?.encrypt(text)));
        edits.keep_note(call, input, decision, sealed.as_ref().or(note));
        edits
    }

    pub fn commit(&self, call: Call<'_>, changed: &[Field]) {
        let fields = self.fields.iter().map(|(field, value)| (*field, value.as_ref().map(raw)));
        let comment = self
            .requested_comment
            .iter()
            .map(|text| (Field::AdminComment, text.as_deref().map(RawValue::Bytes)));
        call.commit(fields.chain(comment), self.recorded_comment.as_deref(), changed);
    }

    fn repeat_cpus(&mut self, request: &RawJob<'_>, cpus: Option<i64>) {
        let per_task = String::from_utf8_lossy(request.bytes(Field::GresPerTask).unwrap_or_default());
        if let Some(list) = encoding::per_task_with_cpus(&per_task, cpus) {
            self.fields.push((Field::GresPerTask, (!list.is_empty()).then(|| list.into())));
        }
    }

    /// Slurm lets only an administrator's update carry an AdminComment, so on an update the note and the
    /// policy's own text go straight into the record. A comment that the update does carry replaces the
    /// record's later, so it gets the note too.
    fn keep_note(&mut self, call: &Call<'_>, input: &Input, decision: &Decision, note: Option<&Note>) {
        let noted = |site: &[u8]| note.map_or_else(|| site.to_vec(), |note| comment::with_note(site, note));
        let carried = call.request().bytes(Field::AdminComment);
        let write = decision.writes.iter().rfind(|write| write.field == Field::AdminComment);
        let written =
            write.map(|write| write.value.as_ref().and_then(Value::as_text).map(|text| text.as_bytes()));
        let site = written.unwrap_or(carried);

        let Some(recorded) = call.record() else {
            if decision.note.is_some() || written.is_some() {
                self.requested_comment = Some(Some(noted(site.unwrap_or_default())));
            }
            return;
        };
        if carried.is_some() {
            self.requested_comment = Some(site.map(noted));
        }
        let at_once = site.filter(|_| carried.is_none());
        if decision.note.is_some() || at_once.is_some() {
            let comment = at_once.or(recorded.bytes(Field::AdminComment)).unwrap_or_default();
            self.recorded_comment = Some(match (note, &input.record) {
                // The input has the site's text without the old note, and ASCII came through that unharmed.
                (Some(note), Some(record)) if at_once.is_none() && comment.is_ascii() => {
                    note.beside(record.job.text(Field::AdminComment).map_or("", |site| site)).into_bytes()
                }
                _ => noted(comment),
            });
        }
    }
}

fn raw(value: &Value) -> RawValue<'_> {
    match value {
        Value::Flag(flag) => RawValue::Flag(*flag),
        Value::Number(number) => RawValue::Number(*number),
        Value::Text(text) => RawValue::Bytes(text.as_bytes()),
    }
}
