//! Random sequential placement, on all cores and with the same result on any number of them.
//!
//! Balls are placed by classes of size, the largest first, each in a cell grid of its own. A first draw gives every ball
//! a tile of the box, in which it then draws until it fits. Tiles that do not touch are filled at the same time.

use super::{Room, limits};
use crate::physics::vector::square;
use crate::physics::{Ball, Domain, Random, Stream, Vector};
use crate::scenario::{GRAIN, fit};
use crate::state::Balls;
use rayon::prelude::*;
use std::array::from_fn;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

const NONE: u32 = u32::MAX;
/// Radii halve from one class to the next. The last class has all that are smaller still.
const CLASSES: u32 = 12;
/// The balls of a tile, which stay in cache.
const TILE: usize = 4096;
/// Tiles fill in this many turns, so that none takes all the room along its borders.
const TURNS: usize = 4;
/// The draws allowed for each ball on average, and for a few unlucky ones, before the room counts as full.
const TRIES: usize = 300;
const SPARE_TRIES: usize = 30_000;

/// The most that any class fills of the room that the larger balls leave it.
pub(super) fn crowding(room: &Room, balls: &(impl Balls + ?Sized)) -> f64 {
    let (largest, mut free, mut most) = (fit::largest_radius(balls), room.volume, 0f64);
    for class in classes(balls) {
        let volume = |ball: &Ball| room.domain.ball_volume(ball.radius);
        let filled = balls.sum(|ball| if class_of(ball, largest) == class { volume(ball) } else { 0.0 });
        most = most.max(if free > 0.0 { filled / free } else { f64::INFINITY });
        free -= filled;
    }
    most
}

/// Places the balls at their full size, if they are dilute enough for that.
pub(super) fn try_place(room: &Room, balls: &mut [Ball], seed: u64) -> bool {
    crowding(room, balls) <= limits(room.domain.dim).scatter && place(room, balls, 1.0, seed)
}

