//! Gives freed memory back to the system.
#![allow(unsafe_code, reason = "the standard library has no interface to the allocator's trimming")]

/// Loading a large policy takes hundreds of MB, which glibc would keep in slurmctld for as long as it runs.
pub fn trim() {
    // SAFETY: it takes the allocator's own locks, and touches only memory that is free.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0);
    }
}
