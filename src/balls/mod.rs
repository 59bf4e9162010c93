//! The engines for balls, each of which advances a state to its next stop.

mod balance;
mod governed;
mod governor;
mod options;
mod oracle;
mod partition;
mod searching;
mod sector;
mod sectors;
#[cfg(test)]
mod tests;

pub use options::{Baseline, EngineKind, EngineOptions, Rollback, Search, Simd, Split};
pub use partition::Partition;
pub use sector::Work;

use crate::physics::{Ball, Obstacles, Vector};
use crate::space::Grid;
use crate::state::{Balls, Event, Extras, Scales, State, Tally};
use crate::warp::Profile;
use crate::{Error, Result};
use governed::Governed;
use governor::Governor;
use sector::Token;
use sectors::Sectors;
use std::time::Instant;

/// What was committed between two stops.
#[derive(Debug, Default)]
pub struct Harvest {
    /// Whether the time asked for was reached. If not, the deadline passed and the stop is at `Engine::time`.
    pub finished: bool,
    pub tally: Tally,
    /// In key order, if `EngineOptions::record_events`. The root has those of all ranks.
    pub events: Vec<Event>,
}

/// Why an engine cannot go on.
pub enum Halt {
    /// The clock stopped at this reading.
    Wedged(f64),
    Failed(String),
}

/// What the engines have in common. Times here count from the clock's origin.
pub trait Core: Send {
    /// Starts afresh from a state, whose balls it may use up.
    fn load(&mut self, state: &mut State) -> Result<(), Halt>;

    /// Commits every event strictly before `until`. It may stop sooner, and does once `deadline` has passed. Returns the
    /// time of the stop.
    fn advance(&mut self, until: f64, deadline: Option<Instant>) -> Result<f64, Halt>;

    /// Whether it would run faster if it were loaded again with the state that it has reached.
    fn is_outgrown(&self) -> bool {
        false
    }

    /// Hands over what has been committed and counted since the last call. Events are appended in key order.
    fn harvest(&mut self, harvest: &mut Harvest, work: &mut Work);

    /// Frees what it can, since it will not advance again unless it is loaded.
    fn retire(&mut self) {}

    /// In id order.
    fn balls(&self) -> Vec<Ball>;

    /// Visits them in any order, on any threads.
    fn each_ball(&self, visit: &(dyn Fn(&Ball) + Sync)) {
        self.balls().iter().for_each(visit);
    }

    fn extras(&self) -> Extras {
        Extras::default()
    }

    fn profile(&self) -> Option<Profile> {
        None
    }

    fn search(&self) -> Option<Search> {
        None
    }

    fn borders(&self) -> [Vec<f64>; 3] {
        Default::default()
    }
}

/// A trajectory in progress. Between calls it rests at a *stop*: all before `time` is committed, and nothing after it
/// has happened. A stop costs little and never changes the trajectory, unless the state is edited there.
///
/// It spans the ranks of its state. All but `time`, `state`, `simd` and `take_notes` is then collective.
pub struct Engine {
    options: EngineOptions,
    /// The state less its balls, which `core` holds.
    head: State,
    core: Box<dyn Core>,
    simd: Simd,
    work: Work,
    notes: Vec<String>,
}

impl Engine {
    pub fn new(state: State, options: EngineOptions) -> Result<Engine> {
        let widest = *Simd::available().last().unwrap_or(&Simd::Portable);
        let is_scalar = options.baseline.is_some();
        let simd = if is_scalar { Simd::Portable } else { options.simd.unwrap_or(widest) };
        let token = Token::new(simd).ok_or_else(|| {
            Error::setting(format!(
                "this processor has no {}; leave the choice out, or use {}",
                simd.name(),
                widest.name()
            ))
        })?;
        let (world, dynamics, count, mut notes) = (state.world, &state.dynamics, state.count(), Vec::new());
        let reach = Grid::ghost_reach(world, dynamics, &state.balls, Scales::spacing(&dynamics.domain, count));
        let partition = Partition::choose(world, &options, dynamics, count, reach, &mut notes);
        let core: Box<dyn Core> = match (options.kind, partition.sectors()) {
            _ if let Some(Baseline(make)) = &options.baseline => make(&state, &options, &mut notes),
            (EngineKind::Oracle, _) => Box::new(oracle::Oracle::new(dynamics, &options)),
            (_, 1) if world.is_alone() => Box::new(Sectors::<false>::new(world, &options, partition, token)?),
            _ if world.is_alone() && options.leaves_threads_open() => {
                let governor = Governor::new(partition.threads, partition.promising_threads(dynamics, reach));
                Box::new(Governed::new(governor, &options, partition, dynamics, token)?)
            }
            _ => Box::new(Sectors::<true>::new(world, &options, partition, token)?),
        };
        let head = state.with_balls(Vec::new());
        let mut engine = Engine { options, head, core, simd, work: Work::default(), notes };
        engine.load(state)?;
        if engine.options.search == Some(Search::Lists) && engine.search() == Some(Search::Cells) {
            engine.notes.push("using cells, not lists: the box is too narrow or too vast beside the balls".into());
        }
        Ok(engine)
    }

    fn load(&mut self, mut state: State) -> Result<()> {
        state.dynamics.obstacles.iter_mut().for_each(Obstacles::index);
        self.core.load(&mut state).map_err(|halt| self.explain(halt))?;
        self.head = State { balls: Vec::new(), extras: Extras::default(), ..state };
        Ok(())
    }

    /// The time since the start of the run.
    pub fn time(&self) -> f64 {
        self.head.time()
    }

