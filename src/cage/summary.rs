//! What a run of bodies reports at its end.

use super::Record;
use super::meter::Means;
use super::options::engine_name;
use crate::bodies::{Body, Engine, Work};
use crate::measure::Estimate;
use crate::run::{abridged, describe_warmup, describe_warp, figure, peak_memory_bytes};
use crate::scenario::{EngineName, Scenario};
use crate::state::Sum;
use crate::warp::Profile;
use serde::Serialize;

/// It serialises to what `warpball run --json` prints. Keys that balls have too mean the same.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub bodies: usize,
    pub dim: usize,
    #[serde(rename = "box")]
    pub lengths: [f64; 3],
    pub packing_fraction: f64,
    pub number_density: f64,
    pub time: f64,
    pub finished: bool,
    pub seed: u64,
    pub engine: EngineName,
    pub version: &'static str,
    pub collisions: u64,
    pub wall_hits: u64,
    pub digest: String,
    #[serde(flatten)]
    pub work: Work,
    /// Of translation and rotation.
    pub kinetic_energy: f64,
    /// What decisions bring or take is no drift.
    pub energy_drift: Option<f64>,
    /// Over all degrees of freedom but the spins of spheres.
    pub temperature: Option<f64>,
    #[serde(flatten)]
    pub means: Means,
    pub warnings: Vec<String>,
    pub tolerance: f64,
    /// The least distance at the end between two neighbours, or a body and a wall; negative if they overlap.
    pub min_distance: Option<f64>,
    pub setup_seconds: f64,
    pub run_seconds: f64,
    pub collisions_per_second: Option<f64>,
    pub peak_memory_bytes: Option<u64>,
    pub warp: Option<Profile>,
    pub scenario: Scenario,
}

impl Summary {
    pub(super) fn of(record: &Record, engine: &Engine) -> Summary {
        let (state, scenario, mut work) = (engine.state(), &record.scenario, record.work);
        work.add(engine.work());
        let (cage, energy, volume) = (&state.cage, state.energy(), state.cage.size.element_product());
        let ratio = |a: f64, b: f64| Some(a / b).filter(|ratio| ratio.is_finite());
        let shared = |body: &Body| if cage.solid(body).is_round() { 1 } else { 2 };
        let thermal =
            |body: &Body| body.energies(cage.solid(body))[..shared(body)].iter().map(|e| e.element_sum()).sum();
        let freedoms: usize = state.bodies.iter().map(|body| 3 * shared(body)).sum();
        let min_distance = state.least_gap();
        let overlap = min_distance.filter(|gap| *gap < -cage.tolerance);
        Summary {
            bodies: state.bodies.len(),
            dim: 3,
            lengths: cage.size.into(),
            packing_fraction: Sum::over(&state.bodies, |body| cage.solid(body).volume) / volume,
            number_density: state.bodies.len() as f64 / volume,
            time: state.time,
            finished: state.time >= scenario.end_time(),
            seed: scenario.random_seed(),
            engine: engine_name(scenario),
            version: env!("CARGO_PKG_VERSION"),
            collisions: record.collisions,
            wall_hits: record.wall_hits,
            digest: format!("{:016x}", state.digest()),
            work,
            kinetic_energy: energy,
            energy_drift: ratio(energy - record.energy, record.energy),
            temperature: ratio(2.0 * Sum::over(&state.bodies, thermal), freedoms as f64),
            means: record.meter.means(volume, scenario.warmup.is_none()),
            warnings: Vec::from_iter(overlap.map(|gap| format!("bodies overlap by {:.1e}: raise `tolerance`", -gap))),
            tolerance: cage.tolerance,
            min_distance,
            setup_seconds: record.setup_seconds,
            run_seconds: record.run_seconds,
            collisions_per_second: ratio(record.collisions as f64, record.run_seconds),
            peak_memory_bytes: peak_memory_bytes(),
            warp: engine.profile(),
            scenario: scenario.clone(),
        }
    }

    /// Labelled lines for people. Those that have nothing to say are left out.
    pub(super) fn rows(&self) -> Vec<(&'static str, String)> {
        let show = |estimate: Option<Estimate>| {
            let Estimate { value, error, .. } = estimate?;
            Some(figure(value) + &error.map_or(String::new(), |error| format!(" ± {error:.1e}")))
        };
        let each =
            |axes: [Option<Estimate>; 3]| Some(axes.map(show).into_iter().collect::<Option<Vec<_>>>()?.join(", "));
        let speed =
            self.collisions_per_second.map_or(String::new(), |speed| format!(", {} collisions/s", abridged(speed)));
        let rows = [
            ("bodies", Some(format!("{} at packing fraction {}", self.bodies, figure(self.packing_fraction)))),
            ("cage", Some(self.lengths.map(figure).join(" x "))),
            ("time", Some(figure(self.time) + if self.finished { "" } else { " (stopped early)" })),
            ("collisions", Some(self.collisions.to_string())),
            ("wall hits", Some(self.wall_hits.to_string())),
            ("warm-up", Some(describe_warmup(self.means.warmup, &self.scenario))),
            ("pressure", show(self.means.pressure)),
            ("kT of translation", each(self.means.translational_temperature)),
            ("kT of rotation", each(self.means.rotational_temperature)),
            ("energy drift", self.energy_drift.map(|drift| format!("{drift:.1e}"))),
            (
                "least distance",
                self.min_distance.map(|gap| format!("{gap:.1e}, at tolerance {}", figure(self.tolerance))),
            ),
            ("digest", Some(self.digest.clone())),
            ("engine", Some(format!("{:?}", self.engine).to_lowercase())),
            ("Time Warp", self.warp.as_ref().map(describe_warp)),
            ("real time", Some(format!("{:.3} s{speed}", self.run_seconds))),
        ];
        rows.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
    }
}

impl std::fmt::Display for Summary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.rows().iter().try_for_each(|(label, value)| writeln!(f, "{label:<19}{value}"))
    }
}
