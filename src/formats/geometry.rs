//! From the box that a file states to one that runs from 0 to L, and back.

use std::borrow::Cow;
use std::f64::consts::PI;

use super::Frame;
use super::fault::{Fault, Parsed};

/// What formats that must state a radius or a mass write when the frame has none.
pub(super) const DEFAULT_RADIUS: f64 = 0.5;
pub(super) const DEFAULT_MASS: f64 = 1.0;

/// Whether a tilt is only rounding. Cells built from angles carry cos(90 degrees), perhaps in single precision.
pub(super) fn is_upright(tilt: f64, side: f64) -> bool {
    tilt.abs() <= f64::from(f32::EPSILON) * side.abs()
}

/// The axis along which each of three edge vectors lies.
fn axes_of_cell(edges: &[f64; 9]) -> Parsed<[usize; 3]> {
    let fits = |axes: &[usize; 3]| {
        let mut edges = edges.as_chunks::<3>().0.iter().zip(axes);
        edges.all(|(edge, &axis)| (1..3).all(|turn| is_upright(edge[(axis + turn) % 3], edge[axis])))
    };
    let orders = [[0, 1, 2], [1, 0, 2], [0, 2, 1], [2, 1, 0], [1, 2, 0], [2, 0, 1]];
    orders.into_iter().find(fits).ok_or_else(Fault::triclinic)
}

/// The sides of a box given as three edge vectors along x, y and z, one after the other.
pub(super) fn sides_of_cell(edges: &[f64; 9]) -> Parsed<[f64; 3]> {
    if axes_of_cell(edges)? == [0, 1, 2] { Ok([edges[0], edges[4], edges[8]]) } else { Err(Fault::triclinic()) }
}

/// What a density is multiplied by. LAMMPS takes a point's density as its mass.
pub(super) fn volume(radius: f64, dim: usize) -> f64 {
    match dim {
        _ if radius <= 0.0 => 1.0,
        2 => PI * radius * radius,
        _ => 4.0 * PI / 3.0 * radius * radius * radius,
    }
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

    /// Sets a box whose edges lie along the axes in any order and sense. Boundary flags and images follow their edges.
    pub(super) fn set_cell(&mut self, mut origin: [f64; 3], edges: &[f64; 9]) -> Parsed<()> {
        let axes = axes_of_cell(edges)?;
        let mut edge_along = [0; 3];
        (0..3).for_each(|edge| edge_along[axes[edge]] = edge);
        let sides: [f64; 3] = std::array::from_fn(|axis| edges[3 * edge_along[axis] + axis]);
        (0..3).for_each(|axis| origin[axis] += sides[axis].min(0.0));
        self.set_box(origin, sides.map(f64::abs));
        self.periodic = self.periodic.map(|flags| edge_along.map(|edge| flags[edge]));
        for image in self.images.iter_mut().flatten() {
            *image = std::array::from_fn(|axis| image[edge_along[axis]].saturating_mul(sides[axis].signum() as i32));
        }
        Ok(())
    }

    /// Turns the densities that were read in place of masses into masses. LAMMPS takes a sphere's volume even in 2-D.
    pub(super) fn weigh_by_density(&mut self) {
        for (density, &radius) in self.masses.iter_mut().flatten().zip(self.radii.iter().flatten()) {
            *density *= volume(radius, 3);
        }
    }

    /// Turns the momenta that were read in place of velocities into velocities.
    pub(super) fn divide_by_masses(&mut self) {
        let pairs = self.velocities.iter_mut().flatten().zip(self.masses.iter().flatten());
        pairs
            .filter(|(_, mass)| **mass > 0.0)
            .for_each(|(momentum, mass)| *momentum = momentum.map(|part| part / mass));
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
        self.flatten_spins(2);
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
