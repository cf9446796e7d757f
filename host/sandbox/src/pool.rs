//! A pool whose refill thread makes instances before jobs need them, and frees used ones.
//!
//! The threads that judge jobs never wait for it. If it has fallen behind, or holds the lock, they make or free an
//! instance themselves. A used instance is never reused.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::{self, Thread};

/// The most fresh instances, and the most used ones. Each takes the address space of a whole memory.
const MAX_INSTANCES: usize = 8;
/// No more are added to either list once its instances have this many bytes of memory.
const MAX_BYTES: usize = 16 << 20;
/// Making an instance runs the guest's code.
const STACK: usize = 1 << 20;

/// An instance, which serves one job.
pub(crate) trait Pooled: Send + 'static {
    /// The bytes of its memory.
    fn size(&self) -> usize;
}

/// Its thread ends when this is dropped.
pub(crate) struct InstancePool<T> {
    queues: Arc<Mutex<Queues<T>>>,
    // Dropped second, so that the thread wakes to find the queues gone.
    refill: RefillThread,
}

struct RefillThread(Thread);

impl Drop for RefillThread {
    fn drop(&mut self) {
        self.0.unpark();
    }
}

struct Queues<T> {
    fresh: Slots<T>,
    used: Slots<T>,
}

struct Slots<T> {
    items: Vec<T>,
    /// How much of [`MAX_BYTES`] they take.
    taken: usize,
}

impl<T: Pooled> InstancePool<T> {
    /// If `make` fails, it is not tried again until a job has found nothing ready.
    pub(crate) fn start(make: impl Fn() -> Option<T> + Send + 'static) -> io::Result<Self> {
        let queues = Arc::new(Mutex::new(Queues { fresh: Slots::new(), used: Slots::new() }));
        let weak = Arc::downgrade(&queues);
        let refill = thread::Builder::new().name("jobweir-pool".into()).stack_size(STACK);
        let refill = refill.spawn(move || refill_loop(&weak, make))?;
        Ok(Self { queues, refill: RefillThread(refill.thread().clone()) })
    }

    /// Takes an unused instance, if one is ready.
    pub(crate) fn take(&self) -> Option<T> {
        let item = self.queues.try_lock().ok()?.fresh.pop();
        if item.is_none() {
            self.refill.0.unpark();
        }
        item
    }

    /// Leaves an instance for the refill thread to free. If the list is locked or full, frees it here.
    pub(crate) fn discard(&self, item: T) {
        let Ok(mut queues) = self.queues.try_lock() else { return };
        if queues.used.has_space() {
            queues.used.push(item);
        }
        // Waking a thread is a system call, so most jobs leave it asleep.
        let is_due = queues.fresh.taken <= MAX_BYTES / 2 || queues.used.taken >= MAX_BYTES / 2;
        drop(queues);
        if is_due {
            self.refill.0.unpark();
        }
    }
}

fn refill_loop<T: Pooled>(queues: &Weak<Mutex<Queues<T>>>, make: impl Fn() -> Option<T>) {
    crate::threads::never_preempt();
    while let Some(has_worked) = queues.upgrade().map(|queues| work(&queues, &make)) {
        // The pool may have been dropped meanwhile.
        if !has_worked && queues.strong_count() > 0 {
            thread::park();
        }
    }
}

/// Frees one and makes one, each outside the lock. False if there was nothing to do.
fn work<T: Pooled>(queues: &Mutex<Queues<T>>, make: impl Fn() -> Option<T>) -> bool {
    let lock = || -> MutexGuard<'_, _> { queues.lock().unwrap_or_else(PoisonError::into_inner) };
    let (used, has_space) = {
        let mut queues = lock();
        (queues.used.pop(), queues.fresh.has_space())
    };
    let has_freed = used.map(drop).is_some();
    let made = has_space.then(make).flatten();
    made.map(|item| lock().fresh.push(item)).is_some() || has_freed
}

impl<T: Pooled> Slots<T> {
    fn new() -> Self {
        Self { items: Vec::with_capacity(MAX_INSTANCES), taken: 0 }
    }

    fn has_space(&self) -> bool {
        self.taken < MAX_BYTES
    }

    fn push(&mut self, item: T) {
        self.taken += charged_bytes(&item);
        self.items.push(item);
    }

