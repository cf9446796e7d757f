//! The languages that an extension can be written in, and what `new` and `build` need to know of each.

use std::path::Path;

use anyhow::{Result, bail};
use clap::ValueEnum;

use super::{c, go, js, python, rust};

/// Files that are embedded in this program: each one's path in the extension's folder, and its text.
pub type Files = &'static [(&'static str, &'static str)];

/// How extensions in one language are started and built.
pub struct Toolchain {
    /// The file by which `build` knows that a folder is in this language.
    pub source: &'static str,
    /// The file that may hold its description.
    pub described_in: &'static str,
    /// Whether the same source always gives the same component.
    pub is_reproducible: bool,
    /// What `new` writes for the author to edit. `{{name}}` stands for the extension's name.
    pub template: Files,
    /// Writes what the author imports into this folder, which is `sdk::FOLDER` and already holds `wit/`.
    pub write_sdk: fn(&Path) -> Result<()>,
    /// Builds the extension in this folder, whose path is absolute.
    pub build: fn(&Path) -> Result<Component>,
}

/// What a build made.
pub struct Component {
    /// The name of its file, unless `--out` gives another.
    pub file: String,
    pub bytes: Vec<u8>,
}

impl Component {
    /// A component with the name that the template's policy expects.
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { file: "extension.wasm".to_owned(), bytes }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Language {
    Rust,
    C,
    #[value(alias = "py")]
    Python,
    #[value(alias = "javascript")]
    Js,
    #[value(alias = "golang")]
    Go,
}

impl Language {
    pub fn toolchain(self) -> &'static Toolchain {
        match self {
            Self::Rust => &rust::TOOLCHAIN,
            Self::C => &c::TOOLCHAIN,
            Self::Python => &python::TOOLCHAIN,
            Self::Js => &js::TOOLCHAIN,
            Self::Go => &go::TOOLCHAIN,
        }
    }

    /// The language of the extension in a folder.
    pub fn of(folder: &Path) -> Result<Self> {
        let sources = |languages: &[Self]| {
            let names = languages.iter().map(|language| format!("`{}`", language.toolchain().source));
            names.collect::<Vec<_>>().join(", ")
        };
        let mut found = Self::value_variants().to_vec();
        found.retain(|language| folder.join(language.toolchain().source).exists());
        match found[..] {
            [language] => Ok(language),
            [] => bail!(
                "`{}` holds no extension: it has none of {}; `jobweir extension new` starts one",
                folder.display(),
                sources(Self::value_variants())
            ),
            _ => bail!("`{}` holds {}; choose one with --lang", folder.display(), sources(&found)),
        }
    }
}
