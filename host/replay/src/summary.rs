//! Adds up the tallies into a report. They arrive in the order of the history, whichever thread made them, so
//! the report is always the same.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jobweir_policy::Text;
use jobweir_policy::ir::Stage;

use crate::Setup;
use crate::call::{Sample, hours};
use crate::example::example;
use crate::groups::Groups;
use crate::outcome::{CallOutcome, Cause, End, Refuser};
use crate::policy_inputs::PolicyInputs;
use crate::report::{self, CauseKind, Comparison, Count, FileSummary, Flow, Place, Report, UnreadableRow};
use crate::source::{MissingFields, Source};
use crate::tally::{MAX_UNREADABLE, OutcomeCounts, Tally};
use crate::timeline::Buckets;

const MAX_CAUSES: usize = 1000;

pub(crate) struct Summary<'s> {
    setup: &'s Setup<'s>,
    inputs: &'s PolicyInputs,
    /// These two hold the plain counts. The rest of them is filled in at the end.
    report: Report,
    comparison: Comparison,
    node_seconds: u64,
    changed_node_seconds: u64,
    by_place: BTreeMap<Place, u64>,
    flows: BTreeMap<(Place, Place), Flow>,
    refusals: Groups<Refuser>,
    causes: Groups<Cause>,
    doubts: Groups<(Vec<Text>, bool, String)>,
    buckets: Buckets,
    acted: BTreeSet<usize>,
    /// One for each of the report's files.
    caveats: Vec<Caveats>,
    unknown_fields: BTreeSet<String>,
}

/// The reasons why the results for one file may be inexact.
#[derive(Default)]
struct Caveats {
    missing: MissingFields,
    notices: Vec<String>,
    has_job_without_note: bool,
    has_node_hours: bool,
    /// Whether it has jobs that were read before, or only their scripts.
    has_repeats: bool,
}

impl<'s> Summary<'s> {
    pub fn new(setup: &'s Setup<'s>, inputs: &'s PolicyInputs) -> Self {
        Self {
            setup,
            inputs,
            report: Report { version: report::VERSION, policy: setup.policy.name(), ..Report::default() },
            comparison: Comparison { against: setup.against.map(|old| old.name()), ..Comparison::default() },
            node_seconds: 0,
            changed_node_seconds: 0,
            by_place: BTreeMap::new(),
            flows: BTreeMap::new(),
            // The policy's own size bounds these.
            refusals: Groups::new(usize::MAX),
            causes: Groups::new(MAX_CAUSES),
            doubts: Groups::new(MAX_CAUSES),
            buckets: Buckets::default(),
            acted: BTreeSet::new(),
            caveats: Vec::new(),
            unknown_fields: BTreeSet::new(),
        }
    }

    /// Returns the index by which tallies name the file.
    pub fn add_file(&mut self, name: &str, source: &Source<'_>) -> usize {
        self.caveats.push(Caveats::default());
        self.report.files.push(FileSummary {
            name: name.into(),
            format: source.format(),
            jobs: 0,
            unreadable: 0,
        });
        self.report.files.len() - 1
    }

    /// Only a file that has been read to its end has shown all its headers, and whether it is whole.
    pub fn end_file(&mut self, file: usize, source: &Source<'_>) {
        self.caveats[file].missing = source.missing(self.setup, self.inputs);
        self.caveats[file].notices = source.notices().to_vec();
        self.caveats[file].has_repeats |= source.has_stored();
    }

    pub fn add(&mut self, file: usize, tally: Tally) {
        for (outcome, counts) in &tally.outcomes {
            self.add_counts(file, outcome, counts);
        }
        self.refusals.limit_names();
        self.causes.limit_names();
        self.doubts.limit_names();
        self.buckets.merge(tally.buckets);
        self.acted.extend(tally.acted);
        self.unknown_fields.extend(tally.unknown_fields);
        self.caveats[file].has_job_without_note |=
            tally.requests.reconstructed + tally.requests.submit_line > 0;
        self.comparison.same_revision += tally.same_revision;

        let report = &mut self.report;
        report.updates += tally.updates;
        report.repeated += tally.repeated;
        self.caveats[file].has_repeats |= tally.repeated > 0;
        report.lost = report.lost.saturating_add(tally.lost);
        report.requests.journal += tally.requests.journal;
        report.requests.note += tally.requests.note;
        report.requests.submit_line += tally.requests.submit_line;
        report.requests.reconstructed += tally.requests.reconstructed;
        report.unreadable += tally.unreadable;
        report.files[file].unreadable += tally.unreadable;
        for row in tally.unreadable_rows.into_iter().take(MAX_UNREADABLE - report.unreadable_rows.len()) {
            report.unreadable_rows.push(UnreadableRow { file: report.files[file].name.clone(), ..row });
        }
    }

