//! `jobweir accounting apply`: takes a plan's steps, and says what became of each.

use std::io::{self, Write};

use anyhow::{Context, Result, anyhow, bail};
use jobweir_accounting::{Accounting, Action, Halt, Step, Subject};
use jobweir_explain::count;
use serde_json::json;

use super::report::{self, Report};
use super::{Exit, PlanOptions};
use crate::site::Format;
use crate::slurm;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    plan: PlanOptions,
    /// Do not ask first
    #[arg(long)]
    yes: bool,
}

/// How far a plan got.
struct Progress {
    done: usize,
    failed: usize,
    /// What still differs although every command succeeded.
    remaining: Vec<Step>,
    error: Option<anyhow::Error>,
}

pub fn run(options: &Options) -> Result<Exit> {
    let declared = options.plan.declared()?;
    let mut report = options.plan.plan(&declared)?;
    if report.plan.steps.is_empty() {
        report.print_plan(&mut anstream::stdout().lock(), options.plan.format)?;
        return Ok(Exit::Success);
    }
    if !options.yes && !is_confirmed(&report)? {
        anstream::eprintln!("nothing was changed");
        return Ok(Exit::Finding);
    }
    let progress = take_steps(&mut report, &declared, &options.plan);
    let mut out = anstream::stdout().lock();
    match options.plan.format {
        Format::Text => progress.print(&mut out, &report)?,
        Format::Json => progress.print_json(&mut out, &report)?,
    }
    progress.error.map_or(Ok(Exit::Success), Err)
}

fn is_confirmed(report: &Report) -> Result<bool> {
    let mut screen = anstream::stderr().lock();
    report.print_plan(&mut screen, Format::Text)?;
    write!(screen, "Make these changes? [y/N] ")?;
    screen.flush()?;
    let mut answer = String::new();
    if io::stdin().read_line(&mut answer)? == 0 {
        writeln!(screen)?;
        bail!("there was no answer, so nothing was changed; to go ahead without being asked, add --yes");
    }
    Ok(matches!(answer.trim().to_ascii_lowercase().as_str(), "y" | "yes"))
}

fn take_steps(report: &mut Report, declared: &Accounting, options: &PlanOptions) -> Progress {
    // Each line goes out at once, in case the run is killed. A closed pipe is no reason to stop halfway.
    let tell = |step: &Step| {
        if options.format == Format::Text {
            let _ = report::line(&mut anstream::stdout(), "done: ", step);
        }
    };
    let (mut plan, mut earlier) = (report.plan.clone(), 0);
    let (remaining, error) = loop {
        if let Err(Halt { done, failed, error }) = plan.apply(&slurm::change, tell) {
            let error = anyhow!("{error}\nonce that is put right, `jobweir accounting apply` does the rest");
            return Progress { done: earlier + done, failed, remaining: Vec::new(), error: Some(error) };
        }
        plan = match options.plan(declared).context("cannot confirm the changes") {
            Ok(after) => after.plan,
            Err(error) => break (Vec::new(), Some(error)),
        };
        if plan.steps.is_empty() {
            break (Vec::new(), None);
        }
        if earlier > 0 || !plan.steps.iter().all(was_hidden) {
            break (plan.steps, Some(anyhow!("sacctmgr took every step, but slurmdbd still differs")));
        }
        earlier = report.plan.steps.len();
        report.plan.steps.extend(plan.steps.iter().cloned());
    };
    Progress { done: report.plan.steps.len(), failed: 0, remaining, error }
}

/// An account's own coordinator is hidden while it inherits the same one, and shows only after the account moves.
fn was_hidden(step: &Step) -> bool {
    step.action == Action::Remove && matches!(step.subject, Subject::Coordinator(..))
}

impl Progress {
    fn state(&self, index: usize) -> &'static str {
        match index.checked_sub(self.done) {
            None => "done",
            Some(later) if later < self.failed => "failed",
            Some(_) => "not done",
        }
    }

    fn print(&self, out: &mut impl Write, report: &Report) -> io::Result<()> {
        for (index, step) in report.plan.steps.iter().enumerate().skip(self.done) {
            report::line(out, &format!("{}: ", self.state(index)), step)?;
        }
        self.remaining.iter().try_for_each(|step| report::line(out, "still to do: ", step))?;
        report.print_kept(out)?;
        writeln!(out, "{}: {} of {} done", report.cluster, self.done, count(report.plan.steps.len(), "step"))
    }

    fn print_json(&self, out: &mut impl Write, report: &Report) -> io::Result<()> {
        let mut document = report.as_json();
        for (index, step) in document["steps"].as_array_mut().into_iter().flatten().enumerate() {
            step["state"] = self.state(index).into();
        }
        if let Some(error) = &self.error {
            document["error"] = format!("{error:#}").into();
            document["remaining"] = json!(Vec::from_iter(self.remaining.iter().map(report::as_json)));
        }
        writeln!(out, "{document:#}")
    }
}
