//! `warpball sweep`, `--cells` and `--engine stepped`, as a user meets them.

use crate::binary::Folder;
use std::collections::HashMap;

const GRID: &str = "replicates = 2
[base]
time = 1
[grid]
balls = [40, 60]
density = [0.1, 0.2, 0.3]
";

type Row = HashMap<String, String>;

/// Only the last column, the error, may hold commas.
fn rows(csv: &str) -> Vec<Row> {
    let names: Vec<_> = csv.lines().next().unwrap().split(',').map(String::from).collect();
    let row = |line: &str| names.iter().cloned().zip(line.splitn(names.len(), ',').map(String::from)).collect();
    csv.lines().skip(1).map(row).collect()
}

fn column(folder: &Folder, file: &str, name: &str) -> Vec<String> {
    rows(&folder.text(file)).iter().map(|row| row[name].clone()).collect()
}

fn with_study(text: &str) -> Folder {
    let folder = Folder::new();
    folder.write("s.toml", text);
    folder
}

#[test]
fn each_row_of_a_sweep_is_the_run_that_it_names() {
    let folder = with_study(&format!("\u{feff}{}", GRID.replace('\n', "\r\n")));
    folder.run("sweep s.toml --jobs 3").ends(0, &[]);
    let table = rows(&folder.text("s.results/results.csv"));
    assert_eq!(table.len(), 12);
    for (index, flags) in [(1, "--balls 40 --density 0.2 --seed 1"), (11, "--balls 60 --density 0.3 --seed 2")] {
        let (row, run) = (&table[index], folder.json(&format!("run --time 1 {flags}")));
        assert_eq!(format!("--balls {} --density {} --seed {}", row["balls"], row["density"], row["seed"]), flags);
        assert_eq!(run["digest"], row["digest"].as_str());
        assert_eq!(run["pressure"]["value"], row["pressure"].parse::<f64>().unwrap());
    }
    assert!(folder.text("s.results/report.html").contains("compressibility factor Z against packing fraction"));
}

#[test]
fn the_tasks_of_an_array_make_the_same_table() {
    let folder = with_study(GRID);
    assert_eq!(folder.run("sweep s.toml --list").stdout.lines().last(), Some("11 balls=60 density=0.3 seed=2"));
    folder.run("sweep s.toml -o whole").ends(0, &[]);
    let tasks: Vec<_> = (1..12).map(|row| folder.spawn(&format!("sweep s.toml --row {row}"))).collect();
    let printed: Vec<_> = tasks.into_iter().map(|task| rows(&task.wait().ends(0, &[]).stdout).remove(0)).collect();
    folder.run("sweep s.toml --collect").ends(75, &["pending"]);
    folder.run("sweep s.toml").ends(0, &["11 of 12 runs are stored"]);
    let digests = column(&folder, "whole/results.csv", "digest");
    assert_eq!(column(&folder, "s.results/results.csv", "digest"), digests);
    assert!(printed.iter().map(|row| &row["digest"]).eq(&digests[1..]));
    folder.run("sweep s.toml --row 12").ends(2, &["rows 0 to 11"]);
}

#[test]
fn a_killed_sweep_keeps_its_runs_and_an_edit_repeats_only_what_it_changes() {
    let study = |time: &str| format!("timed = true\n[base]\nballs = 50\n[grid]\ntime = [1, {time}]");
    let (folder, results) = (with_study(&study("1e9")), "s.results/results.csv");
    let running = folder.spawn("sweep s.toml").until(|| folder.path(results).exists());
    folder.run("sweep s.toml").ends(2, &["another sweep"]);
    assert_eq!(running.signal("KILL").status, None);
    assert_eq!(column(&folder, results, "status"), ["done", "pending"]);
    let first = rows(&folder.text(results)).remove(0);

    std::fs::remove_file(folder.path(results)).unwrap();
    folder.write("s.toml", study("2, 1e9"));
    folder.spawn("sweep s.toml").until(|| folder.path(results).exists()).signal("TERM").ends(75, &["1 of 3"]);
    assert_eq!(column(&folder, results, "status"), ["done", "done", "pending"]);
    assert_eq!(column(&folder, results, "run_seconds")[0], first["run_seconds"]);
}

#[test]
fn a_failed_run_does_not_lose_the_others() {
    let folder = with_study("row = [{ density = 0.9 }, { radius = 2 }]\n[base]\nballs = 50\ntime = 1");
    folder.run("sweep s.toml").ends(1, &["row 0 density=0.9"]);
    assert_eq!(column(&folder, "s.results/results.csv", "status"), ["failed", "done"]);
    assert!(column(&folder, "s.results/results.csv", "error")[0].contains("0.9"));
}

