//! What SubmitLine tells of a request. Slurm joins the words with spaces, and keeps no `#SBATCH` line.

use std::cell::Cell;
use std::fmt::Write as _;
use std::rc::Rc;
use std::sync::Arc;

use jobweir_clients::{Client, Submission};
use jobweir_policy::spank::{Given, SpankOption};
use jobweir_policy::{Field, FieldSet, Job, Value};
use rustc_hash::FxHashMap;

use super::columns::Column;
use super::reconstruct::{Wanted, reconstruct};
use super::recover::ReadSettings;
use super::row::Row;
use super::stored::Environment;

/// Stands in for any script that a line names.
const EMPTY_SCRIPT: &str = "#!/bin/sh\n:\n";
/// About how many bytes of lines are remembered, and what each takes besides its text.
const CACHE_SIZE: usize = 8 << 20;
const ENTRY: usize = 600;

/// The options of one line, for one component.
#[derive(Debug)]
pub(super) struct Typed {
    pub(super) job: Job,
    pub(super) spank: Given,
    /// The variables that `--export` sets.
    pub(super) environment: Environment,
    /// False for a bare `sbatch job.sh`, all of whose request was in the script.
    pub(super) tells_request: bool,
    /// Whether `#SBATCH` lines that are not known may have added to it.
    pub(super) lacks_script: bool,
    /// What the words of a wrapped command would set, if they were sbatch's.
    pub(super) in_command: FieldSet,
    /// The job without the words that may be part of a quoted value before them, if there are any.
    before_value: Option<Job>,
}

/// The lines that one thread has read. The tasks of an array, and many other jobs, share a line.
#[derive(Default)]
pub struct SubmitLines {
    known: FxHashMap<String, Rc<[Rc<Typed>]>>,
    size: usize,
    key: String,
}

impl SubmitLines {
    /// None if the row has no line, or one that makes no sense without its quotes.
    pub(super) fn read(
        &mut self,
        row: &Row<'_>,
        now: Option<i64>,
        settings: &ReadSettings,
    ) -> Option<Rc<Typed>> {
        let line = Some(row.get(Column::SubmitLine)).filter(|line| starts_with_command(line))?;
        let (id, work_dir) = (row.first(&[Column::JobId, Column::JobIdRaw]), row.verbatim(Column::WorkDir));
        let (script, environment) = settings.stored.of(id);
        self.key.clear();
        self.key.extend(without_name(line, row.verbatim(Column::JobName)));
        let line_length = self.key.len();
        self.key.extend(["\0", work_dir]);
        let texts =
            [Column::JobName, Column::Comment, Column::Constraints].map(|column| row.verbatim(column));
        self.key.extend(texts.into_iter().filter(|text| text.contains(' ') && line.contains(text)));
        if script.is_some() || environment.is_some() {
            let _ = write!(self.key, "{:?}{:?}", script.map(Arc::as_ptr), environment.map(Arc::as_ptr));
        }
        // The time decides what a deadline means.
        let is_timeless =
            || !line.contains("--dea") && !script.is_some_and(|script| script.contains("--dea"));
        let components = match self.known.get(&self.key) {
            Some(known) => Rc::clone(known),
            None => {
                let client = Client {
                    release: settings.release,
                    now: now.unwrap_or_default(),
                    work_dir: if work_dir.is_empty() { "/" } else { work_dir }.to_owned(),
                    environment: environment
                        .map(|variables| Environment::clone(variables))
                        .unwrap_or_default(),
                    // Slurm took the line, so whoever typed it was allowed to.
                    is_admin: true,
                    ..Client::default()
                };
                let reader = LineReader { client, declared: &settings.spank, script: script.map(|it| &**it) };
                let components = Rc::from(reader.parse(words(&self.key[..line_length], row), row));
                if self.size > CACHE_SIZE {
                    (self.known, self.size) = Default::default();
                }
                if is_timeless() {
                    self.size += ENTRY + self.key.len() + script.map_or(0, |script| script.len());
                    self.known.insert(self.key.clone(), Rc::clone(&components));
                }
                components
            }
        };
        match (id.split_once('+'), &*components) {
            (Some((_, offset)), _) => components.get(offset.parse::<usize>().ok()?).cloned(),
            (None, [only]) => Some(Rc::clone(only)),
            (None, several) => component_like(row, several),
        }
    }
}

/// The parts of a line with a stand-in for the job's name. Many lines differ in that alone, and a column has it.
fn without_name<'l>(line: &'l str, name: &str) -> [&'l str; 3] {
    let is_the_name = |at: &usize| {
        let (before, after) = (&line[..*at], &line[at + name.len()..]);
        [" -J ", " -J", " --job-name=", " --job-name "].iter().any(|option| before.ends_with(option))
            && (after.is_empty() || after.starts_with(' '))
    };
    let places = memchr::memmem::find_iter(line.as_bytes(), name.as_bytes());
    match places.take(if name.is_empty() { 0 } else { 8 }).find(is_the_name) {
        Some(at) => [&line[..at], "name", &line[at + name.len()..]],
        None => [line, "", ""],
    }
}

