//! One call from slurmctld: what it carries, and how it is answered.

use std::ffi::c_char;
use std::ptr;
use std::time::Duration;

use jobweir_engine::journal::Mode;
use jobweir_engine::status::Event;
use jobweir_policy::keywords::Members;
use jobweir_policy::{Field, Trait};

use super::{Host, abi, array, bytes, c_string, mode, text};
use crate::logins::Login;

/// A call in progress. It cannot leave its thread, which holds slurmctld's locks.
pub struct Call<'a> {
    pub(super) host: &'a Host,
    pub(super) call: &'a abi::Call,
}

/// A value as Slurm holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RawValue<'a> {
    Number(i64),
    Flag(bool),
    Bytes(&'a [u8]),
    /// The numbers that a field's keywords stand for.
    Members(Members),
}

/// A request or a record, borrowed from Slurm. Its strings stay as they are for `'a`.
#[derive(Default)]
pub struct RawJob<'a> {
    fields: &'a [Field],
    values: &'a [abi::Value],
    argv: &'a [*const c_char],
    pub batch: bool,
    /// What this release puts before the name of a generic resource.
    pub gres_prefix: &'static str,
}

impl<'a> RawJob<'a> {
    /// # Safety
    /// `job` is null, or has a value for each of the adapter's fields, and stays as it is for `'a`.
    pub(super) unsafe fn new(host: &'a Host, job: *const abi::Job) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            let job = job.as_ref()?;
            Some(Self {
                fields: &host.fields,
                values: array(job.values, host.adapter.field_count),
                argv: array(job.argv, job.argc),
                batch: job.batch,
                gres_prefix: host.release.gres_prefix(),
            })
        }
    }

    /// Those of the wanted fields that are set. The others' text is not even measured.
    pub fn values(&self, is_wanted: impl Fn(Field) -> bool) -> impl Iterator<Item = (Field, RawValue<'a>)> {
        let raw = |value: &abi::Value| match value.kind {
            abi::NUMBER => Some(RawValue::Number(value.number)),
            abi::FLAG => Some(RawValue::Flag(value.number != 0)),
            abi::MEMBERS => {
                Some(RawValue::Members([value.number as u64, value.more[0].into(), value.more[1].into()]))
            }
            // SAFETY: the string is Slurm's, and stays as it is.
            abi::TEXT => unsafe { bytes(value.text) }.map(RawValue::Bytes),
            _ => None,
        };
        let rows = self.fields.iter().zip(self.values);
        rows.filter(move |(field, value)| value.kind != abi::UNSET && is_wanted(**field))
            .filter_map(move |(field, value)| Some((*field, raw(value)?)))
    }

    pub fn bytes(&self, field: Field) -> Option<&'a [u8]> {
        let (_, RawValue::Bytes(bytes)) = self.values(|found| found == field).next()? else { return None };
        Some(bytes)
    }

    /// The command: for a batch job, the script's name and then its arguments.
    pub fn argv(&self) -> impl Iterator<Item = &'a [u8]> {
        // SAFETY: the strings are Slurm's, and stay as they are.
        self.argv.iter().filter_map(|word| unsafe { bytes(*word) })
    }
}

impl<'a> Call<'a> {
    /// # Safety
    /// `call` is filled in as `jobweir.h` describes, by the adapter behind `host`, on this thread.
    pub(super) unsafe fn new(host: &'a Host, call: &'a abi::Call) -> Self {
        Self { host, call }
    }

    pub fn owner(&self) -> u32 {
        self.call.owner
    }

    /// The owner's name and groups, where Slurm takes the client's word for them.
    pub fn owner_login(&self) -> Option<Login> {
        // SAFETY: these are strings of the request or the record, which nothing changes during the call.
        unsafe {
            let groups = array(self.call.groups, self.call.group_count).iter().filter_map(|name| text(*name));
            Some(Login { name: text(self.call.owner_name)?, groups: groups.collect() })
        }
    }

    pub fn actor(&self) -> u32 {
        self.call.actor
    }

    pub fn owner_is_admin(&self) -> bool {
        self.call.owner_is_admin
    }

    pub fn actor_is_admin(&self) -> bool {
        self.call.actor_is_admin
    }

    /// The job being updated. A submission has no id yet.
    pub fn job_id(&self) -> Option<u32> {
        (!self.call.record.is_null()).then_some(self.call.job_id)
    }

    /// The array whose task is being updated.
    pub fn array_id(&self) -> Option<u32> {
        Some(self.call.array_id).filter(|id| *id != 0)
    }

    /// The id of a job that another cluster of the federation submits.
    pub fn given_id(&self) -> Option<u32> {
        Some(self.call.job_id).filter(|id| *id != 0 && self.call.record.is_null())
    }

    pub fn event(&self) -> Event {
        if self.call.record.is_null() { Event::Submit } else { Event::Update }
    }

    /// Whether it is the first call of its request.
    pub fn is_first(&self) -> bool {
        !self.call.continues
    }

    /// Whether it updates a task of an array or a component of a job.
    pub fn is_one_of_several(&self) -> bool {
        self.call.one_of_several
    }

