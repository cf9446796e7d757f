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
use jobweir_policy::{Decision, Field, Input, Job, Policy, Record, Text, decide_watching_groups};

use crate::budget::{Budget, Debts, FREE_TIME, Overrun};
use crate::case::{Case, Others, Queued};
use crate::edits::Edits;
use crate::facts::Facts;
use crate::identity::{Gaps, identify};
use crate::loader::Loader;
use crate::log::Log;
use crate::logins::{Answer, Logins};
use crate::needs::Needs;
use crate::seal::Seal;
use crate::sharing::Sharing;
use crate::slurm::{Call, Delivered, Host, Level, library_path};
use crate::verdict::{Obstacle, Verdict, check_lengths};
use crate::{components, name_service, script, spelling};

const FLUSH_PATIENCE: Duration = Duration::from_secs(2);

pub struct Plugin {
    pub host: Arc<Host>,
    pub log: Log,
    pub status: Status,
    loader: Arc<Loader>,
    facts: Facts,
    logins: Arc<Logins>,
    journal: Option<Journal>,
    debts: Debts,
    sharing: Sharing,
    seal: Option<Seal>,
}

impl Plugin {
    pub fn start(host: Arc<Host>) -> io::Result<Self> {
        let writer = Arc::clone(&host);
        let log = Log::start(move |level, line| writer.log(level, line))?;
        host.release.warning().iter().for_each(|warning| log.line(Level::Error, warning));
        let complain = log.complaints();
        let look_up = move |uid| {
            name_service::look_up(uid)
                .inspect_err(|error| complain(&format!("cannot look up uid {uid}: {error}")))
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
        // If this fails, those who write there say so.
        let _ = DirBuilder::new().recursive(true).mode(0o755).create(&folder);
        let logins = Arc::new(Logins::start(Some(folder.join("logins.json")), look_up)?);
        let seal = Seal::in_folder(&host.state_path.join("jobweir")).inspect_err(|error| {
            let effect = "updates cannot see text from jobs' scripts and environments";
            log.line(
                Level::Error,
                &format!("cannot use jobweir/note.key in StateSaveLocation, so {effect}: {error}"),
            );
        });
        let mut files = Files::in_folder(&folder);
        files.prometheus = settings.metrics.unwrap_or(files.prometheus);
        status.publish(files, log.complaints())?;

        let start_journal = |path| Journal::start(path, status.clone(), log.complaints());
        Ok(Self {
            journal: settings.journal.map(start_journal).transpose()?,
            loader: Loader::start(&policy, host.cluster(), &folder, log.clone(), status.clone())?,
            facts: Facts::new(host.cluster_name.clone(), host.release),
            debts: Debts::default(),
            sharing: Sharing::default(),
            seal: seal.ok(),
            host,
            log,
            status,
            logins,
        })
    }

    /// Gives what is queued for the journal and the log a moment to be written.
    pub fn flush(&self) {
        self.journal.iter().for_each(|journal| _ = journal.flush(FLUSH_PATIENCE));
        self.log.flush();
        self.logins.save();
    }

    pub fn judge(&self, call: Call<'_>, began: Instant) -> Verdict {
        self.loader.note_mode(call.mode());
        // In this order, a load that ends in between is not taken for one that failed.
        let loading = self.loader.is_starting();
        let Some(needs) = self.loader.in_force() else {
            return if loading { Verdict::Loading } else { Verdict::NoPolicy };
        };
        let debtor = (!call.actor_is_admin()).then(|| call.actor());
        let budget = match Budget::open(&self.debts, debtor, call.origin(), call.is_first()) {
            Ok(budget) => Rc::new(budget),
            Err(overrun) => return self.stop(&call, overrun),
        };
        let is_later = !call.is_first();
        let verdict = self.judge_within(call, needs, &budget, began);
        if is_later || began.elapsed() > FREE_TIME {
            let _ = budget.charge();
        }
        verdict
    }

    fn judge_within(
        &self,
        call: Call<'_>,
        needs: Arc<Needs>,
        budget: &Rc<Budget>,
        began: Instant,
    ) -> Verdict {
        let request = call.request();
        if let Err(obstacle) = check_lengths(&request, call.job_id().is_some()) {
            return self.turn_away(&call, obstacle);
        }
        let (mut input, gaps) = self.input(&call, &request, &needs, began);
        let is_a_script = needs.revision.policy().script().is_some();
        if !is_a_script && input.record.as_ref().is_some_and(|record| record.note.is_none()) {
            self.status.count_missing_note();
        }
        if call.is_one_of_several() && call.is_first() {
            self.sharing.begin();
        }
        let (job_id, mode, revision) = (call.job_id(), call.mode(), needs.revision.digest());
        if let Some(case) =
            call.is_one_of_several().then(|| self.sharing.join(&call, &input, revision)).flatten()
        {
            return self.carry_out(call, &case);
        }
        let decision =
            match self.supervise(&call, &needs, budget, || self.decide(&call, &needs, &mut input, &gaps)) {
                Err(overrun) => return self.stop(&call, overrun),
                Ok(Ok(decision)) => Some(decision),
                // No client comes back in observe mode, so the journal's thread decides once it has the answer.
                Ok(Err(_)) if mode == Mode::Observe => None,
                Ok(Err(uid)) => return self.turn_away(&call, self.missing_login(uid)),
            };
        let (revision, others) = (revision.into(), Others::new(call.is_one_of_several()));
        let case = Arc::new(Case { input, decision, revision, job_id, mode, others });
        if call.is_one_of_several() {
            self.sharing.offer(&case);
        }
        let weight = case.weight();
        budget.take_journal_space(weight);
        let verdict = self.carry_out(call, &case);
        self.record(case, weight, gaps, needs, began);
        verdict
    }

    /// Stops the policy's guests when the request's time is up, and tells the status how they did.
    fn supervise(
        &self,
        call: &Call<'_>,
        needs: &Needs,
        budget: &Rc<Budget>,
        decide: impl FnOnce() -> Result<Decision, u32>,
    ) -> Result<Result<Decision, u32>, Overrun> {
        if !needs.has_guests {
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
            self.status.note_guests(call.event(), failure);
        }
        Ok(decision)
    }

    /// Without a journal there is no thread to leave the wording of the log to.
    fn record(&self, case: Arc<Case>, weight: usize, gaps: Gaps, needs: Arc<Needs>, since: Instant) {
        let Some(journal) = &self.journal else { return case.log(&self.log, 0) };
        let (logins, log) = (Arc::clone(&self.logins), self.log.clone());
        if !journal.record(Queued { case, weight, gaps, needs, logins, log, since }) {
            self.log.miss();
        }
    }

    /// Fails with a uid if the decision turns on what the name service has yet to say of it.
    fn decide(
        &self,
        call: &Call<'_>,
        needs: &Needs,
        input: &mut Input,
        gaps: &Gaps,
    ) -> Result<Decision, u32> {
        let policy = needs.revision.policy();
        let needs_answer = |reads: &dyn Fn(Field) -> bool| gaps.needed_for(reads).map_or(Ok(()), Err);
        // No rule sees a hold, and none a release unless the policy holds jobs.
        let is_hold =
            input.record.is_some() && input.request.iter().map(|(field, _)| field).eq([Field::Hold]);
        let is_seen = !is_hold || needs.holds && input.request.get(Field::Hold) == Some(&false.into());
        if policy.script().is_some() {
            let answer = needs_answer(&|field| is_seen && needs.field(field));
            // An observed call is decided later, when the controller cannot be asked. So the script runs now too.
            if answer.is_err() && call.mode() == Mode::Observe {
                script::decide(call, policy, input);
            }
            return answer.map(|()| script::decide(call, policy, input));
        }
        needs_answer(&|field| is_seen && field != Field::Groups && needs.field(field))?;
        let mut reads_groups = false;
        let mut decide = |input: &Input| {
            let decision;
            (decision, reads_groups) = decide_watching_groups(policy, input);
            decision
        };
        let is_component = input.record.is_none() && input.request.get(Field::LaterComponent).is_some();
        let decision = if is_component { components::decide(policy, input, decide) } else { decide(input) };
        needs_answer(&|field| reads_groups && field == Field::Groups).map(|()| decision)
    }

    fn carry_out(&self, call: Call<'_>, case: &Case) -> Verdict {
        let Some(decision) = &case.decision else { return Verdict::Undecided };
        if let Some(refusal) = &decision.refusal {
            self.status.count_refusal(refusal.by.as_deref().unwrap_or_default(), refusal.is_fault);
        }
        self.answer(call, &case.input, decision);
        Verdict::of(decision)
    }

    fn answer(&self, call: Call<'_>, input: &Input, decision: &Decision) {
        if call.mode() == Mode::Observe {
            return;
        }
        if let Some(effects) = &decision.script {
            return script::carry_out(call, effects);
        }
        // A message may quote a job's text, and the terminal may be an administrator's.
        for line in decision.messages.iter().flat_map(|message| message.lines()) {
            call.tell(escaped_as_json(line));
        }
        if decision.is_accepted() {
            Edits::new(&call, input, decision, self.host.release.gres_prefix(), self.seal.as_ref())
                .commit(call, &decision.changed);
        }
    }

    /// Ends a request that is past its budget. Holds still pass, so that a whole array can always be stopped.
    fn stop(&self, call: &Call<'_>, overrun: Overrun) -> Verdict {
        let (is_update, request) = (call.job_id().is_some(), call.request());
        let hold = Job::new().with(Field::Hold, true);
        if is_update && spelling::fields(&request, false, self.host.release.gres_prefix()) == hold {
            return Verdict::Undecided;
        }
        self.turn_away(call, Obstacle::of(overrun, is_update))
    }

    fn turn_away(&self, call: &Call<'_>, Obstacle { verdict, message }: Obstacle) -> Verdict {
        self.log.lines(Level::Info, &format!("call by uid {} not judged: {message}", call.actor()));
        message.lines().for_each(|line| call.tell(line));
        verdict
    }

    /// All that any policy could read, since the journal's next reader may want more than this one. What is
    /// dear is left out unless this one reads it: the script, the environment, and accounting's limits.
    fn input(&self, call: &Call<'_>, request: &Delivered<'_>, needs: &Needs, now: Instant) -> (Input, Gaps) {
        let facts = self.facts.read(call, call.owner(), needs.limits, now);
        let (policy, mut input) = (needs.revision.policy(), facts.blank.clone());
        let (gaps, prefix) =
            (identify(call, needs, &self.logins, &mut input), self.host.release.gres_prefix());
        input.request = spelling::fields(request, needs.batch_script, prefix);
        spelling::drop_note(&mut input.request);
        if let Some(record) = call.record() {
            let mut job = spelling::recorded_fields(&record, prefix);
            spelling::add_command(&mut job, &record);
            if needs.buffers {
                spelling::add_buffers(&mut job, &record);
            }
            let record = input.record.insert(Record::new(job, call.started()));
            record.note.iter_mut().for_each(|note| note.unseal(|sealed| self.seal.as_ref()?.open(sealed)));
        } else {
            spelling::add_command(&mut input.request, request);
            if needs.buffers {
                spelling::add_buffers(&mut input.request, request);
                policy.settle_buffers(&mut input.request);
            }
            if needs.environment {
                input.environment = variables(call, policy.variables());
                input.spank = spank_options(call, policy);
            }
        }

        facts.fill_in_owner(call, call.owner(), &mut input.user_facts);
        input.now = status::now();
        (input, gaps)
    }

    fn missing_login(&self, uid: u32) -> Obstacle {
        match self.logins.get(uid) {
            Answer::Unknown => Obstacle {
                verdict: Verdict::Unfit("ESLURM_USER_ID_MISSING"),
                message: format!("the controller knows no user with uid {uid}"),
            },
            Answer::Pending | Answer::Known(_) => Obstacle {
                verdict: Verdict::Retry,
                message: format!("the job policy is looking up uid {uid}; try again"),
            },
        }
    }
}

/// The values that a batch job's environment gives these names.
fn variables(call: &Call<'_>, names: &[Text]) -> BTreeMap<Text, Text> {
    names.iter().filter_map(|name| Some((name.clone(), value_of(name, call.environment())?))).collect()
}

/// Those that were not given are there too, so that a replay can tell them from those that nobody looked for.
fn spank_options(call: &Call<'_>, policy: &Policy) -> BTreeMap<Text, Text> {
    let given = policy.ir().spank.iter().map(|option| {
        let sent = value_of(&option.variable, call.spank_environment());
        (option.key.clone(), sent.map(|sent| option.value(&sent)).unwrap_or_default())
    });
    given.collect()
}

/// As in the job, the last entry wins.
fn value_of<'e>(name: &str, entries: impl Iterator<Item = &'e [u8]>) -> Option<Text> {
    let values = entries.filter_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="));
    Some(String::from_utf8_lossy(values.last()?).into())
}
