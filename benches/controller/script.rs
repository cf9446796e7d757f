//! One job_submit.lua under both plugins.

use crate::lab::Controller;
use crate::{array, timing};

pub const AS_POLICY: &str = "SlurmctldParameters=jobweir_policy=job_submit.lua";

/// Cori's script is in place.
pub fn compare(controller: &Controller, small: &Controller, jobs: usize) {
    timing::compare(controller, "Cori's script under both plugins", jobs, &[AS_POLICY]);
    array::compare(small, &[AS_POLICY]);
}
