//! `warpball run`, `resume` and `verify`, when the scenario is of rigid bodies.

use super::flags::PrintFlags;
use super::progress::{Console, say};
use super::signals::Signals;
use super::watch::Watch;
use super::{Status, print, run};
use crate::cage::{self, Run};
use crate::run::figure;
use crate::scenario::Progress;
use crate::world::World;
use crate::{Error, Result, Scenario};
use std::path::Path;

pub fn run(
    world: World,
    flags: PrintFlags,
    watch: Watch,
    given: &Scenario,
    source: Option<&Path>,
    carry_on: bool,
) -> Result<Status> {
    let open = if carry_on { Run::start_or_resume } else { Run::start };
    sit(world, flags, watch, given, carry_on, &|progress| open(given, source, progress))
}

pub fn resume(world: World, flags: PrintFlags, watch: Watch, checkpoint: &Path, changes: &Scenario) -> Result<Status> {
    sit(world, flags, watch, changes, false, &|_| Run::resume(checkpoint, changes))
}

/// Shows the progress of `work`.
fn showing<T>(console: &mut Console, work: impl FnOnce(Progress) -> Result<T>) -> Result<T> {
    work(&mut |stage, share| {
        console.progress(stage, share, || stage.to_owned());
        Ok(())
    })
}

fn sit(
    world: World,
    flags: PrintFlags,
    mut watch: Watch,
    given: &Scenario,
    is_resubmitted: bool,
    open: &dyn Fn(Progress) -> Result<Run>,
) -> Result<Status> {
    if !world.is_alone() {
        return Err(Error::Input("--mpi does not work with rigid bodies: run them on one machine's threads".into()));
    }
    if let Some(flag) = run::flag_on_stdout(given).filter(|_| flags.json) {
        return Err(Error::Input(format!("{flag} and --json would both write to stdout: give {flag} a file")));
    }
    let (signals, mut console) = (Signals::catch()?, Console::new(flags.quiet));
    signals.limit_set_up(given.output.wall_limit, is_resubmitted)?;
    let mut run = showing(&mut console, open)?;
    signals.defer();
    console.notes(run.take_notes());
    while signals.received().is_none() && watch.step(&mut run, &mut console)? {
        console.notes(run.take_notes());
        let detail =
            || format!("time {} of {}, {} collisions", figure(run.time()), figure(run.end_time()), run.collisions());
        console.progress("running", run.time() / run.end_time(), detail);
    }
    console.notes(run.take_notes());
    let recorded = watch.close(&run, &mut console);
    console.clear();
    let (summary, written) = run.conclude()?;
    summary.warnings.iter().for_each(|warning| say(&format!("warning: {warning}\n")));
    let text = if flags.json { print::json(&summary)? } else { summary.to_string() };
    let printed = print::summary(&text, run::flag_on_stdout(&summary.scenario).is_some());
    written.and(recorded).and(printed)?;
    if summary.finished {
        return Ok(Status::Done);
    }
    console.notes([run::early_stop(signals.received(), summary.time, &summary.scenario)]);
    Ok(Status::StoppedEarly)
}

pub fn verify(flags: PrintFlags, scenario: &Scenario) -> Result<Status> {
    let (mut console, mut notes) = (Console::new(flags.quiet), Vec::new());
    let verdict = showing(&mut console, |progress| cage::verify::compare(scenario, &mut notes, progress))?;
    console.notes(notes);
    console.clear();
    print::result(&if flags.json { print::json(&verdict)? } else { verdict.to_string() })?;
    Ok(if verdict.identical { Status::Done } else { Status::Failed })
}
