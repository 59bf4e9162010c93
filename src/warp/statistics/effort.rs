//! The few totals from which a client can judge, while it runs, whether its threads pay.

use super::log::{Log, Phase};
use crate::warp::Counters;

/// Sums over the present workers. Only the difference of two, taken from one kernel, means anything.
#[derive(Clone, Copy, Default)]
pub(crate) struct Effort {
    counters: Counters,
    event_seconds: f64,
    working_seconds: f64,
    processor_seconds: f64,
}

impl Effort {
    pub(in crate::warp) fn of<'a>(logs: impl Iterator<Item = &'a Log>) -> Effort {
        let mut sum = Effort::default();
        for log in logs {
            sum.counters.add(&log.totals);
            sum.event_seconds += log.seconds[Phase::Events as usize];
            sum.working_seconds += log.seconds.iter().sum::<f64>() - log.seconds[Phase::Waiting as usize];
            sum.processor_seconds += log.processor_seconds;
        }
        sum
    }

    pub fn since(&self, then: &Effort) -> Effort {
        Effort {
            counters: self.counters.since(&then.counters),
            event_seconds: self.event_seconds - then.event_seconds,
            working_seconds: self.working_seconds - then.working_seconds,
            processor_seconds: self.processor_seconds - then.processor_seconds,
        }
    }

    pub fn committed(&self) -> f64 {
        self.counters.processed.saturating_sub(self.counters.rolled_back) as f64
    }

    /// The time of forward work. A stopwatch runs on while another program has the core, and that part is left out.
    pub fn useful_seconds(&self) -> f64 {
        let is_known = self.processor_seconds > 0.0;
        let on_core = if is_known { (self.processor_seconds / self.working_seconds).min(1.0) } else { 1.0 };
        let [forward, _, _] = divide(self.event_seconds, &self.counters, None);
        on_core * forward
    }
}

/// Steps that were timed one at a time.
#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Timed {
    steps: u64,
    seconds: f64,
    duplicated_seconds: f64,
}

impl Timed {
    /// Fewer say less than the counts do.
    const ENOUGH: u64 = 256;
    /// A step that seems to take this many times the mean has been interrupted.
    const LONGEST: f64 = 30.0;

    pub fn add(&mut self, seconds: f64, is_duplicated: bool) {
        let most = if self.seconds > 0.0 { Timed::LONGEST * self.seconds / self.steps as f64 } else { 1e-4 };
        let seconds = seconds.clamp(0.0, most);
        (self.steps, self.seconds) = (self.steps + 1, self.seconds + seconds);
        self.duplicated_seconds += if is_duplicated { seconds } else { 0.0 };
    }

    /// Of their time, what the duplicated ones took.
    pub fn share(&self) -> Option<f64> {
        (self.steps >= Timed::ENOUGH && self.seconds > 0.0).then(|| self.duplicated_seconds / self.seconds)
    }
}

/// Shares the seconds of events among forward, duplicated and undone work. Counts stand in for the share of duplicated steps
/// unless that has been `timed`.
pub(super) fn divide(seconds: f64, counters: &Counters, timed: Option<f64>) -> [f64; 3] {
    let share = |part: u64, whole: u64| (part as f64 / whole.max(1) as f64).min(1.0);
    let undone = seconds * share(counters.undone, counters.saved);
    let duplicated = (seconds - undone) * timed.unwrap_or(share(counters.duplicated, counters.steps));
    [seconds - undone - duplicated, duplicated, undone]
}

/// The processor time that the calling thread has had, or 0 where the system does not tell.
pub(in crate::warp) fn thread_seconds() -> f64 {
    #[cfg(unix)]
    {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the call writes only to `time`, which outlives it.
        if unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) } == 0 {
            return time.tv_sec as f64 + 1e-9 * time.tv_nsec as f64;
        }
    }
    0.0
}
