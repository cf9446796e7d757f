//! Policies, tables and cluster facts, as people type and save them.

use std::sync::Arc;

use jobweir_policy::extension::{Extension, ExtensionEntry, Resources};
use jobweir_policy::{ClusterFacts, Policy, decide};

use crate::mistakes::briefly;
use crate::site::{check, check_criteria, outcome, submission};

pub struct OneFile<'t>(pub &'t str);

impl Resources for OneFile<'_> {
    fn read(&mut self, _: &str) -> Result<String, String> {
        Ok(self.0.to_owned())
    }

    fn extension(&mut self, _: &ExtensionEntry) -> Result<Arc<dyn Extension>, String> {
        Err("there is none".into())
    }
}

fn saved_on_windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

/// The entries of a table file, or its mistakes.
pub fn table(path: &str, text: &str) -> String {
    match Policy::load("policy.yaml", &format!("tables: {{t: {{File: {path}}}}}"), &mut OneFile(text)) {
        Ok(policy) => {
            let entries = policy.ir().tables[0].iter();
            let entries =
                entries.map(|(key, value)| format!("{key}={}", value.as_deref().unwrap_or_default()));
            entries.collect::<Vec<_>>().join(" ")
        }
        Err(found) => briefly(&found),
    }
}

#[test]
fn scalars_are_read_as_typed() {
    check_criteria(&[
        (
            "Name: [no, 007, 1e3, 4:00:00, 1.10]",
            &["Name=no", "Name=007", "Name=1e3", "Name=4:00:00", "Name=1.10"],
            &[],
        ),
        ("Name: [no, 007, 1e3, 1.10]", &[], &["Name=false", "Name=7", "Name=1000", "Name=1.1"]),
        ("Nodes: 010, TimeLimit: 4:00:00, Exclusive: no", &["Nodes=10 TimeLimit=240"], &[]),
    ]);
}

#[test]
fn anchors_and_merge_keys_work_also_in_a_file_from_windows() {
    let text = "\
x-base: &base
  ExecutionQos: base
  ExecutionName: base
postprocess:
  - Apply:
      <<: *base
      ExecutionQos: own
      Warn: |
        one
        two
";
    for text in [text.to_owned(), saved_on_windows(text)] {
        let decision = decide(&Policy::from_yaml(&text).unwrap(), &submission(""));
        assert_eq!(
            (outcome(&decision), decision.messages.concat()),
            ("Name=base Qos=own".into(), "one\ntwo".into())
        );
    }
}

#[test]
fn a_table_file_is_yaml_or_one_entry_a_line() {
    let cases = [
        (["t.txt", "# staff\nno\n\n007 # agent\n 1e3 \n"], "no= 007= 1e3="),
        (["t.txt", "a 4:00:00\nb\t2\nc: 3\nd=4\n"], "a=4:00:00 b=2 c=3 d=4"),
        (["t.csv", "\"a\",\"1\"\nb;2\n,\n"], "a=1 b=2"),
        (["t.txt", "- no\n- 007\n"], "no= 007="),
        (["t.yaml", "no: 4:00:00\n007: [a, b]\n"], "no=4:00:00 007=a,b"),
        (["t.yaml", "a\nb\n"], "a= b="),
        (["t.json", "{\"a\": 1e3}\n"], "a=1e3"),
        (["t.txt", ""], ""),
        (["t.txt", "a 1\na 2\n"], "2:1 `a` already has another value"),
        (
            ["t.txt", "Our staff\nalice\n"],
            "2:1 some lines of this table have a value and some do not | give every line a value, or none; start a title or comment with `#`",
        ),
    ];
    check(&cases, |[path, text]| table(path, text));
    check(&cases, |[path, text]| table(path, &saved_on_windows(text)));
    check(&cases, |[path, text]| table(path, &text.replace('\n', "\r")));
}

#[test]
fn a_table_file_that_may_not_say_what_was_meant_draws_a_warning() {
    let cases =
        [(["# staff\n"], "1:20 `t.txt` has no entries | if that is meant, write `[]` in it"), (["[]"], "")];
    check(&cases, |[text]| {
        briefly(
            Policy::load("policy.yaml", "tables: {t: {File: t.txt}}", &mut OneFile(text)).unwrap().warnings(),
        )
    });
}

