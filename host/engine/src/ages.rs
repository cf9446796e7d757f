//! `MaxAge`: tells when a table or a granted folder has not been rewritten in time.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use jobweir_policy::Policy;
use jobweir_policy::syntax::{dates, units};

/// When a file was last written, or the newest file below a folder, in Unix seconds.
pub fn written(path: &Path) -> Option<i64> {
    let mut newest = None;
    let mut see = |file: &Path| {
        let modified =
            fs::metadata(file).ok().filter(fs::Metadata::is_file).and_then(|it| it.modified().ok());
        newest = newest.max(modified.and_then(|at| at.duration_since(SystemTime::UNIX_EPOCH).ok()));
    };
    see(path);
    if path.is_dir() {
        let _ = crate::read::folder(path, |entry| see(&path.join(entry)));
    }
    newest.map(|since| since.as_secs().cast_signed())
}

/// A line for each of a policy's files that is past its `MaxAge`. `written` tells when one was written.
pub fn overdue(
    policy: &Policy,
    folder: &Path,
    now: i64,
    written: impl Fn(&Path) -> Option<i64>,
) -> Vec<String> {
    let of_one = |(path, max_age): &(String, i64)| {
        let at = written(&folder.join(path)).filter(|at| now - at > *max_age)?;
        let (at, max_age) = (dates::show(at, &policy.ir().time_zone()), units::show_period(*max_age));
        Some(format!("`{path}` is from {at}, and its MaxAge is {max_age}"))
    };
    policy.ir().max_ages.iter().filter_map(of_one).collect()
}
