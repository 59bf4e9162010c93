//! How many threads pay, judged from readings of a run in progress. It reads no clock itself.
//!
//! What the workers say of their own time only prompts a *trial* of another count. The rates of committed events just
//! before the trial and during it decide, and a trial that fails makes the next one wait longer.

/// The share of the time that trials may cost when nothing shows that the present count loses to one thread.
const BUDGET: f64 = 0.02;
/// The serial engine keeps no history, so it does the workers' useful work this much faster.
const HISTORY_COST: f64 = 1.08;
/// More threads must be this much faster than fewer.
const MARGIN: f64 = 1.03;
/// A speed-up estimated below this may be none: the estimate is blind to cores that share a cache or a pipeline.
const DOUBTFUL: f64 = 1.25;
/// With a speed-up of less than this for each thread, half of them may be as fast.
const LEAST_EFFICIENCY: f64 = 0.35;
/// The seconds in which nothing can be told from a delay in scheduling.
const JITTER: f64 = 0.005;
const MOST_PATIENCE: f64 = 8.0;

/// What was done in a stretch of running.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reading {
    /// Wall time, with rebuilds.
    pub seconds: f64,
    pub events: f64,
    /// The processor time of all workers that was not waiting, undoing, mail or ghosts.
    pub useful_seconds: f64,
}

impl Reading {
    /// The sum with a later reading, in which this one counts for `weight`.
    fn then(self, weight: f64, later: Reading) -> Reading {
        Reading {
            seconds: weight * self.seconds + later.seconds,
            events: weight * self.events + later.events,
            useful_seconds: weight * self.useful_seconds + later.useful_seconds,
        }
    }

    fn rate(&self) -> f64 {
        self.events / self.seconds
    }

    fn seeming_speed_up(&self) -> f64 {
        self.serial_seconds() / self.seconds
    }

    /// An estimate of the time that the serial engine would have taken.
    fn serial_seconds(&self) -> f64 {
        self.useful_seconds / HISTORY_COST
    }
}

/// Says how many threads a run should have.
pub trait Policy: Send {
    fn threads(&self) -> usize;

    /// The seconds of running that the next reading should cover.
    fn interval(&self) -> f64;

    /// Notes what it cost to build the sectors.
    fn rebuilt(&mut self, seconds: f64);

    fn review(&mut self, reading: Reading);
}

/// The count that a trial left, and how it was doing.
#[derive(Clone, Copy)]
struct Trial {
    threads: usize,
    rate: f64,
}

pub struct Governor {
    most: usize,
    threads: usize,
    /// The count of the next trial of more threads. Each failure halves it.
    hope: usize,
    trial: Option<Trial>,
    /// The seconds of the last rebuild, and those lost by the last trial if it failed.
    rebuild: f64,
    setback: f64,
    /// Doubles with each failed trial.
    patience: f64,
    /// The seconds since the count changed, and their readings. Outside a trial the older ones fade.
    age: f64,
    recent: Reading,
    /// The same, fading ten times more slowly.
    lasting: Reading,
    /// The seconds that seem to have been lost to the serial engine. Gains count against them, up to a limit.
    lost: f64,
}

impl Governor {
    /// `first` should be all the threads that may pay, since a large run on an idle machine must not wait for a trial.
    pub fn new(most: usize, first: usize) -> Governor {
        Governor {
            most,
            threads: first,
            hope: most,
            trial: None,
            rebuild: 0.0,
            setback: 0.0,
            patience: 1.0,
            age: 0.0,
            recent: Reading::default(),
            lasting: Reading::default(),
            lost: 0.0,
        }
    }

    /// The least loss that is worth a change.
    fn stake(&self) -> f64 {
        self.rebuild + JITTER
    }

    fn trial_length(&self) -> f64 {
        4.0 * self.stake()
    }

    fn change(&mut self, threads: usize, trial: Option<Trial>) {
        (self.threads, self.trial) = (threads, trial);
        (self.age, self.lost, self.recent, self.lasting) = Default::default();
    }

    /// The count to try now, if any.
    fn proposal(&self) -> Option<usize> {
        let risk = self.setback.max(2.0 * self.stake());
        let is_affordable = BUDGET * self.age >= self.patience * risk;
        // A trial that began in a passing lull would win against it.
        let speed_up = self.recent.seeming_speed_up().max(self.lasting.seeming_speed_up());
        let is_parallel = self.threads > 1;
        if is_parallel && self.lost > self.patience * self.setback.max(self.stake()) {
            Some(1)
        } else if !is_affordable {
            None
        } else if is_parallel && speed_up < DOUBTFUL {
            Some(1)
        } else if is_parallel && speed_up < LEAST_EFFICIENCY * self.threads as f64 {
            Some(self.threads / 2)
        } else {
            (self.hope > self.threads).then_some(self.hope)
        }
    }

    /// Ends a trial that has lasted long enough, or has lost too much already.
    fn judge(&mut self, before: Trial) {
        let is_more = self.threads > before.threads;
        let needed = if is_more { before.rate * MARGIN } else { before.rate / MARGIN };
        let behind = if needed > 0.0 { self.recent.seconds - self.recent.events / needed } else { 0.0 };
        if behind < self.stake() && self.age < self.trial_length() {
            return;
        }
        if behind <= 0.0 {
            (self.trial, self.setback, self.hope) = (None, 0.0, self.most);
            // Fewer threads are no proof that the cause has passed, so only a gain of threads restores eagerness.
            self.patience = if is_more { (self.patience / 2.0).max(1.0) } else { self.patience };
            return;
        }
        if is_more {
            self.hope = Some(self.threads / 2).filter(|&fewer| fewer > before.threads).unwrap_or(self.most);
        }
        self.setback = behind + 2.0 * self.rebuild;
        self.patience = (2.0 * self.patience).min(MOST_PATIENCE);
        self.change(before.threads, None);
    }
}

