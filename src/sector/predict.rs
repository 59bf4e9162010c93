//! Finding a ball's next event, in two halves: a survey of its neighbours in single precision, then the exact test of the
//! one that it is likeliest to touch.
//!
//! Invariant: of any two states, not both ghosts, that touch while both hold, one ball is scheduled no later than that
//! contact. Whichever of the two predicted last scanned the other's cell, since a ball predicts on entering a cell and
//! before it can touch anything outside the region that it scanned.

use super::calendar::Next;
use super::{Record, Sector, Slot};
use crate::physics::vector::sub;
use crate::physics::{Key, Vector};
use std::ops::Range;

/// A prediction in progress.
#[derive(Clone, Copy)]
pub struct Draft {
    pub slot: Slot,
    pub from: Key,
    /// Whether the survey is to make every exact test itself, and leave no candidate.
    pub thorough: bool,
    /// Whether any state here began after `from`.
    pub behind: bool,
    /// The ball's own stamp.
    pub stamp: u32,
    /// The first event known so far.
    pub best: Next,
    pub candidate: Neighbour,
    /// The candidate cannot be touched before the first of these times, nor any other ball before the second. If the
    /// first is infinite there is no candidate.
    pub bounds: [f64; 2],
}

/// A ball found in a cell.
#[derive(Clone, Copy, Default)]
pub struct Neighbour {
    pub slot: Slot,
    /// A point less than half a box from it, in the periodic image where it is beside the predicted ball's segment.
    pub centre: Vector,
}

impl Default for Draft {
    fn default() -> Draft {
        let (best, bounds) = (Next::recheck(Key::NEVER), [f64::INFINITY; 2]);
        Draft {
            slot: 0,
            from: Key::START,
            thorough: true,
            behind: false,
            stamp: 0,
            best,
            candidate: Neighbour::default(),
            bounds,
        }
    }
}

/// The unfinished predictions of one event. Their balls are not in the calendar.
#[derive(Default)]
pub struct Drafts {
    drafts: [Draft; 2],
    count: usize,
}

impl Drafts {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// No later than any event that they will give.
    #[inline(always)]
    pub fn bound(&self) -> Key {
        let first = |index: usize| {
            let draft = &self.drafts[index];
            if index < self.count {
                draft.bounds[0].to_bits().min(draft.best.key.time().to_bits())
            } else {
                f64::INFINITY.to_bits()
            }
        };
        Key::first_at(f64::from_bits(first(0).min(first(1))))
    }
}

impl<const HISTORY: bool> Sector<HISTORY> {
    /// The ball's first event at or after `from`, which may be in its neighbours' past.
    #[inline(never)]
    pub(super) fn predict(&mut self, slot: Slot, from: Key) -> Next {
        let mut draft = Draft { slot, from, behind: HISTORY && from < self.past.latest, ..Draft::default() };
        self.refresh_margins(from.time());
        self.survey_widely(&mut draft, None);
        draft.best
    }

    #[inline(always)]
    pub(super) fn begin_prediction<S: pulp::Simd>(&mut self, simd: S, slot: Slot, from: Key, drafts: &mut Drafts) {
        let draft = &mut drafts.drafts[drafts.count % 2];
        drafts.count += 1;
        (draft.slot, draft.from, draft.thorough, draft.stamp) = (slot, from, false, self.records[slot as usize].stamp);
        draft.behind = HISTORY && from < self.past.latest;
        self.calendar.preset(slot, Next::recheck(Key::NEVER));
        self.survey(simd, draft);
        self.fetch_record(draft.candidate.slot);
        if HISTORY && draft.behind {
            self.past.prefetch(draft.candidate.slot);
        }
    }

    /// Schedules the drafts' balls. `now` is the key of the last event executed, which is before their bounds.
    #[inline(always)]
    pub(super) fn finish_all(&mut self, drafts: &mut Drafts, now: Key) {
        for draft in &mut drafts.drafts[..std::mem::take(&mut drafts.count)] {
            self.finish(draft, now);
        }
    }

    #[inline(always)]
    fn finish(&mut self, draft: &mut Draft, now: Key) {
        let mine = &self.records[draft.slot as usize];
        if mine.stamp != draft.stamp {
            // It has been struck since, and has a newer prediction.
            return;
        }
        let open = |draft: &Draft, bound: usize| {
            (draft.bounds[bound] <= draft.best.key.time()) & draft.bounds[bound].is_finite()
        };
        if open(draft, 0) {
            // A candidate that has changed since has itself predicted, so only its present state matters.
            self.try_present(draft, draft.candidate);
            if open(draft, 1) {
                draft.best = self.predict(draft.slot, now);
            }
        }
        self.calendar.schedule(draft.slot, draft.best);
    }

    /// The exact test against a neighbour's present state.
    #[inline(always)]
    pub(super) fn try_present(&self, draft: &mut Draft, neighbour: Neighbour) {
        let start =
            if HISTORY && draft.behind { self.past.span(neighbour.slot).from.later(draft.from) } else { draft.from };
        self.try_state(draft, neighbour, &self.records[neighbour.slot as usize], start..Key::NEVER);
    }

    /// The exact test against `theirs`, a state of `neighbour` that holds for `span`.
    ///
    /// A contact counts only inside that span, by key, and not before the prediction's start. Any other is dropped,
    /// never moved to the present. One at the span's very start would be a second state for one key, but a contact is
    /// always later than both segments' starts.
    #[inline(always)]
    pub(super) fn try_state(&self, draft: &mut Draft, neighbour: Neighbour, theirs: &Record, span: Range<Key>) {
        let mine = &self.records[draft.slot as usize];
        // The image is the one in which the two are neighbours: the other was in its cell at this time.
        let there = self.dynamics.flight(&theirs.ball, span.start.time()).0;
        let shift = self.levels[0].view.shift(sub(neighbour.centre, there));
        let key = Key::collision(self.dynamics.contact(&mine.ball, &theirs.ball, shift), mine.ball.id, theirs.ball.id);
        let held = !HISTORY || (key < span.end && (mine.is_owned() || theirs.is_owned()));
        if held && span.start <= key && key < draft.best.key && neighbour.slot != draft.slot {
            draft.best = Next { key, partner: neighbour.slot, stamp: theirs.stamp };
        }
    }
}
