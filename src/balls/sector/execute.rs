//! Executing events: the forward path of every engine but the oracle.

use super::border::fingerprint;
use super::calendar::Next;
use super::history::Cause;
use super::isa::Isa;
use super::predict::{Footing, Start};
use super::search::Finder;
use super::{Core, Mailer, Slot};
use crate::physics::Key;

impl<const HISTORY: bool> Core<HISTORY> {
    /// Executes up to `quota` events strictly before `before`, and says how many.
    #[inline(always)]
    pub(super) fn run(
        &mut self,
        isa: impl Isa,
        finder: &mut impl Finder,
        before: f64,
        quota: u32,
        out: &mut Mailer,
    ) -> u32 {
        let mut steps = 0;
        while steps < quota {
            let (calendar, exact) = self.calendar_and_judge();
            let Some((slot, next)) = calendar.take_before(isa, before, &exact) else { break };
            self.look_ahead(finder);
            self.step(isa, finder, slot, &next, out);
            steps += 1;
        }
        self.account.counters.steps += u64::from(steps);
        if HISTORY {
            self.history.mark();
        }
        steps
    }

    /// Executes one event, and predicts for its balls.
    #[inline(always)]
    fn step(&mut self, isa: impl Isa, finder: &mut impl Finder, slot: Slot, next: &Next, out: &mut Mailer) {
        let (key, time) = (next.key, next.key.time());
        let behind = self.history.has_passed(time);
        self.history.clock = if time > self.history.clock { time } else { self.history.clock };
        let mut start = Start { key, is_new: true, behind, thorough: next.partner == Next::THOROUGH };
        let mut other = None;
        if next.is_collision() {
            if !self.still_holds(next, behind) {
                return self.schedule(slot, key, next.postponed());
            }
            // Each ball must see the other's new flight.
            if self.collide(slot, next.partner, key, behind, out) && !behind {
                self.publish_segment(finder, slot);
                self.publish_segment(finder, next.partner);
            } else {
                self.publish_near_border(isa, finder, [slot, next.partner], time, behind);
            }
            other = Some(next.partner);
        } else {
            let is_rescan = next.partner == Next::RESCAN;
            let mut footing = if behind { Footing::Unsure } else { Footing::Sure };
            if next.partner == Next::SOLO {
                self.apply_solo(slot, key, out);
            } else {
                start.is_new =
                    HISTORY && !self.history.present(slot).site.is_quiet() && self.tend(slot, key, is_rescan, out);
                footing = if start.is_new {
                    Footing::Unsure
                } else if is_rescan {
                    Footing::Leaving
                } else {
                    footing
                };
            }
            self.publish(isa, finder, slot, time, footing);
        }
        let mut slot = slot;
        loop {
            self.renew(isa, finder, slot, start);
            let Some(partner) = other.take() else { return };
            slot = partner;
        }
    }

    /// The bookkeeping of a ball near a border: its zone, or its mail. Says whether that gave it a new state.
    #[inline(never)]
    fn tend(&mut self, slot: Slot, key: Key, is_rescan: bool, out: &mut Mailer) -> bool {
        let is_owned = self.history.present(slot).site.is_owned();
        self.account.counters.duplicated += u64::from(!is_owned);
        if is_owned && is_rescan { self.change_zone(slot, key, out) } else { self.apply_mail(slot, key, out) }
    }

    /// Whether the partner, just before the collision, has the state that it was predicted with.
    #[inline(always)]
    fn still_holds(&self, next: &Next, behind: bool) -> bool {
        match behind.then(|| self.history.before(next.partner, next.key)).flatten() {
            None => self.history.present(next.partner).stamp == next.stamp,
            // A ball has one state per key.
            Some(entry) => entry.until != next.key && entry.record.stamp == next.stamp,
        }
    }

    /// Says whether both balls are private.
    #[inline(always)]
    fn collide(&mut self, slot: Slot, partner: Slot, key: Key, behind: bool, out: &mut Mailer) -> bool {
        if behind {
            self.meet_behind([slot, partner], key, out);
        }
        let [low, high] = self.history.save_pair([slot, partner], key);
        let sites = [low.site, high.site];
        let is_private = !HISTORY || sites[0].is_private() & sites[1].is_private();
        let struck = if is_private || sites[0].is_owned() & sites[1].is_owned() {
            0
        } else {
            fingerprint(if sites[0].is_owned() { &high.ball } else { &low.ball })
        };
        let effect = if self.has_extras {
            std::hint::cold_path();
            self.extras.meet(&self.dynamics, [&mut low.ball, &mut high.ball], key.time())
        } else {
            self.dynamics.collide_in_place(&mut low.ball, &mut high.ball, key.time())
        };
        if is_private || self.border.reports(sites) {
            self.account.report(key, &effect, &low.ball, Some(&high.ball), || self.border.zones.of(sites[0]).owner);
        }
        if !is_private {
            self.border.tell_collision(([low, high], &self.extras), key, struck, out);
        }
        is_private
    }

    #[inline(never)]
    fn apply_solo(&mut self, slot: Slot, key: Key, out: &mut Mailer) {
        self.history.save(slot, key, Cause::Solo);
        let (before, site) = (&self.history.present(slot).ball, self.history.present(slot).site);
        let (ball, effect) = if self.has_extras {
            self.extras.meet_solo(&self.dynamics, before, key)
        } else {
            self.dynamics.apply_solo(before, key)
        };
        self.history.set(slot, &ball);
        self.account.report(key, &effect, &ball, None, || self.id);
        if HISTORY && site.is_watched() {
            self.border.tell((self.history.present(slot), &self.extras), key, site, self.id, out);
        }
    }

    /// Moves an owned ball to the zone that it is now in, and says whether that is another.
    #[inline(always)]
    fn change_zone(&mut self, slot: Slot, key: Key, out: &mut Mailer) -> bool {
        let record = self.history.present(slot);
        let x = self.dynamics.flight(&record.ball, key.time()).0;
        !self.border.zones.of(record.site).holds(&x) && self.cross_plane(slot, key, out)
    }

    #[inline(never)]
    fn cross_plane(&mut self, slot: Slot, key: Key, out: &mut Mailer) -> bool {
        let record = self.history.present(slot);
        let (mut x, id, old) = (self.dynamics.flight(&record.ball, key.time()).0, record.ball.id, record.site);
        self.dynamics.domain.wrap(&mut x, &mut [0; 3]);
        let new = self.border.zones.site_at(x);
        if new.zone() == old.zone() {
            return false;
        }
        self.history.save(slot, key, Cause::NewZone);
        self.history.set_site(slot, new);
        self.account.sector_crossings += u64::from(!new.is_owned());
        if !old.is_watched() {
            self.border.slots.insert(id, slot);
        }
        if !new.is_seen() {
            self.border.departed.push(slot);
        }
        self.border.tell((self.history.present(slot), &self.extras), key, old, self.id, out);
        true
    }
}
