//! Triangle meshes from OBJ, STL (text and binary), legacy VTK and .tri files, which may be compressed.

mod mend;
mod obj;
mod polygon;
mod stl;
#[cfg(test)]
mod tests;
mod tri;
mod vtk;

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
    read_source(Source::new(path), path, notes, surface)
}

/// Reads the content of a file called `name`.
#[cfg(any(test, fuzzing))]
pub fn read_bytes(bytes: &[u8], name: &str, notes: &mut Vec<String>) -> Result<Numbered> {
    read_source(Ok(Source::Memory(bytes.into())), Path::new(name), notes, surface)
}

/// A mesh, and the lines that its file has beside the faces. One of the two may be empty.
pub struct Drawing {
    pub mesh: Mesh,
    pub lines: Vec<[Vector; 2]>,
}

pub fn read_drawing(path: &Path, notes: &mut Vec<String>) -> Result<Drawing> {
    read_source(Source::new(path), path, notes, |Shapes { triangles, lines }, notes| {
        let only_lines = triangles.is_empty() && !lines.is_empty();
        Ok(Drawing { mesh: if only_lines { Mesh::default() } else { mend::mesh(&triangles, notes)?.0 }, lines })
    })
}

/// What a file holds, before it is mended.
#[derive(Default)]
struct Shapes {
    triangles: Vec<Triangle>,
    lines: Vec<[Vector; 2]>,
}

fn surface(shapes: Shapes, notes: &mut Vec<String>) -> Parsed<Numbered> {
    if !shapes.lines.is_empty() {
        notes.push(format!("skipped {} line(s), which have no area", shapes.lines.len()));
    }
    mend::mesh(&shapes.triangles, notes)
}

fn read_source<T>(
    source: Parsed<Source>,
    path: &Path,
    notes: &mut Vec<String>,
    finish: fn(Shapes, &mut Vec<String>) -> Parsed<T>,
) -> Result<T> {
    let mut found = Vec::new();
    let shapes = source.and_then(|source| shapes(&source, &mut found));
    let read = shapes.and_then(|shapes| finish(shapes, &mut found)).map_err(|fault| fault.in_file(path))?;
    notes.extend(found.into_iter().map(|note| format!("{}: {note}", path.display())));
    Ok(read)
}

fn shapes(source: &Source, notes: &mut Vec<String>) -> Parsed<Shapes> {
    let top = head(source.text()?, 4096)?;
    if vtk::begins(&top) {
        return vtk::read(source.text()?);
    }
    if memchr::memmem::find(&top, b"<VTKFile").is_some() {
        return Err(Fault::new("of VTK's formats only the legacy one is read; save the mesh as .vtk or STL"));
    }
    if stl::is_binary(&head(source.stream()?, 512)?) {
        return stl::read_binary(source.stream()?, notes);
    }
    let mut lines = Lines::new(source.text()?);
    let (mut first, mut titles) = (None, 0);
    while titles < MAX_TITLE {
        let Some(line) = lines.content()? else { break };
        let is = |word: &str, keyword: &str| word.eq_ignore_ascii_case(keyword);
        let is_number = |word: &&str| number(word).is_ok() || word.contains(['/', '\\']);
        let has_number = |words: &[&str]| words.iter().any(is_number);
        // A damaged first vertex or facet must not pass for a title, and so be lost.
        let read: fn(&mut Lines, &mut Vec<String>) -> Parsed<Shapes> = match words(line.text)[..] {
            [key, ref rest @ ..] if (is(key, "v") || is(key, "f")) && has_number(rest) => obj::read,
            [key, ref rest @ ..] if obj::is_numeric(key) && !rest.is_empty() && rest.iter().all(is_number) => obj::read,
            [vertex, ref rest @ ..] if is(vertex, "vertex") && rest.len() == 3 && has_number(rest) => stl::read_text,
            [facet, normal, ..] if is(facet, "facet") && is(normal, "normal") => stl::read_text,
            [facet] if is(facet, "facet") => stl::read_text,
            [tri, ref counts @ ..] if is(tri, "tri") && counts.iter().all(|n| as_count(n).is_some()) => tri::read,
            ref other => {
                // An OBJ may name any number of groups and materials before its first vertex.
                titles += usize::from(!other.first().is_some_and(|key| obj::is_appearance(key)));
                first.get_or_insert_with(|| line.expected(EXPECTED));
                continue;
            }
        };
        lines.put_back();
        return read(&mut lines, notes);
    }
    Err(first.unwrap_or_else(|| Fault::new(format!("the file is empty; expected {EXPECTED}"))))
}

const EXPECTED: &str = "a mesh: OBJ (`v x y z`), STL (`facet normal`, or binary), legacy VTK or .tri (`TRI`)";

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
