//! How many threads and sectors a problem gets, and the shape that the sectors take.

use super::{EngineKind, EngineOptions, Split};
use crate::physics::{Ball, Dynamics};
use crate::ranks::World;
use crate::space::MAX_SLABS;
use crate::state::State;
use crate::warp::own_cores;

/// With fewer balls than this for each, a thread costs more in ghosts and waiting than it brings.
const BALLS_A_THREAD: usize = 4_000;

const MAX_SECTORS: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Partition {
    /// On all ranks together. Each has as many as any other.
    pub threads: usize,
    /// Slabs along each axis.
    pub shape: [usize; 3],
    /// The most that fit along each, unless the shape is not to change.
    most: Option<[usize; 3]>,
}

impl Partition {
    /// No slab is thinner than `reach`. What the user asked for and cannot have is told in `notes`.
    pub fn choose(
        world: World,
        options: &EngineOptions,
        dynamics: &Dynamics,
        balls: usize,
        reach: f64,
        notes: &mut Vec<String>,
    ) -> Partition {
        if options.kind != EngineKind::Warp {
            return Partition { threads: 1, shape: [1; 3], most: None };
        }
        let most = std::array::from_fn(|d| {
            let fit = if d < dynamics.domain.dim && balls > 0 { (dynamics.domain.size[d] / reach) as usize } else { 1 };
            fit.clamp(1, MAX_SLABS)
        });
        let ranks = world.size();
        let each = options.threads.unwrap_or_else(|| own_cores(world).min(balls / ranks / BALLS_A_THREAD));
        let threads = world.reduce(each, usize::min).max(1).saturating_mul(ranks);
        let (wanted, shape) = match options.sectors {
            Some(Split::Grid(asked)) => {
                (asked.iter().fold(1, |count: usize, &slabs| count.saturating_mul(slabs)), clip(asked, most))
            }
            Some(Split::Count(count)) => (count, best_shape(&Terrain::even(dynamics), count, most)),
            None => (threads, best_shape(&Terrain::even(dynamics), threads, most)),
        };
        let sectors: usize = shape.iter().product();
        if sectors < wanted && (options.sectors.is_some() || options.threads.is_some()) {
            let reason = match options.sectors {
                Some(Split::Grid(asked)) if asked[2] > 1 && dynamics.domain.dim == 2 => {
                    "disks have only two axes".into()
                }
                _ => format!("none may be thinner than the largest diameter, and the limit is {MAX_SECTORS}"),
            };
            notes.push(format!("using {sectors} sectors, not {wanted}: {reason}"));
        }
        if threads > sectors && options.threads.is_some() && options.sectors.is_some() {
            notes.push(format!("using {sectors} threads, not {threads}: each needs a sector"));
        }
        if ranks > sectors {
            notes.push(format!("only {sectors} of the {ranks} ranks have a sector to run"));
        }
        let free = !options.fixed_borders && !matches!(options.sectors, Some(Split::Grid(_)));
        Partition { threads: threads.min(sectors).next_multiple_of(ranks), shape, most: free.then_some(most) }
    }

    /// The partition of one process with no more than `threads`, and a sector for each.
    pub fn narrowed(self, threads: usize, dynamics: &Dynamics) -> Partition {
        let shape = best_shape(&Terrain::even(dynamics), threads.min(self.threads), self.most.unwrap_or(self.shape));
        Partition { threads: shape.iter().product(), shape, ..self }
    }

    /// The most threads, by halves, whose ghosts would not undo their gain if the balls filled the box.
    pub fn promising_threads(self, dynamics: &Dynamics, reach: f64) -> usize {
        /// Ghosts for each ball, at which two threads do no more than one.
        const MOST_GHOSTS: f64 = 0.4;
        let domain = &dynamics.domain;
        let pays = |&threads: &usize| {
            let (terrain, shape) = (Terrain::even(dynamics), self.narrowed(threads, dynamics).shape);
            let seen = |d: usize| 1.0 + terrain.borders(shape, d) as f64 * reach / domain.size[d];
            (0..domain.dim).map(seen).product::<f64>() - 1.0 < MOST_GHOSTS * (threads - 1) as f64
        };
        std::iter::successors(Some(self.threads), |&threads| (threads > 2).then_some(threads / 2))
            .find(pays)
            .unwrap_or(1)
    }

