//! NEON. A value of its type proves that the processor has the instructions.

use super::{Isa, Words};
use pulp::aarch64::Neon;
use pulp::cast;
use std::arch::aarch64::*;

/// For each set of four lanes, the bytes of the lanes in it, lowest first.
static PACKING: [[u8; 16]; 16] = {
    let (mut table, mut set) = ([[0; 16]; 16], 0);
    while set < 16 {
        let (mut byte, mut kept) = (0, 0);
        while byte < 16 {
            if set >> (byte / 4) & 1 == 1 {
                table[set][kept] = byte as u8;
                kept += 1;
            }
            byte += 1;
        }
        set += 1;
    }
    table
};

impl Isa for Neon {
    const FUSES: bool = true;

    #[inline(never)]
    fn call<A, B, R>(self, a: &mut A, b: &mut B, task: impl FnOnce(&mut A, &mut B) -> R) -> R {
        task(a, b)
    }

    #[inline(always)]
    unsafe fn columns(self, base: *const u64, offsets: &[u32]) -> [Self::f32s; 8] {
        // SAFETY: the caller's promise, and `self`.
        let half = |which: usize| unsafe {
            let [a, b, c, d] = [0, 1, 2, 3].map(|lane| vld1q_f32(base.add(offsets[lane] as usize + 2 * which).cast()));
            let (p, q, r, s) = (vzip1q_f32(a, c), vzip2q_f32(a, c), vzip1q_f32(b, d), vzip2q_f32(b, d));
            [vzip1q_f32(p, r), vzip2q_f32(p, r), vzip1q_f32(q, s), vzip2q_f32(q, s)]
        };
        cast([half(0), half(1)])
    }

    #[inline(always)]
    fn signed_to_float(self, words: Self::u32s) -> Self::f32s {
        // SAFETY: `self`.
        cast(unsafe { vcvtq_f32_s32(cast(words)) })
    }

    #[inline(always)]
    fn sift<const INSIDE: bool>(self, given: [&Words; 2], centre: u32, wanted: u32, kept: [&mut Words; 2]) -> usize {
        let (points, tags): ([int8x16_t; 4], [uint8x16_t; 4]) = (cast(*given[0]), cast(*given[1]));
        let mut count = 0;
        for part in 0..4 {
            // SAFETY: `self`.
            let (set, packed): (usize, [[u32; 4]; 2]) = unsafe {
                let apart = vsubq_s8(points[part], cast([centre; 4]));
                let squares = [vmull_s8(vget_low_s8(apart), vget_low_s8(apart)), vmull_high_s8(apart, apart)];
                // The sum of three squares, less the radius's.
                let [low, high] = squares.map(|two| vpaddlq_s16(vmulq_s16(two, cast([1_i16, 1, 1, -1, 1, 1, 1, -1]))));
                let inside = vaddvq_u32(vandq_u32(vcltzq_s32(vpaddq_s32(low, high)), cast([1_u32, 2, 4, 8])));
                let set = (if INSIDE { inside } else { !inside } & wanted >> (4 * part) & 15) as usize;
                let order = cast(PACKING[set]);
                (set, cast([vqtbl1q_u8(cast(apart), order), vqtbl1q_u8(tags[part], order)]))
            };
            kept[0][count..count + 4].copy_from_slice(&packed[0]);
            kept[1][count..count + 4].copy_from_slice(&packed[1]);
            count += set.count_ones() as usize;
        }
        count
    }

    #[inline(always)]
    fn least(self, words: Self::u32s) -> u32 {
        // SAFETY: `self`.
        unsafe { vminvq_u32(cast(words)) }
    }
}
