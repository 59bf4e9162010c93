//! What makes a sector a Time Warp process: saving states, telling other sectors, and undoing ball by ball.
//!
//! Invariants: the keys of a ball's states rise strictly, and its scheduled key is above them all. Speculative states may
//! be impossible (overlaps, a ball owned twice or by nobody); they are undone before GVT reaches them.

use super::calendar::Next;
use super::execute::Site;
use super::inbox::{Message, NO_MAIL};
use super::past::{Entry, NO_PARTNER};
use super::{Mailer, Record, Rollback, Sector, Slot};
use crate::physics::{Ball, Key};
use crate::space::{Watchers, Zone};
use crate::warp::{Counters, Envelope, Process, ProcessId};
use smallvec::{SmallVec, smallvec};

impl<const HISTORY: bool> Sector<HISTORY> {
    /// Logs the ball's present state, which `ball` at `site` is about to replace, and tells the watchers.
    #[inline(always)]
    pub(super) fn save(
        &mut self,
        slot: Slot,
        key: Key,
        ball: &Ball,
        site: Site,
        partner: (Slot, ProcessId),
        out: &mut Mailer,
    ) {
        let old = &self.records[slot as usize];
        if old.is_owned() && (old.flags | site.flags) & Record::SHARED != 0 {
            self.work.sector_crossings += u64::from(site.flags & Record::OWNED == 0);
            for to in self.audience(key, [self.past.span(slot).zone, site.zone], partner.1) {
                out.send(to, key.time(), Message { key, ball: *ball });
            }
        }
        let place = self.levels[usize::from(old.level)].place(old.cell);
        self.past.push(slot, old, place, key, partner.0, site.zone);
        self.counters.saved += 1;
    }

    /// Who must be told that an owned ball stepped from one zone to another at `key`: all who see it before or after,
    /// but for its partner's owner, who computes the collision itself.
    fn audience(&self, key: Key, [before, after]: [Zone; 2], partners_owner: ProcessId) -> Watchers {
        let mut audience = Watchers::new();
        let mut add = |sector| {
            if sector != self.id && sector != partners_owner && !audience.contains(&sector) {
                audience.push(sector);
            }
        };
        if key.kind().is_physical() || before != after {
            self.layout.each_watcher(before, &mut add);
        }
        if before != after {
            self.layout.each_watcher(after, &mut add);
        }
        audience
    }

    /// A ghost's first message from `key` on, passing over any whose key it already has a state for.
    #[inline]
    pub(super) fn pending(&self, slot: Slot, key: Key) -> Option<&Message> {
        let span = HISTORY.then(|| self.past.span(slot)).filter(|_| !self.records[slot as usize].is_owned())?;
        self.inbox.first(span.mail, key, span.from)
    }

    /// Removes the ball's states from `key` on, and all that collisions made of them.
    #[cold]
    pub(super) fn roll_back(&mut self, slot: Slot, key: Key, secondary: bool, out: &mut Mailer) {
        let depth = self.undo(slot, key, out);
        out.rollback(depth, secondary);
    }

    fn undo(&mut self, slot: Slot, key: Key, out: &mut Mailer) -> u32 {
        let mut cascade: SmallVec<[(Slot, Key); 8]> = smallvec![(slot, key)];
        let mut depth = 0;
        while let Some(&(slot, key)) = cascade.last() {
            let from = self.past.span(slot).from;
            if from < key {
                cascade.pop();
                continue;
            }
            let partner = self.past.before(slot, from).map_or(NO_PARTNER, |entry| entry.partner);
            // The two halves of a collision are undone together, once all that followed either has been.
            if partner != NO_PARTNER && self.past.span(partner).from > from {
                cascade.push((partner, self.past.span(partner).from));
            } else {
                depth += self.undo_event(slot, partner, from, out);
            }
        }
        self.counters.undone += u64::from(depth);
        depth
    }

    /// Undoes the event at `key`, which made the present state of the ball and of its partner, if it has one.
    fn undo_event(&mut self, slot: Slot, partner: Slot, key: Key, out: &mut Mailer) -> u32 {
        let mine = self.past.span(slot).zone;
        let entry = self.past.pop(slot);
        if partner == NO_PARTNER {
            if entry.record.is_owned() && key.kind().is_physical() {
                self.retract(key, &self.dynamics.apply_solo(&entry.record.ball, key).1);
            }
            self.restore(&entry, mine, self.id, out);
            return 1;
        }
        let theirs = self.past.span(partner).zone;
        let other = self.past.pop(partner);
        let (low, high) = if entry.record.ball.id == key.low() { (&entry, &other) } else { (&other, &entry) };
        if low.record.is_owned() {
            self.retract(key, &self.dynamics.collide(&low.record.ball, &high.record.ball, key.time()).1);
        }
        self.restore(&entry, mine, self.layout.owner(other.zone), out);
        self.restore(&other, theirs, self.layout.owner(entry.zone), out);
        2
    }

