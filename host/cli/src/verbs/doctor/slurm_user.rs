//! Makes this process SlurmUser's for good, with the groups that slurmctld has.

use std::ffi::CString;
use std::io;

use anyhow::{Context, Result, ensure};
use rustix::process::geteuid;

/// `user` is a name or a number, as in slurm.conf. Call this before any thread starts.
#[expect(unsafe_code, reason = "only the C library knows the name service")]
pub fn assume(user: &str) -> Result<()> {
    let name = CString::new(user).ok().with_context(|| format!("SlurmUser is {user:?}, which is no name"))?;
    // SAFETY: each returns null or a record that lasts until the next look-up, and no other thread makes one.
    let entry = unsafe {
        let by_number = || libc::getpwuid(user.parse().ok()?).as_ref();
        libc::getpwnam(name.as_ptr()).as_ref().or_else(by_number)
    };
    let entry = entry.with_context(|| format!("SlurmUser is `{user}`, but this machine has no such user"))?;
    let (uid, gid) = (entry.pw_uid, entry.pw_gid);
    if geteuid().as_raw() == uid {
        return Ok(());
    }
    ensure!(geteuid().is_root(), "run this as root or as `{user}`, so that it sees what slurmctld sees");
    // SAFETY: the record is still the last one looked up, and its name is a C string.
    let name = unsafe { std::ffi::CStr::from_ptr(entry.pw_name) }.to_owned();
    // SAFETY: the name outlives the call, and the rest are numbers.
    let has_failed = unsafe {
        libc::initgroups(name.as_ptr(), gid) != 0 || libc::setgid(gid) != 0 || libc::setuid(uid) != 0
    };
    if has_failed {
        return Err(io::Error::last_os_error()).with_context(|| format!("cannot become `{user}`"));
    }
    Ok(())
}
