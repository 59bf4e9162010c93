//! Balls among triangles: no leaks, no stalls.

use super::draw::{Dice, obstacles};
use super::{options, run, warp};
use crate::balls::{EngineKind, Split};
use crate::physics::triangle::{Triangle, distance};
use crate::physics::vector::{add, add_scaled, by_axis, scale, square, sub};
use crate::physics::{Ball, Domain, Dynamics, Key, Kind, Vector};
use crate::space::mesh::{Mesh, Obb, Tree, shapes};
use crate::state::State;
use rayon::prelude::*;

const SIDE: f64 = 40.0;

fn among(triangles: &[Triangle], gravity: f64, restitution: f64) -> Dynamics {
    let domain = Domain::new(3, [SIDE; 3], [false; 3]);
    let mut obstacles = obstacles(&domain, &[triangles.to_vec()], restitution);
    obstacles.index();
    let laws = Dynamics { gravity, restitution, wall_restitution: restitution, ..Dynamics::new(domain, 1) };
    Dynamics { obstacles: Some(obstacles), contact_duration: 1e-2, least_rebound: 0.02, ..laws }
}

/// A closed mesh in the middle of the box, and a point that is over 1.5 inside it.
fn vessel(dice: &mut Dice) -> (Vec<Triangle>, Vector) {
    let (mesh, inner) = match dice.below(4) {
        0 => (shapes::cuboid([-4.0; 3], [4.0; 3]), [0.0; 3]),
        1 => (shapes::sphere(6.0, dice.pick(&[48, 3000])), [0.0; 3]),
        2 => (shapes::torus(8.0, 4.0, dice.pick(&[100, 2000])), [8.0, 0.0, 0.0]),
        _ => {
            // A star, with reflex edges and sharp creases.
            let mut star = shapes::sphere(1.0, 200);
            star.vertices.iter_mut().for_each(|x| *x = scale(*x, dice.between(4.0, 10.0)));
            (star, [0.0; 3])
        }
    };
    let shear = if dice.one_in(2) { 0.0 } else { dice.between(-0.3, 0.3) };
    let place = |x: Vector| by_axis(|d| 0.5 * SIDE + x[d] + shear * x[(d + 1) % 3]);
    (mesh.faces().map(|face| face.map(place)).collect(), place(inner))
}

/// A velocity that takes a ball, in unit time, to a corner or an edge: with its centre, or just brushing it.
fn aim(dice: &mut Dice, dynamics: &Dynamics, triangles: &[Triangle], ball: &Ball) -> Vector {
    let (triangle, corner) = (dice.pick(triangles), dice.below(3));
    let along = [0.0, 0.5, dice.between(0.0, 1.0)][dice.below(3)];
    let target = add_scaled(triangle[corner], sub(triangle[(corner + 1) % 3], triangle[corner]), along);
    let normal = crate::space::mesh::normal(&triangle);
    let target = add_scaled(target, normal, dice.pick(&[0.0, 0.0, -1.0, 1.0]) * ball.radius / square(normal).sqrt());
    add_scaled(sub(target, ball.x), dynamics.acceleration(), -0.5)
}

/// Shoots one ball about a closed mesh, and gives the deepest that it was found in a triangle, over its radius.
fn rattle(seed: u64, hits: u64) -> f64 {
    let mut dice = Dice::new(seed);
    let (triangles, inner) = vessel(&mut dice);
    let dynamics = among(&triangles, dice.pick(&[0.0, 3.0]), dice.pick(&[1.0, 1.0, 0.5, 0.0]));
    let (tree, radius) = (Tree::<Obb>::new(&Mesh::from_triangles(&triangles)), dice.pick(&[1e-3, 0.125, 0.5, 1.0]));
    let (mut ball, mut deepest) = (Ball::new(0, inner, [0.0; 3], radius, 1.0), 0.0_f64);
    for hit in 0..hits {
        // A shot is followed for a few bounces. Half start from the last hit, and so skim the surface.
        if hit % 4 == 0 {
            ball.v = [0.0; 3];
        }
        while ball.v == [0.0; 3] {
            ball = Ball::new(0, if dice.one_in(2) { inner } else { ball.x }, [0.0; 3], radius, 1.0);
            ball.v = aim(&mut dice, &dynamics, &triangles, &ball);
        }
        let key = dynamics.or_obstacle_hit(&ball, ball.t0, dynamics.solo_event(&ball));
        assert!(matches!(key.kind(), Kind::Obstacle(0)), "seed {seed}: {ball:?} escapes at hit {hit}");
        let passing = dynamics.flight(&ball, ball.t0 + dice.between(0.0, 1.0) * (key.time() - ball.t0)).0;
        ball = dynamics.apply_solo(&ball, key).0;
        assert!(tree.contains(passing) && tree.contains(ball.x), "seed {seed}: {ball:?} is outside at hit {hit}");
        if hit % (1 + triangles.len() as u64 / 16) == 0 {
            let gap =
                |x| triangles.iter().map(|triangle| distance(triangle, x)).fold(f64::MAX, f64::min) / radius - 1.0;
            assert!(gap(ball.x) < 1e-9, "seed {seed}: {ball:?} hits nothing at hit {hit}");
            deepest = deepest.max(-gap(passing)).max(-gap(ball.x));
        }
        // As a run moves its clock's origin, since a ball that has nearly stopped flies for long.
        ball = Ball { t0: 0.0, last_collision: 0.0, ..ball };
    }
    deepest
}

fn assert_tight(seeds: u64, hits: u64) {
    let deepest = (0..seeds).into_par_iter().map(|seed| rattle(seed, hits)).reduce(|| 0.0, f64::max);
    println!("{} hits and no leak; the deepest overlap seen is {deepest:.1e} of a radius", seeds * hits);
    assert!(deepest < 1e-9);
}

