//! `jobweir extension build`: compiles a Rust extension and makes it a component.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use wit_component::ComponentEncoder;

use super::Outcome;

const TARGET: &str = "wasm32-unknown-unknown";

/// A cargo profile of our own: small, and an overflow refuses the job where it would have wrapped round.
const PROFILE: &str = "jobweir-extension";
const PROFILE_SETTINGS: [&str; 7] = [
    "inherits='release'",
    "opt-level='s'",
    "lto=true",
    "codegen-units=1",
    "panic='abort'",
    "overflow-checks=true",
    "strip=true",
];

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Build a Rust extension into a component, with $CARGO and $RUSTC if they are set
    Build {
        /// The folder that holds the extension's Cargo.toml
        #[arg(default_value = ".")]
        dir: PathBuf,
        /// Where to write the component [default: DIR/NAME.wasm, after the library]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
}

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

pub fn run(options: Options) -> Result<Outcome> {
    let Action::Build { dir, out } = options.action;
    let manifest = dir.join("Cargo.toml");
    let manifest =
        manifest.canonicalize().with_context(|| format!("cannot read `{}`", manifest.display()))?;
    require_target()?;
    let workspace = workspace(&manifest)?;
    let package = workspace.packages.iter().find(|package| is_file(&package.manifest_path, &manifest));
    let package = package.with_context(|| format!("`{}` has no [package]", manifest.display()))?;
    let library =
        package.targets.iter().find(|target| target.crate_types.iter().any(|kind| kind == "cdylib"));
    let library =
        library.context("an extension's Cargo.toml needs `crate-type = [\"cdylib\"]` under [lib]")?;

    let module = compile(package, &remapped_paths(&workspace, package))?;
    let out = out.unwrap_or_else(|| dir.join(format!("{}.wasm", library.name)));
    replace(&out, &component(&module)?).with_context(|| format!("cannot write `{}`", out.display()))?;
    anstream::println!("{}", out.display());
    Ok(Outcome::Fine)
}

fn is_file(path: &Path, canonical: &Path) -> bool {
    path.canonicalize().is_ok_and(|path| path == canonical)
}

/// `cargo` or `rustc`, or what the variable of that name says.
fn tool(name: &str) -> Command {
    let mut command = Command::new(env::var_os(name.to_uppercase()).unwrap_or_else(|| name.into()));
    command.stderr(Stdio::inherit());
    command
}

fn stdout_of(command: &mut Command) -> Result<String> {
    let program = Path::new(command.get_program()).display().to_string();
    let output = command.output().with_context(|| format!("cannot run `{program}`; is Rust installed?"))?;
    ensure!(output.status.success(), "`{program}` failed");
    Ok(String::from_utf8(output.stdout)?)
}

fn require_target() -> Result<()> {
    let libraries = stdout_of(tool("rustc").args(["--print", "target-libdir", "--target", TARGET]))?;
    ensure!(
        Path::new(libraries.trim_end()).is_dir(),
        "this rustc has no {TARGET} target; run `rustup target add {TARGET}`, or set RUSTC to one that has it"
    );
    Ok(())
}

fn workspace(manifest: &Path) -> Result<Workspace> {
    let arguments = ["metadata", "--no-deps", "--format-version=1", "--manifest-path"];
    let json = stdout_of(tool("cargo").args(arguments).arg(manifest))?;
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
    let mut cargo = tool("cargo");
    cargo.args(["build", "--lib", "--target", TARGET, "--profile", PROFILE]);
    cargo.arg("--manifest-path").arg(&package.manifest_path).arg("--message-format=json-render-diagnostics");
    for setting in PROFILE_SETTINGS {
        cargo.arg("--config").arg(format!("profile.{PROFILE}.{setting}"));
    }
    cargo.env("CARGO_ENCODED_RUSTFLAGS", with_user_flags(flags));

    let report = stdout_of(&mut cargo)?;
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

/// Writes by renaming, so that a controller never reads half a component.
fn replace(path: &Path, content: &[u8]) -> Result<()> {
    let folder = std::path::absolute(path)?.with_file_name("");
    let mut file =
        tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(content)?;
    file.persist(path)?;
    Ok(())
}
