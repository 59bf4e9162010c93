//! A model on the kernel: one host for each worker, and the moving of entities between them.

use super::Model;
use super::engine::{Engine, PopulationOf, Record};
use super::host::{Host, Plan};
use super::partition::Partition;
use super::store::Codec;
use crate::ranks::World;
use crate::warp::{Kernel, KernelError, Outcome, Process, Profile, Settings};
use parking_lot::Mutex;
use std::sync::Arc;
use std::time::Instant;

/// Entities move once the busiest host has worked this many times as long as the mean,
const UNEVEN: f64 = 1.25;
/// and has kept the others waiting for this many seconds, and this many times as long as making the hosts took.
const LEAST_LOSS: f64 = 0.05;
const REPAID: f64 = 4.0;
const SLICES_AHEAD: f64 = 16.0;

pub(super) struct Hosts<'a, M: Model> {
    plan: Plan<'a, M>,
    world: World,
    codec: Option<Codec<'a, M>>,
    kernel: Kernel<Host<'a, M>>,
    /// The hostile scheduler moves entities by its seed, and not by the clock.
    hostile: Option<u64>,
    /// By earlier hosts.
    committed: u64,
    building_seconds: f64,
    /// No host may pass this time. It is a few slices ahead, so that a stop never waits long for one that has little to do.
    horizon: f64,
}

impl<'a, M: Model> Hosts<'a, M> {
    /// There are no more threads than the entities need. Only the root has anything `stored`.
    pub fn new(
        (world, codec): (World, Option<Codec<'a, M>>),
        (model, mut settings): (&'a M, Settings),
        stored: Option<PopulationOf<M>>,
        (records, save_every): (bool, Option<u32>),
    ) -> Result<Self, KernelError> {
        settings.validate()?;
        let most = (model.entities() as usize).div_ceil(world.size()).max(1);
        settings.threads = world.reduce(settings.threads, usize::min).min(most);
        let (hosts, hostile) = ((settings.threads * world.size()) as u32, settings.hostile);
        if !world.is_alone() && (hostile.is_some() || settings.replay.is_some()) {
            return Err(KernelError::Settings("`hostile` and `replay` run in one process: leave out the ranks".into()));
        }
        let save_every = save_every.or(hostile.map(|seed| [1, 1, 2, 7][seed as usize % 4]));
        let plan = Plan { model, partition: Arc::new(Partition::new(model, hosts)?), hosts, records, save_every };
        let kernel = match &codec {
            Some(codec) => (codec.kernel)(world, settings)?,
            None => Kernel::new(settings, 0, |_| unreachable!("there are no hosts yet"))?,
        };
        let mut made =
            Hosts { plan, world, codec, kernel, hostile, committed: 0, building_seconds: 0.0, horizon: f64::INFINITY };
        made.build(world.any(stored.is_some()).then(|| stored.unwrap_or_default())).map(|()| made)
    }

    fn build(&mut self, stored: Option<PopulationOf<M>>) -> Result<(), KernelError> {
        let (began, plan, world) = (Instant::now(), &self.plan, self.world);
        let host = |entity: u32| plan.partition.host(entity);
        let own = stored.map(|all| match self.codec.as_ref().filter(|_| !world.is_alone()) {
            Some(codec) => codec.deal(world, all, |entity| world.holder_of(host(entity).into(), plan.hosts.into())),
            None => Ok(all),
        });
        let parts = own.transpose()?.map(|own| own.split(plan.hosts as usize, |entity| host(entity) as usize));
        let parts: Vec<_> = parts.into_iter().flatten().map(|part| Mutex::new(Some(part))).collect();
        let part = |id: u32| parts.get(id as usize)?.lock().take();
        self.kernel.rebuild(plan.hosts as usize, None, |id| Host::with(plan, id, part(id)))?;
        (self.building_seconds, self.horizon) = (began.elapsed().as_secs_f64(), f64::INFINITY);
        Ok(())
    }

    /// For each host, its runs of entities and their weights.
    fn weights(&self) -> Vec<Vec<(u32, f64)>> {
        self.world.all_gather(self.kernel.processes().map(Host::weights).collect::<Vec<_>>()).concat()
    }

    fn can_move(&self) -> bool {
        self.plan.hosts > 1 && matches!(*self.plan.partition, Partition::Ranges(_))
    }
}

impl<M: Model> Engine<M> for Hosts<'_, M> {
    fn advance(&mut self, goal: f64, deadline: Option<Instant>) -> Result<(f64, Option<f64>), KernelError> {
        let (before, goal) = (self.kernel.gvt(), goal.min(self.horizon));
        let is_reached = self.kernel.run(goal, deadline)? == Outcome::Reached;
        let now = if is_reached { goal } else { self.kernel.gvt() };
        let stop = self.world.max(self.kernel.processes().map(|host| host.latest).fold(now, f64::max)).next_up();
        if deadline.is_some() && (now > before || is_reached) {
            let ahead = now + SLICES_AHEAD * (now - before);
            // A short way to a stop says nothing of the pace.
            self.horizon = if is_reached { ahead.max(self.horizon) } else { ahead }.max(stop);
        }
        Ok((now, (!is_reached).then_some(stop)))
    }

    fn harvest(&mut self, time: f64) -> Vec<Record<M::Event>> {
        self.kernel.processes_mut().flat_map(|host| host.harvest(time)).collect()
    }

    fn population(&mut self) -> PopulationOf<M> {
        self.kernel.processes_mut().map(Host::population).collect()
    }

    fn committed(&self) -> u64 {
        let kept =
            self.kernel.processes().map(Host::counters).map(|counters| counters.processed - counters.rolled_back);
        self.committed + self.world.sum(kept.sum())
    }

    fn is_uneven(&mut self) -> bool {
        if self.hostile.is_some() {
            return self.can_move();
        }
        let own = self.kernel.processes().map(|host| {
            let counters = host.counters();
            host.seconds * (1.0 - counters.undone as f64 / counters.steps.max(1) as f64)
        });
        let seconds = self.world.all_gather(own.collect::<Vec<_>>()).concat();
        let (most, mean) =
            (seconds.iter().copied().fold(0.0, f64::max), seconds.iter().sum::<f64>() / seconds.len() as f64);
        let least = LEAST_LOSS.max(REPAID * self.world.max(self.building_seconds));
        let has_grown = self.world.any(most > least && self.kernel.processes().any(Host::has_outgrown_copying));
        has_grown || (self.can_move() && most > UNEVEN * mean && most - mean > least)
    }

    fn rearrange(&mut self) -> Result<bool, KernelError> {
        let (began, mut runs, mut has_moved) = (Instant::now(), self.weights().concat(), false);
        let all = self.population();
        self.committed = self.committed();
        if let Some(seed) = self.hostile {
            runs.iter_mut().for_each(|run| {
                run.1 = (super::super::phold::hash(seed ^ self.committed ^ u64::from(run.0)) % 4) as f64
            });
        }
        if self.can_move() && runs.iter().any(|run| run.1 > 0.0) {
            let partition = Partition::balanced(&runs, self.plan.hosts);
            has_moved = partition != *self.plan.partition;
            self.plan.partition = Arc::new(partition);
        }
        self.build(Some(all))?;
        self.building_seconds = began.elapsed().as_secs_f64();
        Ok(has_moved)
    }

    fn profile(&self) -> Option<Profile> {
        Some(self.kernel.profile())
    }
}