/// The component that agrees best with the columns of a row whose id has no `+N`. None if that is no single one.
fn component_like(row: &Row<'_>, components: &[Rc<Typed>]) -> Option<Rc<Typed>> {
    let mut columns = Job::new();
    reconstruct(row, &Wanted::ALL, &mut columns).ok()?;
    let differences = |typed: &Rc<Typed>| {
        let mut request = columns.clone();
        lay_over(typed, &mut request);
        columns.iter().filter(|(field, value)| !field.same(Some(value), request.get(*field))).count()
    };
    let fewest = components.iter().map(differences).min()?;
    let mut best = components.iter().filter(|typed| differences(typed) == fewest);
    let first = best.next()?;
    let options = |typed: &Typed| typed.job.only(|field| field != Field::LaterComponent);
    best.all(|other| options(other) == options(first)).then(|| Rc::clone(first))
}

struct LineReader<'r> {
    client: Client,
    declared: &'r [SpankOption],
    /// The job's script, if accounting stored it.
    script: Option<&'r str>,
}

impl LineReader<'_> {
    /// The components. There are none if sbatch would refuse the words.
    fn parse(&self, mut words: Vec<String>, row: &Row<'_>) -> Vec<Rc<Typed>> {
        let wrap = words.iter().position(|word| word == "--wrap" || word.starts_with("--wrap="));
        let in_command = wrap.map(|wrap| self.set_by(&words[wrap + 1..])).unwrap_or_default();
        if let Some(wrap) = wrap {
            words.splice(wrap.., ["--wrap=:".to_owned()]);
        }
        let Some((submission, has_read)) = self.submission(&words) else { return Vec::new() };
        let is_batch = submission.components.first().is_some_and(|job| job.get(Field::Interactive).is_none());
        // The script came from the standard input.
        if is_batch
            && wrap.is_none()
            && self.script.is_some()
            && !has_read
            && words.last().is_none_or(|it| it != "job.sh")
        {
            return self.parse([words, vec!["job.sh".to_owned()]].concat(), row);
        }
        let before_value = end_of_quoted_value(&words, row).and_then(|end| {
            let last = if wrap.is_some() { "--wrap=:" } else { "job.sh" };
            Some(self.submission(&[&words[..end], &[last.to_owned()]].concat())?.0.components)
        });
        let lacks_script = is_batch && wrap.is_none() && self.script.is_none();
        let has_directory = words.iter().any(|word| word.starts_with("-D") || word.starts_with("--chd"));
        let exported =
            submission.environment.iter().map(|(name, value)| (name.to_string(), value.to_string()));
        let environment = Environment::from_iter(exported);
        let typed = |(index, (mut job, spank)): (usize, (Job, Given))| {
            job.put(Field::Script, self.script.filter(|_| is_batch).map(Value::from));
            if !has_directory {
                job.put(Field::WorkDir, None);
            }
            Rc::new(Typed {
                job,
                spank,
                environment: environment.clone(),
                tells_request: words.get(1).is_some_and(|word| word.starts_with('-')) || !lacks_script,
                lacks_script,
                in_command,
                before_value: before_value.as_ref().map(|jobs| jobs.get(index).cloned().unwrap_or_default()),
            })
        };
        submission.components.into_iter().zip(submission.spank).enumerate().map(typed).collect()
    }

    /// Also tells whether the words name a script.
    fn submission(&self, words: &[String]) -> Option<(Submission, bool)> {
        let has_read = Cell::new(false);
        let read = |_: &str| {
            has_read.set(true);
            Ok(self.script.unwrap_or(EMPTY_SCRIPT).into())
        };
        Some((self.client.submission_with(self.declared, words, &read).ok()?, has_read.get()))
    }

    /// In `--wrap train -p 5`, `-p 5` may be the command's or sbatch's. These are the fields that it would set.
    fn set_by(&self, command: &[String]) -> FieldSet {
        const MOST_TRIES: usize = 8;
        let job = |options: &[String]| {
            let words = [&["sbatch".to_owned(), "--wrap=:".to_owned()], options].concat();
            self.submission(&words)?.0.components.into_iter().next()
        };
        let starts = (0..command.len()).filter(|start| command[*start].starts_with('-'));
        let longest = starts.take(MOST_TRIES).find_map(|start| job(&command[start..]));
        let differences = longest.and_then(|longest| {
            let plain = job(&[])?;
            Some(Field::stored().filter(|field| longest.get(*field) != plain.get(*field)).collect())
        });
        differences.unwrap_or_default()
    }
}

