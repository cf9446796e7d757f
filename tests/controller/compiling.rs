//! Extensions are compiled outside slurmctld, and the last good revision judges jobs meanwhile.

use std::fs;

use super::lab::{Controller, eventually, on_both};
use crate::components::{generating, large, too_dear_to_compile};

const PLUGIN: [&str; 1] = ["JobSubmitPlugins=jobweir"];
const POLICY: &str = "extensions: {site: {Module: site.wasm}}\ndefaults: {Qos: debug}";

fn start(controller: &Controller, module: &[u8]) -> String {
    controller.write("etc/site.wasm", module);
    controller.start_with(POLICY);
    controller.log_until("is in force")
}

fn judges(controller: &Controller) {
    let ran = controller.run("alice", "sbatch --parsable -H job.sh");
    assert_eq!(ran.stderr, "");
    controller.confirm(ran.stdout.trim(), "QOS=debug");
}

fn compiled(controller: &Controller) -> std::path::PathBuf {
    let hosts = fs::read_dir(controller.path("save/jobweir")).unwrap().flatten();
    hosts.map(|host| host.path().join("compiled")).find(|folder| folder.exists()).unwrap()
}

#[test]
#[ignore = "needs real Slurm"]
fn a_module_that_would_take_all_memory_fails_to_load_even_across_a_restart() {
    on_both(|controller| {
        start(controller, &generating("", ""));
        controller.write("etc/site.wasm", too_dear_to_compile());
        controller.log_until("takes more than 1024 MiB of memory");
        judges(controller);
        let pid = fs::read_to_string(controller.path("run/slurmctld.pid")).unwrap();
        let status = fs::read_to_string(format!("/proc/{}/status", pid.trim())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")).unwrap();
        assert!(peak.trim().parse::<u64>().unwrap() < 300_000, "{peak} kB");

        controller.restart(&PLUGIN);
        judges(controller);
        controller.write("etc/site.wasm", generating("", "nop"));
        controller.log_until("is in force");
        assert_eq!(
            eventually("a sound status", || Some(controller.run("root", "jobweir status").status)
                .filter(|status| *status == 0)),
            0
        );
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_newer_revision_ends_the_compiler_of_an_older_one() {
    on_both(|controller| {
        start(controller, &generating("", ""));
        // This stands for a compiler that takes for ever.
        let command = controller.path("prefix/bin/jobweir");
        let kept = command.with_extension("kept");
        fs::rename(&command, &kept).unwrap();
        controller.write(
            "work/stall",
            "#!/bin/sh\n[ $# = 1 ] && echo $$ >${0%/prefix/*}/work/pid && exec /bin/sleep 600\n",
        );
        let _ = fs::remove_file(controller.path("work/pid"));
        controller.copy(&controller.path("work/stall"), "prefix/bin/jobweir");
        controller.write("etc/site.wasm", generating("", "nop nop"));
        let read_pid =
            || fs::read_to_string(controller.path("work/pid")).ok().filter(|pid| pid.ends_with('\n'));
        let compiler = format!("/proc/{}", eventually("the compiler to start", read_pid).trim());
        fs::rename(&kept, &command).unwrap();

        judges(controller);
        controller.write("etc/site.wasm", generating("", "nop"));
        controller.log_until("is in force");
        assert!(!fs::exists(compiler).unwrap());
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_module_is_compiled_once_and_after_an_upgrade_before_users_need_it() {
    on_both(|controller| {
        assert!(start(controller, &large("")).contains("compiling an extension of 2 MB"));
        let restart = || {
            controller.restart(&PLUGIN);
            judges(controller);
            controller.log_until("is in force")
        };
        assert!(!restart().contains("compiling"));

        // A new jobweir has no use for the old code.
        let cache = compiled(controller);
        fs::remove_dir_all(&cache).unwrap();
        controller.copy(&crate::product::built("jobweir"), "prefix/bin/jobweir");
        let is_finished = |entry: fs::DirEntry| !entry.file_name().to_string_lossy().starts_with("draft");
        eventually("the new command to compile", || {
            fs::read_dir(&cache).ok()?.flatten().any(is_finished).then_some(())
        });
        assert!(!restart().contains("compiling"));

        fs::remove_dir_all(&cache).unwrap();
        assert!(restart().contains("compiling"));
    });
}
