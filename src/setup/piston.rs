//! Changes the box while a run goes on: toward a packing fraction, or to hold a pressure.
//!
//! Time is cut into *legs* of about ten collisions a ball, whose lengths follow from committed counts alone. A box shrinks
//! steadily through a leg, as balls that grow, so no two ever overlap. It expands at once, which is as safe.

use super::fit;
use super::operations::rescale_heat;
use crate::digits::rounded;
use crate::error::refuse;
use crate::keys::MOST;
use crate::physics::{Dynamics, Growth};
use crate::scenario::Scenario;
use crate::state::{Balls, Heat, Scales, State, Tally};
use crate::{Error, Result, measure};
use serde::{Deserialize, Serialize};

/// The impacts in a leg: of each ball, and at least of all.
const IMPACTS_A_BALL: f64 = 10.0;
const FEWEST_IMPACTS: f64 = 1000.0;
/// The most spacings that a ball flies in a leg, and the most that a leg is longer than the one before.
const LONGEST_FLIGHT: f64 = 20.0;
const LENGTHENING: f64 = 4.0;
/// The most that lengths change in a leg toward a packing: as a share of themselves, and of the gaps, which are 1 / Z.
const MOST_STRAIN: f64 = 0.05;
const SHARE_OF_GAP: f64 = 0.2;
/// The share of the pressure's error that a leg corrects. A reading lags by half a leg, so more would overshoot.
const GAIN: f64 = 0.3;
/// The most that an error counts for, as a share of the pressure. No scatter comes near it, so it biases no mean.
const MOST_EXCESS: f64 = 3.0;
/// The most Z that a pressure may ask for. A ball then collides a million times while it would fly three diameters.
const STIFFEST: f64 = 1e5;

/// What a piston is after.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Goal {
    /// This packing fraction at the time `end`, by an even rate of strain.
    Packing {
        packing: f64,
        end: f64,
    },
    Pressure(f64),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Piston {
    goal: Goal,
    /// The kT that each leg ends at. Where there is none, a bath holds it, and only the leg's work is taken out.
    held: Option<f64>,
    leg: Leg,
    /// When the leg ends. It is infinity once a packing is reached.
    pub next: f64,
}

/// How a leg began, and its events so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Leg {
    time: f64,
    temperature: f64,
    /// The kT that was taken out ahead of its work.
    advance: f64,
    volume: f64,
    tally: Tally,
}

/// What a leg showed.
struct Reading {
    pressure: f64,
    /// The compressibility factor Z, or more if the walls bear more. Lengths can shrink by about its inverse.
    stiffness: f64,
    /// The length that the leg should have had, and that of the next.
    ideal: f64,
    next: f64,
}

impl Goal {
    /// Refuses what balls like these cannot reach, however many they are.
    pub(super) fn check(self, temperature: f64, state: &State) -> Result<()> {
        let Dynamics { domain, interactions, obstacles, moving_walls, .. } = &state.dynamics;
        let conflicts = [
            (interactions.is_some(), "steps, bonds or a `core` other than 1"),
            (obstacles.is_some(), "fixed balls, which keep their places"),
            (moving_walls.is_some(), "a moving «wall», which keeps its course"),
        ];
        if let Some((_, what)) = conflicts.into_iter().find(|&(is_given, _)| is_given) {
            let cause = if matches!(self, Goal::Pressure(_)) { "«pressure»" } else { "«density»" };
            refuse!("{cause} scales the whole box, so it does not work with {what}: leave one of them out");
        }
        let volume = state.sum(|ball| domain.ball_volume(ball.radius)) / state.count() as f64;
        match self {
            Goal::Packing { packing, .. } if packing >= fit::close_packing(domain.dim) && fit::are_equal(state) => {
                refuse!(
                    "«density={packing}» would crush the balls, since equal ones pack no closer than {}: lower it",
                    rounded(fit::close_packing(domain.dim))
                )
            }
            Goal::Pressure(pressure) if temperature > 0.0 && pressure * volume > STIFFEST * temperature => refuse!(
                "«pressure={pressure:?}» would jam balls at kT {}, and time would all but stop: give {} or less, or \
                 «start=jammed» in its place",
                rounded(temperature),
                rounded(0.999 * STIFFEST * temperature / volume)
            ),
            _ => Ok(()),
        }
    }

    /// Refuses a box that these balls cannot have, or not in time.
    fn check_box(self, temperature: f64, now: f64, state: &State) -> Result<()> {
        let (domain, scales) = (&state.dynamics.domain, Scales::of(state));
        match self {
            Goal::Packing { packing, end } => {
                if scales.radius == 0.0 {
                    refuse!("«density» needs balls that have a size: give a «radius» above 0");
                }
                let strain = strain_to(packing, state);
                check_sides(state, libm::exp(-strain), "«density»")?;
                let least = 2.0 * scales.radius * strain * (domain.dim as f64).sqrt() / scales.speed;
                if end - now < least {
                    refuse!(
                        "«density={packing}» would close the gaps faster than the balls fly: give a `duration` of {} or more",
                        rounded(1.001 * least)
                    );
                }
                Ok(())
            }
            Goal::Pressure(pressure) => {
                // An ideal gas, and room for the balls themselves at the packing of a dense fluid.
                let volume =
                    state.count() as f64 * temperature / pressure + 2.0 * fit::packing(domain, state) * domain.volume();
                check_sides(state, fit::root(volume / domain.volume(), domain.dim), "«pressure»")
            }
        }
    }
}

