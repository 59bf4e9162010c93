//! Makes the balls of a scenario that has no state file, and places them.

mod cloud;
mod lattice;
mod layers;
mod region;
mod scatter;
mod sites;

use super::growth::{self, Goal};
use super::mixture::Mixture;
use super::obstacles::{self, Site};
use super::prepare::{Placed, Setup};
use super::{PerAxis, Scenario, Start, each, fit, laws, memory, refuse, rounded};
use crate::Result;
use crate::physics::{Ball, Domain, Vector};
use crate::state::{Balls, Share};
use crate::world::World;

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
    /// About where equal balls jam.
    jam: f64,
}

fn limits(dim: usize) -> Limits {
    match dim {
        2 => Limits { dilute: 0.3, scatter: 0.5, shrunk: 0.45, jam: 0.85 },
        _ => Limits { dilute: 0.15, scatter: 0.305, shrunk: 0.27, jam: 0.64 },
    }
}

pub(super) fn generate(setup: &mut Setup) -> Result<Placed> {
    let scenario = setup.scenario.clone();
    let mixture = Mixture::of(&scenario);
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
        fit::check_room(&domain, free, &balls)?;
    }
    let mut cloud = 0;
    match scenario.start {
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
        Some(Start::Random | Start::Sediment) => disordered(setup, domain, &mut balls)?,
        Some(Start::Lattice) if on_lattice(setup, &mut domain, &mut balls) => {}
        Some(Start::Lattice) => refuse!(
            "no lattice holds these {} balls in a box of {} without overlaps: lower --density, change --balls or \
             --aspect, or give --start random",
            balls.len(),
            fit::sides(&domain)
        ),
        None => {
            let dense = Room::among(setup.site.as_ref(), domain, |room| is_dense(room, &balls));
            let ordered = dense && on_lattice(setup, &mut domain, &mut balls);
            if !ordered {
                disordered(setup, domain, &mut balls)?;
            }
            setup.scenario.start = Some(if ordered { Start::Lattice } else { Start::Random });
        }
    }
    Ok(Placed { domain, balls, kinds: mixture.into_kinds(), moving: false, cloud })
}

/// This rank's part of what `generate` would give, if that is a plain lattice that fills the box.
pub(super) fn in_place(setup: &mut Setup) -> Result<Option<Placed>> {
    let (scenario, world) = (setup.scenario.clone(), setup.world);
    let is_plain = scenario.input.is_none() && scenario.obstacle.is_empty() && scenario.region.is_none();
    if !is_plain || !matches!(scenario.start, None | Some(Start::Lattice)) {
        return Ok(None);
    }
    let mixture = Mixture::of(&scenario);
    let (mut domain, mut balls) = sized(world, &scenario, &mixture, outline(&scenario)?, 1.0)?;
    fit::check_magnitudes(&domain, &balls)?;
    laws::check(&scenario, domain, &Share(world, &balls))?;
    fit::check_room(&domain, 1.0, &Share(world, &balls))?;
    let wanted = scenario.start.is_some() || is_dense(&Room::all_of(domain), &Share(world, &balls));
    if !(wanted && on_lattice(setup, &mut domain, &mut balls)) {
        return Ok(None);
    }
    setup.scenario.start = Some(Start::Lattice);
    Ok(Some(Placed { domain, balls, kinds: mixture.into_kinds(), moving: false, cloud: 0 }))
}

/// Whether the default start is a lattice.
fn is_dense(room: &Room, balls: &impl Balls) -> bool {
    scatter::crowding(room, balls) > limits(room.domain.dim).dilute * 1.001
}

