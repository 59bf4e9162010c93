//! Searches the plane of pairs (triangle of one mesh, triangle of the other) for those that intersect.
//!
//! A pair's fitness is the distance between its centres, or the worst possible once it has been found. Triangles are
//! numbered so that near numbers are near in space; in a file's own order there might be no slope to follow.

use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::swarm::{Method, Swarm, SwarmSettings};
use crate::physics::vector::{Vector, add, scale, square, sub};
use crate::physics::{Random, Stream};
use crate::space::mesh::{Mesh, Pair, Pose, Triangle, compact_order, intersect};

/// A swarm gathers at one place, and contacts are in many. It starts afresh after so many generations in which it has
/// neither found a pair nor come closer.
const PATIENCE: u32 = 60;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Budget {
    /// Pairs looked at. The same seed then finds the same pairs.
    Evaluations(u64),
    Time(Duration),
}

/// Triangles drawn from two meshes.
pub struct Sample([Features; 2]);

struct Features {
    /// In the mesh.
    numbers: Vec<u32>,
    triangles: Vec<Triangle>,
    /// The centre of each, and its distance from the farthest corner.
    spheres: Vec<(Vector, f64)>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Found {
    /// In the order found, each with the number of evaluations until then. All of them do intersect.
    pub pairs: Vec<(Pair, u64)>,
    pub evaluations: u64,
    pub triangle_tests: u64,
}

impl Sample {
    /// Draws `most` triangles from each mesh, or takes all. Neither may be empty, nor `most` zero.
    pub fn new(fixed: &Mesh, posed: &Mesh, most: usize, seed: u64) -> Sample {
        let mut random = Random::new(seed, Stream::Size, 0, 0);
        Sample([fixed, posed].map(|mesh| Features::new(mesh, most, &mut random)))
    }

    pub fn sizes(&self) -> [usize; 2] {
        self.0.each_ref().map(|features| features.numbers.len())
    }

    /// Whether a search could find this pair.
    pub fn holds(&self, pair: Pair) -> bool {
        self.0.iter().zip(pair).all(|(features, number)| features.numbers.contains(&number))
    }

    pub fn search(&self, pose: &Pose, settings: SwarmSettings, budget: Budget, seed: u64) -> Found {
        let (allowed, deadline) = match budget {
            Budget::Evaluations(count) => (count, None),
            Budget::Time(time) => (u64::MAX, Instant::now().checked_add(time)),
        };
        let mut search =
            Search { sample: self, pose, allowed, deadline, known: FxHashSet::default(), found: Found::default() };
        match settings.method {
            Method::Random => search.at_random(seed),
            _ => search.by_swarm(settings, seed),
        }
        search.found
    }
}

impl Features {
    fn new(mesh: &Mesh, most: usize, random: &mut Random) -> Features {
        let mut drawn: Vec<_> = (0..mesh.triangles.len()).collect();
        if most < drawn.len() {
            for i in 0..most {
                let other = i + (random.uniform() * (drawn.len() - i) as f64) as usize;
                drawn.swap(i, other);
            }
            drawn.truncate(most);
        }
        let order = compact_order(&drawn.iter().map(|&number| mesh.corners(number)).collect::<Vec<_>>());
        let numbers: Vec<_> = order.into_iter().map(|place| drawn[place as usize] as u32).collect();
        let triangles: Vec<_> = numbers.iter().map(|&number| mesh.corners(number as usize)).collect();
        let sphere = |&[a, b, c]: &Triangle| {
            let centre = scale(add(add(a, b), c), 1.0 / 3.0);
            // Triangles that meet at their farthest corners must not be parted by rounding.
            (centre, 1.001 * [a, b, c].map(|corner| square(sub(corner, centre))).into_iter().fold(0.0, f64::max).sqrt())
        };
        Features { numbers, spheres: triangles.iter().map(sphere).collect(), triangles }
    }
}

struct Search<'a> {
    sample: &'a Sample,
    pose: &'a Pose,
    allowed: u64,
    deadline: Option<Instant>,
    known: FxHashSet<Pair>,
    found: Found,
}

impl Search<'_> {
    fn is_spent(&self) -> bool {
        self.found.evaluations >= self.allowed
    }

    fn at_random(&mut self, seed: u64) {
        let mut random = Random::new(seed, Stream::Position, 0, 0);
        while !self.is_spent() {
            self.evaluate(&[random.uniform(), random.uniform()]);
        }
    }

    fn by_swarm(&mut self, settings: SwarmSettings, seed: u64) {
        let mut swarm = Swarm::new(settings, &[[0.0, 1.0]; 2], seed, &mut |x| self.evaluate(x));
        let mut idle = 0;
        while !self.is_spent() {
            let before = (swarm.least(), self.found.pairs.len());
            swarm.step(&mut |x| self.evaluate(x));
            idle = if before == (swarm.least(), self.found.pairs.len()) { idle + 1 } else { 0 };
            if idle == PATIENCE {
                swarm.restart(&mut |x| self.evaluate(x));
                idle = 0;
            }
        }
    }

    /// The fitness of the pair at a point of the unit square, which repeats over the plane.
    #[inline]
    fn evaluate(&mut self, point: &[f64]) -> f64 {
        if self.is_spent() {
            return f64::INFINITY;
        }
        self.found.evaluations += 1;
        if self.found.evaluations.is_multiple_of(256) && self.deadline.is_some_and(|end| Instant::now() >= end) {
            self.allowed = 0;
        }
        let [fixed, posed] = &self.sample.0;
        let place =
            |x: f64, count: usize| ((u64::from((x * 2f64.powi(32)) as i64 as u32) * count as u64) >> 32) as usize;
        let (i, j) = (place(point[0], fixed.spheres.len()), place(point[1], posed.spheres.len()));
        let ((a, a_reach), (b, b_reach)) = (fixed.spheres[i], posed.spheres[j]);
        let squared = square(sub(a, self.pose.point(b)));
        if squared <= (a_reach + b_reach) * (a_reach + b_reach) {
            let pair = [fixed.numbers[i], posed.numbers[j]];
            if self.known.contains(&pair) {
                return f64::INFINITY;
            }
            self.found.triangle_tests += 1;
            if intersect(&fixed.triangles[i], &self.pose.triangle(&posed.triangles[j])) {
                self.known.insert(pair);
                self.found.pairs.push((pair, self.found.evaluations));
            }
        }
        squared
    }
}
