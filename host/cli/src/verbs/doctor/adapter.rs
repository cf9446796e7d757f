//! Finds the adapter that slurmctld would load, and reads from its file what it was built for.

use std::ffi::{CStr, OsStr};
use std::fs;
use std::os::unix::ffi::OsStrExt as _;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use object::read::elf::ElfFile64;
use object::{NativeEndian, Object as _, ObjectSection as _, ObjectSymbol as _};

use super::access::word;
use super::report::Check;
use crate::verbs::plugin::ADAPTER;

/// That command finds the same folder as this module does.
pub const BUILDING: &str = "run `jobweir plugin build SOURCE` with the tarball, source package or source tree of the \
                            installed Slurm, and restart slurmctld";

pub struct Adapter {
    /// The version of Slurm that it was built for.
    slurm: String,
    pub abi: u32,
    pub library: PathBuf,
}

/// `version` and `folders` are the installed slurmctld's.
pub fn examine(check: &mut Check<'_>, version: &str, folders: &[PathBuf]) -> Option<Adapter> {
    for folder in folders {
        if !folder.is_dir() && check.can_reach(folder) {
            check.error(
                format!(
                    "PluginDir names `{}`, which is no folder, so Slurm does not start",
                    folder.display()
                ),
                format!("run `install -d {}`, or take it out of PluginDir", word(folder)),
            );
        }
    }
    let candidates: Vec<_> = folders.iter().map(|folder| folder.join(ADAPTER)).collect();
    let Some(path) = candidates.iter().find(|path| path.exists()) else {
        if candidates.iter().all(|path| check.can_reach(path)) {
            let places = folders.iter().map(|folder| format!("`{}`", folder.display())).collect::<Vec<_>>();
            check.error(
                format!(
                    "there is no {ADAPTER} in {}, and slurmctld does not start without it",
                    places.join(" or ")
                ),
                BUILDING,
            );
        }
        return None;
    };
    check.trusts(path);
    if !check.can_read(path) {
        return None;
    }
    let unusable = |error| check.error(format!("`{}` is no use: {error:#}", path.display()), BUILDING);
    let adapter = Adapter::read(path).map_err(unusable).ok()?;
    let built = format!("`{}` was built for Slurm {}", path.display(), adapter.slurm);
    if adapter.slurm != version {
        let cause = format!("{built}, but slurmctld is {version} and does not start with it");
        check.error(cause, BUILDING);
    }
    check.otherwise(built);
    Some(adapter)
}

impl Adapter {
    fn read(path: &Path) -> Result<Self> {
        ensure!(path.is_file(), "it is not a regular file");
        let bytes = fs::read(path)?;
        let file = ElfFile64::<NativeEndian>::parse(bytes.as_slice()).context("it is not a whole library")?;
        let constant = |name: &str| {
            let symbol = file.dynamic_symbols().find(|symbol| symbol.name() == Ok(name))?;
            let section = file.section_by_index(symbol.section_index()?).ok()?;
            section.data_range(symbol.address(), symbol.size()).ok()?
        };
        let number = |name| Some(u32::from_ne_bytes(constant(name)?.try_into().ok()?));
        let labelled = || {
            let [_, year, month, micro] = number("plugin_version")?.to_be_bytes();
            let library = CStr::from_bytes_until_nul(constant("jobweir_adapter_library")?).ok()?;
            Some(Self {
                slurm: format!("{year}.{month:02}.{micro}"),
                abi: number("jobweir_adapter_abi")?,
                library: OsStr::from_bytes(library.to_bytes()).into(),
            })
        };
        labelled().context("`jobweir plugin build` did not make it")
    }
}
