//! Measurements against what can be worked out by hand.

use super::{Trial, assert_agrees, assert_near, findings, misfit, scenario, table};
use crate::measure::{Estimates, Measurements, Plan, Settings, min_gap};
use crate::physics::{Ball, Vector};
use crate::state::State;

fn place(state: &mut State, balls: impl IntoIterator<Item = (Vector, Vector)>) {
    let balls = balls.into_iter().zip(0..).map(|((x, v), id)| Ball::new(id, x, v, 0.5, 1.0)).collect();
    *state = State::new(state.dynamics.clone(), balls);
}

#[test]
fn estimates_that_do_not_exist_are_absent() {
    const ALL: &str = "box = 9; time = 50; output.log = 'a'; measure.quantities = ['all']; balls = ";
    let empty = Trial::ended(&format!("{ALL}0"), |_| {});
    assert_eq!(empty.findings().estimates, Estimates::default());
    assert_eq!(min_gap(&empty.engine.state()), None);

    let resting =
        Trial::ended(&format!("{ALL}2"), |state| place(state, [([1.0; 3], [0.0; 3]), ([1.0, 1.0, 8.0], [0.0; 3])]));
    let estimates = resting.findings().estimates;
    assert_eq!((estimates.pressure, estimates.compressibility, estimates.mean_free_time), (None, None, None));
    assert_eq!(min_gap(&resting.engine.state()), Some(1.0));
    for trial in [empty, resting] {
        let stored = serde_json::to_string(&trial.measurements).unwrap();
        assert_eq!(serde_json::from_str::<Measurements>(&stored).unwrap(), trial.measurements);
        assert!(!trial.log.contains("NaN") && !trial.log.contains("inf"));
    }
}

#[test]
fn a_lone_disk_has_two_degrees_of_freedom_and_pushes_each_wall_by_its_momentum() {
    let text = "balls = 1; dim = 2; box = [3, 5]; boundary = 'wall'; time = 400; measure.quantities = ['tensor']";
    let estimates = Trial::ended(text, |state| place(state, [([1.0, 1.0, 0.0], [1.0, 2.0, 0.0])])).findings().estimates;
    let (walls, tensor) = (estimates.wall_pressure.unwrap(), estimates.pressure_tensor.unwrap());
    // The force on a wall is m v² over the room between the walls.
    for (measured, expected) in [
        (estimates.mean_temperature, 2.5),
        (estimates.pressure, 2.5 / 15.0),
        (walls.x_low, 1.0 / 2.0 / 5.0),
        (walls.x_high, 1.0 / 2.0 / 5.0),
        (walls.y_high, 4.0 / 4.0 / 3.0),
    ] {
        assert_near(measured.unwrap().value, expected, 1e-12);
    }
    assert_near(tensor.xx.unwrap().value + tensor.yy.unwrap().value, 5.0 / 15.0, 1e-12);
    assert_eq!((walls.z_low, tensor.zz, tensor.xz), (None, None, None));
}

#[test]
fn displacement_follows_a_ball_through_the_periodic_faces() {
    for spacing in ["log", "linear"] {
        let measure = format!("quantities = ['msd', 'vacf'], max_lag = 300, lag_spacing = '{spacing}'");
        let text = format!("balls = 1; box = 3; time = 1000; warmup = 7; measure = {{{measure}}}");
        let findings = Trial::ended(&text, |state| place(state, [([1.0; 3], [1.0, -2.0, 2.0])])).findings();
        let (lags, msd) = (table(&findings, "msd").column("lag"), table(&findings, "msd").column("msd"));
        assert_eq!((lags[0], lags[lags.len() - 1]), (0.0, 300.0));
        assert_eq!(lags[1] == 300.0 / 128.0, spacing == "linear");
        lags.iter().zip(msd).for_each(|(lag, msd)| assert_near(msd, 9.0 * lag * lag, 1e-9));
        table(&findings, "vacf").column("vacf").into_iter().for_each(|vacf| assert_near(vacf, 9.0, 1e-12));
        assert_eq!(findings.estimates.diffusion, None);
    }
}

#[test]
fn perfect_lattices_have_their_known_bond_order() {
    let cube = (0..512).map(|site| [site % 8, site / 8 % 8, site / 64]);
    let fcc: Vec<_> = cube.filter(|site| site.iter().sum::<i32>() % 2 == 0).map(|site| site.map(f64::from)).collect();
    let row = 3f64.sqrt();
    let hexagonal = (0..36).map(|site| [f64::from(2 * (site % 6) + site / 6 % 2), f64::from(site / 6) * row, 0.0]);
    for (text, sites, expected, column) in [
        ("box = 8".to_owned(), fcc, 0.574_524, "q6"),
        (format!("dim = 2; box = [12, {}]", 6.0 * row), hexagonal.collect(), 1.0, "psi6"),
    ] {
        let text = format!("{text}; balls = 1; time = 0; measure.quantities = ['order']");
        let findings = Trial::ended(&text, |state| place(state, sites.iter().map(|&x| (x, [0.0; 3])))).findings();
        assert_near(findings.estimates.bond_order.unwrap().value, expected, 1e-6);
        let each = table(&findings, "order").column(column);
        assert_eq!(each.len(), sites.len());
        each.into_iter().for_each(|order| assert_near(order, expected, 1e-6));
    }
}

