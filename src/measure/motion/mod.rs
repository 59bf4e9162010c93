//! The mean squared displacement, the velocity autocorrelation and the scattering function, along unwrapped paths.
//!
//! Time is cut into windows, and the tracers at the start of each are an *origin* that later states are compared with.
//! Every second origin is followed for two windows, every fourth for four, and so on. So the lags grow with the run, the
//! origins in memory only as its logarithm, and no two stretches of one lag overlap.

mod means;
mod scattering;
mod stored;

pub use stored::read;

use super::blocks::storable;
use super::census::{Census, spread_ids};
use super::clock::{Clock, Tempo, round_down};
use super::table::{Table, cells};
use super::theory::Fluid;
use super::{Estimate, Findings, Quantity, Settings, Spacing};
use crate::physics::vector::{dot, square, sub};
use crate::physics::{Ball, BallId, Vector};
use crate::state::{Balls, Heat, Scales, State};
use means::{Criteria, GROUPS, Mean, Means, Totals};
use serde::{Deserialize, Serialize};
use std::array::from_fn;
use std::f64::consts::TAU;

/// The most mean free times in a window, unless the settings say otherwise.
const WINDOW: f64 = 128.0;
/// Under this many mean free times, the slope of the displacement is not yet the diffusion coefficient.
const DIFFUSIVE: f64 = 24.0;
const LINEAR_LAGS: u32 = 128;
/// Where in the first window there are more origins, latest first, for when a transient takes the first of all.
const EARLY: [f64; 4] = [0.5, 0.25, 0.125, 0.0625];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Tracer(BallId, Vector, Vector);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Origin {
    time: f64,
    longest_lag: f64,
    epoch: usize,
    tracers: Vec<Tracer>,
    /// By lag so far and by part: each group's squared displacement along the open axes.
    squares: Vec<Vec<[f64; GROUPS]>>,
}

/// What the origins of a stretch of time have given. There are two stretches to a doubling, so that a transient can be
/// left out afterwards.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Epoch {
    begins: f64,
    /// By lag and by part.
    means: Vec<Vec<Means>>,
}

/// The name of a column, and where its values are.
type Column = (&'static str, fn(&Means) -> &Mean);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Motion {
    msd: bool,
    vacf: bool,
    /// That of the scattering function, if it is wanted.
    #[serde(default)]
    wavenumber: Option<f64>,
    most_tracers: usize,
    free_time: f64,
    /// All tracers are one part, and each listed species another.
    parts: usize,
    /// Its latest tick is the start of the next window.
    windows: Clock,
    /// From 0 to a window, and whether there are longer ones.
    lags: Vec<f64>,
    grows: bool,
    /// The times of the early origins that are still to come, latest first.
    early: Vec<f64>,
    origins: Vec<Origin>,
    epochs: Vec<Epoch>,
}

/// Sees the balls from their centre of mass, along the axes on which nothing can change its motion.
struct View<'a> {
    state: &'a State,
    heat: Heat,
    centre: Vector,
}

impl View<'_> {
    fn of(state: &State) -> View<'_> {
        let heat = Heat::of(state);
        let centre = |d: usize| state.sum(|ball| ball.mass * unwrapped(state, ball)[d]) / heat.mass;
        View { state, heat, centre: from_fn(|d| if heat.kept[d] { centre(d) } else { 0.0 }) }
    }

    fn trace(&self, ball: &Ball) -> Tracer {
        let (x, v) = (sub(unwrapped(self.state, ball), self.centre), self.heat.velocity(self.state, ball));
        Tracer(ball.id, x.map(storable), v.map(storable))
    }
}

fn unwrapped(state: &State, ball: &Ball) -> Vector {
    let (x, size) = (state.dynamics.flight(ball, state.clock).0, state.dynamics.domain.size);
    from_fn(|d| x[d] + f64::from(ball.images[d]) * size[d])
}

/// Walls bound the displacement across them, so diffusion is measured along the other axes if there are any.
fn open_axes(state: &State) -> Vec<usize> {
    let domain = &state.dynamics.domain;
    (0..domain.dim).filter(|&d| domain.periodic[d] || !domain.periodic.contains(&true)).collect()
}

