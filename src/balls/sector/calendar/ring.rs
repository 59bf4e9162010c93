//! Buckets of slots, each a chain of chunks from one pool.

use crate::balls::sector::Slot;
use crate::balls::sector::memory::{large_vec, prefetch};

/// Words in a chunk: a link to the chunk before, then slots.
const CHUNK: usize = 64;

const STAGED: usize = 32;

#[derive(Default)]
pub struct Ring {
    /// For each bucket, the next free word of its newest chunk, or 0. Their number is a power of two.
    tails: Vec<u32>,
    chunks: Vec<u32>,
    free_chunks: Vec<u32>,
    /// Slots on their way to their buckets. Filed together, they wait for memory together, and hold up no prediction.
    staged: [(u32, Slot); STAGED],
    waiting: usize,
}

impl Ring {
    pub fn new(slots: usize) -> Ring {
        Ring { tails: vec![0], chunks: large_vec(2 * slots), ..Ring::default() }
    }

    pub fn reset(&mut self, buckets: usize) {
        self.tails = vec![0; buckets];
        self.waiting = 0;
        self.chunks.clear();
        self.free_chunks.clear();
    }

    #[inline(always)]
    pub fn buckets(&self) -> usize {
        self.tails.len()
    }

    pub fn is_empty(&self) -> bool {
        self.waiting == 0 && self.chunks.len() == self.free_chunks.len() * CHUNK
    }

    #[inline(always)]
    pub fn push(&mut self, bucket: u64, slot: Slot) {
        self.staged[self.waiting % STAGED] = (bucket as u32, slot);
        self.waiting += 1;
        if self.waiting == STAGED {
            self.file_staged();
        }
    }

    #[inline(never)]
    fn file_staged(&mut self) {
        let Ring { tails, chunks, free_chunks, staged, waiting } = self;
        let (mask, tails) = (tails.len().wrapping_sub(1), &mut tails[..]);
        for &(bucket, slot) in &staged[..std::mem::take(waiting)] {
            let tail = &mut tails[bucket as usize & mask];
            if (*tail as usize).is_multiple_of(CHUNK) {
                *tail = new_chunk(chunks, free_chunks, *tail);
            }
            chunks[*tail as usize] = slot;
            *tail += 1;
        }
    }

    /// Empties a bucket onto the end of `slots`.
    #[inline(always)]
    pub fn drain_into(&mut self, bucket: u64, slots: &mut Vec<Slot>) {
        self.file_staged();
        let index = bucket as usize & (self.tails.len() - 1);
        let mut tail = std::mem::take(&mut self.tails[index]) as usize;
        while tail != 0 {
            let start = (tail - 1) / CHUNK * CHUNK;
            let before = self.chunks[start] as usize;
            for back in (1..=CHUNK).step_by(15) {
                prefetch(self.chunks.as_ptr().wrapping_add(before).wrapping_sub(back));
            }
            slots.extend_from_slice(&self.chunks[start + 1..tail]);
            self.free_chunks.push(start as u32);
            tail = before;
        }
    }
}

/// Gives the first free word of a chunk that follows the one that ends at `before`.
#[cold]
fn new_chunk(chunks: &mut Vec<u32>, free_chunks: &mut Vec<u32>, before: u32) -> u32 {
    let start = free_chunks.pop().unwrap_or_else(|| {
        chunks.extend([0; CHUNK]);
        (chunks.len() - CHUNK) as u32
    });
    chunks[start as usize] = before;
    start + 1
}
