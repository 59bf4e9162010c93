//! One thread playing the worst machine it can: starved processes, late mail, wild optimism, tiny budgets and
//! commits at odd moments. All of it follows from a seed, so a failure replays. Its GVT is exact.

use super::slot::check_mail;
use super::throttle::ceiling;
use super::worker::Worker;
use super::{Envelope, KernelError, Outcome, Process, Settings, Synchronisation};
use crate::warp::statistics::Phase;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use std::collections::{BTreeMap, VecDeque};
use std::time::Instant;

/// After this many rounds without an advance of GVT, rounds are fair: all mail arrives and every process runs.
const UNFAIR_ROUNDS: u32 = 8;
/// After this many, the run has stalled.
const PATIENCE: u32 = 100_000;

struct Dice(Xoshiro256PlusPlus);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        (self.0.next_u64() % bound as u64) as usize
    }

    fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

/// The kind of machine being played. It changes now and then.
struct Mood {
    /// The share of the widest window in use.
    reach: f64,
    /// The most events in a turn.
    burst: usize,
    /// The chance, in percent, that a link delivers anything in its receiver's turn.
    delivery: usize,
    /// The chance that a turn ends with a commit.
    commit: usize,
    /// Bytes of history for each process.
    budget: usize,
    /// States that may be undone, beyond those allowed for the ones kept, before the window is reined in.
    recklessness: u64,
}

impl Mood {
    fn draw(dice: &mut Dice) -> Mood {
        Mood {
            reach: dice.pick(&[0.01, 0.1, 0.3, 1.0, 1.0, 1.0]),
            burst: dice.pick(&[1, 4, 16, 64, 256, 2048]),
            delivery: dice.pick(&[5, 30, 70, 100]),
            commit: dice.pick(&[2, 30, 100]),
            budget: dice.pick(&[0, 2_000, 50_000, usize::MAX, usize::MAX, usize::MAX, usize::MAX, usize::MAX]),
            recklessness: dice.pick(&[0, 1_000, 10_000]),
        }
    }
}

/// Mail on its way to one process, by sender.
type Links<M> = BTreeMap<u32, VecDeque<Envelope<M>>>;

pub(super) struct Hostile {
    seed: u64,
    dice: Dice,
    mood: Mood,
}

impl Hostile {
    pub fn new(seed: u64) -> Hostile {
        let mut dice = Dice(Xoshiro256PlusPlus::seed_from_u64(seed));
        Hostile { seed, mood: Mood::draw(&mut dice), dice }
    }

    /// Runs the processes of `worker`, which has them all, and leaves the last GVT in `gvt`.
    pub fn run<P: Process>(
        &mut self,
        worker: &mut Worker<P>,
        settings: &Settings,
        gvt: &mut f64,
        until: f64,
        deadline: Option<Instant>,
    ) -> Result<Outcome, KernelError> {
        let count = worker.slots.len();
        let (links, starved) = ((0..count).map(|_| Links::new()).collect(), vec![false; count]);
        let mut game = Game { hostile: self, worker, settings, links, starved, gvt: *gvt, until };
        let outcome = game.play(deadline);
        *gvt = game.gvt;
        outcome
    }
}

/// One run of the hostile scheduler.
struct Game<'a, P: Process> {
    hostile: &'a mut Hostile,
    worker: &'a mut Worker<P>,
    settings: &'a Settings,
    links: Vec<Links<P::Message>>,
    starved: Vec<bool>,
    gvt: f64,
    until: f64,
}

