//! The ways into a run: from a scenario, from a checkpoint, or from whichever of the two there is.
//!
//! The order of the steps is what makes a kill at any moment safe. The outputs are claimed first, and none changes until
//! every check has passed. Then a checkpoint that names the outputs is written before any of them is created, so the next attempt knows them
//! for its own.

use super::output::{self, Known, Streams, Target};
use super::record::{Origin, Record};
use super::system::Resting;
use super::{Run, balls, checkpoint, pace};
use crate::digits::figure;
use crate::files::{Claims, is_stream, paths};
use crate::formats::Frame;
use crate::ranks::World;
use crate::scenario::{CollisionKind, EngineName, Output, Scenario};
use crate::setup::Progress;
use crate::{Error, Result};
use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

impl Run {
    /// Checks the scenario and its outputs, and places the balls or the rigid bodies.
    pub fn start(scenario: &Scenario) -> Result<Run> {
        Opening::new(&mut |_, _| Ok(())).start(scenario)
    }

    /// Starts from balls in memory, exactly as from a state file that holds `balls`: the scenario's keys come first, then
    /// the frame's, then the defaults.
    ///
    /// The scenario of this run names the input `(in memory)`, so only a checkpoint or the same arrays repeat it.
    pub fn start_from(scenario: &Scenario, balls: Frame) -> Result<Run> {
        Run::start(&scenario.with_balls(balls)?)
    }

    /// Goes on from a checkpoint, with its outputs cut back to it.
    ///
    /// `changes` may hold a new end time, engine settings and outputs, and must hold the collision rule again if the run
    /// had its own. The result has the same bits as a run that never stopped.
    pub fn resume(checkpoint: impl AsRef<Path>, changes: &Scenario) -> Result<Run> {
        Opening::new(&mut |_, _| Ok(())).resume(checkpoint.as_ref(), changes)
    }

    /// Resumes the scenario's checkpoint if it exists and is of this scenario, and otherwise starts.
    pub fn start_or_resume(scenario: &Scenario) -> Result<Run> {
        Opening::new(&mut |_, _| Ok(())).start_or_resume(scenario)
    }
}

/// The set-up of a run.
pub(crate) struct Opening<'a> {
    progress: Progress<'a>,
    /// The scenario's own file, which no output may replace.
    pub source: Option<PathBuf>,
    /// The ranks that open the run together.
    world: World,
    began: Instant,
    notes: Vec<String>,
    claims: Claims,
}

