//! What some laws keep of a ball besides its segment. Plain runs have none of it.

use super::{Ball, BallId, Dynamics, Effect, Key, Vector};
use serde::{Deserialize, Serialize};

/// It changes only when its ball's segment does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extra {
    /// The angular velocity. That of a disk is along z.
    pub spin: Vector,
    pub crossings: Crossings,
}

/// The last few balls with which this one crossed a step, and the shell that each pair entered. They tell the side of a
/// pair that is still too near its step for the distance to do so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Crossings {
    /// Each id plus one, the latest first, and then zeros.
    pub partners: [u32; Crossings::KEPT],
    pub shells: [u8; Crossings::KEPT],
    /// How many came in a row with hardly any flight between them. All of those may still be needed.
    pub burst: u8,
}

impl Crossings {
    pub const KEPT: usize = 7;

    fn place_of(&self, partner: BallId) -> Option<usize> {
        self.partners.iter().position(|&held| held == partner + 1)
    }

    pub fn shell_with(&self, partner: BallId) -> Option<usize> {
        self.place_of(partner).map(|place| self.shells[place].into())
    }

    pub(super) fn is_full(&self) -> bool {
        usize::from(self.burst) >= Crossings::KEPT
    }

    pub(super) fn note(&mut self, partner: BallId, shell: usize) {
        let last = self.place_of(partner).unwrap_or(Crossings::KEPT - 1);
        self.partners[..=last].rotate_right(1);
        self.shells[..=last].rotate_right(1);
        (self.partners[0], self.shells[0], self.burst) = (partner + 1, shell as u8, self.burst + 1);
    }
}

impl Dynamics {
    /// Whether its events need each ball's `Extra`, and so are made by the two functions below.
    pub fn has_extras(&self) -> bool {
        self.interactions.is_some() || self.has_spin()
    }

    /// `collide_in_place`, under any laws.
    #[inline(never)]
    pub fn meet(&self, [a, b]: [&mut Ball; 2], extras: &mut [Extra; 2], time: f64) -> Effect {
        let at_step = self.interactions.as_ref().and_then(|all| self.meet_step(all, [a, b], extras, time));
        at_step.unwrap_or_else(|| {
            let effect = self.collide_in_place(a, b, time);
            self.rub_pair([a, b], extras, effect)
        })
    }

    /// `apply_solo`, under any laws.
    pub fn meet_solo(&self, ball: &Ball, extra: &mut Extra, key: Key) -> (Ball, Effect) {
        let (mut next, effect) = self.apply_solo(ball, key);
        let effect = if self.has_spin() { self.rub_solo(&mut next, &mut extra.spin, effect) } else { effect };
        (next, effect)
    }
}
