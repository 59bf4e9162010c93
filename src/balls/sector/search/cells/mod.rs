//! The search by cells. A ball's room is its cell, less what is within reach of cells that it did not scan. It scans the
//! eight that are nearest, or where those will not do, the cells along its way.
//!
//! Of two balls that touch, whichever predicted last scanned the other's cell. It suits any box and any mix of sizes: very
//! different sizes get a grid each, and a ball scans every grid.

mod lanes;
mod scan;
mod trail;

use super::gauge::{Blur, Gauge};
use super::{Effort, Finder, Room, Scan, Subject, Suspect};
use crate::balls::sector::Slot;
use crate::balls::sector::isa::{Isa, apart};
use crate::balls::sector::memory::{large_vec, prefetch};
use crate::physics::vector::{add, add_scaled, by_axis, scale, square, sub};
use crate::physics::{Domain, Dynamics, Vector};
use crate::space::{Cell, Grid, Layout, View};
use crate::state::Scales;
use lanes::{Block, Lane, Lanes, MORE};
use scan::Probe;
use trail::Trail;

/// Regions wait this long between the fetching of their cells' heads and of their blocks.
const WAITING: usize = 3;

/// The cells of one class of size.
struct Level {
    view: View,
    /// Where this level's places start among all.
    first_place: usize,
    /// A cell's sides in the lanes' units.
    width: [f32; 3],
    /// The largest and the smallest radius.
    radius: f64,
    smallest: f64,
    blur: Blur,
    /// Whether its own balls take the short way of `View::around`.
    roomy: bool,
    /// Whether they scan too few of the cells around them for those to be worth fetching ahead.
    is_sparse: bool,
}

impl Level {
    #[inline(always)]
    fn place(&self, cell: Cell) -> usize {
        self.first_place + self.view.place(cell)
    }
}

/// Where a ball's lane is.
#[derive(Clone, Copy, Default)]
#[repr(C, align(4))]
struct Seat {
    lane: Lane,
    cell: Cell,
    level: u8,
    is_taken: bool,
}

pub struct Cells<const HISTORY: bool> {
    domain: Domain,
    acceleration: Vector,
    grid: Grid,
    levels: Vec<Level>,
    /// By slot.
    seats: Vec<Seat>,
    lanes: Lanes,
    trail: Trail,
    gauge: Gauge,
    /// 1 along each axis that the lanes hold, and 0 along a thin one.
    held: Vector,
    /// What a stored radius can grow by, and the wait that a ball's cells should last.
    swelling: f64,
    horizon: f64,
    effort: Effort,
    probes: Vec<Probe>,
    /// Whether the last scan took the short way through the ball's own level.
    went_around: bool,
    /// Regions whose heads are being fetched, and the oldest of them.
    regions: [[u32; 8]; WAITING],
    oldest: usize,
    /// Links to cells that are yet to be fetched, or 0. They go a few at a time: of a whole region's lines at once, the
    /// processor drops some.
    unfetched: [u32; 8],
}

impl<const HISTORY: bool> Cells<HISTORY> {
    /// For the sector in `slabs`, with room for `slots`, and for balls whose free path is `flight`.
    pub fn new(
        dynamics: &Dynamics,
        scales: &Scales,
        (grid, flight): (&Grid, f64),
        view: (&Layout, [usize; 3]),
        slots: usize,
        clock: f64,
    ) -> Self {
        let (gauge, mut places) = (Gauge::new(dynamics, clock, scales.spacing, scales.speed, 0.0), 0);
        let level = |(index, class): (usize, &crate::space::Level)| {
            let view = View::new(&dynamics.domain, grid, index, view.0, view.1);
            let (first_place, width) = (places, view.width.map(|width| (width * gauge.units.per_length) as f32));
            places += view.places;
            let &crate::space::Level { radius, smallest, is_sparse, .. } = class;
            let (blur, roomy) = (Blur::new(view.span, 0.0, smallest), view.has_room_around() && !is_sparse);
            Level { view, first_place, width, radius, smallest, blur, roomy, is_sparse }
        };
        let levels = grid.levels.iter().enumerate().map(level).collect();
        Cells {
            domain: dynamics.domain,
            acceleration: dynamics.acceleration(),
            grid: grid.clone(),
            levels,
            seats: large_vec(slots),
            lanes: Lanes::new(places, slots, grid.levels.iter().any(|class| class.smallest != class.radius), HISTORY),
            trail: if HISTORY { Trail::new(places) } else { Trail::default() },
            gauge,
            held: grid.thin.map(|thin| if thin { 0.0 } else { 1.0 }),
            swelling: dynamics.fully_grown(1.0),
            horizon: f64::MAX.min(flight / scales.speed),
            effort: Effort::default(),
            probes: Vec::new(),
            went_around: false,
            regions: Default::default(),
            oldest: 0,
            unfetched: [0; 8],
        }
    }

