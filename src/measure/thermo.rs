//! Pressure, temperature and collision rate: the time integrals that every run keeps.

use super::blocks::{Blocks, Estimate, MAX_BLOCKS, storable};
use super::census::{Census, conserves_energy};
use super::clock::{Clock, Tempo};
use super::estimates::{Estimates, Tensor, Walls};
use super::extent::Extent;
use super::series::{ENOUGH_BLOCKS, Ratio, longest_transient};
use super::steadiness::Settling;
use super::table::Table;
use super::{Plan, Quantity, Settings};
use crate::physics::vector::square;
use crate::physics::{Domain, Dynamics, Vector, Wall};
use crate::state::{Balls, Heat, State, Sum, Tally};
use serde::{Deserialize, Serialize};
use std::array::from_fn;

/// The first blocks' length in mean free times. A stop then costs under 1% of its block.
const FIRST_BLOCK: f64 = 2.5;
/// The most readings of the velocities in one block.
const READINGS: u64 = 32;

// The columns of a block, after its length. From `KINETIC` on they are integrals of a reading over steps.
const COLLISIONS: usize = 1;
const VIRIAL: usize = 2;
const VIRIAL_TENSOR: usize = 3;
const WALL_IMPULSE: usize = 9;
/// kT, times the number of balls and of dimensions.
const KINETIC: usize = 15;
const KINETIC_TENSOR: usize = 16;
const SPECIES_TEMPERATURE: usize = 22;
/// After the species come this many columns for each obstacle: its `Tally::obstacle_impulse`.
const PER_OBSTACLE: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thermo {
    domain: Domain,
    /// What obstacles leave of the box, if there are any, and the area of each.
    #[serde(default)]
    free_volume: Option<f64>,
    #[serde(default)]
    areas: Vec<f64>,
    /// If walls move: the distances between them at the last tick. Their integrals are a block's last three columns.
    #[serde(default)]
    sides: Option<Vector>,
    balls: usize,
    /// Whether the kinetic energy cannot change.
    conserved: bool,
    /// The share of their normal energy that colliding balls lose, if nothing else changes the temperature.
    cooling: Option<f64>,
    tensor: bool,
    /// How many balls each species has, if their temperatures are wanted.
    species: Vec<usize>,
    clock: Clock,
    /// The columns from `KINETIC` on, at the last tick.
    reading: Vec<f64>,
    /// Events stay in exact sums until their block ends, so that it does not matter where stops fall.
    open: Tally,
    blocks: Blocks,
    /// Version 0.1.0 took all kinetic energy for heat.
    #[serde(default)]
    leaves_out_flow: bool,
    #[serde(default)]
    pub settling: Option<Settling>,
    /// Where there is one, `balls` and `domain` are only those of the start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extent: Option<Extent>,
}

fn sides_between_walls(state: &State) -> Option<Vector> {
    let dynamics = &state.dynamics;
    dynamics.moving_walls.as_ref().map(|_| dynamics.between_walls(|motion| motion.mean_offset(state.clock)).size)
}

