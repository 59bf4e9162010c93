//! The laws of a run, and flight between events.

use super::{Ball, Domain, Influence, Interactions, Obstacles, Roughness, Rule, Vector, Wall, WallMotion};
use serde::{Deserialize, Serialize};

/// Everything but the balls that decides a trajectory.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dynamics {
    pub domain: Domain,
    pub seed: u64,
    pub rule: Rule,
    /// With none, balls are hard and their diameters add up. Balls that have any do not grow.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interactions: Option<Box<Interactions>>,
    /// Between two balls, and between a ball and a wall or an obstacle. With neither, balls have no spin.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub roughness: Option<Roughness>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wall_roughness: Option<Roughness>,
    /// Of the normal relative speed of two balls, under the elastic rule.
    pub restitution: f64,
    pub wall_restitution: f64,
    /// A ball that collided less than this long ago collides elastically, which prevents inelastic collapse: the TC
    /// model of Luding and McNamara.
    pub contact_duration: f64,
    /// An inelastic impact leaves its two surfaces parting at least this fast, which prevents it too.
    #[serde(default)]
    pub least_parting: f64,
    /// The acceleration down the last axis, which must be walled. All balls always fall, so pairs close in straight
    /// lines.
    pub gravity: f64,
    /// Under gravity the floor returns a ball at least this fast, so that a resting ball has a next instant.
    pub least_rebound: f64,
    /// The kT of each thermal wall, by `Wall::index`.
    pub wall_temperature: [Option<f64>; 6],
    /// By `Wall::index`, if any wall moves.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moving_walls: Option<Box<[Option<WallMotion>; 6]>>,
    pub andersen: Option<Andersen>,
    pub growth: Option<Growth>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub obstacles: Option<Obstacles>,
}

/// Each ball is given a fresh Maxwell velocity at Poisson times.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Andersen {
    /// Per ball and unit of time.
    pub rate: f64,
    pub temperature: f64,
}

/// Every radius is `radius * (1 + rate * t)`, with `t` from the clock's origin.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Growth {
    pub rate: f64,
    /// The engine is not advanced past this time, which bounds the sizes that cells must allow for.
    pub until: f64,
}

/// What a physical event adds to the measurements.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// From the higher id's centre to the lower's, and the momentum given to the lower.
    Collision { separation: Vector, impulse: Vector },
    /// The momentum given to the wall, outward; the work that its motion did on the ball; and the energy that it gave in its
    /// own frame, if it is thermal.
    Wall { wall: Wall, impulse: f64, work: f64, heat: f64 },
    /// The momentum given to the ball.
    Thermostat { impulse: Vector },
    /// The momentum given to the obstacle, and the size of its normal part. Against a fixed ball, `lever` runs from the moving
    /// one's centre to the contact, and gives that ball's part of the virial. Against a mesh it is zero.
    Obstacle { obstacle: u8, impulse: Vector, pressed: f64, lever: Vector },
}

impl Dynamics {
    /// Elastic balls with no field and no thermostat.
    pub fn new(domain: Domain, seed: u64) -> Dynamics {
        Dynamics {
            domain,
            seed,
            rule: Rule::Elastic,
            interactions: None,
            roughness: None,
            wall_roughness: None,
            restitution: 1.0,
            wall_restitution: 1.0,
            contact_duration: 0.0,
            least_parting: 0.0,
            gravity: 0.0,
            least_rebound: 0.0,
            wall_temperature: [None; 6],
            moving_walls: None,
            andersen: None,
            growth: None,
            obstacles: None,
        }
    }

    /// The axes along which the balls give no momentum to anything else. A rule of the user's own is taken to keep it.
    pub fn keeps_momentum(&self) -> [bool; 3] {
        let is_closed =
            self.obstacles.is_none() && self.hottest_bath() == 0.0 && !matches!(self.rule, Rule::Random { .. });
        let is_closed = is_closed && !(self.wall_roughness.is_some() && self.domain.has_walls());
        std::array::from_fn(|d| is_closed && d < self.domain.dim && self.domain.periodic[d])
    }

