//! Says how a guest failed, in words that follow the name of the call.

use wasmtime::Trap;

use crate::text;

/// A failure that the host raised, and has already put into words.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Failure(pub(crate) String);

pub(crate) fn describe(error: wasmtime::Error) -> String {
    if let Some(Failure(words)) = error.downcast_ref() {
        return text::line(words);
    }
    match error.downcast_ref() {
        Some(Trap::OutOfFuel) => "ran out of fuel".into(),
        Some(Trap::StackOverflow) => "ran out of stack".into(),
        // Where a guest's own stack ends, in its memory, most compilers leave no other sign.
        Some(Trap::MemoryOutOfBounds) => "ran out of stack, or reached outside its memory".into(),
        _ => text::line(&error.root_cause().to_string()),
    }
}
