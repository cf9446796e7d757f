//! `jobweir diff`: proves two policies, or two clusters', equivalent, or lists each kind of difference as Markdown.
//! With a Lua script, it searches for differences.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use jobweir_check::witness_commands;
use jobweir_explain::count;
use jobweir_policy::printable::escaped;
use jobweir_prove::{Finding, Outcome, TRIES};
use serde_json::json;

use super::Exit;
use crate::federation::{self, Cluster};
use crate::findings::{self, ProofOptions, Tests};
use crate::site::{self, Format};

/// How many differences there are is not known beforehand, so the progress has no end to show.
const COMPARING: &str = "{spinner} comparing, {elapsed}";

#[derive(clap::Args)]
pub struct Options {
    /// The policy as it is; with --federation, the name of a cluster
    #[arg(required_unless_present = "federation", requires = "new")]
    old: Option<PathBuf>,
    /// The policy as it would be; with --federation, the name of another cluster
    #[arg(required_unless_present = "federation")]
    new: Option<PathBuf>,
    /// Compare the clusters that this policy's `federation` section names: every pair, or the two given
    #[arg(long, value_name = "FILE", conflicts_with = "save_tests")]
    federation: Option<PathBuf>,
    /// The cluster's facts, as `jobweir snapshot` writes them [default: cluster.yaml beside the new policy]
    #[arg(long, value_name = "FILE")]
    cluster: Option<PathBuf>,
    /// The form of the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    proof: ProofOptions,
}

pub fn run(options: Options) -> Result<Exit> {
    let (None, Some(old), Some(new)) = (&options.federation, &options.old, &options.new) else {
        return compare_clusters(&options);
    };
    let cluster = options.cluster.clone().or_else(|| site::facts_beside(new));
    let facts = site::facts(cluster.as_deref())?;
    let (old, new) = (site::load(old, &facts)?, site::load(new, &facts)?);
    let is_a_search = [&old, &new].iter().any(|revision| !revision.policy().ir().scripts.is_empty());
    let bar = findings::progress_bar(COMPARING)?;
    let findings = if is_a_search {
        jobweir_prove::search(old.policy(), new.policy(), &facts)
    } else {
        jobweir_prove::diff(old.policy(), new.policy(), &options.proof.with(facts.clone()))?
    };
    bar.finish_and_clear();
    let caveat = format!(
        "A Lua script rules out a proof, so this is a search among {TRIES} generated jobs and updates, and not a proof."
    );
    let mut out = anstream::stdout().lock();
    match options.format {
        Format::Json if is_a_search => {
            writeln!(out, "{:#}", json!({"results": findings, "searched": TRIES, "caveat": caveat}))?;
        }
        Format::Json => writeln!(out, "{:#}", json!({"results": findings}))?,
        Format::Text => {
            print(&mut out, &findings)?;
            if is_a_search {
                writeln!(
                    out,
                    "{}\n{caveat}",
                    if findings.is_empty() { "No difference was found." } else { "" }
                )?;
            }
        }
    }
    let tests = Tests { policy: new.policy(), facts: &facts, cluster: cluster.as_deref() };
    options.proof.save(&findings, &tests)?;
    Ok(findings::exit_status(&findings))
}

fn compare_clusters(options: &Options) -> Result<Exit> {
    let all = federation::clusters(&site::find_policy(options.federation.as_deref())?)?;
    let named =
        options.old.iter().chain(&options.new).map(|name| federation::find(&all, &name.to_string_lossy()));
    let clusters = if options.old.is_some() { named.collect::<Result<_>>()? } else { Vec::from_iter(&all) };
    ensure!(clusters.len() > 1, "the federation has only one cluster, so there is nothing to compare");
    ensure!(clusters[0].name != clusters[1].name, "`{}` is named twice; name two clusters", clusters[0].name);
    let load = |cluster: &&Cluster| {
        Ok((cluster.name.clone(), site::load_rules_as(&cluster.policy, &cluster.name, "diff")?))
    };
    let policies = clusters.iter().map(load).collect::<Result<Vec<_>>>()?;
    let facts = site::facts(options.cluster.as_deref())?;
    let (mut out, mut found, mut results) = (anstream::stdout().lock(), Vec::new(), Vec::new());
    for (index, (first, old)) in policies.iter().enumerate() {
        for (second, new) in &policies[index + 1..] {
            let bar = findings::progress_bar(COMPARING)?;
            let findings =
                jobweir_prove::diff(old.policy(), new.policy(), &options.proof.with(facts.clone()))?;
            bar.finish_and_clear();
            if options.format == Format::Text {
                let gap = if found.is_empty() { "" } else { "\n" };
                writeln!(out, "{gap}## From `{first}` to `{second}`\n")?;
                print(&mut out, &findings)?;
            }
            for finding in findings {
                let mut result = json!(finding);
                result["clusters"] = json!([first, second]);
                results.push(result);
                found.push(finding);
            }
        }
    }
    if options.format == Format::Json {
        writeln!(out, "{:#}", json!({"results": results}))?;
    }
    Ok(findings::exit_status(&found))
}

fn print(out: &mut impl Write, findings: &[Finding]) -> io::Result<()> {
    let kinds = findings.iter().filter(|finding| finding.witness.is_some()).count();
    if kinds > 0 {
        writeln!(out, "The policies differ in {}.", count(kinds, "way"))?;
    }
    for finding in findings {
        let detail = as_markdown(&escaped(finding.detail.as_deref().unwrap_or_default()));
        match (finding.outcome, &finding.witness) {
            (Outcome::Proved, _) => writeln!(
                out,
                "The policies are equivalent: every job gets the same verdict, queue and fields."
            )?,
            (_, None) if kinds == 0 => {
                writeln!(out, "No difference was found, but none is ruled out: {detail}.")?
            }
            (_, None) => writeln!(out, "\nThe list may be incomplete: {detail}.")?,
            (_, Some(witness)) => {
                writeln!(out, "\n- {detail}\n")?;
                witness_commands(witness).iter().try_for_each(|line| writeln!(out, "      {line}"))?;
            }
        }
    }
    Ok(())
}

/// Keeps the backticks around names as markup. If they do not pair up, or there is other markup, escapes it all.
fn as_markdown(text: &str) -> String {
    let is_markup = |letter: char| "\\`*_<>[]&@#~!|".contains(letter);
    let outside_is_plain = text.split('`').step_by(2).all(|part| !part.contains(is_markup));
    if text.matches('`').count().is_multiple_of(2) && !text.contains("``") && outside_is_plain {
        return text.to_owned();
    }
    text.chars().flat_map(|letter| is_markup(letter).then_some('\\').into_iter().chain([letter])).collect()
}
