//! Puts balls on the sites of a lattice, in space order, with the vacancies spread evenly.

use super::crystal::Crystal;
use super::sites::Sites;
use super::{Room, scatter};
use crate::physics::{Ball, Random, Stream, Vector};
use crate::ranks::World;
use crate::setup::{GRAIN, fit};
use crate::space::pairs::{Pairs, Reach};
use crate::state::{Balls, Share};
use rayon::prelude::*;

/// A ball of over this many times the median radius may be placed apart from the lattice.
const LARGE: f64 = 1.5;

/// Returns a note on the lattice, or `None` if the balls fit none.
pub(super) fn fill(room: &Room, balls: &mut [Ball], seed: u64) -> Option<String> {
    fill_evenly(World::ALONE, room, balls, 1.0, seed).or_else(|| fill_round_large(room, balls, seed))
}

/// Puts every ball on a site, as if it had `size` times its radius. Each rank has its `World::part_of` the balls.
pub(super) fn fill_evenly(world: World, room: &Room, balls: &mut [Ball], size: f64, seed: u64) -> Option<String> {
    fill_except(world, room, balls, &[], size * fit::largest_radius(&Share(world, balls)), seed)
}

pub(super) fn fill_crystal(world: World, crystal: &Crystal, balls: &mut [Ball], seed: u64) -> String {
    occupy(world, (crystal.domain.dim, crystal.count()), |site| crystal.position(site), balls, &[], seed)
}

/// Whether `fill` might succeed where `fill_evenly` has failed.
pub(super) fn may_have_large(balls: &impl Balls) -> bool {
    let (least, most) = balls.range(|ball| ball.radius);
    most > LARGE * least
}

/// Places the balls that are much larger than most first, and the others on the sites that those leave free.
fn fill_round_large(room: &Room, balls: &mut [Ball], seed: u64) -> Option<String> {
    let mut sample: Vec<f64> = balls.iter().take(1001).map(|ball| ball.radius).collect();
    sample.sort_by(f64::total_cmp);
    let limit = LARGE * sample.get(sample.len().saturating_sub(1) / 2)?;
    let indices: Vec<usize> = (0..balls.len()).filter(|&index| balls[index].radius > limit).collect();
    let mut large: Vec<Ball> = indices.iter().map(|&index| balls[index]).collect();
    if large.is_empty() || !(scatter::try_place(room, &mut large, seed) || fill(room, &mut large, seed).is_some()) {
        return None;
    }
    indices.iter().zip(&large).for_each(|(&index, ball)| balls[index].x = ball.x);

    let pairs = Pairs::new(&room.domain, large.len(), |index| (large[index].x, large[index].radius));
    let allows =
        |x: Vector, radius: f64| room.allows(x, radius) && !pairs.any_around(x, radius, Reach::contacts(1.0 + 1e-9));
    let volume = room.volume - fit::packing(&room.domain, &large) * room.domain.volume();
    let radius = balls.range(|ball| if ball.radius > limit { 0.0 } else { ball.radius }).1;
    let note =
        fill_except(World::ALONE, &Room { allows: Some(&allows), volume, ..*room }, balls, &indices, radius, seed)?;
    Some(format!("{note}, round {} larger balls", large.len()))
}

/// Places all but the balls at the sorted indices `placed`. None of them is larger than `radius`.
fn fill_except(
    world: World,
    room: &Room,
    balls: &mut [Ball],
    placed: &[usize],
    radius: f64,
    seed: u64,
) -> Option<String> {
    let count = world.sum((balls.len() - placed.len()) as u64);
    let (sites, allowed) = enough_sites(room, count, radius)?;
    let total = allowed.as_ref().map_or(sites.count(), |allowed| allowed.len() as u64);
    let position = |site: u64| sites.position(allowed.as_ref().map_or(site, |allowed| allowed[site as usize]));
    Some(occupy(world, (room.domain.dim, total), position, balls, placed, seed))
}

fn occupy(
    world: World,
    (dim, total): (usize, u64),
    position: impl Fn(u64) -> Vector + Sync,
    balls: &mut [Ball],
    placed: &[usize],
    seed: u64,
) -> String {
    let count = world.sum((balls.len() - placed.len()) as u64);
    let first = world.part_of(count).start;
    balls.par_iter_mut().enumerate().with_min_len(GRAIN).for_each(|(index, ball)| {
        if let Err(before) = placed.binary_search(&index) {
            ball.x = position(occupied_site(first + (index - before) as u64, count, total - count, seed));
        }
    });
    let kind = if dim == 2 { "a hexagonal" } else { "an FCC" };
    format!("the balls start on {kind} lattice of {total} sites, with {} vacancies", total - count)
}

/// A lattice with at least `count` allowed sites, and those sites, unless all are.
fn enough_sites(room: &Room, count: u64, radius: f64) -> Option<(Sites, Option<Vec<u64>>)> {
    // Far more sites than balls would mean that nearly none is allowed.
    let (mut wanted, most) = ((count as f64 * (room.domain.volume() / room.volume)) as u64, 50 * count + 1000);
    while wanted <= most && room.volume > 0.0 {
        let sites = Sites::best(&room.domain, wanted.max(count), 2.0 * radius)?;
        let Some(allows) = room.allows else { return Some((sites, None)) };
        let allowed: Vec<u64> =
            (0..sites.count()).into_par_iter().filter(|&site| allows(sites.position(site), radius)).collect();
        if allowed.len() as u64 >= count {
            return Some((sites, Some(allowed)));
        }
        let shortfall = (count as f64 / allowed.len() as f64).min(1.2);
        wanted = (sites.count() as f64 * (0.5 + 0.5 * shortfall)) as u64 + 1;
    }
    None
}

/// The site of the ball of this rank. The sites are cut into one run for each vacancy, which lies at random within its
/// run: at a fixed stride vacancies would line up in channels.
fn occupied_site(rank: u64, balls: u64, vacancies: u64, seed: u64) -> u64 {
    if vacancies == 0 {
        return rank;
    }
    let (balls, vacancies) = (u128::from(balls), u128::from(vacancies));
    let run = ((u128::from(rank) + 1) * vacancies - 1) / balls;
    let [first, end] = [run, run + 1].map(|run| (run * balls / vacancies) as u64);
    let gap = first + Random::new(seed, Stream::Position, run as u32, 3).bits() % (end - first + 1);
    rank + run as u64 + u64::from(rank >= gap)
}
