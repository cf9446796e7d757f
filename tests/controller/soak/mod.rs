//! Everything at once: parallel submitters, reloads, a misbehaving guest, a full disk and `kill -9`.
//!
//! `make release-check` runs it with the other tests, and `make soak` alone.

mod audit;
mod handover;
mod memory;
mod revisions;
mod submitters;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use jobweir_engine::status::{JournalState, Snapshot};

use self::memory::Meter;
use self::revisions::{Arrival, Files};
use self::submitters::Submitters;
use super::lab::{Controller, eventually, on_both};
use crate::journal::Contents;
use crate::product::{Ran, checkout, command};

const JOBS: u64 = 20_000;
const RELOADS: u32 = 100;
/// A reload that fails, so that the restart after it needs the stored revision.
const KILL_AFTER: u32 = 9;
const DISK_SIZE: &str = "256m";

/// Under this name it is left out with the other tests that need the wasm32 target.
mod guests {
    use super::*;

    #[test]
    #[ignore = "needs real Slurm and the wasm32 target"]
    fn nothing_crashes_mixes_grows_or_disagrees() {
        let probe = fs::read(crate::guests::probe()).unwrap();
        on_both(|controller| soak(controller, &probe));
    }

    #[test]
    #[ignore = "needs real Slurm and the wasm32 target"]
    fn jobs_are_judged_through_reconfigurations_and_a_takeover() {
        let probe = fs::read(crate::guests::probe()).unwrap();
        on_both(|controller| {
            handover::run(controller, &probe);
            controller.start_afresh(&[]);
        });
    }
}

fn soak(controller: &Controller, probe: &[u8]) {
    let mut run = Run::start(controller, probe);
    let (mut first, mut before_kill) = (None, None);
    let tally = Submitters::during(controller, |submitters| {
        for number in 1..=RELOADS {
            run.reload(number);
            submitters.let_some_pass();
            match number.checked_sub(KILL_AFTER) {
                Some(0) => before_kill = Some(submitters.during_outage(|| run.kill_and_restart())),
                Some(1) => first = Some(submitters.paused(|| run.meter.read(run.pid))),
                Some(3) => run.fill_disk(),
                Some(5) => run.free_disk(),
                _ => {}
            }
        }
        submitters.wait_for(JOBS);
    });
    // Calls that wait for their lines hold memory too.
    let journal = run.final_journal();
    let (first, last) = (first.unwrap(), run.meter.read(run.pid));
    let status = run.status();
    println!(
        "{}: {} jobs, {} reloads, {} lines, {} lost; {first:?} then {last:?}; p50 {} µs, p99 {} µs",
        controller.release,
        tally,
        RELOADS,
        journal.entries.len(),
        journal.lost,
        status.latency.p50_us,
        status.latency.p99_us,
    );
    last.assert_no_growth_since(&first);
    assert!(status.submit.fault > 0 && status.submit.reject > 0 && status.update.accept > 0, "{status:?}");
    audit::jobs(controller, &journal, tally - before_kill.unwrap());
    audit::replay(&journal, &run.disk.outside.join(JOURNAL), &run.digests, probe);
}

const JOURNAL: &str = "jobweir.jsonl";

/// One controller under the soak.
struct Run<'r> {
    controller: &'r Controller,
    probe: &'r [u8],
    disk: Disk<'r>,
    meter: Meter,
    status_file: PathBuf,
    pid: u32,
    /// Each revision that came into force, by its number.
    digests: BTreeMap<u32, String>,
    lines_before_restart: u64,
}

impl<'r> Run<'r> {
    fn start(controller: &'r Controller, probe: &'r [u8]) -> Self {
        let mut run = Self {
            controller,
            probe,
            disk: Disk::mount(controller, DISK_SIZE),
            meter: Meter::build(controller),
            status_file: PathBuf::new(),
            pid: 0,
            digests: BTreeMap::new(),
            lines_before_restart: 0,
        };
        Files::new(0, probe).write_to(&controller.path("etc"));
        run.restart();
        run.await_revision(0);
        run
    }

    fn restart(&mut self) {
        let journal = self.disk.inside.join(JOURNAL);
        let mut cluster = command(checkout("tests/cluster/cluster"));
        cluster.arg("restart").arg(self.controller.suite).arg("small");
        cluster.arg("JobSubmitPlugins=jobweir");
        cluster.arg(format!("SlurmctldParameters=jobweir_journal={}", journal.display()));
        let ran = Ran::of(self.meter.attach(&mut cluster));
        assert_eq!(ran.status, 0, "{ran:?}");
        self.pid = pid_of(self.controller, "slurmctld");
        self.status_file = eventually("`jobweir status` to find this process", || {
            let ran = self.controller.run("root", "jobweir status --format json");
            let shown = (ran.status < 2).then(|| ran.json()["controllers"][0].clone())?;
            (shown["pid"] == self.pid).then(|| shown["file"].as_str().unwrap().into())
        });
    }

