//! A constant pressure.

use super::stages::assert_one_result;
use super::{assert_says, first, least_gap, packing, refusal, scenario};
use std::f64::consts::PI;
use warpball::Run;

/// Of balls of diameter 1 at kT 1, by Carnahan and Starling or by Henderson.
fn pressure_at(dim: usize, phi: f64) -> f64 {
    match dim {
        2 => 4.0 / PI * phi * (1.0 + phi * phi / 8.0) / (1.0 - phi).powi(2),
        _ => 6.0 / PI * phi * (1.0 + phi + phi * phi - phi.powi(3)) / (1.0 - phi).powi(3),
    }
}

#[test]
fn a_pressure_gives_one_result_on_every_engine_and_across_restarts() {
    for laws in
        ["dim = 2; boundary = 'wall'; pressure = 3", "pressure = 9; thermostat.kind = 'andersen'", "pressure = 1"]
    {
        assert_one_result(
            &format!("balls = 32; density = 0.35; time = 5; {laws}; measure.quantities = ['rdf']"),
            &[0.7, 3.3],
        );
    }
}

#[test]
fn the_packing_fraction_comes_to_that_of_the_equation_of_state_from_either_side() {
    for (dim, start, phi, temperature, time) in [(3, 0.2, 0.3, 2.0, 60), (2, 0.6, 0.4, 1.0, 200)] {
        let pressure = temperature * pressure_at(dim, phi);
        let keys =
            format!("balls = 150; dim = {dim}; density = {start}; temperature = {temperature}; pressure = {pressure}");
        let summary = Run::start(&scenario(&format!("{keys}; time = {time}"))).unwrap().finish().unwrap();
        let means = &summary.estimates;
        let (found, measured) = (means.mean_packing_fraction.unwrap(), means.pressure.unwrap());
        // The allowance is for the size of the system, and for the error of the formula.
        assert!((found.value - phi).abs() < 3.0 * found.error.unwrap() + 0.004 * phi, "{summary}");
        assert!(found.error.unwrap() < 0.01 * phi && summary.warmup > 0.0, "{summary}");
        assert!((measured.value / pressure - 1.0).abs() < 0.01, "{summary}");
        assert!((means.mean_temperature.unwrap().value / temperature - 1.0).abs() < 0.002, "{summary}");
    }
}

#[test]
fn points_take_the_volume_of_an_ideal_gas_and_press_on_its_walls() {
    let keys = "balls = 100; radius = 0; box = 3; boundary = 'wall'; pressure = 0.1; time = 3000; warmup = 1500";
    let summary = Run::start(&scenario(keys)).unwrap().finish().unwrap();
    assert!((summary.free_volume / 1000.0 - 1.0).abs() < 1e-3, "{summary}");
    let walls = summary.estimates.wall_pressure.unwrap();
    let mean = [walls.x_low, walls.y_low, walls.z_low].iter().map(|wall| wall.unwrap().value).sum::<f64>() / 3.0;
    assert!((mean / 0.1 - 1.0).abs() < 0.01, "{mean}");
}

#[test]
fn a_huge_pressure_on_a_thin_gas_never_causes_an_overlap() {
    let keys = "balls = 40; density = 0.01; pressure = 300; time = 1e3; [[species]]; polydispersity = 0.1";
    let mut run = Run::start(&scenario(keys)).unwrap();
    let radii = run.frame().radii;
    while packing(&run.frame()) < 0.57 {
        run.advance_to(run.time() + 0.02 / packing(&run.frame())).unwrap();
        assert!(run.frame().radii == radii && least_gap(&run.frame()) > -1e-12 && run.time() < 1e3);
    }
}

#[test]
fn a_jammed_start_expands() {
    let keys = "balls = 20; start = 'jammed'; growth = { pressure = 1e5, rate = 0.3 }; pressure = 2; time = 30";
    let summary = Run::start(&scenario(keys)).unwrap().finish().unwrap();
    assert!(summary.packing_fraction < 0.4 && summary.collisions < 100_000, "{summary}");
}

#[test]
fn with_no_density_a_run_starts_near_that_of_its_pressure() {
    for (dim, phi) in [(3, 0.001), (3, 0.25), (2, 0.45)] {
        let keys = format!("balls = 32; dim = {dim}; temperature = 3; pressure = {}", 3.0 * pressure_at(dim, phi));
        assert!((packing(&first(&scenario(&keys)).0) / phi - 1.0).abs() < 0.01, "{keys}");
    }
    // Speedy's crystal has this pressure at 0.6.
    assert!((packing(&first(&scenario("balls = 32; pressure = 17.8")).0) - 0.6).abs() < 0.01);
}

#[test]
fn a_pressure_that_cannot_be_held_is_refused_with_its_cause() {
    for (keys, words) in [
        ("pressure = 0", "above 0"),
        ("pressure = 1e9", "would jam"),
        ("pressure = 1e-35", "rounding would lose"),
        ("pressure = 1; gravity = 1", "`gravity`"),
        ("pressure = 1; restitution = 0.9", "`thermostat`"),
        ("pressure = 1; temperature = 0", "at rest"),
        ("pressure = 1; sink = [{}]", "`sink`"),
        ("pressure = 1; engine = { kind = 'stepped', dt = 0.01 }", "fixed box"),
        ("pressure = 100; box = [1.5, 30, 30]; boundary = 'wall'", "crush a ball"),
    ] {
        assert_says(&refusal(&scenario(&format!("balls = 32; {keys}"))), &[words]);
    }
}
