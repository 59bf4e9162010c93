//! Helfand's moments: the integrals over time of the stress and of the heat current, each times the volume, as the centre
//! of mass sees them.

use super::blocks::storable;
use super::census::is_conservative;
use crate::physics::vector::sub;
use crate::physics::{Dynamics, Vector};
use crate::state::currents::{Currents, ENERGY, in_flight};
use crate::state::{Balls, Heat, State, Sum, Tally};
use serde::{Deserialize, Serialize};
use std::array::from_fn;

/// Whether only collisions that keep the momentum and the energy change a velocity between stops.
pub fn is_isolated(dynamics: &Dynamics) -> bool {
    dynamics.keeps_momentum()[..dynamics.domain.dim].iter().all(|&kept| kept) && is_conservative(dynamics)
}

/// The integrals are made of stretches, within which nothing edits the state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Moments {
    /// The tally knows every change of a velocity. Otherwise what is carried in flight comes from the trapezoidal rule.
    is_exact: bool,
    /// Those of `Heat`, which only an edit changes.
    kept: [bool; 3],
    flow: Vector,
    mass: f64,
    freedom: f64,
    /// When the open stretch began, what the balls carried then, and its events.
    since: f64,
    reading: Currents,
    open: Tally,
    /// Of the stretches since `take`.
    totals: Currents,
}

impl Moments {
    pub fn new(state: &State) -> Moments {
        let mut moments = Moments::default();
        moments.begin(state);
        moments
    }

    pub fn add(&mut self, tally: &Tally) {
        self.open.merge(tally);
    }

    /// Begins a stretch from a state that has been edited since `close`.
    pub fn begin(&mut self, state: &State) {
        let heat = Heat::of(state);
        (self.is_exact, self.kept, self.flow) = (is_isolated(&state.dynamics), heat.kept, heat.flow.map(storable));
        (self.mass, self.freedom) = (storable(heat.mass), storable(heat.freedom(state, state.count(), heat.mass)));
        (self.since, self.reading) = (state.time(), self.read(state));
    }

    /// The tally's currents are those that the box sees, so an exact reading must be too.
    fn read(&self, state: &State) -> Currents {
        let (mut sums, frame) = (vec![Sum::default(); ENERGY + 3], if self.is_exact { [0.0; 3] } else { self.flow });
        for ball in &state.balls {
            let carried = in_flight(ball, sub(state.dynamics.flight(ball, state.clock).1, frame));
            sums.iter_mut().zip(carried).for_each(|(sum, term)| sum.add(term));
        }
        let totals = Sum::totals(state.world, sums);
        from_fn(|part| storable(totals[part]))
    }

    /// Ends the open stretch at this state, and begins the next.
    pub fn close(&mut self, state: &State) {
        let (now, reading, tally) = (state.time(), self.read(state), std::mem::take(&mut self.open));
        let (span, flow) = (now - self.since, if self.is_exact { self.flow } else { [0.0; 3] });
        let mut integrals: Currents = from_fn(|part| match tally.currents.as_ref().filter(|_| self.is_exact) {
            Some(sums) => reading[part] * now - self.reading[part] * self.since + sums[part].value(),
            None => 0.5 * (self.reading[part] + reading[part]) * span,
        });
        let (stress, heat) = integrals.split_at_mut(ENERGY);
        let energy = 0.5 * stress[..3].iter().sum::<f64>();
        stress.iter_mut().zip(Tally::TENSOR).for_each(|(part, (i, j))| *part -= self.mass * flow[i] * flow[j] * span);
        let temperature = stress[..3].iter().sum::<f64>() / self.freedom;
        for (index, (i, j)) in Tally::TENSOR.into_iter().enumerate() {
            stress[index] += tally.virial_tensor.as_ref().map_or(0.0, |sums| sums[index].value());
            // A flow brings along the balls' energy and the work of their stress, and neither is heat.
            heat[i] -= (stress[index] + if i == j { energy } else { 0.0 }) * flow[j];
            heat[j] -= if i == j { 0.0 } else { stress[index] * flow[i] };
            // In a canonical ensemble the momentum that is left out would have its share of kT.
            stress[index] += if i == j && self.kept[i] { temperature } else { 0.0 };
        }
        self.totals = from_fn(|part| storable(self.totals[part] + integrals[part]));
        (self.since, self.reading) = (now, reading);
    }

    /// The integrals from the last call to this state.
    pub fn take(&mut self, state: &State) -> Currents {
        self.close(state);
        std::mem::take(&mut self.totals)
    }
}
