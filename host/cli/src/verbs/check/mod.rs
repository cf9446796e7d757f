//! `jobweir check`: loads the policy and its extensions, lints, and compares names with the cluster.

mod limits;
mod names;
mod proofs;
mod siblings;
mod spank;
mod unseen;
mod updates;

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use jobweir_engine::{LoadError, Revision};
use jobweir_policy::ir::{Ir, Stage};
use jobweir_policy::script::Script;
use jobweir_policy::yaml::Span;
use jobweir_policy::{ClusterFacts, Diagnostic, Diagnostics, Severity};
use serde_json::json;

use super::Outcome;
use crate::site::{Format, SiteOptions};
use crate::story::plain;
use crate::words::count;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    site: SiteOptions,
    /// Count warnings as findings too
    #[arg(long)]
    deny_warnings: bool,
}

pub fn run(options: Options) -> Result<Outcome> {
    let (path, facts) = (options.site.policy_path()?, options.site.facts()?);
    let (findings, revision) = match Revision::load_on(&path, &facts) {
        Ok(revision) => (lint(&revision, &path, &facts)?, Some(revision)),
        Err(LoadError::Invalid(mistakes)) => (mistakes, None),
        Err(error) => return Err(error.into()),
    };
    let is_valid = !findings.has_errors();
    let mut out = anstream::stdout().lock();
    if options.site.format == Format::Json {
        let digest = revision.as_ref().map(Revision::digest);
        writeln!(out, "{:#}", json!({"valid": is_valid, "revision": digest, "diagnostics": findings}))?;
    } else {
        if !findings.is_empty() {
            anstream::eprintln!("{}\n", findings.render(true));
        }
        for file in revision.iter().flat_map(|revision| revision.policy().script()).flat_map(granted) {
            writeln!(out, "the script may open {}", plain(file))?;
        }
        writeln!(out, "{}: {}", path.display(), summary(revision.as_ref(), &findings))?;
    }
    Ok(Outcome::finding_if(!is_valid || (options.deny_warnings && !findings.is_empty())))
}

fn granted(script: &dyn Script) -> impl Iterator<Item = &str> {
    script.files().into_iter().filter(|path| *path != script.name())
}

fn summary(revision: Option<&Revision>, findings: &Diagnostics) -> String {
    let found = |severity| findings.iter().filter(|found| found.severity == severity).count();
    let mut parts = Vec::new();
    if let Some(script) = revision.and_then(|revision| revision.policy().script()) {
        parts.push(format!("a Lua script with {}", count(granted(script).count(), "file")));
    } else if let Some(ir) = revision.map(|revision| revision.policy().ir()) {
        let queues = ir.stage(Stage::Queue).len();
        let all = ir.rules.iter().filter(|rule| !rule.is_implied).count();
        parts.extend([count(queues, "queue"), count(all - queues, "rule")]);
    }
    parts.push(count(found(Severity::Error), "error"));
    parts.push(count(found(Severity::Warning), "warning"));
    parts.join(", ")
}

/// What is found in a policy that loads.
struct Lint<'l> {
    ir: &'l Ir,
    facts: &'l ClusterFacts,
    found: Vec<Diagnostic>,
}

impl Lint<'_> {
    fn report(&mut self, severity: Severity, span: Span, message: String, help: Option<String>) {
        self.found.push(self.ir.sources.diagnostic(severity, span, message, help));
    }
}

fn lint(revision: &Revision, path: &Path, facts: &Arc<ClusterFacts>) -> Result<Diagnostics> {
    let policy = revision.policy();
    let mut lint = Lint { ir: policy.ir(), facts, found: policy.warnings().iter().cloned().collect() };
    if let Err(failure) = jobweir_engine::plain_jobs::try_on(policy, facts) {
        lint.report(Severity::Error, Span::start(), failure, None);
    }
    if policy.script().is_some() {
        return Ok(lint.found.into_iter().collect());
    }
    if let Err(mistakes) = jobweir_accounting::declared(policy) {
        lint.found.extend(mistakes.iter().cloned());
    }
    lint.found.extend(siblings::missing_files(policy.ir(), path));
    lint.unknown_names();
    lint.qos_out_of_step();
    lint.limits_above_the_qos();
    lint.bounds_on_one_memory_option();
    lint.writes_denied_on_update();
    lint.magnetic_reservations();
    lint.requeues();
    lint.spank_options_of_slurms_own();
    let (refuted, is_decided) = proofs::quick(policy, facts)?;
    if !is_decided {
        anstream::eprintln!(
            "note: only `jobweir prove` has the time to show that every queue and rule can act, without ties{}",
            if policy.ir().declarations.qos.is_some() { ", and writes only declared QOS" } else { "" }
        );
    }
    Ok(lint.found.into_iter().chain(refuted).collect())
}
