//! `--tres-per-task`, into which newer releases fold `--gpus-per-task` and `--cpus-per-task`.

use jobweir_policy::Release;

use super::conflicts::{choose, exclusive};
use super::gres;
use super::options::Options;
use crate::LineError;
use crate::error::{quoted, refuse};
use crate::values::{after, members, numbers};

/// What is counted for jobs, and cannot be asked for each task.
const NOT_PER_TASK: &[&str] = &["mem", "energy", "node", "billing", "fs", "vmem", "pages", "bb"];

/// What each task gets.
#[derive(Debug, Default)]
pub(super) struct PerTask {
    /// The terms of the request's `tres_per_task`, with Slurm's prefixes.
    pub(super) terms: Vec<String>,
    pub(super) cpus: Option<i64>,
}

impl PerTask {
    pub(super) fn settle(options: &mut Options, release: Release) -> Result<Self, LineError> {
        let mut per_task = Self {
            terms: gres::terms(options.text("tres-per-task"))?.into_iter().map(str::to_owned).collect(),
            cpus: options.number("cpus-per-task"),
        };
        if !release.repeats_cpus_per_task() {
            per_task.keep_apart(options)?;
            return Ok(per_task);
        }
        for term in &mut per_task.terms {
            if NOT_PER_TASK.iter().any(|name| after(term, name).is_some()) {
                refuse!("`--tres-per-task` cannot ask for {}", quoted(term));
            }
            if let Some((kind @ ("gres" | "license"), resource)) = term.split_once(':') {
                *term = format!("{kind}/{resource}");
            }
        }
        for (name, count) in gpus(options, release)? {
            per_task.fold(options, release, "gpus-per-task", &name, Some(count))?;
        }
        let cpu = if release.has_equals_after_cpu() { "cpu" } else { "cpu:" };
        per_task.cpus = per_task.fold(options, release, "cpus-per-task", cpu, per_task.cpus)?;
        per_task.yield_to_cpus_per_gpu(options)?;
        Ok(per_task)
    }

    /// Before 23.11 the options stay as they are, and may not overlap.
    fn keep_apart(&mut self, options: &Options) -> Result<(), LineError> {
        if options.has("gpus-per-task") && self.find("gpu:").is_some() {
            return Err(exclusive(options, "tres-per-task", "gpus-per-task"));
        }
        if let Some((place, count)) = self.find("cpu:") {
            if self.cpus.is_some() {
                return Err(exclusive(options, "tres-per-task", "cpus-per-task"));
            }
            self.cpus = Some(self.positive(place, count)?);
        }
        self.terms.extend(
            gres::terms(options.text("gpus-per-task"))?.iter().map(|term| format!("gres:gpu:{term}")),
        );
        Ok(())
    }

    /// Merges one option's count into the terms, and returns the count that holds.
    fn fold(
        &mut self,
        options: &Options,
        release: Release,
        option: &str,
        name: &str,
        count: Option<i64>,
    ) -> Result<Option<i64>, LineError> {
        let separator = if release.has_equals_after_cpu() { '=' } else { ':' };
        let term = count.filter(|count| *count != 0);
        let term = term.map(|count| format!("{}{separator}{count}", name.trim_end_matches(':')));
        let Some((place, listed)) = self.find(name) else {
            self.terms.splice(..0, term);
            return Ok(count);
        };
        let are_variables = options.is_variable(option) && options.is_variable("tres-per-task");
        if options.is_typed(option) && options.is_variable("tres-per-task") {
            self.terms.splice(place..=place, term);
            Ok(count)
        } else if (options.is_typed(option) && options.has("tres-per-task"))
            || (are_variables && count != Some(listed))
        {
            Err(exclusive(options, "tres-per-task", option))
        } else {
            self.positive(place, listed).map(Some)
        }
    }

    fn yield_to_cpus_per_gpu(&mut self, options: &mut Options) -> Result<(), LineError> {
        let Some((place, _)) = self.find("cpu") else { return Ok(()) };
        let rivals = ["cpus-per-task", "tres-per-task"];
        let same_origin =
            |name: &&str| options.has(name) && options.origin(name) == options.origin("cpus-per-gpu");
        let rival =
            rivals.into_iter().find(same_origin).or(options.latest(&rivals)).unwrap_or("cpus-per-task");
        choose(options, &[rival, "cpus-per-gpu"])?;
        if options.has("cpus-per-gpu") {
            self.terms.remove(place);
            self.cpus = None;
        }
        Ok(())
    }

    /// The place of the first term that holds a name, and the number after the name.
    fn find(&self, name: &str) -> Option<(usize, i64)> {
        let name = name.to_ascii_lowercase();
        self.terms.iter().enumerate().find_map(|(place, term)| {
            let term = term.to_ascii_lowercase();
            let (_, rest) = term.split_once(&name)?;
            let count = if name.ends_with(':') { rest } else { rest.get(1..).unwrap_or_default() };
            Some((place, numbers::leading_or_zero(count).0))
        })
    }

    fn positive(&self, place: usize, count: i64) -> Result<i64, LineError> {
        if !(1..=numbers::INT_MAX).contains(&count) {
            refuse!("{} in `--tres-per-task` needs a count from 1 up", quoted(&self.terms[place]));
        }
        Ok(count)
    }
}

/// The resources and counts of `--gpus-per-task`. Before 25.05 only the first is read.
fn gpus(options: &Options, release: Release) -> Result<Vec<(String, i64)>, LineError> {
    let list = options.text("gpus-per-task");
    let most = if release.reads_all_gpus_per_task() { gres::terms(list)?.len() } else { 1 };
    let read = |term: &str| {
        let (name, count) = match term.split_once([':', '=']) {
            Some((model, count)) => (format!("gres/gpu:{model}"), count),
            None => ("gres/gpu".to_owned(), term),
        };
        (name, numbers::leading_or_zero(count).0)
    };
    Ok(members(list.unwrap_or_default(), ',').take(most).map(read).collect())
}
