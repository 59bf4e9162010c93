//! All the measurements of one run, and the stops that they need.

use super::clock::Tempo;
use super::heat_flux::HeatFlux;
use super::internal::Internal;
use super::log::Log;
use super::moments::Moments;
use super::motion::Motion;
use super::samples::Samples;
use super::scope::within_scope;
use super::steadiness::{energy_wander, melting_warning};
use super::table::Table;
use super::thermo::Thermo;
use super::transport::Transport;
use super::{Estimates, Quantity, Settings};
use crate::Result;
use crate::physics::Vector;
use crate::state::{Balls, Heat, State, Tally};
use serde::{Deserialize, Serialize};
use std::cell::LazyCell;

/// Decisions before this time are those of time 0.
const AT_ONCE: f64 = 1e-39;
/// What `Transport` measures.
const COEFFICIENTS: [Quantity; 2] = [Quantity::Viscosity, Quantity::Conductivity];

/// What the measurements must know of a run, beyond their settings and its first state.
#[derive(Clone, Copy, Debug, Default)]
pub struct Plan {
    /// The time at which means begin, and whether a transient after it is looked for and left out.
    pub warmup: f64,
    pub finds_warmup: bool,
    /// Whether the run changes the velocities at stops.
    pub rescaled: bool,
    /// The point that kicks draw the balls to.
    pub attractor: Option<Vector>,
    /// Whether `Measurements::observe` gives the rows of a log.
    pub log: bool,
    /// Whether the run changes its box at stops.
    pub resizes: bool,
    pub flow: Option<FlowPlan>,
}

/// The sources and sinks of a run.
#[derive(Clone, Copy, Debug)]
pub struct FlowPlan {
    /// The time between their stops.
    pub every: f64,
    pub sinks: usize,
}

/// The results at the end of a run.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// The time at which the means begin.
    pub warmup: f64,
    pub estimates: Estimates,
    pub warnings: Vec<String>,
    pub tables: Vec<Table>,
}

/// The run gives every tally to `add`, never runs past `next_stop`, and calls `observe` on reaching it. It
/// may also stop anywhere else, and this may be stored and restored there, without changing a bit of the findings.
///
/// Each part keeps its own clock, so that switching one on changes no other's results, unless it shows a longer transient.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measurements {
    settings: Settings,
    warmup: f64,
    #[serde(default)]
    finds_warmup: bool,
    warm: bool,
    thermo: Thermo,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    internal: Option<Internal>,
    samples: Option<Samples>,
    #[serde(deserialize_with = "super::motion::read")]
    motion: Option<Motion>,
    log: Option<Log>,
    /// Whether `warmup` is the time of a decision.
    #[serde(default)]
    restarted: bool,
    #[serde(default)]
    transport: Option<Transport>,
    #[serde(default)]
    heat_flux: Option<HeatFlux>,
    /// Warnings of what was asked for and has no meaning in this run.
    #[serde(default)]
    out_of_scope: Vec<String>,
}

impl Measurements {
    /// `settings` have passed `Settings::validate`, and `first` is the state at time 0.
    pub fn new(settings: &Settings, plan: Plan, first: &State) -> Result<Measurements> {
        let (warmup, tempo) = (plan.warmup, Tempo::of(first).with_stops_every(plan.flow.map(|flow| flow.every)));
        let (possible, out_of_scope) = within_scope(settings, plan, first);
        let coefficients: Vec<_> = COEFFICIENTS.into_iter().filter(|&quantity| possible.wants(quantity)).collect();
        let mut measurements = Measurements {
            settings: settings.clone(),
            warmup,
            finds_warmup: plan.finds_warmup,
            warm: warmup <= 0.0,
            thermo: Thermo::new(settings, plan, tempo, first),
            internal: Internal::new(warmup, settings.every, tempo, first),
            samples: Samples::new(&possible, warmup, tempo, first)?,
            motion: Motion::new(settings, warmup, plan.finds_warmup, tempo, first),
            restarted: false,
            log: plan.log.then(|| Log::new(settings, tempo, first)),
            transport: (!coefficients.is_empty()).then(|| Transport::new(coefficients, warmup, tempo, first)),
            heat_flux: possible.wants(Quantity::HeatFlux).then(|| HeatFlux::new(warmup, tempo)),
            out_of_scope,
        };
        measurements.follow_tracers(0.0, || first);
        Ok(measurements)
    }

    /// Begins the means again, since a decision at `time` has made `state` another system. The log goes on.
    pub fn restart(&mut self, time: f64, plan: Plan, state: &State) -> Result<()> {
        let plan = Plan { warmup: self.warmup.max(time), log: false, ..plan };
        let fresh = Measurements::new(&self.settings, plan, state)?;
        *self = Measurements { log: self.log.take(), restarted: time > self.warmup.max(AT_ONCE), ..fresh };
        Ok(())
    }