    fn status(&self) -> Snapshot {
        let status = Snapshot::read(&self.status_file).unwrap();
        let is_alive = fs::read_link(format!("/proc/{}/exe", self.pid)).is_ok();
        assert!(is_alive && status.pid == self.pid, "slurmctld has crashed");
        status
    }

    fn journal_state(&self) -> JournalState {
        self.status().journal.unwrap()
    }

    fn reload(&mut self, number: u32) {
        let arrival = Arrival::of(number);
        Files::new(number, self.probe)
            .deliver(&self.controller.path("etc"), arrival, || self.await_failure());
        if arrival.ends_well() {
            self.await_revision(number);
        }
    }

    fn await_revision(&mut self, number: u32) {
        let digest = eventually(&format!("revision {number}"), || {
            let status = self.status();
            let is_new = |digest: &String| !self.digests.values().any(|known| known == digest);
            status
                .revision
                .filter(|digest| is_new(digest) && status.load_error.is_none() && status.data_error.is_none())
        });
        self.digests.insert(number, digest);
    }

    fn await_failure(&self) {
        let has_failed = |now: &Snapshot| now.load_error.is_some() || now.data_error.is_some();
        let status = eventually("a load to fail", || Some(self.status()).filter(has_failed));
        assert_eq!(status.revision.as_ref(), self.digests.values().last());
    }

    fn kill_and_restart(&mut self) {
        self.controller.must("root", &format!("sh -c 'kill -9 {}'", self.pid));
        eventually("`jobweir status` to miss slurmctld", || {
            let ran = self.controller.run("root", "jobweir status");
            (ran.status == 1 && ran.stdout.contains("STALE")).then_some(())
        });
        self.lines_before_restart = self.disk.read_journal().entries.len() as u64;
        self.restart();
        self.await_failure();
        assert!(self.status().from_store);
    }

    fn fill_disk(&self) {
        let filler = self.disk.inside.join("filler");
        let complaint = self.controller.refused("root", &format!("cp /dev/zero {}", filler.display()));
        assert!(complaint.contains("No space left"), "{complaint}");
        eventually("lines to be dropped", || self.journal_state().error);
    }

    fn free_disk(&self) {
        fs::remove_file(self.disk.outside.join("filler")).unwrap();
        eventually("lines to be written again", || self.journal_state().error.is_none().then_some(()));
    }

    /// The journal, once every call since the restart is in it or counted as lost.
    fn final_journal(&self) -> Contents {
        // The status lags by up to a second.
        std::thread::sleep(std::time::Duration::from_millis(1200));
        let state = eventually("the journal to account for every call", || {
            let Snapshot { submit, update, journal, .. } = self.status();
            let judged = [submit, update].map(|calls| calls.accept + calls.reject + calls.fault);
            journal.filter(|state| state.written + state.dropped == judged[0] + judged[1])
        });
        let journal = self.disk.read_journal();
        assert_eq!(journal.entries.len() as u64, self.lines_before_restart + state.written);
        assert!(journal.lost > 0 && journal.lost == state.dropped, "{} lost: {state:?}", journal.lost);
        // `kill -9` may tear one.
        assert!(journal.unreadable.len() <= 1, "{:?}", journal.unreadable);
        journal
    }
}

fn pid_of(controller: &Controller, daemon: &str) -> u32 {
    fs::read_to_string(controller.path(&format!("run/{daemon}.pid"))).unwrap().trim().parse().unwrap()
}

/// A small file system for the journal, which exists only in the cluster's mount namespace.
struct Disk<'c> {
    controller: &'c Controller,
    inside: PathBuf,
    outside: PathBuf,
}

impl<'c> Disk<'c> {
    fn mount(controller: &'c Controller, size: &str) -> Self {
        let inside = controller.path("soak-disk");
        fs::create_dir_all(&inside).unwrap();
        controller.must("root", &format!("mount -t tmpfs -o size={size} soak {}", inside.display()));
        let outside = format!("/proc/{}/root{}", pid_of(controller, "namespace"), inside.display()).into();
        Self { controller, inside, outside }
    }

    fn read_journal(&self) -> Contents {
        Contents::of(&fs::read(self.outside.join(JOURNAL)).unwrap())
    }
}

impl Drop for Disk<'_> {
    fn drop(&mut self) {
        self.controller.cancel_all();
        self.controller.run("root", &format!("umount --lazy {}", self.inside.display()));
    }
}
