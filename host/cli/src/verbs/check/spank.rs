//! Finds SPANK options that are named like one of Slurm's own, which Slurm's commands prefer.

use jobweir_clients::commands_with_option;
use jobweir_policy::{Severity, spank};

use super::Lint;

impl Lint<'_> {
    /// It is no error, since a later Slurm may take the name of an option that a working policy declares.
    pub(super) fn spank_options_of_slurms_own(&mut self) {
        let release = self.facts.release.unwrap_or_default();
        for option in &self.ir.spank {
            let commands = commands_with_option(&option.name, release).join(", ");
            if !commands.is_empty() {
                let message =
                    format!("`--{}` is an option of Slurm {release} itself ({commands})", option.name);
                let help = format!(
                    "there Slurm ignores the plugin's, so `{}` is never set",
                    spank::field(&option.name)
                );
                self.report(Severity::Warning, option.span, message, Some(help));
            }
        }
    }
}
