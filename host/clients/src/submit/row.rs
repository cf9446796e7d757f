//! The columns of the option table.

use std::fmt;

use jobweir_policy::spank::Argument;
use jobweir_policy::{Field, Release};

use super::syntax::{ON, Syntax};
use crate::getopt::Spelling;
use crate::releases::{ALWAYS, NEVER};

/// A command that submits jobs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Command {
    Sbatch,
    Salloc,
    Srun,
}

impl Command {
    pub(super) const ALL: &[Self] = &[Self::Sbatch, Self::Salloc, Self::Srun];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Sbatch => "sbatch",
            Self::Salloc => "salloc",
            Self::Srun => "srun",
        }
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// One option, as some commands of some releases have it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Row {
    pub(super) spelling: Spelling<'static>,
    /// The name by which it is looked up: its own, or that of the option that it is another spelling of.
    pub(super) name: &'static str,
    pub(super) syntax: Syntax,
    /// The field that gets its value as it is. It is filled in from the field table.
    pub(super) field: Option<Field>,
    pub(super) commands: &'static [Command],
    pub(super) since: Release,
    /// The first release without it.
    pub(super) until: Release,
    /// Whether it holds for one component of a heterogeneous job, and not for the later ones too.
    pub(super) per_component: bool,
    /// Whether sbatch reads it only before the script, and so ignores it there.
    pub(super) is_early: bool,
}

/// An option without a value.
pub(super) const fn flag(name: &'static str) -> Row {
    Row {
        spelling: Spelling { long: name, short: None, takes: Argument::None, last_resort: false },
        name,
        syntax: ON,
        field: None,
        commands: Command::ALL,
        since: ALWAYS,
        until: NEVER,
        per_component: false,
        is_early: false,
    }
}

/// An option that needs a value.
pub(super) const fn valued(name: &'static str, syntax: Syntax) -> Row {
    flag(name).taking(Argument::Required, syntax)
}

/// An option that may have a value after `=`.
pub(super) const fn optional(name: &'static str, syntax: Syntax) -> Row {
    flag(name).taking(Argument::Optional, syntax)
}

impl Row {
    pub(super) const fn taking(self, takes: Argument, syntax: Syntax) -> Self {
        Self { spelling: Spelling { takes, ..self.spelling }, syntax, ..self }
    }

    pub(super) const fn short(self, letter: char) -> Self {
        Self { spelling: Spelling { short: Some(letter), ..self.spelling }, ..self }
    }

    pub(super) const fn same_as(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub(super) const fn only(self, commands: &'static [Command]) -> Self {
        Self { commands, ..self }
    }

    pub(super) const fn since(self, since: Release) -> Self {
        Self { since, ..self }
    }

    pub(super) const fn until(self, until: Release) -> Self {
        Self { until, ..self }
    }

    pub(super) const fn per_component(self) -> Self {
        Self { per_component: true, ..self }
    }

    pub(super) const fn early(self) -> Self {
        Self { is_early: true, ..self }
    }

    pub(super) fn is_in(&self, command: Command, release: Release) -> bool {
        self.commands.contains(&command) && (self.since..self.until).contains(&release)
    }
}
