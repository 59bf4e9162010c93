//! What the run's thread and the observers' threads share. No lock here is held for longer than a swap.

use super::source::{Gauges, Place, Scene, Snapshot};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// Commands that wait for the run. More are dropped.
const MOST_COMMANDS: usize = 64;

/// All that is shown of one stop.
pub struct Picture {
    pub scene: Arc<Scene>,
    pub snapshot: Arc<Snapshot>,
    pub gauges: Arc<Gauges>,
    pub status: Status,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Status {
    /// Whether the page may pause and change the run.
    pub steerable: bool,
    pub paused: bool,
    pub ended: bool,
    pub end: f64,
    /// In the last picture, one of the `Ending`s.
    pub ending: Option<Ending>,
    pub place: Option<Place>,
    /// Simulated time in a second, unless the run goes as fast as it can.
    pub pace: Option<f64>,
    pub pace_is_fixed: bool,
    /// How many decisions the page has asked for, and what came of the last.
    pub decisions: u32,
    pub outcome: String,
}

/// "finished", "stopped" or "failed". It is also the reason with which a page's socket is closed.
pub type Ending = &'static str;

/// What the page may ask of a run that is steerable.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Command {
    Pause(bool),
    /// One frame on, and then a pause.
    Step(()),
    /// One frame of a recording back, and then a pause.
    Back(()),
    /// To a frame of a recording.
    Seek(usize),
    Pace(f64),
    Decide(serde_json::Value),
}

#[derive(Default)]
pub struct Hub {
    pub steerable: bool,
    /// Whether the run goes as fast as it can, so that observers must keep their cost down.
    pub is_batch: bool,
    pub viewers: AtomicUsize,
    /// Set when an observer has had the latest picture and is ready for another.
    pub wanted: AtomicBool,
    pub closed: AtomicBool,
    pub ending: OnceLock<Ending>,
    /// The time that the run has reached, and when it last got on or was meant to rest.
    pub progress: Mutex<Option<(f64, Instant)>>,
    picture: Mutex<Option<Arc<Picture>>>,
    commands: Mutex<Vec<Command>>,
    spent_nanoseconds: AtomicU64,
}

impl Hub {
    pub fn new(steerable: bool, is_batch: bool) -> Hub {
        Hub { steerable, is_batch, ..Hub::default() }
    }

    pub fn show(&self, picture: Option<Picture>) {
        let old = std::mem::replace(&mut *self.picture.lock(), picture.map(Arc::new));
        drop(old);
    }

    pub fn picture(&self) -> Option<Arc<Picture>> {
        self.picture.lock().clone()
    }

    pub fn command(&self, command: Command) {
        let mut commands = self.commands.lock();
        // Of a slider's many places only the last is worth reading.
        commands.retain(|earlier| !matches!((earlier, &command), (Command::Seek(_), Command::Seek(_))));
        if self.steerable && commands.len() < MOST_COMMANDS {
            commands.push(command);
        }
    }

    pub fn take_commands(&self) -> Vec<Command> {
        std::mem::take(&mut self.commands.lock())
    }

    /// Counts an observer's work against the run.
    pub fn charge(&self, time: Duration) {
        self.spent_nanoseconds.fetch_add(time.as_nanos() as u64, Relaxed);
    }

    pub fn take_charges(&self) -> Duration {
        Duration::from_nanos(self.spent_nanoseconds.swap(0, Relaxed))
    }
}

/// One of a limited number of places, which is free again when this is dropped.
pub struct Seat<'a>(&'a AtomicUsize);

impl Seat<'_> {
    pub fn take(taken: &AtomicUsize, most: usize) -> Option<Seat<'_>> {
        taken.fetch_update(Relaxed, Relaxed, |taken| (taken < most).then_some(taken + 1)).ok().map(|_| Seat(taken))
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}
