//! `Apply: {Lua: FILE}`: a script as one rule of a policy in YAML.

use serde_json::{Value, json};

use crate::product::Folder;

/// It sends long jobs to `long`, and tells what it saw.
const SCRIPT: &str = "
local function route(job_desc)
    slurm.log_user('saw %s %s', job_desc.account, job_desc.qos)
    if job_desc.name == 'no' then return slurm.ESLURM_INVALID_QOS end
    if job_desc.name == 'broken' then error('broken') end
    if job_desc.time_limit ~= slurm.NO_VAL then job_desc.qos = job_desc.time_limit > 60 and 'long' or 'short' end
    job_desc.contiguous = 1
    return slurm.SUCCESS
end
slurm_job_submit, slurm_job_modify = route, route
";

const POLICY: &str = "
preprocess:
  - {Label: named-qos, Requirements: {RequireAskedQosSpecified: false}}
  - {Label: account, Apply: {DefaultAccount: lab}}
  - {Label: rest, Apply: {Lua: rest.lua}}
postprocess:
  - {Label: long-is-small, MatchingCriteria: {Qos: long}, Requirements: {RequireMaxNodes: 2}}
invariants:
  - {Label: after, MatchingCriteria: {Qos: long}, Requirements: {RequireMaxNodes: 2}}
  - {Label: before, Requirements: {RequireAccountSpecified: true}}
";

fn site(policy: &str) -> Folder {
    Folder::with(&[("policy.yaml", policy), ("rest.lua", SCRIPT)])
}

fn last(folder: &Folder, words: &str) -> Value {
    let ran = folder.jobweir(&format!("explain --format json {words}"));
    ran.json()["steps"].as_array().unwrap().last().unwrap().clone()
}

