//! Tells whether Slurm has done with a request. It tells a plugin nothing once the plugin has returned.

use std::cell::RefCell;
use std::sync::{Arc, Weak};

thread_local! {
    /// It is dropped when this thread ends or takes up another request, and so only after Slurm has done with this one.
    static CURRENT: RefCell<Arc<()>> = RefCell::default();
}

/// All that one command sends. The default is one that has ended.
#[derive(Clone, Default)]
pub struct Request(Weak<()>);

impl Request {
    pub fn begin() {
        CURRENT.set(Arc::default());
    }

    pub fn current() -> Self {
        Self(CURRENT.with_borrow(Arc::downgrade))
    }

    pub fn is_current(&self) -> bool {
        self.0.ptr_eq(&Self::current().0)
    }

    /// From Slurm 24.05 a thread may sit idle after its request, which then still counts as under way.
    pub fn is_under_way(&self) -> bool {
        self.0.strong_count() > 0
    }
}
