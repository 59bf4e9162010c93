//! What potentials, bonds and spin add to a state: its potential energy, the size of its molecules and its rotational kT.

use super::blocks::{Blocks, Estimate};
use super::clock::{Clock, Tempo};
use super::neighbourhood::Neighbourhood;
use super::series::{Ratio, longest_transient};
use super::{Findings, Table};
use crate::physics::vector::{add, add_scaled, square};
use crate::physics::{BallId, Vector};
use crate::space::pairs::Reach;
use crate::state::{Balls, State, Sum};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// The mean free times between samples.
const INTERVAL: f64 = 12.0;
const NAMES: [&str; 3] = ["potential_energy", "gyration_radius", "rotational_temperature"];

/// Of all the pairs that are within a step. It is collective.
pub fn pair_energy(state: &State) -> f64 {
    let Some(all) = state.dynamics.interactions.as_ref().filter(|all| all.depth() > 0.0) else { return 0.0 };
    let reach = Reach { stretch: all.range(), margin: 8.0 * all.slack };
    let near = Neighbourhood::of(state, reach);
    let energy = |sum: &mut Sum, pair: crate::space::pairs::Pair| {
        // Only the lower id is sure to be held here.
        let [low, high] = [near.ball(pair.a), near.ball(pair.b)];
        sum.add(all.energy([low, high], pair.separation, || state.extras.of(low.id).crossings.shell_with(high.id)));
    };
    let merged = |mut sum: Sum, other: Sum| {
        sum.merge(&other);
        sum
    };
    Sum::totals(state.world, vec![near.fold(reach, Sum::default, energy, merged)])[0]
}

/// The mean over molecules of the mean square distance of their mass from its centre. It follows the bonds, so a molecule
/// may be longer than the box.
fn squared_gyration(state: &State) -> f64 {
    let mut neighbours: FxHashMap<BallId, Vec<BallId>> = FxHashMap::default();
    for ([a, b], _) in state.dynamics.interactions.iter().flat_map(|all| all.bonds.pairs()) {
        neighbours.entry(a).or_default().push(b);
        neighbours.entry(b).or_default().push(a);
    }
    let beads = state.fetch(neighbours.keys().copied());
    let place = |row: usize| state.present(&beads[row]).x;
    let (mut is_seen, mut total, mut molecules) = (vec![false; beads.len()], 0.0, 0.0);
    for first in 0..beads.len() {
        let mut coming: Vec<(usize, Vector)> = vec![(first, [0.0; 3])];
        let (mut count, mut mass, mut moment, mut second) = (0, 0.0, [0.0; 3], 0.0);
        while let Some((row, x)) = coming.pop() {
            if std::mem::replace(&mut is_seen[row], true) {
                continue;
            }
            let own = beads[row].mass;
            (count, mass, moment, second) =
                (count + 1, mass + own, add_scaled(moment, x, own), second + own * square(x));
            let rows =
                neighbours[&beads[row].id].iter().filter_map(|id| beads.binary_search_by_key(id, |it| it.id).ok());
            coming.extend(
                rows.map(|next| (next, add(x, state.dynamics.domain.nearest_separation(place(next), place(row))))),
            );
        }
        if count > 1 {
            (total, molecules) = (total + second / mass - square(moment) / (mass * mass), molecules + 1.0);
        }
    }
    if molecules > 0.0 { total / molecules } else { 0.0 }
}

fn rotational_temperature(state: &State) -> f64 {
    let turning = state.sum(|ball| f64::from(ball.radius > 0.0)) * state.dynamics.spin_axes() as f64;
    2.0 * state.rotational_energy() / turning.max(1.0)
}

/// Their means over time, each where the laws have it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Internal {
    pub clock: Clock,
    applies: [bool; 3],
    blocks: Blocks,
}

impl Internal {
    pub fn new(start: f64, every: Option<f64>, tempo: Tempo, first: &State) -> Option<Internal> {
        let all = first.dynamics.interactions.as_ref();
        let applies = [
            all.is_some_and(|all| all.depth() > 0.0),
            all.is_some_and(|all| !all.bonds.is_empty()),
            first.dynamics.has_spin(),
        ];
        // Spin is quick to read, and to change.
        let interval = if applies[0] || applies[1] { INTERVAL } else { INTERVAL / 4.0 };
        applies.contains(&true).then(|| Internal {
            clock: tempo.clock(start, every, interval),
            applies,
            blocks: Blocks::new(4),
        })
    }

    pub fn tick(&mut self, state: &State) {
        let readings: [fn(&State) -> f64; 3] =
            [|state| pair_energy(state) / state.count().max(1) as f64, squared_gyration, rotational_temperature];
        let values = readings.iter().zip(self.applies).map(|(read, applies)| if applies { read(state) } else { 0.0 });
        self.blocks.sample(self.clock.tick(), values);
    }

    fn means(&self) -> [Ratio; 3] {
        [1, 2, 3].map(|column| self.blocks.mean(|row| row[column]))
    }

    pub fn settled_at(&self) -> f64 {
        self.clock.start + self.clock.step * longest_transient(self.means())
    }

    /// A run that ends before its first sample has its last state measured instead.
    pub fn report(&self, end: &State, warmup: f64, is_warmup_given: bool, into: &mut Findings) {
        let mut kept = self.clone();
        if self.clock.ticks == 0 {
            kept.tick(end);
        }
        let columns = || (0..3).filter(|&column| self.applies[column]);
        let mut table = Table::new(
            "internal",
            &["time"].into_iter().chain(columns().map(|column| NAMES[column])).collect::<Vec<_>>(),
        );
        for (index, row) in self.blocks.full().iter().enumerate() {
            let values = [row[1] / row[0], (row[2] / row[0]).sqrt(), row[3] / row[0]];
            let time = self.clock.start + (index as f64 * row[0] + 0.5 * (row[0] + 1.0)) * self.clock.step;
            table.push([time].into_iter().chain(columns().map(|column| values[column])));
        }
        into.tables.push(table);
        kept.blocks.discard(((warmup - self.clock.start) / self.clock.step).floor());
        let means = kept.means();
        let [energy, squared, turning] =
            [0, 1, 2].map(|column| means[column].estimate().filter(|_| self.applies[column]));
        let root = |it: Estimate| Estimate::new(it.value.sqrt(), it.error.map(|error| 0.5 * error / it.value.sqrt()));
        let estimates = &mut into.estimates;
        (estimates.potential_energy, estimates.gyration_radius, estimates.rotational_temperature) =
            (energy, squared.and_then(root), turning);
        let warning =
            |column: usize| means[column].drift_warning(&NAMES[column].replace('_', " "), &self.clock, is_warmup_given);
        into.warnings.extend(columns().find_map(warning));
    }
}
