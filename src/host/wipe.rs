//! Keeps an opened pack out of freed memory and core dumps.
//!
//! Parsers and scanners copy text into buffers that we never see, so wiping has to happen where
//! all of them are freed. It is off until a command handles a pack, and costs the others nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Resource, Rlimit, setrlimit};

static WIPING: AtomicBool = AtomicBool::new(false);

/// The system allocator, which zeroes what it frees once a pack is in play.
pub struct WipingAllocator;

pub fn start_wiping() -> std::io::Result<()> {
    WIPING.store(true, Ordering::Relaxed);
    Ok(setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?)
}

// SAFETY: every block comes from `System` and goes back to it with the same layout. Bytes are
// only written within a block that the caller still owns.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for WipingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if WIPING.load(Ordering::Relaxed) {
            unsafe { block.write_bytes(0, layout.size()) };
            // Otherwise the compiler drops a write to memory that is about to be freed.
            std::hint::black_box(block);
        }
        unsafe { System.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !WIPING.load(Ordering::Relaxed) {
            return unsafe { System.realloc(block, layout, size) };
        }
        // The system's own `realloc` would free the old block unwiped.
        unsafe {
            let moved = System.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
