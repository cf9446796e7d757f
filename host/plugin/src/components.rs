//! Tells the later components of a heterogeneous job what the earlier ones came to.

use std::sync::{Mutex, PoisonError};

use jobweir_policy::{Decision, Field, Input, Policy, Totals, Value};

use crate::scratch;

/// More than slurmctld has threads. Nothing tells a plugin that a job has no more components, so the oldest goes.
const MOST_JOBS: usize = 2048;

struct Earlier {
    /// Slurm judges the components of a job in order, on one thread.
    thread: usize,
    first_licenses: Option<Value>,
    totals: Totals,
}

#[derive(Default)]
pub struct Components(Mutex<Vec<Earlier>>);

impl Components {
    /// Decides a submission that is a component.
    pub fn decide(
        &self,
        policy: &Policy,
        input: &mut Input,
        decide: impl FnOnce(&Input) -> Decision,
    ) -> Decision {
        let (thread, jobs) =
            (scratch::this_thread(), || self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let is_later = input.request.get(Field::LaterComponent) == Some(&true.into());
        let earlier = jobs().extract_if(.., |job| job.thread == thread).last().filter(|_| is_later);
        if let Some(earlier) = earlier {
            input.request.put(
                Field::FirstLicenses,
                earlier.first_licenses.filter(|_| policy.reads(Field::FirstLicenses)),
            );
            input.earlier = earlier.totals;
        }
        let decision = decide(input);
        let licenses = if is_later {
            input.request.get(Field::FirstLicenses)
        } else {
            decision.job.get(Field::Licenses)
        };
        scratch::lasting(|| {
            let mut jobs = jobs();
            if jobs.len() == MOST_JOBS {
                jobs.remove(0);
            }
            // A clone would share its bytes with this call's.
            let first_licenses = licenses.and_then(Value::as_text).map(|list| list.as_str().into());
            jobs.push(Earlier { thread, first_licenses, totals: decision.totals.clone() });
        });
        decision
    }
}
