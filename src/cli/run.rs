//! `warpball run` and `warpball resume`.

use super::flags::{EngineFlags, OutputFlags, PrintFlags, ScenarioFlags};
use super::launcher::MpiFlag;
use super::progress::{Console, say};
use super::signals::Signals;
use super::watch::{ServeFlags, Watch};
use super::{Status, print};
use crate::digits::{abridged, figure};
use crate::ranks::World;
use crate::run::{Opening, Run, files};
use crate::warp::{available_threads, own_cores};
use crate::{Error, Result, Scenario};
use std::path::PathBuf;
use std::time::Instant;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true, args_override_self = true, after_help = super::STATUSES, before_help = "Examples:
  warpball run --balls 100000 --density 0.3 --time 10
  warpball run --dim 2 --boundary wall --trajectory disks.gsd --every 0.1
  warpball run start.xyz --time 50 --warmup 10 --output end.xyz --json
  warpball run scenario.toml --checkpoint run.ckpt --wall-limit 2h --continue")]
pub struct RunArgs {
    #[command(flatten)]
    scenario: ScenarioFlags,
    #[command(flatten)]
    print: PrintFlags,
    #[command(flatten)]
    output: OutputFlags,
    /// Resume the checkpoint if it exists and matches, else start. A finished run exits 0
    #[arg(long = "continue", help_heading = "Checkpoints")]
    carry_on: bool,
    #[command(flatten)]
    serve: ServeFlags,
    #[command(flatten)]
    pub ranks: MpiFlag,
}

#[derive(clap::Args)]
#[command(allow_negative_numbers = true, args_override_self = true, after_help = super::STATUSES, before_help = "Examples:
  warpball resume run.ckpt
  warpball resume run.ckpt --time 2000 --threads 16 --wall-limit 2h")]
pub struct ResumeArgs {
    /// The checkpoint. The run goes on saving to it, and to the outputs that it had
    #[arg(value_name = "CHECKPOINT")]
    from: PathBuf,
    /// The new end time, counted from the start of the run [default: as before]
    #[arg(long, value_name = "T")]
    time: Option<f64>,
    #[command(flatten)]
    engine: EngineFlags,
    #[command(flatten)]
    print: PrintFlags,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    serve: ServeFlags,
    #[command(flatten)]
    pub ranks: MpiFlag,
}

pub fn run(args: RunArgs, world: World) -> Result<Status> {
    let source = args.scenario.input.clone();
    let scenario = args.scenario.scenario(args.output.0.output)?;
    start(world, args.print, &scenario, source, args.carry_on, Watch::of(args.serve, world)?)
}

/// `source` is the file that the scenario came from.
pub fn start(
    world: World,
    flags: PrintFlags,
    scenario: &Scenario,
    source: Option<PathBuf>,
    carry_on: bool,
    watch: Watch,
) -> Result<Status> {
    job(world, flags, watch, scenario, carry_on, |mut opening| {
        opening.source = source;
        if carry_on { opening.start_or_resume(scenario) } else { opening.start(scenario) }
    })
}

pub fn resume(args: ResumeArgs, world: World) -> Result<Status> {
    let changes =
        Scenario { time: args.time, engine: args.engine.0.engine, output: args.output.0.output, ..Scenario::default() };
    let watch = Watch::of(args.serve, world)?;
    job(world, args.print, watch, &changes, false, |opening| opening.resume(&args.from, &changes))
}

/// One job of a run, from its set-up to its summary.
fn job(
    world: World,
    flags: PrintFlags,
    mut watch: Watch,
    given: &Scenario,
    is_resubmitted: bool,
    open: impl FnOnce(Opening) -> Result<Run>,
) -> Result<Status> {
    if let Some(flag) = flag_on_stdout(given).filter(|_| flags.json) {
        return Err(Error::setting(format!("{flag} and --json would both write to stdout: give {flag} a file")));
    }
    let (signals, mut console) = (Signals::catch()?, Console::new(flags.quiet));
    signals.limit_set_up(given.output.wall_limit, is_resubmitted)?;
    limit_threads(world, given);
    let mut run = open(Opening::across(world, &mut |stage, share| {
        console.progress(stage, share, || stage.to_owned());
        Ok(())
    }))?;
    signals.defer();
    let driven = drive(world, &mut run, &mut watch, &signals, &mut console);
    let recorded = watch.close(&run, &mut console);
    let status = driven.and_then(|signal| end(run, recorded, signal, flags.json, &mut console));
    watch.leave(&mut console);
    status
}

/// Writes the last files and the summary.
fn end(run: Run, recorded: Result<()>, signal: Option<String>, as_json: bool, console: &mut Console) -> Result<Status> {
    let (summary, written) = run.conclude()?;
    let written = written.and(recorded);
    console.notes(summary.notes.iter().cloned());
    console.clear();
    summary.warnings.iter().for_each(|warning| say(&format!("warning: {warning}\n")));
    let text = if as_json { print::json(&summary)? } else { summary.to_string() };
    written.and(print::summary(&text, flag_on_stdout(&summary.scenario).is_some()))?;
    if summary.finished {
        return Ok(Status::Done);
    }
    console.notes([early_stop(signal.as_deref(), summary.time, &summary.scenario)]);
    Ok(Status::StoppedEarly)
}

/// Why a run has stopped short at `time`, and how to go on.
fn early_stop(signal: Option<&str>, time: f64, scenario: &Scenario) -> String {
    let remedy = match &scenario.output.checkpoint {
        Some(path) => format!("Go on with `warpball resume {}`", print::shell_word(path)),
        None => "With --checkpoint FILE a run can be resumed".to_owned(),
    };
    let [time, end] = [time, scenario.time()].map(figure);
    format!("stopped by {} at time {time} of {end}. {remedy}", signal.unwrap_or("the wall limit"))
}

/// Gives the name of the signal that has stopped the run, whichever rank it reached.
fn drive(
    world: World,
    run: &mut Run,
    watch: &mut Watch,
    signals: &Signals,
    console: &mut Console,
) -> Result<Option<String>> {
    let (began, before) = (Instant::now(), run.collisions());
    let mut more = true;
    loop {
        console.notes(run.take_notes());
        let signal = world.first(signals.received().map(str::to_owned));
        if !more || signal.is_some() {
            return Ok(signal);
        }
        console.progress("running", run.time() / run.end_time(), || {
            let rate = (run.collisions() - before) as f64 / began.elapsed().as_secs_f64();
            let [time, end] = [run.time(), run.end_time()].map(figure);
            format!("time {time} of {end}, {} collisions/s", abridged(rate))
        });
        more = watch.step(run, console)?;
    }
}

/// `--threads` bounds the set-up and the analysis too, as a user of a shared machine expects.
fn limit_threads(world: World, scenario: &Scenario) {
    let threads = scenario.engine.threads.unwrap_or_else(|| own_cores(world));
    if (1..available_threads()).contains(&threads) {
        let _ = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
    }
}

fn flag_on_stdout(scenario: &Scenario) -> Option<&'static str> {
    files(scenario).into_iter().find(|(_, path)| print::is_stdout(path)).map(|(flag, _)| flag)
}
