//! Judges batches on one thread.

use std::mem;

use jobweir_engine::journal::{self, DecisionLine, Item};
use jobweir_history::{self as history, PastJob, Recovery};
use jobweir_policy::{Field, Input, Job, Text, UNLIMITED, spank};
use rustc_hash::FxHashMap;

use crate::cache::OutcomeCache;
use crate::call::{PastCall, Recorded};
use crate::comparison::Decisions;
use crate::outcome::CallOutcome;
use crate::policy_inputs::PolicyInputs;
use crate::source::Batch;
use crate::tally::Tally;
use crate::{Setup, listing};

/// For how many users an input is kept ready.
const MAX_USERS: usize = 8192;

pub(crate) struct Worker<'w> {
    judge: Judge<'w>,
    /// Each user's submission with their facts in it, so that a row need only put in its request.
    by_user: FxHashMap<Text, Input>,
}

struct Judge<'w> {
    setup: &'w Setup<'w>,
    inputs: &'w PolicyInputs,
    /// Looked up once, since every row asks.
    reads_uid: bool,
    reads_groups: bool,
    is_listing: bool,
    cache: &'w OutcomeCache,
    key: Vec<u8>,
    has_acted: Vec<bool>,
    file: String,
    tally: Tally,
}

impl<'w> Worker<'w> {
    pub fn new(
        setup: &'w Setup<'w>,
        inputs: &'w PolicyInputs,
        cache: &'w OutcomeCache,
        is_listing: bool,
    ) -> Self {
        let judge = Judge {
            setup,
            inputs,
            reads_uid: inputs.reads(Field::Uid),
            reads_groups: inputs.reads(Field::Groups),
            is_listing,
            cache,
            key: Vec::new(),
            has_acted: vec![false; setup.policy.policy.ir().rules.len()],
            file: String::new(),
            tally: Tally::default(),
        };
        Self { judge, by_user: FxHashMap::default() }
    }

    pub fn tally(&mut self, file: String, batch: Batch) -> Tally {
        self.judge.file = file;
        match batch {
            Batch::Journal(batch) => self.journal(&batch),
            Batch::Accounting(batch) => self.accounting(batch),
            Batch::Damage(damage) => {
                self.judge.tally.count_unreadable(damage.line, &damage.text, &damage.why)
            }
        }
        mem::take(&mut self.judge.tally)
    }

    fn journal(&mut self, batch: &journal::Batch) {
        for (line, item) in batch.items() {
            match item {
                Item::Decision(entry) => self.judge.entry(line, &entry),
                Item::Lost(lost) => self.judge.tally.lost = self.judge.tally.lost.saturating_add(lost),
                Item::Unreadable { text, why } => self.judge.tally.count_unreadable(line, &text, &why),
            }
        }
    }

    fn accounting(&mut self, batch: history::Batch) {
        batch.parse(|record| match record {
            Ok(job) => match self.by_user.get_mut(job.user) {
                Some(input) => self.judge.past_job(job, input),
                None => {
                    if self.by_user.len() == MAX_USERS {
                        self.by_user.clear();
                    }
                    let input = Input::submission(Job::new(), job.user, self.judge.setup.cluster.clone());
                    let input = self.by_user.entry(job.user.into()).or_insert(input);
                    self.judge.past_job(job, input);
                }
            },
            Err(row) => self.judge.tally.count_unreadable(row.line, &row.text, &row.why),
        });
    }
}