    /// Puts the measurements of a new stage in the place of these. The log goes on.
    pub fn give_way_to(&mut self, fresh: Measurements) {
        *self = Measurements { log: self.log.take(), ..fresh };
    }

    /// Notes what sources have added at `time`, and then what each sink has taken.
    pub fn count_flow(&mut self, time: f64, counts: &[u64]) {
        self.thermo.extent.iter_mut().filter(|_| time > self.warmup).for_each(|extent| extent.count(counts));
    }

    /// Brings what a checkpoint of any version holds to today's meanings. It is collective.
    pub fn upgrade(&mut self, finds_warmup: bool, state: &State) {
        self.finds_warmup = finds_warmup;
        self.thermo.upgrade(state);
        self.samples.iter_mut().flat_map(|samples| &mut samples.profile).for_each(|profile| profile.widen());
    }

    /// What `EngineOptions::virial_tensor` must be.
    pub fn needs_virial_tensor(&self) -> bool {
        self.settings.wants(Quantity::Tensor) || self.needs_currents()
    }

    /// What `EngineOptions::currents` must be. A restart does not change it.
    pub fn needs_currents(&self) -> bool {
        let is_logged = self.log.as_ref().is_some_and(|log| log.moments.is_some());
        is_logged || COEFFICIENTS.iter().any(|&quantity| self.settings.wants(quantity))
    }

    /// The log's first line, with its line feed.
    pub fn log_header(&self) -> String {
        self.log.as_ref().map(Log::header).unwrap_or_default()
    }

    /// What the user should know before the run, as well as after it.
    pub fn out_of_scope(&self) -> &[String] {
        &self.out_of_scope
    }

    fn moments(&mut self) -> impl Iterator<Item = &mut Moments> {
        let logged = self.log.iter_mut().flat_map(|log| &mut log.moments);
        self.transport.iter_mut().map(|transport| &mut transport.moments).chain(logged)
    }

    /// Whatever changes a velocity at a stop comes between this and `after_edit`, since no tally sees it. Both are collective.
    pub fn before_edit(&mut self, state: &State) {
        self.moments().for_each(|moments| moments.close(state));
    }

    pub fn after_edit(&mut self, state: &State) {
        self.moments().for_each(|moments| moments.begin(state));
    }

    /// The time since the start of the run at which `observe` is due. It may be infinity.
    pub fn next_stop(&self) -> f64 {
        let others = [
            self.internal.as_ref().map(|internal| internal.clock.next()),
            self.samples.as_ref().map(|samples| samples.clock.next()),
            self.motion.as_ref().map(Motion::next_stop),
            self.log.as_ref().map(|log| log.clock.next()),
            self.transport.as_ref().map(|transport| transport.clock.next()),
            self.heat_flux.as_ref().map(|flux| flux.clock.next()),
        ];
        others.into_iter().flatten().fold(if self.warm { self.thermo.next_stop() } else { self.warmup }, f64::min)
    }

    pub fn add(&mut self, tally: &Tally) {
        if self.warm {
            self.thermo.add(tally);
            self.heat_flux.iter_mut().for_each(|flux| flux.add(tally));
            self.transport.iter_mut().for_each(|transport| transport.moments.add(tally));
        }
        self.log.iter_mut().for_each(|log| log.add(tally));
    }

    /// Does all that is due at `next_stop`, and returns the log's next line if one is. A plain elastic run never calls
    /// `state`, which copies every ball.
    pub fn observe(&mut self, state: impl FnOnce() -> State) -> Option<String> {
        let (now, state) = (self.next_stop(), LazyCell::new(state));
        if !self.warm && self.warmup <= now {
            self.warm = true;
            if self.thermo.needs_state() {
                self.thermo.begin(&state);
            }
            self.transport.iter_mut().for_each(|transport| transport.moments = Moments::new(&state));
        }
        // After a very long warm-up, several ticks can round to one time.
        while self.thermo.next_stop() <= now {
            self.thermo.tick(self.thermo.needs_state().then(|| &*state));
        }
        while let Some(internal) = self.internal.as_mut().filter(|internal| internal.clock.next() <= now) {
            internal.tick(&state);
        }
        while let Some(samples) = self.samples.as_mut().filter(|samples| samples.clock.next() <= now) {
            samples.tick(&state);
        }
        while let Some(transport) = self.transport.as_mut().filter(|transport| transport.clock.next() <= now) {
            transport.tick(&state);
        }
        while let Some(flux) = self.heat_flux.as_mut().filter(|flux| flux.clock.next() <= now) {
            flux.tick();
        }
        self.follow_tracers(now, || &*state);
        self.log.as_mut().filter(|log| log.clock.next() <= now).map(|log| log.tick(&state))
    }