impl Motion {
    /// `None` if the settings want none of the three.
    pub fn new(settings: &Settings, start: f64, finds_warmup: bool, tempo: Tempo, first: &State) -> Option<Motion> {
        let (msd, vacf) = (settings.wants(Quantity::Msd), settings.wants(Quantity::Vacf));
        let scattering = settings.wants(Quantity::Scattering);
        let census = (msd || vacf || scattering).then(|| Census::of(first))?;
        let wavenumber = scattering.then(|| settings.wavenumber.unwrap_or(TAU / census.mean_diameter));
        let (windows, free_time) = (tempo.clock(start, settings.max_lag, WINDOW), tempo.free_time);
        let is_linear = settings.lag_spacing == Some(Spacing::Linear);
        let shares: Vec<f64> = if is_linear {
            (0..=LINEAR_LAGS).map(|lag| f64::from(lag) / f64::from(LINEAR_LAGS)).collect()
        } else {
            // From about a tenth of a mean free time, or in a thin gas of the time in which flight relaxes the scattering.
            let shortest = wavenumber.map_or(free_time, |k| free_time.min(4.0 / (k * Scales::of(first).speed)));
            let clock = Clock::logarithmic(0.0, round_down(0.125 * shortest / windows.step).clamp(1e-12, 1.0 / 64.0));
            (0..).map(|tick| clock.time(tick)).take_while(|&share| share < 1.0).chain([1.0]).collect()
        };
        Some(Motion {
            msd,
            vacf,
            wavenumber,
            most_tracers: settings.tracers.unwrap_or(16_384),
            free_time,
            parts: 1 + census.listed_species(),
            windows,
            lags: shares.into_iter().map(|share| share * windows.step).collect(),
            grows: !is_linear && settings.max_lag.is_none() && tempo.is_alive,
            early: EARLY.iter().filter(|_| finds_warmup).map(|share| start + share * windows.step).collect(),
            origins: Vec::new(),
            epochs: Vec::new(),
        })
    }

    /// Beyond a window there are four to a doubling.
    fn lag(&self, index: usize) -> f64 {
        let longer = || Clock::logarithmic(0.0, self.windows.step / 4.0).time((index + 5 - self.lags.len()) as u64);
        self.lags.get(index).copied().unwrap_or_else(longer)
    }

    fn due(&self, origin: &Origin) -> f64 {
        origin.time + self.lag(origin.squares.len())
    }

    fn next_origin(&self) -> f64 {
        self.early.last().map_or(f64::INFINITY, |&time| time).min(self.windows.last())
    }

    pub fn next_stop(&self) -> f64 {
        self.origins.iter().map(|origin| self.due(origin)).fold(self.next_origin(), f64::min)
    }

    /// Does all that is due by `now`.
    pub fn tick(&mut self, now: f64, state: &State) {
        let view = View::of(state);
        while self.next_origin() <= now {
            self.add_origin(&view);
        }
        let mut origins = std::mem::take(&mut self.origins);
        origins.retain_mut(|origin| {
            let is_alive = |motion: &Motion, origin: &Origin| motion.lag(origin.squares.len()) <= origin.longest_lag;
            while is_alive(self, origin) && self.due(origin) <= now {
                self.compare(origin, &view);
            }
            is_alive(self, origin)
        });
        self.origins = origins;
    }

    fn add_origin(&mut self, view: &View) {
        let (time, window) = (self.next_origin(), self.windows.steps(self.windows.ticks));
        // The windows for which it is followed: the highest power of two that divides its number.
        let mut span = 1.0;
        let is_early = time < self.windows.last();
        if is_early {
            self.early.pop();
        } else {
            let powers = std::iter::successors(Some(1.0), |power| Some(2.0 * power));
            span = powers.take_while(|power| *power < 1e300 && window % power == 0.0).last().unwrap_or(1.0);
            self.windows.tick();
        }
        if is_early || window / span <= 3.0 {
            self.epochs.push(Epoch { begins: time, means: Vec::new() });
        }
        let balls = view.state.fetch(spread_ids(view.state, self.most_tracers));
        self.origins.push(Origin {
            time,
            longest_lag: storable(self.windows.step * if self.grows { span } else { 1.0 }),
            epoch: self.epochs.len() - 1,
            tracers: balls.iter().map(|ball| view.trace(ball)).collect(),
            squares: Vec::new(),
        });
    }

