//! The even starts: which one belongs to a density, and making it.

use super::crystal::Crystal;
use super::{Room, lattice, limits, scatter, scatter_shrunk, sites};
use crate::Result;
use crate::digits::rounded;
use crate::error::refuse;
use crate::physics::{Ball, Domain};
use crate::scenario::Start;
use crate::setup::context::Setup;
use crate::setup::fit;
use crate::setup::growth::{self, Goal};
use crate::setup::obstacles::Site;
use crate::state::{Balls, Share};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Gas,
    /// A fluid in which a lattice melts within a few collisions.
    Thin,
    Fluid,
    Crystal,
}

impl Phase {
    fn of(setup: &Setup, domain: Domain, balls: &[Ball]) -> Phase {
        /// How far the melting point rises with the square of the spread of the radii, and the most that a crystal bears.
        const MELTING_RISE: f64 = 7.0;
        const MOST_SPREAD: f64 = 0.065;
        let (limits, balls) = (limits(domain.dim), Share(setup.world, balls));
        let (packing, spread) = Room::among(setup.site.as_ref(), domain, |room| scatter::fullest_class(room, &balls));
        match packing {
            _ if packing <= limits.dilute * 1.001 => Phase::Gas,
            _ if packing <= limits.melts_at_once * 1.001 => Phase::Thin,
            _ if packing < limits.melting + MELTING_RISE * spread * spread || spread > MOST_SPREAD => Phase::Fluid,
            _ => Phase::Crystal,
        }
    }
}

/// Places the balls as `start` says, or if there is none as their density does, and names that in the scenario. Returns
/// false if they are shared among ranks, and the root must make them all instead.
pub(super) fn place(setup: &mut Setup, domain: &mut Domain, balls: &mut [Ball]) -> Result<bool> {
    let (given, phase) = (setup.scenario.start, Phase::of(setup, *domain, balls));
    let start = given.unwrap_or(if phase == Phase::Crystal { Start::Crystal } else { Start::Fluid });
    let is_ordered = matches!((start, phase), (Start::Lattice | Start::Crystal, _) | (Start::Fluid, Phase::Thin));
    let is_crystal = start == Start::Crystal;
    if is_ordered
        && (on_lattice(setup, domain, balls, 1.0, is_crystal) || is_crystal && grown_on_lattice(setup, domain, balls)?)
    {
        setup.scenario.start = Some(start);
        return Ok(true);
    }
    let is_scattered = matches!(start, Start::Random | Start::Sediment) || matches!(phase, Phase::Gas | Phase::Thin);
    if !setup.world.is_alone() && (is_ordered || is_scattered) {
        return Ok(false);
    }
    if matches!(given, Some(Start::Lattice | Start::Crystal))
        || (is_crystal && is_beyond_disorder(setup, *domain, balls))
    {
        refuse!(
            "no lattice holds these {} balls in a box of {} without overlaps: lower «density», change «balls» or \
             «aspect», or give «start=random»",
            balls.len(),
            fit::sides(domain)
        );
    }
    setup.scenario.start.get_or_insert(Start::Fluid);
    if is_scattered { at_random(setup, *domain, balls).map(|()| true) } else { as_fluid(setup, *domain, balls) }
}

/// The largest of slightly different balls may not fit between sites, although their crystal is stable. So they are put on
/// them a little small, and grown there.
fn grown_on_lattice(setup: &mut Setup, domain: &mut Domain, balls: &mut [Ball]) -> Result<bool> {
    let share = Share(setup.world, balls);
    if fit::are_equal(&share) || lattice::may_have_large(&share) {
        return Ok(false);
    }
    let room = setup.site.as_ref().map_or(1.0, Site::free_share) * domain.volume() / share.count() as f64;
    let most =
        fit::root(fit::close_packing(domain.dim) * room / domain.ball_volume(fit::largest_radius(&share)), domain.dim);
    let mut sizes = [0.99, 0.96, 0.92].into_iter().map(|share| share * most.min(1.0));
    let Some(size) = sizes.find(|&size| on_lattice(setup, domain, balls, size, true)) else { return Ok(false) };
    growth::grow(setup, *domain, balls, size, Goal::FullSize).map(|_| true)
}

