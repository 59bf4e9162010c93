//! AVX2 and AVX-512. A value of either type proves that the processor has the instructions.

use super::{Isa, Words};
use pulp::cast;
use pulp::x86::{V3, V4};
use std::arch::x86_64::*;

/// For each set of eight lanes, a byte for each lane in it, lowest first.
static PACKING: [u64; 256] = {
    let (mut table, mut set) = ([0; 256], 1);
    while set < 256 {
        table[set] = table[set & (set - 1)] << 8 | set.trailing_zeros() as u64;
        set += 1;
    }
    table
};

/// Transposes each 128-bit part of four vectors.
macro_rules! transposed {
    ($rows:expr, $low:ident, $high:ident, $shuffle:ident) => {{
        let [a, b, c, d] = $rows;
        let (p, q, r, s) = ($low(a, b), $high(a, b), $low(c, d), $high(c, d));
        [$shuffle::<0x44>(p, r), $shuffle::<0xee>(p, r), $shuffle::<0x44>(q, s), $shuffle::<0xee>(q, s)]
    }};
}

/// One half of the record of a lane, under the conditions of `Isa::columns`.
#[inline(always)]
unsafe fn half(base: *const u64, offsets: &[u32], lane: usize, which: usize) -> __m128 {
    // SAFETY: the caller's promise.
    unsafe { _mm_load_ps(base.add(offsets[lane] as usize + 2 * which).cast()) }
}

impl Isa for V3 {
    #[inline(always)]
    fn call<A, B, R>(self, a: &mut A, b: &mut B, task: impl FnOnce(&mut A, &mut B) -> R) -> R {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
        #[inline(never)]
        fn enabled<A, B, R>(a: &mut A, b: &mut B, task: impl FnOnce(&mut A, &mut B) -> R) -> R {
            task(a, b)
        }
        // SAFETY: `self`.
        unsafe { enabled(a, b, task) }
    }

    #[inline(always)]
    unsafe fn columns(self, base: *const u64, offsets: &[u32]) -> [Self::f32s; 8] {
        // SAFETY: the caller's promise, and `self`.
        unsafe {
            let mut columns = [[_mm256_setzero_ps(); 4]; 2];
            for (which, rows) in columns.iter_mut().enumerate() {
                for (lane, row) in rows.iter_mut().enumerate() {
                    *row = _mm256_set_m128(half(base, offsets, lane + 4, which), half(base, offsets, lane, which));
                }
                *rows = transposed!(*rows, _mm256_unpacklo_ps, _mm256_unpackhi_ps, _mm256_shuffle_ps);
            }
            cast(columns)
        }
    }

    #[inline(always)]
    fn signed_to_float(self, words: Self::u32s) -> Self::f32s {
        cast(self.avx._mm256_cvtepi32_ps(cast(words)))
    }

    #[inline(always)]
    fn roughly_divide(self, a: Self::f32s, b: Self::f32s) -> Self::f32s {
        cast(self.avx._mm256_mul_ps(cast(a), self.avx._mm256_rcp_ps(cast(b))))
    }

    #[inline(always)]
    fn sift<const INSIDE: bool>(self, given: [&Words; 2], centre: u32, wanted: u32, kept: [&mut Words; 2]) -> usize {
        let V3 { avx, avx2, .. } = self;
        let (points, tags): ([__m256i; 2], [__m256i; 2]) = (cast(*given[0]), cast(*given[1]));
        let mut count = 0;
        for part in 0..2 {
            let apart = avx2._mm256_sub_epi8(points[part], avx._mm256_set1_epi32(centre as i32));
            let sizes = avx2._mm256_abs_epi8(apart);
            // The sum of three squares, less the radius's.
            let signed = avx2._mm256_sign_epi8(sizes, avx._mm256_set1_epi32(i32::from_le_bytes([1, 1, 1, 255])));
            let excess = avx2._mm256_madd_epi16(avx2._mm256_maddubs_epi16(sizes, signed), avx._mm256_set1_epi16(1));
            let inside = avx._mm256_movemask_ps(cast(excess)) as u32;
            let set = (if INSIDE { inside } else { !inside } & wanted >> (8 * part)) as u8;
            let order = avx2._mm256_cvtepu8_epi32(cast([PACKING[usize::from(set)], 0]));
            let packed: [[u32; 8]; 2] = cast([
                avx2._mm256_permutevar8x32_epi32(apart, order),
                avx2._mm256_permutevar8x32_epi32(tags[part], order),
            ]);
            kept[0][count..count + 8].copy_from_slice(&packed[0]);
            kept[1][count..count + 8].copy_from_slice(&packed[1]);
            count += set.count_ones() as usize;
        }
        count
    }
}

impl Isa for V4 {
    #[inline(always)]
    fn call<A, B, R>(self, a: &mut A, b: &mut B, task: impl FnOnce(&mut A, &mut B) -> R) -> R {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512cd,avx512dq,avx512vl")]
        #[inline(never)]
        fn enabled<A, B, R>(a: &mut A, b: &mut B, task: impl FnOnce(&mut A, &mut B) -> R) -> R {
            task(a, b)
        }
        // SAFETY: `self`.
        unsafe { enabled(a, b, task) }
    }

    #[inline(always)]
    unsafe fn columns(self, base: *const u64, offsets: &[u32]) -> [Self::f32s; 8] {
        // SAFETY: the caller's promise, and `self`.
        unsafe {
            let mut columns = [[_mm512_setzero_ps(); 4]; 2];
            for (which, rows) in columns.iter_mut().enumerate() {
                for (lane, row) in rows.iter_mut().enumerate() {
                    *row = _mm512_castps128_ps512(half(base, offsets, lane, which));
                    *row = _mm512_insertf32x4::<1>(*row, half(base, offsets, lane + 4, which));
                    *row = _mm512_insertf32x4::<2>(*row, half(base, offsets, lane + 8, which));
                    *row = _mm512_insertf32x4::<3>(*row, half(base, offsets, lane + 12, which));
                }
                *rows = transposed!(*rows, _mm512_unpacklo_ps, _mm512_unpackhi_ps, _mm512_shuffle_ps);
            }
            cast(columns)
        }
    }

    #[inline(always)]
    fn signed_to_float(self, words: Self::u32s) -> Self::f32s {
        cast(self.avx512f._mm512_cvtepi32_ps(cast(words)))
    }

    #[inline(always)]
    fn sift<const INSIDE: bool>(self, given: [&Words; 2], centre: u32, wanted: u32, kept: [&mut Words; 2]) -> usize {
        let (V4 { avx512f: f, avx512bw: bw, .. }, zero) = (self, cast([0_u32; 16]));
        let apart = bw._mm512_sub_epi8(cast(*given[0]), f._mm512_set1_epi32(centre as i32));
        let sizes = bw._mm512_abs_epi8(apart);
        let signed = bw._mm512_mask_sub_epi8(sizes, 0x8888_8888_8888_8888, zero, sizes);
        let excess = bw._mm512_madd_epi16(bw._mm512_maddubs_epi16(sizes, signed), f._mm512_set1_epi16(1));
        let inside = f._mm512_cmplt_epi32_mask(excess, zero);
        let set = if INSIDE { inside } else { !inside } & wanted as u16;
        *kept[0] = cast(f._mm512_maskz_compress_epi32(set, apart));
        *kept[1] = cast(f._mm512_maskz_compress_epi32(set, cast(*given[1])));
        set.count_ones() as usize
    }
}
