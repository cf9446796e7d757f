//! A snapshot in Prometheus's text format, for node_exporter's textfile collector.

use std::fmt::{self, Display, Formatter};

use super::{Calls, Latency, Snapshot};

pub(super) struct Metrics<'s>(pub &'s Snapshot);

impl Display for Metrics<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.state(f)?;
        self.counts(f)?;
        histogram(f, &self.0.latency)
    }
}

impl Metrics<'_> {
    fn state(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Snapshot {
            jobweir, mode, revision, load_error, store_error, from_store, started, written, ..
        } = self.0;
        let digest = revision.as_deref().unwrap_or_default();
        family(f, "info", "gauge", "The library's version, the mode and the revision in force.")?;
        writeln!(f, "jobweir_info{{version=\"{jobweir}\",mode=\"{mode}\",revision=\"{digest}\"}} 1")?;
        for (name, help, value) in [
            ("policy_in_force", "Whether a revision is in force.", revision.is_some().into()),
            ("policy_from_store", "Whether it is the stored last good revision.", (*from_store).into()),
            ("last_load_failed", "Whether the last load of the policy failed.", load_error.is_some().into()),
            (
                "store_failed",
                "Whether the last good revision could not be kept.",
                store_error.is_some().into(),
            ),
            ("start_time_seconds", "When the plugin started.", *started),
            ("status_time_seconds", "When this file was written.", *written),
        ] {
            family(f, name, "gauge", help)?;
            writeln!(f, "jobweir_{name} {value}")?;
        }
        family(f, "finding", "gauge", "Whether `jobweir status` finds this wrong.")?;
        for (name, finding) in self.0.checks() {
            writeln!(f, "jobweir_finding{{name=\"{name}\"}} {}", u8::from(finding.is_some()))?;
        }
        Ok(())
    }

    fn counts(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Snapshot { loads, submit, update, journal, .. } = self.0;
        family(f, "loads_total", "counter", "Loads of the policy.")?;
        writeln!(f, "jobweir_loads_total{{result=\"succeeded\"}} {}", loads.succeeded)?;
        writeln!(f, "jobweir_loads_total{{result=\"failed\"}} {}", loads.failed)?;
        family(f, "calls_total", "counter", "Submissions and updates.")?;
        for (event, Calls { accept, reject, fault, unjudged }) in [("submit", submit), ("update", update)] {
            let counts = [("accept", accept), ("reject", reject), ("fault", fault), ("unjudged", unjudged)];
            for (verdict, count) in counts {
                writeln!(f, "jobweir_calls_total{{event=\"{event}\",verdict=\"{verdict}\"}} {count}")?;
            }
        }
        family(f, "refusals_total", "counter", "Refusals, by the rule or queue behind them.")?;
        for (rule, counts) in &self.0.by_rule {
            let rule = rule.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
            for (verdict, count) in [("reject", counts.reject), ("fault", counts.fault)] {
                writeln!(f, "jobweir_refusals_total{{rule=\"{rule}\",verdict=\"{verdict}\"}} {count}")?;
            }
        }
        family(f, "updates_without_note_total", "counter", "Updates to jobs that had no note.")?;
        writeln!(f, "jobweir_updates_without_note_total {}", self.0.updates_without_note)?;
        if let Some(journal) = journal {
            family(f, "journal_lines_total", "counter", "Decisions given to the journal.")?;
            writeln!(f, "jobweir_journal_lines_total{{result=\"written\"}} {}", journal.written)?;
            writeln!(f, "jobweir_journal_lines_total{{result=\"dropped\"}} {}", journal.dropped)?;
        }
        Ok(())
    }
}

fn histogram(f: &mut Formatter<'_>, latency: &Latency) -> fmt::Result {
    let seconds = |microseconds: u64| microseconds as f64 / 1e6;
    family(f, "call_duration_seconds", "histogram", "The time that jobweir took over a call.")?;
    for (bound, calls) in &latency.buckets {
        writeln!(f, "jobweir_call_duration_seconds_bucket{{le=\"{}\"}} {calls}", seconds(*bound))?;
    }
    writeln!(f, "jobweir_call_duration_seconds_bucket{{le=\"+Inf\"}} {}", latency.count)?;
    writeln!(f, "jobweir_call_duration_seconds_sum {}", seconds(latency.sum_us))?;
    writeln!(f, "jobweir_call_duration_seconds_count {}", latency.count)
}

fn family(f: &mut Formatter<'_>, name: &str, kind: &str, help: &str) -> fmt::Result {
    writeln!(f, "# HELP jobweir_{name} {help}\n# TYPE jobweir_{name} {kind}")
}
