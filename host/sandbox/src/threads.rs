//! The system's settings and clock for a thread that runs guests.
#![allow(unsafe_code, reason = "the standard library has no interface to any of these")]

use std::cell::Cell;
use std::sync::Mutex;
use std::time::Duration;
use std::{io, mem, ptr};

use wasmtime::Engine;

/// The size of a signal stack that wasmtime is content with.
const SIGNAL_STACK: usize = 256 << 10;

/// Spares this thread wasmtime's signal stack, which takes longer to map than a guest takes to answer.
///
/// slurmctld starts a thread for each request. On each thread's first call, wasmtime maps a stack for signals unless
/// there is one, though ours handles none. So the thread is lent one for just that moment.
pub(crate) fn prepare() {
    thread_local! {
        static IS_PREPARED: Cell<bool> = const { Cell::new(false) };
    }
    static LENT: Mutex<[u8; SIGNAL_STACK]> = Mutex::new([0; SIGNAL_STACK]);

    if IS_PREPARED.replace(true) {
        return;
    }
    let Ok(mut lent) = LENT.try_lock() else { return };
    // SAFETY: zeros are a valid `stack_t`. No other thread has the memory until the lock is released, and by then
    // this one has back what it had before.
    unsafe {
        let (mut ours, mut former): (libc::stack_t, libc::stack_t) = (mem::zeroed(), mem::zeroed());
        (ours.ss_sp, ours.ss_size) = (lent.as_mut_ptr().cast(), SIGNAL_STACK);
        if libc::sigaltstack(&ours, &mut former) == 0 {
            Engine::tls_eager_initialize();
            libc::sigaltstack(&former, ptr::null_mut());
        }
    }
}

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
pub(crate) fn processor_time() -> io::Result<Duration> {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn signal_stack() -> (usize, usize, i32) {
        // SAFETY: zeros are a valid `stack_t`, and the call only fills it in.
        let stack = unsafe {
            let mut stack: libc::stack_t = mem::zeroed();
            assert_eq!(libc::sigaltstack(ptr::null(), &mut stack), 0);
            stack
        };
        (stack.ss_sp.addr(), stack.ss_size, stack.ss_flags)
    }

    #[test]
    fn a_prepared_thread_keeps_the_signal_stack_that_it_had() {
        let keeps_it = || {
            let before = signal_stack();
            prepare();
            Engine::tls_eager_initialize();
            signal_stack() == before
        };
        // Another test's thread may have the loan just then.
        assert!((0..10).any(|_| std::thread::spawn(keeps_it).join().unwrap()));
    }
}
