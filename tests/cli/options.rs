//! Rules on the rarer options, on arrays, on variables and on a large table.

use crate::product::Folder;

/// A policy of one rule, and an invariant.
fn site(rule: &str, invariant: &str) -> Folder {
    let policy = format!("preprocess: [{{Label: r, {rule}}}]\ninvariants: [{{Label: i, {invariant}}}]");
    Folder::with(&[("policy.yaml", &policy)])
}

#[test]
fn a_key_that_is_an_option_points_to_its_field() {
    for (key, words) in
        [("ExecutionMail-Type", "MailType"), ("ExecutionChdir", "WorkDir"), ("ExecutionExport", "Env[NAME]")]
    {
        let ran = site(&format!("Apply: {{{key}: x}}"), "Requirements: {RequireQos: a}").jobweir("check");
        assert!(ran.status == 1 && ran.stderr.contains(words), "{key}: {ran:?}");
    }
}

#[test]
fn prove_follows_each_kind_of_write() {
    for (apply, holds, fails) in [
        ("CapArrayThrottle: 8", "RequireMaxArrayThrottle: 8", "RequireMaxArrayThrottle: 7"),
        ("RemoveMailType: array_tasks", "RequireNot: {MailType: array_tasks}", "RequireNot: {MailType: end}"),
        ("CapSwitches: 2", "RequireMaxSwitches: 2", "RequireMaxSwitches: 1"),
        ("ExecutionSignal: USR1@60", "RequireSignal: USR1@60", "RequireSignal: USR2@60"),
        ("ExecutionGpuType: a100", "RequireGpuType: a100", "RequireGpuType: h100"),
        ("'ExecutionEnv[A]': b", "'RequireEnv[A]': b", "'RequireEnv[A]': c"),
        ("'DefaultEnv[A]': b", "'RequireEnv[A]Specified': true", "'RequireEnv[A]': b"),
    ] {
        for (requirement, status) in [(holds, 0), (fails, 1)] {
            let invariant =
                format!("MatchingCriteria: {{Interactive: false}}, Requirements: {{{requirement}}}");
            let ran = site(&format!("Apply: {{{apply}}}"), &invariant).jobweir("prove --property invariant");
            assert_eq!(ran.status, status, "{apply}, {requirement}: {ran:?}");
        }
    }
}

#[test]
fn a_test_expects_variables() {
    let folder =
        site("Apply: {'DefaultEnv[A]': '${Name}', 'ExecutionEnv[B]': None}", "Requirements: {RequireQos: a}");
    let tests = "tests:
  - {Submit: sbatch -J x, Environment: {B: b}, Expect: {Environment: {A: x, B: None}},
     Updates: [{Update: JobName=y, Expect: {Environment: {A: y}}}]}
  - {Submit: sbatch, Environment: {A: mine}, Expect: {Environment: {A: mine}}}
  - {Submit: sbatch -J x, Expect: {Environment: {A: wrong}}}";
    folder.write("tests.yaml", tests);
    let ran = folder.jobweir("test");
    assert!(
        ran.stdout.contains("Env[A]: expected wrong, got x") && ran.stdout.contains("2 passed, 1 failed"),
        "{ran:?}"
    );
}

#[test]
fn replay_reads_an_option_from_the_submit_line() {
    let folder = site(
        "Requirements: {RequireNot: {MailType: end}, RequireMaxArrayTasks: 5}",
        "Requirements: {RequireQos: a}",
    );
    let lines = ["--mail-type=ALL", "--mail-type=FAIL", "-a 1-6", "-a 1-9:2"].into_iter().zip(1..);
    let rows =
        String::from_iter(lines.map(|(options, id)| format!("{id}|alice|sbatch {options} --wrap=true\n")));
    folder.write("jobs.psv", format!("JobID|User|SubmitLine\n{rows}"));
    let report = folder.jobweir("replay --format json jobs.psv").json();
    assert_eq!([&report["accepted"], &report["rejected"]], [2, 2], "{report}");
}

#[test]
fn a_large_table_is_an_unknown_function_to_the_prover() {
    let rows = String::from_iter((0..50_000).map(|it| format!("p{it},{}\n", it % 100)));
    for (least, status) in [(1, 0), (2, 1)] {
        let policy = format!(
            "tables: {{bank: {{File: bank.csv, Column: Left}}}}
preprocess: [{{Requirements: {{RequireHolds: 'bank[Account] > 0'}}}}]
invariants: [{{Label: i, Requirements: {{RequireHolds: 'bank[Account] >= {least}'}}}}]"
        );
        let ran = Folder::with(&[("policy.yaml", &policy), ("bank.csv", &format!("Account,Left\n{rows}"))])
            .jobweir("prove");
        assert!(ran.status == status || status == 1 && ran.status == 3, "{ran:?}");
    }
}

#[test]
fn an_update_takes_a_variable_back_unless_it_was_set_at_submission_only() {
    let policy = "preprocess:
  - {MatchingCriteria: {Event: submit}, Apply: {'ExecutionEnv[FIRST]': '${Name}'}}
  - {MatchingCriteria: {Name: loud}, Apply: {'ExecutionEnv[VOLUME]': high}}
  - {Apply: {ExecutionComment: '${Env[FIRST]}'}}";
    let tests = "tests:
  - Submit: sbatch -J a
    Environment: {VOLUME: low}
    Updates:
      - {Update: JobName=loud, Expect: {Environment: {VOLUME: high}}}
      - {Update: JobName=b, Expect: {Environment: {VOLUME: low, FIRST: a}, Job: {Comment: a}}}
  - Submit: sbatch -J loud
    Updates:
      - {Update: Nice=1, Expect: {Environment: {VOLUME: high}}}
      - {Update: JobName=b, Expect: {Environment: {VOLUME: None}}}";
    let ran = Folder::with(&[("policy.yaml", policy), ("tests.yaml", tests)]).jobweir("test");
    assert!(ran.stdout.contains("2 passed, 0 failed"), "{ran:?}");
}

#[test]
fn prove_knows_that_an_update_takes_a_variable_back() {
    let policy = "preprocess:
  - {MatchingCriteria: {Event: submit}, Requirements: {RequireName: loud}}
  - {MatchingCriteria: {Name: loud}, Apply: {'ExecutionEnv[VOLUME]': high}}
invariants: [{Label: i, MatchingCriteria: {Interactive: false}, Requirements: {'RequireEnv[VOLUME]': high}}]";
    let ran = Folder::with(&[("policy.yaml", policy)]).jobweir("prove --property invariant");
    assert!(ran.status == 1 && ran.stdout.contains("scontrol update"), "{ran:?}");
}