impl Judge<'_> {
    fn past_job(&mut self, job: PastJob<'_>, input: &mut Input) {
        let requests = &mut self.tally.requests;
        *match job.recovery {
            Recovery::Note => &mut requests.note,
            Recovery::SubmitLine => &mut requests.submit_line,
            Recovery::Columns => &mut requests.reconstructed,
        } += 1;
        self.fill_in_unknown_user(&job, input);
        input.now = job.submitted.unwrap_or_default();
        if self.inputs.has_script {
            let time = jiff::Timestamp::from_second(input.now).unwrap_or_default();
            input.members.set_utc_offset(self.setup.time_zone.to_offset(time).seconds());
        }
        if !self.inputs.spank.is_empty() {
            input.spank.clone_from(job.spank);
        }
        mem::swap(&mut input.request, job.request);
        self.decide_cached(&PastCall {
            input,
            recorded: None,
            line: job.line,
            job_id: job.id,
            job_name: job.name,
            account: job.account,
            submitted: job.submitted,
            node_seconds: job.nodes.saturating_mul(job.elapsed),
        });
        mem::swap(&mut input.request, job.request);
    }

    /// Of a user whom the cluster's facts leave out, the row may still give the id and one group.
    fn fill_in_unknown_user(&mut self, job: &PastJob<'_>, input: &mut Input) {
        let Self { reads_uid, reads_groups, .. } = *self;
        if !(reads_uid || reads_groups) || input.cluster.users.contains_key(job.user) {
            return;
        }
        if reads_uid {
            input.user_facts.uid = job.uid.or((job.user == "root").then_some(0)).map(Into::into);
        }
        if reads_groups {
            input.user_facts.groups.clear();
            input.user_facts.groups.extend((!job.group.is_empty()).then(|| job.group.into()));
            self.tally.count_unknown(Field::Groups.name());
        }
    }

    fn decide_cached(&mut self, call: &PastCall<'_>) {
        self.inputs.write_key(call.input, &mut self.key);
        // A job for the CSV file is decided again, since its message may quote what the key leaves out.
        let count_unless_listed = |outcome: &CallOutcome| {
            let is_listed = self.is_listing && listing::reason(outcome).is_some();
            (!is_listed).then(|| self.tally.count(call, outcome))
        };
        if self.cache.get(&self.key, count_unless_listed).flatten().is_some() {
            return;
        }
        let (outcome, saw_clock) = self.decide_and_count(call);
        if !outcome.has_fault() && !saw_clock {
            self.cache.insert(&self.key, outcome);
        }
    }

    fn entry(&mut self, line: u64, entry: &DecisionLine) {
        let (input, job) = (&entry.input, &entry.decision.job);
        self.tally.requests.journal += 1;
        if entry.revision != self.setup.policy.revision || self.setup.against.is_some() {
            self.count_left_out(input);
        }
        let account = job.text(Field::Account).or(input.user_facts.default_account.as_ref());
        // The job has yet to run, so this is the most that it could use. An update is no further job.
        let minutes =
            job.number(Field::TimeLimit).filter(|limit| *limit != UNLIMITED && input.record.is_none());
        let [nodes, minutes] =
            [job.number(Field::Nodes).unwrap_or(1), minutes.unwrap_or(0)].map(i64::unsigned_abs);
        self.decide_and_count(&PastCall {
            input,
            recorded: Some(Recorded { decision: &entry.decision, revision: &entry.revision }),
            line,
            job_id: &entry.job_id.map(|id| id.to_string()).unwrap_or_default(),
            job_name: job.text(Field::Name).map_or("", Text::as_str),
            account: account.map_or("", Text::as_str),
            submitted: Some(input.now),
            node_seconds: nodes.saturating_mul(minutes).saturating_mul(60),
        });
    }

    /// A journal holds scripts, variables, groups and limits only as far as the revision in force read them.
    fn count_left_out(&mut self, input: &Input) {
        if self.reads_groups && input.user_facts.groups.is_empty() {
            self.tally.count_unknown(Field::Groups.name());
        }
        let association = input.user_facts.associations.first();
        if self.inputs.reads_limits && association.is_some_and(|facts| facts.qos.is_none()) {
            self.tally.count_unknown(crate::policy_inputs::LIMITS);
        }
        for option in self.inputs.spank.iter().filter(|_| input.record.is_none()) {
            if !input.spank.contains_key(&option.key) {
                self.tally.count_unknown(&spank::field(&option.name));
            }
        }
        if self.inputs.reads_buffers
            && input.record.is_none()
            && input.request.get(Field::BurstBuffer).is_none()
        {
            self.tally.count_unknown(Field::BurstBuffer.name());
        }
        if input.record.is_some() || input.request.get(Field::Interactive) == Some(&true.into()) {
            return;
        }
        if self.inputs.reads(Field::Script) && input.request.get(Field::Script).is_none() {
            self.tally.count_unknown(Field::Script.name());
        }
        for name in self.inputs.variables.iter().filter(|name| !input.environment.contains_key(name.as_str()))
        {
            self.tally.count_unknown(&format!("Env[{name}]"));
        }
    }

    /// Decides a call, and counts it. Also says whether a script read the clock.
    fn decide_and_count(&mut self, call: &PastCall<'_>) -> (CallOutcome, bool) {
        let decisions = Decisions::of(call, self.setup);
        let outcome = decisions.outcome();
        self.tally.count(call, &outcome);
        self.tally.same_revision += u64::from(decisions.is_same_revision);
        for &rule in &decisions.now.acted {
            if !mem::replace(&mut self.has_acted[rule], true) {
                self.tally.acted.push(rule);
            }
        }
        if self.is_listing
            && let Some(reason) = listing::reason(&outcome)
        {
            self.tally.listing += &listing::row(&self.file, call, &outcome, &reason, &decisions.detail());
        }
        (outcome, decisions.saw_clock)
    }
}
