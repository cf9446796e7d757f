//! Extensions in Python: the `jobweir` package, and a build with componentize-py.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::language::{Component, Files, Toolchain};
use super::sdk;
use super::tool::Tool;

pub const TOOLCHAIN: Toolchain = Toolchain {
    source: "extension.py",
    described_in: "extension.py",
    is_reproducible: false,
    template: TEMPLATE,
    write_sdk,
    build,
};

const TEMPLATE: Files = &[
    ("extension.py", include_str!("../../../../../guest-sdk/templates/python/extension.py")),
    ("test_extension.py", include_str!("../../../../../guest-sdk/templates/python/test_extension.py")),
    ("pyproject.toml", include_str!("../../../../../guest-sdk/templates/python/pyproject.toml.in")),
];

const SDK: Files = embedded!["guest-sdk/python/jobweir":
    "__init__.py",
    "_catalogue.py",
    "_component.py",
    "_config.py",
    "_host.py",
    "_job.py",
    "_points.py",
    "_units.py",
    "_value.py",
    "_yaml.py",
    "field.py",
    "py.typed",
    "testing.py"
];

const COMPONENTIZE: Tool = Tool {
    name: "componentize-py",
    variable: "COMPONENTIZE_PY",
    install: "pipx install 'componentize-py==0.25.*'   (or with pip, in a virtual environment)",
};

fn write_sdk(folder: &Path) -> Result<()> {
    sdk::write(&folder.join("python/jobweir"), SDK)
}

fn build(folder: &Path) -> Result<Component> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let (out, sdk) = (scratch.path().join("extension.wasm"), Path::new(sdk::FOLDER));
    let mut command = COMPONENTIZE.command();
    command.current_dir(folder).args(["--quiet", "--world", "extension", "--wit-path"]).arg(sdk.join("wit"));
    command.args(["componentize", "jobweir._component", "--output"]).arg(&out);
    command.arg("--python-path").arg(sdk.join("python")).args(["--python-path", "."]);
    // The tool's own stack would bury the author's traceback.
    COMPONENTIZE.run(command.env("RUST_BACKTRACE", "0"))?;
    Ok(Component::new(fs::read(out).context("`componentize-py` wrote no component")?))
}
