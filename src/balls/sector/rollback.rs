//! Undoing, ball by ball.
//!
//! Invariant: a ball's scheduled key is above the keys of all its states. Speculative states may be impossible (overlaps, a
//! ball owned twice or by nobody); they are undone before GVT reaches them.

use super::border::fingerprint;
use super::history::{BallRecord, Cause, Entry};
use super::{Core, Mailer, Message, Slot};
use crate::physics::{Key, Vector};
use crate::warp::{Cause as Culprit, ProcessId};
use smallvec::{SmallVec, smallvec};

impl<const HISTORY: bool> Core<HISTORY> {
    /// Removes the ball's states from `key` on, and all that collisions made of them.
    #[cold]
    pub(super) fn roll_back(&mut self, slot: Slot, key: Key, secondary: bool, out: &mut Mailer) {
        let place = self.place_of(slot, key);
        let depth = self.undo(slot, key, out);
        out.rollback_at(Some(place), depth, secondary);
    }

    /// Where a ball was at `key`.
    fn place_of(&self, slot: Slot, key: Key) -> Vector {
        let record = self.history.before(slot, key).map_or(self.history.present(slot), |entry| &entry.record);
        self.dynamics.restarted(&record.ball, key.time()).x
    }

    /// Makes way for a collision in the sector's past. One of its balls is there for a message, which is to blame.
    #[cold]
    pub(super) fn meet_behind(&mut self, [slot, partner]: [Slot; 2], key: Key, out: &mut Mailer) {
        let noted = |slot: Slot| {
            self.culprits.get(&slot).filter(|(since, _)| *since >= self.history.began(slot)).map(|it| it.1)
        };
        let by_letter = |slot: Slot| match self.history.previous(slot) {
            Some(&Entry { cause: Cause::Letter(sender), until, .. }) => Some(Culprit::straggler(sender, until.time())),
            _ => None,
        };
        let culprit = noted(slot).or(by_letter(slot)).or(noted(partner)).or(by_letter(partner)).unwrap_or_default();
        out.blame(culprit);
        if self.history.began(partner) >= key {
            self.roll_back(partner, key, false, out);
        }
        self.culprits.extend([slot, partner].map(|slot| (slot, (key, culprit))));
    }

    /// Removes every state that began after `key`.
    #[cold]
    pub(super) fn roll_back_all(&mut self, key: Key, secondary: bool, out: &mut Mailer) {
        let all = self.history.all_since(key);
        let place = all.last().map(|&(slot, key)| self.place_of(slot, key));
        let depth = all.into_iter().map(|(slot, key)| self.undo(slot, key, out)).sum();
        if depth > 0 {
            out.rollback_at(place, depth, secondary);
        }
    }

    fn undo(&mut self, slot: Slot, key: Key, out: &mut Mailer) -> u32 {
        let mut cascade: SmallVec<[(Slot, Key); 8]> = smallvec![(slot, key)];
        let mut depth = 0;
        while let Some(&(slot, key)) = cascade.last() {
            let Some(&Entry { until, cause, .. }) = self.history.previous(slot).filter(|entry| entry.until >= key)
            else {
                cascade.pop();
                continue;
            };
            match cause {
                // The two halves of a collision are undone together, once all that followed either has been.
                Cause::Collision(partner) if self.history.began(partner) > until => {
                    cascade.push((partner, self.history.began(partner)));
                }
                Cause::Collision(partner) => {
                    self.undo_collision([slot, partner], until, out);
                    depth += 2;
                }
                _ => {
                    self.undo_own(slot, out);
                    depth += 1;
                }
            }
        }
        self.account.counters.undone += u64::from(depth);
        depth
    }

    fn undo_collision(&mut self, slots: [Slot; 2], key: Key, out: &mut Mailer) {
        let [(a, undone_a), (b, undone_b)] = slots.map(|slot| self.history.undo(slot));
        let (low, high) = if a.record.ball.id == key.low() { (&a.record, &b.record) } else { (&b.record, &a.record) };
        if let Some(owner) = self.border.blind_owner([low.site, high.site]) {
            let ghost = if low.site.is_owned() { high } else { low };
            out.cancel(owner, key.time(), self.message(key, ghost, fingerprint(&ghost.ball)));
        }
        if self.border.reports([low.site, high.site]) {
            let (mut balls, mut extras) = ([low.ball, high.ball], [low, high].map(|it| self.extras.of(&it.ball)));
            let effect = self.dynamics.meet(balls.each_mut(), &mut extras, key.time());
            self.account.retract(key, &effect, &balls[0], Some(&balls[1]));
        }
        self.withdraw(&a, &undone_a, self.border.zones.of(b.record.site).owner, out);
        self.withdraw(&b, &undone_b, self.border.zones.of(a.record.site).owner, out);
    }

    /// Undoes a step that had no other ball in it.
    fn undo_own(&mut self, slot: Slot, out: &mut Mailer) {
        let (entry, undone) = self.history.undo(slot);
        let (key, restored, mut informed) = (entry.until, &entry.record, self.id);
        match entry.cause {
            Cause::Solo => {
                let (ball, effect) = self.dynamics.meet_solo(&restored.ball, &mut self.extras.of(&restored.ball), key);
                self.account.retract(key, &effect, &ball, None);
            }
            Cause::Letter(sender) => {
                let struck = if restored.site.is_owned() { fingerprint(&restored.ball) } else { 0 };
                let message = self.message(key, &undone, struck);
                self.border.inbox.insert(slot, sender, &message);
                informed = sender;
            }
            _ => self.account.sector_crossings -= u64::from(!undone.site.is_owned()),
        }
        self.withdraw(&entry, &undone, informed, out);
    }

    fn message(&self, key: Key, record: &BallRecord, struck: u64) -> Message {
        self.border.message(key, (record, &self.extras), struck)
    }

    /// Cancels what was sent of a state that has been undone, and has its ball predict again from there.
    fn withdraw(&mut self, entry: &Entry, undone: &BallRecord, informed: ProcessId, out: &mut Mailer) {
        let (key, restored) = (entry.until, &entry.record);
        if restored.site.is_owned() {
            let message = self.message(key, undone, 0);
            self.border.each_to_tell([restored.site, undone.site], informed, |to| out.cancel(to, key.time(), message));
        }
        if !restored.site.is_seen() {
            self.border.departed.push(entry.slot);
        }
        self.culprits.insert(entry.slot, (key, out.cause()));
        self.rescan_by(entry.slot, key);
    }
}
