//! What a user reads when a job is refused.

use jobweir_policy::{Field, decide};

use crate::site::{Queued, check, policy, rule, submission};

#[test]
fn a_refusal_names_the_rule_the_limit_the_value_and_the_option() {
    let cases = [
        (
            ["RequireMaxNodes: 4", "Nodes=5 NodesUpTo=5"],
            "allows at most 4 nodes; you asked for 5\nlower --nodes",
        ),
        (["RequireMinGpus: 1", ""], "needs at least 1 GPU; you asked for none\nadd --gres or --gpus"),
        (
            ["RequireMaxTimeLimit: 30", ""],
            "allows a time limit of at most 0:30:00; you gave none, which counts as 1:00:00\nadd --time",
        ),
        (
            ["RequireMaxMemory: 4G", "Memory=all"],
            "allows at most 4G of memory per node; you asked for all\nlower --mem",
        ),
        (
            ["RequireMaxCpuPerNodeFraction: 0.5", "CpusPerTask=36"],
            "allows at most 32 CPUs per node (half a haswell node); you asked for 36\nlower --cpus-per-task or --ntasks-per-node",
        ),
        (["RequireAccountSpecified: true", ""], "needs the account to be given\nadd --account"),
        (
            ["RequireQos: None", "Qos=a"],
            "does not let a job choose the QOS; you asked for `a`\nleave out --qos",
        ),
        (["RequireQos: [a, b]", "Qos=c"], "needs the QOS to be `a` or `b`; you asked for `c`\nchange --qos"),
        (["RequireExclusive: false", "Exclusive=true"], "does not allow whole nodes\nleave out --exclusive"),
        (
            ["RequireMaxNameLength: 2", "Name=abc"],
            "needs the job name to have at most 2 characters; yours has 3\nchange --job-name",
        ),
        (
            ["RequireMaxNodes: '${Nice}'", "Nodes=2"],
            "cannot work out its limit on the nodes for this job; you asked for 2\ncheck --nodes",
        ),
        (
            ["RequireHolds: Cpus == 14 * Gpus", "Gres=gpu"],
            "needs the CPUs to be 14 times the GPUs; for this job, those are 1 and 14",
        ),
        (["RequireNot: {Name: '${User}'}", "Name=alice"], "does not take a job with `Name: ${User}`"),
        (["RequireAnyOf: [{Qos: a}, {Nodes: 2}]", ""], "needs a job with `Qos: a` or `Nodes: 2`"),
        (["RequireScriptRegexMatch: x", "Script=secret"], "needs the batch script to match `x`"),
    ];
    check(&cases, |[test, job]| {
        let message = decide(&rule(&format!("Requirements: {{{test}}}")), &submission(job)).messages.concat();
        message.strip_prefix("rule `r` ").unwrap().to_owned()
    });
}

#[test]
fn an_update_is_told_scontrols_key() {
    let message = Queued::submit(&rule("Requirements: {RequireMaxNodes: 4}"), "").update("Nodes=5").messages;
    assert_eq!(message, ["rule `r` allows at most 4 nodes; you asked for 5\nlower NumNodes="]);
}

#[test]
fn a_site_can_give_its_own_message_and_code() {
    let policy = rule(
        "Requirements: [{RequireMaxNodes: 4}, {RequireQos: a, Message: 'not ${Qos}', Code: ESLURM_DISABLED}]",
    );
    assert_eq!(decide(&policy, &submission("Nodes=5")).refusal.unwrap().code, "ESLURM_INVALID_NODE_COUNT");
    let decision = decide(&policy, &submission(""));
    assert_eq!(
        (decision.messages.concat().as_str(), decision.refusal.unwrap().code),
        ("not normal", "ESLURM_DISABLED")
    );
}

#[test]
fn a_job_without_a_queue_is_told_of_the_nearest() {
    let policy = policy(
        "queues: {debug: {MatchingCriteria: {Qos: debug}}, regular: {MatchingCriteria: {Qos: regular, MaxNodes: 9}}}",
    );
    let cases = [
        (
            ["Qos=regulr"],
            "queue `regular` needs the QOS to be `regular`; you asked for `regulr`\nchange --qos",
        ),
        (["Qos=regular Nodes=10"], "queue `regular` allows at most 9 nodes; you asked for 10\nlower --nodes"),
    ];
    check(&cases, |[job]| {
        decide(&policy, &submission(job))
            .messages
            .concat()
            .replace("no queue takes this job\nthe nearest: ", "")
    });
}

#[test]
fn an_action_without_a_value_names_its_rule() {
    let decision = decide(&rule("Apply: {ExecutionName: '${Comment}'}"), &submission(""));
    assert_eq!(
        decision.messages,
        ["rule `r` cannot apply `ExecutionName: ${Comment}`: that has no usable value for this job"]
    );
}

#[test]
fn a_users_text_is_quoted_on_one_line_and_cut_short() {
    let mut input = submission("");
    input.request.set(Field::Qos, format!("a,b\n{}", "c".repeat(5000)));
    for sections in
        ["queues: {q: {MatchingCriteria: {Qos: a}}}", "preprocess: {Requirements: {RequireQos: a}}"]
    {
        let message = decide(&policy(sections), &input).messages.concat();
        assert!(message.len() < 300 && message.lines().count() == 2, "{message}");
    }
    input.request.set(Field::Name, "é".repeat(100_000));
    assert_eq!(decide(&rule("Apply: {Reject: '${Name}'}"), &input).messages[0].chars().count(), 8193);
}

#[test]
fn a_value_that_the_policy_wrote_is_not_put_down_to_the_user() {
    let site = policy("defaults: {Nodes: 8}\npostprocess: [{Label: r, Requirements: {RequireMaxNodes: 4}}]");
    let messages = decide(&site, &submission("")).messages;
    assert_eq!(messages, ["rule `r` allows at most 4 nodes; the policy made it 8\nlower --nodes"]);
}
