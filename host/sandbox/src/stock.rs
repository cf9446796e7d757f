//! Makes instances before jobs need them, and frees used ones, on a thread of its own.
//!
//! Those that judge jobs never wait for that thread. If it has fallen behind, or holds the lock, they make or free
//! an instance themselves. A used instance is only ever freed.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::{self, Thread};

/// The most instances on one shelf. Each takes the address space of a whole memory.
const PLACES: usize = 8;
/// A shelf takes no more once its instances have this many bytes of memory.
const ROOM: usize = 16 << 20;
/// Making an instance runs the guest's code.
const STACK: usize = 1 << 20;

/// Something that is made for one job.
pub(crate) trait Item: Send + 'static {
    /// The bytes of its memory.
    fn size(&self) -> usize;
}

/// Its thread ends when this is dropped.
pub(crate) struct Stock<T> {
    shelves: Arc<Mutex<Shelves<T>>>,
    // Dropped second, so that the thread wakes to find the shelves gone.
    keeper: Keeper,
}

struct Keeper(Thread);

impl Drop for Keeper {
    fn drop(&mut self) {
        self.0.unpark();
    }
}

struct Shelves<T> {
    fresh: Shelf<T>,
    used: Shelf<T>,
}

struct Shelf<T> {
    items: Vec<T>,
    /// How much of [`ROOM`] they take.
    taken: usize,
}

impl<T: Item> Stock<T> {
    /// If `make` fails, it is not tried again until a job has found nothing ready.
    pub(crate) fn start(make: impl Fn() -> Option<T> + Send + 'static) -> io::Result<Self> {
        let shelves = Arc::new(Mutex::new(Shelves { fresh: Shelf::new(), used: Shelf::new() }));
        let kept = Arc::downgrade(&shelves);
        let keeper = thread::Builder::new().name("jobweir-stock".into()).stack_size(STACK);
        let keeper = keeper.spawn(move || keep(&kept, make))?;
        Ok(Self { shelves, keeper: Keeper(keeper.thread().clone()) })
    }

    /// One that no job has had, if any is ready.
    pub(crate) fn take(&self) -> Option<T> {
        let item = self.shelves.try_lock().ok()?.fresh.pop();
        if item.is_none() {
            self.keeper.0.unpark();
        }
        item
    }

    /// Has it freed, by this thread only if there is no room for it.
    pub(crate) fn discard(&self, item: T) {
        let Ok(mut shelves) = self.shelves.try_lock() else { return };
        if shelves.used.has_room() {
            shelves.used.push(item);
        }
        // Waking a thread is a system call, so most jobs leave it asleep.
        let is_due = shelves.fresh.taken <= ROOM / 2 || shelves.used.taken >= ROOM / 2;
        drop(shelves);
        if is_due {
            self.keeper.0.unpark();
        }
    }
}

fn keep<T: Item>(shelves: &Weak<Mutex<Shelves<T>>>, make: impl Fn() -> Option<T>) {
    crate::threads::never_preempt();
    while let Some(has_worked) = shelves.upgrade().map(|shelves| work(&shelves, &make)) {
        // The stock may have gone meanwhile.
        if !has_worked && shelves.strong_count() > 0 {
            thread::park();
        }
    }
}

/// Frees one and makes one, each outside the lock. False if there was nothing to do.
fn work<T: Item>(shelves: &Mutex<Shelves<T>>, make: impl Fn() -> Option<T>) -> bool {
    let lock = || -> MutexGuard<'_, _> { shelves.lock().unwrap_or_else(PoisonError::into_inner) };
    let (used, has_room) = {
        let mut shelves = lock();
        (shelves.used.pop(), shelves.fresh.has_room())
    };
    let has_freed = used.map(drop).is_some();
    let made = has_room.then(make).flatten();
    made.map(|item| lock().fresh.push(item)).is_some() || has_freed
}

impl<T: Item> Shelf<T> {
    fn new() -> Self {
        Self { items: Vec::with_capacity(PLACES), taken: 0 }
    }

    fn has_room(&self) -> bool {
        self.taken < ROOM
    }

    fn push(&mut self, item: T) {
        self.taken += share(&item);
        self.items.push(item);
    }

