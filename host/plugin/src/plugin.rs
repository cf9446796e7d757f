//! Judges one call: gathers the input, decides, and carries the decision out.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt as _;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jobweir_engine::journal::{Journal, Mode};
use jobweir_engine::settings::Settings;
use jobweir_engine::status::{self, Files, Status};
use jobweir_engine::supervision::supervised;
use jobweir_policy::printable::escaped_as_json;
use jobweir_policy::script::ScriptState;
use jobweir_policy::syntax::dates;
use jobweir_policy::{Decision, Field, Input, Job, Policy, Text};

use crate::active_policy::ActivePolicy;
use crate::budget::{Budget, Debts, FREE_TIME, Overrun};
use crate::cipher::NoteCipher;
use crate::counts::{Counts, NotYet, Sorter, Turn};
use crate::decision_cache::{DecisionCache, Earlier};
use crate::edits::Edits;
use crate::facts::Facts;
use crate::identity::{PendingLookups, identify};
use crate::judged_call::{JudgedCall, QueuedCall, SharingJobs};
use crate::loader::Loader;
use crate::log::Log;
use crate::logins::{Logins, Lookup};
use crate::new_ids::{AwaitedId, NewIds};
use crate::reply::{Reply, Unjudged, check_lengths};
use crate::request::Request;
use crate::slurm::{Call, Host, Level, RawJob, library_path};
use crate::throttle;
use crate::{components, encoding, name_service, script};

const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Plugin {
    pub host: Arc<Host>,
    pub log: Log,
    pub status: Status,
    loader: Arc<Loader>,
    facts: Facts,
    logins: Arc<Logins>,
    journal: Option<Journal>,
    new_ids: Arc<NewIds>,
    debts: Debts,
    counts: Counts,
    decisions: DecisionCache,
    cipher: Option<NoteCipher>,
}

impl Plugin {
    pub fn start(host: Arc<Host>) -> io::Result<Self> {
        let writer = Arc::clone(&host);
        let log = Log::start(move |level, line| writer.log(level, line))?;
        host.release.warning().iter().for_each(|warning| log.line(Level::Error, warning));
        let log_error = log.error_sink();
        let look_up = move |uid| {
            name_service::look_up(uid)
                .inspect_err(|error| log_error(&format!("cannot look up uid {uid}: {error}")))
        };
        let settings = Settings::new(&host.parameters, host.log_path.as_deref());
        settings.mistakes.iter().for_each(|mistake| log.line(Level::Error, mistake));

        library_path().into_iter().for_each(jobweir_engine::installation::installed_with);

        let policy = settings
            .policy
            .map_or(host.policy_path.clone(), |path| host.policy_path.with_file_name("").join(path));
        let status = Status::new(&policy, host.mode_at_start);
        // A backup controller shares StateSaveLocation, and may have other files as its policy.
        let folder = host.state_path.join("jobweir").join(status.snapshot().host);
        // A failure is reported later, by whatever tries to write there.
        let _ = DirBuilder::new().recursive(true).mode(0o755).create(&folder);
        let logins = Arc::new(Logins::start(Some(folder.join("logins.json")), look_up)?);
        let cipher = NoteCipher::in_folder(&host.state_path.join("jobweir")).inspect_err(|error| {
            let effect = "updates cannot see text from jobs' scripts and environments";
            log.line(
                Level::Error,
                &format!("cannot use jobweir/note.key in StateSaveLocation, so {effect}: {error}"),
            );
        });
        let mut files = Files::in_folder(&folder);
        files.prometheus = settings.metrics.unwrap_or(files.prometheus);
        status.publish(files, log.error_sink())?;

        let start_journal = |path| Journal::start(path, status.clone(), log.error_sink());
        Ok(Self {
            journal: settings.journal.map(start_journal).transpose()?,
            loader: Loader::start(&policy, host.cluster(), &folder, log.clone(), status.clone())?,
            facts: Facts::new(host.cluster_name.clone(), host.release),
            new_ids: Arc::new(NewIds::in_controller(Arc::clone(&host))),
            debts: Debts::default(),
            counts: Counts::start(host.state_path.join("jobweir/recent.json"), log.error_sink())?,
            decisions: DecisionCache::default(),
            cipher: cipher.ok(),
            host,
            log,
            status,
            logins,
        })
    }

    /// Gives what is queued for the journal and the log a moment to be written.
    pub fn flush(&self) {
        self.journal.iter().for_each(|journal| _ = journal.flush(FLUSH_TIMEOUT));
        self.log.flush();
        self.logins.save();
        self.counts.save();
    }

