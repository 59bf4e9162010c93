//! Helfand's moments, and the flows of heat and momentum.

use super::{Trial, assert_agrees, assert_near, findings, misfit, scenario, table};
use crate::balls::{Engine, EngineOptions};
use crate::measure::moments::Moments;
use crate::physics::vector::{add, add_scaled, scale, square, sub};
use crate::setup::prepare;
use crate::state::currents::{Currents, ENERGY};
use crate::state::{Balls, Heat, State, Tally};
use std::array::from_fn;

/// Helfand's own definitions, `Σ x p` and `Σ x e`, seen from the centre of mass. They hold until a ball meets an image.
fn moments_from_positions(state: &State) -> Currents {
    let heat = Heat::of(state);
    from_fn(|part| {
        state.sum(|ball| {
            let x = add_scaled(state.dynamics.flight(ball, state.clock).0, heat.flow, -state.time());
            let (x, v) = (sub(x, [500.0, 500.0, 0.0]), sub(ball.v, heat.flow));
            let of_stress = |&(i, j): &(usize, usize)| 0.5 * (x[i] * v[j] + x[j] * v[i]);
            ball.mass * Tally::TENSOR.get(part).map_or_else(|| 0.5 * square(v) * x[part - ENERGY], of_stress)
        })
    })
}

#[test]
fn the_moments_of_a_flowing_cluster_are_those_that_its_positions_give_across_an_edit() {
    for dim in [2, 3] {
        let text = format!("balls = 60; dim = {dim}; density = 0.3; boundary = 'wall'; species = [{{}}, {{mass = 4}}]");
        let mut state = prepare(&scenario(&text), &mut |_, _| Ok(())).unwrap().state;
        let in_plane = |v: [f64; 3]| from_fn(|d| if d < dim { v[d] } else { 0.0 });
        for ball in &mut state.balls {
            (ball.x, ball.v) = (add(ball.x, in_plane([500.0; 3])), add(ball.v, in_plane([2.0, -1.0, 0.5])));
        }
        state.dynamics.domain = crate::physics::Domain::new(dim, [1000.0; 3], [true; 3]);
        let (mut moments, mut expected) = (Moments::new(&state), [0.0; 9]);
        let options = EngineOptions { threads: Some(1), virial_tensor: true, currents: true, ..Default::default() };
        let mut engine = Engine::new(state, options).unwrap();
        for until in [0.7, 2.0] {
            let (before, tally) = (engine.state(), engine.advance(until, None).unwrap().tally);
            assert!(tally.collisions > 10);
            let [old, new] = [&before, &engine.state()].map(moments_from_positions);
            let left_out = Heat::of(&before).temperature * (until - before.time());
            expected = from_fn(|part| expected[part] + new[part] - old[part] + if part < dim { left_out } else { 0.0 });
            moments.add(&tally);
            let edit = |state: &mut State| {
                moments.close(state);
                state.rebase();
                state.balls.iter_mut().for_each(|ball| ball.v = scale(ball.v, 1.5));
                moments.begin(state);
            };
            engine.edit(edit).unwrap();
        }
        let measured = moments.take(&engine.state());
        assert!(measured.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-7), "{measured:?} {expected:?}");
        assert!(expected[3].abs() > 0.1 && expected[ENERGY].abs() > 0.1);
    }
}

/// With another diameter, mass and kT than 1, so that the units are tested too.
#[test]
fn viscosity_and_conductivity_are_enskogs() {
    // At the diameter, mass and kT 1: Enskog's values for spheres, and Gass's for disks.
    for (dim, packing, time, viscosity, conductivity) in [(3, 0.3, 1500, 0.732, 3.08), (2, 0.1, 20_000, 0.314, 1.39)] {
        let fluid = format!("balls = 108; dim = {dim}; density = {packing}; radius = 1; mass = 2; temperature = 8");
        let findings = findings(&format!("{fluid}; time = {time}; measure.quantities = ['viscosity', 'conductivity']"));
        let (section, estimates) = (f64::from(2 * (dim - 1)), &findings.estimates);
        for (name, measured, expected) in [
            ("viscosity", estimates.viscosity, viscosity * 4.0 / section),
            ("conductivity", estimates.conductivity, conductivity * 2.0 / section),
        ] {
            assert_agrees(measured, expected, 0.09 * expected);
            assert_near(table(&findings, name).column("enskog")[0], expected, 0.01);
        }
    }
}