    /// A ball's seat and level, and its position from its cell's corner.
    #[inline(always)]
    fn locate(&self, who: &Subject) -> (Seat, &Level, Vector) {
        let seat = self.seats[who.slot as usize];
        let level = &self.levels[usize::from(seat.level)];
        (seat, level, sub(level.view.beside(who.x, seat.cell), level.view.corner(seat.cell)))
    }

    /// A ball's position in the box, the wait until it leaves its cell, and the way that it is likely to go before it next
    /// predicts.
    #[inline(always)]
    fn course(&self, who: &Subject) -> (Vector, f64, Vector) {
        let (seat, own, x) = self.locate(who);
        let x = add(x, own.view.corner(seat.cell));
        let exit = own.view.extent(seat.cell).exit(x, who.v, self.acceleration, self.grid.overshoot);
        (x, exit, scale(who.v, if exit < self.horizon { exit } else { self.horizon }))
    }

    /// A position or a velocity as the lanes hold it.
    #[inline(always)]
    fn in_lanes(&self, a: Vector, per_unit: f64) -> [f32; 3] {
        by_axis(|d| (a[d] * (per_unit * self.held[d])) as f32)
    }

    #[inline(always)]
    fn write(&mut self, who: &Subject) {
        let ((seat, _, x), units) = (self.locate(who), &self.gauge.units);
        let age = who.time - units.epoch;
        let v = add_scaled(who.v, self.acceleration, -age);
        let x = add_scaled(add_scaled(x, v, -age), self.acceleration, -0.5 * age * age);
        self.lanes.write(seat.lane, self.in_lanes(x, units.per_length), self.in_lanes(v, units.per_speed));
        if HISTORY {
            self.lanes.note_time(seat.lane, self.gauge.age(who.time));
        }
        self.gauge.admit(square(v), who.time);
    }

    #[inline(always)]
    fn fetch_links(&mut self, part: std::ops::Range<usize>) {
        for index in part {
            let link = std::mem::take(&mut self.unfetched[index]);
            if link != 0 {
                self.prefetch_block(link);
            }
            if link & MORE != 0 {
                self.prefetch_block(self.lanes.links[(link & !MORE) as usize]);
            }
        }
    }

    #[inline(always)]
    fn prefetch_block(&self, link: u32) {
        const LINE: usize = 64;
        let block = self.lanes.blocks.as_ptr().wrapping_add((link & !MORE) as usize).cast::<u8>();
        (0..std::mem::offset_of!(Block, radius) / LINE).for_each(|line| prefetch(block.wrapping_add(line * LINE)));
        if self.lanes.mixed {
            prefetch(block.wrapping_add(std::mem::offset_of!(Block, radius)));
        }
    }
}

impl<const HISTORY: bool> Finder for Cells<HISTORY> {
    fn add_slot(&mut self) {
        self.seats.push(Seat::default());
    }

    #[inline(always)]
    fn settle(&mut self, isa: impl Isa, who: &Subject, _: bool) -> Room {
        let (old, overshoot, mut x) = (self.seats[who.slot as usize], self.grid.overshoot, who.x);
        self.domain.wrap(&mut x, &mut [0; 3]);
        let class = if old.is_taken { old.level } else { self.grid.level(who.radius) };
        let level = &self.levels[usize::from(class)];
        let cell = level.view.cell(x);
        // A ghost whose mail is late flies on, through walls and out of sight.
        let in_box = || (0..3).all(|d| x[d] >= -overshoot / 2.0 && x[d] <= self.domain.size[d] + overshoot / 2.0);
        if who.is_ghost && !(in_box() && level.view.sees(cell)) {
            return Room::None;
        }
        let (place, room) = (level.place(cell), Room::new(HISTORY && level.view.is_interior(cell)));
        if !old.is_taken || old.cell != cell {
            self.effort.moves += u64::from(old.is_taken && !who.is_ghost);
            self.withdraw(isa, who);
            let lane = self.lanes.insert(place, who.slot, (who.radius * self.gauge.units.per_length) as f32);
            self.seats[who.slot as usize] = Seat { lane, cell, level: class, is_taken: true };
        }
        if HISTORY {
            self.lanes.set_ghost(self.seats[who.slot as usize].lane, who.is_ghost);
        }
        room
    }

