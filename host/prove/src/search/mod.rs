//! Looks for jobs that two policies decide differently, where a Lua script rules out a proof.
//!
//! It changes one option at a time of the jobs that have reached something new, and shrinks each difference that it finds.

mod options;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use fastrand::Rng;
use jobweir_policy::script::ScriptState;
use jobweir_policy::{ClusterFacts, Decision, Event, Field, Kind, Policy, Record};
use jobweir_scenario::Call;

use self::options::{ARGUMENTS, Choice, INTERACTIVE, LONGEST, Options};
use crate::properties::{differ, shown};
use crate::{Finding, Property, Witness};

/// How many jobs are tried. The search is the same every time.
pub const TRIES: usize = 20_000;
const MAX_KINDS: usize = 60;
/// How many lines one kind of difference gets, each with other options.
const MAX_LINES: usize = 3;
const MAX_OPTIONS: usize = 7;

/// A submission, and perhaps one update.
#[derive(Clone, Default)]
struct Case {
    /// An index into [`Options::users`].
    user: usize,
    options: Vec<Choice>,
    update: Vec<Choice>,
}

/// How the policies differ over a job.
#[derive(Clone)]
struct Difference {
    /// The same for all jobs that differ in this way.
    kind: String,
    detail: String,
}

struct Search<'s> {
    policies: [&'s Policy; 2],
    facts: &'s Arc<ClusterFacts>,
    options: Options,
    /// Starting a script takes far longer than a call. So its state lasts, until that turns out to matter.
    scripts: Option<[ScriptState; 2]>,
    found: Vec<(Difference, Case)>,
}

/// Each kind of difference that the search finds, with a job that shows it. It may miss some.
pub fn search(old: &Policy, new: &Policy, facts: &Arc<ClusterFacts>) -> Vec<Finding> {
    let (policies, scripts) = ([old, new], Some(Default::default()));
    let mut search =
        Search { policies, facts, options: Options::of(policies, facts), scripts, found: Vec::new() };
    let (mut rng, mut cases, mut reached) = (Rng::with_seed(0), vec![Case::default()], HashSet::new());
    for tries in 0..TRIES {
        let mut case = cases[rng.usize(..cases.len())].clone();
        (0..rng.usize(1..=3).min(tries)).for_each(|_| search.change(&mut case, &mut rng));
        let Some(calls) = search.play(&case, false) else { continue };
        let differences = search.differences(&calls);
        differences.iter().for_each(|difference| search.add(difference, &case));
        let ends = calls.iter().flatten().map(|call| ending(&call.decision));
        if reached.insert(Vec::from_iter(ends)) {
            cases.push(case);
        }
    }
    search.found.sort_by(|(a, one), (b, other)| {
        (!one.update.is_empty(), &a.kind).cmp(&(!other.update.is_empty(), &b.kind))
    });
    let finding = |(difference, case): &(Difference, Case)| {
        Finding::refuted(Property::Equivalent, difference.detail.clone(), search.witness(case))
    };
    search.found.iter().map(finding).collect()
}

impl Case {
    fn spellings(&self) -> BTreeSet<&str> {
        self.options.iter().chain(&self.update).map(|choice| choice.spelling.as_str()).collect()
    }

    /// The cases with a smaller number in one of its choices, the smallest first.
    fn with_smaller(&self, place: usize, options: &Options) -> Vec<Self> {
        let with = |smaller: Choice| {
            let mut case = self.clone();
            if let Some(own) = case.options.iter_mut().chain(&mut case.update).nth(place) {
                *own = smaller;
            }
            case
        };
        let choice = self.options.iter().chain(&self.update).nth(place);
        choice.into_iter().flat_map(|choice| options.smaller(choice)).map(with).collect()
    }

