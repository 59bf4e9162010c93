//! The ways into a run of bodies: from a scenario, from a checkpoint, or from whichever of the two there is.
//!
//! The outputs are claimed first, and none changes until every check has passed. Then a checkpoint that names them is
//! written before any of them is created, so that after a kill the next attempt knows them for its own.

use super::files::{self, Marks, Streams};
use super::meter::Meter;
use super::{Record, Run, checkpoint, options, setup};
use crate::bodies::{Engine, State, Work};
use crate::files::paths::same_file;
use crate::files::{Claims, is_stream};
use crate::run::{Known, Origin, check_untouched, claim_checkpoint, claim_outputs, figure};
use crate::scenario::{EngineName, Output, Progress, Scenario};
use crate::{Error, Result};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The first state, with the decisions of time 0 made, and its record.
pub(super) fn first(given: &Scenario, notes: &mut Vec<String>, progress: Progress) -> Result<(Record, State)> {
    let (mut state, mut scenario) = setup::prepare(given, notes, progress)?;
    scenario.decision.sort_by(|a, b| a.due().total_cmp(&b.due()));
    let mut record = Record {
        origin: Origin::of(given),
        names: scenario.body.iter().map(|table| table.label()).collect(),
        next_id: state.bodies.len() as u32,
        decided: 0,
        energy: state.energy(),
        collisions: 0,
        wall_hits: 0,
        work: Work::default(),
        setup_seconds: 0.0,
        run_seconds: 0.0,
        meter: Meter::new(&scenario, &state),
        marks: Marks::default(),
        known: Known::default(),
        scenario,
    };
    record.make_due_decisions(&mut state, notes);
    Ok((record, state))
}

impl Run {
    /// `source` is the scenario's own file, which no output may replace.
    pub fn start(given: &Scenario, source: Option<&Path>, progress: Progress) -> Result<Run> {
        Run::start_with(Claims::default(), given, source, progress)
    }

    fn start_with(mut claims: Claims, given: &Scenario, source: Option<&Path>, progress: Progress) -> Result<Run> {
        let (began, mut notes) = (Instant::now(), Vec::new());
        claim(&mut claims, given, &Scenario::default(), &Known::default(), source)?;
        let (record, state) = first(given, &mut notes, progress)?;
        launch(claims, record, &state, notes, began)
    }

    /// `changes` may hold a new end time, engine settings and outputs.
    pub fn resume(path: &Path, changes: &Scenario) -> Result<Run> {
        let mut claims = Claims::default();
        if changes.output.checkpoint.is_none() {
            claim_checkpoint(&mut claims, path)?;
        }
        let (record, state) = checkpoint::read(path)?;
        let mut wanted = record.scenario.clone();
        // These were about one sitting on one machine.
        (wanted.output.wall_limit, wanted.output.force, wanted.engine) = (None, false, Default::default());
        wanted.output.format.take_if(|_| changes.output.state.is_some());
        wanted.output.trace.take_if(|_| options::engine_name(changes) != EngineName::Warp);
        wanted.overlay(changes)?;
        let source = Some(path).filter(|path| !wanted.output.checkpoint.iter().any(|new| same_file(new, path)));
        carry_on(claims, record, &state, &wanted, source)
    }

    /// Resumes the scenario's checkpoint if it exists and is of this scenario, and otherwise starts.
    pub fn start_or_resume(given: &Scenario, source: Option<&Path>, progress: Progress) -> Result<Run> {
        let needed = || Error::Input("--continue needs a checkpoint to go on from: add --checkpoint FILE".into());
        let path = given.output.checkpoint.as_ref().ok_or_else(needed)?;
        let mut claims = Claims::default();
        claim_checkpoint(&mut claims, path)?;
        if !path.exists() {
            return Run::start_with(claims, given, source, progress);
        }
        let (record, state) = checkpoint::read(path)?;
        let Some(difference) = Origin::of(given).mismatch(&record.origin) else {
            return carry_on(claims, record, &state, given, source);
        };
        let note = Origin::supersede(path, &difference, given.output.force)?;
        let mut run = Run::start_with(claims, given, source, progress)?;
        run.notes.insert(0, note);
        Ok(run)
    }
}