    /// Runs to the time `until`, counted from the start of the run, or stops soon after `deadline` if that comes first.
    pub fn advance(&mut self, until: f64, deadline: Option<Instant>) -> Result<Harvest> {
        let mut harvest = Harvest { tally: self.options.tally(), ..Harvest::default() };
        let (world, mut stop, mut deadline) = (self.head.world, until, deadline);
        loop {
            let goal = stop - self.head.origin;
            if self.head.clock >= goal {
                harvest.finished = stop == until;
                break;
            }
            if self.head.clock >= self.head.period {
                self.edit(|state| {
                    state.rebase();
                    // A gas that has cooled needs fewer such stops, and one that has heated needs more.
                    state.period = Scales::of(state).period();
                })?;
                continue;
            }
            if self.core.is_outgrown() {
                self.edit(|_| {})?;
                self.work.rebuilds += 1;
            }
            let reached = self.core.advance(goal.min(self.head.period), deadline).map_err(|halt| self.explain(halt))?;
            self.head.clock = reached;
            self.core.harvest(&mut harvest, &mut self.work);
            if reached < goal && deadline.is_some_and(|deadline| world.any(Instant::now() >= deadline)) {
                // The clock is finer than its sum with the origin. The stop must be one that another run can end at.
                let time = self.time();
                stop = until.min(if time - self.head.origin < reached { time.next_up() } else { time });
                deadline = None;
            }
        }
        Ok(Harvest { tally: harvest.tally.across(world), ..harvest })
    }

    /// A copy of the state at this stop.
    pub fn state(&self) -> State {
        State { balls: self.core.balls(), extras: self.core.extras(), ..self.head.clone() }
    }

    /// A vector of each of the `count` balls as it is now, with no copy of the state. `None` unless they are all that a frame
    /// has, as they are, and their ids count from 0.
    pub fn vectors(&self, count: usize, part: fn(&Ball) -> Vector) -> Option<Vec<Vector>> {
        use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
        if self.head.dynamics.growth.is_some() || !self.head.dynamics.fixed_balls().is_empty() {
            return None;
        }
        let (mut rows, has_gaps) = (sector::large_vec::<[AtomicU64; 3]>(count), AtomicBool::new(false));
        rows.resize_with(count, Default::default);
        let head = &self.head;
        self.core.each_ball(&|ball| match rows.get(ball.id as usize) {
            Some(row) => row.iter().zip(part(&head.present(ball))).for_each(|(it, x)| it.store(x.to_bits(), Relaxed)),
            None => has_gaps.store(true, Relaxed),
        });
        (!has_gaps.into_inner())
            .then(|| rows.into_iter().map(|row| row.map(|it| f64::from_bits(it.into_inner()))).collect())
    }

    /// The copy takes the room that running needed, so the core must be loaded again before it advances.
    fn last_state(&mut self) -> State {
        self.core.retire();
        self.state()
    }

    /// The state at the last stop of all, in place of the engine's own. Only `simd` and `take_notes` may follow.
    pub fn final_state(&mut self) -> State {
        let state = self.last_state();
        self.core = Box::new(oracle::Oracle::new(&state.dynamics, &self.options));
        state
    }

    /// Changes the balls or the laws at this stop, and rebuilds the engine from the result. To change a ball, call
    /// `State::rebase` first. The balls must stay in id order.
    pub fn edit(&mut self, change: impl FnOnce(&mut State)) -> Result<()> {
        let mut state = self.last_state();
        change(&mut state);
        self.load(state)
    }

    pub fn work(&self) -> Work {
        let Work { sector_crossings, cell_crossings, pair_tests, rebuilds } = self.work;
        let [sector_crossings, cell_crossings, pair_tests] =
            [sector_crossings, cell_crossings, pair_tests].map(|count| self.head.world.sum(count));
        Work { sector_crossings, cell_crossings, pair_tests, rebuilds }
    }

    /// The instruction set that predictions use.
    pub fn simd(&self) -> Simd {
        self.simd
    }

    /// How the sectors now find neighbours. The other engines have ways of their own.
    pub fn search(&self) -> Option<Search> {
        self.core.search()
    }

    /// What Time Warp has done, and where its time went. The other engines have none.
    pub fn profile(&self) -> Option<Profile> {
        self.core.profile()
    }

    /// The planes between sectors along each axis.
    pub fn borders(&self) -> [Vec<f64>; 3] {
        self.core.borders()
    }

    /// What the user should be told about how the options were met, each note once.
    pub fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }

    fn explain(&self, halt: Halt) -> Error {
        Error::Failed(match halt {
            Halt::Failed(message) => message,
            Halt::Wedged(clock) => wedged(self.head.origin + clock, &self.state()),
        })
    }
}

fn wedged(time: f64, state: &State) -> String {
    const NAMED: usize = 12;
    let stuck = state.fetch(state.balls.iter().filter(|ball| ball.stalls > u16::MAX / 16).map(|ball| ball.id));
    let mut names = stuck.iter().take(NAMED).map(|ball| ball.id.to_string()).collect::<Vec<_>>().join(", ");
    if stuck.len() > NAMED {
        names += &format!(" and {} more", stuck.len() - NAMED);
    }
    if state.dynamics.wall_motions().any(|(_, motion)| motion.at(state.clock).1 > 0.0) {
        return format!(
            "the clock has stopped at time {time:e}: a moving wall is crushing the balls, and balls {names} are wedged. \
             Shorten its `travel` or `amplitude`, or give a larger box or fewer balls"
        );
    }
    format!(
        "the clock has stopped at time {time:e}: balls {names} are wedged, and collide without end and without moving. \
         Touching balls that span the box have no next instant: make the box larger or the balls smaller. A light \
         ball that touches both a wall and a ball over 4e8 times its mass counts as wedged too: leave it a gap"
    )
}
