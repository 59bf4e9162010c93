//! A body's segment, and its free flight along it.

use super::turning::{Turning, coupling, cycled};
use super::{Bounds, Cage, Rotation, Solid, Vector};
use crate::physics::{Key, Kind, after};
use serde::{Deserialize, Serialize};

/// Events that are fewer floats apart than this are at one instant.
const INSTANT: u64 = 1024;
/// A body with this many events at one instant will never have a next.
const MOST_STALLS: u32 = 4096;

/// A body as it left its last event.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Body {
    pub id: u32,
    /// An index into [`Cage::solids`].
    pub kind: u32,
    /// Its collisions and wall hits so far.
    pub events: u32,
    /// How many of the latest were at one instant.
    pub stalls: u32,
    pub t0: f64,
    pub x: Vector,
    pub v: Vector,
    /// From the principal axes to the cage's.
    pub orientation: Rotation,
    /// The angular momentum about the centre of mass, in the cage's axes. Unlike the spin, it is constant in flight.
    pub momentum: Vector,
}

type Stored = ([u32; 4], f64, [[f64; 3]; 3], [f64; 4]);

impl From<Body> for Stored {
    fn from(body: Body) -> Stored {
        let Body { id, kind, events, stalls, t0, x, v, orientation, momentum } = body;
        ([id, kind, events, stalls], t0, [x, v, momentum].map(Into::into), orientation.to_array())
    }
}

impl From<Stored> for Body {
    fn from(([id, kind, events, stalls], t0, vectors, orientation): Stored) -> Body {
        let [x, v, momentum] = vectors.map(Vector::from);
        Body { id, kind, events, stalls, t0, x, v, orientation: Rotation::from_array(orientation), momentum }
    }
}

impl Body {
    /// At rest in the cage's corner, until it is given a place and a motion.
    pub fn new(id: u32, kind: u32, t0: f64) -> Body {
        let (zero, orientation) = (Vector::ZERO, Rotation::IDENTITY);
        Body { id, kind, events: 0, stalls: 0, t0, x: zero, v: zero, orientation, momentum: zero }
    }

    pub fn is_wedged(&self) -> bool {
        self.stalls >= MOST_STALLS
    }

    /// The angular velocity at `t0`, in the cage's axes.
    pub fn spin(&self, solid: &Solid) -> Vector {
        self.orientation * (self.orientation.inverse() * self.momentum / solid.inertia)
    }

    /// The angular acceleration at `t0` in the cage's axes, from Euler's equations.
    pub fn spin_rate(&self, solid: &Solid) -> Vector {
        let own = self.orientation.inverse() * self.momentum;
        self.orientation * (own.cross(own / solid.inertia) / solid.inertia)
    }

    /// The kinetic energy along each axis of the cage, and about each principal axis at `t0`.
    pub fn energies(&self, solid: &Solid) -> [Vector; 2] {
        let own = self.orientation.inverse() * self.momentum;
        [0.5 * solid.mass * self.v * self.v, 0.5 * own * own / solid.inertia]
    }

    pub fn energy(&self, solid: &Solid) -> f64 {
        self.energies(solid).map(Vector::element_sum).iter().sum()
    }
}

/// A segment, with all that follows from it alone.
#[derive(Clone, Debug)]
pub struct Flight {
    pub body: Body,
    /// When it is renewed, unless something comes first. Infinite for a body at rest.
    pub expiry: f64,
    /// The solid's bounding radius.
    pub radius: f64,
    /// Bounds on the speed and on the acceleration of any corner about the centre.
    pub whirl: f64,
    pub sway: f64,
    turning: Turning,
}

impl Flight {
    pub fn new(cage: &Cage, body: Body) -> Flight {
        let solid = cage.solid(&body);
        // The energy bounds the spin about each principal axis.
        let (inertia, energy) = (solid.inertia, body.energies(solid)[1].element_sum());
        let spins = (2.0 * energy / inertia).map(f64::sqrt);
        let fastest = spins.max_element();
        let (turning, span) = Turning::new(body.orientation, body.momentum, inertia, fastest);
        // A needle spins fastest about its length, where its corners hardly move.
        let whirl = (fastest * solid.arm).min((spins * solid.girth).length());
        // By Euler's equations, each spin changes as the product of the other two.
        let changes = 0.5 * coupling(inertia).abs() * cycled(spins) * cycled(cycled(spins));
        let life = (cage.leash / body.v.length()).min(if solid.is_round() { f64::INFINITY } else { span });
        Flight {
            body,
            expiry: after(body.t0, life),
            radius: solid.radius(),
            whirl,
            sway: fastest * whirl + changes.dot(solid.girth),
            turning,
        }
    }

    /// The key of the renewal, which follows every contact of the same time.
    pub fn renewal(&self) -> Key {
        Key::solo(self.expiry, self.body.id, Kind::Rescan)
    }

    #[inline]
    pub fn position(&self, time: f64) -> Vector {
        self.body.x + self.body.v * (time - self.body.t0)
    }

    #[inline]
    pub fn orientation(&self, time: f64) -> Rotation {
        self.turning.after(self.body.orientation, time - self.body.t0)
    }

    /// The same motion as a segment that starts at `time`, which is not past the expiry.
    pub fn restarted(&self, time: f64) -> Body {
        let stalls = if time.to_bits() - self.body.t0.to_bits() < INSTANT { self.body.stalls + 1 } else { 0 };
        Body { t0: time, x: self.position(time), orientation: self.orientation(time).normalize(), stalls, ..self.body }
    }

    /// A box that holds the body, and a tolerance around it, for the segment's whole life.
    pub fn bounds(&self, cage: &Cage) -> Bounds {
        let end = if self.expiry.is_finite() { self.position(self.expiry) } else { self.body.x };
        let margin = self.radius + cage.tolerance;
        Bounds { low: self.body.x.min(end) - margin, high: self.body.x.max(end) + margin }
    }
}