/// Refuses a run that could not write its files. Those of `earlier` are its own.
fn claim(
    claims: &mut Claims,
    scenario: &Scenario,
    earlier: &Scenario,
    known: &Known,
    source: Option<&Path>,
) -> Result<()> {
    scenario.check_settings()?;
    files::check(&scenario.output)?;
    claim_outputs(
        claims,
        scenario,
        &crate::run::files(earlier),
        known,
        &scenario.mesh_files().chain(source).collect::<Vec<_>>(),
    )
}

/// Takes the end time, the engine and the outputs from `wanted`, and all else from the checkpoint.
fn carry_on(
    mut claims: Claims,
    mut record: Record,
    state: &State,
    wanted: &Scenario,
    source: Option<&Path>,
) -> Result<Run> {
    let (began, earlier, end) = (Instant::now(), record.scenario.clone(), wanted.end_time());
    let every = wanted.output.every.or(earlier.output.every.filter(|_| wanted.output.trajectory.is_some()));
    let output = Output { every, ..wanted.output.clone() };
    record.scenario = Scenario { time: Some(end), engine: wanted.engine.clone(), output, ..earlier.clone() };
    claim(&mut claims, &record.scenario, &earlier, &record.known, source)?;
    setup::check_clock(state, end)?;
    let now = state.time;
    if end < now {
        let why = "It is the new end, counted from 0";
        return Err(Error::Input(format!("--time {end} is before the checkpoint, which is at time {now}. {why}")));
    }
    let mut notes = vec![if now < end {
        format!("resuming at time {now}, to end at {end}")
    } else {
        format!("the run has reached its end time, {end}. Give a later --time to extend it")
    }];
    let mut is_continued = |old: &Option<PathBuf>, new: &Option<PathBuf>| {
        let same = old.as_ref().zip(new.as_ref()).filter(|(old, new)| same_file(old, new) && !is_stream(new));
        let gone = same.filter(|(_, new)| !new.exists());
        notes.extend(gone.map(|(_, new)| format!("{} is gone, so a new one starts at time {now}", new.display())));
        same.is_some() && gone.is_none()
    };
    record.marks.trajectory.take_if(|_| !is_continued(&earlier.output.trajectory, &wanted.output.trajectory));
    record.marks.events.take_if(|_| !is_continued(&earlier.output.events, &wanted.output.events));
    launch(claims, record, state, notes, began)
}

fn launch(claims: Claims, mut record: Record, state: &State, mut notes: Vec<String>, began: Instant) -> Result<Run> {
    let (end, output) = (record.scenario.end_time(), &mut record.scenario.output);
    if output.trajectory.is_some() && output.every.is_none() {
        let every = *output.every.insert(Some(end / 100.0).filter(|every| every.is_normal()).unwrap_or(1.0));
        notes.push(format!("the trajectory has a frame every {}; --every changes that", figure(every)));
    } else if output.trajectory.is_none() && output.every.is_some() {
        notes.push("--every has no effect without --trajectory".into());
    }
    let (output, options) = (output.clone(), options::options(&record.scenario, state, &mut notes)?);
    record.setup_seconds += began.elapsed().as_secs_f64();
    let timed_to = Instant::now();
    let engine = Engine::new(state, options)?;
    check_untouched(&claims, &record.scenario)?;
    record.known = Known::at_start(&record.scenario);
    output.checkpoint.iter().try_for_each(|path| checkpoint::write(path, &mut record, &engine))?;
    let mut run = Run {
        streams: Streams::open(&output, &record.marks)?,
        claims,
        wall_limit: output.wall_limit.map(|limit| began + Duration::from_secs_f64(limit.0)),
        last_checkpoint: Instant::now(),
        failed: false,
        record,
        engine,
        notes,
        timed_to,
    };
    let is_on_a_frame = state.time == 0.0 || run.frame_after(state.time.next_down()) == state.time;
    if output.trajectory.is_some() && run.record.marks.trajectory.is_none() && is_on_a_frame {
        run.write_frame()?;
    }
    Ok(run)
}