impl Thermo {
    pub fn new(settings: &Settings, plan: Plan, tempo: Tempo, state: &State) -> Thermo {
        let Plan { warmup: start, rescaled, .. } = plan;
        let species = if settings.wants(Quantity::Species) { Census::of(state).species } else { Vec::new() };
        let restitution = state.dynamics.restitution;
        let if_elastic = Dynamics { restitution: 1.0, ..state.dynamics.clone() };
        let undriven = !rescaled && conserves_energy(&if_elastic) && if_elastic.gravity == 0.0;
        let surfaces = state.dynamics.obstacles.as_ref().map(|obstacles| &obstacles.surfaces);
        let areas = surfaces.map_or(Vec::new(), |surfaces| surfaces.areas.clone());
        let sides = sides_between_walls(state);
        let extent = Extent::new(plan, state);
        let last = extent.as_ref().map_or(0, Extent::width) + sides.map_or(0, |_| 3);
        let mut thermo = Thermo {
            sides,
            free_volume: surfaces.map(|surfaces| surfaces.free_volume),
            domain: state.dynamics.domain,
            balls: state.count(),
            conserved: undriven && restitution == 1.0,
            cooling: (undriven && restitution < 1.0).then_some(1.0 - restitution * restitution),
            tensor: settings.wants(Quantity::Tensor),
            clock: Clock::doubling(start, FIRST_BLOCK * tempo.free_time, MAX_BLOCKS as u64),
            reading: Vec::new(),
            open: Tally::default(),
            blocks: Blocks::new(SPECIES_TEMPERATURE + species.len() + PER_OBSTACLE * areas.len() + last),
            extent,
            species,
            areas,
            leaves_out_flow: true,
            settling: Settling::of(plan.attractor, state),
        };
        if thermo.needs_state() {
            thermo.clock = Clock::doubling(
                start,
                thermo.clock.step,
                tempo.even.clamp(MAX_BLOCKS as u64, READINGS * MAX_BLOCKS as u64),
            );
        } else if tempo.unit > 0.0 {
            // In the default time a thin gas has only a few collisions a ball, and must still fill enough blocks.
            let least = tempo.free_time * (20.0 / thermo.balls as f64).max(1.0 / 16.0);
            thermo.clock.step = thermo.clock.step.min((0.25 * tempo.unit).max(least));
        }
        thermo.reading = thermo.read(state);
        thermo
    }

    pub fn needs_state(&self) -> bool {
        !self.conserved || self.tensor || !self.species.is_empty()
    }

    pub fn next_stop(&self) -> f64 {
        self.clock.next()
    }

    pub fn add(&mut self, tally: &Tally) {
        self.open.merge(tally);
    }

    /// At the end of the warm-up.
    pub fn begin(&mut self, state: &State) {
        self.sides = self.sides.and(sides_between_walls(state));
        self.reading = self.read(state);
        self.extent.iter_mut().for_each(|extent| extent.begin(state));
    }

    /// `state` is given if `needs_state`.
    pub fn tick(&mut self, state: Option<&State>) {
        let steps = self.clock.tick();
        let row = self.row(steps, state, self.blocks.ends_after(steps));
        self.blocks.push(&row);
        self.settling.iter_mut().zip(state).for_each(|(settling, state)| settling.sample(state, steps));
    }

    /// Corrects what an earlier version measured, by the difference that the flow makes now. Where the energy is kept,
    /// that is exact.
    pub fn upgrade(&mut self, state: &State) {
        if !std::mem::replace(&mut self.leaves_out_flow, true) {
            let (heat, freedom) = (Heat::of(state), (self.domain.dim * self.balls) as f64);
            let all =
                Heat { kept: [false; 3], flow: [0.0; 3], temperature: 2.0 * state.kinetic_energy() / freedom, ..heat };
            let [new, old] = [heat, all].map(|heat| self.read_with(state, &heat));
            let shifts: Vec<f64> = new.iter().zip(old).map(|(new, old)| storable(new - old)).collect();
            self.blocks.shift(KINETIC, &shifts);
            self.reading.iter_mut().zip(shifts).for_each(|(value, shift)| *value += shift);
        }
    }

    fn read(&self, state: &State) -> Vec<f64> {
        let mut reading = self.read_with(state, &Heat::of(state));
        reading[0] = self.reading.first().filter(|_| self.conserved).copied().unwrap_or(reading[0]);
        reading
    }

    fn read_with(&self, state: &State, heat: &Heat) -> Vec<f64> {
        let (components, kinds) = (Tally::TENSOR.len(), self.species.len());
        let (balls, census) = (state.count(), self.extent.as_ref().filter(|_| kinds > 0).map(|_| Census::of(state)));
        let species = census.as_ref().map_or(&self.species, |census| &census.species);
        let mut sums = vec![Sum::default(); components + 2 * kinds];
        for ball in state.balls.iter().take_while(|_| self.tensor || kinds > 0) {
            let (v, kind) = (heat.velocity(state, ball), usize::from(ball.species));
            if self.tensor {
                sums.iter_mut().zip(Tally::TENSOR).for_each(|(sum, (i, j))| sum.add(ball.mass * v[i] * v[j]));
            }
            if kind < kinds {
                sums[components + kind].add(ball.mass * square(v));
                sums[components + kinds + kind].add(ball.mass);
            }
        }
        let (totals, temperature) = (Sum::totals(state.world, sums), if balls > 0 { heat.temperature } else { 0.0 });
        // In a canonical ensemble the momentum that is left out would have its share of kT.
        let whole =
            |(total, (i, j)): (&f64, (usize, usize))| total + if i == j && heat.kept[i] { temperature } else { 0.0 };
        let of_kind = |kind: usize| {
            let freedom =
                heat.freedom(state, species.get(kind).copied().unwrap_or(0), totals[components + kinds + kind]);
            if freedom > 0.0 { totals[components + kind] / freedom } else { 0.0 }
        };
        let (kinetic, tensor) =
            (temperature * (self.domain.dim * balls) as f64, totals.iter().zip(Tally::TENSOR).map(whole));
        [kinetic].into_iter().chain(tensor).chain((0..kinds).map(of_kind)).map(storable).collect()
    }

