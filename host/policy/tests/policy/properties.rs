//! What holds for any input, tried on seeded random ones. `PROPTEST_CASES` asks for more.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use jobweir_policy::syntax::pattern::Pattern;
use jobweir_policy::syntax::{features, hosts, resources};
use jobweir_policy::{Field, Job, Kind, Note, Policy, UNLIMITED, Value, decide, explain_plainly};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::site::{Queued, job, policy, submission};
use crate::updates::QUEUES;

/// It uses every kind of test, action and value.
const WIDE: &str = r#"
exempt: {Name: '1'}
defaults: {Gres: 'nic:1', Memory: 1G, Arch: haswell}
preprocess:
  - MatchingCriteria: [{NameRegexMatch: '^(%a-)[%d,]'}, {FeaturesRegexMatch: '(.)$', Event: submit}]
    Enforce: warn
    Requirements:
      - {RequireMaxCpuPerNodeFraction: 0.5, RequireGpuType: a, RequireWorkDirUnder: /a}
      - {RequireHolds: 'Cpus * Gres[gpu] / Nice <= cores[Partition] - 1', RequireNodeListGlob: 'a*'}
      - {RequireMaxMemoryPerNode: '${min(Gpus * 4G, all)}', RequireTasksMultipleOf: 2, Message: '${1}'}
    Apply: {AddFeatures: 'a|b', RemoveFeatures: '${1}', AddExcludeNodes: 'a[1-3]', ExecutionArch: knl}
queues:
  a: {MatchingCriteria: {Not: {Licenses: a}, MinNodes: 2}, Apply: {CapNodes: 4, AddPartition: '${Qos}'}}
  b: {MatchingCriteria: {MaxCommentLength: 5}, Apply: {ExecutionGres: 'gpu:${Gpus}', CapTimeLimit: 1-0}}
"#;

const TOKENS: &[&str] = &[
    "a",
    "b",
    "gpu",
    "knl",
    "0",
    "1",
    "-",
    ",",
    ":",
    "&",
    "|",
    "*",
    "(",
    ")",
    "[",
    "]",
    "[1-3]",
    "{",
    "}",
    "${",
    "%",
    "/",
    "..",
    " ",
    "\n",
    "\"",
    "'",
    "é",
    "\0",
    "k",
    "^",
    "$",
    "\\",
    "=",
    "&a ",
    "*a ",
    "<<: ",
    "None",
    "Nodes",
    "9223372036854775807",
    "\"jobweir\":",
];

fn text() -> impl Strategy<Value = String> {
    prop::collection::vec(select(TOKENS), 0..7).prop_map(|tokens| tokens.concat())
}

fn wild_job() -> impl Strategy<Value = Job> {
    let number = select(&[i64::MIN, -1, 0, 1, 2, 7, 1 << 32, UNLIMITED - 1, UNLIMITED][..]);
    let field =
        (select(Vec::from_iter(Field::stored())), text(), number).prop_map(|(field, text, number)| {
            let value = match field.kind() {
                Kind::Flag => Value::Flag(number > 0),
                kind if kind.is_number() => number.into(),
                _ => text.into(),
            };
            (field, value)
        });
    prop::collection::vec(field, 0..12).prop_map(Job::from_iter)
}

/// A text with a few stretches replaced.
fn mutated(original: &'static str) -> impl Strategy<Value = String> {
    prop::collection::vec((any::<Index>(), 0..4_usize, select(TOKENS)), 1..3).prop_map(move |edits| {
        let mut letters: Vec<char> = original.chars().collect();
        for (at, length, token) in edits {
            let start = at.index(letters.len());
            letters.splice(start..letters.len().min(start + length), token.chars());
        }
        letters.into_iter().collect()
    })
}

fn feature_expression() -> impl Strategy<Value = String> {
    let operand = || select(&["a", "b", "c", "(a|b)", "(b&c)"][..]);
    let rest = prop::collection::vec((select(&["&", "|", ","][..]), operand()), 0..3);
    (operand(), rest)
        .prop_map(|(first, rest)| rest.iter().fold(first.to_owned(), |sum, (sign, next)| sum + sign + next))
}

/// Whether a node with these features satisfies an expression, read from left to right.
fn satisfies(node: &str, expression: &mut std::str::Chars<'_>) -> bool {
    let (mut holds, mut is_or) = (true, false);
    while let Some(letter) = expression.next().filter(|letter| *letter != ')') {
        if "&|,".contains(letter) {
            is_or = letter == '|';
            continue;
        }
        let operand = if letter == '(' { satisfies(node, expression) } else { node.contains(letter) };
        holds = if is_or { holds || operand } else { holds && operand };
    }
    holds
}

