//! The choice of cells: one grid for each class of size, each cell holding about one vector's worth of balls.

use crate::physics::{Ball, Domain, Dynamics, Vector};
use crate::ranks::World;
use std::array::from_fn;

/// The balls that one vector instruction tests.
pub const LANES: usize = 16;

/// The balls in a cell of a dilute and of a dense system. A dense one fluctuates less, so fuller cells seldom overflow.
const OCCUPANCY: (f64, f64) = (9.3, 11.3);

/// The balls in a cell of a gas so thin that they fly through `SPARSE` cells between collisions. They then scan only the
/// few cells along their way, and wider cells make them look less often.
const SPARSE_OCCUPANCY: f64 = 28.0;
const SPARSE: f64 = 2.0;

/// Sizes get a grid of their own once they would force more balls than this into a cell.
const CROWDED: f64 = 26.0;

/// The narrowest cell, in radii, at which a ball sees all that it can touch in two cells an axis with room to move.
const NARROWEST: f64 = 4.3;

/// In spacings: far above the rounding of a position, far below anything that costs time.
const OVERSHOOT: f64 = 1.0 / 65_536.0;

/// With fewer balls than this, no borders are worth other borders, and cells never share their storage.
pub const FEWEST_BALLS: usize = 2_000;

const MAX_LEVELS: usize = 8;
const MAX_CELLS_AN_AXIS: f64 = 60_000.0;

/// Cells over the whole box. They limit pair tests and never change a trajectory.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// Largest balls first.
    pub levels: Vec<Level>,
    /// How far a ball goes past a plane before it looks again. Every reach allows for it.
    pub overshoot: f64,
    /// The side of the cube that holds one ball on average.
    pub spacing: f64,
    /// Periodic axes so short that they have one cell, and are left to the exact test.
    pub thin: [bool; 3],
}

#[derive(Clone, Debug, PartialEq)]
pub struct Level {
    /// The largest radius of influence here, before any growth.
    pub radius: f64,
    pub smallest: f64,
    /// The largest radius, fully grown.
    pub reach: f64,
    /// Of its own balls, around the usual one.
    pub density: f64,
    /// At least two along a periodic axis that is not thin, so that a position names its image.
    pub cells: [usize; 3],
    /// Cells this far apart along an axis share their storage, so that a small cloud in a vast box can have fine cells.
    /// A far ball then passes the filter as if it were near, and fails the exact test.
    pub fold: [usize; 3],
    /// Whether its balls fly through many cells between collisions.
    pub is_sparse: bool,
}

impl Grid {
    /// It is collective, and each rank should have the balls of one part of the box.
    pub fn new(world: World, dynamics: &Dynamics, balls: &[Ball], spacing: f64) -> Grid {
        let influence = dynamics.influence();
        let radius_of = |ball: &Ball| influence.radius(ball.radius);
        let octaves: Vec<_> =
            octaves(world, balls).into_iter().map(|(radius, count)| (influence.radius(radius), count)).collect();
        let mut left: usize = octaves.iter().map(|&(_, count)| count).sum();
        let thin =
            thin_axes(&dynamics.domain, left, dynamics.fully_grown(octaves.first().map_or(0.0, |octave| octave.0)));
        let mut grid = Grid { levels: Vec::new(), overshoot: spacing * OVERSHOOT, spacing, thin };
        let domain = &Cuttable { domain: dynamics.domain, thin };
        for (index, &(radius, count)) in octaves.iter().enumerate() {
            let reach = dynamics.fully_grown(radius);
            let narrowest = NARROWEST * reach + 64.0 * grid.overshoot;
            let forced = left as f64 / cell_count(cells_of(domain, narrowest));
            let last = forced <= CROWDED || index + 1 == octaves.len() || index + 1 == MAX_LEVELS;
            let smallest = if last { -1.0 } else { octaves[index + 1].0 };
            let members = || balls.iter().filter(|ball| smallest < radius_of(ball) && radius_of(ball) <= radius);
            let here = if last { left } else { count };
            let crowding = |cells, fold| crowding(world, &dynamics.domain, cells, fold, members());
            let (cells, fold, crowd, is_sparse) = fit(domain, narrowest, (here, reach), last && index == 0, crowding);
            // A ball's own cell holds the ball, and then as many as any other.
            let density = (here as f64).max((crowd - 1.0) * cell_count(cells)) / dynamics.free_volume();
            let smallest = world.min(members().map(radius_of).fold(radius, f64::min));
            grid.levels.push(Level { radius, smallest, reach, density, cells, fold, is_sparse });
            left -= count;
            if last {
                break;
            }
        }
        grid
    }

    /// The level of a ball's radius.
    #[inline]
    pub fn level(&self, radius: f64) -> u8 {
        self.levels[1..].iter().filter(|level| radius <= level.radius).count() as u8
    }

    /// How near a sector a ball must be for that sector to see it.
    pub fn ghost_reach(world: World, dynamics: &Dynamics, balls: &[Ball], spacing: f64) -> f64 {
        2.0 * dynamics.fully_grown(dynamics.influence().radius(largest_radius(world, balls)))
            + 4.0 * spacing * OVERSHOOT
    }
}

fn largest_radius(world: World, balls: &[Ball]) -> f64 {
    world.max(balls.iter().map(|ball| ball.radius).fold(0.0, f64::max))
}

/// The largest radius and the count of each halving of the radius that has any balls, largest first.
fn octaves(world: World, balls: &[Ball]) -> Vec<(f64, usize)> {
    let largest = largest_radius(world, balls);
    let mut octaves = vec![(0.0_f64, 0); 65];
    for ball in balls {
        let octave = &mut octaves[((largest / ball.radius) as u64).max(1).ilog2() as usize];
        *octave = (octave.0.max(ball.radius), octave.1 + 1);
    }
    let octaves = world.reduce_each(octaves, |octave, other| *octave = (octave.0.max(other.0), octave.1 + other.1));
    octaves.into_iter().filter(|&(_, count)| count > 0).collect()
}

