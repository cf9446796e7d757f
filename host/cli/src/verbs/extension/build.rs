//! `jobweir extension build`: makes a component of the source in a folder.

use std::io::{self, IsTerminal as _, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use jobweir_engine::inspection;
use jobweir_policy::extension::ExtensionEntry;

use super::language::{Component, Language, Toolchain};
use super::{Exit, description, module, rust, sdk, sources};

/// In the SDK's folder, what the last build was made from.
const STAMP: &str = ".built";
const WATCH_INTERVAL: Duration = Duration::from_millis(300);

#[derive(clap::Args)]
pub struct Options {
    /// The folder that holds Cargo.toml, extension.c, extension.py, extension.js or extension.go; or a module for wasip1
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The language, if the folder holds more than one of those
    #[arg(long, ignore_case = true)]
    lang: Option<Language>,
    /// Where to write the component [default: DIR/extension.wasm; for a crate with its own SDK, the library's name]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The file that holds the extension's description [default: its main source]
    #[arg(long, value_name = "FILE")]
    description: Option<PathBuf>,
    /// Build even if the source is unchanged
    #[arg(long)]
    force: bool,
    /// Build again whenever the source changes, until interrupted
    #[arg(long)]
    watch: bool,
}

pub fn run(options: &Options) -> Result<Exit> {
    let Options { dir, lang, .. } = options;
    let folder = dir.canonicalize().with_context(|| format!("cannot read `{}`", dir.display()))?;
    if folder.is_file() {
        ensure!(!options.watch, "`--watch` needs a folder");
        return wrap(options).map(|()| Exit::Success);
    }
    let language = lang.map_or_else(|| Language::of(dir), Ok)?;
    let toolchain = language.toolchain();
    ensure!(folder.join(toolchain.source).exists(), "`{}` has no `{}`", dir.display(), toolchain.source);
    if !matches!(language, Language::Rust) || rust::uses_embedded_sdk(&folder) {
        sdk::refresh(&folder, toolchain)?;
    }
    if options.watch {
        watch(options, &folder, toolchain);
    }
    build(options, &folder, toolchain).map(|_| Exit::Success)
}

fn watch(options: &Options, folder: &Path, toolchain: &Toolchain) -> ! {
    let mut built_from = None;
    loop {
        // An editor may be replacing a file just now.
        let sources = sources::digest(folder).ok();
        if sources.is_some() && sources != built_from {
            built_from = sources;
            match build(options, folder, toolchain) {
                // Loading it has it compiled, so that the next command need not wait.
                Ok(out) => drop(inspection::inspect(
                    Path::new(""),
                    &ExtensionEntry { module: out.to_string_lossy().into(), ..Default::default() },
                )),
                Err(error) => anstream::eprintln!("error: {error:#}"),
            }
            anstream::eprintln!("waiting for a change");
        }
        thread::sleep(WATCH_INTERVAL);
    }
}

fn build(options: &Options, folder: &Path, toolchain: &Toolchain) -> Result<PathBuf> {
    let own = Some(options.dir.join(toolchain.described_in)).filter(|path| path.exists());
    let description =
        options.description.clone().or(own).map(|path| description::read(&path)).transpose()?.flatten();
    let out =
        |component: &Component| options.out.clone().unwrap_or_else(|| options.dir.join(&component.file));
    let (stamp, usual) = (folder.join(sdk::FOLDER).join(STAMP), out(&Component::new(Vec::new())));
    let sources = (!toolchain.is_reproducible).then(|| sources::digest(folder)).transpose()?;
    let sources = sources.map(|digest| format!("{digest} {description:?}"));
    if let Some(sources) = sources.as_ref().filter(|_| !options.force)
        && let (Ok(last), Ok(component)) = (fs::read_to_string(&stamp), fs::read(&usual))
        && last == sources::stamp(sources, &component)
    {
        anstream::eprintln!("note: the source is unchanged, so the component is too");
        anstream::println!("{}", usual.display());
        return Ok(usual);
    }
    if io::stderr().is_terminal() {
        anstream::eprintln!("building {}", options.dir.join(toolchain.source).display());
    }
    let component = (toolchain.build)(folder)?;
    let out = out(&component);
    let component = finish(component.bytes, description, &out)?;
    sources.map_or(Ok(()), |sources| fs::write(stamp, sources::stamp(&sources, &component)))?;
    Ok(out)
}

/// Makes a component of another toolchain's module.
fn wrap(Options { dir: path, out, description, .. }: &Options) -> Result<()> {
    let out = out.clone().unwrap_or_else(|| path.with_file_name(Component::new(Vec::new()).file));
    ensure!(
        out.canonicalize().ok() != path.canonicalize().ok(),
        "the component would replace the module; give --out"
    );
    let description = description.as_deref().map(description::read).transpose()?.flatten();
    let component =
        module::component(fs::read(path)?).with_context(|| format!("cannot use `{}`", path.display()))?;
    finish(component, description, &out).map(drop)
}

fn finish(mut component: Vec<u8>, description: Option<String>, out: &Path) -> Result<Vec<u8>> {
    description.inspect(|text| description::add_to(&mut component, text));
    replace(out, &component).with_context(|| format!("cannot write `{}`", out.display()))?;
    anstream::println!("{}", out.display());
    Ok(component)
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
