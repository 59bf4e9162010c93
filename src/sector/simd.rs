//! The instruction set, chosen at run time.

use super::calendar::Next;
use super::{Sector, Slot};
use crate::physics::Key;

/// The vector instructions that predictions use. All give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Simd {
    /// Plain code, which the compiler vectorises for the baseline of the target.
    Portable,
    Avx2,
    Avx512,
}

impl Simd {
    /// Those that this processor has, the widest last.
    pub fn available() -> Vec<Simd> {
        [Simd::Portable, Simd::Avx2, Simd::Avx512].into_iter().filter(|&simd| Token::new(simd).is_some()).collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Simd::Portable => "portable",
            Simd::Avx2 => "avx2",
            Simd::Avx512 => "avx512",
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
}

impl Token {
    pub fn new(simd: Simd) -> Option<Token> {
        match simd {
            Simd::Portable => Some(Token::Portable),
            #[cfg(target_arch = "x86_64")]
            Simd::Avx2 => pulp::x86::V3::try_new().map(Token::Avx2),
            #[cfg(target_arch = "x86_64")]
            Simd::Avx512 => pulp::x86::V4::try_new().map(Token::Avx512),
            #[cfg(not(target_arch = "x86_64"))]
            _ => None,
        }
    }
}

struct Prediction<'a, const HISTORY: bool>(&'a mut Sector<HISTORY>, Slot, Key);

impl<const HISTORY: bool> pulp::WithSimd for Prediction<'_, HISTORY> {
    type Output = Next;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, simd: S) -> Next {
        self.0.predict_with(simd, self.1, self.2)
    }
}

impl<const HISTORY: bool> Sector<HISTORY> {
    /// The ball's first event at or after `from`, which may be in its neighbours' past.
    #[inline(always)]
    pub(super) fn predict(&mut self, slot: Slot, from: Key) -> Next {
        use pulp::Simd;
        match self.simd {
            Token::Portable => self.predict_portably(slot, from),
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(simd) => Simd::vectorize(simd, Prediction(self, slot, from)),
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(simd) => Simd::vectorize(simd, Prediction(self, slot, from)),
        }
    }

    #[inline(never)]
    fn predict_portably(&mut self, slot: Slot, from: Key) -> Next {
        self.predict_with(pulp::Scalar128b, slot, from)
    }
}