    fn pop(&mut self) -> Option<T> {
        self.items.pop().inspect(|item| self.taken -= share(item))
    }
}

fn share(item: &impl Item) -> usize {
    item.size().max(ROOM / PLACES)
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
    use std::thread::ThreadId;
    use std::time::{Duration, Instant};

    use super::*;

    const PATIENCE: Duration = Duration::from_secs(60);

    /// It says which thread frees it.
    struct Thing {
        number: usize,
        size: usize,
        freed: Sender<ThreadId>,
    }

    impl Item for Thing {
        fn size(&self) -> usize {
            self.size
        }
    }

    impl Drop for Thing {
        fn drop(&mut self) {
            let _ = self.freed.send(thread::current().id());
        }
    }

    /// A stock of things of one size, numbered in the order of their making.
    fn stock(size: usize) -> (Stock<Thing>, Receiver<ThreadId>) {
        let ((freed, freers), made) = (mpsc::channel(), std::cell::Cell::new(0));
        let make = move || Some(Thing { number: made.replace(made.get() + 1), size, freed: freed.clone() });
        (Stock::start(make).unwrap(), freers)
    }

    fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
        let began = Instant::now();
        loop {
            if let Some(found) = attempt() {
                return found;
            }
            assert!(began.elapsed() < PATIENCE);
            thread::sleep(Duration::from_millis(1));
        }
    }

    fn wait_until_full(stock: &Stock<Thing>) {
        eventually(|| (!stock.shelves.lock().unwrap().fresh.has_room()).then_some(()));
    }

    #[test]
    fn nothing_is_handed_out_twice() {
        let (stock, _) = stock(0);
        let serve = || {
            let thing = eventually(|| stock.take());
            let number = thing.number;
            stock.discard(thing);
            number
        };
        let numbers: std::collections::BTreeSet<_> = thread::scope(|scope| {
            let threads = [(); 4].map(|()| scope.spawn(|| [(); 100].map(|()| serve())));
            threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
        });
        assert_eq!(numbers.len(), 400);
    }

    #[test]
    fn fewer_are_made_of_larger_things_and_the_thread_ends_with_the_stock() {
        for (size, count) in [(0, PLACES), (ROOM / 2, 2), (4 * ROOM, 1)] {
            let (stock, freers) = stock(size);
            wait_until_full(&stock);
            drop(stock);
            // The last sender is the thread's.
            assert_eq!(std::iter::from_fn(|| freers.recv_timeout(PATIENCE).ok()).count(), count);
            assert_eq!(freers.try_recv(), Err(TryRecvError::Disconnected));
        }
    }

    #[test]
    fn the_stocks_thread_frees_what_is_used_and_fills_the_shelf_again() {
        let (stock, freers) = stock(ROOM);
        let thing = eventually(|| stock.take());
        stock.keeper.0.unpark();
        wait_until_full(&stock);
        stock.shelves.lock().unwrap().used.push(thing);
        let thing = eventually(|| stock.take());
        stock.keeper.0.unpark();
        assert_eq!(freers.recv_timeout(PATIENCE), Ok(stock.keeper.0.id()));
        assert!(eventually(|| stock.take()).number > thing.number);
    }

    #[test]
    fn a_stalled_thread_holds_up_no_job_and_lets_little_pile_up() {
        let ((freed, freers), (stalling, stalled)) = (mpsc::channel(), mpsc::channel());
        let (_release, gate) = mpsc::channel::<Thing>();
        let stock = Stock::start(move || stalling.send(()).ok().and_then(|()| gate.recv().ok())).unwrap();
        stalled.recv_timeout(PATIENCE).unwrap();
        let thing = || Thing { number: 0, size: 0, freed: freed.clone() };
        for _ in 0..PLACES + 3 {
            assert!(stock.take().is_none());
            stock.discard(thing());
        }
        assert_eq!(freers.try_iter().collect::<Vec<_>>(), [thread::current().id(); 3]);

        let _held = stock.shelves.lock().unwrap();
        assert!(stock.take().is_none());
        stock.discard(thing());
        assert_eq!(freers.try_recv(), Ok(thread::current().id()));
    }
}
