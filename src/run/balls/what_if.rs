//! What other numbers of threads and sectors would give. Each is a replay on virtual cores, from a run's last state, with
//! costs that are measured here and now.

use crate::Result;
use crate::balls::{Engine, EngineKind, EngineOptions, Split};
use crate::digits::abridged;
use crate::report::{Axis, Page, Plot, Series};
use crate::state::{Balls, State};
use crate::warp::{Costs, Phold, Profile, Settings, Synchronisation, available_threads, simulate};
use serde::Serialize;
use std::sync::Barrier;
use std::time::{Duration, Instant};

const THREADS: [usize; 7] = [2, 4, 8, 16, 32, 64, 256];
/// Those that are also tried with four times their sectors.
const WITH_MORE_SECTORS: [usize; 2] = [2, 8];
/// With fewer balls for each thread, no more threads are tried.
const FEWEST_EACH: usize = 500;
/// What one thread takes over the stretch that is timed, unless that would be under a collision for each ball.
const STRETCH: Duration = Duration::from_millis(200);

/// Projections, and no measurements, of a run on other numbers of threads and sectors.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WhatIf {
    /// Measured, over the same stretch of the trajectory as the projections.
    pub serial_collisions_per_second: f64,
    /// The time of a serial run beside another, over its time alone. It is absent if the job has one core, and the costs of
    /// crossing between cores are then assumed.
    pub contention: Option<f64>,
    /// What it costs to reach another core.
    pub costs: Costs,
    /// In order of threads.
    pub projections: Vec<Projected>,
}

/// One replay.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Projected {
    /// Each has a core of its own.
    pub threads: usize,
    /// Their number.
    pub sectors: usize,
    /// Over the serial engine.
    pub projected_speed_up: f64,
    /// Without stops.
    pub projected_collisions_per_second: f64,
    /// Of the workers' time.
    pub waiting_share: f64,
    /// Of the events.
    pub committed_share: Option<f64>,
}

/// The costs of crossing between two of this machine's cores, from PHOLD.
fn crossing_costs() -> Result<Costs> {
    let phold = |threads: usize, lookahead: f64, until: f64| {
        let model = Phold { entities: 1024, population: 1, remote: 1.0, mean: 0.9, lookahead, seed: 1 };
        let settings = Settings { threads, lookahead, sync: Synchronisation::Conservative, ..Settings::default() };
        let runs = (0..3).map(|_| Ok(simulate(&model, until, settings.clone())?.profile.unwrap_or_default()));
        let quickest =
            runs.collect::<Result<Vec<_>>>()?.into_iter().min_by(|a, b| a.wall_seconds.total_cmp(&b.wall_seconds));
        Ok::<_, crate::Error>(quickest.unwrap_or_default())
    };
    // With no lookahead, every event has a burst, a wave and perhaps a batch to itself.
    let (alone, sparse, dense) = (phold(1, 0.0, 10.0)?, phold(2, 0.0, 10.0)?, phold(2, 1.0, 300.0)?);
    let each = |seconds: f64, count: u64| seconds / count.max(1) as f64;
    Ok(Costs {
        transfer: each(dense.seconds.messages, dense.total.messages),
        batch: each(sparse.seconds.messages, 2 * sparse.batches),
        latency: each(sparse.wall_seconds, sparse.gvt_waves),
        hop: each(sparse.seconds.gvt, 2 * sparse.gvt_waves),
        burst: each(alone.wall_seconds, alone.total.steps),
        ..assumed_costs()
    })
}

fn assumed_costs() -> Costs {
    Costs {
        transfer: 50e-9,
        batch: 200e-9,
        latency: 1e-6,
        hop: 200e-9,
        burst: 200e-9,
        launch: 100e-6,
        ..Costs::default()
    }
}

/// A part of the trajectory that follows a state. Only that between its two times counts, as an engine begins cold.
struct Stretch<'a> {
    state: &'a State,
    options: EngineOptions,
    times: [f64; 2],
    collisions: u64,
}

