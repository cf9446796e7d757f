//! Builds the components that run a `job_submit.lua`: PUC Lua as it is published, with the C in `runtime/`.
//!
//! `make build` runs `build-lua FOLDER`. Without the compiler it says so and builds nothing, since the rest of
//! jobweir needs none. `CLANG` names another compiler, and `CLANG_FLAGS` adds to its flags.

mod clang;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, thread};

use anyhow::{Context, Result, anyhow, ensure};
use wit_bindgen_core::wit_parser::Resolve;
use wit_component::ComponentEncoder;

use crate::clang::Clang;

/// The first is that of Debian's Slurm, the second that of RHEL 9's.
const VERSIONS: [&str; 2] = ["5.1", "5.4"];

const HERE: &str = env!("CARGO_MANIFEST_DIR");

fn main() -> Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).context("usage: build-lua FOLDER")?);
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let clang = match Clang::find(scratch.path()) {
        Ok(clang) => clang,
        Err(cause) => {
            eprintln!("note: this build cannot run a job_submit.lua: {cause:#}\n{}", clang::HOW_TO_GET);
            return Ok(());
        }
    };
    write_bindings(scratch.path())?;
    let sources = lua_sources()?;
    fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    thread::scope(|scope| {
        let (clang, sources, scratch, folder) = (&clang, &sources, scratch.path(), &folder);
        let builds = VERSIONS.map(|version| {
            scope.spawn(move || {
                let module = clang.build(&version_in(sources, version)?, scratch, &scratch.join(version))?;
                write_component(&module, &folder.join(format!("lua-{version}.wasm")))
            })
        });
        builds.into_iter().try_for_each(|build| build.join().map_err(|_| anyhow!("a build panicked"))?)
    })
}

fn write_bindings(folder: &Path) -> Result<()> {
    let mut resolve = Resolve::default();
    let package = resolve.push_file(Path::new(HERE).join("interpreter.wit"))?;
    let world = resolve.select_world(&[package], Some("interpreter"))?;
    let prefixes = [("slurm", "host"), ("job-submit", "script")];
    let options = wit_bindgen_c::Opts {
        rename: prefixes.map(|(name, short)| (format!("jobweir:script/{name}"), short.into())).into(),
        rename_world: Some("bindings".into()),
        ..Default::default()
    };
    let mut files = wit_bindgen_core::Files::default();
    options.build().generate(&mut resolve, world, &mut files)?;
    files.iter().try_for_each(|(name, content)| Ok(fs::write(folder.join(name), content)?))
}

/// The folder of the `lua-src` crate, whose own builder needs a newer C library than Debian has.
fn lua_sources() -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--format-version=1", "--locked", "--filter-platform=host-tuple"]);
    let output = cargo.current_dir(HERE).stderr(Stdio::inherit()).output().context("cannot run cargo")?;
    ensure!(output.status.success(), "`cargo metadata` failed");
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let package = packages.find(|package| package["name"] == "lua-src");
    let folder = package.and_then(|package| Path::new(package["manifest_path"].as_str()?).parent());
    Ok(folder.context("cargo does not know where `lua-src` is")?.to_owned())
}

/// The crate has one folder for each version, such as `lua-5.1.5`.
fn version_in(sources: &Path, version: &str) -> Result<PathBuf> {
    let prefix = format!("lua-{version}.");
    let mut entries = fs::read_dir(sources)?.flatten();
    let entry = entries.find(|entry| entry.file_name().to_string_lossy().starts_with(&prefix));
    Ok(entry.with_context(|| format!("`lua-src` has no Lua {version}"))?.path())
}

/// By rename, so that nothing ever loads half a file.
fn write_component(module: &[u8], path: &Path) -> Result<()> {
    let component = ComponentEncoder::default().validate(true).module(module)?.encode()?;
    let partial = path.with_extension("new");
    fs::write(&partial, component)
        .and_then(|()| fs::rename(&partial, path))
        .with_context(|| format!("cannot write {}", path.display()))
}
