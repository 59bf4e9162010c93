//! What a run gives when the user says as little as possible, against published values and closed forms.

use super::*;
use crate::binary::Folder;
use std::f64::consts::PI;
use warpball::measure::Estimate;
use warpball::scenario::Start;

#[track_caller]
fn run(keys: &str) -> Summary {
    Run::start(&scenario(&format!("{keys}; engine.kind = 'serial'"))).unwrap().finish().unwrap()
}

#[track_caller]
fn assert_agrees(measured: Option<Estimate>, expected: f64, share: f64) {
    let Estimate { value, error, .. } = measured.unwrap();
    let miss = (value - expected).abs();
    assert!(miss < 3.0 * error.unwrap() && miss < share * expected, "{value} ± {error:?} is not {expected}");
}

/// Speedy, "Pressure and entropy of hard-sphere crystals".
fn crystal(packing: f64) -> f64 {
    let share = packing / (PI / 18f64.sqrt());
    3.0 / (1.0 - share) - 0.5921 * (share - 0.7072) / (share - 0.601)
}

/// Kolafa, Labík and Malijevský.
#[test]
fn up_to_coexistence_a_run_is_of_the_fluid_and_has_an_error_bar_and_no_warning() {
    for (balls, packing, z) in [(500, 0.05, 1.2275), (4000, 0.3, 3.98398), (864, 0.45, 9.40414), (2048, 0.5, 13.0166)] {
        let summary = run(&format!("balls = {balls}; density = {packing}"));
        assert_agrees(summary.estimates.compressibility, z, 0.015);
        assert_eq!(summary.warnings, [""; 0]);
    }
}

#[test]
fn above_it_a_run_is_of_the_crystal() {
    for (balls, packing) in
        [(2000, 0.56), (1000, 0.6), (777, 0.65), (503, 0.62), (1234, 0.62), (1009, 0.7), (2003, 0.7)]
    {
        let summary = run(&format!("balls = {balls}; density = {packing}; time = 2"));
        let z = summary.estimates.compressibility.unwrap().value;
        assert!((z / crystal(packing) - 1.0).abs() < 0.02, "{balls} at {packing}: {z}");
        assert!((summary.packing_fraction - packing).abs() < 1e-12);
    }
}

/// No box holds a crystal of 1,234 sites, or of 1,235, with little strain.
#[test]
fn a_count_that_fits_no_lattice_is_told_what_that_does_to_the_pressure() {
    let summary = run("balls = 1234; density = 0.7; time = 2");
    let excess = 100.0 * (summary.estimates.compressibility.unwrap().value / crystal(0.7) - 1.0);
    let notes = summary.warnings.join(" ");
    let told: f64 = notes.split("high by ").nth(1).unwrap().split('%').next().unwrap().parse().unwrap();
    assert!((told - excess).abs() < 1.0, "{excess}: {notes}");
}

#[test]
fn slightly_different_balls_make_a_crystal_whatever_the_seed() {
    for (seed, packing, spread) in [(1, 0.58, 0.03), (2, 0.58, 0.03), (1, 0.56, 0.03), (1, 0.65, 0.02), (3, 0.6, 0.05)]
    {
        let keys =
            format!("seed = {seed}; balls = 500; density = {packing}; species = [{{polydispersity = {spread}}}]");
        let estimates = run(&format!("{keys}; time = 2; measure.quantities = ['order']")).estimates;
        assert!(estimates.bond_order.unwrap().value > 0.4, "{keys}");
    }
}

