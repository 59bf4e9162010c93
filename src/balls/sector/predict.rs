//! Finding a ball's next event: its own, or a collision with the ball that the search finds likeliest.
//!
//! Invariant: of any two states, not both ghosts, that touch while both hold, one ball is scheduled no later than that
//! contact. Whichever of the two predicted last found the other, since a ball predicts whenever it takes a state, has one
//! restored, or leaves its room.

use super::calendar::{Calendar, Next};
use super::exact::Exact;
use super::isa::{Isa, apart};
use super::search::{Finder, Room, Subject};
use super::{Core, Slot};
use crate::physics::{Ball, Key, after};

/// Whether a ball that is about to predict is in the room that the search gave it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Footing {
    Sure,
    Unsure,
    Leaving,
}

/// The step that a prediction follows.
#[derive(Clone, Copy)]
pub struct Start {
    pub key: Key,
    /// Whether it gave the ball a new state.
    pub is_new: bool,
    /// Whether the sector had passed its time already.
    pub behind: bool,
    /// Whether every ball that could come first is to be given the exact test at once.
    pub thorough: bool,
}

impl Start {
    /// The first key at which the ball can have an event.
    #[inline(always)]
    fn from(&self) -> Key {
        if self.is_new { self.key.successor() } else { self.key }
    }
}

