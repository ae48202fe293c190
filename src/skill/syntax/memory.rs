//! Counts what tree-sitter allocates. It has no limit of its own, and a few bytes of ambiguous code can take kilobytes.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::Once;

thread_local!(static ASKED_FOR: Cell<usize> = const { Cell::new(0) });

/// The bytes that parsers on this thread have asked for, whether or not they were freed since.
pub struct Meter(usize);

impl Meter {
    pub fn start() -> Self {
        static HOOKS: Once = Once::new();
        let allocator = tree_sitter::Allocator { malloc, calloc, realloc, free: libc::free };
        // SAFETY: the hooks pass everything on to the C library, as tree-sitter's own do, so objects that were made
        // earlier stay valid. They never return null, and this crate calls tree-sitter only after `start`.
        #[allow(unsafe_code)]
        HOOKS.call_once(|| unsafe { tree_sitter::set_allocator(Some(allocator)) });
        Self(ASKED_FOR.get())
    }

    pub fn bytes(&self) -> usize {
        ASKED_FOR.get().wrapping_sub(self.0)
    }
}

#[allow(unsafe_code)]
unsafe extern "C" fn malloc(size: usize) -> *mut c_void {
    counted(unsafe { libc::malloc(size) }, size)
}

#[allow(unsafe_code)]
unsafe extern "C" fn calloc(count: usize, size: usize) -> *mut c_void {
    counted(unsafe { libc::calloc(count, size) }, count.saturating_mul(size))
}

#[allow(unsafe_code)]
unsafe extern "C" fn realloc(block: *mut c_void, size: usize) -> *mut c_void {
    counted(unsafe { libc::realloc(block, size) }, size)
}

fn counted(block: *mut c_void, size: usize) -> *mut c_void {
    if block.is_null() && size > 0 {
        std::process::abort();
    }
    ASKED_FOR.set(ASKED_FOR.get().wrapping_add(size));
    block
}
