//! Lets the caller stop the guests and the compiler that run for it, for reasons of its own.

use std::cell::RefCell;
use std::rc::Rc;

/// Says why the work must stop, if it must. The words follow "extension `x` failed in `y`: ".
pub type Supervisor = Rc<dyn Fn() -> Result<(), String>>;

thread_local! {
    static CURRENT: RefCell<Option<Supervisor>> = const { RefCell::new(None) };
}

/// Restores the previous supervisor when dropped, even in a panic.
struct RestoreGuard(Option<Supervisor>);

impl Drop for RestoreGuard {
    fn drop(&mut self) {
        CURRENT.set(self.0.take());
    }
}

/// Does some work on this thread. The supervisor is asked before each guest starts, and about twenty times a second
/// while a guest or the compiler runs.
pub fn supervised<T>(supervisor: Supervisor, work: impl FnOnce() -> T) -> T {
    let _guard = RestoreGuard(CURRENT.replace(Some(supervisor)));
    work()
}

pub(crate) fn ask() -> Result<(), String> {
    CURRENT.with_borrow(Clone::clone).map_or(Ok(()), |supervisor| supervisor())
}
