//! Obstacles: read, put in the box, and asked where there is room for a ball.

mod fixed;
mod free_volume;
mod outline;
mod pose;
mod solid;

pub(super) use fixed::take_fixed;

use super::fit;
use crate::digits::rounded;
use crate::error::refuse;
use crate::formats::mesh::{Drawing, MAX_TRIANGLES};
use crate::physics::triangle::{self, Path, Triangle};
use crate::physics::vector::{add, scale, square, sub};
use crate::physics::{Ball, Domain, Dynamics, Obstacles, Surfaces, Vector};
use crate::scenario::Scenario;
use crate::state::Balls;
use crate::{Result, formats};
use rayon::prelude::*;
use solid::Matter;

/// The largest coordinate over a radius. The rounding of a normal lets a ball sink by 1e-16 of the square of this.
const MAX_SPAN: f64 = 1e6;
/// A state file's ball may be this share of its radius into a mesh, which covers single precision.
const OVERLAP: f64 = 1e-3;

/// The meshes as their files have them, in the scenario's order.
pub(super) fn read(scenario: &Scenario, notes: &mut Vec<String>) -> Result<Vec<Drawing>> {
    scenario.obstacle.iter().map(|obstacle| formats::mesh::read_drawing(&obstacle.file, notes)).collect()
}

/// The obstacles of a scenario in one box.
pub(super) struct Site {
    matter: Matter,
    /// Elastic, until the laws are imposed.
    pub obstacles: Obstacles,
    pub notes: Vec<String>,
}

impl Site {
    /// `None` if there are no meshes. `like` is the same obstacles fitted to a box of this shape, if that has been done.
    pub fn new(scenario: &Scenario, meshes: &[Drawing], domain: Domain, like: Option<&Site>) -> Result<Option<Site>> {
        if meshes.is_empty() {
            return Ok(None);
        }
        let (mut matter, mut notes, mut triangles, mut ends) = (Matter::new(domain), vec![], vec![], vec![]);
        for (index, mesh) in meshes.iter().enumerate() {
            triangles.extend(place(scenario, index, mesh, &mut matter, &mut notes)?);
            if triangles.len() > MAX_TRIANGLES {
                refuse!("the obstacles have over {MAX_TRIANGLES} triangles: give fewer or coarser meshes");
            }
            ends.push(triangles.len() as u32);
        }
        let (inside, bounds) = (scenario.obstacle.iter().map(|given| given.inside).collect(), pose::bounds(&triangles));
        let mut surfaces = Surfaces { triangles, ends, inside, bounds, ..Surfaces::default() };
        (surfaces.free_volume, surfaces.areas) = match like {
            Some(like) => {
                let stretch = libm::pow(domain.size[0] / like.matter.domain.size[0], domain.dim as f64 - 1.0);
                let areas = like.obstacles.surfaces.areas.iter().map(|area| area * stretch);
                (like.free_share() * domain.volume(), areas.collect())
            }
            None => (matter.free_volume(), surfaces.each().map(|own| matter.area(own, meshes.len())).collect()),
        };
        if surfaces.free_volume <= 0.0 {
            refuse!(
                "the obstacles, which run {}, leave no room in a box of {}: change their `scale` or `translation`. The \
                 key `inside`, or --inside, puts the balls inside a mesh",
                pose::extent(&bounds, domain.dim),
                fit::sides(&domain)
            );
        }
        for index in (0..meshes.len()).filter(|&index| surfaces.areas[index] == 0.0) {
            notes.push(format!("no ball can reach obstacle {index}: change its `scale` or `translation`"));
        }
        if domain.dim == 2 {
            surfaces.triangles.iter_mut().for_each(stand_upright);
        }
        let mut obstacles = Obstacles { surfaces: surfaces.into(), restitution: vec![1.0; meshes.len()], search: None };
        obstacles.index();
        Ok(Some(Site { matter, obstacles, notes }))
    }

    /// That of a run under way, if it has obstacles.
    pub fn of(dynamics: &Dynamics) -> Option<Site> {
        let (obstacles, mut matter) = (dynamics.obstacles.clone()?, Matter::new(dynamics.domain));
        for (triangles, &inside) in obstacles.surfaces.each().zip(&obstacles.surfaces.inside) {
            let laid = |&[a, b, c]: &Triangle| [a, b, if dynamics.domain.dim == 2 { b } else { c }];
            matter.add(&triangles.iter().map(laid).collect::<Vec<_>>(), inside);
        }
        Some(Site { matter, obstacles, notes: Vec::new() })
    }

    /// Of the box's volume.
    pub fn free_share(&self) -> f64 {
        self.obstacles.surfaces.free_volume / self.matter.domain.volume()
    }