    /// The highest kT of a thermal wall or of Andersen's thermostat, or 0.
    pub fn hottest_bath(&self) -> f64 {
        let baths = self.wall_temperature.iter().copied().chain([self.andersen.map(|bath| bath.temperature)]);
        baths.flatten().fold(0.0, f64::max)
    }

    #[inline(always)]
    pub fn acceleration(&self) -> Vector {
        if self.domain.dim == 2 { [0.0, -self.gravity, 0.0] } else { [0.0, 0.0, -self.gravity] }
    }

    /// Position and velocity at `time`. The position is not wrapped.
    #[inline(always)]
    pub fn flight(&self, ball: &Ball, time: f64) -> (Vector, Vector) {
        use super::vector::add_scaled;
        let dt = time - ball.t0;
        let x = add_scaled(ball.x, ball.v, dt);
        if self.gravity == 0.0 {
            return (x, ball.v);
        }
        (add_scaled(x, self.acceleration(), 0.5 * dt * dt), add_scaled(ball.v, self.acceleration(), dt))
    }

    /// A radius or a contact distance at `time`, and the speed at which it grows.
    #[inline(always)]
    pub fn grown(&self, length: f64, time: f64) -> (f64, f64) {
        // Given a `match`, the compiler multiplies before it branches, by whatever bytes a `None` holds. Those are often
        // a subnormal number, which takes as long as all the rest of a contact.
        let rate = self.growth.map_or(0.0, |growth| growth.rate);
        (length * (1.0 + rate * time), length * rate)
    }

    /// The most that a radius can grow to before the next change of the laws.
    #[inline(always)]
    pub fn fully_grown(&self, radius: f64) -> f64 {
        self.growth.map_or(radius, |growth| self.grown(radius, growth.until).0)
    }

    pub fn influence(&self) -> Influence {
        Influence::of(self.interactions.as_deref())
    }

    /// The same flight as a new segment that begins at `time`: the first step of every physical event.
    #[inline(always)]
    pub fn restarted(&self, ball: &Ball, time: f64) -> Ball {
        let mut next = *ball;
        self.restart(&mut next, time);
        next
    }

    #[inline(always)]
    pub(super) fn restart(&self, ball: &mut Ball, time: f64) {
        (ball.x, ball.v) = self.flight(ball, time);
        (ball.t0, ball.events) = (time, ball.events.wrapping_add(1));
        self.domain.wrap(&mut ball.x, &mut ball.images);
    }

    /// The restitution of an impact at `time`, given the latest earlier collision of the balls in it.
    #[inline(always)]
    pub(super) fn protected(&self, restitution: f64, last_collision: f64, time: f64) -> f64 {
        if time - last_collision < self.contact_duration { 1.0 } else { restitution }
    }

    /// The least speed at which an impact of this restitution ends, for balls of this diameter that have all collided
    /// within the time `flight`.
    ///
    /// It rises where flights are very short. A row that spans the box bears many times the weight above it, and at one
    /// speed its collisions would have no bound.
    #[inline(always)]
    pub(super) fn parting(&self, restitution: f64, diameter: f64, flight: f64) -> f64 {
        /// The share of a diameter below which a flight at the least speed is short, and the most that the speed is
        /// multiplied by. With more of either a bed stays warmer, and with less such a row costs more.
        const SHORT: f64 = 3e-5;
        const MOST: f64 = 16.0;
        let least = if restitution < 1.0 { self.least_parting } else { 0.0 };
        if least * flight >= SHORT * diameter || least == 0.0 {
            return least;
        }
        least * (SHORT * diameter / (least * flight)).min(MOST)
    }
}

/// Notes on a restarted ball that it begins with an impact at about `speed`, and whether the segment that began at `t0`
/// got anywhere first.
#[inline(always)]
pub(super) fn record_impact(t0: f64, ball: &mut Ball, speed: f64) {
    const NO_DISTANCE: f64 = 1e-11;
    const NO_TIME: f64 = 16.0 * f64::EPSILON;
    let flight = ball.t0 - t0;
    if flight * speed <= NO_DISTANCE * ball.radius || flight <= NO_TIME * ball.t0 {
        std::hint::cold_path();
        ball.stalls = ball.stalls.saturating_add(1);
    } else {
        ball.stalls = 0;
    }
    ball.last_collision = ball.t0;
}
