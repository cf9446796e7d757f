//! One call of a script: answers what it asks, and keeps what it writes and says.

use std::collections::BTreeMap;
use std::mem;
use std::rc::Rc;
use std::sync::Arc;

use jobweir_policy::script::{
    Bytes, Controller, LogLine, Member, MemberWrite, Object, OtherJobs, Returned, ScriptCall, ScriptEffects,
    ScriptRun, Takes, only_in,
};
use jobweir_policy::{Input, Job, Text, clipped};

use crate::{Files, LuaScript, files, members};

/// The members and variables that one call may write.
const MOST_WRITES: usize = 1000;
/// The messages of one call, and their bytes in all. slurmctld copies its whole message for each.
const MOST_MESSAGES: usize = 200;
const MESSAGE_SIZE: usize = 64 << 10;
/// The most log lines of one call. Debug lines are counted apart, so that they cannot crowd out the others.
const MOST_LOG_LINES: usize = 100;
const LOG_LINE_LENGTH: usize = 1000;
/// How many of the members that were made up are named.
const MOST_MADE_UP: usize = 50;

/// The name of a cluster whose own is not known. Under Slurm there always is one.
const SOME_CLUSTER: &str = "cluster";

/// All that a running script can reach. Its methods are those of the WIT's `slurm` interface.
pub struct Session {
    input: Input,
    /// The same with the writes of earlier rules, if there are any.
    rewritten: Option<Input>,
    files: Arc<Files>,
    reads_batch_script: bool,
    controller: Option<Rc<dyn Controller>>,
    jobs: OtherJobs,
    /// The ids in the script's `slurm.jobs`.
    pub(crate) listed: Vec<u32>,
    /// Its `writes` hold only the last write to each member, in order.
    effects: ScriptEffects,
    /// What those members now read as.
    written: BTreeMap<(Object, Bytes), Option<Member>>,
    told_size: usize,
    /// How many ordinary lines were offered, and how many for debugging.
    logged: [usize; 2],
}

impl Session {
    /// Takes the call's answers and jobs, until [`Self::finish`].
    pub(crate) fn new(script: &LuaScript, call: &mut ScriptCall<'_>, listed: Vec<u32>) -> Self {
        let with_request = |request: &Job| call.input.with_request(request.clone());
        let rewritten = (call.input.request != *call.request).then(|| with_request(call.request));
        let mut input = with_request(&call.input.request);
        input.members = mem::take(call.answers);
        Self {
            input,
            rewritten,
            files: Arc::clone(&script.files),
            reads_batch_script: script.reads_batch_script,
            controller: call.controller.take(),
            jobs: mem::take(call.jobs),
            listed,
            effects: ScriptEffects::default(),
            written: BTreeMap::new(),
            told_size: 0,
            logged: [0; 2],
        }
    }

    /// A member, with the writes made so far.
    pub fn get(&mut self, object: Object, key: &[u8], name: &[u8]) -> Option<Member> {
        if !self.written.is_empty()
            && let Some(written) = self.written.get(&(object, name.into()))
        {
            return written.clone();
        }
        if object != Object::JobDesc {
            return self.delivered(object, key, name);
        }
        self.effects.saw_job = true;
        match members::fields(self.input.release, name) {
            Some(fields) => self.effects.fields_read.extend(fields),
            None => self.log(1, &[b"Slurm has no member job_desc.", name].concat()),
        }
        let key = members::key(name, |member| self.get(object, b"", member));
        let member = self.before_the_script(object, &key.0, name);
        if self.controller.is_none() && key.0.is_empty() && members::is_beyond_fields(&self.input, name) {
            self.effects.members_read.insert(String::from_utf8_lossy(name).into(), member.clone());
        }
        member
    }

    /// A member as the call delivered it, or as earlier rules left it.
    fn before_the_script(&mut self, object: Object, key: &[u8], name: &[u8]) -> Option<Member> {
        let rewritten = self.rewritten.as_ref().map(|input| members::get(input, object, key, name));
        let rewritten = rewritten.filter(|member| *member != members::get(&self.input, object, key, name));
        rewritten.unwrap_or_else(|| self.delivered(object, key, name))
    }