fn host_list() -> impl Strategy<Value = String> {
    let member = select(&["n1", "n[1-3]", "n[2,8-11]", "n[01-03]", "m", "r[1-2]n[1-2]"][..]);
    prop::collection::vec(member, 0..3).prop_map(|members| members.join(","))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_job_and_update_get_one_answer_with_or_without_the_shortcuts(first in wild_job(), update in wild_job(), started: bool) {
        static POLICY: LazyLock<Policy> = LazyLock::new(|| policy(WIDE));
        let mut input = submission("");
        input.request = first;
        let decision = decide(&POLICY, &input);
        prop_assert_eq!(&explain_plainly(&POLICY, &input).0, &decision);
        if decision.is_accepted() {
            let mut queued = Queued::new(&POLICY, input);
            queued.record.started = started;
            let traced = explain_plainly(&POLICY, &queued.input.update(update.clone(), queued.record.clone(), "alice")).0;
            prop_assert_eq!(traced, queued.update_as("alice", update));
        }
    }

    #[test]
    fn a_damaged_policy_loads_or_says_why_not(text in mutated(WIDE), request in wild_job()) {
        let sections = "architectures: {haswell: {}, knl: {CpusPerNode: 9}}\ntables: {cores: {a: 1}}";
        match Policy::from_yaml(&format!("{sections}{text}")) {
            Ok(policy) => {
                let mut input = submission("");
                input.request = request;
                prop_assert_eq!(explain_plainly(&policy, &input).0, decide(&policy, &input));
            }
            Err(found) => prop_assert!(found.has_errors() && found.to_string().contains("policy.yaml")),
        }
    }

    #[test]
    fn updates_end_as_a_fresh_submission_would(
        updates in prop::collection::vec(
            select(&["Qos=regular", "Qos=debug", "Qos=regular_0", "Nodes=1", "Nodes=5", "Nodes=100", "TimeLimit=90",
                "TimeLimit=10", "Gres=gpu:1", "Gres=nic:2", "Reservation=own", "Reservation=", "Name=x"][..]),
            1..7,
        ),
    ) {
        static POLICY: LazyLock<Policy> = LazyLock::new(|| policy(QUEUES));
        let mut asked = "Qos=regular".to_owned();
        let mut queued = Queued::submit(&POLICY, &asked);
        for update in updates {
            let repeats_the_qos = job(update).get(Field::Qos).is_some_and(|qos| queued.record.job.get(Field::Qos) == Some(qos));
            let merged = if repeats_the_qos { asked.clone() } else { format!("{asked} {update}") };
            let (fresh, updated) = (decide(&POLICY, &submission(&merged)), queued.update_as("alice", job(update)));
            prop_assert_eq!((fresh.is_accepted(), &fresh.queue), (updated.is_accepted(), &updated.queue));
            if fresh.is_accepted() {
                for field in [Field::Qos, Field::Gres, Field::Reservation] {
                    prop_assert!(field.same(fresh.job.get(field), queued.record.job.get(field)), "{merged}");
                }
                asked = merged;
            }
        }
    }

    #[test]
    fn a_note_and_any_sites_text_come_apart_again(site in text(), name in text()) {
        static POLICY: LazyLock<Policy> = LazyLock::new(|| policy("postprocess: {Apply: {ExecutionName: x}}"));
        let mut input = submission("");
        input.request.set(Field::Name, name);
        let note = decide(&POLICY, &input).note.unwrap();
        prop_assert_eq!(Note::split(&note.beside(&site)), (site, Some(note)));
    }

    #[test]
    fn a_damaged_note_is_read_or_left_whole(
        comment in mutated(r#"a {"jobweir":{"v":1,"asked":{"Nodes":1},"wrote":{"Qos":"b"},"before":{"Qos":["a",null,"a"]}}}"#),
    ) {
        let (site, note) = Note::split(&comment);
        prop_assert_eq!(site == comment, note.is_none());
    }

    #[test]
    fn adding_features_is_a_logical_and(old in feature_expression(), new in select(&["a", "b&c", "a|c"][..])) {
        let sum = features::add(&old, new);
        prop_assert_eq!(&features::add(&sum, new), &sum);
        for node in ["", "a", "b", "c", "ab", "ac", "bc", "abc"] {
            let [old, new, sum] = [&old, new, &sum].map(|expression| satisfies(node, &mut expression.chars()));
            prop_assert_eq!(sum, old && new);
        }
    }

    #[test]
    fn host_lists_add_and_subtract_as_sets(a in host_list(), b in host_list()) {
        let set = |list: &str| BTreeSet::from_iter(hosts::expand(list).unwrap());
        prop_assert_eq!(hosts::count(&a), Ok(set(&a).len()));
        prop_assert_eq!(set(&hosts::add(&a, &b).unwrap()), &set(&a) | &set(&b));
        prop_assert_eq!(set(&hosts::remove(&a, &b).unwrap()), &set(&a) - &set(&b));
    }

    #[test]
    fn the_small_parsers_take_any_text(a in text(), b in text()) {
        for kind in [Kind::Count, Kind::Minutes, Kind::Megabytes, Kind::Fraction, Kind::Flag] {
            if let Some(value) = kind.parse(&a) {
                prop_assert_eq!(kind.parse(&kind.show_with_unit(&value)), Some(value));
            }
        }
        for pattern in [Pattern::lua(&a), Pattern::glob(&a)].into_iter().flatten() {
            prop_assert_eq!(pattern.is_match(&b), pattern.capture(&b, 0).is_some());
        }
        let without = features::remove(&features::add(&a, &b), |name| name == "a");
        prop_assert!(!features::demands(&without, "a"), "{without}");
        prop_assert_eq!(resources::count(&resources::remove(&resources::replace(&a, &b), "a"), "a"), 0);
        prop_assert_eq!(hosts::check(&a).is_ok(), hosts::count(&a).is_ok());
    }
}
