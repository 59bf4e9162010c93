//! One trajectory, whatever runs it.

use super::draw::{self, Dice};
use super::{Outcome, options, run, warp};
use crate::balls::{Engine, EngineKind, EngineOptions, Rollback, Search, Simd, Split};
use crate::physics::{Ball, Domain, Dynamics};
use crate::state::{Scales, State};
use rayon::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

const SEARCHES: [Option<Search>; 2] = [Some(Search::Lists), Some(Search::Cells)];

fn drawn(seed: u64, most: usize) -> (Dice, State, f64, Outcome) {
    let mut dice = Dice::new(seed);
    let (state, time) = draw::under_any_laws(&mut dice, most);
    let (time, oracle) = reference(&state, EngineKind::Oracle, time, 12);
    (dice, state, time, oracle)
}

/// Touching balls that steps or bonds hem in can have millions of events in no time at all. This ends a run early in that.
fn before_rattling(state: &State, time: f64, events: usize) -> f64 {
    let (mut engine, mut times) = (run(state, options(EngineKind::Serial), 0.0).unwrap().engine, Vec::new());
    let most = events * state.balls.len() + 2000;
    loop {
        let Ok(harvest) = engine.advance(time, Some(Instant::now() + std::time::Duration::from_millis(2))) else {
            return time;
        };
        times.extend(harvest.events.iter().map(|event| event.time));
        if harvest.finished || times.len() > most {
            return times.get(most).copied().unwrap_or(time);
        }
    }
}

/// Runs to `time`, or less if there have been `events` for each ball by then, as when a bed settles. Gives that time too.
pub fn reference(state: &State, kind: EngineKind, time: f64, events: usize) -> (f64, Outcome) {
    let mut outcome = run(state, options(kind), 0.0).unwrap();
    let mut reached = 0.0;
    let time = if state.dynamics.interactions.is_some() { before_rattling(state, time, events) } else { time };
    for step in 1..=64 {
        reached = time * (f64::from(step) / 64.0);
        // A ball can run into a gap between fixed ones that is exactly its own width, or be crushed by a wall.
        let Ok(harvest) = outcome.engine.advance(reached, None) else {
            let wedge = |options| {
                run(state, options, reached).err().map(|error| error.to_string().split(':').next().map(String::from))
            };
            assert!(
                !state.dynamics.fixed_balls().is_empty() || state.dynamics.moving_walls.is_some(),
                "{:?}",
                wedge(options(kind))
            );
            assert_eq!(wedge(warp(2, Split::Count(2))), wedge(options(kind)));
            return reference(state, kind, time * (f64::from(step - 1) / 64.0), events);
        };
        outcome.tally.merge(&harvest.tally);
        outcome.events.extend(harvest.events);
        if outcome.events.len() > events * state.balls.len() {
            break;
        }
    }
    outcome.state = outcome.engine.state();
    (reached, outcome)
}

/// What Time Warp did on the way, added up over runs.
#[derive(Debug, Default)]
struct Incidents([u64; 6]);

impl Incidents {
    fn of(outcome: &Outcome) -> Incidents {
        let total = outcome.engine.profile().expect("Time Warp has a profile").total;
        assert_eq!(total.committed, outcome.events.len() as u64);
        let work = outcome.engine.work();
        let (undone, hits) = (total.rolled_back, outcome.tally.obstacle_hits);
        Incidents([total.stragglers, undone, total.anti_messages, work.sector_crossings, work.rebuilds, hits])
    }

    fn plus(self, other: Incidents) -> Incidents {
        Incidents(std::array::from_fn(|index| self.0[index] + other.0[index]))
    }

    /// Of stragglers, rollbacks, anti-messages, migrations, moves of the borders and hits on obstacles.
    fn assert_first_occurred(&self, kinds: usize) {
        assert!(self.0[..kinds].iter().all(|&count| count > 0), "{self:?}");
    }
}

