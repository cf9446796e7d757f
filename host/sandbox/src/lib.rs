//! Runs WebAssembly extensions within limits, behind the traits of [`jobweir_policy::extension`].

mod bindings;
mod cache;
mod compiler;
mod console;
mod facts;
mod failure;
mod imports;
mod index;
mod instance;
mod limits;
mod manifest;
mod pool;
mod prewarm;
mod program;
mod script;
mod structure;
mod supervisor;
mod text;
mod threads;
mod wasi;
mod watchdog;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use jobweir_policy::extension::{Extension, Instance, Leaf, Manifest};

pub use crate::cache::{Cache, Notice, check_writers};
pub use crate::compiler::{compile_for_parent, compile_with, limit_this_process};
pub use crate::imports::Grants;
pub use crate::index::Indexes;
use crate::instance::Guest;
use crate::limits::Budget;
use crate::prewarm::Prewarmed;
use crate::program::Program;
pub use crate::script::ScriptSandbox;
pub use crate::structure::{DESCRIPTION, description};
pub use crate::supervisor::{Supervisor, supervised};
pub use crate::threads::processor_time;

/// A compiled component with its settings and files. Any number of threads may use it at once; each needs
/// 512 KiB of stack to spare.
pub struct Sandbox {
    program: Arc<Program>,
    grants: Arc<Grants>,
    manifest: Manifest,
    identity: u64,
    prewarmed: Option<Prewarmed>,
}

/// Why a file cannot serve as an extension. The message follows the file's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The file is something else altogether.
    #[error("is not a WebAssembly component")]
    NotWebAssembly,
    /// The file is a compiler's output that was not yet made into a component.
    #[error("is a core WebAssembly module, not a component; `jobweir extension build` makes one")]
    CoreModule,
    /// The file is damaged, or uses a feature that is turned off.
    #[error("is not a valid WebAssembly component: {0}")]
    Invalid(String),
    /// It is built of components that instantiate others.
    #[error("is composed of other components; jobweir runs only one that was built as a whole")]
    Composed,
    /// It offers an extension point that the host would never call.
    #[error("exports `{0}`, which this jobweir does not know")]
    UnknownExport(String),
    /// It needs an interface that the host does not have.
    #[error("imports `{0}`, which jobweir does not offer")]
    UnknownImport(String),
    /// It was built against another form of one of our interfaces.
    #[error("does not fit this jobweir's extension interface: {0}")]
    Mismatch(String),
    /// It has nothing to call.
    #[error("exports none of `logical-queue`, `derived-job` and `site-config` from `jobweir:extension@1`")]
    NoExtensionPoint,
    /// It failed, or objected to its settings, when asked for its declarations.
    #[error("failed to load: {0}")]
    Declarations(String),
    /// The compiler passed a limit, was stopped or could not be run.
    #[error("was not compiled: {0}")]
    NotCompiled(String),
    /// WebAssembly cannot run on this machine.
    #[error("cannot be run here: {0}")]
    Engine(String),
}

impl Sandbox {
    /// Compiles a component and asks it what it adds to the language.
    pub fn load(component: &[u8], grants: Grants) -> Result<Self, LoadError> {
        let program = Arc::new(Program::compile(component)?);
        let grants = Arc::new(Grants { indexes: Indexes::of(&grants.files), ..grants });
        let manifest = Guest::once(&program, &grants, Budget::LOAD, |guest| manifest::read(&program, guest))
            .map_err(LoadError::Declarations)?;
        let identity =
            BuildHasherDefault::<DefaultHasher>::new().hash_one((component, &grants.settings, &grants.files));
        Ok(Self { program, grants, manifest, identity, prewarmed: None })
    }

    /// Has a thread make instances before jobs need them and free them afterwards, for as long as this lasts. That
    /// shortens a job's wait and changes no answer. It saves no work, so it is no use where every core is busy.
    #[must_use]
    pub fn with_instance_pool(self) -> Self {
        Self { prewarmed: Prewarmed::start(&self.program, &self.grants), ..self }
    }

    /// The extension points that it exports, by their names in the WIT.
    pub fn points(&self) -> Vec<&'static str> {
        self.program.points()
    }
}

impl Extension for Sandbox {
    fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    fn identity(&self) -> u64 {
        self.identity
    }

    fn generate(&self) -> Result<Option<String>, Vec<String>> {
        if self.program.site_config.is_none() {
            return Ok(None);
        }
        let generated = Guest::once(&self.program, &self.grants, Budget::LOAD, Guest::generate);
        match generated.map_err(|failure| vec![format!("failed in `generate`: {failure}")])? {
            // An empty list of errors must not pass for success.
            Err(errors) if errors.is_empty() => Err(vec!["failed without saying why".into()]),
            generated => generated.map(Some),
        }
    }

    fn check(&self, key: &str, argument: &[Leaf]) -> Result<(), String> {
        Guest::once(&self.program, &self.grants, Budget::JOB, |guest| guest.check(key, argument))?
    }

    fn instantiate(&self) -> Result<Box<dyn Instance>, String> {
        supervisor::ask()?;
        let make = || Guest::new(&self.program, &self.grants, Budget::JOB);
        Ok(match &self.prewarmed {
            Some(prewarmed) => Box::new(prewarmed.take(make).map_err(failure::describe)?),
            None => Box::new(make().map_err(failure::describe)?),
        })
    }
}