    /// What the last `steps` add to a block, by the trapezoidal rule.
    fn row(&mut self, steps: f64, state: Option<&State>, with_events: bool) -> Vec<f64> {
        let mut row = vec![0.0; KINETIC];
        let mut impulses = vec![0.0; PER_OBSTACLE * self.areas.len()];
        row[0] = steps;
        if with_events {
            let tally = self.open.take();
            (row[COLLISIONS], row[VIRIAL]) = (tally.collisions as f64, tally.virial.value());
            for index in 0..6 {
                row[VIRIAL_TENSOR + index] = tally.virial_tensor.as_ref().map_or(0.0, |sums| sums[index].value());
                row[WALL_IMPULSE + index] = tally.wall_impulse[index].value();
            }
            impulses.iter_mut().zip(tally.obstacle_impulse.as_flattened()).for_each(|(x, sum)| *x = sum.value());
        }
        let now = state.filter(|_| self.needs_state()).map_or_else(|| self.reading.clone(), |state| self.read(state));
        row.extend(self.reading.iter().zip(&now).map(|(before, now)| 0.5 * (before + now) * steps));
        row.extend(impulses);
        if let Some(before) = &mut self.sides {
            let now = state.and_then(sides_between_walls).unwrap_or(*before);
            row.extend((0..3).map(|d| 0.5 * (before[d] + now[d]) * steps));
            *before = now;
        }
        row.extend(self.extent.iter_mut().zip(state).flat_map(|(extent, state)| extent.row(steps, state)));
        self.reading = now;
        row
    }

    /// A copy that includes the time from the last tick to the end.
    pub fn ended(&self, end: &State) -> Thermo {
        let mut thermo = self.clone();
        let row = thermo.row((end.time() - self.clock.last()).max(0.0) / self.clock.step, Some(end), true);
        thermo.blocks.add(&row);
        thermo
    }

    /// The time by which every mean that ever becomes steady has done so.
    pub fn settled_at(&self) -> f64 {
        let walls = (0..6).filter(|wall| self.domain.is_walled(wall / 2)).map(|wall| WALL_IMPULSE + wall);
        let species = (0..self.species.len()).map(|kind| SPECIES_TEMPERATURE + kind);
        let obstacles =
            (1..=self.areas.len()).map(|count| SPECIES_TEMPERATURE + self.species.len() + PER_OBSTACLE * count - 1);
        let columns = [KINETIC].into_iter().chain(walls).chain(species).chain(obstacles);
        let means = columns.map(|column| self.blocks.mean(|row| row[column]));
        let means = means.chain(self.extent.iter().flat_map(|extent| extent.means(&self.blocks)));
        self.clock.start
            + self.clock.step
                * longest_transient(
                    means.chain([self.compressibility()]).chain(self.settling.as_ref().map(Settling::height)),
                )
    }

    /// Leaves out the blocks that begin before `time`.
    pub fn discard(&mut self, time: f64) {
        // A time that came from `settled_at` has been rounded.
        let steps = (time - self.clock.start) / self.clock.step - 1e-6;
        self.blocks.discard(steps);
        self.settling.iter_mut().for_each(|settling| settling.blocks.discard(steps));
    }

    pub fn is_temperature_drifting(&self) -> bool {
        self.blocks.mean(|row| row[KINETIC]).is_drifting()
    }

