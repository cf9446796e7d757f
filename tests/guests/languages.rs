//! Builds each language's template and conformance guest as an author would, outside the checkout.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::extension_build;
use crate::product::{Folder, Ran, checkout};

/// The files that `conformance/` has for every language.
const SITE: [&str; 4] = ["policy.yaml", "tests.yaml", "data/projects.txt", "data/notes/motd.txt"];

pub struct Language {
    /// As `--lang` takes it.
    pub name: &'static str,
    /// The file of the template that an author edits.
    pub source: &'static str,
    /// The conformance guest, once it is built and compiled. A large one takes minutes.
    guest: OnceLock<Vec<u8>>,
}

pub static RUST: Language = Language::new("rust", "src/lib.rs");
pub static C: Language = Language::new("c", "extension.c");
pub static PYTHON: Language = Language::new("python", "extension.py");
pub static JS: Language = Language::new("js", "extension.js");
pub static GO: Language = Language::new("go", "extension.go");

pub fn suite(path: &str) -> PathBuf {
    checkout("tests/guests/conformance").join(path)
}

/// `jobweir extension build` in a folder. With the checkout's versions and target folder, Rust's bindings
/// generator is not compiled again.
pub fn build_in(folder: &Path) -> Command {
    if folder.join("Cargo.toml").exists() {
        fs::copy(checkout("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    }
    let mut build = extension_build();
    build.current_dir(folder).env("CLANG_FLAGS", "-Werror");
    build.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap());
    build
}

impl Language {
    const fn new(name: &'static str, source: &'static str) -> Self {
        Self { name, source, guest: OnceLock::new() }
    }

    /// A folder that holds what `extension new` writes under this name.
    pub fn start(&self, name: &str) -> Folder {
        let folder = Folder::with(&[]);
        let ran = folder.jobweir(&format!("extension new {name} --lang {}", self.name));
        assert_eq!(ran.status, 0, "{ran:?}");
        folder
    }

    /// A folder with the conformance suite and this language's guest, whose code is in the compile cache.
    pub fn conformance(&self) -> Folder {
        site_with(self.guest.get_or_init(|| {
            let folder = self.start("conformance");
            let (built, source) = (folder.path().join("conformance"), Path::new(self.source));
            fs::copy(suite(self.name).join(source.file_name().unwrap()), built.join(source)).unwrap();
            let ran = Ran::of(&mut build_in(&built));
            assert_eq!(ran.status, 0, "{ran:?}");

            let guest = fs::read(built.join("extension.wasm")).unwrap();
            let ran = site_with(&guest).jobweir("explain -- sbatch");
            assert_eq!(ran.status, 0, "{ran:?}");
            guest
        }))
    }
}

fn site_with(guest: &[u8]) -> Folder {
    let folder = Folder::with(&[]);
    for path in SITE {
        folder.write(path, fs::read(suite(path)).unwrap());
    }
    folder.write("extension.wasm", guest);
    folder
}
