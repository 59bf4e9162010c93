//! Random sequential placement, on all cores and with the same result on any number of them.
//!
//! Balls are placed by classes of size, the largest first, each in a cell grid of its own. A first draw gives every ball
//! a tile of the box, in which it then draws until it fits. Tiles that do not touch are filled at the same time.

use super::layers::{Grid, Layer, Probe, Settled, Slot};
use super::{Room, limits};
use crate::physics::{Ball, Random, Stream, Vector};
use crate::setup::{GRAIN, fit};
use crate::state::Balls;
use rayon::prelude::*;
use std::array::from_fn;
use std::ops::Range;

/// Radii halve from one class to the next. The last class has all that are smaller still.
const CLASSES: u32 = 12;
/// The balls of a tile, which stay in cache.
const TILE: usize = 4096;
/// Tiles fill in this many turns, so that none takes all the room along its borders.
const TURNS: usize = 4;
/// The draws allowed for each ball on average, and for a few unlucky ones, before the room counts as full.
const TRIES: usize = 300;
const SPARE_TRIES: usize = 30_000;

/// The share that `fullest` gives, and the standard deviation of that class's radii over their mean.
pub(super) fn fullest_class(room: &Room, balls: &impl Balls) -> (f64, f64) {
    let ((crowding, class), largest) = (fullest(room, balls), fit::largest_radius(balls));
    let [count, radii, squares] = [0, 1, 2].map(|power| {
        balls.sum(|ball| {
            if class_of(ball, largest) == class { [1.0, ball.radius, ball.radius * ball.radius][power] } else { 0.0 }
        })
    });
    (crowding, (count * squares / (radii * radii) - 1.0).max(0.0).sqrt())
}

/// The most that any class fills of the room that the larger balls leave it, and that class.
fn fullest(room: &Room, balls: &(impl Balls + ?Sized)) -> (f64, u32) {
    let (largest, mut free, mut most) = (fit::largest_radius(balls), room.volume, (0.0, 0));
    for class in classes(balls) {
        let volume = |ball: &Ball| room.domain.ball_volume(ball.radius);
        let filled = balls.sum(|ball| if class_of(ball, largest) == class { volume(ball) } else { 0.0 });
        let share = if free > 0.0 { filled / free } else { f64::INFINITY };
        most = if share > most.0 { (share, class) } else { most };
        free -= filled;
    }
    most
}

/// Places the balls at their full size, if they are dilute enough for that.
pub(super) fn try_place(room: &Room, balls: &mut [Ball], seed: u64) -> bool {
    fullest(room, balls).0 <= limits(room.domain.dim).scatter && place(room, balls, 1.0, seed)
}

/// Places the balls as if they had `size` times their radii. Returns whether all found room.
pub(super) fn place(room: &Room, balls: &mut [Ball], size: f64, seed: u64) -> bool {
    let largest = fit::largest_radius(balls);
    if 2.0 * largest * size >= room.domain.size[fit::shortest_axis(&room.domain)] {
        return false;
    }
    let (mut settled, mut newest) = (Vec::new(), None::<Layer>);
    for class in classes(balls) {
        settled.extend(newest.take().map(|layer| layer.settle()));
        let scatter = Scatter { room, balls, size, seed, settled: &settled };
        newest = scatter.layer(|ball| class_of(ball, largest) == class);
        if newest.is_none() {
            return false;
        }
    }
    let last = newest.iter().flat_map(|layer| &layer.slots).map(|slot| (slot.ball, slot.x()));
    for (ball, x) in settled.iter().flat_map(Settled::centres).chain(last) {
        balls[ball as usize].x = x;
    }
    true
}

fn class_of(ball: &Ball, largest: f64) -> u32 {
    ((largest / ball.radius) as u32).max(1).ilog2().min(CLASSES - 1)
}

fn classes(balls: &(impl Balls + ?Sized)) -> Range<u32> {
    let largest = fit::largest_radius(balls);
    0..(balls.range(|ball| class_of(ball, largest).into()).1 + 1.0) as u32
}

struct Scatter<'a> {
    room: &'a Room<'a>,
    balls: &'a [Ball],
    size: f64,
    seed: u64,
    /// The classes of larger balls.
    settled: &'a [Settled],
}

