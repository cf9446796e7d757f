//! The members that Slurm's Lua plugin shows a script, as they follow from an [`Input`].
//!
//! A *member* is what a script names, and a *slot* is where Slurm's request holds it: `min_mem_per_cpu` and
//! `min_mem_per_node` are two members in the slot `pn_min_memory`.

mod cluster;
mod record;
mod request;
mod table;
mod view;

pub use self::request::bitflags;
use self::table::Row;
pub use self::view::SlotValue;
use jobweir_policy::script::{Bytes, Member, MemberWrite, Object, Takes};
use jobweir_policy::{Field, Input, Job, Release};

const NO_VAL16: u64 = 0xfffe;
const NO_VAL: u64 = 0xffff_fffe;
const NO_VAL64: u64 = u64::MAX - 1;
const INFINITE: u64 = 0xffff_ffff;

/// The members of `job_desc` that come from the association for its account and partition.
const OF_ASSOCIATION: [&str; 3] = ["assoc_comment", "assoc_qos", "default_qos"];

/// A member before any write. One that the input says nothing of reads as in a job submitted without options.
pub fn get(input: &Input, object: Object, key: &[u8], name: &[u8]) -> Option<Member> {
    let (entry, member) = (String::from_utf8_lossy(key), String::from_utf8_lossy(name));
    match object {
        Object::JobDesc => slot_read(input.release, name, |slot| request::read_slot(input, &entry, slot)),
        Object::JobRec => record::get(input, &member),
        Object::Environment => Some(text(input.environment.get(&*member).filter(|value| !value.is_empty())?)),
        Object::Partition => cluster::partition(input, &entry, &member),
        Object::Reservation => cluster::reservation(input, &entry, &member),
        Object::Qos => cluster::qos(input, &entry, &member),
        Object::Job | Object::Call => None,
    }
}

/// Whether [`get`] gives a stand-in, since neither the line nor the cluster's facts tell the member.
pub fn is_made_up(input: &Input, object: Object, key: &[u8], name: &[u8]) -> bool {
    let (entry, member) = (String::from_utf8_lossy(key), String::from_utf8_lossy(name));
    match object {
        Object::JobDesc => request::is_made_up(input, &entry, &member),
        Object::JobRec => record::is_made_up(input, &member),
        Object::Environment => has_environment(input) && !input.environment.contains_key(&*member),
        Object::Partition | Object::Reservation | Object::Qos => {
            cluster::is_made_up(input, object, &entry, &member)
        }
        Object::Job | Object::Call => false,
    }
}

/// Whether a member of `job_desc` is made up, or is an option of which the request's fields say nothing.
pub(crate) fn is_beyond_fields(input: &Input, name: &[u8]) -> bool {
    let is_an_option = |row: &Row| row.is_writable && row.field.is_none() && row.slot == row.name;
    let is_told = matches!(name, b"script" | b"bitflags" | b"priority" | b"shared")
        || OF_ASSOCIATION.iter().any(|it| it.as_bytes() == name);
    !is_told
        && (table::find(input.release, name).is_some_and(is_an_option)
            || is_made_up(input, Object::JobDesc, b"", name))
}

/// The members of a request or of a record.
pub(crate) fn names(release: Release, object: Object) -> Vec<&'static str> {
    match object {
        Object::JobDesc => table::all(release).map(|row| row.name).chain(["environment"]).collect(),
        _ => record::names().collect(),
    }
}

/// The names of the partitions or the reservations.
pub fn keys(input: &Input, object: Object) -> Vec<Bytes> {
    match object {
        Object::Partition => input.cluster.partitions.keys().map(|name| name.as_str().into()).collect(),
        Object::Reservation => input.cluster.reservations.keys().map(|name| name.as_str().into()).collect(),
        _ => Vec::new(),
    }
}

/// The key by which to ask for a member of `job_desc`. Those of the association follow the account and the
/// partition as the script has left them, which `current` gives.
pub fn key(name: &[u8], mut current: impl FnMut(&[u8]) -> Option<Member>) -> Bytes {
    if !OF_ASSOCIATION.iter().any(|member| member.as_bytes() == name) {
        return Bytes::default();
    }
    let parts = [&b"account"[..], b"partition"].map(|member| match current(member) {
        Some(Member::Text(text)) => text.0,
        _ => Vec::new(),
    });
    Bytes(parts.join(&b'\n'))
}

