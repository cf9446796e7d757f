//! The example site `nesi`, applied to a real cluster and enforced by its controller.

use std::fs;

use super::super::lab::on_both;
use super::{Tidying, factor, priority, recalculate, start_unused, submit};
use crate::product::checkout;

#[test]
#[ignore = "needs real Slurm"]
fn one_small_debug_job_goes_first_and_each_class_has_its_points() {
    let read = |name| fs::read_to_string(checkout("site-policies/nesi").join(name)).unwrap();
    // The lab has a QOS `debug` of its own.
    let (policy, weights) = (read("policy.yaml").replace("debug", "quick"), read("priority.conf"));
    on_both(|controller| {
        let accounts = [
            "trial01,thesis02,uni03,climate04,firm05",
            "proposal,postgraduate,collaborator,merit,commercial",
        ];
        let _finally = Tidying { controller, users: &[], accounts: &accounts, qos: &["quick"] };
        controller.write("etc/policy.yaml", &policy);
        let lab = [
            "JobSubmitPlugins=jobweir",
            "PartitionName=closed Nodes=hsw[0001-0100] State=DOWN DefaultTime=60",
        ];
        controller.restart(&[]);
        controller.must("root", "jobweir accounting apply --yes --policy ../etc/policy.yaml");
        let settings = Vec::from_iter(weights.lines().chain(lab));
        start_unused(controller, &settings);
        assert!(controller.log_until("jobweir: policy ").contains("is in force"));
        let submit = |user, options: &str| submit(controller, user, &format!("-p closed {options}"));
        let sprio =
            |id: &str| controller.must("root", &format!("sprio -h -j {id} -o %S,%Q")).trim().to_owned();

        for (user, account, points) in
            [("bob", "trial01", 10), ("bob", "thesis02", 20), ("alice", "uni03", 30), ("alice", "firm05", 40)]
        {
            assert_eq!(sprio(&submit(user, &format!("-A {account}"))), format!("{points},0"));
        }
        let large = submit("alice", "-A climate04 -N 100 --exclusive");
        assert_eq!(sprio(&large), "40,0");
        controller.must("alice", &format!("scontrol update job {large} Account=uni03"));
        // sprio shows a new SiteFactor once the priority is next worked out.
        recalculate(controller, &settings);
        assert_eq!(sprio(&large), "30,0");

        let refusal = |options| {
            controller.refused("bob", &format!("sbatch -p closed -A trial01 -q quick {options} job.sh"))
        };
        assert!(refusal("-N 3").contains("at most 2 nodes"));
        assert!(refusal("-t 16").contains("at most 15 minutes"));
        let debug = submit("bob", "-A trial01 -q quick -N 2");
        controller.confirm(&debug, "TimeLimit=00:15:00");
        assert_eq!(sprio(&debug), "10,5000");
        assert!(refusal("").contains("allows at most 1 unfinished job per user"));

        let first = &priority(controller, "--pending")["jobs"][0];
        assert_eq!(first["job"], debug);
        // The sums differ only by rounding, so we divide the TRES and not the QOS, as Slurm does.
        assert!(
            first["priority"].as_u64().unwrap().abs_diff(first["sprio"].as_u64().unwrap()) <= 1,
            "{first}"
        );
        assert_eq!([&factor(first, "QOS")["points"], &factor(first, "Site")["points"]], [5000.0, 10.0]);
    });
}
