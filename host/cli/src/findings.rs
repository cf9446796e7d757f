//! What `prove` and `diff` share: their options, their witnesses as commands and as tests, and their exit status.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jobweir_policy::{ClusterFacts, Policy};
use jobweir_prove::{Finding, Outcome, Witness};
use jobweir_scenario::{Call, command_line};
use serde_json::{Value as Json, json};

use crate::verbs::Exit;

/// The first line of a file of tests that may be written again.
const GENERATED: &str = "# Written by jobweir. Each test expects what the policy did then.";

#[derive(clap::Args)]
pub struct ProofOptions {
    /// How long one question may take before its answer is `unknown`
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    time_limit: u64,
    /// Save the witnesses of what is refuted as a file of tests
    #[arg(long, value_name = "FILE")]
    save_tests: Option<PathBuf>,
}

/// A progress bar on standard error, which is drawn only on a terminal. It goes on ticking through a long question.
pub fn progress_bar(template: &str) -> Result<ProgressBar> {
    let bar = ProgressBar::no_length().with_style(ProgressStyle::with_template(template)?);
    bar.enable_steady_tick(Duration::from_millis(200));
    Ok(bar.with_finish(ProgressFinish::AndClear))
}

impl ProofOptions {
    pub fn with(&self, facts: Arc<ClusterFacts>) -> jobweir_prove::Options {
        jobweir_prove::Options {
            facts,
            time_limit: Duration::from_secs(self.time_limit),
            deadline: None,
            now: jiff::Timestamp::now().as_second(),
        }
    }

    pub fn save(&self, findings: &[Finding], tests: &Tests<'_>) -> Result<()> {
        let refuted = findings.iter().filter(|finding| finding.outcome == Outcome::Refuted);
        let cases: Vec<_> =
            refuted.filter_map(|finding| Some((finding.detail.clone()?, finding.witness.clone()?))).collect();
        match &self.save_tests {
            Some(path) if !cases.is_empty() => tests.save(path, &cases),
            Some(path) => {
                let path = path.display();
                anstream::eprintln!("note: there is no witness to save, so `{path}` was not written");
                Ok(())
            }
            None => Ok(()),
        }
    }
}

/// A waived property is reported, but does not change the exit status.
pub fn exit_status(findings: &[Finding]) -> Exit {
    match findings.iter().filter(|finding| finding.waived.is_none()).map(|finding| finding.outcome).max() {
        Some(Outcome::Refuted) => Exit::Finding,
        Some(Outcome::Unknown) => Exit::Undecided,
        _ => Exit::Success,
    }
}

/// Writes witnesses as tests of a policy.
pub struct Tests<'t> {
    pub policy: &'t Policy,
    pub facts: &'t Arc<ClusterFacts>,
    pub cluster: Option<&'t Path>,
}

impl Tests<'_> {
    pub fn save(&self, path: &Path, cases: &[(String, Witness)]) -> Result<()> {
        let is_ours = match fs::read(path) {
            Ok(present) => present.starts_with(GENERATED.as_bytes()),
            Err(error) => error.kind() == io::ErrorKind::NotFound,
        };
        ensure!(is_ours, "`{}` exists and was not written by jobweir; name another file", path.display());
        let mut text = format!("{GENERATED}\nversion: 1\n");
        if let Some(cluster) = self.cluster {
            let folder = std::path::absolute(path)?.parent().map(fs::canonicalize).transpose();
            let folder =
                folder.with_context(|| format!("cannot write `{}`", path.display()))?.unwrap_or_default();
            let from_there = pathdiff::diff_paths(fs::canonicalize(cluster)?, folder)
                .unwrap_or_else(|| cluster.to_owned());
            writeln!(text, "cluster: {}", json!(from_there.to_string_lossy()))?;
        }
        text.push_str("tests:\n");
        for (name, witness) in cases {
            self.write_test(&mut text, name, witness)?;
        }
        fs::write(path, text).with_context(|| format!("cannot write `{}`", path.display()))?;
        anstream::eprintln!("wrote {} to {}", jobweir_explain::count(cases.len(), "test"), path.display());
        Ok(())
    }

    /// Values are written as JSON, which YAML reads as it is.
    fn write_test(&self, text: &mut String, name: &str, witness: &Witness) -> Result<()> {
        let played = witness.play(self.policy, self.facts).context("a witness could not be played again")?;
        let mut expected = played.steps.iter().flat_map(|step| step.calls.first()).map(expectation);
        writeln!(text, "  - Name: {}\n    User: {}", json!(name), json!(witness.user))?;
        witness.now.map_or(Ok(()), |now| writeln!(text, "    Now: {now}"))?;
        witness.host.iter().try_for_each(|host| writeln!(text, "    Host: {}", json!(host)))?;
        if !witness.counts.is_empty() {
            writeln!(text, "    Counts: {}", json!(witness.counts))?;
        }
        let is_declared = |key: &String| self.policy.ir().spank.iter().any(|option| option.key == key);
        if !witness.spank_options.iter().all(is_declared) {
            writeln!(text, "    SpankOptions: {}", json!(witness.spank_options))?;
        }
        writeln!(text, "    Submit: {}", json!(command_line(&witness.submit)))?;
        writeln!(text, "    Expect: {}", expected.next().unwrap_or_default())?;
        for (index, (update, expected)) in witness.updates.iter().zip(expected).enumerate() {
            let heading = if index == 0 { "    Updates:\n" } else { "" };
            writeln!(text, "{heading}      - Update: {}", json!(update))?;
            witness.actor.iter().try_for_each(|actor| writeln!(text, "        Actor: {}", json!(actor)))?;
            writeln!(text, "        Expect: {expected}")?;
        }
        Ok(())
    }
}

fn expectation(call: &Call) -> Json {
    let decision = &call.decision;
    match &decision.refusal {
        Some(refusal) => refusal.by.as_ref().map_or(json!({"Refused": true}), |by| json!({"RefusedBy": by})),
        None => {
            let changed = decision.changes.iter().map(|change| {
                let value = change.to.as_ref().map(|value| change.field.kind().to_json(value));
                (change.field.name().to_owned(), value.into())
            });
            json!({"Queue": decision.queue, "Job": serde_json::Map::from_iter(changed), "Warned": !decision.messages.is_empty()})
        }
    }
}