    fn pop(&mut self) -> Option<T> {
        self.items.pop().inspect(|item| self.taken -= charged_bytes(item))
    }
}

fn charged_bytes(item: &impl Pooled) -> usize {
    item.size().max(MAX_BYTES / MAX_INSTANCES)
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
    use std::thread::ThreadId;
    use std::time::{Duration, Instant};

    use super::*;

    const TIMEOUT: Duration = Duration::from_secs(60);

    /// It says which thread frees it.
    struct Probe {
        number: usize,
        size: usize,
        freed: Sender<ThreadId>,
    }

    impl Pooled for Probe {
        fn size(&self) -> usize {
            self.size
        }
    }

    impl Drop for Probe {
        fn drop(&mut self) {
            let _ = self.freed.send(thread::current().id());
        }
    }

    /// A pool of probes of one size, numbered in the order in which they are made.
    fn pool(size: usize) -> (InstancePool<Probe>, Receiver<ThreadId>) {
        let ((freed, freers), made) = (mpsc::channel(), std::cell::Cell::new(0));
        let make = move || Some(Probe { number: made.replace(made.get() + 1), size, freed: freed.clone() });
        (InstancePool::start(make).unwrap(), freers)
    }

    fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
        let began = Instant::now();
        loop {
            if let Some(found) = attempt() {
                return found;
            }
            assert!(began.elapsed() < TIMEOUT);
            thread::sleep(Duration::from_millis(1));
        }
    }

    fn wait_until_full(pool: &InstancePool<Probe>) {
        eventually(|| (!pool.queues.lock().unwrap().fresh.has_space()).then_some(()));
    }

    #[test]
    fn nothing_is_handed_out_twice() {
        let (pool, _) = pool(0);
        let serve = || {
            let probe = eventually(|| pool.take());
            let number = probe.number;
            pool.discard(probe);
            number
        };
        let numbers: std::collections::BTreeSet<_> = thread::scope(|scope| {
            let threads = [(); 4].map(|()| scope.spawn(|| [(); 100].map(|()| serve())));
            threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
        });
        assert_eq!(numbers.len(), 400);
    }

    #[test]
    fn fewer_are_made_of_larger_instances_and_the_thread_ends_with_the_pool() {
        for (size, count) in [(0, MAX_INSTANCES), (MAX_BYTES / 2, 2), (4 * MAX_BYTES, 1)] {
            let (pool, freers) = pool(size);
            wait_until_full(&pool);
            drop(pool);
            // The last sender is the thread's.
            assert_eq!(std::iter::from_fn(|| freers.recv_timeout(TIMEOUT).ok()).count(), count);
            assert_eq!(freers.try_recv(), Err(TryRecvError::Disconnected));
        }
    }

    #[test]
    fn the_refill_thread_frees_used_instances_and_makes_new_ones() {
        let (pool, freers) = pool(MAX_BYTES);
        let probe = eventually(|| pool.take());
        pool.refill.0.unpark();
        wait_until_full(&pool);
        pool.queues.lock().unwrap().used.push(probe);
        let probe = eventually(|| pool.take());
        pool.refill.0.unpark();
        assert_eq!(freers.recv_timeout(TIMEOUT), Ok(pool.refill.0.id()));
        assert!(eventually(|| pool.take()).number > probe.number);
    }

    #[test]
    fn a_stalled_thread_holds_up_no_job_and_lets_little_pile_up() {
        let ((freed, freers), (stalling, stalled)) = (mpsc::channel(), mpsc::channel());
        let (_release, gate) = mpsc::channel::<Probe>();
        let pool =
            InstancePool::start(move || stalling.send(()).ok().and_then(|()| gate.recv().ok())).unwrap();
        stalled.recv_timeout(TIMEOUT).unwrap();
        let probe = || Probe { number: 0, size: 0, freed: freed.clone() };
        for _ in 0..MAX_INSTANCES + 3 {
            assert!(pool.take().is_none());
            pool.discard(probe());
        }
        assert_eq!(freers.try_iter().collect::<Vec<_>>(), [thread::current().id(); 3]);

        let _held = pool.queues.lock().unwrap();
        assert!(pool.take().is_none());
        pool.discard(probe());
        assert_eq!(freers.try_recv(), Ok(thread::current().id()));
    }
}
