//! A committed physical event, as the event log and `verify` see it.

use crate::physics::vector::square;
use crate::physics::{Ball, BallId, Effect, Key, Kind, Vector};

/// A collision, a hit on a wall or an obstacle, or a thermostat event.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    /// The time since the start of the run.
    pub time: f64,
    /// Orders events between two moves of the clock's origin, and gives the kind.
    pub key: Key,
    /// The only ball, or the lower id.
    pub a: Party,
    /// The higher id of a collision.
    pub b: Option<Party>,
    /// The size of the momentum that the first ball was given. At a wall, that of its normal part.
    pub impulse: f64,
    /// The sector that owned the first ball: the only field that depends on the engine.
    pub sector: u32,
}

/// A ball as it leaves an event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Party {
    pub id: BallId,
    pub x: Vector,
    pub v: Vector,
}

impl Event {
    pub fn new(origin: f64, key: Key, effect: &Effect, a: &Ball, b: Option<&Ball>, sector: u32) -> Event {
        let party = |ball: &Ball| Party { id: ball.id, x: ball.x, v: ball.v };
        let impulse = match *effect {
            Effect::Collision { impulse, .. } | Effect::Obstacle { impulse, .. } => square(impulse).sqrt(),
            Effect::Thermostat { impulse } => square(impulse).sqrt(),
            Effect::Wall { impulse, .. } => impulse.abs(),
        };
        Event { time: origin + key.time(), key, a: party(a), b: b.map(party), impulse, sector }
    }

    /// As the event log names it.
    pub fn kind_name(&self) -> &'static str {
        match self.key.kind() {
            Kind::Collision => "ball",
            Kind::Wall(_) => "wall",
            Kind::Obstacle(_) => "obstacle",
            _ => "thermostat",
        }
    }
}

/// The same bits, whichever sector had them.
impl PartialEq for Event {
    fn eq(&self, other: &Event) -> bool {
        let bits = |party: Party| (party.id, party.x.map(f64::to_bits), party.v.map(f64::to_bits));
        (self.time, self.key, bits(self.a), self.b.map(bits), self.impulse.to_bits())
            == (other.time, other.key, bits(other.a), other.b.map(bits), other.impulse.to_bits())
    }
}
