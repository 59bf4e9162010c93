//! The kernel as its client sees it: processes that are built, run to a time, looked at, and run again.

mod run;

use super::hostile::Hostile;
use super::pool::{Pool, own_cores};
use super::slot::Slot;
use super::statistics::{Archive, Effort, Log, WorkerRecord};
use super::transport::{Exchange, Gateway};
use super::worker::{Place, Worker};
use super::{KernelError, Outbox, Process, ProcessId, Profile, Settings};
use crate::ranks::{Wire, World};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A process carries some kilobytes of statistics. A model with more parts than this hosts many in each process.
const MOST_PROCESSES: usize = 1 << 20;

/// How a call of [`Kernel::run`] ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// Every event before the given time is executed and committed, and all mail is received.
    Reached,
    /// The deadline passed first. Processes hold speculative state, and no mail is lost.
    Paused,
}

/// Runs the processes of one model.
pub struct Kernel<P: Process> {
    settings: Settings,
    /// Each is boxed by its own thread, which keeps it near that thread's core.
    #[expect(clippy::vec_box)]
    workers: Vec<Box<Worker<P>>>,
    places: Arc<[Place]>,
    pool: Pool,
    exchange: Exchange<P::Message>,
    world: World,
    /// The way to the other ranks, if there are any.
    gateway: Option<Gateway<P::Message>>,
    hostile: Option<Hostile>,
    gvt: f64,
    archive: Archive,
    failure: Option<KernelError>,
}

impl<P: Process> Kernel<P> {
    /// Makes `count` processes, each on the thread that will run it. A worker takes a contiguous range of ids.
    ///
    /// # Errors
    /// A setting is out of range, the threads cannot be started, or `make` panics.
    pub fn new(settings: Settings, count: usize, make: impl Fn(ProcessId) -> P + Sync) -> Result<Self, KernelError> {
        Kernel::with(World::ALONE, None, settings, count, make)
    }

    /// One rank's part of a kernel that spans a world, with `settings.threads` workers on every rank. Workers are
    /// numbered rank by rank, and the methods see this rank's processes alone. `run` and `profile` are collective.
    pub(crate) fn across(
        world: World,
        settings: Settings,
        count: usize,
        make: impl Fn(ProcessId) -> P + Sync,
    ) -> Result<Self, KernelError>
    where
        P::Message: Wire,
    {
        let gateway = (!world.is_alone()).then(|| Gateway::new(world, settings.threads));
        Kernel::with(world, gateway, settings, count, make)
    }

    fn with(
        world: World,
        gateway: Option<Gateway<P::Message>>,
        mut settings: Settings,
        count: usize,
        make: impl Fn(ProcessId) -> P + Sync,
    ) -> Result<Self, KernelError> {
        settings.validate()?;
        if settings.hostile.is_some() {
            (settings.threads, settings.pin, settings.replay) = (1, false, None);
        }
        let mut kernel = Kernel {
            workers: Vec::new(),
            places: Arc::new([]),
            pool: if settings.replay.is_some() {
                Pool::new(1, false, world)?
            } else {
                Pool::new(settings.threads, settings.pin, world)?
            },
            exchange: Exchange::new(settings.threads, own_cores(world)),
            world,
            gateway,
            hostile: settings.hostile.map(Hostile::new),
            gvt: 0.0,
            archive: Archive::new(&settings, world),
            failure: None,
            settings,
        };
        kernel.rebuild(count, None, make)?;
        Ok(kernel)
    }

    /// Drops the processes and their mail, makes new ones, and puts GVT back to 0. The threads and the profile stay.
    /// `owners` names the worker of each process; the hostile scheduler has only one, and ignores it.
    ///
    /// # Errors
    /// There are over a million processes, `owners` does not fit them and the threads, or `make` panics.
    pub fn rebuild(
        &mut self,
        count: usize,
        owners: Option<&[usize]>,
        make: impl Fn(ProcessId) -> P + Sync,
    ) -> Result<(), KernelError> {
        let (threads, first) = (self.settings.threads, self.first_worker());
        let places = place(count, threads * self.world.size(), owners.filter(|_| self.hostile.is_none()))?;
        let (logs, records) = self.dismantle(self.own(&places).count())?;
        let mut shares: Vec<Vec<(ProcessId, WorkerRecord)>> = (0..threads).map(|_| Vec::new()).collect();
        for ((id, worker, _), record) in self.own(&places).zip(records) {
            shares[worker].push((id, record));
        }
        let settings = &self.settings;
        let built = self.pool.each(logs.into_iter().zip(shares).enumerate(), |(index, (log, share))| {
            let slots = share.into_iter().map(|(id, record)| Slot::new(id, make(id), record)).collect();
            Ok(Box::new(Worker::new(first + index, slots, places.clone(), settings, log)))
        });
        (self.gvt, self.failure) = (0.0, built.as_ref().err().cloned());
        (self.workers, self.places) = (built?, places);
        Ok(())
    }

