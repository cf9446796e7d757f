//! A coordinator divides an account's share 2:3:5:0:1, with the figures that a site's guide prints.

use super::super::lab::on_both;
use super::comparison::agrees_with_sshare;
use super::{Tidying, priority, recalculate, sacctmgr, start_unused};

/// With the lab's own three, there are 305 shares at the top.
const TREE: &str = "
add account pr_others fairshare=299
add account pr_team fairshare=3
add user alice,bob,oper,pr_student,root account=pr_team
";

const CLASSIC: [&str; 1] = ["PriorityFlags=NO_FAIR_TREE"];

#[test]
#[ignore = "needs real Slurm"]
fn a_division_of_shares_comes_out_as_foreseen() {
    on_both(|controller| {
        let _finally =
            Tidying { controller, users: &["pr_student"], accounts: &["pr_team,pr_others"], qos: &[] };
        let shares =
            || controller.must("root", "sshare -a -n -P -A pr_team -o NormShares").replace('\n', " ");
        sacctmgr(controller, TREE);
        start_unused(controller, &CLASSIC);
        assert_eq!(shares(), "0.009836 0.001967 0.001967 0.001967 0.001967 0.001967 ");
        assert_eq!(controller.must("alice", "jobweir priority --no-policy --pending"), "no jobs\n");

        let users = "{alice: 2, bob: 3, oper: 5, pr_student: 0, root: 1}";
        controller.write("work/proposal.yaml", format!("accounts: {{pr_team: {{Users: {users}}}}}"));
        let foreseen = priority(controller, "--policy proposal.yaml");
        agrees_with_sshare(controller, &foreseen, "now");
        controller.must("root", "jobweir accounting apply --yes --policy proposal.yaml");
        recalculate(controller, &CLASSIC);
        assert_eq!(shares(), "0.009836 0.001788 0.002683 0.004471 0.000000 0.000894 ");
        agrees_with_sshare(controller, &foreseen, "proposed");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_cluster_without_the_figures_is_refused_with_the_cause() {
    on_both(|controller| {
        controller.restart(&["PriorityType=priority/basic"]);
        let refusal = controller.refused("alice", "jobweir priority");
        assert!(refusal.contains("PriorityType=priority/basic"), "{refusal}");
    });
}