#[test]
fn the_serial_engine_follows_the_oracle_with_each_search_on_every_instruction_set() {
    let mut by_lists = 0;
    for seed in 0..120 {
        let (_, state, time, oracle) = drawn(seed, [12, 60, 400][seed as usize % 3]);
        for (simd, search) in Simd::available().into_iter().flat_map(|simd| SEARCHES.map(|search| (Some(simd), search)))
        {
            let serial = run(&state, EngineOptions { simd, search, ..options(EngineKind::Serial) }, time).unwrap();
            serial.assert_same(&oracle, &format!("seed {seed} with {search:?} and {simd:?}"));
            by_lists += usize::from(serial.engine.search() == Some(Search::Lists));
        }
    }
    assert!(by_lists > 60 * Simd::available().len(), "lists fitted only {by_lists} runs");
}

#[test]
fn any_units_and_balls_that_hardly_move_follow_the_oracle() {
    for seed in 600..760 {
        let mut dice = Dice::new(seed);
        let (drawn, time) = draw::unobstructed(&mut dice, 120);
        let [length, speed] = [(); 2].map(|()| 2_f64.powi(dice.pick(&[-120, -40, 0, 40, 120])));
        let Domain { dim, size, periodic } = drawn.dynamics.domain;
        let scaled = |ball: &Ball| {
            let speed = if dice.one_in(10) { dice.pick(&[1e-95, 1e-120, 1e-158, 1e-170, 1e-310]) } else { speed };
            Ball::new(ball.id, ball.x.map(|x| length * x), ball.v.map(|v| speed * v), length * ball.radius, ball.mass)
        };
        let dynamics = Dynamics::new(Domain::new(dim, size.map(|side| length * side), periodic), 1);
        let state = State::new(dynamics, drawn.balls.iter().map(scaled).collect());
        let (time, oracle) = reference(&state, EngineKind::Oracle, time * length / speed, 12);
        let hostile = EngineOptions { hostile: Some(seed), ..warp(1, Split::Count(2 + dice.below(7))) };
        let serial = SEARCHES.map(|search| EngineOptions { search, ..options(EngineKind::Serial) });
        for options in serial.into_iter().chain([hostile]) {
            run(&state, options, time).unwrap().assert_same(&oracle, &format!("seed {seed}"));
        }
    }
}

#[test]
fn two_edits_in_a_row_change_nothing() {
    let (_, state, time, oracle) = drawn(402, 200);
    let mut engine = Engine::new(state, warp(1, Split::Count(2))).unwrap();
    (0..2).for_each(|_| engine.edit(|_| {}).unwrap());
    assert!(engine.advance(time, None).unwrap().events == oracle.events);
}

/// Balls on a jittered lattice that is far apart along the long axes of a box.
fn sparse(dice: &mut Dice, size: [f64; 3], rows: [usize; 3]) -> State {
    let dim = if size[2] == 1.0 { 2 } else { 3 };
    let ball = |index: usize| {
        let row = [index % rows[0], index / rows[0] % rows[1], index / rows[0] / rows[1]];
        let mut along = |d: usize| (row[d] as f64 + dice.between(0.4, 0.6)) * size[d] / rows[d] as f64;
        let x = std::array::from_fn(|d| if d < dim { along(d) } else { 0.0 });
        let v = std::array::from_fn(|d| if d < dim { dice.between(-1.0, 1.0) } else { 0.0 });
        Ball::new(index as u32, x, v, dice.pick(&[0.5, 0.5, 0.3]), 1.0)
    };
    let balls = (0..rows.iter().product()).map(ball).collect();
    State::new(Dynamics::new(Domain::new(dim, size, std::array::from_fn(|_| !dice.one_in(5))), 1), balls)
}

#[test]
fn tubes_slits_and_very_dilute_gases_follow_the_oracle() {
    let shapes = [
        ([3.0, 4.0, 2400.0], [1, 1, 60], 150.0),
        ([1500.0, 1.5, 2.5], [50, 1, 1], 100.0),
        ([3.0, 1200.0, 1.0], [1, 50, 1], 80.0),
        ([100.0, 2.5, 120.0], [8, 1, 8], 300.0),
        ([150.0, 150.0, 150.0], [6, 6, 6], 1500.0),
        ([2500.0, 2500.0, 1.0], [14, 14, 1], 6000.0),
    ];
    for (seed, (size, rows, time)) in (0..18).zip(shapes.into_iter().cycle()) {
        let mut dice = Dice::new(seed);
        let state = sparse(&mut dice, size, rows);
        let oracle = run(&state, options(EngineKind::Oracle), time).unwrap();
        assert!(oracle.tally.collisions > 10, "seed {seed} has {} collisions", oracle.tally.collisions);
        let hostile = EngineOptions { hostile: Some(seed), ..warp(1, Split::Count(2 + dice.below(7))) };
        for options in [options(EngineKind::Serial), warp(2, Split::Count(4)), hostile] {
            run(&state, options, time).unwrap().assert_same(&oracle, &format!("seed {seed} in {size:?}"));
        }
    }
}

