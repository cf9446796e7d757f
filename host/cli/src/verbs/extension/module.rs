//! Makes a component of a core module for wasip1, from any toolchain.

use anyhow::{Context, Result, ensure};
use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
};
use wasmparser::{Parser, Payload};
use wit_bindgen_core::wit_parser::Resolve;
use wit_component::{ComponentEncoder, StringEncoding};

use super::sdk;

const POINTS: [&str; 3] = ["logical-queue", "derived-job", "site-config"];

pub fn component(mut module: Vec<u8>) -> Result<Vec<u8>> {
    ensure!(Parser::is_core_wasm(&module), "it is not a core WebAssembly module");
    let (mut points, mut names_its_world) = (Vec::new(), false);
    for payload in Parser::new(0).parse_all(&module) {
        match payload? {
            Payload::CustomSection(section) => {
                names_its_world |= section.name().starts_with("component-type")
            }
            Payload::ExportSection(exports) => {
                let names = exports.into_iter().map(|export| Ok(export?.name)).collect::<Result<Vec<_>>>()?;
                let is_exported = |point: &&str| {
                    names.iter().any(|it| it.starts_with(&format!("jobweir:extension/{point}@")))
                };
                points.extend(POINTS.into_iter().filter(is_exported));
            }
            _ => {}
        }
    }
    ensure!(
        !points.is_empty(),
        "it exports no function of wit/extension.wit, such as `jobweir:extension/derived-job@1.1.0#fields`"
    );
    if !names_its_world {
        let exports = String::from_iter(points.iter().map(|point| format!("export {point};")));
        let mut resolve = Resolve::default();
        let package = resolve.push_str(
            "extension.wit",
            &format!("{}world exported {{ include host; {exports} }}", sdk::WIT),
        )?;
        let world = resolve.select_world(&[package], Some("exported"))?;
        wit_component::embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8)?;
    }
    let mut encoder = ComponentEncoder::default()
        .validate(true)
        .module(&module)?
        .adapter(WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER)?;
    encoder.encode().context("cannot make a component")
}
