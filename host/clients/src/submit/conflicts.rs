//! Options that exclude each other: which give way, and which get the line refused.

use jobweir_policy::Release;

use super::options::{Options, Origin};
use super::row::Command;
use super::run::Run;
use crate::LineError;
use crate::error::refuse;
use crate::releases::{ALWAYS, V23_02};

/// When a pair of options is refused: whatever their origin, or only if neither came from a variable.
#[derive(Clone, Copy)]
enum When {
    BothGiven,
    BothTyped,
}

/// Pairs that are refused, and the release from which they are.
const PAIRS: &[(&str, &str, When, Release)] = &[
    ("quiet", "verbose", When::BothGiven, ALWAYS),
    ("bb", "bbf", When::BothGiven, ALWAYS),
    ("exclusive", "oversubscribe", When::BothTyped, V23_02),
    ("exclusive", "overlap", When::BothTyped, ALWAYS),
    ("exact", "whole", When::BothGiven, ALWAYS),
    ("pty", "input", When::BothGiven, ALWAYS),
    ("pty", "output", When::BothGiven, ALWAYS),
    ("pty", "error", When::BothGiven, ALWAYS),
];

/// Leaves at most one option of each set of alternatives, or refuses the line.
pub(super) fn settle(run: &mut Run<'_>) -> Result<(), LineError> {
    let (options, release) = (&mut run.options, run.client.release);
    for (a, b, when, since) in PAIRS {
        let clash = match when {
            When::BothGiven => options.has(a) && options.has(b),
            When::BothTyped => options.is_typed(a) && options.is_typed(b),
        };
        if clash && release >= *since {
            return Err(exclusive(options, a, b));
        }
    }
    choose(options, &["mem", "mem-per-cpu", "mem-per-gpu"])?;
    choose(options, &["core-spec", "thread-spec"])?;
    tasks_per_gpu(options, release)?;
    let gres_has_gpus = options.text("gres").is_some_and(|list| {
        list.split(',').any(|term| term.strip_prefix("gres/").unwrap_or(term).starts_with("gpu"))
    });
    if release.refuses_gres_with_gpus_per_node() && gres_has_gpus && options.origin("gpus-per-node").is_some()
    {
        refuse!("from 26.05, GPUs cannot be asked for with both `--gres` and `--gpus-per-node`");
    }
    if options.number("begin").zip(options.number("deadline")).is_some_and(|(begin, end)| end < begin) {
        refuse!("`--deadline` is before `--begin`");
    }
    if run.command != Command::Srun && options.has("resv-ports") && !options.has("stepmgr") {
        refuse!("`--resv-ports` needs `--stepmgr`; add it here even if slurm.conf has `enable_stepmgr`");
    }
    Ok(())
}

/// Keeps one of these options: a typed one wins over variables. Two typed ones, or two variables, are refused.
pub(super) fn choose(options: &mut Options, names: &[&str]) -> Result<(), LineError> {
    for origin in [Origin::Typed, Origin::Variable] {
        let mut rivals = names.iter().filter(|name| options.origin(name) == Some(origin));
        match (rivals.next(), rivals.next()) {
            (Some(a), Some(b)) => return Err(exclusive(options, a, b)),
            (Some(winner), None) => {
                names.iter().filter(|name| *name != winner).for_each(|name| options.forget(name));
                break;
            }
            (None, _) => {}
        }
    }
    Ok(())
}

fn tasks_per_gpu(options: &mut Options, release: Release) -> Result<(), LineError> {
    let spellings = ["ntasks-per-gpu", "ntasks-per-tres"];
    let Some(given) = spellings.into_iter().find(|name| options.origin(name).is_some()) else {
        return Ok(());
    };
    if options.number("ntasks-per-gpu") != options.number("ntasks-per-tres") {
        choose(options, &spellings)?;
    }
    let is_harmless = release.allows_inherited_tres_per_task()
        && options.is_variable("tres-per-task")
        && options.text("tres-per-task").is_some_and(|list| !list.contains("gres/gpu"));
    let rivals = ["gpus-per-task", "gpus-per-socket", "ntasks-per-node", "tres-per-task"];
    match rivals
        .iter()
        .find(|name| options.origin(name).is_some() && !(**name == "tres-per-task" && is_harmless))
    {
        Some(rival) => Err(exclusive(options, given, rival)),
        None => Ok(()),
    }
}

pub(super) fn exclusive(options: &Options, a: &str, b: &str) -> LineError {
    let name = |name: &str| match options.is_variable(name) {
        true => format!("`--{name}` (from a variable or another component)"),
        false => format!("`--{name}`"),
    };
    LineError(format!("{} and {} cannot be used together", name(a), name(b)))
}
