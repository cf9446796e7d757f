//! Extensions in Rust: the SDK as a crate of its own, and a build with cargo.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use wit_component::ComponentEncoder;

use super::language::{Component, Files, Toolchain};
use super::sdk;
use super::tool::Tool;

pub const TOOLCHAIN: Toolchain = Toolchain {
    source: "Cargo.toml",
    described_in: "src/lib.rs",
    is_reproducible: true,
    template: TEMPLATE,
    write_sdk: |folder| sdk::write(folder, SDK),
    build,
};

const TEMPLATE: Files = &[
    ("Cargo.toml", include_str!("../../../../../guest-sdk/templates/rust/Cargo.toml.in")),
    ("src/lib.rs", include_str!("../../../../../guest-sdk/templates/rust/lib.rs")),
    (".gitignore", "/target\n"),
];

/// The crate goes in a folder beside `wit/`, where its bindings look for that.
macro_rules! sdk_with_sources {
    ($($path:literal),*) => {&[
        ("rust/Cargo.toml", include_str!("../../../../../guest-sdk/templates/rust/sdk.toml.in")),
        $((concat!("rust/src/", $path), include_str!(concat!("../../../../../guest-sdk/src/", $path)))),*
    ]};
}

const SDK: Files = sdk_with_sources![
    "component/exports.rs",
    "component/host.rs",
    "component/mod.rs",
    "config.rs",
    "export.rs",
    "field.rs",
    "heap.rs",
    "job.rs",
    "lib.rs",
    "points.rs",
    "testing.rs",
    "units.rs",
    "value.rs",
    "yaml.rs"
];

const INSTALL: &str = "\
with rustup, from https://rustup.rs: rustup target add wasm32-unknown-unknown
with conda: conda install -c conda-forge rust rust-std-wasm32-unknown-unknown";
const CARGO: Tool = Tool { name: "cargo", variable: "CARGO", install: INSTALL };
const RUSTC: Tool = Tool { name: "rustc", variable: "RUSTC", install: INSTALL };

const TARGET: &str = "wasm32-unknown-unknown";

/// A cargo profile of our own: fast, and an overflow refuses the job where it would have wrapped round.
const PROFILE: &str = "jobweir-extension";
const PROFILE_SETTINGS: [&str; 7] = [
    "inherits='release'",
    "opt-level=3",
    "lto=true",
    "codegen-units=1",
    "panic='abort'",
    "overflow-checks=true",
    "strip=true",
];

/// The parts of `cargo metadata` that a build needs.
#[derive(Deserialize)]
struct Workspace {
    packages: Vec<Package>,
    workspace_root: PathBuf,
}

#[derive(Deserialize)]
struct Package {
    manifest_path: PathBuf,
    targets: Vec<Target>,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    crate_types: Vec<String>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    path: Option<PathBuf>,
}

/// A file that cargo reports having made.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
}

/// A crate may take `jobweir-guest` from a checkout instead, and then needs no copy.
pub fn uses_embedded_sdk(folder: &Path) -> bool {
    fs::read_to_string(folder.join(TOOLCHAIN.source)).is_ok_and(|manifest| manifest.contains(sdk::FOLDER))
}

fn build(folder: &Path) -> Result<Component> {
    let manifest = folder.join(TOOLCHAIN.source).canonicalize()?;
    require_target(folder)?;
    let workspace = workspace(&manifest)?;
    let package = workspace.packages.iter().find(|package| is_file(&package.manifest_path, &manifest));
    let package = package.with_context(|| format!("`{}` has no [package]", manifest.display()))?;
    let library =
        package.targets.iter().find(|target| target.crate_types.iter().any(|kind| kind == "cdylib"));
    let library =
        library.context("an extension's Cargo.toml needs `crate-type = [\"cdylib\"]` under [lib]")?;

    let built = Component::new(component(&compile(package, &remapped_paths(&workspace, package))?)?);
    // `new` cannot give every library one name: in a shared target folder, cargo would mix them up.
    Ok(if uses_embedded_sdk(folder) {
        built
    } else {
        Component { file: format!("{}.wasm", library.name), ..built }
    })
}

fn is_file(path: &Path, canonical: &Path) -> bool {
    path.canonicalize().is_ok_and(|path| path == canonical)
}

