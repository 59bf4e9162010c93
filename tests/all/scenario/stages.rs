//! Stages.

use super::{assert_says, least_gap, on_every_engine, packing, refusal, scenario};
use crate::binary::{Folder, physics_of};
use warpball::Run;

/// Holds a scenario to one summary on every engine, under the hostile scheduler, from its own summary, and when it is
/// stopped and resumed at each of `stops`. Its log and its trajectory must not notice the stops either.
#[track_caller]
pub fn assert_one_result(keys: &str, stops: &[f64]) {
    let folder = Folder::new();
    folder.write("s.toml", keys.replace(';', "\n"));
    let files = |name: &str| format!("--trajectory {name}.xyz --every 0.3 --log {name}.csv --log-every 0.25");
    let whole = folder.json(&format!("run s.toml --engine serial {}", files("whole")));
    folder.write("summary.json", whole.to_string());
    let others =
        ["s.toml --engine oracle", "s.toml --threads 2 --sectors 4", "s.toml --sectors 8 --set engine.hostile=1"];
    for other in others.into_iter().chain(["summary.json"]) {
        assert_eq!(physics_of(&folder.json(&format!("run {other}"))), physics_of(&whole), "{other}");
    }
    assert_eq!(folder.json("verify s.toml")["digest"], whole["digest"]);
    folder.json(&format!("run s.toml --time {} --checkpoint c.ckpt {}", stops[0], files("parts")));
    stops[1..].iter().for_each(|stop| _ = folder.json(&format!("resume c.ckpt --time {stop}")));
    let resumed = folder.json(&format!("run s.toml --checkpoint c.ckpt --continue {}", files("parts")));
    assert_eq!(physics_of(&resumed), physics_of(&whole));
    for end in ["xyz", "csv"] {
        assert_eq!(folder.text(&format!("parts.{end}")), folder.text(&format!("whole.{end}")));
    }
}

#[test]
fn stages_give_one_result_on_every_engine_and_across_restarts() {
    for system in ["dim = 2; boundary = 'wall'", "dim = 3"] {
        let keys = format!(
            "balls = 40; density = 0.2; {system}; measure.quantities = ['rdf', 'msd']
             [[stage]]; duration = 1; density = 0.35
             [[stage]]; duration = 0.5; temperature = 2; thermostat.kind = 'andersen'; warmup = 0.2
             [[stage]]; duration = 0.5; density = 0.25; thermostat.every = 0.1; restitution = 0.9
             [[stage]]; duration = 0.5; gravity = 1; restitution = 0.8
             [[decision]]; time = 0.6; action = 'remove'; ball = 3"
        );
        assert_one_result(&keys, &[0.45, 1.0, 1.1, 1.77]);
    }
}

#[test]
fn each_stage_has_the_means_of_its_own_density_and_temperature() {
    let keys = "balls = 256; density = 0.1
        [[stage]]; name = 'thin'; duration = 10
        [[stage]]; name = 'compress'; duration = 3; density = 0.3
        [[stage]]; name = 'hot'; duration = 4; temperature = 4; warmup = 0.5";
    let summary = Run::start(&scenario(keys)).unwrap().finish().unwrap();
    let [thin, compress, hot] = &summary.stages[..] else { panic!("{summary}") };
    assert_eq!((summary.time, compress.start, compress.end, hot.warmup), (17.0, 10.0, 13.0, 13.5));
    assert_eq!(thin.collisions + compress.collisions + hot.collisions, summary.collisions);
    assert_eq!(hot.estimates, summary.estimates);
    assert!((compress.packing_fraction - 0.3).abs() < 1e-12 && (compress.temperature.unwrap() - 1.0).abs() < 1e-12);
    // Carnahan and Starling.
    for (stage, z, temperature) in [(thin, 1.5213, 1.0), (hot, 3.9738, 4.0)] {
        assert!((stage.estimates.compressibility.unwrap().value / z - 1.0).abs() < 0.02, "{summary}");
        assert!((stage.estimates.mean_temperature.unwrap().value - temperature).abs() < 1e-9, "{summary}");
    }
    assert_says(&summary.to_string(), &["stage compress", "time 10 to 13"]);
}

