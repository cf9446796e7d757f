//! Asks the running cluster, through Slurm's own commands.

use std::process::{Command, Output, Stdio};
use std::{env, io};

use jobweir_snapshot::Snapshot;

/// Prefixes of the environment variables that change what Slurm's commands print.
const VARIABLES: [&str; 9] = [
    "SACCT_",
    "SCONTROL_",
    "SINFO_",
    "SACCTMGR_",
    "SPRIO_",
    "SQUEUE_",
    "SLURM_CLUSTERS",
    "SLURM_JSON",
    "SLURM_YAML",
];

/// Runs one of Slurm's commands, without those variables, and returns its standard output.
pub fn ask(words: &[&str]) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&run(words)?.stdout).into_owned())
}

/// Like [`ask`], for a change made by sacctmgr. On 22.05 it refuses some with an error message but exit status 0.
pub fn change(words: &[&str]) -> io::Result<String> {
    let output = run(words)?;
    if output.stdout.is_empty() && !output.stderr.is_empty() {
        return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn run(words: &[&str]) -> io::Result<Output> {
    let mut command = Command::new(words[0]);
    for (name, _) in env::vars_os() {
        if VARIABLES.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    let output = command.args(&words[1..]).envs([Snapshot::ENVIRONMENT]).stdin(Stdio::null()).output();
    let output = output.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => io::Error::other(format!("{} is not on PATH", words[0])),
        _ => error,
    })?;
    if !output.status.success() {
        let complaint =
            String::from_utf8_lossy(if output.stderr.is_empty() { &output.stdout } else { &output.stderr });
        return Err(io::Error::other(format!("{} ({})", complaint.trim(), output.status)));
    }
    Ok(output)
}
