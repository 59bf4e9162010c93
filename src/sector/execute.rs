//! Executing events: the forward path of every engine but the oracle.

use super::calendar::Next;
use super::lanes::Units;
use super::margins::Margins;
use super::past::NO_PARTNER;
use super::predict::Drafts;
use super::{Mailer, Record, Sector, Slot};
use crate::physics::vector::sub;
use crate::physics::{Ball, Effect, Key, Vector};
use crate::space::{Cell, Zone};
use crate::state::Event;

/// Where a state is, and what that makes it to this sector.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub cell: Cell,
    pub zone: Zone,
    pub flags: u8,
}

impl<const HISTORY: bool> Sector<HISTORY> {
    /// Executes up to `quota` events strictly before `before`, and says how many.
    ///
    /// One event's predictions are finished only after the next event, while the records that they need are fetched.
    /// Their lower bounds say whether that is safe. No undo can reach their balls, whose states are older than it.
    #[inline(always)]
    pub(super) fn run_with<S: pulp::Simd>(&mut self, simd: S, before: f64, quota: u32, out: &mut Mailer) -> u32 {
        let limit = Key::first_at(before);
        let [mut waiting, mut fresh] = [&mut Drafts::default(), &mut Drafts::default()];
        let (mut steps, mut now) = (0, Key::START);
        loop {
            let event = if steps < quota { self.calendar.take_before(limit.earlier(waiting.bound())) } else { None };
            if let Some((slot, next)) = event {
                self.look_ahead();
                (steps, now) = (steps + 1, next.key);
                self.clock = if now.time() > self.clock { now.time() } else { self.clock };
                let mut changed = (Some(slot), self.step(slot, next, out));
                while let (Some(slot), other) = changed {
                    self.begin_prediction(simd, slot, now, fresh);
                    changed = (other, None);
                }
            } else if waiting.is_empty() {
                break;
            }
            self.finish_all(waiting, now);
            std::mem::swap(&mut waiting, &mut fresh);
        }
        self.counters.steps += u64::from(steps);
        if !HISTORY {
            // Nothing is saved, but this is what makes the kernel call `commit`, which finds wedges.
            self.counters.saved = self.counters.steps;
        }
        self.keep_epoch_near(self.clock);
        steps
    }

    /// Executes one event, and returns the other ball if it was a collision.
    #[inline(always)]
    fn step(&mut self, slot: Slot, Next { key, partner, stamp }: Next, out: &mut Mailer) -> Option<Slot> {
        if HISTORY {
            self.counters.duplicated += u64::from(!self.records[slot as usize].is_owned());
        }
        match partner {
            Next::RECHECK => self.apply_mail(slot, key, out),
            Next::OWN if key.kind().is_physical() => self.apply_solo(slot, key, out),
            Next::OWN => self.look(slot, key, out),
            _ if self.still_holds(slot, partner, stamp, key) => {
                self.collide(slot, partner, key, out);
                return Some(partner);
            }
            _ => {}
        }
        None
    }

    /// Whether the partner, just before `key`, has the segment that the collision was predicted with.
    #[inline(always)]
    fn still_holds(&self, slot: Slot, partner: Slot, stamp: u32, key: Key) -> bool {
        if !HISTORY {
            return self.records[partner as usize].stamp == stamp;
        }
        let theirs = match self.past.before(partner, key) {
            None => &self.records[partner as usize],
            // A ball has one state per key.
            Some(entry) if entry.until == key => return false,
            Some(entry) => &entry.record,
        };
        theirs.stamp == stamp && theirs.is_listed() && (theirs.is_owned() || self.records[slot as usize].is_owned())
    }

