//! Checks Slurm's jobs and the journal against each other, and against the revisions that were meant.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jobweir_engine::journal::{DecisionLine, Outcome};
use jobweir_engine::{Field, Revision, decide};

use super::revisions::{Files, signer};
use crate::controller::lab::Controller;
use crate::journal::Contents;
use crate::product::Folder;

/// `kill -9` takes the lines that are waiting with it, uncounted.
const LOST_TO_THE_KILL: u64 = 50;

fn name_and_comment(entry: &DecisionLine) -> Option<(&str, &str)> {
    let job = entry.input.record.as_ref().map_or(&entry.input.request, |record| &record.job);
    let comment = entry.decision.job.text(Field::Comment).filter(|_| entry.decision.is_accepted())?;
    Some((job.text(Field::Name)?, comment))
}

/// One revision decided each job that Slurm holds, as the journal says. Slurm forgets its newest jobs when it
/// is killed, so only those since the restart are sure to be there.
pub fn jobs(controller: &Controller, journal: &Contents, since_restart: u64) {
    let listing = controller.must("root", "squeue --noheader --format=%j|%k");
    let jobs: Vec<_> = listing.lines().map(|line| line.split_once('|').unwrap()).collect();
    assert!(jobs.len() as u64 >= since_restart, "{} of {since_restart} jobs are there", jobs.len());
    let signers: BTreeSet<_> = jobs.iter().map(|(_, comment)| signer(comment)).collect();
    assert!(signers.len() > 3, "{signers:?}");

    let recorded: BTreeSet<_> = journal.entries.iter().filter_map(name_and_comment).collect();
    let missing = jobs.iter().filter(|job| !recorded.contains(job)).count() as u64;
    assert!(missing <= journal.lost + LOST_TO_THE_KILL, "{missing} jobs are not in the journal");
}

/// Each line names a revision that was meant, and that revision makes the same decision again.
pub fn replay(journal: &Contents, file: &Path, digests: &BTreeMap<u32, String>, probe: &[u8]) {
    let (folder, mut agreed, mut latest) = (Folder::with(&[]), 0, 0);
    for (number, digest) in digests {
        Files::new(*number, probe).write_to(folder.path());
        let revision = Revision::load(&folder.path().join("policy.yaml")).unwrap();
        assert_eq!(revision.digest(), digest, "the controller loaded a mix of files for revision {number}");
        latest = 0;
        for entry in journal.entries.iter().filter(|entry| entry.revision == *digest) {
            assert_eq!(Outcome::of(&decide(revision.policy(), &entry.input)), entry.decision, "{entry:?}");
            if entry.decision.is_accepted() {
                assert_eq!(signer(name_and_comment(entry).unwrap().1), *number);
            }
            latest += 1;
        }
        agreed += latest;
    }
    assert_eq!(agreed, journal.entries.len());

    let report = folder.jobweir(&format!("replay --format json {}", file.display())).json();
    assert!(latest > 0 && report["same_revision"] == latest && report["not_reproduced"] == 0, "{report}");
}