    pub fn allows(&self, x: Vector, radius: f64) -> bool {
        let is_pinned = || self.find_fixed(x, radius, |_, _, distance| distance <= radius).is_some();
        self.clears_meshes(x, radius) && (self.obstacles.surfaces.balls.is_empty() || !is_pinned())
    }

    /// Whether a ball is clear of every triangle, and on the right side of them.
    fn clears_meshes(&self, x: Vector, radius: f64) -> bool {
        let (surfaces, mut clear) = (&*self.obstacles.surfaces, true);
        let search = self.obstacles.search.as_deref().unwrap_or(surfaces);
        self.matter.domain.each_image(&surfaces.bounds, &[sub(x, [radius; 3]), add(x, [radius; 3])], |shift| {
            let ball = Path { x: sub(x, shift), v: [0.0; 3], acceleration: [0.0; 3], radius, growth: 0.0 };
            search.along(&ball, 0.0, 0.0, &mut |_, corners| {
                clear &= triangle::distance(corners, ball.x) > radius;
                if clear { 0.0 } else { -1.0 }
            });
        });
        clear && self.matter.is_free(x)
    }

    pub fn check_radii(&self, balls: &[Ball]) -> Result<()> {
        check_radius(&self.matter.domain, Some(&self.obstacles), balls.range(|ball| ball.radius).0)
    }

    /// Refuses the balls of a state file if any is in the way.
    pub fn check_clear(&self, balls: &[Ball]) -> Result<()> {
        let blocked = |ball: &&Ball| !self.allows(ball.x, (1.0 - OVERLAP) * ball.radius);
        match balls.par_iter().find_first(blocked) {
            Some(first) => refuse!(
                "{} of its balls, the first being ball {}, overlap an obstacle or are in its solid. The obstacles run \
                 {}: place them as they were when the state was made, or leave out the state file to place new balls",
                balls.par_iter().filter(blocked).count(),
                first.id,
                pose::extent(&self.obstacles.surfaces.bounds, self.matter.domain.dim)
            ),
            None => Ok(()),
        }
    }
}

/// Refuses a ball so small that rounding could let it through.
pub(super) fn check_radius(domain: &Domain, obstacles: Option<&Obstacles>, radius: f64) -> Result<()> {
    let meshes = obstacles.filter(|all| !all.surfaces.triangles.is_empty());
    let corners = meshes.into_iter().flat_map(|all| all.surfaces.bounds.iter().chain([&domain.size]));
    let needed = corners.flat_map(|x| &x[..domain.dim]).fold(0.0, |most, x| x.abs().max(most)) / MAX_SPAN;
    if radius < needed {
        refuse!(
            "a ball of radius {} could slip between an obstacle's triangles: give a radius of {} or more, or a smaller \
             box and mesh",
            rounded(radius),
            rounded(1.001 * needed)
        );
    }
    Ok(())
}

/// Gives the triangles of one obstacle, and adds what they enclose to `matter`.
fn place(
    scenario: &Scenario,
    index: usize,
    drawing: &Drawing,
    matter: &mut Matter,
    notes: &mut Vec<String>,
) -> Result<Vec<Triangle>> {
    let (obstacle, domain, mut own) = (&scenario.obstacle[index], matter.domain, Vec::new());
    obstacle.check_dimensions(&format!("obstacle.{index}"), domain.dim)?;
    let name = format!("obstacle {index} ({})", obstacle.file.file_name().unwrap_or_default().display());
    let fixed = scenario.lengths.is_some() || scenario.input_places_balls();
    // Version 1 knew no lines.
    let lines = if scenario.is_version_one() && !drawing.mesh.triangles.is_empty() { &[] } else { &drawing.lines[..] };
    let triangles = obstacle.pose(&drawing.mesh, lines, &domain, fixed, &mut own).map_err(|error| error.at(&name))?;
    let (encloses, gaps) = matter.add(&triangles, obstacle.inside);
    let open = format!("it has {gaps} {}", if domain.dim == 2 { "loose ends" } else { "open edges" });
    if obstacle.inside && !encloses {
        refuse!(
            "{name}: {open}, and so no inside to fill: close the mesh, or give it as a plain obstacle and start the \
             balls in a [region]"
        );
    }
    own.extend((gaps > 0).then(|| format!("{open}; what is open is a sheet, with balls on both sides")));
    notes.extend(own.into_iter().map(|note| format!("{name}: {note}")));
    Ok(triangles)
}

/// Makes a line of an outline into a triangle above it, which a tree can fit a flat box to.
fn stand_upright([a, b, apex]: &mut Triangle) {
    *apex = scale(add(*a, *b), 0.5);
    apex[2] = 0.25 * square(sub(*b, *a)).sqrt();
}
