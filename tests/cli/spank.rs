//! The `spank` section under `check`, `explain`, `prove`, `diff`, `replay` and `schema`.

use std::fs;

use jobweir_policy::Note;
use serde_json::{Value, json};

use crate::product::Folder;

const OPTIONS: &str = "\
spank:
  box: {Plugin: tools}
  key: {Plugin: tools, Record: false}
  --trace: {Plugin: tools, Value: Optional}
  turbo: {Plugin: tools, Value: None}
";

fn site(rules: &str) -> Folder {
    Folder::with(&[("policy.yaml", &format!("{OPTIONS}{rules}")), ("plain.yaml", "{}")])
}

fn last_step(folder: &Folder, words: &str) -> Value {
    let steps = folder.jobweir(&format!("explain --format json {words}")).json()["steps"].take();
    steps.as_array().unwrap().last().unwrap().clone()
}

#[test]
fn mistakes_are_named() {
    for (policy, complaint) in [
        ("spank: {box: {}}", "`--box` needs the name of its plugin"),
        ("spank: {box: }", "`--box` needs the name of its plugin"),
        ("spank: {box: {Plugin: tools.so}}", "not that of its file"),
        ("spank: {box: {Plugn: tools}}", "`Plugin`"),
        ("spank: {box=: {Plugin: tools}}", "`box=` is not the name of an option"),
        ("spank: {box: {Plugin: tools, Value: yes}}", "`required`, `optional` or `none`"),
        ("spank: {box: {Plugin: tools, Value: none, Record: false}}", "always recorded"),
        ("spank: {a-b: {Plugin: p}, a_b: {Plugin: p}}", "cannot tell `--a_b` from `--a-b`"),
        ("spank: {box: {Plugin: p}, --box: {Plugin: q}}", "cannot tell `--box` from `--box`"),
        ("spank: {box: {Plugin: p, MatchingCriteria: {Qos: a}}}", "this rule does nothing"),
        ("spank: {box: {Plugin: p, Apply: {'ExecutionSpank[box]': a}}}", "ExecutionSpank[box]"),
        ("spank: {image: {Plugin: p}}\nexempt: {'Spank[imag]': a}", "did you mean `image`"),
        ("preprocess: {Apply: {Warn: '${Spank[box]}'}}", "declare it in the section `spank`"),
        ("spank: [box]", "`spank`"),
        (
            "spank: {container: {Plugin: p}}",
            "`--container` is an option of Slurm 24.11 itself (sbatch, salloc, srun)",
        ),
        ("spank: {label: {Plugin: p}}", "`--label` is an option of Slurm 24.11 itself (srun)"),
    ] {
        let ran = Folder::with(&[("policy.yaml", policy)]).jobweir("check --deny-warnings");
        assert!(
            ran.status != 0 && (ran.stdout.clone() + &ran.stderr).contains(complaint),
            "{policy}\n{ran:?}"
        );
    }
}

#[test]
fn an_option_s_rule_acts_only_on_jobs_that_give_it_and_match() {
    let rule = "  big: {Plugin: tools, MatchingCriteria: [{MinNodes: 4}, {Qos: a}], Apply: {ExecutionComment: '${Spank[big]}'}}";
    let folder = site(rule);
    for (options, comment) in
        [("-N4", None), ("--big=x", None), ("--big=x -N4", Some("x")), ("--big y -q a", Some("y"))]
    {
        assert_eq!(
            last_step(&folder, &format!("-- sbatch {options}"))["job"]["Comment"],
            json!(comment),
            "{options}"
        );
    }
}

#[test]
fn a_value_that_is_not_recorded_is_not_quoted_and_still_holds_on_updates() {
    let folder =
        site("preprocess: {MatchingCriteria: {Qos: a}, Requirements: {'RequireSpank[key]Glob': 'k-*'}}");
    let refusal = last_step(&folder, "-- sbatch -q a --key=hunter2")["messages"].to_string();
    assert!(refusal.contains("change --key") && !refusal.contains("hunter2"), "{refusal}");
    assert_eq!(last_step(&folder, "--update QOS=a -- sbatch --key=k-1")["verdict"], "accept");
    assert_ne!(last_step(&folder, "--update QOS=a -- sbatch --key=1")["verdict"], "accept");
}

