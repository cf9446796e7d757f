//! A job_submit.lua gives the same verdicts, messages and jobs in jobweir as in Slurm's own Lua plugin.

mod lines;
mod runtime;

use std::collections::BTreeSet;
use std::time::UNIX_EPOCH;

use self::lines::Line;
use super::lab::{Controller, on_both};

const MEMBERS: &str = include_str!("members.lua");
const SITE: &str = include_str!("site.lua");

/// No job starts, no priority drifts, and an id looks like no other number.
const STILL: [&str; 4] = [
    "SchedulerParameters=defer,sched_interval=-1,bf_interval=-1",
    "PriorityWeightAge=0",
    "PriorityWeightFairshare=0",
    "FirstJobId=7000000",
];
const SLURM_S: [&str; 1] = ["JobSubmitPlugins=lua"];
const OURS: [&str; 2] = ["JobSubmitPlugins=jobweir", "SlurmctldParameters=jobweir_policy=job_submit.lua"];

/// Gives the members of partitions and reservations something to show. A restart undoes the first part.
const FURNISH: &str = "
scontrol update partition=knl_reboot RootOnly=yes
scontrol update partition=regularx DisableRootJobs=yes AllowQos=regular DefMemPerNode=900 MaxMemPerCPU=800
scontrol update partition=real AllowGroups=root Alternate=debug DenyAccounts=m2
scontrol create reservation reservation=myres users=alice nodes=knl0300 start=2031-01-01 duration=60 flags=maint
# Slurm's plugin misses in `slurm.jobs` a job that came in the same second as the change before it.
sleep 1
";

/// Every pending job, with the script and the variables of those that a script has rewritten.
const SURVEY: &str = r#"
printf '\n######## jobs\n'
scontrol --oneliner show job | grep -a JobState=PENDING | sort -t= -k2n
for id in $(squeue --noheader --states=pending --name=renamed --sort=i --format=%A); do
    scontrol write batch_script "$id" -
    tr '\0' '\n' <"$(echo ../../save/hash.*/job."$id"/environment)" | grep -a LUA_ | sort
done
scontrol delete reservation=myres
"#;

/// What no snapshot and no line tells.
const UNKNOWN_OFFLINE: [&str; 3] = ["alloc_node", "assoc_qos", "group_id"];

/// Adds the line that asks for the Lua of Slurm's plugin, as a site would. Debian's has 5.1, which needs none.
fn write_script(controller: &Controller, script: &str) {
    let plugin = controller.base.join("lib/job_submit_lua.so");
    let libraries = controller.must("root", &format!("patchelf --print-needed {}", plugin.display()));
    let is_linked =
        |version: &&str| libraries.lines().any(|name| name.contains("lua") && name.contains(version));
    let line =
        ["5.3", "5.4"].into_iter().find(is_linked).map(|version| format!("-- jobweir: lua {version}\n"));
    controller.write("etc/job_submit.lua", line.unwrap_or_default() + script);
}