/// Whether a controller answers for the member. The owner's name would need the name service.
pub fn is_live(object: Object, name: &[u8]) -> bool {
    object != Object::Call && (object, name) != (Object::JobDesc, b"user_name")
}

/// Whether the request is a batch job's. Slurm ignores writes to the variables of any other.
pub fn has_environment(input: &Input) -> bool {
    input.record.is_none() && input.request.get(Field::Interactive).is_none()
}

/// Whether a write to the member takes a number or a text. `None` if Slurm ignores writes to it.
pub fn takes(release: Release, object: Object, name: &[u8]) -> Option<Takes> {
    match object {
        Object::JobDesc => table::find(release, name).filter(|row| row.is_writable)?.view.takes(),
        Object::Environment => Some(Takes::Text),
        _ => None,
    }
}

/// What the members of the object read as after a write: the one written, and all that share its slot.
pub fn stored(release: Release, write: &MemberWrite) -> Vec<(Bytes, Option<Member>)> {
    if write.object == Object::Environment {
        return vec![(write.name.clone(), Some(write.value.clone()))];
    }
    slot_write(release, write)
        .map_or_else(Vec::new, |(slot, slot_value)| shown(release, slot, slot_value.as_ref()))
}

/// What the members of `job_desc` in one slot read as when it holds this.
pub fn shown(release: Release, slot: &str, slot_value: Option<&SlotValue>) -> Vec<(Bytes, Option<Member>)> {
    let sharers = table::all(release).filter(|row| row.slot == slot && row.is_readable(release));
    sharers
        .map(|row| (row.name.into(), slot_value.and_then(|slot_value| row.view.show(slot_value.clone()))))
        .collect()
}

/// The request after the writes.
pub fn apply(input: &Input, writes: &[MemberWrite]) -> Job {
    let mut job = input.request.clone();
    for (slot, slot_value) in writes.iter().filter_map(|write| slot_write(input.release, write)) {
        if let Some(row) = table::find(input.release, slot.as_bytes()) {
            request::put(&mut job, row, slot_value, input.record.is_some());
        }
    }
    job
}

/// Whether a write changes a field that rules can write too.
pub(crate) fn changes_a_field(input: &Input, write: &MemberWrite) -> bool {
    let mut shown =
        fields(input.release, &write.name.0).into_iter().flatten().filter(|it| it.is_writable()).peekable();
    let after = shown.peek().map(|_| apply(input, std::slice::from_ref(write)));
    after.is_some_and(|after| shown.any(|field| after.get(field) != input.request.get(field)))
}

/// The fields that a member of `job_desc` shows, or `None` if Slurm has no such member.
pub(crate) fn fields(release: Release, name: &[u8]) -> Option<impl Iterator<Item = Field>> {
    let row = table::find(release, name)?;
    let field =
        row.field.or((name == b"script" || name == b"argc" || name == b"argv").then_some(Field::Interactive));
    let field = field.into_iter().chain((name == b"script").then_some(Field::Interactive));
    Some(field.flat_map(|field| field.row().alternatives.iter().copied().chain([field])))
}

/// The field that a member of `job_desc` stands for. For a member with several, this is the first.
pub fn field(release: Release, name: &[u8]) -> Option<Field> {
    table::find(release, name)?.field
}

/// A member of `job_desc`, given a way to read the slots.
pub fn slot_read(
    release: Release,
    name: &[u8],
    read: impl FnOnce(&str) -> Option<SlotValue>,
) -> Option<Member> {
    let row = table::find(release, name).filter(|row| row.is_readable(release))?;
    row.view.show(read(row.slot)?)
}

/// The slot that a write to `job_desc` changes, and what it then holds.
pub fn slot_write(release: Release, write: &MemberWrite) -> Option<(&'static str, Option<SlotValue>)> {
    let is_target = |row: &&Row| row.is_writable && write.object == Object::JobDesc;
    let row = table::find(release, &write.name.0).filter(is_target)?;
    Some((row.slot, row.view.store(&write.value, release)?))
}

fn text(text: &str) -> Member {
    Member::Text(text.into())
}

fn number(number: u64) -> Member {
    Member::Number(number as f64)
}
