//! The serial and the parallel engine: sectors, run by the Time Warp kernel.
//!
//! A lone sector has no stragglers, so it is built without history.
//!
//! Across ranks each has a run of the sectors. Whatever is decided from the wall clock is decided from the same
//! readings on all of them.

use super::balance::{Balancer, balanced_borders, even_borders};
use super::governed::Threaded;
use super::partition::Partition;
use super::searching::Searching;
use super::{Core, EngineOptions, Halt, Harvest, Rollback, Search};
use crate::balls::sector::{Load, Plan, Sector, Token, Work};
use crate::physics::{Ball, Random, Stream};
use crate::ranks::World;
use crate::space::{FEWEST_BALLS, Grid, Layout};
use crate::state::{Balls, Extras, Scales, State, Tagged};
use crate::warp::{
    Effort, Kernel, KernelError, Legacy, Outcome, ProcessId, Profile, Settings, Synchronisation, own_cores,
};
use parking_lot::Mutex;
use rayon::prelude::*;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Balls worth handing to another thread.
const GRAIN: usize = 1 << 16;

/// An extra on its way to another rank, with where its ball is.
struct Laden {
    tagged: Tagged,
    x: crate::physics::Vector,
}

crate::ranks::wire_fields!(Laden { tagged, x });

pub struct Sectors<const HISTORY: bool> {
    world: World,
    kernel: Kernel<Sector<HISTORY>>,
    options: EngineOptions,
    partition: Partition,
    simd: Token,
    clock: f64,
    balls: usize,
    balancer: Balancer,
    /// There is none until a state is loaded.
    searching: Option<Searching>,
    outgrown: bool,
    borders: [Vec<f64>; 3],
}

