//! The first half of a prediction: the ball's own events, and a scan of the cells around it.

use super::calendar::Next;
use super::filter::{self, BATCH, Bound, Bounds, FAR, Probe};
use super::lanes::MORE;
use super::predict::{Draft, Neighbour};
use super::{Level, Record, Scratch, Sector, Slot};
use crate::physics::vector::by_axis;
use crate::physics::vector::{add, add_scaled, scale, single, sub};
use crate::physics::{Key, Kind, Vector, after};
use crate::space::{Around, Extent, LANES, Region};

/// A ball at the start of its prediction.
struct Subject<'a> {
    record: &'a Record,
    time: f64,
    /// On its segment, and the image of that which is in its cell.
    unwrapped: Vector,
    x: Vector,
    v: Vector,
    /// What takes the fall since the epoch out of a position. Lanes leave it out, since it is the same for all.
    lift: Vector,
}

/// What turns a probe into a neighbour.
struct Scan {
    /// Less a probe's position, this is the centre of the probe's cell, beside the ball's segment.
    centre: Vector,
}

impl<const HISTORY: bool> Sector<HISTORY> {
    /// Fills in a draft whose slot and start are set, by the short way if that will do.
    #[inline(always)]
    pub(super) fn survey<S: pulp::Simd>(&mut self, simd: S, draft: &mut Draft) {
        self.refresh_margins(draft.from.time());
        let mine = &self.records[draft.slot as usize];
        let level = &self.levels[usize::from(mine.level)];
        if !level.roomy || (HISTORY && !mine.is_listed()) {
            return self.survey_widely(draft, None);
        }
        let subject = self.subject(draft);
        let corner = level.view.corner(mine.cell);
        let x = sub(subject.x, corner);
        let around = level.view.around(mine.cell, x);
        let found = if level.view.is_flat() {
            self.scan_around::<S, 4>(simd, level, &subject, &around, x)
        } else {
            self.scan_around::<S, 8>(simd, level, &subject, &around, x)
        };
        let Some((slot, least)) = found else { return self.survey_widely(draft, None) };
        draft.candidate = Neighbour { slot, centre: subject.unwrapped };
        draft.bounds = [self.time_of(draft, least[0]), self.time_of(draft, least[1])];
        let room = if HISTORY && mine.is_owned() {
            around.valid.narrowed(&self.zone_of(draft, subject.x).from(corner))
        } else {
            around.valid
        };
        draft.best = self.own_event(draft);
        self.schedule_look(draft, &subject, room.exit(x, subject.v, self.acceleration, self.grid.overshoot));
        if HISTORY && draft.behind {
            for &place in &around.places[..if level.view.is_flat() { 4 } else { 8 }] {
                self.scan_past(draft, level.first_place + place as usize, subject.unwrapped);
            }
        }
        if self.levels.len() > 1 {
            self.survey_widely(draft, Some(mine.level));
        }
    }

    /// The likeliest ball and the least two bounds, unless a cell overflows or some ball may be touching already.
    #[inline(always)]
    fn scan_around<S: pulp::Simd, const CELLS: usize>(
        &self,
        simd: S,
        level: &Level,
        subject: &Subject,
        around: &Around,
        x: Vector,
    ) -> Option<(Slot, [Bound; 2])> {
        let heads = &self.lanes.heads[level.first_place..];
        let mut blocks = [&self.lanes.blocks[0]; CELLS];
        for (block, &place) in blocks.iter_mut().zip(&around.places) {
            // A link with `MORE` set is out of range.
            *block = self.lanes.blocks.get(heads[place as usize] as usize)?;
        }
        let (x, per_length) = (add(x, subject.lift), self.lanes.units.per_length);
        let x = [single(x, per_length), single(sub(x, around.step), per_length)];
        let query = self.query(level, subject.record, subject.time, subject.v);
        self.scanned.set(self.scanned.get() + CELLS as u64);
        let least = if self.lanes.mixed || (HISTORY && !subject.record.is_owned()) {
            filter::scan_around::<S, true, HISTORY, CELLS>(simd, blocks, x, &query)
        } else {
            filter::scan_around::<S, false, false, CELLS>(simd, blocks, x, &query)
        };
        let (row, lane) = least[0].source();
        (least[0].0 > 0.0).then(|| (blocks[row % CELLS].occupant(lane), least))
    }

