//! Wells, chains and rough balls as a user sets them up, against published values and closed forms.

use super::*;
use crate::binary::Folder;
use std::f64::consts::PI;

fn summary(keys: &str) -> Summary {
    Run::start(&scenario(&format!("{keys}; engine.threads = 1"))).unwrap().finish().unwrap()
}

#[track_caller]
fn assert_within(found: Option<warpball::measure::Estimate>, expected: f64, share: f64) {
    let found = found.unwrap();
    assert!((found.value / expected - 1.0).abs() < share, "{found} is not {expected}");
}

/// Espíndola-Heredia, del Río and Malijevsky, "Optimized equation of the state of the square-well fluid of variable range".
#[test]
fn the_square_well_fluid_has_its_published_pressure_and_energy() {
    let keys = format!("balls = 500; density = {}; well = 1.5; thermostat.temperature = 2; time = 40", PI / 12.0);
    let estimates = summary(&keys).estimates;
    assert_within(estimates.compressibility, 1.366, 0.02);
    assert_within(estimates.potential_energy, -3.672, 0.02);
}

#[test]
fn a_thin_gas_has_the_second_virial_coefficient_of_its_steps() {
    let (density, shell) =
        (0.004, |inner: f64, outer: f64, energy: f64| (outer * outer - inner * inner) * (1.0 - (-energy).exp()));
    let virial = 0.5 * PI * (0.25 + shell(0.5, 1.2, 1.5) + shell(1.2, 1.4, -0.2));
    let keys = "dim = 2; balls = 400; pair = [{core = 0.5, steps = [[1.2, 1.5], [1.4, -0.2]]}]; thermostat.rate = 0.01; time = 12000";
    let found = summary(&format!("{keys}; density = {}", density * PI / 4.0)).estimates.compressibility.unwrap();
    assert!(((found.value - 1.0) / (density * virial) - 1.0).abs() < 0.04, "{found}");
}

/// Like balls pass through each other, so that a rare kind has the free path of a Lorentz gas: 1 / (2 n d) among disks.
#[test]
fn balls_of_a_non_additive_mixture_collide_at_their_own_distance() {
    let keys = "dim = 2; balls = 300; density = 0.25; time = 5; species = [{name = 'a'}, {name = 'b'}]; \
                pair = [{core = 0}, {between = ['b', 'a'], core = 1.4}]";
    let (frame, summary) = on_every_engine(&scenario(keys));
    let kinds = &frame.species.as_ref().unwrap().index;
    let least = |alike: bool| {
        gaps(&frame).filter(|&(a, b, _)| (kinds[a] == kinds[b]) == alike).map(|gap| gap.2).fold(1.0, f64::min)
    };
    assert!(least(true) < -0.7 && (0.4 - 1e-12..0.42).contains(&least(false)), "{} and {}", least(true), least(false));
    assert!(summary.energy_drift.unwrap().abs() < 1e-13 && summary.min_gap.unwrap() > -1e-12);
}

#[test]
fn a_melt_starts_and_stays_within_its_bonds_and_cores() {
    for keys in
        ["density = 0.45", "dim = 2; density = 0.5; boundary = 'wall'", "density = 0.1; well = 1.5; gravity = 1"]
    {
        let scenario = scenario(&format!("balls = 200; chain = 20; time = 0.3; {keys}"));
        for frame in [first(&scenario).0, on_every_engine(&scenario).0] {
            for (a, b, gap) in gaps(&frame) {
                let is_bonded = b == a + 1 && b % 20 != 0;
                assert!(if is_bonded { gap.abs() < 0.1 + 1e-12 } else { gap > -1e-12 }, "{keys}: {a} and {b} at {gap}");
            }
        }
    }
}

