//! From the box that a file states to one that runs from 0 to L, and back.

use std::borrow::Cow;

use super::Frame;
use super::fault::{Fault, Parsed};

/// What formats that must state a radius or a mass write when the frame has none.
pub(super) const DEFAULT_RADIUS: f64 = 0.5;
pub(super) const DEFAULT_MASS: f64 = 1.0;

/// The sides of a box given as three edge vectors, one after the other.
pub(super) fn sides_of_cell(edges: &[f64; 9]) -> Parsed<[f64; 3]> {
    let sides = [edges[0], edges[4], edges[8]];
    // Cells built from lengths and angles carry cos(90 degrees), which is not quite 0.
    let negligible = 1e-14 * sides.iter().fold(0.0, |longest, side| side.abs().max(longest));
    if [1, 2, 3, 5, 6, 7].iter().any(|&entry| edges[entry].abs() > negligible) {
        return Err(Fault::triclinic());
    }
    Ok(sides)
}

impl Frame {
    pub(super) fn radius(&self, row: usize) -> f64 {
        self.radii.as_ref().map_or(DEFAULT_RADIUS, |radii| radii[row])
    }

    pub(crate) fn mass(&self, row: usize) -> f64 {
        self.masses.as_ref().map_or(DEFAULT_MASS, |masses| masses[row])
    }

    pub(super) fn velocity(&self, row: usize) -> [f64; 3] {
        self.velocities.as_ref().map_or([0.0; 3], |velocities| velocities[row])
    }

    pub(super) fn largest_radius(&self) -> f64 {
        self.radii.as_ref().map_or(DEFAULT_RADIUS, |radii| radii.iter().copied().fold(0.0, f64::max))
    }

    /// The least and the greatest coordinate of a centre, or zeros if there are no balls.
    pub(super) fn extent(&self, axis: usize) -> (f64, f64) {
        let along = || self.positions.iter().map(|position| position[axis]);
        (along().reduce(f64::min).unwrap_or(0.0), along().reduce(f64::max).unwrap_or(0.0))
    }

    /// Sets the box, and moves the balls so that the corner at `origin` comes to 0.
    pub(super) fn set_box(&mut self, origin: [f64; 3], lengths: [f64; 3]) {
        self.lengths = Some(lengths);
        if origin == [0.0; 3] {
            return;
        }
        for position in &mut self.positions {
            *position = std::array::from_fn(|axis| position[axis] - origin[axis]);
        }
        self.precision.position += f64::EPSILON * lengths.into_iter().fold(0.0, f64::max);
    }

    /// Whether every ball lies in, and moves within, one plane of constant z.
    pub(super) fn is_flat(&self) -> bool {
        let (low, high) = self.extent(2);
        low == high && self.velocities.iter().flatten().all(|velocity| velocity[2] == 0.0)
    }

    /// Makes a frame 2-D because its file says so.
    pub(super) fn flatten(&mut self) -> Parsed<()> {
        if !self.is_flat() {
            return Err(Fault::new(
                "the file describes a 2-D system, but its balls differ in z or move along z; \
                 give it a box with three sides, or set z and vz to 0",
            ));
        }
        self.dim = 2;
        self.positions.iter_mut().chain(&mut self.lengths).for_each(|vector| vector[2] = 0.0);
        self.images.iter_mut().flatten().for_each(|image| image[2] = 0);
        self.periodic.iter_mut().for_each(|periodic| periodic[2] = false);
        Ok(())
    }

    /// Recognises disks in a format that has only 3-D: one plane of balls in a box too thin for spheres.
    pub(super) fn flatten_if_thin(&mut self) -> Parsed<()> {
        if self.dim == 2 {
            return self.flatten();
        }
        let Some([_, _, depth]) = self.lengths else { return Ok(()) };
        let diameter = 2.0 * self.largest_radius();
        let walled = self.periodic.is_some_and(|periodic| !periodic[2]);
        let thin = depth <= diameter || (!walled && depth < 2.0 * diameter);
        if depth == 0.0 {
            self.flatten()
        } else if thin && self.is_flat() {
            self.notes.push(format!("read as 2-D: the balls lie in one plane of a box {depth} deep"));
            self.flatten()
        } else {
            Ok(())
        }
    }

    /// This frame if it has a box, else a copy with walls a little outside its balls.
    pub(crate) fn enclosed(&self) -> Cow<'_, Frame> {
        if self.lengths.is_some() {
            return Cow::Borrowed(self);
        }
        let margin = 2.0 * self.half_depth();
        let (mut origin, mut lengths) = ([0.0; 3], [0.0; 3]);
        for axis in 0..self.dim {
            let (low, high) = self.extent(axis);
            origin[axis] = low - margin;
            lengths[axis] = high - low + 2.0 * margin;
        }
        let mut enclosed = Frame { periodic: Some([false; 3]), ..self.clone() };
        enclosed.set_box(origin, lengths);
        Cow::Owned(enclosed)
    }

    /// Half the depth of the slab in which a format that has only 3-D holds disks.
    pub(super) fn half_depth(&self) -> f64 {
        Some(self.part.map_or_else(|| self.largest_radius(), |part| part.largest_radius))
            .filter(|&radius| radius > 0.0)
            .unwrap_or(DEFAULT_RADIUS)
    }
}
