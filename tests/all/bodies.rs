//! Rigid bodies, through the command.

use crate::binary::Folder;
use serde_json::Value;

const CAGE: &str = include_str!("../../examples/cage.toml");
const CUBES: &str = include_str!("../../examples/cubes.toml");
const WEDGE: &str = "v 0 0 0\nv 3 0 0\nv 0 2 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n";

fn folder_with(scenario: &str) -> Folder {
    let folder = Folder::new();
    folder.write("s.toml", scenario);
    folder.write("wedge.obj", WEDGE);
    folder
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

/// The rows of a CSV file, each of which gives a column by name.
fn table(text: &str) -> Vec<impl Fn(&str) -> f64> {
    let (header, rows) = text.split_once('\n').unwrap();
    let row = |line: &str| {
        assert_eq!(line.split(',').count(), header.split(',').count(), "{line}");
        let fields: Vec<_> = header.split(',').zip(line.split(',').map(|field| field.parse().ok())).collect();
        move |name: &str| fields.iter().find(|field| field.0 == name).unwrap().1.unwrap()
    };
    rows.lines().map(row).collect()
}

#[test]
fn cubes_that_start_without_spin_share_their_energy_among_six_degrees_of_freedom() {
    let summary = folder_with(CUBES).json("run s.toml --time 50");
    assert!(number(&summary["collisions"]) > 15_000.0 && number(&summary["energy_drift"]).abs() < 1e-12);
    assert!(number(&summary["min_distance"]) > 0.0 && (number(&summary["packing_fraction"]) - 0.2).abs() < 1e-12);
    for key in ["translational_temperature", "rotational_temperature"] {
        assert!((0..3).all(|axis| (number(&summary[key][axis]["value"]) - 0.5).abs() < 0.03), "{}", summary[key]);
    }
}

#[test]
fn a_thin_gas_presses_on_the_walls_as_an_ideal_one() {
    let summary =
        folder_with("box = 20\ntime = 2000\n[[body]]\nshape = 'triangle'\nsize = 0.02\ncount = 20").json("run s.toml");
    assert!((number(&summary["compressibility"]["value"]) - 1.0).abs() < 0.02, "{summary}");
}

#[test]
fn every_engine_writes_the_same_files_and_a_summary_runs_again() {
    let decision = "[[decision]]\ntime = 1\naction = 'add'\nspecies = 'mesh'\ncount = 3\n";
    let folder = folder_with(&format!("{CAGE}[[body]]\nmesh = 'wedge.obj'\nsize = 1.5\ncount = 5\n{decision}"));
    let run = |engine: &str| {
        let files = "-o end.csv --trajectory t.xyz --every 1 --events e.csv --force";
        let summary = folder.json(&format!("run s.toml --time 3 --sample-every 0.25 {files} {engine}"));
        folder.write("summary.json", summary.to_string());
        let keys = ["digest", "bodies", "collisions", "wall_hits", "pressure", "rotational_temperature"];
        (keys.map(|key| summary[key].clone()), ["end.csv", "t.xyz", "e.csv"].map(|name| folder.text(name)))
    };
    let truth = run("--engine oracle");
    for engine in ["--engine serial", "--broad-phase sweep", "--threads 3 --sectors 12 --report r.html --trace t.json"]
    {
        assert!(run(engine) == truth, "{engine}");
    }
    let [digest, bodies, collisions, wall_hits, ..] = &truth.0;
    assert_eq!((bodies, folder.text("t.xyz").matches("Lattice=").count()), (&Value::from(108), 4));
    assert_eq!(table(&folder.text("e.csv")).len() as f64, number(collisions) + number(wall_hits));
    assert!(folder.text("r.html").contains("12 sectors on 3 threads") && folder.text("t.json").contains("traceEvents"));
    assert_eq!(&folder.json("run summary.json")["digest"], digest);
    let verdict = folder.json("verify s.toml --time 3");
    assert_eq!((&verdict["digest"], &verdict["warp"]["sectors"]), (digest, &Value::from(8)));
}

#[test]
fn a_mesh_keeps_its_files_axes_and_the_motion_that_it_is_given() {
    let body =
        "mesh = 'wedge.obj'\nposition = [5, 6, 7]\norientation = [0, 0, 3, 4]\nvelocity = [1, 0, 0]\nspin = [0, 2, 1]";
    let folder = folder_with(&format!("box = 20\n[[body]]\n{body}"));
    folder.run("run s.toml --time 0 -o end.csv").ends(0, &[]);
    let text = folder.text("end.csv");
    let wanted = [("x", 5.0), ("z", 7.0), ("qx", 0.0), ("qz", 0.6), ("qw", 0.8), ("vx", 1.0), ("wy", 2.0), ("wz", 1.0)];
    assert!(wanted.iter().all(|(name, value)| (table(&text)[0](name) - value).abs() < 1e-12), "{text}");
    // Unturned, its tip is 2.25 from its centre of mass along x.
    folder
        .run("run s.toml --set body.0.orientation=[0,0,0,1] --set body.0.spin=[0,0,0] --time 13 --events e.csv")
        .ends(0, &[]);
    assert!((table(&folder.text("e.csv"))[0]("time") - 12.75).abs() < 3e-5);
}

#[test]
fn a_resumed_run_gives_the_bytes_of_an_unbroken_one() {
    let folder =
        folder_with(&format!("{CAGE}[[decision]]\ntime = 3\naction = 'remove'\nposition = [6, 6, 6]\nwithin = 3"));
    let whole = folder.json("run s.toml --time 4 --trajectory a.csv --every 0.5 --events ae.csv");
    let line = "run s.toml --trajectory b.csv --every 0.5 --events be.csv --checkpoint c.ckpt --continue";
    folder.run(&format!("{line} --time 4 --wall-limit 0s")).ends(75, &["warpball resume c.ckpt"]);
    folder.json(&format!("{line} --time 1.3 --sectors 4"));
    folder.write("be.csv", folder.text("be.csv") + "half a row");
    let resumed = folder.json("resume c.ckpt --time 4 --broad-phase sweep");
    for key in ["digest", "bodies", "collisions", "pressure", "energy_drift"] {
        assert_eq!(whole[key], resumed[key], "{key}");
    }
    assert!(number(&whole["bodies"]) < 100.0);
    assert!(folder.bytes("a.csv") == folder.bytes("b.csv") && folder.bytes("ae.csv") == folder.bytes("be.csv"));
    folder.run(&format!("{line} --seed 2")).ends(2, &["another run", "`seed`"]);
    folder.write("cut.ckpt", &folder.bytes("c.ckpt")[..5000]);
    folder.run("resume cut.ckpt").ends(2, &["truncated"]);
}

#[test]
fn a_checkpoint_knows_a_mesh_by_its_content_and_no_record_replaces_it() {
    let folder = folder_with("time = 0.1\n[[body]]\nmesh = 'wedge.obj'\ncount = 3");
    let line = "--checkpoint c.ckpt --continue";
    folder.json(&format!("run s.toml {line}"));
    folder.json(&format!("run {} {line} --time 0.2", folder.path("s.toml").display()));
    folder.run("view s.toml --no-open --record wedge.obj --force").ends(2, &["wedge.obj", "input"]);
    folder.write("wedge.obj", WEDGE.replace("v 3", "v 4"));
    folder.run(&format!("run s.toml {line}")).ends(2, &["mesh of a body has changed"]);
    folder.run(&format!("run s.toml {line} --force")).ends(0, &["Starting again"]);
}

#[test]
fn an_added_body_has_the_place_and_motion_of_its_table() {
    let shot = "[[body]]\nname = 'shot'\ncount = 0\nposition = [5, 5, 5]\nvelocity = [2, 0, 0]\nspin = [0, 0, 3]";
    let decision = "[[decision]]\ntime = 1\naction = 'add'\nspecies = 'shot'";
    let folder = folder_with(&format!("box = 99\ntime = 2\n[[body]]\n{shot}\n{decision}"));
    folder.json("run s.toml -o end.csv");
    let text = folder.text("end.csv");
    assert!([("x", 7.0), ("wz", 3.0)].iter().all(|(name, value)| (table(&text)[1](name) - value).abs() < 1e-12));
    folder.run("run s.toml --set body.0.name=shot").ends(2, &["several [[body]] tables"]);
}

#[test]
fn a_start_too_dense_for_chance_is_a_lattice() {
    let folder = folder_with("density = 0.55\ntime = 0.3\n[[body]]\ncount = 64");
    let outcome = folder.run("run s.toml --json");
    assert!(number(&outcome.ends(0, &["on a lattice"]).json()["min_distance"]) > 0.0);
    folder.run("run s.toml --start random").ends(2, &["--start lattice"]);
}

#[test]
fn what_bodies_cannot_do_is_refused_by_name_and_writes_nothing() {
    let folder = folder_with(CAGE);
    folder.write("flat.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\nf 1 2 3\nf 2 4 3\n");
    let refusals = [
        ("--gravity 1", "--gravity does"),
        ("--restitution 0.9", "--restitution does"),
        ("--thermostat andersen", "--thermostat does"),
        ("--obstacle wedge.obj", "obstacle"),
        ("--measure rdf", "--measure does"),
        ("--log l.csv", "--log does"),
        ("--balls 10", "body.0.count"),
        ("--dim 2", "--dim"),
        ("--boundary periodic", "--boundary"),
        ("--engine stepped", "--engine stepped"),
        ("--engine serial --sectors 4", "--sectors"),
        ("--engine warp --broad-phase sweep", "--broad-phase sweep"),
        ("--trajectory t.dump", "t.dump"),
        ("-o s.toml --output-format csv --force", "that is the input"),
        ("--box 3", "no room"),
        ("--time 1e12", "--time"),
        ("--set tolerance=1e-12", "tolerance"),
        ("--set body.0.size=-1", "body.0.size"),
        ("--set body.0.count=1e12", "body.0.count"),
        ("--set body.0.shape=cub", "`cube`"),
        ("--set body.4.mesh=flat.obj", "is flat"),
        ("--set body.4.position=[0.1,5,5]", "walls"),
    ];
    for (flags, words) in refusals {
        folder.run(&format!("run s.toml --events e.csv {flags}")).ends(2, &[words]);
    }
    folder.run("run --broad-phase sweep").ends(2, &["no [[body]]"]);
    assert_eq!(folder.names(), ["flat.obj", "s.toml", "wedge.obj"]);
}

/// Written by `warpball run examples/cage.toml --box 6 --time 1 --checkpoint FILE` with two of each body and two wedges.
/// It is never written again: a change that breaks it breaks users' checkpoints.
#[test]
fn the_sample_of_format_1_resumes_to_its_pinned_digest() {
    let folder = Folder::new();
    folder.write("c", include_bytes!("../samples/cage-1.ckpt"));
    assert_eq!(folder.json("resume c --time 6")["digest"], "818e847a47877e9b");
    folder.run("convert c x.csv").ends(2, &["is a checkpoint"]);
}
