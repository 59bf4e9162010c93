//! Rough lengths and times of a state, from kinetic theory. They have the same bits on every machine.

use super::{Balls, State};
use crate::physics::Domain;
use crate::physics::vector::square;

#[derive(Clone, Copy, Debug)]
pub struct Scales {
    /// The side of the cube, or square, that holds one ball on average.
    pub spacing: f64,
    /// The mean, as stored in the balls.
    pub radius: f64,
    /// The root mean square speed, or the speed that gravity, growth, wells, a wall or a thermostat will bring if that is more.
    pub speed: f64,
    /// The time between a ball's physical events if the balls were spread evenly, or infinity if there can be none.
    pub free_time: f64,
}

impl Scales {
    pub fn of(state: &State) -> Scales {
        let (dynamics, balls) = (&state.dynamics, state.count());
        let (domain, count) = (&dynamics.domain, balls.max(1) as f64);
        let dim = domain.dim as f64;
        let spacing = Scales::spacing(domain, balls);
        let diameter = 2.0 * state.sum(|ball| ball.radius) / count;

        let hottest = dynamics.hottest_bath().max(dynamics.interactions.as_ref().map_or(0.0, |all| all.depth()));
        let heated = if hottest > 0.0 { dim * hottest * state.sum(|ball| 1.0 / ball.mass) / count } else { 0.0 };
        let spinning = |ball: &crate::physics::Ball| square(state.extras.of(ball.id).spin) * ball.radius * ball.radius;
        let moving =
            state.sum(|ball| square(ball.v)).max(if dynamics.has_spin() { 0.1 * state.sum(spinning) } else { 0.0 })
                / count;
        let speed =
            moving.max(heated).max(dynamics.gravity.abs() * spacing).sqrt().max(dynamics.grown(diameter, 0.0).1);
        let speed = dynamics.wall_motions().fold(speed, |speed, (_, motion)| speed.max(motion.top_speed()));

        let swept = Scales::swept(domain, diameter, state.packing_fraction());
        let walls: f64 = (0..3).filter(|&axis| domain.is_walled(axis)).map(|axis| 0.5 / domain.size[axis]).sum();
        let thermostat = dynamics.andersen.map_or(0.0, |bath| bath.rate);
        let (volume, obstacles) = (dynamics.free_volume_at(state.clock), dynamics.obstacles.iter());
        let area: f64 = obstacles.flat_map(|obstacles| &obstacles.surfaces.areas).sum();
        // Even a fixed ball that has no area is in the way of one that has.
        let pins = dynamics.fixed_balls().len() as f64 * Scales::swept(domain, diameter / 2.0, 0.0);
        let rate = speed * ((count - 1.0) / volume * swept + walls + (0.25 * area + pins) / volume)
            + thermostat
            + speed * Scales::beyond_contact(state, diameter);
        let free_time = if balls == 0 { f64::INFINITY } else { 1.0 / rate };
        Scales { spacing, radius: diameter / 2.0, speed, free_time }
    }

    /// The collisions of a ball in a unit of path, over the density. It has the contact values of Henderson and of Carnahan
    /// and Starling.
    pub fn swept(domain: &Domain, diameter: f64, packing: f64) -> f64 {
        let packing = packing.min(0.9);
        let free = 1.0 - packing;
        if domain.dim == 2 {
            2.5 * diameter * (1.0 - 7.0 * packing / 16.0) / (free * free)
        } else {
            4.1 * diameter * diameter * (1.0 - packing / 2.0) / (free * free * free)
        }
    }

    /// The events of a ball at steps and at the ends of bonds, in a unit of path.
    fn beyond_contact(state: &State, diameter: f64) -> f64 {
        let Some(all) = &state.dynamics.interactions else { return 0.0 };
        let (domain, count) = (&state.dynamics.domain, state.count().max(1) as f64);
        let steps =
            all.of_species(0, 0).edges[1..].iter().map(|edge| 2.0 * Scales::swept(domain, edge * diameter, 0.0));
        let play = |kind: u16| all.potentials[usize::from(kind)].range() - all.potentials[usize::from(kind)].core();
        let bonds: f64 = all.bonds.pairs().map(|(_, kind)| 1.3 / (play(kind) * diameter)).sum();
        steps.sum::<f64>() * (count - 1.0) / state.dynamics.free_volume() + bonds / count
    }

    pub fn spacing(domain: &Domain, balls: usize) -> f64 {
        libm::pow(domain.volume() / balls.max(1) as f64, 1.0 / domain.dim as f64)
    }

    /// A power of two in which a ball flies some hundreds of spacings: long enough that moving the clock's origin costs
    /// nothing, short enough that a time's rounding moves a ball by about 1e-13 of a spacing.
    pub fn period(&self) -> f64 {
        let time = 512.0 * self.spacing / self.speed;
        if self.free_time.is_finite() && time.is_normal() {
            f64::from_bits(time.to_bits() >> 52 << 52)
        } else {
            f64::INFINITY
        }
    }
}
