//! How many threads and sectors a problem gets, and the shape that the sectors take.

use super::{EngineKind, EngineOptions, Split};
use crate::physics::Dynamics;
use crate::space::MAX_SLABS;
use crate::warp::available_threads;

/// With fewer balls than this for each, a thread costs more in ghosts and waiting than it brings.
const BALLS_A_THREAD: usize = 2_000;

const MAX_SECTORS: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Partition {
    pub threads: usize,
    /// Slabs along each axis.
    pub shape: [usize; 3],
}

impl Partition {
    /// No slab is thinner than `reach`. What the user asked for and cannot have is told in `notes`.
    pub fn choose(
        options: &EngineOptions,
        dynamics: &Dynamics,
        balls: usize,
        reach: f64,
        notes: &mut Vec<String>,
    ) -> Partition {
        if options.kind != EngineKind::Warp {
            return Partition { threads: 1, shape: [1; 3] };
        }
        let most = std::array::from_fn(|d| {
            let fit = if d < dynamics.domain.dim && balls > 0 { (dynamics.domain.size[d] / reach) as usize } else { 1 };
            fit.clamp(1, MAX_SLABS)
        });
        let threads = options.threads.unwrap_or_else(|| available_threads().min(balls / BALLS_A_THREAD)).max(1);
        let (wanted, shape) = match options.sectors {
            Some(Split::Grid(asked)) => {
                (asked.iter().fold(1, |count: usize, &slabs| count.saturating_mul(slabs)), clip(asked, most))
            }
            Some(Split::Count(count)) => (count, best_shape(dynamics, count, most)),
            None => (threads, best_shape(dynamics, threads, most)),
        };
        let sectors: usize = shape.iter().product();
        if sectors < wanted && (options.sectors.is_some() || options.threads.is_some()) {
            notes.push(format!(
                "using {sectors} sectors, not {wanted}: none may be thinner than the largest ball, and the limit is {MAX_SECTORS}"
            ));
        }
        if threads > sectors && options.threads.is_some() && options.sectors.is_some() {
            notes.push(format!("using {sectors} threads, not {threads}: each needs a sector"));
        }
        Partition { threads: threads.min(sectors), shape }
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
fn best_shape(dynamics: &Dynamics, count: usize, most: [usize; 3]) -> [usize; 3] {
    let divisors = |n: usize, most: usize| (1..=n.min(most)).filter(move |&part| n.is_multiple_of(part));
    let best = |count: usize| {
        let shapes =
            divisors(count, most[0]).flat_map(|x| divisors(count / x, most[1]).map(move |y| [x, y, count / x / y]));
        shapes
            .filter(|shape| shape[2] <= most[2])
            .min_by(|a, b| surface(dynamics, *a).total_cmp(&surface(dynamics, *b)))
    };
    (1..=count.min(MAX_SECTORS).min(most.iter().product())).rev().find_map(best).unwrap_or([1; 3])
}

/// The area of border per volume. Cutting across gravity counts for more, since the load is uneven that way.
fn surface(dynamics: &Dynamics, shape: [usize; 3]) -> f64 {
    let domain = &dynamics.domain;
    let along = |d: usize| {
        let borders = if domain.periodic[d] && shape[d] > 1 { shape[d] } else { shape[d] - 1 };
        borders as f64 / domain.size[d] * if dynamics.acceleration()[d] == 0.0 { 1.0 } else { 4.0 }
    };
    (0..3).map(along).sum()
}
