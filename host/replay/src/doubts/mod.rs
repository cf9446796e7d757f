//! Finds out whether a result turns on something that the history does not hold, by trying other values for it.

mod guess;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use jobweir_policy::ir::Expr;
use jobweir_policy::script::{Member, Mentions};
use jobweir_policy::{Field, FieldSet, Input, Policy, Text, Value, spank};
use rustc_hash::FxHashMap;

use self::guess::Guess;
use self::values::{
    asked_about, compared_with, is_default, keep_the_totals, test_of_submission, values_to_try,
};
use crate::call::PastCall;
use crate::comparison::{Decisions, Scripts};
use crate::outcome::CallOutcome;
use crate::{Setup, reach};

/// How many values are tried for one field of every job. A script's further constants are tried on only some.
const MAX_VALUES: usize = 8;
const MAX_CONSTANTS: usize = 2000;
/// A text that no rule names.
static OTHER: Text = Text::new_static("other");

/// The fields that accounting has a column for, and from which sizes and other fields are worked out.
const MAIN: [Field; 9] = {
    use Field::*;
    [Account, Qos, Partition, Nodes, Tasks, TimeLimit, Memory, Gres, Features]
};

/// What a history does not tell of one call.
#[derive(Clone, Copy, Default, Hash)]
pub(crate) struct Unknown {
    /// Those that the request lacks may have been given. Those that it has may be Slurm's defaults.
    pub fields: FieldSet,
    /// Whether those that it has are known not to have been on the command line or in the script.
    pub has_only_defaults: bool,
    /// Those that the request has, and that may be only Slurm's estimates.
    pub estimated: FieldSet,
    /// The members of the request that are no fields.
    pub members: bool,
    pub environment: bool,
    pub spank: bool,
    pub groups: bool,
    pub time: bool,
    /// Whether the scripts may have had other calls before this one.
    pub earlier_calls: bool,
}

/// What the policies of a replay could make of such things.
#[derive(Default)]
pub(crate) struct Doubts {
    /// The values to try for each field that a rule tests.
    values: BTreeMap<Field, Vec<Value>>,
    /// The fields of which a rule asks whether they were given.
    asked_about: FieldSet,
    /// For the new policy and then the old one.
    reads: Vec<reach::FieldsRead>,
    groups: Vec<Value>,
    /// Each test of the script or the environment by its key, with the variable that it reads, if any.
    tests: BTreeSet<(Text, Option<Text>)>,
    /// The values to try for each variable or SPANK option whose text is kept at submission.
    texts: BTreeMap<Text, BTreeSet<Text>>,
    of_scripts: Mentions,
}

/// What one thread keeps from trial to trial.
#[derive(Default)]
pub(crate) struct Trials {
    /// They answer for what may have been, which must not change the state of the replay's own.
    scripts: Scripts,
    /// All of a script's constants are tried on the first job of each outcome. This is the place of one that told.
    telling: FxHashMap<(Text, CallOutcome), Option<usize>>,
}

impl Doubts {
    pub fn of(setup: &Setup<'_>) -> Self {
        let (mut doubts, mut constants) = (Self::default(), BTreeMap::<Field, BTreeSet<Value>>::new());
        for ir in setup.policies().map(Policy::ir) {
            let main = reach::needed_fields(ir).into_iter().filter(|field| MAIN.contains(field));
            let found =
                ir.constants(setup.against.is_some()).into_iter().chain(main.map(|it| (it, [].into())));
            found.for_each(|(field, values)| constants.entry(field).or_default().extend(values));
            doubts.reads.push(reach::FieldsRead::of(ir, setup.against.is_some()));
            doubts.asked_about = doubts.asked_about.union(ir.rules.iter().flat_map(asked_about).collect());
            doubts.tests.extend(ir.seen.iter().filter_map(|id| test_of_submission(ir, *id)));
            for id in &ir.seen {
                let Expr::CapturedAtSubmit(_, inner) = ir.expression(*id) else { continue };
                let Expr::Variable(name) = ir.expression(*inner) else { continue };
                doubts.texts.entry(name.clone()).or_default().extend(compared_with(ir, *id));
            }
            for mentions in ir.scripts.iter().map(|script| script.mentions()) {
                doubts.of_scripts.texts.extend(mentions.texts.iter().cloned());
                doubts.of_scripts.numbers.extend(&mentions.numbers);
                doubts.of_scripts.variables.extend(mentions.variables.iter().cloned());
            }
        }
        doubts.groups = constants.remove(&Field::Groups).into_iter().flatten().take(MAX_VALUES).collect();
        let stored = constants.into_iter().filter(|(field, _)| field.is_stored());
        doubts.values = stored.map(|(field, constants)| (field, values_to_try(field, &constants))).collect();
        doubts
    }

