//! Small situations with known answers. Each runs on every engine, and with sector borders through its middle.

use super::draw::{self, Dice};
use super::{Outcome, options, run, warp, with_cells};
use crate::balls::{EngineKind, EngineOptions, Search, Split};
use crate::baselines::{Geometry, Thresholds};
use crate::physics::vector::{square, sub};
use crate::physics::{Ball, Domain, Dynamics, Kind, Rule, Vector};
use crate::state::State;

fn engines() -> [EngineOptions; 12] {
    let hostile = EngineOptions { hostile: Some(7), fixed_borders: true, ..warp(1, Split::Grid([4, 2, 1])) };
    let by = |search, options| EngineOptions { search: Some(search), ..options };
    [
        options(EngineKind::Oracle),
        by(Search::Lists, options(EngineKind::Serial)),
        by(Search::Cells, options(EngineKind::Serial)),
        by(Search::Lists, warp(2, Split::Grid([2, 1, 1]))),
        by(Search::Cells, warp(2, Split::Grid([2, 1, 1]))),
        by(Search::Lists, warp(2, Split::Grid([2, 2, 2]))),
        by(Search::Cells, warp(2, Split::Grid([2, 2, 2]))),
        by(Search::Lists, hostile.clone()),
        by(Search::Cells, hostile),
        with_cells(Geometry::Fixed(Split::Count(64))),
        with_cells(Geometry::Adaptive(Thresholds::default())),
        with_cells(Geometry::Shells),
    ]
}

/// The oracle's outcome, once every other engine has given the same.
fn everywhere(state: &State, until: f64) -> Outcome {
    let [oracle, others @ ..] = engines().map(|options| run(state, options, until).unwrap());
    others.iter().enumerate().for_each(|(index, other)| other.assert_same(&oracle, &format!("engine {index}")));
    oracle
}

fn disk(x: [f64; 2], v: [f64; 2]) -> Ball {
    Ball::new(0, [x[0], x[1], 0.0], [v[0], v[1], 0.0], 0.5, 1.0)
}

fn state_of(dim: usize, size: Vector, periodic: bool, balls: impl IntoIterator<Item = Ball>) -> State {
    let balls = (0..).zip(balls).map(|(id, ball)| Ball { id, ..ball }).collect();
    State::new(Dynamics::new(Domain::new(dim, size, [periodic; 3]), 1), balls)
}

fn table(size: [f64; 2], balls: impl IntoIterator<Item = Ball>) -> State {
    state_of(2, [size[0], size[1], 1.0], false, balls)
}

/// The least distance / contact distance - 1 over all pairs.
fn least_gap(state: &State) -> f64 {
    let balls: Vec<_> = state.balls.iter().map(|ball| state.present(ball)).collect();
    let gap = |a: &Ball, b: &Ball| {
        square(state.dynamics.domain.nearest_separation(a.x, b.x)).sqrt() / (a.radius + b.radius) - 1.0
    };
    let pairs = (0..balls.len()).flat_map(|i| (0..i).map(move |j| (i, j)));
    pairs.map(|(i, j)| gap(&balls[i], &balls[j])).fold(f64::INFINITY, f64::min)
}

fn drift(before: &State, after: &State) -> f64 {
    let energy = |state: &State| state.kinetic_energy() + state.potential_energy();
    (energy(after) / energy(before) - 1.0).abs()
}

/// The largest error in the distance at which balls collided, as a share of one diameter.
fn contact_error(outcome: &Outcome) -> f64 {
    let domain = &outcome.state.dynamics.domain;
    let errors = outcome
        .events
        .iter()
        .filter_map(|event| Some(square(domain.nearest_separation(event.a.position, event.b?.position)).sqrt() - 1.0));
    errors.map(f64::abs).fold(0.0, f64::max)
}

