//! Describes a module by itself, even where the policy that names it does not load.

use std::path::Path;
use std::sync::Arc;

use jobweir_policy::Policy;
use jobweir_policy::description::Description;
use jobweir_policy::extension::{Extension, ExtensionEntry, Hook, Resources};
pub use jobweir_sandbox::DESCRIPTION;
use jobweir_sandbox::{Grants, LoadError as SandboxError, Sandbox};
use sha2::{Digest, Sha256};

use crate::origin::{Disk, Origin};
use crate::{LoadError, Revision, read};

/// What a module is, and what it adds to the language.
pub struct Inspection {
    /// Its SHA-256 digest, in hex.
    pub sha256: String,
    /// Its size in bytes.
    pub size: usize,
    /// What it says of itself, which needs no settings.
    pub description: Option<Description>,
    /// What it offers, or how it failed when asked. Other settings may fix that.
    pub offer: Result<Offer, String>,
}

/// What a module offers under one entry's settings and files.
pub struct Offer {
    /// The extension points that it exports.
    pub points: Vec<&'static str>,
    /// Its keys, fields and hooks.
    pub hooks: Vec<Hook>,
}

/// The entries of a policy's `extensions`. No module is loaded, and mistakes elsewhere do not matter.
pub fn entries(policy: &Path) -> Result<Vec<ExtensionEntry>, LoadError> {
    let text = Disk.text(policy).map_err(|error| LoadError::Unreadable { path: policy.to_owned(), error })?;
    let mut entries = EntryCollector { folder: policy.parent().unwrap_or(Path::new("")), found: Vec::new() };
    // Most policies name no module, and a long one takes a while to read.
    if text.contains("Module") || text.contains("include") {
        drop(Policy::load(&policy.to_string_lossy(), &text, &mut entries));
    }
    if entries.found.is_empty() {
        // Broken YAML would otherwise pass for a policy without extensions.
        Revision::load(policy)?;
    }
    Ok(entries.found)
}

/// Loads the module of an entry whose paths start from this folder. Its `Sha256` is not enforced.
pub fn inspect(folder: &Path, entry: &ExtensionEntry) -> Result<Inspection, String> {
    let unreadable = |path: &str, error| format!("cannot read `{path}`: {error}");
    let module = Disk.bytes(&folder.join(&entry.module), read::MODULE_SIZE);
    let module = module.map_err(|error| unreadable(&entry.module, error))?;
    let mut grants = Grants { settings: entry.settings.clone(), ..Grants::default() };
    if let Some(path) = &entry.files {
        grants.files = Disk.folder(&folder.join(path)).map_err(|error| unreadable(path, error))?;
    }
    let offer = match Sandbox::load(&module, grants) {
        Ok(sandbox) => Ok(Offer { points: sandbox.points(), hooks: sandbox.manifest().hooks.clone() }),
        Err(SandboxError::Declarations(failure)) => Err(failure),
        Err(unfit) => return Err(format!("`{}` {unfit}", entry.module)),
    };
    let description =
        jobweir_sandbox::description(&module).and_then(|text| Description::from_yaml("", &text).ok());
    Ok(Inspection { description, sha256: hex::encode(Sha256::digest(&module)), size: module.len(), offer })
}

const UNREAD: &str = "it was not read";

/// Notes the extensions that a policy asks for, and gives it nothing but the files that it includes.
struct EntryCollector<'a> {
    folder: &'a Path,
    found: Vec<ExtensionEntry>,
}

impl Resources for EntryCollector<'_> {
    fn include(&mut self, path: &str) -> Result<String, String> {
        Disk.text(&self.folder.join(path)).map_err(|error| error.to_string())
    }

    fn read(&mut self, _: &str) -> Result<String, String> {
        Err(UNREAD.into())
    }

    fn extension(&mut self, entry: &ExtensionEntry) -> Result<Arc<dyn Extension>, String> {
        self.found.push(entry.clone());
        Err(UNREAD.into())
    }
}
