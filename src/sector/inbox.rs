//! Messages received. They are the ghosts' events, and stay until GVT passes them, to be applied again after an undo.

use crate::physics::{Ball, Key};
use crate::warp::ProcessId;
use std::collections::VecDeque;

pub const NO_MAIL: u32 = u32::MAX;

/// The letters that an emptied tray keeps room for.
const SPARE_ROOM: usize = 8;

/// The one message between sectors: this ball has this segment from this key. Where the ball then is tells the receiver
/// whether it sees it and whether it owns it, so a migration is no different.
#[derive(Clone, Copy, Debug)]
pub struct Message {
    pub key: Key,
    pub ball: Ball,
}

crate::world::wire_fields!(Message { key, ball });

struct Letter {
    sender: ProcessId,
    message: Message,
}

/// Each ball that has mail has a tray of it in key order, whose number the caller keeps. A ball that rattles in a narrow
/// gap can have tens of thousands of letters waiting, so they are found by bisection.
#[derive(Default)]
pub struct Inbox {
    trays: Vec<VecDeque<Letter>>,
    empty: Vec<u32>,
    letters: usize,
}

impl Inbox {
    pub fn len(&self) -> usize {
        self.letters
    }

    pub fn bytes(&self) -> usize {
        self.letters * size_of::<Letter>()
    }

    pub fn insert(&mut self, tray: &mut u32, sender: ProcessId, message: &Message) {
        if *tray == NO_MAIL {
            *tray = self.empty.pop().unwrap_or_else(|| {
                self.trays.push(VecDeque::with_capacity(2));
                self.trays.len() as u32 - 1
            });
        }
        let (letters, letter) = (&mut self.trays[*tray as usize], Letter { sender, message: *message });
        if letters.back().is_none_or(|last| last.message.key <= message.key) {
            letters.push_back(letter);
        } else {
            letters.insert(letters.partition_point(|other| other.message.key <= message.key), letter);
        }
        self.letters += 1;
    }

    /// Removes the message that an anti-message names. The tray is kept until `commit`.
    pub fn cancel(&mut self, tray: u32, sender: ProcessId, key: Key) {
        let letters = &mut self.trays[tray as usize];
        let end = letters.partition_point(|letter| letter.message.key <= key);
        let index = letters.range(..end).rposition(|letter| (letter.sender, letter.message.key) == (sender, key));
        letters.remove(index.expect("an anti-message follows its message"));
        self.letters -= 1;
    }

    /// The tray's first message at or after `from`, passing over any that is not after `held`.
    #[inline]
    pub fn first(&self, tray: u32, from: Key, held: Key) -> Option<&Message> {
        let letters = self.trays.get(tray as usize)?;
        let spent = |letter: &Letter| letter.message.key < from || letter.message.key <= held;
        letters.get(letters.partition_point(spent)).map(|letter| &letter.message)
    }

    /// Frees the tray's messages from strictly before `gvt`, and the tray too if that empties it.
    pub fn commit(&mut self, tray: &mut u32, gvt: f64) {
        let letters = &mut self.trays[*tray as usize];
        while letters.pop_front_if(|letter| letter.message.key.time() < gvt).is_some() {
            self.letters -= 1;
        }
        if letters.is_empty() {
            letters.shrink_to(SPARE_ROOM);
            self.empty.push(std::mem::replace(tray, NO_MAIL));
        }
    }
}
