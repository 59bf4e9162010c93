//! Obstacles: read, put in the box, and asked where there is room for a ball.

mod keys;
mod outline;
mod pose;
mod solid;
mod survey;

pub use keys::{Obstacle, Region};

use super::{Scenario, fit, refuse, rounded};
use crate::physics::triangle::{self, Path, Triangle};
use crate::physics::vector::{add, scale, square, sub};
use crate::physics::{Ball, Domain, Obstacles, Surfaces, Vector};
use crate::space::mesh::Mesh;
use crate::state::Balls;
use crate::{Error, Result, formats};
use rayon::prelude::*;
use solid::Solid;
use std::sync::Arc;

/// The largest coordinate over a radius. The rounding of a normal lets a ball sink by 1e-16 of the square of this.
const MAX_SPAN: f64 = 1e6;
/// A state file's ball may be this share of its radius into a mesh, which covers single precision.
const OVERLAP: f64 = 1e-3;

/// The meshes as their files have them, in the scenario's order.
pub(super) fn read(scenario: &Scenario, notes: &mut Vec<String>) -> Result<Vec<Mesh>> {
    scenario.obstacle.iter().map(|obstacle| formats::mesh::read(&obstacle.file, notes)).collect()
}

/// The obstacles of a scenario in one box.
pub(super) struct Site {
    domain: Domain,
    /// What balls stay out of, and what they stay in.
    solids: Vec<Solid>,
    containers: Vec<Solid>,
    /// Elastic, whatever the scenario says.
    pub obstacles: Obstacles,
    pub notes: Vec<String>,
}

impl Site {
    /// `None` if there are no meshes.
    pub fn new(scenario: &Scenario, meshes: &[Mesh], domain: Domain) -> Result<Option<Site>> {
        if meshes.is_empty() {
            return Ok(None);
        }
        let blank =
            Surfaces { triangles: vec![], ends: vec![], bounds: [[0.0; 3]; 2], areas: vec![], free_volume: 0.0 };
        let obstacles = Obstacles { surfaces: Arc::new(blank), restitution: vec![1.0; meshes.len()], search: None };
        let mut site = Site { domain, solids: Vec::new(), containers: Vec::new(), obstacles, notes: Vec::new() };
        let (mut triangles, mut ends) = (Vec::new(), Vec::new());
        for (index, mesh) in meshes.iter().enumerate() {
            triangles.extend(site.add(scenario, index, mesh)?);
            if triangles.len() > pose::MAX_TRIANGLES {
                refuse!("the obstacles have over {} triangles: give fewer or coarser meshes", pose::MAX_TRIANGLES);
            }
            ends.push(triangles.len() as u32);
        }
        let (free_volume, bounds) = (site.find_free_volume(), pose::bounds(&triangles));
        if free_volume <= 0.0 {
            refuse!(
                "the obstacles, which run {}, leave no room in a box of {}: change their `scale` or `translation`. The \
                 key `inside`, or --inside, puts the balls inside a mesh",
                pose::extent(&bounds, domain.dim),
                fit::sides(&domain)
            );
        }
        let area = |(start, &end): (&u32, &u32)| site.find_area(&triangles[*start as usize..end as usize], ends.len());
        let areas: Vec<f64> = [0].iter().chain(&ends).zip(&ends).map(area).collect();
        for index in (0..areas.len()).filter(|&index| areas[index] == 0.0) {
            site.notes.push(format!("no ball can reach obstacle {index}: change its `scale` or `translation`"));
        }
        if domain.dim == 2 {
            triangles.iter_mut().for_each(stand_upright);
        }
        site.obstacles.surfaces = Arc::new(Surfaces { triangles, ends, bounds, areas, free_volume });
        site.obstacles.index();
        Ok(Some(site))
    }

    /// The obstacles of a run that is under way. `inside` says which of them hold the balls.
    pub fn during(dynamics: &crate::physics::Dynamics, inside: &[bool]) -> Option<Site> {
        let (obstacles, domain) = (dynamics.obstacles.clone()?, dynamics.domain);
        let (surfaces, notes) = (obstacles.surfaces.clone(), Vec::new());
        let mut site = Site { domain, solids: Vec::new(), containers: Vec::new(), obstacles, notes };
        for ((&start, &end), &inside) in [0].iter().chain(&surfaces.ends).zip(&surfaces.ends).zip(inside) {
            let (solid, _) = Solid::of(&surfaces.triangles[start as usize..end as usize], domain.dim);
            if inside { &mut site.containers } else { &mut site.solids }.extend(solid);
        }
        site.obstacles.index();
        Some(site)
    }

