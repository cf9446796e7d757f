//! What the policy is shown of a job, its owner and the cluster, and what is said about it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::agreement::{Story, confirm, refusal};
use super::lab::{Controller, LATER, eventually, on_both};
use super::plain::PlainController;
use crate::product::Ran;

#[test]
#[ignore = "needs real Slurm"]
fn salloc_and_srun_are_interactive_and_batch_components_are_not() {
    on_both(|controller| {
        controller.enforce(
            r#"
preprocess:
  - MatchingCriteria: {Interactive: true}
    Requirements: {RequireMaxTimeLimit: 5, Message: too long to sit through}
    Apply: {ExecutionPartition: real, ExecutionQos: regular_1}
"#,
        );
        for client in ["salloc", "srun"] {
            assert_eq!(
                controller.must("alice", &format!("{client} -t 5 printenv SLURM_JOB_QOS")),
                "regular_1\n"
            );
            assert!(
                controller
                    .refused("alice", &format!("{client} -t 6 true"))
                    .contains("too long to sit through")
            );
            assert!(controller.refused("alice", &format!("{client} -t 5 : -t 6 true")).contains("too long"));
        }
        controller.decisions();
        let id = confirm(controller, "alice", &[("-t 20 : -t 20", "QOS=normal")]);
        controller.must("alice", &format!("scontrol update job={id} TimeLimit=15"));
        controller.confirm(format!("{id}+1"), "QOS=normal TimeLimit=00:15:00");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn the_script_its_arguments_and_the_environment_are_seen() {
    on_both(|controller| {
        controller.enforce(
            r#"
preprocess:
  - {MatchingCriteria: {ScriptRegexMatch: matlab}, Apply: {ExecutionQos: regular_0}}
  - {MatchingCriteria: {"Env[PROJECT]": apollo}, Apply: {ExecutionAccount: m2}}
  - {MatchingCriteria: {ArgumentCount: 2}, Apply: {ExecutionComment: "${Arguments}"}}
  - {MatchingCriteria: {TimeLimit: 5}, Apply: {ExecutionPartition: regular}}
"#,
        );
        controller.write("work/matlab.sh", "#!/bin/sh\nmatlab # secret\n");
        let all = "QOS=regular_0 Account=m2 'Comment=a b c'";
        let line = format!("env PROJECT=apollo sbatch --parsable {LATER} -N 1 : -N 1 matlab.sh a 'b c'");
        let id = controller.must("alice", &line).trim().to_owned();
        controller.confirm(format!("{id}+0"), all);
        controller.confirm(format!("{id}+1"), all);
        assert!(!controller.log_until("set Comment").contains("secret"));
        // The record has neither the script nor the environment, so the note remembers what they showed.
        controller.must("alice", &format!("scontrol update job={id} TimeLimit=5"));
        controller.confirm(format!("{id}+0"), &format!("{all} Partition=regular"));
        controller.decisions();
        confirm(controller, "alice", &[("--export=ALL,PROJECT=apollo", "QOS=normal Account=m2")]);
        confirm(controller, "alice", &[("--export=ALL,PROJECTS=apollo", "QOS=normal Account=m1")]);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn groups_are_looked_up_while_the_client_retries() {
    on_both(|controller| {
        controller.restart(&[]);
        let earlier = controller.submit("oper", "");
        controller.enforce(
            r#"preprocess: [{Requirements: {RequireGroups: staff_gpu, Message: "${User} is in ${Groups}"}}]"#,
        );
        controller.must("oper", &format!("scontrol hold {earlier}"));
        let first = controller.run("alice", "sbatch -H job.sh");
        assert!(first.status == 0 && first.stderr.contains("retrying"), "{first:?}");
        assert_eq!(controller.run("alice", "sbatch -H job.sh").stderr, "");
        // Accounting does not know carol, so her name too comes from the name service.
        for user in ["bob", "carol"] {
            assert!(controller.refused(user, "sbatch job.sh").contains(&format!("{user} is in hpc\n")));
        }
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn groups_are_waited_for_only_once_and_only_where_a_rule_tests_them() {
    on_both(|controller| {
        controller
            .enforce("preprocess: [{MatchingCriteria: {Qos: premium}, Requirements: {RequireGroups: hpc}}]");
        let first_job = |options| controller.run("alice", &format!("sbatch -H {options} job.sh"));
        assert_eq!(first_job("").stderr, "");
        assert_eq!(first_job("-q premium").status, 0);
        controller.restart(&["JobSubmitPlugins=jobweir"]);
        assert_eq!(first_job("-q premium").stderr, "");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn groups_are_taken_from_the_request_where_slurm_sends_them() {
    on_both(|controller| {
        if controller.is_old() {
            return;
        }
        controller.write("etc/policy.yaml", "preprocess: [{Requirements: {RequireGroups: staff_gpu}}]");
        controller.write("etc/slurm.key", [7; 64]);
        controller.must("root", "sh -c 'chown slurm ../etc/slurm.key && chmod 600 ../etc/slurm.key'");
        controller.must("root", "install -d -o slurm ../save/without-accounting");
        controller.start_afresh(&[
            "JobSubmitPlugins=jobweir",
            &format!("StateSaveLocation={}", controller.path("save/without-accounting").display()),
            "AuthType=auth/slurm",
            "CredType=cred/slurm",
            "AuthInfo=use_client_ids",
            "AccountingStorageType=accounting_storage/none",
            "AccountingStorageEnforce=nosteps",
            "AccountingStorageTRES=cpu",
        ]);
        let first = controller.run("alice", "sbatch -H job.sh");
        assert_eq!((first.status, first.stderr.as_str()), (0, ""));
        controller.refused("bob", "sbatch -H job.sh");
        controller.restart(&[]);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn bytes_that_are_not_utf8_are_judged_and_kept() {
    on_both(|controller| {
        controller.enforce(r#"preprocess: [{MatchingCriteria: {NameGlob: "caf*", ScriptRegexMatch: tr}, Apply: {ExecutionQos: debug, CapNodes: 3}}]"#);
        let script = b"#!/bin/sh\n# \xff\xfe\ntrue\n";
        controller.write("work/latin.sh", script);
        let mut sbatch = controller.command("alice", "sbatch --parsable -H -J");
        let id = Ran::of(sbatch.arg(OsStr::from_bytes(b"caf\xe9")).arg("latin.sh")).stdout.trim().to_owned();
        let mut comment = controller.command("root", &format!("scontrol update job={id}"));
        assert_eq!(Ran::of(comment.arg(OsStr::from_bytes(b"AdminComment=na\xefve"))).status, 0);
        controller.must("alice", &format!("scontrol update job={id} NumNodes=1-5"));
        controller.confirm(&id, "QOS=debug NumNodes=1-3");

        let bytes = |words: String| controller.command("alice", &words).output().unwrap().stdout;
        assert_eq!(bytes(format!("squeue -h -j {id} -o %j")), b"caf\xe9\n");
        assert!(bytes(format!("squeue -h -j {id} -O admin_comment:20")).starts_with(b"na\xefve {"));
        assert_eq!(bytes(format!("scontrol write batch_script {id} -")), script);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn changes_warnings_and_refusals_are_logged_and_told() {
    on_both(|controller| {
        controller.enforce(
            r#"
queues:
  regular:
    Requirements: {RequireMaxNodes: 9, Code: ESLURM_INVALID_LICENSES, Message: "${Name} is too wide"}
    Apply: {ExecutionQos: regular_1}
postprocess:
  - {Label: wide, MatchingCriteria: {MinNodes: 5}, Apply: {ExecutionPartition: regular, Warn: that is wide}}
"#,
        );
        let quiet = controller.run("alice", &format!("sbatch --parsable {LATER} -q regular job.sh"));
        assert_eq!(quiet.stderr, "");
        let id = quiet.stdout.trim();
        let warned = controller.run("alice", &format!("scontrol update job={id} NumNodes=5-5"));
        assert_eq!(warned.status, 0);
        assert!(controller.run("alice", "sbatch -H -N 5 job.sh").stderr.contains("that is wide"));
        let complaint = controller.refused("alice", "sbatch -N 10 -J 'a\u{1b}\njobweir: forged' job.sh");
        assert!(
            complaint.contains("Invalid license specification") && !complaint.contains('\u{1b}'),
            "{complaint}"
        );

        let log = controller.log_until("refused by");
        for line in [
            r#"submission of "job.sh" by alice: `regular` set Qos to "regular_1" (was "regular")"#.to_owned(),
            format!(r#"update of JobId={id} by alice: `wide` set Partition to "regular" (was "debug")"#),
            format!(r#"update of JobId={id} by alice: warned: "that is wide""#),
            r#"submission of "a\u001b\njobweir: forged" by alice: refused by `regular`: "#.to_owned(),
        ] {
            assert!(log.contains(&format!("] jobweir: {line}")), "{line} is not in:\n{log}");
        }
        assert!(log.lines().all(|line| line.starts_with('[')), "{log}");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn the_time_until_maintenance_follows_the_reservations() {
    on_both(|controller| {
        controller.run("root", "scontrol delete reservation=repairs");
        controller.enforce(
            r#"preprocess: [{Requirements: {RequireHolds: TimeLimit <= TimeUntilMaintenance, Message: repairs come first}}]"#,
        );
        confirm(controller, "alice", &[("-p regular -t 5:00:00", "")]);
        let create = "scontrol create reservation=repairs users=root starttime=now+3hours duration=60";
        controller.must("root", &format!("{create} flags=maint,ignore_jobs nodes=all"));
        controller.snapshot();
        let complaint = refusal(controller, "alice", "-p regular -t 5:00:00");
        confirm(controller, "alice", &[("-p regular -t 2:00:00", "")]);
        controller.must("root", "scontrol delete reservation=repairs");
        assert!(complaint.contains("repairs come first"));
        controller.submit("alice", "-p regular -t 5:00:00");
    });
}

/// Refuses every job with all that the policy knows of the cluster.
const RECITAL: &str = r#"
preprocess:
  - Apply:
      Reject: >-
        ${Cluster} ${User} ${Uid} ${ActorIsAdmin} account=${Account} above=${AccountAncestor} qos=${Qos}
        time=${TimeLimit} ${Partition} max=${PartitionMaxTime} cpus=${PartitionCpusPerNode}
"#;

/// Changes accounting, and waits until the policy sees it. slurmdbd tells slurmctld in its own time.
fn change(controller: &Controller, words: &str, options: &str, sign: &str) {
    controller.must("root", &format!("sacctmgr -i {words}"));
    eventually(sign, || {
        controller.refused("bob", &format!("sbatch {options} job.sh")).contains(sign).then_some(())
    });
    controller.snapshot();
    controller.decisions();
    refusal(controller, "bob", options);
}

#[test]
#[ignore = "needs real Slurm"]
fn the_live_facts_follow_slurm_and_equal_a_snapshot() {
    on_both(|controller| {
        controller.run("root", "sacctmgr -i remove account visitors");
        controller.enforce(RECITAL);
        for user in ["alice", "bob", "oper"] {
            for options in ["", "-A m2 -p gpu", "-p resv", "-p resv -q debug", "-p shared -A nosuch"] {
                Story::new(user, options, &[]).tell(controller, |_, _, _| ());
            }
        }
        let recital = refusal(controller, "alice", "-p gpu");
        assert!(
            recital.contains("cori alice 5001 false account=m1 above=m1,physics,fundinga,root qos=normal"),
            "{recital}"
        );
        assert!(recital.contains("cpus=80"), "{recital}");

        controller.must("root", "sacctmgr -i add account visitors parent=fundingb");
        change(
            controller,
            "add user bob account=visitors qos=debug defaultqos=debug",
            "-A visitors -p resv",
            "qos=debug",
        );
        change(controller, "modify account visitors set parent=physics", "-A visitors", "visitors,physics");
        let for_gpu = "add user bob account=visitors partition=gpu qos=premium,shared defaultqos=shared";
        change(controller, for_gpu, "-A visitors -p gpu", "qos=shared");
        refusal(controller, "bob", "-A visitors -p regular");
        controller.must("root", "sacctmgr -i remove account visitors");

        controller.must("root", "scontrol update partition=gpu maxtime=77");
        controller.snapshot();
        assert!(refusal(controller, "bob", "-p gpu").contains("77"));
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn scrontab_lines_and_trials_are_judged_and_huge_fields_refused() {
    on_both(|controller| {
        controller.enforce(
            r#"
preprocess:
  - Requirements: {RequireMaxNodes: 2, RequireInteractive: false, Message: too wide}
    Apply: {ExecutionQos: debug}
"#,
        );
        assert!(controller.refused("alice", "sbatch --test-only -N 3 job.sh").contains("too wide"));

        // Debian's 22.05 has no scrontab.
        if !controller.is_old() {
            controller.write("work/crontab", "#SCRON -N 2\n@yearly true\n");
            controller.must("alice", "scrontab crontab");
            let qos = controller.must("alice", "squeue --me -h -o %q");
            controller.must("alice", "scrontab -r");
            assert_eq!(qos, "debug\n");
        }

        controller
            .write("work/huge.sh", format!("#!/bin/sh\n#SBATCH --comment={}\n", "x".repeat((1 << 20) + 1)));
        assert!(
            controller.refused("alice", "sbatch huge.sh").contains("Comment is longer than 1048576 bytes")
        );
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_cluster_without_accounting_is_served() {
    on_both(|controller| {
        controller.enforce(
            r#"preprocess: [{Apply: {ExecutionComment: "${User}/${Actor}/${Nodes}/${PartitionMaxTime}"}}]"#,
        );
        controller.copy(&controller.path("etc/policy.yaml"), "work/plain/policy.yaml");
        let _plain = PlainController::start(controller);
        let plain = |words: &str| format!("env SLURM_CONF=plain/slurm.conf {words}");
        let succeeds = |user, words: &str| (controller.run(user, &plain(words)).status == 0).then_some(());
        eventually("the second slurmctld", || succeeds("root", "sinfo"));
        let id = controller.must("bob", &plain("sbatch --parsable -H -N 1-9 job.sh"));
        let comment = || controller.must("root", &plain("squeue -h -o %k"));
        assert_eq!(comment(), "bob/bob/1/30\n");
        // The first try sets off the look-up of root's name.
        eventually("the update", || succeeds("root", &format!("scontrol update job={id} NumNodes=3-3")));
        assert_eq!(comment(), "bob/root/3/30\n");
    });
}

/// Submits a job that asks only for a total of CPUs, which sbatch cannot.
const API_CLIENT: &str = r##"
#include <slurm/slurm.h>
#include <stddef.h>
#include <unistd.h>
int main(int count, char **words) {
    job_desc_msg_t job;
    submit_response_msg_t *answer;
    slurm_init(NULL);
    slurm_init_job_desc_msg(&job);
    job.script = "#!/bin/sh\n", job.work_dir = "/tmp", job.user_id = getuid(), job.group_id = getgid();
    job.environment = (char *[]) {"A=b", NULL}, job.env_size = 1;
    job.min_cpus = 5000;
    if (count > 1) {
        job.submit_line = "sbatch", job.partition = "gpu", job.priority = 0;
        job.tres_per_job = words[1], job.cpus_per_tres = words[1];
    }
    return slurm_submit_batch_job(&job, &answer);
}
"##;

#[test]
#[ignore = "needs real Slurm"]
fn a_total_of_cpus_from_the_api_is_seen() {
    on_both(|controller| {
        controller.enforce(r#"preprocess: [{Requirements: {RequireMaxCpus: 100, Message: "${Cpus} CPUs"}}]"#);
        controller.write("work/api.c", API_CLIENT);
        // Linked as the release's own programs are, to its loader and libraries.
        let like_sbatch =
            |what| controller.must("root", &format!("patchelf --print-{what} ../../bin/sbatch"));
        let (loader, path) = (like_sbatch("interpreter"), like_sbatch("rpath"));
        let (loader, path) = (loader.trim(), path.trim());
        let link = format!(
            "-Wl,--allow-shlib-undefined,--disable-new-dtags,-rpath,{path},--dynamic-linker,{loader}"
        );
        controller
            .must("root", &format!("cc -I ../../include api.c ../../lib/libslurmfull.so {link} -o api"));
        assert!(controller.refused("alice", "./api").contains("5000 CPUs"));
        // Beside CPUs per GPU it passes for the total that sbatch derives, and so must not count.
        let prefix = if controller.is_old() { "gres:" } else { "gres/" };
        controller.must("alice", &format!("./api {prefix}gpu:2"));
        let cpus: u32 = controller.must("alice", "squeue --me -h -o %C").trim().parse().unwrap();
        assert!(cpus <= 4, "{cpus}");
    });
}