    /// The whole survey; or, given the level that `survey` has scanned, the rest of it.
    #[inline(always)]
    pub(super) fn survey_widely_with<S: pulp::Simd>(&self, simd: S, draft: &mut Draft, scanned: Option<u8>) {
        let subject = self.subject(draft);
        let mine = subject.record;
        if scanned.is_none() {
            (draft.best, draft.bounds) = (self.own_event(draft), [f64::INFINITY; 2]);
        }
        if HISTORY && !mine.is_listed() {
            return;
        }
        let mut room = self.levels[usize::from(mine.level)].view.extent(mine.cell);
        if HISTORY && mine.is_owned() {
            room = room.narrowed(&self.zone_of(draft, subject.x));
        }
        let Scratch { bounds, probes } = &mut *self.scratch.borrow_mut();
        for (_, level) in (0..).zip(&self.levels).filter(|&(index, _)| Some(index) != scanned) {
            let region = level.view.region(mine.level, subject.x);
            room = room.narrowed(&region.valid);
            self.gather(level, &region, add(subject.x, subject.lift), probes);
            let scan = Scan { centre: add_scaled(add(subject.unwrapped, subject.lift), level.view.width, 0.5) };
            let query = self.query(level, mine, subject.time, subject.v);
            for probes in probes.chunks(BATCH) {
                let least = filter::scan::<S, HISTORY>(simd, &self.lanes.blocks, probes, &query, bounds);
                if draft.thorough || least[0].0 <= 0.0 {
                    self.try_lanes(draft, &scan, probes, bounds, least);
                } else {
                    self.nominate(draft, &scan, probes, least);
                }
            }
            if HISTORY && draft.behind {
                let corner = add(region.corner, sub(subject.unwrapped, subject.x));
                region.each_cell(|place, row| {
                    let centre = by_axis(|d| corner[d] + (row[d] as f64 + 0.5) * level.view.width[d]);
                    self.scan_past(draft, level.first_place + place, centre);
                });
            }
        }
        self.schedule_look(draft, &subject, room.exit(subject.x, subject.v, self.acceleration, self.grid.overshoot));
    }

