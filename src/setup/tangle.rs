//! Places for balls that are bonded, or whose cores are not their radii: random walks, and pushing them apart.
//!
//! It runs on one thread in one order, and so gives the same bits everywhere.

use super::context::Setup;
use super::fit;
use crate::Result;
use crate::digits::rounded;
use crate::error::refuse;
use crate::physics::vector::{add_scaled, by_axis, dot, square, sub};
use crate::physics::{Ball, Domain, Interactions, Random, Stream, Vector};
use crate::space::pairs::{Pairs, Reach};
use rustc_hash::FxHashMap;

/// A pair is put this share of a contact distance inside its limits, so that the last fault ends after finitely many moves.
const CLEARANCE: f64 = 0.01;
/// The sweeps over one list of near pairs, and the lists in a row that may fail to leave fewer faults.
const SWEEPS: usize = 20;
const PATIENCE: usize = 40;

/// Whether balls that do not overlap can still be where these interactions forbid.
pub(super) fn is_stricter(all: &Interactions) -> bool {
    all.potentials.iter().any(|potential| potential.is_bond || potential.core() > 1.0)
}

/// Two rows, and the least and the most distance between their balls.
#[derive(Clone, Copy)]
pub(super) struct Limit {
    pub rows: [usize; 2],
    pub least: f64,
    pub most: f64,
}

impl Limit {
    pub fn distance(&self, domain: &Domain, balls: &[Ball]) -> f64 {
        square(separation(domain, balls, self.rows)).sqrt()
    }

    /// How far the pair is outside its limits, or less than 0.
    pub fn excess(&self, domain: &Domain, balls: &[Ball]) -> f64 {
        let distance = self.distance(domain, balls);
        (self.least - distance).max(distance - self.most)
    }
}

fn separation(domain: &Domain, balls: &[Ball], [a, b]: [usize; 2]) -> Vector {
    domain.nearest_separation(balls[a].x, balls[b].x)
}

fn bonded_rows(all: &Interactions, balls: &[Ball]) -> Vec<[usize; 2]> {
    let listed = balls.iter().take_while(|_| !all.bonds.is_empty());
    let rows: FxHashMap<_, _> = listed.enumerate().map(|(row, ball)| (ball.id, row)).collect();
    all.bonds.pairs().map(|(ids, _)| ids.map(|id| rows[&id])).collect()
}

fn limit(all: &Interactions, balls: &[Ball], rows: [usize; 2]) -> Limit {
    let [a, b] = rows.map(|row| &balls[row]);
    let (potential, radii) = (all.between(a, b), a.radius + b.radius);
    let most = if potential.is_bond { potential.range() * radii } else { f64::INFINITY };
    Limit { rows, least: potential.core() * radii, most }
}

/// Of every bond, and of every other pair that is near its core.
pub(super) fn limits(all: &Interactions, domain: &Domain, balls: &[Ball]) -> Vec<Limit> {
    scaled_limits(all, domain, balls, 1.0)
}

fn scaled_limits(all: &Interactions, domain: &Domain, balls: &[Ball], scale: f64) -> Vec<Limit> {
    let cores = all.potentials.iter().filter(|potential| !potential.is_bond).map(|potential| potential.core());
    let near = Pairs::new(domain, balls.len(), |row| (balls[row].x, balls[row].radius))
        .within(Reach::contacts(1.25 * scale * cores.fold(0.0, f64::max)));
    let free = near.iter().map(|pair| limit(all, balls, [pair.a, pair.b]));
    let bonded = bonded_rows(all, balls).into_iter().map(|rows| limit(all, balls, rows));
    let limits = free.filter(|limit| limit.most.is_infinite() && limit.least > 0.0).chain(bonded);
    limits.map(|limit| Limit { least: scale * limit.least, most: scale * limit.most, ..limit }).collect()
}

