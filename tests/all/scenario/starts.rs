//! Generated balls: their number, places and velocities.

use super::*;
use std::f64::consts::PI;

#[test]
fn every_kind_of_start_has_the_balls_asked_for_and_no_overlap() {
    let mut state = 1u64;
    let mut pick = |choices: &[&'static str]| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        choices[(state >> 33) as usize % choices.len()]
    };
    for seed in 0..150 {
        let (dim, balls) = (pick(&["2", "3"]), pick(&["61", "108", "250", "333"]));
        let shape = match dim {
            "2" => pick(&["", "aspect = '1:3'", "boundary = 'wall'", "boundary = 'wall,periodic'; aspect = '2:1'"]),
            _ => pick(&["", "aspect = '1:2:3'", "boundary = 'wall'", "boundary = 'periodic,wall,periodic'"]),
        };
        let start = pick(&["", "", "start = 'random'", "start = 'sediment'; gravity = 0"]);
        let density = pick(&["0.001", "0.1", "0.3", "0.42"]);
        let species =
            pick(&["", "", "species = [{radius = 0.3, mass = 5}, {share = 2}]", "species = [{polydispersity = 0.2}]"]);
        let keys = format!(
            "seed = {seed}; dim = {dim}; balls = {balls}; density = {density}; temperature = 2; {shape}; {start}; {species}"
        );
        let (frame, _) = first(&scenario(&keys));
        assert_eq!(frame.count().to_string(), balls);
        assert!(least_gap(&frame) > 0.0, "{keys}");
        assert!((packing(&frame) / density.parse::<f64>().unwrap() - 1.0).abs() < 1e-12, "{keys}");
        // A start in equilibrium gives no energy to the components of the momentum that are kept.
        let kept = frame.periodic.unwrap().iter().filter(|&&periodic| periodic && start.is_empty()).count();
        let share = 1.0 - kept as f64 / (frame.dim * frame.count()) as f64;
        assert!((temperature(&frame, 0..frame.count()) - 2.0 * share).abs() < 1e-13, "{keys}");
        let balls = || frame.velocities.iter().flatten().zip(frame.masses.iter().flatten());
        assert!((0..3).all(|d| balls().map(|(v, mass)| mass * v[d]).sum::<f64>().abs() < 1e-12), "{keys}");
    }
}

#[test]
fn a_lattice_fits_slits_tubes_odd_counts_and_nearly_close_packing() {
    for keys in [
        "balls = 0; box = 3",
        "balls = 1; box = 1.1; boundary = 'wall'",
        "balls = 2; box = 2.5",
        "balls = 100; box = [10.5, 10.5, 1.2]; boundary = 'periodic,periodic,wall'",
        "balls = 150; box = [10.5, 10.5, 1.9]; boundary = 'periodic,periodic,wall'",
        "balls = 40; box = [1.1, 41, 1.1]; boundary = 'wall'",
        "balls = 256; density = 0.7404",
        "balls = 1000; density = 0.72",
        "balls = 999; density = 0.6; boundary = 'wall'",
        "balls = 1024; density = 0.9; dim = 2",
        "balls = 777; density = 0.8; dim = 2; boundary = 'wall'",
    ] {
        assert!(least_gap(&first(&scenario(&format!("start = 'lattice'; {keys}"))).0) > 0.0, "{keys}");
    }
}

#[test]
fn a_full_lattice_gives_each_ball_twelve_equal_neighbours_or_six() {
    for (keys, neighbours, close) in [
        ("balls = 500; density = 0.6", 12, 0.740_480_489_693_061),
        ("balls = 120; density = 0.9; dim = 2", 6, 0.906_899_682_117_109),
    ] {
        let (frame, notes) = first(&scenario(keys));
        let gap = (close / packing(&frame)).powf(1.0 / frame.dim as f64) - 1.0;
        assert_eq!(gaps(&frame).filter(|pair| (pair.2 - gap).abs() < 1e-12).count(), neighbours * frame.count() / 2);
        assert_says(&notes, &[" 0 vacancies"]);
    }
}

