//! One logical process.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rollback {
    #[default]
    Ball,
    Sector,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Simd {
    Portable,
    Avx2,
    Avx512,
}

impl Simd {
    /// Those that this processor has, the widest last.
    pub fn available() -> Vec<Simd> {
        vec![Simd::Portable]
    }

    pub fn name(self) -> &'static str {
        "portable"
    }
}

/// Work that depends on the engine and its layout.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub sector_crossings: u64,
    pub cell_crossings: u64,
    pub pair_tests: u64,
}