    /// Drops the processes, and gives up the statistics for another kernel to go on with.
    pub(crate) fn bequeath(&mut self) -> Result<Archive, KernelError> {
        let (logs, _) = self.dismantle(0)?;
        let archive = std::mem::replace(&mut self.archive, Archive::new(&self.settings, self.world));
        Ok(archive.bequeath(&self.settings, logs))
    }

    /// Goes on from the statistics of a kernel with other threads or processes. `rebuild` must come next.
    pub(crate) fn inherit(&mut self, legacy: Archive) {
        (self.workers, self.places, self.archive) = (Vec::new(), Arc::new([]), legacy);
    }

    pub(crate) fn effort(&self) -> Effort {
        Effort::of(self.workers.iter().map(|worker| &worker.log))
    }

    fn first_worker(&self) -> usize {
        self.world.rank() * self.settings.threads
    }

    /// Each of this rank's processes: its id, its worker here and its slot there.
    fn own<'a>(&self, places: &'a [Place]) -> impl Iterator<Item = (ProcessId, usize, usize)> + use<'a, P> {
        let (first, threads) = (self.first_worker(), self.settings.threads);
        let here = move |(id, place): (ProcessId, &Place)| {
            (id, (place.worker as usize).wrapping_sub(first), place.slot as usize)
        };
        (0..).zip(places).map(here).filter(move |&(_, worker, _)| worker < threads)
    }

    /// Drops the processes on their own threads. Gives the workers' logs, and a record for each of `count` successors.
    fn dismantle(&mut self, count: usize) -> Result<(Vec<Log>, Vec<WorkerRecord>), KernelError> {
        let (workers, mut logs, mut records) = (std::mem::take(&mut self.workers), Vec::new(), Vec::new());
        self.places = Arc::new([]);
        self.exchange = Exchange::new(self.settings.threads, own_cores(self.world));
        if !workers.is_empty() {
            let keep = |slot: Slot<P>| (slot.id, slot.record);
            let parts = self
                .pool
                .each(workers, |worker| Ok((worker.log, worker.slots.into_iter().map(keep).collect::<Vec<_>>())));
            for (log, kept) in parts.inspect_err(|error| self.failure = Some(error.clone()))? {
                logs.push(log);
                records.extend(kept);
            }
        }
        records.sort_by_key(|&(id, _)| id);
        logs.resize_with(self.settings.threads, || self.archive.next_log(&self.settings));
        Ok((logs, self.archive.carry_over(records.into_iter().map(|(_, record)| record).collect(), count)))
    }

    /// Executes every event strictly before `until`, unless the deadline passes first.
    /// After a pause, the next `until` may be any time later than every event executed so far.
    ///
    /// # Errors
    /// A process panics, fails in `commit` or breaks its contract. All workers stop at once.
    pub fn run(&mut self, until: f64, deadline: Option<Instant>) -> Result<Outcome, KernelError> {
        self.failure.clone().map_or(Ok(()), Err)?;
        if until.is_nan() || until < 0.0 {
            return Err(KernelError::Settings(format!("cannot run until time {until}; give 0 or more")));
        }
        // After a pause GVT may be past the last executed event, and so past the stop that the caller has chosen.
        // It starts short of the stop, since mail may still be waiting.
        self.gvt = self.gvt.min(until.next_down().max(0.0));
        let began = Instant::now();
        self.workers.iter_mut().for_each(|worker| worker.log.origin = self.archive.origin);
        let outcome = match self.settings.replay {
            Some(costs) => self.run_replayed(costs, until),
            None if self.workers.len() == 1 && self.world.is_alone() => self.run_alone(until, deadline),
            None => self.run_together(until, deadline),
        };
        self.archive.ran(began);
        outcome.inspect_err(|error| self.failure = Some(error.clone()))
    }

    /// After a pause, runs on to `stop`, which is after all that has been executed. A process that had little to do may
    /// be so far ahead that this would take hours. Says whether it got there; if not, GVT is after `earliest`.
    pub(crate) fn catch_up(&mut self, stop: f64, earliest: f64) -> Result<bool, KernelError> {
        const PATIENCE: Duration = Duration::from_millis(200);
        // The hostile scheduler tries both ways.
        let patience = if self.settings.hostile.is_some_and(|seed| seed % 2 == 1) { Duration::ZERO } else { PATIENCE };
        while self.run(stop, Some(Instant::now() + patience))? == Outcome::Paused {
            if self.gvt > earliest {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// After a pause, has each process `undo` all that it has done from GVT on, and commits the rest. Its mail is
    /// dropped, so `rebuild` must come before the next run. This is the way to a stop that takes a bounded time.
    pub(crate) fn retreat(&mut self, undo: impl Fn(&mut P, &mut Outbox<P::Message>) + Sync) -> Result<(), KernelError> {
        let gvt = self.gvt;
        self.pool.each(&mut self.workers, |worker| worker.retreat(gvt, &undo)).map(drop)
    }

    /// Global virtual time: nothing before it will be undone.
    pub fn gvt(&self) -> f64 {
        self.gvt
    }

    /// Says what time 0 of the processes is on the caller's clock. Only the profile uses it.
    pub(crate) fn set_origin(&mut self, origin: f64) {
        self.archive.origin = origin;
    }

    /// Changes [`Settings::widest_window`] and [`Settings::stride`], from the next `rebuild` on.
    ///
    /// # Errors
    /// Either is negative or not a number.
    pub(crate) fn set_time_scale(&mut self, widest_window: f64, stride: f64) -> Result<(), KernelError> {
        let settings = Settings { widest_window, stride, ..self.settings.clone() };
        settings.validate()?;
        if self.places.is_empty() {
            self.archive.rescale(widest_window);
        }
        self.settings = settings;
        Ok(())
    }

    fn slots(&self) -> impl ExactSizeIterator<Item = &Slot<P>> {
        let slots: Vec<_> = self.own(&self.places).map(|(_, worker, slot)| &self.workers[worker].slots[slot]).collect();
        slots.into_iter()
    }

    /// The processes, in order of id.
    pub fn processes(&self) -> impl ExactSizeIterator<Item = &P> {
        self.slots().map(|slot| &slot.process)
    }

    /// The processes, in order of id. A change must give none of them an event before GVT.
    pub fn processes_mut(&mut self) -> impl ExactSizeIterator<Item = &mut P> {
        let mut slots: Vec<_> = self.workers.iter_mut().flat_map(|worker| &mut worker.slots).collect();
        slots.sort_by_key(|slot| slot.id);
        slots.into_iter().map(|slot| &mut slot.process)
    }

    /// Does `task` to every process on its own worker's thread, and gives the results in order of id.
    ///
    /// # Errors
    /// `task` panics, or the kernel has failed before.
    pub(crate) fn visit<R: Send>(
        &mut self,
        task: impl Fn(ProcessId, &mut P) -> R + Sync,
    ) -> Result<Vec<R>, KernelError> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let shares = self.pool.each(&mut self.workers, |worker| {
            Ok(worker.slots.iter_mut().map(|slot| task(slot.id, &mut slot.process)).collect::<Vec<_>>())
        });
        let shares = shares.inspect_err(|error| self.failure = Some(error.clone()))?;
        let mut shares: Vec<_> = shares.into_iter().map(Vec::into_iter).collect();
        Ok(self.own(&self.places).filter_map(|(_, worker, _)| shares[worker].next()).collect())
    }

    /// What all runs so far have done, and where their time went. It takes some microseconds a process.
    pub fn profile(&self) -> Profile {
        let logs: Vec<_> = self.workers.iter().map(|worker| &worker.log).collect();
        let records = self.slots().map(|slot| (&slot.record, self.places[slot.id as usize].worker as usize));
        self.archive.profile(&self.settings, logs, records.collect())
    }
}

fn place(count: usize, threads: usize, owners: Option<&[usize]>) -> Result<Arc<[Place]>, KernelError> {
    if count > MOST_PROCESSES {
        return Err(KernelError::Settings(format!("{count} processes are too many; the most is {MOST_PROCESSES}")));
    }
    if owners.is_some_and(|owners| owners.len() != count || owners.iter().any(|&owner| owner >= threads)) {
        return Err(KernelError::Settings(format!("each of {count} processes needs one owner below {threads}")));
    }
    let mut filled = vec![0; threads];
    let place = |id: usize| {
        let worker = owners.map_or(id * threads / count, |owners| owners[id]);
        filled[worker] += 1;
        Place { worker: worker as u32, slot: filled[worker] - 1 }
    };
    Ok((0..count).map(place).collect())
}
