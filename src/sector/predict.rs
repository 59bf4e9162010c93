//! Finding a ball's next event.
//!
//! Invariant: of any two states, not both ghosts, that touch while both hold, one ball is scheduled no later than that
//! contact. Whichever of the two predicted last scanned the other's cell, since a ball predicts on entering a cell and
//! before it can touch anything outside the region that it scanned.

use super::calendar::Next;
use super::filter::{self, BATCH, Bound, FAR, Probe, Query};
use super::lanes::MORE;
use super::{Record, Sector, Slot};
use crate::physics::vector::{add_scaled, sub};
use crate::physics::{Key, Kind, Vector};
use crate::space::{Region, View};
use std::array::from_fn;

/// A ball at the start of a prediction.
struct Subject<'a> {
    slot: Slot,
    record: &'a Record,
    from: Key,
    /// On its segment, not wrapped.
    x: Vector,
    /// Whether any state here began after `from`.
    behind: bool,
}

impl<const HISTORY: bool> Sector<HISTORY> {
    #[inline(always)]
    pub(super) fn predict_with<S: pulp::Simd>(&mut self, simd: S, slot: Slot, from: Key) -> Next {
        let mine = &self.records[slot as usize];
        let ghost = HISTORY && !mine.is_owned();
        let mut best = if ghost {
            Next::recheck(self.pending(slot, from).map_or(Key::NEVER, |mail| mail.key))
        } else {
            Next::own(if self.has_solo_events { self.dynamics.solo_event(&mine.ball) } else { Key::NEVER })
        };
        if !mine.is_listed() {
            return best;
        }
        let time = from.time();
        let (unwrapped, v) = self.dynamics.flight(&mine.ball, time);
        let home = &self.levels[usize::from(mine.level)].view;
        let x = home.beside(unwrapped, mine.cell);
        let mut room = home.extent(mine.cell);
        if HISTORY && mine.is_owned() {
            room = room.narrowed(&self.layout.extent(self.past.span(slot).zone, x));
        }
        let subject = Subject { slot, record: mine, from, x: unwrapped, behind: HISTORY && from < self.past.latest };
        let mut scratch = self.scratch.borrow_mut();
        for level in &self.levels {
            let region = level.view.region(mine.level, x, v);
            room = room.narrowed(&region.valid);
            self.scan(simd, level, &region, &subject, (x, v), &mut scratch, &mut best);
            if subject.behind {
                self.scan_past(level, &region, &subject, x, &mut best);
            }
        }
        let wait = room.exit(x, v, self.dynamics.acceleration(), self.grid.overshoot);
        let look = Key::solo(
            crate::physics::after(time, wait),
            mine.ball.id,
            if ghost { Kind::GhostLook } else { Kind::Look },
        );
        if look < best.key { Next::own(look) } else { best }
    }

    /// Brings `best` forward to the first contact with a present state in the region.
    #[inline(always)]
    #[expect(clippy::too_many_arguments)]
    fn scan<S: pulp::Simd>(
        &self,
        simd: S,
        level: &super::Level,
        region: &Region,
        subject: &Subject,
        (x, v): (Vector, Vector),
        scratch: &mut super::Scratch,
        best: &mut Next,
    ) {
        let (units, time) = (&self.lanes.units, subject.from.time());
        let age = time - units.epoch;
        // Lanes leave out the fall since the epoch, which is the same for all.
        let fall = self.dynamics.acceleration().map(|g| 0.5 * g * age * age);
        let from_corner: [f32; 3] = from_fn(|d| ((x[d] - region.corner[d] - fall[d]) * units.per_length) as f32);
        let probes = self.gather(level, region, from_corner, &mut scratch.probes);
        let query = self.query(level, region, subject, v);
        scratch.pair_tests += (probes.len() * crate::space::LANES) as u64;

        for probes in probes.chunks(BATCH) {
            let [first, second] = if self.lanes.mixed {
                filter::scan::<S, true>(simd, &self.lanes.blocks, probes, &query, &mut scratch.bounds)
            } else {
                filter::scan::<S, false>(simd, &self.lanes.blocks, probes, &query, &mut scratch.bounds)
            };
            if first.0 >= FAR {
                continue;
            }
            self.try_lane(&level.view, subject, probes, first, fall, best);
            if second.0 <= self.limit(best, time) {
                self.try_lanes(&level.view, subject, probes, &scratch.bounds, first, fall, best);
            }
        }
    }

    /// A lane whose bound is above this cannot beat `best`.
    #[inline(always)]
    fn limit(&self, best: &Next, time: f64) -> f32 {
        let limit = ((best.key.time() - time) * self.lanes.units.per_time * (1.0 + 1.0 / 4096.0) + 1e-29) as f32;
        if limit < FAR { limit } else { FAR }
    }

