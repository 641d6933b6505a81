//! Taking memory quickly, and running where it is capped.

use std::num::NonZero;

/// When memory or stack runs out, Rust says so and aborts. This makes that exit code 4, as for any other limit.
pub fn exit_when_exhausted() {
    #[cfg(unix)]
    let _ = signal_hook::flag::register_conditional_shutdown(
        signal_hook::consts::SIGABRT,
        crate::failure::Outcome::Failed as i32,
        std::sync::Arc::new(true.into()),
    );
}

/// Grows the calling thread's heap at once, in huge pages. Left alone, glibc takes a system call and a fault for
/// each small page, which is a fifth of a run with the cache. What is never used takes no memory.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code, reason = "the allocator has no safe interface")]
pub fn grow_heap() {
    /// glibc takes no larger block from a heap.
    const BLOCK: i32 = 32 << 20;
    const HUGE_PAGE: usize = 2 << 20;
    static LIMITS: std::sync::Once = std::sync::Once::new();
    // Large blocks that grow inside a heap leave holes, which count against a cap.
    if address_space().is_some() {
        return;
    }
    // SAFETY: the first call comes before the pool starts. A value that is refused leaves the default.
    LIMITS.call_once(|| unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, BLOCK);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * BLOCK);
    });
    let mut block = Vec::<u8>::new();
    if block.try_reserve_exact(BLOCK as usize - HUGE_PAGE).is_ok() {
        let memory = block.spare_capacity_mut();
        let skipped = memory.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
        let pages = &mut memory[skipped..];
        // SAFETY: the pages are the block's own, and this advice does not change what they hold.
        unsafe { libc::madvise(pages.as_mut_ptr().cast(), pages.len(), libc::MADV_HUGEPAGE) };
    }
}

/// Other allocators are left as they are.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn grow_heap() {}

/// How many threads to work on, if the address space is capped (`ulimit -v`). What threads reserve counts against
/// the cap though they never use it, so they get a third of it.
pub fn threads_that_fit() -> Option<usize> {
    /// Its stack, and the heap that glibc sets aside for it.
    const RESERVED_BY_THREAD: u64 = canontra::STACK_BYTES as u64 + (64 << 20);
    let most = (address_space()? / 3 / RESERVED_BY_THREAD).max(1);
    let asked: Option<NonZero<usize>> = std::env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
    let wanted = asked.or_else(|| std::thread::available_parallelism().ok())?;
    Some(most.min(wanted.get() as u64) as usize)
}

#[cfg(target_os = "linux")]
fn address_space() -> Option<u64> {
    rustix::process::getrlimit(rustix::process::Resource::As).current
}

#[cfg(not(target_os = "linux"))]
fn address_space() -> Option<u64> {
    None
}
