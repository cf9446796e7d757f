//! One entry of the `counts` section.

use super::{Id, Rule};
use crate::syntax::units;
use crate::{Field, Text};

/// Some of the cluster's jobs, which a rule can count.
#[derive(Debug)]
pub struct Count {
    /// Its name and description, `Of` as criteria, and one requirement that no job meets. So a job fits if it can
    /// break this rule.
    pub rule: Rule,
    /// Its name with `Per` and `Of` as typed. While that stays the same, so do the jobs that fit.
    pub identity: Text,
    /// `Per`.
    pub per: Vec<Field>,
    /// The job's values of those fields but `User`, between commas.
    pub key: Id,
    /// `State`.
    pub state: Option<JobState>,
    /// `Within`, in seconds.
    pub within: Option<i64>,
    /// Whether some rule reads it.
    pub is_read: bool,
}

/// The state of an unfinished job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobState {
    /// It waits to start.
    Pending,
    /// It has started.
    Running,
}

impl Count {
    /// Whether only the jobs of one user count.
    pub fn is_per_user(&self) -> bool {
        self.per.contains(&Field::User)
    }

    /// The name under which an [input](crate::Input::counts) holds the figure for a key: `waiting[physics]`.
    pub fn entry(&self, key: &str) -> Text {
        if key.is_empty() { self.rule.label.clone() } else { format!("{}[{key}]", self.rule.label).into() }
    }

    /// What a message calls the jobs.
    pub fn noun(&self) -> String {
        let name = self.rule.criteria_tests().next().map(|_| format!("`{}` ", self.rule.label));
        let (state, what) = match (self.state, self.within) {
            (_, Some(_)) => ("", "submissions"),
            (Some(JobState::Pending), _) => ("pending ", "jobs"),
            (Some(JobState::Running), _) => ("running ", "jobs"),
            (None, None) => ("unfinished ", "jobs"),
        };
        let own = self.rule.description.as_ref().map(Text::to_string);
        let mut noun = own.unwrap_or_else(|| format!("{state}{}{what}", name.unwrap_or_default()));
        let per = Vec::from_iter(self.per.iter().map(|field| field.row().noun));
        noun.extend((!per.is_empty()).then(|| format!(" per {}", per.join(" and "))));
        noun.extend(self.within.map(|seconds| format!(" in {}", units::show_period(seconds))));
        noun
    }
}
