//! The system's settings and clock for a thread that runs guests.
#![allow(unsafe_code, reason = "the standard library has no interface to any of these")]

use std::time::Duration;
use std::{io, mem};

/// Keeps this thread, when woken, from taking the processor of the one that woke it, which holds slurmctld's locks.
/// It keeps its fair share, since it takes the allocator's locks and must not be starved while it has them.
pub(crate) fn never_preempt() {
    // SAFETY: zeros are the parameters that this policy takes, and it changes only how this thread is scheduled.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::pthread_setschedparam(libc::pthread_self(), libc::SCHED_BATCH, &mem::zeroed());
    }
}

/// How long this thread has run. rustix's clocks crash a process that runs under Valgrind.
pub fn processor_time() -> io::Result<Duration> {
    // SAFETY: zeros are a valid `timespec`, and the call only fills it in.
    let (status, time) = unsafe {
        let mut time: libc::timespec = mem::zeroed();
        (libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time), time)
    };
    if status != 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}