#[test]
fn what_is_slower_than_the_run_has_a_wide_error_bar_or_none() {
    let bars = (0..60).map(|seed| run(&format!("balls = 108; seed = {seed}; thermostat.kind = 'andersen'")).estimates);
    let bars: Vec<_> = bars.filter_map(|all| all.mean_temperature.and_then(|it| Some((it.value, it.error?)))).collect();
    let covered = bars.iter().filter(|(value, error)| (value - 1.0).abs() < *error).count() as f64;
    assert!(bars.len() > 30 && (0.55..0.9).contains(&(covered / bars.len() as f64)), "{covered} of {}", bars.len());

    for (keys, words) in [
        ("balls = 300; box = [7, 7, 60]; gravity = 1; thermostat.rate = 20; time = 30", "still settling"),
        ("balls = 300; density = 0.01; attractor.strength = 1; thermostat.rate = 20; time = 30", "still settling"),
        ("balls = 400; dim = 2; density = 0.71", "near melting"),
    ] {
        let summary = run(keys);
        assert_eq!(summary.estimates.compressibility.unwrap().error, None, "{keys}");
        assert_says(&summary.warnings.join(" "), &[words]);
    }
    assert_eq!(
        run("balls = 256; restitution = 0.99; time = 60; measure.quantities = ['msd']").estimates.diffusion,
        None
    );
}

#[test]
fn a_crystal_keeps_a_box_that_is_given_and_has_no_overlap_in_any() {
    for balls in [108, 173, 250, 331, 1000] {
        for keys in [
            "density = 0.6",
            "density = 0.58; aspect = '1:1:1'",
            "dim = 2; density = 0.78",
            "density = 0.55; boundary = 'wall'",
        ] {
            let (frame, notes) = first(&scenario(&format!("balls = {balls}; {keys}")));
            assert!(least_gap(&frame) > 0.0 && frame.count() == balls, "{balls}; {keys}");
            let [x, y, z] = frame.lengths.unwrap();
            assert!(!keys.contains("aspect") || (x == y && y == z && !notes.contains("box")), "{notes}");
        }
    }
}

#[test]
fn the_start_belongs_to_the_phase_and_a_fluid_is_the_same_on_every_engine() {
    for (keys, start) in [
        ("density = 0.1", Start::Fluid),
        ("density = 0.53", Start::Fluid),
        ("density = 0.55", Start::Crystal),
        ("density = 0.56; species = [{polydispersity = 0.08, distribution = 'uniform'}]", Start::Fluid),
        ("dim = 2; density = 0.71", Start::Fluid),
        ("dim = 2; density = 0.73", Start::Crystal),
    ] {
        assert_eq!(run(&format!("balls = 256; time = 0; {keys}")).scenario.start, Some(start), "{keys}");
    }
    let (_, summary) = on_every_engine(&scenario("balls = 108; density = 0.48; time = 0.2"));
    assert_eq!(Run::start(&summary.scenario).unwrap().finish().unwrap().digest, summary.digest);
}

/// Their partition function is `V (V - π σ²)`.
#[test]
fn two_disks_have_their_canonical_pressure() {
    let estimates = run("balls = 2; box = [3, 3]; time = 3e5").estimates;
    assert_agrees(estimates.pressure, 1.0 / 9.0 + 1.0 / (9.0 - PI), 0.003);
}

#[test]
fn a_start_has_the_temperature_that_is_measured_under_any_laws() {
    let laws =
        ["", "boundary = 'periodic,wall,wall'", "gravity = 1", "thermostat.kind = 'andersen'", "thermostat.every = 1"];
    for keys in laws.into_iter().chain(["collision = 'random'", "wall_temperature.x_low = 1", "dim = 2"]) {
        let temperature = run(&format!("balls = 20; density = 0.1; temperature = 3; time = 0; {keys}")).temperature;
        assert!((temperature.unwrap() - 3.0).abs() < 1e-13, "{keys}");
    }
}

