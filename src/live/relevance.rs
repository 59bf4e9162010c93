//! Relevance filtering by the pixel rule: at depth h a pixel spans `2 h tan(fov / 2) / resolution`.

use super::source::Entity;
use crate::physics::Vector;
use crate::physics::vector::{cross, dot, scale, square, sub};
use serde::Deserialize;

/// The most entities sent to one observer. Beyond it those that look smallest are left to the density field.
pub const MOST_SHOWN: usize = 150_000;
/// The share of a pixel that goes untold. The rest covers the curvature of the projection.
const SHARE: f64 = 0.9;
/// Classes of apparent size in each doubling.
const CLASSES: f64 = 64.0;

/// An observer's camera, with square pixels.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Camera {
    pub eye: Vector,
    pub forward: Vector,
    pub up: Vector,
    /// The vertical angle of view, in radians.
    pub fov: f64,
    pub width: f64,
    pub height: f64,
    /// An axis, and the coordinates along it between which centres are shown.
    #[serde(default)]
    pub slice: Option<(usize, f64, f64)>,
}

/// The view pyramid.
#[derive(Clone, Copy)]
pub struct Pyramid {
    eye: Vector,
    forward: Vector,
    /// Right and up, each with the tangent and the secant of half the angle of view.
    sides: [(Vector, f64, f64); 2],
    /// A pixel's size at depth 1.
    pixel: f64,
    slice: Option<(usize, f64, f64)>,
}

/// How an entity in the view looks.
pub struct Sight {
    /// Its diameter.
    pub pixels: f64,
    /// A displacement that moves it by less than a pixel in any direction.
    pub tolerance: f64,
}

impl Pyramid {
    /// `None` if no such camera can exist.
    pub fn of(camera: &Camera) -> Option<Pyramid> {
        let unit = |vector: Vector| scale(vector, 1.0 / square(vector).sqrt());
        let (forward, right) = (unit(camera.forward), unit(cross(camera.forward, camera.up)));
        let tangent = libm::tan(0.5 * camera.fov);
        let side = |axis: Vector, tangent: f64| (axis, tangent, (1.0 + tangent * tangent).sqrt());
        let sides = [side(right, tangent * camera.width / camera.height), side(cross(right, forward), tangent)];
        let is_sound = [camera.eye, forward, right].as_flattened().iter().all(|part| part.is_finite())
            && [camera.width, camera.height].iter().all(|pixels| (1.0..=32_768.0).contains(pixels))
            && camera.slice.is_none_or(|(axis, ..)| axis < 3)
            && (1e-9..3.0).contains(&camera.fov);
        is_sound.then_some(Pyramid {
            eye: camera.eye,
            forward,
            sides,
            pixel: 2.0 * tangent / camera.height,
            slice: camera.slice,
        })
    }

    /// `None` if all of the entity is outside the view.
    pub fn sight(&self, entity: &Entity) -> Option<Sight> {
        let to = sub(entity.position, self.eye);
        let depth = dot(to, self.forward);
        let inside = |&(axis, tangent, secant): &_| dot(to, axis).abs() <= depth * tangent + entity.radius * secant;
        let in_slice = self.slice.is_none_or(|(axis, low, high)| (low..=high).contains(&entity.position[axis]));
        (in_slice && depth > -entity.radius && self.sides.iter().all(inside)).then(|| {
            let pixel = self.pixel * depth.max(1e-3 * entity.radius);
            // Off the axis, a step in depth moves the image too.
            let cosine = (depth / square(to).sqrt()).max(0.1);
            Sight { pixels: 2.0 * entity.radius / pixel, tolerance: SHARE * pixel * cosine }
        })
    }

    /// The diameter in pixels below which an entity is not sent: 1, unless that would leave more than `most`.
    pub fn least_pixels(&self, entities: &[Entity], most: usize) -> f64 {
        if entities.len() <= most {
            return 1.0;
        }
        let mut counts = [0; 16 * CLASSES as usize];
        for sight in entities.iter().filter_map(|entity| self.sight(entity)).filter(|sight| sight.pixels >= 1.0) {
            counts[((sight.pixels.log2() * CLASSES) as usize).min(counts.len() - 1)] += 1;
        }
        let mut total = 0;
        let crowded = counts.iter().rposition(|count| {
            total += count;
            total > most
        });
        crowded.map_or(
            1.0,
            |class| if class + 1 < counts.len() { ((class + 1) as f64 / CLASSES).exp2() } else { f64::MAX },
        )
    }
}
