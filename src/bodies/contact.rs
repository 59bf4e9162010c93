//! When a body touches another, or a wall: conservative advancement, to second order.
//!
//! The times of a pair's probes are a pure function of its two segments, lower id first, and all are strictly later
//! than both segments' starts. The contact is the first probe at which the gap is within the tolerance and closing.

use super::distance::{Nearest, Placed, nearest};
use super::{Cage, Flight, Vector};
use crate::physics::{Key, Kind, Wall, after};

/// An approach slower than this share of the speeds is lost in their rounding, and no impulse could turn it round.
const GRAZE: f64 = 1.0 / (1u64 << 40) as f64;

/// What a body may touch.
#[derive(Clone, Copy)]
pub enum Other<'a> {
    /// One of a higher id.
    Body(&'a Flight),
    Wall(Wall),
}

/// What a probe finds.
pub enum Finding {
    Touch(Nearest),
    /// No contact comes before the probe at this time.
    Later(f64),
    /// None comes before a segment expires.
    Never,
}

#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub cage: &'a Cage,
    pub a: &'a Flight,
    pub b: Other<'a>,
}

impl Pair<'_> {
    #[inline]
    pub fn key(&self, time: f64) -> Key {
        match self.b {
            Other::Body(b) => Key::collision(time, self.a.body.id, b.body.id),
            Other::Wall(wall) => Key::solo(time, self.a.body.id, Kind::Wall(wall)),
        }
    }

    /// The time of the first probe.
    #[inline]
    pub fn first(&self) -> Option<f64> {
        self.span().map(|(first, _)| first)
    }

    /// When both segments hold and their bounding spheres are within the tolerance.
    #[inline]
    fn span(&self) -> Option<(f64, f64)> {
        let Pair { cage, a, b } = *self;
        let (start, expiry, (enter, leave)) = match b {
            Other::Body(b) => {
                let start = a.body.t0.max(b.body.t0);
                let (apart, reach) = (b.position(start) - a.position(start), a.radius + b.radius + cage.tolerance);
                (start, a.expiry.min(b.expiry), within_sphere(apart, b.body.v - a.body.v, reach)?)
            }
            Other::Wall(wall) => {
                let (normal, point) = cage.wall(wall);
                let (room, speed) = (normal.dot(point - a.body.x) - a.radius - cage.tolerance, normal.dot(a.body.v));
                (a.body.t0, a.expiry, past_plane(room, speed)?)
            }
        };
        let (first, last) = (after(start, enter.max(0.0)), expiry.min(after(start, leave)));
        // Only bodies at rest never expire.
        (first <= last && leave >= 0.0 && expiry.is_finite()).then_some((first, last))
    }

    /// Looks at the pair at `time`, which is the first probe's or the one that the last probe named.
    pub fn probe(&self, time: f64) -> Finding {
        let (cage, a) = (self.cage, Placed::in_flight(self.cage, self.a, time));
        let (b, found) = match self.b {
            Other::Body(b) => {
                let b = Placed::in_flight(cage, b, time);
                // Only a speculative state overlaps, and it will be undone.
                let Some(found) = nearest(&a, &b) else { return Finding::Never };
                (b, found)
            }
            Other::Wall(wall) => {
                let (normal, point) = cage.wall(wall);
                let arm = a.support(normal);
                let gap = normal.dot(point - a.x - arm) - a.rounding;
                (Placed::point(point), Nearest { normal, arms: [arm, Vector::ZERO], gap, veer: Vector::ZERO })
            }
        };
        if found.gap <= cage.tolerance {
            let relative = a.v + a.spin.cross(found.arms[0]) - b.v - b.spin.cross(found.arms[1]);
            if relative.dot(found.normal) > GRAZE * (a.v.length() + b.v.length() + a.whirl + b.whirl) {
                return Finding::Touch(found);
            }
        }
        let Some((_, last)) = self.span().filter(|&(_, last)| time < last) else { return Finding::Never };
        let wait = safe_wait(&a, &b, &found, cage.tolerance, last - time);
        if wait < last - time { Finding::Later(after(time, wait)) } else { Finding::Never }
    }
}

/// The times between which `apart + velocity * t` is no longer than `reach`.
#[inline]
fn within_sphere(apart: Vector, velocity: Vector, reach: f64) -> Option<(f64, f64)> {
    let speed = velocity.length_squared();
    if speed == 0.0 {
        return (apart.length_squared() <= reach * reach).then_some((0.0, f64::INFINITY));
    }
    let (closing, discriminant) =
        (-apart.dot(velocity), speed * reach * reach - apart.cross(velocity).length_squared());
    (discriminant >= 0.0).then(|| ((closing - discriminant.sqrt()) / speed, (closing + discriminant.sqrt()) / speed))
}

/// The times between which `speed * t` is at least `room`.
#[inline]
fn past_plane(room: f64, speed: f64) -> Option<(f64, f64)> {
    if speed > 0.0 {
        Some((room / speed, f64::INFINITY))
    } else {
        (room <= 0.0).then(|| (0.0, if speed < 0.0 { room / speed } else { f64::INFINITY }))
    }
}

/// A time, at most `horizon`, within which the gap certainly stays above half the tolerance, or if it is already near
/// or below that, loses no more than an eighth.
///
/// The separation along any direction is a lower bound on the gap. Along `normal + veer * t`, that of two corners is at
/// least a parabola in `t`, with one curvature for all. The least of the parabolas belongs to the corners that are
/// furthest along a direction, so its root takes only a few support queries. Because the direction follows the nearest
/// features, the probes close in on a contact as Newton's method would.
fn safe_wait(a: &Placed, b: &Placed, found: &Nearest, tolerance: f64, horizon: f64) -> f64 {
    let (Nearest { normal, veer, .. }, apart, velocity) = (*found, b.x - a.x, b.v - a.v);
    let (tilt_a, tilt_b) = (veer + normal.cross(a.spin), veer + normal.cross(b.spin));
    let corners = |time: f64| (a.support(normal + tilt_a * time), b.support(-normal - tilt_b * time));
    let height = |(p, q): (Vector, Vector)| normal.dot(apart + q - p);
    let slope = |(p, q): (Vector, Vector)| normal.dot(velocity) + veer.dot(apart) + q.dot(tilt_b) - p.dot(tilt_a);

    let nearest = corners(0.0);
    let gap = height(nearest) - a.rounding - b.rounding;
    let slack = (gap - 0.5 * tolerance).max(gap / 8.0).max(tolerance / 1024.0);
    let floor = height(nearest) - slack;
    let curvature = 0.5 * (a.sway + b.sway)
        + veer.length() * (a.whirl + b.whirl)
        + (-veer.dot(velocity)).max(0.0)
        + 0.5 * veer.length_squared() * floor.max(0.0);
    let root = |corners| {
        let (room, slope) = ((height(corners) - floor).max(slack), slope(corners));
        let radical = (slope * slope + 4.0 * curvature * room).sqrt();
        match () {
            () if slope < 0.0 => 2.0 * room / (radical - slope),
            () if curvature > 0.0 => (radical + slope) / (2.0 * curvature),
            () => f64::INFINITY,
        }
    };
    let mut wait = root(nearest).min(horizon);
    loop {
        let sooner = root(corners(wait));
        if sooner < wait { wait = sooner } else { return wait }
    }
}
