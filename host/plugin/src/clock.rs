//! The time, as slurmctld counts it.

use std::time::SystemTime;

/// Unix seconds.
pub fn now() -> i64 {
    let elapsed = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    elapsed.as_secs().try_into().unwrap_or(i64::MAX)
}