/// The place after the first value that may have had spaces, and quotes round it: `--export "OPTIONS=-x -t 5"`.
fn end_of_quoted_value(words: &[String], row: &Row<'_>) -> Option<usize> {
    (0..words.len()).find_map(|at| {
        let (option, value, end) = match words[at].split_once('=') {
            Some((option, value)) => (option, value, at + 1),
            None => (words[at].as_str(), words.get(at + 1)?.as_str(), at + 2),
        };
        let is_free = match option {
            "--export" => value.contains('='),
            "--comment" => value != row.verbatim(Column::Comment),
            _ => option == "--extra",
        };
        is_free.then_some(end)
    })
}

/// Splits a line at its spaces, except for those inside a text that another column holds whole.
fn words(line: &str, row: &Row<'_>) -> Vec<String> {
    let columns = [Column::JobName, Column::Comment, Column::WorkDir, Column::Constraints];
    let texts = columns.map(|column| row.verbatim(column)).into_iter().filter(|text| text.contains(' '));
    let whole: Vec<_> = texts.filter_map(|text| line.find(text).map(|at| at..at + text.len())).collect();
    let spaces =
        line.match_indices(' ').map(|(at, _)| at).filter(|at| !whole.iter().any(|text| text.contains(at)));
    let mut start = 0;
    let word = |end: usize| line[std::mem::replace(&mut start, end + 1)..end].to_owned();
    spaces.chain([line.len()]).map(word).collect()
}

pub(super) fn starts_with_command(line: &str) -> bool {
    let program = line.split(' ').next().unwrap_or_default();
    matches!(program.rsplit('/').next(), Some("sbatch" | "salloc" | "srun"))
}

/// Whether a line could go on after a line break: it does not simply end with the name of a script.
pub(super) fn could_go_on(line: &str) -> bool {
    let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
    let is_complete = |job: &Job| {
        let has_script = job.text(Field::Script).is_some_and(|script| script == EMPTY_SCRIPT);
        has_script && job.get(Field::Arguments).is_none()
    };
    let read = || LineReader { client: Client::default(), declared: &[], script: None }.submission(&words);
    starts_with_command(line) && !read().is_some_and(|(it, _)| it.components.first().is_some_and(is_complete))
}

/// Replaces what the columns say of a request by what was typed. Returns the fields that were.
pub(super) fn lay_over(typed: &Typed, request: &mut Job) -> FieldSet {
    let Some(sure) = &typed.before_value else {
        return lay_job_over(&typed.job, typed.lacks_script, request);
    };
    // Words that may be part of a value never overrule a column.
    let has_column = |field: Field| {
        let group: &[Field] = if field.is_gres() { &GRES } else { field.row().alternatives };
        group.iter().chain([&field]).any(|field| request.get(*field).is_some())
    };
    let value = |field| if has_column(field) { sure.get(field) } else { typed.job.get(field) };
    let job = Job::from_iter(typed.job.iter().filter_map(|(field, _)| Some((field, value(field)?.clone()))));
    lay_job_over(&job, typed.lacks_script, request)
}

const GRES: [Field; 4] = [Field::Gres, Field::GresPerJob, Field::GresPerTask, Field::GresPerSocket];

fn lay_job_over(typed: &Job, lacks_script: bool, request: &mut Job) -> FieldSet {
    let cpus_per_task = request.number(Field::CpusPerTask).unwrap_or(1);
    let cpus = request.number(Field::Tasks).map(|tasks| tasks * cpus_per_task);
    // The columns hold one total, whichever of these was typed.
    if GRES.iter().any(|field| typed.get(*field).is_some()) {
        GRES.iter().for_each(|field| request.put(*field, None));
    }
    for (field, value) in typed.iter() {
        // Accounting holds these whole, and a script may have named the job.
        if matches!(field, Field::Name | Field::Comment | Field::WorkDir) && request.get(field).is_some() {
            continue;
        }
        field.row().alternatives.iter().for_each(|other| request.put(*other, None));
        request.set(field, value.clone());
    }
    // Tasks times CPUs per task must still come to the recorded CPUs.
    let share = |parts: i64| cpus.filter(|cpus| parts > 0 && cpus % parts == 0).map(|cpus| cpus / parts);
    match (typed.number(Field::Tasks), typed.number(Field::CpusPerTask)) {
        (None, Some(each)) => request.put(Field::Tasks, share(each).map(Value::from)),
        (Some(tasks), None) => {
            let each = share(tasks).filter(|each| *each > 1 && lacks_script);
            request.put(Field::CpusPerTask, each.map(Value::from));
        }
        (None, None) if let Some(per_node) = typed.number(Field::TasksPerNode) => {
            let tasks = request.number(Field::Nodes).and_then(|nodes| nodes.checked_mul(per_node));
            let each = tasks.and_then(share).filter(|each| *each > 1 && lacks_script);
            request.put(Field::Tasks, None);
            request.put(Field::CpusPerTask, each.map(Value::from));
        }
        _ => {}
    }
    typed.fields()
}
