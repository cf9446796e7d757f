//! When the files do not load together: finds those that do, with the last good copies of the others.
//!
//! So a bad row in a table blocks no edit of the policy, and a mistake in the policy holds up no table.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use super::archive::{Archive, Recorder, StandIns};
use super::stamps::Stamps;
use crate::Revision;

/// Of so many changed files at most, each is tried on its own.
const MAX_TRIED: usize = 8;

/// A revision that has last good copies in it.
pub(super) struct Mixed {
    pub revision: Revision,
    pub archive: Archive,
    /// Whether the policy, its includes and its modules are among them.
    pub has_old_policy: bool,
    /// The tables and granted folders that are.
    pub old_data: BTreeSet<String>,
}

pub(super) fn mix(
    policy: &Path,
    stored: &Archive,
    stamps: &Rc<RefCell<Stamps>>,
    load: impl Fn(&mut Recorder<'_>) -> Result<Revision, String>,
) -> Option<Mixed> {
    let changed = stored.changed_data();
    if changed.is_empty() || Path::new(&stored.policy) != policy {
        return None;
    }
    let attempt = |has_old_policy, old_data: BTreeSet<String>| {
        let stand_ins = StandIns { stored, for_the_policy: has_old_policy, for_data: &old_data };
        let mut recorder = Recorder::new(policy, Rc::clone(stamps), Some(stand_ins));
        let (revision, archive) = (load(&mut recorder).ok()?, recorder.archive);
        Some(Mixed { revision, archive, has_old_policy, old_data })
    };
    let with_new_data = || attempt(true, BTreeSet::new());
    let mut best =
        attempt(false, changed.clone()).or_else(with_new_data).or_else(|| attempt(true, changed.clone()))?;
    for name in changed.iter().take(MAX_TRIED) {
        // With none left out, it has been tried.
        let mut fewer = best.old_data.clone();
        if fewer.remove(name) && !fewer.is_empty() {
            best = attempt(best.has_old_policy, fewer).unwrap_or(best);
        }
    }
    Some(best)
}
