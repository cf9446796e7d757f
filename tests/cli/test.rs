//! `jobweir test`: failures, mistakes in tests, coverage and JUnit.

use std::fs;

use insta::assert_snapshot;
use quick_xml::events::Event;
use serde_json::{Value, json};

use super::site;
use crate::product::{Folder, Ran};

fn run(folder: &Folder, tests: &str, options: &str) -> Ran {
    folder
        .write("tests.yaml", format!("cluster: cluster.yaml\ndefaults: {{User: alice}}\ntests:\n{tests}\n"));
    folder.jobweir(&format!("test {options}"))
}

/// What one test finds to differ.
fn differences(folder: &Folder, test: &str) -> Vec<String> {
    let result = run(folder, &format!("- {{{test}}}"), "--format json").json();
    let differences = result["tests"][0]["differences"].as_array().unwrap();
    differences.iter().map(|difference| difference["what"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_expectation_can_hold_and_can_fail() {
    let folder = site();
    let cases = [
        ("-q debug", "{}", "{Refused: true}", "verdict"),
        ("-q debug -N 3", "{Refused: true}", "{}", "verdict"),
        ("-q debug -N 3", "{Refused: at most 2}", "{Refused: at most 3}", "refusal"),
        ("-q debug -N 3", "{RefusedBy: debug}", "{RefusedBy: large}", "refused by"),
        ("-q regular", "{Queue: regular}", "{Queue: None}", "queue"),
        ("-q regular", "{Warned: false}", "{Warned: true}", "warning"),
        ("-q regular -N 100", "{Warned: Tuesdays}", "{Warned: Mondays}", "warning"),
        ("-q regular -N 100", "{Warned: true}", "{Warned: false}", "warning"),
        ("-q regular", "{Job: {TimeLimit: '0:30:00'}}", "{Job: {TimeLimit: 31}}", "TimeLimit"),
        ("-q regular", "{Job: {Account: None}}", "{Job: {Account: physics}}", "Account"),
        ("-q debug --mem=4096", "{Job: {Memory: 4G}}", "{Job: {Memory: None}}", "Memory"),
        ("-q debug -L a,b:2", "{Job: {Licenses: [b:2, a]}}", "{Job: {Licenses: a}}", "Licenses"),
        ("-q debug -p a,b", "{Job: {Partition: [a, b]}}", "{Job: {Partition: [b, a]}}", "Partition"),
        ("-q debug : -q regular", "[{Queue: debug}, {Queue: regular}]", "{Queue: debug}", "queue"),
        ("-q debug : -q regular", "{Warned: false}", "[{}, {}, {}]", "components judged"),
        ("-q regular : -q debug -N 3", "{RefusedBy: debug}", "{}", "verdict"),
    ];
    for (options, right, wrong, what) in cases {
        let test = |expected| format!("Submit: 'sbatch {options}', Expect: {expected}");
        assert_eq!(differences(&folder, &test(right)), [""; 0], "{}", test(right));
        assert_eq!(differences(&folder, &test(wrong)), [what], "{}", test(wrong));
    }
}

#[test]
fn a_test_that_cannot_run_as_written_fails() {
    let folder = site();
    let cases = [
        ("Submit: sbatch --no-such-option, Expect: {Refused: true}", "line"),
        ("Submit: sbatch -q debug missing.sh", "line"),
        ("Submit: sbatch -q debug, Script: '#!/bin/sh'", "line"),
        ("Submit: sbatch -q x, Expect: {Refused: true}, Updates: [{Update: Name=x}]", "updates"),
    ];
    for (test, what) in cases {
        assert_eq!(differences(&folder, test), [what], "{test}");
    }
}

#[test]
fn a_test_says_who_submits_what_where_and_when() {
    let folder = site();
    folder.write(
        "policy.yaml",
        "preprocess: {Apply: {Warn: '${Actor} ${Now} ${WorkDir} ${Name} ${Env[MODE]}'}}",
    );
    folder.write("real.sh", "#!/bin/sh\n#SBATCH -J real\n");
    let tests = r##"
- {Submit: sbatch real.sh, Expect: {Warned: alice 1893456000 /home/alice real none}}
- {Submit: sbatch --own=1, SpankOptions: own=}
- {Submit: sbatch -N 2 --ntasks-per-node=3, Release: 22.05, Expect: {Job: {Tasks: 6}}}
- Submit: sbatch job.sh
  Script: "#!/bin/sh\n#SBATCH -J inline\n"
  User: root
  Now: 1970-01-01T00:01Z
  WorkDir: /w
  Environment: {MODE: 007}
  Expect: {Warned: root 60 /w inline 007}
"##;
    let ran = run(&folder, tests, "");
    assert!(ran.stdout.ends_with("4 passed, 0 failed\n"), "{}", ran.stdout);
}

#[test]
fn a_failure_shows_expected_against_got_and_the_explanation() {
    let tests = "\
- Name: a job that grows stays regular
  Submit: sbatch -q regular
  Updates:
    - {Update: NumNodes=100, Expect: {Queue: regular, Job: {Qos: regular_1}}}
- Submit: sbatch -q debug";
    let ran = run(&site(), tests, "");
    assert_eq!(ran.status, 1);
    assert_snapshot!("failure", ran.stdout);
}

#[test]
fn unknown_names_fail_and_are_all_reported() {
    let tests = "\
- {Submit: sbatch, User: alcie, Expect: {Queue: regulr, Job: {Qso: a}}}
- {Submit: sbatch, Expect: {RefusedBy: debgu, Job: {Gpus: 1, TimeLimit: soon}}}
- {Sumbit: sbatch}
- {Submit: sbatch -J 'open, Now: noon}";
    let folder = site();
    let ran = run(&folder, tests, "");
    assert_eq!(ran.status, 1);
    assert_snapshot!("unknown_names", ran.stdout);
    let result = folder.jobweir("test --format json").json();
    let explanation = result["tests"][0]["explanation"].as_str().unwrap();
    assert!(explanation.starts_with("error: unknown user `alcie`"), "{explanation}");
}

#[test]
fn no_tests_is_a_failure() {
    let folder = site();
    let fails_with = |text| {
        let ran = folder.jobweir("test");
        assert!(ran.status == 1 && ran.stdout.contains(text), "{ran:?}");
    };
    fails_with("write them in tests.yaml");
    folder.write("tests/notes.txt", "not YAML");
    fails_with("write them in tests.yaml");
    for empty in ["", "tests:", "tests: []"] {
        folder.write("tests.yaml", empty);
        fails_with("this file has no tests");
    }
    folder.write("tests.yaml", "version: 2\ntests: [{Submit: sbatch -q debug}]");
    fails_with("this jobweir reads version 1");
}

#[test]
fn tests_are_found_beside_the_policy_even_if_saved_on_windows() {
    let test = "\u{feff}tests:\r\n  - Submit: sbatch -t 4:00:00 -J no\r\n    Expect: {Job: {TimeLimit: 4:00:00, Name: no}}\r\n";
    let files =
        [("a/policy.yaml", "{}"), ("a/tests.yaml", test), ("a/tests/b.yml", test), ("a/tests/C.YAML", test)];
    let folder = Folder::with(&files);
    assert_eq!(folder.jobweir("test --policy a --format json").json()["passed"], 3);
    assert_eq!(folder.jobweir("test --policy a --format json a/tests/b.yml").json()["passed"], 1);
}

#[test]
fn coverage_lists_what_no_test_reached() {
    let folder = site();
    let some = "- {Submit: sbatch -q regular}\n- {Submit: sbatch -q debug -N 3, Expect: {Refused: true}}";
    let result = run(&folder, some, "--format json").json();
    let gaps = result["coverage"]["gaps"].as_array().unwrap();
    assert_eq!(
        gaps.iter().map(|gap| json!([gap["kind"], gap["label"], gap["place"]])).collect::<Value>(),
        json!([
            ["queue", "large", "policy.yaml:3"],
            ["criteria", "regular", "policy.yaml:8"],
            ["requirement", "regular", "policy.yaml:9"],
        ])
    );
    assert_eq!(run(&folder, some, "").status, 0);
    assert_eq!(run(&folder, some, "--require-coverage --junit junit.xml").status, 1);
    assert!(
        fs::read_to_string(folder.path().join("junit.xml")).unwrap().contains("coverage: expected no gaps")
    );

    let rest = "- {Submit: sbatch -q regular -N 100}\n- {Submit: sbatch -t 121, Expect: {Refused: true}}";
    assert_eq!(run(&folder, &format!("{some}\n{rest}"), "--require-coverage").status, 0);
}

#[test]
fn junit_is_well_formed_whatever_the_names() {
    let folder = site();
    let tests = r#"
- {Name: "<a href=\"x\">&]]>'", Submit: sbatch -q debug}
- {Name: "bell\a\nnul\0\uffff", Submit: "sbatch -q '</failure>\e[31m\ufffe'"}"#;
    assert_eq!(run(&folder, tests, "--junit junit.xml").status, 1);
    let xml = fs::read_to_string(folder.path().join("junit.xml")).unwrap();
    assert!(xml.chars().all(|letter| matches!(letter, '\n' | ' '..='\u{fffd}')), "{xml}");

    let mut reader = quick_xml::Reader::from_str(&xml);
    let mut elements = Vec::new();
    loop {
        match reader.read_event().unwrap() {
            Event::Start(element) | Event::Empty(element) => {
                let attribute = |name| {
                    Some(
                        element
                            .try_get_attribute(name)
                            .unwrap()?
                            .normalized_value(quick_xml::XmlVersion::Implicit1_0)
                            .unwrap()
                            .into_owned(),
                    )
                };
                let tag = String::from_utf8_lossy(element.name().0).into_owned();
                elements.push(json!([tag, attribute("name"), attribute("failures")]));
            }
            Event::Eof => break,
            _ => {}
        }
    }
    let expected = json!([
        ["testsuites", null, "1"],
        ["testsuite", "policy.yaml", "1"],
        ["testcase", "<a href=\"x\">&]]>'", null],
        ["testcase", "bell\\u{7}\\nnul\\u{0}\u{fffd}", null],
        ["failure", null, null],
    ]);
    assert_eq!(json!(elements), expected);
}
