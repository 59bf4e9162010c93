//! From a file's mesh to its triangles in the box.

use super::outline;
use crate::Result;
use crate::digits::rounded;
use crate::error::refuse;
use crate::formats::mesh::MAX_TRIANGLES;
use crate::physics::triangle::Triangle;
use crate::physics::vector::{add, add_scaled, by_axis, scale, sub};
use crate::physics::{Domain, Vector};
use crate::scenario::{Obstacle, PerAxis};
use crate::setup::fit;
use crate::space::mesh::{Mesh, Pose};

/// The share of the box that a mesh spans when nothing says how large it is.
const FIT: f64 = 0.6;
/// A mesh may be this many boxes long on a periodic axis. Each is another image to search.
const MAX_LAPS: f64 = 3.0;

pub(super) fn bounds(triangles: &[Triangle]) -> [Vector; 2] {
    triangles.as_flattened().iter().fold([[f64::INFINITY; 3], [f64::NEG_INFINITY; 3]], |[low, high], x| {
        [by_axis(|d| low[d].min(x[d])), by_axis(|d| high[d].max(x[d]))]
    })
}

/// Where a mesh is, for a message.
pub(super) fn extent(&[low, high]: &[Vector; 2], dim: usize) -> String {
    // Files hold such numbers as 3e-17 for 0.
    let tidy = |x: Vector| by_axis(|d| if x[d].abs() < 1e-9 * (high[d] - low[d]) { 0.0 } else { x[d] });
    format!("from {} to {}", point(tidy(low), dim), point(tidy(high), dim))
}

fn point(x: Vector, dim: usize) -> String {
    format!("[{}]", x[..dim].iter().map(|&x| rounded(x)).collect::<Vec<_>>().join(", "))
}

/// One value stands for every axis of the run, and `rest` for any that is not given.
fn spread<T: Copy>(values: Option<&PerAxis<T>>, dim: usize, rest: T) -> [T; 3] {
    by_axis(|d| match values.map(|values| &values.0[..]) {
        Some(&[all]) if d < dim => all,
        values => values.and_then(|values| values.get(d).copied()).unwrap_or(rest),
    })
}

