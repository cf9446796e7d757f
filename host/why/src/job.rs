//! Gathers the decisions about one job: its submission, and each update that reached it.

use std::ops::ControlFlow;

use jobweir_engine::journal::{DecisionLine, Mode};
use jobweir_policy::syntax::units;
use jobweir_policy::{Field, Job};

use crate::files::Journals;
use crate::scan::{Found, Gaps, Needle, decisions_of_user, scan};

/// Slurm may queue a job this many seconds after the plugin has seen it.
const LONGEST_WAIT: i64 = 5;

/// The job that is asked about.
#[derive(Clone, Copy)]
pub struct Wanted {
    /// Its own id.
    pub id: u32,
    /// The array of which it is one task. Without this, an array's id stands for all its tasks.
    pub array: Option<u32>,
}

/// What Slurm still knows of a job.
pub struct Known {
    /// The array of which it is a task.
    pub array: Option<u32>,
    /// Its owner.
    pub user: String,
    /// When it was submitted, in Unix seconds.
    pub submitted: i64,
    /// Its name.
    pub name: String,
}

/// The decisions, oldest first. For the first component of a heterogeneous job, those of the others follow.
///
/// Where no line has the job's id as `new_job_id`, `ask_slurm` may tell enough to find the submissions that fit.
pub fn decisions_of_job(
    journals: &Journals,
    wanted: Wanted,
    ask_slurm: impl FnOnce() -> Option<Known>,
    gaps: &mut Gaps,
) -> Vec<DecisionLine> {
    let mut lines = search(journals, wanted, gaps);
    if submission(&lines).is_none() {
        let known = ask_slurm();
        let array =
            lines.iter().find_map(|line| line.array_job_id).or(known.as_ref().and_then(|it| it.array));
        if array.is_some_and(|array| array != wanted.array.unwrap_or(wanted.id)) {
            lines = search(journals, Wanted { array, ..wanted }, gaps);
        }
        if let Some(known) = known.filter(|_| submission(&lines).is_none()) {
            lines.splice(..0, likely_submissions(journals, &known, gaps));
        }
    }
    let component = |lines: &[DecisionLine]| submission(lines)?.input.request.number(Field::Component);
    let is_first = component(&lines) == Some(0);
    for (id, number) in (wanted.id.saturating_add(1)..u32::MAX).zip(1..).take_while(|_| is_first) {
        let next = search(journals, Wanted { id, array: None }, gaps);
        if component(&next) != Some(number) {
            break;
        }
        // The components may have shared a decision.
        let own = Vec::from_iter(next.into_iter().filter(|line| !lines.contains(line)));
        lines.extend(own);
    }
    lines
}

fn submission(lines: &[DecisionLine]) -> Option<&DecisionLine> {
    lines.first().filter(|line| line.new_job_id.is_some())
}

/// Goes back from the newest file to the job's submission. What is older is of an earlier job with the same id.
fn search(journals: &Journals, Wanted { id, array }: Wanted, gaps: &mut Gaps) -> Vec<DecisionLine> {
    let first = array.unwrap_or(id);
    let has_id = |_: &[u8], after: &[u8]| {
        let start = after[..after.len().min(16)].utf8_chunks().next();
        let number = start.and_then(|start| units::leading(start.valid())).map(|(number, _)| number);
        number == Some(id.into()) || number == Some(first.into())
    };
    let needles = [Needle("job_id\":", &has_id), Needle("\"also\":", &|_, _| true)];
    let is_submission = |line: &DecisionLine| line.new_job_id == Some(first);
    let is_update = |line: &DecisionLine| {
        reaches(line, id) || reaches(line, first) || array.is_none() && line.array_job_id == Some(id)
    };
    let (mut lines, mut of_file, mut older) = (Vec::new(), Vec::new(), &journals.files[..]);
    scan(journals.files.iter().rev(), &needles, gaps, |found| {
        let Found::Decision(line) = found else {
            lines.splice(..0, of_file.drain(..));
            older = older.split_last().map_or(older, |(_, rest)| rest);
            // Another controller's file may have begun earlier, and gone on later.
            let submitted = lines.iter().filter(|line| is_submission(line)).map(|line| line.input.now).max();
            let is_whole = submitted.is_some_and(|time| older.iter().all(|file| file.ends_before(time)));
            return if is_whole { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        };
        of_file.extend((is_submission(&line) || is_update(&line)).then_some(*line));
        ControlFlow::Continue(())
    });
    lines.sort_by_key(|line| (line.input.now, line.job_id.is_some()));
    lines.drain(..lines.iter().rposition(is_submission).unwrap_or(0));
    // A task is part of the array's record until it has one of its own.
    let mut has_left = false;
    lines.retain(|line| {
        has_left |= array.is_some() && reaches(line, id);
        !has_left || reaches(line, id)
    });
    lines
}

fn reaches(line: &DecisionLine, id: u32) -> bool {
    line.job_id == Some(id) || line.also.iter().any(|[low, high]| (*low..=*high).contains(&id))
}

fn likely_submissions(journals: &Journals, known: &Known, gaps: &mut Gaps) -> Vec<DecisionLine> {
    let mut found = Vec::new();
    let _ = decisions_of_user(journals, &known.user, gaps, |line| {
        let is_named = |job: &Job| job.text(Field::Name).is_some_and(|name| *name == known.name);
        if line.input.record.is_none()
            && line.new_job_id.is_none()
            && (line.decision.is_accepted() || line.mode == Mode::Observe)
            && (0..=LONGEST_WAIT).contains(&known.submitted.saturating_sub(line.input.now))
            && (is_named(&line.decision.job) || is_named(&line.input.request))
        {
            found.push(line);
        }
        Ok(())
    });
    let latest = found.iter().map(|line| line.input.now).max();
    found.retain(|line| Some(line.input.now) == latest);
    found.dedup();
    found
}
