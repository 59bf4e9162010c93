//! Measurements of whole runs.

mod closed_forms;
mod published;
mod same_bits;
mod structure;
mod transport;

use super::{Estimate, Findings, Measurements, Plan, Table};
use crate::balls::{Engine, EngineOptions};
use crate::scenario::Scenario;
use crate::setup::prepare;
use crate::state::State;

/// A run with no files.
struct Trial {
    engine: Engine,
    measurements: Measurements,
    log: String,
    stops: u64,
    copies: u64,
}

impl Trial {
    /// `edit` changes the first state.
    fn new(scenario: &Scenario, options: EngineOptions, edit: impl FnOnce(&mut State)) -> Trial {
        let mut state = prepare(scenario, &mut |_, _| Ok(())).unwrap().state;
        edit(&mut state);
        let plan = Plan {
            warmup: scenario.warmup_time(),
            finds_warmup: scenario.warmup.is_none(),
            rescaled: false,
            attractor: None,
            log: scenario.output.log.is_some(),
            ..Plan::default()
        };
        let measurements = Measurements::new(&scenario.measure, plan, &state).unwrap();
        let (virial_tensor, currents) = (measurements.needs_virial_tensor(), measurements.needs_currents());
        let options = EngineOptions { virial_tensor, currents, ..options };
        Trial { engine: Engine::new(state, options).unwrap(), measurements, log: String::new(), stops: 0, copies: 0 }
    }

    /// Runs a scenario file's text to its end, on one thread.
    fn ended(text: &str, edit: impl FnOnce(&mut State)) -> Trial {
        let scenario = scenario(text);
        let mut trial = Trial::new(&scenario, EngineOptions { threads: Some(1), ..EngineOptions::default() }, edit);
        trial.run_to(scenario.time());
        trial
    }

    fn run_to(&mut self, end: f64) {
        while self.engine.time() < end {
            let stop = self.measurements.next_stop();
            self.measurements.add(&self.engine.advance(stop.min(end), None).unwrap().tally);
            if stop <= end {
                self.stops += 1;
                self.log.extend(self.measurements.observe(|| {
                    self.copies += 1;
                    self.engine.state()
                }));
            }
        }
    }

    fn findings(&self) -> Findings {
        self.measurements.findings(&self.engine.state())
    }
}

/// Semicolons stand for line breaks.
fn scenario(text: &str) -> Scenario {
    toml::from_str(&text.replace(';', "\n")).unwrap()
}

fn findings(text: &str) -> Findings {
    Trial::ended(text, |_| {}).findings()
}

fn table<'a>(findings: &'a Findings, name: &str) -> &'a Table {
    findings.tables.iter().find(|table| table.name == name).unwrap()
}

#[track_caller]
fn assert_near(measured: f64, expected: f64, share: f64) {
    assert!((measured - expected).abs() <= share * expected.abs(), "{measured} is not within {share} of {expected}");
}

/// Within four standard errors, which must be small enough for that to mean something.
#[track_caller]
fn assert_agrees(measured: Option<Estimate>, expected: f64, largest_error: f64) {
    let Estimate { value, error } = measured.unwrap();
    assert!(error.unwrap() <= largest_error, "{value} ± {error:?} is too rough");
    assert!((value - expected).abs() <= 4.0 * error.unwrap(), "{value} ± {error:?} is not {expected}");
}

/// The root mean square difference of a measured column from what is expected, in standard errors.
fn misfit(table: &Table, column: &str, expected: &[f64]) -> f64 {
    let errors = table.column(&format!("{column}_error"));
    let rows = table.column(column).into_iter().zip(errors).zip(expected).filter(|((_, error), _)| *error > 0.0);
    let sigmas: Vec<_> = rows.map(|((value, error), expected)| (value - expected) / error).collect();
    assert!(sigmas.len() >= 10, "{column} has too few errors");
    (sigmas.iter().map(|sigma| sigma * sigma).sum::<f64>() / sigmas.len() as f64).sqrt()
}
