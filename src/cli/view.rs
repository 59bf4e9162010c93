//! `warpball view`.

use super::flags::{OutputFlags, PrintFlags, ScenarioFlags, WatchFlags};
use super::progress::Console;
use super::signals::Signals;
use super::watch::Watch;
use super::{Status, run};
use crate::error::refuse;
use crate::files::paths::same_file;
use crate::files::{Claim, Claims};
use crate::live::{Options, Replay};
use crate::ranks::World;
use crate::run::files;
use crate::scenario::Start;
use crate::{Result, Scenario};
use std::path::{Path, PathBuf};

/// The end time of a run that is given none, so that it lasts as long as anyone watches.
const ENDLESS: f64 = 1e5;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true, args_override_self = true, after_help = super::STATUSES, before_help = "Examples:
  warpball view --balls 2000 --density 0.2
  warpball view --dim 2 --boundary wall --record session.toml
  warpball view trajectory.gsd
  warpball view --no-open --port 8080")]
#[command(mut_arg("time", |time| time.help("The end time [default: until Ctrl-C]")))]
#[command(mut_arg("input", |input| input.help("A trajectory to replay, or a scenario or a state file to run")))]
pub struct Args {
    #[command(flatten)]
    scenario: ScenarioFlags,
    #[command(flatten)]
    watch: WatchFlags,
    /// Begin paused
    #[arg(long, help_heading = "Watching")]
    paused: bool,
    /// Keep a scenario that repeats the run, with what was decided on the page
    #[arg(long, value_name = "FILE.toml", help_heading = "Watching")]
    record: Option<PathBuf>,
    #[command(flatten)]
    print: PrintFlags,
    #[command(flatten)]
    output: OutputFlags,
    /// Resume the checkpoint if it exists and matches, else start
    #[arg(long = "continue", help_heading = "Checkpoints")]
    carry_on: bool,
}

pub fn view(args: Args) -> Result<Status> {
    let (source, opens_browser) = (args.scenario.input.clone(), !args.watch.no_open);
    let mut scenario = args.scenario.scenario(args.output.0.output)?;
    let options = args.watch.options(true)?.unwrap_or_default();
    let options = Options { steerable: true, paused: args.paused, record: args.record, ..options };
    if let Some(replay) = trajectory(&scenario, source.as_deref(), options.record.is_some() || args.print.json)? {
        return play(replay, Watch::new(Some(options), opens_browser)?);
    }
    let _claims =
        options.record.as_ref().map(|path| claim(path, &scenario, source.as_deref(), args.carry_on)).transpose()?;
    let print = PrintFlags { quiet: args.print.quiet || scenario.time.is_none(), ..args.print };
    // These two take their own defaults from the end time.
    if scenario.start != Some(Start::Jammed)
        && (scenario.output.trajectory.is_none() || scenario.output.every.is_some())
    {
        let (measure, thermostat, attractor) = (&scenario.measure, &scenario.thermostat, &scenario.attractor);
        let kicks = [thermostat.as_ref().and_then(|it| it.every), attractor.as_ref().and_then(|it| it.every)];
        let samples = [measure.every, measure.max_lag, measure.log_every];
        let intervals = [scenario.output.every, scenario.engine.dt].into_iter().chain(kicks).chain(samples).flatten();
        scenario.time.get_or_insert(intervals.fold(ENDLESS, |end, interval| end.min(1e8 * interval.abs())));
    }
    run::start(World::ALONE, print, &scenario, source, args.carry_on, Watch::new(Some(options), opens_browser)?)
}

/// The command's own input, if it has many frames and none has been chosen.
fn trajectory(scenario: &Scenario, source: Option<&Path>, has_output: bool) -> Result<Option<Replay>> {
    let path = source.filter(|&path| scenario.input.as_deref() == Some(path) && path.is_file());
    let is_list = |path| scenario.sizes_only || crate::formats::lists_sizes(path, scenario.format, &scenario.columns);
    let Some(path) = path.filter(|&path| scenario.frame.is_none() && !is_list(path)) else { return Ok(None) };
    let replay = Replay::open(path, scenario)?;
    let others = Scenario { input: None, format: None, columns: Vec::new(), radius: None, ..scenario.clone() };
    if replay.is_some() && (has_output || others != Scenario::default()) {
        refuse!(
            "{} is a trajectory, which is replayed as it is: leave out the options of a run, or add --frame -1 to run \
             on from its last frame",
            path.display()
        );
    }
    Ok(replay)
}

fn claim(record: &Path, scenario: &Scenario, source: Option<&Path>, carry_on: bool) -> Result<Claims> {
    if let Some((key, _)) = files(scenario).into_iter().find(|(_, path)| same_file(path, record)) {
        let record = record.display();
        refuse!("--record {record}: {key} writes the same file. Choose another name");
    }
    let goes_on = carry_on && scenario.output.checkpoint.as_deref().is_some_and(Path::exists);
    let inputs: Vec<_> = source.into_iter().chain(scenario.input.as_deref()).chain(scenario.mesh_files()).collect();
    Claims::of(&[Claim::new("--record", record, scenario.output.force || goes_on)], &inputs)
}

fn play(mut replay: Replay, mut watch: Watch) -> Result<Status> {
    let (signals, mut console) = (Signals::catch()?, Console::new(true));
    signals.defer();
    while signals.received().is_none() && watch.step(&mut replay, &mut console)? {
        console.notes(replay.fault.take().map(|fault| format!("the replay ends early: {fault}")));
    }
    let closed = watch.close(&replay, &mut console);
    watch.leave(&mut console);
    closed.map(|()| Status::Done)
}