    pub fn judge(&self, call: Call<'_>, began: Instant) -> Reply {
        self.loader.set_mode(call.mode());
        if call.is_first() {
            Request::begin();
        }
        // Read before `in_force`, so that a load that ends in between is not taken for one that failed.
        let loading = self.loader.is_starting();
        let Some(active) = self.loader.in_force() else {
            return if loading { Reply::Loading } else { Reply::NoPolicy };
        };
        if let Some(tasks) =
            throttle::before(&call, active.revision.policy()).filter(|_| call.mode() == Mode::Enforce)
        {
            call.restore_throttle(tasks);
        }
        let debtor = (!call.actor_is_admin()).then(|| call.actor());
        let budget = match Budget::open(&self.debts, debtor, call.origin(), call.is_first()) {
            Ok(budget) => Rc::new(budget),
            Err(overrun) => return self.stop(&call, overrun),
        };
        let is_later = !call.is_first();
        let reply = self.judge_within(call, &active, &budget, began);
        if is_later || began.elapsed() > FREE_TIME {
            let _ = budget.charge();
        }
        reply
    }

    fn judge_within(
        &self,
        call: Call<'_>,
        active: &Arc<ActivePolicy>,
        budget: &Rc<Budget>,
        began: Instant,
    ) -> Reply {
        let request = call.request();
        if let Err(unjudged) = check_lengths(&request, call.job_id().is_some()) {
            return self.decline(&call, unjudged);
        }
        let (mut input, lookups) = self.input(&call, &request, active, began);
        let is_a_script = active.revision.policy().script().is_some();
        if !is_a_script && input.record.as_ref().is_some_and(|record| record.note.is_none()) {
            self.status.count_missing_note();
        }
        if call.is_one_of_several() && call.is_first() {
            self.decisions.begin();
        }
        let (job_id, mode, revision) = (call.job_id(), call.mode(), active.revision.digest());
        // The turn lasts until the call is queued, so that the journal has the calls in the order that the scripts had.
        let mut scripts = active.scripts();
        let sorter = || Sorter::new(active, &self.logins, self.cipher.as_ref(), call.owner(), &input);
        let mut counts = active.counts.then(|| self.counts.turn(&call, sorter(), &input));
        if let Some(Err(not_yet)) = counts.as_mut().map(|counts| counts.prepare(&call, &mut input)) {
            return self.decline(&call, not_yet.into());
        }
        let join = || self.decisions.join(&call, &input, revision, scripts.as_deref());
        let is_repeated = match call.is_one_of_several().then(join) {
            Some(Earlier::Shared(judged)) => return self.enforce(call, active, &judged),
            earlier => matches!(earlier, Some(Earlier::Alike)),
        };
        let mut script_state = None;
        let decide = || {
            let hash =
                |scripts: &mut Option<&mut ScriptState>| scripts.as_mut().filter(|_| is_repeated)?.hash();
            let mut scripts = scripts.as_deref_mut();
            let before = hash(&mut scripts);
            let decision =
                self.decide(&call, active, &mut input, &lookups, scripts.as_deref_mut(), counts.as_mut());
            script_state = before.filter(|_| hash(&mut scripts) == before);
            decision
        };
        let decision = match self.supervise(&call, active, budget, decide) {
            Err(overrun) => return self.stop(&call, overrun),
            Ok(Ok(decision)) => Some(decision),
            // No client retries in observe mode, so the journal's thread decides once the lookup ends.
            Ok(Err(Lacking::Login(_))) if mode == Mode::Observe => None,
            Ok(Err(Lacking::Login(uid))) => return self.decline(&call, self.missing_login(uid)),
            Ok(Err(Lacking::Counts(not_yet))) => return self.decline(&call, not_yet.into()),
        };
        if let Some((mut counts, decision)) = counts.zip(decision.as_ref()).filter(|_| mode == Mode::Enforce)
        {
            counts.accept(&call, &input, decision);
        }
        let (revision, others) = (revision.into(), SharingJobs::new(call.is_one_of_several()));
        let is_passed_on = mode == Mode::Observe || decision.as_ref().is_some_and(Decision::is_accepted);
        let new_id =
            (job_id.is_none() && is_passed_on && self.journal.is_some()).then(|| AwaitedId::of(&call));
        let array_job_id = call.array_id();
        let judged = Arc::new(JudgedCall {
            input,
            decision,
            revision,
            job_id,
            array_job_id,
            new_id,
            mode,
            others,
            script_state,
        });
        self.new_ids.expect(&judged);
        if call.is_one_of_several() {
            self.decisions.offer(&judged);
        }
        let estimated_bytes = judged.estimated_bytes();
        budget.take_journal_space(estimated_bytes);
        let reply = self.enforce(call, active, &judged);
        let (active, logins, log) = (Arc::clone(active), Arc::clone(&self.logins), self.log.clone());
        let new_ids = Arc::clone(&self.new_ids);
        self.record(QueuedCall {
            judged,
            estimated_bytes,
            lookups,
            active,
            logins,
            new_ids,
            log,
            since: began,
        });
        reply
    }