    fn add(&mut self, scenario: &Scenario, index: usize, mesh: &Mesh) -> Result<Vec<Triangle>> {
        let (obstacle, dim, mut notes) = (&scenario.obstacle[index], self.domain.dim, Vec::new());
        obstacle.check_dimensions(&format!("obstacle.{index}"), dim)?;
        let name = format!("obstacle {index} ({})", obstacle.file.file_name().unwrap_or_default().display());
        let fixed = scenario.lengths.is_some() || scenario.input.is_some();
        let triangles = obstacle
            .pose(mesh, &self.domain, fixed, &mut notes)
            .map_err(|error| Error::Input(format!("{name}: {error}")))?;
        let (solid, open) = Solid::of(&triangles, dim);
        let open = (open > 0).then(|| format!("it has {open} {}", if dim == 2 { "loose ends" } else { "open edges" }));
        if obstacle.inside && solid.is_none() {
            refuse!(
                "{name}: {}, and so no inside to fill: close the mesh, or give it as a plain obstacle and start the balls \
                 in a [region]",
                open.unwrap_or_default()
            );
        }
        notes.extend(open.map(|open| format!("{open}; what is open is a sheet, with balls on both sides")));
        if obstacle.inside { &mut self.containers } else { &mut self.solids }.extend(solid);
        self.notes.extend(notes.into_iter().map(|note| format!("{name}: {note}")));
        Ok(triangles)
    }

    /// Of the box's volume.
    pub fn free_share(&self) -> f64 {
        self.obstacles.surfaces.free_volume / self.domain.volume()
    }

    fn is_free(&self, x: Vector) -> bool {
        let holds = |solid: &Solid| solid.contains(&self.domain, x);
        (self.containers.is_empty() || self.containers.iter().any(holds)) && !self.solids.iter().any(holds)
    }

    /// Whether a ball is clear of every triangle, and on the right side of them.
    pub fn allows(&self, x: Vector, radius: f64) -> bool {
        let (surfaces, mut clear) = (&*self.obstacles.surfaces, true);
        let search = self.obstacles.search.as_deref().unwrap_or(surfaces);
        self.domain.each_image(&surfaces.bounds, &[sub(x, [radius; 3]), add(x, [radius; 3])], |shift| {
            let ball = Path { x: sub(x, shift), v: [0.0; 3], acceleration: [0.0; 3], radius, growth: 0.0 };
            search.along(&ball, 0.0, 0.0, &mut |_, corners| {
                clear &= triangle::distance(corners, ball.x) > radius;
                if clear { 0.0 } else { -1.0 }
            });
        });
        clear && self.is_free(x)
    }

    /// Refuses balls so small that rounding could let them through.
    pub fn check_radii(&self, balls: &[Ball]) -> Result<()> {
        let bounds = self.obstacles.surfaces.bounds;
        let farthest = [bounds[0], bounds[1], self.domain.size].map(|x| x[..self.domain.dim].to_vec()).concat();
        let needed = farthest.into_iter().map(f64::abs).fold(0.0, f64::max) / MAX_SPAN;
        match balls.range(|ball| ball.radius).0 {
            least if least < needed => refuse!(
                "a ball of radius {} could slip between an obstacle's triangles: give a --radius of {} or more, or a \
                 smaller box and mesh",
                rounded(least),
                rounded(1.001 * needed)
            ),
            _ => Ok(()),
        }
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
                pose::extent(&self.obstacles.surfaces.bounds, self.domain.dim)
            ),
            None => Ok(()),
        }
    }
}

/// Makes a line of an outline into a triangle above it, which a tree can fit a flat box to.
fn stand_upright([a, b, apex]: &mut Triangle) {
    *apex = scale(add(*a, *b), 0.5);
    apex[2] = 0.25 * square(sub(*b, *a)).sqrt();
}
