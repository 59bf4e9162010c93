//! Sectors on as many threads as a policy says: the parallel engine, or on one thread the serial engine.
//!
//! The count changes by a rebuild at a stop, so it may depend on the wall clock. The profile goes on across it.

use super::governor::{Policy, Reading};
use super::sectors::Sectors;
use super::{Core, EngineOptions, Halt, Leg, Partition, Search, Work};
use crate::physics::Ball;
use crate::sector::Token;
use crate::state::State;
use crate::warp::{Effort, KernelError, Legacy, Profile};
use crate::world::World;
use std::time::{Duration, Instant};

/// Sectors, with history or without.
pub(super) trait Crewed: Core {
    fn effort(&self) -> Effort;

    fn bequeath(&mut self) -> Result<Legacy, KernelError>;

    fn inherit(&mut self, legacy: Legacy);
}

pub struct Governed<P> {
    policy: P,
    options: EngineOptions,
    /// That of the most threads.
    widest: Partition,
    simd: Token,
    sectors: Box<dyn Crewed>,
    /// The count that `sectors` was made for.
    threads: usize,
    /// The seconds and the workers' totals since the last reading.
    seconds: f64,
    mark: Effort,
}

impl<P: Policy> Governed<P> {
    pub fn new(policy: P, options: &EngineOptions, widest: Partition, simd: Token) -> Result<Self, KernelError> {
        let (sectors, threads) = (sectors(options, widest, simd)?, widest.threads);
        let (options, mark) = (options.clone(), Effort::default());
        Ok(Governed { policy, options, widest, simd, sectors, threads, seconds: 0.0, mark })
    }

    /// The old sectors are freed before the new ones are loaded, so that the balls are not held three times over.
    fn change_threads(&mut self, state: &State) -> Result<(), KernelError> {
        self.threads = self.policy.threads();
        let mut next = sectors(&self.options, self.widest.narrowed(self.threads, &state.dynamics), self.simd)?;
        next.inherit(self.sectors.bequeath()?);
        self.sectors = next;
        Ok(())
    }

    fn take_reading(&mut self) -> Reading {
        let effort = self.sectors.effort();
        let recent = effort.since(&std::mem::replace(&mut self.mark, effort));
        let seconds = std::mem::take(&mut self.seconds);
        Reading { seconds, events: recent.committed(), useful_seconds: recent.useful_seconds() }
    }
}

fn sectors(options: &EngineOptions, partition: Partition, simd: Token) -> Result<Box<dyn Crewed>, KernelError> {
    Ok(match partition.sectors() {
        1 => Box::new(Sectors::<false>::new(World::ALONE, options, partition, simd)?),
        _ => Box::new(Sectors::<true>::new(World::ALONE, options, partition, simd)?),
    })
}

impl<P: Policy> Core for Governed<P> {
    fn load(&mut self, state: &mut State) -> Result<(), Halt> {
        let (began, was_outgrown) = (Instant::now(), self.sectors.is_outgrown());
        let is_change = self.policy.threads() != self.threads;
        if is_change {
            self.change_threads(state).map_err(|error| Halt::Failed(error.to_string()))?;
        }
        self.sectors.load(state)?;
        let cost = began.elapsed().as_secs_f64();
        self.policy.rebuilt(cost);
        if is_change {
            (self.seconds, self.mark) = (0.0, self.sectors.effort());
        } else if was_outgrown {
            // An edit would have cost any count of threads a rebuild. This one is the price of the present count.
            self.seconds += cost;
        }
        Ok(())
    }

    fn advance(&mut self, until: f64, deadline: Option<Instant>) -> Result<f64, Halt> {
        let (began, interval) = (Instant::now(), self.policy.interval());
        // A reading that a rebuild has filled must still hold some running.
        let due = began + Duration::from_secs_f64((interval - self.seconds).max(interval / 2.0));
        let reached = self.sectors.advance(until, Some(deadline.map_or(due, |deadline| deadline.min(due))))?;
        self.seconds += began.elapsed().as_secs_f64();
        if self.seconds >= interval {
            let reading = self.take_reading();
            self.policy.review(reading);
        }
        Ok(reached)
    }

    fn is_outgrown(&self) -> bool {
        self.policy.threads() != self.threads || self.sectors.is_outgrown()
    }

    fn harvest(&mut self, leg: &mut Leg, work: &mut Work) {
        self.sectors.harvest(leg, work);
    }

    fn retire(&mut self) {
        self.sectors.retire();
    }

    fn balls(&self) -> Vec<Ball> {
        self.sectors.balls()
    }

    fn profile(&self) -> Option<Profile> {
        self.sectors.profile()
    }

    fn search(&self) -> Option<Search> {
        self.sectors.search()
    }

    fn borders(&self) -> [Vec<f64>; 3] {
        self.sectors.borders()
    }
}