fn cell_count(cells: [usize; 3]) -> f64 {
    cells.iter().map(|&count| count as f64).product()
}

/// The periodic axes that are short beside the distance between balls along the others. A ball would cross them many times
/// for each neighbour that it passes.
fn thin_axes(domain: &Domain, balls: usize, radius: f64) -> [bool; 3] {
    let mut sides = domain.size[..domain.dim].to_vec();
    sides.sort_by(f64::total_cmp);
    let spacing = |long: &[f64]| libm::pow(long.iter().product::<f64>() / balls as f64, 1.0 / long.len() as f64);
    let short = (1..domain.dim).rev().find(|&short| spacing(&sides[short..]) > sides[short - 1].max(8.0 * radius));
    from_fn(|d| domain.periodic[d] && short.is_some_and(|short| domain.size[d] < sides[short]))
}

/// A box, and the axes along which it is not to be cut.
struct Cuttable {
    domain: Domain,
    thin: [bool; 3],
}

/// As many cells as fit at this width or more.
fn cells_of(Cuttable { domain, thin }: &Cuttable, width: f64) -> [usize; 3] {
    from_fn(|d| {
        if thin[d] {
            return 1;
        }
        let fit = if d < domain.dim { (domain.size[d] / width).min(MAX_CELLS_AN_AXIS) as usize } else { 1 };
        fit.max(if domain.periodic[d] { 2 } else { 1 })
    })
}

/// The cells for one level, their fold, their crowding and whether they are sparse: by its mean density, then finer while
/// its balls turn out to be clustered.
fn fit(
    domain: &Cuttable,
    narrowest: f64,
    (count, radius): (usize, f64),
    may_be_sparse: bool,
    crowding: impl Fn([usize; 3], [usize; 3]) -> f64,
) -> ([usize; 3], [usize; 3], f64, bool) {
    let packing = count as f64 * domain.domain.ball_volume(radius) / domain.domain.volume();
    let wanted = OCCUPANCY.0 + (OCCUPANCY.1 - OCCUPANCY.0) * (packing / 0.35).min(1.0);
    // An empty cell costs 4 bytes, or 8 with history.
    let stored = 16.0 * count as f64 + 4096.0;
    let most = if count < FEWEST_BALLS { stored } else { f64::INFINITY };
    let widest_fold = with_count(domain, narrowest, stored);
    let fold = |cells: [usize; 3]| from_fn(|d| cells[d].min(widest_fold[d]));
    let mut cells = with_count(domain, narrowest, count as f64 / wanted);
    let mut crowd = crowding(cells, fold(cells));
    for _ in 0..8 {
        let finer = with_count(domain, narrowest, (cell_count(cells) * crowd / wanted).min(most));
        if crowd < 1.5 * wanted || finer == cells {
            break;
        }
        (cells, crowd) = (finer, crowding(finer, fold(finer)));
    }
    let Domain { dim, size, .. } = domain.domain;
    let (density, width) = (crowd * cell_count(cells) / domain.domain.volume(), |d: usize| size[d] / cells[d] as f64);
    let cross_section = 4.0 * (2.0 * radius).powi(dim as i32 - 1);
    let is_sparse = may_be_sparse && SPARSE * (0..dim).map(width).fold(0.0, f64::max) * density * cross_section < 1.0;
    if is_sparse {
        cells = with_count(domain, narrowest, cell_count(cells) * crowd / SPARSE_OCCUPANCY);
        crowd = crowding(cells, fold(cells));
    }
    (cells, fold(cells), crowd, is_sparse)
}

/// About `count` cells, as near to cubes as can be and none narrower than `narrowest`.
fn with_count(domain: &Cuttable, narrowest: f64, count: f64) -> [usize; 3] {
    let finest = cells_of(domain, narrowest);
    let mut cells = cells_of(domain, f64::INFINITY);
    loop {
        let width = |d: &usize| domain.domain.size[*d] / cells[*d] as f64;
        let widest = (0..3).filter(|&d| cells[d] < finest[d]).max_by(|a, b| width(a).total_cmp(&width(b)));
        match widest {
            Some(d) if cell_count(cells) * (1.0 + 0.3 / cells[d] as f64) < count => cells[d] += 1,
            _ => return cells,
        }
    }
}

/// The number of balls in the cell of the average ball.
fn crowding<'a>(
    world: World,
    domain: &Domain,
    cells: [usize; 3],
    fold: [usize; 3],
    balls: impl Iterator<Item = &'a Ball>,
) -> f64 {
    let per_length: Vector = from_fn(|d| cells[d] as f64 / domain.size[d]);
    let places = balls.map(|ball| {
        let along = |d: usize| ((ball.x[d] * per_length[d]) as usize).min(cells[d] - 1) % fold[d];
        (along(2) * fold[1] + along(1)) * fold[0] + along(0)
    });
    let counts: Vec<u32> = if world.is_alone() {
        let mut counts = vec![0; cell_count(fold) as usize];
        places.for_each(|place| counts[place] += 1);
        counts
    } else {
        // A rank has no room for the cells of the whole box.
        let mut counts = rustc_hash::FxHashMap::default();
        places.for_each(|place| *counts.entry(place).or_default() += 1);
        counts.into_values().collect()
    };
    let moment = |power: u32| world.sum(counts.iter().map(|&count| u64::from(count).pow(power)).sum()) as f64;
    moment(2) / moment(1).max(1.0)
}
