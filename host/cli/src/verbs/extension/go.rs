//! Extensions in Go: the `jobweir` package with its generated bindings, and a build for wasip1.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use wit_bindgen_core::wit_parser::Resolve;

use super::language::{Component, Files, Toolchain};
use super::tool::Tool;
use super::{module, sdk};

pub const TOOLCHAIN: Toolchain = Toolchain {
    source: "extension.go",
    described_in: "extension.go",
    is_reproducible: true,
    template: TEMPLATE,
    write_sdk,
    build,
};

const TEMPLATE: Files = &[
    ("extension.go", include_str!("../../../../../guest-sdk/templates/go/extension.go")),
    ("go.mod", include_str!("../../../../../guest-sdk/templates/go/go.mod.in")),
];

const SDK: Files = embedded!["guest-sdk/go":
    "exports.go",
    "go.mod",
    "hook.go",
    "internal/export_jobweir_extension_derived_job/forward.go",
    "internal/export_jobweir_extension_logical_queue/forward.go",
    "internal/export_jobweir_extension_site_config/forward.go",
    "internal/runtime/empty.s",
    "internal/runtime/runtime.go",
    "internal/types/types.go",
    "job.go",
    "site.go",
    "yaml.go"
];

const INTERNAL: &str = "jobweir/internal";
/// The bindings import two small packages from here. The SDK has its own, so that a build downloads nothing.
const SUPPORT: &str = "go.bytecodealliance.org/pkg/wit";

const GO: Tool =
    Tool { name: "go", variable: "GO", install: "install Go 1.25 or later: see https://go.dev/doc/install" };

fn write_sdk(folder: &Path) -> Result<()> {
    let mut resolve = Resolve::default();
    let package = resolve.push_str("extension.wit", sdk::WIT)?;
    let world = resolve.select_world(&[package], Some("extension"))?;
    let options = wit_bindgen_go::Opts {
        pkg_name: Some(INTERNAL.into()),
        format: wit_bindgen_go::Format::False,
        ..Default::default()
    };
    let mut bindings = wit_bindgen_core::Files::default();
    options.build().generate(&mut resolve, world, &mut bindings)?;
    let bindings =
        bindings.iter().map(|(name, text)| (name, String::from_utf8_lossy(text).replace(SUPPORT, INTERNAL)));
    sdk::write(&folder.join("go/internal"), &Vec::from_iter(bindings))?;
    sdk::write(&folder.join("go"), SDK)
}

fn build(folder: &Path) -> Result<Component> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let (out, mut go) = (scratch.path().join("module.wasm"), GO.command());
    go.current_dir(folder).env("GOOS", "wasip1").env("GOARCH", "wasm");
    go.args([
        "build",
        "-buildmode=c-shared",
        "-trimpath",
        "-buildvcs=false",
        "-ldflags=-s -checklinkname=0",
        "-o",
    ]);
    GO.run(go.arg(&out))?;
    Ok(Component::new(module::component(fs::read(out)?)?))
}
