//! `jobweir extension new`: writes a folder with a working extension, a policy and tests.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::language::{Files, Language};
use super::{Exit, sdk};

/// Every language's template does the same, so one policy and its tests serve them all.
const SHARED: Files = &[
    ("policy.yaml", include_str!("../../../../../guest-sdk/templates/shared/policy.yaml")),
    ("tests.yaml", include_str!("../../../../../guest-sdk/templates/shared/tests.yaml")),
];

#[derive(clap::Args)]
pub struct Options {
    /// The folder to write; its last part names the extension
    name: PathBuf,
    /// The language to write it in
    #[arg(long, ignore_case = true, default_value = "rust")]
    lang: Language,
}

pub fn run(Options { name: folder, lang }: &Options) -> Result<Exit> {
    let (name, toolchain) = (name_of(folder)?, lang.toolchain());
    let files = toolchain.template.iter().chain(SHARED);
    let files: Vec<_> =
        files.map(|(path, text)| (folder.join(path), text.replace("{{name}}", &name))).collect();
    let sdk = folder.join(sdk::FOLDER);
    if let Some(path) =
        files.iter().map(|(path, _)| path).chain([&sdk]).find(|it| it.symlink_metadata().is_ok())
    {
        bail!("`{}` already exists, so nothing was written; name another folder", path.display());
    }

    let mut out = anstream::stdout().lock();
    for (path, text) in files {
        fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| fs::File::create_new(&path)?.write_all(text.as_bytes()))
            .with_context(|| format!("cannot write `{}`", path.display()))?;
        writeln!(out, "wrote {}", path.display())?;
    }
    sdk::refresh(folder, toolchain)?;
    writeln!(out, "wrote {}/", sdk.display())?;
    writeln!(out, "next: run `jobweir extension build` and `jobweir test` in that folder")?;
    Ok(Exit::Success)
}

/// The name goes into YAML, TOML and source code as it is, so it may hold nothing that they would act on.
fn name_of(folder: &Path) -> Result<String> {
    let folder = std::path::absolute(folder)?;
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    ensure!(
        name.starts_with(|first: char| first.is_ascii_alphabetic()) && name.chars().all(is_plain),
        "`{}` cannot name an extension; start with a letter, and use only letters, digits, `-` and `_`",
        name.escape_debug()
    );
    Ok(name.into_owned())
}
