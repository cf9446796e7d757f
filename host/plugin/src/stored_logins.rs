//! The file in which the name service's answers outlast a restart.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write as _};
use std::path::Path;
use std::sync::Arc;

use jobweir_policy::Text;

use crate::logins::Login;

/// Each user id with its name and groups.
type Stored = BTreeMap<u32, (Text, Vec<Text>)>;

/// It is only a cache, so a file that cannot be read counts as empty.
pub fn load(path: &Path) -> impl Iterator<Item = (u32, Login)> + use<> {
    let stored: Option<Stored> = fs::read(path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    stored.into_iter().flatten().map(|(uid, (name, groups))| (uid, Login { name, groups }))
}

/// Only the file's owner can read it.
pub fn save(path: &Path, logins: &[(u32, Arc<Login>)]) -> io::Result<()> {
    let stored: Stored =
        logins.iter().map(|(uid, login)| (*uid, (login.name.clone(), login.groups.clone()))).collect();
    let mut draft = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
    draft.write_all(&serde_json::to_vec(&stored)?)?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}
