//! The three extension points, from a policy through the SDK and back.

use jobweir_engine::{Decision, Field, Job, Record, decide};

use super::site::{Site, folder, named, submission};

#[track_caller]
fn text(decision: &Decision, field: Field) -> &str {
    assert!(decision.is_accepted(), "{:?}", decision.messages);
    decision.job.text(field).map_or("", |text| text)
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} in:\n{text}");
}

#[test]
#[ignore = "needs the wasm32 target"]
fn an_action_reads_its_value_in_sbatchs_units_and_may_write_warn_or_refuse() {
    let site = Site::new("", "preprocess: [{Label: longer, Apply: {ExtendTime: '1:30:00'}}]");
    let accepted = site.submit(named("a").with(Field::TimeLimit, 10));
    assert_eq!(accepted.job.number(Field::TimeLimit), Some(100));
    assert_eq!(accepted.changes[0].by, "longer");
    assert_eq!(accepted.messages, ["the time limit was extended"]);

    let refused = site.submit(named("a"));
    assert_eq!(refused.messages, ["give a time limit"]);
    assert!(!refused.refusal.unwrap().is_fault);
}

#[test]
#[ignore = "needs the wasm32 target"]
fn a_keys_value_and_the_settings_are_checked_at_load() {
    let mistakes = Site::mistakes("", "preprocess: [{Label: r, Apply: {ExtendTime: soon}}]");
    assert_says(&mistakes, &["policy.yaml:3", "expected a time, not `soon`"]);
    let mistakes = Site::mistakes("Settings: {Hooks: maybe}", "");
    assert_says(&mistakes, &["policy.yaml:2", "setting `Hooks`: expected true or false, not `maybe`"]);
}

#[test]
#[ignore = "needs the wasm32 target"]
fn a_guest_reads_all_four_views_a_count_and_the_jobs_time() {
    let site =
        Site::new("", "preprocess: [{Label: r, Apply: {ExecutionQos: 'x${Qos}', CommentOnViews: true}}]");
    let policy = site.0.policy();
    let mut first = submission(named("a").with(Field::Qos, "low").with(Field::Gres, "gpu:v100:2"));
    first.now = 1234;
    let submitted = decide(policy, &first);
    assert_eq!(text(&submitted, Field::Comment), "r at 1234: xlow low low - gpus=2");

    let record = Record::after(policy, &first, &submitted);
    let updated = decide(policy, &first.update(Job::new().with(Field::Gres, "gpu:4"), record, "alice"));
    assert_eq!(text(&updated, Field::Comment), "r at 1234: xlow low - xlow gpus=4");
}

#[test]
#[ignore = "needs the wasm32 target"]
fn a_guest_reads_declared_spank_options_and_on_an_update_those_that_are_recorded() {
    const GIVEN: &str = r#"Some("tools:1") Some(true)"#;
    const ENTRY: &str = "Settings: {Spank: true}";
    const RULE: &str = "preprocess: [{Label: r, Apply: {CommentOnSpank: true}}]";
    for (is_recorded, on_update) in [(true, GIVEN), (false, "None Some(true)")] {
        let image = format!("image: {{Plugin: shifter, Record: {is_recorded}}}");
        let site =
            Site::new(ENTRY, &format!("spank: {{{image}, counters: {{Plugin: p, Value: none}}}}\n{RULE}"));
        assert_eq!(text(&site.submit(named("a")), Field::Comment), "None Some(false)");

        let (policy, mut first) = (site.0.policy(), submission(named("a")));
        first.spank = [("--image=".into(), "tools:1".into()), ("--counters".into(), "true".into())].into();
        let submitted = decide(policy, &first);
        assert_eq!(text(&submitted, Field::Comment), GIVEN);

        let record = Record::after(policy, &first, &submitted);
        let updated = decide(policy, &first.update(Job::new().with(Field::Comment, "new"), record, "alice"));
        assert_eq!(text(&updated, Field::Comment), on_update);
    }
    assert_says(&Site::mistakes(ENTRY, RULE), &["unknown SPANK option `image`"]);
}

