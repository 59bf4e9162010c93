//! Messages received. They are the ghosts' events, and stay until GVT passes them, to be applied again after an undo.

use crate::physics::{Ball, Key};
use crate::warp::ProcessId;

pub const NO_MAIL: u32 = u32::MAX;

/// The one message between sectors: this ball has this segment from this key. Where the ball then is tells the receiver
/// whether it sees it and whether it owns it, so a migration is no different.
#[derive(Clone, Copy, Debug)]
pub struct Message {
    pub key: Key,
    pub ball: Ball,
}

struct Letter {
    sender: ProcessId,
    earlier: u32,
    message: Message,
}

/// Each ball's messages form a chain, latest key first, whose head the caller keeps.
#[derive(Default)]
pub struct Inbox {
    letters: Vec<Letter>,
    holes: Vec<u32>,
}

impl Inbox {
    pub fn len(&self) -> usize {
        self.letters.len() - self.holes.len()
    }

    pub fn bytes(&self) -> usize {
        self.len() * size_of::<Letter>()
    }

    /// The first link of the chain whose letter is not `later`, or the chain's end.
    fn link<'a>(&'a mut self, head: &'a mut u32, later: impl Fn(&Letter) -> bool) -> &'a mut u32 {
        let (mut before, mut index) = (None, *head);
        while let Some(letter) = self.letters.get(index as usize).filter(|letter| later(letter)) {
            (before, index) = (Some(index), letter.earlier);
        }
        before.map_or(head, |before| &mut self.letters[before as usize].earlier)
    }

    pub fn insert(&mut self, head: &mut u32, sender: ProcessId, message: &Message) {
        let index = self.holes.pop().unwrap_or(self.letters.len() as u32);
        let earlier = std::mem::replace(self.link(head, |letter| letter.message.key > message.key), index);
        let letter = Letter { sender, earlier, message: *message };
        match self.letters.get_mut(index as usize) {
            Some(hole) => *hole = letter,
            None => self.letters.push(letter),
        }
    }

    /// Removes the message that an anti-message names.
    pub fn cancel(&mut self, head: &mut u32, sender: ProcessId, key: Key) {
        let other = |letter: &Letter| (letter.sender, letter.message.key) != (sender, key);
        let index = *self.link(head, other);
        let earlier = self.letters.get(index as usize).expect("an anti-message follows its message").earlier;
        *self.link(head, other) = earlier;
        self.holes.push(index);
    }

    /// The chain's first message at or after `from`, passing over any that is not after `held`.
    #[inline]
    pub fn first(&self, head: u32, from: Key, held: Key) -> Option<&Message> {
        let letter = |index: u32| self.letters.get(index as usize);
        let chain = std::iter::successors(letter(head), |later| letter(later.earlier)).map(|letter| &letter.message);
        chain.take_while(|message| message.key >= from && message.key > held).last()
    }

    /// Frees the chain's messages from strictly before `gvt`.
    pub fn commit(&mut self, head: &mut u32, gvt: f64) {
        let mut index = std::mem::replace(self.link(head, |letter| letter.message.key.time() >= gvt), NO_MAIL);
        while let Some(letter) = self.letters.get(index as usize) {
            self.holes.push(index);
            index = letter.earlier;
        }
    }
}