impl<'a> Stretch<'a> {
    fn choose(state: &'a State, options: EngineOptions) -> Result<Stretch<'a>> {
        let options = EngineOptions { kind: EngineKind::Warp, threads: Some(1), sectors: None, ..options };
        let (mut engine, far) = (Engine::new(state.clone(), options.clone())?, 1e6 * (1.0 + state.time()));
        engine.advance(far, Some(Instant::now() + STRETCH / 2))?;
        let (from, mut collisions) = (engine.time(), 0);
        for _ in 0..50 {
            collisions += engine.advance(far, Some(Instant::now() + STRETCH))?.tally.collisions;
            if collisions >= state.count() as u64 || collisions == 0 {
                break;
            }
        }
        Ok(Stretch { state, options, times: [from, engine.time()], collisions })
    }

    /// The profiles at the two times. `ready` is called at the first, whatever has happened.
    fn run(&self, options: EngineOptions, ready: impl FnOnce()) -> Result<[Profile; 2]> {
        let warmed = Engine::new(self.state.clone(), options).and_then(|mut engine| {
            engine.advance(self.times[0], None)?;
            Ok(engine)
        });
        ready();
        let mut engine = warmed?;
        let before = engine.profile();
        engine.advance(self.times[1], None)?;
        Ok([before, engine.profile()].map(Option::unwrap_or_default))
    }

    /// The mean seconds of so many serial runs side by side, and the steps of one.
    fn serial(&self, copies: usize) -> Result<(f64, u64)> {
        let barrier = Barrier::new(copies);
        let one = || self.run(self.options.clone(), || _ = barrier.wait());
        let runs = std::thread::scope(|scope| {
            let threads: Vec<_> = (0..copies).map(|_| scope.spawn(one)).collect();
            let joined = threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            joined.collect::<Result<Vec<_>>>()
        })?;
        let [before, after] = &runs[0];
        Ok((runs.iter().map(working).sum::<f64>() / copies as f64, after.total.steps - before.total.steps))
    }
}

fn working([before, after]: &[Profile; 2]) -> f64 {
    after.seconds.working() - before.seconds.working()
}

impl WhatIf {
    /// `None` if nothing collides after `state`.
    pub(super) fn of(state: &State, given: EngineOptions) -> Result<Option<WhatIf>> {
        let EngineOptions { window, history_bytes, fixed_borders, rollback, conservative, simd, search, .. } = given;
        let options = EngineOptions {
            window,
            history_bytes,
            fixed_borders,
            rollback,
            conservative,
            simd,
            search,
            ..Default::default()
        };
        let stretch = Stretch::choose(state, options)?;
        if stretch.collisions == 0 {
            return Ok(None);
        }
        let ((mut serial, steps), has_cores) = (stretch.serial(1)?, available_threads() > 1);
        let beside = has_cores.then(|| stretch.serial(2)).transpose()?;
        serial = serial.midpoint(stretch.serial(1)?.0);
        let contention = beside.map(|(seconds, _)| (seconds / serial).max(1.0));
        let slowed = contention.unwrap_or(1.0);
        let crossing = if has_cores { crossing_costs()? } else { assumed_costs() };
        let costs = Costs { step: slowed * serial / steps.max(1) as f64, ..crossing };

        let project = |threads: usize, sectors: Option<usize>| {
            let (threads, sectors) = (Some(threads), sectors.map(Split::Count));
            let profiles = stretch
                .run(EngineOptions { threads, sectors, replay: Some(costs), ..stretch.options.clone() }, || {})?;
            let [before, after] = profiles.each_ref().map(|profile| profile.projection.unwrap_or_default());
            let (overhead, elapsed) =
                (after.overhead_seconds - before.overhead_seconds, after.seconds - before.seconds);
            let busy = after.step_seconds - before.step_seconds + overhead;
            // A step was taken to cost what a serial one does. The replay has shown what they really cost.
            let seconds = elapsed * (slowed * working(&profiles) + overhead) / busy;
            let [_, Profile { threads, sectors, total, .. }] = profiles;
            Ok::<_, crate::Error>(Projected {
                threads,
                sectors,
                projected_speed_up: serial / seconds,
                projected_collisions_per_second: stretch.collisions as f64 / seconds,
                waiting_share: (1.0 - busy / (threads as f64 * elapsed)).max(0.0),
                committed_share: total.efficiency,
            })
        };
        let mut projections: Vec<Projected> = Vec::new();
        for threads in THREADS.into_iter().filter(|&threads| threads == 2 || threads * FEWEST_EACH <= state.count()) {
            let usual = project(threads, None)?;
            let more = WITH_MORE_SECTORS.contains(&threads).then(|| project(threads, Some(4 * usual.sectors)));
            for row in [usual].into_iter().chain(more.transpose()?) {
                // A small box cannot be cut as finely as was asked.
                let is_new = projections.iter().all(|old| (old.threads, old.sectors) != (row.threads, row.sectors));
                projections.extend(is_new.then_some(row));
            }
        }
        let serial_collisions_per_second = stretch.collisions as f64 / serial;
        Ok(Some(WhatIf { serial_collisions_per_second, contention, costs, projections }))
    }

    pub(in crate::run) fn rows(&self) -> impl Iterator<Item = (String, String)> {
        self.projections.iter().map(|row| {
            let (speed_up, rate) = (row.projected_speed_up, abridged(row.projected_collisions_per_second));
            let text = format!("{speed_up:.2} times serial, {rate} collisions/s, with {} sectors", row.sectors);
            (format!("projected, {} threads", row.threads), text)
        })
    }

    pub(in crate::run) fn add_to(&self, page: &mut Page) {
        let costs = match self.contention {
            Some(_) => "Its costs were measured on two cores of this machine. A larger one is taken to be no slower",
            None => "This job had one core, so the costs of crossing between cores are assumed",
        };
        page.heading("What if: projections").paragraph(&format!(
            "These are projections, and no measurements. Each is a replay of the real kernel on virtual cores, from the last \
             state. {costs}. The serial engine ran at {} collisions a second.",
            abridged(self.serial_collisions_per_second)
        ));
        let best = |rows: &[Projected]| {
            (rows[0].threads as f64, rows.iter().map(|row| row.projected_speed_up).fold(0.0, f64::max))
        };
        let curve: Vec<_> = [(1.0, 1.0)]
            .into_iter()
            .chain(self.projections.chunk_by(|a, b| a.threads == b.threads).map(best))
            .collect();
        let plot = Plot::new("Projected scaling", Axis::log("threads"), Axis::log("projected speed-up"))
            .with(Series::points("projected", curve.clone()).joined())
            .with(Series::dashed("ideal", curve.iter().map(|&(threads, _)| (threads, threads))));
        page.plot(&plot, "With the better of the numbers of sectors that were tried.");
        let percent = |share: f64| format!("{:.1}%", 100.0 * share);
        let cells = |row: &Projected| {
            let (speed_up, rate) =
                (format!("{:.2}", row.projected_speed_up), abridged(row.projected_collisions_per_second));
            let committed = row.committed_share.map(percent).unwrap_or_default();
            [row.threads.to_string(), row.sectors.to_string(), speed_up, rate, percent(row.waiting_share), committed]
        };
        let headings = ["threads", "sectors", "projected speed-up", "projected collisions/s", "waiting", "committed"];
        page.table(&headings, self.projections.iter().map(cells));
    }
}