#[test]
fn a_box_shrinks_and_swells_at_an_even_rate_round_balls_that_keep_their_radii_and_never_overlap() {
    for (system, dense) in [("dim = 2; boundary = 'wall'", 0.7_f64), ("dim = 3", 0.55)] {
        let keys = format!(
            "balls = 50; density = 0.1; {system}; [[species]]; polydispersity = 0.1
             [[stage]]; duration = 6; density = {dense}; [[stage]]; duration = 1; density = 0.2"
        );
        let mut run = Run::start(&scenario(&keys)).unwrap();
        let radii = run.frame().radii;
        for step in 1..=70 {
            run.advance_to(f64::from(step) / 10.0).unwrap();
            let (frame, even) = (run.frame(), 0.1 * (dense / 0.1).powf(run.time() / 6.0));
            assert!(frame.radii == radii && least_gap(&frame) > -1e-12, "{system} at {}", run.time());
            assert!(step > 60 || (packing(&frame) / even - 1.0).abs() < 0.12, "{system} at {}", run.time());
        }
        assert!((packing(&run.frame()) - 0.2).abs() < 1e-12);
    }
}

#[test]
fn a_stage_changes_the_scenarios_laws_and_not_those_of_the_stage_before() {
    let keys = "balls = 30; density = 0.2; time = 4
        [[stage]]; duration = 1; thermostat = { rate = 5, temperature = 3 }; gravity = 2
        [[stage]]; duration = 1";
    let (_, summary) = on_every_engine(&scenario(keys));
    let (_, first) = on_every_engine(&scenario(&keys.replace("time = 4", "time = 1")));
    assert_eq!((first.stages.len(), summary.stages[1].end), (1, 4.0));
    assert!(first.thermostat_hits > 100 && first.thermostat_hits == summary.thermostat_hits);
    assert!((summary.temperature.unwrap() / summary.estimates.mean_temperature.unwrap().value - 1.0).abs() < 1e-9);

    let mut changed = scenario(&format!(
        "thermostat = {{ rate = 1, temperature = 3 }}; {}",
        keys.replace("rate = 5, temperature = 3", "every = 0.5")
    ));
    changed.set("stage.1.restitution", "0.9").unwrap();
    let stages = Run::start(&changed).unwrap().finish().unwrap().stages;
    assert!((stages[0].temperature.unwrap() - 3.0).abs() < 1e-9);
    assert!(stages[0].laws.contact_duration.is_none() && stages[1].laws.contact_duration.is_some());
}

#[test]
fn a_compression_past_jamming_ends_with_the_packing_that_was_reached() {
    let keys = "balls = 30; [[species]]; polydispersity = 0.1; [[stage]]; duration = 3; density = 0.8";
    let error = Run::start(&scenario(keys)).unwrap().finish().unwrap_err().to_string();
    assert_says(&error, &["jam at packing fraction 0.", "0.8", "duration"]);
}

#[test]
fn a_stage_that_cannot_be_is_refused_before_the_first_runs() {
    for (top, keys, words) in [
        ("", "gravity = 1", "`duration`"),
        ("", "duration = 1e-9", "`duration`"),
        ("", "duration = 1; name = '0'", "same name"),
        ("", "duration = 1; warmup = 2", "outlasts"),
        ("", "duration = 1; restitution = 2", "`restitution` is 2"),
        ("", "duration = 1; density = 0.75", "no closer than 0.7405"),
        ("", "duration = 1; density = 1.5", "impossible"),
        ("", "duration = 1; density = 1e-35", "rounding would lose"),
        ("", "duration = 0.01; density = 0.5", "faster than the balls fly"),
        ("", "duration = 1; density = 0.4; pressure = 2", "both decide"),
        ("", "duration = 1; density = 0.4; gravity = 1", "`gravity`"),
        ("", "duration = 1; density = 0.4; restitution = 0.5", "`thermostat`"),
        ("", "duration = 1; density = 0.4; temperature = 0", "at rest"),
        ("aspect = [1, 4, 4]; density = 0.1; boundary = 'wall'", "duration = 9; density = 0.7", "crush a ball"),
        ("boundary = 'periodic'", "duration = 1; gravity = 1", "fall for ever"),
        ("engine.cells = 8", "duration = 1; density = 0.4", "fixed box"),
        (
            "measure = { quantities = ['rdf'], max_distance = 3.1 }",
            "duration = 9; density = 0.45; [[stage]]; duration = 1",
            "max_distance",
        ),
    ] {
        let text = format!("balls = 10; {top}; [[stage]]; duration = 1e6; [[stage]]; {keys}");
        assert_says(&refusal(&scenario(&text)), &["stage ", words]);
    }
    for (keys, words) in [
        ("time = 1", "its `duration`"),
        ("balls = 5", "cannot change `balls`"),
        ("gravty = 1", "did you mean `gravity`"),
        ("thermostat.rat = 1", "did you mean `rate`"),
        ("gravity = 'down'", "a number"),
    ] {
        let error = warpball::Scenario::from_toml(&format!("[[stage]]\n{keys}")).unwrap_err();
        assert_says(&error.to_string(), &["line 2", words]);
    }
}
