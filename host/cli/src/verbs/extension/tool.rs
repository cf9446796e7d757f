//! Runs the programs that build extensions, and says how to get one that is missing.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, path};

use anyhow::{Context, Result, bail, ensure};

/// A program that a build needs.
pub struct Tool {
    /// What it is called on `PATH`.
    pub name: &'static str,
    /// The environment variable that may name another.
    pub variable: &'static str,
    /// How to get it, in lines that follow `to get it:`.
    pub install: &'static str,
}

impl Tool {
    /// The program that the user has named, if any.
    pub fn chosen(&self) -> Option<OsString> {
        let program = env::var_os(self.variable).filter(|program| !program.is_empty())?;
        // A builder may run it from another folder.
        let is_path = program.as_encoded_bytes().contains(&b'/');
        Some(if is_path { path::absolute(&program).map_or(program, Into::into) } else { program })
    }

    pub fn command(&self) -> Command {
        Command::new(self.chosen().unwrap_or_else(|| self.name.into()))
    }

    /// Runs a command of this tool, whose diagnostics go to the user, and returns its standard output.
    pub fn run(&self, command: &mut Command) -> Result<String> {
        let program = Path::new(command.get_program()).display().to_string();
        let output = match command.stderr(Stdio::inherit()).output() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                bail!(self.missing(&format!("cannot run `{program}`: it is not installed")))
            }
            output => output.with_context(|| format!("cannot run `{program}`"))?,
        };
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        if !output.status.success() {
            anstream::eprint!("{stdout}");
        }
        ensure!(output.status.success(), "`{program}` failed");
        Ok(stdout)
    }

    /// A message that says what is missing, and then how to get it.
    pub fn missing(&self, what: &str) -> String {
        let install = self.install.replace('\n', "\n  ");
        format!("{what}\nto get it:\n  {install}\nor set {} to the program's path", self.variable)
    }
}
