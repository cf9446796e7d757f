//! Finds the files that `federation` names and that are not there. The controller opens none of them.

use std::path::Path;

use jobweir_policy::ir::Ir;
use jobweir_policy::{Diagnostic, Severity};

use crate::federation;

pub(super) fn missing_files(ir: &Ir, policy: &Path) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (cluster, sibling) in federation::named_by(ir, policy).into_iter().zip(&ir.federation) {
        for path in [cluster.policy].into_iter().chain(cluster.facts).filter(|path| !path.exists()) {
            let message = format!("cluster `{}` has no file `{}`", cluster.name, path.display());
            let help = "`route` and `diff` need it; a path starts from the file that holds it".to_owned();
            found.push(ir.sources.diagnostic(Severity::Warning, sibling.span, message, Some(help)));
        }
    }
    found
}
