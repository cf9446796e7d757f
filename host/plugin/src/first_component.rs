//! Tells the later components of a heterogeneous job which licences the first has.

use std::cell::Cell;

use jobweir_policy::{Decision, Field, Input};

/// Slurm refuses a job with a longer list of licences.
const LONGEST: usize = 1024;

thread_local! {
    /// Slurm judges the components of a job in order, on one thread. An array needs no destructor, which would have
    /// to run after Slurm has unloaded this library.
    static LICENSES: Cell<([u8; LONGEST], usize)> = const { Cell::new(([0; LONGEST], 0)) };
}

/// Decides a submission. Any that is no later component may be a first one.
pub fn with_its_licenses(input: &mut Input, decide: impl FnOnce(&Input) -> Decision) -> Decision {
    if input.request.get(Field::LaterComponent) == Some(&true.into()) {
        let (bytes, length) = LICENSES.get();
        let list = str::from_utf8(&bytes[..length]).ok().filter(|list| !list.is_empty());
        input.request.put(Field::FirstLicenses, list.map(Into::into));
        return decide(input);
    }
    let decision = decide(input);
    let list = decision.job.text(Field::Licenses).filter(|list| list.len() <= LONGEST);
    let (list, mut bytes) = (list.map_or("", |list| list.as_str()), [0; LONGEST]);
    bytes[..list.len()].copy_from_slice(list.as_bytes());
    LICENSES.set((bytes, list.len()));
    decision
}
