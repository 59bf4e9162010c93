//! Smallenburg's snapshots: the count, the periodic box, then `a x y z r` with a letter for the species.

use std::io::{self, Write};

use super::fault::{Parsed, quote};
use super::geometry::sides_of_cell;
use super::species::Labels;
use super::text::{Digits, Lines, joined, words, write_rows};
use super::{Frame, Want, csv};

const LETTERS: usize = 26;
/// The cells and neighbour lists of Smallenburg's EDMD are made for diameters up to 1.
const LARGEST_RADIUS: f64 = 0.5;

pub(super) fn read(lines: &mut Lines, want: Want) -> Parsed<Option<Frame>> {
    let Some(count) = lines.count()? else { return Ok(None) };
    let line = lines.require("the box")?;
    if want == Want::Skip {
        return lines.skip_rows(count);
    }
    let mut digits = Digits::default();
    let lengths = match digits.read_all(&words(line.text)).map_err(|fault| fault.at(line.number))?[..] {
        [x, y] => [x, y, 0.0],
        [x, y, z] => [x, y, z],
        ref edges if let Ok(edges) = edges.try_into() => sides_of_cell(edges).map_err(|fault| fault.at(line.number))?,
        _ => return Err(line.expected("the three sides of the box")),
    };
    let mut table = csv::table(&["species", "x", "y", "z", "radius"])?;
    table.open_ended = true;
    lines.rows(count, |line| table.push_line(line))?;

    let mut frame = Frame { lengths: Some(lengths), periodic: Some([true; 3]), ..table.finish()? };
    frame.precision.length = digits.precision();
    frame.drop_placeholder_species("a");
    frame.flatten_if_thin()?;
    Ok(Some(frame))
}

pub(super) fn labels(frame: &Frame) -> Labels<'_> {
    let is_letter = |name: &str| matches!(name.as_bytes(), [b'a'..=b'z']);
    let letter = |index: usize| char::from(b'a' + (index % LETTERS) as u8).to_string();
    let mut labels = Labels::new(frame, is_letter, letter);
    // A type keeps its letter from frame to frame, whichever others are present.
    let by_number = |name: &String| (1..=LETTERS).position(|number| number.to_string() == *name).map(letter);
    let by_capital = |name: &String| matches!(name.as_bytes(), [b'A'..=b'Z']).then(|| name.to_lowercase());
    if let Some(species) = &frame.species {
        let numbered: Option<Vec<String>> = species.names.iter().map(by_number).collect();
        labels.names = numbered.or_else(|| species.names.iter().map(by_capital).collect()).unwrap_or(labels.names);
    }
    labels
}

/// What the letters stand for, and what the program that reads these files would make of the frame.
pub(super) fn notes(frame: &Frame) -> Vec<String> {
    let (mut notes, labels) = (Vec::new(), labels(frame));
    if frame.largest_radius() > LARGEST_RADIUS {
        notes.push(format!(
            "sph holds these radii, but Smallenburg's EDMD needs radii up to {LARGEST_RADIUS}: for it, divide all \
             lengths by the largest diameter"
        ));
    }
    match frame.species.as_ref().filter(|_| labels.renamed) {
        Some(species) if species.names.len() > LETTERS => {
            notes.push(format!("sph has {LETTERS} letters for species, so some species are merged"));
        }
        Some(species) => {
            let pairs =
                species.names.iter().zip(&labels.names).map(|(name, letter)| format!("{} as {letter}", quote(name)));
            notes.push(format!("sph writes the species {}", pairs.collect::<Vec<_>>().join(", ")));
        }
        None => {}
    }
    notes
}

pub(super) fn write(out: &mut dyn Write, frame: &Frame) -> io::Result<()> {
    let frame = frame.enclosed();
    let labels = labels(&frame);
    writeln!(out, "{}\n{}", frame.count(), joined(&frame.lengths.unwrap_or_default()))?;
    write_rows(out, frame.count(), b' ', |ball, row| {
        row.text(labels.of(ball)).numbers(&frame.positions[ball]).numbers(&[frame.radius(ball)]);
    })
}
