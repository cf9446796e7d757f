//! Templates, arithmetic, captures and look-ups.

use jobweir_policy::decide;

use crate::site::{check, check_criteria, check_rules, rule, submission};

#[test]
fn templates_read_fields_tables_and_counts_and_do_arithmetic() {
    let job = "Nodes=7 Features=a&b TimeLimit=unlimited Memory=8G Licenses=x:2,y,x Gres=gpu:a:2,gpu:b:1";
    let cases = [
        (["${User}/${Account}/${AskedAccount}"], "alice/m1/none"),
        (["${Features}"], "a&b"),
        (["${cores[Partition]} ${cores[Qos]} ${max-time[Partition]}"], "32 none 4:00:00"),
        (["${Licenses[x]} ${Licenses[z]} ${Gres[gpu]} ${Gres[gpu:a]}"], "3 0 3 2"),
        (["${1 + 2 * 3} ${(1 + 2) * 3} ${10 - 2 - 3} ${10-2} ${10-2*3} ${Nodes*2-1}"], "7 9 5 8 4 13"),
        (["${Nodes / 2} ${-Nodes / 2} ${min(Nodes, 9, 3)} ${max(Nodes, 3)}"], "3 -4 3 7"),
        (["${min(TimeLimit, 4h)} ${max(TimeLimit, 4h)} ${TimeLimit - 1}"], "240 unlimited none"),
        (["${Memory / 2G} ${cores[Partition] * ${Nodes + 1}}"], "4 256"),
        (["${Nodes / 0} ${Nodes * 9223372036854775806} ${Nice + 1}"], "none none none"),
        (["$${User} $ {}"], "${User} $ {}"),
    ];
    check(&cases, |[message]| {
        decide(&rule(&format!("Apply: {{Warn: '{message}'}}")), &submission(job)).messages.concat()
    });
}

#[test]
fn a_result_is_read_as_the_fields_kind() {
    check_rules(&[
        ("Apply: {ExecutionTimeLimit: '${max-time[Partition]}'}", "", "TimeLimit=240"),
        ("Apply: {ExecutionMemory: '${Cpus * 2}G'}", "Tasks=2", "Memory=4096"),
        ("Apply: {ExecutionMemory: '${Cpus * 2G}'}", "Tasks=2", "Memory=4096"),
        ("Apply: {ExecutionCpusPerTask: '${Memory / 4G}'}", "Memory=8G", "CpusPerTask=2"),
        ("Apply: {ExecutionTasks: '${Comment}'}", "Comment=12", "Tasks=12"),
    ]);
}

#[test]
fn days_and_hours_are_a_time_inside_an_expression_too() {
    check_criteria(&[
        ("Holds: TimeLimit <= 2-0", &["TimeLimit=2880"], &["TimeLimit=2881"]),
        ("Holds: 'TimeLimit == 1-12:00:00 + 1'", &["TimeLimit=2161"], &[]),
        ("MaxTimeLimit: '${min(2-0, 3d)}'", &["TimeLimit=2880"], &["TimeLimit=2881"]),
        ("Holds: TimeLimit <= 60 - 5", &["TimeLimit=55"], &["TimeLimit=56"]),
    ]);
}

#[test]
fn holds_compares_numbers_and_texts() {
    check_criteria(&[
        ("Holds: 'Licenses[a] <= 1'", &["", "Licenses=a"], &["Licenses=a,a"]),
        ("Holds: Nodes < 2", &["Nodes=1"], &["Nodes=2"]),
        ("Holds: Nodes > 2", &["Nodes=3"], &["Nodes=2"]),
        ("Holds: Nodes >= 2", &["Nodes=2"], &["Nodes=1"]),
        ("Holds: Cpus == 14 * Gpus", &["Gres=gpu:2 Tasks=28 Nodes=1 NodesUpTo=1"], &["Gres=gpu:2"]),
        ("Holds: Name != User", &["Name=bob"], &["Name=alice", ""]),
        ("Holds: 'Account == \"M1\"'", &[""], &["Account=m2"]),
        ("Holds: Memory >= 4G", &["Memory=all"], &["Memory=1G", ""]),
        ("Holds: CpuPerNodeFraction <= 0.5", &["CpusPerTask=32"], &["CpusPerTask=33"]),
    ]);
}

#[test]
fn what_has_no_value_fails_a_test_and_refuses_in_an_action() {
    check_criteria(&[
        ("MaxNodes: '${Nice}'", &["Nice=1"], &[""]),
        ("MaxMemory: '${cores[Qos]}'", &[], &[""]),
        ("Comment: '${Name}'", &[], &[""]),
    ]);
    check_rules(&[
        ("Apply: {ExecutionName: 'x${Comment}'}", "", "refused"),
        ("Apply: {CapNodes: '${cores[Qos]}'}", "", "refused"),
        ("Apply: {ExecutionTimeLimit: '${Gpus * 60}'}", "", "refused"),
        ("Apply: {ExecutionMemory: '${Gpus * 1G}'}", "", "refused"),
        ("Apply: {ExecutionCpusPerTask: '${Nodes}'}", "Nodes=70000", "refused"),
        ("Apply: {AddNodeList: '${Comment}'}", "NodeList=a Comment=n[", "refused"),
    ]);
}

#[test]
fn a_capture_is_of_the_last_pattern_that_held() {
    let name = "NameRegexMatch: '^(%a+)_(%d+)'";
    let comment = "CommentRegexMatch: '(%a+)'";
    let cases = [
        (format!("MatchingCriteria: {{{name}}}, Apply: {{Warn: '${{2}} ${{1}} ${{0}}'}}"), "4 gpu gpu_4"),
        (format!("MatchingCriteria: {{{name}, {comment}}}, Apply: {{Warn: '${{1}}'}}"), "hello"),
        (
            format!("MatchingCriteria: [{{{comment}, Nodes: 9}}, {{{name}}}], Apply: {{Warn: '${{1}}'}}"),
            "gpu",
        ),
        (
            format!("MatchingCriteria: {{{name}, Not: {{{comment}, Nodes: 9}}}}, Apply: {{Warn: '${{1}}'}}"),
            "gpu",
        ),
        (format!("MatchingCriteria: {{{name}}}, Apply: {{ExecutionName: x, Warn: '${{1}}'}}"), "gpu"),
        (
            format!(
                "MatchingCriteria: {{{name}}}, Requirements: {{RequireQosRegexMatch: '(z)', Message: '${{1}}'}}"
            ),
            "gpu",
        ),
        (
            format!(
                "MatchingCriteria: {{{name}}}, Requirements: {{RequireAnyOf: {{Qos: z}}, Message: '${{1}}'}}"
            ),
            "gpu",
        ),
        (
            format!(
                "MatchingCriteria: {{{name}}}, Apply: {{Warn: '${{cores[1]}} ${{cores[${{1}}] * ${{2}}}}'}}"
            ),
            "64 256",
        ),
        ("MatchingCriteria: {FeaturesRegexMatch: '^tmp(%d+)'}, Apply: {Warn: '${1}'}".to_owned(), "07"),
    ];
    let cases: Vec<_> = cases.iter().map(|(body, expected)| ([body.as_str()], *expected)).collect();
    let input = submission("Name=gpu_4x Comment=hello Features=a&tmp07");
    check(&cases, |[body]| decide(&rule(body), &input).messages.concat());
}
