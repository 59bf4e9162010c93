//! The studies of docs/studies/contacts.md, as Markdown tables.
//!
//!     cargo bench --bench contacts [-- STUDY...]

mod detection;
mod functions;
mod parry;
mod trees;

use std::process::ExitCode;
use std::time::Instant;

use warpball::contacts::{Mesh, Pose, shapes};

const STUDIES: [(&str, fn()); 7] = [
    ("trees", trees::kinds),
    ("parry", parry::beside_parry),
    ("balls", trees::balls),
    ("functions", functions::compare),
    ("sampling", detection::by_sample),
    ("swarms", detection::by_swarm_size),
    ("methods", detection::by_method),
];

fn main() -> ExitCode {
    let asked: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let names = STUDIES.map(|(name, _)| name);
    if let Some(unknown) = asked.iter().find(|word| !names.contains(&word.as_str())) {
        eprintln!("there is no study {unknown}; choose from {}", names.join(", "));
        return ExitCode::from(2);
    }
    for (name, study) in STUDIES {
        if asked.is_empty() || asked.iter().any(|word| word == name) {
            println!("\n## {name}");
            study();
        }
    }
    ExitCode::SUCCESS
}

/// Both meshes of every scene.
fn ring(triangles: usize) -> Mesh {
    shapes::torus(1.0, 0.4, triangles)
}

/// One ring tumbles through the other as `time` goes from 0 to 1. They intersect throughout.
fn pose_at(time: f64) -> Pose {
    Pose::new([0.5 + time, 0.2, 0.1], [70.0 - 40.0 * time, 10.0, 25.0 * time])
}

fn heading(columns: &str) {
    println!("\n| {columns} |\n|{}", "---|".repeat(columns.split('|').count()));
}

/// A result, and the milliseconds that it took.
fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let began = Instant::now();
    let result = std::hint::black_box(work());
    (result, 1e3 * began.elapsed().as_secs_f64())
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The median milliseconds of each case. They take turns, so that a change in the machine's speed falls on all alike.
fn interleaved(cases: usize, mut case: impl FnMut(usize) -> f64) -> Vec<f64> {
    let rounds: Vec<Vec<_>> = (0..5).map(|_| (0..cases).map(&mut case).collect()).collect();
    (0..cases).map(|case| median(rounds.iter().map(|round| round[case]))).collect()
}
