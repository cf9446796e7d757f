//! `jobweir doctor` passes a sound installation, names each fault, and gives a fix that works.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::Value;

use super::failures::{Rebuild, admits_only_administrators};
use super::guide::is_match;
use super::lab::{Controller, always_on_both, eventually, on_both};
use crate::components::large;
use crate::docs::blocks;
use crate::product::{Folder, Ran, checkout, command};

const CONF: [&str; 2] = ["JobSubmitPlugins=jobweir", "SlurmctldParameters=jobweir_policy=site/policy.yaml"];
const POLICY: &str = "include: [parts/queues.yaml]\nextensions: {site: {Module: site.wasm, Files: data}}\n";

/// Starts the controller with a policy that has one of each kind of file, in `etc/site`.
fn start(controller: &Controller) {
    let _ = fs::remove_dir_all(controller.path("etc/site"));
    controller.write("etc/site/policy.yaml", POLICY);
    controller.write("etc/site/parts/queues.yaml", "queues: {all: {Apply: {ExecutionQos: debug}}}");
    controller.write("etc/site/site.wasm", large(""));
    controller.write("etc/site/data/projects.txt", "m1\n");
    controller.start_afresh(&CONF);
    is_sound(controller);
}

fn shell(controller: &Controller, line: &str) {
    let ran = Ran::of(controller.command("root", "sh -ec").arg(format!("cd ..; {line}")));
    assert_eq!(ran.status, 0, "{line}: {ran:?}");
}

fn results(controller: &Controller) -> Vec<Value> {
    let ran = controller.run("root", "jobweir doctor --format json");
    let results = ran.json()["results"].as_array().unwrap().clone();
    assert_eq!(ran.status, i32::from(results.iter().any(|result| result["outcome"] == "error")), "{ran:?}");
    results
}

/// Waits, since the status follows a moment behind. A machine without clang has no Lua.
fn is_sound(controller: &Controller) {
    let is_well = |result: &Value| result["outcome"] == "ok" || result["check"] == "lua";
    eventually("a clean bill", || results(controller).iter().all(is_well).then_some(()));
}

/// The fix for the one error that a check finds, which has this text.
#[track_caller]
fn error(controller: &Controller, check: &str, text: &str) -> String {
    let results = results(controller);
    let errors: Vec<_> =
        results.iter().filter(|it| it["check"] == check && it["outcome"] == "error").collect();
    assert!(
        errors.len() == 1 && errors[0]["message"].as_str().unwrap().contains(text),
        "{text}: {results:#?}"
    );
    errors[0]["fix"].as_str().unwrap().to_owned()
}

/// Runs the command that a fix quotes.
fn apply(controller: &Controller, fix: &str) {
    shell(controller, fix.split('`').nth(1).unwrap());
}

