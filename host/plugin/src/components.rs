//! Tells the later components of a heterogeneous job what the earlier ones came to.

use std::cell::RefCell;

use jobweir_policy::{Decision, Field, Input, Policy, Totals, Value};

struct Earlier {
    first_licenses: Option<Value>,
    totals: Totals,
}

thread_local! {
    /// Slurm judges the components of a job in order, on one thread.
    static EARLIER: RefCell<Option<Earlier>> = const { RefCell::new(None) };
}

/// Decides a submission that is a component.
pub fn decide<E>(
    policy: &Policy,
    input: &mut Input,
    decide: impl FnOnce(&mut Input) -> Result<Decision, E>,
) -> Result<Decision, E> {
    let is_later = input.request.get(Field::LaterComponent) == Some(&true.into());
    if let Some(earlier) = EARLIER.take().filter(|_| is_later) {
        let first_licenses = earlier.first_licenses.filter(|_| policy.reads(Field::FirstLicenses));
        input.request.put(Field::FirstLicenses, first_licenses);
        input.earlier = earlier.totals;
    }
    let decision = decide(input)?;
    let licenses =
        if is_later { input.request.get(Field::FirstLicenses) } else { decision.job.get(Field::Licenses) };
    EARLIER.set(Some(Earlier { first_licenses: licenses.cloned(), totals: decision.totals.clone() }));
    Ok(decision)
}
