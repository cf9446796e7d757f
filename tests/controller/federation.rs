//! A real federation of two clusters with different policies. It has its own slurmdbd and database.

use std::fs;

use super::lab::{Controller, LATER, eventually, on_both};
use crate::product::{Ran, checkout, command};

const SHARED: &str = "\
federation:
  cori: {Policy: cori/policy.yaml}
  edison: {Policy: edison/policy.yaml}
preprocess:
  - {Label: closed, MatchingCriteria: {Name: closed}, Apply: {Reject: closed everywhere}}
";

const CORI: &str = "\
include: ../shared.yaml
defaults: {Comment: by-cori}
postprocess:
  - {Label: round-up, MatchingCriteria: {Memory: 4000}, Apply: {ExecutionMemory: 4G}}
  - {Label: short, Requirements: {RequireMaxTimeLimit: 2h, Message: too long for cori}}
";

const EDISON: &str = "\
include: ../shared.yaml
defaults: {Comment: by-edison}
postprocess:
  - {Label: small, Requirements: {RequireMaxMemory: 4G, Message: too large for edison}}
";

struct Federation<'f>(&'f Controller);

impl<'f> Federation<'f> {
    fn start(controller: &'f Controller) -> Self {
        let _ = fs::remove_dir_all(controller.path("federation"));
        for (name, text) in
            [("shared.yaml", SHARED), ("cori/policy.yaml", CORI), ("edison/policy.yaml", EDISON)]
        {
            controller.write(&format!("federation/{name}"), text);
        }
        let federation = Self(controller);
        let ran = federation.script("federate");
        assert_eq!(ran.status, 0, "{ran:?}");
        for cluster in ["cori", "edison"] {
            federation.await_text(&format!("{cluster}/slurmctld.log"), "is in force");
        }
        federation
    }

    fn script(&self, verb: &str) -> Ran {
        Ran::of(command(checkout("tests/cluster/cluster")).arg(verb).arg(self.0.suite))
    }

    /// Runs a command as alice on one cluster's login node.
    fn run(&self, cluster: &str, words: &str) -> Ran {
        let conf = self.0.path(&format!("federation/{cluster}/slurm.conf"));
        Ran::of(&mut self.0.command("alice", &format!("env 'SLURM_CONF={}' {words}", conf.display())))
    }

    #[track_caller]
    fn must(&self, cluster: &str, words: &str) -> String {
        let ran = self.run(cluster, words);
        assert_eq!(ran.status, 0, "{words}: {ran:?}");
        ran.stdout.trim().to_owned()
    }

    #[track_caller]
    fn submit(&self, options: &str) -> String {
        let printed = self.must("cori", &format!("sbatch --parsable {LATER} {options} job.sh"));
        printed.split(';').next().unwrap().to_owned()
    }

    /// One cluster's own pending copy of a job, as its memory and comment. It is empty if there is none.
    fn copy(&self, cluster: &str, id: &str) -> String {
        let jobs = self.must(cluster, "squeue --local --noheader --states=pending --format='%i %m %k'");
        jobs.lines().find_map(|line| line.strip_prefix(id)?.strip_prefix(' ')).unwrap_or_default().to_owned()
    }

    fn await_copy(&self, cluster: &str, id: &str, copy: &str) {
        eventually(&format!("`{copy}` on {cluster}"), || (self.copy(cluster, id) == copy).then_some(()));
    }

    fn await_text(&self, file: &str, text: &str) {
        let path = self.0.path(&format!("federation/{file}"));
        eventually(&format!("`{text}` in {file}"), || {
            fs::read_to_string(&path).ok()?.contains(text).then_some(())
        });
    }

    fn route(&self, options: &str) -> String {
        self.run("cori", &format!("jobweir route --list -- sbatch {options} job.sh")).stdout.trim().to_owned()
    }
}

impl Drop for Federation<'_> {
    fn drop(&mut self) {
        self.script("dissolve");
    }
}

#[test]
#[ignore = "needs real Slurm"]
fn a_sibling_gets_only_the_jobs_that_its_policy_accepts() {
    on_both(|controller| {
        let federation = Federation::start(controller);
        submissions(&federation);
        what_a_sibling_cannot_enforce(&federation);
    });
}

fn submissions(federation: &Federation<'_>) {
    let [large, long, any] = ["--mem=5G -t 60", "--mem=1G -t 180", "--mem=2G -t 60"];
    let lists = [large, long, any, "-J closed"].map(|options| federation.route(options));
    assert_eq!(lists, ["cori", "edison", "cori,edison", ""]);

    // Each judges the request as it was typed. A sibling takes jobs in order, so it has seen the first by the
    // time that it holds the second.
    let [large, any] = [large, any].map(|options| federation.submit(options));
    federation.await_copy("edison", &any, "2G by-edison");
    assert_eq!(federation.copy("cori", &any), "2G by-cori");
    federation.await_text("edison/slurmctld.log", "too large for edison");
    assert_eq!([federation.copy("cori", &large), federation.copy("edison", &large)], ["5G by-cori", ""]);

    // The origin's refusal is final, unless -M leads to another origin.
    let refused = federation.run("cori", &format!("sbatch {LATER} {long} job.sh"));
    assert!(refused.status != 0 && refused.stderr.contains("too long for cori"), "{refused:?}");
    let routed = federation.submit(&format!("-M {} {long}", federation.route(long)));
    assert_eq!([federation.copy("cori", &routed), federation.copy("edison", &routed)], ["", "1G by-edison"]);

    for cluster in ["cori", "edison"] {
        let refused = federation.run(cluster, "sbatch -J closed job.sh");
        assert!(refused.status != 0 && refused.stderr.contains("closed everywhere"), "{refused:?}");
    }
}

fn what_a_sibling_cannot_enforce(federation: &Federation<'_>) {
    // It refuses an update, but nobody is told, and it keeps the job as it was.
    let [grown, marker] = ["--mem=3G -t 60"; 2].map(|options| federation.submit(options));
    federation.await_copy("edison", &marker, "3G by-edison");
    let ran = federation.run("cori", &format!("scontrol update job={grown} MinMemoryNode=6144"));
    assert_eq!((ran.status, &*ran.stderr), (0, ""));
    // One that it accepts comes as the origin rewrote it, and from SlurmUser.
    federation.must("cori", &format!("scontrol update job={marker} MinMemoryNode=4000"));
    federation.await_copy("edison", &marker, "4G by-edison");
    assert_eq!(
        [federation.copy("cori", &grown), federation.copy("edison", &grown)],
        ["6G by-cori", "3G by-edison"]
    );

    federation.await_text("edison/jobweir.jsonl", r#""actor":"slurm","actor_is_admin":true"#);

    let resized = federation.run("cori", &format!("scontrol update job={marker} NumNodes=2"));
    assert!(resized.stderr.contains("resizing not supported"), "{resized:?}");

    // A job that was held comes to it as the origin rewrote it.
    let [large, small] = ["5G", "1G"].map(|memory| {
        let held = federation.submit(&format!("--hold --mem={memory} -t 60"));
        federation.must("cori", &format!("scontrol release {held}"));
        held
    });
    federation.await_copy("edison", &small, "1G by-cori");
    assert_eq!(federation.copy("edison", &large), "");
}