    #[inline(always)]
    fn withdraw(&mut self, _: impl Isa, who: &Subject) {
        let Some(&seat) = self.seats.get(who.slot as usize).filter(|seat| seat.is_taken) else { return };
        let place = self.levels[usize::from(seat.level)].place(seat.cell);
        if HISTORY {
            self.trail.push(place, who.slot, who.time, who.clock);
        }
        if let Some(moved) = self.lanes.remove(place, seat.lane) {
            self.seats[moved as usize].lane = seat.lane;
        }
        self.seats[who.slot as usize].is_taken = false;
    }

    #[inline(always)]
    fn publish(&mut self, who: &Subject) {
        self.write(who);
    }

    #[inline(always)]
    fn scan(&mut self, isa: impl Isa, who: &Subject) -> Scan {
        self.fetch_links(2..5);
        let scan = apart!(isa, self.likeliest(isa, who));
        self.fetch_links(5..8);
        scan
    }

    #[inline(always)]
    fn suspects(&mut self, isa: impl Isa, who: &Subject, suspects: &mut Vec<Suspect>) -> f64 {
        self.all_likely(isa, who, suspects)
    }

    #[inline(always)]
    fn changed(&self, who: &Subject, slots: &mut Vec<Slot>) {
        let (seat, own, x) = self.locate(who);
        for level in &self.levels {
            let mut visit = |place: usize| {
                self.lanes.written_since(level.first_place + place, self.gauge.age(who.time), slots);
                self.trail.since(level.first_place + place, who.time).for_each(|slot| slots.push(slot));
            };
            if std::ptr::eq(level, own) && self.went_around {
                let around = own.view.around(seat.cell, x);
                around.places[..if own.view.is_flat() { 4 } else { 8 }].iter().for_each(|&place| visit(place as usize));
            } else {
                let (x, _, travel) = self.course(who);
                let region = level.view.region(x, who.radius * self.swelling, travel);
                region.each_cell([0.0; 3], [0.0; 3], |place, _| visit(place));
            }
        }
        slots.retain(|&slot| slot != who.slot);
    }

    #[inline(always)]
    fn prefetch_ball(&self, slot: Slot) {
        prefetch(self.seats.as_ptr().wrapping_add(slot as usize));
    }

    #[inline(always)]
    fn prefetch_neighbours(&mut self, _: Slot, _: bool, who: impl FnOnce() -> Subject) {
        if self.levels[0].is_sparse {
            return;
        }
        let (seat, level, x) = self.locate(&who());
        let places = level.view.around(seat.cell, x).places.map(|place| place + level.first_place as u32);
        // Opposite corners' places add up to the same whichever corner comes first, as for the two balls of a collision.
        let last = &self.regions[self.oldest];
        if last[0] + last[7] == places[0] + places[7] {
            return;
        }
        // Cells that are neighbours along the first axis nearly always share a line.
        for place in [places[0], places[2], places[4], places[6]] {
            prefetch(self.lanes.heads.as_ptr().wrapping_add(place as usize));
        }
        self.oldest = (self.oldest + 1) % WAITING;
        let ready = std::mem::replace(&mut self.regions[self.oldest], places);
        self.fetch_links(2..8);
        self.unfetched = ready.map(|place| self.lanes.heads[place as usize]);
        if ready[0] == ready[4] {
            self.unfetched[4..].fill(0);
        }
        self.fetch_links(0..2);
    }

    fn gauge(&self) -> &Gauge {
        &self.gauge
    }

    fn move_epoch(&mut self, clock: f64, earliest: f64, subject: impl Fn(Slot) -> Subject) {
        self.gauge.move_epoch(clock, earliest);
        for slot in 0..self.seats.len() as Slot {
            if self.seats[slot as usize].is_taken {
                self.write(&subject(slot));
            }
        }
    }

    fn commit(&mut self, gvt: f64) {
        self.trail.commit(gvt);
    }

    fn history_bytes(&self) -> usize {
        self.trail.bytes()
    }

    fn effort(&self) -> Effort {
        Effort { blocks: self.lanes.blocks_in_use(), ..self.effort }
    }
}
