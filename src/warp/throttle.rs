//! The optimism window, tuned from the share of work that is undone.
//!
//! A window that is given is the most that it may be: it is narrowed only while much of the work would be undone.
//!
//! It has no floor. A model can have thousands of dependent events within a rounding error of one time, and until
//! GVT is through them a window of any ordinary size is spent on a future that is thrown away again and again.

use super::{Counters, Settings, Synchronisation};

/// The fewest steps that say anything.
const SAMPLE: u64 = 64;

/// The least credit. A needless narrowing costs more than a short storm: one worker that falls behind holds up all.
const BENEFIT_OF_DOUBT: u64 = 2048;

/// A worker that has lost this share and this many states more than it should have, over the whole run, is wasteful.
const LEEWAY: f64 = 0.05;
const FORGIVEN: f64 = 20_000.0;

/// The share of the work that a window which is given may lose.
const TOLERATED_IF_GIVEN: f64 = 0.2;

pub(super) struct Throttle {
    window: f64,
    tuned: bool,
    /// The model's scale of time, and the most that the window may be.
    widest: f64,
    most: f64,
    tolerated: f64,
    /// The totals and GVT when the present sample began.
    mark: (Counters, f64),
    /// States saved in the sample before. Undoing comes in lumps, when a process reads its mail, and a sample that
    /// begins with a lump must not be taken for a storm.
    credit: u64,
}

impl Throttle {
    pub fn new(settings: &Settings, processes: usize, totals: &Counters) -> Throttle {
        let (given, widest) = (settings.fixed_window(), settings.widest_window);
        let tuned = given.is_none() || (settings.sync == Synchronisation::Optimistic && processes > 1);
        let tolerated = settings.tolerated_undo.max(given.map_or(0.0, |_| TOLERATED_IF_GIVEN));
        Throttle {
            window: match given {
                _ if tuned && is_wasteful(totals, tolerated) => 0.0,
                // The first storm would cost more than a short run.
                Some(given) if tuned => given.min(widest),
                Some(given) => given,
                // A model that names no scale of time starts shut, and learns one from GVT's advance.
                None if widest.is_finite() => widest,
                None => 0.0,
            },
            tuned,
            widest,
            most: given.unwrap_or(widest),
            tolerated,
            mark: (*totals, 0.0),
            credit: 0,
        }
    }

    pub fn window(&self) -> f64 {
        self.window
    }

    /// An advance of GVT that is worth a wave and a commit. However wide a fixed window, history should be freed.
    pub fn pace(&self) -> f64 {
        self.window.min(self.widest) / 4.0
    }

    pub fn adjust(&mut self, totals: &Counters, gvt: f64, until: f64) {
        if !self.tuned {
            return;
        }
        let (before, began) = &self.mark;
        let (saved, undone) = (totals.saved - before.saved, totals.undone - before.undone);
        let (benefit, growth) =
            if is_wasteful(totals, self.tolerated) { (4 * SAMPLE, 1.1) } else { (BENEFIT_OF_DOUBT, 2.0) };
        if undone as f64 > (saved + self.credit.max(benefit)) as f64 * (2.0 * self.tolerated).max(0.25) {
            // What lies beyond the end of the run has not been in use.
            let used = self.window.min(until - gvt);
            let narrower = if used.is_finite() { used / 4.0 } else { 0.0 };
            (self.window, self.mark, self.credit) = (narrower, (*totals, gvt), 0);
            return;
        }
        // Short of a storm, judge only whole windows: their work and their undoing come at different moments.
        let advance = gvt - began;
        if advance < self.window || totals.steps - before.steps < SAMPLE {
            return;
        }
        let allowed = self.tolerated * saved as f64;
        let window = match undone {
            // Catching up with GVT's own stride reopens a shut window at once; doubling could take a thousand rounds.
            0 => (growth * self.window).max(advance),
            _ if 2.0 * undone as f64 <= allowed => growth * self.window,
            _ if undone < SAMPLE / 2 => return,
            _ if undone as f64 > allowed => 0.75 * self.window,
            _ => 1.1 * self.window,
        };
        (self.window, self.mark, self.credit) = (window.min(self.most), (*totals, gvt), saved);
    }
}

/// In a dense cluster a window that is a little too wide loses everything. If it were opened at the usual pace, or afresh at
/// each rebuild, it would spend most of its time in storms.
fn is_wasteful(totals: &Counters, tolerated: f64) -> bool {
    totals.undone as f64 > FORGIVEN + (tolerated + LEEWAY) * totals.saved as f64
}

/// The time before which a process may run. The events at GVT itself always may, so a run cannot deadlock.
pub(super) fn ceiling(gvt: f64, window: f64) -> f64 {
    (gvt + window).max(gvt.next_up())
}
