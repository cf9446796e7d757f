//! Finds the likely mistakes in a policy that loads.

mod limits;
mod names;
mod proofs;
mod unseen;
mod updates;

use std::io;
use std::path::Path;
use std::sync::Arc;

use jobweir_engine::ages;
use jobweir_policy::ir::Ir;
use jobweir_policy::yaml::Span;
use jobweir_policy::{ClusterFacts, Diagnostic, Diagnostics, Policy, Severity};

struct Lint<'l> {
    ir: &'l Ir,
    facts: &'l Arc<ClusterFacts>,
    /// The present, in Unix seconds.
    now: i64,
    found: Vec<Diagnostic>,
}

impl Lint<'_> {
    fn report(&mut self, severity: Severity, span: Span, message: String, help: Option<String>) {
        self.found.push(self.ir.sources.diagnostic(severity, span, message, help));
    }

    fn warn(&mut self, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.report(Severity::Warning, span, message.into(), Some(help.into()));
    }

    fn expired_exceptions(&mut self) {
        let (ir, now) = (self.ir, self.now);
        for (index, exception) in ir.exceptions.iter().enumerate() {
            if exception.until.is_some_and(|until| until <= now) {
                let help = format!("remove it, or move its `Until`: {}", ir.describe_exception(index));
                self.warn(exception.span, "this exception has expired", help);
            }
        }
    }

    fn overdue_files(&mut self, policy: &Policy, folder: &Path) {
        for line in ages::overdue(policy, folder, self.now, ages::written) {
            self.warn(Span::start(), line, "see that whatever writes it still runs");
        }
    }

    /// The controller opens none of the files that `federation` names, so the policy loads without them.
    fn missing_federation_files(&mut self, folder: &Path) {
        for cluster in &self.ir.federation {
            let paths = [&cluster.policy].into_iter().chain(&cluster.facts).map(|file| folder.join(&**file));
            for path in paths.filter(|path| !path.exists()) {
                let message = format!("cluster `{}` has no file `{}`", cluster.name, path.display());
                let help = "`route` and `diff` need it; a path starts from the file that holds it";
                self.warn(cluster.span, message, help);
            }
        }
    }
}

/// Lints the policy that was loaded from `path`. Returns the findings, and a note if some proofs ran out of time.
pub fn lint(
    policy: &Policy,
    path: &Path,
    facts: &Arc<ClusterFacts>,
) -> io::Result<(Diagnostics, Option<String>)> {
    let mut lint = Lint {
        ir: policy.ir(),
        facts,
        now: jobweir_engine::status::now(),
        found: policy.warnings().iter().cloned().collect(),
    };
    if let Err(failure) = jobweir_engine::plain_jobs::try_on(policy, facts) {
        lint.report(Severity::Error, Span::start(), failure, None);
    }
    if policy.script().is_some() {
        return Ok((lint.found.into_iter().collect(), None));
    }
    if let Err(mistakes) = jobweir_accounting::declared(policy) {
        lint.found.extend(mistakes.iter().cloned());
    }
    lint.missing_federation_files(path.parent().unwrap_or(Path::new("")));
    lint.expired_exceptions();
    lint.overdue_files(policy, path.parent().unwrap_or(Path::new("")));
    lint.unknown_names();
    lint.qos_mismatches();
    lint.limits_above_the_qos();
    lint.bounds_on_one_memory_option();
    lint.writes_denied_on_update();
    lint.magnetic_reservations();
    lint.requeues();
    lint.shadowed_spank_options();
    let note = (!lint.quick_proofs(policy)?).then(|| {
        format!(
            "only `jobweir prove` has the time to show that every queue and rule can act, without ties{}",
            if policy.ir().declarations.qos.is_some() { ", and writes only declared QOS" } else { "" }
        )
    });
    Ok((lint.found.into_iter().collect(), note))
}
