//! Insertion, neighbours, the crystalline fraction and the scattering function.

use super::{Trial, assert_agrees, assert_near, findings, misfit, table};
use crate::measure::bonds::Bonding;
use crate::physics::{Ball, Domain, Random, Stream, Vector};
use crate::space::pairs::Pairs;
use crate::state::State;
use std::array::from_fn;
use std::f64::consts::{PI, SQRT_2};

const RULES: [&str; 4] = ["nearest", "cutoff", "sann", "voronoi"];

#[test]
fn a_lone_ball_and_the_walls_exclude_their_known_volume() {
    let measure = "time = 40; measure = {quantities = ['chemical_potential'], every = 1, insertions = 1000}";
    let periodic = findings(&format!("balls = 1; box = 2.5; {measure}"));
    assert_agrees(periodic.estimates.chemical_potential, -libm::log(1.0 - 4.0 / 3.0 * PI / 15.625), 0.005);
    let walled = Trial::ended(&format!("balls = 1; box = [3, 4]; boundary = 'wall'; {measure}"), |state| {
        (state.balls[0].x, state.balls[0].v) = ([1.5, 2.0, 0.0], [0.0; 3]);
    });
    assert_agrees(walled.findings().estimates.chemical_potential, -libm::log((2.0 * 3.0 - PI) / 12.0), 0.015);
}

#[test]
fn the_chemical_potentials_of_fluids_and_of_a_point_among_them_are_the_known_ones() {
    let measure = "measure = {quantities = ['chemical_potential'], insertions = 1000}";
    // From the equations of state of Carnahan and Starling, and of Henderson.
    for (dim, expected) in [(3, 2.46875), (2, 1.0468)] {
        let fluid =
            findings(&format!("balls = 500; dim = {dim}; density = 0.2; time = {}; {measure}", 120 * (4 - dim)));
        assert_agrees(fluid.estimates.chemical_potential, expected, 0.02);
        assert_near(table(&fluid, "chemical_potential").column("equation_of_state")[0], expected, 1e-4);
    }
    let mixed =
        findings(&format!("balls = 200; density = 0.2; species = [{{}}, {{radius = 1e-6}}]; time = 60; {measure}"));
    let each = &mixed.estimates.species_chemical_potential;
    assert_agrees(each[1], -libm::log(0.8), 0.005);
    let mean = (each[0].unwrap().value + each[1].unwrap().value) / 2.0;
    assert_near(mixed.estimates.chemical_potential.unwrap().value, mean, 1e-12);
}

#[test]
fn a_crystal_has_no_room_for_an_insertion_and_says_so() {
    let findings = findings("balls = 108; density = 0.65; time = 0.2; measure.quantities = ['chemical_potential']");
    assert_eq!(findings.estimates.chemical_potential, None);
    assert!(findings.warnings.iter().any(|warning| warning.contains("only 0 insertions")));
}

fn neighbours_of(bonding: Bonding, domain: &Domain, points: &[Vector]) -> Vec<Vec<usize>> {
    let pairs = Pairs::new(domain, points.len(), |index| (points[index], 0.0));
    let (order, mut search) = (pairs.in_space_order().collect::<Vec<_>>(), bonding.search(domain, &pairs));
    points.iter().map(|&x| search.of(x).0.iter().map(|bond| order[bond.place]).collect()).collect()
}

#[test]
fn each_rule_finds_the_known_shells_of_cubic_lattices() {
    let sites = |is_site: fn([i32; 3]) -> bool| -> Vec<Vector> {
        let cube = (0..216).map(|site| [site % 6, site / 6 % 6, site / 36]);
        cube.filter(|&site| is_site(site)).map(|site| site.map(|at| 0.7 * f64::from(at))).collect()
    };
    let (fcc, bcc) = (sites(|[x, y, z]| (x + y + z) % 2 == 0), sites(|[x, y, z]| x % 2 == y % 2 && y % 2 == z % 2));
    let rules = [Bonding::Nearest, Bonding::Within(1.3), Bonding::Within(1.8), Bonding::SolidAngle, Bonding::Voronoi];
    for (lattice, counts) in
        [(fcc, [12, 12, 42, 12, 12]), (bcc, [12, 8, 14, 14, 14]), (sites(|_| true), [12, 26, 64, 18, 6])]
    {
        for (bonding, count) in rules.into_iter().zip(counts) {
            let found = neighbours_of(bonding, &Domain::new(3, [4.2; 3], [true; 3]), &lattice);
            assert!(found.iter().all(|own| own.len() == count), "{bonding:?} gives {}, not {count}", found[0].len());
        }
    }
}

