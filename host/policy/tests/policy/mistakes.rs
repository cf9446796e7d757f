//! What an administrator reads about a mistake in a policy.

use jobweir_policy::{Diagnostics, Policy};

use crate::site::check;

/// Each finding's column, message and help.
pub fn briefly(found: &Diagnostics) -> String {
    let brief = found.iter().map(|found| {
        let help = found.help.as_ref().map(|help| format!(" | {help}")).unwrap_or_default();
        format!("{}:{} {}{help}", found.line, found.column, found.message)
    });
    brief.collect::<Vec<_>>().join("\n")
}

fn errors(text: &str) -> String {
    Policy::from_yaml(text).map_or_else(|found| briefly(&found), |_| "it loads".to_owned())
}

/// The errors of a key that stands at the start of line 3, less its indent of four.
fn errors_under(part: &str, key: &str) -> String {
    errors(&format!("preprocess:\n  {part}:\n    {key}\ntables: {{set: [a], map: {{a: x}}}}"))
}

#[test]
fn a_typo_is_underlined_with_the_nearest_spelling() {
    let text = "queues:\n  regular:\n    MatchingCriteria:\n      - RequestQso: regular\n";
    let expected = "\
error: unknown key `RequestQso`
 --> policy.yaml:4:9
  |
4 |       - RequestQso: regular
  |         ^^^^^^^^^^ did you mean `RequestQos`?";
    for text in [text.to_owned(), text.replace('\n', "\r"), format!("\u{feff}{}", text.replace('\n', "\r\n"))]
    {
        assert_eq!(Policy::from_yaml(&text).unwrap_err().to_string(), expected);
    }
}

#[test]
fn mistakes_in_the_file_and_its_sections() {
    let cases = [
        (["# nothing"], "1:1 the policy is empty | to accept every job, write `{}`"),
        (["{}"], "it loads"),
        (
            ["defaults:\n  Qos: a\n  Name:b\n\n  # c\n  Comment: d\n"],
            "3:1 not valid YAML: simple key expect ':' | write `key: value`, with a space after the colon",
        ),
        (
            ["defaults:\n  Qos: a\n  Name b"],
            "3:1 not valid YAML: simple key expected | write `key: value`, with a space after the colon",
        ),
        (["queus: {}"], "1:1 unknown section `queus` | did you mean `queues`?"),
        (["version: 2"], "1:10 this file has format version 2 | this jobweir reads version 1"),
        (["queues: [a]"], "1:9 `queues` must be a map of keys to values"),
        (["queues:\n  a: {}\n  a: {}"], "3:3 duplicate key `a` | already given on line 2"),
        (["x-k: &k a\nqueues: {*k : {}, *k : {}}"], "1:6 duplicate key `a` | already given on line 1"),
        (["queues: {}\n---\nqueues: {}"], "3:1 a second YAML document | remove the `---` before it"),
        (["defaults: {Qso: a}"], "1:12 unknown field `Qso` | did you mean `Qos`?"),
        (["defaults: {Name: !x a}"], "1:18 unknown tag `!x` | quote a value that starts with `!`"),
        (["queues: {a: {RequireQos: a}}"], "1:14 unknown key `RequireQos` | it belongs under `Requirements`"),
        (["queues: {a: {Enforce: wran}}"], "1:23 unknown way to enforce `wran` | did you mean `warn`?"),
        (
            ["queues: {a: {EvaluationPriority: high}}"],
            "1:34 `high` is not a whole number | write digits alone",
        ),
        (
            ["queues: {a: {MatchingCriteria: }}"],
            "1:14 criteria are missing here | to match every job, write `{}`",
        ),
        (["architectures: {a: {CpusPerNode: 0}}"], "1:34 a node has at least one CPU"),
    ];
    check(&cases, |[text]| errors(text));
}

#[test]
fn mistakes_in_tests() {
    let cases = [
        (["RequireQos: a"], "3:5 unknown key `RequireQos` | did you mean `Qos`?"),
        (["AskedMinNodes: 1"], "3:5 unknown key `AskedMinNodes` | did you mean `MinAskedNodes`?"),
        (["ExecutionQos: a"], "3:5 unknown key `ExecutionQos` | this is an action: it belongs under `Apply`"),
        (
            ["ExclusiveGlob: a"],
            "3:5 `ExclusiveGlob` makes no sense: `Exclusive` is true or false | it takes Exclusive, ExclusiveSpecified",
        ),
        (["MinNodes: 1e3"], "3:15 `1e3` is not a whole number | write digits alone"),
        (["MaxTimeLimit: 0"], "3:19 Slurm reads 0 as no limit | write `unlimited`"),
        (["Memory: 0"], "3:13 Slurm reads 0 as no limit | write `all`"),
        (["Holds: Memory != 0"], "3:12 Slurm reads 0 as no limit | write `all`"),
        (["Qos: a,b"], "3:10 `a,b` is not one name | to test for any of several, write a list: `[a, b]`"),
        (["Event: modify"], "3:12 unknown event `modify` | expected one of submit, update"),
        (["Arch: knl"], "3:11 unknown architecture `knl` | list it under `architectures`"),
        (["User: {Table: sets}"], "3:19 unknown table `sets` | did you mean `set`?"),
        (["WorkDirUnder: scratch"], "3:19 `scratch` is not an absolute path | start it with `/`"),
        (["GpusMultipleOf: 0"], "3:21 nothing is a multiple of 0"),
        (["AnyOf: []"], "3:12 an empty list matches no job | to match every job, write `{}`"),
        (["NameRegexMatch: a%b()"], "3:21 the pattern uses `%b`, which cannot be matched in linear time"),
        (["NameRegexMatch: (a)%1"], "3:21 the pattern uses `%1`, which cannot be matched in linear time"),
        (["Holds: Nodes = 1"], "3:12 expected one of < <= > >= == != before `= 1`"),
    ];
    check(&cases, |[key]| errors_under("MatchingCriteria", key));
    let cases = [
        (
            ["Message: a"],
            "3:5 this `Message` has no requirement beside it | put it in the same map as its tests, without a `-` of its own",
        ),
        (
            ["{RequireQos: a, Code: ESLURM_INVALID_QSO}"],
            "3:27 unknown Slurm error `ESLURM_INVALID_QSO` | did you mean `ESLURM_INVALID_QOS`?",
        ),
    ];
    check(&cases, |[key]| errors_under("Requirements", key));
}

