//! The .tri files of SWIFT++: `TRI`, the numbers of vertices and of triangles, the vertices, and then each triangle's
//! three indices, counted from 0.

use super::{Shapes, check_size, point};
use crate::formats::fault::{Fault, Parsed};
use crate::formats::text::{Lines, integer, words};
use crate::physics::vector::Vector;

pub(super) fn read(lines: &mut Lines, _notes: &mut Vec<String>) -> Parsed<Shapes> {
    let (vertex_count, triangle_count) = counts(lines)?;
    let (mut vertices, mut triangles) = (Vec::new(), Vec::new());
    while vertices.len() < vertex_count {
        let line = lines.require("its last vertex; it is cut short, or its counts are wrong")?;
        vertices.push(point(&words(line.text)).map_err(|fault| fault.at(line.number))?);
    }
    while triangles.len() < triangle_count {
        let line = lines.require("its last triangle; it is cut short, or its counts are wrong")?;
        let [a, b, c] = words(line.text)[..] else { return Err(line.expected("a triangle's three indices")) };
        let corner = |field| corner(&vertices, field).map_err(|fault| fault.at(line.number));
        triangles.push([corner(a)?, corner(b)?, corner(c)?]);
    }
    match lines.content()? {
        Some(line) => Err(line.expected("the end of the file (is a count too small?)")),
        None => Ok(Shapes { triangles, ..Shapes::default() }),
    }
}

/// The header's three fields may share lines.
fn counts(lines: &mut Lines) -> Parsed<(usize, usize)> {
    const WHAT: &str = "the numbers of vertices and of triangles";
    let (mut counts, mut keyword) = (Vec::new(), 1);
    while counts.len() < 2 {
        let line = lines.require(WHAT)?;
        for field in &words(line.text)[std::mem::take(&mut keyword)..] {
            counts.push(integer(field).ok().filter(|_| counts.len() < 2).ok_or_else(|| line.expected(WHAT))?);
        }
        if let [vertices, triangles] = counts[..] {
            check_size(vertices, triangles).map_err(|fault| fault.at(line.number))?;
        }
    }
    Ok((counts[0], counts[1]))
}

fn corner(vertices: &[Vector], field: &str) -> Parsed<Vector> {
    let index: i64 = integer(field)?;
    usize::try_from(index).ok().and_then(|index| vertices.get(index).copied()).ok_or_else(|| {
        let count = vertices.len();
        Fault::new(format!("the triangle names vertex {index}, but the file has {count} vertices, counted from 0"))
    })
}
