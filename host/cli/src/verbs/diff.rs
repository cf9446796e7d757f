//! `jobweir diff`: proves two policies equivalent, or lists each kind of difference as Markdown.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use jobweir_prove::{Finding, Outcome as Proof};
use serde_json::json;

use super::Outcome;
use crate::findings::{self, ProofOptions, Tests};
use crate::site::{self, Format};
use crate::story::plain;
use crate::words::count;

#[derive(clap::Args)]
pub struct Options {
    /// The policy as it is
    old: PathBuf,
    /// The policy as it would be
    new: PathBuf,
    /// The cluster's facts, as `jobweir snapshot` writes them
    #[arg(long, value_name = "FILE")]
    cluster: Option<PathBuf>,
    /// The form of the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    proof: ProofOptions,
}

pub fn run(options: Options) -> Result<Outcome> {
    let (old, new) = (site::load_rules(&options.old, "diff")?, site::load_rules(&options.new, "diff")?);
    let facts = options.cluster.as_deref().map(site::read_facts).transpose()?.unwrap_or_default();
    let findings = jobweir_prove::diff(old.policy(), new.policy(), &options.proof.with(facts.clone()))?;
    let mut out = anstream::stdout().lock();
    match options.format {
        Format::Json => writeln!(out, "{:#}", json!({"results": findings}))?,
        Format::Text => print(&mut out, &findings)?,
    }
    options.proof.save(
        &findings,
        &Tests { policy: new.policy(), facts: &facts, cluster: options.cluster.as_deref() },
    )?;
    Ok(findings::outcome(&findings))
}

fn print(out: &mut impl Write, findings: &[Finding]) -> io::Result<()> {
    let kinds = findings.iter().filter(|finding| finding.witness.is_some()).count();
    if kinds > 0 {
        writeln!(out, "The policies differ in {}.", count(kinds, "way"))?;
    }
    for finding in findings {
        let detail = as_markdown(&plain(finding.detail.as_deref().unwrap_or_default()));
        match (finding.outcome, &finding.witness) {
            (Proof::Proved, _) => writeln!(
                out,
                "The policies are equivalent: every job gets the same verdict, queue and fields."
            )?,
            (_, None) if kinds == 0 => {
                writeln!(out, "No difference was found, but none is ruled out: {detail}.")?
            }
            (_, None) => writeln!(out, "\nThe list may be incomplete: {detail}.")?,
            (_, Some(witness)) => {
                writeln!(out, "\n- {detail}\n")?;
                findings::commands(witness)
                    .iter()
                    .try_for_each(|command| writeln!(out, "      {command}"))?;
            }
        }
    }
    Ok(())
}

/// Names stand in backticks. If one holds a backtick itself they no longer pair up, so nothing is left as markup.
fn as_markdown(text: &str) -> String {
    let is_markup = |letter: char| "\\`*_<>[]&@#~!|".contains(letter);
    let outside_is_plain = text.split('`').step_by(2).all(|part| !part.contains(is_markup));
    if text.matches('`').count().is_multiple_of(2) && !text.contains("``") && outside_is_plain {
        return text.to_owned();
    }
    text.chars().flat_map(|letter| is_markup(letter).then_some('\\').into_iter().chain([letter])).collect()
}
