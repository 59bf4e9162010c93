//! The samples under tests/samples/formats all hold the same three balls, as each format's documentation spells
//! them. The GSD sample was written by the `gsd` Python package.

pub(super) mod damage;
mod meanings;
mod quirks;
mod round_trip;
mod samples;
mod tables;
mod varying;

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::frame::Precision;
use super::{Frame, ReadOptions, read_bytes};

const TEXT_SAMPLES: [&str; 6] = ["three.csv", "three.xyz", "three.dump", "three.data", "three.sph", "two.txt"];

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/samples/formats/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn sample_text(name: &str) -> String {
    String::from_utf8(sample(name)).unwrap()
}

/// Reads by content alone.
#[track_caller]
fn parse(content: impl AsRef<[u8]>) -> Frame {
    let shown = String::from_utf8_lossy(content.as_ref());
    match read_bytes(content.as_ref(), "input", ReadOptions::default()) {
        Ok(frame) => frame,
        Err(error) => panic!("{error}\n{shown}"),
    }
}

#[track_caller]
fn assert_refused(content: impl AsRef<[u8]>, words: &[&str]) {
    let message = read_bytes(content.as_ref(), "input", ReadOptions::default()).unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} lacks one of {words:?}");
}

/// A frame without what describes its file.
fn state(frame: Frame) -> Frame {
    Frame { precision: Precision::default(), lines: Vec::new(), notes: Vec::new(), ..frame }
}

pub(super) struct Dice(Xoshiro256PlusPlus);

impl Dice {
    pub fn new(seed: u64) -> Dice {
        Dice(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.0.next_u64() % bound as u64) as usize
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }
}
