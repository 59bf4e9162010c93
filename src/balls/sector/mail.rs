//! Reading mail. A message is its ball's event: one for the future waits in the inbox, and a straggler is executed at once.

use super::calendar::Next;
use super::history::Cause;
use super::isa::Isa;
use super::predict::{Footing, Start};
use super::search::Finder;
use super::{Core, Mailer, Message, Rollback, Slot};
use crate::physics::{Ball, Key};
use crate::warp::{Envelope, ProcessId};

impl<const HISTORY: bool> Core<HISTORY> {
    /// Mail is read in batches, so that its cache misses overlap.
    #[inline(always)]
    pub(super) fn read(
        &mut self,
        isa: impl Isa,
        finder: &mut impl Finder,
        batch: &[Envelope<Message>],
        out: &mut Mailer,
    ) {
        const AHEAD: usize = 3;
        let mut slots = std::mem::take(&mut self.border.addressees);
        for part in batch.chunks(64) {
            slots.clear();
            for Envelope { message, time, .. } in part {
                let slot = self
                    .border
                    .slots
                    .get(&message.ball.id)
                    .copied()
                    .unwrap_or_else(|| self.admit_unseen(finder, &message.ball));
                self.history.prefetch(slot);
                self.calendar.prefetch(slot);
                if self.history.has_passed(*time) {
                    finder.prefetch_ball(slot);
                }
                slots.push(slot);
            }
            for (index, (mail, &slot)) in part.iter().zip(&slots).enumerate() {
                if let Some(coming) = part.get(index + AHEAD).filter(|coming| self.history.has_passed(coming.time)) {
                    let slot = slots[index + AHEAD];
                    finder.prefetch_neighbours(slot, false, || self.subject(slot, coming.time));
                }
                if self.receive(slot, mail, out) {
                    let start = Start { key: mail.message.key, is_new: true, behind: true, thorough: false };
                    self.publish(isa, finder, slot, mail.time, Footing::Unsure);
                    self.renew_near_border(isa, finder, slot, start);
                }
            }
        }
        self.border.addressees = slots;
    }

    /// Says whether the message was applied, so that its ball must predict.
    #[inline(always)]
    fn receive(&mut self, slot: Slot, mail: &Envelope<Message>, out: &mut Mailer) -> bool {
        let (key, is_late) = (mail.message.key, self.history.has_passed(mail.time));
        if is_late {
            self.admit_lateness(mail, out);
        }
        let logged = is_late.then(|| self.history.before(slot, key)).flatten();
        let applies =
            self.border.applies(&mail.message, logged.map_or(self.history.present(slot), |entry| &entry.record));
        if applies && logged.is_some() {
            out.blame(crate::warp::Cause::of(mail));
            self.roll_back(slot, key, mail.anti, out);
        }
        if mail.anti {
            self.border.inbox.cancel(slot, mail.from, &mail.message);
        } else if is_late && applies && key < self.calendar.next(slot).key {
            self.follow(slot, mail.from, &mail.message, out);
            self.account.counters.steps += 1;
            self.account.counters.duplicated += 1;
            return true;
        } else {
            self.border.inbox.insert(slot, mail.from, &mail.message);
        }
        if applies {
            self.rescan_by(slot, key);
        }
        false
    }

    #[inline(always)]
    fn admit_lateness(&mut self, mail: &Envelope<Message>, out: &mut Mailer) {
        if !mail.anti && mail.time < self.history.clock {
            out.straggler_from(mail.from, self.history.clock - mail.time);
        }
        if self.rollback == Rollback::Sector {
            out.blame(crate::warp::Cause::of(mail));
            self.roll_back_all(mail.message.key, mail.anti, out);
        }
    }

    /// Applies the ball's letter with this key, and says whether it had one.
    #[inline(always)]
    pub(super) fn apply_mail(&mut self, slot: Slot, key: Key, out: &mut Mailer) -> bool {
        let mut letters = self.border.inbox.since(slot, key).take_while(|(_, letter)| letter.message.key == key);
        let found = letters.find(|(_, letter)| self.border.applies(&letter.message, self.history.present(slot)));
        let Some((index, &letter)) = found else { return false };
        drop(letters);
        self.follow(slot, letter.sender, &letter.message, out);
        self.border.inbox.remove(slot, index);
        true
    }

    /// Gives a ball the state that a message tells of. An owner passes a hit on to the ball's other watchers.
    #[inline(always)]
    fn follow(&mut self, slot: Slot, sender: ProcessId, message: &Message, out: &mut Mailer) {
        self.history.save(slot, message.key, Cause::Letter(sender));
        let extra = message.extra.map_or(0, |extra| self.extras.add(extra));
        self.history.set(slot, &Ball { extra, ..message.ball });
        let record = self.history.present(slot);
        if message.struck != 0 {
            self.border.tell((record, &self.extras), message.key, record.site, sender, out);
        } else if self.border.zones.of(record.site).zone != message.zone {
            let site = self.border.zones.site(message.zone);
            self.history.set_site(slot, site);
            if !site.is_seen() {
                self.border.departed.push(slot);
            }
        }
    }

    /// Only ever brings a ball's event forward.
    #[inline(always)]
    pub(super) fn rescan_by(&mut self, slot: Slot, key: Key) {
        if key <= self.calendar.next(slot).key {
            let (calendar, exact) = self.calendar_and_judge();
            calendar.schedule(slot, Next::rescan(key), &exact);
        }
    }

    /// Frees the slots of balls that have left the sector's sight for good.
    pub(super) fn forget_departed(&mut self, gvt: f64) {
        let Core { border, history, calendar, .. } = self;
        border.departed.sort_unstable();
        border.departed.dedup();
        border.departed.retain(|&slot| {
            let record = history.present(slot);
            let gone = !record.site.is_seen() && history.began(slot).time() < gvt && !border.inbox.has_mail(slot);
            let forget = gone && calendar.next(slot).key >= Key::NEVER;
            if forget {
                border.slots.remove(&record.ball.id);
                border.vacant.push(slot);
            }
            !forget && !record.site.is_seen()
        });
    }
}
