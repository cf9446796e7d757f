//! Judges batches on one thread.

use std::hash::BuildHasher;
use std::mem;
use std::sync::Arc;

use jobweir_engine::journal::{self, DecisionLine, Item};
use jobweir_history::{self as history, PastJob, Recovery, SubmitLines};
use jobweir_policy::syntax::array;
use jobweir_policy::{ClusterFacts, Field, FieldSet, Input, Job, Text, Trait, UNLIMITED, spank};
use jobweir_scenario::SOME_DAY;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::cache::OutcomeCache;
use crate::call::{PastCall, Recorded};
use crate::comparison::{Decisions, Scripts};
use crate::counts::{Life, OtherJobs};
use crate::doubts::{Doubts, Trials, Unknown};
use crate::outcome::CallOutcome;
use crate::policy_inputs::PolicyInputs;
use crate::seen::Seen;
use crate::source::Batch;
use crate::tally::Tally;
use crate::{Named, Setup, listing};

/// For how many users an input is kept ready.
const MAX_USERS: usize = 8192;
const MAX_CLUSTERS: usize = 16;

/// What the threads of a replay have in common.
pub(crate) struct Shared<'s> {
    pub setup: &'s Setup<'s>,
    pub inputs: &'s PolicyInputs,
    pub cache: OutcomeCache,
    pub doubts: Doubts,
    pub seen: Seen,
    pub is_listing: bool,
}

pub(crate) struct Worker<'w> {
    judge: Judge<'w>,
    /// Each user's submission with their facts in it, so that a row need only put in its request.
    by_user: FxHashMap<Text, Input>,
    lines: SubmitLines,
}

struct Judge<'w> {
    shared: &'w Shared<'w>,
    inputs: &'w PolicyInputs,
    /// Looked up once, since every row asks.
    reads_uid: bool,
    reads_groups: bool,
    reads_script: bool,
    /// The facts under each name that a row has given.
    clusters: FxHashMap<Text, Arc<ClusterFacts>>,
    scripts: Scripts,
    other_jobs: OtherJobs,
    trials: Trials,
    key: Vec<u8>,
    has_acted: Vec<bool>,
    file: String,
    tally: Tally,
}

