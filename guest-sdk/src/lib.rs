//! Write a jobweir extension in Rust: implement a trait, export it, and run `jobweir extension build`.
//!
//! Later releases keep all that this documentation shows. Hidden items serve the macros, and may change.
//!
//! ```
//! use jobweir_guest::testing::FakeJob;
//! use jobweir_guest::{Key, LogicalQueue, Site, field};
//!
//! struct Racks;
//!
//! impl LogicalQueue for Racks {
//!     fn keys(site: &Site) -> Result<Vec<Key>, String> {
//!         let size: i64 = site.setting("NodesPerRack")?;
//!         let key = Key::criterion("MinRacks", move |job, racks: i64| {
//!             job.get(field::NODES).is_some_and(|nodes| nodes >= racks * size)
//!         });
//!         Ok(vec![key.reads(field::NODES).describe("The job fills this many racks.")])
//!     }
//! }
//!
//! jobweir_guest::export_logical_queue!(Racks);
//!
//! let job = FakeJob::new().setting("NodesPerRack", 192).with(field::NODES, 400);
//! assert!(job.matches::<Racks>("MinRacks", 2));
//! assert!(!job.matches::<Racks>("MinRacks", 3));
//! ```

#[cfg(target_family = "wasm")]
#[doc(hidden)]
#[allow(unsafe_code, missing_docs, reason = "generated bindings")]
pub mod component;
mod config;
mod export;
pub mod field;
#[cfg(any(target_family = "wasm", test))]
mod heap;
mod job;
mod points;
#[cfg(not(target_family = "wasm"))]
pub mod testing;
mod units;
mod value;
mod yaml;

pub use config::{Body, Config, Keys, Term};
pub use job::{Changes, Job, Site};
pub use points::{Declared, DerivedField, DerivedJob, Hook, Key, LogicalQueue, SiteConfig};
pub use value::{Kind, Megabytes, Millionths, Minutes, Names, Value};
pub use yaml::{FromYaml, Yaml};
