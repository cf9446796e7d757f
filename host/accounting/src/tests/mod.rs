//! Reading and planning, without Slurm. The product's controller tests show that sacctmgr takes the plans.

mod planning;
mod reading;

use jobweir_policy::{Diagnostics, Policy};

use crate::Accounting;

fn read(policy: &str) -> Result<Accounting, Diagnostics> {
    crate::declared(&Policy::from_yaml(policy)?)
}

#[track_caller]
fn declared(policy: &str) -> Accounting {
    read(policy).unwrap_or_else(|mistakes| panic!("{}", mistakes.render(false)))
}
