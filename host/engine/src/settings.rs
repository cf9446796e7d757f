//! Where the plugin keeps its files, as slurm.conf says.

use std::path::{Path, PathBuf};

/// The words that the adapter reads for itself, at each call.
const SWITCHES: [&str; 2] = ["jobweir_observe", "jobweir_accept_unjudged"];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// The policy instead of policy.yaml. A relative path starts beside slurm.conf.
    pub policy: Option<PathBuf>,
    pub journal: Option<PathBuf>,
    /// Where the Prometheus file goes instead of the state folder.
    pub metrics: Option<PathBuf>,
    /// Whether decisions are only recorded.
    pub observes: bool,
    /// A sentence for each word that was meant for jobweir and is ignored.
    pub mistakes: Vec<String>,
}

impl Settings {
    /// Reads `SlurmctldParameters`. The journal is beside slurmctld's log, if that is a file.
    pub fn new(parameters: &str, log: Option<&Path>) -> Self {
        let mut settings =
            Self { journal: log.map(|log| log.with_file_name("jobweir.jsonl")), ..Self::default() };
        for word in parameters.split(',').map(str::trim) {
            if let Err(reason) = settings.apply(word) {
                settings.mistakes.push(format!("`{word}` in SlurmctldParameters is ignored: {reason}"));
            }
        }
        settings
    }

    fn apply(&mut self, word: &str) -> Result<(), &'static str> {
        let (key, value) = word.split_once('=').map_or((word, None), |(key, value)| (key, Some(value)));
        let path = || value.filter(|path| path.starts_with('/')).ok_or("it needs `=` and an absolute path");
        match key.to_ascii_lowercase().as_str() {
            "jobweir_journal" if value.is_some_and(|value| value.eq_ignore_ascii_case("none")) => {
                self.journal = None;
            }
            "jobweir_journal" => self.journal = Some(path()?.into()),
            "jobweir_policy" => {
                self.policy =
                    Some(value.filter(|path| !path.is_empty()).ok_or("it needs `=` and a file")?.into());
            }
            "jobweir_metrics" => self.metrics = Some(path()?.into()),
            key if SWITCHES.contains(&key) && value.is_some() => return Err("it takes no value"),
            "jobweir_observe" => self.observes = true,
            key if SWITCHES.contains(&key) || !key.starts_with("jobweir") => {}
            _ => {
                return Err("jobweir knows jobweir_observe, jobweir_accept_unjudged, jobweir_policy, \
                            jobweir_journal and jobweir_metrics");
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_word_is_obeyed_or_reported() {
        const BESIDE_LOG: Option<&str> = Some("/log/jobweir.jsonl");
        let cases = [
            ("", BESIDE_LOG, None, 0),
            ("enable_configless,JobWeir_Observe,x=1", BESIDE_LOG, None, 0),
            ("Jobweir_Journal=/A/b=c,jobweir_metrics=/m.prom", Some("/A/b=c"), Some("/m.prom"), 0),
            ("jobweir_journal=None", None, None, 0),
            ("jobweir_journal=here,jobweir_metrics", BESIDE_LOG, None, 2),
            ("jobweir_policy=job_submit.lua,jobweir_policy=", BESIDE_LOG, None, 1),
            ("jobweir-observe,jobweir_observe=no", BESIDE_LOG, None, 2),
        ];
        for (parameters, journal, metrics, mistakes) in cases {
            let found = Settings::new(parameters, Some(Path::new("/log/slurmctld.log")));
            assert_eq!(
                (found.journal, found.metrics, found.mistakes.len()),
                (journal.map(PathBuf::from), metrics.map(PathBuf::from), mistakes),
                "{parameters}"
            );
        }
        assert_eq!(Settings::new("", None), Settings::default());
    }
}
