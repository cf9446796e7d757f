//! A replay's report, for a person at a terminal.

use std::io::{self, Write};

use jobweir_explain::count;
use jobweir_policy::printable::escaped;
use jobweir_replay::Report;
use jobweir_replay::report::{Comparison, Group, Ranking};

/// How much of each list is shown. The JSON has more.
const GROUPS: usize = 20;
const NAMES: usize = 3;
const ROWS: usize = 10;

pub fn print(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let mut sections = vec![totals(report), queues(report)];
    match &report.comparison {
        Some(comparison) => {
            sections.push(refusals_in_brief(report));
            sections.push(changes(report, comparison));
            sections.extend(groups(comparison.causes.iter().map(|cause| &cause.group), comparison.changed));
        }
        None => sections.extend(groups(report.refusals.iter(), report.rejected)),
    }
    sections.extend(groups(report.doubts.iter().map(|doubt| &doubt.group), report.uncertain));
    if !report.unused_rules.is_empty() {
        sections.push(vec![format!("Never used: {}.", report.unused_rules.join(", "))]);
    }
    sections.extend([requests(report), unreadable(report)]);
    for (index, section) in sections.iter().filter(|section| !section.is_empty()).enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        section.iter().try_for_each(|line| writeln!(out, "{}", escaped(line)))?;
    }
    Ok(())
}

fn totals(report: &Report) -> Vec<String> {
    let mut calls = count(report.jobs - report.updates, "job");
    if report.updates > 0 {
        calls += &format!(" and {}", count(report.updates, "update"));
    }
    let uncertain =
        if report.uncertain > 0 { format!(", {} uncertain", report.uncertain) } else { String::new() };
    let Report { policy, accepted, rejected, .. } = report;
    vec![format!("{calls} under {}: {accepted} accepted, {rejected} refused{uncertain}.", policy.file)]
}

fn queues(report: &Report) -> Vec<String> {
    let queues = report.queues.iter().map(|queue| (queue.name.as_str(), queue.jobs));
    let mut used: Vec<_> =
        queues.chain([("(no queue)", report.no_queue)]).filter(|(_, jobs)| *jobs > 0).collect();
    used.sort_by_key(|(_, jobs)| std::cmp::Reverse(*jobs));
    counted("Accepted, by queue:", &used)
}

fn refusals_in_brief(report: &Report) -> Vec<String> {
    let rules = report.refusals.iter().map(|group| (group.title.as_str(), group.jobs));
    counted("Refused, by rule:", &rules.collect::<Vec<_>>())
}

/// A heading over a column of numbers, or nothing if there are none.
fn counted(heading: &str, rows: &[(&str, u64)]) -> Vec<String> {
    let Some(width) = rows.iter().map(|(_, jobs)| jobs.to_string().len()).max() else { return Vec::new() };
    let rows = rows.iter().map(|(name, jobs)| format!("  {jobs:width$}  {name}"));
    [heading.to_owned()].into_iter().chain(rows).collect()
}

fn changes(report: &Report, comparison: &Comparison) -> Vec<String> {
    let recorded =
        if report.requests.journal > 0 { "what the journal recorded" } else { "the jobs as they are queued" };
    let baseline = comparison.against.as_ref().map_or(recorded, |old| &old.file);
    let mut lines = vec![match comparison.changed {
        0 if report.uncertain > 0 => {
            format!("Against {baseline}, none of the {} certain ones changed.", comparison.compared)
        }
        0 => format!("Against {baseline}, nothing changes."),
        changed => format!(
            "Against {baseline}, {changed} of {} changed ({:.1} node-hours).",
            comparison.compared, comparison.changed_node_hours
        ),
    }];
    if comparison.changed_queue_only > 0 {
        lines.push(format!("For {} of them, only the queue differs.", comparison.changed_queue_only));
    }
    if comparison.same_revision > 0 {
        let (made, reproduced) =
            (comparison.same_revision, comparison.same_revision - comparison.not_reproduced);
        lines.push(format!(
            "This revision made {made} of the decisions, and reproduces {reproduced} exactly."
        ));
    }
    if comparison.compared + report.uncertain < report.jobs {
        let uncompared = count(report.jobs - report.uncertain - comparison.compared, "job");
        lines.push(format!("Not compared: {uncompared} from accounting or a trace; see --against."));
    }
    lines
}

