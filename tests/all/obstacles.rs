//! Meshes in a run, as a user gives them.

use crate::binary::{Folder, physics_of};
use serde_json::Value;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");

/// From 0 to 1. `cup.obj` lacks the top, and `square.obj` has only the bottom.
const CUBE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1\n\
                    f 4 3 2 1\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\nf 5 6 7 8\n";

fn folder() -> Folder {
    let (folder, lines) = (Folder::new(), CUBE.lines().collect::<Vec<_>>());
    folder.write("cube.obj", CUBE);
    folder.write("cup.obj", lines[..13].join("\n"));
    folder.write("square.obj", [&lines[..4], &lines[8..9]].concat().join("\n"));
    folder
}

fn number(value: &Value) -> f64 {
    value.get("value").unwrap_or(value).as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

/// The positions in a CSV state file.
fn positions(text: &str) -> Vec<Vec<f64>> {
    let mut rows = text.lines().filter(|line| !line.starts_with('#')).map(|line| line.split(',').collect::<Vec<_>>());
    let header = rows.next().unwrap();
    let columns: Vec<_> =
        ["x", "y", "z"].iter().filter_map(|axis| header.iter().position(|name| name == axis)).collect();
    rows.map(|row| columns.iter().map(|&column| row[column].parse().unwrap()).collect()).collect()
}

#[test]
fn a_box_of_triangles_bears_the_pressure_of_plain_walls() {
    let folder = folder();
    for (dim, balls, faces) in [(3, 200, 6), (2, 40, 4)] {
        let common = format!("run --dim {dim} --balls {balls} --warmup 5 --time {} --threads 1", 40_000 / balls);
        let plain = folder.json(&format!("{common} --box 9 --boundary wall"));
        // Askew, so that no face is upright, and with the periodic faces out of reach.
        folder.write("s.toml", "box = 20\n[[obstacle]]\nfile = 'cube.obj'\ninside = true\nscale = 9");
        let rotation = if dim == 3 { "20,30,40" } else { "40" };
        let meshed = folder.json(&format!("{common} s.toml --set obstacle.0.rotation={rotation}"));
        assert!((number(&meshed["free_volume"]) / 9f64.powi(dim) - 1.0).abs() < 1e-12);
        let walls = plain["wall_pressure"].as_object().unwrap().values().filter(|wall| !wall.is_null());
        let on_walls = walls.map(number).sum::<f64>() / f64::from(faces);
        let on_mesh = &meshed["obstacle_pressure"][0];
        // Two runs differ by the root of two times the error of one.
        let allowed = 4.0 * 2f64.sqrt() * number(&on_mesh["error"]);
        assert!((number(on_mesh) - on_walls).abs() < allowed && allowed < 0.05 * on_walls, "{on_mesh} {on_walls}");
        assert!(number(&meshed["energy_drift"]).abs() < 1e-12);
    }
}

#[test]
fn every_exact_engine_gives_one_summary_and_one_event_log() {
    let folder = folder();
    for setting in ["--gravity 1 --restitution 0.8 --obstacle cup.obj", "--dim 2 --obstacle square.obj"] {
        let common = format!("run --balls 150 --density 0.15 --time 3 {setting} --events e.csv --force");
        let (serial, events) = (folder.json(&format!("{common} --engine serial")), folder.text("e.csv"));
        assert!(number(&serial["obstacle_hits"]) > 10.0);
        let hits = events.lines().filter(|row| row.contains(",obstacle,") && row.split(',').nth(3) == Some("0"));
        assert_eq!(hits.count() as f64, number(&serial["obstacle_hits"]));
        for engine in ["--engine oracle", "--threads 2 --sectors 4", "--cells 27", "--cells adaptive", "--cells shells"]
        {
            assert_eq!(physics_of(&folder.json(&format!("{common} {engine}"))), physics_of(&serial), "{engine}");
            assert!(folder.text("e.csv") == events, "{engine}");
        }
    }
}

#[test]
fn a_checkpoint_resumes_without_its_mesh_and_notices_another() {
    let (folder, common) = (folder(), "run --balls 200 --gravity 1 --restitution 0.9 --obstacle cube.obj");
    let unbroken = folder.json(&format!("{common} --time 2"));
    folder.json(&format!("{common} --time 0.7 --checkpoint c"));
    folder.write("cube.obj", folder.text("cup.obj"));
    folder.run(&format!("{common} --time 2 --checkpoint c --continue")).ends(2, &["mesh of obstacle 0 has changed"]);
    std::fs::remove_file(folder.path("cube.obj")).unwrap();
    assert_eq!(physics_of(&folder.json("resume c --time 2")), physics_of(&unbroken));
}

#[test]
fn every_start_keeps_out_of_the_solid_even_across_a_periodic_face() {
    let folder = folder();
    folder.write("s.toml", "box = 10\n[[obstacle]]\nfile = 'cube.obj'\nscale = 4\ntranslation = [8, 3, 3]");
    let starts = [
        "random --density 0.1",
        "random --density 0.4",
        "lattice --density 0.4",
        "blast --balls 30 --set cloud.volume=0.2",
    ];
    for start in starts.into_iter().chain(["jammed --balls 60 --set growth.pressure=100"]) {
        let summary = folder.json(&format!("run s.toml --time 0 --output end.csv --force --threads 1 --start {start}"));
        assert_eq!(number(&summary["free_volume"]), 936.0);
        if let Some((_, density)) = start.split_once("--density ") {
            assert!((number(&summary["packing_fraction"]) - density.parse::<f64>().unwrap()).abs() < 1e-3);
        }
        for x in positions(&folder.text("end.csv")) {
            let beyond = [x[0].min(10.0 - x[0]), (x[1] - 5.0).abs(), (x[2] - 5.0).abs()].map(|x| (x - 2.0).max(0.0));
            assert!(beyond.iter().map(|x| x * x).sum::<f64>() > 0.25 - 1e-9, "{start}: {x:?}");
        }
    }
}

#[test]
fn balls_that_are_added_later_keep_out_of_the_solid() {
    let (folder, add) = (folder(), "[[decision]]\ntime = 0.1\naction = 'add'\ncount = 20");
    for (sides, middle) in [("10, 10, 10", "5, 5, 5"), ("20, 20", "10, 10")] {
        folder.write("s.toml", format!("box = [{sides}]\nballs = 2\n{add}\nposition = [{middle}]"));
        let summary =
            folder.json("run s.toml --obstacle cube.obj --set obstacle.0.fit=0.6 --time 0.2 --output end.csv --force");
        let (side, balls) = (number(&summary["box"][0]), positions(&folder.text("end.csv")));
        assert_eq!(balls.len(), 22);
        assert!(balls.iter().all(|x| x.iter().any(|x| (x / side - 0.5).abs() > 0.3)), "{balls:?}");
    }
}

#[test]
fn the_free_volume_allows_for_meshes_that_cross_each_other_and_the_walls() {
    let (folder, block) = (folder(), "[[obstacle]]\nfile = 'cube.obj'\nscale = 4\ntranslation");
    folder.write("s.toml", format!("box = 10\nboundary = 'wall'\n{block} = [-2, 3, 3]\n{block} = [0, 5, 3]"));
    let free = number(&folder.json("run s.toml --balls 10 --time 0")["free_volume"]);
    assert!((free - (1000.0 - 32.0 - 64.0 + 16.0)).abs() < 0.2, "{free}");
}

#[test]
fn a_mesh_is_fitted_to_a_box_that_its_density_sizes() {
    let folder = folder();
    for (flag, share) in [("--obstacle", 1.0 - 0.216), ("--inside", 1.0)] {
        let outcome = folder.run(&format!("run --balls 300 --density 0.2 --time 0 {flag} cube.obj --json"));
        let summary = outcome.ends(0, &["obstacle 0 (cube.obj)", "scaled by"]).json();
        assert!((number(&summary["packing_fraction"]) - 0.2).abs() < 1e-12);
        assert!((number(&summary["free_volume"]) / number(&summary["box"][0]).powi(3) - share).abs() < 1e-12);
    }
}

#[test]
fn a_state_file_is_admitted_only_if_it_is_clear_of_the_mesh() {
    let folder = folder();
    folder.json("run --balls 200 --time 1 --obstacle cup.obj --set obstacle.0.fit=0.5 --output end.gsd");
    folder.json("run end.gsd --time 1 --obstacle cup.obj --set obstacle.0.fit=0.5");
    folder.run("run end.gsd --obstacle cube.obj --set obstacle.0.fit=0.5").ends(2, &["end.gsd", "are in its solid"]);
}

#[test]
fn what_cannot_work_is_refused_with_its_remedy() {
    let folder = folder();
    for (flags, words) in [
        ("--obstacle none.obj", "none.obj"),
        ("--inside cup.obj", "4 open edges"),
        ("--obstacle cube.obj --box 9 --set obstacle.0.translation=20", "misses the box"),
        ("--obstacle cube.obj --box 9 --set obstacle.0.scale=100", "`fit` such as"),
        ("--obstacle cube.obj --box 9 --boundary wall --set obstacle.0.scale=100", "leave no room"),
        ("--obstacle cube.obj --set obstacle.0.scale=2", "give --box"),
        ("--obstacle cube.obj --box 9 --radius 0", "could slip"),
        ("--obstacle cube.obj --engine stepped --dt 0.1", "use an exact engine"),
        ("--obstacle cube.obj --box 9,9 --set obstacle.0.translation=1,1,5", "which is empty"),
        ("--obstacle cube.obj --set obstacle.0.copies=9999 --set obstacle.0.pitch=2", "fewer copies"),
        ("--obstacle cube.obj --set obstacle.0.rotate=3", "`rotation`"),
        ("--obstacle cube.obj --events cube.obj --force", "cube.obj"),
        ("--box 9 --set region.high=2", "enlarge [region]"),
        ("--box 9 --set region.high=10", "within the box"),
    ] {
        folder.run(&format!("run --balls 50 {flags}")).ends(2, &[words]);
    }
    assert_eq!(folder.text("cube.obj"), CUBE);
}

#[test]
fn the_hopper_drains_through_its_hole() {
    let folder = folder();
    folder.json(&format!("run {EXAMPLES}/hopper.toml --balls 100 --time 25 --events e.csv --output end.csv"));
    assert!(positions(&folder.text("end.csv")).iter().filter(|x| x[2] < 8.0).count() >= 95);
    assert!(folder.text("e.csv").matches(",obstacle,").count() > 100);
}

#[test]
fn the_bins_of_the_galton_board_fill_as_the_binomial_says() {
    let folder = folder();
    folder.json(&format!("run {EXAMPLES}/galton.toml --balls 400 --output end.csv"));
    let mut bins = [0.0_f64; 11];
    for x in positions(&folder.text("end.csv")) {
        assert!(x[2] < 12.0, "a ball is still on the board, at {x:?}");
        // The three outer bins of each side are counted as one.
        bins[((x[0] / 4.0) as usize).clamp(2, 8)] += 1.0;
    }
    let expected = [56.0, 120.0, 210.0, 252.0, 210.0, 120.0, 56.0].map(|ways| 400.0 * ways / 1024.0);
    let chi_squared: f64 = bins[2..].iter().zip(expected).map(|(count, mean)| (count - mean).powi(2) / mean).sum();
    // With six degrees of freedom, chance exceeds this once in a thousand times.
    assert!(chi_squared < 22.5, "{chi_squared}: {bins:?}");
}

#[test]
fn near_pairs_in_a_container_are_counted_against_its_own_density() {
    let folder = folder();
    folder.write("s.toml", "box = 40\ndim = 2\n[[obstacle]]\nfile = 'cube.obj'\ninside = true\nscale = 20");
    folder.json("run s.toml --balls 400 --radius 0.05 --time 20 --measure rdf --sample-every 0.1 --tables t");
    let text = folder.text("t/rdf.csv");
    let g: Vec<f64> = text.lines().skip(1).map(|row| row.split(',').nth(1).unwrap().parse().unwrap()).collect();
    let mean = g.iter().sum::<f64>() / g.len() as f64;
    assert!((mean - 1.0).abs() < 0.04, "a thin gas has g = 1, not {mean}");
}