/// Cargo and rustup look for their settings, such as vendored crates, from the folder in which they run.
fn cargo_beside(manifest: &Path) -> Result<Command> {
    let mut cargo = CARGO.command();
    cargo.current_dir(manifest.with_file_name("")).envs(RUSTC.chosen().map(|rustc| (RUSTC.variable, rustc)));
    if let Some(target) = env::var_os("CARGO_TARGET_DIR") {
        cargo.env("CARGO_TARGET_DIR", std::path::absolute(target).context("CARGO_TARGET_DIR is no path")?);
    }
    Ok(cargo)
}

fn require_target(folder: &Path) -> Result<()> {
    let libraries = RUSTC.run(RUSTC.command().current_dir(folder).args([
        "--print",
        "target-libdir",
        "--target",
        TARGET,
    ]))?;
    ensure!(
        Path::new(libraries.trim_end()).is_dir(),
        RUSTC.missing(&format!("this rustc has no {TARGET} target"))
    );
    Ok(())
}

fn workspace(manifest: &Path) -> Result<Workspace> {
    let arguments = ["metadata", "--no-deps", "--format-version=1", "--manifest-path"];
    let json = CARGO.run(cargo_beside(manifest)?.args(arguments).arg(manifest))?;
    serde_json::from_str(&json).context("cannot understand `cargo metadata`")
}

/// Flags that keep this machine's paths out of the component's panic messages. The last that fits wins.
fn remapped_paths(workspace: &Workspace, package: &Package) -> Vec<String> {
    let home = env::home_dir();
    let cargo_home =
        env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(home.as_ref()?.join(".cargo")));
    let registries =
        cargo_home.iter().flat_map(|path| fs::read_dir(path.join("registry/src"))).flatten().flatten();
    let registries: Vec<_> = registries.map(|registry| (registry.path(), "crates")).collect();

    let mut prefixes = Vec::from_iter(home.map(|path| (path, "home")));
    prefixes.push((workspace.workspace_root.clone(), "."));
    prefixes.extend(cargo_home.map(|path| (path, "cargo")));
    prefixes.extend(registries);
    prefixes.extend(package.dependencies.iter().filter_map(|it| Some((it.path.clone()?, it.name.as_str()))));
    prefixes.iter().map(|(path, name)| format!("--remap-path-prefix={}={name}", path.display())).collect()
}

/// Runs cargo, and returns the core module.
fn compile(package: &Package, flags: &[String]) -> Result<Vec<u8>> {
    let mut cargo = cargo_beside(&package.manifest_path)?;
    cargo.args(["build", "--lib", "--target", TARGET, "--profile", PROFILE]);
    cargo.arg("--manifest-path").arg(&package.manifest_path).arg("--message-format=json-render-diagnostics");
    for setting in PROFILE_SETTINGS {
        cargo.arg("--config").arg(format!("profile.{PROFILE}.{setting}"));
    }
    cargo.env("CARGO_ENCODED_RUSTFLAGS", with_user_flags(flags));

    let report = CARGO.run(&mut cargo)?;
    let module = (report.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok()))
        .filter(|artifact| artifact.manifest_path == package.manifest_path)
        .flat_map(|artifact| artifact.filenames)
        .find(|file| file.extension().is_some_and(|extension| extension == "wasm"))
        .context("cargo made no WebAssembly module")?;
    fs::read(&module).with_context(|| format!("cannot read `{}`", module.display()))
}

/// `RUSTFLAGS` and then ours, in the form in which a flag may hold spaces.
fn with_user_flags(flags: &[String]) -> String {
    let users = env::var("RUSTFLAGS").unwrap_or_default();
    users.split_whitespace().chain(flags.iter().map(String::as_str)).collect::<Vec<_>>().join("\x1f")
}

fn component(module: &[u8]) -> Result<Vec<u8>> {
    let (_, bindings) = wit_component::metadata::decode(module)?;
    if bindings.resolve.worlds[bindings.world].exports.is_empty() {
        bail!(
            "the library exports nothing; use export_logical_queue!, export_derived_job! or export_site_config!"
        );
    }
    ComponentEncoder::default().validate(true).module(module)?.encode().context("cannot make a component")
}
