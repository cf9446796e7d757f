//! Judges one call: gathers the input, decides, and carries the decision out.

use std::collections::BTreeMap;
use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt as _;
use std::sync::Arc;
use std::time::Instant;

use jobweir_engine::journal::{Journal, Mode};
use jobweir_engine::settings::Settings;
use jobweir_engine::status::{self, Files, Status};
use jobweir_policy::{Decision, Field, Input, Policy, Record, Text, buffers};

use crate::clerk::Clerk;
use crate::components::Components;
use crate::edits::Edits;
use crate::facts::Facts;
use crate::identity::{Gaps, identify};
use crate::loader::Loader;
use crate::log::{Log, printable};
use crate::logins::{Answer, Logins};
use crate::needs::Needs;
use crate::recorder::{Case, Recorder};
use crate::seal::Seal;
use crate::slurm::{Call, Delivered, Host, Level, Raw, library_path};
use crate::{clock, name_service, script, spelling};

/// Slurm checks lengths only after the plugin, and takes no field nearly this long but the script.
const LONGEST_FIELD: usize = 1 << 20;

/// In observe mode, the adapter accepts the call whatever this says.
pub enum Verdict {
    Accept,
    /// With one of [`jobweir_policy::ERROR_CODES`].
    Refuse(&'static str),
    /// A script's refusal, with Slurm's number.
    Returned(i32),
    /// A refusal because an extension or jobweir itself failed.
    Fault(&'static str),
    /// A refusal of a call that could not be put to the policy.
    Unfit(&'static str),
    /// The client should send the call again.
    Retry,
    /// There is no policy yet.
    Loading,
    /// The policy did not load.
    NoPolicy,
}

impl Verdict {
    fn of(decision: &Decision) -> Self {
        let returned = decision.script.as_ref().and_then(|conduct| conduct.returned.as_ref());
        match (&decision.refusal, returned) {
            (None, _) => Self::Accept,
            (Some(refusal), _) if refusal.is_fault => Self::Fault(refusal.code),
            (Some(_), Some(returned)) => Self::Returned(returned.code),
            (Some(refusal), None) => Self::Refuse(refusal.code),
        }
    }

    pub fn counts_as(&self) -> status::Verdict {
        match self {
            Self::Accept => status::Verdict::Accept,
            Self::Refuse(_) | Self::Returned(_) => status::Verdict::Reject,
            Self::Fault(_) => status::Verdict::Fault,
            Self::Unfit(_) | Self::Retry | Self::Loading | Self::NoPolicy => status::Verdict::Unjudged,
        }
    }
}

pub struct Plugin {
    pub host: Arc<Host>,
    pub log: Log,
    pub status: Status,
    loader: Arc<Loader>,
    facts: Facts,
    logins: Arc<Logins>,
    clerk: Clerk,
    components: Components,
    seal: Option<Seal>,
}

/// Why a call cannot be put to the policy.
struct Obstacle {
    verdict: Verdict,
    message: String,
}

impl Plugin {
    pub fn start(host: Arc<Host>) -> io::Result<Self> {
        let writer = Arc::clone(&host);
        let log = Log::start(move |level, line| writer.log(level, line))?;
        let complain = log.complaints();
        let look_up = move |uid| {
            name_service::look_up(uid)
                .inspect_err(|error| complain(&format!("cannot look up uid {uid}: {error}")))
        };
        let settings = Settings::new(&host.parameters, host.log_path.as_deref());
        settings.mistakes.iter().for_each(|mistake| log.line(Level::Error, mistake));

        library_path().into_iter().for_each(jobweir_engine::script::installed_with);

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

        let start_recorder = |path| {
            Recorder::start(Journal::start(path, status.clone(), log.complaints())?, Arc::clone(&logins))
        };
        Ok(Self {
            clerk: Clerk::start(log.clone(), settings.journal.map(start_recorder).transpose()?)?,
            loader: Loader::start(&policy, host.cluster(), &folder, log.clone(), status.clone())?,
            facts: Facts::new(host.cluster_name.clone(), host.release),
            components: Components::default(),
            seal: seal.ok(),
            host,
            log,
            status,
            logins,
        })
    }

    /// Gives what is queued for the journal and the log a moment to be written.
    pub fn flush(&self) {
        self.clerk.flush();
        self.logins.save();
    }

    pub fn judge(&self, call: Call<'_>, began: Instant) -> Verdict {
        let (job_id, mode) = (call.job_id(), call.mode());
        self.loader.note_mode(mode);
        // In this order, a load that ends in between is not taken for one that failed.
        let loading = self.loader.is_starting();
        let Some(needs) = self.loader.in_force() else {
            return if loading { Verdict::Loading } else { Verdict::NoPolicy };
        };
        let (policy, request) = (needs.revision.policy(), call.request());
        if let Err(obstacle) = check_lengths(&request) {
            return self.turn_away(&call, obstacle);
        }
        let (mut input, gaps) = self.input(&call, &request, &needs, began);
        if policy.script().is_none() && input.record.as_ref().is_some_and(|record| record.note.is_none()) {
            self.status.count_missing_note();
        }
        let (verdict, decision) = match self.decide(&call, &needs, &mut input, &gaps) {
            Ok(decision) => {
                self.carry_out(call, &input, &decision);
                (Verdict::of(&decision), Some(decision))
            }
            // No client comes back in observe mode, so the recorder decides once it has the answer.
            Err(_) if mode == Mode::Observe => {
                // By then the controller cannot be asked, so a script runs now too, for what it reads there.
                if policy.script().is_some() {
                    script::decide(&call, policy, &mut input);
                }
                (Verdict::Retry, None)
            }
            Err(uid) => return self.turn_away(&call, self.missing_login(uid)),
        };
        self.clerk.hand(Box::new(Case { input, gaps, needs, decision, job_id, mode }));
        verdict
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
            needs_answer(&|field| is_seen && needs.field(field))?;
            return Ok(script::decide(call, policy, input));
        }
        needs_answer(&|field| is_seen && field != Field::Groups && needs.field(field))?;
        let mut reads_groups = false;
        let mut decide = |input: &Input| {
            let decision;
            (decision, reads_groups) = needs.decide(input);
            decision
        };
        let is_component = input.record.is_none() && input.request.get(Field::LaterComponent).is_some();
        let decision =
            if is_component { self.components.decide(policy, input, decide) } else { decide(input) };
        needs_answer(&|field| reads_groups && field == Field::Groups).map(|()| decision)
    }

    fn carry_out(&self, call: Call<'_>, input: &Input, decision: &Decision) {
        if call.mode() == Mode::Observe {
            return;
        }
        if let Some(conduct) = &decision.script {
            return script::carry_out(call, conduct);
        }
        // A message may quote a job's text, and the terminal may be an administrator's.
        for line in decision.messages.iter().flat_map(|message| message.lines()) {
            call.tell(printable(line));
        }
        if decision.is_accepted() {
            Edits::new(&call, input, decision, &self.host.gres_prefix, self.seal.as_ref())
                .commit(call, &decision.changed);
        }
    }

    #[cold]
    fn turn_away(&self, call: &Call<'_>, Obstacle { verdict, message }: Obstacle) -> Verdict {
        self.log.line(Level::Info, &format!("call by uid {} not judged: {message}", call.actor()));
        call.tell(&message);
        verdict
    }

    /// All that any policy could read, since the journal's next reader may want more than this one. What is
    /// dear is left out unless this one reads it: the script, the environment, and accounting's limits.
    fn input(&self, call: &Call<'_>, request: &Delivered<'_>, needs: &Needs, now: Instant) -> (Input, Gaps) {
        let facts = self.facts.read(call, call.owner(), needs.limits, now);
        let (policy, mut input) = (needs.revision.policy(), facts.blank.clone());
        let gaps = identify(call, needs, &self.logins, &mut input);

        input.request = spelling::fields(request, needs.batch_script, &self.host.gres_prefix);
        spelling::drop_note(&mut input.request);
        if let Some(record) = call.record() {
            let mut job = spelling::recorded_fields(&record, &self.host.gres_prefix);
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
                buffers::settle(&mut input.request, policy);
            }
            if needs.environment {
                input.environment = variables(call, policy.variables());
                input.spank = spank_options(call, policy);
            }
        }

        facts.fill_in_owner(call, call.owner(), &mut input.user_facts);
        input.now = clock::now();
        (input, gaps)
    }

    #[cold]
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

fn check_lengths(request: &Delivered<'_>) -> Result<(), Obstacle> {
    for (field, value) in request.values(|field| field != Field::Script) {
        if matches!(value, Raw::Bytes(bytes) if bytes.len() > LONGEST_FIELD) {
            return Err(Obstacle {
                verdict: Verdict::Unfit("ESLURM_PATHNAME_TOO_LONG"),
                message: format!("the job's {} is longer than {LONGEST_FIELD} bytes", field.name()),
            });
        }
    }
    Ok(())
}

/// The values that a batch job's environment gives these names.
#[inline(never)]
fn variables(call: &Call<'_>, names: &[Text]) -> BTreeMap<Text, Text> {
    names.iter().filter_map(|name| Some((name.clone(), value_of(name, call.environment())?))).collect()
}

/// Those that were not given are there too, so that a replay can tell them from those that nobody looked for.
#[inline(never)]
fn spank_options(call: &Call<'_>, policy: &Policy) -> BTreeMap<Text, Text> {
    let given = policy.form().spank.iter().map(|option| {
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
