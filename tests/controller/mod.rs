//! The plugin in real controllers: Slurm 22.05 and 24.11, started by `tests/cluster/cluster start`.

mod agreement;
mod cori;
mod failures;
mod generated;
mod inputs;
mod lab;
mod note;
mod plain;
mod snapshot;
mod updates;
mod writes;