    fn compare(&mut self, origin: &mut Origin, view: &View) {
        let (axes, balls) = (open_axes(view.state), view.state.fetch(origin.tracers.iter().map(|tracer| tracer.0)));
        let mut totals = vec![[Totals::default(); GROUPS]; self.parts];
        for (place, Tracer(id, x0, v0)) in origin.tracers.iter().enumerate() {
            let Ok(index) = balls.binary_search_by_key(id, |ball| ball.id) else { continue };
            let (Tracer(_, x, v), species) = (view.trace(&balls[index]), balls[index].species);
            let (moved, group) = (sub(x, *x0), place * GROUPS / origin.tracers.len());
            let open: f64 = axes.iter().map(|&d| moved[d] * moved[d]).sum();
            let scattered = self.wavenumber.map_or(0.0, |k| scattering::over_directions(axes.len(), k * open.sqrt()));
            let terms = [1.0, square(moved), open, dot(v, *v0), scattered];
            for part in [0, 1 + usize::from(species)] {
                let sums = totals.get_mut(part).into_iter().flat_map(|groups| &mut groups[group]);
                sums.zip(terms).for_each(|(sum, term)| *sum += term);
            }
        }
        let index = origin.squares.len();
        origin.squares.push(totals.iter().map(|groups| groups.map(|sums| storable(sums[2]))).collect());
        // The slope is taken from a quarter of the lag, which leaves out the ballistic start.
        let early = (0..=index).rfind(|&early| self.lag(early) <= self.lag(index) / 4.0).unwrap_or(0);
        let span = 2.0 * axes.len() as f64 * (self.lag(index) - self.lag(early));
        let by_lag = &mut self.epochs[origin.epoch].means;
        by_lag.resize(by_lag.len().max(index + 1), vec![Means::default(); self.parts]);
        for ((means, groups), early) in by_lag[index].iter_mut().zip(&totals).zip(&origin.squares[early]) {
            means.add(groups, early, span);
        }
    }

    /// Each lag that was reached from an origin at `warmup` or later, and its means by part.
    fn since(&self, warmup: f64) -> Vec<(f64, Vec<Means>)> {
        let first = self.epochs.partition_point(|epoch| epoch.begins < warmup).min(self.epochs.len().saturating_sub(1));
        // The origins of the first window overlap, so only one of them counts.
        let counts = |&(index, epoch): &(usize, &Epoch)| index == first || epoch.begins >= self.windows.time(1);
        let mut lags: Vec<(f64, Vec<Means>)> = Vec::new();
        for (_, epoch) in self.epochs.iter().enumerate().skip(first).filter(counts) {
            lags.extend((lags.len()..epoch.means.len()).map(|lag| (self.lag(lag), vec![Means::default(); self.parts])));
            let pairs = lags.iter_mut().zip(&epoch.means).flat_map(|((_, all), own)| all.iter_mut().zip(own));
            pairs.for_each(|(all, own)| all.merge(own));
        }
        lags.retain(|(_, means)| means[0].msd.estimate().is_some());
        lags
    }

    /// Named after its first column.
    fn table(&self, lags: &[(f64, Vec<Means>)], columns: &[Column], enskog: Option<impl Fn(f64) -> f64>) -> Table {
        let mut names = vec!["lag".to_owned()];
        for part in 0..self.parts {
            let species = if part == 0 { String::new() } else { format!("_{}", part - 1) };
            names
                .extend(columns.iter().flat_map(|(name, _)| ["", "_error"].map(|end| format!("{name}{species}{end}"))));
        }
        names.extend(enskog.iter().map(|_| "enskog".to_owned()));
        let mut table = Table::new(columns[0].0, &names);
        for (lag, means) in lags {
            let means = means.iter().flat_map(|means| columns.iter().flat_map(|(_, of)| cells(of(means).estimate())));
            table.push([*lag].into_iter().chain(means).chain(enskog.iter().map(|enskog| enskog(*lag))));
        }
        table
    }

