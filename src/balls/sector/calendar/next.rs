//! A ball's one scheduled event.

use crate::balls::sector::Slot;
use crate::physics::Key;
use std::hint::select_unpredictable;

/// A collision is *tentative* while its key is only a lower bound from the search. The exact test waits until it is nearly
/// due, since half of all predictions are dead by then.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub struct Next {
    pub key: Key,
    /// The other ball of a collision, or one of the constants.
    pub partner: Slot,
    /// The upper half of the wait from a collision until anything else can happen. Its last bit is set if that is a rescan.
    slack: u32,
    /// The partner's stamp; in a tentative collision, the last one that had been given out.
    pub stamp: u64,
}

impl Next {
    /// The one-ball event that the key names.
    pub const SOLO: Slot = Slot::MAX - 3;
    /// The ball leaves its zone, or the room that the search gave it.
    pub const RESCAN: Slot = Slot::MAX - 2;
    /// Applies the ball's letter with this key, if there is one, and predicts.
    pub const PREDICT: Slot = Slot::MAX - 1;
    /// The same, with the exact test of every ball that the search cannot rule out.
    pub const THOROUGH: Slot = Slot::MAX;

    pub const NONE: Next = Next::new(Key::NEVER, Next::PREDICT, 0);

    #[inline(always)]
    pub const fn new(key: Key, partner: Slot, stamp: u64) -> Next {
        Next { key, partner, slack: 0, stamp }
    }

    #[inline(always)]
    pub fn rescan(key: Key) -> Next {
        Next::new(key, Next::PREDICT, 0)
    }

    #[inline(always)]
    pub fn is_collision(&self) -> bool {
        self.partner < Next::SOLO
    }

    #[inline(always)]
    pub fn is_tentative(&self) -> bool {
        self.is_collision() & (self.key.high() == 0)
    }

    /// Notes that nothing but this collision can happen before `later`, and whether what happens then is a rescan.
    #[inline(always)]
    pub fn until(self, later: f64, is_rescan: bool) -> Next {
        let wait = ((later - self.key.time()) * (1.0 - 1e-9)).to_bits() >> 32;
        Next { slack: wait as u32 & !1 | u32::from(is_rescan), ..self }
    }

    /// `self` if `is_first`, else `other`, which is no collision. It is no branch, and goes through no memory.
    #[inline(always)]
    pub fn or(self, is_first: bool, other: Next) -> Next {
        let key = Key::from_bits(select_unpredictable(is_first, self.key.to_bits(), other.key.to_bits()));
        Next { key, partner: select_unpredictable(is_first, self.partner, other.partner), ..self }
    }

    /// What `until` was given, or a little less.
    #[inline(always)]
    pub fn later(&self) -> (f64, bool) {
        (self.key.time() + self.wait(), self.slack & 1 == 1)
    }

    #[inline(always)]
    fn wait(&self) -> f64 {
        f64::from_bits(u64::from(self.slack & !1) << 32)
    }

    /// The event that takes the place of a stale collision. The partner has predicted for itself, so no scan is due yet.
    #[inline(always)]
    pub fn postponed(&self) -> Next {
        /// A rescan comes early, so that what it finds is not due at once, in a bucket that is already sorted.
        const SHARES: [f64; 2] = [0.9, 1.0];
        let is_rescan = self.slack & 1;
        let time = self.key.time() + self.wait() * SHARES[is_rescan as usize];
        if time > self.key.time() {
            Next::new(Key::first_at(time), Next::PREDICT - is_rescan, 0)
        } else {
            Next::rescan(self.key)
        }
    }
}