/// Places the balls as if they had `size` times their radii. Returns whether all found room.
pub(super) fn place(room: &Room, balls: &mut [Ball], size: f64, seed: u64) -> bool {
    let largest = fit::largest_radius(balls);
    if 2.0 * largest * size >= room.domain.size[fit::shortest_axis(&room.domain)] {
        return false;
    }
    let mut scatter = Scatter { room, balls, size, seed, layers: Vec::new() };
    if !classes(balls).all(|class| scatter.add_layer(|ball| class_of(ball, largest) == class).is_some()) {
        return false;
    }
    for slot in scatter.layers.iter().flat_map(|layer| &layer.slots) {
        balls[slot.ball as usize].x = slot.x();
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

/// Equal boxes that fill the domain.
#[derive(Clone, Copy)]
struct Grid {
    counts: [usize; 3],
    per_length: Vector,
}

impl Grid {
    /// At most about `most` boxes, none narrower than `least` unless the domain is. Each count is 1 or a multiple of `step`.
    fn new(domain: &Domain, most: usize, least: f64, step: usize) -> Grid {
        let mut side = fit::root(domain.volume() / most.max(1) as f64, domain.dim).max(least);
        loop {
            let counts =
                from_fn(|d| if d < domain.dim { ((domain.size[d] / side) as usize / step * step).max(1) } else { 1 });
            if counts.iter().map(|&count| count as f64).product::<f64>() <= 2.0 * most.max(1) as f64 {
                return Grid { counts, per_length: from_fn(|d| counts[d] as f64 / domain.size[d]) };
            }
            side *= 1.2;
        }
    }

    fn index(&self, x: Vector) -> usize {
        let [i, j, k] = from_fn(|d| ((x[d] * self.per_length[d]) as usize).min(self.counts[d] - 1));
        i + self.counts[0] * (j + self.counts[1] * k)
    }

    fn place_of(&self, index: usize) -> [usize; 3] {
        [index % self.counts[0], index / self.counts[0] % self.counts[1], index / (self.counts[0] * self.counts[1])]
    }
}

struct Slot {
    x: [AtomicU64; 3],
    radius: f64,
    next: AtomicU32,
    ball: u32,
}

impl Slot {
    fn x(&self) -> Vector {
        from_fn(|d| f64::from_bits(self.x[d].load(Relaxed)))
    }
}

/// One class of balls, with those placed so far chained by cell.
struct Layer {
    cells: Grid,
    largest: f64,
    heads: Vec<AtomicU32>,
    slots: Vec<Slot>,
}

impl Layer {
    fn insert(&self, index: usize, x: Vector) {
        let slot = &self.slots[index];
        (0..3).for_each(|d| slot.x[d].store(x[d].to_bits(), Relaxed));
        self.heads[self.cells.index(x)].update(Release, Acquire, |head| {
            slot.next.store(head, Relaxed);
            index as u32
        });
    }

    fn blocks(&self, domain: &Domain, x: Vector, radius: f64) -> bool {
        let Grid { counts, per_length } = self.cells;
        let reach = radius + self.largest;
        let [xs, ys, zs] = from_fn(|d| {
            // Cells are counted from one box below, so that none is negative.
            let (count, cell) = (counts[d], |x: f64| (x * per_length[d] + counts[d] as f64) as usize);
            let (low, high) = (cell(x[d] - reach), cell(x[d] + reach).saturating_add(1));
            let span =
                if domain.periodic[d] { low..high.min(low + count) } else { low.max(count)..high.min(2 * count) };
            span.map(move |cell| cell - count * (usize::from(cell >= count) + usize::from(cell >= 2 * count)))
        });
        for k in zs {
            for j in ys.clone() {
                for i in xs.clone() {
                    let mut next = self.heads[i + counts[0] * (j + counts[1] * k)].load(Acquire);
                    while let Some(slot) = self.slots.get(next as usize) {
                        if square(domain.nearest_separation(x, slot.x()))
                            < (radius + slot.radius) * (radius + slot.radius)
                        {
                            return true;
                        }
                        next = slot.next.load(Relaxed);
                    }
                }
            }
        }
        false
    }
}

struct Scatter<'a> {
    room: &'a Room<'a>,
    balls: &'a [Ball],
    size: f64,
    seed: u64,
    layers: Vec<Layer>,
}

impl Scatter<'_> {
    fn add_layer(&mut self, member: impl Fn(&Ball) -> bool + Sync + Send) -> Option<()> {
        let (balls, domain) = (self.balls, &self.room.domain);
        let indices = (0..balls.len() as u32).into_par_iter().with_min_len(GRAIN);
        let mut members: Vec<(u32, u32)> = indices.filter(|&i| member(&balls[i as usize])).map(|i| (0, i)).collect();
        let largest = self.size * balls.range(|ball| if member(ball) { ball.radius } else { 0.0 }).1;
        let tiles = Grid::new(domain, members.len() / TILE, 2.5 * largest, 2);
        members.par_iter_mut().with_min_len(GRAIN).try_for_each(|(tile, ball)| {
            let (radius, mut tries) = (self.size * balls[*ball as usize].radius, SPARE_TRIES);
            let x = self.draw(*ball, radius, 0, ([0.0; 3], domain.size), &mut tries)?;
            *tile = tiles.index(x) as u32;
            Some(())
        })?;
        members.par_sort_unstable();

        let cells = Grid::new(domain, members.len(), 2.0 * largest, 1);
        let slot = |&(_, ball): &(u32, u32)| {
            let radius = self.size * balls[ball as usize].radius;
            Slot { x: Default::default(), radius, next: AtomicU32::new(NONE), ball }
        };
        let heads = (0..cells.counts.iter().product::<usize>()).map(|_| AtomicU32::new(NONE)).collect();
        self.layers.push(Layer { cells, largest, heads, slots: members.par_iter().map(slot).collect() });
        let start = |tile: usize| members.partition_point(|&(own, _)| (own as usize) < tile);
        let starts: Vec<usize> = (0..=tiles.counts.iter().product()).map(start).collect();
        drop(members);

        let unplaced = self.fill_tiles(&tiles, &starts);
        self.fill(unplaced, 2, ([0.0; 3], domain.size)).is_empty().then_some(())
    }

    /// Returns the slots that found no room in their own tile.
    fn fill_tiles(&self, tiles: &Grid, starts: &[usize]) -> Vec<usize> {
        let mut unplaced = Vec::new();
        for (turn, colour) in (0..TURNS).flat_map(|turn| (0..8).map(move |colour| (turn, colour))) {
            let is_due = |&tile: &usize| tiles.place_of(tile).map(|place| place % 2) == from_fn(|d| colour >> d & 1);
            let fill = |tile: usize| {
                let corner = |far: usize| from_fn(|d| (tiles.place_of(tile)[d] + far) as f64 / tiles.per_length[d]);
                let cut = |turn: usize| starts[tile] + (starts[tile + 1] - starts[tile]) * turn / TURNS;
                self.fill((cut(turn)..cut(turn + 1)).collect(), 1, (corner(0), corner(1)))
            };
            unplaced.par_extend((0..starts.len() - 1).into_par_iter().filter(is_due).flat_map_iter(fill));
        }
        unplaced
    }

    /// Places slots of the newest layer in order, and returns those left when the tries run out.
    fn fill(&self, mut slots: Vec<usize>, round: u32, bounds: (Vector, Vector)) -> Vec<usize> {
        let (layer, mut tries) = (&self.layers[self.layers.len() - 1], TRIES * slots.len() + SPARE_TRIES);
        slots.retain(|&index| {
            let Slot { ball, radius, .. } = layer.slots[index];
            self.draw(ball, radius, round, bounds, &mut tries).map(|x| layer.insert(index, x)).is_none()
        });
        slots
    }

    /// Draws centres between two corners until one is free. It does not read the ball, which would miss the cache.
    fn draw(
        &self,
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
            if self.room.allows(x, radius) && !self.layers.iter().any(|layer| layer.blocks(domain, x, radius)) {
                return Some(x);
            }
        }
    }
}
