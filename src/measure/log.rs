//! A time series from time 0, whatever the warm-up.

use super::blocks::storable;
use super::bonds::Bonding;
use super::clock::{Clock, Tempo, round_down};
use super::moments::Moments;
use super::{Quantity, Settings, Spacing, Tensor, order};
use crate::state::{Balls, Heat, State, Tally};
use serde::{Deserialize, Serialize};

/// Those that every log has.
const COLUMNS: &str = "time,pressure,compressibility,temperature,collision_rate,bond_order,local_bond_order";
/// The most mean free times between the first rows, unless the settings say otherwise.
const INTERVAL: f64 = 8.0;
/// Bond order costs several collisions a ball, so unless it is being measured anyway the log looks at only so many.
const ORDER_BALLS: usize = 512;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Log {
    pub clock: Clock,
    order_of_all: bool,
    /// That of the heat, at the last row.
    kinetic_energy: f64,
    /// Since the last row.
    tally: Tally,
    #[serde(default)]
    bonding: Bonding,
    /// Present if the rows have the pressure tensor, which is settled when the log begins.
    #[serde(default)]
    pub moments: Option<Moments>,
}

/// Half of kT for each ball and dimension.
fn thermal_energy(state: &State) -> f64 {
    let freedom = state.dynamics.domain.dim * state.count();
    if freedom > 0 { storable(0.5 * freedom as f64 * Heat::of(state).temperature) } else { 0.0 }
}

impl Log {
    pub fn new(settings: &Settings, tempo: Tempo, first: &State) -> Log {
        let clock = match settings.log_spacing {
            Some(Spacing::Log) => Clock::logarithmic(0.0, settings.log_every.unwrap_or(round_down(tempo.free_time))),
            _ => tempo.clock(0.0, settings.log_every, INTERVAL),
        };
        let (order_of_all, kinetic_energy) = (settings.wants(Quantity::Order), thermal_energy(first));
        let moments =
            (settings.wants(Quantity::Tensor) || settings.wants(Quantity::Viscosity)).then(|| Moments::new(first));
        let bonding = Bonding::new(settings, first);
        Log { clock, order_of_all, kinetic_energy, tally: Tally::default(), bonding, moments }
    }

    /// The first line, with its line feed.
    pub fn header(&self) -> String {
        let tensor = self.moments.iter().flat_map(|_| Tensor::NAMES);
        tensor.fold(COLUMNS.to_owned(), |line, part| format!("{line},pressure_{part}")) + "\n"
    }

    pub fn add(&mut self, tally: &Tally) {
        self.tally.merge(tally);
        self.moments.iter_mut().for_each(|moments| moments.add(tally));
    }

    /// The next line. Pressures and collision rate are means since the last one; temperature and order are those of now.
    pub fn tick(&mut self, state: &State) -> String {
        let (duration, tally) = (self.clock.tick() * self.clock.step, self.tally.take());
        let (domain, balls) = (&state.dynamics.domain, state.count() as f64);
        let before = std::mem::replace(&mut self.kinetic_energy, thermal_energy(state));
        let (kinetic, dim) = (before + self.kinetic_energy, domain.dim as f64);
        let stress = kinetic + tally.virial.value() / duration;
        let order = order::bond_order(state, self.bonding, if self.order_of_all { usize::MAX } else { ORDER_BALLS });
        let [global, local] = order.unwrap_or([f64::NAN; 2]);
        let row = [
            self.clock.last(),
            if kinetic > 0.0 { stress / (dim * state.dynamics.free_volume_at(state.clock)) } else { f64::NAN },
            stress / kinetic,
            2.0 * self.kinetic_energy / (dim * balls),
            2.0 * tally.collisions as f64 / (balls * duration),
            global,
            local,
        ];
        let tensor = self.moments.iter_mut().flat_map(|moments| moments.take(state)).zip(Tally::TENSOR);
        let per = duration * state.dynamics.free_volume();
        let tensor = tensor.map(|(total, (_, j))| if kinetic > 0.0 && j < domain.dim { total / per } else { f64::NAN });
        crate::files::csv_text([row.into_iter().chain(tensor).map(crate::digits::cell).collect()])
    }
}