#[test]
fn a_uniform_flow_changes_no_measurement() {
    let (folder, mut frame) = (Folder::new(), first(&scenario("balls = 200; density = 0.4")).0);
    let stress = |frame: &Frame| {
        warpball::formats::write(&folder.path("in.csv"), warpball::formats::Format::Csv, frame).unwrap();
        folder.json("run in.csv --time 1e-7 --measure tensor")["pressure_tensor"]["xx"]["value"].as_f64().unwrap()
    };
    let first_stress = stress(&frame);
    // So short a run is over before rounding has grown.
    let flags = "--time 0.25 --measure species,msd,speeds --sample-every 0.1 --log l.csv --log-every 0.1 --tables t";
    let [still, flowing] = [0.0, 1.0].map(|flow| {
        frame.velocities.iter_mut().flatten().for_each(|v| v[0] += flow);
        warpball::formats::write(&folder.path("in.csv"), warpball::formats::Format::Csv, &frame).unwrap();
        let summary = folder.json(&format!(
            "run in.csv {flags} --force --set thermostat.every=0.2 --set measure.max_lag=0.25 --warmup 0"
        ));
        let keys =
            ["/compressibility/value", "/mean_temperature/value", "/species_temperature/0/value", "/temperature"];
        let last = |name: &str, column: usize| {
            folder.text(name).lines().last().unwrap().split(',').nth(column).unwrap().parse().unwrap()
        };
        let tables = [last("l.csv", 2), last("t/msd.csv", 1), last("t/speeds.csv", 0)];
        keys.map(|key| summary.pointer(key).unwrap().as_f64().unwrap()).into_iter().chain(tables).collect::<Vec<f64>>()
    });
    assert!(still.iter().zip(&flowing).all(|(a, b)| (a / b - 1.0).abs() < 1e-9), "{still:?} {flowing:?}");
    assert!((stress(&frame) / first_stress - 1.0).abs() < 1e-9);
}

#[test]
fn a_transient_is_found_and_left_out_and_what_never_settles_has_no_error_bar() {
    let melting = run("balls = 4000; density = 0.42; start = 'lattice'; measure.quantities = ['order']");
    assert!((0.2..=5.0).contains(&melting.warmup) && melting.warnings.is_empty(), "{melting}");
    assert!(melting.estimates.bond_order.unwrap().value < 0.02, "{melting}");
    let heated = run("balls = 500; temperature = 0.1; thermostat = {temperature = 2, rate = 0.5}; time = 60");
    assert_agrees(heated.estimates.mean_temperature, 2.0, 0.02);

    let cooling = run("balls = 1000; density = 0.05; restitution = 0.9; time = 100").estimates;
    assert_eq!([cooling.mean_temperature.unwrap().error, cooling.pressure.unwrap().error], [None; 2]);
    assert_eq!(run("balls = 500; warmup = 0").warmup, 0.0);
}

#[test]
fn there_is_no_diffusion_coefficient_until_the_motion_is_diffusive() {
    let glass = "balls = 500; density = 0.58; species = [{polydispersity = 0.12}]";
    for keys in [
        glass,
        "balls = 256; density = 0.6",
        "balls = 200; density = 0.01",
        "balls = 100; boundary = 'wall'; time = 100",
    ] {
        let summary = run(&format!("{keys}; measure.quantities = ['msd']"));
        assert_eq!(summary.estimates.diffusion, None, "{keys}");
        assert_says(&summary.warnings.join(" "), &["no diffusion coefficient", "diffusive"]);
    }
    // DynamO's test of this system gives 0.247.
    let fluid = run(&format!("balls = 1372; density = {}; measure.quantities = ['msd']", PI / 12.0));
    assert_agrees(fluid.estimates.diffusion, 0.247, 0.1);
}

#[test]
fn lags_grow_with_the_run_and_the_checkpoint_hardly_does() {
    let folder = Folder::new();
    let [(short, small), (long, large)] = [100, 3200].map(|time| {
        folder.json(&format!("run --balls 108 --time {time} --measure msd --tables t --checkpoint c --force"));
        let lag: f64 = folder.text("t/msd.csv").lines().last().unwrap().split(',').next().unwrap().parse().unwrap();
        (lag, folder.bytes("c").len())
    });
    assert!(short >= 30.0 && long >= 1000.0 && large < 3 * small, "{short} {long}, {small} {large}");
}