impl Obstacle {
    /// Among disks the result is the outline: each piece is a triangle whose last two corners are the same.
    ///
    /// `fixed` is whether the box was given, so that the file's coordinates may have been meant for it.
    pub(super) fn pose(
        &self,
        mesh: &Mesh,
        lines: &[[Vector; 2]],
        domain: &Domain,
        fixed: bool,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Triangle>> {
        let (dim, mut turned) = (domain.dim, self.turned(mesh.faces()));
        if dim == 2 && !turned.is_empty() {
            let lift = self.translation.as_ref().and_then(|by| by.0.get(2));
            turned = outline::of(&turned, lift.map(|lift| -lift), notes)?;
        }
        if dim == 2 {
            outline::add_lines(&mut turned, self.turned(lines.iter().map(|&[a, b]| [a, b, b])), notes)?;
        } else if turned.is_empty() {
            refuse!("it has only lines, which are walls for disks: give «dim=2», or export a surface of triangles");
        } else if !lines.is_empty() {
            notes.push(format!("skipped its {} line(s), which are walls only for disks", lines.len()));
        }
        let mut triangles = self.copied(&turned, dim)?;
        let [low, high] = bounds(&triangles);
        // A mesh that was drawn to fill the box may have been saved in single precision.
        let within =
            fixed && (0..dim).all(|d| low[d] >= -1e-6 * domain.size[d] && high[d] <= 1.000_001 * domain.size[d]);
        let stays = self.scale.is_some() || self.translation.is_some() || within;
        let share = self.fit.or((!stays).then_some(if self.inside { 1.0 } else { FIT }));
        let spanned = (0..dim).map(|d| (high[d] - low[d]) / domain.size[d]).fold(0.0, f64::max);
        let factor = share.map_or(1.0, |share| share / spanned);
        let mut shift = spread(self.translation.as_ref(), dim, 0.0);
        let centred = self.translation.is_none() && (share.is_some() || !within);
        if centred {
            shift = add_scaled(scale(domain.size, 0.5), add(low, high), -0.5 * factor);
        }
        shift[dim..].fill(0.0);
        triangles.as_flattened_mut().iter_mut().for_each(|x| *x = add_scaled(shift, *x, factor));
        if centred && self.fit.is_none() {
            let scaled = share.map_or(String::new(), |_| format!("scaled by {} and ", rounded(factor)));
            notes.push(format!(
                "it runs {}, so it is {scaled}moved by {} to the middle of the box; its keys `fit`, `scale` and \
                 `translation` place it otherwise",
                extent(&[low, high], dim),
                point(shift, dim)
            ));
        }
        check_place(&bounds(&triangles), domain, notes)?;
        Ok(triangles)
    }

    fn turned(&self, faces: impl Iterator<Item = Triangle>) -> Vec<Triangle> {
        let factors = spread(self.scale.as_ref(), 3, 1.0);
        let angles = match self.rotation.as_ref().map(|angles| &angles.0[..]) {
            Some(&[about_z]) => [0.0, 0.0, about_z],
            _ => spread(self.rotation.as_ref(), 3, 0.0),
        };
        let turned = Pose::new([0.0; 3], angles);
        faces.map(|face| face.map(|x| turned.point(by_axis(|d| x[d] * factors[d])))).collect()
    }

    fn copied(&self, triangles: &[Triangle], dim: usize) -> Result<Vec<Triangle>> {
        let (mut counts, pitch) = (spread(self.copies.as_ref(), dim, 1), spread(self.pitch.as_ref(), dim, 0.0));
        counts[dim..].fill(1);
        if let Some(d) = (0..dim).find(|&d| counts[d] > 1 && pitch[d] == 0.0) {
            refuse!("its copies along {} coincide: give a `pitch` there, or one copy", fit::AXES[d]);
        }
        let total = counts.iter().fold(triangles.len() as f64, |total, &count| total * f64::from(count));
        if total > MAX_TRIANGLES as f64 {
            refuse!("it has {total} triangles, and the most is {MAX_TRIANGLES}: give fewer copies or a coarser mesh");
        }
        let copy = |index: u32| {
            let place = [index % counts[0], index / counts[0] % counts[1], index / (counts[0] * counts[1])];
            let shift = by_axis(|d| f64::from(place[d]) * pitch[d]);
            triangles.iter().map(move |triangle| triangle.map(|x| add(x, shift)))
        };
        Ok((0..counts.iter().product()).flat_map(copy).collect())
    }
}

fn check_place(bounds @ &[low, high]: &[Vector; 2], domain: &Domain, notes: &mut Vec<String>) -> Result<()> {
    const REMEDY: &str = "change its `scale` or `translation`, or give it only a `fit` such as 0.6";
    let (dim, size, widths) = (domain.dim, domain.size, sub(high, low));
    let place = format!("it runs {}, and the box from 0 to {}", extent(bounds, dim), point(size, dim));
    if !(0..dim).all(|d| low[d] <= size[d] && high[d] >= 0.0) {
        refuse!("{place}, so it misses the box: {REMEDY}");
    }
    if let Some(d) = (0..dim).find(|&d| domain.periodic[d] && widths[d] > MAX_LAPS * size[d]) {
        refuse!("{place}, so it would wrap many times round the periodic axis {}: {REMEDY}", fit::AXES[d]);
    }
    if let Some(d) = (0..dim).find(|&d| domain.periodic[d] && widths[d] > 1.000_001 * size[d]) {
        notes.push(format!("{place}, so it overlaps its own periodic image along {}", fit::AXES[d]));
    } else if (0..dim).any(|d| widths[d] > 10.0 * size[d]) {
        notes.push(format!("{place}, so little of it is in the box. If that is not meant, {REMEDY}"));
    } else if (0..dim).all(|d| widths[d] < 0.01 * size[d]) {
        notes.push(format!("{place}, so it is a speck. If that is not meant, {REMEDY}"));
    }
    Ok(())
}
