//! Legacy VTK, as text and binary: polygonal data, and the surface of an unstructured grid.

mod cells;
mod scanner;
#[cfg(test)]
mod tests;

use std::io::Read;

use super::{MAX_TRIANGLES, Shapes, check_size, in_range};
use crate::formats::fault::{Fault, Parsed, quote};
use crate::formats::text::MAX_TITLE;
use cells::Cells;
use scanner::Scanner;

/// The most numbers in a list of cells.
const MAX_NUMBERS: usize = 10 * MAX_TRIANGLES;

/// Whether the top of a file is VTK's header, and not just a comment that a converter copied from one.
pub(super) fn begins(head: &[u8]) -> bool {
    let text = String::from_utf8_lossy(head).to_ascii_lowercase();
    let has = |phrase: &[&str]| {
        let lines = text.split(['\n', '\r']).map(|line| line.trim_start_matches(['#', ' ', '\t']));
        lines.into_iter().any(|line| line.split_whitespace().take(phrase.len()).eq(phrase.iter().copied()))
    };
    has(&["vtk", "datafile"]) && has(&["dataset"])
}

pub(super) fn read(input: Box<dyn Read>) -> Parsed<Shapes> {
    let mut scanner = Scanner::new(input);
    sections(&mut scanner).map_err(|fault| scanner.place(fault))?.shapes()
}

fn sections(scanner: &mut Scanner) -> Parsed<Cells> {
    let is_encoding = |line: &str| matches!(line, "ascii" | "binary");
    let header = (0..MAX_TITLE).map(|_| scanner.line()).find(|line| line.as_deref().map_or(true, is_encoding));
    let header = header.transpose()?.ok_or_else(|| Fault::new("expected `ASCII` or `BINARY` below the title"))?;
    scanner.is_binary = header == "binary";
    let mut cells = Cells::default();
    loop {
        match scanner.keyword()?.as_str() {
            // Values on the points and the cells do not change the shape.
            "" | "point_data" | "cell_data" => return Ok(cells),
            // What was taken for the encoding was the title.
            encoding @ ("ascii" | "binary") => scanner.is_binary = encoding == "binary",
            "dataset" => match scanner.keyword()?.as_str() {
                "polydata" | "unstructured_grid" => {}
                other => {
                    let remedy = "apply ParaView's Extract Surface, and save that";
                    return Err(Fault::new(format!(
                        "a VTK dataset of the kind {} is not read; {remedy}",
                        quote(other)
                    )));
                }
            },
            "field" => skip_field(scanner)?,
            "metadata" => scanner.skip_paragraph()?,
            "points" => {
                let (count, kind) = (scanner.count()?, scanner.keyword()?);
                check_size(count, 0)?;
                let mut numbers = Vec::new();
                scanner.numbers(3 * count, &kind, |number| {
                    numbers.push(number);
                    Ok(())
                })?;
                cells.points = numbers.as_chunks().0.iter().map(|&point| in_range(point)).collect::<Parsed<_>>()?;
            }
            "cells" => list(scanner, &mut cells, None)?,
            "vertices" => list(scanner, &mut cells, Some(cells::POINTS))?,
            "lines" => list(scanner, &mut cells, Some(cells::LINES))?,
            "polygons" => list(scanner, &mut cells, Some(cells::POLYGON))?,
            "triangle_strips" => list(scanner, &mut cells, Some(cells::STRIP))?,
            "cell_types" => {
                let count = scanner.count()?;
                cells.kinds.extend(indices(scanner, count, "int")?);
            }
            other => {
                let expected = "expected a section such as `POINTS`, `POLYGONS` or `CELLS`";
                return Err(Fault::new(format!(
                    "{expected}, but found {}; is the count above it right?",
                    quote(other)
                )));
            }
        }
    }
}

fn check_count(count: usize) -> Parsed<()> {
    if count > MAX_NUMBERS {
        return Err(Fault::new(format!("cells may take {MAX_NUMBERS} numbers at most; export the mesh more coarsely")));
    }
    Ok(())
}

fn indices(scanner: &mut Scanner, count: usize, kind: &str) -> Parsed<Vec<u32>> {
    check_count(count)?;
    let mut indices = Vec::new();
    scanner.numbers(count, kind, |number| {
        indices.push(number as u32);
        if f64::from(number as u32) == number { Ok(()) } else { Err(Fault::new(format!("{number} is not an index"))) }
    })?;
    Ok(indices)
}

/// Since version 5 a list is two arrays. Before, each cell began with its length.
fn list(scanner: &mut Scanner, cells: &mut Cells, kind: Option<u32>) -> Parsed<()> {
    let (count, size) = (scanner.count()?, scanner.count()?);
    check_count(size.saturating_add(cells.corners.len()))?;
    let (before, wrong) = (cells.lengths.len(), || Fault::new("the cells do not add up to the counts above them"));
    if scanner.has_offsets()? {
        let mut array = |name: &str, count| {
            let mut keyword = scanner.keyword()?;
            if keyword == "metadata" {
                keyword = scanner.skip_paragraph().and_then(|()| scanner.keyword())?;
            }
            let kind = scanner.keyword()?;
            if keyword == name { indices(scanner, count, &kind) } else { Err(wrong()) }
        };
        let (offsets, corners) = (array("offsets", count)?, array("connectivity", size)?);
        let ends = [offsets.first(), offsets.last()].map(|end| end.map_or(0, |&end| end as usize));
        if !offsets.is_sorted() || ends != [0, size] {
            return Err(wrong());
        }
        cells.lengths.extend(offsets.windows(2).map(|ends| ends[1] - ends[0]));
        cells.corners.extend(corners);
    } else {
        let numbers = indices(scanner, size, "int")?;
        let mut rest = &numbers[..];
        while let [length, after @ ..] = rest {
            let corners;
            (corners, rest) = after.split_at_checked(*length as usize).ok_or_else(wrong)?;
            cells.lengths.push(*length);
            cells.corners.extend(corners);
        }
        if cells.lengths.len() - before != count {
            return Err(wrong());
        }
    }
    cells.kinds.extend(kind.into_iter().cycle().take(cells.lengths.len() - before));
    Ok(())
}

fn skip_field(scanner: &mut Scanner) -> Parsed<()> {
    let (_name, mut arrays) = (scanner.keyword()?, scanner.count()?);
    while arrays > 0 {
        match scanner.keyword()?.as_str() {
            "metadata" => scanner.skip_paragraph()?,
            "null_array" => arrays -= 1,
            _ => {
                let count = scanner.count()?.saturating_mul(scanner.count()?);
                match scanner.keyword()?.as_str() {
                    "string" | "utf8_string" => scanner.skip_strings(count)?,
                    kind => scanner.numbers(count, kind, |_| Ok(()))?,
                }
                arrays -= 1;
            }
        }
    }
    Ok(())
}
