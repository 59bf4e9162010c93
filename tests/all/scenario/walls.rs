//! Walls that move, as a user gives them.

use super::*;

fn summary(keys: &str) -> Summary {
    Run::start(&scenario(&format!("engine.kind = 'serial'; {keys}"))).unwrap().finish().unwrap()
}

/// Along an adiabat `(dim / 2) d ln kT = Z d ln φ`. The walls take a diameter from the length that centres have.
#[test]
fn a_slow_piston_follows_the_adiabat() {
    let henderson = |p: f64| (1.0 + p * p / 8.0) / (1.0 - p).powi(2);
    let carnahan_starling = |p: f64| (1.0 + p + p * p - p.powi(3)) / (1.0 - p).powi(3);
    let cases =
        [(2.0_f64, "box = [80, 10]", henderson as fn(f64) -> f64), (3.0, "box = [80, 4, 4]", carnahan_starling)];
    for (dim, sides, compressibility) in cases {
        for radius in [0.0, 0.5] {
            let piston = "wall.x_high = {travel = 40, speed = 0.05}; time = 810";
            let end = summary(&format!("{sides}; balls = 150; radius = {radius}; {piston}"));
            let packing = |length: f64| end.packing_fraction * 40.0 / length;
            let steps = (0..1000).map(|step| 40.0 + 0.04 * (f64::from(step) + 0.5) - radius);
            let rise: f64 = steps.map(|length| compressibility(packing(length)) * 0.04 / length).sum();
            let ratio = end.kinetic_energy / (75.0 * dim);
            if radius > 0.0 {
                assert!((ratio.ln() / (2.0 / dim * rise) - 1.0).abs() < 0.03, "{ratio} against {rise} in {dim}-D");
            } else {
                // Points never collide, so only their motion along x is heated, as by the square of the length.
                assert!((ratio * dim / (dim + 3.0) - 1.0).abs() < 0.15, "{ratio} in {dim}-D");
            }
            assert!(end.energy_drift.unwrap().abs() < 1e-12);
            assert!((end.wall_work / (75.0 * dim) - (ratio - 1.0)).abs() < 0.02);
        }
    }
}

#[test]
fn behind_a_piston_that_has_stopped_the_means_are_those_of_the_smaller_box() {
    let common = "balls = 100; boundary = 'wall'; warmup = 30; time = 330; thermostat = {every = 1, temperature = 1}";
    let plain = summary(&format!("{common}; box = [20, 15]"));
    let pushed = summary(&format!("{common}; box = [30, 15]; wall.x_low = {{travel = 10, speed = 0.5}}"));
    assert_eq!((pushed.free_volume, pushed.packing_fraction), (300.0, plain.packing_fraction));
    let means = |end: &Summary| {
        let walls = end.estimates.wall_pressure.clone().unwrap();
        [end.estimates.pressure, walls.x_low, walls.y_high].map(Option::unwrap)
    };
    for (ours, theirs) in means(&pushed).into_iter().zip(means(&plain)) {
        let allowed = 4.0 * ours.error.unwrap().hypot(theirs.error.unwrap());
        assert!((ours.value - theirs.value).abs() < allowed && allowed < 0.2 * theirs.value, "{ours} and {theirs}");
    }
}

#[test]
fn the_work_of_a_vibrating_floor_is_all_the_energy_that_elastic_balls_gain() {
    let keys = "dim = 2; balls = 40; density = 0.1; gravity = 1; wall.y_low = {amplitude = 0.3, frequency = 0.7}";
    let (_, end) = on_every_engine(&scenario(&format!("{keys}; time = 20")));
    assert!(end.wall_work > 40.0 && end.energy_drift.unwrap().abs() < 1e-12, "{end}");
}

/// Points cross from wall to wall untouched, so those that rise have the velocity of the floor on average.
#[test]
fn a_sliding_thermal_wall_emits_about_its_own_velocity() {
    let walls = "wall_temperature = {z_low = 1, z_high = 1}; wall.z_low.slide = [3, -1, 0]";
    let mut run = Run::start(&scenario(&format!("balls = 2000; radius = 0; box = [99, 99, 1]; {walls}"))).unwrap();
    run.advance_to(10.0).unwrap();
    let velocities = run.frame().velocities.unwrap();
    for (sign, expected) in [(1.0, [3.0, -1.0]), (-1.0, [0.0, 0.0])] {
        let leaving: Vec<_> = velocities.iter().filter(|v| sign * v[2] > 0.3).collect();
        let mean = |d: usize| leaving.iter().map(|v| v[d]).sum::<f64>() / leaving.len() as f64;
        assert!((0..2).all(|d| (mean(d) - expected[d]).abs() < 4.0 / (leaving.len() as f64).sqrt()));
    }
    // Each hit on the floor costs it m U², and half of the hits are there.
    let end = run.finish().unwrap();
    assert!((end.wall_work / (5.0 * end.wall_hits as f64) - 1.0).abs() < 0.06, "{end}");
}

#[test]
fn a_piston_draws_back_from_a_region_and_no_ball_is_added_behind_it() {
    let keys = "box = [20, 8]; balls = 20; region.high = [10, 8]; wall.x_high = {offset = 10, travel = -10, speed = 1}";
    let add = "decision = [{time = 1, action = 'add', count = 10, position = [19, 4]}]";
    let (frame, end) = on_every_engine(&scenario(&format!("{keys}; {add}; time = 2")));
    assert!(frame.count() == 30 && frame.positions.iter().all(|x| x[0] <= 11.5) && end.wall_work < 0.0);
}

#[test]
fn balls_that_jam_before_the_piston_stops_end_the_run_with_the_cause() {
    // Three disks that cannot pass each other in their channel need a length of 2.96, although they fill little of it.
    for laws in ["", "restitution = 0.5", "wall_temperature.all = 1"] {
        let keys = "box = [12, 1.2]; boundary = 'wall'; balls = 3; wall.x_low = {travel = 9.5, speed = 0.3}; time = 99";
        let error = Run::start(&scenario(&format!("{keys}; {laws}"))).unwrap().finish().unwrap_err();
        assert_says(&error.to_string(), &["is crushing the balls", "`travel`"]);
    }
}

#[test]
fn walls_that_cannot_move_so_are_refused_by_name() {
    let cases: [(&str, &[&str]); 11] = [
        ("wall.x_low = {travel = 9, speed = 1}", &["`wall.x_low` would crush", "only 1 would be left"]),
        ("wall.y_low = {amplitude = 4, frequency = 1}", &["`wall.y_low` would crush", "packing fraction 1.178"]),
        ("wall.x_low.speed = 1", &["`wall.x_low.travel`"]),
        ("wall.x_low.amplitude = 1", &["`wall.x_low.frequency`"]),
        ("wall.x_low = {amplitude = 1e-12, frequency = 1}", &["lost in rounding"]),
        ("wall.x_low = {travel = -1, speed = 1}", &["out of the box", "`wall.x_low.offset`"]),
        ("wall.x_low.offset = 4", &["x = 4", "[region]"]),
        ("wall.x_low.slide = [0, 1]", &["no grip", "`wall_temperature.x_low`"]),
        ("wall.x_low.slide = [1, 0]", &["with 0 along x"]),
        ("wall.z_low = {travel = 1, speed = 1}", &["no such wall"]),
        ("wall.x_low = {travel = 1, speed = 1}; engine = {kind = 'stepped', dt = 0.1}", &["exact engine"]),
    ];
    for (keys, words) in cases {
        assert_says(&refusal(&scenario(&format!("box = [10, 10]; balls = 30; {keys}"))), words);
    }
}
