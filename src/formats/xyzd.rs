//! The packings of Baranau's PackingGeneration: for each sphere x, y, z and the diameter, as little-endian float64.

use std::io::{BufRead, BufReader, Read};

use super::fault::{Fault, Parsed};
use super::source::head;
use super::{Frame, check};

const ROW_BYTES: usize = 32;

fn values(row: &[u8; ROW_BYTES]) -> [f64; 4] {
    std::array::from_fn(|at| f64::from_le_bytes(row.as_chunks().0[at]))
}

/// Whether bytes are whole rows of lengths. Text, float32 and the other byte order give absurd ones.
pub(super) fn is_plausible(bytes: &[u8]) -> bool {
    let (rows, rest) = bytes.as_chunks();
    !rows.is_empty() && rest.is_empty() && rows.iter().map(values).all(|row| is_ball(row) && row[3] > 1e-12)
}

fn is_ball([x, y, z, diameter]: [f64; 4]) -> bool {
    (1e-40..1e12).contains(&diameter) && [x, y, z].iter().all(|x| x.abs() < 1e12 * diameter.min(1.0))
}

pub(super) fn read(input: impl Read) -> Parsed<Frame> {
    const LAYOUT: &str = "an .xyzd file holds x, y, z and the diameter of each sphere as little-endian float64";
    let (mut input, mut positions, mut radii) = (BufReader::new(input), Vec::new(), Vec::new());
    while !input.fill_buf()?.is_empty() {
        let (ball, bytes) = (check::count(positions.len() as u64 + 1)? - 1, head(&mut input, ROW_BYTES as u64)?);
        let bytes = bytes.try_into().map_err(|_| Fault::new(format!("the file ends inside ball {ball}; {LAYOUT}")))?;
        let row @ [x, y, z, diameter] = values(&bytes);
        if !is_ball(row) {
            return Err(Fault::new(format!("ball {ball} is {row:?}, which is no sphere; {LAYOUT}")));
        }
        positions.push([x, y, z]);
        radii.push(0.5 * diameter);
    }
    let notes = vec!["xyzd holds no box; for a periodic packing give --box, as in its packing.nfo".into()];
    let mut frame = Frame { dim: 3, positions, radii: Some(radii), notes, ..Frame::default() };
    frame.precision.position =
        f64::EPSILON * frame.positions.as_flattened().iter().fold(0.0, |most, x| x.abs().max(most));
    frame.precision.radius = f64::EPSILON * frame.largest_radius();
    Ok(frame)
}