    /// A member as the call delivered it. What only the controller knows is kept for the journal.
    fn delivered(&mut self, object: Object, key: &[u8], name: &[u8]) -> Option<Member> {
        self.effects.saw_clock |= object == Object::Call && matches!(name, b"now" | b"utc_offset");
        if let Some(known) = self.input.members.get(object, key, name) {
            return known.clone();
        }
        if object == Object::Call {
            return self.of_call(name);
        }
        let derived = members::get(&self.input, object, key, name);
        // If the script only asks whether a job has a batch script, any will do.
        let is_any_text = name == b"script" && object != Object::Environment && !self.reads_batch_script;
        // jobweir's note is not the script's to see.
        let has_note =
            name == b"admin_comment" && self.input.record.as_ref().is_some_and(|it| it.note.is_some());
        let Some(controller) =
            self.controller.as_ref().filter(|_| members::is_live(object, name) && !has_note)
        else {
            if !is_any_text && members::is_made_up(&self.input, object, key, name) {
                self.make_up(object, if object == Object::JobDesc { b"" } else { key }, name);
            }
            return derived;
        };
        let live = controller.get(object, key, name);
        if self.input.record.is_some() {
            self.effects.consulted.insert(object, key, name, live.clone());
        }
        if live != derived && !(is_any_text && live.is_some() && derived.is_some()) {
            self.input.members.insert(object, key, name, live.clone());
        }
        live
    }

    fn make_up(&mut self, object: Object, key: &[u8], name: &[u8]) {
        let parts = [object.name().as_bytes(), key, name].into_iter().filter(|part| !part.is_empty());
        if self.effects.made_up.len() < MOST_MADE_UP {
            let name = Vec::from_iter(parts.map(String::from_utf8_lossy)).join(".");
            self.effects.made_up.insert(clipped(&name, LOG_LINE_LENGTH).into());
        }
    }

    /// A member of any job.
    pub fn job_member(&mut self, id: u32, name: &[u8]) -> Option<Member> {
        self.effects.saw_other_jobs = true;
        let known = self.jobs.get(self.controller.as_deref(), id, name);
        known.or_else(|| {
            self.make_up(Object::Job, b"", b"");
            None
        })?
    }

    /// The ids to add to the script's `slurm.jobs`, and those to remove.
    pub fn job_changes(&mut self) -> (Vec<u32>, Vec<u32>) {
        self.effects.saw_other_jobs = true;
        let ids = self.jobs.ids(self.controller.as_deref()).map(<[u32]>::to_vec);
        if ids.is_none() {
            self.make_up(Object::Job, b"", b"");
        }
        let before = mem::replace(&mut self.listed, ids.unwrap_or_default());
        (only_in(&self.listed, &before), only_in(&before, &self.listed))
    }

    fn of_call(&mut self, name: &[u8]) -> Option<Member> {
        let input = &self.input;
        match name {
            b"release" => Some(Member::Text(input.release.to_string().as_str().into())),
            b"cluster_name" => {
                self.effects
                    .made_up
                    .extend(input.cluster.name.is_none().then(|| "slurm.CLUSTER_NAME".into()));
                Some(Member::Text(input.cluster.name.as_deref().unwrap_or(SOME_CLUSTER).into()))
            }
            b"now" => Some(Member::Number(input.now as f64)),
            b"uid" if input.actor == input.user => {
                let job = if input.record.is_some() { Object::JobRec } else { Object::JobDesc };
                members::get(input, job, b"", b"user_id")
            }
            b"uid" => Some(Member::Number(uid_of_another(input) as f64)),
            _ => None,
        }
    }

    /// The keys of the partitions or the reservations.
    pub fn keys(&mut self, object: Object) -> Vec<Bytes> {
        if let Some(known) = self.input.members.keys(object) {
            return known.clone();
        }
        let derived = members::keys(&self.input, object);
        let Some(mut live) = self.controller.as_ref().map(|controller| controller.keys(object)) else {
            return derived;
        };
        live.sort();
        if self.input.record.is_some() {
            self.effects.consulted.insert_keys(object, live.clone());
        }
        if live != derived {
            self.input.members.insert_keys(object, live.clone());
        }
        live
    }

    /// What a write to a member takes. One that Slurm would ignore is logged.
    pub fn takes(&mut self, object: Object, name: &[u8]) -> Option<Takes> {
        let takes = self.taken(object, name);
        if takes.is_none() {
            let (place, name) = (object.name(), String::from_utf8_lossy(name));
            self.log(-1, format!("Slurm ignores this write to {place}.{name}").as_bytes());
        }
        takes
    }