#[test]
fn a_short_run_has_no_error_of_its_viscosity_and_the_remedy_works() {
    let run =
        |time: &str| findings(&format!("balls = 64; warmup = 0; time = {time}; measure.quantities = ['viscosity']"));
    let short = run("8");
    assert_eq!(short.estimates.viscosity.unwrap().error, None);
    let warning = short.warnings.iter().find(|warning| warning.contains("viscosity")).unwrap();
    let remedy = warning.split_whitespace().skip_while(|&word| word != "--time").nth(1).unwrap();
    assert!(run(remedy).estimates.viscosity.unwrap().error.is_some());
}

#[test]
fn a_strained_crystal_bears_its_shear_and_has_no_viscosity() {
    let trial = Trial::ended("balls = 32; density = 0.66; time = 20; measure.quantities = ['viscosity']", |state| {
        state.balls.iter_mut().for_each(|ball| ball.x[0] *= 1.04);
        state.dynamics.domain.size[0] *= 1.04;
    });
    let findings = trial.findings();
    assert_eq!(findings.estimates.viscosity, None);
    assert!(findings.warnings.iter().any(|warning| warning.contains("still growing")), "{:?}", findings.warnings);
}

/// Runs with a log of the tensor, and gives its rows. An empty cell is 0.
fn logged(text: &str, every: f64, edit: impl FnOnce(&mut State)) -> Vec<Vec<f64>> {
    let trial = Trial::ended(
        &format!("{text}; output.log = 'a'; measure = {{quantities = ['tensor'], log_every = {every}}}"),
        edit,
    );
    let tensor = "order,pressure_xx,pressure_yy,pressure_zz,pressure_xy,pressure_xz,pressure_yz\n";
    assert!(trial.measurements.log_header().ends_with(tensor));
    trial.log.lines().map(|line| line.split(',').map(|cell| cell.parse().unwrap_or(0.0)).collect()).collect()
}

#[test]
fn the_tensor_in_the_log_is_an_exact_mean_however_far_apart_the_rows_are() {
    let [many, one] = [0.25, 4.0].map(|every| logged("balls = 100; time = 4", every, |_| {}));
    for row in &many {
        assert_near((row[7] + row[8] + row[9]) / 3.0, row[1], 1e-9);
    }
    for column in 7..13 {
        assert_near(many.iter().map(|row| row[column]).sum::<f64>() / 16.0, one[0][column], 1e-9);
    }
}

#[test]
fn between_walls_the_tensor_in_the_log_has_the_pressure_for_its_trace_and_a_lone_disks_stress() {
    for row in logged("balls = 100; dim = 2; wall_temperature.y_low = 2; gravity = 0.1; time = 4", 0.25, |_| {}) {
        assert_near((row[7] + row[8]) / 2.0, row[1], 1e-9);
    }
    let lone = logged("balls = 1; box = [3, 5]; boundary = 'wall'; time = 0.5", 0.5, |state| {
        (state.balls[0].x, state.balls[0].v) = ([1.0, 1.0, 0.0], [1.0, 2.0, 0.0]);
    });
    for (column, stress) in [(7, 1.0), (8, 4.0), (10, 2.0)] {
        assert_near(lone[0][column], stress / 15.0, 1e-12);
    }
}

/// Between two walls that a gas crosses with no collision, each ball that leaves a wall takes `(dim + 1) kT / 2` with it, and
/// needs `gap sqrt(π / 2kT)` on average to get across.
#[test]
fn a_knudsen_gas_carries_its_known_heat_from_wall_to_wall() {
    for (dim, sides, area) in [
        (2, "[2, 5]; boundary = ['wall', 'periodic']", 5.0),
        (3, "[2, 5, 3]; boundary = ['wall', 'periodic', 'wall']", 15.0),
    ] {
        let gas = format!("balls = 50; radius = 1e-7; box = {sides}; wall_temperature = {{x_low = 4, x_high = 1}}");
        let findings = findings(&format!("{gas}; warmup = 50; time = 2000; measure.quantities = ['heat_flux']"));
        let round_trip = 2.0 * std::f64::consts::FRAC_PI_2.sqrt() * (0.5 + 1.0);
        let (expected, flux) =
            (50.0 * f64::from(dim + 1) / 2.0 * 3.0 / (round_trip * area), findings.estimates.heat_flux.unwrap());
        assert_agrees(flux.x_low, expected, 0.02 * expected);
        assert_agrees(flux.x_high, -expected, 0.02 * expected);
        assert_eq!((flux.y_low, flux.z_low), (None, None));
    }
}

