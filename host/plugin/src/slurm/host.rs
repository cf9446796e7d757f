//! The adapter, checked once against this library's fields and error codes.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use jobweir_engine::journal::Mode;
use jobweir_policy::{ClusterFacts, ERROR_CODES, Field, RETRY, Release, Text};

use super::{Level, abi, array, bytes, c_string, mode, text};

/// The controller that has loaded this library.
pub struct Host {
    pub(super) adapter: &'static abi::Host,
    /// The field of each row of the adapter's table.
    pub(super) fields: Vec<Field>,
    codes: BTreeMap<Text, i32>,
    pub policy_path: PathBuf,
    /// `StateSaveLocation`.
    pub state_path: PathBuf,
    /// `SlurmctldLogFile`.
    pub log_path: Option<PathBuf>,
    /// `SlurmctldParameters`.
    pub parameters: Text,
    pub mode_at_start: Mode,
    pub cluster_name: Option<Text>,
    pub release: Release,
}

impl Host {
    /// Reads the adapter's tables, or says how they differ from this library's.
    ///
    /// # Safety
    /// `adapter` is filled in as `jobweir.h` describes.
    pub(super) unsafe fn new(adapter: &'static abi::Host) -> Result<Self, String> {
        // SAFETY: the caller's promise covers every pointer and length in here.
        let host = unsafe {
            let names = array(adapter.fields, adapter.field_count).iter().map(|name| text(*name));
            let codes = array(adapter.codes, adapter.code_count).iter();
            let path = |path| bytes(path).map(|path| PathBuf::from(OsStr::from_bytes(path)));
            Self {
                adapter,
                fields: names
                    .map(|name| stored_field(&name.unwrap_or_default()))
                    .collect::<Result<_, _>>()?,
                codes: codes.filter_map(|code| Some((text(code.name)?, code.number))).collect(),
                policy_path: path(adapter.policy_path).unwrap_or_default(),
                state_path: path(adapter.state_path).unwrap_or_default(),
                log_path: path(adapter.log_path),
                parameters: text(adapter.parameters).unwrap_or_default(),
                mode_at_start: mode(adapter.observing),
                cluster_name: text(adapter.cluster_name),
                release: Release::new(adapter.release_year, adapter.release_month),
            }
        };
        let fields =
            Field::stored().filter(|field| field.row().c.is_some() && (field.row().exists_in)(host.release));
        let fields = fields.filter(|field| !host.fields.contains(field));
        let codes = ERROR_CODES.iter().copied().chain([RETRY]).filter(|code| !host.codes.contains_key(*code));
        match fields.map(Field::name).chain(codes).next() {
            Some(name) => Err(format!("the adapter lacks `{name}`")),
            None => Ok(host),
        }
    }

    /// The facts that are known without a call, and so without slurmctld's locks.
    pub fn cluster(&self) -> ClusterFacts {
        let mut cluster = ClusterFacts::default();
        (cluster.name, cluster.release) = (self.cluster_name.clone(), Some(self.release));
        cluster
    }

    /// Slurm's number for one of [`ERROR_CODES`].
    pub(super) fn error_number(&self, code: &str) -> Option<i32> {
        self.codes.get(code).copied()
    }

    /// Writes to slurmctld's log, which may block.
    pub fn log(&self, level: Level, line: &str) {
        // SAFETY: any thread may call this, and the string outlives the call.
        unsafe { (self.adapter.log)(level, c_string(line.as_bytes()).as_ptr()) }
    }
}

fn stored_field(name: &str) -> Result<Field, String> {
    Field::named(name).filter(|field| field.is_stored()).ok_or_else(|| format!("the library lacks `{name}`"))
}
