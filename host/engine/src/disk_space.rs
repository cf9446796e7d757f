//! Checks that a write will neither kill slurmctld nor take the disk space that it needs to save its state.

use std::fs::File;
use std::io;

use rustix::process::{Resource, getrlimit};

/// Whether a file of this length may grow by `needed` bytes. `reserve` says, from the size of the disk, how much
/// of it must stay free.
pub(crate) fn check(file: &File, length: u64, needed: u64, reserve: impl Fn(u64) -> u64) -> io::Result<()> {
    // Passing this limit would raise a signal that ends slurmctld.
    if getrlimit(Resource::Fsize).current.is_some_and(|limit| length + needed > limit) {
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, "it has reached the limit on a file's size"));
    }
    // Some file systems cannot tell, or give their size as 0.
    let Some(disk) = rustix::fs::fstatvfs(file).ok().filter(|disk| disk.f_blocks > 0) else {
        return Ok(());
    };
    let [size, free] = [disk.f_blocks, disk.f_bavail].map(|blocks| blocks.saturating_mul(disk.f_frsize));
    if free < needed + reserve(size) {
        return Err(io::Error::new(io::ErrorKind::StorageFull, "its disk is full or nearly so"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_would_take_the_reserve_is_refused() {
        let file = tempfile::tempfile().unwrap();
        check(&file, 0, 1, |_| 0).unwrap();
        assert_eq!(check(&file, 0, 1, |disk| disk).unwrap_err().kind(), io::ErrorKind::StorageFull);
    }
}
