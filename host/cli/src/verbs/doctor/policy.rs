//! Loads the policy as the plugin does, and tells a file that cannot be read from one that has mistakes.

use std::io;
use std::path::Path;

use jobweir_engine::ClusterFacts;
use jobweir_engine::reload::Trial;

use super::access::word;
use super::report::Check;

/// Gives the revision's digest, if it loads.
pub fn examine(check: &mut Check<'_>, policy: &Path, cluster: ClusterFacts) -> Option<String> {
    let (Trial { loaded, paths }, shown) = (Trial::of(policy, cluster), policy.display());
    if let Err(error) = &loaded {
        // A script's paths are only guesses at what it opens, so an unreadable one need not be why it failed.
        if error.contains(&io::Error::from_raw_os_error(libc::EACCES).to_string()) {
            for path in &paths {
                check.can_read(path);
            }
        }
        if policy.try_exists().is_ok_and(|exists| !exists) {
            check.error(
                format!("there is no `{shown}`"),
                "put the policy there, or name it with `jobweir_policy=` in SlurmctldParameters; `jobweir init` writes one",
            );
        } else if !check.has_errors() {
            check.error(
                format!("`{shown}` does not load\n{}", error.trim_end()),
                format!("fix that, and run `jobweir check --policy {}`", word(policy)),
            );
        }
    }
    for path in paths.iter().filter(|path| path.exists()) {
        check.trusts(path);
    }
    let digest = loaded.ok()?.digest().to_owned();
    check.otherwise(format!("`{shown}` loads, as revision {digest:.12}"));
    Some(digest)
}