#[test]
fn a_timed_run_ends_early_at_a_time_that_repeats_it() {
    let folder = with_study("seconds = 0.05\n[base]\nballs = 50\ntime = 1e9\nengine.cells = 27");
    folder.run("sweep s.toml").ends(0, &[]);
    let row = rows(&folder.text("s.results/results.csv")).remove(0);
    assert_eq!(folder.json(&format!("run --balls 50 --time {}", row["time"]))["digest"], row["digest"].as_str());
}

#[test]
fn a_fit_recovers_a_known_law_from_coded_factors() {
    // The energy is 1.5 N kT = 1.5 (40 + 20 n) (2 + t), with n and t coded.
    let folder = with_study(
        "[base]\ntime = 0.01\nstart = 'lattice'\n[grid]\nballs = [20, 40, 60]\ntemperature = [1, 2, 3]\n\
         [[fit]]\nresponse = 'kinetic_energy'\nfactors = ['balls', 'temperature']\neliminate = false",
    );
    folder.run("sweep s.toml").ends(0, &[]);
    let terms = ["constant", "balls", "temperature", "balls^2", "temperature^2", "balls*temperature"];
    assert_eq!(column(&folder, "s.results/fits.csv", "term"), terms);
    let found = column(&folder, "s.results/fits.csv", "coefficient");
    for (found, wanted) in found.iter().zip([120.0, 60.0, 60.0, 0.0, 0.0, 30.0]) {
        assert!((found.parse::<f64>().unwrap() - wanted).abs() < 1e-9, "{found} is not {wanted}");
    }
}

#[test]
fn a_bad_study_is_refused_with_its_cause() {
    let huge = format!("replicates = 50000\n{}", &GRID[15..]);
    for (study, words) in [
        ("[grid]\ndensty = [0.1]", "did you mean `density`"),
        ("[base]\ndensty = 0.1", "line 2"),
        ("[grid]\nballs = 5", "give a list"),
        ("title = 't'", "nothing to run"),
        ("balls = 5", "this is a scenario"),
        ("row = [{ balls = 1 }]\n[grid]\nballs = [2]", "both by a row and by the grid"),
        ("replicates = 2\n[base]\noutput.state = 'end.csv'", "put {row} in its name"),
        (&huge, "over 100000 runs"),
    ] {
        let folder = with_study(study);
        folder.run("sweep s.toml").ends(2, &["s.toml", words]);
        assert_eq!(folder.names(), ["s.toml"]);
    }
    let folder = with_study(&format!("{GRID}[[plot]]\nx = 'density'\ny = 'presure'"));
    folder.run("sweep s.toml -o .").ends(2, &["not the folder of a sweep"]);
    folder.run("sweep s.toml").ends(2, &["no column `presure`", "runs are stored"]);
}

#[test]
fn cells_make_the_engine_serial_and_keep_the_digest() {
    let (folder, run) = (Folder::new(), "run --balls 200 --density 0.05 --time 3 --set attractor.every=0.5");
    let digest = &folder.json(run)["digest"];
    for cells in ["none", "27", "4x3x5", "adaptive", "adaptive --set engine.adaptive.by=density", "shells"] {
        let summary = folder.run(&format!("{run} --cells {cells} --json")).ends(0, &["the engine is serial"]).json();
        assert_eq!((&summary["digest"], summary["engine"].as_str()), (digest, Some("serial")), "{cells}");
    }
    folder.run(&format!("{run} --cells 1000000")).ends(0, &["thinner than the largest ball"]);
    folder.run("run --cells 27 --threads 2").ends(2, &["--cells", "--threads"]);
    folder.run("run --cells 27 --engine warp").ends(2, &["--cells", "--engine"]);
    folder.run("run --cells 99999x99999x99999").ends(2, &["limit"]);
    folder.run("verify --balls 100 --time 1 --cells shells").ends(0, &[]);
}

#[test]
fn short_steps_give_the_exact_pressure_and_resume_to_the_same_digest() {
    let (folder, gas) = (Folder::new(), "run --balls 256 --warmup 2");
    let z =
        |flags: &str| folder.json(&format!("{gas} --time 40 {flags}"))["compressibility"]["value"].as_f64().unwrap();
    let (exact, fine, coarse) = (z(""), z("--engine stepped --dt 0.001"), z("--engine stepped --dt 0.1"));
    assert!((fine / exact - 1.0).abs() < 0.03 && coarse < 0.8 * exact, "{exact}, {fine}, {coarse}");

    let stepped = format!("{gas} --boundary wall --engine stepped --dt 0.03");
    folder.json(&format!("{stepped} --time 2.5 --checkpoint c"));
    assert_eq!(folder.json("resume c --time 4")["digest"], folder.json(&format!("{stepped} --time 4"))["digest"]);
    folder.run("run --engine stepped").ends(2, &["--dt"]);
    folder.run("verify --engine stepped --dt 0.1").ends(2, &["inexact"]);
}
