//! A model of a larger machine. The real workers, with their real processes, mail and GVT, take turns on one thread
//! in order of their *virtual* clocks, and each step moves a clock on by what it would have cost.
//!
//! So rollbacks, imbalance and waiting arise as they would on that many cores. Contention for memory does not.

use super::agenda::Agenda;
use super::gvt::{Bulletin, Report};
use super::transport::{Batch, FAN, Link};
use super::worker::{Step, Worker};
use super::{KernelError, Process};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

/// The seconds that things cost on a modelled machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Costs {
    /// One of [`Counters::steps`](super::Counters::steps), its commit included.
    pub step: f64,
    /// Reading a message.
    pub message: f64,
    /// Fetching a message from another core.
    pub transfer: f64,
    /// Sending a batch, and again receiving it.
    pub batch: f64,
    /// The scheduler's own work for each burst.
    pub burst: f64,
    /// From sending a batch until it can be received.
    pub latency: f64,
    /// One level of the GVT tree, on the way up or down.
    pub hop: f64,
    /// Starting the workers for a run, and joining them.
    pub launch: f64,
}

impl Costs {
    pub(super) fn are_valid(&self) -> bool {
        let Costs { step, message, transfer, batch, burst, latency, hop, launch } = *self;
        [step, message, transfer, batch, burst, latency, hop, launch].iter().all(|cost| (0.0..1e6).contains(cost))
    }
}

/// What the runs would have taken on the modelled machine, without the stops between them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Projection {
    /// On the wall clock.
    pub seconds: f64,
    /// Executing steps, summed over the workers.
    pub step_seconds: f64,
    /// Mail, GVT and scheduling, summed over the workers.
    pub overhead_seconds: f64,
}

/// What lies between the workers.
struct Machine<M> {
    costs: Costs,
    /// For each worker, in order of arrival.
    inboxes: Vec<VecDeque<(f64, Batch<M>)>>,
    /// The last wave, and the present one with the time at which it is known.
    bulletins: (Bulletin, Bulletin, f64),
    /// The reports to the present wave, and the time of the last.
    reports: (Vec<Report>, f64),
    /// When each worker next steps, and when it finished its last step.
    wakes: Vec<f64>,
    clocks: Vec<f64>,
    agenda: Agenda,
}

impl<M> Machine<M> {
    /// Makes sure that a worker steps at `time`, or as soon after as it is free.
    fn wake(&mut self, worker: usize, time: f64) {
        self.wakes[worker] = self.wakes[worker].min(time.max(self.clocks[worker]));
        self.agenda.set(worker, self.wakes[worker]);
    }

    fn post(&mut self, worker: usize, batch: Batch<M>, time: f64) {
        let (inbox, arrival) = (&mut self.inboxes[worker], time + self.costs.latency);
        inbox.insert(inbox.partition_point(|&(other, _)| other <= arrival), (arrival, batch));
        self.wake(worker, arrival);
    }

    fn report(&mut self, report: Report, time: f64) {
        let ((reports, last), workers) = (&mut self.reports, self.clocks.len());
        reports.push(report);
        *last = last.max(time);
        if reports.len() == workers {
            let least = reports.iter().map(|report| report.least).fold(f64::INFINITY, f64::min);
            let total = Report { least, in_flight: reports.drain(..).map(|report| report.in_flight).sum() };
            let levels = (workers - 1).max(1).ilog(FAN) + 1;
            let mut known = *last + f64::from(2 * levels) * self.costs.hop;
            if total.in_flight != 0 {
                // Until some mail arrives the wave would only be repeated, and for ever if waves cost nothing.
                let arrivals = self.inboxes.iter().filter_map(|inbox| inbox.front()).map(|&(arrival, _)| arrival);
                known = known.max(arrivals.reduce(f64::min).unwrap_or(known));
            }
            self.bulletins = (self.bulletins.1, self.bulletins.1.next(total), known);
            (0..workers).for_each(|worker| self.wake(worker, known));
        }
    }
}

