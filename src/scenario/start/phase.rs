//! The even starts: which one belongs to a density, and making it.

use super::crystal::Crystal;
use super::{Room, lattice, limits, scatter, scatter_shrunk, sites};
use crate::Result;
use crate::physics::{Ball, Domain};
use crate::scenario::growth::{self, Goal};
use crate::scenario::obstacles::Site;
use crate::scenario::prepare::Setup;
use crate::scenario::{Start, fit, refuse, rounded};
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
        /// How far the melting point rises with the spread of the radii.
        const MELTING_SLOPE: f64 = 0.6;
        let (limits, balls) = (limits(domain.dim), Share(setup.world, balls));
        let (packing, spread) = Room::among(setup.site.as_ref(), domain, |room| scatter::fullest_class(room, &balls));
        match packing {
            _ if packing <= limits.dilute * 1.001 => Phase::Gas,
            _ if packing <= limits.melts_at_once * 1.001 => Phase::Thin,
            _ if packing < limits.melting + MELTING_SLOPE * spread => Phase::Fluid,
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
    if is_ordered && on_lattice(setup, domain, balls, start == Start::Crystal) {
        setup.scenario.start = Some(start);
        return Ok(true);
    }
    let is_scattered = matches!(start, Start::Random | Start::Sediment) || matches!(phase, Phase::Gas | Phase::Thin);
    if !setup.world.is_alone() && (is_ordered || is_scattered) {
        return Ok(false);
    }
    if matches!(given, Some(Start::Lattice | Start::Crystal)) {
        refuse!(
            "no lattice holds these {} balls in a box of {} without overlaps: lower --density, change --balls or \
             --aspect, or give --start random",
            balls.len(),
            fit::sides(domain)
        );
    }
    setup.scenario.start.get_or_insert(Start::Fluid);
    if is_scattered { at_random(setup, *domain, balls).map(|()| true) } else { as_fluid(setup, *domain, balls) }
}

/// Unless its shape was asked for, the box is shaped for the lattice: a crystal's always, and any other if need be.
fn on_lattice(setup: &mut Setup, domain: &mut Domain, balls: &mut [Ball], is_crystal: bool) -> bool {
    let (scenario, world, seed) = (&setup.scenario, setup.world, setup.scenario.random_seed());
    let is_free = setup.site.is_none() && scenario.lengths.is_none() && scenario.aspect.is_none();
    let (count, diameter) = (Share(world, balls).count() as u64, 2.0 * fit::largest_radius(&Share(world, balls)));
    let is_open = setup.site.is_none() && !domain.has_walls();
    let crystal = (is_crystal && is_open).then(|| Crystal::best(domain, is_free, count, diameter)).flatten();
    let mut filled = crystal.map(|crystal| {
        let flaw = (crystal.excess > 0.005).then(|| {
            format!(
                ". No better one fits, and its pressure is about {:.1}% above a perfect one's",
                100.0 * crystal.excess
            )
        });
        (lattice::fill_crystal(world, &crystal, balls, seed) + &flaw.unwrap_or_default(), crystal.domain)
    });

    let shaped = || is_free.then(|| sites::best_shape(domain, count, diameter)).flatten();
    let may_have_large = !world.is_alone() && lattice::may_have_large(&Share(world, balls));
    for is_shaped in [is_crystal, !is_crystal] {
        let Some(shape) = filled.is_none().then(|| if is_shaped { shaped() } else { Some(*domain) }).flatten() else {
            continue;
        };
        let note = Room::among(setup.site.as_ref(), shape, |room| match world.is_alone() {
            true => lattice::fill(room, balls, seed),
            false => lattice::fill_evenly(world, room, balls, 1.0, seed),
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
    if Room::among(site, domain, |room| scatter::try_place(room, balls, scenario.random_seed())) {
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
    let is_spaced = site.is_none()
        && lattice::fill_evenly(world, &Room::all_of(domain), balls, small, scenario.random_seed()).is_some();
    if !is_spaced && !world.is_alone() {
        return Ok(false);
    }
    let size = if is_spaced { small } else { Room::among(site, domain, |room| scatter_shrunk(scenario, room, balls))? };
    growth::grow(setup, domain, balls, size, Goal::Fluid).map(|_| true)
}

fn check_disorder(setup: &Setup, domain: Domain, balls: &[Ball]) -> Result<()> {
    let balls = Share(setup.world, balls);
    let packing = fit::packing(&domain, &balls) / setup.site.as_ref().map_or(1.0, Site::free_share);
    if domain.dim == 3 && packing > 0.66 && fit::are_equal(&balls) && setup.scenario.growth.rate.is_none() {
        refuse!(
            "equal spheres with no order jam near packing fraction 0.64, short of {}: lower --density, give --start \
             jammed, or give --start lattice in a box that suits it (4 n^3 balls in a periodic cube)",
            rounded(packing)
        );
    }
    Ok(())
}