    #[inline(always)]
    fn collide(&mut self, slot: Slot, partner: Slot, key: Key, out: &mut Mailer) {
        if HISTORY && self.past.span(partner).from >= key {
            self.roll_back(partner, key, false, out);
        }
        let ordered = self.records[slot as usize].ball.id == key.low();
        let (low, high) = if ordered { (slot, partner) } else { (partner, slot) };
        let (first, second) = (&self.records[low as usize], &self.records[high as usize]);
        let ([a, b], effect) = self.dynamics.collide(&first.ball, &second.ball, key.time());
        let border = HISTORY && (first.is_shared() || second.is_shared());
        // Both owners compute a collision across a border. The lower id's reports it.
        if !HISTORY || first.is_owned() {
            self.report(key, &effect, &a, Some(&b));
        }
        let owners = if border {
            [self.layout.owner(self.past.span(high).zone), self.layout.owner(self.past.span(low).zone)]
        } else {
            [self.id; 2]
        };
        self.enter(low, key, &a, (high, owners[0]), out);
        self.enter(high, key, &b, (low, owners[1]), out);
    }

    fn apply_solo(&mut self, slot: Slot, key: Key, out: &mut Mailer) {
        let (ball, effect) = self.dynamics.apply_solo(&self.records[slot as usize].ball, key);
        self.report(key, &effect, &ball, None);
        self.enter(slot, key, &ball, (NO_PARTNER, self.id), out);
    }

    fn apply_mail(&mut self, slot: Slot, key: Key, out: &mut Mailer) {
        if let Some(&message) = self.pending(slot, key).filter(|message| message.key == key) {
            self.enter(slot, key, &message.ball, (NO_PARTNER, self.id), out);
        }
    }

    #[inline(always)]
    fn report(&mut self, key: Key, effect: &Effect, a: &Ball, b: Option<&Ball>) {
        self.tally.add(effect);
        self.counters.processed += 1;
        if let Some(events) = &mut self.events {
            events.push(Event::new(self.origin, key, a, b, self.id));
        }
        if a.is_wedged() || b.is_some_and(Ball::is_wedged) {
            self.wedges.push(key);
        }
    }

    /// Gives a ball a new segment. `partner` is the other ball of a collision, with its owner.
    #[inline(always)]
    fn enter(&mut self, slot: Slot, key: Key, ball: &Ball, partner: (Slot, u32), out: &mut Mailer) {
        let (x, v) =
            if HISTORY && !key.kind().is_physical() { self.wrapped_flight(ball, key.time()) } else { (ball.x, ball.v) };
        let site = self.site(slot, x, true);
        if HISTORY {
            self.save(slot, key, ball, site, partner, out);
        }
        self.stamp = self.stamp.wrapping_add(1);
        let record = &mut self.records[slot as usize];
        (record.ball, record.stamp) = (*ball, self.stamp);
        self.relist(slot, site.cell, site.flags);
        self.write_lane(slot, x, v, key.time());
    }

    /// Moves a ball to the cell, and if it is owned to the zone, that it is now in.
    fn look(&mut self, slot: Slot, key: Key, out: &mut Mailer) {
        let record = &self.records[slot as usize];
        let (x, v) = self.wrapped_flight(&record.ball, key.time());
        let site = self.site(slot, x, record.is_owned());
        if site.cell == record.cell
            && (!HISTORY || (site.flags, site.zone) == (record.flags, self.past.span(slot).zone))
        {
            return;
        }
        if HISTORY {
            let ball = record.ball;
            self.save(slot, key, &ball, site, (NO_PARTNER, self.id), out);
        }
        self.relist(slot, site.cell, site.flags);
        self.write_lane(slot, x, v, key.time());
    }

    #[inline(always)]
    pub(super) fn wrapped_flight(&self, ball: &Ball, time: f64) -> (Vector, Vector) {
        let (mut x, v) = self.dynamics.flight(ball, time);
        self.dynamics.domain.wrap(&mut x, &mut [0; 3]);
        (x, v)
    }

    /// The site of the ball if it were at `x`. A ghost's zone changes only when its owner says so.
    #[inline(always)]
    fn site(&self, slot: Slot, x: Vector, rezone: bool) -> Site {
        let record = &self.records[slot as usize];
        let cell = self.levels[usize::from(record.level)].view.cell(x);
        if !HISTORY {
            return Site { cell, zone: [0; 3], flags: record.flags };
        }
        if self.interior.contains(x) && rezone {
            return Site { cell, zone: self.interior_zone, flags: Record::LISTED | Record::OWNED };
        }
        self.border_site(record.level, x, if rezone { self.layout.zone(x) } else { self.past.span(slot).zone })
    }

