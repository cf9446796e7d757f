//! The boundary with the adapter, behind safe types.
#![allow(unsafe_code, reason = "this is the C boundary")]

mod abi;
mod call;
mod digest;
mod entry;
mod hardware;
mod host;
mod label;
#[cfg(test)]
mod layout;
mod lists;
mod members;
mod standing;
mod system;

use std::ffi::{CStr, c_char};

use jobweir_engine::journal::Mode;
use jobweir_policy::Text;
use smallvec::SmallVec;

pub use self::abi::Level;
pub use self::call::{Call, Delivered, Raw};
pub use self::host::Host;
pub use self::system::{library_path, utc_offset};

/// The bytes of a C string, unless it is null.
///
/// # Safety
/// The pointer is null, or to a string that stays as it is for `'a`.
unsafe fn bytes<'a>(text: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes())
}

/// A copy of a C string, unless it is null or empty.
///
/// # Safety
/// The pointer is null, or to a string.
unsafe fn text(text: *const c_char) -> Option<Text> {
    // SAFETY: the caller's promise.
    unsafe { bytes(text) }
        .filter(|bytes| !bytes.is_empty())
        .map(|bytes| Text::from(&*String::from_utf8_lossy(bytes)))
}

/// A C array, which may be null if it is empty.
///
/// # Safety
/// The pointer is null, or to `length` items that stay as they are for `'a`.
unsafe fn array<'a, T>(items: *const T, length: u32) -> &'a [T] {
    // SAFETY: the caller's promise.
    if items.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(items, length as usize) } }
}

fn mode(observing: bool) -> Mode {
    if observing { Mode::Observe } else { Mode::Enforce }
}

/// Text for C, which cannot hold a NUL. Most is short enough for the stack.
struct Terminated(SmallVec<[u8; 256]>);

fn c_string(text: &[u8]) -> Terminated {
    let mut bytes = SmallVec::with_capacity(text.len() + 1);
    text.split(|byte| *byte == 0).for_each(|part| bytes.extend_from_slice(part));
    bytes.push(0);
    Terminated(bytes)
}

impl Terminated {
    fn as_ptr(&self) -> *const c_char {
        self.0.as_ptr().cast()
    }
}
