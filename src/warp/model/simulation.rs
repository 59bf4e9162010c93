//! A whole run of a model: its committed events, its output, its checkpoints and its ranks.

use super::engine::{Committed, Engine, PopulationOf, Record};
use super::hosts::Hosts;
use super::serial::Serial;
use super::store::{Books, Codec, Written};
use super::{Finish, Model};
use crate::Error;
use crate::files::{Claim, Claims, is_stream, open_stream};
use crate::ranks::World;
use crate::warp::critical::Lineage;
use crate::warp::pool::guarded;
use crate::warp::{KernelError, Settings};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How often committed events are handed over, which bounds their memory, and the load is looked at.
const SLICE: Duration = Duration::from_millis(50);
/// The stops that the hostile scheduler makes in a run, to move entities.
const HOSTILE_STOPS: f64 = 4.0;

/// The MPI ranks that a launcher has started. Dropping it ends MPI.
pub struct Ranks(World, std::marker::PhantomData<*const ()>);

impl Ranks {
    /// Joins them. A program can do that only once.
    ///
    /// # Errors
    /// MPI does not start, or the crate was built without its feature `mpi`.
    pub fn join() -> Result<Ranks, KernelError> {
        if !cfg!(feature = "mpi") {
            return Err(KernelError::Settings("ranks need the feature `mpi` of warpball: switch it on".into()));
        }
        Ok(Ranks(World::join()?, std::marker::PhantomData))
    }

    /// Whether this is the rank that gets the committed events and the last states, and that has the files.
    pub fn is_first(&self) -> bool {
        self.0.is_root()
    }
}

impl Drop for Ranks {
    fn drop(&mut self) {
        self.0.leave();
    }
}

type Hook<'a, E> = Box<dyn FnMut(&Committed<E>) + 'a>;

/// One way to run a [`Model`]. No choice here changes its states or its committed events.
#[must_use]
pub struct Simulation<'a, M: Model> {
    model: &'a M,
    /// Absent from a serial run.
    settings: Option<Settings>,
    world: World,
    codec: Option<Codec<'a, M>>,
    hook: Option<Hook<'a, M::Event>>,
    output: Option<PathBuf>,
    checkpoint: Option<(PathBuf, Duration)>,
    save_every: Option<u32>,
    books: Books,
}

impl<'a, M: Model> Simulation<'a, M> {
    /// By Time Warp.
    pub fn new(model: &'a M, settings: Settings) -> Self {
        Simulation { settings: Some(settings), ..Simulation::serial(model) }
    }

    /// From one list of events, with no history.
    pub fn serial(model: &'a M) -> Self {
        let (world, books) = (World::ALONE, Books { entities: model.entities(), ..Books::default() });
        let (settings, codec, hook, output, checkpoint, save_every) = Default::default();
        Simulation { model, settings, world, codec, hook, output, checkpoint, save_every, books }
    }

    /// Calls `hook` with every committed event, in order, on the caller's thread. After a kill, a resumed run repeats those
    /// that came after its checkpoint.
    pub fn on_commit(self, hook: impl FnMut(&Committed<M::Event>) + 'a) -> Self {
        Simulation { hook: Some(Box::new(hook)), ..self }
    }

    /// Writes the lines that committed events have printed to a new file. A resumed run cuts it back to its checkpoint, so
    /// every line stands once.
    pub fn output(self, path: impl AsRef<Path>) -> Self {
        let name = path.as_ref().file_name().unwrap_or_default().to_string_lossy().into_owned();
        let books = Books { output: Some(Written { name, ..Written::default() }), ..self.books };
        Simulation { output: Some(path.as_ref().into()), books, ..self }
    }

    /// Fills in [`Finish::critical_path`].
    pub fn critical_path(self) -> Self {
        Simulation { books: Books { lineage: Some(Lineage::default()), ..self.books }, ..self }
    }

    /// Copies an entity's state once in this many of its events. By default that follows from what a copy costs.
    pub fn save_every(self, events: u32) -> Self {
        Simulation { save_every: Some(events.max(1)), ..self }
    }

    /// Handles every event before `until`.
    ///
    /// # Errors
    /// A setting is out of range, a file cannot be used, or the model panics.
    pub fn run(self, until: f64) -> Result<Finish<M::State>, KernelError> {
        let (world, mut finish) = (self.world, None);
        if world.is_alone() {
            return guarded(|| self.run_here(until));
        }
        world.run(|| Ok(self.run_here(until).map(|done| finish = Some(done))?))?;
        Ok(finish.expect("no rank has failed"))
    }