    /// Stops the policy's guests when the request's time is up, and tells the status how they did.
    fn supervise(
        &self,
        call: &Call<'_>,
        active: &ActivePolicy,
        budget: &Rc<Budget>,
        decide: impl FnOnce() -> Result<Decision, Lacking>,
    ) -> Result<Result<Decision, Lacking>, Overrun> {
        if !active.has_guests {
            return Ok(decide());
        }
        // The budget's last answer. There is none if no guest has run.
        let answer = Rc::new(Cell::new(None));
        let (budget, own) = (Rc::clone(budget), Rc::clone(&answer));
        let supervisor = move || {
            let answer = budget.charge();
            own.set(Some(answer));
            answer.map_err(|_| "was stopped".to_owned())
        };
        let decision = supervised(Rc::new(supervisor), decide);
        if let (Some(()), Ok(decision)) = (answer.get().transpose()?, &decision) {
            let is_fault = decision.refusal.as_ref().is_some_and(|refusal| refusal.is_fault);
            let failure =
                decision.messages.first().filter(|_| is_fault).and_then(|message| message.lines().next());
            self.status
                .record_guest_result(call.event(), failure.or(decision.skipped.first().map(String::as_str)));
        }
        Ok(decision)
    }

    /// Queues a call for the journal's thread, which also logs it. Without a journal, logs it here.
    fn record(&self, call: QueuedCall) {
        let Some(journal) = &self.journal else { return call.judged.log(&self.log, 0) };
        if !journal.record(call) {
            self.log.count_dropped();
        }
    }

    fn decide(
        &self,
        call: &Call<'_>,
        active: &ActivePolicy,
        input: &mut Input,
        lookups: &PendingLookups,
        scripts: Option<&mut ScriptState>,
        mut counts: Option<&mut Turn<'_>>,
    ) -> Result<Decision, Lacking> {
        let policy = active.revision.policy();
        let needs_answer = |reads: &dyn Fn(Field) -> bool| {
            lookups.needed_for(reads).map_or(Ok(()), |uid| Err(Lacking::Login(uid)))
        };
        // No rule sees a hold. Rules see a release only if the policy itself holds jobs.
        let is_hold =
            input.record.is_some() && input.request.iter().map(|(field, _)| field).eq([Field::Hold]);
        let is_seen = !is_hold || active.holds && input.request.get(Field::Hold) == Some(&false.into());
        let mut in_turn = |input: &mut Input, scripts: Option<&mut ScriptState>| {
            let is_component = input.record.is_none() && input.request.get(Field::LaterComponent).is_some();
            let decide = |input: &mut Input| {
                let counted =
                    counts.as_mut().map(|counts| counts.decide(call, input, call.mode() == Mode::Enforce));
                Ok(match (counted.transpose().map_err(Lacking::Counts)?, scripts) {
                    (_, Some(scripts)) => script::decide(call, policy, input, scripts),
                    (Some(decision), None) => decision,
                    (None, None) => jobweir_policy::decide(policy, input),
                })
            };
            if is_component { components::decide(policy, input, decide) } else { decide(input) }
        };
        if let Some(scripts) = scripts {
            // A script's run cannot be taken back, so all that the policy may read must be known first.
            let is_seen = is_seen || policy.script().is_none();
            let answer = needs_answer(&|field| is_seen && active.reads(field));
            // An observed call is decided later, when the controller cannot be asked. So scripts that start afresh ask now.
            if answer.is_err() && call.mode() == Mode::Observe {
                script::decide(call, policy, input, &mut ScriptState::default());
                input.members.calls.clear();
            }
            return answer.and_then(|()| in_turn(input, Some(scripts)));
        }
        needs_answer(&|field| is_seen && field != Field::Groups && active.reads(field))?;
        let decision = in_turn(input, None)?;
        needs_answer(&|field| decision.reads_groups && field == Field::Groups).map(|()| decision)
    }

    fn enforce(&self, call: Call<'_>, active: &ActivePolicy, judged: &JudgedCall) -> Reply {
        let Some(decision) = &judged.decision else { return Reply::Undecided };
        if let Some(refusal) = &decision.refusal {
            self.status.count_refusal(refusal.by.as_deref().unwrap_or_default(), refusal.is_fault);
        }
        self.answer(call, active.revision.policy(), &judged.input, decision);
        Reply::of(decision)
    }