#[test]
#[ignore = "needs the wasm32 target"]
fn a_class_overrides_built_in_keys_in_its_own_queues_and_can_call_the_inherited_ones() {
    let policy = "
queues:
  large:
    Class: probe
    MatchingCriteria: {Qos: classy, MinNodes: 10}
    Requirements: {RequireMaxNodes: 100}
    Apply: {ExecutionQos: large}
  plain:
    MatchingCriteria: {Qos: plain, MinNodes: 10}
    Requirements: {RequireMaxNodes: 100}
    Apply: {ExecutionQos: large}
  small: {Apply: {ExecutionQos: small}, EvaluationPriority: -1}
";
    let site = Site::new("Settings: {Override: true}", policy);
    let submit = |qos, name, nodes| site.submit(named(name).with(Field::Qos, qos).with(Field::Nodes, nodes));
    let cases = [
        ("classy", "a", 1, "small"),
        ("classy", "a", 10, "large"),
        ("classy", "vip", 1, "large_vip"),
        ("classy", "vip", 101, "large_vip"),
        ("plain", "vip", 1, "small"),
        ("plain", "vip", 10, "large"),
    ];
    for (qos, name, nodes, expected) in cases {
        assert_eq!(text(&submit(qos, name, nodes), Field::Qos), expected, "{qos} {name} {nodes}");
    }
    // An inherited failure that is passed on gets the built-in words.
    let (inherited, built_in) = (submit("classy", "a", 101), submit("plain", "vip", 101));
    assert_says(&built_in.messages.concat(), &["at most 100", "101"]);
    assert_eq!(inherited.messages.concat(), built_in.messages.concat().replace("`plain`", "`large`"));
    assert!(!inherited.refusal.unwrap().is_fault);
}

#[test]
#[ignore = "needs the wasm32 target"]
fn a_derived_field_works_in_tests_and_templates_and_runs_only_when_read() {
    let policy = "
preprocess:
  - {Label: parts, MatchingCriteria: {NameParts: test}, Apply: {ExecutionComment: '${NameParts}'}}
  - {Label: unread, MatchingCriteria: {Qos: risky}, Requirements: {RequireMisbehaves: true}}
";
    let site = Site::new("", policy);
    assert_eq!(text(&site.submit(named("a-test-run")), Field::Comment), "a,test,run");
    assert_eq!(text(&site.submit(named("a-testing-run")), Field::Comment), "");
    assert!(site.submit(named("panic")).is_accepted());
    assert!(!site.submit(named("panic").with(Field::Qos, "risky")).is_accepted());
}

#[test]
#[ignore = "needs the wasm32 target"]
fn hooks_run_just_before_and_just_after_the_queues_and_may_refuse() {
    let policy = "
preprocess: [{Label: pre, Apply: {ExecutionComment: '${Comment} pre'}}]
queues: {q: {Apply: {ExecutionComment: '${Comment} queue'}}}
postprocess: [{Label: post, Apply: {ExecutionComment: '${Comment} post'}}]
";
    let site = Site::new("Settings: {Hooks: true}", policy);
    let submit = |comment| site.submit(named("a").with(Field::Comment, comment));
    assert_eq!(text(&submit("go"), Field::Comment), "go pre before queue after post");
    assert_eq!(submit("stop-before").messages, ["stopped before the queues"]);
    assert_eq!(submit("stop-after").messages, ["stopped after the queues"]);
}

#[test]
#[ignore = "needs the wasm32 target"]
fn whatever_goes_wrong_in_site_config_stops_the_policy_from_loading() {
    let cases: [(&str, &[&str]); 4] = [
        ("errors", &["the first thing is wrong", "so is the second"]),
        ("silence", &["failed without saying why"]),
        ("panic", &["no configuration today"]),
        ("typo", &["`Qso`", "`Qos`"]),
    ];
    for (what, parts) in cases {
        let mistakes = Site::mistakes(&format!("Settings: {{Generate: {what}}}"), "");
        assert_says(&mistakes, parts);
        assert_says(&mistakes, &["probe"]);
    }
}

#[test]
#[ignore = "needs the wasm32 target"]
fn names_in_generated_queues_and_tables_stay_text() {
    for name in ["${User}", "$${User}", "$", "None", "007", "a\", \"b\": {c} # \\ é", "*x: [&y", "<<"] {
        let folder = folder("Files: data, Settings: {Generate: name.txt}", "");
        folder.write("data/name.txt", name);
        let site = Site::load(&folder);
        let decision = site.submit(named(name));
        assert_eq!(text(&decision, Field::Comment), name);
        assert_eq!(decision.queue.unwrap(), name);
        assert!(!site.submit(named("another")).is_accepted());
    }
}

#[test]
#[ignore = "needs the wasm32 target"]
fn a_guest_sees_only_the_files_granted_to_it() {
    let listing = folder("Files: data, Settings: {Generate: listing}", "");
    for path in ["data/b", "data/a/deep", "secret"] {
        listing.write(path, "");
    }
    assert_eq!(text(&Site::load(&listing).submit(named("a")), Field::Comment), "a/deep b");

    let escape = folder("Files: data, Settings: {Generate: ../policy.yaml}", "");
    escape.write("data/b", "");
    let ran = escape.jobweir("check");
    assert_eq!(ran.status, 1, "{ran:?}");
    assert_says(&(ran.stdout + &ran.stderr), &["there is no `../policy.yaml` under `Files`"]);
}
