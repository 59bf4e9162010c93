//! A count of threads that changes in the middle of a run.

use super::draw::{self, Dice};
use super::{Outcome, options, run};
use crate::balls::governed::Governed;
use crate::balls::governor::{Policy, Reading};
use crate::balls::sector::Token;
use crate::balls::{Engine, EngineKind, EngineOptions, Partition, Rollback, Split};
use crate::space::Grid;
use crate::state::{Scales, State};

const COUNTS: [usize; 6] = [4, 1, 2, 4, 3, 1];

/// Stops as soon as it can, and goes on to the next of `COUNTS`, for some rounds.
struct Restless {
    reviews: usize,
}

impl Policy for Restless {
    fn threads(&self) -> usize {
        COUNTS[self.reviews % COUNTS.len()]
    }

    fn interval(&self) -> f64 {
        if self.reviews < 3 * COUNTS.len() { 0.0 } else { 1e3 }
    }

    fn rebuilt(&mut self, _: f64) {}

    fn review(&mut self, _: Reading) {
        self.reviews += 1;
    }
}

fn run_restlessly(state: &State, until: f64) -> Outcome {
    let options = EngineOptions { threads: Some(COUNTS[0]), ..options(EngineKind::Warp) };
    let mut engine = Engine::new(state.clone(), options.clone()).unwrap();
    let (world, dynamics) = (state.world, &state.dynamics);
    let reach = Grid::ghost_reach(world, dynamics, &state.balls, Scales::of(state).spacing);
    let widest = Partition::choose(world, &options, dynamics, state.balls.len(), reach, &mut Vec::new());
    let simd = Token::new(engine.simd()).unwrap();
    engine.core = Box::new(Governed::new(Restless { reviews: 0 }, &options, widest, dynamics, simd).unwrap());
    engine.load(state.clone()).unwrap();
    let harvest = engine.advance(until, None).unwrap();
    Outcome { state: engine.state(), tally: harvest.tally, events: harvest.events, engine }
}

#[test]
fn threads_that_change_within_one_advance_leave_the_trajectory_and_the_profile_whole() {
    let mut changes = 0;
    for seed in 0..40 {
        let (state, until) = draw::state(&mut Dice::new(seed), 1_000);
        let serial = run(&state, options(EngineKind::Serial), until).unwrap();
        let restless = run_restlessly(&state, until);
        restless.assert_same(&serial, &format!("seed {seed}"));

        let profile = restless.engine.profile().unwrap();
        let by_workers: u64 = profile.workers.iter().map(|worker| worker.processed - worker.rolled_back).sum();
        let on_one = run(&state, EngineOptions { threads: Some(1), ..options(EngineKind::Warp) }, until).unwrap();
        let committed = on_one.engine.profile().unwrap().total.committed;
        assert_eq!((profile.total.committed, by_workers), (committed, committed), "seed {seed}");
        assert_eq!(profile.workers.iter().filter(|worker| worker.sectors > 0).count(), profile.threads);
        // The first worker is there throughout, and no other is charged for time in which it was not.
        let times: Vec<f64> = profile.workers.iter().map(|worker| worker.seconds.total()).collect();
        assert!((times[0] - profile.wall_seconds).abs() < 1e-6, "seed {seed}: {times:?}");
        assert!(profile.thread_changes < 2 || times[1..].iter().all(|&time| time < times[0]), "seed {seed}");
        changes += profile.thread_changes;
    }
    assert!(changes > 100, "{changes}");
}

#[test]
fn only_a_run_that_leaves_time_warp_to_the_engine_may_change_its_threads() {
    let with = |change: fn(&mut EngineOptions)| {
        let mut options = options(EngineKind::Warp);
        change(&mut options);
        options.leaves_threads_open()
    };
    assert!(with(|_| {}) && with(|options| options.trace = true));
    assert!(!with(|options| options.threads = Some(2)));
    assert!(!with(|options| options.sectors = Some(Split::Count(2))));
    assert!(!with(|options| options.rollback = Rollback::Sector));
    assert!(!with(|options| options.hostile = Some(1)));
}