#[test]
fn an_ideal_gas_has_no_structure_even_between_walls() {
    for shape in
        ["box = [4, 5, 3]; boundary = ['periodic', 'wall', 'wall']", "dim = 2; box = [6, 3]; boundary = 'wall'"]
    {
        let measure = "quantities = ['rdf', 'sk'], every = 5, bins = 25, max_distance = 4, max_wavenumber = 30";
        // With hot walls no ball keeps a slow motion for ever.
        let gas = "balls = 300; radius = 1e-5; time = 1000; wall_temperature.all = 1";
        let findings = findings(&format!("{shape}; {gas}; measure = {{{measure}}}"));
        // Of N balls, each has only N - 1 others.
        assert!(misfit(table(&findings, "rdf"), "g", &[299.0 / 300.0; 25]) < 2.0);
        assert!(misfit(table(&findings, "sk"), "s", &[1.0; 25]) < 2.0);
    }
}

#[test]
fn masses_ten_to_one_come_to_one_temperature_and_to_maxwell_speeds() {
    let gas = "balls = 1000; density = 0.2; speed = 1; species = [{mass = 1}, {mass = 10}]";
    let findings =
        findings(&format!("{gas}; warmup = 10; time = 110; measure.quantities = ['species', 'speeds', 'vacf']"));
    for species in &findings.estimates.species_temperature[..2] {
        assert_agrees(*species, 5.5 / 3.0, 0.01);
    }
    for (column, mass) in [("vacf_0", 1.0), ("vacf_1", 10.0)] {
        assert_near(table(&findings, "vacf").column(column)[0], 5.5 / mass, 0.06);
    }
    let speeds = table(&findings, "speeds");
    let (measured, maxwell) = (speeds.column("density"), speeds.column("maxwell"));
    let width = 2.0 * speeds.column("speed")[0];
    assert_near(measured.iter().sum::<f64>() * width, 1.0, 1e-12);
    assert!(measured.iter().zip(maxwell).map(|(a, b)| (a - b).abs() * width).sum::<f64>() < 0.025);
}

#[test]
fn the_range_of_speeds_grows_with_a_gas_that_is_heated() {
    let heated = "balls = 200; time = 20; temperature = 1e-2; thermostat = {temperature = 9, rate = 1}";
    let findings = findings(&format!("{heated}; measure = {{quantities = ['speeds'], every = 1e-3, bins = 41}}"));
    let (speeds, densities) =
        (table(&findings, "speeds").column("speed"), table(&findings, "speeds").column("density"));
    let moment = speeds.iter().zip(densities).map(|(speed, density)| speed * speed * density * 2.0 * speeds[0]);
    assert_near(moment.sum::<f64>() / 3.0, findings.estimates.mean_temperature.unwrap().value, 0.01);
}

#[test]
fn a_thin_gas_under_gravity_is_barometric_and_the_walls_bear_its_weight() {
    let gas = "balls = 500; radius = 0.01; box = [10, 10, 6]; gravity = 0.5; wall_temperature.all = 1";
    let findings = findings(&format!(
        "{gas}; warmup = 300; time = 3300; measure = {{quantities = ['profile'], every = 3, bins = 20}}"
    ));
    let profile = table(&findings, "profile");
    assert!(misfit(profile, "density", &profile.column("barometric")) < 2.0);
    assert!(misfit(profile, "temperature", &[1.0; 20]) < 2.0);
    let walls = findings.estimates.wall_pressure.unwrap();
    assert_near(walls.z_low.unwrap().value - walls.z_high.unwrap().value, 500.0 * 0.5 / 100.0, 1e-3);
}

#[test]
fn free_cooling_follows_haffs_law_and_is_reported_as_drifting() {
    let findings = findings("balls = 2000; density = 0.05; restitution = 0.9; time = 70");
    let blocks = table(&findings, "blocks");
    let (measured, haff) = (blocks.column("temperature"), blocks.column("haff"));
    assert!(measured[measured.len() - 1] < 0.2);
    measured.into_iter().zip(haff).for_each(|(measured, haff)| assert_near(measured, haff, 0.08));
    assert!(findings.warnings[0].contains("temperature is still drifting"), "{:?}", findings.warnings);
}

#[test]
fn a_short_run_and_a_cold_start_are_warned_and_the_remedy_works() {
    for (run, key, value) in
        [("balls = 500; warmup = 3", "time", 4), ("balls = 4000; density = 0.4; start = 'lattice'", "warmup", 0)]
    {
        let (warnings, flag) = (findings(&format!("{run}; {key} = {value}")).warnings, format!("--{key}"));
        let remedy = warnings[0].split_whitespace().skip_while(|&word| word != flag).nth(1).unwrap();
        assert!(remedy.len() <= 4, "{warnings:?}");
        assert_eq!(findings(&format!("{run}; {key} = {remedy}")).warnings, [""; 0]);
    }
}

#[test]
fn settings_that_make_no_sense_are_refused_by_name() {
    let state = Trial::ended("balls = 20; dim = 2; time = 0", |_| {}).engine.state();
    let wrong = ["every = 0", "every = 1e-30", "max_lag = nan", "log_every = -1", "bins = 0", "bins = 99999999999"];
    let more = ["tracers = 0", "axis = 'z'", "max_distance = 0.5", "max_distance = 1e9", "wavevectors = 999999"];
    let others = ["insertions = 0", "insertions = 99999999999", "wavenumber = 0", "cutoff = 2, neighbours = 'sann'"];
    for setting in wrong.into_iter().chain(more).chain(others) {
        let settings = scenario(&format!("measure = {{quantities = ['all'], {setting}}}")).measure;
        let made = crate::keys::check(&settings, Settings::KEYS, "measure", 10.0)
            .and_then(|()| settings.validate(2, 10.0))
            .and_then(|()| Measurements::new(&settings, Plan::default(), &state));
        let key = setting.split(' ').next().unwrap();
        assert!(
            made.map(drop).unwrap_err().to_string().replace('`', "").starts_with(&format!("measure.{key} is")),
            "{setting}"
        );
    }
}
