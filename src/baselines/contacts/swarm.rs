//! Particle swarm optimisation, in a fixed or a self-adaptive space: sections 3.1 and 3.3 of Zhang and Feng.

use super::space::Space;
use crate::physics::{Random, Stream};

// The paper's own values are missing from its text. The first two are the usual ones, of Clerc's constriction.
const INERTIA: f64 = 0.729;
const ACCELERATION: f64 = 1.494;
/// Generations between changes of the space: the paper's NC.
const CYCLE: u64 = 10;
/// One particle in so many may be replaced when the space changes. The paper allows 5% to 15%.
const REPLACED: usize = 10;

/// With `Pso` the space is fixed, with `Sapso` the bound on the best point's side adapts, and with `Isapso` the opposite
/// bound follows it. A search by `Random` has no swarm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    Isapso,
    Sapso,
    Pso,
    Random,
}

#[derive(Clone, Copy, Debug)]
pub struct SwarmSettings {
    pub method: Method,
    /// At least one.
    pub particles: usize,
}

impl SwarmSettings {
    /// The default for contacts.
    pub const PARTICLES: usize = 10;
}

/// What is to be made least.
type Fitness<'a> = &'a mut dyn FnMut(&[f64]) -> f64;

#[derive(Clone)]
struct Particle {
    position: Vec<f64>,
    velocity: Vec<f64>,
    best: Vec<f64>,
    least: f64,
}

pub struct Swarm {
    method: Method,
    particles: Vec<Particle>,
    /// Kept from one change of the space to the next, to spare the allocator.
    newcomers: Vec<Particle>,
    /// The particle that has been at the best point.
    leader: usize,
    top_speeds: Vec<f64>,
    ranges: Vec<[f64; 2]>,
    space: Space,
    generation: u64,
    random: Random,
}

impl Swarm {
    /// Particles start within `ranges`, and are free to leave them.
    pub fn new(settings: SwarmSettings, ranges: &[[f64; 2]], seed: u64, fitness: Fitness) -> Swarm {
        let zeros = vec![0.0; ranges.len()];
        let particle = Particle { position: zeros.clone(), velocity: zeros.clone(), best: zeros, least: 0.0 };
        let mut swarm = Swarm {
            method: settings.method,
            particles: vec![particle.clone(); settings.particles],
            newcomers: vec![particle; settings.particles],
            leader: 0,
            top_speeds: ranges.iter().map(|[low, high]| 0.5 * (high - low)).collect(),
            ranges: ranges.to_vec(),
            space: Space::new(ranges),
            generation: 0,
            random: Random::new(seed, Stream::Position, 0, 0),
        };
        swarm.restart(fitness);
        swarm
    }

    /// Forgets everything, and scatters the particles over the first space.
    pub fn restart(&mut self, fitness: Fitness) {
        (self.space, self.generation) = (Space::new(&self.ranges), 0);
        scatter(&mut self.particles, &self.space, &mut self.random, fitness);
        self.leader = 0;
    }

    /// The least fitness so far.
    pub fn least(&self) -> f64 {
        self.particles[self.leader].least
    }

    /// One generation.
    pub fn step(&mut self, fitness: Fitness) {
        for index in 0..self.particles.len() {
            for (d, &top_speed) in self.top_speeds.iter().enumerate() {
                let common = self.particles[self.leader].best[d];
                let Particle { position, velocity, best, .. } = &mut self.particles[index];
                let pull =
                    self.random.uniform() * (best[d] - position[d]) + self.random.uniform() * (common - position[d]);
                velocity[d] = (INERTIA * velocity[d] + ACCELERATION * pull).clamp(-top_speed, top_speed);
                position[d] += velocity[d];
            }
            let (least, particle) = (self.least(), &mut self.particles[index]);
            let value = fitness(&particle.position);
            if value < particle.least {
                particle.least = value;
                particle.best.copy_from_slice(&particle.position);
            }
            if value < least {
                self.leader = index;
            }
        }
        self.generation += 1;
        if matches!(self.method, Method::Sapso | Method::Isapso)
            && self.generation.is_multiple_of(CYCLE)
            && self.space.adapt(&self.particles[self.leader].best, self.method == Method::Isapso)
        {
            self.admit_newcomers(fitness);
        }
    }

    /// A whole new swarm is drawn in the changed space, and its best replace our worst, if they are better.
    fn admit_newcomers(&mut self, fitness: Fitness) {
        scatter(&mut self.newcomers, &self.space, &mut self.random, fitness);
        rank(&mut self.particles);
        let replaced = self.particles.len().div_ceil(REPLACED);
        for (old, new) in self.particles.iter_mut().rev().zip(&mut self.newcomers).take(replaced) {
            if new.least < old.least {
                std::mem::swap(old, new);
            }
        }
        rank(&mut self.particles);
        self.leader = 0;
    }
}

/// Leaves the best first.
fn scatter(particles: &mut [Particle], space: &Space, random: &mut Random, fitness: Fitness) {
    for particle in &mut *particles {
        for (d, x) in particle.position.iter_mut().enumerate() {
            let [low, high] = space.range(d);
            *x = low + (high - low) * random.uniform();
        }
        particle.velocity.fill(0.0);
        particle.best.copy_from_slice(&particle.position);
        particle.least = fitness(&particle.position);
    }
    rank(particles);
}

fn rank(particles: &mut [Particle]) {
    particles.sort_by(|a, b| a.least.total_cmp(&b.least));
}
