//! `jobweir check`: loads the policy and its extensions, lints, and compares names with the cluster.

use std::io::Write;

use anyhow::Result;
use jobweir_engine::{LoadError, Revision};
use jobweir_explain::count;
use jobweir_policy::ir::Stage;
use jobweir_policy::printable::escaped;
use jobweir_policy::script::Script;
use jobweir_policy::{Diagnostics, Severity};
use serde_json::json;

use super::Exit;
use crate::site::{Format, SiteOptions};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    site: SiteOptions,
    /// Count warnings as findings too
    #[arg(long)]
    deny_warnings: bool,
}

pub fn run(options: Options) -> Result<Exit> {
    let (path, facts) = (options.site.policy_path()?, options.site.facts()?);
    let (findings, revision) = match Revision::load_on(&path, &facts) {
        Ok(revision) => {
            let (findings, note) = jobweir_check::lint(revision.policy(), &path, &facts)?;
            note.inspect(|note| anstream::eprintln!("note: {note}"));
            (findings, Some(revision))
        }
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
        for file in revision.iter().flat_map(|it| &it.policy().ir().scripts).flat_map(|it| granted(&**it)) {
            writeln!(out, "the script may open {}", escaped(file))?;
        }
        writeln!(out, "{}: {}", path.display(), summary(revision.as_ref(), &findings))?;
    }
    Ok(Exit::finding_if(!is_valid || (options.deny_warnings && !findings.is_empty())))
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
