//! Tells how two policies' decisions on one job differ, and which differences are of one kind.

use std::collections::BTreeSet;

use jobweir_policy::{Decision, Event, Field, Kind, Policy, Record};
use jobweir_scenario::Call;

use crate::properties::{differ, shown};

/// How the policies differ over a job.
#[derive(Clone)]
pub(super) struct Difference {
    /// The same for all jobs that differ in this way.
    pub kind: String,
    pub detail: String,
}

/// The differences at the first call that has any.
pub(super) fn differences(policies: [&Policy; 2], [old, new]: &[Vec<Call>; 2]) -> Vec<Difference> {
    let mut by_call = old.iter().zip(new).map(|(old, new)| {
        let start = if new.is_update() { "an update " } else { "" };
        let mut found = compare(policies, [old, new]);
        found
            .iter_mut()
            .for_each(|it| [&mut it.kind, &mut it.detail].into_iter().for_each(|it| it.insert_str(0, start)));
        found
    });
    by_call.find(|found| !found.is_empty()).unwrap_or_default()
}

fn compare(policies: [&Policy; 2], calls: [&Call; 2]) -> Vec<Difference> {
    let [old, new] = calls.map(|call| &call.decision);
    let refusal = |words: String| {
        let texts = Vec::from_iter(calls[0].input.request.iter().filter_map(|(_, value)| value.as_text()));
        let is_quoted = |word: &&str| {
            texts.iter().any(|text| text.len() > 2 && word.trim_matches([',', ':', '.']) == *text)
        };
        let mut kind =
            without_values(&Vec::from_iter(words.split(' ').filter(|it| !is_quoted(it))).join(" "));
        // Each gap between queues is a kind of its own.
        if [old, new].iter().any(|it| it.refusal.as_ref().is_some_and(|it| it.by.is_none()))
            && !calls[0].is_update()
        {
            let written = old.writes.iter().chain(&new.writes).filter(|it| it.field.kind() == Kind::Choice);
            kind.extend(written.filter_map(|it| Some(it.value.as_ref()?.as_text()?.as_str())));
        }
        vec![Difference { kind, detail: words }]
    };
    match (old.is_accepted(), new.is_accepted()) {
        (false, false) => return Vec::new(),
        _ if calls.iter().any(is_denied) => return Vec::new(),
        (true, false) => return refusal(format!("was accepted, now {}", refused(new))),
        (false, true) => return refusal(format!("is now accepted, but was {}", refused(old))),
        (true, true) => {}
    }
    // A value that one policy writes and Slurm would fill in anyway makes no other job.
    let records = [0, 1].map(|side| Record::after(policies[side], &calls[side].input, &calls[side].decision));
    let field = |field: Field| {
        let [was, is] = [old, new].map(|decision| decision.job.get(field));
        let is_filled = |side: usize, own: Option<_>| own.is_none() && records[side].job.get(field).is_some();
        let is_alike = !differ(field, records[0].job.get(field), records[1].job.get(field))
            && (calls[0].is_update() || is_filled(0, was) || is_filled(1, is));
        let author =
            |decision: &Decision| Some(decision.changes.iter().find(|it| it.field == field)?.by.clone());
        let by = |decision| author(decision).map(|rule| format!(" (by `{rule}`)")).unwrap_or_default();
        (differ(field, was, is) && !is_alike).then(|| Difference {
            kind: format!("gave {}{}/{}", field.name(), by(old), by(new)),
            detail: format!(
                "gave {} {}{}, now {}{}",
                field.name(),
                shown(field, was),
                by(old),
                shown(field, is),
                by(new)
            ),
        })
    };
    let [was, is] = [old, new].map(Decision::members);
    let names =
        BTreeSet::from_iter(was.keys().chain(is.keys()).filter(|name| was.get(*name) != is.get(*name)));
    let members = names.into_iter().map(|name| {
        let value = |value: Option<&Option<_>>| match value {
            Some(Some(value)) => format!("`{value}`"),
            Some(None) => "nil".to_owned(),
            None => "as asked".to_owned(),
        };
        let detail = format!("gave `job_desc.{name}` {}, now {}", value(was.get(name)), value(is.get(name)));
        Difference { kind: format!("gave job_desc.{name}"), detail }
    });
    // The upper end follows `Nodes`.
    let moves_nodes = field(Field::Nodes).is_some();
    let fields = Field::writable().filter(|it| *it != Field::NodesUpTo || !moves_nodes);
    fields.filter_map(field).chain(members).collect()
}

/// Whether an update is refused only because Slurm could not carry it out, or the job could never run.
fn is_denied(call: &&Call) -> bool {
    call.trace.events().iter().any(|event| matches!(event, Event::Denied { .. }))
}

fn refused(decision: &Decision) -> String {
    let by = decision.refusal.as_ref().and_then(|refusal| refusal.by.as_ref());
    // A script may say other things before its reason.
    let has_words = |text: &&str| text.contains(char::is_alphabetic);
    let message = decision.messages.iter().map(String::as_str).rfind(has_words);
    let line = message.and_then(|message| message.lines().find(has_words));
    let message =
        line.map(|line| format!(": {}", jobweir_policy::clipped(line.trim(), 160))).unwrap_or_default();
    format!("refused{}{message}", by.map(|rule| format!(" by `{rule}`")).unwrap_or_default())
}

/// A refusal's author and the first words of its message, without the numbers that vary from job to job.
fn without_values(words: &str) -> String {
    const WORDS: usize = 4;
    let (by, message) = words.split_once(": ").unwrap_or((words, ""));
    let is_a_word = |word: &&str| word.chars().all(|letter| letter.is_alphabetic() || ",:.".contains(letter));
    format!("{by}: {}", Vec::from_iter(message.split(' ').filter(is_a_word).take(WORDS)).join(" "))
}

/// What a decision has reached.
pub(super) fn ending(decision: &Decision) -> String {
    let changes = Vec::from_iter(decision.changes.iter().map(|change| {
        (change.field, change.to.as_ref().and_then(|it| it.as_text()).filter(|it| it.len() < 12))
    }));
    let said = decision.messages.first().map(|message| without_values(&format!(": {message}")));
    let read = decision.script.as_ref().map(|effects| &effects.fields_read);
    format!("{:?}{:?}{changes:?}{said:?}{read:?}", decision.refusal, decision.acted)
}