    fn taken(&self, object: Object, name: &[u8]) -> Option<Takes> {
        let exists = object != Object::Environment || members::has_environment(&self.input);
        members::takes(self.input.release, object, name).filter(|_| exists)
    }

    /// Writes a member, or says why the call must fail.
    pub fn set(&mut self, write: MemberWrite) -> Result<(), String> {
        match (self.taken(write.object, &write.name.0), &write.value) {
            (Some(Takes::Number), Member::Number(_)) | (Some(Takes::Text), Member::Text(_)) => {}
            _ => return Ok(()),
        }
        self.effects.writes.retain(|earlier| (earlier.object, &earlier.name) != (write.object, &write.name));
        if self.effects.writes.len() == MOST_WRITES {
            return Err(format!("wrote more than {MOST_WRITES} members and variables"));
        }
        let stored = members::stored(self.input.release, &write);
        self.written.extend(stored.into_iter().map(|(name, value)| ((write.object, name), value)));
        self.effects.writes.push(write);
        Ok(())
    }

    /// Adds a line to the user's message.
    pub fn tell(&mut self, line: Bytes) {
        let had_room = self.effects.told.len() <= MOST_MESSAGES && self.told_size <= MESSAGE_SIZE;
        if had_room {
            self.told_size += line.0.len();
            let fits = self.effects.told.len() < MOST_MESSAGES && self.told_size <= MESSAGE_SIZE;
            self.effects.told.push(if fits { line } else { "(the rest of this message is left out)".into() });
        }
    }

    /// Adds a line to the log.
    pub fn log(&mut self, level: i32, line: &[u8]) {
        let offered = &mut self.logged[usize::from(level > 0)];
        *offered += 1;
        let text = match *offered {
            ..=MOST_LOG_LINES => clipped(String::from_utf8_lossy(line).trim_end(), LOG_LINE_LENGTH),
            next if next == MOST_LOG_LINES + 1 => {
                format!("(lines after the first {MOST_LOG_LINES} are left out)")
            }
            _ => return,
        };
        self.effects.log.push(LogLine { level, text });
    }

    /// A granted file.
    pub fn open(&self, path: &[u8]) -> Option<&[u8]> {
        files::open(&self.files, path)
    }

    /// What the writes have changed that no writable field shows, by the script's names for it.
    fn changes_beyond_fields(&mut self) -> BTreeMap<Text, Option<Member>> {
        let mut changes = BTreeMap::new();
        for write in self.effects.writes.clone() {
            if members::changes_a_field(self.rewritten.as_ref().unwrap_or(&self.input), &write) {
                continue;
            }
            let MemberWrite { object, name, .. } = write;
            let value = self.written.get(&(object, name.clone())).cloned().flatten();
            if value != self.before_the_script(object, b"", &name.0) {
                let prefix = if object == Object::Environment { "environment." } else { "" };
                changes.insert(format!("{prefix}{}", name.lossy()).into(), value);
            }
        }
        changes
    }

    pub(crate) fn finish(
        mut self,
        call: ScriptCall<'_>,
        returned: Result<Returned, String>,
        fuel: u64,
    ) -> ScriptRun {
        let made_up = mem::take(&mut self.effects.made_up);
        if returned.as_ref().is_ok_and(|returned| returned.code == 0) {
            self.effects.members = self.changes_beyond_fields();
        } else {
            self.effects.writes.clear();
        }
        let before = self.rewritten.as_ref().unwrap_or(&self.input);
        let request = returned.clone().map(|_| members::apply(before, &self.effects.writes));
        (*call.answers, *call.jobs) = (self.input.members, self.jobs);
        ScriptRun {
            request,
            effects: ScriptEffects { returned: returned.ok(), fuel, made_up, ..self.effects },
        }
    }
}

/// The uid of a caller who is not the job's owner. One whom the cluster's facts leave out is `nobody`.
fn uid_of_another(input: &Input) -> i64 {
    let known = input.cluster.users.get(&input.actor).and_then(|facts| facts.uid);
    known.unwrap_or(if input.actor == "root" { 0 } else { 65534 })
}
