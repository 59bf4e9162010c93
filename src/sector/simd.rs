//! The instruction set, chosen at run time.

use super::predict::Draft;
use super::{Mailer, Sector};
use pulp::WithSimd;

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

impl Token {
    /// Runs `task`, compiled once for each instruction set.
    #[inline(always)]
    fn run<T: WithSimd>(self, task: T) -> T::Output {
        match self {
            Token::Portable => portably(task),
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(simd) => pulp::Simd::vectorize(simd, task),
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(simd) => pulp::Simd::vectorize(simd, task),
        }
    }
}

#[inline(never)]
fn portably<T: WithSimd>(task: T) -> T::Output {
    task.with_simd(pulp::Scalar128b)
}

struct Burst<'a, const HISTORY: bool>(&'a mut Sector<HISTORY>, f64, u32, &'a mut Mailer);

impl<const HISTORY: bool> WithSimd for Burst<'_, HISTORY> {
    type Output = u32;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, simd: S) -> u32 {
        self.0.run_with(simd, self.1, self.2, self.3)
    }
}

struct Survey<'a, const HISTORY: bool>(&'a Sector<HISTORY>, &'a mut Draft, Option<u8>);

impl<const HISTORY: bool> WithSimd for Survey<'_, HISTORY> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, simd: S) {
        self.0.survey_widely_with(simd, self.1, self.2);
    }
}

impl<const HISTORY: bool> Sector<HISTORY> {
    pub(super) fn run(&mut self, before: f64, quota: u32, out: &mut Mailer) -> u32 {
        self.simd.run(Burst(self, before, quota, out))
    }

    #[inline(never)]
    pub(super) fn survey_widely(&self, draft: &mut Draft, scanned: Option<u8>) {
        self.simd.run(Survey(self, draft, scanned));
    }
}