    /// Gives the same number of sectors the shape that suits where the balls are and where they are going.
    pub fn follow(&mut self, state: &State) {
        if let Some(most) = self.most {
            let terrain = Terrain::of(state);
            let best = best_shape(&terrain, self.sectors(), most);
            if terrain.cost(best) < 0.8 * terrain.cost(self.shape) {
                self.shape = best;
            }
        }
    }

    pub fn sectors(&self) -> usize {
        self.shape.iter().product()
    }
}

fn clip(asked: [usize; 3], most: [usize; 3]) -> [usize; 3] {
    let mut room = MAX_SECTORS;
    std::array::from_fn(|d| {
        let slabs = asked[d].clamp(1, most[d].min(room));
        room /= slabs;
        slabs
    })
}

/// The shape with the least border among those with `count` sectors, or the largest count below it that fits.
fn best_shape(terrain: &Terrain, count: usize, most: [usize; 3]) -> [usize; 3] {
    let divisors = |n: usize, most: usize| (1..=n.min(most)).filter(move |&part| n.is_multiple_of(part));
    let best = |count: usize| {
        let shapes =
            divisors(count, most[0]).flat_map(|x| divisors(count / x, most[1]).map(move |y| [x, y, count / x / y]));
        shapes.filter(|shape| shape[2] <= most[2]).min_by(|a, b| terrain.cost(*a).total_cmp(&terrain.cost(*b)))
    };
    (1..=count.min(MAX_SECTORS).min(most.iter().product())).rev().find_map(best).unwrap_or([1; 3])
}

/// What a border across each axis costs.
struct Terrain {
    periodic: [bool; 3],
    per_border: [f64; 3],
}

impl Terrain {
    /// For balls that fill the box. Cutting across gravity counts for more, since the load is uneven that way.
    fn even(dynamics: &Dynamics) -> Terrain {
        let cost = |d: usize| (if dynamics.acceleration()[d] == 0.0 { 1.0 } else { 4.0 }) / dynamics.domain.size[d];
        Terrain { periodic: dynamics.domain.periodic, per_border: std::array::from_fn(cost) }
    }

    /// A border costs more through a thin cloud, and far more across a drift, since it must then be moved again and again.
    fn of(state: &State) -> Terrain {
        let sample: Vec<_> =
            state.balls.iter().step_by((state.balls.len() / 1024) | 1).map(|ball| state.present(ball)).collect();
        let moments = |value: &dyn Fn(&Ball) -> f64| {
            let mean = sample.iter().map(value).sum::<f64>() / sample.len() as f64;
            (mean, (sample.iter().map(|ball| (value(ball) - mean).powi(2)).sum::<f64>() / sample.len() as f64).sqrt())
        };
        let mut terrain = Terrain::even(&state.dynamics);
        for d in 0..state.dynamics.domain.dim {
            let ((_, spread), (drift, thermal)) = (moments(&|ball| ball.x[d]), moments(&|ball| ball.v[d]));
            let filled = (12f64.sqrt() * spread / state.dynamics.domain.size[d]).clamp(1e-3, 1.0);
            terrain.per_border[d] *= (1.0 + (drift.abs() / thermal.max(f64::MIN_POSITIVE)).min(10.0)) / filled;
        }
        terrain
    }

    fn borders(&self, shape: [usize; 3], axis: usize) -> usize {
        if self.periodic[axis] && shape[axis] > 1 { shape[axis] } else { shape[axis] - 1 }
    }

    fn cost(&self, shape: [usize; 3]) -> f64 {
        (0..3).map(|d| self.borders(shape, d) as f64 * self.per_border[d]).sum()
    }
}
