//! Extensions in JavaScript: the modules that an author imports, and a build with componentize-js.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

use super::language::{Component, Files, Toolchain};
use super::sdk;
use super::tool::Tool;

pub const TOOLCHAIN: Toolchain = Toolchain {
    source: "extension.js",
    described_in: "extension.js",
    is_reproducible: false,
    template: TEMPLATE,
    write_sdk,
    build,
};

const TEMPLATE: Files = &[
    ("extension.js", include_str!("../../../../../guest-sdk/templates/js/extension.js")),
    ("extension.test.js", include_str!("../../../../../guest-sdk/templates/js/extension.test.js")),
    ("package.json", include_str!("../../../../../guest-sdk/js/package.json")),
    ("jsconfig.json", include_str!("../../../../../guest-sdk/templates/js/jsconfig.json")),
];

const SDK: Files = embedded!["guest-sdk/js":
    "bridge.js",
    "build.mjs",
    "component.js",
    "config.js",
    "declare.js",
    "field.js",
    "host.d.ts",
    "index.js",
    "job.js",
    "kind.js",
    "package.json",
    "points.js",
    "refusal.js",
    "testing.js",
    "units.js",
    "value.js",
    "yaml.js"
];

const NODE: Tool = Tool {
    name: "node",
    variable: "NODE",
    install: "install Node.js 20 or later, with npm: see https://nodejs.org/en/download",
};

const COMPONENTIZE: Tool = Tool {
    name: "componentize-js",
    variable: "COMPONENTIZE_JS",
    install: "\
npm install --global @bytecodealliance/componentize-js@0.23   (with Node.js 20 or later)
or the same without --global, in the extension's folder",
};

fn write_sdk(folder: &Path) -> Result<()> {
    sdk::write(&folder.join("js"), SDK)
}

fn build(folder: &Path) -> Result<Component> {
    let program = componentize(folder)?;
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let (out, script) = (scratch.path().join("extension.wasm"), Path::new(sdk::FOLDER).join("js/build.mjs"));
    NODE.run(NODE.command().current_dir(folder).arg(script).arg(program).arg(&out))?;
    Ok(Component::new(fs::read(out).context("`componentize-js` wrote no component")?))
}

/// The program's own file, beside which lies the library that the build calls. As with `npx`, one that is
/// installed in the folder comes before those on `PATH`.
fn componentize(folder: &Path) -> Result<PathBuf> {
    let name = PathBuf::from(COMPONENTIZE.chosen().unwrap_or_else(|| COMPONENTIZE.name.into()));
    let path = env::var_os("PATH").unwrap_or_default();
    let mut folders = [folder.join("node_modules/.bin")].into_iter().chain(env::split_paths(&path));
    folders.find_map(|folder| folder.join(&name).canonicalize().ok()).with_context(|| {
        COMPONENTIZE.missing(&format!("cannot run `{}`: it is not installed", name.display()))
    })
}
