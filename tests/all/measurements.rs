//! What `--measure` puts in the summary, the report and the log.

use crate::binary::{Folder, physics_of};

/// Each name, and the title of its plot.
const NAMES: [(&str, &str); 15] = [
    ("tensor", "Pressure tensor"),
    ("species", "Temperature of each species"),
    ("speeds", "Speed distribution"),
    ("rdf", "Radial distribution"),
    ("sk", "Structure factor"),
    ("order", "Local bond order"),
    ("msd", "Mean squared displacement"),
    ("vacf", "Velocity autocorrelation"),
    ("profile", "Velocity profile"),
    ("viscosity", "Shear viscosity"),
    ("conductivity", "Thermal conductivity"),
    ("chemical_potential", "Excess chemical potential"),
    ("heat_flux", "Heat flux"),
    ("scattering", "Self-intermediate scattering"),
    ("crystalline_fraction", "Crystalline fraction"),
];

#[test]
fn every_name_gives_its_key_its_table_and_its_plot() {
    let help = Folder::new().run("run -h").stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(help.contains(&format!("all, {}]", NAMES.map(|(name, _)| name).join(", "))), "{help}");
    for (name, title) in NAMES {
        let (folder, walls) = (Folder::new(), if name == "heat_flux" { "--wall-temperature 1" } else { "" });
        let summary = folder.json(&format!(
            "run --balls 32 --density 0.2 --time 8 {walls} --measure {name} --tables t --report r.html"
        ));
        assert!(summary[name].to_string().contains(|c: char| c.is_ascii_digit()), "{name}: {summary}");
        assert!(folder.text(&format!("t/{name}.csv")).lines().count() > 1, "{name}");
        assert!(folder.text("r.html").contains(&format!("aria-label=\"{title}\"")), "{name}");
    }
}

#[test]
fn the_key_of_an_estimate_is_a_name_too_and_a_curve_is_its_table() {
    let folder = Folder::new();
    let summary = folder
        .json("run --balls 32 --time 30 --measure diffusion,bond_order,pressure_tensor,relaxation_time --tables t");
    assert!(
        ["diffusion", "bond_order", "relaxation_time"].iter().all(|key| summary[key]["value"].is_f64()),
        "{summary}"
    );
    assert_eq!((&summary["order"], &summary["tensor"]), (&summary["bond_order"], &summary["pressure_tensor"]));
    let cell = |line: &str| line.split(',').nth(1).unwrap().parse().unwrap();
    assert_eq!(
        summary["msd"]["msd"],
        serde_json::json!(folder.text("t/msd.csv").lines().skip(1).map(cell).collect::<Vec<f64>>())
    );
}

/// A rescaling changes the velocities at stops, where no tally sees it.
#[test]
fn a_rescaling_thermostat_leaves_the_logged_stress_whole_through_a_restart() {
    let run = "run --balls 64 --temperature 1 --thermostat rescale --thermostat-temperature 4 --thermostat-every 0.3 \
               --measure viscosity,conductivity --log l.csv --log-every 0.25 --warmup 1";
    let (whole, broken) = (Folder::new(), Folder::new());
    let summary = whole.json(&format!("{run} --time 5 --engine serial"));
    broken.json(&format!("{run} --time 2.1 --checkpoint c --set engine.hostile=1 --sectors 2"));
    assert_eq!(physics_of(&broken.json("resume c --time 5 --threads 2 --sectors 4")), physics_of(&summary));
    assert_eq!(broken.text("l.csv"), whole.text("l.csv"));
    for line in whole.text("l.csv").lines().skip(3) {
        let row: Vec<f64> = line.split(',').map(|cell| cell.parse().unwrap()).collect();
        assert!(((row[7] + row[8] + row[9]) / (3.0 * row[1]) - 1.0).abs() < 1e-9, "{line}");
    }
}

/// The sample measures `all`, and so the tensor, which its log did not have.
#[cfg(unix)]
#[test]
fn a_log_that_version_0_1_0_began_keeps_its_columns() {
    let folder = Folder::new();
    folder.write("c", include_bytes!("../samples/format-1.ckpt"));
    folder.json("resume c --time 6 --log l.csv");
    let summary = folder.json("resume c --time 12");
    let log = folder.text("l.csv");
    assert!(log.lines().count() > 4 && log.lines().all(|line| line.split(',').count() == 7), "{log}");
    let temperatures = summary["profile"]["temperature"].as_array().unwrap();
    assert!(temperatures.iter().all(|kt| (0.5..1.5).contains(&kt.as_f64().unwrap())), "{temperatures:?}");
}
