//! What is done to the balls at fixed times: the rescaling thermostat, the attractor's kicks and scripted decisions.

use super::each;
use crate::measure::{FlowPlan, Plan};
use crate::physics::vector::{add_scaled, scale, square, sub};
use crate::physics::{BallId, Domain, Vector};
use crate::scenario::{Decision, PerAxis, Scenario};
use crate::state::{Balls, Heat, State};

/// Pure functions of the resolved scenario and the state, so that a checkpoint need not store them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Operations {
    rescaling: Option<Rescaling>,
    kicks: Option<Kicks>,
    /// The stops of sources and sinks, which `Flows` makes.
    flow: Option<FlowPlan>,
    /// By time, and at one time in the order of the script.
    decisions: Vec<Decision>,
    is_version_one: bool,
}

#[derive(Clone, Copy, Debug)]
struct Rescaling {
    every: f64,
    temperature: f64,
}

#[derive(Clone, Debug)]
struct Kicks {
    every: f64,
    strength: f64,
    center: Option<Vector>,
}

impl Kicks {
    fn center(&self, domain: &Domain) -> Vector {
        let mut center = self.center.unwrap_or(scale(domain.size, 0.5));
        center[domain.dim..].fill(0.0);
        center
    }
}

impl Operations {
    pub fn of(resolved: &Scenario) -> Operations {
        let rescaling = resolved
            .thermostat
            .as_ref()
            .and_then(|table| Some(Rescaling { every: table.every?, temperature: table.temperature? }));
        let kicks = resolved.attractor.as_ref().and_then(|table| {
            let center = table.center.as_ref().map(PerAxis::spread);
            Some(Kicks { every: table.every?, strength: table.strength?, center })
        });
        let mut decisions = resolved.decision.clone();
        decisions.sort_by(|a, b| a.due().total_cmp(&b.due()));
        let flow = resolved.flow.every.filter(|_| resolved.has_flow());
        let flow = flow.map(|every| FlowPlan { every, sinks: resolved.sink.len() });
        Operations { rescaling, kicks, flow, decisions, is_version_one: resolved.is_version_one() }
    }

    /// What the measurements must know of a run that has these operations.
    pub fn plan(&self, resolved: &Scenario, domain: &Domain) -> Plan {
        Plan {
            warmup: resolved.warmup_time(),
            finds_warmup: resolved.warmup.is_none(),
            rescaled: self.rescaling.is_some() || self.kicks.is_some() || self.flow.is_some(),
            flow: self.flow,
            resizes: false,
            attractor: self.kicks.as_ref().map(|kicks| kicks.center(domain)),
            log: resolved.output.log.is_some(),
        }
    }

    fn decisions_after(&self, time: f64) -> &[Decision] {
        &self.decisions[self.decisions.partition_point(|decision| decision.due() <= time)..]
    }

    pub fn decides_at(&self, time: f64) -> bool {
        self.decisions_after(time.next_down()).first().is_some_and(|decision| decision.due() == time)
    }

    pub fn flows_at(&self, time: f64) -> bool {
        self.next_flow(time.next_down()) == time
    }

    fn next_flow(&self, after: f64) -> f64 {
        self.flow.map_or(f64::INFINITY, |flow| crate::digits::next_round_multiple(flow.every, after))
    }

    /// Makes the decisions that are due at `time`, after `apply`. Returns notes on what could not be done.
    pub fn decide(&self, time: f64, state: &mut State, species: &[String], next_id: &mut BallId) -> Vec<String> {
        let due = self.decisions_after(time.next_down()).iter().take_while(|decision| decision.due() == time);
        due.filter_map(|decision| decision.make(state, species, next_id, self.is_version_one)).collect()
    }

    /// The first time strictly after `after` at which something is due, or infinity.
    pub fn next_time(&self, after: f64) -> f64 {
        let periods = [self.rescaling.map(|rescaling| rescaling.every), self.kicks.as_ref().map(|kicks| kicks.every)];
        let decision =
            self.decisions_after(after).first().map_or(f64::INFINITY, Decision::due).min(self.next_flow(after));
        periods.into_iter().flatten().map(|every| next_multiple(every, after)).fold(decision, f64::min)
    }

    /// Does what is due at `time`, which came from `next_time`, to the state at that stop. Call it in `Engine::edit`.
    pub fn apply(&self, time: f64, state: &mut State) {
        let is_due = |every: f64| next_multiple(every, time.next_down()) == time;
        state.rebase();
        if let Some(kicks) = self.kicks.as_ref().filter(|kicks| is_due(kicks.every)) {
            let domain = state.dynamics.domain;
            let center = kicks.center(&domain);
            each(&mut state.balls, |ball| {
                let toward = domain.nearest_separation(center, ball.x);
                // Within a radius of the point the pull fades, so that it has a direction everywhere.
                let distance = square(toward).sqrt().max(ball.radius).max(f64::MIN_POSITIVE);
                ball.v = add_scaled(ball.v, toward.map(|part| part / distance), kicks.strength * kicks.every);
            });
        }
        if let Some(rescaling) = self.rescaling.filter(|rescaling| is_due(rescaling.every)) {
            (if self.is_version_one { rescale } else { rescale_heat })(state, rescaling.temperature);
        }
    }
}

fn next_multiple(every: f64, after: f64) -> f64 {
    let count = libm::floor(after / every);
    let later = [count, count + 1.0, count + 2.0].map(|count| count * every).into_iter().find(|&time| time > after);
    later.unwrap_or(after.next_up())
}

/// Brings a state whose segments all start now to a kT, and leaves its flow alone. Balls that are all at rest stay so.
pub(super) fn rescale_heat(state: &mut State, temperature: f64) {
    let heat = Heat::of(state);
    let factor = (temperature / heat.temperature).sqrt();
    if factor.is_finite() {
        each(&mut state.balls, |ball| ball.v = add_scaled(heat.flow, sub(ball.v, heat.flow), factor));
    }
}

/// The same with all motion taken for heat.
pub(super) fn rescale(state: &mut State, temperature: f64) {
    let wanted = 0.5 * (state.dynamics.domain.dim * state.count()) as f64 * temperature;
    let factor = (wanted / state.kinetic_energy()).sqrt();
    if factor.is_finite() {
        each(&mut state.balls, |ball| ball.v = scale(ball.v, factor));
    }
}
