//! A quick allocator for small things, since every text that crosses from the host is one.
#![allow(unsafe_code, reason = "an allocator")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;
use std::ptr::null_mut;

/// Blocks are multiples of this many bytes, and aligned to it.
const UNIT: usize = 16;
/// The number of sizes. A larger block is the system allocator's, and so is any once the arena is used up.
const SIZES: usize = 32;
const ARENA: usize = 32 << 10;

#[cfg(target_family = "wasm")]
#[global_allocator]
static HEAP: Heap = Heap::new();

#[repr(C, align(16))]
struct Heap {
    arena: UnsafeCell<MaybeUninit<[u8; ARENA]>>,
    /// For each size, the first free block, which holds the address of the next.
    free: [Cell<*mut u8>; SIZES],
    used: Cell<usize>,
}

#[cfg(target_family = "wasm")]
// SAFETY: an extension has one thread.
unsafe impl Sync for Heap {}

impl Heap {
    const fn new() -> Self {
        let free = [const { Cell::new(null_mut()) }; SIZES];
        Self { arena: UnsafeCell::new(MaybeUninit::uninit()), free, used: Cell::new(0) }
    }

    fn arena(&self) -> *mut u8 {
        self.arena.get().cast()
    }

    fn holds(&self, block: *mut u8) -> bool {
        block.addr().wrapping_sub(self.arena().addr()) < ARENA
    }

    fn free_list(&self, layout: Layout) -> Option<&Cell<*mut u8>> {
        self.free.get(layout.size().wrapping_sub(1) / UNIT).filter(|_| layout.align() <= UNIT)
    }
}

// SAFETY: a block of the arena is cut once, to a size that fits every layout of its list, and is on that list only
// while it is free. All other blocks go back to the allocator that gave them.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if let Some(free) = self.free_list(layout) {
            let block = free.get();
            if !block.is_null() {
                // SAFETY: `dealloc` wrote it.
                free.set(unsafe { block.cast::<*mut u8>().read() });
                return block;
            }
            let end = self.used.get() + layout.size().next_multiple_of(UNIT);
            if end <= ARENA {
                return self.arena().wrapping_add(self.used.replace(end));
            }
        }
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match self.free_list(layout).filter(|_| self.holds(block)) {
            // SAFETY: the block is ours again, and has the room and the alignment for an address.
            Some(free) => unsafe { block.cast::<*mut u8>().write(free.replace(block)) },
            // SAFETY: it is not of the arena.
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promises. The system allocator grows its own blocks, in place where it can.
        unsafe {
            if !self.holds(block) {
                return System.realloc(block, layout, size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_aligned_and_keep_their_bytes_in_the_arena_and_beyond_it() {
        let (heap, mut random) = (Heap::new(), fastrand::Rng::with_seed(1));
        let mut blocks = [None::<(*mut u8, Layout)>; 256];
        for _ in 0..20_000 {
            let (mark, size) = (random.u8(..), random.usize(1..700));
            let slot = &mut blocks[usize::from(mark)];
            // SAFETY: each block is used within its layout, and given back with it.
            unsafe {
                let holds_mark = |block, size| std::slice::from_raw_parts(block, size) == vec![mark; size];
                let (block, align) = match slot.take() {
                    None => {
                        let align = 1 << random.u8(..7);
                        (heap.alloc(Layout::from_size_align(size, align).unwrap()), align)
                    }
                    Some((block, layout)) if random.bool() => {
                        assert!(holds_mark(block, layout.size()));
                        heap.dealloc(block, layout);
                        continue;
                    }
                    Some((block, layout)) => {
                        let block = heap.realloc(block, layout, size);
                        assert!(holds_mark(block, size.min(layout.size())));
                        (block, layout.align())
                    }
                };
                assert_eq!(block.addr() % align, 0);
                block.write_bytes(mark, size);
                *slot = Some((block, Layout::from_size_align(size, align).unwrap()));
            }
        }
        assert!(heap.used.get() > ARENA - UNIT * SIZES);
    }
}
