//! Steps, bonds and friction against closed forms and conservation laws.

use super::agreement::reference;
use super::draw::{self, Dice};
use super::{Outcome, options, run, warp};
use crate::balls::{EngineKind, EngineOptions, Split};
use crate::physics::vector::{add, add_scaled, cross, dot, scale, square, sub};
use crate::physics::{Ball, Bonds, Domain, Dynamics, Interactions, Potential, Roughness, Vector};
use crate::state::State;

fn stepped(edges: &[f64], energies: &[f64]) -> Potential {
    Potential { edges: edges.to_vec(), energies: energies.to_vec(), is_bond: false }
}

fn under(potential: Potential, domain: Domain, balls: Vec<Ball>) -> State {
    let bonds = Bonds::new(potential.is_bond.then_some(([0, 1], 1)).into_iter());
    let potentials = if potential.is_bond { vec![Potential::hard(1.0), potential] } else { vec![potential] };
    let interactions = Some(Box::new(Interactions::new(&domain, potentials, Vec::new(), bonds)));
    State::new(Dynamics { interactions, ..Dynamics::new(domain, 1) }, balls)
}

/// On the oracle, once the other engines have agreed with it.
#[track_caller]
fn agreed(state: &State, time: f64) -> Outcome {
    let oracle = run(state, options(EngineKind::Oracle), time).unwrap();
    for other in [options(EngineKind::Serial), EngineOptions { hostile: Some(5), ..warp(1, Split::Count(4)) }] {
        run(state, other, time).unwrap().assert_same(&oracle, "another engine");
    }
    oracle
}

/// Of all pairs, by their distances alone.
fn total_energy(state: &State) -> f64 {
    let (all, mut pairs) = (state.dynamics.interactions.as_ref().unwrap(), 0.0);
    for (index, a) in state.balls.iter().enumerate() {
        for b in &state.balls[..index] {
            let apart = state.dynamics.domain.nearest_separation(state.present(a).x, state.present(b).x);
            let (potential, distance) = (all.between(a, b), square(apart).sqrt() / (a.radius + b.radius));
            assert!(distance > potential.core() - 1e-11, "balls {} and {} are inside their core", a.id, b.id);
            assert!(!potential.is_bond || distance < potential.range() + 1e-11, "{} and {} have parted", a.id, b.id);
            // Only within a step itself does the distance not tell the side. A pair that is hemmed in can stay there.
            let steps = |slacks: f64| {
                potential.edges[1..]
                    .iter()
                    .filter(|&&edge| distance > edge + slacks * all.slack / (a.radius + b.radius))
                    .count()
            };
            let noted = || crate::physics::noted_shell([a, b], [&state.extras.of(a.id), &state.extras.of(b.id)]);
            pairs +=
                potential.energy(if steps(1.5) == steps(4.5) { steps(3.0) } else { noted().unwrap_or(steps(3.0)) });
        }
    }
    pairs + state.kinetic_energy() + state.potential_energy() + state.rotational_energy()
}

fn two(x: Vector, v: Vector, mass: f64) -> Vec<Ball> {
    let middle = [10.0, 10.0, if x[2] == 0.0 && v[2] == 0.0 { 0.0 } else { 10.0 }];
    vec![Ball::new(0, add(middle, x), v, 0.5, 1.0), Ball::new(1, middle, [0.0; 3], 0.5, mass)]
}

fn plane() -> Domain {
    Domain::new(2, [20.0; 3], [true; 3])
}

#[track_caller]
fn assert_near(found: Vector, expected: Vector, tolerance: f64) {
    assert!(square(sub(found, expected)).sqrt() < tolerance, "{found:?} is not {expected:?}");
}

#[test]
fn a_pair_that_meets_head_on_falls_in_bounces_and_climbs_out_or_is_turned_back() {
    // With a reduced mass of 3/4, a step of 3/2 changes the squared speed by 4.
    let head_on = |energy: f64, speed: f64| {
        let state = under(stepped(&[1.0, 1.5], &[energy]), plane(), two([-2.5, 0.0, 0.0], [speed, 0.0, 0.0], 3.0));
        let events = agreed(&state, 3.0).events;
        events
            .iter()
            .map(|event| [event.time, event.a.velocity[0] - event.b.unwrap().velocity[0], 0.0])
            .collect::<Vec<_>>()
    };
    let inside = 5_f64.sqrt();
    let cases = [
        (-1.5, 1.0, vec![[1.0, inside], [1.0 + 0.5 / inside, -inside], [1.0 + 1.0 / inside, -1.0]]),
        (1.5, 1.0, vec![[1.0, -1.0]]),
        (1.5, inside, vec![[1.0 / inside, 1.0], [1.0 / inside + 0.5, -1.0], [1.0 / inside + 1.0, -inside]]),
    ];
    for (energy, speed, expected) in cases {
        let found = head_on(energy, speed);
        assert_eq!(found.len(), expected.len());
        found.iter().zip(expected).for_each(|(&found, [time, speed])| assert_near(found, [time, speed, 0.0], 1e-9));
    }
}

