//! What the note of an accepted call holds, and whether the job needs one.

use std::collections::BTreeMap;

use super::{Draft, Judge};
use crate::job::set::FieldSet;
use crate::{Field, Note, Storage, Text, Value, spank};

/// Slurm recomputes these, but what a rule reads of them can still be recovered from the record.
const RECOVERED: FieldSet = FieldSet::listed(&[Field::Tasks, Field::CpusAtLeast, Field::CpusPerNodeAtLeast]);

impl Judge<'_> {
    /// A note of what was asked and what the record is about to hold, with nothing of an earlier state.
    pub(super) fn new_note(
        &self,
        queue: Option<&Text>,
        asked: &Draft<'_>,
        explicit: &Draft<'_>,
        found: BTreeMap<Text, Value>,
    ) -> Note {
        let fields = asked.fields().union(explicit.fields()).without(FieldSet::TRANSIENT);
        let rewritten = asked.differences(explicit, fields);
        let is_recorded = |key: &str| {
            let option = spank::option_of(key);
            self.eval.ir.spank.iter().any(|own| own.is_recorded && Some(own.name.as_str()) == option)
        };
        let (captured, private) =
            found.into_iter().partition(|(key, value)| matches!(value, Value::Flag(_)) || is_recorded(key));
        let (script_writes, before) = (self.script_writes(), &self.eval.previous.script_writes);
        let has_changed = self.eval.input.record.is_some() && *before != script_writes;
        Note {
            script_writes_before: has_changed.then(|| before.clone()),
            script_writes,
            queue: queue.cloned(),
            asked: asked
                .only(fields.without(const { FieldSet::stored_as(Storage::Verbatim) }).union(rewritten)),
            rewritten,
            wrote: explicit.only(rewritten),
            captured,
            private,
            ..Note::default()
        }
    }

    /// Returns `None` if Slurm's record alone tells a later update all that it needs.
    pub(super) fn if_needed(&self, note: Note, replaces_one: bool) -> Option<Note> {
        let ir = self.eval.ir;
        let is_lost = |field: Field| field.row().storage == Storage::Recomputed && !RECOVERED.contains(field);
        let is_needed = replaces_one
            || note.asked.fields().intersection(ir.update.touched).any(is_lost)
            || ir.update.needs_note
            || note.queue.is_some()
            || !(note.captured.is_empty() && note.private.is_empty())
            || !note.rewritten.is_empty()
            || !note.script_writes.is_empty()
            || note.held_by.is_some()
            || note.is_approved
            || note.guard.is_some()
            || !self.persistent_writes.is_empty();
        (ir.settings.keeps_note && is_needed).then_some(note)
    }
}
