//! Prewarmed instances, which are made before their jobs come. A guest behaves exactly as in a fresh one.

use std::sync::Arc;

use jobweir_policy::extension::{Answer, Call, Instance};
use rustix::process::{Resource, getrlimit};
use wasmtime::Result;

use crate::imports::Grants;
use crate::instance::Guest;
use crate::limits::Budget;
use crate::pool::{InstancePool, Pooled};
use crate::program::Program;
use crate::watchdog;

/// One extension's pool of instances.
pub(crate) struct Prewarmed(Arc<InstancePool<Box<Guest>>>);

/// An instance that is freed by the pool's thread.
pub(crate) struct PooledInstance {
    /// `None` only while this is being dropped.
    guest: Option<Box<Guest>>,
    pool: Arc<InstancePool<Box<Guest>>>,
}

impl Prewarmed {
    /// None if the process cannot spare a thread, or has a limit on the address space that idle instances would take.
    pub(crate) fn start(program: &Arc<Program>, grants: &Arc<Grants>) -> Option<Self> {
        if getrlimit(Resource::As).current.is_some() {
            return None;
        }
        let (program, grants) = (Arc::clone(program), Arc::clone(grants));
        Some(Self(Arc::new(InstancePool::start(move || make(&program, &grants)).ok()?)))
    }

    /// Takes a prewarmed instance or, if none is ready, calls `make`.
    pub(crate) fn take(&self, make: impl FnOnce() -> Result<Guest>) -> Result<PooledInstance> {
        let mut guest = self.0.take().map_or_else(|| make().map(Box::new), Ok)?;
        // Skips the ticks that came while it stood idle, which would cost its job a system call.
        guest.store.set_epoch_deadline(1);
        Ok(PooledInstance { guest: Some(guest), pool: Arc::clone(&self.0) })
    }
}

/// Ignores errors: a job then makes its own instance, fails in the same way, and reports it.
fn make(program: &Arc<Program>, grants: &Arc<Grants>) -> Option<Box<Guest>> {
    let mut guest = Box::new(Guest::new(program, grants, Budget::JOB).ok()?);
    let _ = guest.logical_queue();
    let _ = guest.derived_job();
    // Processor time is a thread's own, so its count starts again.
    watchdog::watch(&mut guest.store, Budget::JOB.time);
    Some(guest)
}

impl Pooled for Box<Guest> {
    fn size(&self) -> usize {
        self.store.data().usage.memory
    }
}

impl Instance for PooledInstance {
    fn call(&mut self, call: &Call<'_>) -> Result<Answer, String> {
        self.guest.as_mut().ok_or("is gone")?.call(call)
    }

    fn take_log(&mut self) -> Vec<String> {
        self.guest.as_mut().map(|guest| guest.take_log()).unwrap_or_default()
    }

    fn fuel_used(&self) -> u64 {
        self.guest.as_ref().map_or(0, |guest| guest.fuel_used())
    }

    fn spend(&mut self, fuel: u64) {
        self.guest.iter_mut().for_each(|guest| guest.spend(fuel));
    }
}

impl Drop for PooledInstance {
    fn drop(&mut self) {
        if let Some(guest) = self.guest.take() {
            self.pool.discard(guest);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::thread;
    use std::time::Duration;

    use super::*;
    use crate::failure::Failure;

    const CORI: &[u8] = include_bytes!("../../../site-policies/cori/extension/cori.wasm");

    #[test]
    fn one_made_ahead_has_spent_the_same_fuel_and_is_weighed_by_its_memory() {
        let (program, grants) = (Arc::new(Program::compile(CORI).unwrap()), Arc::default());
        let prewarmed = Prewarmed::start(&program, &grants).unwrap();
        let take = |_| {
            thread::sleep(Duration::from_millis(10));
            prewarmed.take(|| Err(Failure("none is ready".into()).into())).ok()
        };
        let ready = (0..6000).find_map(take).unwrap();
        let own = Guest::new(&program, &grants, Budget::JOB).unwrap();
        assert!(own.fuel_used() > 1000);
        assert_eq!(ready.fuel_used(), own.fuel_used());
        assert!(ready.guest.as_ref().unwrap().size() > 1 << 20);
    }
}