    /// The names of what is missing, if the verdict or the comparison turns on it.
    pub fn missing(
        &self,
        call: &PastCall<'_>,
        (decisions, outcome): (&Decisions<'_>, &CallOutcome),
        setup: &Setup<'_>,
        Trials { scripts, telling }: &mut Trials,
    ) -> Vec<Text> {
        let (unknown, mut missing) = (call.unknown, BTreeSet::new());
        if decisions.is_same_revision {
            let lacks_jobs = decisions.effects().any(|effects| effects.made_up.contains(JOBS));
            let is_excused = outcome.cause.is_some() && (unknown.earlier_calls || lacks_jobs);
            return Vec::from_iter(is_excused.then(|| "the script's earlier calls".into()));
        }
        missing.extend((unknown.time && decisions.reads_clock()).then(|| Field::Now.name().into()));
        let made_up = decisions.effects().flat_map(|effects| &effects.made_up);
        missing.extend(made_up.filter(|name| is_a_doubt(name, outcome)).cloned());
        let mut result = |input: &Input, inverted: Option<&Text>| {
            Decisions::of(&PastCall { input, ..*call }, setup, scripts, inverted).outcome().result()
        };
        let guesses = self.guesses(call, decisions);
        // A script with state may answer otherwise from here, so it is asked again.
        let has_scripts = decisions.effects().next().is_some() && !guesses.is_empty();
        let as_read = if has_scripts { result(call.input, None) } else { outcome.result() };
        let mut input = None;
        let mut tells = |guess: &Guess<'_>| {
            let input = input.get_or_insert_with(|| call.input.clone());
            let inverted = guess.make(input, call.input);
            let differs = result(input, inverted) != as_read;
            guess.undo(input, call.input);
            differs
        };
        for guesses in guesses.chunk_by(|(name, _), (next, _)| name == next) {
            let (name, (usual, further)) =
                (&guesses[0].0, guesses.split_at(guesses.len().min(2 * MAX_VALUES)));
            let mut is_missing = missing.contains(name) || usual.iter().any(|(_, guess)| tells(guess));
            if !is_missing && !further.is_empty() {
                let place = telling.entry((name.clone(), outcome.clone()));
                let place = place.or_insert_with(|| further.iter().position(|(_, guess)| tells(guess)));
                is_missing =
                    place.and_then(|place| further.get(place)).is_some_and(|(_, guess)| tells(guess));
            }
            missing.extend(is_missing.then(|| name.clone()));
        }
        Vec::from_iter(missing)
    }

