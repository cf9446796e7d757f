//! sbatch: finds the script, then lays variables over its directives and the command line over both.

use std::io;

use jobweir_policy::{Field, Job, Text, buffers};

use super::foreign::ForeignDirectives;
use super::options::Origin;
use super::run::{Run, switches_on, unreadable};
use super::script::{self, Directives};
use super::syntax::absolute;
use super::{SEPARATOR, add_component, base_name, export, next_component, request};
use crate::error::{quoted, refuse};
use crate::slots::Slots;
use crate::values::members;
use crate::{LineError, Submission};

/// The script of a line that names none, where sbatch would read its standard input.
const TRIVIAL_SCRIPT: &str = "#!/bin/sh\n";

/// The job's script, and what was typed after its name.
#[derive(Default)]
struct Script {
    /// Absent for `--external`.
    text: Option<Text>,
    /// The job's name, unless an option gives one.
    name: String,
    /// The file, whose directives are read. Those in the text of `--wrap` are not.
    path: Option<String>,
    arguments: Vec<String>,
}

pub(super) fn submit(run: &mut Run<'_>, words: &[String]) -> Result<Submission, LineError> {
    // To find the script, sbatch first reads the whole line with every `:` taken out. Options that are not
    // per component stay from that pass, as if from variables: `-N1 : -q high` gives both components the QOS.
    let joined: Vec<_> = words.iter().filter(|word| *word != SEPARATOR).cloned().collect();
    let operands = run.read_words(&joined, Origin::Variable, |_| true)?;
    let mut words = &words[..words.len() - operands.len()];
    let script = find_script(run, words, operands)?;
    let directives = Directives::read(script.directive_text(), run.client.release)
        .map_err(|error| script.with_path(error))?;
    for notice in &directives.notices {
        run.notice(notice.clone());
    }

    // An error in `#PBS` or `#BSUB` lines is reported later, since `--ignore-pbs` may yet turn them off.
    let foreign = ForeignDirectives::find(script.directive_text(), run.client.release);

    let mut submission = Submission::default();
    for index in 0.. {
        run.options.start_component();
        apply_directives(run, directives.components.get(index), &foreign)
            .map_err(|error| script.with_path(error))?;
        run.read_variables()?;
        let rest = run.read_words(words, Origin::Typed, |row| !row.is_early)?;
        add_component(&mut submission, batch_request(run, &script, index)?, run)?;
        if index == 0 && script.text.is_some() {
            submission.environment = export::environment(run)?;
        }
        // The line's last options hold for all the components that the script still has.
        match next_component(rest) {
            Some(next) => words = next,
            None if index + 1 < directives.components.len() => {}
            None => break,
        }
    }
    Ok(submission)
}

fn find_script(run: &Run<'_>, words: &[String], operands: &[String]) -> Result<Script, LineError> {
    let is_external = is_external(run, words)?;
    let named = |name: &str, text: Option<String>| Script {
        text: text.map(Text::from),
        name: name.to_owned(),
        ..Script::default()
    };
    match (run.options.text("wrap"), operands) {
        (Some(_), [first, ..]) => {
            refuse!("`--wrap` takes the place of a script, yet {} follows", quoted(first))
        }
        (Some(_), []) if is_external && run.client.release.has_external_per_component() => {
            refuse!("`--wrap` and `--external` cannot be used together")
        }
        (Some(command), []) => {
            let text = format!("#!/bin/sh\n# This script was created by sbatch --wrap.\n\n{command}\n");
            Ok(named("wrap", Some(text)))
        }
        (None, [first, ..]) if is_external => {
            refuse!("`--external` takes no script, yet {} follows", quoted(first))
        }
        (None, []) if is_external => Ok(named("external", None)),
        (None, []) => Ok(named("sbatch", Some(TRIVIAL_SCRIPT.to_owned()))),
        (None, [path, arguments @ ..]) => {
            let text = search(run, path).map_err(|error| unreadable("script", path, &error))?;
            script::check(&text).map_err(|error| error.within(&quoted(path)))?;
            Ok(Script {
                path: Some(path.clone()),
                arguments: arguments.to_vec(),
                ..named(base_name(path), Some(text))
            })
        }
    }
}

