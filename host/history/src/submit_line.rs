//! What SubmitLine tells of a request. Slurm joins the words with spaces, and keeps no `#SBATCH` line.

use std::collections::HashMap;

use jobweir_policy::spank::{Given, SpankOption};
use jobweir_policy::{Field, Job, Release, Value};

use super::columns::Column;
use super::reconstruct::{Wanted, reconstruct};
use super::row::Row;
use jobweir_clients::Client;

/// Stands in for any script that a line names.
const EMPTY_SCRIPT: &str = "#!/bin/sh\n:\n";

/// The options of one line, for one component.
#[derive(Debug)]
pub(super) struct Typed {
    pub(super) job: Job,
    pub(super) spank: Given,
    /// False for a bare `sbatch job.sh`, all of whose request was in the script.
    pub(super) tells_request: bool,
    /// Whether a script's `#SBATCH` lines may have added to it.
    has_script: bool,
}

/// Reads the lines of one batch. The tasks of an array, and many other jobs, share a line.
pub(super) struct SubmitLines<'s> {
    client: Client,
    declared: &'s [SpankOption],
    known: HashMap<String, Option<Typed>>,
    key: String,
}

impl<'s> SubmitLines<'s> {
    pub(super) fn new(release: Release, declared: &'s [SpankOption]) -> Self {
        // Slurm took the line, so whoever typed it was allowed to.
        let client = Client { release, is_admin: true, ..Client::default() };
        Self { client, declared, known: HashMap::new(), key: String::new() }
    }

    /// None if the row has no line, or one that makes no sense without its quotes.
    pub(super) fn read(&mut self, row: &Row<'_>, now: Option<i64>) -> Option<&Typed> {
        let line = Some(row.get(Column::SubmitLine)).filter(|line| starts_with_command(line))?;
        let component = row.get(Column::JobId).split_once('+').map_or("0", |(_, offset)| offset);
        let work_dir = row.verbatim(Column::WorkDir);
        self.key.clear();
        self.key.extend([component, "\0", work_dir, "\0", line]);
        // Other columns decide where a wrapped command ends, and the time what a deadline means.
        let depends_on_row = line.contains("--wrap") || line.contains("--dea");
        if depends_on_row || !self.known.contains_key(&self.key) {
            self.client.now = now.unwrap_or_default();
            self.client.work_dir = if work_dir.is_empty() { "/" } else { work_dir }.to_owned();
            let typed = component.parse().ok().and_then(|component| self.parse(line, component, row));
            self.known.insert(self.key.clone(), typed);
        }
        self.known.get(&self.key)?.as_ref()
    }

    fn parse(&self, line: &str, component: usize, row: &Row<'_>) -> Option<Typed> {
        let mut words = words(line, row);
        let wrap = words.iter().position(|word| word == "--wrap" || word.starts_with("--wrap="));
        if let Some(wrap) = wrap {
            let options = self.options_after_command(&words[wrap..], row).to_vec();
            words.truncate(wrap);
            words.push("--wrap=:".to_owned());
            words.extend(options);
        }
        let (mut job, spank) = request(&self.client, self.declared, &words, component)?;
        job.put(Field::Script, None);
        if !words.iter().any(|word| word.starts_with("-D") || word.starts_with("--chd")) {
            job.put(Field::WorkDir, None);
        }
        let has_script = wrap.is_none() && job.get(Field::Interactive).is_none();
        let has_options = words.get(1).is_some_and(|word| word.starts_with('-'));
        Some(Typed { job, spank, tells_request: has_options || !has_script, has_script })
    }

