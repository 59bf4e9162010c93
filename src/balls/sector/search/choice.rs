//! Which search suits a state, and how thick a skin: a model of what each costs, and of what a run's counts say.
//!
//! Costs are in nanoseconds on one machine, for each ball in a physical event. Only their ratios matter.

use super::lists::{MOST_SLOTS, Skin};
use crate::balls::sector::Load;
use crate::physics::{Domain, Dynamics};
use crate::space::{Grid, LANES};
use crate::state::Scales;

/// How balls find their neighbours. It never changes a trajectory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Search {
    Lists,
    Cells,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    Lists(Skin),
    Cells,
}

impl Method {
    pub fn search(self) -> Search {
        match self {
            Method::Lists(_) => Search::Lists,
            Method::Cells => Search::Cells,
        }
    }
}

impl Search {
    pub fn name(self) -> &'static str {
        match self {
            Search::Lists => "lists",
            Search::Cells => "cells",
        }
    }
}

/// What the cost of a search depends on, besides the sizes of the balls and the box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conditions {
    /// Balls in a unit of volume, around the usual ball.
    pub density: f64,
    /// The free path, or less where balls are caged.
    pub flight: f64,
}

/// The physics and the calendar; the rest of a prediction; and an entry of a list or a lane of a cell.
const EVENT: f64 = 70.0;
const PREDICTION: f64 = 45.0;
const ENTRY: f64 = 3.0;
const LANE: f64 = 1.1;
/// Building a list, apart from its blocks of anchors and its new neighbours.
const BUILD: f64 = 120.0;
const BLOCK: f64 = 10.0;
const NEIGHBOUR: f64 = 6.0;
/// Each further grid that a ball scans.
const LEVEL: f64 = 80.0;

/// A ball has `BALLISTIC x + DIFFUSIVE x²` events in a skin that is `x` flights thick.
const BALLISTIC: f64 = 1.5;
const DIFFUSIVE: f64 = 0.2;

/// The anchors in a cell. Fifteen fit in a block.
const OCCUPANCY: f64 = 8.0;

/// The searches that one layout could have.
pub struct Choice {
    domain: Domain,
    grid: Grid,
    /// Fully grown.
    mean_radius: f64,
    /// The mean radius of influence.
    mean_reach: f64,
    balls: usize,
    forced: Option<Search>,
    density: f64,
    /// The free path if the balls were spread evenly.
    longest_flight: f64,
}

impl Choice {
    pub fn new(dynamics: &Dynamics, grid: &Grid, scales: &Scales, balls: usize, forced: Option<Search>) -> Choice {
        let (domain, mean_radius) = (dynamics.domain, dynamics.fully_grown(scales.radius));
        let mean_reach = dynamics.influence().radius(mean_radius);
        let density = grid.levels.iter().map(|level| level.density).sum::<f64>().max(f64::MIN_POSITIVE);
        let longest_flight = scales.speed * scales.free_time;
        Choice { domain, grid: grid.clone(), mean_radius, mean_reach, density, longest_flight, balls, forced }
    }

    /// From kinetic theory, at the density that the grid was fitted to.
    pub fn expected(&self) -> Conditions {
        Conditions { density: self.density, flight: self.free_path(self.density) }
    }

    fn free_path(&self, density: f64) -> f64 {
        let swept =
            Scales::swept(&self.domain, 2.0 * self.mean_radius, density * self.domain.ball_volume(self.mean_radius));
        self.longest_flight.min(1.0 / (density * swept))
    }

    /// The cheapest search that is allowed. Where no list fits in the box, that is cells.
    pub fn best(&self, conditions: Conditions) -> Method {
        let thickest = 2.0 * libm::pow(conditions.density, -1.0 / self.domain.dim as f64);
        let skins = (0..100).filter_map(|step| self.skin(thickest * 0.93_f64.powi(step), conditions));
        let cheapest = |a: &Method, b: &Method| self.cost(*a, conditions).total_cmp(&self.cost(*b, conditions));
        let lists = skins.map(Method::Lists).min_by(cheapest).filter(|_| self.forced != Some(Search::Cells));
        let cells = (self.forced != Some(Search::Lists)).then_some(Method::Cells);
        lists.into_iter().chain(cells).min_by(cheapest).unwrap_or(Method::Cells)
    }

    /// The share of the time under `method` that the best search would save.
    pub fn waste(&self, method: Method, conditions: Conditions) -> f64 {
        (1.0 - self.cost(self.best(conditions), conditions) / self.cost(method, conditions)).max(0.0)
    }

