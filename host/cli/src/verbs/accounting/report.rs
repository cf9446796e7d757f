//! A plan, for a person or a program.

use std::io::{self, Write};

use jobweir_accounting::{Action, Plan, Step};
use jobweir_explain::count;
use jobweir_policy::Text;
use jobweir_policy::printable::escaped;
use serde_json::{Value, json};

use crate::site::Format;

/// A site that declares only a part of its accounts has thousands of others.
const MOST_KEPT: usize = 10;

pub struct Report {
    pub cluster: Text,
    pub plan: Plan,
    pub is_pruning: bool,
}

impl Report {
    pub fn print_plan(&self, out: &mut impl Write, format: Format) -> io::Result<()> {
        if format == Format::Json {
            return writeln!(out, "{:#}", self.as_json());
        }
        self.plan.steps.iter().try_for_each(|step| line(out, "", step))?;
        self.print_kept(out)?;
        let those = |action| self.plan.steps.iter().filter(|step| step.action == action).count();
        match [Action::Add, Action::Change, Action::Remove].map(those) {
            [0, 0, 0] => writeln!(out, "{}: nothing to change", self.cluster),
            [add, change, remove] => {
                let steps = count(self.plan.steps.len(), "step");
                writeln!(
                    out,
                    "{}: {steps}: {add} to add, {change} to change, {remove} to remove",
                    self.cluster
                )
            }
        }
    }

    pub fn print_kept(&self, out: &mut impl Write) -> io::Result<()> {
        let most = if self.is_pruning { usize::MAX } else { MOST_KEPT };
        let why = if self.is_pruning { "kept" } else { "kept without --prune" };
        self.plan.kept.iter().take(most).try_for_each(|kept| writeln!(out, "{why}: {}", escaped(kept)))?;
        if self.plan.kept.len() > most {
            writeln!(out, "{why}: {} more", self.plan.kept.len() - most)?;
        }
        Ok(())
    }

    pub fn as_json(&self) -> Value {
        let steps = Vec::from_iter(self.plan.steps.iter().map(as_json));
        json!({"cluster": self.cluster, "steps": steps, "kept": self.plan.kept})
    }
}

pub fn line(out: &mut impl Write, state: &str, step: &Step) -> io::Result<()> {
    writeln!(out, "{state}{}", escaped(&step.to_string()))
}

pub fn as_json(step: &Step) -> Value {
    let (kind, name, account, partition) = step.subject.parts();
    json!({
        "action": step.action, "kind": kind, "name": name, "account": account, "partition": partition,
        "changes": step.edits, "command": step.command(),
    })
}
