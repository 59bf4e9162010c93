//! Making a sector from the state at a stop.

use super::calendar::Calendar;
use super::filter::{BATCH, Bounds};
use super::lanes::{Lanes, Units};
use super::margins;
use super::memory::large_vec;
use super::past::Past;
use super::{Level, Record, Rollback, Scratch, Sector, Slot, Token};
use crate::measure::Tally;
use crate::physics::{Ball, Key};
use crate::space::{Extent, Grid, LANES, Layout, View};
use crate::state::{Scales, State};
use crate::warp::ProcessId;
use std::cell::RefCell;
use std::sync::Arc;

/// What all the sectors of an engine are made from.
pub struct Plan<'a> {
    pub state: &'a State,
    pub scales: Scales,
    pub grid: Grid,
    pub layout: Arc<Layout>,
    pub simd: Token,
    pub rollback: Rollback,
    pub record_events: bool,
    pub virial_tensor: bool,
}

impl<const HISTORY: bool> Sector<HISTORY> {
    /// `members` are the indices of the balls that this sector sees.
    pub fn new(plan: &Plan, id: ProcessId, members: impl ExactSizeIterator<Item = u32> + Clone) -> Self {
        let (balls, start) = (&plan.state.balls, Key::first_at(plan.state.clock));
        let mut sector = Sector::empty(plan, id, members.clone().map(|index| &balls[index as usize]));
        // Neighbours in space become neighbours in memory.
        let mut order: Vec<u64> =
            members.map(|index| (sector.first_place(&balls[index as usize]) as u64) << 32 | u64::from(index)).collect();
        order.sort_unstable();
        for index in order {
            sector.admit(&balls[index as u32 as usize], start);
        }
        sector.started(plan, start)
    }

    /// The same from the balls themselves, which are freed as they go in, so that none is held twice.
    pub fn consuming(plan: &Plan, id: ProcessId, mut balls: Vec<Ball>) -> Self {
        const CHUNK: usize = 1 << 13;
        let (mut sector, start) = (Sector::empty(plan, id, balls.iter()), Key::first_at(plan.state.clock));
        balls.sort_by_cached_key(|ball| std::cmp::Reverse(sector.first_place(ball) as u32));
        while !balls.is_empty() {
            balls.drain(balls.len().saturating_sub(CHUNK)..).rev().for_each(|ball| sector.admit(&ball, start));
            balls.shrink_to_fit();
        }
        sector.started(plan, start)
    }

    fn started(mut self, plan: &Plan, start: Key) -> Self {
        // If nothing can ever happen, not even cells are crossed.
        if plan.scales.free_time.is_finite() {
            for slot in 0..self.records.len() as Slot {
                let next = self.predict(slot, start);
                self.calendar.preset(slot, next);
            }
        }
        self.calendar.start();
        self
    }

    /// Frees what only running needs. The holdings stay.
    pub fn retire(&mut self) {
        (self.past, self.inbox, self.slots) = Default::default();
        self.calendar = Calendar::new(0);
    }

    fn empty<'a>(plan: &Plan, id: ProcessId, mut balls: impl ExactSizeIterator<Item = &'a Ball>) -> Self {
        let (state, slabs, count) = (plan.state, plan.layout.slabs(id), balls.len());
        let units = Units::new(state.clock, plan.scales.spacing, plan.scales.speed);
        let mut places = 0;
        let level = |index: usize| {
            let view = View::new(&state.dynamics.domain, &plan.grid, index, &plan.layout, slabs);
            let (first_place, width) = (places, view.width.map(|width| (width * units.per_length) as f32));
            places += view.places;
            let class = &plan.grid.levels[index];
            let (rounding, margin) = margins::for_regions(view.span, class.smallest);
            Level {
                roomy: view.has_room_around(index),
                view,
                first_place,
                width,
                radius: class.radius,
                smallest: class.smallest,
                rounding,
                margin,
            }
        };
        let levels = (0..plan.grid.levels.len()).map(level).collect();
        let mixed = balls.any(|ball| ball.radius != plan.grid.levels[usize::from(plan.grid.level(ball.radius))].radius);
        // Ghosts come and go, and room that is never touched costs nothing.
        let room = if HISTORY { count + count / 4 + 16 } else { count };
        let (interior_zone, interior) = plan.layout.interior(slabs).unwrap_or(([0; 3], Extent::NOWHERE));
        let scratch = Scratch { bounds: Bounds([[0.0; LANES]; BATCH]), probes: Vec::new() };
        Sector {
            id,
            dynamics: state.dynamics.clone(),
            has_solo_events: state.dynamics.has_solo_events(),
            acceleration: state.dynamics.acceleration(),
            origin: state.origin,
            grid: plan.grid.clone(),
            levels,
            simd: plan.simd,
            records: large_vec(room),
            lanes: Lanes::new(places, room, units, mixed),
            calendar: Calendar::new(room),
            margins: Default::default(),
            foresight: super::foresight::Foresight::new(count),
            scratch: RefCell::new(scratch),
            scanned: Default::default(),
            harvested: 0,
            stamp: 0,
            steps_at_epoch: 0,
            clock: state.clock,
            tally: Tally::new(plan.virial_tensor),
            events: plan.record_events.then(Vec::new),
            wedges: Vec::new(),
            wedged_at: None,
            work: Default::default(),
            counters: Default::default(),
            layout: Arc::clone(&plan.layout),
            slabs,
            interior_zone,
            interior,
            rollback: plan.rollback,
            past: if HISTORY {
                Past::new(large_vec(room), places, Key::first_at(state.clock))
            } else {
                Past::default()
            },
            inbox: Default::default(),
            slots: Default::default(),
            addressees: Vec::new(),
            swept: 0,
            departed: Vec::new(),
            vacant: Vec::new(),
        }
    }

    fn first_place(&self, ball: &Ball) -> usize {
        let level = &self.levels[usize::from(self.grid.level(ball.radius))];
        level.place(level.view.cell(self.wrapped_flight(ball, self.clock).0))
    }

    /// Adds a ball that the sector sees from its start.
    fn admit(&mut self, ball: &Ball, start: Key) {
        let slot = self.new_slot(ball);
        let (x, v) = self.wrapped_flight(ball, start.time());
        let site = self.border_site(self.records[slot as usize].level, x, self.layout.zone(x));
        if HISTORY {
            self.past.begin(slot, start, site.zone);
        }
        self.move_lane(slot, site.cell, site.flags);
        self.write_lane(slot, x, v, start.time());
    }

    /// Adds a ball that mail has come for. Until that is applied, it is nowhere.
    pub(super) fn admit_unseen(&mut self, ball: &Ball) -> Slot {
        let slot = self.new_slot(ball);
        self.past.begin(slot, Key::START, [0; 3]);
        self.departed.push(slot);
        slot
    }

    fn new_slot(&mut self, ball: &Ball) -> Slot {
        self.stamp = self.stamp.wrapping_add(1);
        let record = Record {
            ball: *ball,
            lane: 0,
            stamp: self.stamp,
            cell: [0; 3],
            level: self.grid.level(ball.radius),
            flags: 0,
        };
        let slot = self.vacant.pop().unwrap_or_else(|| {
            self.records.push(record);
            self.calendar.add_slot();
            self.records.len() as Slot - 1
        });
        self.records[slot as usize] = record;
        if HISTORY {
            self.slots.insert(ball.id, slot);
        }
        slot
    }
}
