//! From an sbatch, salloc or srun line to the requests that it sends.
//!
//! A [`Run`] gathers options from directives, variables and words, by the rows of `table`. For each component,
//! `request` then settles conflicts, works out the job's shape and fills in a [`Job`].

mod allocation;
mod batch;
mod conflicts;
mod export;
mod foreign;
mod grammar;
mod gres;
mod node_list;
mod options;
mod per_task;
mod request;
mod row;
mod run;
mod script;
mod shape;
mod slots;
mod spank;
mod spelled;
mod syntax;
mod table;
mod variables;

use jobweir_policy::spank::SpankOption;
use jobweir_policy::{Field, Job, Release};

pub use self::gres::without_prefixes;
use self::row::Command;
use self::run::{ReadFile, Run};
pub(crate) use self::table::field_of_letter;
use crate::error::{quoted, refuse};
use crate::slots::Slots;
use crate::{Client, LineError, Submission, limits};

/// The word between the components of a heterogeneous job.
const SEPARATOR: &str = ":";

pub(crate) fn read(
    client: &Client,
    declared: &[SpankOption],
    words: &[String],
    read_file: ReadFile<'_>,
) -> Result<Submission, LineError> {
    let Some((program, words)) = words.split_first() else {
        refuse!("the line is empty; it should start with sbatch, salloc or srun");
    };
    // The `#SCRON` options of a crontab's entry are sbatch's.
    let is_cron = base_name(program) == "scrontab";
    let name = if is_cron { "sbatch" } else { base_name(program) };
    let Some(command) = Command::ALL.iter().find(|command| command.name() == name) else {
        refuse!("the line should start with sbatch, salloc or srun, not {}", quoted(program));
    };
    if words.iter().map(|word| word.len() + 1).sum::<usize>() > limits::OPTION_BYTES {
        refuse!("the line is longer than {} KiB", limits::OPTION_BYTES >> 10);
    }
    let mut run = Run::new(client, declared, *command, read_file);
    let mut submission = match command {
        Command::Sbatch => batch::submit(&mut run, words)?,
        Command::Salloc => allocation::salloc(&mut run, words)?,
        Command::Srun => allocation::srun(&mut run, words)?,
    };
    submission.components.iter_mut().filter(|_| is_cron).for_each(|job| job.set(Field::Cron, true));
    if !run.options.has("test-only") {
        node_list::exclude_each_other(&mut submission.components);
        if let components @ [_, _, ..] = submission.components.as_mut_slice() {
            for (index, component) in components.iter_mut().enumerate() {
                component.set(Field::LaterComponent, index > 0);
                component.set(Field::Component, index as i64);
            }
        }
    }
    Ok(Submission { notices: run.notices, ..submission })
}

/// Which of sbatch, salloc and srun have a built-in option of this long name.
pub fn commands_with_option(long: &str, release: Release) -> Vec<&'static str> {
    let has_it = |command: &&Command| {
        table::OPTIONS.iter().any(|row| row.spelling.long == long && row.is_in(**command, release))
    };
    Command::ALL.iter().filter(has_it).map(|command| command.name()).collect()
}

/// The options of a release's sbatch, by the names under which they are looked up.
#[cfg(test)]
pub(crate) fn sbatch_options(release: Release) -> impl Iterator<Item = &'static str> {
    table::OPTIONS.iter().filter(move |row| row.is_in(Command::Sbatch, release)).map(|row| row.name)
}

fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The words after a leading `:`.
fn next_component(words: &[String]) -> Option<&[String]> {
    words.split_first().filter(|(first, _)| *first == SEPARATOR).map(|(_, rest)| rest)
}

fn add_component(
    submission: &mut Submission,
    (job, slots): (Job, Slots),
    run: &mut Run<'_>,
) -> Result<(), LineError> {
    if submission.components.len() == limits::COMPONENTS {
        refuse!("a heterogeneous job has at most {} components", limits::COMPONENTS);
    }
    submission.components.push(job);
    submission.slots.push(slots);
    submission.spank.push(run.spank.given());
    if run.command != Command::Srun {
        run.spank.export(&mut run.environment);
    }
    Ok(())
}