#[test]
#[ignore = "needs real Slurm"]
fn a_sound_installation_passes_and_is_left_as_it_was() {
    on_both(|controller| {
        start(controller);
        controller.halt();
        shell(controller, "rm -r save/jobweir/*/compiled");
        let list = || {
            controller.must("root", "find ../etc ../save ../plugins ../prefix ../log/ -maxdepth 3 ! -name '*.out' ! -name 'slurmd*' -printf '%p %C@\n'")
        };
        let before = list();
        for user in ["root", "slurm"] {
            // A process that has ended keeps its number for a moment.
            let report = || controller.must(user, "jobweir doctor");
            eventually("a warning", || report().contains("the plugin is not running").then_some(()));
        }
        assert_eq!(list(), before);
        let ran = controller.run("alice", "jobweir doctor");
        assert!(ran.status == 2 && ran.stderr.contains("as root or as `slurm`"), "{ran:?}");
        controller.restart(&CONF);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn slurm_conf_is_read_as_slurmctld_reads_it() {
    always_on_both(|controller| {
        controller.write("etc/site/o'brien#1.yaml", "queues: {all: {Apply: {ExecutionQos: debug}}}");
        controller.write("etc/site/cori.conf", "#JobSubmitPlugins=lua,\\\r\ninclude plugins.conf\r\n");
        controller.write(
            if controller.release == "22.05" { "etc/site/plugins.conf" } else { "etc/plugins.conf" },
            "jobsubmitplugins = \\\r\njobweir\r\nSlurmctldParameters=jobweir_journal=none,\\ # the policy\r\n\
             jobweir_policy=site/o'brien\\#1.yaml\r\n",
        );
        controller.start_afresh(&["ClusterName=Cori", "INCLUDE site/%c.conf # ours"]);
        controller.confirm(controller.submit("alice", ""), "QOS=debug");
        is_sound(controller);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn an_adapter_for_another_micro_release_is_named_and_stops_slurmctld() {
    on_both(|controller| {
        let rebuild = Rebuild(controller);
        start(controller);
        let (year, month) = controller.release.split_once('.').unwrap();
        let number = year.parse::<u32>().unwrap() << 16 | month.parse::<u32>().unwrap() << 8 | 99;
        let other = Folder::with(&[("META", &format!("Major: {year}\nMinor: {month}\nMicro: 99\n"))]);
        symlink(controller.base.join("source/src"), other.path().join("src")).unwrap();
        assert_eq!(
            Ran::of(command("cp").arg("-r").arg(controller.base.join("include/slurm")).arg(other.path()))
                .status,
            0
        );
        let header = fs::read_to_string(other.path().join("slurm/slurm_version.h")).unwrap();
        let line = header.lines().find(|line| line.starts_with("#define SLURM_VERSION_NUMBER")).unwrap();
        other.write(
            "slurm/slurm_version.h",
            header.replace(line, &format!("#define SLURM_VERSION_NUMBER {number:#x}")),
        );
        controller.build_adapter_from(other.path(), other.path(), "");

        let suite = controller.base.file_name().unwrap();
        let mut restart = command(checkout("tests/cluster/cluster"));
        let ran = Ran::of(restart.arg("restart").arg(suite).arg("small").args(CONF));
        assert!(ran.status != 0 && ran.stderr.to_lowercase().contains("incompatible"), "{ran:?}");
        let release = &controller.release;
        let fix = error(
            controller,
            "adapter",
            &format!("built for Slurm {release}.99, but slurmctld is {release}."),
        );
        assert!(fix.contains("jobweir plugin build"), "{fix}");

        drop(rebuild);
        controller.restart(&CONF);
        is_sound(controller);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_missing_folder_in_plugin_dir_is_named_and_stops_slurmctld() {
    on_both(|controller| {
        start(controller);
        controller.halt();
        shell(controller, "rm -rf gone; sed -i \"/^PluginDir/s|$|:$PWD/gone:|\" etc/slurm.conf");
        let ran = controller.run("root", "timeout 20 slurmctld -D");
        assert!(ran.status == 1 && ran.stderr.contains("PluginDir"), "{ran:?}");

        apply(controller, &error(controller, "adapter", "/gone`, which is no folder"));
        assert!(results(controller).iter().all(|result| result["outcome"] != "error"));
        controller.restart(&CONF);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn each_part_of_a_policy_that_slurm_user_cannot_read_is_named_and_shuts_users_out() {
    on_both(|controller| {
        start(controller);
        shell(controller, "chmod 600 etc/site/policy.yaml");
        let example = blocks(&fs::read_to_string(checkout("docs/install.md")).unwrap()).remove(0).text;
        let (line, shown) = example.split_once('\n').unwrap();
        let report = controller.run("root", line.strip_prefix("$ ").unwrap()).stdout;
        assert!(is_match(shown, &report), "{report}");

        for closed in
            ["site/policy.yaml", "site", "site/parts/queues.yaml", "site/site.wasm", "site/data/projects.txt"]
        {
            shell(controller, &format!("chmod go= etc/{closed}"));
            controller.must("root", "jobweir check --policy ../etc/site");
            controller.start_afresh(&CONF);
            controller.log_until("Permission denied");
            admits_only_administrators(controller);
            apply(controller, &error(controller, "policy", &format!("/etc/{closed}` (mode 0")));
            is_sound(controller);
        }
        // SlurmUser's groups count, and so do the folders behind a link.
        shell(controller, "cd etc/site; mkdir -m 750 far; mv parts far; ln -s far/parts parts");
        error(controller, "policy", "/etc/site/far` (mode 0750");
        shell(controller, "chgrp slurm etc/site/far");
        controller.start_afresh(&CONF);
        is_sound(controller);
        controller.confirm(controller.submit("alice", ""), "QOS=debug");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_cache_that_others_can_write_is_named_and_goes_unused() {
    on_both(|controller| {
        start(controller);
        shell(controller, "chmod 777 save/jobweir/*/compiled");
        controller.restart(&CONF);
        controller.log_until("cannot keep compiled code");
        apply(controller, &error(controller, "cache", "other users can write to it"));
        controller.restart(&CONF);
        assert!(!controller.log_until("is in force").contains("cannot keep"));
        is_sound(controller);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn every_other_fault_is_named() {
    on_both(|controller| {
        let _rebuild = Rebuild(controller);
        start(controller);
        controller.halt();
        shell(
            controller,
            "rm -rf spare; mkdir spare; cp -r prefix/lib prefix/bin spare; touch log/jobweir.jsonl; chown slurm log/jobweir.jsonl",
        );
        controller.build_adapter("--library ../spare/lib/libjobweir.so");
        let library = |abi: &str, version: &str| {
            format!(
                "echo 'unsigned jobweir_abi(void) {{ return {abi}; }} char *jobweir_version(void) {{ return \"{version}\"; }}' | \
                 cc -include work/abi.h -shared -fPIC -xc - -o spare/lib/libjobweir.so"
            )
        };
        let header = fs::read_to_string(checkout("host/plugin/adapter/jobweir.h")).unwrap();
        controller
            .write("work/abi.h", header.lines().find(|line| line.starts_with("#define JW_ABI")).unwrap());
        let conf = |line: &str| format!("echo {line} >>etc/slurm.conf");
        let faults = [
            (conf("JobSubmitPlugins=lua"), "slurm.conf", "does not name jobweir"),
            (conf("SlurmctldParameters=jobweir_obsrve"), "slurm.conf", "`jobweir_obsrve`"),
            ("sed -i /^PluginDir/d etc/slurm.conf".into(), "adapter", "`, and slurmctld does not start"),
            ("echo text >plugins/job_submit_jobweir.so".into(), "adapter", "not a whole library"),
            ("rm spare/lib/libjobweir.so".into(), "library", "No such file"),
            ("chmod 600 spare/lib/libjobweir.so".into(), "library", "cannot read"),
            ("truncate -s 100k spare/lib/libjobweir.so".into(), "library", "not a whole library"),
            (library("999", "0"), "library", "has ABI 999"),
            (library("JW_ABI", "0.0.1"), "library", "is jobweir 0.0.1"),
            ("chmod 777 spare/lib".into(), "library", "every user can write"),
            ("rm etc/site/policy.yaml".into(), "policy", "there is no"),
            ("echo 'quues: {}' >etc/site/policy.yaml".into(), "policy", "did you mean `queues`"),
            ("chmod 666 etc/site/parts/queues.yaml".into(), "policy", "every user can write"),
            (
                format!(
                    "rm -rf spare/lib/jobweir; touch etc/site/a.lua; {}",
                    conf("SlurmctldParameters=jobweir_policy=site/a.lua")
                ),
                "policy",
                "running a Lua script needs",
            ),
            ("chown root save/jobweir/*".into(), "state", "cannot write"),
            (conf("SlurmctldParameters=jobweir_metrics=/nowhere/a.prom"), "state", "no folder `/nowhere`"),
            ("chmod 666 save/jobweir/*/compiled/*".into(), "cache", "other users can write"),
            ("chmod 400 log/jobweir.jsonl".into(), "journal", "cannot write"),
            (conf("SlurmctldParameters=jobweir_journal=/etc/a.jsonl"), "journal", "cannot write to `/etc`"),
        ];
        let places = "etc/slurm.conf etc/site plugins spare save/jobweir log/jobweir.jsonl";
        shell(controller, &format!("tar -cf work/sound.tar {places}"));
        for (fault, check, text) in faults {
            shell(controller, &fault);
            let _restore = Restore(controller);
            error(controller, check, text);
        }
        let results = results(controller);
        assert!(results.iter().all(|result| result["outcome"] != "error"), "{results:#?}");
        shell(controller, "rm work/sound.tar");
        controller.restart(&CONF);
    });
}

/// Undoes a fault, even if the test fails.
struct Restore<'a>(&'a Controller);

impl Drop for Restore<'_> {
    fn drop(&mut self) {
        shell(self.0, "tar -xf work/sound.tar");
    }
}
