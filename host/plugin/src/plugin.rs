//! Judges one call: gathers the input, decides, and carries the decision out.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use jobweir_policy::{Field, Input, Policy, Record, Text, decide};

use crate::edits::Edits;
use crate::facts::{Facts, Lists, User};
use crate::loader::Loader;
use crate::log::{Log, printable};
use crate::logins::{Answer, Login, Logins};
use crate::slurm::{Call, Delivered, Host, Level, Raw};
use crate::{clock, name_service, report, spelling};

/// Slurm checks lengths only after the plugin, and takes no field nearly this long but the script.
const LONGEST_FIELD: usize = 1 << 20;

pub enum Verdict {
    Accept,
    /// With one of [`jobweir_policy::ERROR_CODES`].
    Refuse(&'static str),
    /// A refusal because an extension or jobweir itself failed.
    Fault(&'static str),
    /// The client should send the call again.
    Retry,
    /// There is no policy yet.
    Loading,
    /// The policy did not load.
    NoPolicy,
}

pub struct Plugin {
    pub host: Arc<Host>,
    pub log: Log,
    loader: Arc<Loader>,
    facts: Facts,
    logins: Logins,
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
        let complaints = log.clone();
        let look_up = move |uid| {
            name_service::look_up(uid).inspect_err(|error| {
                complaints.line(Level::Error, &format!("cannot look up uid {uid}: {error}"))
            })
        };
        Ok(Self {
            logins: Logins::start(look_up)?,
            loader: Loader::start(Arc::clone(&host), log.clone())?,
            facts: Facts::new(host.cluster_name.clone(), host.release),
            host,
            log,
        })
    }

    pub fn judge(&self, call: Call<'_>) -> Verdict {
        // In this order, a load that ends in between is not taken for one that failed.
        let loading = self.loader.is_behind();
        let Some(revision) = self.loader.in_force() else {
            return if loading { Verdict::Loading } else { Verdict::NoPolicy };
        };
        let input = match self.input(&call, revision.policy()) {
            Ok(input) => input,
            Err(Obstacle { verdict, message }) => {
                self.log.line(Level::Info, &format!("call by uid {} not judged: {message}", call.actor()));
                call.tell(&message);
                return verdict;
            }
        };
        let decision = decide(revision.policy(), &input);
        report::decision(&self.log, call.job_id(), &input, &decision);
        if call.debugging() {
            report::details(&self.log, call.job_id(), &input, &decision);
        }
        // A message may quote a job's text, and the terminal may be an administrator's.
        for line in decision.messages.iter().flat_map(|message| message.lines()) {
            call.tell(&printable(line));
        }
        if let Some(refusal) = decision.refusal {
            return if refusal.is_fault {
                Verdict::Fault(refusal.code)
            } else {
                Verdict::Refuse(refusal.code)
            };
        }
        Edits::new(&call, &input, &decision, &self.host.gres_prefix).commit(call);
        Verdict::Accept
    }

    fn input(&self, call: &Call<'_>, policy: &Policy) -> Result<Input, Obstacle> {
        let request = call.request();
        check_lengths(&request)?;
        let mut input = Input::default();
        // No rule sees a hold or a release, so one must not fail for want of the name service.
        let is_hold = call.job_id().is_some() && matches!(request.values[..], [(Field::Hold, _)]);
        self.identify(call, |field| !is_hold && policy.reads(field), &mut input)?;

        input.request = spelling::fields(&request, policy.reads(Field::Script));
        spelling::drop_note(&mut input.request);
        if let Some(record) = call.record() {
            let mut job = spelling::recorded_fields(&record);
            spelling::add_command(&mut job, &record);
            input.record = Some(Record::new(job, call.started()));
        } else {
            spelling::add_command(&mut input.request, &request);
            input.environment = variables(call, policy.variables());
        }

        let facts = self.facts.read(call, call.owner());
        input.user_facts.associations = facts.associations(call.owner());
        input.cluster = Arc::clone(&facts.cluster);
        input.release = self.host.release;
        input.now = clock::now();
        Ok(input)
    }

    /// Fills in who owns the job and who is calling.
    fn identify(
        &self,
        call: &Call<'_>,
        reads: impl Fn(Field) -> bool,
        input: &mut Input,
    ) -> Result<(), Obstacle> {
        let (owner, actor) = (call.owner(), call.actor());
        let accounted = call.user(owner);
        let reads_actor = reads(Field::Actor);
        // Everything is asked for before anything is missed, so that one retry is enough.
        let login = reads(Field::Groups).then(|| self.login(owner)).transpose();
        let user =
            self.name(owner, accounted.as_ref(), reads(Field::User) || (reads_actor && actor == owner));
        let other =
            (actor != owner).then(|| self.name(actor, call.user(actor).as_ref(), reads_actor)).transpose();

        input.user = user?;
        input.actor = other?.unwrap_or_else(|| input.user.clone());
        input.actor_is_admin = call.actor_is_admin();
        input.user_facts.uid = Some(owner.into());
        input.user_facts.admin = call.owner_is_admin();
        input.user_facts.groups = login?.map(|login| login.groups.clone()).unwrap_or_default();
        input.user_facts.default_account = accounted.and_then(|user| user.default_account);
        Ok(())
    }

    /// A user's name from accounting, else from the name service. If only the log needs it, the id will do.
    fn name(&self, uid: u32, accounted: Option<&User>, needed: bool) -> Result<Text, Obstacle> {
        match accounted.map_or_else(|| Ok(self.login(uid)?.name.clone()), |user| Ok(user.name.clone())) {
            Err(_) if !needed => Ok(uid.to_string().into()),
            name => name,
        }
    }

    fn login(&self, uid: u32) -> Result<Arc<Login>, Obstacle> {
        match self.logins.get(uid) {
            Answer::Known(login) => Ok(login),
            Answer::Pending => Err(Obstacle {
                verdict: Verdict::Retry,
                message: format!("the job policy is looking up uid {uid}; try again"),
            }),
            Answer::Unknown => Err(Obstacle {
                verdict: Verdict::Refuse("ESLURM_USER_ID_MISSING"),
                message: format!("the controller knows no user with uid {uid}"),
            }),
        }
    }
}

fn check_lengths(request: &Delivered<'_>) -> Result<(), Obstacle> {
    for (field, value) in &request.values {
        if *field != Field::Script && matches!(value, Raw::Bytes(bytes) if bytes.len() > LONGEST_FIELD) {
            return Err(Obstacle {
                verdict: Verdict::Refuse("ESLURM_PATHNAME_TOO_LONG"),
                message: format!("the job's {} is longer than {LONGEST_FIELD} bytes", field.name()),
            });
        }
    }
    Ok(())
}

/// The values that a batch job's environment gives these names. As in the job, the last entry wins.
fn variables(call: &Call<'_>, names: &[Text]) -> BTreeMap<Text, Text> {
    let value_of = |name: &Text| {
        let values =
            call.environment().filter_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="));
        Some((name.clone(), String::from_utf8_lossy(values.last()?).into()))
    };
    names.iter().filter_map(value_of).collect()
}
