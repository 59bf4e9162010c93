//! The volume that obstacles leave, and the area that they show to it.
//!
//! Meshes may cross each other and the walls, so both are found from evenly spread points.

use super::solid::Matter;
use crate::physics::Vector;
use crate::physics::triangle::Triangle;
use crate::physics::vector::{add_scaled, by_axis, scale, square, sub};
use crate::space::mesh::normal;
use rayon::prelude::*;

const VOLUME_POINTS: u32 = 1 << 16;
/// Shared among the obstacles.
const AREA_POINTS: usize = 1 << 13;
/// About twice the error of a share of the volume.
const SAMPLING_ERROR: f64 = 2e-3;

/// Points of the unit cube that no grid lines up with: multiples of the inverse powers of the root of x⁴ = x + 1.
pub(super) fn spread(index: u32) -> Vector {
    [0.819_172_513_396_164_5, 0.671_043_606_703_789_3, 0.549_700_477_901_970_3]
        .map(|step| (0.5 + step * f64::from(index)).fract())
}

impl Matter {
    pub fn free_volume(&self) -> f64 {
        let (domain, contained) = (&self.domain, !self.containers.is_empty());
        // Beyond the containers nothing is free, and beyond the solids everything.
        let deciding = if contained { &self.containers } else { &self.solids };
        let ranges = by_axis(|d| {
            let low = deciding.iter().map(|solid| solid.bounds[0][d]).fold(f64::INFINITY, f64::min);
            let high = deciding.iter().map(|solid| solid.bounds[1][d]).fold(f64::NEG_INFINITY, f64::max);
            if domain.periodic[d] {
                (low, high.min(low + domain.size[d]))
            } else {
                (low.max(0.0), high.min(domain.size[d]))
            }
        });
        let part: f64 = ranges[..domain.dim].iter().map(|(low, high)| (high - low).max(0.0)).product();
        let rest = if contained { 0.0 } else { domain.volume() - part };
        if part == 0.0 {
            return rest;
        }
        let point = |index: u32| by_axis(|d| ranges[d].0 + (ranges[d].1 - ranges[d].0) * spread(index)[d]);
        let free = (0..VOLUME_POINTS).into_par_iter().filter(|&index| self.is_free(point(index))).count();
        let sampled = rest + part * free as f64 / f64::from(VOLUME_POINTS);
        // Nearly always the meshes are apart, well wound and within the box, and their own volumes are exact.
        let outer = if contained { self.containers.iter().map(|solid| solid.volume).sum() } else { domain.volume() };
        let exact = outer - self.solids.iter().map(|solid| solid.volume).sum::<f64>();
        if free > 0 && (exact - sampled).abs() <= SAMPLING_ERROR * part { exact } else { sampled }
    }

    /// Both sides of a sheet count, and no side that is in a solid or beyond a wall.
    pub fn area(&self, triangles: &[Triangle], obstacles: usize) -> f64 {
        let (domain, points) = (&self.domain, (AREA_POINTS / obstacles).max(1 << 9));
        let area_normal = |triangle @ &[a, b, _]: &Triangle| match domain.dim {
            2 => [b[1] - a[1], a[0] - b[0], 0.0],
            _ => scale(normal(triangle), 0.5),
        };
        let mut total = 0.0;
        let running = |triangle: &Triangle| {
            total += square(area_normal(triangle)).sqrt();
            total
        };
        let ends: Vec<f64> = triangles.iter().map(running).collect();
        let lift = 1e-8 * square(domain.size).sqrt();
        let free_sides = |index: usize| {
            let place = total * (index as f64 + 0.5) / points as f64;
            let triangle @ &[a, b, c] = &triangles[ends.partition_point(|&end| end < place)];
            let ([s, t, _], normal) = (spread(index as u32 + 1), area_normal(triangle));
            let x = match domain.dim {
                2 => add_scaled(a, sub(b, a), s),
                _ => add_scaled(add_scaled(a, sub(b, a), s.max(t)), sub(c, b), s.min(t)),
            };
            let beside = [lift, -lift].map(|by| add_scaled(x, normal, by / square(normal).sqrt()));
            let in_box = |x: Vector| (0..3).all(|d| !domain.is_walled(d) || (0.0..=domain.size[d]).contains(&x[d]));
            beside.into_iter().filter(|&x| in_box(x) && self.is_free(x)).count()
        };
        total * ((0..points).into_par_iter().map(free_sides).sum::<usize>() as f64 / points as f64)
    }
}