impl<const HISTORY: bool> Core<HISTORY> {
    #[inline(always)]
    fn exact(&self) -> Exact<'_, HISTORY> {
        Exact {
            dynamics: &self.dynamics,
            images: &self.images,
            history: &self.history,
            extras: &self.extras,
            inbox: &self.border.inbox,
        }
    }

    #[inline(always)]
    pub(super) fn calendar_and_judge(&mut self) -> (&mut Calendar, Exact<'_, HISTORY>) {
        let Core { calendar, dynamics, images, history, extras, border, .. } = self;
        (calendar, Exact { dynamics, images, history, extras, inbox: &border.inbox })
    }

    /// Schedules `next`, or the ball's first letter from `from` on.
    #[inline(always)]
    pub(super) fn schedule(&mut self, slot: Slot, from: Key, next: Next) {
        let (calendar, exact) = self.calendar_and_judge();
        calendar.schedule(slot, exact.or_letter(slot, from, next), &exact);
    }

    #[inline(always)]
    pub(super) fn subject(&self, slot: Slot, time: f64) -> Subject {
        let record = self.history.present(slot);
        let ((x, v), is_ghost) = (self.dynamics.flight(&record.ball, time), HISTORY && !record.site.is_owned());
        let radius = self.influence.radius(record.ball.radius);
        Subject { slot, time, clock: self.history.clock, x, v, radius, is_ghost }
    }

    /// Schedules the next event of a ball that has just been published.
    #[inline(always)]
    pub(super) fn renew(&mut self, isa: impl Isa, finder: &mut impl Finder, slot: Slot, start: Start) {
        if HISTORY && (start.behind || !self.history.present(slot).site.is_quiet()) {
            return self.renew_near_border(isa, finder, slot, start);
        }
        let next = self.predict::<true>(isa, finder, slot, Start { behind: false, ..start });
        let (calendar, exact) = self.calendar_and_judge();
        calendar.schedule(slot, next, &exact);
    }

    #[inline(always)]
    pub(super) fn renew_near_border(&mut self, isa: impl Isa, finder: &mut impl Finder, slot: Slot, start: Start) {
        apart!(isa, self.renew_with_mail(isa, finder; slot, start));
    }

    #[inline(always)]
    fn renew_with_mail(&mut self, isa: impl Isa, finder: &mut impl Finder, slot: Slot, start: Start) {
        let is_absent = self.history.present(slot).site.is_absent();
        let next = if is_absent { Next::NONE } else { self.predict::<false>(isa, finder, slot, start) };
        self.schedule(slot, start.key.successor(), next);
    }

    /// `publish` for an owned ball at the start of its segment, where it is sure of its room.
    #[inline(always)]
    pub(super) fn publish_segment(&mut self, finder: &mut impl Finder, slot: Slot) {
        let Ball { t0: time, x, v, radius, .. } = self.history.present(slot).ball;
        let radius = self.influence.radius(radius);
        finder.publish(&Subject { slot, time, clock: self.history.clock, x, v, radius, is_ghost: false });
    }

    /// `publish` for the balls of a collision.
    #[inline(always)]
    pub(super) fn publish_near_border(
        &mut self,
        isa: impl Isa,
        finder: &mut impl Finder,
        slots: [Slot; 2],
        time: f64,
        behind: bool,
    ) {
        for slot in slots {
            if !behind && self.history.present(slot).site.is_owned() {
                self.publish_segment(finder, slot);
            } else {
                apart!(isa, self.publish(isa, finder; slot, time, Footing::Unsure));
            }
        }
    }

    /// Gives the search the ball's flight.
    #[inline(always)]
    pub(super) fn publish(&mut self, isa: impl Isa, finder: &mut impl Finder, slot: Slot, time: f64, footing: Footing) {
        let (who, site) = (self.subject(slot, time), self.history.present(slot).site);
        if footing != Footing::Sure || who.is_ghost {
            let is_seen = !HISTORY || site.is_seen();
            let room = if is_seen { finder.settle(isa, &who, footing == Footing::Leaving) } else { Room::None };
            if HISTORY && !(room == Room::Interior && site.is_quiet()) {
                let is_quiet = (room == Room::Interior) & site.is_private();
                self.history.set_site(slot, site.settled(is_quiet, room == Room::None));
            }
            if room == Room::None {
                assert!(who.is_ghost, "an owned ball is in view");
                return finder.withdraw(isa, &who);
            }
        }
        finder.publish(&who);
    }

    /// The next event of a ball that has just been published, its mail aside. `QUIET` promises that its site is.
    #[inline(always)]
    pub(super) fn predict<const QUIET: bool>(
        &mut self,
        isa: impl Isa,
        finder: &mut impl Finder,
        slot: Slot,
        start: Start,
    ) -> Next {
        let (mut who, Start { behind, thorough, .. }) = (self.subject(slot, start.key.time()), start);
        if QUIET {
            (who.is_ghost, who.clock) = (false, who.time);
        }
        // A scan overlooks the balls that are within range and parting.
        if self.dynamics.interactions.is_some() {
            std::hint::cold_path();
            return self.predict_thoroughly(isa, finder, slot, start.from(), behind);
        }
        let scan = finder.scan(isa, &who);
        let [first, second] = scan.bounds;
        if thorough || first <= who.time {
            return self.predict_thoroughly(isa, finder, slot, start.from(), behind);
        }
        let mut own = self.own_event::<QUIET>(&who, scan.exit);
        if behind {
            own = self.or_changed(finder, &who, start.from(), own);
            if own.is_collision() && own.key.time() < first {
                return own;
            }
        }
        let (time, is_rescan) = (own.key.time(), own.partner == Next::RESCAN);
        let tentative = Next::new(Key::first_at(first), scan.candidate, self.history.last_stamp());
        let tentative = tentative.until(if second < time { second } else { time }, is_rescan & (time < second));
        tentative.or((first <= time) & (first < f64::INFINITY), own)
    }

    /// With the exact test of every ball that could come first, for when one may be touching already.
    #[inline(always)]
    fn predict_thoroughly(
        &mut self,
        isa: impl Isa,
        finder: &mut impl Finder,
        slot: Slot,
        from: Key,
        behind: bool,
    ) -> Next {
        apart!(isa, self.try_suspects(isa, finder; slot, from, behind))
    }

    #[inline(always)]
    fn try_suspects(&mut self, isa: impl Isa, finder: &mut impl Finder, slot: Slot, from: Key, behind: bool) -> Next {
        let who = self.subject(slot, from.time());
        self.suspects.clear();
        let exit = finder.suspects(isa, &who, &mut self.suspects);
        let mut best = self.own_event::<false>(&who, exit);
        if behind {
            best = self.or_changed(finder, &who, from, best);
        }
        self.suspects.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for &(bound, other) in &self.suspects {
            if bound > best.key.time() {
                break;
            }
            let start = if bound > who.time { Key::first_at(bound) } else { from };
            self.exact().try_ball(&mut best, self.history.present(slot), other, start);
        }
        best
    }

    /// The ball's next rescan, or before that an owned ball's hit on a wall or an obstacle, or its thermostat event.
    #[inline(always)]
    fn own_event<const QUIET: bool>(&self, who: &Subject, mut exit: f64) -> Next {
        let record = || self.history.present(who.slot);
        if HISTORY && !QUIET && !who.is_ghost && !record().site.is_quiet() {
            exit = self.border.zones.of(record().site).exit(
                [&who.x, &who.v, &self.dynamics.acceleration()],
                self.overshoot,
                exit,
            );
        }
        let rescan = Key::first_at(after(who.time, exit));
        let mut first = rescan;
        if self.has_solo_events && !who.is_ghost {
            first = self.dynamics.or_solo_event(&record().ball, first);
        }
        if self.dynamics.obstacles.is_some() && !who.is_ghost {
            // The ball predicts again by its next event, so the search can end there.
            first = self.dynamics.or_obstacle_hit(&record().ball, who.time, first);
        }
        Next::new(first, if first == rescan { Next::RESCAN } else { Next::SOLO }, 0)
    }

    /// `best`, or an earlier contact with a ball whose flight at the subject's time the search no longer holds.
    #[inline(always)]
    fn or_changed(&mut self, finder: &impl Finder, who: &Subject, from: Key, mut best: Next) -> Next {
        self.changed.clear();
        finder.changed(who, &mut self.changed);
        for &other in &self.changed {
            best = self.exact().try_past(best, self.history.present(who.slot), other, from);
        }
        best
    }

    /// A ball is in its room until its next event.
    pub(super) fn move_epoch(&self, finder: &mut impl Finder) {
        let clock = self.history.clock;
        finder.move_epoch(clock, if HISTORY { self.history.committed } else { clock }, |slot| {
            self.subject(slot, self.calendar.next(slot).key.time().min(clock))
        });
    }
}
