//! Locking that outlives a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// What a panicked task had recorded is still worth having.
pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