#[test]
fn a_witness_types_the_options_for_any_command() {
    let criteria = "{'Spank[box]Glob': 'a?', 'Spank[trace]': deep, 'Spank[turbo]': true, Interactive: true}";
    let folder = site(&format!("preprocess: {{MatchingCriteria: {criteria}, Apply: {{Reject: no}}}}"));
    let diff = folder.jobweir("diff plain.yaml policy.yaml");
    for word in ["salloc", " --box=a", " --trace=deep", " --turbo"] {
        assert!(diff.stdout.contains(word) && !diff.stdout.contains("--turbo="), "{word}: {diff:?}");
    }
    // The tests that it writes run under a policy that no longer declares them.
    folder.jobweir("diff policy.yaml plain.yaml --save-tests tests.yaml");
    let tested = folder.jobweir("test --policy plain.yaml tests.yaml");
    assert!(tested.status == 0 && tested.stdout.contains("1 passed"), "{tested:?}");
}

#[test]
fn an_invariant_on_an_option_is_proved_or_refuted() {
    let invariant = "invariants: {Label: i, MatchingCriteria: {'Spank[turbo]': true}, Requirements: {RequireMaxNodes: 2}}";
    for (rules, outcome) in [
        ("", "refuted"),
        (
            "preprocess: {MatchingCriteria: {'Spank[turbo]': true, Interactive: false}, Requirements: {RequireMaxNodes: 2}}",
            "refuted",
        ),
        (
            "preprocess: {MatchingCriteria: {'Spank[turbo]': true}, Requirements: {RequireMaxNodes: 2}}",
            "proved",
        ),
    ] {
        let proof =
            site(&format!("{rules}\n{invariant}")).jobweir("prove --property invariant --format json").json();
        assert_eq!(proof["results"][0]["outcome"], outcome, "{rules}\n{proof}");
    }
}

#[test]
fn replay_finds_options_in_the_note_and_in_the_submit_line() {
    let folder = site("preprocess: {Label: r, MatchingCriteria: {'Spank[box]': bad}, Apply: {Reject: no}}");
    let note = r#"{"jobweir":{"v":1,"asked":{},"seen":{"Spank[box]":"bad"}}}"#;
    assert!(Note::split(note).1.is_some());
    let rows = [
        "1|a|sbatch --box=good job.sh|",
        "2|a|sbatch --box bad job.sh|",
        "3|a|sbatch job.sh|",
        &format!("4|a|sbatch job.sh|{note}"),
        r#"5|a|srun --turbo --box=bad true|{"jobweir":{"v":1,"asked":{}}}"#,
        "6|a|sbatch job.sh --box=bad|",
    ];
    folder.write("jobs.psv", format!("JobID|User|SubmitLine|AdminComment\n{}\n", rows.join("\n")));
    let report = folder.jobweir("replay --against plain.yaml --csv out.csv --format json jobs.psv").stdout;
    let listed = fs::read_to_string(folder.path().join("out.csv")).unwrap();
    let ids = Vec::from_iter((1..=6).filter(|id| listed.contains(&format!(",\"{id}\","))));
    assert_eq!(ids, [2, 4, 5], "{listed}");
    assert!(report.contains("--box=bad") && !report.contains("\"is_exact\": false"), "{report}");
    assert!(report.contains("Spank[key]"), "{report}");
    // The scripts of jobs 3 and 6 may give the option.
    assert!(report.contains("\"uncertain\": 2"), "{report}");
}

#[test]
fn the_schema_has_the_keys_that_load() {
    let folder = Folder::with(&[("policy.yaml", "spank: {a: {zzzzzzzzzz: 1}}")]);
    let schema = folder.jobweir("schema").json();
    let found = folder.jobweir("check --format json").json()["diagnostics"][0]["help"].take();
    let mut known =
        Vec::from_iter(found.as_str().unwrap().strip_prefix("expected one of ").unwrap().split(", "));
    let listed = schema["properties"]["spank"]["additionalProperties"]["properties"].as_object().unwrap();
    let mut listed = Vec::from_iter(listed.keys().map(String::as_str));
    known.sort_unstable();
    listed.sort_unstable();
    assert_eq!(listed, known);
    assert!(schema["definitions"]["required"]["patternProperties"].to_string().contains("|Spank|"));
}