    fn add_counts(&mut self, file: usize, outcome: &CallOutcome, counts: &OutcomeCounts) {
        self.report.files[file].jobs += counts.jobs;
        self.caveats[file].has_node_hours |= counts.node_seconds > 0;
        self.node_seconds = self.node_seconds.saturating_add(counts.node_seconds);

        let name = &self.report.files[file].name;
        let to_example = |sample: &Sample| example(name, sample, outcome, self.setup, self.inputs);
        if !outcome.missing.is_empty() {
            self.report.uncertain += counts.jobs;
            let doubt = (outcome.missing.clone(), outcome.is_a_finding(), outcome.doubt());
            return self.doubts.add(&doubt, counts, to_example);
        }
        *self.by_place.entry(outcome.end.place()).or_default() += counts.jobs;
        if let End::Refused(refuser) = &outcome.end {
            self.refusals.add(refuser, counts, to_example);
        }
        let Some(before) = &outcome.before else { return };
        let (from, to) = (before.place(), outcome.end.place());
        let flow =
            self.flows.entry((from.clone(), to.clone())).or_insert(Flow { from, to, jobs: 0, changed: 0 });
        flow.jobs += counts.jobs;
        self.comparison.compared += counts.jobs;
        let Some(cause) = &outcome.cause else { return };
        flow.changed += counts.jobs;
        self.comparison.changed += counts.jobs;
        self.changed_node_seconds = self.changed_node_seconds.saturating_add(counts.node_seconds);
        match cause.kind() {
            CauseKind::Queue => self.comparison.changed_queue_only += counts.jobs,
            CauseKind::NotReproduced => self.comparison.not_reproduced += counts.jobs,
            _ => {}
        }
        self.causes.add(cause, counts, to_example);
    }

    fn add_caveats(&mut self) {
        for (file, mut caveats) in self.report.files.iter().zip(self.caveats.drain(..)) {
            if file.jobs > 0 {
                self.unknown_fields.extend(caveats.missing.always);
            } else if file.unreadable == 0 && !caveats.has_repeats {
                // A failed sacct leaves an empty file, for which "nothing changes" would mislead.
                caveats.notices.push("it holds no jobs".to_owned());
            }
            if caveats.has_job_without_note && !caveats.has_node_hours {
                caveats.notices.push("it gives no node-hours, which need NNodes and Elapsed".to_owned());
            }
            if caveats.has_job_without_note {
                self.unknown_fields.extend(caveats.missing.without_note);
            }
            self.report
                .notices
                .extend(caveats.notices.iter().map(|notice| format!("{}: {notice}", file.name)));
        }
    }

    pub fn report(mut self) -> Report {
        self.add_caveats();
        let ir = self.setup.policy.policy.ir();
        let jobs_in = |place| self.by_place.get(&place).copied().unwrap_or(0);
        let (certain, rejected) = (self.by_place.values().sum::<u64>(), jobs_in(Place::Refused));
        let queue = |name: String| Count { jobs: jobs_in(Place::Queue(name.clone())), name };
        let mut queues: Vec<_> =
            ir.rules[ir.stage(Stage::Queue)].iter().map(|rule| queue(rule.label.to_string())).collect();
        // An update that the policy leaves alone stays in the queue that its note names, which may be gone.
        for place in self.by_place.keys() {
            if let Place::Queue(name) = place
                && ir.rules[ir.stage(Stage::Queue)].iter().all(|rule| rule.label != *name)
            {
                queues.push(queue(name.clone()));
            }
        }
        let unused = ir
            .rules
            .iter()
            .enumerate()
            .filter(|(index, rule)| !self.acted.contains(index) && !rule.is_implied);
        let refusals = self.refusals.ranked(|refuser| format!("refused {}", refuser.title()));
        let mut flows = Vec::from_iter(self.flows.into_values());
        flows.sort_by_key(|flow| Reverse(flow.jobs));
        let has_baseline = self.comparison.against.is_some() || self.comparison.compared > 0;
        let comparison = Comparison {
            changed_node_hours: hours(self.changed_node_seconds),
            changed_otherwise: self.causes.left_out,
            causes: (self.causes.ranked(Cause::title))
                .map(|(cause, group)| report::Cause { kind: cause.kind(), group })
                .collect(),
            flows,
            ..self.comparison
        };
        Report {
            jobs: certain + self.report.uncertain,
            doubts: (self.doubts.ranked(|(.., title)| title.clone()))
                .map(|((missing, is_likely_finding, _), group)| report::Doubt {
                    missing: missing.iter().map(Text::to_string).collect(),
                    is_likely_finding,
                    group,
                })
                .collect(),
            accepted: certain - rejected,
            rejected,
            node_hours: hours(self.node_seconds),
            queues,
            no_queue: jobs_in(Place::NoQueue),
            refusals: refusals.map(|(_, group)| group).collect(),
            unused_rules: unused.map(|(_, rule)| rule.title()).collect(),
            unknown_fields: self.unknown_fields.into_iter().collect(),
            comparison: has_baseline.then_some(comparison),
            timeline: self.buckets.timeline(),
            ..self.report
        }
    }
}