impl Policy for Governor {
    fn threads(&self) -> usize {
        self.threads
    }

    /// A stop drains the optimism window, so readings grow longer while all is well.
    fn interval(&self) -> f64 {
        let shortest = self.stake() / 2.0;
        let is_in_doubt = self.trial.is_some() || self.lost > 0.0;
        if is_in_doubt { shortest } else { self.age.clamp(shortest, 2.0 * self.trial_length()) }
    }

    fn rebuilt(&mut self, seconds: f64) {
        self.rebuild = seconds;
    }

    fn review(&mut self, reading: Reading) {
        self.age += reading.seconds;
        if let Some(before) = self.trial {
            self.recent = self.recent.then(1.0, reading);
            return self.judge(before);
        }
        let faded = |memory: f64| libm::exp(-reading.seconds / (memory * self.trial_length()));
        (self.recent, self.lasting) = (self.recent.then(faded(1.0), reading), self.lasting.then(faded(10.0), reading));
        if self.threads > 1 {
            self.lost = (self.lost + reading.seconds - reading.serial_seconds()).max(-2.0 * self.trial_length());
        }
        if let Some(threads) = self.proposal() {
            self.change(threads, Some(Trial { threads: self.threads, rate: self.recent.rate() }));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REBUILD: f64 = 0.005;

    /// Runs for `seconds` on a made-up machine, which gives for a count of threads its true speed-up and the one that
    /// the workers' times suggest. Returns the mean speed-up, rebuilds included, and the number of changes.
    fn drive(governor: &mut Governor, seconds: f64, machine: impl Fn(usize) -> (f64, f64)) -> (f64, usize) {
        let (mut spent, mut done, mut changes) = (0.0, 0.0, 0);
        governor.rebuilt(REBUILD);
        while spent < seconds {
            let (threads, span) = (governor.threads(), governor.interval());
            let (real, seeming) = if threads == 1 { (1.0, 1.0) } else { machine(threads) };
            let useful_seconds = span * seeming * HISTORY_COST;
            governor.review(Reading { seconds: span, events: 1e6 * span * real, useful_seconds });
            let has_changed = usize::from(governor.threads() != threads);
            spent += span + REBUILD * has_changed as f64;
            (done, changes) = (done + span * real, changes + has_changed);
        }
        (done / spent, changes)
    }

    #[test]
    fn threads_that_clearly_pay_are_never_disturbed() {
        assert_eq!(drive(&mut Governor::new(8, 8), 600.0, |_| (6.0, 6.0)).1, 0);
    }

    #[test]
    fn threads_that_lose_cost_a_few_percent_of_a_short_run_and_less_of_a_long_one() {
        for speed_up in [0.01, 0.3, 0.7, 0.9] {
            for (seconds, least) in [(0.5, 0.95), (2.0, 0.97), (600.0, 0.99)] {
                let (mean, _) = drive(&mut Governor::new(2, 2), seconds, |_| (speed_up, speed_up));
                assert!(mean > least, "{mean} over {seconds} s at {speed_up}");
            }
        }
    }

    #[test]
    fn a_loss_that_the_workers_cannot_see_is_found_by_trial() {
        let (mean, _) = drive(&mut Governor::new(2, 2), 60.0, |_| (0.8, 1.2));
        assert!(mean > 0.98, "{mean}");
    }

    #[test]
    fn a_gain_that_the_workers_cannot_see_is_kept() {
        let (mean, _) = drive(&mut Governor::new(2, 2), 60.0, |_| (1.4, 0.9));
        assert!(mean > 0.96 * 1.4, "{mean}");
    }

    #[test]
    fn the_threads_come_back_when_the_host_is_free_again() {
        let mut governor = Governor::new(4, 4);
        drive(&mut governor, 100.0, |_| (0.4, 0.4));
        drive(&mut governor, 30.0, |threads| (0.8 * threads as f64, 0.8 * threads as f64));
        assert_eq!(governor.threads(), 4);
    }

    #[test]
    fn a_host_with_some_cores_free_gets_as_many_threads() {
        let machine =
            |threads: usize| if threads > 8 { (0.5, 0.5) } else { (0.8 * threads as f64, 0.8 * threads as f64) };
        let mut governor = Governor::new(32, 32);
        drive(&mut governor, 30.0, machine);
        let (mean, _) = drive(&mut governor, 100.0, machine);
        assert!(mean > 0.97 * 6.4, "{mean}");
    }

    #[test]
    fn a_run_that_began_with_too_few_threads_finds_the_rest() {
        let (mean, _) = drive(&mut Governor::new(8, 1), 60.0, |_| (6.0, 6.0));
        assert!(mean > 0.97 * 6.0, "{mean}");
    }

    #[test]
    fn one_delay_does_not_end_a_run_of_gains() {
        let mut governor = Governor::new(2, 2);
        drive(&mut governor, 1.0, |_| (1.6, 1.6));
        governor.review(Reading { seconds: 0.05, events: 0.0, useful_seconds: 0.0 });
        assert_eq!(governor.threads(), 2);
    }
}
