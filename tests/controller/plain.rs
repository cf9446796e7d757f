//! A second slurmctld beside a cluster's own, with the same nodes and plugin and no accounting.

use std::fs;
use std::process::{Child, Stdio};

use super::lab::Controller;

/// Commands reach it with `SLURM_CONF=plain/slurm.conf`.
pub struct PlainController(Child);

impl PlainController {
    pub fn start(controller: &Controller) -> Self {
        let replaced = ["Accounting", "Priority", "SlurmctldP", "SlurmctldLog", "StateSave"];
        let shared = fs::read_to_string(controller.path("etc/slurm.conf")).unwrap();
        let kept: Vec<_> =
            shared.lines().filter(|line| !replaced.iter().any(|key| line.starts_with(key))).collect();
        let folder = controller.path("work/plain").display().to_string();
        let own = format!("SlurmctldPort=16827\nSlurmctldPidFile={folder}/pid\nStateSaveLocation={folder}");
        controller.write("work/plain/slurm.conf", format!("{}\n{own}\n", kept.join("\n")));
        controller.must("root", "chown slurm plain");
        let mut command =
            controller.command("root", &format!("env SLURM_CONF={folder}/slurm.conf slurmctld -D -c"));
        Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for PlainController {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