#[test]
fn time_warp_follows_the_oracle_on_any_threads_and_sectors() {
    let mut incidents = Incidents::default();
    for seed in 200..260 {
        let (mut dice, state, time, oracle) = drawn(seed, 400);
        for threads in [1, 2, 3, 8] {
            let sectors = Split::Count(if seed % 4 == 0 { dice.pick(&[1, 64]) } else { 1 + dice.below(64) });
            let (simd, search) = (Some(dice.pick(&Simd::available())), dice.pick(&SEARCHES));
            let options = EngineOptions { simd, search, ..warp(threads, sectors) };
            let parallel = run(&state, options, time).unwrap();
            parallel.assert_same(&oracle, &format!("seed {seed} on {threads} threads and {sectors:?} with {search:?}"));
            incidents = incidents.plus(Incidents::of(&parallel));
        }
    }
    incidents.assert_first_occurred(4);
}

#[test]
fn the_textbook_methods_and_a_tiny_history_change_nothing() {
    for seed in 300..320 {
        let (mut dice, state, time, oracle) = drawn(seed, 120);
        let base =
            EngineOptions { search: dice.pick(&SEARCHES), ..warp(1 + dice.below(2), Split::Count(2 + dice.below(7))) };
        let by_sector = EngineOptions { rollback: Rollback::Sector, ..base.clone() };
        run(&state, by_sector, time).unwrap().assert_same(&oracle, &format!("seed {seed}, rollback by sector"));
        let conservative = EngineOptions { conservative: true, ..base.clone() };
        run(&state, conservative, time).unwrap().assert_same(&oracle, &format!("seed {seed}, conservative"));
        let cramped = EngineOptions { history_bytes: Some(dice.pick(&[1, 4000])), ..base };
        run(&state, cramped, time).unwrap().assert_same(&oracle, &format!("seed {seed}, tiny history"));
    }
}

/// Runs each seed's state under that seed's hostile schedule. Unless a search is forced, each rebuild draws another.
fn hostile(seeds: std::ops::Range<u64>, most: usize) -> Incidents {
    let (began, count, done) = (Instant::now(), seeds.end - seeds.start, AtomicU64::new(0));
    let one = |seed: u64| {
        let (mut dice, state, time, oracle) = drawn(seed, most);
        let sectors = Split::Count(if dice.one_in(4) { 2 + dice.below(63) } else { 2 + dice.below(7) });
        let options = EngineOptions {
            hostile: Some(seed),
            window: Some(dice.pick(&[0.3, 1.0, 5.0, 20.0]) * Scales::of(&state).free_time),
            rollback: if dice.one_in(10) { Rollback::Sector } else { Rollback::Ball },
            simd: Some(dice.pick(&Simd::available())),
            search: dice.pick(&[None, None, SEARCHES[0], SEARCHES[1]]),
            ..warp(1, sectors)
        };
        let what = format!("hostile seed {seed} with up to {most} balls");
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| run(&state, options, time)));
        let outcome = outcome.unwrap_or_else(|_| panic!("{what}")).unwrap_or_else(|error| panic!("{what}: {error}"));
        outcome.assert_same(&oracle, &what);
        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
        if done.is_multiple_of(count.div_ceil(50)) {
            println!("{done} of {count} schedules of up to {most} balls agree, after {:.0?}", began.elapsed());
        }
        Incidents::of(&outcome)
    };
    seeds.into_par_iter().map(one).reduce(Incidents::default, Incidents::plus)
}

#[test]
fn hostile_schedules_commit_the_oracles_events() {
    hostile(1000..1600, 40).assert_first_occurred(6);
    hostile(2000..2020, 600).assert_first_occurred(6);
}

