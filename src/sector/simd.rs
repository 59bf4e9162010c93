//! The instruction set, chosen at run time.

use super::Sector;
use super::predict::Draft;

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

struct Survey<'a, const HISTORY: bool>(&'a mut Sector<HISTORY>, &'a mut Draft);

impl<const HISTORY: bool> pulp::WithSimd for Survey<'_, HISTORY> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, simd: S) {
        self.0.survey_with(simd, self.1);
    }
}

impl<const HISTORY: bool> Sector<HISTORY> {
    /// The first half of a prediction, compiled once for each instruction set.
    #[inline(always)]
    pub(super) fn survey(&mut self, draft: &mut Draft) {
        use pulp::Simd;
        match self.simd {
            Token::Portable => self.survey_portably(draft),
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(simd) => Simd::vectorize(simd, Survey(self, draft)),
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(simd) => Simd::vectorize(simd, Survey(self, draft)),
        }
    }

    #[inline(never)]
    fn survey_portably(&mut self, draft: &mut Draft) {
        self.survey_with(pulp::Scalar128b, draft);
    }
}
