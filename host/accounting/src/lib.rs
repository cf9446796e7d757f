//! QOS, accounts and shares as code. It serves the `jobweir` command, and slurmctld never links it.
#![forbid(unsafe_code)]

mod model;
pub mod setting;
mod value;

pub use model::{Account, Accounting, Member, ROOT, Settings, Share};
pub use value::{Kind, Value};