    /// What the work done under `method` says of the conditions, if there was enough of it.
    pub fn observed(&self, method: Method, load: &Load) -> Option<Conditions> {
        /// Balls in a crystal never leave their skins, but would if those were thinner than their cages.
        const MOST_CAGED: f64 = 0.4;
        if load.moves + load.events < 256.max(self.balls as u64 / 2) {
            return None;
        }
        let (events, lanes) = (2.0 * load.events as f64 + 1.0, load.lanes as f64 / load.predictions() as f64);
        let stay = events / (load.moves as f64 + 1.0);
        let Conditions { density, flight } = match method {
            Method::Lists(skin) => {
                let flights = ((BALLISTIC * BALLISTIC + 4.0 * DIFFUSIVE * stay).sqrt() - BALLISTIC) / (2.0 * DIFFUSIVE);
                Conditions {
                    density: (lanes + 1.0) / self.list_volume(skin.thickness),
                    flight: skin.thickness / flights,
                }
            }
            Method::Cells => Conditions { flight: 1.0 / (stay * self.crossings()), density: self.density },
        };
        Some(Conditions { density, flight: flight.max(MOST_CAGED * self.free_path(density)) })
    }

    fn list_volume(&self, thickness: f64) -> f64 {
        self.domain.ball_volume(2.0 * (self.mean_reach + thickness))
    }

    /// The faces of the finest cells that a ball crosses in a unit of length.
    fn crossings(&self) -> f64 {
        let cells = self.grid.levels.last().map_or([1; 3], |level| level.cells);
        let along = |d: usize| if cells[d] > 1 { cells[d] as f64 / self.domain.size[d] } else { 0.0 };
        (0.5 * (0..3).map(along).sum::<f64>()).max(f64::MIN_POSITIVE)
    }

    /// The lanes of cells that a prediction should scan.
    pub fn lanes(&self) -> f64 {
        let lanes = |level: &crate::space::Level| {
            let (axes, cells) = (level.cells.iter().filter(|&&count| count > 1).count(), level.cells.iter());
            let balls = level.density * self.domain.volume() / cells.map(|&count| count as f64).product::<f64>();
            if level.is_sparse {
                (axes + 1) as f64 * (balls + 0.5 * LANES as f64)
            } else {
                (1 << axes) as f64 * balls.max(LANES as f64)
            }
        };
        self.grid.levels.iter().map(lanes).sum()
    }

    fn cost(&self, method: Method, Conditions { density, flight }: Conditions) -> f64 {
        let dim = self.domain.dim as i32;
        match method {
            Method::Lists(skin) => {
                let (entries, flights) = (density * self.list_volume(skin.thickness), skin.thickness / flight);
                let moves = 1.0 / (BALLISTIC * flights + DIFFUSIVE * flights * flights);
                let cells = (1.0 + 2.0 * skin.range() / skin.cell).powi(dim);
                let blocks = cells * (density * skin.cell.powi(dim) / 12.0).max(1.0);
                let build = BUILD + BLOCK * blocks + NEIGHBOUR * entries;
                EVENT + (1.0 + moves) * (PREDICTION + ENTRY * entries.max(4.0)) + moves * build
            }
            Method::Cells => {
                let scan = LEVEL * self.grid.levels.len().saturating_sub(1) as f64 + LANE * self.lanes();
                // A ball also rescans when it nears the far side of the cells that it scanned.
                let rescans = match self.grid.levels.last() {
                    Some(level) if level.is_sparse => 1.0,
                    _ if flight > self.grid.spacing => 1.7,
                    _ => 1.2,
                };
                EVENT + (1.0 + rescans * flight * self.crossings()) * (PREDICTION + 30.0 + scan)
            }
        }
    }

    /// The lists that have this skin, if they fit the box and the lattice.
    fn skin(&self, thickness: f64, Conditions { density, flight }: Conditions) -> Option<Skin> {
        /// The most points along an axis, which keeps them well apart in 32-bit fractions.
        const MOST_POINTS: f64 = (1 << 24) as f64;
        let (Domain { dim, size, periodic }, levels) = (self.domain, &self.grid.levels);
        let (largest, grown, smallest) = (levels.first()?.radius, levels.first()?.reach, levels.last()?.smallest);
        let range = 2.0 * (grown + thickness);
        let cell = libm::pow(OCCUPANCY / density, 1.0 / dim as f64).clamp(1.05 * range, 2.0 * range);
        // Every anchor that is scanned must be within a signed byte.
        let points = (63.0 * range / (range + cell)).floor();
        let unit = (grown + thickness) / (points - 0.001);
        let lead = (0.35 + flight / thickness).min(0.95) * (0.98 * thickness - unit);
        let entries = density * self.list_volume(thickness);
        let lines = ((1.15 * entries + 5.0) / 16.0).ceil().min(4.0) as usize;
        let skin = Skin { thickness, lead, largest, grown, smallest, cell, unit, lines };
        let fits = |d: usize| size[d] < MOST_POINTS * unit && (!periodic[d] || size[d] >= skin.least_box());
        (thickness >= 3.0 * unit && unit.is_normal() && (0..dim).all(fits) && self.balls < MOST_SLOTS).then_some(skin)
    }
}