    /// The reverse of `report`. The effect has been computed again, to the same bits.
    fn retract(&mut self, key: Key, effect: &crate::physics::Effect) {
        self.tally.retract(effect);
        self.counters.rolled_back += 1;
        self.wedges.retain(|&wedge| wedge != key);
        if let Some(events) = &mut self.events {
            let index = events.iter().rposition(|event| event.key == key).expect("an undone event was reported");
            events.remove(index);
        }
    }

    /// Makes a logged state the present one again, withdrawing the step from it into the zone `undone`.
    fn restore(&mut self, entry: &Entry, undone: Zone, partners_owner: ProcessId, out: &mut Mailer) {
        let (slot, key, old) = (entry.slot, entry.until, &entry.record);
        if old.is_owned() {
            self.work.sector_crossings -= u64::from(self.layout.owner(undone) != self.id);
            for to in self.audience(key, [entry.zone, undone], partners_owner) {
                out.cancel(to, key.time(), Message { key, ball: old.ball });
            }
        }
        self.relist(slot, old.cell, old.flags);
        let record = &mut self.records[slot as usize];
        (record.ball, record.stamp) = (old.ball, old.stamp);
        self.rewrite_lane(slot, entry.from.time());
        self.recheck(slot, key);
    }

    /// Only ever brings a ball's event forward.
    fn recheck(&mut self, slot: Slot, key: Key) {
        if key < self.calendar.next(slot).key {
            self.calendar.schedule(slot, Next::recheck(key));
        }
    }

    /// Frees old mail, and forgets balls that have left the sector's sight for good.
    fn sweep(&mut self, gvt: f64) {
        self.addressees.retain(|&slot| {
            let tray = &mut self.past.span_mut(slot).mail;
            self.inbox.commit(tray, gvt);
            *tray != NO_MAIL
        });
        self.departed.sort_unstable();
        self.departed.dedup();
        self.departed.retain(|&slot| {
            let (record, span) = (&self.records[slot as usize], self.past.span(slot));
            let gone = !record.is_listed() && span.from.time() < gvt && span.mail == NO_MAIL;
            let forget = gone && self.calendar.next(slot).key >= Key::NEVER;
            if forget {
                self.slots.remove(&record.ball.id);
                self.vacant.push(slot);
            }
            !forget && !record.is_listed()
        });
        self.swept = self.inbox.len();
    }
}

impl<const HISTORY: bool> Process for Sector<HISTORY> {
    type Message = Message;

    fn receive(&mut self, mail: &Envelope<Message>, out: &mut Mailer) {
        assert!(HISTORY, "a lone sector gets no mail");
        let Message { key, ref ball } = mail.message;
        let slot = self.slots.get(&ball.id).copied().unwrap_or_else(|| self.admit_unseen(ball));
        let tray = &mut self.past.span_mut(slot).mail;
        if mail.anti {
            self.inbox.cancel(*tray, mail.from, key);
        } else {
            if *tray == NO_MAIL {
                self.addressees.push(slot);
            }
            self.inbox.insert(tray, mail.from, &mail.message);
        }
        if key < self.past.latest {
            if !mail.anti {
                out.straggler(self.past.latest.time() - key.time());
            }
            if self.rollback == Rollback::Sector {
                let depth = self.past.all_since(key).into_iter().map(|(slot, key)| self.undo(slot, key, out)).sum();
                if depth > 0 {
                    out.rollback(depth, mail.anti);
                }
            }
        }
        // If the ball is ours at that key, one of two owners is wrong. The message waits in case it is this one.
        let logged = self.past.before(slot, key).map(|entry| entry.record.is_owned());
        if !logged.unwrap_or_else(|| self.records[slot as usize].is_owned()) {
            if logged.is_some() {
                self.roll_back(slot, key, mail.anti, out);
            }
            self.recheck(slot, key);
        }
    }

    fn anticipate(&mut self, batch: &[Envelope<Message>]) {
        self.fetch_for_mail(batch);
    }

    fn advance(&mut self, before: f64, quota: u32, out: &mut Mailer) -> u32 {
        self.run(before, quota, out)
    }

    fn earliest(&mut self) -> f64 {
        self.calendar.first().time()
    }

    fn commit(&mut self, gvt: f64) -> Result<(), String> {
        if let Some(wedge) = self.wedges.iter().find(|wedge| wedge.time() < gvt) {
            self.wedged_at = Some(wedge.time());
            return Err("the clock has stopped".to_owned());
        }
        self.past.commit(gvt);
        // A sweep visits every ball that has mail, so it waits until there is some to free.
        if self.inbox.len() > self.swept + self.swept / 2 || self.past.bytes() == 0 || self.swept < 64 {
            self.sweep(gvt);
        }
        Ok(())
    }

    fn history_bytes(&self) -> usize {
        self.past.bytes() + self.inbox.bytes()
    }

    fn counters(&self) -> Counters {
        self.counters
    }
}
