//! Types the commands of the users' page into a real controller.

use super::cori_cluster;
use super::lab::{LATER, on_both};
use crate::cli::users_page::examples;

#[test]
#[ignore = "needs real Slurm"]
fn each_command_on_cori_s_page_lands_in_its_queue_at_its_charge() {
    on_both(|controller| {
        cori_cluster::enforce(controller);
        let page = controller.must("root", "jobweir docs --policy ../etc/policy.yaml --cluster cluster.yaml");
        let factors = controller.must("root", "sacctmgr -nP list qos format=name,usagefactor");
        let owners = controller.must("root", "sacctmgr -nP list association format=account,user");
        let examples = examples(&page);
        assert_eq!(examples.len(), 50);
        controller.decisions();

        for (_, line, section) in &examples {
            let own = if section.contains("under `fundingb`") { "m2" } else { "m1" };
            let line = line.replace("ACCOUNT", own).replace("RESERVATION", "myres");
            let account = line.split(' ').find_map(|word| word.strip_prefix("--account=")).unwrap_or(own);
            let mut users = owners.lines().filter_map(|row| row.strip_prefix(&format!("{account}|")));
            let member = users.find(|user| ["alice", "bob"].contains(user));
            // The make-believe nodes cannot run a job, so an interactive one is not waited for.
            let line = line.replacen("sbatch", &format!("sbatch {LATER}"), 1);
            let line = line
                .strip_prefix("salloc")
                .map_or(line.clone(), |rest| format!("srun --test-only{rest} true"));
            match member {
                Some(user) => drop(controller.must(user, &line)),
                // Three of the projects have no users. The policy has judged the job by the time Slurm sees that.
                None => assert!(controller.refused("alice", &line).contains("Invalid account"), "{line}"),
            }
        }

        let decisions = controller.decisions();
        assert_eq!(decisions.len(), examples.len());
        for ((queue, line, section), decision) in examples.iter().zip(&decisions) {
            assert_eq!([&decision["verdict"], &decision["queue"]], ["accept", queue], "{line}");
            let qos = decision["job"]["Qos"].as_str().unwrap();
            let factor = factors.lines().find_map(|row| row.strip_prefix(&format!("{qos}|"))).unwrap();
            let charge = format!("usage factor {} (QOS `{qos}`)", factor.parse::<f64>().unwrap());
            assert!(section.contains(&charge) || *queue == "special", "{charge}: {section}");
        }
        assert!(page.contains("usage factor 2 (QOS `premium`)"));
        controller.cancel_all();
    });
}
