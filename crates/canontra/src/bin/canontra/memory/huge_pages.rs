//! glibc's allocator, with its heaps in huge pages.
//!
//! Left alone, glibc takes a system call and a fault for each small page, which is a fifth of a run with the cache.
//! What is never used takes no memory.

#![allow(unsafe_code, reason = "the allocator has no safe interface")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The size of a thread's heap, which is also its alignment.
const HEAP: usize = 64 << 20;
const HUGE_PAGE: usize = 2 << 20;

#[global_allocator]
static ALLOCATOR: Advising = Advising;

/// By the number of a heap, which may wrap round: whether the kernel is yet to be told of it.
static IS_DUE: [AtomicBool; 1024] = [const { AtomicBool::new(false) }; 1024];

/// Call it before the pool starts.
pub fn start() {
    // SAFETY: no other thread allocates yet. A value that is refused leaves the default.
    unsafe {
        // A new heap is then writable as a whole, and serves all but the largest blocks.
        libc::mallopt(libc::M_TOP_PAD, HEAP as i32);
        libc::mallopt(libc::M_MMAP_THRESHOLD, HEAP as i32 / 2);
        libc::mallopt(libc::M_TRIM_THRESHOLD, HEAP as i32);
    }
    // The heap that this thread has already grows at once.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(HEAP / 2 - HUGE_PAGE)));
    IS_DUE.iter().for_each(|is_due| is_due.store(true, Relaxed));
}

struct Advising;

#[inline]
fn advise(block: *mut u8, size: usize) -> *mut u8 {
    let is_due = &IS_DUE[block.addr() / HEAP % IS_DUE.len()];
    if is_due.load(Relaxed) || size >= HEAP / 2 {
        is_due.store(false, Relaxed);
        let (start, size) =
            if size < HEAP / 2 { (block.addr() / HEAP * HEAP, HEAP) } else { (block.addr() / 4096 * 4096, size) };
        // SAFETY: this advice changes no page's content or protection, whatever is mapped there.
        unsafe { libc::madvise(block.with_addr(start).cast(), size, libc::MADV_HUGEPAGE) };
    }
    block
}

// SAFETY: every call goes to the system's allocator as it is.
unsafe impl GlobalAlloc for Advising {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        advise(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        advise(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        advise(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