#[test]
fn the_heat_from_the_walls_is_the_energy_that_the_balls_gain() {
    let mut first = 0.0;
    let text = "balls = 80; box = 8; gravity = 1; wall_temperature.z_low = 5; warmup = 0; time = 7.3";
    let energy = |state: &State| state.kinetic_energy() + state.potential_energy();
    let trial = Trial::ended(&format!("{text}; measure.quantities = ['heat_flux']"), |state| first = energy(state));
    let flux = trial.findings().estimates.heat_flux.unwrap().z_low.unwrap().value;
    assert_near(flux * 64.0 * 7.3, energy(&trial.engine.state()) - first, 1e-9);
}

/// Points that never move along the axis keep their slabs, whose flows are then known for ever.
#[test]
fn a_shear_flow_is_in_the_velocity_profile_and_not_in_the_temperature() {
    let measure = "measure = {quantities = ['profile'], axis = 'y', bins = 4, every = 1}";
    let trial = Trial::ended(&format!("balls = 8; dim = 2; radius = 1e-6; box = 4; time = 5; {measure}"), |state| {
        for (ball, index) in state.balls.iter_mut().zip(0..) {
            let (slab, side) = (f64::from(index / 2), f64::from(2 * (index % 2) - 1));
            (ball.x[1], ball.mass) = (slab + 0.5 + 0.25 * side, 2.0 + side);
            ball.v = [10.0 * slab + side / ball.mass, 0.0, 0.0];
        }
    });
    let findings = trial.findings();
    let profile = table(&findings, "profile");
    for slab in 0..4 {
        assert!((profile.column("velocity_x")[slab] - 10.0 * slab as f64).abs() < 1e-9);
        assert_near(profile.column("temperature")[slab], (1.0 + 1.0 / 3.0) / 2.0, 1e-9);
    }
}

#[test]
fn slabs_of_few_balls_in_a_fast_flow_have_the_temperature_of_the_whole() {
    let text = "balls = 30; density = 0.1; time = 1000; measure = {quantities = ['profile'], bins = 30, every = 1}";
    let findings = Trial::ended(text, |state| state.balls.iter_mut().for_each(|ball| ball.v[0] += 20.0)).findings();
    let profile = table(&findings, "profile");
    assert!(misfit(profile, "temperature", &[1.0; 30]) < 1.6);
    assert_near(profile.column("temperature").iter().sum::<f64>() / 30.0, 1.0, 0.015);
    assert!(misfit(profile, "velocity_x", &[20.0; 30]) < 1.6);
}

#[test]
fn what_has_no_meaning_in_a_run_is_absent_and_warned_of_if_it_was_named() {
    for (name, laws, reason) in [
        ("viscosity", "boundary = 'wall'", "periodic box"),
        ("viscosity", "thermostat.kind = 'andersen'", "Andersen"),
        ("viscosity", "restitution = 0.9", "keep the momentum and the energy"),
        ("conductivity", "species = [{}, {mass = 2}]", "unlike balls"),
        ("chemical_potential", "gravity = 1", "gravity"),
        ("chemical_potential", "wall_temperature = {x_low = 1, x_high = 2}", "equilibrium"),
        ("heat_flux", "boundary = 'wall'", "no wall is thermal"),
    ] {
        for asked in [name, "all"] {
            let findings = findings(&format!("balls = 20; time = 0.1; {laws}; measure.quantities = ['{asked}']"));
            assert!(serde_json::to_value(&findings.estimates).unwrap()[name].is_null());
            let is_warned = findings.warnings.iter().any(|warning| warning.contains(name) && warning.contains(reason));
            assert_eq!(is_warned, asked == name, "{laws}: {:?}", findings.warnings);
        }
    }
}
