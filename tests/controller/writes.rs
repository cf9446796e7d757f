//! Every field that a policy may write must arrive in Slurm's record, or the write must be refused.

use std::collections::BTreeSet;
use std::fmt::Write as _;

use jobweir_policy::Field;

use super::agreement::{Story, confirm};
use super::lab::{Controller, on_both};

/// A field, sbatch options that it needs, and two values, each with what `scontrol show job` then shows.
type Row = (&'static str, &'static str, [(&'static str, &'static str); 2]);

#[rustfmt::skip]
const ROWS: &[Row] = &[
    ("Account", "", [("m2", "Account=m2"), ("m1", "Account=m1")]),
    ("Qos", "", [("debug", "QOS=debug"), ("regular_1", "QOS=regular_1")]),
    ("Partition", "", [("regular", "Partition=regular"), ("regular,regularx", "Partition=regular,regularx")]),
    ("Reservation", "-p regular", [("first", "Reservation=first"), ("second", "Reservation=second")]),
    ("Name", "", [("a", "JobName=a"), ("b", "JobName=b")]),
    ("Comment", "", [("a", "Comment=a"), ("b", "Comment=b")]),
    ("Wckey", "", [("a", ""), ("b", "")]),
    ("MailUser", "--mail-type=end", [("a", "MailUser=a"), ("b", "MailUser=b")]),
    ("WorkDir", "", [("/a", "WorkDir=/a"), ("/b", "WorkDir=/b")]),
    ("Output", "", [("/a", "StdOut=/a"), ("/b", "StdOut=/b")]),
    ("Error", "", [("/a", "StdErr=/a"), ("/b", "StdErr=/b")]),
    ("Network", "", [("a", "Network=a"), ("b", "Network=b")]),
    ("Array", "", [("1-2", "ArrayTaskId=1-2"), ("1-3", "ArrayTaskId=1-3")]),
    ("Dependency", "", [("singleton", "Dependency=singleton(unfulfilled)"), ("after:1", "")]),
    ("Nodes", "-N 9", [("2", "NumNodes=2-2 NumCPUs=2"), ("3", "NumCPUs=3")]),
    ("NodesUpTo", "-N 1-9", [("2", ""), ("3", "")]),
    ("UseMinNodes", "-N 1-9", [("true", ""), ("false", "")]),
    ("Tasks", "-n 9", [("2", "NumTasks=2 NumCPUs=2"), ("3", "NumTasks=3")]),
    ("TasksPerNode", "-N 1", [("2", "NtasksPerN:B:S:C=2:0:*:*"), ("3", "NtasksPerN:B:S:C=3:0:*:*")]),
    ("CpusPerTask", "-c 9", [("2", "CPUs/Task=2 NumCPUs=2 MinCPUsNode=2"), ("3", "CPUs/Task=3 MinCPUsNode=3")]),
    ("CpusPerGpu", "-p gpu -G 1", [("2", "CpusPerTres=gpu:2"), ("3", "CpusPerTres=gpu:3")]),
    ("ThreadsPerCore", "", [("1", "ReqB:S:C:T=0:0:*:1"), ("2", "ReqB:S:C:T=0:0:*:2")]),
    ("TimeLimit", "", [("7", "TimeLimit=00:07:00"), ("9", "TimeLimit=00:09:00")]),
    ("TimeMin", "-t 9", [("2", "TimeMin=00:02:00"), ("3", "TimeMin=00:03:00")]),
    ("Memory", "--mem-per-cpu 9", [("2G", "MinMemoryNode=2G"), ("all", "MinMemoryNode=0")]),
    ("MemoryPerCpu", "--mem 9", [("20", "MinMemoryCPU=20M"), ("30", "MinMemoryCPU=30M")]),
    ("MemoryPerGpu", "-p gpu -G 1", [("20", "MemPerTres=gpu:20"), ("30", "MemPerTres=gpu:30")]),
    ("TmpDisk", "", [("20", "MinTmpDiskNode=20M"), ("2G", "MinTmpDiskNode=2G")]),
    ("Nice", "", [("-2", "Nice=-2"), ("3", "Nice=3")]),
    ("SiteFactor", "", [("-2", ""), ("3", "")]),
    ("DelayBoot", "", [("2", "DelayBoot=00:02:00"), ("3", "DelayBoot=00:03:00")]),
    ("SortPages", "", [("true", ""), ("false", "")]),
    ("Deadline", "-t 9", [("4102444800", "Deadline=2100-01-01T00:00:00"), ("4102531200", "Deadline=2100-01-02T00:00:00")]),
    ("Exclusive", "-p shared", [("false", ""), ("true", "OverSubscribe=NO")]),
    ("Exclusive", "-p shared", [("true", "OverSubscribe=NO"), ("false", "OverSubscribe=OK")]),
    ("Oversubscribe", "-p shared", [("false", ""), ("true", "OverSubscribe=YES")]),
    ("Oversubscribe", "-p shared", [("true", "OverSubscribe=YES"), ("false", "OverSubscribe=NO")]),
    ("Requeue", "", [("false", "Requeue=0"), ("true", "Requeue=1")]),
    ("Hold", "", [("true", "Priority=0"), ("false", "")]),
    ("Features", "", [("knl", "Features=knl"), ("haswell", "Features=haswell")]),
    ("Features", "", [("knl", "Features=knl"), ("None", "Features=")]),
    ("Prefer", "", [("knl", "Prefer=knl"), ("haswell", "Prefer=haswell")]),
    ("Licenses", "", [("matlab:1", "Licenses=matlab:1"), ("matlab:2", "Licenses=matlab:2")]),
    ("Licenses", "", [("matlab:1", "Licenses=matlab:1"), ("None", "Licenses=")]),
    ("Gres", "", [("craynetwork:1", "TresPerNode=craynetwork:1"), ("craynetwork:2", "TresPerNode=craynetwork:2")]),
    ("GresPerJob", "-p gpu", [("gpu:1", "TresPerJob=gpu:1"), ("gpu:2", "TresPerJob=gpu:2")]),
    ("NodeList", "", [("hsw0001", "ReqNodeList=hsw0001"), ("hsw0002", "ReqNodeList=hsw0002")]),
    ("ExcludeNodes", "", [("hsw0001", "ExcNodeList=hsw0001"), ("None", "ExcNodeList=")]),
    ("MailType", "", [("end,fail", "MailType=END,FAIL"), ("begin", "MailType=BEGIN")]),
    ("Input", "", [("/a", "StdIn=/a"), ("/b", "StdIn=/b")]),
    ("OpenMode", "", [("append", ""), ("truncate", "")]),
    ("ArrayThrottle", "-a 1-9", [("2", "ArrayTaskThrottle=2"), ("3", "ArrayTaskThrottle=3")]),
    ("KillOnInvalidDep", "", [("true", "KillOnInvalidDependent=Yes"), ("false", "KillOnInvalidDependent=No")]),
    ("SpreadJob", "", [("true", "SpreadJob=Yes"), ("false", "SpreadJob=")]),
    ("TasksPerSocket", "", [("2", "NtasksPerN:B:S:C=0:0:2:*"), ("3", "NtasksPerN:B:S:C=0:0:3:*")]),
    ("TasksPerCore", "", [("1", "NtasksPerN:B:S:C=0:0:*:1"), ("2", "NtasksPerN:B:S:C=0:0:*:2")]),
    ("TasksPerGpu", "-p gpu -G 1", [("2", ""), ("3", "")]),
    ("CpusPerNodeAtLeast", "", [("2", "MinCPUsNode=2"), ("3", "MinCPUsNode=3")]),
    ("SocketsPerNode", "", [("1", ""), ("2", "")]),
    ("CoresPerSocket", "", [("2", "ReqB:S:C:T=0:0:2:*"), ("3", "ReqB:S:C:T=0:0:3:*")]),
    ("CoreSpec", "", [("1", "CoreSpec=1"), ("2", "CoreSpec=2")]),
    ("ThreadSpec", "", [("1", "ThreadSpec=1"), ("2", "ThreadSpec=2")]),
    ("Reboot", "", [("true", "Reboot=1"), ("false", "Reboot=0")]),
    ("Begin", "", [("4102444800", "EligibleTime=2100-01-01T00:00:00"), ("2100-01-02 00:00 UTC", "EligibleTime=2100-01-02T00:00:00")]),
    ("Signal", "", [("B:USR1@120", ""), ("TERM@30", "")]),
    ("NoKill", "", [("true", ""), ("false", "")]),
    ("OomKillStep", "", [("true", ""), ("false", "")]),
    ("WaitAllNodes", "", [("true", ""), ("false", "")]),
    ("ExclusiveMode", "-p shared", [("user", "OverSubscribe=USER"), ("None", "OverSubscribe=OK")]),
    ("Overcommit", "", [("true", ""), ("false", "")]),
    ("BatchFeatures", "-C haswell&shared", [("haswell", "BatchFeatures=haswell"), ("shared", "BatchFeatures=shared")]),
    ("Extra", "", [("a", ""), ("b", "")]),
    ("GresPerTask", "-p gpu -n 1", [("gpu:1", ""), ("gpu:2", "")]),
    ("GresPerSocket", "-p gpu --sockets-per-node 1", [("gpu:1", "TresPerSocket=gpu:1"), ("gpu:2", "TresPerSocket=gpu:2")]),
    ("GresFlags", "-p gpu -G 1", [("enforce-binding", "GresEnforceBind=Yes"), ("disable-binding", "GresEnforceBind=No")]),
    ("TresBind", "-p gpu -G 1", [("gres/gpu:closest", ""), ("gres/gpu:none", "")]),
    ("TresFreq", "-p gpu -G 1", [("gpu:high", "TresFreq=gpu:high"), ("gpu:low", "TresFreq=gpu:low")]),
    ("Contiguous", "", [("true", "Contiguous=1"), ("false", "Contiguous=0")]),
    ("Switches", "", [("1", "Switches=1@00:05:00"), ("2", "Switches=2@00:05:00")]),
    ("SwitchWait", "--switches 1", [("2", "Switches=1@00:02:00"), ("3", "Switches=1@00:03:00")]),
    ("Segment", "-N 4", [("2", ""), ("4", "")]),
    ("SpreadSegments", "", [("true", ""), ("false", "")]),
    ("ConsolidateSegments", "", [("true", ""), ("false", "")]),
    ("Distribution", "", [("cyclic:block", ""), ("plane=2", "")]),
    ("CpuFreq", "", [("high", "CPU_max_freq=High"), ("low", "CPU_max_freq=Low")]),
    ("MemoryUpdate", "", [("20@30", ""), ("30@40", "")]),
    ("StepManager", "", [("false", ""), ("false", "")]),
    ("Container", "", [("/a", "Container=/a"), ("/b", "Container=/b")]),
    ("ContainerId", "--container /a", [("a", "ContainerID=a"), ("b", "ContainerID=b")]),
    ("ContainerType", "", [("a", ""), ("b", "")]),
    ("McsLabel", "", [("m1", "MCS_label=m1"), ("m1", "MCS_label=m1")]),
    ("SelinuxContext", "", [("a", "SELinuxContext=a"), ("b", "SELinuxContext=b")]),
    ("AcctgFreq", "", [("task=20", ""), ("task=10", "")]),
    ("Profile", "", [("task", ""), ("energy,task", "")]),
    ("Clusters", "", [("cori", ""), ("cori", "")]),
    ("ClusterFeatures", "", [("None", ""), ("None", "")]),
];