    /// The cases with one thing less.
    fn simpler(&self) -> Vec<Self> {
        let without = |list: &[Choice], place: usize| [&list[..place], &list[place + 1..]].concat();
        let updates =
            (0..self.update.len()).map(|it| Self { update: without(&self.update, it), ..self.clone() });
        let options =
            (0..self.options.len()).map(|it| Self { options: without(&self.options, it), ..self.clone() });
        updates.chain(options).chain((self.user > 0).then(|| Self { user: 0, ..self.clone() })).collect()
    }
}

impl Search<'_> {
    fn change(&self, case: &mut Case, rng: &mut Rng) {
        match rng.u8(..12) {
            0 => case.user = rng.usize(..self.options.users.len()),
            1 => case.update.clear(),
            2 | 3 if !case.options.is_empty() => drop(case.options.remove(rng.usize(..case.options.len()))),
            roll => {
                let (is_update, most) = if roll < 6 { (true, 2) } else { (false, MAX_OPTIONS) };
                let Some(choice) = self.options.pick(rng, is_update) else { return };
                let list = if is_update { &mut case.update } else { &mut case.options };
                list.retain(|other| other.topic != choice.topic);
                if list.len() == most {
                    list.remove(rng.usize(..most));
                }
                list.insert(list.partition_point(|other| other.topic < choice.topic), choice);
            }
        }
    }

    fn witness(&self, case: &Case) -> Witness {
        let words = |list: &[Choice]| Vec::from_iter(list.iter().map(|choice| choice.word.clone()));
        let (interactive, options): (Vec<_>, Vec<_>) =
            words(&case.options).into_iter().partition(|it| it == INTERACTIVE);
        let command = interactive.into_iter().next().unwrap_or_else(|| "sbatch".to_owned());
        let (counts, options): (Vec<_>, Vec<_>) =
            options.into_iter().partition(|it| it.starts_with(ARGUMENTS));
        let count = counts.first().and_then(|it| it.parse().ok()).filter(|count| *count <= LONGEST);
        let arguments = vec!["a".to_owned(); count.unwrap_or(0)];
        let script = (command == "sbatch").then(|| "job.sh".to_owned());
        Witness {
            user: self.options.users[case.user].clone(),
            submit: [command].into_iter().chain(options).chain(script).chain(arguments).collect(),
            updates: Vec::from_iter((!case.update.is_empty()).then(|| words(&case.update).join(" "))),
            actor: None,
            now: None,
            spank_options: Vec::new(),
        }
    }

    /// The calls under each policy, unless Slurm's own command would refuse a line.
    fn play(&mut self, case: &Case, starts_afresh: bool) -> Option<[Vec<Call>; 2]> {
        let (scenario, mut fresh) = (self.witness(case).scenario(self.facts), Default::default());
        let scripts = self.scripts.as_mut().filter(|_| !starts_afresh).unwrap_or(&mut fresh);
        let mut calls = |side: usize| {
            let played =
                scenario.play_next(self.policies[side], &Witness::any_script, &mut scripts[side]).ok()?;
            Some(Vec::from_iter(played.steps.into_iter().flat_map(|step| step.calls)))
        };
        Some([calls(0)?, calls(1)?])
    }

    /// The differences at the first call that has any.
    fn differences(&self, [old, new]: &[Vec<Call>; 2]) -> Vec<Difference> {
        let mut by_call = old.iter().zip(new).map(|(old, new)| {
            let start = if new.is_update() { "an update " } else { "" };
            let mut found = self.compare([old, new]);
            found.iter_mut().for_each(|it| {
                [&mut it.kind, &mut it.detail].into_iter().for_each(|it| it.insert_str(0, start))
            });
            found
        });
        by_call.find(|found| !found.is_empty()).unwrap_or_default()
    }

    fn compare(&self, calls: [&Call; 2]) -> Vec<Difference> {
        let [old, new] = calls.map(|call| &call.decision);
        let refusal = |words: String| {
            let texts =
                Vec::from_iter(calls[0].input.request.iter().filter_map(|(_, value)| value.as_text()));
            let is_quoted = |word: &&str| {
                texts.iter().any(|text| text.len() > 2 && word.trim_matches([',', ':', '.']) == *text)
            };
            let mut kind =
                without_values(&Vec::from_iter(words.split(' ').filter(|it| !is_quoted(it))).join(" "));
            // Each gap between queues is a kind of its own.
            if [old, new].iter().any(|it| it.refusal.as_ref().is_some_and(|it| it.by.is_none()))
                && !calls[0].is_update()
            {
                let written =
                    old.writes.iter().chain(&new.writes).filter(|it| it.field.kind() == Kind::Choice);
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
        let records =
            [0, 1].map(|side| Record::after(self.policies[side], &calls[side].input, &calls[side].decision));
        let field = |field: Field| {
            let [was, is] = [old, new].map(|decision| decision.job.get(field));
            let is_filled =
                |side: usize, own: Option<_>| own.is_none() && records[side].job.get(field).is_some();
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
        let [was, is] = [old, new]
            .map(|it| it.script.as_ref().map(|effects| effects.members.clone()).unwrap_or_default());
        let names =
            BTreeSet::from_iter(was.keys().chain(is.keys()).filter(|name| was.get(*name) != is.get(*name)));
        let members = names.into_iter().map(|name| {
            let value = |value: Option<&Option<_>>| match value {
                Some(Some(value)) => format!("`{value}`"),
                Some(None) => "nil".to_owned(),
                None => "as asked".to_owned(),
            };
            let detail =
                format!("gave `job_desc.{name}` {}, now {}", value(was.get(name)), value(is.get(name)));
            Difference { kind: format!("gave job_desc.{name}"), detail }
        });
        // The upper end follows `Nodes`.
        let moves_nodes = field(Field::Nodes).is_some();
        let fields = Field::writable().filter(|it| *it != Field::NodesUpTo || !moves_nodes);
        fields.filter_map(field).chain(members).collect()
    }

    /// Whether a difference is known from options that the case has too, or has its share of lines.
    fn is_known(&self, difference: &Difference, case: &Case) -> bool {
        let alike = Vec::from_iter(self.found.iter().filter(|(known, _)| known.kind == difference.kind));
        let is_full = alike.len() >= MAX_LINES || alike.is_empty() && self.found.len() >= MAX_KINDS;
        is_full || alike.iter().any(|(_, known)| known.spellings().is_subset(&case.spellings()))
    }

    fn add(&mut self, difference: &Difference, case: &Case) {
        if self.is_known(difference, case) {
            return;
        }
        let Some(mut least) = self.shown(difference, case.clone()) else {
            // It took the jobs before it.
            self.scripts = None;
            return;
        };
        while let Some(simpler) = least.1.simpler().into_iter().find_map(|it| self.shown(difference, it)) {
            least = simpler;
        }
        if self.is_known(&least.0, &least.1) {
            return;
        }
        for place in 0..least.1.options.len() + least.1.update.len() {
            let mut smaller = least.1.with_smaller(place, &self.options).into_iter();
            least = smaller.find_map(|it| self.shown(difference, it)).unwrap_or(least);
        }
        self.found.push(least);
    }

    /// The difference of this kind that a case shows when the scripts start afresh.
    fn shown(&mut self, difference: &Difference, case: Case) -> Option<(Difference, Case)> {
        let calls = self.play(&case, true)?;
        Some((self.differences(&calls).into_iter().find(|it| it.kind == difference.kind)?, case))
    }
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
fn ending(decision: &Decision) -> String {
    let changes = Vec::from_iter(decision.changes.iter().map(|change| {
        (change.field, change.to.as_ref().and_then(|it| it.as_text()).filter(|it| it.len() < 12))
    }));
    let said = decision.messages.first().map(|message| without_values(&format!(": {message}")));
    let read = decision.script.as_ref().map(|effects| &effects.fields_read);
    format!("{:?}{:?}{changes:?}{said:?}{read:?}", decision.refusal, decision.acted)
}
