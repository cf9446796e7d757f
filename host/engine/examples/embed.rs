//! Judges a submission and an update of it: `embed POLICY CLUSTER`.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;
use std::{env, fs};

use jobweir_engine::{ClusterFacts, Decision, Field, Input, Job, Record, Revision, decide};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [policy, cluster] = arguments.as_slice() else {
        return Err("usage: embed POLICY CLUSTER".into());
    };
    println!("{}", submit_and_grow(Path::new(policy), cluster)?.join("\n"));
    Ok(())
}

/// Says where `sbatch -q regular -N 50` runs, and where once it has grown to 5,000 nodes.
pub fn submit_and_grow(policy: &Path, cluster: &str) -> Result<[String; 2], Box<dyn Error>> {
    let revision = Revision::load(policy)?;
    let facts = Arc::new(ClusterFacts::from_yaml(cluster, &fs::read_to_string(cluster)?)?);

    let request = Job::new().with(Field::Qos, "regular").with(Field::Nodes, 50);
    let submission = Input::submission(request, "alice", facts);
    let submitted = decide(revision.policy(), &submission);

    let record = Record::after(revision.policy(), &submission, &submitted);
    let update = submission.update(Job::new().with(Field::Nodes, 5000), record, "alice");
    let updated = decide(revision.policy(), &update);

    Ok([summary(&submitted), summary(&updated)])
}

fn summary(decision: &Decision) -> String {
    if !decision.is_accepted() {
        return format!("refused: {}", decision.messages.join(" "));
    }
    format!("accepted with QOS {}", decision.job.text(Field::Qos).map_or("none", |qos| qos))
}
