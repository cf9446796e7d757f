//! What Slurm rejects or undoes after a plugin's write, and what it does without calling a plugin.

use super::lab::{Controller, LATER, eventually, on_both};

const POLICY: &str = "
architectures: {haswell: {}, knl: {}}
preprocess:
  - {Label: cap, MatchingCriteria: {Name: cap}, Apply: {CapTimeLimit: 5}}
  - {Label: floor, MatchingCriteria: {Name: floor}, Apply: {FloorTimeLimit: 25}}
  - {Label: per-gpu, MatchingCriteria: {Name: gpu}, Apply: {DefaultCpusPerGpu: 2, DefaultMemoryPerGpu: 100}}
  - {Label: arch, MatchingCriteria: {Name: arch}, Apply: {ExecutionArch: haswell}}
  - {Label: scratch, MatchingCriteria: {WorkDirUnder: /tmp}, Apply: {AddLicenses: SCRATCH}}
  - {Label: count, MatchingCriteria: {Name: count}, Apply: {ExecutionComment: '${Licenses[matlab]}'}}
";

fn times(controller: &Controller) {
    assert!(controller.refused("alice", "sbatch -t 5 --time-min=10 job.sh").contains("time-min"));
    controller.confirm(
        controller.submit("alice", "-J cap -t 20 --time-min=10"),
        "TimeLimit=00:05:00 TimeMin=00:05:00",
    );
    let id = controller.submit("alice", "-t 20 --time-min=10");
    controller.must("alice", &format!("scontrol update job={id} Name=cap"));
    controller.confirm(id, "TimeLimit=00:05:00 TimeMin=00:05:00");

    let late = "sbatch -H --deadline=now+20minutes";
    // 22.05 takes such a job at submission.
    assert_eq!(controller.run("alice", &format!("{late} -t 25 job.sh")).status == 0, controller.is_old());
    let told = controller.refused("alice", &format!("{late} -t 5 -J floor job.sh"));
    assert!(told.contains("cannot end by its deadline"), "{told}");
}

fn options_per_gpu(controller: &Controller) {
    if !controller.is_old() {
        controller.refused("alice", "sbatch -H -p gpu --cpus-per-gpu=2 job.sh");
    }
    controller.confirm(controller.submit("alice", "-J gpu -p gpu"), "CpusPerTres= MemPerTres=");
    // Only the commands object to --cpus-per-gpu beside --cpus-per-task.
    controller.confirm(controller.submit("alice", "-J gpu -p gpu -G 1 -c 2"), "CpusPerTres=gpu:2");
}

fn preferences(controller: &Controller) {
    for (name, kind) in [("other", "knl"), ("arch", "hsw")] {
        let id =
            controller.must("alice", &format!("sbatch --parsable -J {name} -C haswell --prefer=knl job.sh"));
        let nodes = eventually("the job to get nodes", || {
            let mut shown = controller.show(id.trim());
            shown.remove("NodeList").filter(|_| shown["JobState"] != "PENDING")
        });
        controller.must("alice", &format!("scancel {id}"));
        assert!(nodes.starts_with(kind), "{name}: {nodes}");
    }
}

fn components(controller: &Controller) {
    let submit = |options| controller.run("alice", &format!("sbatch --parsable {LATER} {options} job.sh"));
    assert_eq!(submit("-D /var : -D /var -L SCRATCH").status == 0, controller.is_old());
    for options in ["-D /tmp : -D /tmp", "-D /var -L SCRATCH : -D /tmp"] {
        let ran = submit(options);
        assert_eq!(ran.status, 0, "{ran:?}");
        controller.confirm(format!("{}+0", ran.stdout.trim()), "Licenses=SCRATCH");
    }
    let ran = submit("-D /var : -D /tmp");
    if controller.is_old() {
        controller.confirm(format!("{}+1", ran.stdout.trim()), "Licenses=SCRATCH");
    } else {
        assert!(ran.status != 0 && ran.stderr.contains("needs the licences `SCRATCH`"), "{ran:?}");
    }
    let id = submit("-D /var : -D /var").stdout;
    controller.must("alice", &format!("scontrol update job={}+1 WorkDir=/tmp", id.trim()));
    controller.confirm(format!("{}+1", id.trim()), "Licenses=SCRATCH");
}

fn licences_per_task(controller: &Controller) {
    // Slurm takes a licence per task only if accounting tracks it.
    let tracked = "AccountingStorageTRES=gres/craynetwork,gres/gpu,license/matlab";
    controller.restart(&["JobSubmitPlugins=jobweir", tracked]);
    controller.log_until("is in force");
    for options in ["", "-n 3 -L matlab", "-N 2", "-N 2-4 --ntasks-per-node=2", "--ntasks-per-node=3"] {
        let id = controller.submit("alice", &format!("-J count --tres-per-task=license/matlab:2 {options}"));
        let shown = controller.show(id);
        let count = jobweir_policy::syntax::resources::count(&shown["Licenses"], "matlab");
        assert_eq!(count.to_string(), shown["Comment"].trim(), "{options}: {shown:?}");
    }
}

#[test]
#[ignore = "needs real Slurm"]
fn slurm_takes_the_job_that_a_write_leaves() {
    on_both(|controller| {
        controller.enforce(POLICY);
        times(controller);
        options_per_gpu(controller);
        preferences(controller);
        components(controller);
        if !controller.is_old() {
            licences_per_task(controller);
        }
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn no_plugin_sees_a_requeue_or_a_magnetic_reservation() {
    on_both(|controller| {
        controller.enforce(
            "preprocess: [{MatchingCriteria: {Reservation: pull}, Apply: {Reject: no}}, \
             {MatchingCriteria: {Name: once}, Apply: {ExecutionRequeue: false}}]",
        );
        let reservation =
            "ReservationName=pull Nodes=real1 Users=alice StartTime=now Duration=10 Flags=MAGNETIC";
        controller.must("root", &format!("scontrol create reservation {reservation}"));
        let [id, once] =
            ["again", "once"].map(|name| controller.launch("alice", &format!("-p real -t 5 -J {name}")));
        let drawn_into = controller.show(id).remove("Reservation");

        controller.decisions();
        controller.refused("alice", &format!("scontrol requeue {once}"));
        controller.must("alice", &format!("scontrol requeue {id}"));
        controller.confirm(id, "Restarts=1");
        let calls = controller.decisions();

        controller.cancel_all();
        eventually("the reservation to be free", || {
            (controller.run("root", "scontrol delete ReservationName=pull").status == 0).then_some(())
        });
        assert_eq!((drawn_into.as_deref(), calls.len()), (Some("pull"), 0));
    });
}