    /// In `--wrap train -p 5`, `-p 5` may be the command's or sbatch's. The last words are taken for sbatch's
    /// if it could read them all, and one of them is either unmistakable or borne out by a column.
    fn options_after_command<'w>(&self, words: &'w [String], row: &Row<'_>) -> &'w [String] {
        const MOST_TRIES: usize = 8;
        const UNMISTAKABLE: [&str; 3] = ["--qos", "--partition", "--account"];
        let first = if words[0] == "--wrap" { 2 } else { 1 };
        let starts = (first..words.len()).filter(|start| words[*start].starts_with('-'));
        let mut columns = Job::new();
        if starts.clone().next().is_none() || reconstruct(row, &Wanted::ALL, &mut columns).is_err() {
            return &[];
        }
        let are_sbatchs = |options: &&[String]| {
            let line = [&["sbatch".to_owned(), "--wrap=:".to_owned()], *options].concat();
            let Some((job, _)) = request(&self.client, self.declared, &line, 0) else { return false };
            let is_confirmed = |(field, value): (Field, &Value)| {
                let is_implied = field == Field::WorkDir || *value == Value::from("wrap");
                !is_implied && field.same(Some(value), columns.get(field))
            };
            options.iter().any(|word| UNMISTAKABLE.iter().any(|name| word.starts_with(name)))
                || job.iter().any(is_confirmed)
        };
        starts.take(MOST_TRIES).map(|start| &words[start..]).find(are_sbatchs).unwrap_or_default()
    }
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

fn request(
    client: &Client,
    declared: &[SpankOption],
    words: &[String],
    component: usize,
) -> Option<(Job, Given)> {
    let empty_script = |_: &str| Ok(EMPTY_SCRIPT.into());
    let submission = client.submission_with(declared, words, &empty_script).ok()?;
    submission.components.into_iter().zip(submission.spank).nth(component)
}

pub(super) fn starts_with_command(line: &str) -> bool {
    let program = line.split(' ').next().unwrap_or_default();
    matches!(program.rsplit('/').next(), Some("sbatch" | "salloc" | "srun"))
}

/// Whether a line could go on after a line break: it does not simply end with the name of a script.
pub(super) fn could_go_on(line: &str) -> bool {
    let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
    let is_complete = |(job, _): (Job, Given)| {
        let has_script = job.text(Field::Script).is_some_and(|script| script == EMPTY_SCRIPT);
        has_script && job.get(Field::Arguments).is_none()
    };
    starts_with_command(line) && !request(&Client::default(), &[], &words, 0).is_some_and(is_complete)
}

/// Replaces what the columns say of a request by what was typed.
pub(super) fn lay_over(typed: &Typed, request: &mut Job) {
    const GRES: [Field; 4] = [Field::Gres, Field::GresPerJob, Field::GresPerTask, Field::GresPerSocket];
    let cpus_per_task = request.number(Field::CpusPerTask).unwrap_or(1);
    let cpus = request.number(Field::Tasks).map(|tasks| tasks * cpus_per_task);
    // The columns hold one total, whichever of these was typed.
    if GRES.iter().any(|field| typed.job.get(*field).is_some()) {
        GRES.iter().for_each(|field| request.put(*field, None));
    }
    for (field, value) in typed.job.iter() {
        // Accounting holds these whole, and a script may have named the job.
        if matches!(field, Field::Name | Field::Comment | Field::WorkDir) && request.get(field).is_some() {
            continue;
        }
        field.row().alternatives.iter().for_each(|other| request.put(*other, None));
        request.set(field, value.clone());
    }
    // Tasks times CPUs per task must still come to the recorded CPUs.
    let share = |parts: i64| cpus.filter(|cpus| parts > 0 && cpus % parts == 0).map(|cpus| cpus / parts);
    match (typed.job.number(Field::Tasks), typed.job.number(Field::CpusPerTask)) {
        (None, Some(each)) => request.put(Field::Tasks, share(each).map(Value::from)),
        (Some(tasks), None) => {
            let each = share(tasks).filter(|each| *each > 1 && typed.has_script);
            request.put(Field::CpusPerTask, each.map(Value::from));
        }
        (None, None) if let Some(per_node) = typed.job.number(Field::TasksPerNode) => {
            let tasks = request.number(Field::Nodes).and_then(|nodes| nodes.checked_mul(per_node));
            let each = tasks.and_then(share).filter(|each| *each > 1 && typed.has_script);
            request.put(Field::Tasks, None);
            request.put(Field::CpusPerTask, each.map(Value::from));
        }
        _ => {}
    }
}