/// Euler's formula gives a plane's cells exactly six sides on average, and Meijering's a space's 15.54 faces.
#[test]
fn voronoi_cells_of_random_points_have_their_known_number_of_faces() {
    for (dim, periodic, faces, share) in [(2, true, 6.0, 0.0), (3, true, 15.535, 0.015), (2, false, 5.55, 0.02)] {
        let mut random = Random::new(1, Stream::Position, 0, 0);
        let points: Vec<Vector> = (0..300).map(|_| from_fn(|d| if d < dim { random.uniform() } else { 0.0 })).collect();
        let found = neighbours_of(Bonding::Voronoi, &Domain::new(dim, [1.0; 3], [periodic; 3]), &points);
        assert_near(found.iter().map(Vec::len).sum::<usize>() as f64 / 300.0, faces, share);
        assert!(dim == 3 || (0..300).all(|own| found[own].iter().all(|&other| found[other].contains(&own))));
    }
}

#[test]
fn a_crystal_is_crystalline_and_a_fluid_is_not_by_any_rule() {
    for (dim, fluid, crystal) in [(3, 0.4, 0.6), (2, 0.45, 0.8)] {
        for rule in RULES {
            let fraction = |density: f64, start: &str| {
                let measure = format!("quantities = ['crystalline_fraction'], neighbours = '{rule}', every = 2");
                let text = format!(
                    "balls = 256; dim = {dim}; density = {density}; start = '{start}'; time = 2; measure = {{{measure}}}"
                );
                findings(&text).estimates.crystalline_fraction.unwrap().value
            };
            assert!(
                fraction(fluid, "fluid") < 0.03 && fraction(crystal, "crystal") > 0.97,
                "{rule} in {dim} dimensions"
            );
        }
    }
}

#[test]
fn a_crystal_beside_a_gas_is_its_share_of_the_balls() {
    let text = "balls = 1; dim = 2; box = [80, 17.32]; time = 0; measure.quantities = ['crystalline_fraction']";
    let trial = Trial::ended(text, |state| {
        let mut random = Random::new(1, Stream::Position, 0, 0);
        let site = |at: u32| [f64::from(at % 20) + 0.5 * f64::from(at / 20 % 2), f64::from(at / 20) * 0.866, 0.0];
        let gas = (0..400).map(|_| [25.0 + 50.0 * random.uniform(), 17.32 * random.uniform(), 0.0]);
        let balls = (0..400).map(site).chain(gas).zip(0..).map(|(x, id)| Ball::new(id, x, [0.0; 3], 1e-6, 1.0));
        *state = State::new(state.dynamics.clone(), balls.collect());
    });
    // Only the column at each of its two edges is in doubt.
    let fraction = trial.findings().estimates.crystalline_fraction.unwrap().value;
    assert!((0.45..=0.5).contains(&fraction), "{fraction}");
}

#[test]
fn an_ideal_gas_relaxes_as_a_gaussian_along_any_number_of_open_axes() {
    for shape in ["dim = 3", "dim = 2", "dim = 2; boundary = ['periodic', 'wall']"] {
        let gas = format!("balls = 2000; {shape}; radius = 1e-6; box = 100; species = [{{}}, {{mass = 4}}]");
        let findings = findings(&format!(
            "{gas}; warmup = 0; time = 3; measure = {{quantities = ['scattering'], wavenumber = 2, max_lag = 3}}"
        ));
        let curve = table(&findings, "scattering");
        let gaussian: Vec<_> = curve.column("lag").iter().map(|lag| libm::exp(-2.0 * lag * lag)).collect();
        assert!(misfit(curve, "scattering_0", &gaussian) < 2.5, "{shape}");
        for (species, expected) in findings.estimates.species_relaxation_time.iter().zip([SQRT_2 / 2.0, SQRT_2]) {
            assert_agrees(*species, expected, 0.06 * expected);
        }
    }
}

#[test]
fn long_waves_relax_by_diffusion_and_a_crystal_does_not_relax() {
    let measure = "measure = {quantities = ['scattering', 'msd'], wavenumber = 0.7}";
    let estimates = findings(&format!("balls = 256; time = 150; {measure}")).estimates;
    assert_near(estimates.relaxation_time.unwrap().value * 0.49 * estimates.diffusion.unwrap().value, 1.0, 0.06);
    let crystal = findings("balls = 108; density = 0.6; time = 3; measure.quantities = ['scattering']");
    assert_eq!(crystal.estimates.relaxation_time, None);
    assert!(crystal.warnings.iter().any(|warning| warning.contains("above 1/e")), "{:?}", crystal.warnings);
}