/// Refuses a box `factor` times as large that is too narrow for a ball, or so vast that rounding would lose one.
fn check_sides(state: &State, factor: f64, cause: &str) -> Result<()> {
    const WIDEST: f64 = 1e9;
    let (domain, (least, most)) = (&state.dynamics.domain, state.range(|ball| ball.radius));
    let side = factor * domain.size[fit::shortest_axis(domain)];
    if side <= 2.0 * most {
        refuse!(
            "{cause} needs a box {} wide, which would crush a ball of diameter {}: lower it, or give more «balls»",
            rounded(side),
            rounded(2.0 * most)
        );
    }
    let side = factor * domain.size[..domain.dim].iter().copied().fold(0.0, f64::max);
    if side > MOST || (least > 0.0 && factor > 1.0 && side > WIDEST * least) {
        refuse!("{cause} needs a box {} wide, in which rounding would lose the balls: raise it", rounded(side));
    }
    Ok(())
}

impl Piston {
    /// That of a resolved scenario with no stages, if it has a pressure, at time 0.
    pub fn of(laws: &Scenario, first: &mut State) -> Result<Option<Piston>> {
        laws.pressure.map(|pressure| Piston::new(Goal::Pressure(pressure), laws, 0.0, first)).transpose()
    }

    /// Begins at `now` with a short leg in a fixed box, which tells how much room the balls have.
    pub(super) fn new(goal: Goal, laws: &Scenario, now: f64, state: &mut State) -> Result<Piston> {
        if state.count() == 0 {
            refuse!("an empty box has neither «pressure» nor «density»: give «balls»");
        }
        let (present, scales) = (Heat::of(state).temperature, Scales::of(state));
        let thermostat = laws.thermostat.as_ref();
        let rescaled = thermostat.filter(|table| table.every.is_some()).and_then(|table| table.temperature);
        let held = rescaled.or((!laws.has_heat_bath()).then_some(present));
        if present == 0.0 {
            refuse!("balls at rest have no pressure, and cannot make way as the box changes: give a «temperature»");
        }
        let bath = Some(state.dynamics.hottest_bath()).filter(|&bath| bath > 0.0);
        let temperature = held.or(bath).unwrap_or(present);
        goal.check(temperature, state)?;
        goal.check_box(temperature, now, state)?;
        // Kinetic theory knows nothing of jamming. The least gap is about the usual one over the number of balls.
        let gap = measure::min_gap(state).map_or(1.0, |gap| (gap * state.count() as f64).clamp(1e-10, 1.0));
        let mut probe = scales.free_time.min(gap * scales.spacing / scales.speed);
        if let Goal::Packing { end, .. } = goal {
            probe = probe.min((end - now) / 16.0);
        }
        let mut piston = Piston { goal, held, leg: Leg::default(), next: now };
        piston.begin_leg(now + probe, 0.0, 1.0, state);
        Ok(piston)
    }

    pub fn add(&mut self, tally: &Tally) {
        self.leg.tally.merge(tally);
    }

    /// Ends a leg and begins another, at the time `next`. The state's segments must all start now.
    pub fn turn(&mut self, state: &mut State) -> Result<()> {
        let reading = self.read(state);
        self.halt(state);
        // Decisions may have taken the balls, or all that could press.
        let is_alive = reading.pressure > 0.0 && reading.next.is_finite();
        let (until, strain) = match self.goal {
            Goal::Packing { packing, end } if self.next < end && is_alive => {
                self.approach(packing, end, &reading, state)?
            }
            Goal::Packing { .. } => {
                (self.next, state.period) = (f64::INFINITY, Scales::of(state).period());
                return Ok(());
            }
            Goal::Pressure(pressure) if is_alive => {
                (self.next + reading.next, self.correct(pressure, &reading, state)?)
            }
            Goal::Pressure(_) => (self.next + LENGTHENING * (self.next - self.leg.time), 0.0),
        };
        self.begin_leg(until, strain, reading.stiffness, state);
        Ok(())
    }

