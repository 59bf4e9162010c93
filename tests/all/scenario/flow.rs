//! Sources and sinks.

use super::stages::assert_one_result;
use super::{assert_says, first, least_gap, refusal, scenario};
use crate::binary::Folder;
use warpball::Run;

const SLOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/meshes/slot.obj");

fn hopper() -> String {
    format!(
        "balls = 30; box = [10, 16]; boundary = 'wall'; gravity = 1; restitution = 0.8; temperature = 0.1
         region.low = [0, 5]; obstacle = [{{ file = {SLOT:?}, scale = 4, translation = [5, 4] }}]
         species = [{{ polydispersity = 0.1 }}, {{ radius = 0.3, mass = 2 }}]
         sink = [{{ high = [10, 2] }}]; source = [{{ low = [0, 14] }}]"
    )
}

#[test]
fn sources_and_sinks_give_one_result_on_every_engine_and_across_restarts() {
    assert_one_result(&format!("{}; time = 6; measure.quantities = ['species', 'profile']", hopper()), &[2.03, 4.0]);
    let filled = "balls = 0; box = 5; species = [{ radius = 0.4 }, { polydispersity = 0.1 }]
        [[stage]]; duration = 2; source = [{ rate = 20, high = [5, 5, 1], velocity = [0, 0, 2] }]
        [[stage]]; duration = 1; sink = [{ high = [1, 5, 5] }, { low = [4, 0, 0] }]";
    assert_one_result(filled, &[0.9, 2.0]);
}

#[test]
fn a_beam_has_the_flow_of_its_source_and_the_count_of_littles_law() {
    let folder = Folder::new();
    let keys = "balls = 0; box = [22, 50]; radius = 0.01; boundary = 'wall'; time = 100; flow.every = 0.1
        [[source]]; high = [0.02, 50]; rate = 30; velocity = [4, 0]; temperature = 0
        [[sink]]; low = [20, 0]; high = [22, 10]
        [[sink]]; low = [20, 10]";
    folder.write("s.toml", keys.replace(';', "\n"));
    let summary = folder.json("run s.toml --log log.csv --log-every 10");
    let near = |estimate: &serde_json::Value, wanted: f64, share: f64| {
        assert!((estimate["value"].as_f64().unwrap() / wanted - 1.0).abs() < share, "{estimate} is not {wanted}");
    };
    near(&summary["flow_rate"], 30.0, 0.002);
    near(&summary["inflow_rate"], 30.0, 0.002);
    // Each ball flies for 20 / 4, with a kinetic energy of 8 in two dimensions.
    near(&summary["mean_balls"], 150.0, 1e-9);
    near(&summary["mean_temperature"], 8.0, 1e-9);
    near(&summary["pressure"], 150.0 * 8.0 / 1100.0, 1e-9);
    let narrow = &summary["sink_flow_rate"][0];
    near(narrow, 6.0, 3.0 * narrow["error"].as_f64().unwrap() / 6.0);
    // A binomial count.
    let error = (30.0 * 0.2 * 0.8 / (100.0 - summary["warmup"].as_f64().unwrap())).sqrt();
    assert!((0.6..1.5).contains(&(narrow["error"].as_f64().unwrap() / error)), "{narrow}");
    assert!((5.0..25.0).contains(&summary["warmup"].as_f64().unwrap()), "{summary}");
    assert_eq!(summary["flow"], serde_json::json!({ "added": 3000, "removed": 2850, "blocked": 0, "waiting": 0 }));
    let log = folder.text("log.csv");
    assert!(
        log.lines().next().unwrap().ends_with(",balls,added,removed") && log.ends_with(",150,2997,2847\n"),
        "{log}"
    );
}

