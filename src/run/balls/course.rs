//! What changes the laws, the box or the number of balls all through a run: stages, a piston, sources and sinks.

use super::{Books, energy};
use crate::Result;
use crate::digits::{cell, figure};
use crate::measure::{Estimates, Findings, Measurements, Plan};
use crate::scenario::Scenario;
use crate::setup::{Begun, Flows, Ledger, Operations, Piston, begin_stage};
use crate::state::{Balls, Heat, State, Tally};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// The results of one `[[stage]]`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StageSummary {
    /// Its name, or else its number.
    pub name: String,
    /// The time at which it began.
    pub start: f64,
    /// The time at which it ended, or that it has reached.
    pub end: f64,
    /// Its own collisions of two balls.
    pub collisions: u64,
    /// At its end.
    pub balls: usize,
    /// At its end.
    pub packing_fraction: f64,
    /// kT at its end.
    pub temperature: Option<f64>,
    /// The time since the start of the run at which its means begin.
    pub warmup: f64,
    /// Its means. Their keys are beside the others in the JSON.
    #[serde(flatten)]
    pub estimates: Estimates,
    /// Why its estimates may not be trusted.
    pub warnings: Vec<String>,
    /// The keys that a stage can change, as they were in this one, with their defaults written out.
    #[serde(with = "crate::scenario::as_table")]
    pub laws: Scenario,
}

