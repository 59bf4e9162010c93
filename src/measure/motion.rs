//! The mean squared displacement and the velocity autocorrelation, along unwrapped paths.
//!
//! Time after the warm-up is cut into windows as long as the longest lag. Each window compares the tracers with what
//! they were at its start, so only one old state is kept, and long lags cost few stops.

use super::blocks::storable;
use super::census::spread_indices;
use super::clock::{Clock, EVEN_TICKS, round_down};
use super::table::{Table, cells};
use super::theory::Fluid;
use super::{Estimate, Findings, Quantity, Settings, Spacing};
use crate::physics::vector::{dot, square, sub};
use crate::physics::{Ball, BallId, Vector};
use crate::state::{State, Sum};
use serde::{Deserialize, Serialize};
use std::array::from_fn;

/// The most mean free times in a window, unless the settings say otherwise.
const WINDOW: f64 = 128.0;
/// Under this many mean free times, the slope of the displacement is not yet the diffusion coefficient.
const DIFFUSIVE: f64 = 24.0;
const LINEAR_LAGS: u32 = 128;
/// The tracers are cut into groups, whose scatter gives errors even from one window.
const GROUPS: usize = 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Tracer(BallId, Vector, Vector);

/// A mean over tracers, whose error comes from the scatter of groups.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Mean {
    groups: f64,
    tracers: f64,
    sum: f64,
    squares: f64,
}

impl Mean {
    fn add(&mut self, tracers: f64, sum: f64) {
        (self.groups, self.tracers) = (self.groups + 1.0, self.tracers + tracers);
        (self.sum, self.squares) = (storable(self.sum + sum), storable(self.squares + sum * sum / tracers));
    }

