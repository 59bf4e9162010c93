//! `warpball phold`: the standard Time Warp benchmark, on the bare kernel.

use super::launcher::MpiFlag;
use super::{Status, print};
use crate::digits::{abridged, figure};
use crate::files::{Claim, Claims, paths};
use crate::ranks::World;
use crate::report::{PROFILE_TABLES, Page, Provenance, Workload, add_profile, diagnose, profile_tables};
use crate::scenario::{Bytes, Sync, values};
use crate::warp::{CriticalPath, Phold, Profile, Settings, Simulation, Synchronisation, own_cores};
use crate::{Error, Result};
use serde::Serialize;
use std::path::PathBuf;
use std::time::Instant;

/// The most events in flight. Each takes about 200 bytes.
const MOST_EVENTS: u64 = 50_000_000;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
enum Engine {
    /// Time Warp
    Warp,
    /// One event list, and no history
    Serial,
}

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    warp: WarpFlags,
    /// Find the longest chain of events in which each needs the one before
    #[arg(long)]
    critical_path: bool,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
    /// Replace existing outputs
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    pub ranks: MpiFlag,
}

#[derive(clap::Args, Clone, Copy, Serialize)]
struct ModelFlags {
    /// Logical processes
    #[arg(long, value_name = "N", default_value = "1024", value_parser = values::count)]
    processes: u64,
    /// The events that each process starts with
    #[arg(long, value_name = "N", default_value = "1", value_parser = values::count)]
    population: u64,
    /// The share of events sent to a random process
    #[arg(long, value_name = "SHARE", default_value_t = 0.25)]
    remote: f64,
    /// The least delay of an event
    #[arg(long, value_name = "T", default_value_t = 0.1)]
    lookahead: f64,
    /// The mean of the exponential delay that is added to the lookahead
    #[arg(long, value_name = "T", default_value_t = 0.9)]
    mean: f64,
    /// The end time
    #[arg(long, value_name = "T", default_value_t = 1000.0)]
    time: f64,
    /// The seed of all random numbers
    #[arg(long, value_name = "S", default_value = "1", value_parser = values::count)]
    seed: u64,
    /// What runs the model. The checksum is the same
    #[arg(long, default_value = "warp", ignore_case = true)]
    engine: Engine,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Time Warp")]
struct WarpFlags {
    /// Worker threads [default: every core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// How far a thread may run past GVT [default: tuned]
    #[arg(long, value_name = "T")]
    window: Option<f64>,
    /// The budget for history, such as 64MB
    #[arg(long, value_name = "BYTES")]
    history_memory: Option<Bytes>,
    /// Conservative runs no further past GVT than the lookahead [default: optimistic]
    #[arg(long, value_name = "HOW", ignore_case = true, value_parser = super::flags::choice::<Sync>(Sync::choices))]
    sync: Option<Sync>,
    /// Bind each worker to a core
    #[arg(long)]
    pin: bool,
    /// Write a page on where the time went
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Write a timeline for Perfetto
    #[arg(long, value_name = "FILE.json")]
    trace: Option<PathBuf>,
    /// Write the profile to a folder, as CSV
    #[arg(long, value_name = "DIR")]
    profile: Option<PathBuf>,
}

#[derive(Serialize)]
struct Summary {
    #[serde(flatten)]
    model: ModelFlags,
    version: &'static str,
    checksum: String,
    committed: u64,
    run_seconds: f64,
    events_per_second: Option<f64>,
    critical_path: Option<CriticalPath>,
    warp: Option<Profile>,
}

impl Args {
    fn model(&self) -> Result<Phold> {
        let ModelFlags { processes, population, remote, lookahead, mean, time, seed, engine } = self.model;
        let is_time = |value: f64| (0.0..1e100).contains(&value);
        let WarpFlags { report, trace, profile, .. } = &self.warp;
        let rules = [
            (processes > 0 && population > 0, "--processes and --population must be at least 1".to_owned()),
            (
                processes.saturating_mul(population) <= MOST_EVENTS,
                format!("--processes times --population may be at most {MOST_EVENTS}"),
            ),
            ((0.0..=1.0).contains(&remote), format!("--remote is {remote}; give a share from 0 to 1")),
            (is_time(lookahead), format!("--lookahead is {lookahead}; give a finite time of 0 or more")),
            (is_time(mean), format!("--mean is {mean}; give a finite time of 0 or more")),
            (is_time(time), format!("--time is {time}; give a finite time of 0 or more")),
            (
                lookahead + mean > time * 1e-12,
                "--lookahead plus --mean is too small for the clock ever to reach --time; raise either".to_owned(),
            ),
            (
                engine == Engine::Warp || !self.ranks.mpi,
                "--engine serial runs in one process, and --mpi spreads a run over several: leave one of them out"
                    .to_owned(),
            ),
            (
                engine == Engine::Warp || (report.is_none() && trace.is_none() && profile.is_none()),
                "--report, --trace and --profile show the Time Warp kernel; leave out --engine serial".to_owned(),
            ),
        ];
        rules.into_iter().try_for_each(|(holds, message)| if holds { Ok(()) } else { Err(Error::setting(message)) })?;
        Ok(Phold { entities: processes as u32, population: population as u32, remote, mean, lookahead, seed })
    }

