//! Finds places for bodies, each more than the tolerance from the walls and from all others.

use super::kinds;
use crate::bodies::{Body, Bounds, Cage, Grid, Placed, Rotation, Vector};
use crate::physics::{Random, Stream};
use crate::scenario;

/// Random places that are tried for one body.
const TRIES: u32 = 5000;

pub struct Room<'a> {
    cage: &'a Cage,
    grid: Grid,
    placed: Vec<(u32, Placed<'a>)>,
}

/// What keeps a body from a place.
pub enum Obstruction {
    Wall,
    Body(u32),
    Crowd,
}

impl<'a> Room<'a> {
    /// An empty cage, for about these bodies.
    pub fn new(cage: &'a Cage, bodies: &[Body]) -> Room<'a> {
        let grid = Grid::for_cage(cage, bodies.iter().map(|body| cage.solid(body).radius()).collect());
        Room { cage, grid, placed: Vec::with_capacity(bodies.len()) }
    }

    fn outline(&self, body: &Body) -> (Placed<'a>, Bounds) {
        let placed = Placed::at_rest(self.cage.solid(body), body.x, body.orientation);
        let extents =
            |sign: f64| Vector::from(Vector::AXES.map(|axis| placed.extent(axis * sign))) + self.cage.tolerance;
        let bounds = Bounds { low: body.x - extents(-1.0), high: body.x + extents(1.0) };
        (placed, bounds)
    }

    /// Takes a body where it is, unchecked.
    pub fn occupy(&mut self, body: &Body) {
        let (placed, bounds) = self.outline(body);
        self.grid.insert(self.placed.len() as u32, bounds);
        self.placed.push((body.id, placed));
    }

    fn admit(&mut self, body: &Body) -> Result<(), Obstruction> {
        let (placed, bounds) = self.outline(body);
        if placed.clearance(self.cage.size) <= self.cage.tolerance {
            return Err(Obstruction::Wall);
        }
        let mut obstruction = None;
        self.grid.each_overlap(&bounds, |slot| {
            let (id, other) = &self.placed[slot as usize];
            if obstruction.is_none() && !placed.clears(other, self.cage.tolerance) {
                obstruction = Some(Obstruction::Body(*id));
            }
        });
        obstruction.map_or(Ok(()), Err).inspect(|()| self.occupy(body))
    }

    /// Gives the body the table's position and orientation, and where it names none, random ones.
    pub fn scatter(&mut self, body: &mut Body, table: &scenario::Body, seed: u64) -> Result<(), Obstruction> {
        let (solid, mut random) = (self.cage.solid(body), Random::new(seed, Stream::Position, body.id, 0));
        let (given, mut obstruction) = (kinds::orientation(table, solid), Obstruction::Crowd);
        for _ in 0..TRIES {
            body.orientation =
                given.unwrap_or_else(|| Rotation::from_array([(); 4].map(|()| random.normal())).normalize());
            body.x = Vector::ZERO;
            let Bounds { low, high } = self.outline(body).1;
            let share = Vector::from([(); 3].map(|()| random.uniform()));
            body.x = table.position.map_or(share * (self.cage.size - (high - low)) - low, Vector::from);
            match self.admit(body) {
                Ok(()) => return Ok(()),
                Err(met) if table.position.is_some() => obstruction = met,
                Err(_) => {}
            }
        }
        Err(obstruction)
    }

    /// Puts the bodies, unturned unless their tables say otherwise, on the sites of the roomiest lattice that has
    /// enough. Says whether they fit.
    pub fn arrange(&mut self, bodies: &mut [&mut Body], tables: &[scenario::Body], seed: u64) -> bool {
        let mut widest = Vector::ZERO;
        for body in bodies.iter_mut() {
            let solid = self.cage.solid(body);
            body.orientation = kinds::orientation(&tables[body.kind as usize], solid).unwrap_or(solid.frame);
            let Bounds { low, high } = self.outline(body).1;
            widest = widest.max(high - low);
        }
        // Each body that is there already may cover some sites.
        let (mut shape, wanted) = (Vector::ONE, (bodies.len() + 8 * self.placed.len()) as f64);
        while shape.element_product() < wanted {
            shape += Vector::AXES[(self.cage.size / (shape + 1.0) / widest).max_position()];
        }
        let [across, deep] = [shape.x, shape.y].map(|count| count as u32);
        // Shuffled, so that the kinds mix and the vacancies are spread.
        let mut sites: Vec<u32> = (0..shape.element_product() as u32).collect();
        sites.sort_by_cached_key(|&site| Random::new(seed, Stream::Position, site, 1).bits());
        let mut sites = sites.into_iter();
        bodies.iter_mut().all(|body| {
            body.x = Vector::ZERO;
            let Bounds { low, high } = self.outline(body).1;
            sites.any(|site| {
                let index = Vector::from([site % across, site / across % deep, site / across / deep].map(f64::from));
                body.x = (index + 0.5) * self.cage.size / shape - 0.5 * (low + high);
                self.admit(body).is_ok()
            })
        })
    }
}

impl Obstruction {
    pub fn explain(&self, key: &str) -> String {
        match self {
            Obstruction::Wall => format!("the position of {key} is not clear of the walls: move it inward"),
            Obstruction::Body(id) => format!("the position of {key} is not clear of body {id}: move one of them"),
            Obstruction::Crowd => format!("there is no room for {key}: give a larger box, or fewer or smaller bodies"),
        }
    }
}