#[test]
fn a_cradle_passes_the_blow_to_its_far_ball() {
    let row = (0..5).map(|place| disk([8.0 + f64::from(place), 2.0], [0.0; 2]));
    let end = everywhere(&table([20.0, 4.0], row.chain([disk([5.0, 2.0], [1.0, 0.0])])), 5.0);
    assert_eq!(end.tally.collisions, 5);
    assert_eq!(end.state.balls.iter().map(|ball| ball.v[0]).collect::<Vec<_>>(), [0.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
}

#[test]
fn a_struck_rack_keeps_its_energy_and_never_overlaps() {
    let place =
        |row: i32, place: i32| [8.0 + f64::from(row) * 0.75f64.sqrt(), 6.0 + f64::from(place) - f64::from(row) / 2.0];
    let rack = (0..5).flat_map(|row| (0..=row).map(move |index| disk(place(row, index), [0.0; 2])));
    let start = table([20.0, 12.0], rack.chain([disk([3.0, 6.0], [2.0, 0.0])]));
    for until in [2.000_001, 30.0] {
        let end = everywhere(&start, until);
        assert!(end.tally.collisions >= 15);
        assert!(drift(&start, &end.state) < 1e-12 && least_gap(&end.state) > -1e-14);
    }
}

#[test]
fn a_ball_aimed_at_a_corner_comes_back_along_its_path() {
    let end = everywhere(&state_of(3, [10.0; 3], false, [Ball::new(0, [4.5; 3], [1.0; 3], 0.5, 1.0)]), 10.0);
    assert_eq!(end.tally.wall_hits, 3);
    let ball = end.state.present(&end.state.balls[0]);
    assert!(ball.v == [-1.0; 3] && square(sub(ball.x, [4.5; 3])) < 1e-28);
}

#[test]
fn a_ball_touching_a_wall_reflects_at_once_or_slides_along_it() {
    let end = everywhere(&table([10.0, 10.0], [disk([0.5, 5.0], [-1.0, 0.0]), disk([2.0, 0.5], [1.0, 0.0])]), 6.0);
    assert_eq!(end.events.len(), 1);
    assert!(end.events[0].a.id == 0 && end.events[0].time < 1e-300 && end.events[0].a.velocity[0] == 1.0);
}

#[test]
fn paths_that_pass_at_contact_distance_collide_once_at_most() {
    for (offset, collisions) in [(3f64.next_down(), 1), (3.0, 0), (3f64.next_up(), 0)] {
        let start = table([20.0, 5.0], [disk([7.0, 2.0], [1.0, 0.0]), disk([13.0, offset], [-1.0, 0.0])]);
        let end = everywhere(&start, 6.0);
        assert_eq!(end.tally.collisions, collisions);
        assert!(drift(&start, &end.state) < 1e-15);
    }
}

#[test]
fn two_balls_in_a_narrow_periodic_box_collide_through_every_image() {
    for (dim, side) in [(2, 2.5), (3, 2.5), (3, 1.5)] {
        let ball = |at: f64, v: Vector| {
            Ball::new(0, [at, at, at * (dim - 2) as f64], [v[0], v[1], v[2] * (dim - 2) as f64], 0.5, 1.0)
        };
        let start =
            state_of(dim, [side; 3], true, [ball(0.1, [1.0, 0.37, -0.6]), ball(0.1 + side / 2.0, [-0.2, 0.9, 0.3])]);
        let end = everywhere(&start, 300.0);
        let through = |d: usize| {
            end.events
                .iter()
                .filter(|event| (event.a.position[d] - event.b.unwrap().position[d]).abs() > side / 2.0)
                .count()
        };
        assert!((0..dim).all(|d| through(d) > 0) && contact_error(&end) < 1e-12);
        for frame in 1..200 {
            assert!(
                least_gap(&run(&start, options(EngineKind::Serial), 0.17 * f64::from(frame)).unwrap().state) > -1e-13
            );
        }
    }
}

#[test]
fn each_ball_in_a_slit_turns_at_its_own_radius() {
    let balls = [disk([2.0, 0.6], [0.4, 1.0]), Ball { radius: 0.215, ..disk([6.0, 0.6], [-0.7, 1.0]) }];
    let end = everywhere(&table([8.0, 1.2], balls), 60.0);
    let hits = end.events.iter().filter(|event| matches!(event.key.kind(), Kind::Wall(wall) if wall.axis() == 1));
    let errors: Vec<_> =
        hits.map(|hit| hit.a.position[1].min(1.2 - hit.a.position[1]) - balls[hit.a.id as usize].radius).collect();
    assert!(end.tally.collisions > 0 && errors.len() > 100 && errors.iter().all(|error| error.abs() < 1e-13));
}

#[test]
fn small_balls_neither_miss_nor_pay_for_one_forty_times_their_size() {
    let mut dice = Dice::new(8);
    let giant = Ball { radius: 20.0, mass: 1e8, ..disk([45.0, 45.0], [0.05, 0.0]) };
    let sites = (0..3600).map(|index| [0.75 + 1.5 * f64::from(index % 60), 0.75 + 1.5 * f64::from(index / 60)]);
    let outside = sites.filter(|x| (x[0] - 45.0).hypot(x[1] - 45.0) > 20.6);
    let small: Vec<_> = outside.map(|x| disk(x, [dice.between(-2.0, 2.0), dice.between(-2.0, 2.0)])).collect();
    let mixed = table([90.0; 2], small.iter().copied().chain([giant]));
    let end = everywhere(&mixed, 1.2);
    assert!(end.events.iter().filter(|event| event.b.is_some_and(|b| b.id as usize == small.len())).count() > 10);
    assert!(least_gap(&end.state) > -1e-13);
    let cost = |state: &State| run(state, options(EngineKind::Serial), 3.0).unwrap().engine.work().pair_tests as f64;
    assert!(cost(&mixed) < 2.0 * cost(&table([90.0; 2], small)));
}

#[test]
fn a_small_cloud_in_a_vast_box_costs_little_more_than_one_that_fills_its_box() {
    let mut dice = Dice::new(21);
    let ball = |index: u32| {
        let x = [0.7 + 1.3 * f64::from(index % 50), 0.7 + 1.3 * f64::from(index / 50)];
        // Some start far off, in cells that share their storage with the cloud's.
        let x = if index.is_multiple_of(10) { [dice.between(100.0, 2e4), dice.between(100.0, 2e4)] } else { x };
        disk(x, [dice.between(-2.0, 2.0), dice.between(-2.0, 2.0)])
    };
    let balls: Vec<_> = (0..2500).map(ball).collect();
    let vast = state_of(2, [2e4, 2e4, 1.0], true, balls.clone());
    let reference = run(&vast, options(EngineKind::Oracle), 1.0).unwrap();
    let across = EngineOptions { hostile: Some(3), ..warp(1, Split::Grid([3, 2, 1])) };
    run(&vast, across, 1.0).unwrap().assert_same(&reference, "hostile");
    let serial = run(&vast, options(EngineKind::Serial), 1.0).unwrap();
    serial.assert_same(&reference, "serial");
    let snug = state_of(2, [66.0, 66.0, 1.0], true, balls.into_iter().filter(|ball| ball.x[0] < 66.0));
    let snug = run(&snug, options(EngineKind::Serial), 1.0).unwrap();
    assert!(serial.engine.work().pair_tests < 2 * snug.engine.work().pair_tests);
}

#[test]
fn a_cooling_gas_reaches_a_late_time_in_few_stops() {
    let mut dice = Dice::new(22);
    let ball = |index: u32| {
        let x = [1.0 + 2.0 * f64::from(index % 4), 1.0 + 2.0 * f64::from(index / 4)];
        disk(x, [dice.between(-1.0, 1.0), dice.between(-1.0, 1.0)])
    };
    let mut start = table([8.0; 2], (0..16).map(ball));
    (start.dynamics.restitution, start.dynamics.wall_restitution) = (0.9, 0.9);
    let end = everywhere(&start, 1e15).state;
    assert!(end.period > 1e6 * start.period && end.kinetic_energy() < 1e-20);
}

#[test]
fn galperins_billiard_counts_the_digits_of_pi() {
    for (mass, digits) in [(1e2, 31), (1e4, 314), (1e8, 31_415)] {
        let balls = [disk([2.0, 1.0], [0.0; 2]), Ball { mass, ..disk([6.0, 1.0], [-1.0, 0.0]) }];
        let end = everywhere(&table([400.0, 2.0], balls), 200.0);
        assert_eq!(end.tally.collisions + end.tally.wall_hits, digits);
    }
}

#[test]
fn contacts_are_as_accurate_at_a_clock_near_a_billion() {
    let start = table(
        [30.0; 2],
        (0..6).map(f64::from).map(|i| disk([3.0 + 4.0 * i, 15.0 + i], [libm::sin(i), libm::cos(3.0 * i)])),
    );
    let late = State { origin: 1e9, ..start.clone() };
    let end = everywhere(&late, 1e9 + 50_000.0);
    assert!(end.state.origin > 1e9 + 40_000.0 && end.tally.collisions > 1000);
    assert!(contact_error(&end) < 1e-11, "{}", contact_error(&end));
    // All the way from 0, with balls slow enough to get there in a test.
    let slow = table([30.0; 2], start.balls.iter().map(|ball| Ball { v: ball.v.map(|v| v * 1e-4), ..*ball }));
    assert!(contact_error(&everywhere(&slow, 1e9)) < 1e-11);
}

#[test]
fn no_balls_one_ball_and_balls_at_rest_end_at_once() {
    let resting = (0..50).map(|place| disk([1.0 + f64::from(place), 2.0], [0.0; 2]));
    let lone = [disk([1.0, 1.0], [1.0, 0.3])];
    for start in [table([9.0; 2], []), state_of(2, [9.0; 3], true, lone), table([60.0, 4.0], resting)] {
        let end = everywhere(&start, 1e18);
        assert!(end.events.is_empty() && end.state.balls == start.balls);
    }
}

#[test]
fn touching_balls_that_slide_past_each_other_part() {
    let mut dice = Dice::new(19);
    for _ in 0..500 {
        let (sin, cos) = libm::sincos(dice.between(0.0, std::f64::consts::TAU));
        let (drift, slide) = (dice.between(-1.0, 1.0), dice.between(0.1, 2.0));
        let moving = |slide: f64| [drift * cos - slide * sin, drift * sin + slide * cos];
        let balls = [
            disk([5.0 - cos / 2.0, 5.0 - sin / 2.0], moving(slide)),
            disk([5.0 + cos / 2.0, 5.0 + sin / 2.0], moving(-slide)),
        ];
        let end = everywhere(&table([10.0; 2], balls), 1e-3);
        assert!(end.tally.collisions <= 1 && least_gap(&end.state) > -1e-15);
    }
}

#[test]
fn a_wedged_row_is_an_error_that_names_its_balls() {
    // The second row lies on a border, so that each of its collisions is mail.
    for (periodic, y) in [(true, 2.0), (false, 4.0)] {
        let row = (0..4).map(|place| disk([0.5 + f64::from(place), y], [f64::from(place == 1), 0.0]));
        let balls: Vec<_> = [disk([2.0, 6.0], [0.3, 0.1])].into_iter().chain(row).collect();
        for options in engines() {
            let error = run(&state_of(2, [4.0, 8.0, 1.0], periodic, balls.clone()), options, 1.0)
                .err()
                .expect("the row is wedged");
            assert!(error.to_string().contains("balls 1, 2, 3, 4 are wedged"), "{error}");
        }
    }
}

/// The four checks of Paulo and Malone's Table 1.
#[test]
fn the_swap_keeps_speeds_and_every_event_is_where_it_should_be() {
    let mut dice = Dice::new(3);
    let ball = |index: i32| {
        let x = [index % 5, index / 5 % 5, index / 25].map(|row| 1.0 + 2.0 * f64::from(row));
        let v = [(); 3].map(|()| dice.between(-1.0, 1.0));
        Ball::new(0, x, v.map(|part| part / square(v).sqrt()), 0.5, 1.0)
    };
    let mut start = state_of(3, [10.0; 3], false, (0..125).map(ball));
    start.dynamics.rule = Rule::Swap;
    let end = everywhere(&start, 40.0);
    assert!(end.tally.collisions > 500 && end.state.balls.iter().all(|ball| (square(ball.v) - 1.0).abs() < 1e-15));
    assert!(contact_error(&end) < 1e-13);
    for event in &end.events {
        if let Kind::Wall(wall) = event.key.kind() {
            assert!((event.a.position[wall.axis()] - (5.0 + 4.5 * wall.outward())).abs() < 1e-13);
        }
    }
    // The sector that reports an event is the one that holds the ball, to within a rescan's overshoot.
    let halves = run(&start, warp(2, Split::Grid([2, 1, 1])), 40.0).unwrap();
    assert!(halves.engine.work().sector_crossings > 50);
    assert!(
        halves
            .events
            .iter()
            .all(|event| event.sector == u32::from(event.a.position[0] > 5.0)
                || (event.a.position[0] - 5.0).abs() < 1e-4)
    );
}

/// Falcone's example: a point in a square of side 16, for three minutes.
#[test]
fn a_bouncing_point_follows_its_closed_form() {
    let (x, v) = ([4.0, 5.0], [2.0, 0.9]);
    let end = everywhere(&table([16.0; 2], [Ball { radius: 0.0, ..disk(x, v) }]), 180.0);
    let unfolded = [0, 1].map(|d| x[d] + v[d] * 180.0);
    assert_eq!(end.tally.wall_hits as f64, unfolded.iter().map(|path| (path / 16.0).floor()).sum::<f64>());
    let there = end.state.present(&end.state.balls[0]).x;
    assert!((0..2).all(|d| (there[d] - (16.0 - (unfolded[d] % 32.0 - 16.0).abs())).abs() < 1e-12));
}

#[test]
fn a_dropped_ball_bounces_at_the_times_of_its_closed_form() {
    let mut start = table([4.0, 10.0], [disk([2.0, 8.5], [0.0; 2])]);
    (start.dynamics.gravity, start.dynamics.wall_restitution) = (1.0, 0.5);
    let times: Vec<_> = everywhere(&start, 11.2).events.iter().map(|event| event.time).collect();
    assert_eq!(times, [4.0, 8.0, 10.0, 11.0]);
}

/// Tuning must never change these. They were printed by the oracle.
#[test]
fn digests_are_pinned() {
    let digest = |(state, time): (State, f64)| format!("{:016x}", everywhere(&state, time).state.digest());
    assert_eq!(
        [0, 1, 5, 6, 7].map(|seed| digest(draw::state(&mut Dice::new(seed), 200))),
        ["550a08884d170c99", "e8159189b7e50810", "2137489106df5259", "8675fc7c7d158687", "b56924841ecafcc4"],
        "with obstacles"
    );
    assert_eq!(
        (0..12).map(|seed| digest(draw::unobstructed(&mut Dice::new(seed), 200))).collect::<Vec<_>>(),
        [
            "e0c14e490a3950da",
            "e60b578068e26539",
            "f7badc773d8b0b58",
            "5a057c5d31103fd0",
            "7b34ad993f061fc9",
            "8ce5fdfddc3ef001",
            "e467dc2a70efc699",
            "a09a5aeb512e8721",
            "b11f077d145b0573",
            "fec1c8a8c285946e",
            "ffdef53cc958b517",
            "6f2d47601d2c1d43"
        ]
    );
}
