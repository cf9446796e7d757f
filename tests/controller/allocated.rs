//! Size rules, and what Slurm allocates under them, on a cluster whose nodes are allocated at once.

use super::lab::{Controller, eventually};

/// A job's name chooses its rule. bob is exempt.
const POLICY: &str = "
exempt: {User: bob}
preprocess:
  - {MatchingCriteria: {Name: nodes}, Requirements: {RequireMaxNodes: 2}}
  - {MatchingCriteria: {Name: cpus}, Requirements: {RequireMaxCpus: 16}}
  - {MatchingCriteria: {Name: large}, Requirements: {RequireMinCpus: 16}}
  - {MatchingCriteria: {Name: gpus}, Requirements: {RequireMaxGpus: 2}}
  - {MatchingCriteria: {Name: memory}, Requirements: {RequireMaxMemoryPerNode: 8000}}
  - {MatchingCriteria: {Name: cron}, Requirements: {RequireCron: true}}
  - {MatchingCriteria: {Name: reserved}, Requirements: {RequireReservation: course, RequirePartition: cpu}}
";

/// What a request comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It starts within its rule.
    Keeps,
    /// It starts beyond its rule.
    Breaks,
    Refused,
    Waits,
}

/// A controller under the policy.
pub struct Allocating<'a>(&'a Controller);

impl<'a> Allocating<'a> {
    pub fn start(controller: &'a Controller) -> Self {
        controller.forget_jobs();
        controller.reshape("mixed-large");
        controller.write("etc/policy.yaml", POLICY);
        let cluster = Self(controller);
        cluster.restart("JobSubmitPlugins=jobweir");
        controller.log_until("is in force");
        cluster
    }

    pub fn remove_plugin(&self) {
        self.restart("");
    }

    fn restart(&self, plugins: &str) {
        // Accounting is spared the jobs, whose usage later tests would see.
        let enforced = "AccountingStorageEnforce=associations,limits,qos,nojobs";
        self.0.start_afresh(&[plugins, enforced, "PartitionName=big Nodes=gpu01 DefMemPerNode=16000"]);
    }

    /// Returns once the scheduler has tried every job that may begin: it has then started a later one.
    fn pass_scheduler(&self) {
        let id = self.0.must("bob", "sbatch --parsable -p spare --nice=1000 job.sh");
        eventually("the scheduler", || (self.0.show(&id)["JobState"] != "PENDING").then_some(()));
        self.0.must("bob", &format!("scancel {id}"));
    }

    /// Holds what a job got against the rule of its name.
    pub fn outcome(&self, id: &str) -> Outcome {
        if self.0.show(id)["JobState"] == "PENDING" {
            self.pass_scheduler();
        }
        let shown = self.0.show(id);
        if shown["JobState"] == "PENDING" {
            return Outcome::Waits;
        }
        assert_eq!(shown["JobState"], "CONFIGURING", "{shown:?}");
        let details = self.0.must("root", &format!("scontrol -d show job {id}"));
        let number = |text: &str| text.parse::<u64>().unwrap();
        let allocated = &shown[if self.0.is_old() { "TRES" } else { "AllocTRES" }];
        let total = |name| allocated.split(',').find_map(|term| term.strip_prefix(name)).map(number);
        let keeps = match &*shown["JobName"] {
            "nodes" => total("node=").unwrap() <= 2,
            "cpus" => total("cpu=").unwrap() <= 16,
            "large" => total("cpu=").unwrap() >= 16,
            "gpus" => total("gres/gpu=").unwrap_or(0) <= 2,
            "memory" => {
                let on_nodes = details.split_whitespace().filter_map(|word| word.strip_prefix("Mem="));
                on_nodes.map(number).max().unwrap() <= 8000
            }
            "cron" => shown.contains_key("CronJob"),
            "reserved" => shown.contains_key("Reservation") && shown["Partition"] == "cpu",
            other => panic!("no rule is named `{other}`"),
        };
        if keeps { Outcome::Keeps } else { Outcome::Breaks }
    }
}

impl Drop for Allocating<'_> {
    fn drop(&mut self) {
        for user in ["alice", "bob"] {
            self.0.run(user, "scrontab -r");
        }
        self.0.cancel_all();
        self.0.run("root", "scontrol delete reservation=course");
        self.0.reshape("small");
        self.0.forget_jobs();
    }
}
