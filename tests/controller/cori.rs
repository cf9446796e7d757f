//! NERSC's examples, under the Cori policy and its extension.

use super::agreement::{Story, confirm, refusal};
use super::cori_cluster::enforce;
use super::lab::{always_on_both, eventually, on_both};

#[test]
#[ignore = "needs real Slurm"]
fn the_user_interface_table_holds() {
    on_both(|controller| {
        enforce(controller);
        let knl = "QOS=regular_knl_0 Partition=regular TresPerNode=craynetwork:1";
        let premium = "QOS=premium Partition=regular TresPerNode=craynetwork:1";
        confirm(controller, "alice", &[("-q regular -N 8192 -C knl", knl), ("qos=premium", premium)]);
        let shared = "QOS=shared Partition=shared Features=shared TresPerNode=craynetwork:0";
        confirm(controller, "alice", &[("-q shared -c 4", shared)]);
        let complaint = refusal(controller, "alice", "-q shared -c 36");
        assert!(complaint.contains("`shared`") && complaint.contains("36"), "{complaint}");
        confirm(
            controller,
            "alice",
            &[("-N 500 -C knl", "QOS=debug_knl Partition=debug TresPerNode=craynetwork:1")],
        );
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn the_examples_of_each_queue_hold() {
    on_both(|controller| {
        enforce(controller);
        for example in [
            ("--qos regular -N 5", "QOS=regular_1 Partition=regular"),
            ("--qos regular -N 5000", "QOS=regular_0 Partition=regular"),
            ("", "QOS=debug Partition=debug"),
            ("-q debug", "QOS=debug Partition=debug"),
            ("-p debug", "QOS=debug Partition=debug"),
            ("-p debug -q debug", "QOS=debug Partition=debug"),
            ("--reservation=myres --exclusive -C knl", "QOS=resv Partition=resv Reservation=myres"),
            (
                "--reservation=myres -c 4",
                "QOS=resv_shared Partition=resv_shared Features=haswell TresPerNode=craynetwork:0",
            ),
            ("-q special -A ResGroup1", "QOS=special_resgroup1 Partition=regular Account=resgroup1"),
            ("-q special", "QOS=special_m1 Account=m1"),
            ("--gpus 2", "QOS=gpu_a Partition=gpu"),
            ("--gpus 2 -A m2", "QOS=gpu_b Partition=gpu"),
            ("-q realtime -A m3", "QOS=realtime_m3"),
        ] {
            confirm(controller, "alice", &[example]);
        }
        for (options, reason) in [
            ("--reservation=myres --exclusive", "architecture"),
            ("--reservation=myres -c 40", "reservation_shared"),
            ("-q premium -C knl -N 9000 -t 2-0", "could be charged"),
            ("-q regular -C knl,flat", "flat"),
        ] {
            let complaint = refusal(controller, "alice", options);
            assert!(complaint.contains(reason), "{options}: {complaint}");
        }
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_job_moves_between_queues_as_it_grows_and_shrinks() {
    always_on_both(|controller| {
        enforce(controller);
        confirm(
            controller,
            "bob",
            &[
                ("--qos regular -N 50", "QOS=regular_1"),
                ("NumNodes=80-80", "QOS=regular_1 NumNodes=80-80"),
                ("NumNodes=5000-5000", "QOS=regular_0 NumNodes=5000-5000"),
                ("Features=knl", "QOS=regular_knl_0"),
                ("NumNodes=5-5 NumTasks=5", "QOS=regular_knl_1 NumNodes=5-5"),
                ("qos=debug", "QOS=debug_knl Partition=debug"),
            ],
        );
        // 22.05 sends only the low end of the range.
        confirm(
            controller,
            "bob",
            &[
                ("--qos regular -N 50", "QOS=regular_1"),
                ("NumNodes=80", "QOS=regular_1"),
                ("NumNodes=5000", "QOS=regular_0"),
                ("NumNodes=50", "QOS=regular_1"),
            ],
        );
        let steps = Story::new("bob", "-N 5", &["NumNodes=600-600"]).tell(controller, |_, id, _| {
            controller.confirm(id.unwrap(), "QOS=debug NumNodes=5-5");
        });
        assert!(!steps[1].is_accepted() && steps[1].client.status != 0);
        assert_eq!(steps[1].client.stderr.contains("512"), !controller.is_old(), "{:?}", steps[1].client);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn parallel_submitters_each_get_their_own_answer() {
    on_both(|controller| {
        enforce(controller);
        let kinds = [
            ("alice", "-q regular -N 5", "regular_1"),
            ("bob", "-q regular -N 2000 -C knl", "regular_knl_0"),
            ("alice", "-q shared", "shared"),
            ("bob", "--gpus 1", "gpu_b"),
        ];
        let submitters: Vec<_> = kinds
            .iter()
            .cycle()
            .take(8)
            .map(|(user, options, qos)| {
                let each = format!("sbatch -H -J {qos} {options} job.sh && ! sbatch -q shared -c 36 job.sh");
                let mut loops = controller
                    .command(user, &format!("bash -c 'for _ in {{1..15}}; do {each} || exit; done'"));
                std::thread::spawn(move || crate::product::Ran::of(&mut loops))
            })
            .collect();
        for submitter in submitters {
            let ran = submitter.join().unwrap();
            assert_eq!(ran.status, 0, "{ran:?}");
        }
        let jobs = eventually("every job", || {
            Some(controller.must("root", "squeue -h -t pending -o %j=%q"))
                .filter(|jobs| jobs.lines().count() == 120)
        });
        assert!(jobs.lines().all(|job| job.split_once('=').is_some_and(|(name, qos)| name == qos)), "{jobs}");
    });
}
