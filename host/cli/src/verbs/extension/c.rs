//! Extensions in C: generated bindings under a small header, and a build with clang.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use wit_bindgen_core::wit_parser::Resolve;
use wit_component::ComponentEncoder;

use super::language::{Component, Files, Toolchain};
use super::sdk;
use super::tool::Tool;

pub const TOOLCHAIN: Toolchain = Toolchain {
    source: "extension.c",
    described_in: "extension.c",
    is_reproducible: true,
    template: TEMPLATE,
    write_sdk,
    build,
};

const TEMPLATE: Files = &[
    ("extension.c", include_str!("../../../../../guest-sdk/templates/c/extension.c")),
    // Editors that use clangd read this.
    ("compile_flags.txt", "-Ijobweir-sdk/c\n"),
];

const SDK: Files = embedded!["guest-sdk/c": "jobweir.h", "internal.h", "call.c", "exports.c", "site.c", "system.c", "text.c"];

/// What the generator writes beside those, for the compiler.
const BINDINGS: [&str; 2] = ["bindings.c", "bindings_component_type.o"];

/// Short prefixes for the generated names.
const PREFIXES: [(&str, &str); 9] = [
    ("types", "wit"),
    ("job", "wit_job"),
    ("site", "wit_site"),
    ("cluster", "wit_cluster"),
    ("inherited", "wit_inherited"),
    ("report", "wit_report"),
    ("logical-queue", "queue"),
    ("derived-job", "derived"),
    ("site-config", "config"),
];

const CLANG: Tool = Tool {
    name: "clang",
    variable: "CLANG",
    install: "\
Debian: apt install clang lld libclang-rt-dev-wasm32 wasi-libc
RHEL family: unpack a release of https://github.com/WebAssembly/wasi-sdk, and use its bin/clang",
};

/// What every build passes. With the stack first in memory, overflowing it traps and overwrites nothing.
const FLAGS: [&str; 7] = [
    "-mexec-model=reactor",
    "-O2",
    "-Wall",
    "-Wextra",
    "-Wl,--stack-first",
    "-Wl,-z,stack-size=262144",
    "-Wl,--strip-debug",
];

/// The same target, by its old name and its new. A C library is installed under one or both.
const TARGETS: [&[&str]; 2] =
    [&["--target=wasm32-wasi", "-Wno-deprecated", "-Wdeprecated-declarations"], &["--target=wasm32-wasip1"]];

fn write_sdk(folder: &Path) -> Result<()> {
    let mut resolve = Resolve::default();
    let package = resolve.push_str("extension.wit", sdk::WIT)?;
    let world = resolve.select_world(&[package], Some("extension"))?;
    let rename = PREFIXES.map(|(name, prefix)| (format!("jobweir:extension/{name}@1.1.0"), prefix.into()));
    let options = wit_bindgen_c::Opts {
        rename: rename.into(),
        rename_world: Some("bindings".into()),
        ..Default::default()
    };
    let mut bindings = wit_bindgen_core::Files::default();
    options.build().generate(&mut resolve, world, &mut bindings)?;
    sdk::write(&folder.join("c"), &Vec::from_iter(bindings.iter()))?;
    sdk::write(&folder.join("c"), SDK)
}

fn build(folder: &Path) -> Result<Component> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let (module, sdk) = (scratch.path().join("module.wasm"), Path::new(sdk::FOLDER).join("c"));
    let flags = env::var("CLANG_FLAGS").unwrap_or_default();
    let flags = shlex::split(&flags).context("CLANG_FLAGS has an unclosed quote")?;

    // Relative paths keep this machine's folders out of `__FILE__`.
    let mut clang = working_clang(scratch.path(), &flags)?;
    clang.current_dir(folder).arg("-I").arg(&sdk).arg("-o").arg(&module);
    let ours = SDK.iter().map(|(name, _)| *name).filter(|name| name.ends_with(".c")).chain(BINDINGS);
    CLANG.run(clang.args(sources_in(folder)?).args(ours.map(|name| sdk.join(name))))?;
    Ok(Component::new(component(&fs::read(module)?)?))
}

fn sources_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut sources = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        // Editors keep their locks and copies under names that start with a dot.
        if matches!(name.as_encoded_bytes(), [first, .., b'.', b'c'] if *first != b'.') {
            sources.push(Path::new(".").join(name));
        }
    }
    sources.sort();
    Ok(sources)
}

/// `clang` and then `clang-NN`, newest first, as far as they are on `PATH`.
fn clangs_on_path() -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let version = |program: &Path| match program.file_name()?.to_str()?.strip_prefix(CLANG.name)? {
        "" => Some(u32::MAX),
        ending => ending.strip_prefix('-')?.parse().ok(),
    };
    let programs =
        env::split_paths(&path).flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    let mut clangs: Vec<_> = programs.filter(|program| version(program).is_some()).collect();
    clangs.sort_by_key(|clang| std::cmp::Reverse(version(clang)));
    clangs
}

/// The first clang that can link a trial program. Its linker and libraries are packaged apart from it.
fn working_clang(scratch: &Path, flags: &[String]) -> Result<Command> {
    let command = |clang: &Path, target: &[&str]| {
        let mut command = Command::new(clang);
        command.args(target).args(FLAGS).args(flags);
        command
    };
    let trial = scratch.join("trial.c");
    fs::write(&trial, "#include <stdlib.h>\n")?;
    let mut complaints = Vec::new();
    for clang in CLANG.chosen().map_or_else(clangs_on_path, |chosen| vec![chosen.into()]) {
        for target in TARGETS {
            let said = match command(&clang, target).arg(&trial).arg("-o").arg(scratch.join("trial")).output()
            {
                Ok(output) if output.status.success() => return Ok(command(&clang, target)),
                Ok(output) => String::from_utf8_lossy(&output.stderr).into_owned(),
                Err(error) => error.to_string(),
            };
            let cause = said.lines().find(|line| line.contains("error")).unwrap_or(&said);
            complaints.push(format!("`{}` cannot build WebAssembly: {cause}", clang.display()));
        }
    }
    let complaint = complaints.first().map_or("cannot run `clang`: it is not installed", String::as_str);
    anyhow::bail!(CLANG.missing(complaint))
}

fn component(module: &[u8]) -> Result<Vec<u8>> {
    let calls = system_calls(module)?;
    ensure!(
        calls.is_empty(),
        "the extension needs system calls that the sandbox does not have: {}\n\
         read files with jw_read(), settings with jw_setting(), and the time from the field `Now`",
        calls.join(", ")
    );
    ComponentEncoder::default().validate(true).module(module)?.encode().context("cannot make a component")
}

/// What the C library still asks of an operating system.
fn system_calls(module: &[u8]) -> Result<Vec<&str>> {
    let mut calls = Vec::new();
    for payload in wasmparser::Parser::new(0).parse_all(module) {
        if let wasmparser::Payload::ImportSection(imports) = payload? {
            for import in imports.into_imports() {
                let import = import?;
                calls.extend((import.module == "wasi_snapshot_preview1").then_some(import.name));
            }
        }
    }
    Ok(calls)
}