    fn guesses(&self, call: &PastCall<'_>, decisions: &Decisions<'_>) -> Vec<(Text, Guess<'_>)> {
        let (unknown, input, mut guesses) = (call.unknown, call.input, Vec::new());
        let read =
            FieldSet::from_iter(decisions.effects().flat_map(|effects| effects.fields_read.iter().copied()));
        let paths = self.reads.iter().zip(decisions.paths());
        let tested = paths
            .map(|(reads, (tried, acted))| reads.on_path(tried, acted))
            .fold(FieldSet::default(), FieldSet::union);
        if let Some(first) = unknown.estimated.clone().next() {
            guesses.push((Text::new_static(first.name()), Guess::Without(unknown.estimated)));
        }
        // No other field can change the way that the job took.
        let bearing = tested.union(read).union(const { FieldSet::listed(&MAIN) });
        for field in unknown.fields.intersection(bearing).filter(|field| *field != Field::Script) {
            let (name, by_script) = (Text::new_static(field.name()), read.contains(field));
            if input.request.get(field).is_some() {
                let is_asked_about = self.asked_about.intersection(tested).contains(field);
                let may_be_default =
                    || unknown.has_only_defaults || is_default(field, input).unwrap_or(is_asked_about);
                let matters = (is_asked_about || by_script) && may_be_default();
                guesses.extend(matters.then_some((name, Guess::Field(field, None))));
                continue;
            }
            let of_script = by_script.then(|| self.values_for_scripts(field)).into_iter().flatten();
            let values = self.values.get(&field).into_iter().flatten().cloned().chain(of_script);
            let mut values = Vec::from_iter(values);
            keep_the_totals(field, &input.request, &mut values);
            guesses.extend(values.into_iter().map(|value| (name.clone(), Guess::Field(field, Some(value)))));
        }
        for (name, member) in decisions.effects().flat_map(|it| &it.members_read).filter(|_| unknown.members)
        {
            let numbers = [0, 1].into_iter().chain(self.numbers()).map(|it| Member::Number(it as f64));
            let texts = self.texts().map(|text| Member::Text(text.as_str().into()));
            let values: Vec<_> =
                if let Some(Member::Number(_)) = member { numbers.collect() } else { texts.collect() };
            let shown = Text::from(format!("job_desc.{name}"));
            guesses
                .extend(values.into_iter().map(|value| (shown.clone(), Guess::Member(name.clone(), value))));
        }
        let groups = self.groups.iter().filter(|_| unknown.groups && decisions.reads_groups());
        guesses.extend(groups.map(|group| (Field::Groups.name().into(), Guess::Group(group))));
        for (key, variable) in &self.tests {
            let name = match variable {
                None => unknown.fields.contains(Field::Script).then(|| Field::Script.name().to_owned()),
                Some(key) if spank::is_key(key) => (unknown.spank && !input.spank.contains_key(key))
                    .then(|| spank::field(key.trim_matches(['-', '=']))),
                Some(name) => (unknown.environment && !input.environment.contains_key(name))
                    .then(|| format!("Env[{name}]")),
            };
            let Some(name) = name.map(Text::from) else { continue };
            match variable.as_ref().and_then(|variable| self.texts.get_key_value(variable)) {
                Some((variable, texts)) => {
                    guesses.extend(texts.iter().map(|text| (name.clone(), Guess::Variable(variable, text))));
                }
                None => {
                    guesses.extend(variable.iter().map(|it| (name.clone(), Guess::Variable(it, &OTHER))));
                    guesses.push((name, Guess::Test(key, variable.as_ref())));
                }
            }
        }
        let is_made_up = |name: &str| decisions.effects().any(|effects| effects.made_up.contains(name));
        if is_made_up(SCRIPT) {
            // A script that has all the Lua's strings matches many of its patterns.
            let lines = self.of_scripts.texts.iter().map(|text| text.replace(['%', '^'], "") + "\n");
            let script = Guess::Field(Field::Script, Some(String::from_iter(lines).into()));
            guesses.push((Field::Script.name().into(), script));
        }
        for name in self.of_scripts.variables.iter().filter(|_| unknown.environment) {
            let (shown, is_tried) =
                (Text::from(format!("Env[{name}]")), is_made_up(&format!("{VARIABLE}{name}")));
            guesses.extend(
                self.texts().filter(|_| is_tried).map(|value| (shown.clone(), Guess::Variable(name, value))),
            );
        }
        guesses
    }

    fn values_for_scripts(&self, field: Field) -> Vec<Value> {
        let constants = self.texts().cloned().map(Value::from).chain(self.numbers().map(Value::from));
        let fitting = constants.filter(|value| {
            let kind = field.kind();
            (if value.as_text().is_some() { kind.is_text() } else { kind.is_number() }) && field.fits(value)
        });
        values_to_try(field, &BTreeSet::new()).into_iter().chain(fitting).collect()
    }

    /// The scripts' strings that may be values, after one that they lack.
    fn texts(&self) -> impl Iterator<Item = &Text> {
        let texts =
            self.of_scripts.texts.iter().filter(|text| !text.is_empty() && !text.contains([' ', '%']));
        [&OTHER].into_iter().chain(texts).take(MAX_CONSTANTS)
    }

    fn numbers(&self) -> impl Iterator<Item = i64> {
        self.of_scripts.numbers.iter().copied().take(MAX_CONSTANTS)
    }
}

const JOBS: &str = "slurm.jobs";
const SCRIPT: &str = "job_desc.script";
const VARIABLE: &str = "job_desc.environment.";

/// Whether a member that a script read, and that had to be made up, puts the outcome in doubt. Scripts and variables
/// are tried instead. Other members are mostly only logged, so they count only against a refusal or a change.
fn is_a_doubt(member: &str, outcome: &CallOutcome) -> bool {
    member == JOBS || member != SCRIPT && !member.starts_with(VARIABLE) && outcome.is_a_finding()
}
