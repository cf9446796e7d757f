//! Checks a policy before it goes into force: the lints of `jobweir check`, and the runner of `jobweir test`.

mod lints;
mod runner;

use jobweir_policy::printable::escaped;
use jobweir_policy::syntax::dates;
use jobweir_prove::Witness;
use jobweir_scenario::command_line;

pub use self::lints::lint;
pub use self::runner::{Results, Suite};

/// A witness as the commands to type.
pub fn witness_commands(witness: &Witness) -> Vec<String> {
    let time = witness
        .now
        .map(|now| format!(", at {}", dates::show(now, &jiff::tz::TimeZone::UTC)))
        .unwrap_or_default();
    let host = witness.host.as_ref().map(|host| format!(", on {host}")).unwrap_or_default();
    let others =
        String::from_iter(witness.counts.iter().map(|(name, jobs)| format!(", with {jobs} in {name}")));
    let submission = format!("{}  # as {}{time}{host}{others}", command_line(&witness.submit), witness.user);
    let by = witness.actor.as_ref().map(|actor| format!("  # as {actor}")).unwrap_or_default();
    let updates = witness.updates.iter().map(|update| {
        let words = shlex::split(update).unwrap_or_default();
        format!("scontrol update job=$ID {}{by}", command_line(&words))
    });
    [submission].into_iter().chain(updates).map(|command| escaped(&command)).collect()
}
