//! A rigid body as files, viewers and callers see it.

/// A rigid body as it is at a stop.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pose {
    /// Ids are never used again.
    pub id: u32,
    /// The place of its `[[body]]` table. Shapes that decisions have added come after those.
    pub kind: u32,
    /// The centre of mass.
    pub position: [f64; 3],
    /// The quaternion x, y, z, w that turns the shape's axes into the cage's.
    pub orientation: [f64; 4],
    /// The velocity of the centre of mass.
    pub velocity: [f64; 3],
    /// The angular velocity, in the cage's axes.
    pub spin: [f64; 3],
    /// The angular acceleration, in the cage's axes.
    pub spin_rate: [f64; 3],
    /// The mass, spread evenly.
    pub mass: f64,
}
