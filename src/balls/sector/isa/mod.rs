//! The instruction set, chosen at run time, and the few vector operations that differ by more than their width.

#[cfg(target_arch = "aarch64")]
mod arm;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::array::from_fn;

/// The vector instructions that predictions use. All give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Simd {
    /// Plain code, which the compiler vectorises for the baseline of the target.
    Portable,
    Avx2,
    Avx512,
    Neon,
}

impl Simd {
    /// Those that this processor has, the widest last.
    pub fn available() -> Vec<Simd> {
        [Simd::Portable, Simd::Avx2, Simd::Avx512, Simd::Neon]
            .into_iter()
            .filter(|&simd| Token::new(simd).is_some())
            .collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Simd::Portable => "portable",
            Simd::Avx2 => "avx2",
            Simd::Avx512 => "avx512",
            Simd::Neon => "neon",
        }
    }
}

/// Proof that the processor has an instruction set.
#[derive(Clone, Copy, Debug)]
pub enum Token {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    #[cfg(target_arch = "x86_64")]
    Avx512(pulp::x86::V4),
    #[cfg(target_arch = "aarch64")]
    Neon(pulp::aarch64::Neon),
}

impl Token {
    pub fn new(simd: Simd) -> Option<Token> {
        match simd {
            Simd::Portable => Some(Token::Portable),
            #[cfg(target_arch = "x86_64")]
            Simd::Avx2 => pulp::x86::V3::try_new().map(Token::Avx2),
            #[cfg(target_arch = "x86_64")]
            Simd::Avx512 => pulp::x86::V4::try_new().map(Token::Avx512),
            #[cfg(target_arch = "aarch64")]
            Simd::Neon => pulp::aarch64::Neon::try_new().map(Token::Neon),
            _ => None,
        }
    }
}

/// Evaluates `$body`, which is compiled once for each instruction set, with `$isa` as that of the token. The body should
/// be an `apart!`.
macro_rules! with_isa {
    ($token:expr, |$isa:ident| $body:expr) => {
        match $token {
            $crate::balls::sector::Token::Portable => {
                let $isa = pulp::Scalar128b;
                $body
            }
            #[cfg(target_arch = "x86_64")]
            $crate::balls::sector::Token::Avx2($isa) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::balls::sector::Token::Avx512($isa) => $body,
            #[cfg(target_arch = "aarch64")]
            $crate::balls::sector::Token::Neon($isa) => $body,
        }
    };
}

/// Makes a call in a function of its own that has the instruction set, which `#[inline(never)]` would lose.
///
/// The receiver, and an argument named before a semicolon, are passed as they are and not in a closure. The compiler then
/// knows that nothing else writes to them.
macro_rules! apart {
    ($isa:expr, $this:ident.$method:ident($first:expr, $other:ident; $($argument:expr),*)) => {
        $crate::balls::sector::isa::Isa::call(
            $isa,
            &mut *$this,
            &mut *$other,
            #[inline(always)]
            move |this, other| this.$method($first, other, $($argument),*),
        )
    };
    ($isa:expr, $this:ident.$method:ident($($argument:expr),*)) => {
        $crate::balls::sector::isa::Isa::call(
            $isa,
            &mut *$this,
            &mut (),
            #[inline(always)]
            move |this, ()| this.$method($($argument),*),
        )
    };
}
pub(super) use {apart, with_isa};

/// Sixteen words: a cache line, and the widest vector.
pub type Words = [u32; 16];

pub trait Isa: pulp::Simd {
    const WIDTH: usize = size_of::<Self::f32s>() / 4;
    /// Whether a fused multiply-add is one instruction, and not a library call.
    const FUSES: bool = Self::WIDTH > 4;

    fn call<A, B, R>(self, a: &mut A, b: &mut B, task: impl FnOnce(&mut A, &mut B) -> R) -> R;

    /// Loads `WIDTH` records of eight words, and gives a vector for each word.
    ///
    /// # Safety
    /// `offsets` has `WIDTH` entries. Each is the distance from `base` to a record, in units of 8 bytes, and every record
    /// is aligned to 16.
    #[inline(always)]
    unsafe fn columns(self, base: *const u64, offsets: &[u32]) -> [Self::f32s; 8] {
        let mut columns = [self.splat_f32s(0.0); 8];
        for (lane, &offset) in offsets[..Self::WIDTH].iter().enumerate() {
            // SAFETY: the caller's promise.
            let record = unsafe { base.add(offset as usize).cast::<[f32; 8]>().read() };
            for (column, word) in columns.iter_mut().zip(record) {
                lanes_of(column)[lane] = word;
            }
        }
        columns
    }

    /// Reads each lane as an `i32`.
    #[inline(always)]
    fn signed_to_float(self, words: Self::u32s) -> Self::f32s {
        let mut floats = self.transmute_f32s_u32s(words);
        lanes_of(&mut floats).iter_mut().for_each(|lane| *lane = lane.to_bits() as i32 as f32);
        floats
    }

    /// `a / b` to within 1 part in 2,700, and with its sign.
    #[inline(always)]
    fn roughly_divide(self, a: Self::f32s, b: Self::f32s) -> Self::f32s {
        self.div_f32s(a, b)
    }