    #[inline(always)]
    fn subject(&self, draft: &Draft) -> Subject<'_> {
        let (record, time) = (&self.records[draft.slot as usize], draft.from.time());
        let (unwrapped, v) = self.dynamics.flight(&record.ball, time);
        let x = self.levels[usize::from(record.level)].view.beside(unwrapped, record.cell);
        let age = time - self.lanes.units.epoch;
        Subject { record, time, unwrapped, x, v, lift: scale(self.acceleration, -0.5 * age * age) }
    }

    /// A ghost's next message; an owned ball's next wall or thermostat event.
    #[inline(always)]
    fn own_event(&self, draft: &Draft) -> Next {
        let mine = &self.records[draft.slot as usize];
        if HISTORY && !mine.is_owned() {
            return Next::recheck(self.pending(draft.slot, draft.from).map_or(Key::NEVER, |mail| mail.key));
        }
        Next::own(if self.has_solo_events { self.dynamics.solo_event(&mine.ball) } else { Key::NEVER })
    }

    #[inline(always)]
    fn schedule_look(&self, draft: &mut Draft, subject: &Subject, wait: f64) {
        let kind = if HISTORY && !subject.record.is_owned() { Kind::GhostLook } else { Kind::Look };
        let look = Key::solo(after(subject.time, wait), subject.record.ball.id, kind);
        if look < draft.best.key {
            (draft.best.key, draft.best.partner) = (look, Next::OWN);
        }
        if self.dynamics.obstacles.is_some() && kind == Kind::Look {
            // The ball predicts again by its next event, so the search can end there.
            let first = self.dynamics.or_obstacle_hit(&subject.record.ball, subject.time, draft.best.key);
            if first < draft.best.key {
                draft.best = Next::own(first);
            }
        }
    }

    /// The bounds of an owned ball's zone, in the periodic image that `x` is in.
    #[inline(always)]
    fn zone_of(&self, draft: &Draft, x: Vector) -> Extent {
        if !self.records[draft.slot as usize].is_shared() && self.interior.contains(x) {
            return self.interior;
        }
        self.layout.extent(self.past.span(draft.slot).zone, x)
    }

    /// Lists the region's blocks, each with the position `x` from its cell's corner.
    #[inline(always)]
    fn gather(&self, level: &Level, region: &Region, x: Vector, probes: &mut Vec<Probe>) {
        let x = single(sub(x, region.corner), self.lanes.units.per_length);
        probes.clear();
        region.each_cell(|place, row| {
            let mut link = self.lanes.heads[level.first_place + place];
            while link != 0 {
                probes
                    .push(Probe { block: link & !MORE, x: by_axis(|d| x[d] - row[d] as i32 as f32 * level.width[d]) });
                link = if link & MORE == 0 { 0 } else { self.lanes.links[(link & !MORE) as usize] };
            }
        });
        self.scanned.set(self.scanned.get() + probes.len() as u64);
    }

    /// The time before which a lane with this bound cannot be touched. The bound's own digits are rounded too.
    #[inline(always)]
    fn time_of(&self, draft: &Draft, bound: Bound) -> f64 {
        let time = draft.from.time() + f64::from(bound.0) * self.lanes.units.time * (1.0 - 1.0 / 8192.0);
        if bound.0 < FAR { time } else { f64::INFINITY }
    }

    #[inline(always)]
    fn neighbour(&self, scan: &Scan, probes: &[Probe], bound: Bound) -> Neighbour {
        let (probe, lane) = bound.source();
        let probe = &probes[probe];
        let centre = add_scaled(scan.centre, by_axis(|d| f64::from(probe.x[d])), -self.lanes.units.length);
        Neighbour { slot: self.lanes.blocks[probe.block as usize].occupant(lane), centre }
    }

    /// Makes the least lane the draft's candidate, unless it has a likelier one.
    #[inline(always)]
    fn nominate(&self, draft: &mut Draft, scan: &Scan, probes: &[Probe], least: [Bound; 2]) {
        let ([first, second], held) = ([self.time_of(draft, least[0]), self.time_of(draft, least[1])], draft.bounds);
        let earlier = |a: f64, b: f64| if a < b { a } else { b };
        if held[0] == f64::INFINITY || first < held[0] {
            (draft.candidate, draft.bounds) =
                (self.neighbour(scan, probes, least[0]), [first, earlier(second, held[0])]);
        } else {
            draft.bounds[1] = earlier(first, held[1]);
        }
    }

    /// The exact test of every lane that could beat the draft's best, the likeliest first.
    #[inline(never)]
    fn try_lanes(
        &self,
        draft: &mut Draft,
        scan: &Scan,
        probes: &[Probe],
        bounds: &Bounds,
        [first, second]: [Bound; 2],
    ) {
        let matters =
            |draft: &Draft, bound: Bound| bound.0 < FAR && self.time_of(draft, bound) <= draft.best.key.time();
        let try_lane = |draft: &mut Draft, bound: Bound| {
            self.try_present(draft, self.neighbour(scan, probes, bound));
        };
        for bound in [first, second] {
            if !matters(draft, bound) {
                return;
            }
            try_lane(draft, bound);
        }
        for row in &bounds.0[..probes.len()] {
            let mut rest =
                (0..LANES).fold(0_u32, |rest, lane| rest | u32::from(row[lane] > second.0 && row[lane] < FAR) << lane);
            while rest != 0 {
                let bound = Bound(row[rest.trailing_zeros() as usize]);
                rest &= rest - 1;
                if matters(draft, bound) {
                    try_lane(draft, bound);
                }
            }
        }
    }

    /// The exact test of every state of a cell that has been replaced since the prediction's start.
    #[inline(never)]
    fn scan_past(&self, draft: &mut Draft, place: usize, centre: Vector) {
        let owned = self.records[draft.slot as usize].is_owned();
        for entry in self.past.left_since(place, draft.from) {
            if (owned || entry.record.is_owned()) && entry.from < draft.best.key {
                let span = entry.from.later(draft.from)..entry.until;
                self.try_state(draft, Neighbour { slot: entry.slot, centre }, &entry.record, span);
            }
        }
    }
}