/// A section for each of the largest groups, which together hold `jobs`.
fn groups<'g>(groups: impl Iterator<Item = &'g Group>, jobs: u64) -> Vec<Vec<String>> {
    let shown: Vec<_> = groups.take(GROUPS).collect();
    let rest = jobs - shown.iter().map(|group| group.jobs).sum::<u64>();
    let rest = (rest > 0).then(|| vec![format!("For the other {}, see --csv.", count(rest, "job"))]);
    shown.into_iter().map(group).chain(rest).collect()
}

fn group(group: &Group) -> Vec<String> {
    let example = &group.example;
    let job = if example.job_id.is_empty() { String::new() } else { format!("job {}, ", example.job_id) };
    let caveat =
        "(no command gives this result: it may need --cluster, earlier jobs, or what no line can ask for)";
    let lines = [
        Some(format!("{} {} ({:.1} node-hours)", count(group.jobs, "job"), group.title, group.node_hours)),
        ranking(&group.users).map(|users| format!("  users:    {users}")),
        ranking(&group.accounts).map(|accounts| format!("  accounts: {accounts}")),
        Some(format!("  example:  {job}{}:{}", example.file, example.line)),
        (!example.detail.is_empty()).then(|| format!("            {}", example.detail)),
        Some(format!("            {}", if example.is_exact { &example.command } else { caveat })),
    ];
    lines.into_iter().flatten().collect()
}

fn ranking(ranking: &Ranking) -> Option<String> {
    let at_least = if ranking.is_exact { "" } else { "at least " };
    let mut names: Vec<_> = ranking
        .top
        .iter()
        .take(NAMES)
        .map(|count| format!("{} ({at_least}{})", count.name, count.jobs))
        .collect();
    let others = ranking.distinct - names.len() as u64;
    names.extend((others > 0).then(|| format!("and {at_least}{others} more")));
    (!names.is_empty()).then(|| names.join(", "))
}

fn requests(report: &Report) -> Vec<String> {
    let sources = [
        (report.requests.journal, "from a journal"),
        (report.requests.note, "from jobweir's note"),
        (report.requests.submit_line, "from SubmitLine"),
        (report.requests.reconstructed, "only reconstructed from the job as it ran"),
    ];
    let sources: Vec<_> = sources
        .iter()
        .filter(|(jobs, _)| *jobs > 0)
        .map(|(jobs, source)| format!("{jobs} {source}"))
        .collect();
    let unknown = report.unknown_fields.join(", ");
    let lines = [
        (!sources.is_empty()).then(|| format!("Requests: {}.", sources.join(", "))),
        (!unknown.is_empty())
            .then(|| format!("Read by a policy, but missing from some or all of the history: {unknown}.")),
        (report.repeated > 0)
            .then(|| format!("Passed over: {} that repeated a job.", count(report.repeated, "row"))),
        (report.lost > 0)
            .then(|| format!("The controller could not journal {}.", count(report.lost, "decision"))),
    ];
    lines.into_iter().flatten().collect()
}

fn unreadable(report: &Report) -> Vec<String> {
    if report.unreadable == 0 {
        return Vec::new();
    }
    let mut lines = vec![format!("{} could not be read:", count(report.unreadable, "row"))];
    for row in report.unreadable_rows.iter().take(ROWS) {
        lines.push(format!("  {}:{}: {}", row.file, row.line, row.why));
        lines.extend((!row.text.is_empty()).then(|| format!("    {}", row.text)));
    }
    let rest = report.unreadable.saturating_sub(ROWS as u64);
    lines.extend((rest > 0).then(|| format!("  and {rest} more")));
    lines
}
