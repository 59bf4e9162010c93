//! Scenarios, their starts and their rules, through the library.

mod brought;
mod cages;
mod combinations;
mod decisions;
mod defaults;
mod digests;
mod files;
mod fixed;
mod flow;
mod inputs;
mod laws;
mod lines;
mod pressure;
mod refusals;
mod regrow;
mod releases;
mod rules;
mod stages;
mod starts;
mod walls;

use warpball::formats::Frame;
use warpball::{Run, Scenario, Summary};

/// From TOML in which `;` ends a line.
#[track_caller]
fn scenario(keys: &str) -> Scenario {
    Scenario::from_toml(&keys.replace(';', "\n")).unwrap()
}

/// The first state, and the notes on it.
#[track_caller]
fn first(scenario: &Scenario) -> (Frame, String) {
    let mut run = Run::start(scenario).unwrap_or_else(|error| panic!("{error}\n{}", scenario.to_toml().unwrap()));
    (run.frame(), run.take_notes().join("\n"))
}

#[track_caller]
fn refusal(scenario: &Scenario) -> String {
    match Run::start(scenario) {
        Err(warpball::Error::Input(message)) => message.to_string(),
        other => panic!("{:?}, for\n{}", other.map(|_| "it started"), scenario.to_toml().unwrap()),
    }
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} are not all in: {text}");
}

/// Runs to the end on each exact engine, requires one digest of them, and returns the last state and the summary.
#[track_caller]
fn on_every_engine(scenario: &Scenario) -> (Frame, Summary) {
    let mut ends = ["oracle", "serial", "warp"].map(|engine| {
        let mut scenario = scenario.clone();
        scenario.set("engine", engine).unwrap();
        if engine == "warp" {
            scenario.set("engine.threads", "2").unwrap();
            scenario.set("engine.sectors", "4").unwrap();
        }
        let mut run = Run::start(&scenario).unwrap();
        run.advance_to(run.end_time()).unwrap();
        Some((run.frame(), run.finish().unwrap()))
    });
    let digests: Vec<_> = ends.iter().flatten().map(|(_, summary)| &summary.digest).collect();
    assert!(digests.iter().all(|&digest| digest == digests[0]), "{digests:?}");
    ends[2].take().unwrap()
}

fn distance(frame: &Frame, a: [f64; 3], b: [f64; 3]) -> f64 {
    let (lengths, periodic) = (frame.lengths.unwrap(), frame.periodic.unwrap());
    let along = |d: usize| (a[d] - b[d]).abs();
    let nearest = |d: usize| if periodic[d] { along(d).min(lengths[d] - along(d)) } else { along(d) };
    (0..frame.dim).map(|d| nearest(d).powi(2)).sum::<f64>().sqrt()
}

/// Distance over contact distance, less 1, of every pair.
fn gaps(frame: &Frame) -> impl Iterator<Item = (usize, usize, f64)> {
    let (x, radii) = (&frame.positions, frame.radii.as_ref().unwrap());
    let pairs = (0..x.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
    pairs.map(move |(a, b)| (a, b, distance(frame, x[a], x[b]) / (radii[a] + radii[b]) - 1.0))
}

/// The least gap between any two balls, or a ball and a wall.
fn least_gap(frame: &Frame) -> f64 {
    let walled = (0..frame.dim).filter(|&d| !frame.periodic.unwrap()[d]);
    let to_walls = walled.flat_map(|d| {
        let balls = frame.positions.iter().zip(frame.radii.as_ref().unwrap());
        balls.map(move |(x, radius)| x[d].min(frame.lengths.unwrap()[d] - x[d]) / radius - 1.0)
    });
    gaps(frame).map(|(_, _, gap)| gap).chain(to_walls).fold(f64::INFINITY, f64::min)
}

fn packing(frame: &Frame) -> f64 {
    let unit = std::f64::consts::PI * if frame.dim == 2 { 1.0 } else { 4.0 / 3.0 };
    let filled: f64 = frame.radii.iter().flatten().map(|radius| unit * radius.powi(frame.dim as i32)).sum();
    filled / frame.lengths.unwrap()[..frame.dim].iter().product::<f64>()
}

/// The kT of the balls in these rows.
fn temperature(frame: &Frame, rows: impl Iterator<Item = usize>) -> f64 {
    let (velocities, masses) = (frame.velocities.as_ref().unwrap(), frame.masses.as_ref().unwrap());
    let energies: Vec<f64> = rows.map(|row| masses[row] * velocities[row].iter().map(|v| v * v).sum::<f64>()).collect();
    energies.iter().sum::<f64>() / (frame.dim * energies.len()) as f64
}
