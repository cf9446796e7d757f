//! The nodes that a job names: `--nodelist`, `--nodefile`, SLURM_HOSTFILE and `--exclude`.

use jobweir_policy::syntax::hosts::{self, HostListError};

use jobweir_policy::{Field, Job};

use super::run::Run;
use super::shape::Shape;
use crate::LineError;
use crate::error::{quoted, refuse};
use crate::values::keywords::Distribution;
use crate::values::{members, nodes, numbers};

/// How much of a host file is used.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    All,
    /// All of the file that `--nodefile` names, which some releases read differently.
    AllOfNodeFile,
    First(usize),
}

/// The required hosts, in order and with repeats. A host file from the environment makes the distribution
/// arbitrary.
pub(super) fn required(run: &mut Run<'_>, shape: &mut Shape) -> Result<Option<Vec<String>>, LineError> {
    let option = run.options.latest(&["nodelist", "nodefile"]);
    let from_variable = option.is_none();
    let text = match option {
        Some(option) => run.options.text(option),
        None => run.environment.get("SLURM_HOSTFILE").map(String::as_str),
    };
    let Some(text) = text else { return Ok(None) };
    if from_variable {
        shape.distribution = Distribution::Arbitrary;
    }
    let hosts = if option == Some("nodefile") {
        read_file(run, text, Wanted::AllOfNodeFile)?
    } else if from_variable || text.contains('/') {
        let wanted = shape.tasks.or(shape.most_nodes).or(shape.nodes);
        let wanted = wanted.filter(|_| shape.distribution == Distribution::Arbitrary);
        read_file(run, text, wanted.map_or(Wanted::All, |count| Wanted::First(count as usize)))?
    } else {
        expand(text)?
    };
    count(run, &hosts)?;
    let is_arbitrary = shape.distribution == Distribution::Arbitrary;
    if is_arbitrary && run.client.release.keeps_arbitrary_node_list() && run.options.is_typed("nodes") {
        refuse!(
            "`--nodes` cannot be used with an arbitrary distribution, which takes its nodes from the list"
        );
    }
    Ok(Some(hosts))
}

/// The list of excluded hosts. Unless it is a file, the client sends it on unread.
pub(super) fn excluded(run: &mut Run<'_>) -> Result<Option<String>, LineError> {
    let Some(text) = run.options.text("exclude") else { return Ok(None) };
    if !text.contains('/') {
        return match hosts::check(text) {
            Err(error @ HostListError::TooLong) => refuse!("{} {error}", quoted(text)),
            _ => Ok(Some(text.to_owned())),
        };
    }
    let hosts = read_file(run, text, Wanted::All)?;
    count(run, &hosts)?;
    let list = nodes::ranged(&hosts);
    run.options.rewrite("exclude", list.as_str().into());
    Ok(Some(list))
}

/// The controller keeps each component off the nodes that the others require, before it calls the plugin.
pub(super) fn exclude_each_other(components: &mut [Job]) {
    let required: Vec<_> = components.iter().map(|job| job.text(Field::NodeList).cloned()).collect();
    for (place, job) in components.iter_mut().enumerate() {
        let others = required.iter().enumerate().filter(|(other, _)| *other != place);
        let lists =
            job.text(Field::ExcludeNodes).into_iter().chain(others.filter_map(|(_, list)| list.as_ref()));
        let lists: Vec<_> = lists.map(|list| list.as_str()).filter(|list| !list.is_empty()).collect();
        if !lists.is_empty() {
            job.set(Field::ExcludeNodes, lists.join(","));
        }
    }
}

fn count(run: &mut Run<'_>, hosts: &[String]) -> Result<(), LineError> {
    run.hosts_named += hosts.len();
    if run.hosts_named as u64 > hosts::LIMIT {
        refuse!("the job {}", HostListError::TooLong);
    }
    Ok(())
}

fn expand(list: &str) -> Result<Vec<String>, LineError> {
    hosts::expand(list).map_err(|error| LineError(format!("{} {error}", quoted(list))))
}

/// Names between commas or on lines of their own, each perhaps repeated by `*COUNT`.
fn read_file(run: &Run<'_>, path: &str, wanted: Wanted) -> Result<Vec<String>, LineError> {
    let text = run.read_named("host file", path)?;
    let most = if let Wanted::First(count) = wanted { count } else { usize::MAX };
    let loses_repeats = wanted == Wanted::AllOfNodeFile && run.client.release.node_file_loses_repeats();
    let mut hosts = Vec::new();
    for (number, line) in (1..).zip(text.split('\n')) {
        let line = line.split('#').next().unwrap_or_default();
        if line.starts_with(|letter: char| !letter.is_ascii_alphanumeric()) {
            refuse!("line {number} of the host file {} does not start with a name", quoted(path));
        }
        for entry in members(line, ',') {
            let repeated =
                entry.split_once('*').map(|(name, times)| (name, numbers::leading_or_zero(times).0));
            let (name, times) = match repeated {
                Some((_, 1..)) if loses_repeats => continue,
                Some((name, times @ 1..)) => (name, times),
                _ => (entry, 1),
            };
            let names = expand(name)?;
            let room = most.min(hosts::LIMIT as usize + 1) - hosts.len();
            hosts.extend(
                names.iter().cycle().take(names.len().saturating_mul(times as usize).min(room)).cloned(),
            );
            if hosts.len() == most || hosts.len() as u64 > hosts::LIMIT {
                return Ok(hosts);
            }
        }
    }
    match wanted {
        _ if hosts.is_empty() => refuse!("the host file {} names no host", quoted(path)),
        Wanted::First(wanted) => refuse!("the host file {} names fewer than {wanted} hosts", quoted(path)),
        _ => Ok(hosts),
    }
}