#[test]
#[ignore = "a batch of any length, for scripts/stress.sh"]
fn a_long_batch_of_hostile_schedules() {
    let setting = |name: &str| std::env::var(name).ok().and_then(|text| text.parse::<u64>().ok()).expect(name);
    let first = setting("FIRST_SEED");
    println!("{:?}", hostile(first..first + setting("SEEDS"), setting("MOST_BALLS") as usize));
}

#[test]
fn random_stops_with_new_engines_sectors_and_searches_change_nothing() {
    for seed in 400..440 {
        let (mut dice, mut state, time, oracle) = drawn(seed, 300);
        let mut events = Vec::new();
        while state.time() < time {
            let options = EngineOptions {
                search: dice.pick(&SEARCHES),
                ..warp(1 + dice.below(3), Split::Count(1 + dice.below(27)))
            };
            let mut engine = Engine::new(state, options).unwrap();
            for _ in 0..2 {
                let until = (engine.time() + dice.between(0.0, 0.3 * time)).min(time);
                // A deadline that has passed makes the engine find a stop of its own.
                events.extend(engine.advance(until, dice.one_in(2).then(Instant::now)).unwrap().events);
            }
            state = engine.state();
        }
        assert!(events == oracle.events, "seed {seed}");
        assert_eq!(state.digest(), oracle.state.digest(), "seed {seed}");
    }
}

#[test]
fn the_time_of_a_stop_at_a_deadline_repeats_it() {
    let (state, _) = draw::state(&mut Dice::new(400), 100);
    let state = State { origin: 4096.0 * state.period, ..state };
    let mut hurried = Engine::new(state.clone(), options(EngineKind::Oracle)).unwrap();
    let mut again = Engine::new(state, options(EngineKind::Serial)).unwrap();
    for _ in 0..30 {
        let harvest = hurried.advance(f64::INFINITY, Some(Instant::now())).unwrap();
        assert!(!harvest.finished && harvest.events == again.advance(hurried.time(), None).unwrap().events);
    }
}

#[test]
fn every_engine_reaches_a_stop_that_is_one_rounding_step_away() {
    let (_, state, time, _) = drawn(401, 40);
    let hostile = (0..8).map(|seed| EngineOptions { hostile: Some(seed), ..warp(1, Split::Count(4)) });
    for options in hostile.chain([options(EngineKind::Oracle), options(EngineKind::Serial), warp(2, Split::Count(4))]) {
        let mut engine = run(&state, options, time).unwrap().engine;
        for _ in 0..20 {
            let until = engine.time().next_up();
            assert!(engine.advance(until, None).unwrap().finished);
            assert_eq!(engine.time(), until);
        }
    }
}

#[test]
fn borders_and_cells_follow_a_drifting_cloud() {
    let (mut dice, domain) = (Dice::new(9), Domain::new(2, [600.0, 150.0, 1.0], [true; 3]));
    let ball = |id: u32| {
        let x = [2.0 + 1.2 * f64::from(id % 70), 20.0 + 1.2 * f64::from(id / 70), 0.0];
        Ball::new(id, x, [10.0 + dice.between(-1.0, 1.0), dice.between(-1.0, 1.0), 0.0], 0.5, 1.0)
    };
    let state = State::new(Dynamics::new(domain, 1), (0..4900).map(ball).collect());
    let serial = run(&state, options(EngineKind::Serial), 5.0).unwrap();
    let lighter_share = |options: EngineOptions| {
        let outcome = run(&state, options, 5.0).unwrap();
        outcome.assert_same(&serial, "a drifting cloud");
        let first =
            outcome.events.iter().filter(|event| event.sector == 0).count() as f64 / outcome.events.len() as f64;
        first.min(1.0 - first)
    };
    assert_eq!(lighter_share(EngineOptions { fixed_borders: true, ..warp(2, Split::Count(2)) }), 0.0);
    assert!(lighter_share(warp(2, Split::Count(2))) > 0.4);
}

#[test]
fn a_long_run_of_thousands_of_balls_is_the_same_serial_and_parallel() {
    for seed in 500..504 {
        let (state, time) = draw::state(&mut Dice::new(seed), 4000);
        let time = if state.dynamics.growth.is_some() { time } else { 12.0 * time };
        let (time, serial) = reference(&state, EngineKind::Serial, time, 60);
        run(&state, warp(2, Split::Count(6)), time).unwrap().assert_same(&serial, &format!("seed {seed}"));
    }
}
