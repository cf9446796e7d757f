//! QOS, accounts and shares as code. It serves the `jobweir` command, and slurmctld never links it.
#![forbid(unsafe_code)]

mod access;
mod declared;
mod error;
mod fault;
mod import;
mod live;
mod model;
mod plan;
pub mod priority;
pub mod setting;
mod subject;
#[cfg(test)]
mod tests;
mod tres;
mod value;

pub use declared::declared;
pub use error::Error;
pub use import::Import;
pub use live::{Live, Run};
use model::ROOT;
pub use model::{Account, Accounting, Member, Settings, Share};
pub use plan::{Action, Edit, Halt, Plan, Step};
pub use subject::Subject;
pub use value::{Kind, Value};
