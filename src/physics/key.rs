//! The total order of events.

use super::{BallId, Wall};

/// Ids from here up stand for the other party of a one-ball event.
const RESERVED: u32 = u32::MAX - 255;
const THERMOSTAT: u32 = RESERVED + 6;
const FIRST_OBSTACLE: u32 = RESERVED + 32;
/// Bookkeeping sorts after every physical event of the same ball and time.
const RESCAN: u32 = u32::MAX - 1;

/// Every ball's id is below this.
pub const MAX_BALLS: u32 = RESERVED;
/// Each obstacle takes a reserved id.
pub const MAX_OBSTACLES: usize = 200;

/// `(time, lower id, higher id)` as one number. Times are never negative, so their bits sort as they do.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(Rust, packed(8))]
pub struct Key(u128);

/// What happens at a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Collision,
    Wall(Wall),
    Thermostat,
    /// A hit on the obstacle of this number.
    Obstacle(u8),
    /// Bookkeeping: the ball has left the region that its last prediction covered.
    Rescan,
}

impl Key {
    pub fn to_bits(self) -> u128 {
        self.0
    }

    pub fn from_bits(bits: u128) -> Key {
        Key(bits)
    }

    /// Before every event.
    pub const START: Key = Key(0);
    /// After every event that has a finite time.
    pub const NEVER: Key = Key::first_at(f64::INFINITY);

    #[inline(always)]
    const fn new(time: f64, low: u32, high: u32) -> Key {
        Key((time.to_bits() as u128) << 64 | ((low as u64) << 32 | high as u64) as u128)
    }

    /// Before every event at `time`, and after every earlier one.
    #[inline(always)]
    pub const fn first_at(time: f64) -> Key {
        Key::new(time, 0, 0)
    }

    #[inline(always)]
    pub fn collision(time: f64, a: BallId, b: BallId) -> Key {
        Key::new(time, a.min(b), a.max(b))
    }

    /// The key of an event of one ball alone.
    #[inline(always)]
    pub fn solo(time: f64, ball: BallId, kind: Kind) -> Key {
        let high = match kind {
            Kind::Wall(wall) => RESERVED + u32::from(wall.0),
            Kind::Thermostat => THERMOSTAT,
            Kind::Obstacle(obstacle) => FIRST_OBSTACLE + u32::from(obstacle),
            Kind::Rescan => RESCAN,
            Kind::Collision => unreachable!("a collision has two balls"),
        };
        Key::new(time, ball, high)
    }

    /// The least key after this one.
    #[inline(always)]
    pub fn successor(self) -> Key {
        // No event has every bit of its ids set.
        Key(self.0 >> 64 << 64 | (self.0 as u64).wrapping_add(1) as u128)
    }

    /// As `Ord::min`, which would go through memory.
    #[inline(always)]
    pub fn earlier(self, other: Key) -> Key {
        Key({ self.0 }.min(other.0))
    }

    #[inline(always)]
    pub fn time(self) -> f64 {
        f64::from_bits((self.0 >> 64) as u64)
    }

    /// The ball of a one-ball event, or the lower id of a collision.
    #[inline(always)]
    pub fn low(self) -> BallId {
        (self.0 >> 32) as u32
    }

    /// The higher id of a collision.
    #[inline(always)]
    pub fn high(self) -> BallId {
        self.0 as u32
    }

    #[inline(always)]
    pub fn kind(self) -> Kind {
        match self.high() {
            ..RESERVED => Kind::Collision,
            THERMOSTAT => Kind::Thermostat,
            RESCAN => Kind::Rescan,
            obstacle @ FIRST_OBSTACLE.. => Kind::Obstacle((obstacle - FIRST_OBSTACLE) as u8),
            wall => Kind::Wall(Wall((wall - RESERVED) as u8)),
        }
    }
}

impl std::fmt::Debug for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.kind() {
            Kind::Collision => write!(f, "({:e}, {}, {})", self.time(), self.low(), self.high()),
            kind => write!(f, "({:e}, {}, {kind:?})", self.time(), self.low()),
        }
    }
}
