//! The `federation` section: names clusters and their files, for `route` and `diff`. No decision depends on it.

use super::Compiler;
use crate::Text;
use crate::ir::Sibling;
use crate::job::value::clipped;
use crate::yaml::{Entry, Node};

/// Slurm's own limit.
const MAX_CLUSTERS: usize = 63;

impl Compiler<'_> {
    pub(super) fn federation(&mut self, section: &Node) {
        let entries = self.reader.map(section, "`federation`");
        if let Some(entry) = entries.get(MAX_CLUSTERS) {
            return self
                .reader
                .error(entry.span, format!("a federation has at most {MAX_CLUSTERS} clusters"));
        }
        for entry in entries {
            let Some(sibling) = self.sibling(entry) else { continue };
            match self.ir.federation.iter().find(|other| other.name == sibling.name) {
                Some(first) => self.given_twice("federation", entry, first.span),
                None => self.ir.federation.push(sibling),
            }
        }
    }

    fn sibling(&mut self, entry: &Entry) -> Option<Sibling> {
        let (name, span) = (Text::from(entry.key.to_ascii_lowercase()), entry.span);
        if !is_cluster_name(&name) {
            return self.reader.fail_with(
                span,
                format!("`{}` cannot be a cluster in `-M`", clipped(&entry.key, 200)),
                "write its ClusterName: letters, digits, `_`, `-` and `.`, and not `all`",
            );
        }
        let errors = self.reader.errors();
        let [policy, facts] = self.reader.members(&entry.value, "a cluster", ["Policy", "Cluster"]);
        if policy.is_none() && self.reader.errors() == errors {
            self.reader.error_with(
                span,
                format!("cluster `{name}` has no `Policy`"),
                "write `{Policy: PATH}`",
            );
        }
        let facts = facts.and_then(|node| self.path(node));
        Some(Sibling { name, span, policy: self.path(policy?)?, facts })
    }
}

/// The name goes into a command line as it is.
fn is_cluster_name(name: &str) -> bool {
    name.starts_with(|letter: char| letter.is_ascii_alphanumeric())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-.".contains(letter))
        && name != "all"
}