    /// A point is four bytes: a position and a radius. Subtracts `centre` from each, byte by byte, and keeps the lanes of
    /// `wanted` whose position is then within the radius (or with `INSIDE` false, is not). Their differences and their
    /// tags are packed at the front of `kept`, and their number is returned.
    ///
    /// A difference of -128 may be taken for inside.
    #[inline(always)]
    fn sift<const INSIDE: bool>(
        self,
        [points, tags]: [&Words; 2],
        centre: u32,
        wanted: u32,
        kept: [&mut Words; 2],
    ) -> usize {
        let (mut left, mut count) = (wanted & 0xffff, 0);
        while left != 0 {
            let lane = left.trailing_zeros() as usize % 16;
            let apart: [u8; 4] = from_fn(|d| points[lane].to_le_bytes()[d].wrapping_sub(centre.to_le_bytes()[d]));
            let [x, y, z, radius] = apart.map(|byte| i32::from(byte as i8).pow(2));
            (kept[0][count % 16], kept[1][count % 16]) = (u32::from_le_bytes(apart), tags[lane]);
            count += usize::from((x + y + z < radius) == INSIDE);
            left &= left - 1;
        }
        count
    }

    /// The least lane.
    #[inline(always)]
    fn least(self, words: Self::u32s) -> u32 {
        pulp::bytemuck::cast_slice(&[words]).iter().fold(u32::MAX, |least, &word: &u32| least.min(word))
    }
}

#[inline(always)]
pub fn lanes_of<V: pulp::bytemuck::Pod>(vector: &mut V) -> &mut [f32] {
    pulp::bytemuck::cast_slice_mut(std::slice::from_mut(vector))
}

impl Isa for pulp::Scalar128b {
    #[inline(never)]
    fn call<A, B, R>(self, a: &mut A, b: &mut B, task: impl FnOnce(&mut A, &mut B) -> R) -> R {
        task(a, b)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::physics::{Random, Stream};

    #[repr(align(32))]
    struct Records([[f32; 8]; 40]);

    #[inline(always)]
    fn check_columns<I: Isa>(isa: I) {
        let records = Records(from_fn(|record| from_fn(|word| (8 * record + word) as f32)));
        let chosen: Vec<u32> = (0..I::WIDTH as u32).map(|lane| (7 * lane + 3) % 40).collect();
        let offsets: Vec<u32> = chosen.iter().map(|record| 4 * record).collect();
        // SAFETY: every offset names one of the records.
        let mut columns = unsafe { isa.columns(records.0.as_ptr().cast(), &offsets) };
        for (word, column) in columns.iter_mut().enumerate() {
            let expected: Vec<f32> = chosen.iter().map(|&record| records.0[record as usize][word]).collect();
            assert_eq!(lanes_of(column), expected);
        }
        assert!(lanes_of(&mut isa.signed_to_float(isa.splat_u32s(-5_i32 as u32))).iter().all(|&lane| lane == -5.0));
    }

    #[test]
    fn every_instruction_set_transposes_records() {
        for token in Simd::available().into_iter().filter_map(Token::new) {
            with_isa!(token, |isa| check_columns(isa));
        }
    }

    #[test]
    fn every_instruction_set_sifts_the_points_within_their_radii() {
        let mut random = Random::new(1, Stream::Position, 0, 0);
        for token in Simd::available().into_iter().filter_map(Token::new).cycle().take(600) {
            let (centre, wanted) = (random.bits() as u32, random.bits() as u32 & 0xffff);
            let apart: [[i8; 4]; 16] =
                from_fn(|_| from_fn(|_| (random.bits() % 201) as i8).map(|byte| byte.wrapping_sub(100)));
            let point = |lane: usize| from_fn(|d| centre.to_le_bytes()[d].wrapping_add(apart[lane][d] as u8));
            let (points, tags): (Words, Words) =
                (from_fn(|lane| u32::from_le_bytes(point(lane))), from_fn(|lane| lane as u32));
            let is_inside = |lane: u32| {
                let [x, y, z, radius] = apart[lane as usize].map(f64::from);
                (x * x + y * y + z * z).sqrt() < radius.abs()
            };
            let (inside, outside): (Vec<u32>, Vec<u32>) =
                (0..16).filter(|lane| wanted >> lane & 1 == 1).partition(|&lane| is_inside(lane));
            let [mut differences, mut kept] = [[0; 16]; 2];
            let count = with_isa!(token, |isa| isa.sift::<false>(
                [&points, &tags],
                centre,
                wanted,
                [&mut differences, &mut kept]
            ));
            assert_eq!(kept[..count], outside);
            let count = with_isa!(token, |isa| isa.sift::<true>(
                [&points, &tags],
                centre,
                wanted,
                [&mut differences, &mut kept]
            ));
            assert_eq!(kept[..count], inside);
            for (difference, lane) in differences.into_iter().zip(inside) {
                assert_eq!(difference.to_le_bytes().map(|byte| byte as i8), apart[lane as usize]);
            }
        }
    }
}
