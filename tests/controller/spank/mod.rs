//! The options of a real SPANK plugin reach the policy as `explain` says they do.

use std::process::Command;

use serde_json::{Value, json};

use super::agreement::{Story, confirm};
use super::lab::{Controller, LATER, on_both};
use crate::product::{Ran, checkout};

const POLICY: &str = "
spank:
  box-image: {Plugin: site-tools, Record: true, Apply: {AddFeatures: haswell}}
  token: {Plugin: site-tools, Record: false}
  trace: {Plugin: site-tools, Value: optional}
  counters: {Plugin: site-tools, Value: none}
  comment: {Plugin: site-tools, Apply: {Reject: 'the plugin got the comment'}}
preprocess:
  - Label: echo
    MatchingCriteria: {Name: echo}
    Apply: {Warn: '${Spank[box-image]} ${Spank[trace]} ${Spank[counters]}'}
  - {Label: stop, MatchingCriteria: {Comment: stop}, Apply: {Reject: stopped}}
  - Label: regular-is-for-images
    MatchingCriteria: {Partition: regular}
    Requirements: {'RequireSpank[box-image]Glob': 'site/*', 'RequireSpank[token]Specified': true}
";

const INHERITED: &str = "SLURM_SPANK__SLURM_SPANK_OPTION_site_tools";

fn start(controller: &Controller) {
    let (plugin, stack) = (controller.path("plugins/site-tools.so"), controller.path("etc/spank-test.conf"));
    let mut cc = Command::new("cc");
    cc.args(["-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-I"]).arg(controller.base.join("include"));
    let ran = Ran::of(cc.arg(checkout("tests/controller/spank/options.c")).arg("-o").arg(&plugin));
    assert_eq!(ran.status, 0, "{ran:?}");
    controller.write("etc/spank-test.conf", format!("required {}\n", plugin.display()));
    controller.write("etc/policy.yaml", POLICY);
    controller.start_afresh(&["JobSubmitPlugins=jobweir", &format!("PlugStackConfig={}", stack.display())]);
    assert!(controller.log_until("jobweir: policy ").contains("is in force"));
    controller.snapshot();
}

/// What the policy saw of each component, by the controller and by `explain`. Nothing, if the command refused the line.
fn seen(controller: &Controller, variables: &str, line: &str) -> [Vec<String>; 2] {
    let echoes = |steps: &[Value]| {
        let echo = |step: &Value| step["messages"][0].as_str().unwrap_or_default().to_owned();
        steps.iter().map(echo).collect()
    };
    controller.run("alice", &format!("env {variables} {line}"));
    let live = echoes(&controller.decisions());
    let explain = "jobweir explain --format json --cluster cluster.yaml --policy ../etc/policy.yaml";
    let offline = controller.run("alice", &format!("env {variables} {explain} -- {line}"));
    [live, if offline.status == 2 { Vec::new() } else { echoes(offline.json()["steps"].as_array().unwrap()) }]
}

fn lines_are_read_alike(controller: &Controller) {
    controller.write("work/boxed.sh", "#!/bin/sh\n#SBATCH --box-image 'a b' --counters\ntrue\n");
    let parts = "#!/bin/sh\n#SBATCH --box-image=a\n#SBATCH hetjob\n#SBATCH --box-image=b --trace=2\ntrue\n";
    controller.write("work/parts.sh", parts);
    let (image, counters) = (&*format!("{INHERITED}_box_image=v"), &*format!("{INHERITED}_counters=0"));
    // A last component that the policy refuses keeps salloc and srun from waiting.
    let stop = ": --comment=stop";
    for (variables, command, words, expected) in [
        ("", "sbatch", "job.sh", &["none none false"][..]),
        ("", "sbatch", "--box-image=a --box-image b --trace=2 --counters job.sh", &["b 2 true"]),
        ("", "sbatch", "--box-im=a --trace=2 --trace job.sh", &["a true false"]),
        ("", "sbatch", "--box-image= --trace= job.sh", &["true true false"]),
        ("", "sbatch", "job.sh --box-image=a", &["none none false"]),
        ("", "sbatch", "--export=NONE boxed.sh", &["a b none true"]),
        ("", "sbatch", "--export=ALL,_SLURM_SPANK_OPTION_site_tools_trace=1 job.sh", &["none none false"]),
        (image, "sbatch", "boxed.sh", &["v none true"]),
        (image, "sbatch", "--box-image=c boxed.sh", &["c none true"]),
        (counters, "sbatch", "job.sh", &["none none true"]),
        ("", "sbatch", "--comment=stop job.sh", &["stopped"]),
        ("", "sbatch", "--counters=1 job.sh", &[]),
        ("", "sbatch", "--box-image", &[]),
        ("", "sbatch", "--counters : -J echo --box-image=a job.sh", &["none none true", "a none true"]),
        ("", "sbatch", "parts.sh", &["a none false", "a 2 false"]),
        ("", "salloc", &format!("--box-image a --trace {stop} true"), &["a true false", "stopped"]),
        ("", "srun", &format!("--box-image a --counters {stop} true"), &["a none true", "stopped"]),
        (
            image,
            "salloc",
            &format!("--box-image=a : -J echo {stop} true"),
            &["a none false", "a none false", "stopped"],
        ),
        (
            image,
            "srun",
            &format!("--box-image=a : -J echo {stop} true"),
            &["a none false", "v none false", "stopped"],
        ),
    ] {
        let line = format!("{command} {LATER} -J echo {words}");
        assert_eq!(seen(controller, variables, &line), [expected; 2], "{variables} {line}");
    }
}

fn options_are_recorded_and_hold_on_updates(controller: &Controller) {
    let id = confirm(
        controller,
        "alice",
        &[
            ("--box-image=site/a --token=hunter2 --counters", "Features=haswell"),
            ("Partition=regular", "Partition=regular"),
            ("Features=shared", "Features=shared&haswell"),
        ],
    );
    let comment = &controller.show(id)["AdminComment"];
    let seen = &serde_json::from_str::<Value>(comment).unwrap()["jobweir"]["seen"];
    assert_eq!([&seen["Spank[box-image]"], &seen["Spank[counters]"]], [&json!("site/a"), &json!("true")]);
    assert!(!comment.contains("hunter2"), "{comment}");
    for options in ["--box-image=other --token=t", "--box-image=site/a"] {
        let steps = Story::new("alice", options, &["Partition=regular"]).tell(controller, |_, _, _| ());
        assert!(
            steps[0].is_accepted() && !steps[1].is_accepted() && steps[1].client.status != 0,
            "{options}"
        );
    }
}

#[test]
#[ignore = "needs real Slurm"]
fn a_real_plugin_s_options_are_read_recorded_and_kept() {
    on_both(|controller| {
        start(controller);
        lines_are_read_alike(controller);
        options_are_recorded_and_hold_on_updates(controller);
    });
}
