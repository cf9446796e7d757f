//! The plugin in real controllers: Slurm 22.05 and 24.11, started by `tests/cluster/cluster start`.

mod accounting;
mod agreement;
mod cori;
mod failures;
mod generated;
mod guide;
mod history;
mod inputs;
mod lab;
mod languages;
mod levels;
mod logrotate;
mod lua;
mod note;
mod observing;
mod plain;
mod priority;
mod refusals;
mod reloading;
mod script;
mod snapshot;
mod soak;
mod tidying;
mod updates;
mod writes;
