//! A script's view of slurmctld's own structures during one call, and its writes to them.

use std::cell::Cell;
use std::ffi::{CString, c_void};
use std::ptr;
use std::rc::Rc;

use jobweir_lua_host::members::{self, SlotValue};
use jobweir_policy::Release;
use jobweir_policy::script::{Bytes, Controller, Member, MemberWrite, Object};

use super::{Call, abi, array, bytes};

/// It is not `Send`, so it stays on the thread that holds slurmctld's locks.
struct Live {
    adapter: &'static abi::Host,
    release: Release,
    /// The call's context, for as long as the call lasts.
    context: Cell<Option<*mut c_void>>,
}

/// Cuts a [`Live`] off from its call, even in a panic.
struct Lease(Rc<Live>);

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.context.set(None);
    }
}

/// A copy of a `jw_member`.
enum Answer {
    Flag(bool),
    Signed(i64),
    SlotValue(SlotValue),
}

impl Call<'_> {
    /// Whom a script is told made the call: the actor, unless root submits for someone else.
    pub fn caller(&self) -> u32 {
        self.call.caller
    }

    /// Lends out the controller. One that is kept longer knows nothing.
    pub fn with_controller<T>(&self, borrow: impl FnOnce(Rc<dyn Controller>) -> T) -> T {
        let context = Cell::new(Some(self.call.context));
        let lease = Lease(Rc::new(Live { adapter: self.host.adapter, release: self.host.release, context }));
        borrow(lease.0.clone())
    }

    /// Makes a script's writes, in order. The adapter then alters nothing else in the request.
    pub fn commit_members(self, writes: &[MemberWrite]) {
        for write in writes {
            match (write.object, &write.value, members::slot_write(self.host.release, write)) {
                (Object::Environment, Member::Text(value), _) => {
                    self.write_member(
                        abi::Object::Environment,
                        &write.name.0,
                        Some(SlotValue::Text(value.clone())),
                    );
                }
                (.., Some((slot, held))) => self.write_member(abi::Object::JobDesc, slot.as_bytes(), held),
                _ => {}
            }
        }
        // SAFETY: the context is this call's.
        unsafe { (self.host.adapter.keep_raw)(self.call.context) }
    }

    fn write_member(&self, object: abi::Object, name: &[u8], held: Option<SlotValue>) {
        let owned;
        let (kind, number, text) = match held {
            Some(SlotValue::Bits(bits)) => (abi::UNSIGNED, bits.cast_signed(), ptr::null()),
            Some(SlotValue::Text(text)) => {
                owned = until_nul(&text.0);
                (abi::TEXT, 0, owned.as_ptr())
            }
            Some(SlotValue::Texts(_)) | None => (abi::UNSET, 0, ptr::null()),
        };
        let value = abi::Member { kind, number, text, texts: ptr::null() };
        // SAFETY: the context is this call's, and the adapter copies the strings.
        unsafe {
            (self.host.adapter.write_member)(self.call.context, object, until_nul(name).as_ptr(), &value)
        }
    }
}

impl Live {
    fn ask(&self, object: Object, key: &[u8], name: &[u8]) -> Option<Answer> {
        let (context, object) = (self.context.get()?, in_abi(object)?);
        let (key, name, mut answers) = (until_nul(key), until_nul(name), Vec::new());
        // SAFETY: the call is in progress on this thread, and the sink is what `copy` expects.
        unsafe {
            (self.adapter.member)(context, object, key.as_ptr(), name.as_ptr(), copy, sink(&mut answers));
        }
        answers.pop()
    }
}

impl Controller for Live {
    fn get(&self, object: Object, key: &[u8], name: &[u8]) -> Option<Member> {
        if object == Object::JobDesc {
            return members::slot_read(self.release, name, |slot| {
                match self.ask(object, key, slot.as_bytes())? {
                    Answer::Flag(flag) => Some(SlotValue::Bits(flag.into())),
                    Answer::Signed(number) => Some(SlotValue::Bits(number.cast_unsigned())),
                    Answer::SlotValue(held) => Some(held),
                }
            });
        }
        Some(match self.ask(object, key, name)? {
            Answer::Flag(flag) => Member::Flag(flag),
            Answer::Signed(number) => Member::Number(number as f64),
            Answer::SlotValue(SlotValue::Bits(bits)) => Member::Number(bits as f64),
            Answer::SlotValue(SlotValue::Text(text)) => Member::Text(text),
            Answer::SlotValue(SlotValue::Texts(texts)) => Member::Texts(texts),
        })
    }

    fn keys(&self, object: Object) -> Vec<Bytes> {
        let mut answers = Vec::new();
        if let Some((context, object)) = self.context.get().zip(in_abi(object)) {
            // SAFETY: the call is in progress on this thread, and the sink is what `copy` expects.
            unsafe { (self.adapter.keys)(context, object, copy, sink(&mut answers)) }
        }
        let text =
            |answer| if let Answer::SlotValue(SlotValue::Text(key)) = answer { Some(key) } else { None };
        let mut keys: Vec<_> = answers.into_iter().filter_map(text).collect();
        keys.sort_unstable();
        keys
    }
}

fn in_abi(object: Object) -> Option<abi::Object> {
    Some(match object {
        Object::JobDesc => abi::Object::JobDesc,
        Object::JobRec => abi::Object::JobRec,
        Object::Environment => abi::Object::Environment,
        Object::Partition => abi::Object::Partition,
        Object::Reservation => abi::Object::Reservation,
        Object::Job => abi::Object::Job,
        Object::Qos => abi::Object::Qos,
        Object::Call => return None,
    })
}

/// A Lua string as C sees it.
fn until_nul(text: &[u8]) -> CString {
    CString::new(text.split(|byte| *byte == 0).next().unwrap_or_default()).unwrap_or_default()
}

fn sink(answers: &mut Vec<Answer>) -> *mut c_void {
    ptr::from_mut(answers).cast()
}

/// # Safety
/// `sink` comes from [`sink`], and `member` is filled in as `jobweir.h` describes.
unsafe extern "C" fn copy(sink: *mut c_void, member: *const abi::Member) {
    // SAFETY: the caller's promise.
    unsafe {
        let member = &*member;
        let text = |text| bytes(text).map(Bytes::from);
        let answer = match member.kind {
            abi::FLAG => Some(Answer::Flag(member.number != 0)),
            abi::NUMBER => Some(Answer::Signed(member.number)),
            abi::UNSIGNED => Some(Answer::SlotValue(SlotValue::Bits(member.number.cast_unsigned()))),
            abi::TEXTS => {
                let texts = array(member.texts, member.number as u32).iter().map_while(|entry| text(*entry));
                Some(Answer::SlotValue(SlotValue::Texts(texts.collect())))
            }
            _ => text(member.text).map(SlotValue::Text).map(Answer::SlotValue),
        };
        (*sink.cast::<Vec<Answer>>()).extend(answer);
    }
}