/// Beads that pass through each other make a freely jointed chain, whose bonds fill their shell evenly.
#[test]
fn a_phantom_chain_has_the_size_of_a_random_walk() {
    let keys = "balls = 400; chain = 8; bond_length = [0.5, 1.5]; density = 0.05; pair = [{core = 0}]; time = 150";
    let squared_bond = 0.6 * (1.5_f64.powi(5) - 0.5_f64.powi(5)) / (1.5_f64.powi(3) - 0.5_f64.powi(3));
    let found = summary(&format!("{keys}; thermostat.rate = 0.3")).estimates.gyration_radius;
    assert_within(found, (squared_bond * 63.0 / 48.0).sqrt(), 0.01);
}

#[test]
fn perfectly_rough_balls_share_their_energy_equally_between_flight_and_spin() {
    for (dim, share) in [(3, 3.0 / 6.0), (2, 2.0 / 3.0)] {
        let found = summary(&format!("dim = {dim}; balls = 400; speed = 1; tangential_restitution = 1; time = 900"));
        assert!(found.energy_drift.unwrap().abs() < 1e-12);
        assert_within(found.estimates.mean_temperature, share / f64::from(dim), 0.01);
        assert_within(found.estimates.rotational_temperature, share / f64::from(dim), 0.01);
    }
}

#[test]
fn a_state_file_is_held_to_its_bonds() {
    let folder = Folder::new();
    folder.write("three.csv", "x,y,z\n2,2,2\n2.95,2,2\n4.25,2,2\n");
    let run = |flags: &str| folder.run(&format!("run three.csv --box 9 --time 1 {flags}"));
    run("--chain 3").ends(2, &["ball 1 (line 3) and ball 2 (line 4) are 1.3 apart", "--bond-length", "--regrow"]);
    run("--chain 3 --bond-length 0.9,1.4").ends(0, &[]);
    run("--chain 3 --regrow").ends(0, &["moved"]);
    run("--set bond=[{pairs=[[0,1]]}]").ends(0, &[]);
    run("--set bond=[{pairs=[[1,2]],length=[1,2]}]").ends(2, &["ball 0 (line 2) and ball 1 (line 3)", "core is 1"]);
}

#[test]
fn impossible_laws_are_refused_by_their_cause() {
    let cases = [
        (
            "balls = 8; chain = 2; bond_length = [1, 3]",
            "a bond reaches 3, and must be shorter than half the periodic box",
        ),
        ("balls = 20; well = 3", "the potential reaches 3"),
        ("balls = 100; chain = 30", "give `balls = 120`"),
        ("balls = 100; chain = 10; density = 0.7", "found no places"),
        ("chain = 10; start = 'lattice'", "random walks"),
        ("chain = 10; bond_length = [1.1, 0.9]", "shortest length"),
        ("bond_length = [0.9, 1.1]", "nothing is bonded"),
        ("balls = 100; bond = [{pairs = [[3, 100]]}]", "has [3, 100]"),
        ("balls = 100; chain = 2; bond = [{pairs = [[1, 0]], length = [1, 2]}]", "balls 0 and 1 have two bonds"),
        ("well = 1", "no width"),
        ("well_depth = 2", "needs the width"),
        ("well = 1.5; pair = [{core = 1}]", "both hold"),
        ("pair = [{steps = [[1.5, 1], [1.2, 2]]}]", "distance 1.2 after 1.5"),
        ("pair = [{between = ['A', 'B']}]", "has only A"),
        ("pair = [{between = ['A', 'B']}, {between = ['B', 'A']}]", "the same species"),
        ("balls = 100; well = 1.000000000001", "too thin"),
        ("well = 1.5; engine.cells = 27", "studies of smooth, hard balls"),
        ("friction = 0.1; collision = 'swap'", "need `collision = elastic`"),
        ("balls = 100; pair = [{core = 1.1}]; decision = [{time = 1, action = 'add'}]", "core above 1"),
    ];
    for (keys, words) in cases {
        assert_says(&refusal(&scenario(keys)), &[words]);
    }
}