    /// The thread's processor time, less what the plugin has spent on this request.
    pub fn origin(&self) -> Duration {
        Duration::from_nanos(self.call.origin)
    }

    /// Whether the job is no longer pending.
    pub fn started(&self) -> bool {
        self.call.started
    }

    pub fn mode(&self) -> Mode {
        mode(self.call.observing)
    }

    pub fn request(&self) -> RawJob<'_> {
        self.raw_job(self.call.request).unwrap_or_default()
    }

    pub fn record(&self) -> Option<RawJob<'_>> {
        self.raw_job(self.call.record)
    }

    /// A batch job's `NAME=value` entries.
    pub fn environment(&self) -> impl Iterator<Item = &[u8]> {
        // SAFETY: these are strings of the request, which nothing changes during the call.
        unsafe { strings(self.call.environment, self.call.environment_size) }
    }

    /// The `NAME=value` entries that a submission carries for SPANK plugins.
    pub fn spank_environment(&self) -> impl Iterator<Item = &[u8]> {
        // SAFETY: as for `environment`.
        unsafe { strings(self.call.spank_environment, self.call.spank_environment_size) }
    }

    pub(super) fn raw_job(&self, job: *const abi::Job) -> Option<RawJob<'_>> {
        // SAFETY: its strings are freed only by the methods that consume the call, so no borrow of `self` sees that.
        unsafe { RawJob::new(self.host, job) }
    }

    /// Shows the user a message, where Slurm has a way to. In observe mode the adapter drops it.
    pub fn tell(&self, message: impl AsRef<[u8]>) {
        // SAFETY: the context is this call's, and the adapter copies the string.
        unsafe { (self.host.adapter.tell)(self.call.context, c_string(message.as_ref()).as_ptr()) }
    }

    /// Puts back an array's limit on running tasks, which Slurm has changed before it called.
    pub fn restore_throttle(&self, tasks: i64) {
        if self.job_id().is_some() {
            // SAFETY: the context is this call's, which has a record.
            unsafe { (self.host.adapter.restore_throttle)(self.call.context, tasks) }
        }
    }

    /// Sets a batch job's variable, or with an empty value unsets it.
    pub fn set_variable(&mut self, name: &str, value: &str) {
        let [name, value] = [name, value].map(|text| c_string(text.as_bytes()));
        // SAFETY: the context is this call's, the adapter copies the strings, and nothing borrows the environment.
        unsafe { (self.host.adapter.set_variable)(self.call.context, name.as_ptr(), value.as_ptr()) }
    }

    /// Alters the request and, on an update, the AdminComment in the job's record. The adapter sees to it that Slurm
    /// changes all of `changed` or none.
    pub fn commit<'w>(
        self,
        writes: impl Iterator<Item = (Field, Option<RawValue<'w>>)>,
        recorded_comment: Option<&[u8]>,
        changed: &[Field],
    ) {
        for row in changed.iter().filter_map(|field| self.row(*field)) {
            // SAFETY: the context is this call's, and the row is in the adapter's table.
            unsafe { (self.host.adapter.changes)(self.call.context, row) }
        }
        for (field, value) in writes {
            self.write(field, value);
        }
        if let Some(comment) = recorded_comment.filter(|_| self.job_id().is_some()) {
            // SAFETY: the context is this call's, which has a record, and the adapter copies the string.
            unsafe { (self.host.adapter.annotate_record)(self.call.context, c_string(comment).as_ptr()) }
        }
    }

    fn row(&self, field: Field) -> Option<u32> {
        (0..).zip(&self.host.fields).find_map(|(row, found)| (*found == field).then_some(row))
    }

    fn write(&self, field: Field, value: Option<RawValue<'_>>) {
        let Some(row) = self.row(field) else { return };
        let owned;
        let mut more = [0; 2];
        let (kind, number, text) = match value {
            Some(RawValue::Flag(false)) if field.is(Trait::Switch) => (abi::UNSET, 0, ptr::null()),
            None => (abi::UNSET, 0, ptr::null()),
            Some(RawValue::Number(number)) => (abi::NUMBER, number, ptr::null()),
            Some(RawValue::Flag(flag)) => (abi::FLAG, flag.into(), ptr::null()),
            Some(RawValue::Members([first, second, third])) => {
                more = [second as u32, third as u32];
                (abi::MEMBERS, first as i64, ptr::null())
            }
            Some(RawValue::Bytes(bytes)) => {
                owned = c_string(bytes);
                (abi::TEXT, 0, owned.as_ptr())
            }
        };
        // SAFETY: the context is this call's, the row is in the adapter's table, and it copies the string.
        unsafe { (self.host.adapter.write)(self.call.context, row, &abi::Value { kind, number, text, more }) }
    }
}

/// # Safety
/// As for [`array`] and, with each item, for [`bytes`].
unsafe fn strings<'a>(items: *const *const c_char, length: u32) -> impl Iterator<Item = &'a [u8]> {
    // SAFETY: the caller's promise.
    unsafe { array(items, length).iter().filter_map(|item| bytes(*item)) }
}
