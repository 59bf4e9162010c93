//! Dissipation, gravity, thermostats, the attractor and a user's rule.

use super::*;
use crate::binary::Folder;
use warpball::{Collision, CollisionRule};

#[test]
fn inelastic_collapse_is_survived() {
    let folder = Folder::new();
    folder.write("three.csv", "x,y,vx,vy\n8,5,1,0\n10,5,0,0\n12.5,5,-1,0\n");
    for restitution in [0.05, 0.0] {
        let mut three = scenario(&format!("box = 20; restitution = {restitution}; time = 100"));
        three.input = Some(folder.path("three.csv"));
        let (frame, summary) = on_every_engine(&three);
        assert!(summary.finished && summary.collisions < 1000 && summary.kinetic_energy < 0.05);
        assert!(least_gap(&frame) > -1e-12);
    }
    let (frame, _) = on_every_engine(&scenario("dim = 2; balls = 100; density = 0.5; restitution = 0.2; time = 100"));
    assert!(least_gap(&frame) > -1e-12);
}

#[test]
fn a_dropped_ball_rises_to_the_square_of_the_restitution() {
    let folder = Folder::new();
    folder.write("one.csv", "x,y,vx,vy\n5,8.5,0,0\n");
    let mut drop = scenario("box = 10; gravity = 1; restitution = 0.5; time = 6");
    drop.input = Some(folder.path("one.csv"));
    assert!((on_every_engine(&drop).0.positions[0][1] - 2.5).abs() < 1e-12);
}

#[test]
fn a_bed_settles_without_stalling_the_clock() {
    let bed = "balls = 30; dim = 2; start = 'sediment'; restitution = 0.5";
    on_every_engine(&scenario(&format!("{bed}; time = 15")));
    let mut run = Run::start(&scenario(&format!("{bed}; time = 100"))).unwrap();
    let mut collisions_by = |time: f64| run.advance_to(time).map(|()| run.collisions() as f64).unwrap();
    let [settled, later, last] = [40.0, 70.0, 100.0].map(&mut collisions_by);
    assert!(last - later < 1.5 * (later - settled), "{settled} {later} {last}");
    let frame = run.frame();
    assert!(temperature(&frame, 0..30) < 0.01 && least_gap(&frame) > -1e-12);
    assert!(frame.positions.iter().all(|x| x[1] < 6.0));
}

#[test]
fn the_least_rebound_leaves_the_energy_of_an_elastic_gas_alone() {
    let (_, summary) = on_every_engine(&scenario("balls = 100; density = 0.1; gravity = 1; time = 30"));
    assert!(summary.wall_hits > 500 && summary.energy_drift.unwrap().abs() < 1e-12);
}

#[test]
fn each_source_of_heat_brings_the_balls_to_its_temperature() {
    for source in [
        "thermostat = {temperature = 3, rate = 1}",
        "thermostat = {kind = 'rescale', temperature = 3}",
        "wall_temperature.all = 3",
    ] {
        let keys = format!("balls = 32; density = 0.05; warmup = 40; time = 160; {source}");
        let measured = on_every_engine(&scenario(&keys)).1.estimates.mean_temperature.unwrap().value;
        assert!((measured - 3.0).abs() < 0.3, "{source}: {measured}");
    }
}

#[test]
fn the_attractor_kicks_once_at_each_multiple_of_its_interval() {
    let folder = Folder::new();
    folder.write("one.csv", "x,y,vx,vy\n10,50,0,0\n");
    let mut pulled = scenario("box = 100; time = 2.05; attractor = {strength = 2, every = 0.1}");
    pulled.input = Some(folder.path("one.csv"));
    let (frame, _) = on_every_engine(&pulled);
    assert!((frame.velocities.unwrap()[0][0] - 20.0 * 0.2).abs() < 1e-12);
    assert!((frame.positions[0][0] - (10.0 + 0.02 * 190.0 + 4.0 * 0.05)).abs() < 1e-12);

    let (frame, _) =
        on_every_engine(&scenario("balls = 100; density = 0.005; time = 40; attractor = {}; thermostat.every = 0.3"));
    let side = frame.lengths.unwrap()[0];
    assert!(frame.positions.iter().filter(|&&x| distance(&frame, x, [side / 2.0; 3]) < 0.3 * side).count() > 80);
}

#[test]
fn the_swap_keeps_equal_speeds_and_the_random_rule_does_not() {
    let speeds = |rule: &str| {
        let (frame, _) = on_every_engine(&scenario(&format!("balls = 100; speed = 2; time = 2; collision = '{rule}'")));
        frame.velocities.unwrap().iter().filter(|v| (v.iter().map(|v| v * v).sum::<f64>() - 4.0).abs() < 1e-12).count()
    };
    assert_eq!((speeds("swap"), speeds("random")), (100, 0));
}

#[test]
fn a_users_rule_with_memory_and_chance_gives_one_digest() {
    /// Sends a ball off at a speed that counts its collisions.
    struct Counting;
    impl CollisionRule for Counting {
        fn collide(&self, collision: &mut Collision) {
            for (ball, side) in collision.balls.iter_mut().zip([1.0, -1.0]) {
                ball.data += 1;
                let speed = 1.0 + (f64::from(ball.data) + 0.5 * collision.random.uniform()) / 100.0;
                ball.velocity = collision.normal.map(|part| side * speed * part);
            }
        }
    }
    let mut counting = scenario("balls = 200; time = 3");
    counting.set_collision_rule(Counting);
    let (frame, summary) = on_every_engine(&counting);
    let count = |v: &[f64; 3]| (100.0 * (v.iter().map(|v| v * v).sum::<f64>().sqrt() - 1.0)) as u64;
    assert_eq!(frame.velocities.unwrap().iter().map(count).sum::<u64>(), 2 * summary.collisions);
}
