//! Gathers what each check found, and shows it.

use std::fmt;

use anstyle::{AnsiColor, Style};
use jobweir_explain::count;
use jobweir_policy::printable::escaped;
use serde::Serialize;

#[derive(Serialize)]
pub struct Report {
    /// SlurmUser.
    user: String,
    results: Vec<Finding>,
}

#[derive(PartialEq, Serialize)]
struct Finding {
    check: &'static str,
    outcome: Severity,
    message: String,
    fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Severity {
    Ok,
    Warning,
    Error,
}

/// The part of a report that is about one thing.
pub struct Check<'r> {
    name: &'static str,
    pub user: &'r str,
    found: Vec<Finding>,
}

impl Report {
    pub fn new(user: &str) -> Self {
        Self { user: user.to_owned(), results: Vec::new() }
    }

    pub fn check<T>(&mut self, name: &'static str, examine: impl FnOnce(&mut Check<'_>) -> T) -> T {
        let mut check = Check { name, user: &self.user, found: Vec::new() };
        let learnt = examine(&mut check);
        self.results.append(&mut check.found);
        learnt
    }

    pub fn has_errors(&self) -> bool {
        self.count(Severity::Error) > 0
    }

    fn count(&self, severity: Severity) -> usize {
        self.results.iter().filter(|found| found.outcome == severity).count()
    }
}

impl Check<'_> {
    pub fn error(&mut self, cause: impl Into<String>, fix: impl Into<String>) {
        self.add(Severity::Error, cause.into(), Some(fix.into()));
    }

    pub fn warning(&mut self, cause: impl Into<String>, fix: impl Into<String>) {
        self.add(Severity::Warning, cause.into(), Some(fix.into()));
    }

    /// Says that all is well, unless something was found.
    pub fn otherwise(&mut self, message: impl Into<String>) {
        if self.found.is_empty() {
            self.add(Severity::Ok, message.into(), None);
        }
    }

    pub fn has_errors(&self) -> bool {
        self.found.iter().any(|found| found.outcome == Severity::Error)
    }

    /// A repeated finding is dropped: one closed folder may keep SlurmUser from many files.
    fn add(&mut self, outcome: Severity, message: String, fix: Option<String>) {
        let finding = Finding { check: self.name, outcome, message, fix };
        if !self.found.contains(&finding) {
            self.found.push(finding);
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Finding { check, outcome, message, fix } in &self.results {
            let (word, colour) = match outcome {
                Severity::Ok => ("ok", AnsiColor::Green),
                Severity::Warning => ("warning", AnsiColor::Yellow),
                Severity::Error => ("error", AnsiColor::Red),
            };
            let style = Style::new().bold().fg_color(Some(colour.into()));
            let fix = fix.as_ref().map(|fix| format!("fix: {fix}"));
            let lines: Vec<_> = message.lines().chain(fix.as_deref()).map(escaped).collect();
            writeln!(f, "{style}{word:<8}{style:#}{check}: {}", lines.join("\n        "))?;
        }
        let [errors, warnings] = [Severity::Error, Severity::Warning].map(|severity| self.count(severity));
        write!(f, "{}, {}", count(errors, "error"), count(warnings, "warning"))
    }
}
