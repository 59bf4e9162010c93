//! Wavefront OBJ: vertices, polygons and lines. Normals, textures, groups and materials do not change the shape.

use super::{Shapes, check_size, point, polygon};
use crate::formats::fault::{Fault, Parsed, quote};
use crate::formats::text::{Lines, integer, words};
use crate::physics::vector::Vector;

const APPEARANCE: &str =
    "vn vt vp g o s mg usemtl mtllib usemap maplib bevel c_interp d_interp lod shadow_obj trace_obj ctech stech";
/// The most bytes in a statement that is continued over several lines.
const MAX_STATEMENT: usize = 1 << 20;

#[derive(Default)]
struct Reader {
    vertices: Vec<Vector>,
    /// The corners of all faces, one after another. They may name vertices that come later.
    corners: Vec<usize>,
    /// The number of corners and the line of each face.
    faces: Vec<(usize, u32)>,
    /// The ends and the line of each straight piece of an `l`.
    pieces: Vec<([usize; 2], u32)>,
    skipped: usize,
    first_skipped: Option<String>,
}

pub(super) fn is_appearance(keyword: &str) -> bool {
    APPEARANCE.split(' ').any(|known| known.eq_ignore_ascii_case(keyword))
}

/// Whether a statement holds numbers, and not a name.
pub(super) fn is_numeric(keyword: &str) -> bool {
    ["v", "vn", "vt", "vp", "f", "fo", "l", "p"].iter().any(|known| known.eq_ignore_ascii_case(keyword))
}

pub(super) fn read(lines: &mut Lines, notes: &mut Vec<String>) -> Parsed<Shapes> {
    let mut reader = Reader::default();
    let mut statement = String::new();
    while let Some(line) = lines.content()? {
        let number = line.number;
        line.text.trim_end().clone_into(&mut statement);
        // A name may end in a backslash, as a folder's does, so only numbers are continued.
        while statement.ends_with('\\')
            && statement.split([' ', '\t', '\\']).find(|word| !word.is_empty()).is_some_and(is_numeric)
        {
            statement.pop();
            statement.push(' ');
            statement.push_str(lines.require("the rest of a line that ends in `\\`")?.text.trim_end());
            if statement.len() > MAX_STATEMENT {
                return Err(Fault::new("the statement is longer than 1 MiB; export triangles").at(number));
            }
        }
        reader.statement(&words(&statement), number).map_err(|fault| fault.at(number))?;
    }
    if let Some(first) = &reader.first_skipped {
        notes.push(format!("skipped {} line(s) that give no vertex, face or line, first {first}", reader.skipped));
    }
    reader.shapes()
}

impl Reader {
    fn statement(&mut self, fields: &[&str], line: u32) -> Parsed<()> {
        match fields {
            // A weight or a colour may follow the coordinates.
            ["v" | "V", rest @ ..] => self.vertices.push(point(rest.get(..3).unwrap_or(rest))?),
            ["f" | "F" | "fo", corners @ ..] => {
                if corners.len() < 3 {
                    return Err(Fault::new(format!("a face needs three vertices, but this has {}", corners.len())));
                }
                for corner in corners {
                    self.corners.push(self.index(corner)?);
                }
                self.faces.push((corners.len(), line));
            }
            ["l" | "L", points @ ..] => {
                for ends in points.windows(2) {
                    self.pieces.push(([self.index(ends[0])?, self.index(ends[1])?], line));
                }
            }
            ["surf", ..] => return Err(Fault::unmodelled("free-form surfaces", "export the shape as polygons")),
            [keyword, ..] if !is_appearance(keyword) => {
                self.skipped += 1;
                self.first_skipped.get_or_insert_with(|| format!("{} on line {line}", quote(keyword)));
            }
            _ => {}
        }
        check_size(self.vertices.len(), self.corners.len() - 2 * self.faces.len() + self.pieces.len())
    }

    /// Of `vertex/texture/normal`, the vertex, counted from 0.
    fn index(&self, corner: &str) -> Parsed<usize> {
        let count = self.vertices.len();
        match integer::<isize>(corner.split('/').next().unwrap_or(corner))? {
            0 => Err(Fault::new("it names vertex 0, but OBJ counts vertices from 1")),
            index @ 1.. => Ok(index.unsigned_abs() - 1),
            back => count
                .checked_add_signed(back)
                .ok_or_else(|| Fault::new(format!("it names vertex {back}, but only {count} vertices come before it"))),
        }
    }

    fn vertex(&self, index: usize, line: u32) -> Parsed<Vector> {
        self.vertices.get(index).copied().ok_or_else(|| {
            let (named, last) = (index + 1, self.vertices.len());
            Fault::new(format!("it names vertex {named}, but the file has vertices 1 to {last}")).at(line)
        })
    }

    fn shapes(&self) -> Parsed<Shapes> {
        let mut shapes = Shapes::default();
        let mut corners = self.corners.iter();
        for &(count, line) in &self.faces {
            let outline = corners.by_ref().take(count).map(|&index| self.vertex(index, line));
            polygon::cut(&mut outline.collect::<Parsed<_>>()?, &mut shapes.triangles)
                .map_err(|fault| fault.at(line))?;
        }
        for &([from, to], line) in &self.pieces {
            shapes.lines.push([self.vertex(from, line)?, self.vertex(to, line)?]);
        }
        Ok(shapes)
    }
}