impl<P: Process> Game<'_, P> {
    fn play(&mut self, deadline: Option<Instant>) -> Result<Outcome, KernelError> {
        let mut stalled = 0;
        self.update_gvt();
        while self.gvt < self.until {
            self.round(stalled >= UNFAIR_ROUNDS)?;
            stalled = if self.update_gvt() { 0 } else { stalled + 1 };
            if stalled > PATIENCE {
                let (gvt, seed) = (self.gvt, self.hostile.seed);
                return Err(KernelError::Stalled(format!("GVT stopped at {gvt} under hostile schedule {seed}")));
            }
            if self.gvt < self.until && deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                (0..self.links.len()).for_each(|id| self.deliver(id, true));
                return Ok(Outcome::Paused);
            }
        }
        self.worker.finish().map(|()| Outcome::Reached)
    }

    fn round(&mut self, fair: bool) -> Result<(), KernelError> {
        let count = self.links.len();
        if self.hostile.dice.percent(2) {
            self.hostile.mood = Mood::draw(&mut self.hostile.dice);
        }
        if fair {
            return (0..count).try_for_each(|id| self.turn(id, true));
        }
        for _ in 0..=self.hostile.dice.below(2 * count) {
            let dice = &mut self.hostile.dice;
            let id = dice.below(count);
            if dice.percent(2) {
                self.starved[id] = dice.percent(33);
            }
            if !self.starved[id] || dice.percent(10) {
                self.turn(id, false)?;
            }
        }
        Ok(())
    }

    /// Says whether GVT advanced. Whatever would move it back has been refused already, where it arose.
    fn update_gvt(&mut self) -> bool {
        let latest = self.until.next_down();
        let in_flight = self.links.iter().flat_map(Links::values).flatten().map(|mail| mail.time.min(latest));
        let gvt = self.worker.slots.iter().map(|slot| slot.due(latest)).chain(in_flight).fold(self.until, f64::min);
        self.worker.log.lap_between(Phase::Events);
        self.worker.log.waves += 1;
        let advanced = gvt > self.gvt;
        if advanced {
            self.worker.log.gvt_advanced(self.gvt, gvt, gvt, self.worker.throttle.window());
            self.gvt = gvt;
        }
        advanced
    }

    fn deliver(&mut self, id: usize, everything: bool) {
        let Hostile { dice, mood, .. } = &mut *self.hostile;
        let slot = &mut self.worker.slots[id];
        let mut links: Vec<_> = self.links[id].values_mut().collect();
        while !links.is_empty() {
            let link = links.swap_remove(dice.below(links.len()));
            let count = match () {
                () if everything => link.len(),
                () if dice.percent(mood.delivery) => link.len().min(1 + dice.below(2 * link.len())),
                () => 0,
            };
            for mail in link.drain(..count) {
                slot.enqueue(mail);
            }
        }
        self.links[id].retain(|_, link| !link.is_empty());
    }

    fn window(&mut self) -> f64 {
        let Hostile { dice, mood, .. } = &mut *self.hostile;
        let (totals, tuned) = (&self.worker.log.totals, self.worker.throttle.window());
        let widest = self.settings.fixed_window().unwrap_or(self.settings.widest_window);
        let kept = totals.saved.saturating_sub(totals.undone);
        // A long run has been tried enough, and should come to an end.
        let reckless = totals.undone < mood.recklessness + (2 * kept).min(50_000 + kept / 8);
        let window = match self.settings.sync {
            Synchronisation::Optimistic if reckless => widest * mood.reach,
            _ => tuned,
        };
        window * dice.pick(&[0.1, 0.5, 1.0, 1.0])
    }

    fn turn(&mut self, id: usize, fair: bool) -> Result<(), KernelError> {
        self.deliver(id, fair);
        let window = if fair { 0.0 } else { self.window() };
        let Hostile { dice, mood, .. } = &mut *self.hostile;
        let Worker { slots, out, log, throttle, budget, .. } = &mut *self.worker;
        let slot = &mut slots[id];
        let history_before = slot.history_bytes;
        slot.read_mail(out);
        let full = slot.history_bytes >= mood.budget.min(*budget) || slot.lead.is_spent(self.gvt, self.links.len());
        // Sometimes only the mail is read.
        if fair || dice.percent(90) {
            let limit = ceiling(self.gvt, if full { 0.0 } else { window }).min(self.until);
            let executed = slot.advance(limit, 1 + dice.below(mood.burst) as u32, out);
            slot.lead.add(slot.process.earliest().min(limit), executed);
        }
        slot.refresh(self.gvt, &mut log.totals)?;
        if full || dice.percent(mood.commit) {
            slot.commit(self.gvt)?;
        }
        slot.record.take_from(out, log.origin);
        log.history_changed(history_before, slot.history_bytes);
        throttle.adjust(&log.totals, self.gvt, self.until);
        for mail in out.mail.drain(..) {
            check_mail(&mail, self.gvt, self.links.len())?;
            self.links[mail.to as usize].entry(mail.from).or_default().push_back(mail);
        }
        Ok(())
    }
}
