//! One change to slurmdbd, and the sacctmgr command that makes it.

use std::fmt;

use jobweir_policy::Text;
use serde::Serialize;

use crate::setting::{DEFAULT_QOS, PREEMPT, Setting};
use crate::{Subject, Value};

/// What a step does to its subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// Creates it.
    Add,
    /// Sets or clears some of its options.
    Change,
    /// Deletes it.
    Remove,
}

/// An option's value before and after a step. Without one, it is not set.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Edit {
    /// The option's name.
    pub option: &'static str,
    /// Its value before.
    pub from: Option<String>,
    /// Its value after.
    pub to: Option<String>,
    #[serde(skip)]
    argument: String,
}

/// One change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// What is done.
    pub action: Action,
    /// To what.
    pub subject: Subject,
    /// The options that change.
    pub edits: Vec<Edit>,
    /// The conditions besides the name.
    scope: Vec<String>,
}

impl Edit {
    pub(super) fn of(setting: &Setting, from: Option<&Value>, to: Option<&Value>) -> Self {
        let [shown_from, shown_to] = [from, to].map(|value| value.map(|value| setting.kind.show(value)));
        Self { option: setting.name, from: shown_from, to: shown_to, argument: setting.argument(from, to) }
    }

    /// The edit of an option whose value is an account.
    pub(super) fn account(option: &'static str, from: Option<&Text>, to: &Text) -> Self {
        Self {
            option,
            from: from.map(Text::to_string),
            to: Some(to.to_string()),
            argument: format!("{option}={to}"),
        }
    }
}

impl Step {
    /// A step that reaches its subject on this cluster, and nothing else.
    pub(super) fn new(action: Action, subject: Subject, edits: Vec<Edit>, cluster: &str) -> Self {
        let cluster = format!("cluster={cluster}");
        let sets_default = edits.iter().any(|edit| edit.option == DEFAULT_QOS);
        let scope = match &subject {
            Subject::Qos(_) => Vec::new(),
            // Otherwise 22.05 wants every user to be allowed the new default, even one who has their own.
            Subject::Account(_) if action == Action::Change && sets_default => {
                vec![cluster, "user=\"\"".into()]
            }
            Subject::Account(_) => vec![cluster],
            Subject::Coordinator(account, _) => vec![format!("account={account}")],
            Subject::User(account, member) => {
                // Without the empty name, a condition would take in the user's association for every partition.
                let partition = member.partition.as_deref().or((action != Action::Add).then_some("\"\""));
                let partition = partition.map(|partition| format!("partition={partition}"));
                [cluster, format!("account={account}")].into_iter().chain(partition).collect()
            }
        };
        Self { action, subject, edits, scope }
    }

    /// The same step without some conditions, for what sacctmgr keeps above the association.
    pub(super) fn regardless_of(mut self, conditions: &[&str]) -> Self {
        self.scope.retain(|word| !conditions.iter().any(|condition| word.starts_with(condition)));
        self
    }

    /// The same step for a coordinator, in all of these accounts.
    pub(super) fn in_accounts(mut self, accounts: &[&str]) -> Self {
        self.scope = vec![format!("account={}", accounts.join(","))];
        self
    }

    /// Whether one command can make this step and the other.
    pub(super) fn goes_with(&self, other: &Self) -> bool {
        let arguments = |step: &'_ Self| Vec::from_iter(step.edits.iter().map(|edit| edit.argument.clone()));
        matches!((&self.subject, &other.subject), (Subject::User(..), Subject::User(..)))
            && (self.action, &self.scope) == (other.action, &other.scope)
            && arguments(self) == arguments(other)
    }

    /// The words of the command that makes this step.
    pub fn command(&self) -> Vec<String> {
        self.command_for(self.subject.parts().1)
    }

    /// A command to run after that one. When 22.05 empties `Preempt`, it keeps a QOS 0 there in memory, which it
    /// later reports as a loop. Taking any name out of the empty list makes it read the list again.
    pub(super) fn sequel(&self) -> Option<Vec<String>> {
        let emptied = self.edits.iter().find(|edit| edit.option == PREEMPT && edit.to.is_none())?;
        let edit = Edit { argument: format!("{PREEMPT}-={}", self.subject.parts().1), ..emptied.clone() };
        Some(Self { edits: vec![edit], ..self.clone() }.command())
    }

    pub(super) fn command_for(&self, names: &str) -> Vec<String> {
        let (kind, name) = (self.subject.parts().0, format!("name={names}"));
        let (start, set): (&[&str], _) = match self.action {
            Action::Add => (&["add", kind, &name], None),
            Action::Change => (&["modify", kind, "where", &name], Some("set")),
            Action::Remove => (&["delete", kind, "where", &name], None),
        };
        let words = ["sacctmgr", "--immediate"].into_iter().chain(start.iter().copied());
        let words = words.chain(self.scope.iter().map(String::as_str)).chain(set);
        words.chain(self.edits.iter().map(|edit| edit.argument.as_str())).map(String::from).collect()
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.action {
            Action::Add => "add",
            Action::Change => "change",
            Action::Remove => "remove",
        };
        write!(f, "{verb} {}", self.subject)?;
        for (index, Edit { option, from, to, .. }) in self.edits.iter().enumerate() {
            let [from, to] = [from, to].map(|value| value.as_deref().unwrap_or("None"));
            write!(f, "{} {option} ", if index == 0 { ':' } else { ';' })?;
            if self.action == Action::Add { write!(f, "{to}") } else { write!(f, "{from} -> {to}") }?;
        }
        Ok(())
    }
}
