//! Rows of text, with the shortest digits that read back to the same bits.

use std::io::{self, Write};

use crate::formats::Frame;

/// The rows being written. Each method adds fields to the current one.
pub struct Row {
    bytes: Vec<u8>,
    separator: u8,
}

impl Row {
    pub fn text(&mut self, text: &str) -> &mut Row {
        self.bytes.extend_from_slice(text.as_bytes());
        self.bytes.push(self.separator);
        self
    }

    pub fn numbers(&mut self, values: &[f64]) -> &mut Row {
        values.iter().fold(self, |row, &value| row.text(zmij::Buffer::new().format(value)))
    }

    pub fn integers<T: itoa::Integer + Copy>(&mut self, values: &[T]) -> &mut Row {
        values.iter().fold(self, |row, &value| row.text(itoa::Buffer::new().format(value)))
    }

    /// Those of a ball's velocity, radius and mass that the frame has.
    pub fn motion_and_size(&mut self, frame: &Frame, ball: usize, components: usize) -> &mut Row {
        if let Some(velocities) = &frame.velocities {
            self.numbers(&velocities[ball][..components]);
        }
        frame.radii.iter().chain(&frame.masses).fold(self, |row, column| row.numbers(&[column[ball]]))
    }
}

/// Writes `count` lines, whose fields come from `fill`.
pub fn write_rows(out: &mut dyn Write, count: usize, separator: u8, fill: impl Fn(usize, &mut Row)) -> io::Result<()> {
    const BLOCK: usize = 1 << 18;
    let mut row = Row { bytes: Vec::new(), separator };
    for index in 0..count {
        fill(index, &mut row);
        row.bytes.pop();
        row.bytes.push(b'\n');
        if row.bytes.len() >= BLOCK {
            out.write_all(&row.bytes)?;
            row.bytes.clear();
        }
    }
    out.write_all(&row.bytes)
}

/// Numbers with a space between them.
pub fn joined(values: &[f64]) -> String {
    values.iter().map(|&value| zmij::Buffer::new().format(value).to_owned()).collect::<Vec<_>>().join(" ")
}
