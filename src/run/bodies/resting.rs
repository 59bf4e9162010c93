//! Rigid bodies with no engine: where they come from, and what is kept and reported of them.

use super::averages::Averages;
use super::{BodySystem, Books, options, poses_for_file};
use crate::Result;
use crate::bodies::{Body, Cage, Engine, Form, Solid, State};
use crate::files::Staged;
use crate::measure::Findings;
use crate::report::{Page, add_body_physics};
use crate::run::checkpoint::{self, Refusal, Stored};
use crate::run::record::Record;
use crate::run::summary::{BodySummary, Summary, ratio};
use crate::run::system::{Resting, System};
use crate::scenario::Scenario;
use crate::setup::{Progress, bodies as setup};
use crate::state::Sum;
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::Arc;

pub struct RestingBodies {
    pub(super) books: Books,
    pub(super) state: State,
}

/// The state, as a checkpoint holds it.
#[derive(Serialize, Deserialize)]
struct Head {
    size: [f64; 3],
    tolerance: f64,
    leash: f64,
    /// Each with its mass.
    forms: Vec<(Form, f64)>,
    time: f64,
    bodies: Vec<Body>,
}

/// The decisions of time 0 have been made.
pub fn first(given: &Scenario, notes: &mut Vec<String>, progress: Progress) -> Result<(Record, Box<dyn Resting>)> {
    let (mut state, mut scenario) = setup::prepare(given, notes, progress)?;
    scenario.decision.sort_by(|a, b| a.due().total_cmp(&b.due()));
    let mut books = Books {
        names: scenario.body.iter().map(|table| table.label()).collect(),
        next_id: state.bodies.last().map_or(0, |body| body.id + 1),
        decided: 0,
        energy: state.energy(),
        averages: Averages::new(&scenario, &state),
    };
    books.make_due_decisions(&scenario, &mut state, notes);
    Ok((Record { scenario, ..Record::default() }, Box::new(RestingBodies { books, state })))
}

pub fn restore(record: &mut Record, stored: Stored) -> Result<Box<dyn Resting>, Refusal> {
    let (Head { size, tolerance, leash, forms, time, bodies }, books) = stored.parts()?;
    let solids = forms.into_iter().map(|(form, mass)| Solid::new(form, mass).map(Arc::new));
    let solids = solids.collect::<Option<_>>().ok_or_else(Refusal::impossible)?;
    let state = State { cage: Cage { size: size.into(), tolerance, leash, solids }, time, bodies };
    record.time = time;
    if is_sound(&record.scenario, &books, &state) {
        Ok(Box::new(RestingBodies { books, state }))
    } else {
        Err(Refusal::impossible())
    }
}

/// What the engines take for granted. The checksum guards against accidents; this, against another program's mistakes.
fn is_sound(scenario: &Scenario, books: &Books, state: &State) -> bool {
    let Cage { size, tolerance, leash, solids } = &state.cage;
    let is_body = |body: &Body| {
        (body.kind as usize) < solids.len()
            && body.id < books.next_id
            && (0.0..=state.time).contains(&body.t0)
            && (body.x + body.v + body.momentum).is_finite()
            && body.orientation.is_normalized()
    };
    [size.x, size.y, size.z, *tolerance, *leash].iter().all(|length| length.is_normal() && *length > 0.0)
        && books.names.len() == solids.len()
        && books.decided <= scenario.decision.len()
        && books.next_decision(scenario) > state.time
        && state.bodies.is_sorted_by(|a, b| a.id < b.id)
        && state.bodies.iter().all(is_body)
}

impl Resting for RestingBodies {
    fn admit(&mut self, scenario: &Scenario, _: &mut Vec<String>) -> Result<()> {
        setup::check_clock(&self.state, scenario.time())
    }

    fn launch(self: Box<Self>, scenario: &Scenario, records_events: bool) -> Result<Box<dyn System>> {
        let mut notes = Vec::new();
        let engine = Engine::new(&self.state, options::options(scenario, &self.state, records_events, &mut notes)?)?;
        Ok(Box::new(BodySystem { books: self.books, engine, notes }))
    }

    fn digest(&self) -> u64 {
        self.state.digest()
    }

    fn save(&self, path: &Path, record: &Record) -> Result<()> {
        let State { cage: Cage { size, tolerance, leash, solids }, time, bodies } = self.state.clone();
        let forms = solids.iter().map(|solid| (solid.form.clone(), solid.mass)).collect();
        let head = Head { size: size.into(), tolerance, leash, forms, time, bodies };
        checkpoint::write(path, record, &head, &self.books, None)
    }

    fn summarise(&self, summary: &mut Summary) -> Findings {
        let RestingBodies { books, state } = self;
        let (cage, volume) = (&state.cage, state.cage.size.element_product());
        // The spin of a smooth sphere shares no energy.
        let shared = |body: &Body| if cage.solid(body).is_round() { 1 } else { 2 };
        let thermal =
            |body: &Body| body.energies(cage.solid(body))[..shared(body)].iter().map(|e| e.element_sum()).sum();
        let freedoms: usize = state.bodies.iter().map(|body| 3 * shared(body)).sum();
        (summary.dim, summary.lengths, summary.free_volume) = (3, cage.size.to_array().into(), volume);
        summary.packing_fraction = Sum::over(&state.bodies, |body| cage.solid(body).volume) / volume;
        summary.number_density = state.bodies.len() as f64 / volume;
        summary.kinetic_energy = state.energy();
        summary.energy_drift = ratio(summary.kinetic_energy - books.energy, books.energy);
        summary.temperature = ratio(2.0 * Sum::over(&state.bodies, thermal), freedoms as f64);

        let (mut findings, [translational_temperature, rotational_temperature]) =
            books.averages.findings(volume, summary.scenario.warmup.is_none());
        let (min_distance, tolerance) = (state.least_gap(), cage.tolerance);
        let overlap = min_distance.filter(|gap| *gap < -tolerance);
        findings.warnings.extend(overlap.map(|gap| format!("bodies overlap by {:.1e}: raise `tolerance`", -gap)));
        summary.bodies = Some(BodySummary {
            count: state.bodies.len(),
            probes: 0,
            translational_temperature,
            rotational_temperature,
            tolerance,
            min_distance,
        });
        findings
    }

    fn plot(&self, page: &mut Page, findings: &Findings) {
        add_body_physics(page, findings);
    }

    fn stage(&mut self, path: &Path, record: &Record, _: bool, _: &mut Vec<String>) -> Option<Result<Staged>> {
        Some(crate::run::output::poses::stage(&poses_for_file(&self.state, &self.books), path, &record.scenario.output))
    }
}
