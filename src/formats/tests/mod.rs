//! The samples under tests/samples/formats all hold the same three balls, as each format's documentation spells
//! them. The GSD sample was written by the `gsd` Python package.

mod bonds_and_spins;
pub(super) mod damage;
mod dynamo;
mod meanings;
mod poses;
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

/// The samples of a mesh are all of a pyramid, and those of rigid bodies of a cage.
pub(super) fn sample(name: &str) -> Vec<u8> {
    let folder = [("pyramid", "meshes"), ("cage", "poses")].into_iter().find(|(stem, _)| name.starts_with(stem));
    let folder = folder.map_or("formats", |(_, folder)| folder);
    std::fs::read(format!("{}/tests/samples/{folder}/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub(super) fn sample_text(name: &str) -> String {
    String::from_utf8(sample(name)).unwrap()
}

fn read(content: impl AsRef<[u8]>, name: &str) -> crate::Result<Frame> {
    read_bytes(content.as_ref(), name, ReadOptions::default())
}

/// Reads by content alone.
#[track_caller]
fn parse(content: impl AsRef<[u8]>) -> Frame {
    read(&content, "input").unwrap_or_else(|error| panic!("{error}\n{}", String::from_utf8_lossy(content.as_ref())))
}

#[track_caller]
pub(super) fn assert_says<T: std::fmt::Debug>(result: crate::Result<T>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} lacks one of {words:?}");
}

#[track_caller]
fn assert_refused(content: impl AsRef<[u8]>, words: &[&str]) {
    assert_says(read(content, "input"), words);
}

/// A text as editors and other systems save it, each time with the same meaning.
pub(super) fn resaved(text: &str) -> impl Iterator<Item = Vec<u8>> {
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let ends = ["\r\n", "\r"].map(|end| text.replace('\n', end));
    let tops = ["\u{feff}", "Run 12, exported 2024-05-01\n\n"].map(|top| format!("{top}{text}"));
    ends.into_iter().chain(tops).chain([text.trim_end().into()]).map(String::into_bytes).chain([utf16])
}

/// One frame of a LAMMPS dump. `cell` is its flags, and then a line of bounds for each axis.
fn dump_in(cell: &str, columns: &str, rows: &[&str]) -> String {
    let (count, rows) = (rows.len(), rows.join("\n"));
    format!(
        "ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n{count}\nITEM: BOX BOUNDS {cell}\nITEM: ATOMS {columns}\n{rows}\n"
    )
}

fn dump(columns: &str, rows: &[&str]) -> String {
    dump_in("pp pp pp\n0 8\n0 8\n0 8", columns, rows)
}

/// That of each ball's species.
fn names(frame: &Frame) -> Vec<&str> {
    frame.species.iter().flat_map(|all| all.index.iter().map(|&index| all.names[index as usize].as_str())).collect()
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
