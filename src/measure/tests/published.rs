//! Measurements against published values. `scripts/validate.py` makes the long runs.

use super::{Trial, assert_agrees, assert_near, findings, table};
use std::f64::consts::PI;

/// Spheres from Kolafa, Labík and Malijevský, "Accurate equation of state of the hard sphere fluid in stable and
/// metastable regions"; disks from Kolafa and Rottner, "Simulation-based equation of state of the hard disk fluid and
/// prediction of higher-order virial coefficients".
#[test]
fn pressure_and_collision_rate_are_the_published_ones_and_a_million_collisions_keep_the_energy() {
    for (dim, packing, z) in [(3, 0.1, 1.52165), (3, 0.3, 3.98398), (3, 0.45, 9.40414), (2, 0.4, 2.82933)] {
        let (balls, rate) = (1000.0, 2.0 * f64::from(dim) * (z - 1.0) / PI.sqrt());
        let (warmup, time) = (300.0 / rate, 2300.0 / rate);
        let mut energy = 0.0;
        let text = format!("balls = {balls}; dim = {dim}; density = {packing}; warmup = {warmup}; time = {time}");
        let trial = Trial::ended(&text, |state| energy = state.kinetic_energy());
        let (end, findings) = (trial.engine.state(), trial.findings());
        let estimates = &findings.estimates;
        assert_near(estimates.compressibility.unwrap().value, z, 0.005);
        assert_near(estimates.pressure.unwrap().value, z * balls / end.dynamics.domain.volume(), 0.005);
        assert_near(estimates.collision_rate.unwrap().value, rate, 0.005);
        assert_near(estimates.mean_free_time.unwrap().value, 1.0 / rate, 0.005);
        assert_near(end.kinetic_energy(), energy, 1e-12);
        assert_eq!(findings.warnings, [""; 0]);
    }
}

#[test]
fn the_structure_and_the_stress_of_a_fluid_agree_with_its_pressure() {
    let measure = "measure = {quantities = ['rdf', 'sk', 'tensor'], max_distance = 2.5}";
    let findings = findings(&format!("balls = 1000; density = 0.2; warmup = 5; time = 305; {measure}"));
    let (estimates, z) = (&findings.estimates, 2.40940);
    assert_agrees(estimates.contact_compressibility, z, 0.015);
    assert_agrees(estimates.contact_value, (z - 1.0) / 0.8, 0.02);
    let tensor = estimates.pressure_tensor.as_ref().unwrap();
    for normal in [tensor.xx, tensor.yy, tensor.zz] {
        assert_agrees(normal, estimates.pressure.unwrap().value, 0.003);
    }
    for shear in [tensor.xy, tensor.xz, tensor.yz] {
        assert_agrees(shear, 0.0, 0.003);
    }
    // The Percus-Yevick approximation is good to a few percent at this density.
    for (name, column) in [("rdf", "g"), ("sk", "s")] {
        let (measured, theory) =
            (table(&findings, name).column(column), table(&findings, name).column("percus_yevick"));
        assert!(theory.len() > 70);
        measured.into_iter().zip(theory).skip(3).for_each(|(measured, theory)| assert_near(measured, theory, 0.06));
    }
}

/// The self-diffusion coefficient is that of DynamO's test of this system.
#[test]
fn displacement_and_velocity_correlation_give_the_published_diffusion() {
    let system = format!("balls = 1372; density = {}; warmup = 4; time = 132", PI / 12.0);
    let findings = findings(&format!("{system}; measure = {{quantities = ['msd', 'vacf'], max_lag = 8}}"));
    assert_agrees(findings.estimates.diffusion, 0.247, 0.003);
    let (lags, vacf) = (table(&findings, "vacf").column("lag"), table(&findings, "vacf").column("vacf"));
    // The centre of mass is at rest, which takes one ball's share.
    assert_near(vacf[0], 3.0 * 1371.0 / 1372.0, 1e-12);
    let strips = lags.windows(2).zip(vacf.windows(2)).take_while(|(lags, _)| lags[0] < 3.0);
    let green_kubo = strips.map(|(lags, vacf)| (lags[1] - lags[0]) * (vacf[0] + vacf[1]) / 6.0).sum();
    assert_near(green_kubo, 0.247, 0.05);
}
