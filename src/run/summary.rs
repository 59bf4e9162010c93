//! What a run reports at its end.

use super::record::Record;
use super::system::{Resting, Working};
use super::{StageSummary, WhatIf};
use crate::digits::{abridged, figure};
use crate::measure::{Estimate, Estimates, Findings, Table};
use crate::report::Provenance;
use crate::scenario::{EngineName, Scenario};
use crate::setup::FlowCounts;
use crate::warp::{Chains, CriticalPath, Profile};
use serde::Serialize;

/// The results of a run. It serialises to the object that `warpball run --json` prints.
///
/// A quantity that cannot be estimated is `None`. Counts and times add up over all the jobs of a resumed run.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The number of balls that move, which is 0 in a run of rigid bodies.
    pub balls: usize,
    /// The number of balls of infinite mass. They count as an obstacle, and in no sum over balls.
    pub fixed_balls: usize,
    /// What only a run of rigid bodies has. Its keys are at the top level of the JSON.
    #[serde(flatten)]
    pub bodies: Option<BodySummary>,
    /// 2 or 3.
    pub dim: usize,
    /// The sides of the box. The key is `box`.
    #[serde(rename = "box")]
    pub lengths: Vec<f64>,
    /// The volume, or area, that obstacles and moving walls leave of the box.
    pub free_volume: f64,
    /// The share of the free volume that the balls fill.
    pub packing_fraction: f64,
    /// Balls per free volume.
    pub number_density: f64,
    /// The time reached.
    pub time: f64,
    /// Whether that is the end time.
    pub finished: bool,
    /// The seed of all random numbers.
    pub seed: u64,
    /// What advanced the balls.
    pub engine: EngineName,
    /// The version of warpball.
    pub version: &'static str,
    /// Collisions of two balls, the warm-up included.
    pub collisions: u64,
    /// Collisions with a wall.
    pub wall_hits: u64,
    /// Collisions with an obstacle or a fixed ball.
    pub obstacle_hits: u64,
    /// Velocities that Andersen's thermostat has drawn afresh.
    pub thermostat_hits: u64,
    /// A hash of the last state, in hexadecimal: the same on every exact engine.
    pub digest: String,
    /// How often a ball moved to another sector.
    pub sector_crossings: u64,
    /// How often a ball moved to another cell.
    pub cell_crossings: u64,
    /// Pairs of balls tested for a contact.
    pub pair_tests: u64,
    /// At the end.
    pub kinetic_energy: f64,
    /// The work that moving walls have done on the balls since time 0.
    pub wall_work: f64,
    /// The change in kinetic plus potential energy since time 0, over its first value. What decisions bring or take,
    /// and the work of walls, count as part of the first value.
    pub energy_drift: Option<f64>,
    /// kT at the end, which leaves out a total momentum that is conserved.
    pub temperature: Option<f64>,
    /// The time at which the means begin: the scenario's, or else the end of the transient that the run found.
    pub warmup: f64,
    /// Means after the warm-up, with their errors. Their keys are at the top level of the JSON.
    #[serde(flatten)]
    pub estimates: Estimates,
    /// A key for each name in `measure.quantities` that is not an estimate's.
    #[serde(flatten)]
    pub(crate) by_name: serde_json::Map<String, serde_json::Value>,
    /// What `output.tables` writes. The JSON does not have them.
    #[serde(skip)]
    pub tables: Vec<Table>,
    /// Why the estimates may not be trusted.
    pub warnings: Vec<String>,
    /// Each stage that has begun. The means above are those of the last.
    pub stages: Vec<StageSummary>,
    /// What has gone through sources and sinks, if there are any.
    pub flow: Option<FlowCounts>,
    /// The least distance over contact distance, less 1, among neighbours at the end.
    pub min_gap: Option<f64>,
    /// Real time before the first prediction.
    pub setup_seconds: f64,
    /// Real time from the first prediction to the last commit.
    pub run_seconds: f64,
    /// `collisions` over `run_seconds`.
    pub collisions_per_second: Option<f64>,
    /// Real time that the last checkpoint took to write.
    pub checkpoint_seconds: Option<f64>,
    /// The most memory that the process, or any one rank, has held, where the system tells.
    pub peak_memory_bytes: Option<u64>,
    /// The instruction set of the predictions.
    pub simd: &'static str,
    /// How sectors were finding neighbours at the end.
    #[serde(skip)]
    pub(super) search: Option<&'static str>,
    /// What Time Warp did since the run was last started or resumed. The other engines have none.
    pub warp: Option<Profile>,
    /// With `output.critical_path`.
    pub critical_path: Option<CriticalPath>,
    /// With `output.what_if`, once the run has finished.
    pub what_if: Option<WhatIf>,
    /// What the user should be told and has not been, by [`Run::take_notes`](crate::Run::take_notes).
    #[serde(skip)]
    pub notes: Vec<String>,
    /// The scenario with its defaults written out, from which the run can be repeated.
    pub scenario: Scenario,
}

