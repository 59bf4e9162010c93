//! Means over tracers at one lag, and what they say of diffusion.

use crate::measure::Estimate;
use crate::measure::blocks::storable;
use serde::{Deserialize, Serialize};

/// The tracers are cut into groups, whose scatter gives errors even from one window.
pub const GROUPS: usize = 16;

/// A mean over tracers, whose error comes from the scatter of groups.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mean {
    groups: f64,
    tracers: f64,
    sum: f64,
    squares: f64,
}

impl Mean {
    fn add(&mut self, tracers: f64, sum: f64) {
        self.merge(&Mean { groups: 1.0, tracers, sum, squares: sum * sum / tracers });
    }

    fn merge(&mut self, other: &Mean) {
        (self.groups, self.tracers) = (self.groups + other.groups, self.tracers + other.tracers);
        (self.sum, self.squares) = (storable(self.sum + other.sum), storable(self.squares + other.squares));
    }

    pub fn estimate(&self) -> Option<Estimate> {
        let mean = self.sum / self.tracers;
        let variance = (self.squares / self.tracers - mean * mean).max(0.0) / (self.groups - 1.0);
        Estimate::new(mean, (self.groups >= 4.0).then(|| variance.sqrt()))
    }
}

/// A group's number of tracers, and its sums of squared displacement, of that along the open axes, of v(0)·v, and of
/// the scattering function.
pub type Totals = [f64; 5];

/// Of all tracers or of one species, at one lag.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Means {
    pub msd: Mean,
    pub vacf: Mean,
    pub diffusion: Mean,
    /// The part of `msd` that lies along the open axes.
    #[serde(default)]
    pub open: Mean,
    #[serde(default)]
    pub scattering: Mean,
}

impl Means {
    /// The slope is that from the groups' `early` squared displacements along the open axes, with `span` as its divisor.
    pub fn add(&mut self, groups: &[Totals; GROUPS], early: &[f64; GROUPS], span: f64) {
        for (&[tracers, msd, open, vacf, scattering], early) in
            groups.iter().zip(early).filter(|(sums, _)| sums[0] > 0.0)
        {
            self.msd.add(tracers, msd);
            self.vacf.add(tracers, vacf);
            self.open.add(tracers, open);
            self.scattering.add(tracers, scattering);
            if span > 0.0 {
                self.diffusion.add(tracers, (open - early) / span);
            }
        }
    }

    pub fn merge(&mut self, other: &Means) {
        self.msd.merge(&other.msd);
        self.vacf.merge(&other.vacf);
        self.diffusion.merge(&other.diffusion);
        self.open.merge(&other.open);
        self.scattering.merge(&other.scattering);
    }
}

/// What it takes to call motion diffusive.
pub struct Criteria {
    pub axes: f64,
    /// On the way from flight to a cage the displacement grows as the lag too, so shorter lags and smaller squared
    /// displacements prove nothing.
    pub least_lag: f64,
    pub least_square: f64,
    /// Beyond this the walls of a closed box hold the balls back.
    pub most_square: f64,
}

struct Point {
    lag: f64,
    square: f64,
    slope: Estimate,
}

impl Criteria {
    /// The diffusion coefficient, or why there is none.
    pub fn diffusion<'a>(&self, lags: impl Iterator<Item = (f64, &'a Means)>) -> Result<Estimate, String> {
        /// How far from 1 the exponent of the displacement's growth may be.
        const LINEAR: f64 = 0.1;
        const SIGMAS: f64 = 3.0;
        let point = |(lag, means): (f64, &Means)| {
            Some(Point { lag, square: means.open.estimate()?.value, slope: means.diffusion.estimate()? })
        };
        let mut points: Vec<Point> = lags.filter_map(point).collect();
        let is_bounded = points.last().is_some_and(|last| last.square > self.most_square);
        points.truncate(points.iter().take_while(|point| point.square <= self.most_square).count());

        let error = |point: &Point| point.slope.error.unwrap_or(0.0);
        let exponent = |point: &Point, slope: f64| 2.0 * self.axes * slope * point.lag / point.square;
        let is_linear = |point: &Point, slack: f64| (exponent(point, point.slope.value) - 1.0).abs() <= LINEAR + slack;
        let stays_linear = |point: &Point| is_linear(point, 0.5 * LINEAR + SIGMAS * exponent(point, error(point)));
        let is_diffusive = |&index: &usize| {
            let point = &points[index];
            let is_far = point.lag >= self.least_lag && point.square >= self.least_square;
            is_far && is_linear(point, 0.0) && points[index..].iter().all(stays_linear)
        };
        let Some(first) = (0..points.len()).find(is_diffusive) else {
            return Err(match points.last() {
                _ if is_bounded => {
                    "the walls hold the balls back before their motion is diffusive: enlarge the box, or \
                                    make an axis periodic"
                        .into()
                }
                Some(last) if last.lag >= self.least_lag && last.square > 0.0 => format!(
                    "at the longest lag, {}, the mean squared displacement is {:.2e} and grows as the power {:.2} of the \
                     lag, so the motion is not yet diffusive: raise --time, or measure.max_lag if it is given",
                    last.lag,
                    last.square,
                    exponent(last, last.slope.value)
                ),
                _ => format!(
                    "no lag is as long as {:.1e}, so the motion is not yet diffusive: raise --time, or measure.max_lag \
                     if it is given",
                    self.least_lag
                ),
            });
        };
        // A shorter lag has more windows, and so a smaller error. A longer one has less bias.
        let agree =
            |a: &Point, b: &Point| (a.slope.value - b.slope.value).abs() <= SIGMAS * libm::hypot(error(a), error(b));
        let is_settled = |&index: &usize| {
            points[index].lag >= 4.0 * points[first].lag
                && points[index..].iter().all(|later| agree(&points[index], later))
        };
        Ok(points[(first..points.len()).find(is_settled).unwrap_or(points.len() - 1)].slope)
    }
}
