//! What an accepted call changes in Slurm's request and record.

use jobweir_policy::syntax::{array, resources};
use jobweir_policy::{Decision, Field, Input, Note, Text, Trait, Value, keywords};
use smallvec::SmallVec;

use crate::cipher::NoteCipher;
use crate::slurm::{Call, RawJob, RawValue};
use crate::{comment, encoding, exports};

/// Every change, worked out before the first is made.
#[derive(Default)]
pub struct Edits {
    fields: SmallVec<[(Field, Option<Value>); 8]>,
    variables: Vec<(Text, Text)>,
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
                (field @ (Field::Contiguous | Field::Reboot), Some(Value::Flag(false))) => {
                    (field, Some(0.into()))
                }
                (Field::ExclusiveMode, value) => (write.field, value.filter(|mode| *mode != "".into())),
                // A request without such an option has other values in its members than Slurm's mark for not being set.
                (field, None) if field.is(Trait::Keywords) && input.record.is_none() => {
                    (field, Some("".into()))
                }
                other => other,
            });
        }
        if input.record.is_none() {
            edits.follow_writes(call, decision);
        }
        if !call.started() {
            edits.variables.extend(decision.variables.clone());
        }
        edits.fields.extend(decision.derived.iter().map(|(field, count)| (*field, Some((*count).into()))));
        let note = decision.note.as_ref().or_else(|| input.record.as_ref()?.note.as_ref());
        let sealed = note.and_then(|note| note.sealed(|text| cipher?.encrypt(text)));
        edits.keep_note(call, input, decision, sealed.as_ref().or(note));
        edits
    }

    pub fn commit(&self, mut call: Call<'_>, changed: &[Field]) {
        self.variables.iter().for_each(|(name, value)| call.set_variable(name, value));
        let fields =
            self.fields.iter().map(|(field, value)| (*field, value.as_ref().map(|it| raw(*field, it))));
        let comment = self
            .requested_comment
            .iter()
            .map(|text| (Field::AdminComment, text.as_deref().map(RawValue::Bytes)));
        call.commit(fields.chain(comment), self.recorded_comment.as_deref(), changed);
    }

    /// Gives a submission what its client would have derived from the policy's writes.
    fn follow_writes(&mut self, call: &Call<'_>, decision: &Decision) {
        let is_written = |field| decision.writes.iter().any(|write| write.field == field);
        let is_exported = |name: &str| {
            call.environment()
                .any(|entry| entry.strip_prefix(name.as_bytes()).is_some_and(|it| it.starts_with(b"=")))
        };
        let (job, request) = (&decision.job, call.request());
        let mut writes =
            Vec::from_iter(decision.writes.iter().map(|write| (write.field, write.value.clone())));
        if let Some((indices, limit)) = job.text(Field::Array).zip(job.number(Field::ArrayThrottle)) {
            self.fields.push((Field::Array, Some(array::with_throttle(indices, limit).into())));
        }
        if is_written(Field::CpusPerTask) || is_written(Field::GresPerTask) {
            let list = self.repeat_cpus(&request, job.number(Field::CpusPerTask));
            let name = "SLURM_TRES_PER_TASK";
            self.variables.extend(is_exported(name).then(|| (name.into(), list.into())));
        }
        const BOUND: &str = "gres/gpu:per_task:";
        let is_bound = request.bytes(Field::TresBind).is_some_and(|it| it.starts_with(BOUND.as_bytes()));
        if is_bound && is_written(Field::GresPerTask) && !is_written(Field::TresBind) {
            let gpus = job.text(Field::GresPerTask).map_or(0, |list| resources::count(list, "gpu"));
            let binding = (Field::TresBind, (gpus > 0).then(|| format!("{BOUND}{gpus}").into()));
            self.fields.push(binding.clone());
            writes.push(binding);
        }
        let exported = writes
            .iter()
            .flat_map(|(field, value)| exports::after_write(*field, value.as_ref(), is_exported));
        self.variables.extend(exported.map(|(name, value)| (name.into(), value.into())));
    }

    /// Returns the list of resources per task, as Slurm then gets it.
    fn repeat_cpus(&mut self, request: &RawJob<'_>, cpus: Option<i64>) -> String {
        let sent = String::from_utf8_lossy(request.bytes(Field::GresPerTask).unwrap_or_default());
        let written = self.fields.iter().find(|(field, _)| *field == Field::GresPerTask);
        let written =
            written.map(|(_, list)| list.as_ref().and_then(Value::as_text).map_or("", Text::as_str));
        let list = encoding::per_task_with_cpus(&sent, written, cpus);
        if written.is_some() || list != sent {
            self.fields.push((Field::GresPerTask, (!list.is_empty()).then(|| list.as_str().into())));
        }
        list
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

fn raw(field: Field, value: &Value) -> RawValue<'_> {
    match value {
        Value::Text(text) if field.is(Trait::Keywords) => RawValue::Members(
            keywords::members(field, text).or_else(|| keywords::members(field, "")).unwrap_or_default(),
        ),
        Value::Flag(flag) => RawValue::Flag(*flag),
        Value::Number(number) => RawValue::Number(*number),
        Value::Text(text) => RawValue::Bytes(text.as_bytes()),
    }
}
