//! A job_submit.lua as the policy: under each verb, with the files that it names, and through a reload.

mod replay;
mod rule;
mod search;

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::product::{Folder, Ran, built, command};

/// A script that runs `body` for each submission. The body is its second line.
fn script(body: &str) -> String {
    format!(
        "function slurm_job_submit(job_desc, part_list, uid)\n{body}\nend\n\
         function slurm_job_modify(job_desc, job_rec, part_list, uid) return 0 end\n"
    )
}

fn site(body: &str) -> Folder {
    Folder::with(&[("etc/job_submit.lua", &script(body))])
}

fn run(folder: &Folder, verb: &str, words: &str) -> Ran {
    folder.jobweir(&format!("{verb} --policy etc/job_submit.lua {words}"))
}

fn step(folder: &Folder, words: &str) -> Value {
    run(folder, "explain", &format!("--format json {words}")).json()["steps"]
        .as_array()
        .unwrap()
        .last()
        .unwrap()
        .clone()
}

#[test]
fn without_lua_a_script_says_what_is_missing() {
    let folder = site("");
    let mut check = command(built("jobweir"));
    check.args(["check", "--policy", "etc/job_submit.lua"]).current_dir(folder.path());
    let ran = Ran::of(check.env("JOBWEIR_LUA_DIR", "nowhere"));
    assert!(ran.status == 1 && ran.stderr.contains("needs `nowhere/lua-5.1.wasm`"), "{ran:?}");
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn explain_tells_fields_other_members_and_the_number_returned() {
    let folder = site(
        "job_desc.qos = 'low'; job_desc.mail_type = 4; job_desc.max_cpus = 9; job_desc.environment.SITE = 'pond'
         job_desc.name = job_desc.name
         if job_desc.comment then slurm.log_user('no') return 4711 end",
    );
    let accepted = step(&folder, "-- sbatch");
    assert_eq!(
        accepted["changes"],
        json!([
            {"field": "Qos", "from": null, "to": "low", "by": "job_submit.lua"},
            {"field": "MailType", "from": null, "to": "fail", "by": "job_submit.lua"},
        ])
    );
    assert_eq!(accepted["members"], json!({"environment.SITE": "pond", "max_cpus": 9}));
    let refused = step(&folder, "-- sbatch --comment=x");
    assert_eq!([&refused["returned"], &refused["messages"]], [&json!(4711), &json!(["no"])]);
    assert_eq!([&refused["job"]["Qos"], &refused["members"]], [&Value::Null, &json!({})]);
    let updated = step(&folder, "--update TimeLimit=5 -- sbatch");
    assert_eq!([&updated["job"]["Qos"], &updated["job"]["TimeLimit"]], [&json!("low"), &json!(5)]);
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn check_points_at_the_line_in_the_script_or_its_module() {
    let folder = site("local users = job_desc.qos == 'a' and io.popen('getent passwd') -- os.execute");
    let ran = run(&folder, "check", "");
    assert!(ran.status == 0 && ran.stdout.contains("1 warning"), "{ran:?}");
    assert!(ran.stderr.contains("`io.popen` fails here") && ran.stderr.contains("etc/job_submit.lua:2:42"));

    folder.write("etc/lib/rules.lua", "\n\n  local = 1\n");
    for (source, place) in [
        (script("if then"), "etc/job_submit.lua:2:1"),
        (script("") + "require 'lib.rules'", "etc/lib/rules.lua:3:3"),
        (script("") + "-- jobweir: Lua 6", "etc/job_submit.lua:5:1"),
        (String::new(), "etc/job_submit.lua"),
    ] {
        folder.write("etc/job_submit.lua", source);
        let ran = run(&folder, "check", "");
        assert!(ran.status == 1 && ran.stderr.contains(place), "{place}: {ran:?}");
    }
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn check_warns_of_a_module_that_only_a_job_would_miss() {
    let folder = site("require 'string'; require('lib.here'); require('lib.' .. uid); require 'posix'");
    folder.write("etc/lib/here.lua", "");
    let ran = run(&folder, "check", "");
    assert!(ran.stdout.contains("1 warning") && ran.stderr.contains("module `posix` is not in"), "{ran:?}");
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn syntax_that_only_a_later_lua_has_gets_that_lua() {
    assert_eq!(
        step(&site("job_desc.comment = _VERSION .. 7 // 2"), "-- sbatch")["job"]["Comment"],
        "Lua 5.43"
    );
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn the_top_level_is_tried_with_the_name_of_the_cluster() {
    let folder = Folder::with(&[("cluster.yaml", "version: 1\nname: pond")]);
    folder.write("etc/job_submit.lua", script("") + "assert(slurm.CLUSTER_NAME == 'pond')");
    assert_eq!(run(&folder, "check", "").status, 1);
    assert_eq!(run(&folder, "explain", "--cluster cluster.yaml -- sbatch").status, 0);
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn a_script_is_read_however_it_was_saved() {
    let text = script("job_desc.comment = 'seen'").replace('\n', "\r\n");
    let saved = [b"\xef\xbb\xbf-- caf\xe9\r\n", text.as_bytes()].concat();
    let folder = Folder::with(&[]);
    for name in ["JOB_SUBMIT.LUA", "job_submit.lua.2024-01-31"] {
        folder.write(name, &saved);
        let ran = folder.jobweir(&format!("explain --policy {name} --format json -- sbatch"));
        assert_eq!(ran.json()["steps"][0]["job"]["Comment"], "seen", "{name}");
    }
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn only_named_files_in_the_folder_are_granted_and_never_a_secret() {
    let folder = site(
        "local named = {'/etc/slurm/a.txt', '/etc/slurm/', 'users/%s', 'lib.b', '../outside.txt', 'link.txt',
                        'away/', 'slurmdbd.conf', '/etc/slurm/jwt.key'} -- 'unnamed.txt'
         slurm.log_user('%s', io.open(job_desc.comment) and 'open' or 'shut')",
    );
    let files = ["a.txt", "users/bob", "users/bob.key", "c.txt", "unnamed.txt", "slurmdbd.conf", "jwt.key"];
    files.iter().chain(&["../outside.txt"]).for_each(|name| folder.write(&format!("etc/{name}"), "x"));
    folder.write("etc/lib/b.lua", "return 'c.txt'");
    symlink("../outside.txt", folder.path().join("etc/link.txt")).unwrap();
    symlink("..", folder.path().join("etc/away")).unwrap();

    let ran = run(&folder, "check", "");
    let granted: Vec<_> =
        ran.stdout.lines().filter_map(|line| line.strip_prefix("the script may open ")).collect();
    assert_eq!(granted, ["a.txt", "c.txt", "lib/b.lua", "users/bob"], "{ran:?}");
    for denied in ["link.txt", "away", "slurmdbd.conf", "jwt.key"] {
        assert!(ran.stderr.contains(&format!("the script cannot open `{denied}`")), "{denied}: {ran:?}");
    }
    let outside = folder.path().join("outside.txt");
    for (path, expected) in [("/etc/slurm/users/bob", "open"), (outside.to_str().unwrap(), "shut")] {
        assert_eq!(step(&folder, &format!("-- sbatch --comment={path}"))["messages"], json!([expected]));
    }
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn verbs_that_reason_about_rules_say_that_they_cannot() {
    let folder = site("");
    for words in ["prove --policy etc/job_submit.lua", "test --require-coverage --policy etc/job_submit.lua"]
    {
        let ran = folder.jobweir(words);
        assert!(ran.status == 2 && ran.stderr.contains("Lua script"), "{words}: {ran:?}");
    }
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn check_refuses_only_a_script_that_can_do_nothing_but_fail() {
    for (body, status) in [
        ("require 'no_such_module'", 1),
        ("return nosuch.member", 1),
        ("error('broken')", 1),
        ("local name = job_desc.name nosuch(name)", 1),
        ("if not job_desc.partition then error('name one') end", 0),
        ("if not job_desc.work_dir:find('^/home') then error('submit from /home') end", 0),
        ("local limits = {} local most = limits[uid].nodes", 0),
    ] {
        let ran = run(&site(body), "check", "");
        assert_eq!(ran.status, status, "{body}: {ran:?}");
        assert_eq!(ran.stderr.contains("fails on every job"), status == 1, "{body}: {ran:?}");
    }
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn a_fault_passes_only_a_test_that_asks_for_one() {
    let folder = site("if job_desc.partition == 'closed' then error('broken') end");
    for (line, expected, status) in [
        ("-p closed", "Refused: true", 1),
        ("-p closed", "Fault: true", 0),
        ("-p closed", "Fault: broken", 0),
        ("-p closed", "Fault: other", 1),
        ("-p open", "Fault: true", 1),
    ] {
        folder.write("etc/tests.yaml", format!("tests: [{{Submit: sbatch {line}, Expect: {{{expected}}}}}]"));
        let ran = run(&folder, "test", "");
        assert_eq!(ran.status, status, "{line} {expected}: {ran:?}");
    }
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn check_names_a_file_and_a_member_that_the_script_will_not_get() {
    for (body, expected) in [
        ("local file = io.open('/opt/site/users.txt')", "will not get `/opt/site/users.txt`"),
        (
            "local path = '/opt/site/users.txt' local file = io.open(path)",
            "will not get `/opt/site/users.txt`",
        ),
        (
            "local top = '/opt/site' local path = top .. '/a.conf' io.open(path)",
            "will not get `/opt/site/a.conf`",
        ),
        ("local function has(path) return io.open(path) end has('/opt/a.txt')", "will not get `/opt/a.txt`"),
        ("local file = io.open('/var/log/jobs.log', 'a')", "`/var/log/jobs.log` is not written"),
        ("local time = job_desc.timelimit", "no member `job_desc.timelimit`"),
    ] {
        let ran = run(&site(body), "check", "");
        assert!(ran.stderr.contains(expected) && ran.stdout.contains(" 1 warning"), "{body}: {ran:?}");
    }
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn a_file_whose_path_is_joined_from_constants_is_granted() {
    let folder =
        site("local top = '/etc/slurm' job_desc.comment = io.open(top .. '/' .. 'a.conf'):read('*l')");
    folder.write("etc/a.conf", "read");
    assert_eq!(step(&folder, "-- sbatch")["job"]["Comment"], "read");
    assert!(run(&folder, "check", "").stdout.contains("0 warnings"));
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn explain_names_the_members_that_it_made_up() {
    let folder = site("job_desc.comment = job_desc.group_id .. ' ' .. job_desc.min_nodes");
    assert_eq!(step(&folder, "-- sbatch -N 2")["made_up"], json!(["job_desc.group_id"]));
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn every_line_of_a_job_script_of_4_mb_can_be_matched() {
    let folder = site(
        "local found = 0
         for line in job_desc.script:gmatch('[^\\n]+') do
             if line:match('^%s*module%s+load%s+(%S+)') or line:lower():find('mpirun.*%-np') then found = found + 1 end
         end
         job_desc.comment = found",
    );
    let lines = "module load gcc/13.2\nsrun --ntasks=1 ./simulate --input case-0001.dat &\n".repeat(57_000);
    assert!(lines.len() > 4_000_000);
    folder.write("job.sh", format!("#!/bin/sh\n{lines}"));
    assert_eq!(step(&folder, "-- sbatch job.sh")["job"]["Comment"], "57000");
}
