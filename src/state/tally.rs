//! Exact totals over physical events.

use crate::physics::vector::dot;
use crate::physics::{Ball, Effect, Vector};
use crate::ranks::World;
use crate::state::{Sum, currents};
use serde::{Deserialize, Serialize};

/// A sector adds an event when it executes it and retracts it if it is undone. The totals are read only at a stop, when
/// what is left is exactly the committed events, whatever the engine.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub collisions: u64,
    pub wall_hits: u64,
    pub thermostat_hits: u64,
    /// Separation · impulse, over collisions, and the moving ball's part of it over hits on fixed balls.
    pub virial: Sum,
    /// The symmetric part of separation ⊗ impulse, in the order of `Tally::TENSOR`. Kept only on request.
    pub virial_tensor: Option<Box<[Sum; 6]>>,
    /// The outward momentum given to each wall, by `Wall::index`.
    pub wall_impulse: Box<[Sum; 6]>,
    /// What moving walls have done on the balls.
    #[serde(default)]
    pub wall_work: Box<Sum>,
    #[serde(default)]
    pub obstacle_hits: u64,
    /// The momentum given to each obstacle along x, y and z, and along its normals. It ends at the last that has any.
    #[serde(default)]
    pub obstacle_impulse: Vec<[Sum; 4]>,
    /// The energy that each thermal wall gave to the balls, by `Wall::index`. It ends at the last that has given any.
    #[serde(default)]
    pub wall_heat: Vec<Sum>,
    /// What collisions add to the integrals of `Currents`. Kept only on request.
    #[serde(default)]
    pub currents: Option<Box<[Sum; 9]>>,
}

impl Tally {
    /// The axes of the tensor's components.
    pub const TENSOR: [(usize, usize); 6] = [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)];

    pub fn new(tensor: bool, currents: bool) -> Tally {
        Tally { virial_tensor: tensor.then(Box::default), currents: currents.then(Box::default), ..Tally::default() }
    }

    #[inline(always)]
    pub fn add(&mut self, effect: &Effect) {
        self.count(effect, 1);
    }

    pub fn retract(&mut self, effect: &Effect) {
        self.count(effect, -1);
    }

    /// Goes with `add`, or with a `sign` of -1 with `retract`, if the currents are kept. The time is that since the start of the
    /// run, and the balls are as they leave the event.
    pub fn carry(&mut self, sign: f64, time: f64, effect: &Effect, a: &Ball, b: Option<&Ball>) {
        if let (Some(sums), &Effect::Collision { separation, impulse, .. }, Some(b)) = (&mut self.currents, effect, b) {
            let terms = currents::of_collision(time, separation, impulse, a, b);
            sums.iter_mut().zip(terms).for_each(|(sum, term)| sum.add(if sign < 0.0 { -term } else { term }));
        }
    }

    #[inline(always)]
    fn count(&mut self, effect: &Effect, times: i64) {
        let signed = |x: f64| if times < 0 { -x } else { x };
        let counter = match *effect {
            Effect::Collision { separation: r, impulse: p } => {
                self.add_virial(r, p, signed);
                &mut self.collisions
            }
            Effect::Wall { wall, impulse, work, heat } => {
                if work != 0.0 {
                    self.wall_work.add(signed(work));
                }
                self.wall_impulse[wall.index()].add(signed(impulse));
                if heat != 0.0 {
                    self.heat_of(wall.index()).add(signed(heat));
                }
                &mut self.wall_hits
            }
            Effect::Thermostat { .. } => &mut self.thermostat_hits,
            Effect::Obstacle { obstacle, impulse: p, pressed, lever } => {
                if lever != [0.0; 3] {
                    self.add_virial(lever, p, signed);
                }
                let terms = [p[0], p[1], p[2], pressed];
                self.on_obstacle(obstacle.into()).iter_mut().zip(terms).for_each(|(sum, term)| sum.add(signed(term)));
                &mut self.obstacle_hits
            }
        };
        *counter = counter.wrapping_add_signed(times);
    }

    #[inline(always)]
    fn add_virial(&mut self, r: Vector, p: Vector, signed: impl Fn(f64) -> f64) {
        self.virial.add(signed(dot(r, p)));
        if let Some(tensor) = &mut self.virial_tensor {
            for (sum, (i, j)) in tensor.iter_mut().zip(Tally::TENSOR) {
                sum.add(signed(0.5 * (r[i] * p[j] + r[j] * p[i])));
            }
        }
    }

    #[inline(never)]
    fn on_obstacle(&mut self, obstacle: usize) -> &mut [Sum; 4] {
        self.obstacle_impulse.resize_with(self.obstacle_impulse.len().max(obstacle + 1), Default::default);
        &mut self.obstacle_impulse[obstacle]
    }

    #[inline(never)]
    fn heat_of(&mut self, wall: usize) -> &mut Sum {
        self.wall_heat.resize_with(self.wall_heat.len().max(wall + 1), Sum::default);
        &mut self.wall_heat[wall]
    }

    pub fn merge(&mut self, other: &Tally) {
        self.collisions += other.collisions;
        self.wall_hits += other.wall_hits;
        self.thermostat_hits += other.thermostat_hits;
        self.virial.merge(&other.virial);
        self.obstacle_hits += other.obstacle_hits;
        let merge_all =
            |sums: &mut [Sum], others: &[Sum]| sums.iter_mut().zip(others).for_each(|(sum, other)| sum.merge(other));
        if let Some(tensor) = &other.virial_tensor {
            merge_all(&mut **self.virial_tensor.get_or_insert_default(), &**tensor);
        }
        if let Some(currents) = &other.currents {
            merge_all(&mut **self.currents.get_or_insert_default(), &**currents);
        }
        for (wall, sum) in other.wall_heat.iter().enumerate().filter(|(_, sum)| **sum != Sum::default()) {
            self.heat_of(wall).merge(sum);
        }
        if other.wall_hits > 0 {
            merge_all(&mut *self.wall_impulse, &*other.wall_impulse);
            self.wall_work.merge(&other.wall_work);
        }
        // An obstacle whose hits were all retracted must leave no trace.
        for (obstacle, sums) in other.obstacle_impulse.iter().enumerate().filter(|(_, sums)| sums[3] != Sum::default())
        {
            merge_all(self.on_obstacle(obstacle), sums);
        }
    }

    /// The totals of all ranks.
    pub fn across(self, world: World) -> Tally {
        world.reduce(self, |mut tally, other| {
            tally.merge(&other);
            tally
        })
    }

    /// Returns the totals and starts again from zero.
    pub fn take(&mut self) -> Tally {
        std::mem::replace(self, Tally::new(self.virial_tensor.is_some(), self.currents.is_some()))
    }
}
