//! One configuration of balls, as a file holds it.

use super::{Bonds, Laws};

/// The most balls that a file may hold. A larger count is refused before anything is allocated.
pub const MAX_BALLS: usize = 1_000_000_000;

/// One configuration of balls. What a file does not say is `None`: no defaults are filled in.
///
/// Every column that is present has one entry a ball. In a frame that was read, every number is
/// finite but for the mass of a fixed ball, radii are not negative, masses and box lengths are positive, and ids are
/// distinct.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Frame {
    /// 2 or 3. In 2-D the last component of every vector, and of the box, is 0.
    pub dim: usize,
    /// The sides of the box, which runs from 0 to L whatever origin the file used.
    pub lengths: Option<[f64; 3]>,
    /// Whether each axis is periodic or walled.
    pub periodic: Option<[bool; 3]>,
    /// The simulation time.
    pub time: Option<f64>,
    /// The centres. They are not wrapped on reading, so some may lie outside the box.
    pub positions: Vec<[f64; 3]>,
    /// The velocities at `time`.
    pub velocities: Option<Vec<[f64; 3]>>,
    /// Angular velocities, in radians for each unit of time. That of a disk is along z, so only its last component is not 0.
    pub spins: Option<Vec<[f64; 3]>>,
    /// Radii, also where the file gives diameters.
    pub radii: Option<Vec<f64>>,
    /// Masses, also where the file gives densities.
    pub masses: Option<Vec<f64>>,
    /// In the file's order, which need not be sorted.
    pub ids: Option<Vec<u32>>,
    /// Absent if the file names none, or only its format's default.
    pub species: Option<Species>,
    /// The unwrapped position is `position + image * L`.
    pub images: Option<Vec<[i32; 3]>>,
    /// The bonds, by type.
    pub bonds: Vec<Bonds>,
    /// No format that is written holds them.
    pub(crate) laws: Laws,
    /// Why the file's spins could not be used.
    pub(crate) spin_fault: Option<String>,
    /// How finely the file states its numbers. Writers ignore it.
    pub(crate) precision: Precision,
    /// The line of each ball in a text file, else empty. Writers ignore it.
    pub(crate) lines: Vec<u32>,
    /// If the rows are rigid bodies, the title and the fields of each column that no ball has.
    pub(crate) of_bodies: Option<Vec<(String, Vec<String>)>>,
    /// Where these balls stand in a frame that is written a part at a time.
    pub(crate) part: Option<Part>,
    /// What the user should know about how the file was understood. Writers ignore them.
    pub notes: Vec<String>,
}

/// What the writer of one part must know of the whole frame. No part is empty.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Part {
    /// The balls in earlier parts, and in all.
    pub before: usize,
    pub total: usize,
    pub largest_radius: f64,
    pub has_id_zero: bool,
    /// Whether any ball has crossed a periodic face.
    pub has_images: bool,
}

/// A label for each ball, with no effect on the physics.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Species {
    /// For each ball, an index into `names`.
    pub index: Vec<u32>,
    /// The name of each species.
    pub names: Vec<String>,
}

/// The most by which rounding to the file's digits or float width can have moved a number.
///
/// These are absolute lengths. A file of short round numbers such as `1.5` is taken to be exact.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Precision {
    /// Of one coordinate of a centre.
    pub position: f64,
    /// Of a radius.
    pub radius: f64,
    /// Of a side of the box.
    pub length: f64,
}

impl Frame {
    /// The number of balls.
    pub fn count(&self) -> usize {
        self.positions.len()
    }

    /// The id of the ball in row `row`: the file's, or else the row number from 0.
    pub fn id(&self, row: usize) -> u32 {
        self.ids.as_ref().map_or(row as u32, |ids| ids[row])
    }

    /// The balls that were written before these, and those of the whole frame.
    pub(super) fn span(&self) -> (usize, usize) {
        self.part.map_or((0, self.count()), |part| (part.before, part.total))
    }

    pub(super) fn is_first_part(&self) -> bool {
        self.span().0 == 0
    }

    pub(super) fn is_last_part(&self) -> bool {
        self.span().0 + self.count() == self.span().1
    }

    /// Whether the columns agree with each other, which a frame that a program put together need not.
    pub(super) fn is_well_formed(&self) -> bool {
        let lengths = [
            self.velocities.as_ref().map(Vec::len),
            self.spins.as_ref().map(Vec::len),
            self.radii.as_ref().map(Vec::len),
            self.masses.as_ref().map(Vec::len),
            self.ids.as_ref().map(Vec::len),
            self.images.as_ref().map(Vec::len),
            self.species.as_ref().map(|species| species.index.len()),
        ];
        let all_named = |species: &Species| species.index.iter().all(|&index| (index as usize) < species.names.len());
        matches!(self.dim, 2 | 3)
            && lengths.into_iter().flatten().all(|length| length == self.count())
            && self.species.iter().all(all_named)
    }

    /// Names a ball for a message: `ball 7 (line 12)`, or `ball 7` in a binary file.
    pub(crate) fn name_ball(&self, row: usize) -> String {
        match self.lines.get(row) {
            Some(line) => format!("ball {} (line {line})", self.id(row)),
            None => format!("ball {}", self.id(row)),
        }
    }
}