#[test]
fn the_guard_against_collapse_leaves_a_driven_gas_alone_and_bounds_the_cost_of_a_bed() {
    let gas = "balls = 150; box = [7, 7, 60]; gravity = 1; restitution = 0.9; wall_temperature.z_low = 1; warmup = 60; time = 6000";
    let [guarded, bare] = ["", "contact_duration = 1e-9"].map(|guard| run(&format!("{gas}; {guard}")).estimates);
    let [guarded, bare] = [guarded, bare].map(|estimates| estimates.collision_rate.unwrap().value);
    assert!((guarded / bare - 1.0).abs() < 0.005, "{guarded} {bare}");

    // Twenty disks span this box exactly.
    let bed = run("balls = 300; box = [20, 60]; boundary = 'wall'; gravity = 1; restitution = 0.4; time = 40");
    assert!(bed.collisions < 5_000_000 && bed.temperature.unwrap() < 0.03, "{bed}");
    on_every_engine(&scenario(
        "balls = 40; box = [5, 30]; boundary = 'wall'; gravity = 1; restitution = 0.2; time = 12",
    ));
}

#[test]
fn a_thermostat_with_no_rate_holds_its_temperature_against_any_other_law() {
    for laws in [
        "restitution = 0.8",
        "restitution = 0; dim = 2",
        "restitution = 0.9; density = 0.6",
        "wall_restitution = 0.2; boundary = 'wall'",
        "restitution = 0.8; gravity = 1; density = 0.05",
        "wall_temperature.x_low = 5",
        "attractor.strength = 3; density = 0.05",
        "collision = 'random'",
    ] {
        for kind in ["andersen", "rescale"] {
            let summary =
                run(&format!("balls = 256; time = 6; {laws}; thermostat = {{kind = '{kind}', temperature = 2}}"));
            let held = summary.estimates.mean_temperature.unwrap().value;
            assert!((held / 2.0 - 1.0).abs() < 0.05, "{kind} holds {held} with {laws}");
        }
    }
}

#[test]
fn a_density_is_met_exactly_whatever_sizes_are_drawn() {
    let drawn = "{radius = 2, polydispersity = 0.5, distribution = 'lognormal'}";
    for seed in 0..12 {
        let species = if seed % 2 == 0 { drawn.to_owned() } else { format!("{drawn}, {{count = 9, radius = 1}}") };
        let (frame, _) = first(&scenario(&format!("seed = {seed}; box = 25; density = 0.3; species = [{species}]")));
        assert!((packing(&frame) - 0.3).abs() < 1e-12 && least_gap(&frame) > 0.0, "seed {seed}");
        assert_eq!(frame.radii.iter().flatten().filter(|&&radius| radius == 1.0).count(), 9 * (seed % 2));
    }
}

#[test]
fn two_spheres_jam_as_a_body_centred_cubic_crystal() {
    for seed in 1..4 {
        let (_, summary) = on_every_engine(&scenario(&format!("balls = 2; start = 'jammed'; seed = {seed}")));
        assert!((summary.packing_fraction - PI * 3f64.sqrt() / 8.0).abs() < 1e-6 && summary.collisions > 100);
    }
}

#[test]
fn many_balls_added_at_a_place_gather_round_it() {
    let add = "[[decision]]; time = 0.001; action = 'add'; count = 20000; position = [100, 100, 100]";
    let mut run = Run::start(&scenario(&format!("balls = 1; box = 200; time = 0.002; {add}"))).unwrap();
    run.advance_to(0.002).unwrap();
    let frame = run.frame();
    // At packing fraction 0.15 they would reach to 25.5.
    assert_eq!(frame.count(), 20_001);
    assert!(frame.positions[1..].iter().all(|&x| distance(&frame, x, [100.0; 3]) < 30.0));
}
