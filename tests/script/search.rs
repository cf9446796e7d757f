//! `jobweir diff` between a script and its port.

use crate::product::Folder;

const SCRIPT: &str = "
local function judge(job)
    if job.time_limit ~= slurm.NO_VAL and job.time_limit > 2 * 60 then return slurm.ERROR end
    if job.reservation == 'course' then job.qos = 'teaching' end
    return slurm.SUCCESS
end
slurm_job_submit, slurm_job_modify = judge, judge
";

/// Each difference's lines.
fn witnesses(script: &str, port: &str) -> Vec<String> {
    let folder = Folder::with(&[("job_submit.lua", script), ("policy.yaml", port)]);
    let ran = folder.jobweir("diff --format json job_submit.lua policy.yaml");
    let report = ran.json();
    assert!(report["caveat"].as_str().unwrap().contains("not a proof"));
    let results = report["results"].as_array().unwrap();
    assert_eq!(ran.status, i32::from(!results.is_empty()));
    let words = |list: &serde_json::Value| {
        Vec::from_iter(list.as_array().into_iter().flatten().map(|word| word.as_str().unwrap())).join(" ")
    };
    let line = |result: &serde_json::Value| {
        format!("{}; {}", words(&result["witness"]["submit"]), words(&result["witness"]["updates"]))
    };
    results.iter().map(line).collect()
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn a_bound_that_is_off_by_one_and_a_forgotten_rule_get_the_least_lines() {
    let found = witnesses(SCRIPT, "preprocess: [{Requirements: {RequireMaxAskedTimeLimit: 121}}]");
    for expected in
        ["sbatch --time=121 job.sh; ", "sbatch --reservation=course job.sh; ", "sbatch job.sh; TimeLimit=121"]
    {
        assert!(found.iter().any(|line| line == expected), "{expected}: {found:#?}");
    }
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn a_spelling_and_an_update_that_get_round_the_script_are_found() {
    let script = super::script("if (job_desc.gres or ''):match('gpu:[3-9]') then return slurm.ERROR end");
    let found = witnesses(&script, "preprocess: [{Requirements: {RequireMaxGpus: 2}}]");
    for expected in ["sbatch --gpus=", "sbatch job.sh; Gres=gpu:"] {
        assert!(found.iter().any(|line| line.starts_with(expected)), "{expected}: {found:#?}");
    }
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn a_script_does_not_differ_from_itself_as_the_only_rule() {
    assert_eq!(witnesses(SCRIPT, "preprocess: [{Apply: {Lua: job_submit.lua}}]"), [""; 0]);
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn lengths_arguments_and_users_are_tried() {
    for (refuses, requirement) in [
        ("#job_desc.name > 40", "RequireMaxNameLength: 41"),
        ("job_desc.argc > 11", "RequireMaxArgumentCount: 11"),
        ("job_desc.user_name == 'ann' or job_desc.user_name == 'bob'", "RequireNot: {User: ann}"),
    ] {
        let script = super::script(&format!("if job_desc.name and ({refuses}) then return slurm.ERROR end"));
        let found = witnesses(&script, &format!("preprocess: [{{Requirements: {{{requirement}}}}}]"));
        assert!(found.iter().any(|line| line.ends_with("; ")), "{requirement}: {found:#?}");
    }
}