/// Places the balls as if they had `size` times their radii.
///
/// Unless its shape was asked for, the box is shaped for the lattice: a crystal's always, and any other if need be.
fn on_lattice(setup: &mut Setup, domain: &mut Domain, balls: &mut [Ball], size: f64, is_crystal: bool) -> bool {
    let (scenario, world, seed) = (&setup.scenario, setup.world, setup.scenario.seed());
    let is_free = setup.site.is_none() && scenario.lengths.is_none() && scenario.aspect.is_none();
    let (count, diameter) =
        (Share(world, balls).count() as u64, 2.0 * size * fit::largest_radius(&Share(world, balls)));
    let is_open = setup.site.is_none() && !domain.has_walls();
    let crystal = (is_crystal && is_open).then(|| Crystal::best(domain, is_free, count, diameter)).flatten();
    if let Some(crystal) =
        crystal.as_ref().filter(|crystal| crystal.excess > 0.005 && fit::are_equal(&Share(world, balls)))
    {
        setup.warnings.push(format!(
            "no perfect crystal of {count} balls fits {} box, so the pressure is high by {:.1}% or more: change --balls{}",
            if is_free { "any" } else { "this" },
            100.0 * crystal.excess,
            if is_free { "" } else { ", or leave out --box and --aspect" }
        ));
    }
    let mut filled = crystal.map(|crystal| (lattice::fill_crystal(world, &crystal, balls, seed), crystal.domain));

    let shaped = || is_free.then(|| sites::best_shape(domain, count, diameter)).flatten();
    let may_have_large = !world.is_alone() && lattice::may_have_large(&Share(world, balls));
    for is_shaped in [is_crystal, !is_crystal] {
        let Some(shape) = filled.is_none().then(|| if is_shaped { shaped() } else { Some(*domain) }).flatten() else {
            continue;
        };
        let note = Room::among(setup.site.as_ref(), shape, |room| match world.is_alone() && size == 1.0 {
            true => lattice::fill(room, balls, seed),
            false => lattice::fill_evenly(world, room, balls, size, seed),
        });
        if note.is_none() && may_have_large {
            return false;
        }
        filled = note.map(|note| (note, shape));
    }
    let Some((note, shape)) = filled else { return false };
    if fit::sides(&shape) != fit::sides(domain) {
        let why = if is_crystal { "to suit the crystal" } else { "no lattice fits a box with equal sides, so" };
        setup.notes.push(format!("{why} the box is {}", fit::sides(&shape)));
    }
    *domain = shape;
    setup.notes.push(note);
    true
}

fn at_random(setup: &mut Setup, domain: Domain, balls: &mut [Ball]) -> Result<()> {
    let (scenario, site) = (&setup.scenario, setup.site.as_ref());
    if Room::among(site, domain, |room| scatter::try_place(room, balls, scenario.seed())) {
        return Ok(());
    }
    check_disorder(setup, domain, balls)?;
    let size = Room::among(site, domain, |room| scatter_shrunk(scenario, room, balls))?;
    growth::grow(setup, domain, balls, size, Goal::FullSize)?;
    setup.notes.push("the balls are too dense to place at random, so they were placed small and grown".into());
    Ok(())
}

/// They start so small that a lattice melts at once, since each rank can make its own part of that.
fn as_fluid(setup: &mut Setup, domain: Domain, balls: &mut [Ball]) -> Result<bool> {
    check_disorder(setup, domain, balls)?;
    let (scenario, site, world) = (&setup.scenario, setup.site.as_ref(), setup.world);
    let small =
        fit::root(limits(domain.dim).dilute / fit::packing(&domain, &Share(world, balls)), domain.dim).min(0.95);
    let is_spaced =
        site.is_none() && lattice::fill_evenly(world, &Room::all_of(domain), balls, small, scenario.seed()).is_some();
    if !is_spaced && !world.is_alone() {
        return Ok(false);
    }
    let size = if is_spaced { small } else { Room::among(site, domain, |room| scatter_shrunk(scenario, room, balls))? };
    growth::grow(setup, domain, balls, size, Goal::Fluid).map(|_| true)
}

fn free_packing(setup: &Setup, domain: Domain, balls: &[Ball]) -> f64 {
    fit::packing(&domain, &Share(setup.world, balls)) / setup.site.as_ref().map_or(1.0, Site::free_share)
}

fn is_beyond_disorder(setup: &Setup, domain: Domain, balls: &[Ball]) -> bool {
    let is_dense = domain.dim == 3 && free_packing(setup, domain, balls) > 0.66;
    is_dense && fit::are_equal(&Share(setup.world, balls)) && setup.scenario.growth.rate.is_none()
}

fn check_disorder(setup: &Setup, domain: Domain, balls: &[Ball]) -> Result<()> {
    if is_beyond_disorder(setup, domain, balls) {
        refuse!(
            "equal spheres with no order jam near packing fraction 0.64, short of {}: lower «density», give «start» \
             jammed, or give «start=lattice» in a box that suits it (4 n^3 balls in a periodic cube)",
            rounded(free_packing(setup, domain, balls))
        );
    }
    Ok(())
}
