//! Messages received and not yet applied. They are their balls' events, and an undo puts them back.

use crate::balls::sector::Slot;
use crate::physics::{Ball, Extra, Key};
use crate::space::Zone;
use crate::warp::ProcessId;
use std::collections::VecDeque;

const NO_TRAY: u32 = u32::MAX;

/// The letters that an emptied tray keeps room for.
const SPARE_ROOM: usize = 8;

/// The one message between sectors: from this key, this ball has this segment and is in this zone. The zone tells the
/// receiver whether it sees the ball and whether it owns it, so a migration is no different.
#[derive(Clone, Copy, Debug)]
pub struct Message {
    pub key: Key,
    pub ball: Ball,
    pub extra: Option<Extra>,
    pub zone: Zone,
    /// 0 from the ball's owner. A *hit* goes to the owner, from a sector whose own ball has struck its ghost, and has here
    /// the fingerprint of the segment that was struck.
    pub struck: u64,
}

/// Tells a segment from the others that its ball has, or seems to have. It is never 0.
#[inline(always)]
pub fn fingerprint(ball: &Ball) -> u64 {
    let words = [ball.t0].into_iter().chain(ball.x).chain(ball.v).map(f64::to_bits);
    words
        .fold(ball.events.into(), |print: u64, word| (print.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15))
        | 1
}

crate::ranks::wire_fields!(Message { key, ball, extra, zone, struck });

#[derive(Clone, Copy)]
pub struct Letter {
    pub sender: ProcessId,
    pub message: Message,
}

/// Each ball that has mail has a tray of it in key order. A ball that rattles in a narrow gap can have tens of thousands
/// of letters waiting, so they are found by bisection.
#[derive(Default)]
pub struct Inbox {
    /// By slot.
    tray_of: Vec<u32>,
    trays: Vec<VecDeque<Letter>>,
    empty: Vec<u32>,
    letters: usize,
}

impl Inbox {
    pub fn bytes(&self) -> usize {
        self.letters * size_of::<Letter>()
    }

    #[inline(always)]
    fn tray(&self, slot: Slot) -> Option<&VecDeque<Letter>> {
        self.trays.get(*self.tray_of.get(slot as usize)? as usize)
    }

    pub fn has_mail(&self, slot: Slot) -> bool {
        self.tray(slot).is_some()
    }

    #[inline(always)]
    pub fn insert(&mut self, slot: Slot, sender: ProcessId, message: &Message) {
        if self.tray_of.len() <= slot as usize {
            self.tray_of.resize(slot as usize + 1, NO_TRAY);
        }
        let tray = &mut self.tray_of[slot as usize];
        if *tray == NO_TRAY {
            *tray = self.empty.pop().unwrap_or_else(|| {
                self.trays.push(VecDeque::with_capacity(2));
                self.trays.len() as u32 - 1
            });
        }
        let letters = &mut self.trays[*tray as usize];
        if letters.back().is_none_or(|last| last.message.key <= message.key) {
            letters.push_back(Letter { sender, message: *message });
        } else {
            let index = letters.partition_point(|other| other.message.key <= message.key);
            letters.insert(index, Letter { sender, message: *message });
        }
        self.letters += 1;
    }

    /// Removes the message that an anti-message names.
    pub fn cancel(&mut self, slot: Slot, sender: ProcessId, &Message { key, struck, .. }: &Message) {
        let index = self.tray(slot).and_then(|letters| {
            let end = letters.partition_point(|letter| letter.message.key <= key);
            letters
                .range(..end)
                .rposition(|letter| (letter.sender, letter.message.key, letter.message.struck) == (sender, key, struck))
        });
        self.remove(slot, index.expect("an anti-message follows its message"));
    }

    /// The ball's letters from `from` on, each with its place in the tray. Any before that did not apply.
    #[inline(always)]
    pub fn since(&self, slot: Slot, from: Key) -> impl Iterator<Item = (usize, &Letter)> {
        let (letters, passed) = (self.tray(slot), |letter: &Letter| letter.message.key < from);
        let first =
            letters.filter(|letters| letters.front().is_some_and(passed)).map_or(0, |all| all.partition_point(passed));
        (first..).map_while(move |index| Some((index, letters?.get(index)?)))
    }

    #[inline(always)]
    pub fn remove(&mut self, slot: Slot, index: usize) {
        let tray = &mut self.tray_of[slot as usize];
        let letters = &mut self.trays[*tray as usize];
        self.letters -= 1;
        if letters.len() > 1 {
            letters.remove(index);
            return;
        }
        letters.clear();
        if letters.capacity() > SPARE_ROOM {
            letters.shrink_to(SPARE_ROOM);
        }
        self.empty.push(std::mem::replace(tray, NO_TRAY));
    }
}
