//! Moving anchors, and keeping the lists whole.

use super::Lists;
use super::anchors::{Berth, GHOST, LINGERING, MARKS};
use super::lattice::Fixed;
use super::rows::{Home, Role, entry_of, slot_of};
use crate::balls::sector::Slot;
use crate::balls::sector::isa::{Isa, apart};
use crate::balls::sector::search::Subject;
use crate::physics::vector::{add_scaled, square};

impl<const HISTORY: bool> Lists<HISTORY> {
    /// Where the ball would put a new anchor.
    #[inline(always)]
    pub(super) fn next_anchor(&self, who: &Subject) -> Fixed {
        let speed = square(who.v).sqrt();
        self.lattice.anchor(add_scaled(who.x, who.v, if speed > 0.0 { self.skin.lead / speed } else { 0.0 }))
    }

    /// Takes a ball's anchor out of its cell, if it has one.
    #[inline(always)]
    pub(super) fn lift(&mut self, slot: Slot) -> (Home, Option<Berth>) {
        let home = self.rows.homes[slot as usize];
        let place = self.lattice.place(home.anchor).filter(|_| home.role != Role::Absent);
        let Some(place) = place else { return (home, None) };
        (home, Some(self.anchors.remove(place, tag_of(slot, home.role))))
    }

    /// Gives the ball a new anchor and a new list, and finds its new neighbours. False if it is out of view.
    #[inline(always)]
    pub(super) fn move_anchor(&mut self, isa: impl Isa, who: &Subject, role: Role) -> bool {
        let (slot, anchor) = (who.slot, self.next_anchor(who));
        let Some(place) = self.lattice.place(anchor) else { return false };
        self.add_newcomer(isa);
        let (old, berth) = self.lift(slot);
        let reach = if old.role == Role::Absent { self.skin.reach(who.radius * self.swelling) } else { old.reach };
        let home = &mut self.rows.homes[slot as usize];
        (home.anchor, home.reach, home.role) = (anchor, reach, role);
        self.build_list(isa, slot, HISTORY && who.time <= self.last_leaving);
        if HISTORY {
            self.leave(who, (old, berth));
        }
        let [x, y, z] = self.lattice.bytes(anchor);
        self.anchors.insert(place, u32::from_le_bytes([x, y, z, reach]), tag_of(slot, role));
        self.effort.moves += u64::from(role == Role::Owned && old.role == role);
        // Whoever was in range of the old anchor has the ball already.
        self.meet_neighbours(isa, slot, self.lattice.step(anchor, old.anchor).filter(|_| old.role == role));
        true
    }

    /// Lets an anchor that has been lifted linger.
    #[inline(always)]
    pub(super) fn leave(&mut self, who: &Subject, held: (Home, Option<Berth>)) {
        self.wake.push(&mut self.anchors, who.slot, held, who.time);
        self.last_leaving = if who.time > self.last_leaving { who.time } else { self.last_leaving };
    }

    /// Gives a ball back the anchor that it had at the subject's time.
    #[inline(always)]
    pub(super) fn rewind(&mut self, isa: impl Isa, who: &Subject) {
        // A ball's last prediction is later than this one only after an undo or a straggler.
        if HISTORY
            && self.gauge.age(who.time) <= self.hot[who.slot as usize + 1].time
            && let Some(held) = self.wake.rewind(&mut self.anchors, who.slot, who.time)
        {
            apart!(isa, self.return_to(isa, who.slot, held));
        }
    }

    #[inline(always)]
    fn return_to(&mut self, isa: impl Isa, slot: Slot, (old, berth): (Home, Option<Berth>)) {
        self.introduce(isa);
        self.lift(slot);
        let home = &mut self.rows.homes[slot as usize];
        (home.anchor, home.role) = (old.anchor, old.role);
        if let Some(berth) = berth {
            self.anchors.restore(berth);
            self.build_in_place(isa, slot);
            self.meet_neighbours(isa, slot, None);
        }
    }

    /// Notes who in `near` must add the ball to their lists: all but those in range of a point that is `step` away.
    #[inline(always)]
    fn meet_neighbours(&mut self, isa: impl Isa, slot: Slot, step: Option<[u8; 3]>) {
        self.newly.keep_beyond(isa, &self.near, step.map(|[x, y, z]| u32::from_le_bytes([x, y, z, 0])));
        self.newly.tags[..self.newly.count].iter().for_each(|&entry| self.rows.prefetch(slot_of(entry)));
        self.newcomer = entry_of(slot);
        if self.newly.count > 16 {
            self.introduce(isa);
        }
    }

    /// Adds the last ball that moved to the lists of its new neighbours. That waits while their lists are fetched: until
    /// the next move, or until one of them is needed.
    #[inline(always)]
    pub(super) fn introduce(&mut self, isa: impl Isa) {
        apart!(isa, self.add_newcomer(isa));
    }

    #[inline(always)]
    fn add_newcomer(&mut self, isa: impl Isa) {
        for index in 0..std::mem::take(&mut self.newly.count) {
            let other = slot_of(self.newly.tags[index]);
            if !self.rows.add(other, self.newcomer) {
                self.build_in_place(isa, other);
            }
        }
    }

    /// Builds the list of a ball whose anchor is out of its cell. It leaves in `near` the present anchors that count.
    #[inline(always)]
    fn build_list(&mut self, isa: impl Isa, slot: Slot, with_lingering: bool) {
        let (home, near) = (self.rows.homes[slot as usize], &mut self.near);
        self.anchors.gather(isa, self.lattice.around(home.anchor, &mut self.visits), home.reach, with_lingering, near);
        if HISTORY && (with_lingering || home.role == Role::Ghost) {
            apart!(isa, self.store_sifted(slot, if home.role == Role::Ghost { GHOST } else { 0 }));
        } else {
            self.rows.replace(slot, &near.tags, near.count);
        }
    }

    /// Stores `near` as a list, less those with the `shunned` mark, and with each ball once.
    #[inline(always)]
    fn store_sifted(&mut self, slot: Slot, shunned: u32) {
        let near = &mut self.near;
        self.lingering.clear();
        if near.tags[..near.count].iter().fold(0, |marks, tag| marks | tag) & LINGERING != 0 {
            let lingers = |tag: &&u32| *tag & (shunned | LINGERING) == LINGERING;
            self.lingering.extend(near.tags[..near.count].iter().filter(lingers));
        }
        near.retain(|tag| tag & (shunned | LINGERING) == 0);
        self.rows.replace(slot, &near.tags, near.count);
        for entry in self.lingering.iter().map(|tag| tag & !MARKS).filter(|&entry| entry != entry_of(slot)) {
            if !self.rows.add(slot, entry) {
                self.rows.lengthen(slot, entry);
            }
        }
    }

    /// Builds a list again at the same anchor, which drops its stale entries.
    #[inline(always)]
    fn build_in_place(&mut self, isa: impl Isa, slot: Slot) {
        apart!(isa, self.build_past_own_anchor(isa, slot));
    }

    #[inline(always)]
    fn build_past_own_anchor(&mut self, isa: impl Isa, slot: Slot) {
        let (_, berth) = self.lift(slot);
        self.build_list(isa, slot, HISTORY);
        berth.into_iter().for_each(|berth| self.anchors.restore(berth));
    }
}

#[inline(always)]
fn tag_of(slot: Slot, role: Role) -> u32 {
    entry_of(slot) | if role == Role::Ghost { GHOST } else { 0 }
}
