//! Going back: mail, and the undoing of just those segments that it proves wrong.

use super::{Ending, Handle, Message, Name, Sector, Successor};
use crate::physics::Key;
use crate::warp::{Envelope, Outbox};
use std::cmp::Reverse;

#[derive(Clone, Copy)]
pub enum Undo {
    /// The event that ended this owned segment did not happen.
    Reopen(Handle),
    /// This owned segment never began.
    Withdraw(Handle),
}

impl Sector {
    pub(super) fn read(&mut self, mail: &Envelope<Message>, out: &mut Outbox<Message>) {
        if mail.time < self.clock && !mail.anti {
            out.straggler(self.clock - mail.time);
        }
        let (Message::Begin(name, _) | Message::End(name, _)) = mail.message;
        if let (Message::Begin(_, body), false) = (mail.message, mail.anti) {
            self.begin(body, Some((mail.from, name)), None, out);
            return;
        }
        // It cannot have been committed, since the mail's time is within its span.
        let handle = self.received[&(mail.from, name)];
        let segment = &mut self.segments[handle.slot as usize];
        match mail.message {
            Message::Begin(..) if segment.is_owned => self.undo(vec![Undo::Withdraw(handle)], true, out),
            Message::Begin(..) => {
                self.undo_collisions(handle, Key::START, true, out);
                self.release(handle.slot);
            }
            Message::End(..) if mail.anti => self.resume(handle),
            Message::End(_, key) => {
                segment.end = key;
                self.fossils.push(Reverse((key, handle)));
                self.undo_collisions(handle, key, false, out);
            }
        }
    }

    /// Undoes every event from `time` on, as if each neighbour did the same.
    pub fn undo_from(&mut self, time: f64, out: &mut Outbox<Message>) {
        let undo = |(slot, segment): (u32, &super::Segment)| match () {
            () if !segment.is_live => None,
            () if segment.flight.body.t0 >= time => Some(Undo::Withdraw(self.handle(slot))),
            () => (segment.ending.is_some() && segment.end.time() >= time).then(|| Undo::Reopen(self.handle(slot))),
        };
        self.undo((0..).zip(&self.segments).filter_map(undo).collect(), false, out);
    }

    /// Undoes the collisions of owned segments with a ghost that come after `key`.
    fn undo_collisions(&mut self, ghost: Handle, key: Key, secondary: bool, out: &mut Outbox<Message>) {
        if self.clock < key.time() {
            return;
        }
        let bounds = self.segments[ghost.slot as usize].flight.bounds(&self.cage);
        self.broad.neighbours(ghost.slot, &bounds, &mut self.neighbours);
        let is_wrong = |&&slot: &&u32| {
            let segment = &self.segments[slot as usize];
            segment.end > key && segment.ending.as_ref().is_some_and(|ending| ending.partner == Some(ghost))
        };
        let wrong = self.neighbours.iter().filter(is_wrong).map(|&slot| Undo::Reopen(self.handle(slot))).collect();
        self.undo(wrong, secondary, out);
    }

    /// Does `work`, and undoes all that followed from what it undoes.
    pub(super) fn undo(&mut self, mut work: Vec<Undo>, secondary: bool, out: &mut Outbox<Message>) {
        let before = self.counters.undone;
        while let Some(undo) = work.pop() {
            let (Undo::Reopen(handle) | Undo::Withdraw(handle)) = undo;
            if self.get(handle).is_none_or(|segment| !segment.is_owned) {
                continue;
            }
            let segment = &mut self.segments[handle.slot as usize];
            let (name, end, body, renewal) = (segment.name, segment.end, segment.flight.body, segment.flight.renewal());
            if let Some(Ending { partner, successor, event }) = segment.ending.take() {
                self.uncommitted -= 1;
                self.counters.undone += 1;
                self.counters.rolled_back += u64::from(event.is_some());
                work.extend(partner.map(Undo::Reopen));
                match successor {
                    Successor::Here(next) => work.push(Undo::Withdraw(next)),
                    Successor::Sent(to) => {
                        self.work.sector_crossings = self.work.sector_crossings.saturating_sub(1);
                        // An anti-message is matched by its name alone.
                        out.cancel(to, end.time(), Message::Begin(Name::After(handle), body));
                    }
                }
                if let Undo::Reopen(_) = undo {
                    if end != renewal {
                        self.tell_watchers(handle.slot, Message::End(name, end), true, out);
                    }
                    self.resume(handle);
                }
            }
            if let Undo::Withdraw(_) = undo {
                self.tell_watchers(handle.slot, Message::Begin(name, body), true, out);
                self.release(handle.slot);
            }
        }
        if self.counters.undone > before {
            out.rollback((self.counters.undone - before) as u32, secondary);
        }
    }

    /// Opens a segment again, with the searches that its end had halted.
    fn resume(&mut self, handle: Handle) {
        let segment = &mut self.segments[handle.slot as usize];
        segment.end = segment.flight.renewal();
        self.queue.extend(segment.parked.drain(..));
    }
}
