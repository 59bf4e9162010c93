//! A ball between two of its physical events.

use super::Vector;

/// A ball's identity. It never changes and is never reused.
pub type BallId = u32;

/// A segment `(t0, x, v)`, with all that a collision rule may read. Only a physical event replaces it.
///
/// The first 64 bytes are what a neighbour needs in order to compute a contact.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Ball {
    /// When the segment began, from the clock's origin.
    pub t0: f64,
    /// The position at `t0`, inside the box.
    pub x: Vector,
    /// The velocity at `t0`.
    pub v: Vector,
    /// The radius at the clock's origin, which matters only while balls grow.
    pub radius: f64,
    pub mass: f64,
    /// The time of the latest collision with a ball or a wall, or minus infinity.
    pub last_collision: f64,
    pub id: BallId,
    /// Segments so far, wrapping. With the id and the seed it keys the ball's random numbers.
    pub events: u32,
    /// Periodic faces crossed before `t0`: the unwrapped position is `x + images * box`.
    pub images: [i32; 3],
    /// For a user's collision rule to keep what it likes.
    pub data: u32,
    pub species: u16,
    /// Collisions in a row with no flight between them.
    pub stalls: u16,
    /// Where the sector that holds this segment keeps its `Extra`. Anywhere else it is 0.
    pub extra: u32,
}

impl Ball {
    /// A ball of species 0 whose first segment begins at time 0.
    pub fn new(id: BallId, x: Vector, v: Vector, radius: f64, mass: f64) -> Ball {
        let last_collision = f64::NEG_INFINITY;
        Ball {
            t0: 0.0,
            x,
            v,
            radius,
            mass,
            last_collision,
            id,
            events: 0,
            images: [0; 3],
            data: 0,
            species: 0,
            stalls: 0,
            extra: 0,
        }
    }

    /// Whether the ball has collided so often without moving that the clock must be taken to have stopped.
    ///
    /// A touching pair of mass ratio 1e8 against a wall has 31,415 such collisions and then parts, so the limit is above
    /// that.
    #[inline(always)]
    pub fn is_wedged(&self) -> bool {
        self.stalls == u16::MAX
    }
}
