//! The cell studies against the oracle, and the stepped engine against what it approximates.

use super::draw::{self, Dice};
use super::{options, run, with_cells};
use crate::balls::{Engine, EngineKind, EngineOptions, Split};
use crate::baselines::{Geometry, Thresholds};
use crate::physics::{Ball, Domain, Dynamics};
use crate::state::State;
use std::time::Instant;

fn stepped(dt: f64) -> EngineOptions {
    EngineOptions { baseline: Some(crate::baselines::stepped(dt)), ..options(EngineKind::Serial) }
}

/// Runs to `time` in pieces, each on a new engine that may also stop where it likes.
fn in_pieces(state: &State, options: &EngineOptions, time: f64, dice: &mut Dice) -> State {
    let mut state = state.clone();
    while state.time() < time {
        let mut engine = Engine::new(state, options.clone()).unwrap();
        let until = (engine.time() + dice.between(0.0, 0.5 * time)).min(time);
        engine.advance(until, dice.one_in(2).then(Instant::now)).unwrap();
        state = engine.state();
    }
    state
}

#[test]
fn every_geometry_of_cells_follows_the_oracle() {
    for seed in 3000..3150 {
        let mut dice = Dice::new(seed);
        let (state, time) = draw::with_machinery(&mut dice, [12, 60, 240][seed as usize % 3]);
        let oracle = run(&state, options(EngineKind::Oracle), time).unwrap();
        let split = Some(dice.between(1.0, 8.0));
        let geometries = [
            Geometry::Fixed(Split::Count(1)),
            Geometry::Fixed(Split::Count(dice.pick(&[8, 216, 100_000]))),
            Geometry::Fixed(Split::Grid(std::array::from_fn(|_| 1 + dice.below(9)))),
            Geometry::Adaptive(Thresholds { by_density: false, split, merge: split.filter(|_| dice.one_in(2)) }),
            Geometry::Adaptive(Thresholds { by_density: true, ..Thresholds::default() }),
            Geometry::Shells,
        ];
        for geometry in geometries {
            let outcome = run(&state, with_cells(geometry), time).unwrap();
            outcome.assert_same(&oracle, &format!("seed {seed} with {geometry:?}"));
        }
        let options = with_cells(dice.pick(&geometries));
        assert_eq!(in_pieces(&state, &options, time, &mut dice).digest(), oracle.state.digest(), "seed {seed}");
    }
}

#[test]
fn comparisons_and_crossings_are_counted() {
    // One ball flies along a row of ten cells. The others rest in its last cell and two rows away.
    let ball = |id, x, y, speed| Ball::new(id, [x, y, 0.0], [speed, 0.0, 0.0], 0.5, 1.0);
    let balls = vec![ball(0, 5.0, 5.0, 1.0), ball(1, 95.0, 8.0, 0.0), ball(2, 50.0, 25.0, 0.0)];
    let state = State::new(Dynamics::new(Domain::new(2, [100.0; 3], [false; 3]), 1), balls);
    let work = |cells| {
        let work = run(&state, with_cells(Geometry::Fixed(Split::Count(cells))), 90.0).unwrap().engine.work();
        (work.cell_crossings, work.pair_tests)
    };
    assert_eq!((work(1), work(100)), ((0, 6), (9, 2)));
}

#[test]
fn a_stepped_point_turns_at_the_first_step_beyond_the_wall() {
    let point = Ball::new(0, [4.0, 5.0, 0.0], [2.5, 0.0, 0.0], 0.0, 1.0);
    let state = State::new(Dynamics::new(Domain::new(2, [16.0; 3], [false; 3]), 1), vec![point]);
    let end = run(&state, stepped(0.5), 8.0).unwrap();
    assert_eq!((end.events.len(), end.events[0].time, end.events[0].a.position[0]), (1, 5.0, 16.5));
    assert_eq!(end.state.present(&end.state.balls[0]).x[0], 9.0);
}

#[test]
fn short_steps_find_the_first_exact_event_within_one_step() {
    let mut compared = 0;
    for seed in 3200..3260 {
        let (mut state, time) = draw::state(&mut Dice::new(seed), 30);
        state.dynamics.obstacles = None;
        let exact = run(&state, options(EngineKind::Oracle), time).unwrap().events;
        let [first, second, ..] = exact[..] else { continue };
        let dt = first.time / 300.5;
        if second.time > first.time + 2.0 * dt && first.time > 1e-9 {
            let found = run(&state, stepped(dt), first.time + dt).unwrap().events;
            let parties: Vec<_> = found.iter().map(|event| (event.key.low(), event.key.high())).collect();
            assert_eq!(parties, [(first.key.low(), first.key.high())], "seed {seed}");
            compared += 1;
        }
    }
    assert!(compared > 30);
}

#[test]
fn stops_do_not_change_a_stepped_run() {
    for seed in 3300..3360 {
        let mut dice = Dice::new(seed);
        let (mut state, time) = draw::state(&mut dice, 120);
        state.dynamics.obstacles = None;
        let options = stepped(time / dice.pick(&[7.0, 64.0, 300.0]));
        let whole = run(&state, options.clone(), time).unwrap();
        assert_eq!(in_pieces(&state, &options, time, &mut dice).digest(), whole.state.digest(), "seed {seed}");
    }
}