#[test]
fn a_bound_pair_and_a_bond_rattle_at_the_rate_of_their_chords() {
    for potential in [stepped(&[1.0, 1.5], &[-9.0]), Potential::bond([1.0, 1.5])] {
        // It passes 1.2 from the centre, and so misses the core. Each chord is 1.8 long.
        let events = agreed(&under(potential, plane(), two([0.0, 1.2, 0.0], [1.0, 0.0, 0.0], 1.0)), 90.0).events;
        assert_eq!(events.len(), 50);
        assert!((events[49].time - 49.5 * 1.8).abs() < 1e-7, "{}", events[49].time);
    }
}

#[test]
fn a_taut_bond_that_turns_has_a_bounded_cost_and_keeps_its_energy() {
    let state = under(Potential::bond([0.9, 1.25]), plane(), two([0.0, 1.25, 0.0], [1.0, 0.0, 0.0], 1.0));
    let end = agreed(&state, 1.0);
    assert!((1000..10_000).contains(&end.events.len()), "{}", end.events.len());
    assert!((total_energy(&end.state) - 0.5).abs() < 1e-11);
}

/// Every neighbour begins on a step, or a rounding from it, or reaches it at one instant.
#[test]
fn lattices_on_the_edge_of_a_well_keep_their_energy() {
    let mut dice = Dice::new(3);
    for case in 0..48_usize {
        let (dim, side): (usize, usize) = if case % 2 == 0 { (2, 6) } else { (3, 4) };
        let pitch = [1.5, 1.5_f64.next_up(), 1.5_f64.next_down(), 1.75][case / 2 % 4];
        let ball = |index: usize| {
            let row = |d: usize| (index / side.pow(d as u32) % side) as f64 - 0.5 * (side - 1) as f64;
            let along =
                |value: &mut dyn FnMut(usize) -> f64| std::array::from_fn(|d| if d < dim { value(d) } else { 0.0 });
            let v = match case / 8 % 3 {
                0 => along(&mut |_| dice.between(-2.0, 2.0)),
                1 => along(&mut |d| -0.25 * row(d)),
                _ => along(&mut |d| 4.0 * row(d)),
            };
            Ball::new((index * 37 % side.pow(dim as u32)) as u32, along(&mut |d| 16.0 + pitch * row(d)), v, 0.5, 1.0)
        };
        let (balls, depth) = ((0..side.pow(dim as u32)).map(ball).collect(), if case < 24 { -1.0 } else { 0.02 });
        let state = under(stepped(&[1.0, 1.5], &[depth]), Domain::new(dim, [32.0; 3], [false; 3]), balls);
        let end = agreed(&state, 1.03);
        assert!((total_energy(&end.state) - total_energy(&state)).abs() < 1e-9, "case {case}");
    }
}

#[test]
fn any_steps_bonds_and_perfect_roughness_keep_the_energy_and_every_limit() {
    let (mut cases, mut events) = (0, 0);
    for seed in 0..400 {
        let mut dice = Dice::new(seed);
        let (mut state, time) = draw::unobstructed(&mut dice, 80);
        state.dynamics = Dynamics::new(state.dynamics.domain, seed);
        draw::interact(&mut dice, &mut state);
        if state.dynamics.interactions.is_some() {
            let perfect = dice.one_in(2).then_some(Roughness { restitution: 1.0, friction: f64::INFINITY });
            (state.dynamics.roughness, state.dynamics.wall_roughness) = (perfect, perfect);
            let time = reference(&state, EngineKind::Serial, time, 100).0.max(time / 4096.0);
            let (first, end) = (total_energy(&state), run(&state, options(EngineKind::Serial), time).unwrap());
            assert!((total_energy(&end.state) - first).abs() < 1e-10 * end.state.kinetic_energy(), "seed {seed}");
            (cases, events) = (cases + 1, events + end.events.len());
        }
    }
    assert!(cases > 150 && events > 100_000, "{cases} cases had {events} events");
}