#[test]
fn vacancies_are_reported_and_spread_evenly_and_balls_are_numbered_in_space_order() {
    let (frame, notes) = first(&scenario("balls = 3900; density = 0.5; start = 'lattice'"));
    assert_says(&notes, &["4000 sites", "100 vacancies"]);
    assert!(frame.positions.is_sorted_by_key(|x| [x[2], x[1], x[0]]));
    for d in 0..3 {
        let mut planes = [0; 20];
        frame.positions.iter().for_each(|x| planes[(20.0 * x[d] / frame.lengths.unwrap()[d]) as usize] += 1);
        assert!(planes.iter().all(|&count| count > 185), "{planes:?}");
    }
}

#[test]
fn a_few_large_balls_find_room_among_many_small_ones() {
    for (density, start) in [(0.3, ""), (0.6, "start = 'random'"), (0.7, "start = 'lattice'")] {
        let keys = format!(
            "dim = 2; density = {density}; {start}; species = [{{count = 3000}}, {{count = 2, radius = 20, mass = 1e8}}]"
        );
        let (frame, _) = first(&scenario(&keys));
        assert_eq!(frame.radii.iter().flatten().filter(|&&radius| radius == 20.0).count(), 2);
        assert!(least_gap(&frame) > 0.0, "{keys}");
    }
    let (frame, notes) =
        first(&scenario("density = 0.5; start = 'lattice'; species = [{count = 3000}, {count = 1, radius = 5}]"));
    assert!(least_gap(&frame) > 0.0);
    assert_says(&notes, &["round 1 larger"]);
}

#[test]
fn any_three_of_count_radius_box_and_density_decide_the_fourth() {
    assert_eq!(first(&scenario("box = 10; density = 0.1")).0.count(), 191);
    assert!((packing(&first(&scenario("box = 10; density = 0.1; balls = 7")).0) - 0.1).abs() < 1e-15);
    assert_eq!(first(&scenario("box = 10; density = 0.1; balls = 191; radius = 0.5")).0.count(), 191);
    assert_eq!(first(&scenario("box = [10, 20]; density = 0.1")).0.dim, 2);
}

#[test]
fn a_radius_that_every_species_overrules_is_noted() {
    assert_says(&first(&scenario("balls = 9; radius = 1; species = [{radius = 2}]")).1, &["--radius has no effect"]);
}

#[test]
fn species_have_their_exact_shares_and_sizes_and_are_mixed() {
    for distribution in ["normal", "lognormal", "uniform"] {
        let wide = format!(
            "{{share = 3, radius = 2, polydispersity = 0.2, distribution = '{distribution}', temperature = 3}}"
        );
        let (frame, _) = first(&scenario(&format!(
            "balls = 4010; density = 0.01; start = 'random'; species = [{{count = 10}}, {{}}, {wide}]"
        )));
        let index = &frame.species.as_ref().unwrap().index;
        let rows = |species: u32| (0..index.len()).filter(move |&row| index[row] == species);
        assert_eq!([0, 1, 2].map(|species| rows(species).count()), [10, 1000, 3000]);
        assert!((450..550).contains(&rows(1).filter(|&row| row < 2005).count()));
        let moment =
            |power: i32| rows(2).map(|row| frame.radii.as_ref().unwrap()[row].powi(power)).sum::<f64>() / 3000.0;
        let (mean, deviation) = (moment(1), (moment(2) - moment(1).powi(2)).sqrt());
        assert!((mean - 2.0).abs() < 0.025 && (deviation - 0.4).abs() < 0.025, "{distribution}: {mean} {deviation}");
        assert!((temperature(&frame, rows(2)) - 3.0).abs() < 1e-12);
    }
}

#[test]
fn one_speed_is_every_balls_speed_and_maxwell_has_a_gaussians_kurtosis() {
    let (frame, _) = first(&scenario("balls = 200; speed = 3; dim = 2"));
    assert!(frame.velocities.unwrap().iter().all(|v| (v[0].hypot(v[1]) - 3.0).abs() < 1e-14 && v[2] == 0.0));
    let velocities = first(&scenario("balls = 5000")).0.velocities.unwrap();
    assert!((velocities.iter().flatten().map(|v| v.powi(4)).sum::<f64>() / 15_000.0 - 3.0).abs() < 0.15);
}

