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
use super::slurmctld::Slurmctld;
use crate::verbs::plugin::ADAPTER;

pub struct Adapter {
    path: PathBuf,
    /// The version of Slurm that it was built for.
    slurm: String,
    pub abi: u32,
    pub library: PathBuf,
}

pub fn examine(check: &mut Check<'_>, slurmctld: &Slurmctld) -> Option<Adapter> {
    let folders = &slurmctld.plugin_folders;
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
                building(candidates.first()?),
            );
        }
        return None;
    };
    check.trusts(path);
    if !check.can_read(path) {
        return None;
    }
    let unusable = |error| check.error(format!("`{}` is no use: {error:#}", path.display()), building(path));
    let adapter = Adapter::read(path).map_err(unusable).ok()?;
    let built = format!("`{}` was built for Slurm {}", path.display(), adapter.slurm);
    if adapter.slurm != slurmctld.version {
        let cause = format!("{built}, but slurmctld is {} and does not start with it", slurmctld.version);
        check.error(cause, adapter.rebuilding());
    }
    check.otherwise(built);
    Some(adapter)
}

fn building(adapter: &Path) -> String {
    format!(
        "run `jobweir plugin build --slurm-source DIR --out {}` with the source of the installed Slurm, and restart \
         slurmctld",
        word(adapter.parent().unwrap_or(adapter))
    )
}

impl Adapter {
    /// How to build it again.
    pub fn rebuilding(&self) -> String {
        building(&self.path)
    }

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
                path: path.to_owned(),
                slurm: format!("{year}.{month:02}.{micro}"),
                abi: number("jobweir_adapter_abi")?,
                library: OsStr::from_bytes(library.to_bytes()).into(),
            })
        };
        labelled().context("`jobweir plugin build` did not make it")
    }
}