/// Moves a ball to `x`, or as near as the walls allow, unless an obstacle is in the way. Says whether it did.
fn try_move(setup: &Setup, domain: &Domain, ball: &mut Ball, x: Vector) -> bool {
    let mut moved = Ball { x, ..*ball };
    fit::move_inside(domain, &mut moved);
    domain.wrap(&mut moved.x, &mut moved.images);
    let is_allowed = setup.site.as_ref().is_none_or(|site| site.allows(moved.x, ball.radius));
    *ball = if is_allowed { moved } else { *ball };
    is_allowed
}

/// The rows of each molecule, each with the row that it is reached from.
fn molecules(all: &Interactions, balls: &[Ball]) -> Vec<Vec<(usize, Option<usize>)>> {
    let (mut neighbours, mut is_seen) = (vec![Vec::new(); balls.len()], vec![false; balls.len()]);
    for [a, b] in bonded_rows(all, balls) {
        neighbours[a].push(b);
        neighbours[b].push(a);
    }
    let molecule = |first: usize| {
        let mut is_new = |row: &usize| !std::mem::replace(&mut is_seen[*row], true);
        let (mut rows, mut done) = (vec![(Some(first).filter(&mut is_new)?, None)], 0);
        while let Some(&(row, _)) = rows.get(done) {
            rows.extend(neighbours[row].iter().copied().filter(&mut is_new).map(|next| (next, Some(row))));
            done += 1;
        }
        Some(rows)
    };
    (0..balls.len()).filter_map(molecule).collect()
}

/// Lays each molecule out as a random walk that does not turn straight back.
///
/// In the plane no push could undo a crossing. There each walk keeps ahead, and begins so small that it fits a cell of its
/// own. All then swell together, and crumple as they do.
pub(super) fn walk(setup: &mut Setup, all: &Interactions, domain: &Domain, balls: &mut [Ball]) -> Result<()> {
    const TRIES: usize = 100_000;
    const SWELLING: f64 = 1.03;
    let (molecules, is_flat, seed) = (molecules(all, balls), domain.dim == 2, setup.scenario.seed());
    let columns = (molecules.len() as f64 * domain.size[0] / domain.size[1]).sqrt().ceil() as usize;
    let cell = [domain.size[0] / columns as f64, domain.size[1] / molecules.len().div_ceil(columns) as f64];
    let bond = |balls: &[Ball], rows: [usize; 2]| 0.5 * (limit(all, balls, rows).least + limit(all, balls, rows).most);
    let length =
        |rows: &Vec<(usize, Option<usize>)>| rows.iter().filter_map(|it| Some(bond(balls, [it.0, it.1?]))).sum();
    let fitting = 0.45 * cell[0].min(cell[1]) / molecules.iter().map(length).fold(0.0, f64::max);
    let (first_scale, mut headings) = (if is_flat { fitting.min(1.0) } else { 1.0 }, vec![[0.0; 3]; balls.len()]);
    for (index, rows) in molecules.iter().enumerate() {
        let (place, ahead) =
            ([index % columns, index / columns], Random::new(seed, Stream::Chain, index as u32, 1).direction(2));
        for &(row, parent) in rows {
            let mut random = Random::new(seed, Stream::Chain, balls[row].id, 0);
            let is_found = (0..TRIES).any(|attempt| {
                let x = match parent {
                    None if is_flat && attempt == 0 => {
                        by_axis(|d| if d < 2 { (place[d] as f64 + 0.5) * cell[d] } else { 0.0 })
                    }
                    None => by_axis(|d| if d < domain.dim { random.uniform() * domain.size[d] } else { 0.0 }),
                    Some(parent) => {
                        headings[row] = random.direction(domain.dim);
                        let (before, least) = if is_flat { (ahead, 0.3) } else { (headings[parent], -0.3) };
                        if dot(headings[row], before) < least && attempt < 100 {
                            return false;
                        }
                        add_scaled(balls[parent].x, headings[row], first_scale * bond(balls, [row, parent]))
                    }
                };
                let is_inside = |d: usize| (balls[row].radius..=domain.size[d] - balls[row].radius).contains(&x[d]);
                let is_inside = attempt >= 100 || (0..3).all(|d| !domain.is_walled(d) || is_inside(d));
                balls[row].images = parent.map_or([0; 3], |parent| balls[parent].images);
                is_inside && try_move(setup, domain, &mut balls[row], x)
            });
            if !is_found {
                refuse!("the obstacles leave no room for ball {}: give a smaller «radius»", balls[row].id);
            }
        }
    }
    for scale in std::iter::successors(Some(first_scale), |scale| Some(scale * SWELLING)).take_while(|&it| it < 1.0) {
        (setup.progress)("swelling the molecules", 1.0 - libm::log(scale) / libm::log(first_scale))?;
        let diameter = scale * fit::mean_diameter(&*balls);
        for _ in 0..10 * PATIENCE {
            let limits = scaled_limits(all, domain, balls, scale);
            sweep(setup, domain, balls, &limits, CLEARANCE * diameter);
            // Beads that are pressed far into each other could pass.
            if limits.iter().all(|limit| limit.excess(domain, balls) < 0.03 * diameter) {
                break;
            }
        }
    }
    Ok(())
}

