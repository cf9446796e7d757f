//! Says how a guest failed, in words that follow the name of the call.

use wasmtime::{GcHeapOutOfMemory, ThrownException, Trap};

use crate::console::Console;
use crate::text;

/// A failure that the host raised, and has already put into words.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Failure(pub(crate) String);

/// The same, with what the guest last printed to standard error: C's `assert` and `abort` leave no other message.
pub(crate) fn with_stderr_tail(error: wasmtime::Error, console: &mut Console) -> String {
    match (describe(error), console.take_stderr_tail()) {
        (how, words) if words.is_empty() => how,
        (how, words) => text::line(&format!("{how}, after printing: {words}")),
    }
}

pub(crate) fn describe(error: wasmtime::Error) -> String {
    if let Some(Failure(words)) = error.downcast_ref() {
        return text::line(words);
    }
    if error.is::<ThrownException>() {
        return "threw an exception that it did not catch".into();
    }
    if error.is::<GcHeapOutOfMemory<()>>() {
        return "held on to too many exceptions".into();
    }
    match error.downcast_ref() {
        Some(Trap::OutOfFuel) => "ran out of fuel".into(),
        Some(Trap::StackOverflow) => "ran out of stack".into(),
        // Where a guest's own stack ends, in its memory, most compilers leave no other sign.
        Some(Trap::MemoryOutOfBounds) => "ran out of stack, or reached outside its memory".into(),
        _ => text::line(&error.root_cause().to_string()),
    }
}