/// The results that only rigid bodies have.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BodySummary {
    /// Their number at the end. The key is `bodies`.
    #[serde(rename = "bodies")]
    pub count: usize,
    /// Queries of the distance between two bodies, or a body and a wall.
    pub probes: u64,
    /// Twice the mean energy along each axis of the cage.
    pub translational_temperature: [Option<Estimate>; 3],
    /// Twice the mean energy about each principal axis, of the bodies that are not spheres.
    pub rotational_temperature: [Option<Estimate>; 3],
    /// The gap within which surfaces collide.
    pub tolerance: f64,
    /// The least distance at the end between two neighbours, or a body and a wall; negative if they overlap.
    pub min_distance: Option<f64>,
}

pub(super) fn ratio(above: f64, below: f64) -> Option<f64> {
    Some(above / below).filter(|ratio| ratio.is_finite())
}

impl Summary {
    pub(super) fn of(record: &Record, state: &dyn Resting, working: Working) -> (Summary, Findings) {
        let scenario = &record.scenario;
        let mut summary = Summary {
            time: record.time,
            finished: record.time >= scenario.time(),
            seed: scenario.seed(),
            engine: scenario.engine.name(),
            version: env!("CARGO_PKG_VERSION"),
            collisions: record.collisions,
            wall_hits: record.wall_hits,
            obstacle_hits: record.obstacle_hits,
            thermostat_hits: record.thermostat_hits,
            digest: format!("{:016x}", state.digest()),
            sector_crossings: record.work.sector_crossings,
            cell_crossings: record.work.cell_crossings,
            pair_tests: record.work.pair_tests,
            setup_seconds: record.setup_seconds,
            run_seconds: record.run_seconds,
            collisions_per_second: ratio(record.collisions as f64, record.run_seconds),
            simd: working.simd,
            search: working.search,
            warp: working.warp,
            critical_path: record.chains.as_ref().map(Chains::path),
            scenario: scenario.clone(),
            ..Summary::default()
        };
        let findings = state.summarise(&mut summary);
        summary.bodies.iter_mut().for_each(|bodies| bodies.probes = record.work.probes);
        (summary.warmup, summary.estimates) = (findings.warmup, findings.estimates.clone());
        summary.by_name = findings.by_name(&scenario.measure);
        summary.warnings = [&record.warnings[..], &findings.warnings].concat();
        (summary, findings)
    }

    /// What a page needs, to be understood and repeated.
    pub(crate) fn provenance(&self) -> Provenance {
        let warmup = describe_warmup(self.warmup, self.stages.last(), &self.scenario);
        Provenance { seed: self.seed.to_string(), warmup: Some(warmup), scenario: self.scenario.to_toml().ok() }
    }