    fn answer(&self, mut call: Call<'_>, policy: &Policy, input: &Input, decision: &Decision) {
        if call.mode() == Mode::Observe {
            return;
        }
        if let Some(effects) = decision.script.as_ref().filter(|_| policy.script().is_some()) {
            return script::enforce(call, effects);
        }
        // A message may quote a job's text, and the terminal may be an administrator's.
        for line in decision.messages.iter().flat_map(|message| message.lines()) {
            call.tell(escaped_as_json(line));
        }
        if decision.is_accepted() {
            decision.script.iter().for_each(|effects| call.write_members(&effects.writes));
            Edits::new(&call, input, decision, self.cipher.as_ref()).commit(call, &decision.changed);
        }
    }

    /// Ends a request that is past its budget. Holds still pass, so that a whole array can always be stopped.
    fn stop(&self, call: &Call<'_>, overrun: Overrun) -> Reply {
        let (is_update, request) = (call.job_id().is_some(), call.request());
        let hold = Job::new().with(Field::Hold, true);
        if is_update && encoding::fields(&request, false) == hold {
            return Reply::Undecided;
        }
        self.decline(call, Unjudged::of(overrun, is_update))
    }

    fn decline(&self, call: &Call<'_>, Unjudged { reply, message }: Unjudged) -> Reply {
        self.log.lines(Level::Info, &format!("call by uid {} not judged: {message}", call.actor()));
        message.lines().for_each(|line| call.tell(line));
        reply
    }

    /// Gathers all that any policy could read, since the journal may be replayed under another. The expensive parts
    /// (the script, the environment and accounting's limits) are left out unless this policy reads them.
    fn input(
        &self,
        call: &Call<'_>,
        request: &RawJob<'_>,
        active: &ActivePolicy,
        now: Instant,
    ) -> (Input, PendingLookups) {
        let facts = self.facts.read(call, call.owner(), active.limits, now);
        let (policy, mut input) = (active.revision.policy(), facts.blank.clone());
        let lookups = identify(call, active, &self.logins, &mut input);
        input.request = encoding::fields(request, active.batch_script);
        encoding::drop_note(&mut input.request);
        if let Some(record) = call.record() {
            let before = throttle::before(call, policy);
            let record =
                input.record.insert(encoding::record(&record, active, self.cipher.as_ref(), call.started()));
            before.into_iter().for_each(|tasks| record.job.set(Field::ArrayThrottle, tasks));
        } else {
            encoding::add_command(&mut input.request, request);
            if active.buffers {
                encoding::add_buffers(&mut input.request, request);
                policy.settle_buffers(&mut input.request);
            }
            if active.environment {
                input.environment = variables(call, policy.variables());
                input.spank = spank_options(call, policy);
            }
        }

        facts.fill_in_owner(call, call.owner(), &mut input.user_facts);
        if input.record.is_none() && policy.ir().has_prechecks {
            input.user_facts.job_limits = call.job_limits(&facts.associations(call.owner()));
            let partitions =
                input.user_facts.job_limits.iter_mut().filter_map(|limit| limit.partition.as_mut());
            partitions.for_each(|name| *name = facts.blank.cluster.partition_meant(name));
        }
        input.now = status::now();
        if active.reads(Field::Weekday) || active.reads(Field::TimeOfDay) {
            input.utc_offset = Some(dates::offset(input.now, &policy.ir().settings.time_zone));
        }
        (input, lookups)
    }

    fn missing_login(&self, uid: u32) -> Unjudged {
        match self.logins.get(uid) {
            Lookup::Unknown => Unjudged {
                reply: Reply::Invalid("ESLURM_USER_ID_MISSING"),
                message: format!("the controller knows no user with uid {uid}"),
            },
            Lookup::Pending | Lookup::Known(_) => Unjudged {
                reply: Reply::Retry,
                message: format!("the job policy is looking up uid {uid}; try again"),
            },
        }
    }
}

/// What a decision must wait for.
enum Lacking {
    /// The name service's answer about this user.
    Login(u32),
    Counts(NotYet),
}

/// The values that a batch job's environment gives these names. Those that it lacks are empty, so that a replay knows
/// they were looked for.
fn variables(call: &Call<'_>, names: &[Text]) -> BTreeMap<Text, Text> {
    names.iter().map(|name| (name.clone(), value_of(name, call.environment()).unwrap_or_default())).collect()
}

/// The policy's SPANK options. Those not given are empty, so that a replay knows they were looked for.
fn spank_options(call: &Call<'_>, policy: &Policy) -> BTreeMap<Text, Text> {
    let given = policy.ir().spank.iter().map(|option| {
        let sent = value_of(&option.variable, call.spank_environment());
        (option.key.clone(), sent.map(|sent| option.value(&sent)).unwrap_or_default())
    });
    given.collect()
}

/// The value of a `NAME=value` entry. If a name is repeated, the last one wins, as it does in the job.
fn value_of<'e>(name: &str, entries: impl Iterator<Item = &'e [u8]>) -> Option<Text> {
    let values = entries.filter_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="));
    Some(String::from_utf8_lossy(values.last()?).into())
}
