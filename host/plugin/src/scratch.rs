//! The library's allocator: malloc, but for the small blocks of a call, which lie side by side in a few pages.
//!
//! slurmctld leaves malloc's lists long and cold, and a call makes dozens of blocks. One call at a time takes its
//! blocks from here; any other, and any block that finds no room, gets malloc. A page is used again once all its
//! blocks have been freed, by whichever thread, so a block may live as long as it likes.
#![allow(unsafe_code, reason = "an allocator hands out raw memory")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU16, AtomicUsize};

const PAGE: usize = 4096;
const PAGES: usize = 256;
const LARGEST_BLOCK: usize = PAGE / 2;
const NOBODY: usize = 0;

#[global_allocator]
static SCRATCH: Scratch = Scratch::new();

#[repr(C, align(4096))]
struct Scratch {
    /// The thread that has the [`Lease`]. It alone takes blocks.
    tenant: AtomicUsize,
    /// What is left of the page in use, as offsets in `pages`.
    next: AtomicUsize,
    end: AtomicUsize,
    /// How many blocks in each page have yet to be freed.
    live: [AtomicU16; PAGES],
    pages: Pages,
}

#[repr(align(4096))]
struct Pages(UnsafeCell<MaybeUninit<[u8; PAGES * PAGE]>>);

// SAFETY: only blocks are read and written, and no two live ones overlap.
unsafe impl Sync for Pages {}

/// While it lasts, this thread's small blocks come from the pages. It stays on that thread.
pub struct Lease<'s>(&'s Scratch, PhantomData<*const ()>);

/// Nothing, if another call has it.
pub fn lease() -> Option<Lease<'static>> {
    SCRATCH.lease()
}

/// Makes what outlives the call with malloc, since each such block would hold a page.
pub fn lasting<T>(make: impl FnOnce() -> T) -> T {
    if SCRATCH.tenant.load(Relaxed) != this_thread() {
        return make();
    }
    // No thread has an odd address. After a panic, the lease's end sets this right.
    SCRATCH.tenant.store(this_thread() | 1, Relaxed);
    let made = make();
    SCRATCH.tenant.store(this_thread(), Relaxed);
    made
}

#[cfg(test)]
pub fn pages_held() -> usize {
    SCRATCH.live.iter().filter(|blocks| blocks.load(Relaxed) > 0).count()
}

pub fn this_thread() -> usize {
    // SAFETY: it only reads the thread's own pointer.
    unsafe { libc::pthread_self() as usize }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.0.tenant.store(NOBODY, Release);
    }
}

impl Scratch {
    const fn new() -> Self {
        Self {
            tenant: AtomicUsize::new(NOBODY),
            next: AtomicUsize::new(0),
            end: AtomicUsize::new(0),
            live: [const { AtomicU16::new(0) }; PAGES],
            pages: Pages(UnsafeCell::new(MaybeUninit::uninit())),
        }
    }

    fn lease(&self) -> Option<Lease<'_>> {
        self.tenant.compare_exchange(NOBODY, this_thread(), Acquire, Relaxed).ok()?;
        // Each call starts on the first free page, so that the same few are used again and again.
        self.end.store(0, Relaxed);
        Some(Lease(self, PhantomData))
    }

    fn take(&self, layout: Layout) -> Option<*mut u8> {
        let tenant = self.tenant.load(Relaxed);
        if tenant == NOBODY || tenant != this_thread() || layout.size().max(layout.align()) > LARGEST_BLOCK {
            return None;
        }
        let mut start = self.next.load(Relaxed).next_multiple_of(layout.align());
        if start + layout.size() > self.end.load(Relaxed) {
            start = PAGE * self.live.iter().position(|blocks| blocks.load(Acquire) == 0)?;
            self.end.store(start + PAGE, Relaxed);
        }
        self.next.store(start + layout.size(), Relaxed);
        self.live[start / PAGE].fetch_add(1, Relaxed);
        Some(self.pages.0.get().cast::<u8>().wrapping_add(start))
    }

    /// The count of a block's page, unless the block is malloc's.
    fn page_of(&self, block: *mut u8) -> Option<&AtomicU16> {
        self.live.get(block.addr().wrapping_sub(self.pages.0.get().addr()) / PAGE)
    }
}

