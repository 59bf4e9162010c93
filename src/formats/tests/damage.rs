//! No damage to a file makes a reader panic, or accept a frame that breaks its own rules.

use super::{Dice, TEXT_SAMPLES, assert_refused, sample};
use crate::formats::{Format, Frame, ReadOptions, losses, read_bytes, to_bytes};

const SPLICES: [&[u8]; 14] = [
    b"\n",
    b" ",
    b",",
    b"\"",
    b"-",
    b"0",
    b"nan",
    b"1e308",
    b"999999999",
    b"18446744073709551615",
    b"\xff\xff\xff\xff",
    b"\xc3\xa9",
    b"=",
    b":",
];

fn damage(bytes: &mut Vec<u8>, dice: &mut Dice) {
    let at = dice.below(bytes.len() + 1);
    let end = (at + dice.below(12)).min(bytes.len());
    let splice = SPLICES[dice.below(SPLICES.len())];
    match dice.below(6) {
        0 => bytes.truncate(at),
        1 => drop(bytes.splice(at..end, splice.iter().copied())),
        2 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
        3 => bytes[at..end].iter_mut().take(1).for_each(|byte| *byte = dice.below(256) as u8),
        _ => bytes[at..].iter_mut().zip(splice).for_each(|(byte, new)| *byte = *new),
    }
}

/// What `read` makes of so many damaged copies, each with up to `most` wounds, when it accepts them.
#[track_caller]
pub fn accepted<T>(
    clean: &[u8],
    copies: usize,
    most: usize,
    mut read: impl FnMut(&[u8]) -> crate::Result<T>,
) -> Vec<T> {
    let mut dice = Dice::new(1);
    let copy = |_| {
        let mut bytes = clean.to_vec();
        (0..=dice.below(most)).for_each(|_| damage(&mut bytes, &mut dice));
        read(&bytes).ok()
    };
    let accepted: Vec<T> = (0..copies).filter_map(copy).collect();
    let count = accepted.len();
    assert!((copies / 100..copies * 9 / 10).contains(&count), "{count} accepted, so the damage proves little");
    accepted
}

pub fn is_sound(frame: &Frame) -> bool {
    let spins_are_finite = frame.spins.iter().flatten().flatten().all(|rate| rate.is_finite());
    frame.is_well_formed()
        && spins_are_finite
        && frame.check_bonds().is_ok()
        && frame.positions.as_flattened().iter().all(|x| x.is_finite())
}

#[test]
fn damaged_files_are_refused_or_read_as_sound_frames() {
    let (formats, mut dice) = (Format::ALL, Dice::new(2));
    for name in TEXT_SAMPLES.into_iter().chain(["three.gsd", "three.xml"]) {
        let mut options = || ReadOptions { format: formats.get(dice.below(4 * formats.len())).copied(), frame: None };
        let frames = accepted(&sample(name), 3000, 3, |bytes| read_bytes(bytes, name, options()));
        for (frame, &format) in frames.iter().zip(formats.iter().cycle()) {
            assert!(is_sound(frame) && (losses(format, frame).is_err() || !to_bytes(format, frame).is_empty()));
        }
    }
}

#[test]
fn damaged_bonds_and_spins_are_refused_or_read_as_sound_frames() {
    let chain = super::parse(sample("chain.xml"));
    let written = [Format::Csv, Format::Xyz, Format::LammpsDump, Format::LammpsData].map(|it| to_bytes(it, &chain));
    for clean in ["chain.xml", "chain.data", "chain.gsd"].map(sample).into_iter().chain(written) {
        let frames = accepted(&clean, 1500, 3, |bytes| super::read(bytes, "input"));
        for (frame, &format) in frames.iter().zip(Format::ALL.iter().cycle()) {
            assert!(is_sound(frame) && (losses(format, frame).is_err() || !to_bytes(format, frame).is_empty()));
        }
    }
}

#[test]
fn sizes_in_a_gsd_header_are_checked_against_the_file() {
    let clean = sample("three.gsd");
    let index = u64::from_le_bytes(clean[8..16].try_into().unwrap()) as usize;
    let rows_of_the_box = index + 8;
    for field in [8, 16, 24, 32, rows_of_the_box] {
        for size in [1 << 40, u64::MAX] {
            let mut bytes = clean.clone();
            bytes[field..][..8].copy_from_slice(&u64::to_le_bytes(size));
            assert_refused(bytes, &["beyond its end"]);
        }
    }
    assert_refused(&clean[..clean.len() - 1], &["truncated"]);
}

#[test]
fn endless_lines_columns_and_nesting_meet_a_limit() {
    assert_refused(format!("x,y\n{}", "1".repeat(2 << 20)), &["line 2", "1 MiB"]);
    assert_refused("1\nProperties=pos:R:3:junk:R:4000000000\n1 2 3\n", &["line 2", "10000 columns"]);
    assert_refused(format!("<DynamOconfig><Simulation>{}", "<a>".repeat(100_000)), &["nested too deeply"]);
}