#[test]
fn a_hopper_gets_back_the_very_balls_that_it_loses_with_no_overlap() {
    let scenario = scenario(&format!("{}; time = 40", hopper()));
    let sizes = |frame: &warpball::formats::Frame| {
        let pairs = frame.radii.iter().flatten().zip(frame.masses.iter().flatten());
        pairs.map(|(radius, mass)| (radius.to_bits(), mass.to_bits())).collect::<Vec<_>>()
    };
    let (known, mut run) = (sizes(&first(&scenario).0), Run::start(&scenario).unwrap());
    for step in 1..=200 {
        // Just after each stop.
        run.advance_to(f64::from(step) * 0.2 + 1e-9).unwrap();
        assert!(least_gap(&run.frame()) > -1e-9 && sizes(&run.frame()).iter().all(|size| known.contains(size)));
    }
    let summary = run.finish().unwrap();
    let flow = summary.flow.unwrap();
    assert!(flow.removed > 60 && flow.added + flow.waiting == flow.removed, "{summary}");
    assert_eq!(summary.balls as u64 + flow.waiting, 30);
    assert!(summary.warmup < 21.0 && summary.estimates.flow_rate.unwrap().error.is_some(), "{summary}");
}

#[test]
fn a_stage_can_close_the_sinks_of_the_scenario() {
    let keys = format!("{}; [[stage]]; duration = 5; [[stage]]; duration = 5; sink = []", hopper());
    let summary = Run::start(&scenario(&keys)).unwrap().finish().unwrap();
    let rates: Vec<_> = summary.stages.iter().map(|stage| stage.estimates.flow_rate.unwrap().value).collect();
    assert!(rates[0] > 0.0 && rates[1] == 0.0 && summary.balls == 30, "{summary}");
}

#[test]
fn a_full_source_counts_what_it_had_no_room_for_and_draws_the_mixture() {
    let keys = "balls = 0; box = [30, 30]; temperature = 0; time = 0.01; flow.every = 0.005
        species = [{ radius = 0.5 }, { radius = 0.25, share = 3, mass_density = 2 }]
        source = [{ rate = 1e12 }]";
    let mut run = Run::start(&scenario(keys)).unwrap();
    run.advance_to(1.0).unwrap();
    let (frame, flow) = (run.frame(), run.finish().unwrap().flow.unwrap());
    assert!(least_gap(&frame) > 0.0 && flow.added > 500 && flow.added + flow.blocked == 10_000_000_000, "{flow:?}");
    let small =
        frame.masses.iter().flatten().filter(|&&mass| (mass - std::f64::consts::PI / 8.0).abs() < 1e-12).count();
    assert!((small as f64 / flow.added as f64 - 0.75).abs() < 0.05);
}

#[test]
fn a_source_or_a_sink_that_cannot_work_is_refused_by_its_key() {
    for (keys, words) in [
        ("source = [{}]", "no [[sink]]"),
        ("source = [{ radius = 1 }]; sink = [{}]", "as they are"),
        ("source = [{}, {}]; sink = [{}]", "source.1.rate"),
        ("source = [{ rate = -1 }]", "source.0.rate"),
        ("source = [{ rate = 1 }]; sink = [{ high = [9, 2] }]", "overlaps `sink.0`"),
        ("source = [{ rate = 1, low = [1, 1, 1] }]", "2 dimensions"),
        ("source = [{ rate = 1, velocity = 1 }]", "source.0.velocity"),
        ("source = [{ rate = 1, low = [11, 0] }]", "no part of the box"),
        ("source = [{ rate = 1, high = [10, 0.4] }]", "clear of walls"),
        ("source = [{ rate = 1, radius = 6 }]", "do not suit the box"),
        ("source = [{ rate = 1, species = 'Q' }]", "`Q`"),
        ("source = [{ rate = 1e20, radius = 0 }]", "fills the memory"),
        ("source = [{ rate = 1, mass = 2 }]; collision = 'swap'", "equal masses"),
        ("source = [{ rate = 1 }]; density = 0.1", "source.0.radius"),
        ("sink = [{ high = [10, 0.4] }]", "no centre can reach"),
        ("sink = [{}]; flow.every = 1e-12", "flow.every"),
    ] {
        assert_says(&refusal(&scenario(&format!("balls = 5; box = [10, 10]; boundary = 'wall'; {keys}"))), &[words]);
    }
}