    pub fn report(&self, end: &State, warmup: f64, temperature: f64, is_steady: bool, into: &mut Findings) {
        let (fluid, lags) = (Fluid::of(end), self.since(warmup));
        if self.msd {
            let enskog = fluid.map(|fluid| move |lag| fluid.enskog_msd(temperature, lag));
            let columns: [Column; 2] = [("msd", |means| &means.msd), ("diffusion", |means| &means.diffusion)];
            into.tables.push(self.table(&lags, &columns, enskog));
            if !is_steady {
                into.estimates.species_diffusion = vec![None; self.parts - 1];
                into.warnings.push("there is no diffusion coefficient, since the run never became steady".into());
            } else if !lags.is_empty() {
                self.report_diffusion(end, &lags, into);
            }
        }
        if self.vacf {
            let enskog = fluid.map(|fluid| move |lag| fluid.enskog_vacf(temperature, lag));
            into.tables.push(self.table(&lags, &[("vacf", |means| &means.vacf)], enskog));
        }
        if self.wavenumber.is_some() {
            into.tables.push(self.table(&lags, &[("scattering", |means| &means.scattering)], None::<fn(f64) -> f64>));
            if !is_steady {
                into.estimates.species_relaxation_time = vec![None; self.parts - 1];
                into.warnings.push("there is no relaxation time, since the run never became steady".into());
            } else if !lags.is_empty() {
                let curve = |part: usize| -> Vec<_> {
                    lags.iter().filter_map(|(lag, means)| Some((*lag, means[part].scattering.estimate()?))).collect()
                };
                let each = (0..self.parts).map(|part| scattering::relaxation_time(&curve(part)));
                (into.estimates.relaxation_time, into.estimates.species_relaxation_time) =
                    by_part("relaxation time", each.collect(), &mut into.warnings);
            }
        }
    }

    fn report_diffusion(&self, end: &State, lags: &[(f64, Vec<Means>)], into: &mut Findings) {
        /// The share of a closed box that balls may spread over while the walls slow them by under 5%.
        const UNBOUNDED: f64 = 1.0 / 30.0;
        let (domain, axes, radius) = (&end.dynamics.domain, open_axes(end), Scales::of(end).radius);
        let room = |&d: &usize| if domain.periodic[d] { f64::INFINITY } else { UNBOUNDED * domain.size[d] };
        let room = axes.iter().map(room).fold(f64::INFINITY, f64::min);
        let criteria = Criteria {
            axes: axes.len() as f64,
            least_lag: DIFFUSIVE * self.free_time,
            least_square: radius * radius,
            most_square: axes.len() as f64 * room * room,
        };
        let of_part = |part: usize| criteria.diffusion(lags.iter().map(|(lag, means)| (*lag, &means[part])));
        (into.estimates.diffusion, into.estimates.species_diffusion) =
            by_part("diffusion coefficient", (0..self.parts).map(of_part).collect(), &mut into.warnings);
    }
}

/// The estimate of all tracers and those of the species. It warns of the first that is missing.
fn by_part(
    name: &str,
    each: Vec<Result<Estimate, String>>,
    warnings: &mut Vec<String>,
) -> (Option<Estimate>, Vec<Option<Estimate>>) {
    if let Some((part, Err(reason))) = each.iter().enumerate().find(|(_, found)| found.is_err()) {
        let whose = if part == 0 { String::new() } else { format!(" for species {}", part - 1) };
        warnings.push(format!("there is no {name}{whose}: {reason}"));
    }
    let mut each = each.into_iter().map(Result::ok);
    (each.next().flatten(), each.collect())
}