    /// The region's blocks, each with the ball's position from its cell's corner.
    #[inline(always)]
    fn gather<'a>(
        &self,
        level: &super::Level,
        region: &Region,
        x: [f32; 3],
        probes: &'a mut Vec<Probe>,
    ) -> &'a [Probe] {
        let heads = &self.lanes.heads[level.first_place..];
        let probe = |link: u32, row: [usize; 3]| Probe {
            block: link & !MORE,
            x: from_fn(|d| x[d] - row[d] as i32 as f32 * level.width[d]),
        };
        // Nearly every scan is of two cells an axis with one block each.
        if let ([xs @ [_, _], ys @ [_, _], zs @ ([_] | [_, _])], Some(room)) =
            (region.rows, probes.first_chunk_mut::<8>())
        {
            let (mut links, mut count) = (0, 0);
            for index in 0..8 {
                let row = [index % 2, index / 2 % 2, index / 4];
                if let Some(z) = zs.get(row[2]) {
                    let link = heads[(xs[row[0]] + ys[row[1]] + z) as usize];
                    room[count % 8] = probe(link, row);
                    count += usize::from(link != 0);
                    links |= link;
                }
            }
            if links & MORE == 0 {
                return &probes[..count];
            }
        }
        probes.clear();
        region.each_cell(|place, row| {
            let mut link = heads[place];
            while link != 0 {
                probes.push(probe(link, row));
                link = if link & MORE == 0 { 0 } else { self.lanes.links[(link & !MORE) as usize] };
            }
        });
        let count = probes.len();
        probes.resize(count.max(8), Probe::default());
        &probes[..count]
    }

    #[inline(always)]
    fn query(&self, level: &super::Level, region: &Region, subject: &Subject, v: Vector) -> Query {
        const ROUNDING: f64 = 1.0 / (1 << 20) as f64;
        let (units, time, fastest) = (&self.lanes.units, subject.from.time(), self.lanes.fastest);
        let age = time - units.epoch;
        // A lane's error is a few roundings of the longest length that went into it.
        let oldest = if subject.behind { age.abs() + (self.past.latest.time() - units.epoch).abs() } else { age.abs() };
        let travel = (fastest + self.dynamics.gravity.abs() * oldest) * oldest;
        let span =
            region.rows[0].len().max(region.rows[1].len()).max(region.rows[2].len()) as i32 as f64 * level.widest;
        let margin = ROUNDING * (4.0 * span + 2.0 * travel + fastest * time * ROUNDING / 256.0);
        let mine = self.dynamics.fully_grown(subject.record.ball.radius) + margin;
        let parting = fastest * (4.0 * margin + ROUNDING * (mine + level.reach)) * units.per_length * units.per_speed;
        Query {
            v: add_scaled(v, self.dynamics.acceleration(), -age).map(|v| (v * units.per_speed) as f32),
            age: (age * units.per_time) as f32,
            distance: ((if self.lanes.mixed { mine } else { mine + level.reach }) * units.per_length) as f32,
            // Growing balls can meet while their centres part.
            parting: if self.dynamics.growth.is_some() { f32::INFINITY } else { parting as f32 },
            lane: subject.record.lane,
        }
    }

    /// The exact test of one lane.
    #[inline(always)]
    fn try_lane(&self, view: &View, subject: &Subject, probes: &[Probe], bound: Bound, fall: Vector, best: &mut Next) {
        let (probe, lane) = bound.source();
        let probe = &probes[probe];
        let other = self.lanes.blocks[probe.block as usize].slot[lane];
        let from_corner = from_fn(|d| f64::from(probe.x[d]) * self.lanes.units.length + fall[d]);
        let began = if subject.behind { self.past.span(other).from } else { Key::START };
        self.try_state(view, subject, from_corner, (other, &self.records[other as usize]), began..Key::NEVER, best);
    }

    /// The exact test of every lane but `tried` that could still beat `best`.
    #[inline(never)]
    #[expect(clippy::too_many_arguments)]
    fn try_lanes(
        &self,
        view: &View,
        subject: &Subject,
        probes: &[Probe],
        bounds: &filter::Bounds,
        tried: Bound,
        fall: Vector,
        best: &mut Next,
    ) {
        let mut limit = self.limit(best, subject.from.time());
        for row in &bounds.0[..probes.len()] {
            if !row.iter().fold(false, |any, &bound| any | (bound <= limit)) {
                continue;
            }
            for &bound in row {
                if bound <= limit && bound != tried.0 {
                    self.try_lane(view, subject, probes, Bound(bound), fall, best);
                    limit = self.limit(best, subject.from.time());
                }
            }
        }
    }

    /// Brings `best` forward to the first contact with a state in the region that has since been replaced.
    #[inline(never)]
    fn scan_past(&self, level: &super::Level, region: &Region, subject: &Subject, x: Vector, best: &mut Next) {
        region.each_cell(|place, row| {
            let from_corner = from_fn(|d| x[d] - region.corner[d] - row[d] as f64 * level.view.width[d]);
            for entry in self.past.left_since(level.first_place + place, subject.from) {
                if entry.from < best.key && entry.slot != subject.slot {
                    self.try_state(
                        &level.view,
                        subject,
                        from_corner,
                        (entry.slot, &entry.record),
                        entry.from..entry.until,
                        best,
                    );
                }
            }
        });
    }

    /// A contact counts only strictly inside the other state's span, by key, and not before the prediction's start. Any
    /// other is dropped, never moved to the present. The subject is `from_corner` away from the other state's cell.
    #[inline(always)]
    fn try_state(
        &self,
        view: &View,
        subject: &Subject,
        from_corner: Vector,
        (other, theirs): (Slot, &Record),
        span: std::ops::Range<Key>,
        best: &mut Next,
    ) {
        let mine = subject.record;
        // The image is the one in which the two are neighbours: the other was in its cell at this time.
        let time = if HISTORY { subject.from.max(span.start).time() } else { subject.from.time() };
        let apart = sub(subject.x, self.dynamics.flight(&theirs.ball, time).0);
        let shift = view.shift(from_fn(|d| apart[d] - (from_corner[d] - 0.5 * view.width[d])));
        let key = Key::collision(self.dynamics.contact(&mine.ball, &theirs.ball, shift), mine.ball.id, theirs.ball.id);
        let held = !HISTORY || (span.start < key && key < span.end && (mine.is_owned() || theirs.is_owned()));
        if held && subject.from <= key && key < best.key && other != subject.slot {
            *best = Next { key, partner: other, stamp: theirs.stamp };
        }
    }
}
