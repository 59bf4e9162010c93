//! When a run comes up for air, and when frames fall.

use crate::digits::next_round_multiple as next_frame;
use crate::measure::Spacing;
use crate::scenario::Output;
use std::time::{Duration, Instant};

/// When the next stop should come, so that signals, timers and the progress line are attended to.
///
/// A stop drains the optimism window, which takes longer the more balls there are. Events pile up until the stop.
pub fn deadline(balls: usize, records_events: bool) -> Instant {
    let seconds = (0.1 + 0.2e-6 * balls as f64).min(0.8);
    Instant::now() + Duration::from_secs_f64(if records_events { seconds / 5.0 } else { seconds })
}

/// The time of the trajectory's first frame after `time`.
pub fn frame_after(output: &Output, time: f64) -> f64 {
    let next = if output.spacing() == Spacing::Log { next_log_frame } else { next_frame };
    output.every.filter(|_| output.trajectory.is_some()).map_or(f64::INFINITY, |every| next(every, time))
}

fn next_log_frame(first: f64, time: f64) -> f64 {
    let passed = libm::floor(4.0 * libm::log2(time / first)).max(0.0);
    let frames = [0.0, 1.0, 2.0].map(|more| crate::digits::significant(first * libm::exp2((passed + more) / 4.0), 15));
    frames.into_iter().find(|&frame| frame > time).unwrap_or(f64::INFINITY)
}

#[cfg(test)]
mod tests {
    use super::next_frame;

    #[test]
    fn frames_fall_on_the_decimals_that_users_type() {
        let times: Vec<f64> =
            std::iter::successors(Some(0.0), |&time| Some(next_frame(0.1, time))).take(5000).collect();
        assert!(times.iter().enumerate().all(|(count, &time)| time == count as f64 / 10.0));
        assert_eq!(next_frame(0.1, 0.3_f64.next_down()), 0.3);
    }
}