/// The box, or if that is not given, one of its shape.
fn outline(scenario: &Scenario) -> Result<Domain> {
    let dim = scenario.dim.unwrap_or(3);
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
    let excess = fit::root(fit::packing(&domain, &Share(world, &balls)) / (density * free), dim);

    if scenario.lengths.is_none() {
        if excess == 0.0 && count > 0 {
            refuse!("balls of radius 0 have no packing fraction to size the box by: give --box");
        }
        let scale = if count == 0 { 1.0 } else { excess };
        return Ok((Domain::new(dim, sides.map(|side| side * scale), periodic), balls));
    }
    if scenario.density.is_some() && scenario.stated_count().is_some() {
        if scenario.states_radius() {
            fit::check_agreement(&domain, free, &Share(world, &balls), density)?;
        } else {
            each(&mut balls, |ball| ball.radius /= excess);
        }
    }
    Ok((domain, balls))
}

/// Fills the box as it is, or else one of the same volume that is shaped for the lattice, if no shape was asked for.
fn on_lattice(setup: &mut Setup, domain: &mut Domain, balls: &mut [Ball]) -> bool {
    let (scenario, seed) = (&setup.scenario, setup.scenario.random_seed());
    let world = setup.world;
    let fill = |room: &Room, balls: &mut [Ball]| match world.is_alone() {
        true => lattice::fill(room, balls, seed),
        false => lattice::fill_evenly(world, room, balls, seed),
    };
    let mut note = Room::among(setup.site.as_ref(), *domain, |room| fill(room, balls));
    if note.is_none() && !world.is_alone() && lattice::may_have_large(&Share(world, balls)) {
        return false;
    }
    if note.is_none() && setup.site.is_none() && scenario.lengths.is_none() && scenario.aspect.is_none() {
        let shaped = sites::best_shape(
            domain,
            Share(world, balls).count() as u64,
            2.0 * fit::largest_radius(&Share(world, balls)),
        );
        note = shaped.and_then(|shaped| fill(&Room::all_of(shaped), balls));
        if let Some(shaped) = shaped.filter(|_| note.is_some()) {
            *domain = shaped;
            setup.notes.push(format!("no lattice fits a box with equal sides, so the box is {}", fit::sides(domain)));
        }
    }
    setup.notes.extend(note.clone());
    note.is_some()
}

fn disordered(setup: &mut Setup, domain: Domain, balls: &mut [Ball]) -> Result<()> {
    let (scenario, site) = (&setup.scenario, setup.site.as_ref());
    let packing = fit::packing(&domain, balls) / site.map_or(1.0, Site::free_share);
    if Room::among(site, domain, |room| scatter::try_place(room, balls, scenario.random_seed())) {
        return Ok(());
    }
    if domain.dim == 3 && packing > 0.66 && fit::are_equal(balls) && scenario.growth.rate.is_none() {
        refuse!(
            "equal spheres with no order jam near packing fraction 0.64, short of {}: lower --density, give --start \
             jammed, or give --start lattice in a box that suits it (4 n^3 balls in a periodic cube)",
            rounded(packing)
        );
    }
    let size = Room::among(site, domain, |room| scatter_shrunk(scenario, room, balls))?;
    growth::grow(setup, domain, balls, size, Goal::FullSize)?;
    setup.notes.push("the balls are too dense to place at random, so they were placed small and grown".into());
    Ok(())
}

/// Places the balls at random as if they were smaller, and returns by what factor.
fn scatter_shrunk(scenario: &Scenario, room: &Room, balls: &mut [Ball]) -> Result<f64> {
    let domain = room.domain;
    let packing = fit::packing(&domain, balls) / (room.volume / domain.volume());
    let narrowest = domain.size[fit::shortest_axis(&domain)] / (2.0 * fit::largest_radius(balls));
    let loose = fit::root(limits(domain.dim).shrunk / packing, domain.dim).min(0.95 * narrowest);
    let first = if scenario.start == Some(Start::Jammed) && loose.is_finite() { loose } else { loose.min(0.95) };
    let mut sizes = std::iter::successors(Some(first), |size| Some(0.8 * size)).take(20);
    match sizes.find(|&size| scatter::place(room, balls, size, scenario.random_seed())) {
        Some(size) => Ok(size),
        None => refuse!("found no room for these balls in a box of {}: enlarge it", fit::sides(&domain)),
    }
}