/// Whether the job has no script. From 26.05 the first component alone says so.
fn is_external(run: &Run<'_>, words: &[String]) -> Result<bool, LineError> {
    if !run.client.release.has_external_per_component() {
        return Ok(run.options.has("external"));
    }
    Ok(run.grammar.parse(words)?.options.iter().any(|(row, _)| row.name == "external"))
}

/// sbatch looks for a script in the directory of `--chdir`, in the present one, and along PATH.
fn search(run: &Run<'_>, path: &str) -> io::Result<String> {
    let is_searched = !path.starts_with(['.', '/']);
    let directory = run.options.text("chdir").filter(|_| is_searched);
    if let Some(text) = directory.and_then(|directory| run.read(&format!("{directory}/{path}")).ok()) {
        return Ok(text);
    }
    run.read(path).or_else(|error| {
        let is_searched = is_searched && error.kind() == io::ErrorKind::NotFound;
        let directories = run.environment.get("PATH").filter(|_| is_searched).map_or("", String::as_str);
        members(directories, ':')
            .find_map(|directory| run.read(&format!("{directory}/{path}")).ok())
            .ok_or(error)
    })
}

fn apply_directives(
    run: &mut Run<'_>,
    words: Option<&Vec<String>>,
    foreign: &Result<Option<ForeignDirectives>, LineError>,
) -> Result<(), LineError> {
    if let Some(stray) =
        run.read_words(words.map_or(&[], Vec::as_slice), Origin::Typed, |row| !row.is_early)?.first()
    {
        refuse!("{} in an #SBATCH line is neither an option nor the value of one", quoted(stray));
    }
    let ignores_foreign = run.options.has("ignore-pbs")
        || run.environment.get("SBATCH_IGNORE_PBS").is_some_and(|text| switches_on(text));
    match foreign {
        Ok(Some(foreign)) if !ignores_foreign => foreign.apply(run),
        Err(error) if !ignores_foreign => Err(error.clone()),
        _ => Ok(()),
    }
}

fn batch_request(run: &mut Run<'_>, script: &Script, index: usize) -> Result<(Job, Slots), LineError> {
    let (mut job, mut slots) = request::build(run)?;
    if job.get(Field::Name).is_none() {
        job.set(Field::Name, script.name.as_str());
    }
    let text = match (&script.text, request::buffer_file(run)?) {
        (Some(text), Some(file)) => Some(buffers::spliced(text, &file).into()),
        (text, _) => text.clone(),
    };
    buffers::read(&mut job, text.as_deref(), run.options.text("bb"));
    let Some(text) = text else { return Ok((job.with(Field::Interactive, true), slots)) };
    // Slurm sends the script with the first component alone, and the plugin uses it for the others too.
    job.set(Field::Script, text);
    if index > 0 {
        slots.unset("script");
    }
    if !script.arguments.is_empty() {
        job.set(Field::Arguments, script.arguments.join(" "));
        job.set(Field::ArgumentCount, script.arguments.len() as i64);
    }
    let work_dir = job.text(Field::WorkDir).cloned().unwrap_or_default();
    for (option, field) in [("output", Field::Output), ("error", Field::Error)] {
        if let Some(path) = run.options.text(option).map(|path| absolute(path, &work_dir)) {
            job.set(field, path.as_str());
            run.options.rewrite(option, path.into());
        }
    }
    let input = run.options.text("input").map(|path| absolute(path, &work_dir));
    job.put(Field::Input, input.filter(|path| path != "/dev/null").map(Into::into));
    let path = script.path.as_deref().map(|path| script_path(run, path, &work_dir));
    slots.command(path.iter().chain(&script.arguments));
    Ok((job, slots))
}

/// The script's path in the job's command: absolute, if the script is in the job's directory.
fn script_path(run: &Run<'_>, path: &str, work_dir: &str) -> String {
    let whole = absolute(path, work_dir);
    if run.options.has("chdir") && run.read(&whole).is_err() { path.to_owned() } else { whole }
}

impl Script {
    /// The text in which sbatch looks for directives.
    fn directive_text(&self) -> &str {
        self.text.as_deref().filter(|_| self.path.is_some()).unwrap_or_default()
    }

    fn with_path(&self, error: LineError) -> LineError {
        match &self.path {
            Some(path) => error.within(&quoted(path)),
            None => error,
        }
    }
}