    fn follow_tracers<'a>(&mut self, now: f64, state: impl Fn() -> &'a State) {
        if let Some(motion) = self.motion.as_mut().filter(|motion| motion.next_stop() <= now) {
            motion.tick(now, state());
        }
    }

    /// The results so far, given the state at the present stop. The run can go on afterwards.
    pub fn findings(&self, end: &State) -> Findings {
        let (whole, mut samples) = (self.thermo.ended(end), self.samples.clone());
        let others = samples.iter().map(Samples::settled_at).chain(self.heat_flux.iter().map(HeatFlux::settled_at));
        let settled =
            || others.chain(self.internal.iter().map(Internal::settled_at)).fold(whole.settled_at(), f64::max);
        let warmup = if self.finds_warmup { settled() } else { self.warmup };
        let (mut findings, mut thermo) = (Findings { warmup, ..Findings::default() }, whole.clone());
        thermo.discard(warmup);
        samples.iter_mut().for_each(|samples| samples.discard(warmup));
        findings.warnings.clone_from(&self.out_of_scope);
        if self.restarted {
            let time = self.warmup;
            findings
                .warnings
                .push(format!("means and tables begin at time {time}, when the last decision changed the balls"));
        }
        if end.time() > self.warmup {
            thermo.estimate(&mut findings.estimates);
            findings.warnings.extend(thermo.warning(&whole, !self.finds_warmup));
        } else if self.warmup > 0.0 && !self.restarted {
            findings.warnings.push("the run ended within its warm-up, so no mean was measured: raise --time".into());
        }
        if end.dynamics.obstacles.is_some() && [Quantity::Rdf, Quantity::Sk].iter().any(|&of| self.settings.wants(of)) {
            findings
                .warnings
                .push("g(r) and S(k) are normalised to the whole box, so they show the obstacles too".into());
        }
        let has_flow = thermo.extent.as_ref().is_some_and(|extent| extent.has_flow());
        if has_flow && self.settings.wants(Quantity::Rdf) {
            findings
                .warnings
                .push("g(r) is normalised to the last number of balls, which sources and sinks change".into());
        }
        // Means over snapshots are normalised to the mean box.
        let is_sampled = samples.as_ref().is_some_and(|samples| samples.clock.ticks > 0) && !has_flow;
        let resized =
            findings.estimates.mean_packing_fraction.filter(|_| is_sampled).map(|mean| end.at_packing(mean.value));
        findings.tables.push(whole.table());
        self.internal.iter().for_each(|internal| internal.report(end, warmup, !self.finds_warmup, &mut findings));
        findings
            .tables
            .extend(whole.asked_tables().chain(self.samples.iter().flat_map(|samples| samples.histories(end))));
        let temperature =
            findings.estimates.mean_temperature.map_or_else(|| Heat::of(end).temperature, |mean| mean.value);
        samples.iter().for_each(|samples| {
            samples.report(resized.as_ref().unwrap_or(end), temperature, !self.finds_warmup, &mut findings)
        });
        let is_settling = thermo.settling.as_ref().is_some_and(|settling| settling.height().is_drifting());
        let is_steady = !is_settling && !thermo.is_temperature_drifting();
        self.motion.iter().for_each(|motion| motion.report(end, warmup, temperature, is_steady, &mut findings));
        self.transport
            .iter()
            .for_each(|transport| transport.report(end, warmup, temperature, is_steady, &mut findings));
        self.heat_flux.iter().for_each(|flux| flux.report(end, warmup, &mut findings));
        if end.time() > self.warmup {
            findings.estimates.widen(energy_wander(end, end.time() - warmup));
            let settling =
                is_settling.then(|| "the balls are still settling, so no mean has an error bar: raise --time".into());
            if let Some(warning) = settling.or_else(|| melting_warning(end, temperature)) {
                findings.estimates.withhold_errors();
                findings.warnings.push(warning);
            }
        }
        findings
    }
}

/// The speeds and g(r) of one state, for a report on a run that did not sample them.
pub fn glance(state: &State) -> Vec<Table> {
    /// Beyond this g(r) would take seconds that nobody asked for.
    const MOST_FOR_RDF: usize = 1 << 20;
    let mut settings = Settings { quantities: vec![Quantity::Speeds], bins: Some(60), ..Settings::default() };
    settings.quantities.extend((state.count() <= MOST_FOR_RDF).then_some(Quantity::Rdf));
    let mut findings = Findings::default();
    if let Ok(Some(samples)) = Samples::new(&settings, 0.0, Tempo::of(state), state) {
        samples.report(state, Heat::of(state).temperature, true, &mut findings);
    }
    findings.tables
}
