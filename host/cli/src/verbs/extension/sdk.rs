//! The folder, beside an extension's source, in which jobweir keeps the WIT and what the author imports.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::language::Toolchain;

pub const FOLDER: &str = "jobweir-sdk";
pub const WIT: &str = include_str!("../../../../../wit/extension.wit");

/// Marks the folder as ours to write in, and keeps it out of the author's repository.
const MARK: (&str, &str) =
    (".gitignore", "# `jobweir extension build` writes this folder. Edits are lost.\n*\n");

/// Brings the SDK in an extension's folder up to this program's version.
pub fn refresh(extension: &Path, toolchain: &Toolchain) -> Result<()> {
    let sdk = extension.join(FOLDER);
    ensure!(
        !sdk.exists() || holds(&sdk.join(MARK.0), MARK.1.as_bytes()),
        "`{}` is not marked as jobweir's own, so it is left alone; move it away, and build again",
        sdk.display()
    );
    write(&sdk, &[MARK, ("wit/extension.wit", WIT)])?;
    (toolchain.write_sdk)(&sdk)
}

/// Writes files under a folder. Those that are already right keep their times, so nothing is rebuilt.
pub fn write(folder: &Path, files: &[(impl AsRef<Path>, impl AsRef<[u8]>)]) -> Result<()> {
    for (name, content) in files {
        let path = folder.join(name);
        if !holds(&path, content.as_ref()) {
            fs::create_dir_all(path.with_file_name(""))
                .and_then(|()| fs::write(&path, content))
                .with_context(|| format!("cannot write `{}`", path.display()))?;
        }
    }
    Ok(())
}

fn holds(path: &Path, content: &[u8]) -> bool {
    fs::read(path).is_ok_and(|present| present == content)
}