impl<const HISTORY: bool> Sectors<HISTORY> {
    pub fn new(world: World, options: &EngineOptions, partition: Partition, simd: Token) -> Result<Self, KernelError> {
        let settings = Settings {
            threads: partition.threads / world.size(),
            window: if HISTORY { options.window } else { Some(f64::INFINITY) },
            tolerated_undo: if options.rollback == Rollback::Sector { 0.3 } else { Settings::default().tolerated_undo },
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
        let kernel =
            Kernel::across(world, settings, 0, |_| unreachable!("there are no sectors until a state is loaded"))?;
        Ok(Sectors {
            world,
            kernel,
            options: options.clone(),
            partition,
            simd,
            clock: 0.0,
            balls: 0,
            balancer: Balancer::new(),
            searching: None,
            outgrown: false,
            borders: Default::default(),
        })
    }

    /// The most that the window may be tuned to. Beyond a thousand events or so, stragglers are later, and the log
    /// pushes the balls out of the cache.
    fn widest_window(&self, scales: &Scales, balls: usize) -> f64 {
        const BALLS_IN_A_WINDOW: f64 = 3_000.0;
        /// A slow network needs more: enough to keep a core busy through several waves.
        const BALLS_A_SECOND_OF_LATENCY: f64 = 4e7;
        let in_a_window = BALLS_IN_A_WINDOW.max(BALLS_A_SECOND_OF_LATENCY * self.world.site().latency);
        let free_time = scales.free_time.min(4.0 * scales.spacing / scales.speed);
        // Sectors with a core each keep in step, and the window only absorbs their jitter. Those that take turns lag by it.
        let sectors = self.partition.sectors();
        let has_cores = self.world.size() * self.world.reduce(own_cores(self.world), usize::min) >= sectors;
        let in_step = sectors <= self.partition.threads && (has_cores || self.options.replay.is_some());
        let most = match in_step {
            true => 0.35,
            false if self.partition.threads == 1 => 0.08,
            // Each turn of a thread costs a switch of context.
            false => 0.3,
        };
        match self.options.hostile {
            Some(_) => self.options.window.unwrap_or(free_time),
            None => (in_a_window * sectors as f64 / balls as f64).min(most) * free_time,
        }
    }

    fn layout(&mut self, state: &State, scales: &Scales) -> Layout {
        /// The balls that every rank looks at to place the borders.
        const SAMPLE: usize = 1 << 15;
        let domain = &state.dynamics.domain;
        let reach = Grid::ghost_reach(self.world, &state.dynamics, &state.balls, scales.spacing);
        let worth_it = self.balls >= FEWEST_BALLS || (self.options.hostile.is_some() && self.outgrown);
        self.borders = if HISTORY && worth_it && !self.options.fixed_borders {
            let sample = (!self.world.is_alone()).then(|| state.thinned(SAMPLE));
            let state = sample.as_ref().unwrap_or(state);
            self.partition.follow(state);
            balanced_borders(state, self.partition.shape, reach, self.balancer.collision_share)
        } else {
            even_borders(domain, self.partition.shape)
        };
        Layout::new(domain, &self.borders, reach)
    }

    fn sector_loads(&self) -> Vec<Load> {
        self.world.all_gather(self.kernel.processes().map(Sector::load).collect::<Vec<_>>()).concat()
    }

    fn review_search(&mut self, loads: &[Load]) -> f64 {
        let recent = Load::total(&self.balancer.recent(loads));
        self.searching.as_mut().map_or(0.0, |searching| searching.review(&recent))
    }

    fn since(&self, began: Instant) -> Duration {
        Duration::from_secs_f64(self.world.max(began.elapsed().as_secs_f64()))
    }

    /// Brings each rank the extras of all the balls that its sectors will see.
    fn send_extras(&self, state: &mut State, layout: &Layout) {
        if self.world.is_alone() || !state.dynamics.has_extras() {
            return;
        }
        let own: Vec<_> =
            state.tagged().zip(&state.balls).map(|(tagged, ball)| Laden { tagged, x: state.present(ball).x }).collect();
        let copies = self.world.copy(&own, |laden, ranks| {
            ranks.extend(layout.watchers(layout.zone(laden.x)).into_iter().map(|id| self.rank_of(id)))
        });
        state.extras = own.iter().chain(&copies).map(|laden| laden.tagged).collect();
    }

    /// Gives each rank the balls that its sectors own, and chooses the cells.
    fn share_out(&self, state: &mut State, layout: &Layout, spacing: f64) -> Grid {
        let balls = std::mem::take(&mut state.balls);
        let owner = |ball: &Ball| self.rank_of(layout.owner(layout.zone(state.present(ball).x)));
        state.balls = self.world.deal(balls, |_, ball| owner(ball));
        Grid::new(self.world, &state.dynamics, &state.balls, spacing)
    }

    /// Uses up a rank's own balls, to give each of its sectors all that it sees. The parcels are by sector.
    fn parcel_out(&self, state: &mut State, layout: &Layout) -> Vec<Mutex<Vec<Ball>>> {
        let (world, mut balls) = (self.world, std::mem::take(&mut state.balls));
        let zone = |ball: &Ball| layout.zone(state.present(ball).x);
        balls.extend(world.copy(&balls, |ball, ranks| {
            layout.watchers(zone(ball)).into_iter().for_each(|id| ranks.push(self.rank_of(id)))
        }));
        let (own, mut parcels) = (world.part_of(layout.sectors() as u64), vec![Vec::new(); layout.sectors()]);
        while !balls.is_empty() {
            for ball in balls.drain(balls.len().saturating_sub(GRAIN / 8)..) {
                for id in layout.watchers(zone(&ball)) {
                    parcels[id as usize].extend(own.contains(&id.into()).then_some(ball));
                }
            }
            balls.shrink_to_fit();
        }
        parcels.into_iter().map(Mutex::new).collect()
    }

    /// The kernel gives its workers, and so the ranks, equal runs of the sectors.
    fn rank_of(&self, sector: ProcessId) -> usize {
        self.world.holder_of(sector.into(), self.partition.sectors() as u64)
    }

    /// Runs to `until`, or if the deadline passes, to the first time that no sector has passed. If that is far off, the
    /// sectors go back to GVT instead, and must be built again.
    fn run_to_stop(&mut self, until: f64, deadline: Option<Instant>) -> Result<f64, Halt> {
        self.try_to_stop(until, deadline).map_err(|error| {
            let wedged = self.world.first(self.kernel.processes().find_map(Sector::wedged_at));
            if let Some(time) = wedged {
                self.kernel.processes_mut().for_each(|sector| sector.abandon_after(time));
            }
            wedged.map_or_else(|| Halt::Failed(error.to_string()), Halt::Wedged)
        })
    }

    fn try_to_stop(&mut self, until: f64, deadline: Option<Instant>) -> Result<f64, KernelError> {
        if self.kernel.run(until, deadline)? == Outcome::Reached {
            return Ok(until);
        }
        let latest = self.kernel.processes().map(Sector::clock).fold(self.clock, f64::max);
        let stop = self.world.max(latest).next_up().min(until);
        if !HISTORY {
            return self.kernel.run(stop, None).map(|_| stop);
        }
        if self.kernel.catch_up(stop, self.clock)? {
            return Ok(stop);
        }
        let gvt = self.kernel.gvt();
        self.outgrown = true;
        self.kernel.retreat(|sector, out| sector.undo_from(gvt, out)).map(|()| gvt)
    }
}

/// For each run of `GRAIN` balls, the (sector, ball) pairs in which the sector sees the ball, sorted.
fn deal(state: &State, layout: &Layout) -> Vec<Vec<(ProcessId, u32)>> {
    let deal_run = |(run, balls): (usize, &[Ball])| {
        let mut pairs = Vec::with_capacity(balls.len() + balls.len() / 4);
        for (index, ball) in ((run * GRAIN) as u32..).zip(balls) {
            pairs.extend(layout.watchers(layout.zone(state.present(ball).x)).iter().map(|&sector| (sector, index)));
        }
        // The stable sort is quick where there are few keys.
        pairs.sort_by_key(|pair| pair.0);
        pairs
    };
    state.balls.par_chunks(GRAIN).enumerate().map(deal_run).collect()
}

impl<const HISTORY: bool> Core for Sectors<HISTORY> {
    fn load(&mut self, state: &mut State) -> Result<(), Halt> {
        let (began, scales) = (Instant::now(), Scales::of(state));
        self.balls = state.count();
        let layout = Arc::new(self.layout(state, &scales));
        self.send_extras(state, &layout);
        let grid = self.share_out(state, &layout, scales.spacing);
        let parcels = (!self.world.is_alone()).then(|| self.parcel_out(state, &layout));
        let dealt = if HISTORY { deal(state, &layout) } else { Vec::new() };
        self.review_search(&self.sector_loads());
        let mut searching = Searching::new(state, &grid, &scales, self.balls, &self.options, self.searching.take());
        let (method, flight) = (searching.method, searching.flight);
        let EngineOptions { rollback, record_events, .. } = self.options;
        let (dynamics, origin, clock, simd) = (state.dynamics.clone(), state.origin, state.clock, self.simd);
        let plan = Plan {
            dynamics,
            extras: std::mem::take(&mut state.extras),
            origin,
            clock,
            scales,
            grid,
            method,
            flight,
            layout,
            simd,
            rollback,
            record_events,
            tally: self.options.tally(),
        };
        let balls = std::mem::take(&mut state.balls);
        let make = |id: ProcessId| {
            if let Some(parcels) = &parcels {
                let parcel = std::mem::take(&mut *parcels[id as usize].lock());
                return Sector::new(&plan, id, &parcel, 0..parcel.len() as u32);
            }
            if !HISTORY {
                return Sector::new(&plan, id, &balls, 0..balls.len() as u32);
            }
            let mine = |pairs: &[(ProcessId, u32)]| {
                pairs.partition_point(|pair| pair.0 < id)..pairs.partition_point(|pair| pair.0 <= id)
            };
            let members: Vec<u32> = dealt.iter().flat_map(|pairs| &pairs[mine(pairs)]).map(|pair| pair.1).collect();
            Sector::new(&plan, id, &balls, members.into_iter())
        };
        let widest = self.widest_window(&scales, self.balls);
        self.clock = state.clock;
        self.kernel.set_origin(state.origin);
        let built = self
            .kernel
            .set_time_scale(widest, f64::INFINITY)
            .and_then(|()| self.kernel.rebuild(plan.layout.sectors(), None, make));
        drop((balls, dealt));
        let started = built.and_then(|()| self.kernel.visit(|_, sector| sector.start(&plan)));
        started.map_err(|error| Halt::Failed(error.to_string()))?;
        let loads = self.sector_loads();
        searching.blocks = Load::total(&loads).blocks;
        self.balancer.rebuilt(self.since(began), loads);
        (self.searching, self.outgrown) = (Some(searching), false);
        Ok(())
    }

