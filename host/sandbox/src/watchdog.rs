//! Stops a guest that takes far more time than its fuel suggests.
//!
//! Fuel counts instructions, and one that misses every cache takes hundreds of times as long as the rest.
//! The watchdog counts the thread's processor time, so that a busy machine refuses no job.

use std::time::Duration;
use std::{io, thread};

use wasmtime::{Engine, Store, UpdateDeadline};

use crate::failure::Failure;
use crate::{supervisor, threads};

/// How often a running guest's time is looked at. It may overrun its limit by two of these.
const TICK: Duration = Duration::from_millis(50);

/// Starts the thread that ticks for all of an engine's guests.
pub(crate) fn start(engine: Engine) -> io::Result<()> {
    let tick = move || {
        loop {
            thread::sleep(TICK);
            engine.increment_epoch();
        }
    };
    thread::Builder::new().name("jobweir-tick".into()).spawn(tick).map(drop)
}

/// Limits a store from here on. It may move to another thread only before it next runs.
pub(crate) fn watch<T>(store: &mut Store<T>, limit: Duration) {
    // The count starts at the first tick, so that the usual guest, which sees none, costs no system call.
    let mut first_tick = None;
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(move |_| {
        supervisor::ask().map_err(Failure)?;
        let now = threads::processor_time()?;
        if now.saturating_sub(*first_tick.get_or_insert(now)) > limit {
            return Err(Failure(format!("ran out of time (the limit is {limit:?})")).into());
        }
        Ok(UpdateDeadline::Continue(1))
    });
}

#[cfg(test)]
mod tests {
    use wasmtime::{Instance, Module, Result};

    use super::*;
    use crate::{failure, limits};

    /// Runs some instructions, which may call `$sleep`, with no end of fuel and 20 ms of time.
    fn run(instructions: &str) -> Result<()> {
        let engine = limits::engine().unwrap();
        let text =
            format!(r#"(module (import "" "" (func $sleep)) (func $run {instructions}) (start $run))"#);
        let mut store = Store::new(engine, ());
        store.set_fuel(u64::MAX)?;
        watch(&mut store, Duration::from_millis(20));
        let sleep = wasmtime::Func::wrap(&mut store, || thread::sleep(2 * TICK));
        Instance::new(&mut store, &Module::new(engine, wat::parse_str(text)?)?, &[sleep.into()]).map(drop)
    }

    #[test]
    fn a_guest_is_stopped_though_it_has_fuel() {
        assert_eq!(
            failure::describe(run("(loop (br 0))").unwrap_err()),
            "ran out of time (the limit is 20ms)"
        );
    }

    #[test]
    fn time_off_the_processor_does_not_count() {
        run(&"(call $sleep) (loop)".repeat(3)).unwrap();
    }
}
