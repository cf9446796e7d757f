//! `jobweir prove`: proves a policy's properties for all jobs, or shows commands that refute them.

use std::io::{self, Write};
use std::path::PathBuf;

use anstyle::AnsiColor;
use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use jobweir_explain::{BAD, GOOD};
use jobweir_policy::Field;
use jobweir_policy::ir::Ir;
use jobweir_policy::printable::escaped;
use jobweir_prove::{Finding, Outcome, Property};
use serde_json::json;

use super::Exit;
use crate::findings::{self, ProofOptions, Tests};
use crate::site::{self, Format, SiteOptions};

const THROTTLE: &str = "no proof covers `ArrayTaskThrottle=` beside `AdminComment=`, which Slurm carries out without \
    asking any plugin; the QOS's MaxJobsPerUser bounds running tasks in every case";
const NO_USERS: &str = "the facts list no users, so nobody has a uid or groups";
/// What a proof covers if the cluster's nodes are not known.
const ANY_NODES: &str = "a proof covers any number of nodes, but each gives just what was asked";

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    site: SiteOptions,
    #[command(flatten)]
    proof: ProofOptions,
    /// Prove only this property; may be repeated
    #[arg(long = "property", value_name = "NAME", value_parser = property_names())]
    properties: Vec<Property>,
    /// Also write tests that reach every queue and requirement, on both sides of each bound
    #[arg(long, value_name = "FILE")]
    write_suite: Option<PathBuf>,
}

fn property_names() -> impl TypedValueParser<Value = Property> {
    PossibleValuesParser::new(Property::OF_ONE_POLICY.map(<&str>::from)).try_map(|name| {
        Property::OF_ONE_POLICY.into_iter().find(|it| <&str>::from(*it) == name).ok_or("no such property")
    })
}

pub fn run(options: Options) -> Result<Exit> {
    let (revision, facts) = (site::load_rules(&options.site.policy_path()?, "prove")?, options.site.facts()?);
    let (policy, setting) = (revision.policy(), options.proof.with(facts.clone()));
    let wanted = Property::OF_ONE_POLICY
        .into_iter()
        .filter(|property| options.properties.is_empty() || options.properties.contains(property));
    let bar = findings::progress_bar("{msg:17} {wide_bar} {pos} of {len}, {elapsed}")?;
    let findings =
        jobweir_prove::prove_with_progress(policy, &Vec::from_iter(wanted), &setting, &|progress| {
            bar.set_length(progress.questions as u64);
            bar.set_position(progress.settled as u64);
            bar.set_message(<&str>::from(progress.property));
        })?;
    bar.finish_and_clear();
    let mut out = anstream::stdout().lock();
    let cluster = options.site.cluster();
    let scope = match &cluster {
        None => Some(format!("without --cluster, {ANY_NODES}, and no user has groups or defaults")),
        Some(_) if facts.describes_nodes() || !policy.ir().reads_sizes() => None,
        Some(_) => Some(format!("the facts give no Nodes, so {ANY_NODES}")),
    };
    let lacks_users = cluster.is_some()
        && facts.users.is_empty()
        && (policy.reads(Field::Groups) || policy.reads(Field::Uid));
    let others = [(lacks_users, NO_USERS), (policy.reads(Field::ArrayThrottle), THROTTLE)];
    let others = others.into_iter().filter_map(|(applies, note)| applies.then_some(note));
    let notes = Vec::from_iter(scope.as_deref().into_iter().chain(others));
    match options.site.format {
        Format::Json => {
            let scope = (!notes.is_empty()).then(|| notes.join("; "));
            writeln!(out, "{:#}", json!({"results": findings, "scope": scope}))?;
        }
        Format::Text => {
            print(&mut out, policy.ir(), &findings)?;
            notes.iter().try_for_each(|note| writeln!(out, "note: {note}"))?;
        }
    }
    let tests = Tests { policy, facts: &facts, cluster: cluster.as_deref() };
    options.proof.save(&findings, &tests)?;
    if let Some(path) = &options.write_suite {
        let suite = jobweir_prove::suite(policy, &setting)?;
        suite.missed.iter().for_each(|aim| super::note(&format!("no job was found for {aim}")));
        tests.save(path, &suite.cases)?;
    }
    Ok(findings::exit_status(&findings))
}

fn print(out: &mut impl Write, ir: &Ir, findings: &[Finding]) -> io::Result<()> {
    for alike in findings.chunk_by(|a, b| a.property == b.property) {
        let is_summed_up = |finding: &&Finding| {
            finding.property == Property::Reachable && finding.outcome == Outcome::Proved
        };
        let reached = alike.iter().filter(is_summed_up).count();
        if reached > 0 {
            writeln!(out, "{GOOD}proved {GOOD:#}  reachable: {reached} of {} queues and rules", alike.len())?;
        }
        alike.iter().filter(|it| !is_summed_up(it)).try_for_each(|it| print_one(out, ir, it))?;
    }
    Ok(())
}

fn print_one(out: &mut impl Write, ir: &Ir, finding: &Finding) -> io::Result<()> {
    let (style, outcome) = match finding.outcome {
        Outcome::Proved => (GOOD, "proved "),
        Outcome::Refuted => (BAD, "refuted"),
        Outcome::Unknown => (AnsiColor::Yellow.on_default().bold(), "unknown"),
    };
    let subject =
        finding.subject.as_ref().map(|subject| format!(": {}", escaped(subject))).unwrap_or_default();
    let is_open = finding.outcome != Outcome::Proved;
    let place = finding.span.filter(|_| is_open).map(|span| format!(" ({})", ir.sources.place(span)));
    let property = <&str>::from(finding.property);
    writeln!(out, "{style}{outcome}{style:#}  {property}{subject}{}", place.unwrap_or_default())?;
    let waiver = finding.waived.as_ref().filter(|_| is_open).map(|reason| format!("waived: {reason}"));
    let commands =
        finding.witness.iter().flat_map(jobweir_check::witness_commands).map(|line| format!("  {line}"));
    let openings = finding.opened_by.iter().flat_map(|opening| {
        let verb = if opening.witness.is_some() { "opens" } else { "may open" };
        let commands =
            opening.witness.iter().flat_map(jobweir_check::witness_commands).map(|line| format!("  {line}"));
        [format!("but this {verb} it: {}", opening.exception)].into_iter().chain(commands)
    });
    let mut lines = finding.detail.iter().cloned().chain(commands).chain(openings).chain(waiver);
    lines.try_for_each(|line| writeln!(out, "         {}", escaped(line.trim_end())))
}
