//! Wavefront OBJ: vertices and polygons. Normals, textures, groups and materials do not change the shape.

use super::{check_size, point, polygon};
use crate::formats::fault::{Fault, Parsed, quote};
use crate::formats::text::{Lines, integer, words};
use crate::physics::vector::Vector;
use crate::space::mesh::Triangle;

const APPEARANCE: [&str; 9] = ["vn", "vt", "vp", "g", "o", "s", "mg", "usemtl", "mtllib"];
/// The most bytes in a statement that is continued over several lines.
const MAX_STATEMENT: usize = 1 << 20;

#[derive(Default)]
struct Reader {
    vertices: Vec<Vector>,
    /// The corners of all faces, one after another. They may name vertices that come later.
    corners: Vec<usize>,
    /// The number of corners and the line of each face.
    faces: Vec<(usize, u32)>,
    skipped: usize,
    first_skipped: Option<String>,
}

pub(super) fn read(lines: &mut Lines, notes: &mut Vec<String>) -> Parsed<Vec<Triangle>> {
    let mut reader = Reader::default();
    let mut statement = String::new();
    while let Some(line) = lines.content()? {
        let number = line.number;
        line.text.trim_end().clone_into(&mut statement);
        // A name may end in a backslash, as a folder's does, so only numbers are continued.
        while statement.ends_with('\\')
            && matches!(words(&statement[..statement.floor_char_boundary(16)])[..], ["v" | "f", ..])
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
        notes.push(format!("skipped {} line(s) that give neither a vertex nor a face, first {first}", reader.skipped));
    }
    reader.triangles()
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
            ["surf", ..] => return Err(Fault::unmodelled("free-form surfaces", "export the shape as polygons")),
            [keyword, ..] if !APPEARANCE.iter().any(|known| known.eq_ignore_ascii_case(keyword)) => {
                self.skipped += 1;
                self.first_skipped.get_or_insert_with(|| format!("{} on line {line}", quote(keyword)));
            }
            _ => {}
        }
        check_size(self.vertices.len(), self.corners.len() - 2 * self.faces.len())
    }

    /// Of `vertex/texture/normal`, the vertex, counted from 0.
    fn index(&self, corner: &str) -> Parsed<usize> {
        let count = self.vertices.len();
        match integer::<isize>(corner.split('/').next().unwrap_or(corner))? {
            0 => Err(Fault::new("the face names vertex 0, but OBJ counts vertices from 1")),
            index @ 1.. => Ok(index.unsigned_abs() - 1),
            back => count.checked_add_signed(back).ok_or_else(|| {
                Fault::new(format!("the face names vertex {back}, but only {count} vertices come before it"))
            }),
        }
    }

    fn triangles(&self) -> Parsed<Vec<Triangle>> {
        let (mut triangles, mut outline) = (Vec::new(), Vec::new());
        let mut corners = self.corners.iter();
        for &(count, line) in &self.faces {
            outline.clear();
            for &index in corners.by_ref().take(count) {
                outline.push(*self.vertices.get(index).ok_or_else(|| {
                    let (named, last) = (index + 1, self.vertices.len());
                    Fault::new(format!("the face names vertex {named}, but the file has vertices 1 to {last}")).at(line)
                })?);
            }
            polygon::cut(&mut outline, &mut triangles).map_err(|fault| fault.at(line))?;
        }
        Ok(triangles)
    }
}