/// Row N's first value is written when a job's comment is `N-0`, and its second when it is `N-1`.
fn policy() -> String {
    let mut policy = String::from("preprocess:\n");
    for (number, (field, _, values)) in ROWS.iter().enumerate() {
        for (which, (value, _)) in values.iter().enumerate() {
            let value = if *value == "None" { "None".into() } else { format!("{value:?}") };
            let criteria = format!("{{AskedComment: \"{number}-{which}\"}}");
            writeln!(policy, "  - {{MatchingCriteria: {criteria}, Apply: {{Execution{field}: {value}}}}}")
                .unwrap();
        }
    }
    policy
}

/// Whether the record, as the plugin is next shown it, holds what the policy decided.
fn arrived(controller: &Controller, id: u32, field: Field, decided: &serde_json::Value) -> bool {
    let begin = jiff::Timestamp::from_second(decided["job"]["Begin"].as_i64().unwrap()).unwrap();
    let same = format!("StartTime={}", begin.strftime("%FT%T"));
    controller.must(
        "root",
        &format!("scontrol update job={id} {}", if field == Field::Begin { "Nice=0" } else { &same }),
    );
    let record = &controller.decisions()[0]["record"];
    // A record has no array expression, and respells a dependency. scontrol vouches for those.
    // Nor has it a memory binding: in `modes`, a job's step shows that.
    matches!(field, Field::Array | Field::Dependency | Field::SortPages)
        || record[field.name()] == decided["job"][field.name()]
}

