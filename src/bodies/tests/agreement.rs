//! Every engine against the oracle.

use super::*;
use std::time::Instant;

fn outcome(mut engine: Engine, until: f64) -> (u64, Harvest) {
    let harvest = engine.advance(until, None).unwrap();
    (engine.state().digest(), harvest)
}

#[test]
fn every_engine_gives_the_oracles_events() {
    for (seed, spacing) in [(1, 1.81), (2, 3.0)] {
        let state = gas(seed, 5, spacing, &forms());
        let truth = outcome(engine(&state, Method::Oracle, 1, None), 4.0);
        assert!(truth.1.collisions > 100 && truth.1.wall_hits > 50);
        let methods =
            [(Method::Serial, 1), (Method::Sweep, 1), (Method::Warp([2, 1, 1]), 2), (Method::Warp([2; 3]), 3)];
        for (method, threads) in methods {
            assert!(outcome(engine(&state, method, threads, None), 4.0) == truth, "{method:?}, seed {seed}");
        }
    }
}

/// `WARPBALL_SCHEDULES` sets how many are tried.
#[test]
fn hostile_schedules_undo_much_and_change_nothing() {
    let schedules = std::env::var("WARPBALL_SCHEDULES").map_or(18, |count| count.parse().unwrap());
    let (mut undone, mut cancelled) = (0, 0);
    for seed in 0..schedules {
        let state = gas(seed, 4, [1.81, 2.4][seed as usize % 2], &forms()[seed as usize % 5..]);
        let shape = [[2, 1, 1], [2, 2, 2], [1, 6, 2]][seed as usize % 3];
        let mut hostile = engine(&state, Method::Warp(shape), 1, Some(seed));
        let harvest = hostile.advance(3.0, None).unwrap();
        let truth = outcome(engine(&state, Method::Serial, 1, None), 3.0);
        assert!((hostile.state().digest(), harvest) == truth, "seed {seed}");
        let total = hostile.profile().unwrap().total;
        assert_eq!(total.committed, truth.1.collisions + truth.1.wall_hits);
        (undone, cancelled) = (undone + total.rolled_back, cancelled + total.anti_messages);
    }
    assert!(undone > 300 && cancelled > 300, "{undone} undone, {cancelled} cancelled");
}

#[test]
fn stopping_and_loading_into_another_engine_changes_nothing() {
    let mut state = gas(3, 4, 1.81, &forms());
    let (digest, whole) = outcome(engine(&state, Method::Serial, 1, None), 3.0);
    let mut events = Vec::new();
    let methods = [Method::Warp([2, 2, 1]), Method::Sweep, Method::Oracle];
    for (stop, method) in (1..=12).zip(methods.iter().cycle()) {
        let (mut engine, until) = (engine(&state, *method, 2, None), 0.25 * f64::from(stop));
        events.extend(engine.advance(until, Some(Instant::now())).unwrap().events);
        events.extend(engine.advance(until, None).unwrap().events);
        state = engine.state();
    }
    assert!(state.digest() == digest && events == whole.events);
}

/// Under an odd hostile seed a deadline is met by going back to GVT.
#[test]
fn a_stop_that_goes_back_to_gvt_changes_nothing() {
    for seed in [1, 3, 5] {
        let state = gas(seed, 3, 1.81, &forms());
        let (mut hostile, mut harvest) = (engine(&state, Method::Warp([2, 2, 1]), 1, Some(seed)), Harvest::default());
        while hostile.time() < 1.5 {
            harvest.merge(hostile.advance(1.5, Some(Instant::now())).unwrap());
        }
        assert!(
            (hostile.state().digest(), harvest) == outcome(engine(&state, Method::Oracle, 1, None), 1.5),
            "seed {seed}"
        );
    }
}

#[test]
fn aligned_cubes_that_meet_face_to_face_at_one_time_agree_too() {
    let mut state = gas(0, 4, 1.25, &forms()[1..2]);
    for body in &mut state.bodies {
        let v = Vector::X * if body.id % 2 == 0 { 1.0 } else { -1.0 };
        *body = Body { v, orientation: Rotation::IDENTITY, momentum: Vector::ZERO, ..*body };
    }
    let mut serial = engine(&state, Method::Serial, 1, None);
    let truth = outcome(engine(&state, Method::Oracle, 1, None), 1.0);
    assert!(serial.advance(1.0, None).unwrap() == truth.1 && truth.1.collisions > 64);
    assert!(serial.state().least_gap().unwrap() > 0.0);
    assert!(outcome(engine(&state, Method::Warp([2; 3]), 1, Some(1)), 1.0) == truth);
}

#[test]
fn a_body_that_touches_two_opposite_walls_ends_the_run_by_name() {
    let mut state = gas(0, 1, 1.0 + TOLERANCE, &forms()[..1]);
    state.bodies[0].v = Vector::X;
    for method in [Method::Oracle, Method::Serial, Method::Warp([2, 1, 1])] {
        let error = engine(&state, method, 2, None).advance(1.0, None).unwrap_err();
        assert!(error.to_string().contains("body 0 is wedged"), "{error}");
    }
}
