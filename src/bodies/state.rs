//! Plain data: the cage, the bodies at a stop, and what has been committed.

use super::distance::gap;
use super::{Body, Flight, Grid, Placed, Solid, Vector};
use crate::physics::{Key, Wall, mix};
use crate::state::Sum;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// What no event changes.
#[derive(Clone, Debug)]
pub struct Cage {
    /// The cage runs from 0 to here.
    pub size: Vector,
    /// Surfaces that are this near can collide.
    pub tolerance: f64,
    /// The way that a body goes before its segment is renewed. Renewing rounds, so this is part of the trajectory.
    pub leash: f64,
    pub solids: Vec<Arc<Solid>>,
}

impl Cage {
    /// A cage for about `count` bodies.
    pub fn new(size: Vector, tolerance: f64, solids: Vec<Arc<Solid>>, count: usize) -> Cage {
        Cage { size, tolerance, leash: 0.5 * libm::cbrt(size.element_product() / count.max(1) as f64), solids }
    }

    #[inline]
    pub fn solid(&self, body: &Body) -> &Solid {
        &self.solids[body.kind as usize]
    }

    /// A wall's outward normal, and a point on it.
    #[inline]
    pub fn wall(&self, wall: Wall) -> (Vector, Vector) {
        (Vector::AXES[wall.axis()] * wall.outward(), self.size * wall.outward().max(0.0))
    }

    /// Segments that start further apart than this, along any axis, never touch.
    pub fn reach(&self) -> f64 {
        2.001 * (self.solids.iter().map(|solid| solid.radius()).fold(0.0, f64::max) + self.leash + self.tolerance)
    }
}

/// All that the future depends on. Every event strictly before `time` has happened, and none from it on.
#[derive(Clone, Debug)]
pub struct State {
    pub cage: Cage,
    pub time: f64,
    /// Segments, in id order.
    pub bodies: Vec<Body>,
}

impl State {
    /// A body as it is now.
    pub fn present(&self, body: &Body) -> Body {
        Flight::new(&self.cage, *body).restarted(self.time)
    }

    /// A wrapping sum of one hash for each segment.
    pub fn digest(&self) -> u64 {
        let hash = |body: &Body| {
            let vectors = [body.x, body.v, body.momentum].into_iter().flat_map(|vector| vector.to_array());
            let words = [body.t0].into_iter().chain(vectors).chain(body.orientation.to_array());
            words.map(f64::to_bits).fold(mix(0, u64::from(body.id)), mix)
        };
        self.bodies.iter().map(hash).fold(0, u64::wrapping_add)
    }

    pub fn energy(&self) -> f64 {
        Sum::over(&self.bodies, |body| body.energy(self.cage.solid(body)))
    }

    /// Roughly the time between two events of one body; infinite if nothing moves.
    pub fn free_time(&self) -> f64 {
        let (cage, count) = (&self.cage, self.bodies.len() as f64);
        let mean = |of: &(dyn Fn(&Body) -> f64 + Sync)| Sum::over(&self.bodies, of) / count;
        let speed = mean(&|body| {
            let solid = cage.solid(body);
            (body.v.length_squared() + 0.3 * (body.spin(solid) * solid.arm).length_squared()).sqrt()
        });
        let radius = mean(&|body| cage.solid(body).radius());
        let path = (cage.size.element_product() / (count * 16.0 * radius * radius)).min(8.0 * cage.leash);
        if speed > 0.0 { path / speed } else { f64::INFINITY }
    }

    /// The least gap now between two neighbours, or a body and a wall. It is negative if they overlap.
    pub fn least_gap(&self) -> Option<f64> {
        let cage = &self.cage;
        let flights: Vec<_> = self.bodies.iter().map(|&body| Flight::new(cage, body)).collect();
        let placed: Vec<_> = flights.iter().map(|flight| Placed::in_flight(cage, flight, self.time)).collect();
        let mut grid = Grid::for_cage(cage, placed.iter().map(|body| body.radius).collect());
        let mut least = placed.iter().map(|body| body.clearance(cage.size)).reduce(f64::min)?;
        for (slot, (body, flight)) in (0..).zip(placed.iter().zip(&flights)) {
            let bounds = flight.bounds(cage);
            grid.each_overlap(&bounds, |other| least = least.min(gap(&placed[other as usize], body)));
            grid.insert(slot, bounds);
        }
        Some(least)
    }
}

/// A collision or a wall hit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event {
    pub key: Key,
    /// As they leave: the lower id, and the higher unless it is a wall.
    pub a: Body,
    pub b: Option<Body>,
    /// Midway between the surfaces.
    pub point: Vector,
    /// From `a` to the other.
    pub normal: Vector,
    pub impulse: f64,
}

/// What was committed between two stops. It is the same on every engine.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Harvest {
    pub collisions: u64,
    pub wall_hits: u64,
    pub wall_impulse: Sum,
    /// In key order, if they are recorded.
    pub events: Vec<Event>,
}

impl Harvest {
    /// Fails if the event shows that the clock has stopped.
    pub(super) fn count(&mut self, event: &Event, record: bool) -> Result<(), String> {
        if event.b.is_some() {
            self.collisions += 1;
        } else {
            self.wall_hits += 1;
            self.wall_impulse.add(event.impulse);
        }
        if record {
            self.events.push(*event);
        }
        let Some(wedged) = [Some(event.a), event.b].into_iter().flatten().find(Body::is_wedged) else { return Ok(()) };
        Err(format!(
            "body {} is wedged at time {}: it and those that it touches span the cage, and have no next instant. \
             Give them more room, or a smaller `tolerance`",
            wedged.id, wedged.t0
        ))
    }

    pub(super) fn merge(&mut self, other: Harvest) {
        self.collisions += other.collisions;
        self.wall_hits += other.wall_hits;
        self.wall_impulse.merge(&other.wall_impulse);
        self.events.extend(other.events);
    }
}

/// What an engine has done, which depends on the engine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    /// Pairs that the broad phase passed on.
    pub pair_tests: u64,
    /// Distance queries, those of walls included.
    pub probes: u64,
    pub sector_crossings: u64,
}

impl Work {
    pub fn add(&mut self, other: Work) {
        self.pair_tests += other.pair_tests;
        self.probes += other.probes;
        self.sector_crossings += other.sector_crossings;
    }
}