#[test]
fn the_rows_cover_every_writable_field() {
    let covered: BTreeSet<_> = ROWS.iter().map(|row| row.0).chain(["AdminComment", "ResvPorts"]).collect();
    assert_eq!(covered, Field::stored().filter(|field| field.is_writable()).map(Field::name).collect());
}

#[test]
#[ignore = "needs real Slurm"]
fn every_write_arrives_or_is_refused() {
    on_both(|controller| {
        for (name, node) in [("first", "hsw0091"), ("second", "hsw0092")] {
            let rest = "users=alice starttime=now+12hours duration=2-0";
            controller.run("root", &format!("scontrol create reservation={name} nodes={node} {rest}"));
        }
        controller.enforce(&policy());
        controller.restart(&[
            "JobSubmitPlugins=jobweir",
            "AllowSpecResourcesUsage=YES",
            "MCSPlugin=mcs/account",
            "MCSParameters=ondemand,ondemandselect",
        ]);
        controller.snapshot();
        let mut faults = Vec::new();
        for (number, (name, options, values)) in ROWS.iter().enumerate() {
            let field = Field::named(name).unwrap();
            // 22.05 drops `Extra`, and spells `TresBind` otherwise.
            if !(field.row().exists_in)(controller.release.parse().unwrap())
                || controller.is_old() && [Field::Extra, Field::TresBind].contains(&field)
            {
                continue;
            }
            let story = Story::new(
                "alice",
                &format!("{options} --comment={number}-0"),
                &[&format!("Comment={number}-1")],
            );
            let mut tell = |actor| {
                let steps = Story { actor, ..story.clone() }.tell(controller, |step, id, outcome| {
                    // The adapter refuses what it cannot check beforehand, and 22.05 some changes of GPUs.
                    let complaint = &outcome.client.stderr;
                    let is_turned_down = complaint.contains("not supported")
                        || controller.is_old() && complaint.contains("(gres)");
                    if outcome.client.status == 0
                        && arrived(controller, id.unwrap(), field, &outcome.decisions[0])
                    {
                        // Before 26.05, a job that may not be oversubscribed is shown like one with whole nodes.
                        let is_told_apart = field == Field::Oversubscribe && controller.is_since("26.05");
                        let shown = values[step].1.replace("=NO", if is_told_apart { "=OK" } else { "=NO" });
                        controller.confirm(id.unwrap(), &shown);
                    } else if outcome.is_accepted() && !is_turned_down || step == 0 {
                        faults.push(format!(
                            "{name}: {} by {actor} did not arrive: {:?}",
                            values[step].0, outcome.client
                        ));
                    }
                });
                steps.last().unwrap().is_accepted()
            };
            // What the policy cannot do for the owner, it may be able to do for an operator.
            if !tell("alice") {
                tell("oper");
            }
        }
        assert!(faults.is_empty(), "{faults:#?}");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn slurm_turns_away_a_job_for_ports_that_it_does_not_have() {
    on_both(|controller| {
        controller.enforce("preprocess: [{Apply: {ExecutionResvPorts: 2}}]");
        assert!(controller.is_old() || controller.refused("alice", "sbatch job.sh").contains("ports"));
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_type_is_given_to_every_gpu_that_a_job_asks_for() {
    on_both(|controller| {
        controller.enforce("preprocess: [{Apply: {DefaultGpuType: v100}}]");
        confirm(
            controller,
            "alice",
            &[("-p gpu --gres=gpu:2,craynetwork:1", "TresPerNode=craynetwork:1,gpu:v100:2")],
        );
        confirm(controller, "alice", &[("-p gpu -G 3", "TresPerJob=gpu:v100:3")]);
        confirm(controller, "alice", &[("-p gpu", "TresPerNode="), ("Gres=gpu:1", "TresPerNode=gpu:v100:1")]);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_job_runs_with_the_cpus_that_the_policy_gave_it() {
    on_both(|controller| {
        controller.enforce("preprocess: [{Apply: {CapCpusPerTask: 2}}]");
        // The node has 8.
        let id = controller.launch("alice", "-p real -n 2 -c 6");
        controller.confirm(id, "NumCPUs=4 CPUs/Task=2");
        assert!(controller.show(id).get("TresPerTask").is_none_or(|list| list == "cpu=2"));
        controller.cancel_all();
        controller.decisions();
        confirm(controller, "alice", &[("-c 6 --mincpus 7", "CPUs/Task=2 MinCPUsNode=7")]);
    });
}