/// The rule that a refusal's message names.
fn refuser(step: &Value) -> &str {
    step["messages"][0].as_str().unwrap().split('`').nth(1).unwrap_or_default()
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn it_sees_earlier_writes_and_later_rules_judge_its_own() {
    let folder = site(POLICY);
    let step = last(&folder, "-- sbatch -N 2 -t 90");
    assert_eq!(step["messages"], json!(["saw lab nil"]));
    let change = json!({"field": "Qos", "from": null, "to": "long", "by": "rest"});
    assert!(step["changes"].as_array().unwrap().contains(&change), "{step:#}");
    assert_eq!(refuser(&last(&folder, "-- sbatch -N 3 -t 90")), "long-is-small");
    assert_eq!(last(&folder, "-- sbatch -J no")["verdict"], "reject");
    assert!(
        last(&folder, "-- sbatch -J broken")["messages"][0].as_str().unwrap().contains("rest.lua:5: broken")
    );
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn its_writes_last_through_updates_and_never_count_as_the_users() {
    let folder = site(POLICY);
    let after = |updates: &str| {
        let step = last(&folder, &format!("{updates} -- sbatch -N 2 -t 90"));
        if step["verdict"] == "accept" { step["job"]["Qos"].clone() } else { refuser(&step).into() }
    };
    assert_eq!(after("--update Comment=a --update Comment=b"), "long");
    assert_eq!(after("--update Comment=a --update NumNodes=3"), "long-is-small");
    assert_eq!(after("--update TimeLimit=30 --update NumNodes=3"), "short");
    assert_eq!(after("--update QOS=other"), "named-qos");
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn it_runs_only_where_its_rule_matches_and_a_trial_only_warns() {
    let folder =
        site("preprocess: [{MatchingCriteria: {MinNodes: 2}, Enforce: warn, Apply: {Lua: rest.lua}}]");
    assert_eq!(last(&folder, "-- sbatch -N 1 -t 90")["job"]["Qos"], Value::Null);
    let step = last(&folder, "-- sbatch -N 2 -J no");
    assert!(step["verdict"] == "accept" && step["messages"].to_string().contains("saw"), "{step:#}");
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn only_what_later_rules_enforce_is_proved() {
    let ran = site(POLICY).jobweir("prove --property invariant");
    assert!(ran.stdout.contains("proved   invariant: after"), "{ran:?}");
    assert!(ran.stdout.contains("unknown  invariant: before"), "{ran:?}");
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn check_points_into_the_script_or_at_the_rule() {
    let folder = site(POLICY);
    assert_eq!(folder.jobweir("check").status, 0);
    folder.write("rest.lua", "\nfunction (");
    let ran = folder.jobweir("check");
    assert!(ran.status == 1 && ran.stderr.contains("rest.lua:2"), "{ran:?}");
    let ran = site(&POLICY.replace("rest.lua", "absent.lua")).jobweir("check");
    assert!(ran.status == 1 && ran.stderr.contains("policy.yaml:5"), "{ran:?}");
}

/// A policy whose `rest.lua` runs these bodies.
fn with_script(policy: &str, submit: &str, modify: &str) -> Folder {
    let script = format!(
        "function slurm_job_submit(job) {submit} return 0 end function slurm_job_modify(job) {modify} return 0 end"
    );
    Folder::with(&[("policy.yaml", policy), ("rest.lua", &script)])
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn what_it_once_wrote_gives_way_when_an_earlier_rule_changes_the_field() {
    let policy = "
queues:
  small: {MatchingCriteria: {MaxNodes: 4}, Apply: {ExecutionQos: debug}, EvaluationPriority: 1}
  large: {Apply: {ExecutionQos: regular}}
postprocess: [{Apply: {Lua: rest.lua}}]";
    let append = "if job.qos then job.qos = job.qos .. '_cpu' end";
    let folder = with_script(policy, append, append);
    for (updates, qos) in
        [("--update NumNodes=2", "debug_cpu"), ("--update NumNodes=100 --update Comment=a", "regular_cpu")]
    {
        assert_eq!(last(&folder, &format!("{updates} -- sbatch -N 1"))["job"]["Qos"], qos);
    }
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn a_second_run_does_not_undo_the_rules_between() {
    let policy =
        "preprocess: [{Apply: {Lua: rest.lua}}, {Apply: {CapTimeLimit: 60}}, {Apply: {Lua: rest.lua}}]";
    let folder = with_script(policy, "if job.time_limit == slurm.NO_VAL then job.time_limit = 9999 end", "");
    for updates in ["", "--update Comment=a"] {
        assert_eq!(last(&folder, &format!("{updates} -- sbatch"))["job"]["TimeLimit"], 60);
    }
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn a_hold_hides_nothing_from_it_and_its_own_hold_is_not_the_users() {
    let policy = "preprocess: [{Apply: {Lua: rest.lua}}]";
    let folder = with_script(policy, "", "if job.mail_type ~= slurm.NO_VAL16 then return slurm.ERROR end");
    assert_eq!(last(&folder, "--update 'Priority=0 MailType=ALL' -- sbatch")["verdict"], "reject");
    assert_eq!(last(&folder, "--update hold --update release -- sbatch")["verdict"], "accept");
    let folder = with_script(policy, "job.priority = 0", "");
    for line in ["sbatch", "sbatch --hold"] {
        assert_eq!(last(&folder, &format!("--update release -- {line}"))["verdict"], "reject", "{line}");
        assert_eq!(last(&folder, &format!("--update release --actor root -- {line}"))["verdict"], "accept");
    }
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn later_rules_read_its_variables_and_its_batch_script() {
    for (test, write) in [
        ("'Env[MODE]': bad", "job.environment.MODE = 'bad'"),
        ("ScriptRegexMatch: bad", "job.script = '#!/bad'"),
    ] {
        let rules = format!("[{{Apply: {{Lua: rest.lua}}}}, {{Requirements: {{RequireNot: {{{test}}}}}}}]");
        for (submit, verdict) in [(write, "reject"), ("", "accept")] {
            let folder = with_script(&format!("preprocess: {rules}"), submit, "");
            folder.write("job.sh", "#!/bin/sh\n");
            assert_eq!(last(&folder, "-- sbatch job.sh")["verdict"], verdict, "{test}");
        }
    }
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn it_does_not_see_a_job_that_an_earlier_rule_refuses() {
    let script = "seen = 0
        function slurm_job_submit() seen = seen + 1; slurm.log_user('seen %d', seen); return slurm.SUCCESS end
        slurm_job_modify = slurm_job_submit";
    let policy = "preprocess: [{Label: limits, Requirements: {RequireCommentSpecified: false, RequireMaxNice: 1}}, {Apply: {Lua: a.lua}}]";
    let folder = Folder::with(&[("policy.yaml", policy), ("a.lua", script)]);
    let ran = folder.jobweir("explain --update Comment=a --update Nice=1 -- sbatch");
    assert!(ran.stdout.contains("seen 2") && !ran.stdout.contains("seen 3"), "{ran:?}");
}