impl<'a> Opening<'a> {
    pub fn new(progress: Progress<'a>) -> Opening<'a> {
        Opening::across(World::ALONE, progress)
    }

    pub fn across(world: World, progress: Progress<'a>) -> Opening<'a> {
        Opening { progress, source: None, world, began: Instant::now(), notes: Vec::new(), claims: Claims::default() }
    }

    pub fn start(mut self, given: &Scenario) -> Result<Run> {
        let whole = &*completed(given)?;
        self.claim_outputs(whole, &[], &Known::default())?;
        // Summing a large input takes time, and only a checkpoint has use for it.
        let origin = if given.output.checkpoint.is_some() && self.world.is_root() {
            Origin::of(given)
        } else {
            Origin::default()
        };
        let (record, state) = first(self.world, whole, &mut self.notes, self.progress)?;
        let record = Record { origin, ..record };
        self.launch(record, state, true)
    }

    pub fn resume(mut self, path: &Path, changes: &Scenario) -> Result<Run> {
        let fixed = Origin::of(&Scenario {
            collision: changes.collision.filter(|_| changes.rule.is_none()),
            ..changes.clone()
        });
        if let Some(key) = fixed.settings.to_table()?.keys().next() {
            return Err(Error::setting(format!(
                "`{key}` cannot change on resuming: only the end time, the engine and the outputs can. \
                 To change more, write the state with «output.state» and start a new run from it"
            )));
        }
        if changes.output.checkpoint.is_none() && checkpoint::is_checkpoint(path) {
            self.claim_checkpoint(path)?;
        }
        let (record, state) = restore(self.world, path)?;
        let mut wanted = record.scenario.clone();
        // These were about one job on one machine.
        (wanted.output.wall_limit, wanted.output.force) = (None, false);
        if wanted.engine.kind != Some(EngineName::Stepped) {
            wanted.engine = Default::default();
        }
        if changes.output.state.is_some() {
            wanted.output.format = None;
        }
        if changes.engine.name() != EngineName::Warp {
            (wanted.output.trace, wanted.output.profile) = (None, None);
        }
        wanted.overlay(changes)?;
        self.source = Some(path.to_owned())
            .filter(|path| !wanted.output.checkpoint.iter().any(|new| paths::same_file(new, path)));
        self.carry_on(record, state, &wanted)
    }

    pub fn start_or_resume(mut self, given: &Scenario) -> Result<Run> {
        let Some(path) = &given.output.checkpoint else {
            return Err(Error::setting("there is no checkpoint to continue from: add «output.checkpoint=FILE»"));
        };
        self.claim_checkpoint(path)?;
        if !self.world.ask_root(|| path.exists()) {
            return self.start(given);
        }
        let (record, state) = restore(self.world, path)?;
        let Some(difference) = self.world.ask_root(|| Origin::of(given).mismatch(&record.origin)) else {
            return self.carry_on(record, state, given);
        };
        self.notes.push(Origin::supersede(path, &difference, given.output.force)?);
        drop((record, state));
        self.start(given)
    }

    /// Takes the end time, the engine, the outputs and the rule from `wanted`, and all else from the checkpoint.
    fn carry_on(mut self, mut record: Record, state: Box<dyn Resting>, wanted: &Scenario) -> Result<Run> {
        let (own, old) = (output::files(&record.scenario), std::mem::take(&mut record.scenario.output));
        let scenario = &mut record.scenario;
        match (&wanted.rule, scenario.collision == Some(CollisionKind::Custom)) {
            (Some(_), true) | (None, false) => {}
            (None, true) => return Err(Error::setting(MISSING_RULE)),
            (Some(_), false) => return Err(Error::setting(UNWANTED_RULE)),
        }
        if scenario.engine.name() == EngineName::Stepped && wanted.engine.name() != EngineName::Stepped {
            return Err(Error::setting(STEPPED));
        }
        (scenario.time, scenario.rule) =
            (Some(wanted.time.or(wanted.end_of_stages()).unwrap_or(wanted.time())), wanted.rule.clone());
        scenario.engine = wanted.engine.clone();
        let every = wanted.output.every.or(old.every.filter(|_| wanted.output.trajectory.is_some()));
        scenario.output = Output { every, ..wanted.output.clone() };
        scenario.check_settings()?;
        let (now, end) = (record.time, scenario.time());
        if end < now {
            return Err(Error::setting(format!(
                "«time={end}» is before the checkpoint, which is at time {now}. It is the new end, counted from 0"
            )));
        }
        self.claim_outputs(scenario, &own, &record.known)?;
        self.notes.push(if now < end {
            let names: Vec<_> = output::files(scenario).iter().map(|(_, path)| path.display().to_string()).collect();
            format!("resuming at time {now}, to end at {end}; writing {}", names.join(", "))
        } else {
            format!("the run has reached its end time, {end}. Give a later --time to extend it")
        });

        let (new, marks) = (&scenario.output, &mut record.marks);
        let dropped_marks = [
            marks.trajectory.take_if(|_| !self.is_continued(&old.trajectory, &new.trajectory)).is_some(),
            marks.events.take_if(|_| !self.is_continued(&old.events, &new.events)).is_some(),
            marks.log.take_if(|_| !self.is_continued(&old.log, &new.log)).is_some(),
        ];
        let has_new_files = output::files(scenario).iter().any(|file| !output::is_among(file, &own));
        // A mark must not outlive its file, or a kill would leave it pointing into the new one.
        let save_first = self.world.ask_root(|| has_new_files || dropped_marks.contains(&true));
        self.launch(record, state, save_first)
    }

    /// Whether the file that a checkpoint marked is the one to be written now, and is still there.
    fn is_continued(&mut self, old: &Option<PathBuf>, new: &Option<PathBuf>) -> bool {
        let (Some(old), Some(new)) = (old, new) else { return false };
        let same = paths::same_file(old, new) && !is_stream(new);
        if same && !new.exists() {
            self.notes.push(format!("{} is gone, so a new one starts at the checkpoint's time", new.display()));
        }
        same && new.exists()
    }

    fn claim_checkpoint(&mut self, path: &Path) -> Result<()> {
        if self.world.is_root() { output::claim_checkpoint(&mut self.claims, path) } else { Ok(()) }
    }

    fn claim_outputs(&mut self, scenario: &Scenario, own: &[Target], known: &Known) -> Result<()> {
        if !self.world.is_root() {
            return Ok(());
        }
        if scenario.has_bodies() {
            scenario.check_settings()?;
        }
        if !self.world.is_alone() {
            scenario.check_for_ranks()?;
        }
        let inputs = [scenario.input.as_deref(), self.source.as_deref()];
        let inputs: Vec<_> = inputs.into_iter().flatten().chain(scenario.mesh_files()).collect();
        output::claim(&mut self.claims, scenario, own, known, &inputs)
    }

    fn launch(mut self, mut record: Record, mut state: Box<dyn Resting>, save_first: bool) -> Result<Run> {
        self.choose_frames(&mut record.scenario);
        state.admit(&record.scenario, &mut self.notes)?;
        let (world, output) = (self.world, record.scenario.output.clone());
        if world.is_root() {
            output::check_untouched(&self.claims, &record.scenario)?;
            record.known = Known::at_start(&record.scenario);
        }
        record.setup_seconds += self.began.elapsed().as_secs_f64();

        record.chains = output.critical_path.then(|| record.chains.take().unwrap_or_default());
        let records_events = output.events.is_some() || output.critical_path;
        let (timed_to, system) = (Instant::now(), state.launch(&record.scenario, records_events)?);
        if let Some(path) = output.checkpoint.as_ref().filter(|_| save_first) {
            record.save(path, &*system.copy())?;
        }
        let streams =
            world.is_root().then(|| Streams::open(&record.scenario, &record.marks, system.dim(), &system.log_header()));
        let mut run = Run {
            world,
            streams: streams.transpose()?.unwrap_or_default(),
            observers: Vec::new(),
            earlier_work: record.work,
            notes: self.notes,
            timed_to,
            last_checkpoint: Instant::now(),
            claims: self.claims,
            checkpoint_seconds: None,
            wall_limit: output.wall_limit.map(|limit| self.began + Duration::from_secs_f64(limit.0)),
            failed: false,
            out_of_time: false,
            system,
            record,
        };
        let is_on_a_frame = run.time() == 0.0 || pace::frame_after(&output, run.time().next_down()) == run.time();
        if output.trajectory.is_some() && world.ask_root(|| run.record.marks.trajectory.is_none()) && is_on_a_frame {
            run.write_frame()?;
        }
        run.take_samples()?;
        Ok(run)
    }

    fn choose_frames(&mut self, scenario: &mut Scenario) {
        let (end, output) = (scenario.time(), &mut scenario.output);
        match (&output.trajectory, output.every) {
            (Some(_), None) => {
                let every = Some(end / 100.0).filter(|every| every.is_normal()).unwrap_or(1.0);
                self.notes.push(format!("the trajectory has a frame every {}; --every changes that", figure(every)));
                output.every = Some(every);
            }
            (None, Some(_)) => self.notes.push("--every has no effect without --trajectory".into()),
            _ => {}
        }
    }
}

/// The scenario with the end time that its stages give it, or with what an input of rigid bodies adds to it.
pub(super) fn completed(given: &Scenario) -> Result<Cow<'_, Scenario>> {
    if given.time.is_none() && !given.stage.is_empty() {
        given.check_settings()?;
        return Ok(Cow::Owned(Scenario { time: given.end_of_stages(), ..given.clone() }));
    }
    #[cfg(feature = "bodies")]
    if let Some(scenario) = crate::setup::bodies::with_kinds(given)? {
        return Ok(Cow::Owned(scenario));
    }
    Ok(Cow::Borrowed(given))
}

/// The first state of a scenario, and its record.
pub(super) fn first(
    world: World,
    given: &Scenario,
    notes: &mut Vec<String>,
    progress: Progress,
) -> Result<(Record, Box<dyn Resting>)> {
    #[cfg(feature = "bodies")]
    if given.has_bodies() {
        return super::bodies::first(given, notes, progress);
    }
    balls::first(world, given, notes, progress)
}

fn restore(world: World, path: &Path) -> Result<(Record, Box<dyn Resting>)> {
    let (mut record, stored) = checkpoint::read(world, path).map_err(|refusal| refusal.explain(path))?;
    let state = match &mut record {
        #[cfg(feature = "bodies")]
        record if record.scenario.has_bodies() => super::bodies::restore(record, stored),
        record => {
            record.scenario.check_heeded_by_bodies()?;
            balls::restore(world, record, stored)
        }
    };
    Ok((record, state.map_err(|refusal| refusal.explain(path))?))
}

const MISSING_RULE: &str = "this run has its own collision rule, which a checkpoint cannot hold. Resume it from the \
                            program that started it, giving the rule again with `Scenario::set_collision_rule`";
const STEPPED: &str = "the checkpoint is of «engine.kind=stepped», whose balls may overlap, so no exact engine can go on \
                       from it: keep that engine, or start a new run from its «output.state» with «regrow»";
const UNWANTED_RULE: &str = "this run has no collision rule of its own, and cannot be given one on resuming";
