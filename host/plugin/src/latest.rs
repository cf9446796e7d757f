//! A value that calls share, and that is replaced whole.

use std::sync::{Arc, PoisonError, RwLock};

/// Its lock is held only while a pointer is copied. Unlike a lock-free swap, it needs no thread-local storage.
pub struct Latest<T>(RwLock<Option<Arc<T>>>);

impl<T> Latest<T> {
    pub fn get(&self) -> Option<Arc<T>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn set(&self, value: Arc<T>) {
        // It is freed after the lock is let go.
        let _replaced = self.0.write().unwrap_or_else(PoisonError::into_inner).replace(value);
    }
}

impl<T> Default for Latest<T> {
    fn default() -> Self {
        Self(RwLock::new(None))
    }
}