    /// The labelled lines that it displays as. Those that have nothing to say are left out.
    pub fn rows(&self) -> Vec<(String, String)> {
        let (bodies, noun) = (self.bodies.as_ref(), if self.dim == 2 { "disks" } else { "spheres" });
        let packed = |what: String| format!("{what} at packing fraction {}", figure(self.packing_fraction));
        let each = |axes: [Option<Estimate>; 3]| {
            Some(axes.into_iter().map(|axis| Some(axis?.to_string())).collect::<Option<Vec<_>>>()?.join(", "))
        };
        let sides: Vec<_> = self.lengths.iter().copied().map(figure).collect();
        let first = [
            ("balls", bodies.is_none().then(|| packed(format!("{} {noun}", self.balls)))),
            ("fixed balls", (self.fixed_balls > 0).then(|| self.fixed_balls.to_string())),
            ("bodies", bodies.map(|bodies| packed(bodies.count.to_string()))),
            ("box", Some(sides.join(" x "))),
            ("time", Some(figure(self.time) + if self.finished { "" } else { " (stopped early)" })),
            ("collisions", Some(self.collisions.to_string())),
            ("wall hits", (self.wall_hits > 0).then(|| self.wall_hits.to_string())),
            ("obstacle hits", (self.obstacle_hits > 0).then(|| self.obstacle_hits.to_string())),
            ("flow", self.flow.map(describe_flow)),
            ("final kT", self.temperature.map(figure)),
            ("warm-up", Some(describe_warmup(self.warmup, self.stages.last(), &self.scenario))),
        ];
        let engine = format!("{:?}", self.engine).to_lowercase();
        let distance =
            |it: &BodySummary| Some(format!("{:.1e}, at tolerance {}", it.min_distance?, figure(it.tolerance)));
        let last = [
            ("kT of translation", bodies.and_then(|bodies| each(bodies.translational_temperature))),
            ("kT of rotation", bodies.and_then(|bodies| each(bodies.rotational_temperature))),
            ("least distance", bodies.and_then(distance)),
            ("work of walls", (self.wall_work != 0.0).then(|| figure(self.wall_work))),
            ("energy drift", self.energy_drift.map(|drift| format!("{drift:.1e}"))),
            ("least gap", self.min_gap.map(|gap| format!("{gap:.1e}"))),
            ("digest", Some(self.digest.clone())),
            ("engine", Some([&*engine, self.simd].into_iter().chain(self.search).collect::<Vec<_>>().join(", "))),
            ("Time Warp", self.warp.as_ref().map(describe)),
            ("critical path", self.critical_path.map(|path| path.to_string())),
            ("real time", Some(format!("{:.3} s, after {:.3} s of set-up", self.run_seconds, self.setup_seconds))),
            ("speed", self.collisions_per_second.map(|rate| format!("{} collisions/s", abridged(rate)))),
            ("peak memory", self.peak_memory_bytes.map(|bytes| format!("{:.1} MB", bytes as f64 / 1e6))),
        ];
        let given = |(label, value): (&str, Option<String>)| Some((label.to_owned(), value?));
        let measured = self.estimates.labelled().into_iter().map(|(label, estimate)| (label, estimate.to_string()));
        let measured = measured.chain(self.stages.iter().map(StageSummary::row));
        let last = last.into_iter().filter_map(given).chain(self.what_if.iter().flat_map(WhatIf::rows));
        first.into_iter().filter_map(given).chain(measured).chain(last).collect()
    }
}

/// The table that `warpball run` prints.
impl std::fmt::Display for Summary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let rows = self.rows();
        let width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
        rows.iter().try_for_each(|(label, value)| writeln!(f, "{label:<width$}  {value}"))
    }
}

fn describe_flow(FlowCounts { added, removed, blocked, waiting }: FlowCounts) -> String {
    let others =
        [(blocked, "found no room"), (waiting, "waiting for room")].into_iter().filter(|&(count, _)| count > 0);
    others.fold(format!("{added} balls added, {removed} removed"), |text, (count, what)| {
        format!("{text}, {count} {what}")
    })
}

fn describe_warmup(warmup: f64, stage: Option<&StageSummary>, scenario: &Scenario) -> String {
    match stage.map_or(scenario, |stage| &stage.laws).warmup {
        None if stage.is_some_and(|stage| stage.start == warmup) => {
            format!("{}, when the last stage began", figure(warmup))
        }
        Some(_) => format!("{}, as given", figure(warmup)),
        None if warmup > 0.0 => format!("{}, found by the run and left out of the means", figure(warmup)),
        None => "none was left out of the means".into(),
    }
}

fn describe(warp: &Profile) -> String {
    let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let kept = warp.total.efficiency.map_or(String::new(), |share| format!(", {:.2}% of events kept", 100.0 * share));
    let ranks = if warp.ranks > 1 { format!(" in {} ranks", warp.ranks) } else { String::new() };
    let changed = match warp.thread_changes {
        0 => String::new(),
        _ => format!(" at the end, {:.1} threads on average", warp.seconds.total() / warp.wall_seconds),
    };
    format!("{} on {}{ranks}{changed}{kept}", counted(warp.sectors, "sector"), counted(warp.threads, "thread"))
}

pub fn peak_memory_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(1024 * line.split_whitespace().next()?.parse::<u64>().ok()?)
}
