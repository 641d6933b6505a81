//! Taking memory quickly, and running where it is capped.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod huge_pages;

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

/// Has the heaps grow in huge pages from now on, where that can be done.
pub fn use_huge_pages() {
    // Large blocks that grow inside a heap leave holes, which count against a cap.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if address_space().is_none() {
        huge_pages::start();
    }
}

/// How many threads to work on, if the address space is capped (`ulimit -v` or `-d`). What threads reserve counts against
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
    use rustix::process::{Resource, getrlimit};
    [Resource::As, Resource::Data].into_iter().filter_map(|resource| getrlimit(resource).current).min()
}

#[cfg(not(target_os = "linux"))]
fn address_space() -> Option<u64> {
    None
}
