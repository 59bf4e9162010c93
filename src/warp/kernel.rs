//! The kernel as its client sees it: processes that are built, run to a time, looked at, and run again.

use super::crew::{Crew, guarded};
use super::hostile::Hostile;
use super::slot::Slot;
use super::statistics::{Archive, Log, Phase, Record};
use super::transport::Exchange;
use super::worker::{Place, Step, Worker};
use super::{Costs, KernelError, Process, ProcessId, Profile, Settings, replay};
use std::sync::Arc;
use std::time::Instant;

/// A process carries some kilobytes of statistics. A model with more parts than this hosts many in each process.
const MOST_PROCESSES: usize = 1 << 20;

/// How a call of [`Kernel::run`] ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    crew: Crew,
    exchange: Exchange<P::Message>,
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
    pub fn new(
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
            crew: if settings.replay.is_some() {
                Crew::new(1, false)?
            } else {
                Crew::new(settings.threads, settings.pin)?
            },
            exchange: Exchange::new(settings.threads),
            hostile: settings.hostile.map(Hostile::new),
            gvt: 0.0,
            archive: Archive::new(&settings),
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
        let threads = self.settings.threads;
        let places = place(count, threads, owners.filter(|_| self.hostile.is_none()))?;
        let (logs, records) = self.dismantle(count)?;
        let mut shares: Vec<Vec<(ProcessId, Record)>> = (0..threads).map(|_| Vec::new()).collect();
        for (id, (place, record)) in places.iter().zip(records).enumerate() {
            shares[place.worker as usize].push((id as ProcessId, record));
        }
        let settings = &self.settings;
        let built = self.crew.each(logs.into_iter().zip(shares).enumerate(), |(index, (log, share))| {
            let slots = share.into_iter().map(|(id, record)| Slot::new(id, make(id), record)).collect();
            Ok(Box::new(Worker::new(index, slots, places.clone(), settings, log)))
        });
        (self.gvt, self.failure) = (0.0, built.as_ref().err().cloned());
        (self.workers, self.places) = (built?, places);
        Ok(())
    }

    /// Drops the processes on their own threads. Gives the workers' logs, and a record for each of `count` successors.
    fn dismantle(&mut self, count: usize) -> Result<(Vec<Log>, Vec<Record>), KernelError> {
        let (workers, mut logs, mut records) = (std::mem::take(&mut self.workers), Vec::new(), Vec::new());
        self.places = Arc::new([]);
        self.exchange = Exchange::new(self.settings.threads);
        if !workers.is_empty() {
            let keep = |slot: Slot<P>| (slot.id, slot.record);
            let parts = self
                .crew
                .each(workers, |worker| Ok((worker.log, worker.slots.into_iter().map(keep).collect::<Vec<_>>())));
            for (log, kept) in parts.inspect_err(|error| self.failure = Some(error.clone()))? {
                logs.push(log);
                records.extend(kept);
            }
        }
        records.sort_by_key(|&(id, _)| id);
        logs.resize_with(self.settings.threads, || self.archive.new_log(&self.settings));
        Ok((logs, self.archive.carry_over(records.into_iter().map(|(_, record)| record).collect(), count)))
    }

    /// Executes every event strictly before `until`, unless the deadline passes first.
    /// After a pause, the next `until` may be any time later than every event executed so far.
    ///
    /// # Errors
    /// A process panics, fails in `commit` or breaks its contract. All workers stop at once.
    pub fn run(&mut self, until: f64, deadline: Option<Instant>) -> Result<Outcome, KernelError> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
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
            None if self.workers.len() == 1 => self.run_alone(until, deadline),
            None => self.run_together(until, deadline),
        };
        self.archive.ran(began);
        outcome.inspect_err(|error| self.failure = Some(error.clone()))
    }

    fn run_replayed(&mut self, costs: Costs, until: f64) -> Result<Outcome, KernelError> {
        guarded(|| replay::run(&mut self.workers, costs, (self.gvt, until), &mut self.archive.projection))?;
        self.gvt = until;
        Ok(Outcome::Reached)
    }

    fn run_alone(&mut self, until: f64, deadline: Option<Instant>) -> Result<Outcome, KernelError> {
        let settings = &self.settings;
        let everything = [(&mut self.workers[0], &mut self.hostile, &mut self.gvt)];
        let outcomes = self.crew.each(everything, |(worker, hostile, gvt)| {
            worker.begin(*gvt, until)?;
            if let Some(hostile) = hostile {
                return hostile.run(worker, settings, gvt, until, deadline);
            }
            while worker.step_alone()? != Step::Done {
                if worker.log.is_past(deadline) {
                    *gvt = worker.floor();
                    return Ok(Outcome::Paused);
                }
            }
            *gvt = until;
            worker.finish().map(|()| Outcome::Reached)
        });
        Ok(outcomes?[0])
    }

    fn run_together(&mut self, until: f64, deadline: Option<Instant>) -> Result<Outcome, KernelError> {
        self.exchange.restart(self.gvt);
        let (exchange, gvt) = (&self.exchange, self.gvt);
        let outcomes = self.crew.each(self.workers.iter_mut().enumerate(), |(index, worker)| {
            let outcome = guarded(|| worker.begin(gvt, until).and_then(|()| work(worker, index, exchange, deadline)));
            if outcome != Ok(Outcome::Reached) {
                exchange.halt();
            }
            outcome
        })?;
        if outcomes.contains(&Outcome::Reached) {
            // The deadline fell between one worker's learning of the end and another's.
            for (worker, _) in self.workers.iter_mut().zip(outcomes).filter(|&(_, end)| end == Outcome::Paused) {
                guarded(|| worker.finish())?;
            }
            self.gvt = until;
            return Ok(Outcome::Reached);
        }
        for (index, worker) in self.workers.iter_mut().enumerate() {
            worker.collect(&mut exchange.link(index));
        }
        self.gvt = self.workers.iter().map(|worker| worker.floor()).fold(until, f64::min);
        Ok(Outcome::Paused)
    }

    /// Global virtual time: nothing before it will be undone.
    pub fn gvt(&self) -> f64 {
        self.gvt
    }

    /// Says what time 0 of the processes is on the caller's clock. Only the profile uses it.
    pub fn set_origin(&mut self, origin: f64) {
        self.archive.origin = origin;
    }

    /// Changes [`Settings::widest_window`] and [`Settings::stride`], from the next `rebuild` on.
    ///
    /// # Errors
    /// Either is negative or not a number.
    pub fn set_time_scale(&mut self, widest_window: f64, stride: f64) -> Result<(), KernelError> {
        let settings = Settings { widest_window, stride, ..self.settings.clone() };
        settings.validate()?;
        if self.places.is_empty() {
            self.archive.rescale(widest_window);
        }
        self.settings = settings;
        Ok(())
    }

    fn slots(&self) -> impl ExactSizeIterator<Item = &Slot<P>> {
        self.places.iter().map(|place| &self.workers[place.worker as usize].slots[place.slot as usize])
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
    pub fn visit<R: Send>(&mut self, task: impl Fn(ProcessId, &mut P) -> R + Sync) -> Result<Vec<R>, KernelError> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        let shares = self.crew.each(&mut self.workers, |worker| {
            Ok(worker.slots.iter_mut().map(|slot| task(slot.id, &mut slot.process)).collect::<Vec<_>>())
        });
        let shares = shares.inspect_err(|error| self.failure = Some(error.clone()))?;
        let mut shares: Vec<_> = shares.into_iter().map(Vec::into_iter).collect();
        Ok(self.places.iter().filter_map(|place| shares[place.worker as usize].next()).collect())
    }

    /// The seconds that each process has worked since it was made, in order of id.
    pub fn busy_seconds(&self) -> Vec<f64> {
        self.slots().map(|slot| slot.busy).collect()
    }

    /// What all runs so far have done, and where their time went. It takes some microseconds a process.
    pub fn profile(&self) -> Profile {
        let logs: Vec<_> = self.workers.iter().map(|worker| &worker.log).collect();
        let records = self.slots().zip(self.places.iter()).map(|(slot, place)| (&slot.record, place.worker as usize));
        self.archive.profile(&self.settings, &logs, &records.collect::<Vec<_>>())
    }
}

/// One thread's part in a run.
fn work<P: Process>(
    worker: &mut Worker<P>,
    index: usize,
    exchange: &Exchange<P::Message>,
    deadline: Option<Instant>,
) -> Result<Outcome, KernelError> {
    let mut link = exchange.link(index);
    loop {
        match worker.step(&mut link)? {
            Step::Done => return worker.finish().map(|()| Outcome::Reached),
            Step::Worked => {}
            Step::Idle => {
                link.wait();
                worker.log.lap_between(Phase::Waiting);
            }
        }
        if exchange.is_halted() || worker.log.is_past(deadline) {
            worker.flush(&mut link);
            return Ok(Outcome::Paused);
        }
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
