//! From VTK's cells to a surface: the flat cells, and those faces of the solid ones that no other shares.

use rustc_hash::FxHashMap;

use crate::formats::fault::{Fault, Parsed};
use crate::formats::mesh::{Shapes, check_size, polygon};
use crate::physics::vector::Vector;

/// VTK's numbers for the kinds of cell that polygonal data has.
pub(super) const POINTS: u32 = 2;
pub(super) const LINES: u32 = 4;
pub(super) const STRIP: u32 = 6;
pub(super) const POLYGON: u32 = 7;

#[derive(Default)]
pub(super) struct Cells {
    pub points: Vec<Vector>,
    /// The points of all cells, one after another, and how many each has.
    pub corners: Vec<u32>,
    pub lengths: Vec<u32>,
    pub kinds: Vec<u32>,
}

/// The faces of a tetrahedron, a voxel, a hexahedron, a wedge or a pyramid, if it has the right number of corners.
fn faces(kind: u32, corners: usize) -> Option<&'static [&'static [usize]]> {
    Some(match (kind, corners) {
        (10, 4) => &[&[0, 1, 3], &[1, 2, 3], &[2, 0, 3], &[0, 2, 1]],
        (11, 8) => &[&[0, 4, 6, 2], &[1, 3, 7, 5], &[0, 1, 5, 4], &[2, 6, 7, 3], &[0, 2, 3, 1], &[4, 5, 7, 6]],
        (12, 8) => &[&[0, 4, 7, 3], &[1, 2, 6, 5], &[0, 1, 5, 4], &[3, 7, 6, 2], &[0, 3, 2, 1], &[4, 5, 6, 7]],
        (13, 6) => &[&[0, 1, 2], &[3, 5, 4], &[0, 3, 4, 1], &[1, 4, 5, 2], &[2, 5, 3, 0]],
        (14, 5) => &[&[0, 3, 2, 1], &[0, 1, 4], &[1, 2, 4], &[2, 3, 4], &[3, 0, 4]],
        _ => return None,
    })
}

/// The same for a face of three or four corners, wherever it starts and however it is wound.
fn key(face: &[u32]) -> [u32; 4] {
    let mut key = [u32::MAX; 4];
    key[..face.len()].copy_from_slice(face);
    key.sort_unstable();
    key
}

impl Cells {
    pub fn shapes(&self) -> Parsed<Shapes> {
        if self.kinds.len() != self.lengths.len() {
            let (cells, kinds) = (self.lengths.len(), self.kinds.len());
            return Err(Fault::new(format!(
                "the file has {cells} cells, but `CELL_TYPES` for {kinds}; is it cut short?"
            )));
        }
        let (mut shapes, mut outer) = (Shapes::default(), FxHashMap::default());
        // Solid cells come first, so that a flat cell that lies on an outer face can take its place.
        for (number, (kind, cell)) in self.each().enumerate() {
            if let Some(point) = cell.iter().find(|&&point| point as usize >= self.points.len()) {
                let count = self.points.len();
                return Err(Fault::new(format!("cell {number} names point {point}, but there are {count}, from 0")));
            }
            for face in faces(kind, cell.len()).unwrap_or_default() {
                let face: Vec<_> = face.iter().map(|&corner| cell[corner]).collect();
                if outer.remove(&key(&face)).is_none() {
                    outer.insert(key(&face), (number, face));
                }
            }
        }
        let mut add = |face: &[u32], shapes: &mut Shapes| {
            if face.len() <= 4 {
                outer.remove(&key(face));
            }
            self.cut(face, shapes)
        };
        for (number, (kind, cell)) in self.each().enumerate() {
            match (kind, cell) {
                (0..=POINTS, _) | (POLYGON, [] | [_] | [_, _]) => Ok(()),
                (3 | LINES, _) => {
                    let ends = cell.windows(2).map(|ends| [0, 1].map(|end| self.points[ends[end] as usize]));
                    shapes.lines.extend(ends);
                    check_size(0, shapes.lines.len())
                }
                (5, [_, _, _]) | (9, [_, _, _, _]) | (POLYGON, _) => add(cell, &mut shapes),
                (8, &[a, b, c, d]) => add(&[a, b, d, c], &mut shapes),
                (STRIP, _) => cell.windows(3).enumerate().try_for_each(|(place, corners)| {
                    add(&[corners[place % 2], corners[1 - place % 2], corners[2]], &mut shapes)
                }),
                _ if faces(kind, cell.len()).is_some() => Ok(()),
                (..=14, _) => Err(Fault::new(format!("one of type {kind} cannot have {} points", cell.len()))),
                _ => Err(Fault::new(format!(
                    "its type, {kind}, is not read; export cells of the first order, or apply ParaView's Extract Surface"
                ))),
            }
            .map_err(|fault| fault.within(&format!("cell {number}")))?;
        }
        let mut outer: Vec<_> = outer.into_values().collect();
        outer.sort_unstable();
        outer.iter().try_for_each(|(_, face)| self.cut(face, &mut shapes))?;
        // Beside faces, a mesher's lines are only the edges that it started from.
        if !shapes.triangles.is_empty() {
            shapes.lines.clear();
        }
        Ok(shapes)
    }

    /// The kind and the points of each cell.
    fn each(&self) -> impl Iterator<Item = (u32, &[u32])> {
        let mut rest = &self.corners[..];
        self.kinds.iter().zip(&self.lengths).map(move |(&kind, &length)| {
            let cell;
            (cell, rest) = rest.split_at(length as usize);
            (kind, cell)
        })
    }

    fn cut(&self, face: &[u32], shapes: &mut Shapes) -> Parsed<()> {
        check_size(0, shapes.triangles.len() + face.len() - 2)?;
        polygon::cut(&mut face.iter().map(|&point| self.points[point as usize]).collect(), &mut shapes.triangles)
    }
}