    pub(super) fn border_site(&self, level: u8, x: Vector, zone: Zone) -> Site {
        let view = &self.levels[usize::from(level)].view;
        let (cell, owned) = (view.cell(x), self.layout.owner(zone) == self.id);
        // A ghost whose mail is late flies on, through walls and out of sight.
        let in_box = (0..3).all(|d| {
            x[d] >= -self.grid.overshoot / 2.0 && x[d] <= self.dynamics.domain.size[d] + self.grid.overshoot / 2.0
        });
        let listed = owned || (in_box && self.layout.sees(self.slabs, zone) && view.sees(cell));
        let flag = |set: bool, flag: u8| if set { flag } else { 0 };
        Site {
            cell,
            zone,
            flags: flag(listed, Record::LISTED)
                | flag(owned, Record::OWNED)
                | flag(self.layout.is_shared(zone), Record::SHARED),
        }
    }

    /// Sets a ball's cell and flags, and moves its lane to suit. `write_lane` must follow.
    #[inline(always)]
    pub(super) fn relist(&mut self, slot: Slot, cell: Cell, flags: u8) {
        let record = &mut self.records[slot as usize];
        if record.cell != cell || (HISTORY && (record.flags ^ flags) & Record::LISTED != 0) {
            self.move_lane(slot, cell, flags);
        } else if HISTORY && record.flags != flags {
            record.flags = flags;
            if record.is_listed() {
                self.lanes.set_ghost(record.lane, !record.is_owned());
            }
        }
    }

    pub(super) fn move_lane(&mut self, slot: Slot, cell: Cell, flags: u8) {
        let old = &self.records[slot as usize];
        let (level, lane, radius) = (&self.levels[usize::from(old.level)], old.lane, old.ball.radius);
        if old.is_listed() {
            self.work.cell_crossings += u64::from(old.is_owned() && old.cell != cell);
            if let Some(moved) = self.lanes.remove(level.place(old.cell), lane) {
                self.records[moved as usize].lane = lane;
            }
        }
        let record = &mut self.records[slot as usize];
        (record.cell, record.flags) = (cell, flags);
        if record.is_listed() {
            record.lane = self.lanes.insert(level.place(cell), slot, radius);
            if !record.is_owned() {
                self.lanes.set_ghost(record.lane, true);
            }
        } else {
            self.departed.push(slot);
        }
    }

    /// `x` is in the ball's cell.
    #[inline(always)]
    pub(super) fn write_lane(&mut self, slot: Slot, x: Vector, v: Vector, time: f64) {
        let record = &self.records[slot as usize];
        if !HISTORY || record.is_listed() {
            let corner = self.levels[usize::from(record.level)].view.corner(record.cell);
            self.lanes.write(record.lane, sub(x, corner), v, self.acceleration, time);
        }
    }

    /// Writes a ball's lane from its record. It must be in its cell at `time`.
    pub(super) fn rewrite_lane(&mut self, slot: Slot, time: f64) {
        let record = &self.records[slot as usize];
        let (x, v) = self.dynamics.flight(&record.ball, time);
        self.write_lane(slot, self.levels[usize::from(record.level)].view.beside(x, record.cell), v, time);
    }

    /// Lanes lose precision as the epoch recedes, and more pairs pass the filter. Now and then all are written afresh.
    fn keep_epoch_near(&mut self, time: f64) {
        const SPACINGS: f64 = 128.0;
        let Units { epoch, length, .. } = self.lanes.units;
        let affordable = self.counters.steps - self.steps_at_epoch > self.records.len() as u64;
        if affordable && self.lanes.fastest * (time - epoch) > SPACINGS * length {
            self.steps_at_epoch = self.counters.steps;
            self.lanes.units = Units::new(time, length, std::mem::take(&mut self.lanes.fastest));
            self.margins = Margins::default();
            for slot in 0..self.records.len() as Slot {
                self.rewrite_lane(slot, if HISTORY { self.past.span(slot).from.time() } else { time });
            }
        }
    }
}
