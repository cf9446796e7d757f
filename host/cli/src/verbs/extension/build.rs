//! `jobweir extension build`: makes a component of the source in a folder.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::language::Language;
use super::{Exit, rust, sdk};

#[derive(clap::Args)]
pub struct Options {
    /// The folder that holds Cargo.toml, extension.c, extension.py or extension.js
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The language, if the folder holds more than one of those
    #[arg(long, ignore_case = true)]
    lang: Option<Language>,
    /// Where to write the component [default: DIR/extension.wasm; for a crate with its own SDK, the library's name]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(Options { dir, lang, out }: Options) -> Result<Exit> {
    let folder = dir.canonicalize().with_context(|| format!("cannot read `{}`", dir.display()))?;
    let language = lang.map_or_else(|| Language::of(&dir), Ok)?;
    let toolchain = language.toolchain();
    ensure!(folder.join(toolchain.source).exists(), "`{}` has no `{}`", dir.display(), toolchain.source);
    if !matches!(language, Language::Rust) || rust::uses_embedded_sdk(&folder) {
        sdk::refresh(&folder, toolchain)?;
    }
    let component = (toolchain.build)(&folder)?;
    let out = out.unwrap_or_else(|| dir.join(component.file));
    replace(&out, &component.bytes).with_context(|| format!("cannot write `{}`", out.display()))?;
    anstream::println!("{}", out.display());
    Ok(Exit::Success)
}

/// Writes by renaming, so that a controller never reads half a component.
fn replace(path: &Path, component: &[u8]) -> Result<()> {
    let old = fs::metadata(path).ok();
    ensure!(old.as_ref().is_none_or(fs::Metadata::is_file), "it is not a regular file, so it is left alone");
    if let Ok(present) = fs::read(path) {
        let is_ours = present.is_empty() || present.starts_with(b"\0asm");
        ensure!(is_ours, "it exists and is not WebAssembly, so it is left alone");
    }
    let folder = std::path::absolute(path)?.with_file_name("");
    let mut file =
        tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(component)?;
    // Whoever could read the old one, such as slurmctld, can read this. The mode is right only with the same owner.
    if let Some(old) = old.filter(|old| fchown(&file, Some(old.uid()), Some(old.gid())).is_ok()) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.persist(path)?;
    Ok(())
}