    /// For a caller that is inside `World::run` already.
    pub(crate) fn run_here(mut self, until: f64) -> Result<Finish<M::State>, KernelError> {
        if until.is_nan() || until < 0.0 {
            return Err(KernelError::Settings(format!("cannot run until time {until}; give 0 or more")));
        }
        let (until, world) = (until.min(f64::MAX), self.world);
        let (_claims, stored) = self.open(until)?;
        let has_readers = self.hook.is_some() || self.output.is_some() || self.books.lineage.is_some();
        let (is_new, records) = (!world.any(stored.is_some()), world.any(has_readers));
        let mut engine: Box<dyn Engine<M> + 'a> = match self.settings.clone() {
            None if !world.is_alone() => return Err(KernelError::Settings("a serial run has no ranks".into())),
            None => Box::new(Serial::new(self.model, stored, records)),
            Some(settings) => Box::new(Hosts::new(
                (world, self.codec.clone()),
                (self.model, settings),
                stored,
                (records, self.save_every),
            )?),
        };
        // An output must never be without the checkpoint that vouches for it.
        if is_new {
            self.save(&mut *engine, 0, None)?;
        }
        let (mut file, before) = (self.open_output()?, world.ask_root(|| self.books.committed));
        let (mut stop, mut saved, mut migrations) = (None, Instant::now(), 0);
        let (first, hostile) = (world.ask_root(|| self.books.time), self.settings.as_ref().and_then(|it| it.hostile));
        let mut stops = (1..)
            .map(|count| first + (until - first) * (f64::from(count) / HOSTILE_STOPS))
            .filter(|_| hostile.is_some());
        loop {
            if hostile.is_some() && stop.is_none() {
                stop = stops.next();
            }
            let interval = self.checkpoint.as_ref().map(|checkpoint| checkpoint.1);
            let slice = interval.filter(|_| stop.is_none()).map_or(SLICE, |interval| interval.clamp(SLICE / 25, SLICE));
            let deadline = Some(Instant::now() + slice).filter(|_| hostile.is_none());
            let (time, next_stop) = engine.advance(stop.unwrap_or(until).min(until), deadline)?;
            if records {
                self.hand_over(engine.harvest(time), file.as_mut())?;
            }
            let is_due = world.any(interval.is_some_and(|interval| saved.elapsed() >= interval));
            if next_stop.is_some() {
                stop = stop.or_else(|| next_stop.filter(|_| is_due || engine.is_uneven()));
                continue;
            }
            // New hosts begin with their clocks at 0.
            (self.books.time, stop) = (self.books.time.max(time), None);
            if is_due || time >= until {
                self.save(&mut *engine, before, file.as_ref())?;
                saved = Instant::now();
            }
            if time >= until {
                break;
            }
            if engine.is_uneven() {
                migrations += u64::from(engine.rearrange()?);
            }
        }
        let states = self.at_root(engine.population())?.entities.into_iter().map(|entity| entity.1).collect();
        let critical_path = self.books.lineage.as_ref().filter(|_| world.is_root()).map(Lineage::path);
        Ok(Finish {
            states,
            committed: before + engine.committed(),
            profile: engine.profile(),
            critical_path,
            migrations,
        })
    }

    /// On the root, claims the files and reads the checkpoint, if there is one.
    fn open(&mut self, until: f64) -> Result<(Claims, Option<PopulationOf<M>>), KernelError> {
        let (mut claims, mut stored) = (Claims::default(), None);
        if !self.world.is_root() {
            return Ok((claims, stored));
        }
        let files =
            [("the checkpoint", self.checkpoint.as_ref().map(|it| &it.0)), ("the output", self.output.as_ref())];
        if self.checkpoint.is_some() && files.iter().any(|(_, path)| path.is_some_and(|path| is_stream(path))) {
            return Err(KernelError::Settings("a run with a checkpoint needs files, and no pipes or devices".into()));
        }
        let wanted: Vec<_> = files.into_iter().filter_map(|(key, path)| Some(Claim::new(key, path?, true))).collect();
        claims.take(&wanted, &[])?;
        if let Some(((path, _), codec)) = self.checkpoint.as_ref().filter(|it| it.0.exists()).zip(self.codec.as_ref()) {
            let (books, all) = codec.load(path, &self.books)?;
            (self.books, stored) = (books, Some(all));
        }
        if self.books.time > until {
            return Err(KernelError::Settings(format!(
                "the checkpoint is at time {}, after the end, {until}",
                self.books.time
            )));
        }
        if let Some(path) = self.output.as_ref().filter(|path| path.is_file() && !is_stream(path) && stored.is_none()) {
            return Err(KernelError::Settings(format!("the output {} exists: choose another name", path.display())));
        }
        Ok((claims, stored))
    }

    fn open_output(&self) -> Result<Option<File>, KernelError> {
        let output = self.output.as_ref().zip(self.books.output.as_ref()).filter(|_| self.world.is_root());
        let Some((path, written)) = output else { return Ok(None) };
        if written.bytes > 0 && !written.begins(path).unwrap_or(false) {
            let path = path.display();
            return Err(KernelError::Settings(format!(
                "{path} is not as the checkpoint left it: bring it back, or start again"
            )));
        }
        let cut_back = || {
            let file = File::options().create(true).append(true).open(path)?;
            file.set_len(written.bytes).map(|()| file)
        };
        Ok(Some(
            if is_stream(path) { open_stream(path) } else { cut_back() }.map_err(|error| Error::write(path, error))?,
        ))
    }

    fn at_root(&self, own: PopulationOf<M>) -> Result<PopulationOf<M>, KernelError> {
        match &self.codec {
            Some(codec) => codec.population_at_root(self.world, own),
            None => Ok(own),
        }
    }

    fn hand_over(&mut self, mut records: Vec<Record<M::Event>>, file: Option<&mut File>) -> Result<(), KernelError> {
        if let Some(codec) = &self.codec {
            records = codec.records_at_root(self.world, records)?;
        }
        records.sort_by_key(|record| record.letter.label.key());
        for Record { letter, outcome } in &records {
            let crate::warp::model::letter::Label { time, sender, to: entity, order, .. } = letter.label;
            if let Some(lineage) = &mut self.books.lineage {
                lineage
                    .add((sender, order / 2), letter.event.as_ref().map(|_| (entity, outcome.sent.0..outcome.sent.1)));
            }
            if let Some((hook, event)) = self.hook.as_mut().zip(letter.event.as_ref()) {
                hook(&Committed { time, entity, sender, event, text: &outcome.text });
            }
        }
        if let (Some(file), Some(path), Some(written)) = (file, &self.output, &mut self.books.output) {
            let text: String = records.iter().map(|record| &*record.outcome.text).collect();
            file.write_all(text.as_bytes()).map_err(|error| Error::write(path, error))?;
            written.add(text.as_bytes());
        }
        Ok(())
    }

    /// At a stop. `before` events were committed by earlier jobs.
    fn save(&mut self, engine: &mut dyn Engine<M>, before: u64, output: Option<&File>) -> Result<(), KernelError> {
        let (Some((path, _)), Some(codec)) = (&self.checkpoint, &self.codec) else { return Ok(()) };
        let all = codec.population_at_root(self.world, engine.population())?;
        self.books.committed = before + engine.committed();
        for (file, path) in output.iter().zip(&self.output) {
            file.sync_data().and_then(|()| crate::files::sync_name(path)).map_err(|error| Error::write(path, error))?;
        }
        if self.world.is_root() { codec.save(path, &self.books, &all) } else { Ok(()) }
    }
}

impl<M: Model> Simulation<'_, M>
where
    M::State: Serialize + DeserializeOwned,
    M::Event: Serialize + DeserializeOwned,
{
    /// Saves the run at `path` at intervals of real time and at its end, and goes on from there if that file exists.
    ///
    /// `identity` names the model and its parameters, as `format!("{model:?}")` does. A checkpoint with another is refused.
    pub fn checkpoint(self, path: impl AsRef<Path>, every: Duration, identity: impl Into<String>) -> Self {
        let (checkpoint, books) =
            (Some((path.as_ref().into(), every)), Books { identity: identity.into(), ..self.books });
        Simulation { checkpoint, books, codec: Some(Codec::new()), ..self }
    }

    /// Shares the run among the ranks, with `Settings::threads` workers in each. Every rank must make the same calls.
    pub fn across(self, ranks: &Ranks) -> Self {
        self.in_world(ranks.0)
    }

    pub(crate) fn in_world(self, world: World) -> Self {
        Simulation { world, codec: Some(Codec::new()), ..self }
    }
}
