//! Advances a state to its next stop, by any of the exact engines.

mod options;
mod oracle;

pub use crate::sector::Work;
pub use options::{EngineKind, EngineOptions, Rollback, Simd, Split};

use crate::measure::Tally;
use crate::physics::{Ball, Dynamics};
use crate::state::{Event, State};
use crate::{Error, Result};
use std::time::Instant;

/// What was committed between two stops.
#[derive(Debug, Default)]
pub struct Leg {
    /// Whether the time asked for was reached. If not, the deadline passed and the stop is at `Engine::time`.
    pub finished: bool,
    pub tally: Tally,
    /// In key order, if `EngineOptions::record_events`.
    pub events: Vec<Event>,
}

/// Why an engine cannot go on.
enum Halt {
    /// The clock stopped at this reading.
    Wedged(f64),
    Failed(String),
}

/// What the engines have in common. Times here count from the clock's origin.
trait Core {
    /// Commits every event strictly before `until`, or once `deadline` has passed, before some earlier time. Returns the
    /// time of the stop.
    fn advance(&mut self, until: f64, deadline: Option<Instant>) -> Result<f64, Halt>;

    /// Hands over what has been committed and counted since the last call. Events are appended in key order.
    fn harvest(&mut self, leg: &mut Leg, work: &mut Work);

    /// In id order.
    fn balls(&self) -> Vec<Ball>;
}

/// A trajectory in progress. Between calls it rests at a *stop*: all before `time` is committed, and nothing after it
/// has happened. A stop costs little and never changes the trajectory, unless the state is edited there.
pub struct Engine {
    options: EngineOptions,
    /// The state less its balls, which `core` holds.
    head: State,
    core: Box<dyn Core>,
    work: Work,
    notes: Vec<String>,
}

impl Engine {
    pub fn new(state: State, options: EngineOptions) -> Result<Engine> {
        let head = State { balls: Vec::new(), dynamics: state.dynamics.clone(), ..state };
        let core = Box::new(oracle::Oracle::new(state, &options));
        Ok(Engine { options, head, core, work: Work::default(), notes: Vec::new() })
    }

    /// The time since the start of the run.
    pub fn time(&self) -> f64 {
        self.head.time()
    }

    pub fn dynamics(&self) -> &Dynamics {
        &self.head.dynamics
    }

    /// Runs to the time `until`, counted from the start of the run, or stops soon after `deadline` if that comes first.
    pub fn advance(&mut self, until: f64, deadline: Option<Instant>) -> Result<Leg> {
        let mut leg = Leg { tally: Tally::new(self.options.virial_tensor), ..Leg::default() };
        loop {
            let goal = until - self.head.origin;
            if self.head.clock >= goal {
                leg.finished = true;
                return Ok(leg);
            }
            if self.head.clock >= self.head.period {
                self.edit(State::rebase)?;
                continue;
            }
            let reached = self.core.advance(goal.min(self.head.period), deadline).map_err(|halt| self.explain(halt))?;
            self.head.clock = reached;
            self.core.harvest(&mut leg, &mut self.work);
            if reached < goal && deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Ok(leg);
            }
        }
    }

    /// A copy of the state at this stop.
    pub fn state(&self) -> State {
        State { balls: self.core.balls(), ..self.head.clone() }
    }

    /// Changes the balls or the laws at this stop, and rebuilds the engine from the result. To change a ball, call
    /// `State::rebase` first. The balls must stay in id order.
    pub fn edit(&mut self, change: impl FnOnce(&mut State)) -> Result<()> {
        let mut state = self.state();
        change(&mut state);
        self.head = State { balls: Vec::new(), dynamics: state.dynamics.clone(), ..state };
        self.core = Box::new(oracle::Oracle::new(state, &self.options));
        Ok(())
    }

    pub fn work(&self) -> Work {
        self.work
    }

    /// The instruction set that predictions use.
    pub fn simd(&self) -> Simd {
        Simd::Portable
    }

    /// What the user should be told about how the options were met, each note once.
    pub fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }

    fn explain(&self, halt: Halt) -> Error {
        Error::Failed(match halt {
            Halt::Failed(message) => message,
            Halt::Wedged(clock) => wedged(self.head.origin + clock, &self.core.balls()),
        })
    }
}

fn wedged(time: f64, balls: &[Ball]) -> String {
    const NAMED: usize = 12;
    let stuck: Vec<_> = balls.iter().filter(|ball| ball.stalls > u16::MAX / 16).collect();
    let mut names = stuck.iter().take(NAMED).map(|ball| ball.id.to_string()).collect::<Vec<_>>().join(", ");
    if stuck.len() > NAMED {
        names += &format!(" and {} more", stuck.len() - NAMED);
    }
    format!(
        "the clock has stopped at time {time:e}: balls {names} are wedged, and collide without end and without moving. \
         Touching balls that span the box have no next instant: make the box larger or the balls smaller"
    )
}
