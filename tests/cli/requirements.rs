//! A refusal names all the requirements of its rule that the job breaks.

use crate::product::Folder;

const POLICY: &str = "
queues:
  only:
    Requirements:
      - {RequireMaxCpus: 40, RequireMaxTimeLimit: 1h, RequireMinNodes: 2, RequireAccountSpecified: true}
      - {RequireMaxNice: 5, RequireCommentSpecified: false, Message: leave those to us}
postprocess:
  - {Label: later, Requirements: {RequireMaxTimeLimit: 2h}}
";

const CLUSTER: &str = "
partitions:
  shared: {Default: true, Nodes: [{Count: 9, Cpus: 32}]}
  whole: {OverSubscribe: EXCLUSIVE, Nodes: [{Count: 9, Cpus: 32}]}
";

#[test]
fn each_broken_one_is_named_and_none_that_the_job_can_meet() {
    let folder = Folder::with(&[("policy.yaml", POLICY), ("cluster.yaml", CLUSTER)]);
    let parts =
        ["at most 40 CPUs", "at most 1:00:00", "at least 2 nodes", "the account", "leave those", "later"];
    for (words, expected) in [
        ("-- sbatch -N 1 -t 200 -n 1", &[1, 2, 3][..]),
        ("-- sbatch -N 2 -n 50 -t 200 -A a --nice=9 --comment=c", &[0, 1, 4]),
        // Only what Slurm would give it breaks the first.
        ("-- sbatch -p whole -N 2 -n 2 -t 90 -A a", &[0, 1]),
        // The range would be narrowed.
        ("-- sbatch -N 2-9 --ntasks-per-node=10 -t 10", &[3]),
        ("--update 'TimeLimit=90 NumNodes=1' -- sbatch -N 2 -t 10 -A a", &[1, 2]),
    ] {
        let step = folder.jobweir(&format!("explain --format json {words}")).json()["steps"].clone();
        let messages = step.as_array().unwrap().last().unwrap()["messages"].to_string();
        let named = (0..parts.len()).flat_map(|part| messages.matches(parts[part]).map(move |_| part));
        assert_eq!(Vec::from_iter(named), expected, "{words}: {messages}");
    }
    assert_eq!(folder.jobweir("explain -- sbatch -N 1 -t 200").stdout.matches("but fails").count(), 3);
}
