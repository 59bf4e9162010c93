//! The ways of getting to the end of one run: replayed, on one worker, or on many.

use super::{Kernel, Outcome};
use crate::warp::pool::guarded;
use crate::warp::statistics::{Phase, thread_seconds};
use crate::warp::transport::{Exchange, Link, RankLink, ThreadLink};
use crate::warp::worker::{Step, Worker};
use crate::warp::{Costs, KernelError, Process, replay};
use std::time::Instant;

impl<P: Process> Kernel<P> {
    pub(super) fn run_replayed(&mut self, costs: Costs, until: f64) -> Result<Outcome, KernelError> {
        guarded(|| replay::run(&mut self.workers, costs, (self.gvt, until), &mut self.archive.projection))?;
        self.gvt = until;
        Ok(Outcome::Reached)
    }

    pub(super) fn run_alone(&mut self, until: f64, deadline: Option<Instant>) -> Result<Outcome, KernelError> {
        let settings = &self.settings;
        let everything = [(&mut self.workers[0], &mut self.hostile, &mut self.gvt)];
        let outcomes = self.pool.each(everything, |(worker, hostile, gvt)| {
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

    /// The first deadline or error on any rank ends the run on all, with one outcome.
    pub(super) fn run_together(&mut self, until: f64, deadline: Option<Instant>) -> Result<Outcome, KernelError> {
        self.exchange.restart(self.gvt);
        self.gateway.iter_mut().for_each(|gateway| gateway.restart(self.gvt, until));
        let (exchange, gateway, gvt) = (&self.exchange, &self.gateway, self.gvt);
        let outcomes = self.pool.each(self.workers.iter_mut().enumerate(), |(index, worker)| {
            let before = thread_seconds();
            let outcome = guarded(|| {
                worker.begin(gvt, until)?;
                match gateway {
                    Some(gateway) => work(worker, gateway.link(exchange, index), RankLink::wait, exchange, deadline),
                    None => work(worker, exchange.link(index), ThreadLink::wait, exchange, deadline),
                }
            });
            worker.log.processor_seconds += thread_seconds() - before;
            if outcome != Ok(Outcome::Reached) {
                exchange.halt();
            }
            outcome
        });
        let reached = match gateway {
            Some(gateway) => gateway.settle(exchange),
            None => outcomes.iter().flatten().any(|&outcome| outcome == Outcome::Reached),
        };
        let floor =
            outcomes.and_then(|outcomes| if reached { self.finish(outcomes, until) } else { Ok(self.pause(until)) });
        let told = floor.as_ref().copied().map_err(KernelError::to_string);
        let least = self.world.reduce(told, |a, b| Ok(a?.min(b?)));
        self.gvt = floor.and(least.map_err(KernelError::Model))?;
        Ok(if reached { Outcome::Reached } else { Outcome::Paused })
    }

    /// The deadline may have fallen between one worker's learning of the end and another's. Gives GVT.
    fn finish(&mut self, outcomes: Vec<Outcome>, until: f64) -> Result<f64, KernelError> {
        for (worker, _) in self.workers.iter_mut().zip(outcomes).filter(|&(_, end)| end == Outcome::Paused) {
            guarded(|| worker.finish())?;
        }
        Ok(until)
    }

    /// Empties the channels, and gives the least time of anything left to do here.
    fn pause(&mut self, until: f64) -> f64 {
        for (index, worker) in self.workers.iter_mut().enumerate() {
            worker.collect(&mut self.exchange.link(index));
        }
        self.workers.iter().map(|worker| worker.floor()).fold(until, f64::min)
    }
}

/// One thread's part in a run.
fn work<P: Process, L: Link<P::Message>>(
    worker: &mut Worker<P>,
    mut link: L,
    wait: fn(&mut L),
    exchange: &Exchange<P::Message>,
    deadline: Option<Instant>,
) -> Result<Outcome, KernelError> {
    loop {
        match worker.step(&mut link)? {
            Step::Done => return worker.finish().map(|()| Outcome::Reached),
            Step::Worked => {}
            Step::Idle => {
                wait(&mut link);
                worker.log.lap_between(Phase::Waiting);
            }
        }
        if exchange.is_halted() || worker.log.is_past(deadline) {
            worker.flush(&mut link);
            return Ok(Outcome::Paused);
        }
    }
}