impl<'w> Worker<'w> {
    pub fn new(shared: &'w Shared<'w>) -> Self {
        let inputs = shared.inputs;
        let judge = Judge {
            shared,
            inputs,
            reads_uid: inputs.reads(Field::Uid),
            reads_groups: inputs.reads(Field::Groups),
            reads_script: inputs.reads(Field::Script) && !inputs.has_script,
            clusters: FxHashMap::default(),
            scripts: Scripts::default(),
            other_jobs: OtherJobs::default(),
            trials: Trials::default(),
            key: Vec::new(),
            has_acted: vec![false; shared.setup.policy.policy.ir().rules.len()],
            file: String::new(),
            tally: Tally::default(),
        };
        Self { judge, by_user: FxHashMap::default(), lines: SubmitLines::default() }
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
                Item::Lost { decisions, .. } => {
                    self.judge.tally.lost = self.judge.tally.lost.saturating_add(decisions)
                }
                Item::Unreadable { text, why } => self.judge.tally.count_unreadable(line, &text, &why),
            }
        }
    }

    fn accounting(&mut self, batch: history::Batch) {
        batch.parse_with(&mut self.lines, |record| match record {
            Ok(job) if job.queued.as_ref().is_some_and(|queued| queued.has_ended) => {}
            Ok(job) if !self.judge.shared.seen.insert(&job) => self.judge.tally.repeated += 1,
            Ok(job) => match self.by_user.get_mut(job.user) {
                Some(input) => self.judge.past_job(job, input),
                None => {
                    if self.by_user.len() == MAX_USERS {
                        self.by_user.clear();
                    }
                    let input =
                        Input::submission(Job::new(), job.user, self.judge.shared.setup.cluster.clone());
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
        let unknown = Unknown {
            fields: job.unknown,
            has_only_defaults: job.has_all_options,
            estimated: match (&job.queued, job.recovery) {
                (Some(queued), Recovery::Columns | Recovery::SubmitLine) => {
                    queued.estimated.intersection(job.unknown)
                }
                _ => FieldSet::default(),
            },
            members: true,
            environment: job.lacks_environment,
            spank: !job.has_all_options && job.recovery != Recovery::Note,
            groups: self.fill_in_unknown_user(&job, input),
            time: job.submitted.is_none(),
            earlier_calls: false,
        };
        let given = self.shared.setup.cluster.name.as_deref().filter(|_| job.cluster.is_empty());
        if input.cluster.name.as_deref().unwrap_or_default() != given.unwrap_or(job.cluster) {
            input.cluster = self.cluster(job.cluster);
        }
        input.now = job.submitted.unwrap_or(SOME_DAY);
        if !self.inputs.variables.is_empty() {
            let known = |name: &String| {
                let value = job.environment.and_then(|all| all.get(name)).map(String::as_str);
                Some((name.into(), value.or((!job.lacks_environment).then_some(""))?.into()))
            };
            input.environment = self.inputs.variables.iter().filter_map(known).collect();
        }
        self.count_unknown(input, unknown);
        if self.inputs.has_script {
            let time = jiff::Timestamp::from_second(input.now).unwrap_or_default();
            input.members.set_utc_offset(self.shared.setup.time_zone.to_offset(time).seconds());
        }
        if !self.inputs.spank.is_empty() {
            input.spank.clone_from(job.spank);
        }
        if self.inputs.reads_counts {
            // Each task of an array has a row of its own, but for those that still wait.
            input.tasks = job.id.split_once('_').and_then(|(_, indices)| array::tasks(indices));
        }
        mem::swap(&mut input.request, job.request);
        let queued = job.queued.map(|queued| journal::Outcome::of_record(&input.request, &queued.record));
        self.decide_cached(&PastCall {
            input,
            recorded: queued.as_ref().map(|decision| Recorded { decision, revision: None }),
            unknown,
            line: job.line,
            job_id: job.id,
            job_name: job.name,
            account: job.account,
            submitted: job.submitted,
            node_seconds: job.nodes.saturating_mul(job.elapsed),
            life: Life { started: job.started, ended: job.ended },
        });
        mem::swap(&mut input.request, job.request);
    }

    /// Of a user whom the cluster's facts leave out, the row may still give the id and one group. Returns whether the
    /// user may have other groups.
    fn fill_in_unknown_user(&self, job: &PastJob<'_>, input: &mut Input) -> bool {
        let Self { reads_uid, reads_groups, .. } = *self;
        if !(reads_uid || reads_groups) || input.cluster.users.contains_key(job.user) {
            return false;
        }
        if reads_uid {
            input.user_facts.uid = job.uid.or((job.user == "root").then_some(0)).map(Into::into);
        }
        if self.inputs.has_script {
            // A script that counts jobs by uid must tell the users apart.
            input.user_facts.uid.get_or_insert((1 << 20) + (FxBuildHasher.hash_one(job.user) >> 34) as i64);
        }
        if reads_groups {
            input.user_facts.groups.clear();
            input.user_facts.groups.extend((!job.group.is_empty()).then(|| job.group.into()));
        }
        reads_groups
    }

    /// The facts with the name of the row's cluster.
    fn cluster(&mut self, name: &str) -> Arc<ClusterFacts> {
        let given = &self.shared.setup.cluster;
        if name.is_empty() {
            return Arc::clone(given);
        }
        if self.clusters.len() == MAX_CLUSTERS {
            self.clusters.clear();
        }
        let renamed = || {
            let mut facts = ClusterFacts::clone(given);
            facts.name = Some(name.into());
            Arc::new(facts)
        };
        Arc::clone(self.clusters.entry(name.into()).or_insert_with(renamed))
    }

    /// Takes an outcome from the cache if it can. A script's may depend on the jobs before, so only its doubts are kept.
    fn decide_cached(&mut self, call: &PastCall<'_>) {
        let Shared { cache, is_listing, .. } = self.shared;
        self.inputs.write_key(call.input, &mut self.key);
        self.key.extend(FxBuildHasher.hash_one(call.unknown).to_le_bytes());
        if self.inputs.has_script || self.inputs.reads_counts || call.recorded.is_some() {
            self.decide_and_count(call, false);
            return;
        }
        // A job for the CSV file is decided again, since its message may quote what the key leaves out.
        let count_unless_listed = |outcome: &CallOutcome| {
            let is_listed = *is_listing && outcome.is_a_finding();
            (!is_listed).then(|| self.tally.count(call, outcome, || None))
        };
        if cache.get(&self.key, count_unless_listed).flatten().is_some() {
            return;
        }
        let (outcome, reads_clock) = self.decide_and_count(call, false);
        if !outcome.has_fault() && !reads_clock {
            cache.insert(&self.key, outcome);
        }
    }

    fn entry(&mut self, line: u64, entry: &DecisionLine) {
        let (input, job, setup) = (&entry.input, &entry.decision.job, self.shared.setup);
        self.tally.requests.journal += 1;
        let is_own = |named: &Named<'_>| named.revision == entry.revision;
        let mut unknown = Unknown::default();
        if !is_own(&setup.policy) || setup.against.is_some() {
            unknown = self.left_out(input);
        }
        let policies = [setup.policy].into_iter().chain(setup.against).zip(&mut self.scripts);
        for (named, state) in policies.filter(|(named, _)| is_own(named)) {
            unknown.earlier_calls |= !state.follow(&named.policy.ir().scripts, &input.members);
        }
        // The controller ran the scripts afresh for this call.
        let is_apart = is_own(&setup.policy) && input.members.calls.is_empty();
        let account = job.text(Field::Account).or(input.user_facts.default_account.as_ref());
        // The job has yet to run, so this is the most that it could use. An update is no further job.
        let minutes =
            job.number(Field::TimeLimit).filter(|limit| *limit != UNLIMITED && input.record.is_none());
        let [nodes, minutes] =
            [job.number(Field::Nodes).unwrap_or(1), minutes.unwrap_or(0)].map(i64::unsigned_abs);
        self.decide_and_count(
            &PastCall {
                input,
                recorded: Some(Recorded { decision: &entry.decision, revision: Some(&entry.revision) }),
                unknown,
                line,
                job_id: &entry.job_id.or(entry.new_job_id).map(|id| id.to_string()).unwrap_or_default(),
                job_name: job.text(Field::Name).map_or("", Text::as_str),
                account: account.map_or("", Text::as_str),
                submitted: Some(input.now),
                node_seconds: nodes.saturating_mul(minutes).saturating_mul(60),
                life: Life::default(),
            },
            is_apart,
        );
    }

    /// A journal holds scripts, variables, groups and limits only as far as the revision in force read them.
    fn left_out(&mut self, input: &Input) -> Unknown {
        let association = input.user_facts.associations.first();
        if self.inputs.reads_limits && association.is_some_and(|facts| facts.qos.is_none()) {
            self.tally.count_unknown(crate::policy_inputs::LIMITS);
        }
        let is_submission = input.record.is_none();
        for option in
            self.inputs.spank.iter().filter(|it| is_submission && !input.spank.contains_key(&it.key))
        {
            self.tally.count_unknown(&spank::field(&option.name));
        }
        let is_batch = is_submission && input.request.get(Field::Interactive).is_none();
        let mut fields = FieldSet::default();
        fields.put(Field::Script, is_batch && input.request.get(Field::Script).is_none());
        if self.inputs.reads_buffers && is_submission && input.request.get(Field::BurstBuffer).is_none() {
            fields = fields.union(FieldSet::having(Trait::Buffer));
            self.tally.count_unknown(Field::BurstBuffer.name());
        }
        let groups = input.user_facts.groups.is_empty();
        let unknown =
            Unknown { fields, environment: is_batch, spank: is_submission, groups, ..Unknown::default() };
        self.count_unknown(input, unknown);
        unknown
    }

    /// Names what the policies read, and a call lacks.
    fn count_unknown(&mut self, input: &Input, unknown: Unknown) {
        if self.reads_groups && unknown.groups {
            self.tally.count_unknown(Field::Groups.name());
        }
        if self.reads_script && unknown.fields.contains(Field::Script) {
            self.tally.count_unknown(Field::Script.name());
        }
        let is_unknown =
            |name: &&String| unknown.environment && !input.environment.contains_key(name.as_str());
        for name in self.inputs.variables.iter().filter(is_unknown) {
            self.tally.count_unknown(&format!("Env[{name}]"));
        }
    }

    /// Decides a call, and counts it. Also says whether the clock was read.
    fn decide_and_count(&mut self, call: &PastCall<'_>, starts_afresh: bool) -> (CallOutcome, bool) {
        let Shared { setup, doubts, is_listing, cache, .. } = self.shared;
        let counted = self.inputs.reads_counts.then(|| self.other_jobs.count(setup, call.input, call.life));
        let call = &PastCall { input: counted.as_ref().map_or(call.input, |it| &it.input), ..*call };
        let scripts = if starts_afresh { &mut Scripts::default() } else { &mut self.scripts };
        let decisions = Decisions::of(call, setup, scripts, None);
        let mut outcome = decisions.outcome();
        let has_key = self.inputs.has_script && call.recorded.is_none();
        if has_key {
            self.key.extend(FxBuildHasher.hash_one(&outcome).to_le_bytes());
        }
        match has_key.then(|| cache.get(&self.key, |known| known.missing.clone())).flatten() {
            Some(missing) => outcome.missing = missing,
            None => {
                outcome.missing = doubts.missing(call, (&decisions, &outcome), setup, &mut self.trials);
                has_key.then(|| cache.insert(&self.key, outcome.clone()));
            }
        }
        for (entry, input) in counted.iter().flat_map(|counted| counted.extremes()) {
            let name = Text::from(format!("Count[{}]", entry.split('[').next().unwrap_or_default()));
            let other =
                Decisions::of(&PastCall { input: &input, ..*call }, setup, &mut Scripts::default(), None);
            if other.outcome().result() != outcome.result() && !outcome.missing.contains(&name) {
                outcome.missing.push(name);
            }
        }
        self.tally.count(call, &outcome, || Some(decisions.detail()));
        self.tally.same_revision += u64::from(decisions.is_same_revision && outcome.missing.is_empty());
        let made_up =
            decisions.effects().flat_map(|effects| &effects.made_up).filter(|_| !decisions.is_same_revision);
        // The variables have been named.
        made_up
            .filter(|name| !name.contains(".environment."))
            .for_each(|name| self.tally.count_unknown(name));
        for &rule in &decisions.now.acted {
            if !mem::replace(&mut self.has_acted[rule], true) {
                self.tally.acted.push(rule);
            }
        }
        if let Some(reason) = is_listing.then(|| listing::reason(&outcome)).flatten() {
            self.tally.listing += &listing::row(&self.file, call, &outcome, &reason, &decisions.detail());
        }
        (outcome, decisions.reads_clock())
    }
}