impl Scatter<'_> {
    /// Places the next class, if all its members find room.
    fn layer(&self, member: impl Fn(&Ball) -> bool + Sync + Send) -> Option<Layer> {
        let (balls, domain) = (self.balls, &self.room.domain);
        let indices = (0..balls.len() as u32).into_par_iter().with_min_len(GRAIN);
        let mut members: Vec<(u32, u32)> = indices.filter(|&i| member(&balls[i as usize])).map(|i| (0, i)).collect();
        let largest = self.size * balls.range(|ball| if member(ball) { ball.radius } else { 0.0 }).1;
        let tiles = Grid::new(domain, members.len() / TILE, 2.5 * largest, 2);
        members.par_iter_mut().with_min_len(GRAIN).try_for_each(|(tile, ball)| {
            let (radius, mut tries) = (self.size * balls[*ball as usize].radius, SPARE_TRIES);
            let x = self.draw(None, *ball, radius, 0, ([0.0; 3], domain.size), &mut tries)?;
            *tile = tiles.index(x) as u32;
            Some(())
        })?;
        members.par_sort_unstable();

        let slot = |&(_, ball): &(u32, u32)| Slot::new(ball, self.size * balls[ball as usize].radius);
        let layer = Layer::new(domain, members.par_iter().map(slot).collect(), largest);
        let start = |tile: usize| members.partition_point(|&(own, _)| (own as usize) < tile);
        let starts: Vec<usize> = (0..=tiles.len()).map(start).collect();
        drop(members);

        let unplaced = self.fill_tiles(&layer, &tiles, &starts);
        self.fill(&layer, unplaced, 2, ([0.0; 3], domain.size)).is_empty().then_some(layer)
    }

    /// Returns the slots that found no room in their own tile.
    fn fill_tiles(&self, layer: &Layer, tiles: &Grid, starts: &[usize]) -> Vec<usize> {
        let mut unplaced = Vec::new();
        for (turn, colour) in (0..TURNS).flat_map(|turn| (0..8).map(move |colour| (turn, colour))) {
            let is_due = |&tile: &usize| tiles.place_of(tile).map(|place| place % 2) == from_fn(|d| colour >> d & 1);
            let fill = |tile: usize| {
                let corner = |far: usize| from_fn(|d| (tiles.place_of(tile)[d] + far) as f64 / tiles.per_length[d]);
                let cut = |turn: usize| starts[tile] + (starts[tile + 1] - starts[tile]) * turn / TURNS;
                self.fill(layer, (cut(turn)..cut(turn + 1)).collect(), 1, (corner(0), corner(1)))
            };
            unplaced.par_extend((0..starts.len() - 1).into_par_iter().filter(is_due).flat_map_iter(fill));
        }
        unplaced
    }

    /// Places slots of the layer in order, and returns those left when the tries run out.
    fn fill(&self, layer: &Layer, mut slots: Vec<usize>, round: u32, bounds: (Vector, Vector)) -> Vec<usize> {
        let mut tries = TRIES * slots.len() + SPARE_TRIES;
        slots.retain(|&index| {
            let Slot { ball, radius, .. } = layer.slots[index];
            self.draw(Some(layer), ball, radius, round, bounds, &mut tries).map(|x| layer.insert(index, x)).is_none()
        });
        slots
    }

    /// Draws centres between two corners until one is free. It does not read the ball, which would miss the cache.
    fn draw(
        &self,
        layer: Option<&Layer>,
        ball: u32,
        radius: f64,
        round: u32,
        (low, high): (Vector, Vector),
        tries: &mut usize,
    ) -> Option<Vector> {
        let domain = &self.room.domain;
        let mut random = Random::new(self.seed, Stream::Position, self.balls[0].id + ball, round);
        let inset: Vector = from_fn(|d| if domain.is_walled(d) { radius } else { 0.0 });
        let (low, high): (Vector, Vector) =
            (from_fn(|d| low[d].max(inset[d])), from_fn(|d| high[d].min(domain.size[d] - inset[d])));
        loop {
            *tries = tries.checked_sub(1)?;
            let x = from_fn(|d| if d < domain.dim { low[d] + (high[d] - low[d]) * random.uniform() } else { 0.0 });
            let probe = Probe::new(domain, x, radius);
            if self.room.allows(x, radius)
                && !self.settled.iter().any(|larger| larger.blocks(&probe))
                && !layer.is_some_and(|layer| layer.blocks(&probe))
            {
                return Some(x);
            }
        }
    }
}
