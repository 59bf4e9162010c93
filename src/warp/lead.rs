//! The work that a process has done beyond GVT.
//!
//! A window of time does not bound it, since a speculative state can have any number of events in any time. Nor does
//! history, since a step need save nothing.

use std::collections::VecDeque;

/// The processes of a worker share this many, which take a fraction of a second. Each has more than a tuned window holds.
const MOST_STEPS: u64 = 1 << 16;
const LEAST_SHARE: u64 = 1 << 12;

#[derive(Default)]
pub(super) struct Lead {
    /// The time that each burst reached, which rises, and its steps.
    bursts: VecDeque<(f64, u32)>,
    steps: u64,
}

impl Lead {
    /// Bursts that had got further than this one have been rolled back, or were soon over.
    pub fn add(&mut self, reached: f64, steps: u32) {
        while let Some((_, undone)) = self.bursts.pop_back_if(|last| last.0 > reached) {
            self.steps -= u64::from(undone);
        }
        self.bursts.extend((steps > 0).then_some((reached, steps)));
        self.steps += u64::from(steps);
    }

    /// Whether the process must wait for GVT to advance. Its worker has `processes` in all.
    pub fn is_spent(&mut self, gvt: f64, processes: usize) -> bool {
        while let Some((_, committed)) = self.bursts.pop_front_if(|first| first.0 <= gvt) {
            self.steps -= u64::from(committed);
        }
        self.steps >= LEAST_SHARE && self.steps * processes as u64 >= MOST_STEPS
    }
}
