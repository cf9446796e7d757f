//! Compiles and links a component once, and finds which extension points it offers.

use wasmtime::Engine;
use wasmtime::component::{Component, InstancePre, Linker};

use crate::bindings::{derived_job, interface, logical_queue, site_config};
use crate::imports::{self, OFFERED, State};
use crate::{LoadError, cache, limits, structure, text, wasi};

/// How all binary WebAssembly starts. The next four bytes tell a core module from a component.
const MAGIC: &[u8] = b"\0asm";
const CORE_MODULE: &[u8] = b"\0asm\x01\0\0\0";

const POINTS: [&str; 3] = ["logical-queue", "derived-job", "site-config"];

/// A component from which instances are cheap to make.
pub(crate) struct Program {
    pub(crate) linked: InstancePre<State>,
    pub(crate) logical_queue: Option<logical_queue::GuestIndices>,
    pub(crate) derived_job: Option<derived_job::GuestIndices>,
    pub(crate) site_config: Option<site_config::GuestIndices>,
}

impl Program {
    pub(crate) fn compile(bytes: &[u8]) -> Result<Self, LoadError> {
        let component = compile(bytes)?;
        let engine = component.engine();
        check_interfaces(engine, &component)?;
        let linked = link(engine, &component)?;
        let program = Self {
            logical_queue: probe(&linked, "logical-queue", logical_queue::GuestIndices::new)?,
            derived_job: probe(&linked, "derived-job", derived_job::GuestIndices::new)?,
            site_config: probe(&linked, "site-config", site_config::GuestIndices::new)?,
            linked,
        };
        if program.points().is_empty() {
            return Err(LoadError::NoExtensionPoint);
        }
        Ok(program)
    }

    pub(crate) fn points(&self) -> Vec<&'static str> {
        let exported = [self.logical_queue.is_some(), self.derived_job.is_some(), self.site_config.is_some()];
        std::iter::zip(exported, POINTS)
            .filter_map(|(is_exported, point)| is_exported.then_some(point))
            .collect()
    }
}

/// Any component's code, whatever it imports and exports.
pub(crate) fn compile(bytes: &[u8]) -> Result<Component, LoadError> {
    if !bytes.starts_with(MAGIC) {
        return Err(LoadError::NotWebAssembly);
    }
    if bytes.starts_with(CORE_MODULE) {
        return Err(LoadError::CoreModule);
    }
    structure::check(bytes)?;
    let engine = limits::engine().map_err(LoadError::Engine)?;
    cache::component(engine, bytes)
}

/// Refuses an import that the host lacks, and an extension point of a later release, whose rules would be
/// ignored.
fn check_interfaces(engine: &Engine, component: &Component) -> Result<(), LoadError> {
    let is_among = |names: &[&str], interface: &str| {
        names.iter().any(|name| interface.starts_with(&format!("jobweir:extension/{name}@1.")))
    };
    let component = component.component_type();
    let is_offered = |name: &str| is_among(&OFFERED, name) || wasi::offered(name).is_some();
    if let Some((import, _)) = component.imports(engine).find(|(name, _)| !is_offered(name)) {
        return Err(LoadError::UnknownImport(text::line(import)));
    }
    let is_unknown = |name: &str| name.starts_with("jobweir:") && !is_among(&POINTS, name);
    match component.exports(engine).find(|(name, _)| is_unknown(name)) {
        Some((export, _)) => Err(LoadError::UnknownExport(text::line(export))),
        None => Ok(()),
    }
}

fn link(engine: &Engine, component: &Component) -> Result<InstancePre<State>, LoadError> {
    let mut linker = Linker::new(engine);
    imports::add_to(&mut linker)
        .and_then(|()| wasi::add_to(&mut linker, component))
        .and_then(|()| linker.instantiate_pre(component))
        .map_err(|error| LoadError::Mismatch(message(&error)))
}

fn probe<T>(
    linked: &InstancePre<State>,
    name: &str,
    find: fn(&InstancePre<State>) -> wasmtime::Result<T>,
) -> Result<Option<T>, LoadError> {
    let export = linked.component().get_export_index(None, interface(name).as_str());
    export.map(|_| find(linked).map_err(|error| LoadError::Mismatch(message(&error)))).transpose()
}

pub(crate) fn message(error: &wasmtime::Error) -> String {
    text::line(&format!("{error:#}"))
}
