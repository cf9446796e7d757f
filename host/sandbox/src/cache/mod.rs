//! Keeps compiled code on disk, so that a large guest is compiled once and not at every start.
//!
//! An entry is named by a digest of the component and of all that steers the compiler. It holds a line with the
//! format's version, a checksum of its name and its code, and the code. It is copied into memory, never mapped:
//! a mapped file that someone shortens would kill the process.

mod folder;
mod functions;

use std::fs::File;
use std::hash::{DefaultHasher, Hash as _, Hasher as _};
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{fmt, io};

use sha2::{Digest, Sha256};
use wasmtime::Engine;
use wasmtime::component::Component;

use self::folder::Folder;
pub use self::folder::check_writers;
use self::functions::Functions;
use crate::{LoadError, compiler, limits};

const HEADER: &[u8] = b"jobweir compiled 1\n";
/// From this size on, a component may take many seconds to compile.
const LARGE: usize = 2 << 20;

/// About how many times its size a component's functions take.
const FUNCTIONS_SIZE: u64 = 10;

static CACHE: OnceLock<Cache> = OnceLock::new();

/// Says whether this empty file may grow to this size.
pub type CheckSpace = fn(&File, u64) -> io::Result<()>;

/// Where a process keeps compiled code.
pub struct Cache {
    /// It is made when first needed, and used only while nobody but this user and root can write to it.
    pub folder: PathBuf,
    /// The test for room on the disk.
    pub check_space: CheckSpace,
    /// Whether it also keeps each function of a large component, for the next build of that.
    pub keeps_functions: bool,
    /// Called with notices about components that are slow to compile.
    pub tell: Box<dyn Fn(Notice) + Send + Sync>,
}

/// Why a load is slow.
#[derive(Debug)]
pub enum Notice {
    /// The compiler is starting on a component of this many bytes.
    Compiling(usize),
    /// It has been at work for so long. This comes every second.
    StillCompiling(Duration),
    /// It has ended.
    Compiled,
    /// It has ended, but its work cannot be kept in this folder.
    NotKept(PathBuf, io::Error),
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Compiling(size) => {
                write!(f, "compiling an extension of {} MB, which takes a while", size / 1_000_000)
            }
            Self::StillCompiling(time) => write!(f, "compiling an extension, {} s so far", time.as_secs()),
            Self::Compiled => write!(f, "the extension is compiled"),
            Self::NotKept(folder, error) => {
                write!(
                    f,
                    "cannot keep compiled code in `{}`, so every load is slow: {error}",
                    folder.display()
                )
            }
        }
    }
}

/// The compiled component, by way of the process's cache if it has one.
pub(crate) fn component(engine: &Engine, bytes: &[u8]) -> Result<Component, LoadError> {
    let name = name(engine, bytes);
    let cache = CACHE.get().map(|cache| (cache, Folder::open(&cache.folder)));
    let kept = cache.as_ref().and_then(|(_, folder)| folder.as_ref().ok()?.read(&name).ok());
    if let Some(component) = kept.and_then(|entry| load(engine, &name, &entry)) {
        return Ok(component);
    }
    let tell = |notice| {
        if let Some(cache) = CACHE.get().filter(|_| bytes.len() >= LARGE) {
            (cache.tell)(notice);
        }
    };
    tell(Notice::Compiling(bytes.len()));
    let functions = CACHE.get().filter(|cache| cache.keeps_functions && functions::family(bytes) > 0);
    let functions = functions.map(|cache| cache.folder.as_path());
    let entry = compiler::entry(engine, &name, bytes, functions, &|time| tell(Notice::StillCompiling(time)));
    tell(Notice::Compiled);
    let entry = entry?;
    if let Some((cache, folder)) = cache
        && let Err(error) = folder.and_then(|folder| {
            folder.write(&name, entry.len() as u64, cache.check_space, |file| file.write_all(&entry))
        })
    {
        tell(Notice::NotKept(cache.folder.clone(), error));
    }
    load(engine, &name, &entry).ok_or_else(|| LoadError::Engine("its code could not be loaded".into()))
}

/// Compiles with the functions that a folder has from an earlier build, and keeps this build's there.
pub(crate) fn reusing_functions<T>(
    engine: &Engine,
    (path, check_space): (&Path, CheckSpace),
    component: &[u8],
    compile: impl Fn(&Engine) -> T,
) -> T {
    let name = name(engine, format!("functions {}", functions::family(component)).as_bytes());
    let mut compiled = None;
    let _ = Folder::open(path).and_then(|folder| {
        let old = folder.entry(&name).ok();
        folder.write(&name, FUNCTIONS_SIZE * component.len() as u64, check_space, |new| {
            let functions = Arc::new(Functions::new(old, new.try_clone()?));
            compiled = Some(compile(&limits::engine_with(functions).map_err(io::Error::other)?));
            Ok(())
        })
    });
    compiled.unwrap_or_else(|| compile(engine))
}

impl Cache {
    /// Makes this the process's cache, unless it has one.
    pub fn install(self) {
        CACHE.get_or_init(|| self);
    }
}

/// The compiler's part covers its exact version, its settings and the processor's features.
pub(crate) fn name(engine: &Engine, component: &[u8]) -> String {
    let mut compiler = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut compiler);
    let digest = Sha256::new_with_prefix(HEADER).chain_update(compiler.finish().to_le_bytes());
    hex::encode(digest.chain_update(component).finalize())
}

/// Detects damage, not forgery: only the folder's owner and mode keep a forged entry out.
fn checksum(name: &str, code: &[u8]) -> [u8; 4] {
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(name.as_bytes());
    checksum.update(code);
    checksum.finalize().to_le_bytes()
}

pub(crate) fn entry_of(name: &str, code: &[u8]) -> Vec<u8> {
    [HEADER, &checksum(name, code), code].concat()
}

/// The code in an entry, if that is whole and was made for this name.
pub(crate) fn code_in<'e>(name: &str, entry: &'e [u8]) -> Option<&'e [u8]> {
    let (sum, code) = entry.strip_prefix(HEADER)?.split_first_chunk()?;
    (*sum == checksum(name, code)).then_some(code)
}

#[expect(unsafe_code, reason = "an entry is native code")]
fn load(engine: &Engine, name: &str, entry: &[u8]) -> Option<Component> {
    // SAFETY: these bytes are what the compiler gave for this component and these engine settings. Only this user or
    // root could have written them, and the checksum shows that they are still the same.
    unsafe { Component::deserialize(engine, code_in(name, entry)?) }.ok()
}

#[cfg(test)]
mod tests {
    use wasmtime::Config;

    use super::*;

    #[test]
    fn a_name_follows_the_component_and_the_engines_settings() {
        let engine = |fuel| Engine::new(Config::new().signals_based_traps(false).consume_fuel(fuel)).unwrap();
        let first = name(&engine(true), b"a");
        assert_eq!(name(&engine(true), b"a"), first);
        assert_ne!(name(&engine(true), b"b"), first);
        assert_ne!(name(&engine(false), b"a"), first);
    }
}