#[test]
#[ignore = "needs real Slurm"]
fn every_member_reads_and_writes_as_in_slurm_s_plugin_and_offline() {
    on_both(|controller| {
        let lines = lines::all(&controller.release);
        let live = compare_plugins(controller, MEMBERS, &lines);
        let expected = ["job_desc: ", "partition: ", "reservation myres: ", "job ID: ", "time_limit <- 0 1 "];
        let all = live.concat();
        let of_update = if controller.is_old() { "Comment=saw " } else { "job_rec: " };
        for text in expected.iter().chain(&[of_update, "LUA_OLD=old and more", "# by lua"]) {
            assert!(all.contains(text), "no line printed `{text}`");
        }

        controller.snapshot();
        let options = "--format json --cluster ../cluster.yaml --policy ../../etc/job_submit.lua";
        let offline = run(controller, &lines::session(&lines, |line| line.offline(options)));
        let differences =
            lines.iter().zip(live.iter().zip(&offline)).filter_map(|(line, (live, offline))| {
                let live = request_in(live, line).filter(|_| !line.is_for_another())?.lines().next()?;
                let offline = format!("\"{}", request_in(offline, line).unwrap_or_default());
                let mut texts = serde_json::Deserializer::from_str(&offline).into_iter::<String>();
                let offline = texts.next().and_then(Result::ok).unwrap_or_default();
                let is_known = |member: &&str| !UNKNOWN_OFFLINE.iter().any(|name| member.contains(name));
                difference(line, live.split(' ').filter(is_known), offline.split(' ').filter(is_known))
            });
        report("in the controller and offline", differences.collect());
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_site_s_script_decides_as_in_slurm_s_plugin() {
    on_both(|controller| {
        let all = compare_plugins(controller, SITE, &lines::all(&controller.release)).concat();
        for text in
            ["takes at most 64 nodes", "time limit lowered", "no interactive jobs", "AdminComment=uid="]
        {
            assert!(all.contains(text), "no line printed `{text}`");
        }
    });
}

/// Fails unless all that the lines print, and all the jobs that they leave, are alike. Returns what that was.
fn compare_plugins(controller: &Controller, script: &str, lines: &[Line]) -> Vec<String> {
    write_script(controller, script);
    let [theirs, ours] = [&SLURM_S[..], &OURS].map(|plugin| {
        controller.start_afresh(&[plugin, &STILL].concat());
        if plugin == OURS {
            let log = controller.log_until("jobweir: policy ");
            assert!(log.contains("is in force"), "{log}");
            // The first call of each user may have to wait for the name service.
            for user in ["alice", "bob", "root"] {
                controller.run(user, "sbatch -p none job.sh");
            }
        }
        let printed = run(controller, &[FURNISH, &lines::session(lines, Line::live), SURVEY].concat());
        controller.cancel_all();
        printed
    });
    assert_eq!([theirs.len(), ours.len()], [lines.len() + 1; 2]);

    let commands = lines.iter().zip(theirs.iter().zip(&ours));
    let mut differences: Vec<_> =
        commands.filter_map(|(line, (a, b))| exact_difference(line, a, b)).collect();
    let (their_jobs, our_jobs) = (theirs[lines.len()].lines(), ours[lines.len()].lines());
    differences.extend(exact_difference(
        "jobs",
        &their_jobs.clone().count().to_string(),
        &our_jobs.clone().count().to_string(),
    ));
    differences.extend(their_jobs.zip(our_jobs).filter_map(|(a, b)| exact_difference(a, a, b)));
    report("in Slurm's plugin and in ours", differences);
    ours
}

/// What each line of a session prints, without what differs from one run to the next.
fn run(controller: &Controller, session: &str) -> Vec<String> {
    controller.write("work/lua/session.sh", format!("cd lua\n{session}"));
    let output = controller.command("root", "sh lua/session.sh").output().unwrap();
    // Each byte stays distinct, UTF-8 or not.
    let printed: String = output.stdout.into_iter().map(char::from).collect();
    let parts = printed.split("\n######## ").skip(1);
    parts.map(|part| part.split_inclusive([' ', '\n']).skip(1).map(steady).collect()).collect()
}

/// A word without job ids, process ids and the present time.
fn steady(word: &str) -> String {
    // These are set whenever the scheduler next looks at the job.
    let is_since = ["EligibleTime=", "AccrueTime="].iter().any(|key| word.starts_with(key));
    let is_wait = word.starts_with("Reason=") && !word.starts_with("Reason=JobHeld");
    if is_wait || (is_since && !word.contains("-01-01T00")) {
        return String::new();
    }
    if let Some((key, id)) = word.split_once("sluid='s") {
        return format!("{key}sluid of length {} ", id.trim_end().len());
    }
    let now = UNIX_EPOCH.elapsed().unwrap().as_secs();
    let is_moment = word.as_bytes().windows(4).any(|part| matches!(part, [b'T', b'0'..=b'2', _, b':']));
    let is_volatile = (is_moment && !word.contains("-01-01T00:00:00")) || word.starts_with("AllocNode:Sid=");
    let runs = word.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let runs = runs.map(|run| match str::from_utf8(run).unwrap() {
        run if run.parse().is_ok_and(|id: u32| (7_000_000..8_000_000).contains(&id)) => "ID",
        run if run.parse().is_ok_and(|at: u64| at.abs_diff(now) < 86_400) => "NOW",
        run if is_volatile && run.parse::<u32>().is_ok() => "N",
        run => run,
    });
    runs.collect()
}

/// All from where members.lua shows the first request that a line sent or, for an update, the last.
fn request_in<'p>(printed: &'p str, line: &Line) -> Option<&'p str> {
    let mut requests = printed.split("job_desc: ").skip(1);
    if line.is_update() { requests.last().filter(|_| printed.contains("job_rec: ")) } else { requests.next() }
}

fn exact_difference(about: impl std::fmt::Debug, first: &str, second: &str) -> Option<String> {
    let words = || difference(&about, first.split_whitespace(), second.split_whitespace());
    (first != second).then(|| words().unwrap_or_else(|| format!("{about:?}\n    {first:?}\n    {second:?}")))
}

/// The words that only the first has, and those that only the second has.
fn difference<'w>(
    about: impl std::fmt::Debug,
    first: impl Iterator<Item = &'w str>,
    second: impl Iterator<Item = &'w str>,
) -> Option<String> {
    let (first, second): (BTreeSet<_>, BTreeSet<_>) = (first.collect(), second.collect());
    (first != second).then(|| format!("{about:?}\n    {:?}\n    {:?}", &first - &second, &second - &first))
}

#[track_caller]
fn report(places: &str, differences: Vec<String>) {
    assert!(differences.is_empty(), "{} differ {places}:\n{}", differences.len(), differences.join("\n"));
}
