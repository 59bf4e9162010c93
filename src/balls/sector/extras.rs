//! What some laws keep of each ball, and the steps of a sector that need it.
//!
//! Each state has the place of its `Extra` in `Ball::extra`, so that history saves and restores it for nothing. Where
//! states are kept, a place is therefore never written twice.

use super::Slot;
use super::history::{BallRecord, History};
use crate::physics::{Ball, Dynamics, Effect, Extra, Key};

/// Empty under laws that need none.
#[derive(Default)]
pub struct Store<const HISTORY: bool>(Vec<Extra>);

impl<const HISTORY: bool> Store<HISTORY> {
    #[inline(always)]
    pub fn of(&self, ball: &Ball) -> Extra {
        self.get(ball).copied().unwrap_or_default()
    }

    #[inline(always)]
    pub fn get(&self, ball: &Ball) -> Option<&Extra> {
        self.0.get(ball.extra as usize)
    }

    /// Gives the place of a new one.
    pub fn add(&mut self, extra: Extra) -> u32 {
        self.0.push(extra);
        u32::try_from(self.0.len() - 1).expect("a sector holds fewer states than there are ids")
    }

    /// For a state that has just begun.
    fn set(&mut self, ball: &mut Ball, extra: Extra) {
        if !HISTORY {
            self.0[ball.extra as usize] = extra;
        } else if self.get(ball) != Some(&extra) {
            ball.extra = self.add(extra);
        }
    }

    #[inline(never)]
    pub fn meet(&mut self, dynamics: &Dynamics, [a, b]: [&mut Ball; 2], time: f64) -> Effect {
        let mut extras = [self.of(a), self.of(b)];
        let effect = dynamics.meet([a, b], &mut extras, time);
        self.set(a, extras[0]);
        self.set(b, extras[1]);
        effect
    }

    #[inline(never)]
    pub fn meet_solo(&mut self, dynamics: &Dynamics, ball: &Ball, key: Key) -> (Ball, Effect) {
        let mut extra = self.of(ball);
        let (mut next, effect) = dynamics.meet_solo(ball, &mut extra, key);
        self.set(&mut next, extra);
        (next, effect)
    }

    /// Frees those that no state has, once they are the most.
    pub fn sweep(&mut self, history: &mut History<HISTORY>) {
        if self.0.len() > 2 * history.states() + 64 {
            let old = std::mem::take(self);
            history.each_state(|BallRecord { ball, .. }| ball.extra = self.add(old.of(ball)));
        }
    }

    pub fn owned(&self, history: &History<HISTORY>) -> impl Iterator<Item = crate::state::Tagged> {
        let slots = history.slots().take_while(|_| !self.0.is_empty());
        let owned = slots.map(|slot: Slot| history.present(slot)).filter(|record| record.site.is_owned());
        owned.map(|BallRecord { ball, .. }| crate::state::Tagged { id: ball.id, extra: self.of(ball) })
    }
}