    /// The end and the strain of the next leg toward a packing.
    fn approach(&self, packing: f64, end: f64, reading: &Reading, state: &State) -> Result<(f64, f64)> {
        let (now, strain, stiffness) = (self.next, strain_to(packing, state), reading.stiffness);
        if stiffness > 1e3 && strain > 5.0 / stiffness {
            let jammed = state.packing_fraction() * libm::pow(1.0 + 1.0 / stiffness, state.dynamics.domain.dim as f64);
            return Err(Error::Failed(format!(
                "the balls jam at packing fraction {} at time {}, short of the stage's density, {packing}: lower that, \
                 or compress more slowly with a longer `duration`",
                rounded(jammed),
                rounded(now)
            )));
        }
        let most = if strain > 0.0 { MOST_STRAIN.min(SHARE_OF_GAP / stiffness) } else { MOST_STRAIN };
        let share = (reading.next / (end - now)).min(most / strain.abs());
        // A sliver of a leg would tell nothing.
        Ok(if share > 0.9 { (end, strain) } else { (now + share * (end - now), share * strain) })
    }

    /// The strain of the next leg at a pressure. It is linear in the error, so that the mean error is 0.
    fn correct(&self, pressure: f64, reading: &Reading, state: &State) -> Result<f64> {
        let (domain, error) = (&state.dynamics.domain, (1.0 - reading.pressure / pressure).max(-MOST_EXCESS));
        // At constant kT, a strain changes the logarithm of the pressure by about dim + Z times as much, at any density.
        let strain = GAIN * error / (domain.dim as f64 + reading.stiffness) * (reading.next / reading.ideal);
        let narrowest = domain.size[fit::shortest_axis(domain)] * libm::exp(-strain);
        if strain > 0.0 && (reading.stiffness > 100.0 * STIFFEST || narrowest <= 2.0 * fit::largest_radius(state)) {
            return Err(Error::Failed(format!(
                "at time {} the box of {} has closed on balls that span it, short of the pressure {pressure}: lower \
                 that, or give more balls",
                rounded(self.next),
                fit::sides(domain)
            )));
        }
        Ok(strain)
    }

    /// Lengths shrink by the factor `exp(strain)` from `next` to `until`.
    fn begin_leg(&mut self, until: f64, strain: f64, stiffness: f64, state: &mut State) {
        let (time, mut advance) = (self.next, 0.0);
        // Moving the clock's origin within a leg would make the growth part of the radii.
        (self.next, state.origin, state.period) = (until.max(time.next_up()), time, f64::INFINITY);
        let duration = self.next - time;
        if strain > 0.0 {
            let rate = libm::expm1(strain) / duration;
            state.dynamics.growth = Some(Growth { rate, until: duration * (1.0 + 1e-9) });
            // Half of the heat to come is taken out now, or the mean kT would be too high.
            let temperature = Heat::of(state).temperature;
            advance = -temperature * libm::expm1(-(stiffness - 1.0) * strain);
            rescale_heat(state, temperature - advance);
        } else if strain < 0.0 {
            state.scale_box(libm::exp(-strain));
        }
        let (temperature, volume) = (Heat::of(state).temperature, state.dynamics.domain.volume());
        self.leg = Leg { time, temperature, advance, volume, tally: Tally::default() };
    }

    fn read(&self, state: &State) -> Reading {
        let Leg { time, temperature, volume, ref tally, .. } = self.leg;
        let (domain, count, duration) = (&state.dynamics.domain, state.count() as f64, self.next - time);
        let (dim, scales) = (domain.dim as f64, Scales::of(state));
        let kinetic = dim * count * 0.5 * (temperature + Heat::of(state).temperature) * duration;
        let stress = kinetic + tally.virial.value();
        let walls: f64 = (0..6).map(|wall| 0.5 * domain.size[wall / 2] * tally.wall_impulse[wall].value()).sum();
        let impacts = (2 * tally.collisions + tally.wall_hits) as f64;
        let ideal = (duration * (IMPACTS_A_BALL * count).max(FEWEST_IMPACTS) / impacts)
            .min(LONGEST_FLIGHT * scales.spacing / scales.speed);
        Reading {
            pressure: stress / (dim * duration * 0.5 * (volume + domain.volume())),
            stiffness: (stress.max(walls) / kinetic).max(1.0),
            ideal,
            next: ideal.min(LENGTHENING * duration),
        }
    }

    /// Stops the box, and takes out the heat that the leg has put in. The state's segments must all start now.
    pub fn halt(&self, state: &mut State) {
        let rate = state.dynamics.growth.take().map_or(0.0, |growth| growth.rate);
        let less_work = || {
            let on_walls: f64 = self.leg.tally.wall_impulse.iter().map(|impulse| impulse.value()).sum();
            let work = rate * (self.leg.tally.virial.value() + 0.5 * fit::mean_diameter(state) * on_walls);
            let (now, freedom) = (Heat::of(state).temperature, (state.dynamics.domain.dim * state.count()) as f64);
            (now + self.leg.advance - 2.0 * work / freedom).max(0.5 * now)
        };
        if let Some(temperature) = self.held.or_else(|| (rate > 0.0).then(less_work)) {
            rescale_heat(state, temperature);
        }
    }
}

/// The logarithm of the factor by which lengths must shrink.
fn strain_to(packing: f64, state: &State) -> f64 {
    libm::log(packing / state.packing_fraction()) / state.dynamics.domain.dim as f64
}
