//! salloc and srun, which ask for an allocation and send no script.

use jobweir_policy::{Field, Job, buffers};

use super::options::Origin;
use super::row::Command;
use super::run::Run;
use super::{SEPARATOR, add_component, base_name, next_component, request};
use crate::error::refuse;
use crate::slots::Slots;
use crate::{LineError, Submission};

pub(super) fn salloc(run: &mut Run<'_>, mut words: &[String]) -> Result<Submission, LineError> {
    let mut submission = Submission::default();
    loop {
        let rest = read_options(run, words)?;
        if !run.options.has("job-name") {
            run.imply("job-name", if run.options.has("no-shell") { "no-shell" } else { "interactive" })?;
        }
        // salloc's `--chdir` moves the command that it runs, and not the job.
        let (job, slots) = interactive_request(run, rest)?;
        add_component(&mut submission, (job.with(Field::WorkDir, run.client.work_dir.as_str()), slots), run)?;
        match next_component(rest) {
            Some(next) => words = next,
            None => return Ok(submission),
        }
    }
}

pub(super) fn srun(run: &mut Run<'_>, mut words: &[String]) -> Result<Submission, LineError> {
    let mut submission = Submission::default();
    loop {
        let rest = read_options(run, words)?;
        if rest.is_empty() && !run.options.has("test-only") {
            refuse!("srun needs a command to run");
        }
        refuse_steps(run)?;
        let (command, rest) = rest.split_at(rest.iter().take_while(|word| *word != SEPARATOR).count());
        if let Some(program) = command.first().filter(|_| !run.options.has("job-name")) {
            run.imply("job-name", base_name(program))?;
        }
        let exports_network = run.client.release.srun_exports_network();
        if let Some(network) = run.options.text("network").filter(|_| exports_network) {
            run.environment.insert("SLURM_NETWORK".to_owned(), network.to_owned());
        }
        add_component(&mut submission, interactive_request(run, command)?, run)?;
        match next_component(rest) {
            Some(next) => words = next,
            None => break,
        }
    }
    // A component without a command of its own is named after the last.
    for job in submission.components.iter_mut().filter(|job| job.get(Field::Name).is_none()) {
        job.put(Field::Name, run.options.text("job-name").map(Into::into));
    }
    Ok(submission)
}

fn read_options<'w>(run: &mut Run<'_>, words: &'w [String]) -> Result<&'w [String], LineError> {
    run.options.start_component();
    run.read_variables()?;
    run.read_words(words, Origin::Typed, |_| true)
}

fn interactive_request(run: &mut Run<'_>, command: &[String]) -> Result<(Job, Slots), LineError> {
    let (mut job, mut slots) = request::build(run)?;
    let file = request::buffer_file(run)?;
    let lines = file.as_deref().or(run.options.text("bb"));
    buffers::read(&mut job, None, lines);
    slots.text("burst_buffer", lines);
    let is_whole = run.client.release.sends_whole_command();
    let sent = if is_whole { usize::MAX } else { usize::from(run.command == Command::Srun) };
    slots.command(command.iter().take_while(|word| *word != SEPARATOR).take(sent));
    Ok((job.with(Field::Interactive, true), slots))
}

/// Inside an allocation srun starts a step, of which no job_submit plugin hears.
fn refuse_steps(run: &Run<'_>) -> Result<(), LineError> {
    if run.options.is_variable("jobid") {
        refuse!("SLURM_JOB_ID is set, so srun would start a step in that job and submit nothing");
    }
    if run.options.has("no-allocate") {
        refuse!("with `--no-allocate`, srun submits nothing");
    }
    let step_options = ["jobid", "relative", "het-group", "async", "parsable"];
    match step_options.iter().find(|name| run.options.has(name)) {
        Some(name) => refuse!("`--{name}` is for a step in an existing job, so srun would submit nothing"),
        None => Ok(()),
    }
}