impl StageSummary {
    /// A labelled line for people.
    pub(in crate::run) fn row(&self) -> (String, String) {
        let Estimates { pressure, compressibility, mean_temperature, flow_rate, mean_packing_fraction, .. } =
            self.estimates;
        let packing = mean_packing_fraction.filter(|_| self.laws.pressure.is_some());
        let means = [
            ("packing", packing),
            ("pressure", pressure),
            ("Z", compressibility),
            ("kT", mean_temperature),
            ("flow rate", flow_rate),
        ];
        let means: String = means.into_iter().filter_map(|(name, mean)| Some(format!(", {name} {}", mean?))).collect();
        (format!("stage {}", self.name), format!("time {} to {}{means}", figure(self.start), figure(self.end)))
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Course {
    staging: Option<Staging>,
    piston: Option<Piston>,
    /// Present if the run ever has a source or a sink.
    pub ledger: Option<Ledger>,
    /// Whether the run ever changes its box.
    resizes: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Staging {
    /// The stages before the present one.
    done: Vec<StageSummary>,
    /// Its defaults follow from the balls as it began, so they must be stored.
    #[serde(with = "crate::scenario::as_table")]
    laws: Scenario,
    collisions: u64,
}

impl Course {
    /// `None` if the scenario has none of this. Otherwise it may edit the state at time 0.
    pub fn first(scenario: &Scenario, state: &mut State) -> Result<Option<Course>> {
        let (flows, resizes) = (scenario.ever(Scenario::has_flow), scenario.ever_resizes());
        let mut course = Course { ledger: flows.then(Ledger::default), resizes, ..Course::default() };
        if scenario.stage.is_empty() {
            course.piston = Piston::of(scenario, state)?;
            return Ok((flows || resizes).then_some(course));
        }
        course.begin(scenario, Vec::new(), 0.0, state)?;
        Ok(Some(course))
    }

    fn begin(&mut self, scenario: &Scenario, done: Vec<StageSummary>, now: f64, state: &mut State) -> Result<()> {
        let Begun { laws, piston } = begin_stage(scenario, done.len(), now, state)?;
        let (decision, output) = Default::default();
        self.staging = Some(Staging { done, laws: Scenario { decision, output, ..laws }, collisions: 0 });
        self.piston = piston;
        self.ledger.iter_mut().for_each(|ledger| ledger.time = now);
        Ok(())
    }

    /// Whether it could be that of a run of this scenario at `now`.
    pub fn is_sound(&self, scenario: &Scenario, now: f64) -> bool {
        self.staging.as_ref().map_or(0, |staging| staging.done.len() + 1) <= scenario.stage.len()
            && self.next_time(scenario) > now
            && (self.ledger.is_some() || !scenario.ever(Scenario::has_flow))
    }

    pub fn add(&mut self, tally: &Tally) {
        self.piston.iter_mut().for_each(|piston| piston.add(tally));
        self.staging.iter_mut().for_each(|staging| staging.collisions += tally.collisions);
    }

    /// When the next stage begins, or the piston turns.
    pub fn next_time(&self, scenario: &Scenario) -> f64 {
        self.piston.as_ref().map_or(f64::INFINITY, |piston| piston.next).min(self.next_stage(scenario))
    }

    /// It begins an instant after the present one's end, so that a run that ends there has this one's state and means.
    fn next_stage(&self, scenario: &Scenario) -> f64 {
        let index = self.staging.as_ref().map(|staging| staging.done.len());
        index
            .filter(|index| index + 1 < scenario.stage.len())
            .map_or(f64::INFINITY, |it| scenario.stage_end(it).next_up())
    }

    /// The stages so far, given what has been measured in the present one.
    pub fn stages(&self, scenario: &Scenario, now: f64, state: &State, findings: &Findings) -> Vec<StageSummary> {
        let Some(Staging { done, laws, collisions }) = &self.staging else { return Vec::new() };
        let present = StageSummary {
            name: scenario.stage[done.len()].name_at(done.len()),
            start: scenario.stage_start(done.len()),
            end: now,
            collisions: *collisions,
            balls: state.count(),
            packing_fraction: state.packing_fraction(),
            temperature: Some(Heat::of(state).temperature).filter(|temperature| temperature.is_finite()),
            warmup: findings.warmup,
            estimates: findings.estimates.clone(),
            warnings: findings.warnings.clone(),
            laws: laws.changeable_keys(),
        };
        done.iter().cloned().chain([present]).collect()
    }

    /// The cells that follow a row of the log.
    pub fn extend_row(&self, row: String, balls: usize, packing: impl FnOnce() -> f64) -> String {
        let counts = self.ledger.iter().flat_map(|ledger| [balls as u64, ledger.counts.added, ledger.counts.removed]);
        let cells = self.resizes.then(|| cell(packing())).into_iter().chain(counts.map(|count| count.to_string()));
        cells.fold(row.trim_end().to_owned(), |row, cell| row + "," + &cell) + "\n"
    }

    pub fn extend_header(&self, measured: &str) -> String {
        let packing = if self.resizes { ",packing_fraction" } else { "" };
        let counts = if self.ledger.is_some() { ",balls,added,removed" } else { "" };
        format!("{}{packing}{counts}\n", measured.trim_end())
    }
}

/// The resolved scenario with no stages whose laws hold now.
pub(super) fn laws<'a>(course: Option<&Course>, scenario: &'a Scenario) -> Cow<'a, Scenario> {
    let Some(staging) = course.and_then(|course| course.staging.as_ref()) else { return Cow::Borrowed(scenario) };
    let (decision, output, engine) = (scenario.decision.clone(), scenario.output.clone(), scenario.engine.clone());
    Cow::Owned(Scenario { decision, output, engine, ..staging.laws.clone() })
}

/// What the measurements must know of those laws.
pub(super) fn plan(course: Option<&Course>, scenario: &Scenario, state: &State) -> Plan {
    let laws = laws(course, scenario);
    let plan = Operations::of(&laws).plan(&laws, &state.dynamics.domain);
    let resizes = course.is_some_and(|course| course.piston.is_some());
    let index = course.and_then(|course| course.staging.as_ref()).map_or(0, |staging| staging.done.len());
    Plan { warmup: scenario.stage_start(index) + plan.warmup, rescaled: plan.rescaled || resizes, resizes, ..plan }
}

impl Books {
    /// Turns the piston, if that is due. The state's segments must all start now.
    pub(super) fn turn_piston(&mut self, now: f64, state: &mut State) -> Result<()> {
        let piston = self.course.as_mut().and_then(|course| course.piston.as_mut());
        piston.filter(|piston| piston.next == now).map_or(Ok(()), |piston| piston.turn(state))
    }

    pub(super) fn let_flow(&mut self, flows: &mut Flows, now: f64, state: &mut State) -> Result<()> {
        let Some(ledger) = self.course.as_mut().and_then(|course| course.ledger.as_mut()) else { return Ok(()) };
        let before = energy(state);
        let counts = flows.act(now, state, &self.species, &mut self.next_id, ledger)?;
        self.first_energy += energy(state) - before;
        self.balls = state.count();
        self.measurements.count_flow(now, &counts);
        Ok(())
    }

    /// Begins the next stage, if that is due, and says whether it was.
    pub(super) fn change_stage(&mut self, scenario: &Scenario, now: f64, state: &mut State) -> Result<bool> {
        let Some(course) = self.course.as_mut().filter(|course| course.next_stage(scenario) == now) else {
            return Ok(false);
        };
        course.piston.iter().for_each(|piston| piston.halt(state));
        state.origin = now;
        let (before, done) =
            (energy(state), course.stages(scenario, now.next_down(), state, &self.measurements.findings(state)));
        course.begin(scenario, done, now, state)?;
        self.first_energy += energy(state) - before;
        let plan = Plan { log: false, ..plan(Some(course), scenario, state) };
        let fresh = Measurements::new(&scenario.measure, plan, state)?;
        self.measurements.give_way_to(fresh);
        Ok(true)
    }
}
