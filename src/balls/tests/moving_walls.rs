//! One ball and a moving wall, against closed forms and fine steps.

use super::draw::Dice;
use super::{options, run};
use crate::balls::EngineKind;
use crate::physics::{Ball, Domain, Dynamics, Key, Kind, Wall, WallMotion};
use crate::state::State;
use std::f64::consts::TAU;

const FLOOR: Wall = Wall(2);

/// A box of disks, 100 high, one of whose walls moves.
fn with(wall: Wall, motion: WallMotion, gravity: f64, wall_restitution: f64) -> Dynamics {
    let mut dynamics = Dynamics::new(Domain::new(2, [10.0, 100.0, 1.0], [true, false, false]), 1);
    dynamics.moving_walls.get_or_insert_default()[wall.index()] = Some(motion);
    Dynamics { gravity, wall_restitution, ..dynamics }
}

fn disk(y: f64, vy: f64) -> Ball {
    Ball::new(0, [5.0, y, 0.0], [0.0, vy, 0.0], 0.5, 2.0)
}

#[test]
fn the_first_touch_of_a_vibrating_wall_is_the_one_that_fine_steps_find() {
    let (mut dice, mut hits) = (Dice::new(1), 0);
    for case in 0..1500 {
        let (amplitude, frequency) = (dice.pick(&[0.01, 0.3, 2.0]), dice.pick(&[0.1, 1.0, 7.0]));
        let (phase, gravity, wall) = (dice.between(0.0, 1.0), dice.pick(&[0.0, 1.0, 30.0]), Wall(dice.pick(&[2, 3])));
        let dynamics = with(wall, WallMotion { amplitude, frequency, phase, ..WallMotion::default() }, gravity, 1.0);
        let (t0, up) = (dice.pick(&[0.0, 300.0]), -wall.outward());
        let offset = |t: f64| amplitude * (1.0 - (TAU * (phase + frequency * t)).cos());
        // Some skim the crests.
        let height = [offset(t0) + dice.between(0.0, 3.0) * amplitude, 2.0 * amplitude * (1.0 - 1e-9)][case % 2];
        let speed = dice.between(-1.0, 1.0) * dice.pick(&[0.0, 1e-4, 1.0, 10.0]) * amplitude * frequency;
        let ball = Ball { t0, ..disk(50.0 - up * (49.5 - height), up * speed) };
        let gap = |t: f64| height + (speed - 0.5 * up * gravity * (t - t0)) * (t - t0) - offset(t);
        let (key, horizon) = (dynamics.solo_event(&ball), t0 + 4.0 / frequency);
        let end = key.time().min(horizon);
        assert!((0..600).all(|step| gap(t0 + (end - t0) * f64::from(step) / 600.0) > -1e-10), "case {case} is sooner");
        if key.kind() == Kind::Wall(wall) && key.time() < horizon {
            assert!(gap(end).abs() < 1e-10, "case {case} is {:e} away", gap(end));
            let within = |time: f64| dynamics.or_solo_event(&ball, Key::solo(time, 0, Kind::Rescan));
            assert_eq!((within(end), within(end.next_down()).kind()), (key, Kind::Rescan), "case {case}");
            hits += 1;
        }
    }
    assert!((600..1400).contains(&hits), "{hits}");
}

#[test]
fn a_piston_returns_a_ball_about_its_own_speed_until_it_stops() {
    let piston = WallMotion { rest: 4.0, speed: 0.5, until: 8.0, ..WallMotion::default() };
    let dynamics = with(FLOOR, piston, 0.0, 0.5);
    let first = |y: f64| {
        let end = run(&State::new(dynamics.clone(), vec![disk(y, -1.0)]), options(EngineKind::Serial), 20.0).unwrap();
        (end.events[0].time, end.events[0].a.velocity[1], end.tally.wall_work.value())
    };
    assert_eq!(first(6.5), (4.0, 1.25, 2.0 * 2.25 * 0.5));
    assert_eq!(first(14.5), (10.0, 0.5, 0.0));
    assert_eq!([4.0, 10.0].map(|time| dynamics.wall_velocity(FLOOR, time)), [[0.0, 0.5, 0.0], [0.0; 3]]);
}

/// A ball that lands once in each cycle flies for one period, and so meets the floor when that rises at
/// `(g T / 2) (1 - e) / (1 + e)`.
#[test]
fn a_bouncing_ball_locks_to_the_vibration_at_the_phase_of_the_closed_form() {
    let (gravity, restitution) = (2.0, 0.5);
    let motion = WallMotion { amplitude: 0.06, frequency: 1.0, ..WallMotion::default() };
    let mut state = State::new(with(FLOOR, motion, gravity, restitution), vec![disk(0.8, -0.3)]);
    // The origin moves often, and never by whole cycles.
    state.period = 0.7;
    let end = run(&state, options(EngineKind::Serial), 150.0).unwrap();
    let [.., before, last] = end.events[..] else { panic!("it bounces") };
    assert!((last.time - before.time - 1.0).abs() < 1e-9 && (last.a.velocity[1] - 1.0).abs() < 1e-9, "{last:?}");
    assert!((0.06 * TAU * (TAU * last.time).sin() - 1.0 / 3.0).abs() < 1e-9);
}

#[test]
fn a_dead_ball_rides_a_vibrating_floor_at_a_bounded_cost_and_never_sinks() {
    // The floor's greatest acceleration, over gravity's.
    for (gamma, gravity) in [(0.5, 1.0), (1.0, 1.0), (3.0, 1.0), (1.0, 0.0)] {
        let motion = WallMotion { amplitude: gamma / (TAU * TAU), frequency: 1.0, ..WallMotion::default() };
        let state = State::new(with(FLOOR, motion, gravity, 0.0), vec![disk(0.5, 0.0)]);
        let mut outcome = run(&state, options(EngineKind::Serial), 0.0).unwrap();
        let mut hits = 0;
        for time in (1..=400).map(|step| f64::from(step) / 80.0) {
            hits += outcome.engine.advance(time, None).unwrap().tally.wall_hits;
            let state = outcome.engine.state();
            let gap = state.present(&state.balls[0]).x[1] - 0.5 - motion.amplitude * (1.0 - (TAU * time).cos());
            assert!(gap > -1e-13 && (gamma > 0.5 || gap < 1e-5), "{gap:e} at time {time} with {gamma}");
        }
        assert!((10..5000).contains(&hits), "{hits} hits with {gamma}");
    }
}
