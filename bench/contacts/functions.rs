//! Table 1 of Zhang and Feng, and the same with each optimum moved away from the centre of the first space.

use std::f64::consts::TAU;

use warpball::contacts::{Method, Swarm, SwarmSettings};

use crate::{heading, mean};

const RUNS: u64 = 20;
const GENERATIONS: u32 = 10_000;
/// The paper's converged runs end at about half of this above the optimum.
const GOAL: f64 = 1e-8;

struct Function {
    name: &'static str,
    dimensions: usize,
    /// The first space reaches so far from zero.
    reach: f64,
    /// Above the optimum, which is at zero.
    height: fn(&[f64]) -> f64,
}

const FUNCTIONS: [Function; 4] = [
    Function { name: "De Jong", dimensions: 30, reach: 100.0, height: square },
    Function { name: "Griewank", dimensions: 30, reach: 600.0, height: griewank },
    Function { name: "Rastrigin", dimensions: 30, reach: 5.12, height: rastrigin },
    Function { name: "Schaffer", dimensions: 2, reach: 100.0, height: schaffer },
];

fn square(x: &[f64]) -> f64 {
    x.iter().map(|x| x * x).sum()
}

fn griewank(x: &[f64]) -> f64 {
    square(x) / 4000.0 - (1..).zip(x).map(|(i, x)| libm::cos(x / f64::from(i).sqrt())).product::<f64>() + 1.0
}

fn rastrigin(x: &[f64]) -> f64 {
    x.iter().map(|x| x * x - 10.0 * libm::cos(TAU * x) + 10.0).sum()
}

fn schaffer(x: &[f64]) -> f64 {
    (libm::sin(square(x).sqrt()).powi(2) - 0.5) / (1.0 + 0.001 * square(x)).powi(2) + 0.5
}

/// The least height found, and the generations that it took.
fn run(function: &Function, method: Method, shift: f64, seed: u64) -> (f64, f64) {
    let optimum: Vec<_> = (1..=function.dimensions).map(|d| shift * function.reach * libm::cos(d as f64)).collect();
    let mut moved = optimum.clone();
    let mut fitness = |x: &[f64]| {
        moved.iter_mut().zip(x.iter().zip(&optimum)).for_each(|(moved, (x, optimum))| *moved = x - optimum);
        (function.height)(&moved)
    };
    let ranges = vec![[-function.reach, function.reach]; function.dimensions];
    let mut swarm = Swarm::new(SwarmSettings { method, particles: 30 }, &ranges, seed, &mut fitness);
    let mut generations = 0;
    while generations < GENERATIONS && swarm.least() > GOAL {
        swarm.step(&mut fitness);
        generations += 1;
    }
    (swarm.least(), generations.into())
}

pub fn compare() {
    heading("function | method | error | variance | generations | solved | moved: error | generations | solved");
    for function in &FUNCTIONS {
        for method in [Method::Isapso, Method::Sapso, Method::Pso] {
            let [centred, moved] = [0.0, 0.4].map(|shift| {
                let runs: Vec<_> = (1..=RUNS).map(|seed| run(function, method, shift, seed)).collect();
                let error = mean(runs.iter().map(|run| run.0));
                let variance = mean(runs.iter().map(|run| (run.0 - error).powi(2)));
                let (generations, solved) =
                    (mean(runs.iter().map(|run| run.1)), runs.iter().filter(|run| run.0 <= GOAL));
                let variance = if shift == 0.0 { format!("{variance:.1e} | ") } else { String::new() };
                format!("{error:.1e} | {variance}{generations:.0} | {}", solved.count())
            });
            println!("| {} | {} | {centred} | {moved} |", function.name, format!("{method:?}").to_uppercase());
        }
    }
}
