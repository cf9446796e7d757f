//! Extensions in each language in real controllers, and the page that takes a newcomer there.

use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use super::guide::follow;
use super::lab::{Controller, LATER, SUITES, always_on_both, on_both};
use crate::guests::conformance::FAULTS;
use crate::guests::languages::{C, GO, JS, PYTHON, RUST};
use crate::product::{Folder, checkout, compiled_code};

const FILES: [&str; 3] = ["extension.wasm", "data/projects.txt", "data/notes/motd.txt"];

/// The entries of the tests' compile cache that a site needs, and maybe others. A load marks those that it uses.
fn code_of(site: &Folder) -> Vec<PathBuf> {
    let start = SystemTime::now();
    assert_eq!(site.jobweir("explain -- sbatch").status, 0);
    let is_used = |entry: &PathBuf| entry.metadata().and_then(|it| it.modified()).is_ok_and(|at| at >= start);
    let is_draft = |entry: &PathBuf| entry.file_name().unwrap().to_string_lossy().starts_with("draft");
    let entries = fs::read_dir(compiled_code()).unwrap().map(|entry| entry.unwrap().path());
    entries.filter(|entry| is_used(entry) && !is_draft(entry)).collect()
}

fn judge_with(controller: &Controller, site: &Folder) {
    controller.enforce("queues: {rest: {}}");
    // The controller is spared minutes of compiling.
    let mut stored = fs::read_dir(controller.path("save/jobweir")).unwrap().map(Result::unwrap);
    let host = stored.find(|entry| entry.path().is_dir()).unwrap().file_name();
    for entry in code_of(site) {
        let name = entry.file_name().unwrap();
        controller.copy(&entry, &format!("save/jobweir/{}/compiled/{}", host.display(), name.display()));
    }
    for file in FILES {
        controller.copy(&site.path().join(file), &format!("etc/{file}"));
    }
    controller.write("etc/policy.yaml", fs::read(site.path().join("policy.yaml")).unwrap());
    controller.log_until("is in force");

    for (name, words) in FAULTS {
        let complaint = controller.refused("alice", &format!("sbatch {LATER} -J {name} job.sh"));
        assert!(complaint.contains("`guest`") && complaint.contains(words), "{complaint}");
    }
    let id = controller.submit("alice", "-J slow -N 17 -t 30");
    controller.confirm(id, "'Comment=2 racks' TimeLimit=00:45:00");
    controller.log_until("hello, slow");
    // This one gets the remembered answers.
    let id = controller.submit("alice", "-J slow -N 17 -t 30");
    controller.confirm(id, "'Comment=2 racks' TimeLimit=00:45:00");
    controller.log_until("hello, slow");
}

#[test]
#[ignore = "needs real Slurm, and every language's toolchain"]
fn each_language_judges_jobs_and_its_faults_refuse_only_one() {
    let sites = [&C, &RUST, &PYTHON, &JS, &GO].map(|language| language.conformance());
    // The sandbox knows no Slurm release, so the controllers share the work.
    always_on_both(|controller| {
        let place = SUITES.iter().position(|suite| suite == controller.suite).unwrap();
        for site in sites.iter().skip(place).step_by(SUITES.len()) {
            judge_with(controller, site);
        }
    });
}

#[test]
#[ignore = "needs real Slurm, componentize-py and pytest"]
fn the_page_on_extensions_can_be_followed() {
    let page = fs::read_to_string(checkout("docs/extensions.md")).unwrap();
    on_both(|controller| {
        controller.start_afresh(&[]);
        for left in ["etc/policy.yaml", "etc/extension.wasm", "plugins/job_submit_jobweir.so"] {
            let _ = fs::remove_file(controller.path(left));
        }
        let _ = fs::remove_dir_all(controller.path("etc/racks"));
        follow(controller, &page);
    });
}