    fn advance(&mut self, until: f64, deadline: Option<Instant>) -> Result<f64, Halt> {
        if let Some(seed) = self.options.hostile {
            // It moves the borders at times of its own choosing, so that a failure replays.
            let share = Random::new(seed, Stream::Position, 0, self.clock.to_bits() as u32).uniform() * 2.0;
            // The draw depends on the clock, so a stop that rounded back to it would be drawn again for ever.
            let drawn = (self.clock + share * (until - self.clock)).max(self.clock.next_up());
            let stop = if self.options.fixed_borders { until } else { drawn.min(until) };
            self.clock = self.run_to_stop(stop, deadline)?;
            self.outgrown |= self.clock < until;
        } else {
            let (began, review) = (Instant::now(), self.balancer.next_review());
            self.clock = self.run_to_stop(until, Some(deadline.map_or(review, |deadline| deadline.min(review))))?;
            if self.balancer.ran(self.since(began)) {
                let is_movable = !self.options.fixed_borders && self.balls >= FEWEST_BALLS;
                let (threads, loads) = (if is_movable { self.partition.threads } else { 1 }, self.sector_loads());
                let misfit = self.review_search(&loads);
                self.outgrown |= self.balancer.review(loads, threads, misfit);
            }
        }
        Ok(self.clock)
    }

