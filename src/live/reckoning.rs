//! Dead reckoning: the sender keeps what the observer knows, and speaks only when that has become wrong.

use super::source::{Entity, Quaternion, Snapshot, Spin};
use crate::physics::vector::{add, add_scaled, cross, scale, square, sub};
use crate::physics::{Domain, Vector, mix};

pub fn product([a, b, c, d]: Quaternion, [w, x, y, z]: Quaternion) -> Quaternion {
    [
        a * w - b * x - c * y - d * z,
        a * x + b * w + c * z - d * y,
        a * y - b * z + c * w + d * x,
        a * z + b * y - c * x + d * w,
    ]
}

pub fn rotated([w, x, y, z]: Quaternion, vector: Vector) -> Vector {
    let twice = scale(cross([x, y, z], vector), 2.0);
    add(add_scaled(vector, twice, w), cross([x, y, z], twice))
}

/// The turn about a vector, by its length.
pub fn turn(vector: Vector) -> Quaternion {
    let angle = square(vector).sqrt();
    let [x, y, z] = scale(vector, if angle > 0.0 { libm::sin(0.5 * angle) / angle } else { 0.0 });
    [libm::cos(0.5 * angle), x, y, z]
}

/// The change of a quantity in `dt` by the trapezium rule, which is exact while the rate's own rate is constant.
fn change(rate: Vector, acceleration: Vector, dt: f64) -> Vector {
    scale(add_scaled(rate, acceleration, 0.5 * dt), dt)
}

impl Spin {
    /// The solution of dq/dt = q ω / 2 over `dt`, with the mean ω, normalised.
    pub fn orientation_after(&self, dt: f64) -> Quaternion {
        let turned = product(self.orientation, turn(change(self.velocity, self.acceleration, dt)));
        let length = turned.iter().map(|part| part * part).sum::<f64>().sqrt();
        turned.map(|part| part / length)
    }
}

impl Entity {
    pub fn position_after(&self, dt: f64) -> Vector {
        add_scaled(self.position, change(self.velocity, self.acceleration, dt), 1.0)
    }

    /// The most by which any point of it is misplaced by one who extrapolates `self` over `dt`.
    fn error(&self, dt: f64, truth: &Entity, wrapping: Option<&Domain>) -> f64 {
        let mut position = self.position_after(dt);
        wrapping.inspect(|domain| domain.wrap(&mut position, &mut [0; 3]));
        let turned = self.spin.as_ref().zip(truth.spin.as_ref()).map_or(0.0, |(believed, spin)| {
            let cosine: f64 = believed.orientation_after(dt).iter().zip(spin.orientation).map(|(a, b)| a * b).sum();
            2.0 * (1.0 - cosine * cosine).max(0.0).sqrt()
        });
        square(sub(position, truth.position)).sqrt() + turned * truth.radius + (self.radius - truth.radius).abs()
    }
}

/// Where updates go.
pub trait Outlet {
    /// The error that may go untold, or `None` for an entity that the observer has no use for.
    fn tolerance(&mut self, entity: &Entity) -> Option<f64>;

    /// Whether the observer would see a difference that is not one of place. `known` is `dt` old.
    fn looks_different(&self, _known: &Entity, _dt: f64, _truth: &Entity) -> bool {
        false
    }

    /// Returns the state as the observer will have it, after any rounding. `sequence` counts this entity's updates.
    fn update(&mut self, entity: &Entity, sequence: u8) -> Entity;

    /// The observer is to forget this one.
    fn gone(&mut self, entity: &Entity);
}

struct Known {
    entity: Entity,
    time: f64,
    /// When its heartbeat is due.
    due: f64,
    sequence: u8,
}

/// What one observer has been told, in id order.
#[derive(Default)]
pub struct Reckoner {
    known: Vec<Known>,
    spare: Vec<Known>,
}

/// The clock of heartbeats, in any unit.
#[derive(Clone, Copy)]
pub struct Beat {
    pub now: f64,
    pub every: f64,
}

impl Reckoner {
    /// Brings the observer within its tolerances of `snapshot`. `wrapping` is the box, if the observer itself brings
    /// back what leaves through a periodic face.
    pub fn tell(&mut self, snapshot: &Snapshot, beat: Beat, wrapping: Option<&Domain>, outlet: &mut dyn Outlet) {
        std::mem::swap(&mut self.known, &mut self.spare);
        let (mut before, time) = (self.spare.drain(..).peekable(), snapshot.time);
        for entity in &snapshot.entities {
            while let Some(removed) = before.next_if(|known| known.entity.id < entity.id) {
                outlet.gone(&removed.entity);
            }
            match (before.next_if(|known| known.entity.id == entity.id), outlet.tolerance(entity)) {
                (None, None) => {}
                (Some(_), None) => outlet.gone(entity),
                (Some(known), Some(tolerance))
                    if beat.now < known.due
                        && (known.entity.shape, known.entity.species) == (entity.shape, entity.species)
                        && !outlet.looks_different(&known.entity, time - known.time, entity)
                        && known.entity.error(time - known.time, entity, wrapping) <= tolerance =>
                {
                    self.known.push(known);
                }
                (known, Some(_)) => {
                    // Entities that appear together must not have their heartbeats together.
                    let early = if known.is_some() { 0.0 } else { (mix(0, entity.id.into()) % 1024) as f64 / 1280.0 };
                    let sequence = known.map_or(0, |known| known.sequence.wrapping_add(1));
                    let due = beat.now + beat.every * (1.0 - early);
                    self.known.push(Known { entity: outlet.update(entity, sequence), time, due, sequence });
                }
            }
        }
        before.for_each(|removed| outlet.gone(&removed.entity));
    }
}