    fn settings(&self, world: World) -> Settings {
        let (flags, model) = (&self.warp, &self.model);
        let conservative = flags.sync == Some(Sync::Conservative);
        Settings {
            threads: flags.threads.unwrap_or_else(|| own_cores(world)),
            window: flags.window,
            widest_window: 4.0 * (model.lookahead + model.mean),
            // An event here costs less to undo than to wait for.
            tolerated_undo: 0.1,
            lookahead: model.lookahead,
            sync: if conservative { Synchronisation::Conservative } else { Synchronisation::Optimistic },
            history_bytes: flags.history_memory.map(|bytes| bytes.0 as usize),
            pin: flags.pin,
            trace: flags.trace.is_some(),
            ..Settings::default()
        }
    }
}

pub fn phold(args: Args, world: World) -> Result<Status> {
    let model = args.model()?;
    let [report, trace] = [&args.warp.report, &args.warp.trace].map(|path| path.clone().map(paths::output));
    let outputs = [("--report", &report), ("--trace", &trace)].into_iter().filter(|_| world.is_root());
    let claim = |(flag, path): (_, &Option<PathBuf>)| Some(Claim::new(flag, path.as_ref()?, args.force));
    let in_folder = |folder: &PathBuf| PROFILE_TABLES.map(|name| folder.join(name).with_extension("csv"));
    let tables: Vec<_> = args.warp.profile.iter().filter(|_| world.is_root()).flat_map(in_folder).collect();
    let of_tables = tables.iter().map(|path| Claim { makes_folder: true, ..Claim::new("--profile", path, args.force) });
    let claims = Claims::of(&outputs.filter_map(claim).chain(of_tables).collect::<Vec<_>>(), &[])?;
    let began = Instant::now();
    let simulation = match args.model.engine {
        Engine::Warp => Simulation::new(&model, args.settings(world)).in_world(world),
        Engine::Serial => Simulation::serial(&model),
    };
    let finish = if args.critical_path { simulation.critical_path() } else { simulation }.run_here(args.model.time)?;
    let run_seconds = began.elapsed().as_secs_f64();
    let summary = Summary {
        model: args.model,
        version: env!("CARGO_PKG_VERSION"),
        checksum: format!("{:016x}", Phold::checksum(&finish.states)),
        committed: finish.committed,
        run_seconds,
        events_per_second: (finish.committed > 0).then(|| finish.committed as f64 / run_seconds),
        critical_path: finish.critical_path,
        warp: finish.profile,
    };
    if !world.is_root() {
        return Ok(Status::Done);
    }
    print::result(&if args.json { print::json(&summary)? } else { text(&summary) })?;
    if let Some((path, profile)) = report.as_ref().zip(summary.warp.as_ref()) {
        claims.write(path, |out| out.write_all(page(&summary, profile).as_bytes()))?;
    }
    if let Some((path, profile)) = trace.as_ref().zip(summary.warp.as_ref()) {
        claims.write(path, |out| profile.write_trace(out))?;
    }
    for (path, table) in tables.iter().zip(summary.warp.iter().flat_map(profile_tables)) {
        claims.write(path, |out| table.write_csv(out))?;
    }
    Ok(Status::Done)
}

fn page(summary: &Summary, profile: &Profile) -> String {
    let Summary { model: ModelFlags { processes, remote, lookahead, time, .. }, checksum, .. } = summary;
    let mut page = Page::new("PHOLD");
    page.paragraph(&format!(
        "{processes} processes, remote share {remote}, lookahead {lookahead}, to time {time}. Checksum `{checksum}`. \
         A sector here is one thread's share of the processes."
    ));
    page.provenance(Provenance { seed: summary.model.seed.to_string(), warmup: None, scenario: None });
    summary.critical_path.iter().for_each(|path| _ = page.paragraph(&format!("The critical path has {path}.")));
    add_profile(&mut page, profile, Workload::Phold);
    page.html()
}

fn text(summary: &Summary) -> String {
    let warp = summary.warp.as_ref();
    let speed = summary.events_per_second.map_or(String::new(), |speed| format!(", {} events/s", abridged(speed)));
    let rows = [
        ("committed", Some(summary.committed.to_string())),
        ("checksum", Some(summary.checksum.clone())),
        ("real time", Some(format!("{:.3} s{speed}", summary.run_seconds))),
        ("critical path", summary.critical_path.map(|path| path.to_string())),
        ("threads", warp.map(|warp| warp.threads.to_string())),
        ("efficiency", warp.and_then(|warp| warp.total.efficiency).map(figure)),
        ("diagnosis", warp.map(|warp| diagnose(warp, Workload::Phold))),
    ];
    rows.into_iter().filter_map(|(name, value)| Some(format!("{name:<15}{}\n", value?))).collect()
}