fn rough(domain: Domain, balls: Vec<Ball>, restitution: f64, roughness: Roughness) -> State {
    let (roughness, wall_restitution) = (Some(roughness), restitution);
    State::new(
        Dynamics { restitution, wall_restitution, roughness, wall_roughness: roughness, ..Dynamics::new(domain, 1) },
        balls,
    )
}

#[test]
fn a_ball_that_strikes_a_rough_floor_slides_rolls_or_is_thrown_back() {
    // The share of its speed at which a sphere rolls on is 5/7, and a disk 2/3.
    for (dim, rolling, inertia) in [(3, 5.0 / 7.0, 0.4), (2, 2.0 / 3.0, 0.5)] {
        let cases = [
            (0.0, f64::INFINITY, rolling),
            (1.0, f64::INFINITY, 2.0 * rolling - 1.0),
            (0.0, 0.05, 1.0 - 0.05 * 1.8 * 2.0),
        ];
        for (restitution, friction, speed) in cases {
            let ball = Ball::new(0, [5.0, 1.0, if dim == 3 { 5.0 } else { 0.0 }], [1.0, -2.0, 0.0], 0.25, 3.0);
            let state =
                rough(Domain::new(dim, [10.0; 3], [false; 3]), vec![ball], 0.8, Roughness { restitution, friction });
            let end = agreed(&state, 1.0).state;
            assert_near(end.balls[0].v, [speed, 1.6, 0.0], 1e-14);
            assert_near(end.extras.of(0).spin, [0.0, 0.0, -(1.0 - speed) / (inertia * 0.25)], 1e-13);
        }
    }
}

#[test]
fn rough_balls_return_their_slip_or_slide_and_keep_their_angular_momentum() {
    let mut dice = Dice::new(9);
    let mut slid = 0;
    for case in 0..60 {
        let (dim, domain) = (2 + case % 2, Domain::new(2 + case % 2, [20.0; 3], [true; 3]));
        let mut vector =
            |size: f64| -> Vector { std::array::from_fn(|d| if d < dim { dice.between(-size, size) } else { 0.0 }) };
        let mut balls = two(add([-2.0, 0.0, 0.0], vector(0.4)), add([1.0, 0.0, 0.0], vector(0.02)), 2.5);
        balls[1].radius = 0.8;
        let spins = [(); 2].map(|()| if dim == 3 { vector(2.0) } else { [0.0, 0.0, vector(2.0)[0]] });
        let roughness = Roughness { restitution: dice.between(-0.9, 1.0), friction: dice.between(0.0, 0.5) };
        let mut state = rough(domain, balls, 0.7, roughness);
        state.set_spins(|ball| spins[ball.id as usize]);
        let end = agreed(&state, 2.0).state;

        let normal = scale(sub(end.balls[0].x, end.balls[1].x), 1.0 / 1.3);
        let slip = |state: &State| {
            let surface = |row: usize, lever: f64| {
                add(state.balls[row].v, cross(state.extras.of(row as u32).spin, scale(normal, lever)))
            };
            let whole = sub(surface(0, -0.5), surface(1, 0.8));
            (dot(whole, normal), add_scaled(whole, normal, -dot(whole, normal)))
        };
        let turning = |state: &State| {
            let own = |ball: &Ball| {
                scale(state.extras.of(ball.id).spin, [0.5, 0.4][dim - 2] * ball.mass * ball.radius.powi(2))
            };
            state
                .balls
                .iter()
                .fold([0.0; 3], |sum, ball| add(add_scaled(sum, cross(ball.x, ball.v), ball.mass), own(ball)))
        };
        assert_near(turning(&end), turning(&state), 1e-12);
        let ((approach, before), (parting, after)) = (slip(&state), slip(&end));
        assert!(approach < 0.0 && (parting + 0.7 * approach).abs() < 1e-13);
        let impulse = sub(end.balls[0].v, state.balls[0].v);
        let (pressed, dragged) = (dot(impulse, normal), square(cross(impulse, normal)).sqrt());
        assert!(dragged < roughness.friction * pressed + 1e-13);
        if dragged > roughness.friction * pressed - 1e-13 {
            assert_near(cross(before, after), [0.0; 3], 1e-12);
            slid += 1;
        } else {
            assert_near(after, scale(before, -roughness.restitution), 1e-12);
        }
    }
    assert!((10..50).contains(&slid), "{slid} slid");
}
