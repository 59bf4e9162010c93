//! The mean squared displacement and the velocity autocorrelation, along unwrapped paths.
//!
//! Time after the warm-up is cut into windows as long as the longest lag. Each window compares the tracers with what
//! they were at its start, so only one old state is kept, and long lags cost few stops.

use super::blocks::storable;
use super::census::{Census, spread_ids};
use super::clock::{Clock, Tempo, round_down};
use super::table::{Table, cells};
use super::theory::Fluid;
use super::{Estimate, Findings, Quantity, Settings, Spacing};
use crate::physics::vector::{dot, square, sub};
use crate::physics::{Ball, BallId, Vector};
use crate::state::{Balls, State};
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

/// Of all tracers or of one species, at one lag.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Means {
    msd: Mean,
    vacf: Mean,
    diffusion: Mean,
    /// Each group's squared displacement along the open axes, in the latest window that got here.
    spread: [f64; GROUPS],
}

/// A group's number of tracers, and its sums of squared displacement, of that along the open axes, and of v(0)·v.
type Totals = [f64; 4];

impl Means {
    /// The slope is that from the means of an `early` lag, with `span` as its divisor.
    fn add(&mut self, groups: &[Totals; GROUPS], early: &Means, span: f64) {
        for (group, &[tracers, msd, spread, vacf]) in groups.iter().enumerate().filter(|(_, sums)| sums[0] > 0.0) {
            self.msd.add(tracers, msd);
            self.vacf.add(tracers, vacf);
            self.spread[group] = storable(spread);
            if span > 0.0 {
                self.diffusion.add(tracers, (spread - early.spread[group]) / span);
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Lag {
    /// Of a window.
    share: f64,
    /// Of all tracers, and then of each listed species.
    means: Vec<Means>,
}

/// The name of a column, and where its values are.
type Column = (&'static str, fn(&Means) -> &Mean);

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
    pub fn new(settings: &Settings, start: f64, tempo: Tempo, first: &State) -> Option<Motion> {
        let (msd, vacf) = (settings.wants(Quantity::Msd), settings.wants(Quantity::Vacf));
        let means = (msd || vacf).then(|| vec![Means::default(); 1 + Census::of(first).listed_species()])?;
        let (windows, free_time) = (tempo.clock(start, settings.max_lag, WINDOW), tempo.free_time);
        let shares: Vec<f64> = if settings.lag_spacing == Some(Spacing::Linear) {
            (0..=LINEAR_LAGS).map(|lag| f64::from(lag) / f64::from(LINEAR_LAGS)).collect()
        } else {
            // From about a tenth of a mean free time.
            let clock = Clock::logarithmic(0.0, round_down(0.125 * free_time / windows.step).clamp(1e-12, 1.0 / 64.0));
            (0..).map(|tick| clock.time(tick)).take_while(|&share| share < 1.0).chain([1.0]).collect()
        };
        Some(Motion {
            msd,
            vacf,
            most_tracers: settings.tracers.unwrap_or(16_384),
            free_time,
            windows,
            lags: shares.into_iter().map(|share| Lag { share, means: means.clone() }).collect(),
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
            let balls = state.fetch(spread_ids(state, self.most_tracers));
            self.tracers = balls.iter().map(|ball| trace(state, ball)).collect();
        }
        self.compare(state);
        self.next_lag = (self.next_lag + 1) % self.lags.len();
        if self.next_lag == 0 {
            self.windows.tick();
        }
    }

    fn compare(&mut self, state: &State) {
        let (axes, balls) = (open_axes(state), state.fetch(self.tracers.iter().map(|tracer| tracer.0)));
        let mut totals = vec![[Totals::default(); GROUPS]; self.lags[0].means.len()];
        for (place, Tracer(id, x0, v0)) in self.tracers.iter().enumerate() {
            let Ok(index) = balls.binary_search_by_key(id, |ball| ball.id) else { continue };
            let (Tracer(_, x, v), species) = (trace(state, &balls[index]), balls[index].species);
            let (moved, group) = (sub(x, *x0), place * GROUPS / self.tracers.len());
            let terms = [1.0, square(moved), axes.iter().map(|&d| moved[d] * moved[d]).sum(), dot(v, *v0)];
            for part in [0, 1 + usize::from(species)] {
                let sums = totals.get_mut(part).into_iter().flat_map(|groups| &mut groups[group]);
                sums.zip(terms).for_each(|(sum, term)| *sum += term);
            }
        }
        // The slope is taken from a quarter of the lag, which leaves out the ballistic start.
        let share = self.lags[self.next_lag].share;
        let early = self.lags[self.lags.partition_point(|lag| lag.share <= share / 4.0) - 1].clone();
        let span = 2.0 * axes.len() as f64 * (share - early.share) * self.windows.step;
        for ((means, groups), early) in self.lags[self.next_lag].means.iter_mut().zip(&totals).zip(&early.means) {
            means.add(groups, early, span);
        }
    }

    fn reached(&self) -> impl DoubleEndedIterator<Item = &Lag> {
        self.lags.iter().filter(|lag| lag.means[0].msd.groups > 0.0)
    }

    /// Named after its first column.
    fn table(&self, columns: &[Column], enskog: Option<impl Fn(f64) -> f64>) -> Table {
        let mut names = vec!["lag".to_owned()];
        for part in 0..self.lags[0].means.len() {
            let species = if part == 0 { String::new() } else { format!("_{}", part - 1) };
            names
                .extend(columns.iter().flat_map(|(name, _)| ["", "_error"].map(|end| format!("{name}{species}{end}"))));
        }
        names.extend(enskog.iter().map(|_| "enskog".to_owned()));
        let mut table = Table::new(columns[0].0, &names);
        for lag in self.reached() {
            let time = lag.share * self.windows.step;
            let means =
                lag.means.iter().flat_map(|means| columns.iter().flat_map(|(_, of)| cells(of(means).estimate())));
            table.push([time].into_iter().chain(means).chain(enskog.iter().map(|enskog| enskog(time))));
        }
        table
    }

    pub fn report(&self, end: &State, temperature: f64, into: &mut Findings) {
        let fluid = Fluid::of(end);
        if self.msd {
            let enskog = fluid.map(|fluid| move |lag| fluid.enskog_msd(temperature, lag));
            into.tables
                .push(self.table(&[("msd", |means| &means.msd), ("diffusion", |means| &means.diffusion)], enskog));
            if let Some(last) = self.reached().next_back() {
                let mut each = last.means.iter().map(|means| means.diffusion.estimate());
                into.estimates.diffusion = each.next().flatten();
                into.estimates.species_diffusion = each.collect();
                into.warnings.extend(self.warning(end, last));
            }
        }
        if self.vacf {
            let enskog = fluid.map(|fluid| move |lag| fluid.enskog_vacf(temperature, lag));
            into.tables.push(self.table(&[("vacf", |means| &means.vacf)], enskog));
        }
    }

    fn warning(&self, end: &State, last: &Lag) -> Option<String> {
        let (lag, msd) = (last.share * self.windows.step, last.means[0].msd.estimate()?.value);
        if lag < DIFFUSIVE * self.free_time {
            return Some(format!(
                "the longest lag, {lag}, is too short for the diffusion coefficient: raise --time or measure.max_lag"
            ));
        }
        let (dynamics, mass) = (&end.dynamics, end.sum(|ball| ball.mass));
        let flow = |d: usize| end.sum(|ball| ball.mass * ball.v[d]) / mass * lag;
        let carried = square(from_fn(|d| if dynamics.domain.periodic[d] { flow(d) } else { 0.0 }));
        let lasts = dynamics.andersen.is_none() && dynamics.wall_temperature.iter().all(Option::is_none);
        (lasts && carried > 0.02 * msd).then(|| {
            "the balls move as a whole, which the displacement and the diffusion coefficient include: \
             start with no total momentum"
                .to_owned()
        })
    }
}