#[test]
fn a_random_start_is_even_and_the_same_on_any_number_of_threads() {
    let keys = scenario("balls = 70000; dim = 2; density = 0.45; start = 'random'; time = 0; engine.kind = 'serial'");
    let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| first(&keys).0);
    let frame = on(1);
    assert!(frame == on(5));
    assert!(Run::start(&keys).unwrap().finish().unwrap().min_gap.unwrap() > 0.0);
    // Strips a diameter wide would show the borders of tiles.
    let mut strips = [0f64; 350];
    frame.positions.iter().for_each(|x| strips[(350.0 * x[0] / frame.lengths.unwrap()[0]) as usize] += 1.0);
    assert!(strips.iter().all(|count| (count - 200.0).abs() < 3.0 * 200f64.sqrt()), "{strips:?}");
}

#[test]
fn a_dense_random_start_is_grown_alike_on_every_engine_and_has_no_order() {
    on_every_engine(&scenario("balls = 120; density = 0.5; start = 'random'; time = 0.1"));
    on_every_engine(&scenario("balls = 60; dim = 2; density = 0.7; start = 'random'; time = 0.1; gravity = 1"));
    for density in [0.5, 0.6] {
        let keys =
            format!("balls = 500; density = {density}; start = 'random'; time = 0.5; measure.quantities = ['order']");
        let summary = Run::start(&scenario(&keys)).unwrap().finish().unwrap();
        assert!((summary.packing_fraction - density).abs() < 1e-14);
        // A crystal has 0.57.
        assert!(summary.estimates.bond_order.unwrap().value < 0.1);
    }
}

#[test]
fn spheres_jam_near_random_close_packing_with_six_contacts() {
    // So few equal spheres sometimes crystallise.
    let mut run = Run::start(&scenario("balls = 150; start = 'jammed'; species = [{polydispersity = 0.07}]")).unwrap();
    let frame = run.frame();
    assert!(least_gap(&frame) > 0.0 && (0.62..0.66).contains(&packing(&frame)));
    let contacts: Vec<_> = gaps(&frame).filter(|pair| pair.2 < 1e-6).collect();
    let held = (0..150).filter(|&ball| contacts.iter().filter(|pair| pair.0 == ball || pair.1 == ball).count() > 3);
    let mean = 2.0 * contacts.len() as f64 / held.count() as f64;
    assert!((mean - 6.0).abs() < 0.1, "{mean}");
    assert_says(&run.take_notes().join(" "), &["jammed at packing fraction 0.6"]);
    assert!(run.finish().unwrap().estimates.compressibility.unwrap().value > 1e6);
}

#[test]
fn an_uneven_start_puts_its_share_of_the_balls_in_its_share_of_the_box() {
    for (dim, density) in [(2, 0.003), (2, 0.008), (3, 0.002), (3, 0.005)] {
        let keys = format!("dim = {dim}; balls = 2000; density = {density}; start = 'clusters'; cloud.count = 1");
        let (frame, _) = first(&scenario(&keys));
        let side = frame.lengths.unwrap()[0];
        let radius = side * if dim == 2 { (0.01 / PI).sqrt() } else { (0.0075 / PI).cbrt() };
        assert_eq!(frame.positions.iter().filter(|&&x| distance(&frame, x, [side / 2.0; 3]) < radius).count(), 1800);
        assert!(least_gap(&frame) > 0.0);
    }
    let (corner, _) = first(&scenario("balls = 500; start = 'corner'"));
    assert!(corner.positions.iter().flatten().all(|&x| x < corner.lengths.unwrap()[0] / 2.0));
    let (blast, _) = first(&scenario("balls = 500; start = 'blast'"));
    assert!((temperature(&blast, 0..250) / temperature(&blast, 250..500) - 100.0).abs() < 1e-10);
    let (drift, _) = first(&scenario("balls = 500; start = 'drift'"));
    assert!((drift.velocities.iter().flatten().map(|v| v[0]).sum::<f64>() / 500.0 - 10.0).abs() < 1e-12);
    for start in ["clusters", "blast", "corner", "drift", "sediment"] {
        let (frame, summary) = on_every_engine(&scenario(&format!("balls = 200; time = 2; start = '{start}'")));
        assert!(summary.collisions > 50 && least_gap(&frame) > -1e-12, "{start}");
    }
}