    fn is_outgrown(&self) -> bool {
        self.outgrown
    }

    fn harvest(&mut self, harvest: &mut Harvest, work: &mut Work) {
        let before = harvest.events.len();
        self.kernel.processes_mut().for_each(|sector| sector.harvest(&mut harvest.tally, &mut harvest.events, work));
        if self.options.record_events && !self.world.is_alone() {
            let events = self.world.pool_at_root(harvest.events.split_off(before));
            harvest.events.extend(events);
        }
        if HISTORY {
            harvest.events[before..].par_sort_unstable_by_key(|event| event.key);
        }
    }

    fn retire(&mut self) {
        self.kernel.processes_mut().for_each(Sector::retire);
    }

    fn balls(&self) -> Vec<Ball> {
        let sectors: Vec<_> = self.kernel.processes().map(Sector::holdings).collect();
        let mut order = Vec::with_capacity(sectors.iter().map(|sector| sector.len()).sum());
        for (index, sector) in (0_u32..).zip(&sectors) {
            order.extend(sector.owned().map(|(slot, id)| (id, index, slot)));
        }
        let ball = |&(_, sector, slot): &(u32, u32, u32)| Ball { extra: 0, ..*sectors[sector as usize].ball(slot) };
        if order.len() < GRAIN {
            order.sort_unstable();
            return order.iter().map(ball).collect();
        }
        order.par_sort_unstable_by_key(|&(id, ..)| id);
        order.par_iter().with_min_len(GRAIN).map(ball).collect()
    }

    fn each_ball(&self, visit: &(dyn Fn(&Ball) + Sync)) {
        for sector in self.kernel.processes().map(Sector::holdings) {
            let parts = (0..sector.len().div_ceil(GRAIN)).into_par_iter().map(|part| sector.part(part * GRAIN, GRAIN));
            parts.for_each(|part| part.owned().for_each(|(slot, _)| visit(part.ball(slot))));
        }
    }

    fn extras(&self) -> Extras {
        self.kernel.processes().flat_map(Sector::extras).collect()
    }

    fn search(&self) -> Option<Search> {
        self.searching.as_ref().map(|searching| searching.method.search())
    }

    fn borders(&self) -> [Vec<f64>; 3] {
        self.borders.clone()
    }

    fn profile(&self) -> Option<Profile> {
        (self.options.kind == super::EngineKind::Warp).then(|| {
            let mut profile = self.kernel.profile();
            profile.grid = Some(self.partition.shape);
            profile
        })
    }
}

impl<const HISTORY: bool> Threaded for Sectors<HISTORY> {
    fn effort(&self) -> Effort {
        self.kernel.effort()
    }

    fn bequeath(&mut self) -> Result<Legacy, KernelError> {
        self.kernel.bequeath()
    }

    fn inherit(&mut self, legacy: Legacy) {
        self.kernel.inherit(legacy);
    }
}
