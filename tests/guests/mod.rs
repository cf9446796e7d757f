//! Extensions built from source, which needs a rustc with the wasm32 target, and the other languages' tools.
//!
//! If the usual rustc has none, name another in `JOBWEIR_GUEST_RUSTC`; `RUSTC` would rebuild the host too.

mod authors;
mod build;
mod c;
pub mod conformance;
mod editing;
mod faults;
mod frozen;
pub mod languages;
mod lua;
mod new;
mod points;
mod prewarm;
mod scripting;
mod site;
mod trials;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use crate::product::{Ran, built, checkout, command};

/// Builds the extension in a folder of the checkout, leaving the checkout as it was.
pub fn build(folder: &str) -> PathBuf {
    let component = Path::new(env!("CARGO_TARGET_TMPDIR")).join(folder.replace('/', "-") + ".wasm");
    let ran = Ran::of(extension_build().arg(checkout(folder)).arg("--out").arg(&component));
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    component
}

/// The extension in `probe/`, which uses every part of the interface and misbehaves on demand.
pub fn probe() -> &'static Path {
    static PROBE: OnceLock<PathBuf> = OnceLock::new();
    PROBE.get_or_init(|| build("tests/guests/probe"))
}

/// `jobweir extension build`, with the rustc for guests.
fn extension_build() -> Command {
    let mut jobweir = command(built("jobweir"));
    jobweir
        .args(["extension", "build"])
        .envs(std::env::var_os("JOBWEIR_GUEST_RUSTC").map(|path| ("RUSTC", path)));
    jobweir
}
