//! Keeps compiled code on disk, so that a large guest is compiled once and not at every start.
//!
//! An entry is named by a digest of the component and of all that steers the compiler. It holds a line with the
//! format's version, a checksum of its name and its code, and the code. It is copied into memory, never mapped:
//! a mapped file that someone shortens would kill the process.

mod folder;

use std::fs::File;
use std::hash::{DefaultHasher, Hash as _, Hasher as _};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::{fmt, io};

use sha2::{Digest, Sha256};
use wasmtime::component::Component;
use wasmtime::{Engine, Result};

use self::folder::Folder;
pub use self::folder::check_writers;

const HEADER: &[u8] = b"jobweir compiled 1\n";
/// From this size on, a component may take many seconds to compile.
pub const LARGE: usize = 2 << 20;

static CACHE: OnceLock<Cache> = OnceLock::new();

/// Where a process keeps compiled code.
pub struct Cache {
    /// It is made when first needed, and used only while nobody but this user and root can write to it.
    pub folder: PathBuf,
    /// Whether this empty file may grow to this size.
    pub check_room: fn(&File, u64) -> io::Result<()>,
    /// Hears about large components.
    pub tell: Box<dyn Fn(Notice) + Send + Sync>,
}

/// Why a load is slow.
#[derive(Debug)]
pub enum Notice {
    /// The compiler is starting on a component of this many bytes.
    Compiling(usize),
    /// It has ended, but its work cannot be kept in this folder.
    NotKept(PathBuf, io::Error),
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Compiling(size) => {
                write!(f, "compiling an extension of {} MB, which takes a while", size / 1_000_000)
            }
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
pub(crate) fn component(engine: &Engine, bytes: &[u8]) -> Result<Component> {
    match CACHE.get() {
        Some(cache) => cache.component(engine, bytes),
        None => Component::from_binary(engine, bytes),
    }
}

impl Cache {
    /// Makes this the process's cache, unless it has one.
    pub fn install(self) {
        CACHE.get_or_init(|| self);
    }

    fn component(&self, engine: &Engine, bytes: &[u8]) -> Result<Component> {
        let (name, folder) = (name(engine, bytes), Folder::open(&self.folder));
        if let Some(kept) = folder.as_ref().ok().and_then(|folder| load(engine, folder, &name)) {
            return Ok(kept);
        }
        let tell = |notice| {
            if bytes.len() >= LARGE {
                (self.tell)(notice);
            }
        };
        tell(Notice::Compiling(bytes.len()));
        let component = Component::from_binary(engine, bytes)?;
        if let Err(error) = folder.and_then(|folder| self.store(&folder, &name, &component)) {
            tell(Notice::NotKept(self.folder.clone(), error));
        }
        Ok(component)
    }

    fn store(&self, folder: &Folder, name: &str, component: &Component) -> io::Result<()> {
        let code = component.serialize().map_err(io::Error::other)?;
        folder.write(name, &[HEADER, &checksum(name, &code), &code], self.check_room)
    }
}

/// The compiler's part covers its exact version, its settings and the processor's features.
fn name(engine: &Engine, component: &[u8]) -> String {
    let mut compiler = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut compiler);
    let digest = Sha256::new_with_prefix(HEADER).chain_update(compiler.finish().to_le_bytes());
    hex::encode(digest.chain_update(component).finalize())
}

/// It shows damage only. What keeps a forged entry out is the folder's owner and mode.
fn checksum(name: &str, code: &[u8]) -> [u8; 4] {
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(name.as_bytes());
    checksum.update(code);
    checksum.finalize().to_le_bytes()
}

/// The entry of this name, if it is there and whole.
#[expect(unsafe_code, reason = "an entry is native code")]
fn load(engine: &Engine, folder: &Folder, name: &str) -> Option<Component> {
    let entry = folder.read(name).ok()?;
    let (sum, code) = entry.strip_prefix(HEADER)?.split_first_chunk()?;
    if *sum != checksum(name, code) {
        return None;
    }
    // SAFETY: these bytes are what `Component::serialize` gave for this component and these engine settings.
    // Only this user or root could have written them, and the checksum shows that they are still the same.
    unsafe { Component::deserialize(engine, code) }.ok()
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
