//! Says how a guest failed, in words that follow the name of the call.

use wasmtime::{GcHeapOutOfMemory, ThrownException, Trap};

use crate::console::Console;
use crate::imports::State;
use crate::text;

/// A failure that the host raised, and has already put into words.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Failure(pub(crate) String);

/// From this size on, reading a file is the likely reason for running out of fuel.
const LARGE_FILE: usize = 50_000;

/// How an extension failed. If it ran out of fuel, this adds where and what to do.
pub(crate) fn explain(error: wasmtime::Error, state: &mut State, is_starting: bool) -> String {
    let (size, path) = &state.largest_file;
    let advice = if *size >= LARGE_FILE {
        format!(
            ", having read all {} KB of `{path}`; use the SDK's look-up, which takes one row of a CSV or JSON file",
            size / 1000
        )
    } else {
        "; look for an endless loop, or for work that need not be done each time".to_owned()
    };
    let error = match error.downcast_ref() {
        Some(Trap::OutOfFuel) => {
            Failure(format!("ran out of fuel{}{advice}", if is_starting { " as it started" } else { "" }))
                .into()
        }
        _ => error,
    };
    with_stderr_tail(error, &mut state.console)
}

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
