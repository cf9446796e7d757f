//! No policy and no job can take the controller's stack or its time.

use jobweir_policy::yaml::LARGEST_FILE;
use jobweir_policy::{Field, Input, Policy, decide, explain};

use crate::site::{Queued, check, outcome, policy, rule, submission};

fn first_mistake(text: &str) -> String {
    Policy::from_yaml(text).unwrap_err().iter().next().unwrap().message.clone()
}

fn repeated(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(",")
}

fn rules(count: usize, body: impl Fn(usize) -> String) -> Policy {
    policy(&format!("preprocess: [{}]", repeated(count, |index| format!("{{{}}}", body(index)))))
}

fn on_many_partitions() -> Input {
    submission(&format!("Partition={}", repeated(500, |index| format!("p{index}"))))
}

#[test]
fn a_file_past_a_limit_is_refused() {
    let bomb: String = (1..30).map(|n| format!("x-{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    let chain: String = (1..60).map(|n| format!("x-{n}: &a{n} [*a{}]\n", n - 1)).collect();
    let requirement = |test: String| format!("preprocess: {{Requirements: [{test}]}}");
    let sum = |term: &str| requirement(format!("RequireHolds: '{term} > 1'"));
    let cases = [
        ("#".repeat(LARGEST_FILE + 1), "the file is larger than 32 MiB"),
        (format!("x-a:\n{}b", "- ".repeat(100_000)), "values are nested more than 48 deep"),
        (format!("x-0: &a0 [a]\n{chain}"), "values are nested more than 48 deep"),
        (format!("x-0: &a0 [a]\n{bomb}"), "aliases expand to more than 1000000 values"),
        ("x-a: &a [*a]".to_owned(), "an alias stands inside its own anchor"),
        (
            requirement("RequireNodeList: 'n[1-999999999]'".into()),
            "`n[1-999999999]` names more than 100000 hosts",
        ),
        (
            requirement(format!("RequireNodeList: 'n[1-99999]{}'", "[1]".repeat(20))),
            "the policy's tests name more than 1000000 hosts in all",
        ),
        (
            requirement(format!("RequireQosGlob: '[{}'", "A".repeat(100_000))),
            "the pattern is longer than 1024 bytes",
        ),
        (sum(&"(".repeat(100_000)), "the expression has more than 128 parts"),
        (sum(&"${".repeat(100_000)), "the expression has more than 128 parts"),
        (sum(&format!("t[{}1]", "1+".repeat(200))), "the expression has more than 128 parts"),
        (
            requirement(repeated(300, |n| format!("RequireNameRegexMatch: '({n})'"))),
            "this rule's tests and values stand more than 256 deep on each other",
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(first_mistake(&text), expected);
    }
}

#[test]
fn the_deepest_policies_run_in_half_a_controllers_stack() {
    let patterns = repeated(240, |n| format!("{{RequireNameRegexMatch: '({n})'}}"));
    let formula = format!("Holds: '{}Cpus > 0'", "-".repeat(120));
    let bodies = [
        format!("Enforce: warn, Requirements: [{patterns}], Apply: {{Warn: '${{1}}'}}"),
        format!(
            "Requirements: {{RequireNot: {}{{{formula}}}{}}}",
            "{Nodes: 1, Not: ".repeat(41),
            "}".repeat(41)
        ),
    ];
    // Loading has a thread of its own, with a larger stack.
    let policies = bodies.map(|body| rule(&body));
    let judge =
        move || policies.each_ref().map(|policy| explain(policy, &submission("Name=0")).0.is_accepted());
    let thread = std::thread::Builder::new().stack_size(512 << 10).spawn(judge).unwrap();
    assert_eq!(thread.join().unwrap(), [true, true]);
}

#[test]
fn lists_that_slurm_would_misread_or_that_are_too_long_are_refused() {
    let policy =
        rule("Requirements: {RequireMinGpus: 1, RequireLicenses: [None, a]}, Apply: {AddExcludeNodes: m1}");
    let pairs = format!("Partition={0} Qos={0}", repeated(30, |index| format!("p{index}")));
    let features = format!("Gres=gpu Features={}", "a&".repeat(6000));
    let cases = [
        (["NodeList=n[1-999999999]"], "--nodelist names more than 100000 hosts"),
        (["NodeList=n[1-"], "--nodelist is not a host list"),
        (["Gres=gpu ExcludeNodes=n[1-100000]"], "--exclude names more than 100000 hosts"),
        (["Gres=gpu:16384p"], "--gres has a count that Slurm cannot hold"),
        (["Gres=gpu:-18446744073709551612"], "--gres has a count that Slurm cannot hold"),
        (["Licenses=a:4294967296"], "--licenses has a count that Slurm cannot hold"),
        ([&pairs], "the job lists more than 512 pairs of partition and QOS"),
        ([&features], "the job's options are longer than 10000 bytes in all"),
    ];
    check(&cases, |[job]| decide(&policy, &submission(job)).messages.concat());
}

#[test]
fn a_long_text_is_searched_once_however_many_partitions_are_listed() {
    let policy = rules(10, |n| {
        format!("Requirements: {{RequireNot: {{ScriptRegexMatch: word{n}}}, RequireMinNodes: 9}}")
    });
    let mut input = on_many_partitions();
    input.request.set(Field::Script, "echo\n".repeat(200_000));
    input.request.set(Field::NodeList, "a[1-6000],b[1-6000]");
    assert_eq!(outcome(&decide(&policy, &input)), "");
}

#[test]
fn a_job_that_would_take_too_much_work_is_refused_alike_by_decide_and_explain() {
    let mut input = on_many_partitions();
    input.request.set(Field::WorkDir, format!("/{}", "a".repeat(1 << 20)));
    input.request.set(Field::Comment, "a&".repeat(1 << 19));
    for body in [
        "MatchingCriteria: {WorkDirUnder: /b}, Apply: {Reject: no}",
        "Enforce: warn, Requirements: {RequireNot: {WorkDirUnder: /b}}",
        "Apply: {AddFeatures: '${Comment}'}",
    ] {
        let decision = decide(&rule(body), &input);
        assert!(decision.messages[0].starts_with("this job is too large for the policy to judge"), "{body}");
        assert_eq!(explain(&rule(body), &input).0, decision);
    }
}

#[test]
fn an_update_too_large_to_compare_is_not_taken_for_untouched() {
    let policy = rule("Requirements: {RequireExcludeNodesSpecified: false}");
    let update = format!("ExcludeNodes=n[1-99999]{}", "[1]".repeat(20));
    assert_eq!(Queued::submit(&policy, "").writes(&update), "refused");
}

#[test]
fn a_long_list_beside_many_queues_is_not_indexed_again_for_each() {
    let users = repeated(3000, |n| format!("u{n}"));
    let lists = repeated(5, |n| format!("v{n}: {{MatchingCriteria: {{User: [{users}], Nodes: 1{n}}}}}"));
    let accounts = repeated(5000, |n| format!("q{n}: {{MatchingCriteria: {{Account: a{n}}}}}"));
    let policy = policy(&format!("queues: {{{lists}, {accounts}}}"));
    for (user, job, queue) in [
        ("alice", "Account=a0", "q0"),
        ("alice", "Account=a4999", "q4999"),
        ("u7", "Account=a4999 Nodes=13", "v3"),
    ] {
        let mut input = submission(job);
        input.user = user.into();
        assert_eq!(decide(&policy, &input).queue.as_deref(), Some(queue));
    }
}

#[test]
fn the_search_for_the_nearest_queue_gives_up_at_the_limit_of_work() {
    let given = "a".repeat(120);
    let nearest = |length| {
        let queues = [("far", "b".repeat(length)), ("near", format!("{given}a"))]
            .map(|(queue, name)| format!("{queue}: {{MatchingCriteria: {{Name: {name}}}}}"));
        let policy = policy(&format!("queues: {{{}}}", queues.join(", ")));
        decide(&policy, &submission(&format!("Name={given}"))).messages.concat()
    };
    assert!(nearest(10).starts_with("no queue takes this job\nthe nearest: queue `near`"));
    assert!(nearest(200_000).starts_with("no queue takes this job\nthe nearest: queue `far`"));
}
