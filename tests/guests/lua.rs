//! The Lua that runs a job_submit.lua: Slurm's interface, the standard libraries, and the limits on both.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::product::{Folder, Ran};

const VERSIONS: [&str; 2] = ["5.1", "5.4"];

const CLUSTER: &str = "\
version: 1
name: pond
partitions:
  short: {Default: true, MaxTime: 30}
  long: {MaxTime: 2-0}
reservations:
  course: {Start: 0}
users:
  alice: {Uid: 5001, DefaultAccount: lab}
";

/// A folder whose script runs `body` for a submission and for an update.
fn site(version: &str, body: &str) -> Folder {
    let script = format!(
        "function slurm_job_submit(job_desc, part_list, uid) return judge(job_desc, nil, part_list, uid) end
         function slurm_job_modify(...) return judge(...) end
         function judge(job_desc, job_rec, part_list, uid)\n{body}\nend\n-- jobweir: lua {version}\n"
    );
    Folder::with(&[("job_submit.lua", &script), ("cluster.yaml", CLUSTER)])
}

fn explain(folder: &Folder, words: &str) -> Ran {
    folder.jobweir(&format!("explain --policy job_submit.lua --cluster cluster.yaml --user alice {words}"))
}

fn steps(folder: &Folder, words: &str) -> Vec<Value> {
    let ran = explain(folder, &format!("--format json {words}"));
    ran.json()["steps"].as_array().unwrap_or_else(|| panic!("{ran:?}")).clone()
}

fn messages(step: &Value) -> Vec<&str> {
    step["messages"].as_array().unwrap().iter().map(|message| message.as_str().unwrap()).collect()
}

