//! Makes the balls of a scenario that has no state file, or only a list of sizes, and places them.

mod cloud;
mod crystal;
mod lattice;
mod layers;
mod phase;
mod region;
mod scatter;
mod sites;

use super::context::{Placed, Setup};
use super::mixture::Mixture;
use super::obstacles::{self, Site};
use super::{each, fit, growth, interactions, laws, memory, tangle};
use crate::Result;
use crate::error::refuse;
use crate::physics::{Ball, Domain, Vector};
use crate::ranks::World;
use crate::scenario::{PerAxis, Scenario, Start};
use crate::state::Share;

/// Where balls may go.
#[derive(Clone, Copy)]
struct Room<'a> {
    domain: Domain,
    /// Whether a ball with this centre and radius is allowed, if not all of the domain is.
    allows: Option<&'a (dyn Fn(Vector, f64) -> bool + Sync)>,
    /// Of the allowed part.
    volume: f64,
}

impl Room<'_> {
    fn all_of(domain: Domain) -> Room<'static> {
        Room { domain, allows: None, volume: domain.volume() }
    }

    /// Runs `task` on the room that any obstacles leave of the domain.
    fn among<T>(site: Option<&Site>, domain: Domain, task: impl FnOnce(&Room) -> T) -> T {
        let Some(site) = site else { return task(&Room::all_of(domain)) };
        let allows = |x: Vector, radius: f64| site.allows(x, radius);
        task(&Room { domain, allows: Some(&allows), volume: site.free_share() * domain.volume() })
    }

    fn allows(&self, x: Vector, radius: f64) -> bool {
        self.allows.is_none_or(|allows| allows(x, radius))
    }
}

/// Packing fractions at which the way to place balls changes.
struct Limits {
    /// Up to here random placement takes few tries a ball, and is the default.
    dilute: f64,
    /// Up to here it is still quicker than growth. It saturates at 0.38, or 0.55 for disks.
    scatter: f64,
    /// Where growth starts.
    shrunk: f64,
    /// Up to here a lattice melts within a few collisions.
    melts_at_once: f64,
    /// The top of coexistence. For disks it is that of the hexatic phase.
    melting: f64,
    /// About where equal balls jam.
    jam: f64,
}

fn limits(dim: usize) -> Limits {
    match dim {
        2 => Limits { dilute: 0.3, scatter: 0.5, shrunk: 0.45, melts_at_once: 0.5, melting: 0.72, jam: 0.85 },
        _ => Limits { dilute: 0.15, scatter: 0.305, shrunk: 0.27, melts_at_once: 0.33, melting: 0.544, jam: 0.64 },
    }
}

pub(super) fn generate(setup: &mut Setup) -> Result<Placed> {
    let listed = super::input::sizes::read(setup)?;
    let scenario = setup.scenario.clone();
    let mixture =
        listed.map_or_else(|| Mixture::of(&scenario), |(list, kinds)| Mixture::listed(&scenario, list, kinds));
    let (meshes, outline) = (obstacles::read(&scenario, &mut setup.notes)?, outline(&scenario)?);
    setup.site = Site::new(&scenario, &meshes, outline, None)?;
    let free = setup.site.as_ref().map_or(1.0, Site::free_share);
    let (mut domain, mut balls) = sized(World::ALONE, &scenario, &mixture, outline, free)?;
    fit::check_magnitudes(&domain, &balls)?;
    // Obstacles in a box that was not given are fitted to it, and so follow its size.
    let refit = |setup: &mut Setup, domain: Domain| {
        if scenario.lengths.is_none() {
            setup.site = Site::new(&scenario, &meshes, domain, setup.site.as_ref())?;
        }
        Ok::<(), crate::Error>(())
    };
    refit(setup, domain)?;
    setup.site.iter().try_for_each(|site| site.check_radii(&balls))?;
    laws::check(&scenario, domain, &balls)?;
    if scenario.start != Some(Start::Jammed) {
        fit::check_room(&domain, free, &balls, scenario.sizes_only)?;
    }
    let (mut cloud, kinds) = (0, mixture.into_kinds());
    match scenario.start {
        _ if let Some(all) =
            interactions::of(&scenario, &kinds, &domain, &balls)?.filter(|all| !all.bonds.is_empty()) =>
        {
            tangle::walk(setup, &all, &domain, &mut balls)?;
            setup.scenario.start.get_or_insert(Start::Random);
        }
        _ if let Some(part) = &scenario.region => {
            Room::among(setup.site.as_ref(), domain, |room| region::place(&scenario, part, room, &mut balls))?;
        }
        Some(Start::Jammed) => {
            let size = Room::among(setup.site.as_ref(), domain, |room| scatter_shrunk(&scenario, room, &mut balls))?;
            growth::jam(setup, &mut domain, &mut balls, size, scenario.lengths.is_none())?;
            refit(setup, domain)?;
        }
        Some(Start::Clusters | Start::Blast | Start::Corner | Start::Drift) => {
            cloud = Room::among(setup.site.as_ref(), domain, |room| cloud::place(&scenario, room, &mut balls))?;
        }
        None | Some(Start::Random | Start::Sediment | Start::Lattice | Start::Fluid | Start::Crystal) => {
            phase::place(setup, &mut domain, &mut balls)?;
        }
    }
    if let Some(all) = interactions::of(&scenario, &kinds, &domain, &balls)?.filter(tangle::is_stricter) {
        tangle::settle(setup, &all, &domain, &mut balls, f64::INFINITY)?;
    }
    Ok(Placed { domain, balls, kinds, moving: false, cloud })
}

