//! Jobs' priorities, from made-up answers of Slurm's commands.

use std::io;

use crate::priority::{Config, Error, Explanation, Queue, Standings, Tree};

const NOW: i64 = 1_000_000;

/// What each command prints, by a word that tells it from the others.
const ANSWERS: [(&str, &str); 9] = [
    (
        "config",
        "ClusterName = c\nFairShareDampeningFactor = 1\nPriorityFavorSmall = No\nPriorityFlags = NO_FAIR_TREE\n\
        PriorityMaxAge = 10:00:00\nPriorityType = priority/multifactor\nPriorityWeightAge = 1000\n\
        PriorityWeightAssoc = 100\nPriorityWeightFairShare = 2000\nPriorityWeightJobSize = 400\n\
        PriorityWeightPartition = 300\nPriorityWeightQOS = 10\nPriorityWeightTRES = CPU=80,Mem=8192G\n\
        SLURM_VERSION = 24.11.5",
    ),
    ("sshare", "Account|User|RawShares|RawUsage|FairShare\nroot|||10|\n a||1|10|0.5\n  a|alice|1|10|0.5"),
    ("--states=pending", "7|7|PENDING|alice|a|small|low|1571|991000|1|2|30:00|5|cpu=2,mem=2G,node=1"),
    ("--states=all", "8|8|RUNNING|alice|a|small|low|1571|991000|1|2|30:00|0|cpu=2,mem=2G,node=1"),
    ("sprio", "7|small|low|1571|250|50|1000|150|75|2|30|5|0.3750000|cpu=20,mem=2"),
    (
        "partitions",
        "PartitionName=small AllowGroups=ALL PriorityJobFactor=1 TRES=cpu=8,mem=8G,node=2\n\
        PartitionName=big AllowGroups=ALL PriorityJobFactor=4 TRES=cpu=8,mem=8G,node=2",
    ),
    ("qos", "low|20\nhigh|100"),
    ("associations", "root|||\na|||8\na|alice||4"),
    ("sinfo", "n1|4\nn2|4\nn1|4\nn2|4"),
];

/// The first job, once these texts are replaced in the answers.
fn explain(ids: &[&str], changes: &[(&str, &str)]) -> Result<Explanation, Error> {
    let run = |words: &[&str]| {
        let (_, text) =
            ANSWERS.iter().find(|(word, _)| words.contains(word)).ok_or(io::ErrorKind::NotFound)?;
        Ok(changes.iter().fold(text.to_string(), |text, (old, new)| text.replace(old, new)))
    };
    let config = Config::read(&run)?;
    let standings = Standings::new(Tree::read(&run, config.algorithm)?, config.algorithm, config.dampening);
    let queue = Queue::read(&run, config, &Vec::from_iter(ids.iter().map(|id| id.to_string())))?;
    Ok(queue.explain(&standings, NOW).remove(0))
}

fn points(job: &Explanation) -> String {
    Vec::from_iter(job.factors.iter().map(|factor| format!("{} {}", factor.name, factor.points))).join(", ")
}

#[test]
fn a_priority_is_the_sum_of_the_weighted_factors() {
    let job = explain(&[], &[]).unwrap();
    assert_eq!(
        points(&job),
        "Age 250, FairShare 1000, JobSize 150, Assoc 50, Partition 75, QOS 2, TRES cpu 20, TRES mem 2, Site 30, Nice -5"
    );
    assert_eq!((job.priority, job.remark), (1574, None));
}

#[test]
fn a_priority_is_at_least_1_and_age_at_most_its_weight() {
    assert_eq!(explain(&[], &[("30:00|5|", "30:00|9000|")]).unwrap().priority, 1);
    assert!(points(&explain(&[], &[("|991000|", "|5|")]).unwrap()).starts_with("Age 1000, "));
    assert!(points(&explain(&[], &[("|991000|", "|N/A|")]).unwrap()).starts_with("Age 0, "));
}

#[test]
fn a_list_of_tasks_that_squeue_cut_short_is_marked_so() {
    assert_eq!(explain(&[], &[("7|7|", "7|7_[1,4,|")]).unwrap().job, "7_[1,4,...]");
}

#[test]
fn waiting_jobs_show_which_no_normal_flags_are_set() {
    let flag = ("NO_FAIR_TREE", "NO_FAIR_TREE,NO_NORMAL_ALL");
    let running = explain(&["8"], &[flag, ("|75|2|", "|75|200|")]).unwrap();
    assert!(points(&running).contains("Assoc 50, Partition 75, QOS 200, TRES cpu 20"), "{running:?}");
    assert_eq!(running.remark.unwrap(), "it is running, so its priority no longer counts");

    let alone = explain(&["8"], &[flag, (ANSWERS[2].1, ""), (ANSWERS[4].1, "")]).unwrap();
    assert_eq!(alone.factors[5].reason, "low has Priority 20; no waiting job shows if NO_NORMAL_QOS is set");
}

#[test]
fn what_cannot_be_read_is_an_error_that_names_its_source() {
    for (ids, change, expected) in [
        (&[][..], ("/multifactor", "/basic"), "the cluster has PriorityType=priority/basic"),
        (&[], ("PriorityMaxAge", "Other"), "what scontrol printed: a configuration without PriorityMaxAge"),
        (&[], ("|1|2|30:00", "|1|30:00"), "what squeue printed: 7|7|PENDING"),
        (&[], ("|0.3750000|", "|nan|"), "what sprio printed: nan"),
        (&[], ("high|100", "high|\u{1b}"), "what sacctmgr printed: \\u{1b}"),
        (&["8", "9"], ("", ""), "the controller knows no job 9"),
    ] {
        let error = explain(ids, &[change]).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