    /// The box between the walls, on average over a block.
    fn room(&self, row: &[f64]) -> Domain {
        let moved = row[..row.len() - self.extent.as_ref().map_or(0, Extent::width)]
            .last_chunk()
            .filter(|_| self.sides.is_some() && row[0] > 0.0);
        Domain { size: moved.map_or(self.domain.size, |sides: &Vector| sides.map(|side| side / row[0])), ..self.domain }
    }

    /// A block's mean, with the walls on their faces.
    fn whole_volume(&self, row: &[f64]) -> f64 {
        self.extent.as_ref().and_then(|extent| extent.volume(row)).or(self.free_volume).unwrap_or(self.domain.volume())
    }

    fn volume(&self, row: &[f64]) -> f64 {
        self.whole_volume(row) - (self.domain.volume() - self.room(row).volume())
    }

    /// A block's mean. One that was empty has nothing to share out.
    fn balls(&self, row: &[f64]) -> f64 {
        self.extent.as_ref().map_or(self.balls as f64, |extent| extent.balls(row).unwrap_or(1.0))
    }

    /// The integral over steps of a kinetic part plus the part that collisions carry, per volume.
    fn stress(&self, row: &[f64], kinetic: usize, virial: usize) -> f64 {
        (row[kinetic] + row[virial] / self.clock.step) / self.volume(row)
    }

    fn pressure(&self, row: &[f64]) -> f64 {
        self.stress(row, KINETIC, VIRIAL) / self.domain.dim as f64
    }

    fn temperature(&self, row: &[f64]) -> f64 {
        row[KINETIC] / (self.domain.dim as f64 * self.balls(row))
    }

    /// Each collision counts for two balls.
    fn collision_rate(&self, row: &[f64]) -> f64 {
        2.0 * row[COLLISIONS] / (self.balls(row) * self.clock.step)
    }

    fn compressibility(&self) -> Ratio {
        self.blocks.ratio(|row| row[KINETIC] + row[VIRIAL] / self.clock.step, |row| row[KINETIC])
    }

    fn mean(&self, of: impl Fn(&[f64]) -> f64) -> Option<Estimate> {
        self.blocks.mean(of).estimate()
    }

    pub fn estimate(&self, into: &mut Estimates) {
        self.extent.iter().for_each(|extent| extent.estimate(&self.blocks, self.clock.step, into));
        into.mean_temperature = self.mean(|row| self.temperature(row));
        into.collision_rate = self.mean(|row| self.collision_rate(row));
        into.mean_free_time = self.blocks.ratio(|row| row[0], |row| self.collision_rate(row)).estimate();
        let temperature = |kind: usize| self.mean(|row| row[SPECIES_TEMPERATURE + kind]);
        let each = self.species.iter().enumerate();
        into.species_temperature = each.map(|(kind, &balls)| temperature(kind).filter(|_| balls > 0)).collect();
        into.compressibility = self.compressibility().estimate();
        // Balls at rest may bear any load, so their pressure is unknown rather than zero.
        if into.compressibility.is_none() {
            return;
        }
        into.pressure = self.mean(|row| self.pressure(row));
        into.pressure_tensor = self.tensor.then(|| Tensor::from(from_fn(|index| self.component(index))));
        into.wall_pressure = self.domain.has_walls().then(|| Walls::from(from_fn(|wall| self.wall_pressure(wall))));
        for (obstacle, &area) in self.areas.iter().enumerate() {
            let first = SPECIES_TEMPERATURE + self.species.len() + PER_OBSTACLE * obstacle;
            let force = |column: usize, per: f64| self.mean(|row| row[first + column] / (per * self.clock.step));
            into.obstacle_pressure.push(if area > 0.0 { force(3, area) } else { None });
            into.obstacle_force.push((0..self.domain.dim).map(|axis| force(axis, 1.0)).collect());
        }
    }

    fn component(&self, index: usize) -> Option<Estimate> {
        self.mean(|row| self.stress(row, KINETIC_TENSOR + index, VIRIAL_TENSOR + index))
            .filter(|_| Tally::TENSOR[index].1 < self.domain.dim)
    }