/// This rank's part of what `generate` would give, if that is a lattice that fills the box, or is grown from one.
pub(super) fn in_place(setup: &mut Setup) -> Result<Option<Placed>> {
    let (scenario, world) = (setup.scenario.clone(), setup.world);
    let is_plain = scenario.input.is_none() && !scenario.states_obstacles() && scenario.region.is_none();
    let is_plain = is_plain && !scenario.has_bonds() && scenario.pair.iter().all(|pair| pair.core() <= 1.0);
    if !is_plain || !matches!(scenario.start, None | Some(Start::Lattice | Start::Fluid | Start::Crystal)) {
        return Ok(None);
    }
    let mixture = Mixture::of(&scenario);
    let (mut domain, mut balls) = sized(world, &scenario, &mixture, outline(&scenario)?, 1.0)?;
    fit::check_magnitudes(&domain, &balls)?;
    laws::check(&scenario, domain, &Share(world, &balls))?;
    fit::check_room(&domain, 1.0, &Share(world, &balls), false)?;
    let is_placed = phase::place(setup, &mut domain, &mut balls)?;
    Ok(is_placed.then(|| Placed { domain, balls, kinds: mixture.into_kinds(), moving: false, cloud: 0 }))
}

/// The box, or if that is not given, one of its shape.
fn outline(scenario: &Scenario) -> Result<Domain> {
    let dim = scenario.dim();
    scenario.check_dimensions(dim)?;
    let periodic = scenario.boundary.as_ref().map_or([true; 3], PerAxis::periodic);
    let sides = scenario.lengths.as_ref().or(scenario.aspect.as_ref()).map_or([1.0; 3], PerAxis::spread);
    Ok(Domain::new(dim, sides, periodic))
}

/// Finds whichever of the count, the radius and the box the other two and the density decide. Obstacles leave the share
/// `free` of the box.
fn sized(
    world: World,
    scenario: &Scenario,
    mixture: &Mixture,
    domain: Domain,
    free: f64,
) -> Result<(Domain, Vec<Ball>)> {
    let Domain { dim, size: sides, periodic } = domain;
    let density = scenario.density.unwrap_or(limits(dim).jam);
    let count = match scenario.stated_count() {
        Some(count) => count,
        None => mixture.count_that_fills(density * free * domain.volume(), dim, domain.ball_volume(1.0))?,
    };
    memory::check(world, scenario, count)?;
    let mut balls = mixture.balls(world, count)?;
    if scenario.stated_count().is_none() && !scenario.is_version_one() {
        return Ok((domain, mixture.fill(world, &domain, density * free, balls)?));
    }
    let excess = fit::root(fit::packing(&domain, &Share(world, &balls)) / (density * free), dim);

    if scenario.lengths.is_none() {
        if excess == 0.0 && count > 0 {
            refuse!("balls of radius 0 have no packing fraction to size the box by: give «box»");
        }
        let scale = if count == 0 { 1.0 } else { excess };
        return Ok((Domain::new(dim, sides.map(|side| side * scale), periodic), balls));
    }
    if scenario.density.is_some() && scenario.stated_count().is_some() {
        if scenario.states_radius() {
            fit::check_agreement(&domain, free, &Share(world, &balls), density, scenario.sizes_only)?;
        } else {
            each(&mut balls, |ball| ball.radius /= excess);
        }
    }
    Ok((domain, balls))
}

/// Places the balls at random as if they were smaller, and returns by what factor.
fn scatter_shrunk(scenario: &Scenario, room: &Room, balls: &mut [Ball]) -> Result<f64> {
    let domain = room.domain;
    let packing = fit::packing(&domain, balls) / (room.volume / domain.volume());
    let narrowest = domain.size[fit::shortest_axis(&domain)] / (2.0 * fit::largest_radius(balls));
    let loose = fit::root(limits(domain.dim).shrunk / packing, domain.dim).min(0.95 * narrowest);
    let first = if scenario.start == Some(Start::Jammed) && loose.is_finite() { loose } else { loose.min(0.95) };
    let mut sizes = std::iter::successors(Some(first), |size| Some(0.8 * size)).take(20);
    match sizes.find(|&size| scatter::place(room, balls, size, scenario.seed())) {
        Some(size) => Ok(size),
        None => refuse!("found no room for these balls in a box of {}: enlarge it", fit::sides(&domain)),
    }
}