/// A worker's link for one step. What it sends leaves with its next report, or at the end of the step.
struct VirtualLink<'a, M> {
    machine: &'a mut Machine<M>,
    worker: usize,
    now: f64,
    seconds: f64,
    sent: Vec<(usize, Batch<M>)>,
}

impl<M> VirtualLink<'_, M> {
    fn dispatch(&mut self, time: f64) {
        self.sent.drain(..).for_each(|(receiver, batch)| self.machine.post(receiver, batch, time));
    }
}

impl<M> Link<M> for VirtualLink<'_, M> {
    fn send(&mut self, worker: usize, batch: Batch<M>) {
        self.seconds += self.machine.costs.batch;
        self.sent.push((worker, batch));
    }

    fn try_receive(&mut self) -> Option<Batch<M>> {
        let (_, batch) = self.machine.inboxes[self.worker].pop_front_if(|(arrival, _)| *arrival <= self.now)?;
        self.seconds += self.machine.costs.batch + self.machine.costs.transfer * batch.mail.len() as f64;
        Some(batch)
    }

    fn bulletin(&mut self) -> Bulletin {
        let (last, present, known) = self.machine.bulletins;
        if self.now >= known { present } else { last }
    }

    /// A worker reports before its burst, or instead of one.
    fn report(&mut self, report: Report) {
        self.seconds += self.machine.costs.hop;
        self.dispatch(self.now + self.seconds);
        self.machine.report(report, self.now + self.seconds);
    }
}

/// Runs `workers` from `gvt` to `until`, and adds the virtual time that it took to `projection`.
pub(super) fn run<P: Process>(
    workers: &mut [Box<Worker<P>>],
    costs: Costs,
    (gvt, until): (f64, f64),
    projection: &mut Projection,
) -> Result<(), KernelError> {
    let (count, first) = (workers.len(), Bulletin::first(gvt));
    let mut machine = Machine {
        costs,
        inboxes: (0..count).map(|_| VecDeque::new()).collect(),
        bulletins: (first, first, 0.0),
        reports: (Vec::new(), 0.0),
        wakes: vec![0.0; count],
        clocks: vec![0.0; count],
        agenda: Agenda::new(count),
    };
    for (index, worker) in workers.iter_mut().enumerate() {
        worker.begin(gvt, until)?;
        machine.wake(index, 0.0);
    }
    while let (now, index) = machine.agenda.first()
        && now.is_finite()
    {
        step(&mut workers[index], index, now, &mut machine, projection)?;
    }
    projection.seconds += costs.launch + machine.clocks.iter().copied().fold(0.0, f64::max);
    Ok(())
}

fn step<P: Process>(
    worker: &mut Worker<P>,
    index: usize,
    now: f64,
    machine: &mut Machine<P::Message>,
    projection: &mut Projection,
) -> Result<(), KernelError> {
    let (costs, steps, read) = (machine.costs, worker.log.totals.steps, worker.log.messages_read);
    let mut link = VirtualLink { machine, worker: index, now, seconds: costs.burst, sent: Vec::new() };
    worker.log.resume();
    let outcome = worker.step(&mut link)?;
    let overhead = link.seconds + costs.message * (worker.log.messages_read - read) as f64;
    let stepping = costs.step * (worker.log.totals.steps - steps) as f64;
    projection.overhead_seconds += overhead;
    projection.step_seconds += stepping;
    let end = now + overhead + stepping;
    link.dispatch(end);
    (machine.clocks[index], machine.wakes[index]) = (end, f64::INFINITY);
    let mail = machine.inboxes[index].front().map_or(f64::INFINITY, |&(arrival, _)| arrival);
    let wave = if worker.has_reported(machine.bulletins.1) { f64::INFINITY } else { machine.bulletins.2 };
    let next = match outcome {
        Step::Worked => end,
        Step::Idle => mail.min(wave),
        Step::Done => worker.finish().map(|()| f64::INFINITY)?,
    };
    machine.wake(index, next);
    Ok(())
}
