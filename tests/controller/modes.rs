//! The example site `node-modes`, enforced by a controller.

use std::fs;

use super::agreement::{Story, confirm, refusal};
use super::lab::{Controller, eventually, on_both};
use crate::product::checkout;

/// Nodes that offer the site's modes, each with the features that the lab gives it.
const NODES: [(&str, &str); 2] = [("knl[0001-0004]", "knl,quad,cache"), ("real1", "real")];

/// The site's policy in force, and nodes with its modes. They lose them again, however the test ends.
struct Site<'s>(&'s Controller);

impl<'s> Site<'s> {
    fn enforced(controller: &'s Controller, change: impl Fn(String) -> String) -> Self {
        controller
            .enforce(&change(fs::read_to_string(checkout("site-policies/node-modes/policy.yaml")).unwrap()));
        let site = Self(controller);
        for (nodes, _) in NODES {
            controller.must("root", &giving(nodes, "knl,quad,a2a,snc4,cache,flat"));
        }
        controller.snapshot();
        site
    }
}

impl Drop for Site<'_> {
    fn drop(&mut self) {
        self.0.cancel_all();
        for (nodes, features) in NODES {
            self.0.run("root", &giving(nodes, features));
        }
    }
}

fn giving(nodes: &str, features: &str) -> String {
    format!("scontrol update NodeName={nodes} AvailableFeatures={features} ActiveFeatures={features}")
}

/// Which steps of a story the controller takes. `explain` must say the same.
fn verdicts(controller: &Controller, story: &Story) -> Vec<bool> {
    let steps = story.tell(controller, |_, _, step| {
        assert_eq!(step.is_accepted(), step.client.status == 0, "{:?}", step.client);
    });
    steps.iter().map(|step| step.is_accepted()).collect()
}

#[test]
#[ignore = "needs real Slurm"]
fn modes_are_checked_filled_in_and_routed() {
    on_both(|controller| {
        let _site = Site::enforced(controller, |policy| policy);
        let steps = [
            ("-C knl", "Features=knl&quad&cache Partition=knl DelayBoot=2-00:00:00"),
            ("Features=knl&flat", "Features=knl&flat&quad Partition=knl_reboot"),
            ("Partition=knl", "Partition=knl_reboot"),
            ("Features=knl", "Features=knl&quad&cache Partition=knl"),
            ("Prefer=a2a", "Partition=knl_reboot"),
        ];
        confirm(controller, "alice", &steps);
        let steps =
            [("-C haswell", "Partition=regular"), ("Features=knl", "Partition=knl DelayBoot=2-00:00:00")];
        confirm(controller, "bob", &steps);
        confirm(
            controller,
            "alice",
            &[("-C knl,a2a --delay-boot=10", "Partition=knl_reboot DelayBoot=00:10:00")],
        );
        let steps = [
            ("-C knl --reboot", "Partition=knl_reboot Reboot=1"),
            ("Reboot=0", "Partition=knl Reboot=0"),
            ("Reboot=yes", "Partition=knl_reboot Reboot=1"),
        ];
        confirm(controller, "root", &steps);

        for (user, options, cause) in [
            ("alice", "-C 'knl&(flat|cache)'", "only be joined by AND"),
            ("alice", "-C knl,flat,cache", "one MCDRAM mode"),
            ("alice", "-C knl,snc4", "do not support the NUMA mode snc4"),
            ("bob", "-C knl,flat", "could reboot knl nodes"),
            ("bob", "-C knl --prefer=flat", "could reboot knl nodes"),
        ] {
            assert!(refusal(controller, user, options).contains(cause), "{options}");
        }
        let bobs =
            Story::new("bob", "-C knl", &["Features=knl&flat", "Prefer=flat", "Reboot=1", "Prefer=quad"]);
        assert_eq!(verdicts(controller, &Story { actor: "root", ..bobs }), [true, false, false, false, true]);
        assert_eq!(verdicts(controller, &Story::new("alice", "-C knl", &["Reboot=1"])), [true, false]);

        // Slurm's own refusals: a mode in other letters is no way round, and `--reboot` is for administrators.
        assert!(controller.refused("bob", "sbatch -C knl,FLAT job.sh").contains("Invalid feature"));
        assert!(
            controller.refused("alice", "sbatch -C knl --reboot job.sh").contains("only allowed for admins")
        );
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn the_steps_of_a_job_are_told_to_sort_pages() {
    on_both(|controller| {
        let unsorted =
            "postprocess: [{MatchingCriteria: {Name: unsorted}, Apply: {ExecutionSortPages: false}}]";
        let _site = Site::enforced(controller, |policy| {
            policy.replace("    Partition: knl\n", "    Partition: real\n") + unsorted
        });
        // From 25.11 there is no such option, and a job's steps would fail on the word.
        if controller.is_since("25.11") {
            assert!(
                controller.refused("bob", "sbatch -C knl --mem-bind=sort job.sh").contains("unrecognized")
            );
            controller.must("bob", "sbatch --wait -C knl -o /dev/null --wrap 'srun true'");
            return;
        }
        for binding in ["v,MAPMEM:0,1", "sort --mem-bind=rank", "mask_mem:0x1,sort,nosort", "no"] {
            confirm(
                controller,
                "bob",
                &[(&format!("-C knl --mem-bind={binding}"), ""), ("Features=knl&quad", "")],
            );
        }
        let cases = [
            ("", "sort/"),
            ("--mem-bind=prefer", "sort/"),
            ("--mem-bind=none", "/none"),
            ("--mem-bind=sort,none -J unsorted", "/none"),
        ];
        let script = "#!/bin/sh\nsrun /bin/sh -c 'echo $SLURM_MEM_BIND_SORT/$SLURM_MEM_BIND_TYPE end'\n";
        controller.write("work/sorting.sh", script);
        let outputs = cases.map(|(options, _)| {
            let id = controller
                .must("bob", &format!("sbatch --parsable -C knl -o sorting-%j {options} sorting.sh"));
            controller.path(&format!("work/sorting-{}", id.trim()))
        });
        for (output, (options, told)) in outputs.iter().zip(cases) {
            let read = || fs::read_to_string(output).ok().filter(|text| text.ends_with('\n'));
            assert_eq!(eventually("the step's output", read), format!("{told} end\n"), "{options}");
        }
    });
}
