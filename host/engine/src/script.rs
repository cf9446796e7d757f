//! Loads a job_submit.lua: finds Lua, and reads the files that the script names.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use jobweir_lua_host::{Candidate, Files, Interpreter, LoadedScript, ScriptResources, Unreadable};
use jobweir_policy::{ClusterFacts, Diagnostics, Policy};
use jobweir_sandbox::ScriptSandbox;

use crate::installation::interpreters;
use crate::origin::Origin;
use crate::{read, sources};

/// The size of all the files that a script names, each as often as it is read.
const TOTAL_SIZE: usize = 64 * read::MIB as usize;

/// Whether a policy's name marks it as a script: `job_submit.lua`, or a copy such as `job_submit.lua.old`.
pub(crate) fn is_script(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let endings = name.split_once('.').map_or("", |(_, endings)| endings);
    endings.split(['.', '~']).rfind(|ending| matches!(*ending, "lua" | "yaml" | "yml")) == Some("lua")
}

/// The policy of the script at `path`, and the digest of all that it may open.
pub(crate) fn load_as_policy(
    path: &Path,
    source: Vec<u8>,
    origin: &mut dyn Origin,
    cluster: &Arc<ClusterFacts>,
) -> Result<(Policy, String), Diagnostics> {
    let LoadedScript { loaded, files, sources } = load(path, source, origin, cluster)?;
    let digest = sources::digest_of_script(loaded.0.name(), files.iter());
    Ok((Policy::of_script(loaded, sources)?, digest))
}

pub(crate) fn load(
    path: &Path,
    source: Vec<u8>,
    origin: &mut dyn Origin,
    cluster: &Arc<ClusterFacts>,
) -> Result<LoadedScript, Diagnostics> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let mut resources = ScriptFolder { origin, folder, cluster, size: 0 };
    jobweir_lua_host::load(&path.to_string_lossy(), &name, source, &mut resources)
}

struct ScriptFolder<'p> {
    origin: &'p mut dyn Origin,
    folder: &'p Path,
    cluster: &'p Arc<ClusterFacts>,
    size: usize,
}

impl ScriptResources for ScriptFolder<'_> {
    fn files(&mut self, candidate: &Candidate) -> Result<Files, Unreadable> {
        if self.size > TOTAL_SIZE {
            return Ok(Files::new());
        }
        let files = match self.origin.beneath(self.folder, candidate) {
            Ok(files) => files,
            Err(error) if read::is_absence(&error) => Files::new(),
            // The kernel's refusals have an errno; those of our own confinement do not.
            Err(error) if error.kind() == ErrorKind::PermissionDenied && error.raw_os_error().is_none() => {
                return Err(Unreadable::Denied(error.to_string()));
            }
            Err(error) => return Err(Unreadable::Failed(error.to_string())),
        };
        self.size += files.values().map(Vec::len).sum::<usize>();
        if self.size > TOTAL_SIZE {
            return Err(Unreadable::Failed(format!(
                "it takes the script's files past {} MiB",
                TOTAL_SIZE >> 20
            )));
        }
        Ok(files)
    }

    /// Each is compiled once in a process. It is part of jobweir, so no revision stores or hashes it.
    fn interpreter(&mut self, version: &str) -> Result<Arc<dyn Interpreter>, String> {
        static COMPILED: Mutex<BTreeMap<String, Arc<ScriptSandbox>>> = Mutex::new(BTreeMap::new());
        let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = compiled.get(version) {
            return Ok(known.clone());
        }
        let folder = interpreters().map_err(|error| format!("cannot find where jobweir is: {error}"))?;
        let interpreter = Arc::new(compile(&folder.join(format!("lua-{version}.wasm")))?);
        compiled.insert(version.to_owned(), Arc::clone(&interpreter));
        Ok(interpreter)
    }

    fn cluster(&self) -> Arc<ClusterFacts> {
        Arc::clone(self.cluster)
    }
}

fn compile(path: &Path) -> Result<ScriptSandbox, String> {
    let shown = path.display();
    let component = read::bytes(path, read::MODULE_SIZE).map_err(|error| match error.kind() {
        ErrorKind::NotFound => format!(
            "running a Lua script needs `{shown}`, which `make build` makes if clang 22 is installed \
             (Debian: clang-22 lld-22 libclang-rt-22-dev-wasm32 wasi-libc)"
        ),
        _ => format!("cannot read `{shown}`: {error}"),
    })?;
    ScriptSandbox::load(&component).map_err(|error| format!("`{shown}` {error}"))
}
