//! The input of Sedgewick and Wayne's collision system: the count, then `x y vx vy radius mass r g b`
//! for disks in a walled unit square.

use std::io::{self, Write};

use super::fault::Parsed;
use super::text::{Lines, words, write_rows};
use super::{Frame, csv};

const COLUMNS: [&str; 9] = ["x", "y", "vx", "vy", "radius", "mass", "_", "_", "_"];
const WITHOUT_COLOUR: usize = 6;

/// Whether a row could be one of this format.
pub(super) fn is_row_width(fields: usize) -> bool {
    fields == COLUMNS.len() || fields == WITHOUT_COLOUR
}

pub(super) fn read(lines: &mut Lines) -> Parsed<Option<Frame>> {
    let Some(count) = lines.count()? else { return Ok(None) };
    let mut width = COLUMNS.len();
    if let Some(first) = lines.content()? {
        if words(first.text).len() == WITHOUT_COLOUR {
            width = WITHOUT_COLOUR;
        }
        lines.put_back();
    }
    let mut table = csv::table(&COLUMNS[..width])?;
    lines.rows(count, |line| table.push_line(line))?;
    if let Some(line) = lines.content()? {
        return Err(line.expected(&format!("the end of the file after {count} balls (is the count too small?)")));
    }
    Ok(Some(Frame { lengths: Some([1.0, 1.0, 0.0]), periodic: Some([false; 3]), ..table.finish()? }))
}

/// What lengths are divided by, so that the box fits the unit square.
pub(super) fn length_unit(frame: &Frame) -> f64 {
    frame.enclosed().lengths.map_or(1.0, |[x, y, _]| x.max(y))
}

pub(super) fn write(out: &mut dyn Write, frame: &Frame) -> io::Result<()> {
    let frame = frame.enclosed();
    let unit = length_unit(&frame);
    writeln!(out, "{}", frame.count())?;
    write_rows(out, frame.count(), b' ', |ball, row| {
        let ([x, y, _], [vx, vy, _]) = (frame.positions[ball], frame.velocity(ball));
        let scaled = [x, y, vx, vy, frame.radius(ball)].map(|value| value / unit);
        row.numbers(&scaled).numbers(&[frame.mass(ball)]).text("0 0 0");
    })
}
