//! The serial and the parallel engine: sectors, run by the Time Warp kernel.
//!
//! A lone sector has no stragglers, so it is built without history.

use super::partition::Partition;
use super::{Core, EngineOptions, Halt, Leg, Rollback};
use crate::physics::{Ball, Domain};
use crate::sector::{Plan, Sector, Token, Work};
use crate::space::{Grid, Layout};
use crate::state::{Scales, State};
use crate::warp::{Kernel, KernelError, Outcome, ProcessId, Profile, Settings, Synchronisation};
use rayon::prelude::*;
use std::sync::Arc;
use std::time::Instant;

/// Balls worth handing to another thread.
const GRAIN: usize = 1 << 16;

pub struct Sectors<const HISTORY: bool> {
    kernel: Kernel<Sector<HISTORY>>,
    options: EngineOptions,
    partition: Partition,
    simd: Token,
    clock: f64,
}

impl<const HISTORY: bool> Sectors<HISTORY> {
    pub fn new(options: &EngineOptions, partition: Partition, simd: Token) -> Result<Self, KernelError> {
        let settings = Settings {
            threads: partition.threads,
            window: if HISTORY { options.window } else { Some(f64::INFINITY) },
            tolerated_undo: if options.rollback == Rollback::Sector { 0.3 } else { 0.02 },
            sync: if options.conservative && HISTORY {
                Synchronisation::Conservative
            } else {
                Synchronisation::Optimistic
            },
            history_bytes: options.history_bytes.filter(|_| HISTORY),
            pin: options.pin,
            trace: options.trace,
            hostile: options.hostile,
            replay: options.replay,
            ..Settings::default()
        };
        let kernel = Kernel::new(settings, 0, |_| unreachable!("there are no sectors until a state is loaded"))?;
        Ok(Sectors { kernel, options: options.clone(), partition, simd, clock: 0.0 })
    }

    /// The widest window and a turn's stride. A thread's only sector stays in step with the others; one of many runs
    /// for long enough to pay for coming into cache.
    fn time_scale(&self, scales: &Scales, balls: usize) -> (f64, f64) {
        let free_time = scales.free_time.min(4.0 * scales.spacing / scales.speed);
        let tune = |name: &str, default: f64| std::env::var(name).map_or(default, |text| text.parse().unwrap());
        match self.options.hostile {
            Some(_) => (self.options.window.unwrap_or(free_time), f64::INFINITY),
            None if self.partition.sectors() > self.partition.threads => {
                (tune("WW", 1.0) * free_time, tune("WS", 0.5) * free_time)
            }
            None => (
                (tune("WW", 5000.0) * self.partition.threads as f64 / balls as f64).min(0.5) * free_time,
                f64::INFINITY,
            ),
        }
    }

    fn run(&mut self, until: f64, deadline: Option<Instant>) -> Result<Outcome, Halt> {
        self.kernel.run(until, deadline).map_err(|error| match self.kernel.processes().find_map(Sector::wedged_at) {
            Some(time) => Halt::Wedged(time),
            None => Halt::Failed(error.to_string()),
        })
    }
}

/// Borders that cut each axis into equal slabs.
fn even_borders(domain: &Domain, shape: [usize; 3]) -> [Vec<f64>; 3] {
    std::array::from_fn(|d| {
        let first = usize::from(!domain.periodic[d] || shape[d] == 1);
        (first..shape[d]).map(|slab| domain.size[d] * slab as f64 / shape[d] as f64).collect()
    })
}

/// For each run of `GRAIN` balls, the (sector, ball) pairs in which the sector sees the ball, sorted.
fn deal(state: &State, layout: &Layout) -> Vec<Vec<(ProcessId, u32)>> {
    let deal_run = |(run, balls): (usize, &[Ball])| {
        let mut pairs = Vec::with_capacity(balls.len() + balls.len() / 4);
        for (index, ball) in ((run * GRAIN) as u32..).zip(balls) {
            layout.each_watcher(layout.zone(state.present(ball).x), |sector| pairs.push((sector, index)));
        }
        pairs.sort_unstable();
        pairs
    };
    state.balls.par_chunks(GRAIN).enumerate().map(deal_run).collect()
}

impl<const HISTORY: bool> Core for Sectors<HISTORY> {
    fn load(&mut self, state: &State) -> Result<(), Halt> {
        let scales = Scales::of(state);
        let grid = Grid::new(&state.dynamics, &state.balls, scales.spacing);
        let domain = &state.dynamics.domain;
        let layout = Arc::new(Layout::new(
            domain,
            &even_borders(domain, self.partition.shape),
            Grid::ghost_reach(&state.dynamics, &state.balls, scales.spacing),
        ));
        let dealt = if HISTORY { deal(state, &layout) } else { Vec::new() };
        let EngineOptions { rollback, record_events, virial_tensor, .. } = self.options;
        let plan = Plan { state, scales, grid, layout, simd: self.simd, rollback, record_events, virial_tensor };
        let make = |id: ProcessId| {
            if !HISTORY {
                return Sector::new(&plan, id, 0..state.balls.len() as u32);
            }
            let mine = |pairs: &[(ProcessId, u32)]| {
                pairs.partition_point(|pair| pair.0 < id)..pairs.partition_point(|pair| pair.0 <= id)
            };
            let members: Vec<u32> = dealt.iter().flat_map(|pairs| &pairs[mine(pairs)]).map(|pair| pair.1).collect();
            Sector::new(&plan, id, members.iter().copied())
        };
        let (widest, stride) = self.time_scale(&scales, state.balls.len());
        self.clock = state.clock;
        self.kernel.set_origin(state.origin);
        let built = self
            .kernel
            .set_time_scale(widest, stride)
            .and_then(|()| self.kernel.rebuild(plan.layout.sectors(), None, make));
        built.map_err(|error| Halt::Failed(error.to_string()))
    }

    fn advance(&mut self, until: f64, deadline: Option<Instant>) -> Result<f64, Halt> {
        let mut stop = until;
        if self.run(until, deadline)? == Outcome::Paused {
            // The first time that no sector has passed.
            stop = self.kernel.processes().map(Sector::clock).fold(self.clock, f64::max).next_up().min(until);
            self.run(stop, None)?;
        }
        self.clock = stop;
        Ok(stop)
    }

    fn harvest(&mut self, leg: &mut Leg, work: &mut Work) {
        let before = leg.events.len();
        self.kernel.processes_mut().for_each(|sector| sector.harvest(&mut leg.tally, &mut leg.events, work));
        if HISTORY {
            leg.events[before..].par_sort_unstable_by_key(|event| event.key);
        }
    }

    fn balls(&self) -> Vec<Ball> {
        let sectors: Vec<_> = self.kernel.processes().map(Sector::holdings).collect();
        let mut order = Vec::with_capacity(sectors.iter().map(|sector| sector.len()).sum());
        for (index, sector) in (0_u32..).zip(&sectors) {
            order.extend(sector.owned().map(|(slot, id)| (id, index, slot)));
        }
        order.par_sort_unstable_by_key(|&(id, ..)| id);
        order.par_iter().with_min_len(GRAIN).map(|&(_, sector, slot)| *sectors[sector as usize].ball(slot)).collect()
    }

    fn profile(&self) -> Option<Profile> {
        (self.options.kind == super::EngineKind::Warp).then(|| {
            let mut profile = self.kernel.profile();
            profile.grid = Some(self.partition.shape);
            profile
        })
    }
}
