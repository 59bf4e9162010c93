//! Triangle meshes from OBJ, STL (text and binary) and .tri files, which may be compressed.

mod mend;
mod obj;
mod polygon;
mod stl;
#[cfg(test)]
mod tests;
mod tri;

use std::path::Path;

use super::fault::{Fault, Parsed, quote};
use super::source::{Source, head};
use super::text::{Lines, MAX_TITLE, as_count, number, words};
use crate::Result;
use crate::physics::vector::Vector;
use crate::space::mesh::{Mesh, Triangle};

/// The most triangles in a file, and a third of the most vertices.
pub const MAX_TRIANGLES: usize = 20_000_000;
/// The largest coordinate, and the inverse of the smallest size: the trees work in single precision.
const MAX_COORDINATE: f64 = 1e18;

/// Reads a mesh, whose format is told from its content. It has at least one triangle, and none without area.
pub fn read(path: &Path, notes: &mut Vec<String>) -> Result<Mesh> {
    read_numbered(path, notes).map(|(mesh, _)| mesh)
}

/// A mesh, and for each of its triangles the number that it had in the file, before any was dropped.
pub type Numbered = (Mesh, Vec<u32>);

pub fn read_numbered(path: &Path, notes: &mut Vec<String>) -> Result<Numbered> {
    if path.is_dir() {
        return Err(Fault::new("this is a folder; name an OBJ, STL or .tri file").in_file(path));
    }
    read_source(Source::new(path), path, notes)
}

/// Reads the content of a file called `name`.
#[cfg(any(test, fuzzing))]
pub fn read_bytes(bytes: &[u8], name: &str, notes: &mut Vec<String>) -> Result<Numbered> {
    read_source(Ok(Source::Memory(bytes.into())), Path::new(name), notes)
}

fn read_source(source: Parsed<Source>, path: &Path, notes: &mut Vec<String>) -> Result<Numbered> {
    let mut found = Vec::new();
    let triangles = source.and_then(|source| triangles(&source, &mut found));
    let mesh =
        triangles.and_then(|triangles| mend::mesh(&triangles, &mut found)).map_err(|fault| fault.in_file(path))?;
    notes.extend(found.into_iter().map(|note| format!("{}: {note}", path.display())));
    Ok(mesh)
}

fn triangles(source: &Source, notes: &mut Vec<String>) -> Parsed<Vec<Triangle>> {
    if stl::is_binary(&head(source.stream()?, 512)?) {
        return stl::read_binary(source.stream()?, notes);
    }
    let mut lines = Lines::new(source.text()?);
    let mut first = None;
    for _ in 0..MAX_TITLE {
        let Some(line) = lines.content()? else { break };
        let is = |word: &str, keyword| word.eq_ignore_ascii_case(keyword);
        let has_number = |words: &[&str]| words.iter().any(|word| number(word).is_ok() || word.contains('/'));
        // A damaged first vertex or facet must not pass for a title, and so be lost.
        let read = match words(line.text)[..] {
            [key, ref rest @ ..] if (is(key, "v") || is(key, "f")) && has_number(rest) => obj::read,
            [vertex, ref rest @ ..] if is(vertex, "vertex") && rest.len() == 3 && has_number(rest) => stl::read_text,
            [facet, normal, ..] if is(facet, "facet") && is(normal, "normal") => stl::read_text,
            [facet] if is(facet, "facet") => stl::read_text,
            [tri, ref counts @ ..] if is(tri, "tri") && counts.iter().all(|n| as_count(n).is_some()) => tri::read,
            _ => {
                first.get_or_insert_with(|| line.expected(EXPECTED));
                continue;
            }
        };
        lines.put_back();
        return read(&mut lines, notes);
    }
    Err(first.unwrap_or_else(|| Fault::new(format!("the file is empty; expected {EXPECTED}"))))
}

const EXPECTED: &str = "a mesh: OBJ (`v x y z`), STL (`facet normal`, or binary) or .tri (`TRI`)";

fn point(fields: &[&str]) -> Parsed<Vector> {
    let [x, y, z] = fields else {
        return Err(Fault::new(format!("a vertex needs three coordinates, but has {}", quote(&fields.join(" ")))));
    };
    in_range([number(x)?, number(y)?, number(z)?])
}

fn in_range(point: Vector) -> Parsed<Vector> {
    match point.into_iter().find(|x| x.is_nan() || x.abs() > MAX_COORDINATE) {
        Some(x) => Err(Fault::new(format!("the coordinate {x:e} is not within ±{MAX_COORDINATE:e}; rescale the mesh"))),
        None => Ok(point),
    }
}

fn check_size(vertices: usize, triangles: usize) -> Parsed<()> {
    if triangles > MAX_TRIANGLES || vertices > 3 * MAX_TRIANGLES {
        let most = format!("{MAX_TRIANGLES} triangles and {} vertices", 3 * MAX_TRIANGLES);
        return Err(Fault::new(format!("a mesh may have {most} at most; export it more coarsely")));
    }
    Ok(())
}
