//! Tells whether anything that a build reads has changed.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use jobweir_engine::inspection;
use sha2::{Digest, Sha256};

/// What a build leaves, and what only jobweir or a test runner reads.
fn is_no_source(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let names =
        ["node_modules", "__pycache__", "policy.yaml", "tests.yaml", "cluster.yaml", "test_extension.py"];
    let endings = [".wasm", ".md", ".log", ".out", ".schema.json", ".test.js", "~"];
    names.contains(&&*name)
        || name.starts_with('.')
        || endings.iter().any(|ending| name.ends_with(ending))
        || ["pyvenv.cfg", "CACHEDIR.TAG"].iter().any(|mark| path.join(mark).exists())
}

/// Whether a file is only data for the folders that the policy grants.
fn is_granted(path: &Path, folders: &[PathBuf]) -> bool {
    let is_code = path
        .extension()
        .is_some_and(|it| ["py", "js", "mjs", "go", "c", "h", "rs"].iter().any(|code| it == *code));
    path.is_file() && !is_code && folders.iter().any(|folder| path.starts_with(folder))
}

/// A digest of the sources in a folder, the SDK included, and of when packages were last installed for Python.
pub fn digest(folder: &Path) -> io::Result<String> {
    let entries = inspection::entries(&folder.join("policy.yaml")).unwrap_or_default();
    let granted = Vec::from_iter(entries.iter().filter_map(|entry| Some(folder.join(entry.files.as_ref()?))));
    let (mut digest, mut pending) = (Sha256::new(), vec![folder.to_owned()]);
    while let Some(path) = pending.pop() {
        if path.is_dir() && !path.is_symlink() {
            let mut inside =
                fs::read_dir(&path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
            inside.sort();
            pending.extend(inside.into_iter().filter(|it| !is_no_source(it) && !is_granted(it, &granted)));
        } else if path.is_file() {
            digest.update(path.strip_prefix(folder).unwrap_or(&path).as_os_str().as_encoded_bytes());
            digest.update(Sha256::digest(fs::read(&path)?));
        }
    }
    let libraries =
        env::var_os("VIRTUAL_ENV").and_then(|it| fs::read_dir(PathBuf::from(it).join("lib")).ok());
    for python in libraries.into_iter().flatten().flatten() {
        digest.update(format!(
            "{:?}",
            fs::metadata(python.path().join("site-packages")).and_then(|it| it.modified()).ok()
        ));
    }
    Ok(hex::encode(digest.finalize()))
}

/// What is kept of a build: the digests of its sources and of its component.
pub fn stamp(sources: &str, component: &[u8]) -> String {
    format!("{sources} {}\n", hex::encode(Sha256::digest(component)))
}
