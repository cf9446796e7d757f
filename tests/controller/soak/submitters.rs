//! Eight users' shells, which submit and update jobs without pause and check each answer.

use std::process::Command;
use std::sync::RwLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread;

use crate::controller::lab::{Controller, eventually};
use crate::product::{Ran, command};

const SUBMITTERS: usize = 8;
const MISCHIEF: [&str; 6] = ["panic", "loop", "recurse", "hoard", "peek", "flood"];

const JOBS_IN_A_ROUND: usize = 12;

/// Takes a number of jobs, a start for their names, and a way for the guest to fail. Prints what was accepted.
const ROUND: &str = r#"
for n in $(seq "$1"); do id=$(sbatch --parsable --hold -J "$2-$n" job.sh) && echo job; done
scontrol update job="$id" TimeLimit=5 && echo update
sbatch --hold -N 3 job.sh && echo wrongly
sbatch --hold -J "$3" job.sh && echo wrongly
"#;

#[derive(Default)]
pub struct Submitters {
    accepted: AtomicU64,
    /// Each round holds it for reading.
    rounds: RwLock<()>,
    is_outage: AtomicBool,
    is_over: AtomicBool,
}

/// Stops everyone when one thread ends, even by a failed assertion.
struct EndsAll<'s>(&'s Submitters);

impl Drop for EndsAll<'_> {
    fn drop(&mut self) {
        self.0.is_over.store(true, SeqCst);
    }
}

impl Submitters {
    /// Submits for as long as `events` runs, and gives the number of jobs accepted.
    pub fn during(controller: &Controller, events: impl FnOnce(&Self)) -> u64 {
        controller.write("work/round.sh", ROUND);
        let submitters = Self::default();
        thread::scope(|scope| {
            let _ends = EndsAll(&submitters);
            for number in 0..SUBMITTERS {
                // The controller needs the processors more than its clients do.
                let shell = controller.command(["alice", "bob"][number % 2], "nice -n 19 sh round.sh");
                let submitters = &submitters;
                scope.spawn(move || submitters.submit(number, &shell));
            }
            events(&submitters);
        });
        submitters.accepted.into_inner()
    }

    fn submit(&self, number: usize, shell: &Command) {
        let _ends = EndsAll(self);
        for round in (0..).take_while(|_| !self.is_over.load(SeqCst)) {
            let _running = self.rounds.read().unwrap();
            let mut run = command(shell.get_program());
            run.args(shell.get_args()).args([JOBS_IN_A_ROUND.to_string(), format!("soak-{number}-{round}")]);
            let ran = Ran::of(run.arg(MISCHIEF[(number + round) % MISCHIEF.len()]));
            assert!(!ran.stdout.contains("wrongly"), "{ran:?}");
            if !self.is_outage.load(SeqCst) {
                assert_eq!(ran.stdout, "job\n".repeat(JOBS_IN_A_ROUND) + "update\n", "{ran:?}");
                assert!(ran.stderr.contains("`small`") && ran.stderr.contains("`probe`"), "{ran:?}");
            }
            self.accepted.fetch_add(ran.stdout.matches("job\n").count() as u64, SeqCst);
        }
    }

    /// Waits until this many jobs have been accepted in all.
    pub fn wait_for(&self, jobs: u64) {
        while let so_far = self.accepted.load(SeqCst)
            && so_far < jobs
        {
            eventually("more jobs", || {
                assert!(!self.is_over.load(SeqCst), "a submitter has failed");
                (self.accepted.load(SeqCst) > so_far).then_some(())
            });
        }
    }

    /// Waits until some job has been submitted from now on.
    pub fn let_some_pass(&self) {
        self.wait_for(self.accepted.load(SeqCst) + (SUBMITTERS * JOBS_IN_A_ROUND) as u64 + 1);
    }

    /// Does something while no call is under way.
    pub fn paused<T>(&self, action: impl FnOnce() -> T) -> T {
        let _alone = self.rounds.write().unwrap();
        action()
    }

    /// Lets calls fail while `outage` runs. Gives the number of jobs accepted by its end.
    pub fn during_outage(&self, outage: impl FnOnce()) -> u64 {
        self.is_outage.store(true, SeqCst);
        outage();
        self.paused(|| {
            self.is_outage.store(false, SeqCst);
            self.accepted.load(SeqCst)
        })
    }
}