/// Evaluates the expressions in order, during the last step. An error counts as its message.
fn assert_values(version: &str, files: &[(&str, &str)], words: &str, cases: &[(&str, &str)]) {
    let tell = |(expression, _): &(&str, &str)| {
        format!("slurm.log_user('=%s', tostring((select(2, pcall(function() return ({expression}) end)))))\n")
    };
    let folder = site(version, &cases.iter().map(tell).collect::<String>());
    files.iter().for_each(|(name, content)| folder.write(name, content));
    let steps = steps(&folder, words);
    let told = messages(steps.last().unwrap());
    assert_eq!(told.len(), cases.len(), "{told:?}");
    for ((expression, expected), told) in cases.iter().zip(told) {
        let is_right = match expected.strip_prefix("...") {
            Some(part) => told.contains(part),
            None => told[1..] == **expected,
        };
        assert!(is_right, "in Lua {version}, {expression} gave `{told}`, not `{expected}`");
    }
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn objects_have_the_shape_that_slurm_gives_them() {
    let cases = [
        ("_VERSION", "Lua 5.1"),
        ("uid", "5001"),
        ("job_desc.min_nodes", "2"),
        ("job_desc.time_limit == slurm.NO_VAL", "true"),
        ("job_desc.account", "nil"),
        ("job_desc.no_such_member", "nil"),
        ("next(job_desc)", "nil"),
        ("job_desc.argv[1]", "first"),
        ("part_list.short.max_time", "30"),
        ("(function() local n = 0 for _ in pairs(part_list) do n = n + 1 end return n end)()", "2"),
        ("_get_part_rec_field(getmetatable(part_list.long)._part_rec_ptr, 'max_time')", "2880"),
        ("slurm.reservations.absent", "nil"),
        ("slurm.reservations.course.start_time", "0"),
        ("slurm.reservations.course == select(2, next(slurm.reservations))", "true"),
        ("next(slurm.reservations)", "course"),
        ("type(slurm.jobs)", "table"),
        ("slurm.CLUSTER_NAME", "pond"),
        ("slurm.get_qos_priority('none')", "nil"),
        ("(function() job_desc.comment = 7 return type(job_desc.comment) end)()", "string"),
        ("(function() job_desc.time_limit = '90.5' return job_desc.time_limit end)()", "90"),
        ("(function() job_desc.comment = nil end)()", "...string expected, got nil"),
        ("(function() job_desc.environment.A = 'b' return job_desc.environment.A end)()", "b"),
        ("string.format('%d %x', slurm.NO_VAL, slurm.INFINITE)", "4294967294 ffffffff"),
        ("string.format('%d', slurm.NO_VAL64)", "-9223372036854775808"),
        ("string.format('%u %x', -1, slurm.MEM_PER_CPU)", "18446744073709551615 8000000000000000"),
        ("tonumber('100000000', 16)", "4294967296"),
        ("('abc'):sub(2, slurm.NO_VAL) .. ('abc'):sub(2 ^ 32 + 1)", "bc"),
        ("('abc'):find('a', 2 ^ 32 + 1)", "nil"),
    ];
    assert_values("5.1", &[("job.sh", "#!/bin/sh\n")], "-- sbatch -N 2 job.sh first", &cases);
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn one_record_is_found_among_more_than_a_call_could_list() {
    let folder = site("5.1", "slurm.log_user('%d', slurm.reservations.r7.start_time)");
    let reservations: String = (0..20_000).map(|at| format!("  r{at}: {{Start: {at}}}\n")).collect();
    folder.write("cluster.yaml", format!("version: 1\nreservations:\n{reservations}"));
    assert_eq!(messages(&steps(&folder, "-- sbatch")[0]), ["7"]);
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn an_update_comes_with_its_record() {
    let cases =
        [("job_desc.time_limit", "20"), ("job_desc.name", "nil"), ("job_rec.name", "a"), ("uid", "5001")];
    assert_values("5.1", &[], "--update TimeLimit=20 -- sbatch -J a -t 10", &cases);
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn the_constants_are_those_of_the_release() {
    let names = ["ESLURM_INVALID_ACCOUNT", "ESLURM_INVALID_QOS", "STEPMGR_ENABLED", "get_qos_priority and 1"];
    let expressions = names.map(|name| format!("slurm.{name}"));
    for (release, values) in
        [("22.05", ["2045", "nil", "nil", "nil"]), ("24.11", ["2045", "2066", "2199023255552", "1"])]
    {
        let cases: Vec<_> = expressions.iter().map(String::as_str).zip(values).collect();
        assert_values("5.1", &[], &format!("--slurm-version {release} -- sbatch"), &cases);
    }
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn a_duration_is_read_as_slurm_reads_it() {
    let cases = [
        ("90", "90"),
        ("1:01", "2"),
        ("2:00:00", "120"),
        ("1-", "1440"),
        ("1-2", "1560"),
        ("1-2:3", "1563"),
        ("1-2:3:4", "1564"),
        ("Unlimited", "-1"),
        ("", "-2"),
        ("1h", "-2"),
        ("1:", "-2"),
        ("1:2-3", "-2"),
        ("1:2:3:4", "-2"),
    ];
    let calls = cases.map(|(text, minutes)| (format!("slurm.time_str2mins('{text}')"), minutes));
    assert_values("5.1", &[], "-- sbatch", &Vec::from_iter(calls.iter().map(|(call, to)| (&**call, *to))));
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn a_later_lua_is_asked_for_by_a_comment() {
    let cases = [("_VERSION", "Lua 5.4"), ("job_desc.min_nodes", "2.0"), ("7 // 2 | 4", "7")];
    assert_values("5.4", &[], "-- sbatch -N 2", &cases);

    let ran = explain(&site("5.1", "return 1 & 2"), "-- sbatch");
    assert!(ran.stderr.contains("add the line `-- jobweir: lua 5.4`"), "{ran:?}");
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn the_libraries_reach_only_granted_files_and_the_jobs_time() {
    let files = [
        ("limits.txt", "a 1\nb 2\n"),
        ("empty.txt", ""),
        ("site/rules.lua", "\u{feff}return {most = 4}\r\n"),
        ("settings.lua", "return 'set'"),
        ("unnamed.txt", "hidden"),
    ];
    let cases = [
        ("require('site.rules').most", "4"),
        ("dofile('/etc/slurm/settings.lua')", "set"),
        ("loadfile('settings.lua')()", "set"),
        ("io.open('limits.txt'):read('*l')", "a 1"),
        ("io.open('limits.txt'):seek('end')", "8"),
        ("(function() local n = 0 for _ in io.lines('limits.txt') do n = n + 1 end return n end)()", "2"),
        ("#io.open('empty.txt'):read('*a')", "0"),
        ("io.open('empty.txt'):read('*l')", "nil"),
        ("select(2, io.open(('txt.demannu'):reverse()))", "unnamed.txt: No such file or directory"),
        ("io.open('limits.txt', 'a'):write('c 3') and io.open('limits.txt'):seek('end')", "8"),
        ("select(2, io.open('limits.txt', 'r+'))", "limits.txt: Read-only file system"),
        ("select(3, io.open('absent.txt'))", "2"),
        ("select(2, os.remove('limits.txt'))", "limits.txt: Read-only file system"),
        ("io.read()", "nil"),
        ("os.clock() < 1", "true"),
        ("select(2, io.tmpfile())", "Read-only file system"),
        ("os.getenv('PATH')", "nil"),
        ("require('posix')", "...written in C"),
        ("io.popen('true')", "...`io.popen` cannot run a program in the sandbox; have a cron job write"),
        ("os.execute('true')", "...`tables`"),
        ("os.exit(1)", "...would stop slurmctld"),
        ("os.date('%F %T %A')", "2040-02-29 13:14:15 Wednesday"),
        ("os.time(os.date('*t')) == os.time()", "true"),
        ("coroutine.wrap(function() pcall(error) coroutine.yield('on') end)()", "on"),
    ];
    for version in VERSIONS {
        assert_values(version, &files, "--now 2214134055 -- sbatch", &cases);
    }
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn globals_last_until_a_fault_and_the_top_level_speaks_to_no_user() {
    let body = "assert(not job_desc.comment) calls = calls + 1 slurm.log_user('%d', calls)
                end calls = 10 slurm.log_user('loaded') do";
    for version in VERSIONS {
        let steps =
            steps(&site(version, body), "--update Nice=1 --update Comment=a --update Nice=2 -- sbatch");
        assert_eq!([0, 1, 3].map(|at| messages(&steps[at])), [["11"], ["12"], ["11"]]);
        assert_eq!(steps[2]["verdict"], "reject");
    }
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn a_mistake_in_a_log_line_decides_no_verdict() {
    let body = "slurm.log_info('%d', job_desc.account) slurm.log_debug('a' .. job_desc.account)
                slurm.log_user('%s of %s', job_desc.account, true) os.execute('logger -t slurm seen')
                io.open('/var/log/jobs.log', 'a'):write('seen') job_desc.comment = 'reached'";
    for version in VERSIONS {
        let step = &steps(&site(version, body), "-- sbatch")[0];
        assert_eq!((&step["job"]["Comment"], messages(step)), (&json!("reached"), vec!["nil of true"]));
    }
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn only_a_number_other_than_zero_refuses() {
    let folder = site("5.1", "return loadstring('return ' .. (job_desc.comment or ''))()");
    let updates = ["false", "0.5", "slurm.ERROR", "slurm.ESLURM_INVALID_QOS", "slurm.MISSPELT"];
    let updates: String = updates.iter().map(|code| format!("--update Comment={code} ")).collect();
    let verdicts: Value =
        steps(&folder, &(updates + "-- sbatch")).iter().map(|it| it["verdict"].clone()).collect();
    assert_eq!(verdicts, json!(["accept", "accept", "accept", "reject", "reject", "accept"]));
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn explain_shows_what_is_logged_and_printed() {
    let body = "slurm.log_info('nodes: %d', job_desc.min_nodes) print('printed', 1) io.write('unfinished')
                io.open('absent.txt')";
    let ran = explain(&site("5.1", body), "-- sbatch -N 3");
    for line in ["nodes: 3", "printed", "unfinished", "cannot open `absent.txt`: it is not among the files"] {
        assert!(ran.stdout.contains(line), "{line}: {ran:?}");
    }
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn a_script_that_slurm_would_not_load_does_not_load() {
    let cases = [
        ("function slurm_job_submit() end", "defines no function `slurm_job_modify`"),
        ("return slurm.ERROR", "returned -1 as it loaded"),
        ("\nfunction (", "job_submit.lua:2"),
    ];
    for (script, expected) in cases {
        let ran = Folder::with(&[("job_submit.lua", script)]).jobweir("check --policy job_submit.lua");
        assert_eq!(ran.status, 1, "{ran:?}");
        assert!(format!("{}{}", ran.stdout, ran.stderr).contains(expected), "{ran:?}");
    }
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn a_fault_refuses_one_call_and_harms_no_other() {
    /// Each call is stopped after 1.5 s of processor time. The rest is for a busy machine.
    const PATIENCE: Duration = Duration::from_secs(60);
    let faults = [
        ("while true do end", "ran out of"),
        ("while true do pcall(function() while true do end end) end", "ran out of"),
        ("while true do pcall(error) end", "ran out of"),
        ("('a'):rep(40):find(('a*'):rep(40) .. 'b')", "ran out of"),
        ("local s = ('x'):rep(1000) while true do s = s .. s end", "ran out of memory"),
        ("local function f() return 1 + f() end f()", "failed"),
        ("error('no such project')", "job_submit.lua:10: no such project"),
        ("error({})", "an error that is a table"),
        ("error('\\255 \\195\\169')", "? é"),
    ];
    let branch = |(at, (fault, _))| format!("if job_desc.comment == '{at}' then local _ = 0; {fault} end\n");
    let body: String = faults.into_iter().enumerate().map(branch).collect();
    let updates: String =
        (0..faults.len()).map(|at| format!("--update Comment={at} --update Nice=1 ")).collect();
    for version in VERSIONS {
        let started = Instant::now();
        let steps = steps(&site(version, &body), &format!("{updates} -- sbatch"));
        assert!(started.elapsed() < PATIENCE);
        assert_eq!(steps.len(), 1 + 2 * faults.len());
        for ((fault, expected), pair) in faults.iter().zip(steps[1..].chunks(2)) {
            assert_eq!(
                [&pair[0]["verdict"], &pair[1]["verdict"]],
                ["reject", "accept"],
                "{version}: {fault}"
            );
            assert!(messages(&pair[0]).concat().contains(expected), "{version}: {fault}: {}", pair[0]);
        }
    }
}