#[test]
fn shots_at_shared_edges_and_corners_never_leave_a_closed_mesh() {
    assert_tight(60, 1000);
}

#[test]
#[ignore = "of any length, for scripts/leaks.sh"]
fn millions_of_shots_never_leave_a_closed_mesh() {
    let hits: u64 = std::env::var("HITS").ok().and_then(|text| text.parse().ok()).expect("HITS");
    assert_tight(hits.div_ceil(10_000), 10_000);
}

#[test]
fn a_hit_depends_on_neither_the_tree_nor_how_far_it_is_sought() {
    for seed in 0..20 {
        let mut dice = Dice::new(seed);
        let (triangles, inner) = vessel(&mut dice);
        let indexed = among(&triangles, dice.pick(&[0.0, 3.0]), 1.0);
        let mut plain = indexed.clone();
        plain.obstacles.iter_mut().for_each(|obstacles| obstacles.search = None);
        let mut ball = Ball { t0: 300.0, ..Ball::new(0, inner, [0.0; 3], 0.5, 1.0) };
        for _ in 0..20 {
            ball.v = aim(&mut dice, &plain, &triangles, &ball);
            let key = plain.or_obstacle_hit(&ball, ball.t0, plain.solo_event(&ball));
            let within =
                |from: f64, until: f64| indexed.or_obstacle_hit(&ball, from, Key::solo(until, 0, Kind::Rescan));
            let now = dice.between(ball.t0, key.time());
            assert_eq!([within(ball.t0, 1e3), within(now, key.time()), within(key.time(), 1e3)], [key; 3]);
            assert_eq!(within(ball.t0, key.time().next_down()).kind(), Kind::Rescan);
            assert_eq!(indexed.apply_solo(&ball, key), plain.apply_solo(&ball, key));
            ball = plain.apply_solo(&ball, key).0;
        }
    }
}

/// An open funnel with no hole, whose tip is at (20, 20, 5). With two sides it is a trough along y.
fn pit(sides: u32, slope: f64) -> Vec<Triangle> {
    let (tip, rise) = ([20.0, 20.0, 5.0], 10.0 * slope);
    let rim = |step: u32| {
        let (sin, cos) = libm::sincos(std::f64::consts::TAU * f64::from(step % sides) / f64::from(sides));
        add(tip, [10.0 * cos, 10.0 * sin, rise])
    };
    let face = |step| {
        if sides == 2 { [[20.0, 0.0, 5.0], [20.0, SIDE, 5.0], rim(step)] } else { [tip, rim(step), rim(step + 1)] }
    };
    (0..sides).map(face).collect()
}

#[test]
fn a_ball_comes_to_rest_in_a_crease_and_the_clock_goes_on() {
    for (sides, slope, restitution) in [(2, 1.0, 0.0), (2, 3.0, 0.3), (3, 0.5, 0.5), (4, 1.0, 0.0), (12, 3.0, 0.3)] {
        let ball = Ball::new(0, [20.3, 20.0, 9.0], [0.0; 3], 0.5, 1.0);
        let end = run(
            &State::new(among(&pit(sides, slope), 1.0, restitution), vec![ball]),
            options(EngineKind::Serial),
            60.0,
        );
        let end = end.unwrap();
        let (ball, what) = (end.state.present(&end.state.balls[0]), format!("{sides} sides of slope {slope}"));
        let steepest = if sides == 2 { slope } else { slope / libm::cos(std::f64::consts::PI / f64::from(sides)) };
        let above = ball.x[2] - (5.0 + 0.5 * (1.0 + steepest * steepest).sqrt());
        assert!((-1e-12..5e-3).contains(&above) && square(ball.v) < 1e-2, "{what}: {ball:?}");
        assert!(end.tally.obstacle_hits < 100_000, "{what}: {} hits", end.tally.obstacle_hits);
        // The mesh has taken all the momentum that gravity gave.
        assert!((end.tally.obstacle_impulse[0][2].value() + 60.0 + ball.v[2]).abs() < 1e-9, "{what}");
    }
}

#[test]
fn a_ball_balanced_on_a_corner_stays_and_one_beside_it_slides_off() {
    let dynamics = among(&pit(4, -0.4), 1.0, 0.0);
    let height = |x: f64| {
        let state = State::new(dynamics.clone(), vec![Ball::new(0, [x, 20.0, 6.0], [0.0; 3], 0.5, 1.0)]);
        let end = run(&state, options(EngineKind::Serial), 30.0).unwrap().state;
        end.present(&end.balls[0]).x[2]
    };
    assert!((5.5..5.501).contains(&height(20.0)));
    assert!(height(20.001) < 5.0);
}

#[test]
fn a_bed_settles_in_a_pit_alike_on_one_sector_and_many() {
    let ball = |id: u32| {
        let place = [id % 4, id / 4 % 4, id / 16].map(f64::from);
        Ball::new(id, add_scaled([18.1, 18.3, 11.0], place, 1.2), [0.0; 3], 0.5, 1.0)
    };
    let triangles = pit(5, 1.0);
    let state = State::new(among(&triangles, 1.0, 0.3), (0..32).map(ball).collect());
    let serial = run(&state, options(EngineKind::Serial), 14.0).unwrap();
    run(&state, warp(2, Split::Grid([2, 2, 1])), 14.0).unwrap().assert_same(&serial, "a bed");
    assert!(serial.state.kinetic_energy() < 0.02 * state.potential_energy());
    for ball in serial.state.balls.iter().map(|ball| serial.state.present(ball)) {
        assert!(
            ball.x[2] > 5.0 && triangles.iter().all(|triangle| distance(triangle, ball.x) > 0.5 - 1e-11),
            "{ball:?}"
        );
    }
}
