//! Advances bodies from stop to stop: on the oracle, or on sectors that the Time Warp kernel runs.

use super::oracle::Oracle;
use super::sector::{Plan, Sector};
use super::{Body, Bounds, Cage, Harvest, State, Vector, Work};
use crate::physics::Domain;
use crate::space::Layout;
use crate::warp::{Kernel, Outcome, ProcessId, Profile, Settings};
use crate::{Error, Result};
use std::sync::Arc;
use std::time::Instant;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Sectors, so many along each axis, each with a grid.
    Warp([usize; 3]),
    /// One sector with a grid.
    Serial,
    /// One sector with sweep-and-prune.
    Sweep,
    Oracle,
}

/// Nothing here changes the trajectory.
#[derive(Clone, Debug)]
pub struct Options {
    pub method: Method,
    pub kernel: Settings,
    pub records_events: bool,
}

enum Core {
    Sectors(Box<Kernel<Sector>>),
    Oracle(Oracle),
}

pub struct Engine {
    options: Options,
    core: Core,
    cage: Arc<Cage>,
    layout: Arc<Layout>,
    time: f64,
    count: usize,
    /// What the engine did before its last `load`.
    earlier_work: Work,
}

impl Options {
    fn shape(&self) -> [usize; 3] {
        if let Method::Warp(shape) = self.method { shape } else { [1; 3] }
    }

    fn borders(&self, cage: &Cage) -> [Vec<f64>; 3] {
        let shape = self.shape();
        [0, 1, 2].map(|d| (1..shape[d]).map(|slab| cage.size[d] * slab as f64 / shape[d] as f64).collect())
    }

    fn layout(&self, cage: &Cage) -> Arc<Layout> {
        Arc::new(Layout::new(&Domain::new(3, cage.size.into(), [false; 3]), &self.borders(cage), cage.reach()))
    }
}

impl Engine {
    pub fn new(state: &State, options: Options) -> Result<Engine> {
        let mut settings = options.kernel.clone();
        if options.shape() == [1; 3] {
            let Settings { pin, trace, .. } = settings;
            settings = Settings { threads: 1, window: Some(f64::INFINITY), pin, trace, ..Settings::default() };
        }
        let kernel = Kernel::new(settings, 0, |_| unreachable!("there are no sectors until a state is loaded"))?;
        let (cage, layout) = (Arc::new(state.cage.clone()), options.layout(&state.cage));
        let core = Core::Sectors(Box::new(kernel));
        let mut engine =
            Engine { options, core, cage, layout, time: state.time, count: 0, earlier_work: Work::default() };
        engine.load(state).map(|()| engine)
    }

    /// Goes on from another state, as after an edit.
    pub fn load(&mut self, state: &State) -> Result<()> {
        self.earlier_work = self.work();
        (self.cage, self.layout) = (Arc::new(state.cage.clone()), self.options.layout(&state.cage));
        (self.time, self.count) = (state.time, state.bodies.len());
        let (Core::Sectors(kernel), false) = (&mut self.core, self.options.method == Method::Oracle) else {
            self.core = Core::Oracle(Oracle::new(state));
            return Ok(());
        };
        let (cage, layout, options) = (&self.cage, &self.layout, &self.options);
        let mut seen = vec![Vec::new(); layout.sectors()];
        for body in &state.bodies {
            layout.each_within_reach(layout.zone(body.x.into()), |sector| seen[sector as usize].push(*body));
        }
        let (sweeps, records_events) = (options.method == Method::Sweep, options.records_events);
        let free_time = state.free_time();
        let plan = Plan { state, cage: cage.clone(), layout: layout.clone(), free_time, sweeps, records_events };
        let as_vector = |counts: [usize; 3]| Vector::from(counts.map(|count| count as f64));
        let (side, reach) = (cage.size / as_vector(options.shape()), cage.reach());
        let make = |id: ProcessId| {
            let low = side * as_vector(layout.slabs(id));
            let region = Bounds { low: (low - reach).max(Vector::ZERO), high: (low + side + reach).min(cage.size) };
            Sector::new(&plan, id, &seen[id as usize], region)
        };
        // An error spreads by one body in each free time, so within a quarter of one little is undone.
        let share = if options.kernel.hostile.is_some() { 2.0 } else { 0.25 };
        kernel.set_time_scale(share * free_time, f64::INFINITY)?;
        Ok(kernel.rebuild(seen.len(), None, make)?)
    }

    /// Runs to `until`, or to a stop soon after the deadline.
    pub fn advance(&mut self, until: f64, deadline: Option<Instant>) -> Result<Harvest> {
        let (mut harvest, mut stop, mut has_retreated) = (Harvest::default(), until, false);
        match &mut self.core {
            Core::Sectors(kernel) => {
                if kernel.run(until, deadline)? == Outcome::Paused {
                    stop = kernel.processes().map(|sector| sector.clock).fold(self.time, f64::max).next_up().min(until);
                    if self.layout.sectors() == 1 {
                        kernel.run(stop, None)?;
                    } else if !kernel.catch_up(stop, self.time)? {
                        (stop, has_retreated) = (kernel.gvt(), true);
                        kernel.retreat(|sector, out| sector.undo_from(stop, out))?;
                    }
                }
                kernel.processes_mut().for_each(|sector| harvest.merge(std::mem::take(&mut sector.harvest)));
                harvest.events.sort_by_key(|event| event.key);
            }
            Core::Oracle(oracle) => {
                let record = self.options.records_events;
                while let Some(time) = oracle.step(stop, &mut harvest, record).map_err(Error::Failed)? {
                    if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                        stop = time.next_up();
                    }
                }
            }
        }
        self.time = stop;
        if has_retreated {
            self.load(&self.state())?;
        }
        Ok(harvest)
    }

    pub fn time(&self) -> f64 {
        self.time
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn cage(&self) -> &Cage {
        &self.cage
    }

    pub fn state(&self) -> State {
        let mut bodies = match &self.core {
            Core::Sectors(kernel) => kernel.processes().flat_map(Sector::bodies).collect(),
            Core::Oracle(oracle) => oracle.bodies(),
        };
        bodies.sort_unstable_by_key(|body| body.id);
        State { cage: Cage::clone(&self.cage), time: self.time, bodies }
    }

    pub fn work(&self) -> Work {
        let mut work = self.earlier_work;
        match &self.core {
            Core::Sectors(kernel) => kernel.processes().for_each(|sector| work.add(sector.work)),
            Core::Oracle(oracle) => work.add(oracle.work),
        }
        work
    }

    /// The inner borders of the sectors, along each axis.
    pub fn borders(&self) -> [Vec<f64>; 3] {
        self.options.borders(&self.cage)
    }

    /// The sector that owns a segment.
    pub fn owner(&self, body: &Body) -> ProcessId {
        self.layout.owner(self.layout.zone(body.x.into()))
    }

    pub fn profile(&self) -> Option<Profile> {
        let (Core::Sectors(kernel), Method::Warp(shape)) = (&self.core, self.options.method) else { return None };
        let mut profile = kernel.profile();
        profile.grid = Some(shape);
        Some(profile)
    }
}