    fn estimate(&self) -> Option<Estimate> {
        let mean = self.sum / self.tracers;
        let variance = (self.squares / self.tracers - mean * mean).max(0.0) / (self.groups - 1.0);
        Estimate::new(mean, (self.groups >= 4.0).then(|| variance.sqrt()))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Lag {
    /// Of a window.
    share: f64,
    msd: Mean,
    vacf: Mean,
    diffusion: Mean,
    /// Each group's squared displacement along the open axes, in the latest window that got here.
    spread: [f64; GROUPS],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Motion {
    msd: bool,
    vacf: bool,
    most_tracers: usize,
    free_time: f64,
    /// Ticks at the start of each window but the first.
    windows: Clock,
    /// The first is 0.
    lags: Vec<Lag>,
    next_lag: usize,
    /// At the start of this window.
    tracers: Vec<Tracer>,
}

fn trace(state: &State, ball: &Ball) -> Tracer {
    let (now, size) = (state.present(ball), state.dynamics.domain.size);
    Tracer(now.id, from_fn(|d| storable(now.x[d] + f64::from(now.images[d]) * size[d])), now.v.map(storable))
}

/// Walls bound the displacement across them, so diffusion is measured along the other axes if there are any.
fn open_axes(state: &State) -> Vec<usize> {
    let domain = &state.dynamics.domain;
    (0..domain.dim).filter(|&d| domain.periodic[d] || !domain.periodic.contains(&true)).collect()
}

impl Motion {
    /// `None` if the settings want neither measurement.
    pub fn new(settings: &Settings, start: f64, free_time: f64) -> Option<Motion> {
        let windows = Clock::given_or(start, settings.max_lag, round_down(WINDOW * free_time), EVEN_TICKS);
        let shares: Vec<f64> = if settings.lag_spacing == Some(Spacing::Linear) {
            (0..=LINEAR_LAGS).map(|lag| f64::from(lag) / f64::from(LINEAR_LAGS)).collect()
        } else {
            // From about a tenth of a mean free time.
            let clock = Clock::logarithmic(0.0, round_down(0.125 * free_time / windows.step).clamp(1e-12, 1.0 / 64.0));
            (0..).map(|tick| clock.time(tick)).take_while(|&share| share < 1.0).chain([1.0]).collect()
        };
        let (msd, vacf) = (settings.wants(Quantity::Msd), settings.wants(Quantity::Vacf));
        (msd || vacf).then(|| Motion {
            msd,
            vacf,
            most_tracers: settings.tracers.unwrap_or(16_384),
            free_time,
            windows,
            lags: shares.into_iter().map(|share| Lag { share, ..Lag::default() }).collect(),
            next_lag: 0,
            tracers: Vec::new(),
        })
    }

    pub fn next_stop(&self) -> f64 {
        let windows = &self.windows;
        windows.start + windows.step * (windows.steps(windows.ticks) + self.lags[self.next_lag].share)
    }

    pub fn tick(&mut self, state: &State) {
        if self.next_lag == 0 {
            let indices = spread_indices(state.balls.len(), self.most_tracers);
            self.tracers = indices.into_iter().map(|index| trace(state, &state.balls[index])).collect();
        }
        self.compare(state);
        self.next_lag = (self.next_lag + 1) % self.lags.len();
        if self.next_lag == 0 {
            self.windows.tick();
        }
    }

    fn compare(&mut self, state: &State) {
        let axes = open_axes(state);
        let mut groups = [[0.0; 4]; GROUPS];
        for (place, Tracer(id, x0, v0)) in self.tracers.iter().enumerate() {
            let Ok(index) = state.balls.binary_search_by_key(id, |ball| ball.id) else { continue };
            let Tracer(_, x, v) = trace(state, &state.balls[index]);
            let moved = sub(x, *x0);
            let terms = [1.0, square(moved), axes.iter().map(|&d| moved[d] * moved[d]).sum(), dot(v, *v0)];
            groups[place * GROUPS / self.tracers.len()].iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        }
        // The slope is taken from a quarter of the lag, which leaves out the ballistic start.
        let share = self.lags[self.next_lag].share;
        let early = self.lags.iter().rfind(|lag| lag.share <= share / 4.0).cloned().unwrap_or_default();
        let span = 2.0 * axes.len() as f64 * (share - early.share) * self.windows.step;
        let lag = &mut self.lags[self.next_lag];
        for (group, [tracers, msd, spread, vacf]) in groups.into_iter().enumerate().filter(|(_, sums)| sums[0] > 0.0) {
            lag.msd.add(tracers, msd);
            lag.vacf.add(tracers, vacf);
            lag.spread[group] = storable(spread);
            if span > 0.0 {
                lag.diffusion.add(tracers, (spread - early.spread[group]) / span);
            }
        }
    }

    pub fn report(&self, end: &State, temperature: f64, into: &mut Findings) {
        let (fluid, time) = (Fluid::of(end), |lag: &Lag| lag.share * self.windows.step);
        let reached = || self.lags.iter().filter(|lag| lag.msd.groups > 0.0);
        let table = |name, columns: &[&str], theory: fn(&Fluid, f64, f64) -> f64, means: fn(&Lag) -> Vec<&Mean>| {
            let mut table = Table::new(name, &columns[..columns.len() - usize::from(fluid.is_none())]);
            for lag in reached() {
                let measured = means(lag).into_iter().flat_map(|mean| cells(mean.estimate()));
                let expected = fluid.map(|fluid| theory(&fluid, temperature, time(lag)));
                table.push([time(lag)].into_iter().chain(measured).chain(expected));
            }
            table
        };
        if self.msd {
            let columns = ["lag", "msd", "msd_error", "diffusion", "diffusion_error", "enskog"];
            into.tables.push(table("msd", &columns, Fluid::enskog_msd, |lag| vec![&lag.msd, &lag.diffusion]));
            if let Some(last) = reached().next_back() {
                into.estimates.diffusion = last.diffusion.estimate();
                into.warnings.extend(self.warning(end, last));
            }
        }
        if self.vacf {
            let columns = ["lag", "vacf", "vacf_error", "enskog"];
            into.tables.push(table("vacf", &columns, Fluid::enskog_vacf, |lag| vec![&lag.vacf]));
        }
    }

    fn warning(&self, end: &State, last: &Lag) -> Option<String> {
        let (lag, msd) = (last.share * self.windows.step, last.msd.estimate()?.value);
        if lag < DIFFUSIVE * self.free_time {
            return Some(format!(
                "the longest lag, {lag}, is too short for the diffusion coefficient: raise --time or measure.max_lag"
            ));
        }
        let (dynamics, mass) = (&end.dynamics, Sum::over(&end.balls, |ball| ball.mass));
        let flow = |d: usize| Sum::over(&end.balls, |ball| ball.mass * ball.v[d]) / mass * lag;
        let carried = square(from_fn(|d| if dynamics.domain.periodic[d] { flow(d) } else { 0.0 }));
        let lasts = dynamics.andersen.is_none() && dynamics.wall_temperature.iter().all(Option::is_none);
        (lasts && carried > 0.02 * msd).then(|| {
            "the balls move as a whole, which the displacement and the diffusion coefficient include: \
             start with no total momentum"
                .to_owned()
        })
    }
}