// SAFETY: a block is aligned, lies within one page, and is taken either after the page's last block or from a page
// that has none. All else is the system's allocator.
unsafe impl GlobalAlloc for Scratch {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        self.take(layout).unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise, and the block has this size.
        unsafe {
            let Some(block) = self.take(layout) else { return System.alloc_zeroed(layout) };
            block.write_bytes(0, layout.size());
            block
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match self.page_of(block) {
            Some(blocks) => _ = blocks.fetch_sub(1, Release),
            // SAFETY: the caller's promise, and the block is the system's.
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promises, and no more is copied than either block holds.
        unsafe {
            if self.page_of(block).is_none() {
                return System.realloc(block, layout, size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                ptr::copy_nonoverlapping(block, moved, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::{slice, thread};

    use super::*;

    fn fresh() -> &'static Scratch {
        // SAFETY: all zeros is what `Scratch::new` makes, and this is too large for the stack.
        Box::leak(unsafe { Box::new_zeroed().assume_init() })
    }

    #[test]
    fn blocks_keep_their_bytes_while_threads_take_grow_and_free_them() {
        let scratch = fresh();
        thread::scope(|scope| {
            let (send, blocks) = mpsc::sync_channel::<(usize, Layout, u8)>(1000);
            for seed in 0..3 {
                let send = send.clone();
                scope.spawn(move || {
                    let mut random = fastrand::Rng::with_seed(seed);
                    for _ in 0..2000 {
                        let _lease = scratch.lease();
                        for mark in 1..random.u8(1..12) {
                            let [first, size] = [(); 2].map(|()| random.usize(1..2 * LARGEST_BLOCK));
                            let layout = |size| Layout::from_size_align(size, 1 << (mark % 8)).unwrap();
                            // SAFETY: each block is used within its layout.
                            let block = unsafe {
                                let block = scratch.alloc_zeroed(layout(first));
                                assert!(slice::from_raw_parts(block, first).iter().all(|byte| *byte == 0));
                                block.write_bytes(mark, first);
                                let block = scratch.realloc(block, layout(first), size);
                                block.add(first.min(size)).write_bytes(mark, size.saturating_sub(first));
                                block
                            };
                            assert_eq!(block.addr() % layout(size).align(), 0);
                            send.send((block.expose_provenance(), layout(size), mark)).unwrap();
                        }
                    }
                });
            }
            drop(send);
            for (address, layout, mark) in blocks {
                let block = ptr::with_exposed_provenance_mut::<u8>(address);
                // SAFETY: the block was handed over whole.
                unsafe {
                    assert!(slice::from_raw_parts(block, layout.size()).iter().all(|byte| *byte == mark));
                    scratch.dealloc(block, layout);
                }
            }
        });
        assert!(scratch.live.iter().all(|blocks| blocks.load(Relaxed) == 0));
    }

    #[test]
    fn a_page_is_used_again_only_when_it_is_empty_and_only_by_the_tenant() {
        let (scratch, layout) = (fresh(), Layout::new::<u64>());
        let in_a_call = || scratch.lease().and_then(|_lease| scratch.take(layout));
        assert_eq!(scratch.take(layout), None);
        let held = Vec::from_iter(std::iter::from_fn(in_a_call));
        assert_eq!(held.len(), PAGES);
        // SAFETY: the block has this layout.
        unsafe { scratch.dealloc(held[7], layout) };

        let _lease = scratch.lease().unwrap();
        thread::spawn(move || assert!(scratch.lease().is_none() && scratch.take(layout).is_none()))
            .join()
            .unwrap();
        assert_eq!(scratch.take(layout), Some(held[7]));
    }
}