/// Moves the balls of each pair that is outside its limits to within them, again and again. No move goes more than
/// `clearance` further than it must.
pub(super) fn settle(
    setup: &mut Setup,
    all: &Interactions,
    domain: &Domain,
    balls: &mut [Ball],
    clearance: f64,
) -> Result<()> {
    let (mut first, mut fewest, mut idle) = (None, usize::MAX, 0);
    loop {
        let limits = limits(all, domain, balls);
        let faults = limits.iter().filter(|limit| limit.excess(domain, balls) > all.slack / 64.0).count();
        if faults == 0 {
            return Ok(());
        }
        (fewest, idle) = if faults < fewest { (faults - faults / 100, 0) } else { (fewest, idle + 1) };
        if idle > PATIENCE {
            refuse!(
                "found no places that keep every core and bond, at packing fraction {} in a box of {}: lower «density», give \
                 bonds more play, or start from a state file",
                rounded(fit::packing(domain, balls)),
                fit::sides(domain)
            );
        }
        let done = 1.0 - libm::log(fewest as f64 + 1.0) / libm::log(*first.get_or_insert(faults) as f64 + 1.0);
        (setup.progress)("parting the balls", done)?;
        sweep(setup, domain, balls, &limits, clearance);
    }
}

fn sweep(setup: &Setup, domain: &Domain, balls: &mut [Ball], limits: &[Limit], clearance: f64) {
    for sweep in 0..SWEEPS {
        limits.iter().for_each(|limit| mend(setup, domain, balls, limit, (clearance, sweep as u32)));
    }
}

fn mend(setup: &Setup, domain: &Domain, balls: &mut [Ball], limit: &Limit, (clearance, sweep): (f64, u32)) {
    let (Limit { rows: [a, b], least, most }, mut line) = (*limit, separation(domain, balls, limit.rows));
    let (squared, room) = (square(line), (CLEARANCE * (balls[a].radius + balls[b].radius)).min(clearance));
    if (least * least..=most * most).contains(&squared) {
        return;
    }
    let (distance, room) = (squared.sqrt(), room.min(0.25 * (most - least)));
    line = match distance > 0.0 {
        true => line.map(|part| part / distance),
        false => Random::new(setup.scenario.seed(), Stream::Chain, balls[a].id, 1 + sweep).direction(domain.dim),
    };
    let change = line.map(|part| 0.5 * part * (distance.clamp(least + room, most - room) - distance));
    for (row, x) in [(a, add_scaled(balls[a].x, change, 1.0)), (b, sub(balls[b].x, change))] {
        try_move(setup, domain, &mut balls[row], x);
    }
}
