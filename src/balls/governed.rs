//! Sectors on as many threads as a policy says: the parallel engine, or on one thread the serial engine.
//!
//! The count changes by a rebuild at a stop, so it may depend on the wall clock. The profile goes on across it.

use super::governor::{Policy, Reading};
use super::sectors::Sectors;
use super::{Core, EngineOptions, Halt, Harvest, Partition, Search, Work};
use crate::balls::sector::Token;
use crate::physics::{Ball, Dynamics};
use crate::ranks::World;
use crate::state::State;
use crate::warp::{Effort, KernelError, Legacy, Profile};
use std::time::{Duration, Instant};

/// Sectors, with history or without.
pub(super) trait Threaded: Core {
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
    sectors: Box<dyn Threaded>,
    /// The count that `sectors` was made for.
    threads: usize,
    /// The seconds and the workers' totals since the last reading.
    seconds: f64,
    /// The part of them that rebuilds after edits took. There is none before the first load.
    editing: Option<f64>,
    mark: Effort,
}

impl<P: Policy> Governed<P> {
    pub fn new(
        policy: P,
        options: &EngineOptions,
        widest: Partition,
        dynamics: &Dynamics,
        simd: Token,
    ) -> Result<Self, KernelError> {
        let (sectors, threads) =
            (sectors(options, widest.narrowed(policy.threads(), dynamics), simd)?, policy.threads());
        let (options, mark) = (options.clone(), Effort::default());
        Ok(Governed { policy, options, widest, simd, sectors, threads, seconds: 0.0, editing: None, mark })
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
        let editing = self.editing.replace(0.0).unwrap_or(0.0);
        Reading { seconds, events: recent.committed(), useful_seconds: recent.useful_seconds() + editing }
    }
}

fn sectors(options: &EngineOptions, partition: Partition, simd: Token) -> Result<Box<dyn Threaded>, KernelError> {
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
        match &mut self.editing {
            Some(editing) if !is_change => {
                self.seconds += cost;
                // An edit would have cost one thread a rebuild too. Any other is the price of the present count.
                *editing += if was_outgrown { 0.0 } else { cost };
            }
            _ => (self.seconds, self.editing, self.mark) = (0.0, Some(0.0), self.sectors.effort()),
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

    fn harvest(&mut self, harvest: &mut Harvest, work: &mut Work) {
        self.sectors.harvest(harvest, work);
    }

    fn retire(&mut self) {
        self.sectors.retire();
    }

    fn balls(&self) -> Vec<Ball> {
        self.sectors.balls()
    }

    fn each_ball(&self, visit: &(dyn Fn(&Ball) + Sync)) {
        self.sectors.each_ball(visit);
    }

    fn extras(&self) -> crate::state::Extras {
        self.sectors.extras()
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
