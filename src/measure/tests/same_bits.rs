//! How a run is carried out changes no result.

use super::{Trial, scenario};
use crate::balls::{EngineKind, EngineOptions, Split};
use crate::measure::Measurements;
use crate::physics::{Random, Stream};

/// Each with the tables that have no meaning in it.
const SCENARIOS: [(&str, &str); 3] = [
    (
        "balls = 200; density = 0.2; time = 16; warmup = 1.3; species = [{radius = 0.5}, {radius = 0.35, mass = 3}]",
        "conductivity heat_flux",
    ),
    (
        "balls = 200; dim = 2; density = 0.3; time = 40; gravity = 0.1; restitution = 0.95; wall_temperature.y_low = 2",
        "viscosity conductivity chemical_potential",
    ),
    ("balls = 120; dim = 2; density = 0.4; time = 10", "heat_flux"),
];
const EVERYTHING: &str = "; output.log = 'log.csv'; measure = {quantities = ['all'], bins = 12, every = 0.2}";

fn everything_written(trial: &Trial) -> String {
    let findings = trial.findings();
    let mut text = serde_json::to_vec(&(&findings.estimates, &findings.warnings, &trial.log)).unwrap();
    findings.tables.iter().for_each(|table| table.write_csv(&mut text).unwrap());
    String::from_utf8(text).unwrap()
}

#[test]
fn every_result_has_the_same_bits_on_any_engine_and_through_any_restarts() {
    for (text, absent) in SCENARIOS {
        let scenario = scenario(&format!("{text}{EVERYTHING}"));
        let mut whole = Trial::new(&scenario, EngineOptions { kind: EngineKind::Oracle, ..Default::default() }, |_| {});
        whole.run_to(scenario.time());
        let tables = whole.findings().tables;
        let mut names: Vec<_> = tables.iter().map(|table| table.name).chain(absent.split(' ')).collect();
        let mut expected = scenario.measure.table_names();
        names.sort_unstable();
        expected.sort_unstable();
        assert_eq!(names, expected);
        assert!(tables.iter().all(|table| !table.is_empty()) && whole.log.lines().count() > 4);

        for (threads, sectors) in [(1, 1), (2, 2), (3, 4)] {
            let options =
                EngineOptions { threads: Some(threads), sectors: Some(Split::Count(sectors)), ..Default::default() };
            let mut broken = Trial::new(&scenario, options, |_| {});
            let mut random = Random::new(threads as u64, Stream::Size, 0, 0);
            while broken.engine.time() < scenario.time() {
                broken.run_to((broken.engine.time() + 3.0 * random.uniform()).min(scenario.time()));
                let stored = serde_json::to_string(&broken.measurements).unwrap();
                broken.measurements = serde_json::from_str::<Measurements>(&stored).unwrap();
            }
            assert!(everything_written(&broken) == everything_written(&whole), "{text} on {threads} threads");
        }
    }
}

#[test]
fn sums_over_many_balls_do_not_depend_on_the_number_of_analysing_threads() {
    let trial = Trial::ended("balls = 3000; time = 0.1; measure.quantities = ['all']", |_| {});
    let (state, measurements) = (trial.engine.state(), &trial.measurements);
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| format!("{:?}", measurements.findings(&state)))
    });
    assert!(one == three);
}

#[test]
fn samples_and_the_log_change_no_bit_of_the_pressure() {
    let plain = Trial::ended("balls = 100; time = 40", |_| {});
    let busy = Trial::ended("balls = 100; time = 40; output.log = 'a'; measure.quantities = ['rdf', 'msd']", |_| {});
    assert_eq!(plain.findings().estimates.pressure.unwrap(), busy.findings().estimates.pressure.unwrap());
}

#[test]
fn a_plain_run_never_copies_the_balls_and_stops_ever_more_rarely() {
    let trial = Trial::ended("balls = 100; time = 100; warmup = 1", |_| {});
    assert_eq!(trial.copies, 0);
    assert!(trial.stops < 200, "{}", trial.stops);
    assert!(Trial::ended("balls = 1; box = 5; time = 1e40", |_| {}).stops < 5000);
    let resting = "balls = 20; temperature = 0; time = 1e9; output.log = 'a'; measure.quantities = ['all']";
    assert!(Trial::ended(resting, |_| {}).stops < 10_000);
}
