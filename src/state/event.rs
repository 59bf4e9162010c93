//! A committed physical event, as the event log and `verify` see it.

use crate::physics::vector::square;
use crate::physics::{Ball, BallId, Effect, Key, Kind, Vector};

/// A collision, a hit on a wall or an obstacle, or a thermostat event.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Event {
    /// The time since the start of the run.
    pub time: f64,
    /// Orders events between two moves of the clock's origin, and gives the kind.
    pub(crate) key: Key,
    /// The only ball or rigid body, or the one with the lower id.
    pub a: Party,
    /// The one with the higher id, in a collision.
    pub b: Option<Party>,
    /// The size of the momentum that `a` was given. At a wall, that of its normal part.
    pub impulse: f64,
    /// The sector that owned `a`: the only field that depends on the engine.
    pub(crate) sector: u32,
}

/// What happened in an [`Event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// `a` and `b` collided.
    Collision,
    /// `a` hit a wall: 0 is the one at x = 0, 1 the one at x = L, 2 the one at y = 0, and so on.
    Wall(u32),
    /// `a` hit the obstacle that has this place in the scenario. The number after the last stands for any fixed ball.
    Obstacle(u32),
    /// Andersen's thermostat gave `a` a fresh velocity.
    Thermostat,
}

/// A ball or a rigid body as it leaves an event. For disks the third components are 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Party {
    /// As in frames and files.
    pub id: BallId,
    /// Of its centre.
    pub position: Vector,
    /// Just after the event.
    pub velocity: Vector,
}

/// What an event of rigid bodies has besides.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contact {
    /// The angular velocities with which `a` and `b` leave.
    pub spins: (Vector, Option<Vector>),
    /// Midway between the surfaces.
    pub point: Vector,
    /// From `a` to the other.
    pub normal: Vector,
}

impl Event {
    pub(crate) fn new(origin: f64, key: Key, effect: &Effect, a: &Ball, b: Option<&Ball>, sector: u32) -> Event {
        let party = |ball: &Ball| Party { id: ball.id, position: ball.x, velocity: ball.v };
        let impulse = match *effect {
            Effect::Collision { impulse, .. } | Effect::Obstacle { impulse, .. } => square(impulse).sqrt(),
            Effect::Thermostat { impulse } => square(impulse).sqrt(),
            Effect::Wall { impulse, .. } => impulse.abs(),
        };
        Event { time: origin + key.time(), key, a: party(a), b: b.map(party), impulse, sector }
    }

    /// What happened.
    pub fn kind(&self) -> EventKind {
        match self.key.kind() {
            Kind::Collision => EventKind::Collision,
            Kind::Wall(wall) => EventKind::Wall(wall.0.into()),
            Kind::Obstacle(obstacle) => EventKind::Obstacle(obstacle.into()),
            _ => EventKind::Thermostat,
        }
    }

    /// As the event log names it. A collision is named by `noun`, after what was hit.
    pub(crate) fn kind_name(&self, noun: &'static str) -> &'static str {
        match self.kind() {
            EventKind::Collision => noun,
            EventKind::Wall(_) => "wall",
            EventKind::Obstacle(_) => "obstacle",
            EventKind::Thermostat => "thermostat",
        }
    }
}

/// The same bits, whichever sector had them.
impl PartialEq for Event {
    fn eq(&self, other: &Event) -> bool {
        let bits = |party: Party| (party.id, party.position.map(f64::to_bits), party.velocity.map(f64::to_bits));
        (self.time, self.key, bits(self.a), self.b.map(bits), self.impulse.to_bits())
            == (other.time, other.key, bits(other.a), other.b.map(bits), other.impulse.to_bits())
    }
}