    fn wall_pressure(&self, wall: usize) -> Option<Estimate> {
        let axis = Wall(wall as u8).axis();
        let area = |row: &[f64]| self.room(row).volume() / self.room(row).size[axis];
        let power = 1.0 - 1.0 / self.domain.dim as f64;
        let stretch =
            |row: &[f64]| libm::pow(self.whole_volume(row) / self.free_volume.unwrap_or(self.domain.volume()), power);
        self.mean(|row| row[WALL_IMPULSE + wall] / (area(row) * stretch(row) * self.clock.step))
            .filter(|_| self.domain.is_walled(axis))
    }

    /// `whole` is this with nothing discarded.
    pub fn warning(&self, whole: &Thermo, is_warmup_given: bool) -> Option<String> {
        if self.blocks.totals()[COLLISIONS] == 0.0 {
            return None;
        }
        let means =
            [("temperature", self.blocks.mean(|row| self.temperature(row))), ("pressure", self.compressibility())];
        let packing = self.extent.iter().map(|extent| ("packing fraction", extent.packing(&self.blocks)));
        let means: Vec<_> = means.into_iter().chain(packing).collect();
        let too_short = (whole.blocks.full().len() < ENOUGH_BLOCKS).then(|| {
            let enough = self.clock.rounded_up(ENOUGH_BLOCKS as f64);
            format!("the run is too short for reliable error bars: run to --time {enough} or more")
        });
        too_short
            .or_else(|| means.iter().find_map(|(name, mean)| mean.drift_warning(name, &self.clock, is_warmup_given)))
    }

    /// The pressure tensor and the kT of each species in each block, if they are measured.
    pub fn asked_tables(&self) -> impl Iterator<Item = Table> {
        let parts = || (0..6).filter(|&index| Tally::TENSOR[index].1 < self.domain.dim);
        let stress =
            |row: &[f64], index: usize| self.stress(row, KINETIC_TENSOR + index, VIRIAL_TENSOR + index) / row[0];
        let tensor = self.tensor.then(|| {
            let (columns, each) = (parts().map(|index| Tensor::NAMES[index]), |row: &[f64]| {
                parts().map(|index| stress(row, index)).collect()
            });
            Table::over_time("tensor", &columns.collect::<Vec<_>>(), &self.clock, &self.blocks, each)
        });
        let kinds = || (0..self.species.len()).filter(|&kind| self.species[kind] > 0);
        let species = (!self.species.is_empty()).then(|| {
            let columns: Vec<_> = kinds().map(|kind| format!("temperature_{kind}")).collect();
            let each = |row: &[f64]| kinds().map(|kind| row[SPECIES_TEMPERATURE + kind] / row[0]).collect();
            Table::over_time("species", &columns, &self.clock, &self.blocks, each)
        });
        tensor.into_iter().chain(species)
    }

    /// The full blocks, each at its middle time.
    pub fn table(&self) -> Table {
        let columns = ["time", "pressure", "compressibility", "temperature", "collision_rate", "haff"];
        let mut table = Table::new("blocks", &columns[..5 + usize::from(self.cooling.is_some())]);
        for (index, row) in self.blocks.full().iter().enumerate() {
            let (pressure, temperature) = (self.pressure(row) / row[0], self.temperature(row) / row[0]);
            let time = self.clock.start + (index as f64 + 0.5) * row[0] * self.clock.step;
            let ideal = self.balls(row) * temperature / self.volume(row);
            let measured = [time, pressure, pressure / ideal, temperature, self.collision_rate(row) / row[0]];
            table.push(measured.into_iter().chain(self.haff(index)));
        }
        table
    }

    /// A block's mean of Haff's law, `T = T0 / (1 + t / tau)²` with `tau = 2 dim / (loss w0)`. `T0` and the collision rate
    /// `w0` are those that give the first block's means.
    fn haff(&self, block: usize) -> Option<f64> {
        let (loss, first) = (self.cooling?, self.blocks.full().first()?);
        let collisions = self.collision_rate(first) * self.clock.step;
        let length = libm::expm1(loss * collisions / (2 * self.domain.dim) as f64);
        let slowing = |blocks: usize| 1.0 + blocks as f64 * length;
        Some(self.temperature(first) / first[0] * slowing(1) / (slowing(block) * slowing(block + 1)))
    }
}