#[test]
fn cluster_facts_are_read_as_typed() {
    let text = "\
release: 23.02
partitions:
  no: {Default: yes, MaxTime: 4:00:00, DefaultTime: NONE}
users:
  007:
    Groups: 1e3, hpc
    DefaultAccount: M1
";
    let facts = ClusterFacts::from_yaml("cluster.yaml", &saved_on_windows(text)).unwrap();
    let expected = serde_json::json!({
        "release": "23.02",
        "partitions": {"no": {"Default": true, "MaxTime": 240}},
        "users": {"007": {"Groups": ["1e3", "hpc"], "DefaultAccount": "m1"}},
    });
    assert_eq!(serde_json::to_value(facts).unwrap(), expected);
}

#[test]
fn mistakes_in_cluster_facts_have_their_place() {
    let cases = [
        (["qos: {a: {MaxWal: 1}}"], "1:11 unknown key `MaxWal` | did you mean `MaxWall`?"),
        (["qos: {a: {}, A: {}}"], "1:14 `a` is given twice"),
        (["users: {a: {Uid: -1}}"], "1:18 this number cannot be negative"),
        (["release: 21.08"], "1:10 `21.08` is not a Slurm release from 22.05 on, such as 24.11"),
        (
            ["partitions: {a: {Default: true}, b: {Default: true}}"],
            "1:13 both `a` and `b` are the default partition",
        ),
    ];
    check(&cases, |[text]| briefly(&ClusterFacts::from_yaml("cluster.yaml", text).unwrap_err()));
}

#[test]
fn a_list_of_users_loses_no_name() {
    let policy = "tables: {banned: {File: t.txt}}
preprocess: [{MatchingCriteria: {User: {Table: banned}}, Apply: {Reject: banned}}]";
    let cases = [
        (["ann# since May\nalice# June\n"], "refused"),
        (["User|\nann|\nalice|\n"], "refused"),
        (["      User \n---------- \n       ann \n     alice \n"], "refused"),
        (["\u{feff}ann\r\n\u{feff}alice\r\n\u{1a}"], "refused"),
        (["\u{feff}ann\u{feff}alice"], "refused"),
        (["ann\u{a0}\n\u{a0}alice\n"], "refused"),
        (["ann: left\nalice = misuse\n"], "refused"),
        (["ann 2026-05-01\nalice 2026-06-01\n"], "refused"),
        (["ann\nalice\n--------\ncarl\n"], "refused"),
        (["“alice”\n"], "refused"),
        (["ann\nbob\n"], ""),
        (["Users=ann,alice\n"], "1:1 `ann,alice` would be read as a value"),
        (["{users: [alice]}"], "1:9 `alice` would be read as a value"),
        (["ann 2bob"], "1:1 `2bob` would be read as a value"),
        (["alice(left)"], "1:1 `alice(left)` is not one whole name"),
        (["ann, alice\ncat, dan\n"], "1:1 `alice` would be read as a value"),
        (["ann alice"], "1:1 `alice` would be read as a value"),
        (["Account|User\nm1|alice\n"], "1:1 `User` would be read as a value"),
        (["ann\nalice_long+\n"], "2:1 `alice_long+` is not one whole name"),
        (["- ann, alice\n"], "1:3 `ann, alice` is not one whole name"),
        (["ann\nalice\u{200b}\n"], "2:1 this name has the hidden character U+200B"),
    ];
    check(&cases, |[text]| match Policy::load("policy.yaml", policy, &mut OneFile(text)) {
        Ok(policy) => outcome(&decide(&policy, &submission(""))),
        Err(mistakes) => briefly(&mistakes).split(" | ").next().unwrap().replace(", which nothing uses", ""),
    });
}

#[test]
fn a_policy_too_large_for_slurmctld_is_refused() {
    let table = "- name\n".repeat(600_000);
    let mistakes =
        Policy::load("policy.yaml", "tables: {t: {File: t.yaml}}", &mut OneFile(&table)).unwrap_err();
    assert!(briefly(&mistakes).contains("past 4 MiB"), "{mistakes}");
    let policy = "tables: {a: {File: a}, b: {File: b}, c: {File: c}}";
    for (table, limit) in
        [("n\n".repeat(2_000_001), "2000000 entries"), ("n".repeat(22 << 20), "past 64 MiB")]
    {
        let mistakes = Policy::load("policy.yaml", policy, &mut OneFile(&table)).unwrap_err();
        assert!(briefly(&mistakes).contains(limit), "{limit}");
    }
}