#[test]
fn mistakes_in_actions_and_templates() {
    let cases = [
        (["Qos: a"], "3:5 unknown key `Qos` | did you mean `ExecutionQos` or `DefaultQos`?"),
        (["ExecutionGpus: 1"], "3:5 `Gpus` can only be read"),
        (
            ["CapName: 1"],
            "3:5 `CapName` makes no sense: `Name` is text | it takes ExecutionName, DefaultName",
        ),
        (["ExecutionQos:"], "3:5 a value is needed here | to unset the field, write `None`"),
        (["DefaultQos: None"], "3:17 only `Execution…` can be given no value"),
        (
            ["ExecutionCpusPerTask: 70000"],
            "3:27 Slurm cannot hold this as `CpusPerTask` | it goes from 1 to 65533",
        ),
        (
            ["ExecutionQosAppendAccount: true"],
            "3:5 there is no QOS to append the account to | add `ExecutionQos` beside it",
        ),
        (["Reject: ''"], "3:13 the message is empty"),
        (["Warn: ${Acount}"], "3:11 unknown field `Acount` | did you mean `Account`?"),
        (["Warn: ${Account"], "3:11 `${` is never closed"),
        (
            ["Warn: ${1}"],
            "3:11 `${1}` is no capture of a pattern before it | mark a part of a `RegexMatch` pattern in this rule with `(` and `)`",
        ),
        (
            ["Warn: ${set[User]}"],
            "3:11 table `set` has names but no values | to test for a member, write `{Table: set}`",
        ),
        (["CapNodes: ${map[User]}"], "3:15 table `map` gives `a` the value `x`, which is not a whole number"),
    ];
    check(&cases, |[key]| errors_under("Apply", key));
    let pasted = errors("defaults:\n  Qos: a\n  Name:\u{a0}b\n");
    assert!(pasted.ends_with("this line has a no-break space: type an ordinary one"), "{pasted}");
    let unquoted = errors_under("Apply", "{ExecutionName: ${User}}");
    assert!(unquoted.ends_with("inside `{}` or `[]`, put a value that holds `${…}` in quotes"), "{unquoted}");
}

#[test]
fn what_is_doubtful_loads_with_a_warning() {
    let cases = [
        (
            ["queues: {a: {MatchingCritera: {}}}"],
            "1:14 `MatchingCritera` is read as `MatchingCriteria` | add the missing `i`",
        ),
        (["exempt: {}"], "1:9 this exempts every job | to exempt none, write `[]`"),
        (["exempt: []"], ""),
        (["exempt: {User: []}"], "1:16 a test of an empty list never holds | list a value or more"),
        (
            ["exempt: {QosGlob: A*}"],
            "1:19 this field is read in lower case, so a capital never matches | write it in lower case",
        ),
        (
            ["exempt: {NameRegexMatch: a|b}"],
            "1:26 this is a Lua pattern, but looks like a regular expression | Lua has no `|`: give a list of patterns, or write `%|` for the character",
        ),
        (["preprocess: [{Label: a}]"], "1:14 this rule does nothing | add `Requirements` or `Apply`"),
        (
            ["tables: {a: {file: a.txt}}"],
            "1:14 `file` is read as a key of the table | to read a file, write `{File: PATH}` with only `Key`, `Column` or `MaxAge` beside it",
        ),
    ];
    check(&cases, |[text]| briefly(Policy::from_yaml(text).unwrap().warnings()));
}

#[test]
fn all_mistakes_are_reported_at_once_and_each_once() {
    let queues: String = (0..300).map(|n| format!("  q{n}: *q\n")).collect();
    let found =
        errors(&format!("x-q: &q {{Aply: {{}}}}\nqueues:\n{queues}postprocess: {{Apply: {{Warn: []}}}}"));
    assert_eq!(
        found,
        "1:10 unknown key `Aply` | did you mean `Apply`?\n303:29 expected one value, found a list"
    );

    let found = errors(&(0..300).map(|n| format!("s{n}: 1\n")).collect::<String>());
    assert_eq!(found.lines().last(), Some("200:1 stopping after 200 mistakes"));
}

#[test]
fn the_names_that_a_rule_spells_are_its_own() {
    let policy =
        Policy::from_yaml("exempt: {Partition: p}\nqueues: {q: {MatchingCriteria: {'Licenses[l]': 1}}}")
            .unwrap();
    let typed = policy.ir().rules.iter().filter(|rule| !rule.is_implied);
    let names = typed.map(|rule| Vec::from_iter(rule.mentions.iter().map(|name| &name.text)));
    assert_eq!(Vec::from_iter(names), [["p"], ["l"]]);
}
