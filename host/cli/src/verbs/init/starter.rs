//! The text of a starter policy and its tests, with a rule for each of a site's partitions.

use std::fmt::Write as _;

use jobweir_policy::syntax::units::show_minutes;
use jobweir_policy::{ClusterFacts, Text};

use crate::verbs::schema;

/// What the copy of the snapshot is called.
pub const CLUSTER: &str = "cluster.yaml";

pub struct Starter {
    /// The default partition comes first.
    partitions: Vec<Partition>,
    /// Who submits the tests' jobs.
    user: Option<Text>,
    has_facts: bool,
    /// Whether they name a default partition.
    knows_default: bool,
    /// Whether the facts say what time Slurm gives a job that asks for none.
    knows_times: bool,
}

struct Partition {
    name: Text,
    max_time: Option<i64>,
}

impl Starter {
    pub fn new(facts: Option<&ClusterFacts>) -> Self {
        let mut known: Vec<_> = facts.iter().flat_map(|facts| &facts.partitions).collect();
        // The jobs of a closed partition go to its alternate, so no rule for it would ever match.
        let alternate = |name| facts?.alternate(name);
        let default =
            known.iter().find(|(_, it)| it.default).map(|(name, _)| alternate(name).unwrap_or(name));
        known.retain(|(name, _)| alternate(name).is_none());
        known.sort_by_key(|(name, _)| Some(*name) != default);
        let mut partitions: Vec<_> = known
            .iter()
            .map(|(name, facts)| Partition { name: (*name).clone(), max_time: facts.max_time })
            .collect();
        if partitions.is_empty() {
            partitions = [("batch", 2 * 24 * 60), ("debug", 30)]
                .map(|(name, most)| Partition { name: name.into(), max_time: Some(most) })
                .into();
        }
        let user = facts
            .and_then(|facts| facts.users.iter().find(|(_, user)| !user.admin))
            .map(|(name, _)| name.clone());
        Self {
            partitions,
            user,
            has_facts: facts.is_some(),
            knows_default: default.is_some(),
            knows_times: !known.is_empty(),
        }
    }

    pub fn policy(&self) -> String {
        let default = value(&self.partitions[0].name);
        let [partition, time] =
            [self.knows_default, self.knows_times].map(|is_known| if is_known { "# " } else { "" });
        let mut text = format!(
            include_str!("policy.yaml.in"),
            schema = schema::FILE,
            default = default,
            partition = partition,
            time = time
        );
        for Partition { name, max_time } in &self.partitions {
            let rule = [
                format!("- Label: {}", quoted(&format!("partition-{name}"))),
                format!("  MatchingCriteria: {{Partition: {}}}", value(name)),
                format!(
                    "  Requirements: {{RequireMaxTimeLimit: {}}}",
                    show_minutes(max_time.unwrap_or(24 * 60))
                ),
            ];
            // For a partition without a limit, the rule is only an example.
            let margin = if max_time.is_some() { "  " } else { "  # " };
            text.extend(rule.map(|line| format!("{margin}{line}\n")));
            text.push('\n');
        }
        text + include_str!("ending.yaml.in")
    }

    pub fn tests(&self) -> String {
        let cluster = if self.has_facts { format!("cluster: {CLUSTER}\n") } else { String::new() };
        let user = self
            .user
            .as_ref()
            .map(|user| format!("defaults: {{User: {}}}\n", quoted(user)))
            .unwrap_or_default();
        let mut text = format!(include_str!("tests.yaml.in"), cluster = cluster, user = user);
        for Partition { name, max_time } in &self.partitions {
            let time = max_time.map(|most| format!(" -t {most}")).unwrap_or_default();
            let line = format!("sbatch -p {}{time} job.sh", shlex::try_quote(name).unwrap_or_default());
            let _ = writeln!(text, "\n  - Submit: {}\n    Expect: {{Queue: batch}}", quoted(&line));
            if let Some(longer) = max_time.map(|most| most + 1) {
                let _ = writeln!(
                    text,
                    "    Updates:\n      - {{Update: TimeLimit={longer}, Expect: {{Refused: at most}}}}"
                );
            }
        }
        text
    }
}

/// Text as a YAML scalar that reads back as typed.
fn quoted(text: &str) -> String {
    let is_safe = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-. ".contains(letter))
        && !["none", "null"].contains(&text.to_ascii_lowercase().as_str());
    if is_safe { text.to_owned() } else { serde_json::Value::from(text).to_string() }
}

/// Likewise, where a policy would fill in `${…}`.
fn value(text: &str) -> String {
    quoted(&text.replace("${", "$${"))
}
