//! A script's view of slurmctld's own structures during one call, and its writes to them.

use std::cell::Cell;
use std::ffi::c_void;
use std::io::Write as _;
use std::ptr;
use std::rc::Rc;

use jobweir_lua_host::members::{self, SlotValue};
use jobweir_policy::Release;
use jobweir_policy::script::{Bytes, Controller, Member, MemberWrite, Object};
use smallvec::SmallVec;

use super::lists::visit;
use super::{Call, abi, array, bytes};

/// It is not `Send`, so it stays on the thread that holds slurmctld's locks.
struct LiveController {
    adapter: &'static abi::Host,
    release: Release,
    /// The call's context, for as long as the call lasts.
    context: Cell<Option<*mut c_void>>,
}

/// Disconnects a [`LiveController`] from its call when dropped, even in a panic.
struct CallGuard(Rc<LiveController>);

impl Drop for CallGuard {
    fn drop(&mut self) {
        self.0.context.set(None);
    }
}

impl Call<'_> {
    /// The uid that a script sees as the caller: the actor, unless root submits for someone else.
    pub fn caller(&self) -> u32 {
        self.call.caller
    }

    /// Gives `borrow` access to slurmctld's structures. A handle that outlives it answers nothing.
    pub fn with_controller<T>(&self, borrow: impl FnOnce(Rc<dyn Controller>) -> T) -> T {
        let context = Cell::new(Some(self.call.context));
        let guard = CallGuard(Rc::new(LiveController {
            adapter: self.host.adapter,
            release: self.host.release,
            context,
        }));
        borrow(guard.0.clone())
    }

    /// Has the adapter leave the request and the message just as they are.
    pub fn keep_raw(self) {
        // SAFETY: the context is this call's.
        unsafe { (self.host.adapter.keep_raw)(self.call.context) }
    }

    /// Makes a script's writes, in order.
    pub fn write_members(&mut self, writes: &[MemberWrite]) {
        for write in writes {
            match (write.object, &write.value, members::slot_write(self.host.release, write)) {
                (Object::Environment, Member::Text(value), _) => {
                    self.write_member(write.object, &write.name.0, Some(SlotValue::Text(value.clone())));
                }
                (.., Some((slot, held))) => self.write_member(Object::JobDesc, slot.as_bytes(), held),
                _ => {}
            }
        }
    }

    fn write_member(&self, object: Object, name: &[u8], held: Option<SlotValue>) {
        let owned;
        let (kind, number, text) = match held {
            Some(SlotValue::Bits(bits)) => (abi::UNSIGNED, bits.cast_signed(), ptr::null()),
            Some(SlotValue::Text(text)) => {
                owned = until_nul(&text.0);
                (abi::TEXT, 0, owned.as_ptr().cast())
            }
            Some(SlotValue::Texts(_)) | None => (abi::UNSET, 0, ptr::null()),
        };
        let (name, value) = (until_nul(name), abi::Member { kind, number, text, texts: ptr::null() });
        // SAFETY: the context is this call's, and the adapter copies the strings.
        unsafe {
            (self.host.adapter.write_member)(self.call.context, object as u32, name.as_ptr().cast(), &value)
        }
    }
}

impl LiveController {
    /// The call's context, unless the call is over or the adapter does not serve this object.
    fn context_for(&self, object: Object) -> Option<*mut c_void> {
        self.context.get().filter(|_| object != Object::Call)
    }

    /// A member's value, with its kind in the ABI.
    fn ask(&self, object: Object, key: &[u8], name: &[u8]) -> Option<(u32, SlotValue)> {
        let (context, object) = (self.context_for(object)?, object as u32);
        let (key, name, mut answer) = (until_nul(key), until_nul(name), None);
        // SAFETY: the call is in progress on this thread, and the adapter hands the visitor a whole member.
        unsafe {
            visit!(
                self.adapter,
                member(context, object, key.as_ptr().cast(), name.as_ptr().cast()),
                |member| {
                    answer = copy(member).map(|value| (member.kind, value));
                }
            );
        }
        answer
    }
}

impl Controller for LiveController {
    fn get(&self, object: Object, key: &[u8], name: &[u8]) -> Option<Member> {
        if object == Object::JobDesc {
            return members::slot_read(self.release, name, |slot| {
                Some(self.ask(object, key, slot.as_bytes())?.1)
            });
        }
        Some(match self.ask(object, key, name)? {
            (abi::FLAG, SlotValue::Bits(bits)) => Member::Flag(bits != 0),
            (abi::NUMBER, SlotValue::Bits(bits)) => Member::Number(bits.cast_signed() as f64),
            (_, SlotValue::Bits(bits)) => Member::Number(bits as f64),
            (_, SlotValue::Text(text)) => Member::Text(text),
            (_, SlotValue::Texts(texts)) => Member::Texts(texts),
        })
    }

    fn keys(&self, object: Object) -> Vec<Bytes> {
        let mut keys = Vec::new();
        let Some(context) = self.context_for(object) else { return keys };
        // SAFETY: as for `ask`.
        unsafe {
            visit!(self.adapter, keys(context, object as u32), |member| {
                if let Some(SlotValue::Text(key)) = copy(member) {
                    keys.push(key);
                }
            });
        }
        keys.sort_unstable();
        keys
    }

    fn job_ids(&self) -> Vec<u32> {
        let mut ids = Vec::new();
        let Some(context) = self.context_for(Object::Job) else { return ids };
        // SAFETY: as for `ask`.
        unsafe { visit!(self.adapter, keys(context, Object::Job as u32), |id| ids.push(id.number as u32)) };
        ids
    }

    fn job_member(&self, id: u32, name: &[u8]) -> Option<Member> {
        let mut key = [0; "4294967295".len()];
        write!(&mut key[..], "{id}").ok()?;
        self.get(Object::Job, &key, name)
    }
}

/// A Lua string as C sees it.
fn until_nul(text: &[u8]) -> SmallVec<[u8; 32]> {
    let mut string = SmallVec::from_slice(text.split(|byte| *byte == 0).next().unwrap_or_default());
    string.push(0);
    string
}

/// # Safety
/// `member` is filled in as `jobweir.h` describes.
unsafe fn copy(member: &abi::Member) -> Option<SlotValue> {
    // SAFETY: the caller's promise.
    unsafe {
        let text = |text| bytes(text).map(Bytes::from);
        match member.kind {
            abi::FLAG => Some(SlotValue::Bits((member.number != 0).into())),
            abi::NUMBER | abi::UNSIGNED => Some(SlotValue::Bits(member.number.cast_unsigned())),
            abi::TEXTS => {
                let texts = array(member.texts, member.number as u32).iter().map_while(|entry| text(*entry));
                Some(SlotValue::Texts(texts.collect()))
            }
            _ => text(member.text).map(SlotValue::Text),
        }
    }
}
