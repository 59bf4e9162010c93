//! One logical process: a box of space with its own event list, search and history.
//!
//! A sector *owns* the balls whose centres are in it, and holds *ghosts* of higher sectors' balls within reach of it.
//! With `HISTORY = false` it is the serial engine: the same code, with the log and the mail compiled out.

mod account;
mod border;
mod build;
mod calendar;
mod exact;
mod execute;
mod extras;
mod history;
mod isa;
mod mail;
mod memory;
mod predict;
mod prefetch;
mod rollback;
mod search;

pub use build::Plan;
pub use isa::{Simd, Token};
pub use memory::large_vec;
pub use search::{Choice, Conditions, Method, Search};

use crate::physics::{Dynamics, Influence, Key};
use crate::state::{Event, Tagged, Tally};
use crate::warp::{Counters, Envelope, Outbox, Process, ProcessId};
use account::Account;
use border::{Border, Message};
use calendar::Calendar;
use history::{History, Holdings, Slot};
use isa::{apart, with_isa};
use search::{AnyFinder, Effort, Finder, Suspect, with_finder};

type Mailer = Outbox<Message>;

/// What a straggler undoes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rollback {
    /// Its ball, and what that ball has touched since.
    #[default]
    Ball,
    /// Everything in the sector since its time, as in the textbook.
    Sector,
}

/// Work that depends on the engine and its layout.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub sector_crossings: u64,
    /// Times that a ball left its cell or its skin.
    pub cell_crossings: u64,
    /// Entries of lists or lanes of cells scanned; for the oracle, exact tests.
    pub pair_tests: u64,
    /// Times that borders and searches were laid out afresh to follow the balls.
    pub rebuilds: u64,
}

/// What a sector has done since it was made.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Load {
    pub steps: u64,
    pub events: u64,
    pub lanes: u64,
    /// Times that an owned ball left its cell or its skin.
    pub moves: u64,
    /// The blocks of cells that are in use now.
    pub blocks: usize,
}

impl Load {
    /// A step predicts once, and a collision once more.
    pub fn predictions(&self) -> u64 {
        self.steps + self.events
    }

    /// A search that is retired before any harvest takes its counts with it.
    pub fn since(&self, then: &Load) -> Load {
        Load {
            steps: self.steps - then.steps,
            events: self.events - then.events,
            lanes: self.lanes.saturating_sub(then.lanes),
            moves: self.moves.saturating_sub(then.moves),
            blocks: self.blocks,
        }
    }

    pub fn total(loads: &[Load]) -> Load {
        let sum = |part: fn(&Load) -> u64| loads.iter().map(part).sum();
        let (steps, events, lanes, moves) =
            (sum(|it| it.steps), sum(|it| it.events), sum(|it| it.lanes), sum(|it| it.moves));
        Load { steps, events, lanes, moves, blocks: loads.iter().map(|load| load.blocks).sum() }
    }
}

pub struct Sector<const HISTORY: bool> {
    simd: Token,
    core: Core<HISTORY>,
    /// There is none before `start`, nor after `retire`.
    finder: Option<AnyFinder<HISTORY>>,
    /// What the search had done at the last harvest, and the steps taken when its epoch last moved.
    harvested: Effort,
    steps_at_epoch: u64,
    wedged_at: Option<f64>,
}

/// All of a sector but its search, which the steps are given so that they are compiled for each kind.
struct Core<const HISTORY: bool> {
    id: ProcessId,
    dynamics: Dynamics,
    images: exact::Images,
    has_solo_events: bool,
    has_extras: bool,
    influence: Influence,
    /// How far a ball goes past a plane before it rescans.
    overshoot: f64,
    rollback: Rollback,
    history: History<HISTORY>,
    extras: extras::Store<HISTORY>,
    calendar: Calendar,
    border: Border,
    account: Account,
    /// The message for which a ball went back to a key, or had an event there. Only the profile reads it.
    culprits: rustc_hash::FxHashMap<Slot, (Key, crate::warp::Cause)>,
    /// Room that predictions work in.
    suspects: Vec<Suspect>,
    changed: Vec<Slot>,
}

impl<const HISTORY: bool> Sector<HISTORY> {
    /// No event executed here is later than this.
    pub fn clock(&self) -> f64 {
        self.core.history.clock
    }

    /// The time at which committed history stopped advancing, if it has.
    pub fn wedged_at(&self) -> Option<f64> {
        self.wedged_at
    }

    /// Leaves in the holdings what had been committed by `time`, for the report of a wedge. The sector can run no further.
    pub fn abandon_after(&mut self, time: f64) {
        for slot in self.core.history.slots() {
            while self.core.history.began(slot).time() > time {
                self.core.history.undo(slot);
            }
        }
    }

    /// Undoes every event from `time` on, which is above 0.
    pub fn undo_from(&mut self, time: f64, out: &mut Mailer) {
        // A change of zone has the very first key of its time.
        self.core.roll_back_all(Key::from_bits(Key::first_at(time).to_bits() - 1), false, out);
    }

    fn effort(&self) -> Effort {
        self.finder.as_ref().map_or(self.harvested, |any| with_finder!(any, |finder| finder.effort()))
    }

    pub fn load(&self) -> Load {
        let (Counters { steps, processed: events, .. }, Effort { lanes, moves, blocks }) =
            (self.counters(), self.effort());
        Load { steps, events, lanes, moves, blocks }
    }

    pub fn holdings(&self) -> Holdings<'_> {
        self.core.history.holdings()
    }

    pub fn extras(&self) -> impl Iterator<Item = Tagged> {
        self.core.extras.owned(&self.core.history)
    }

    /// At a stop, hands over what was committed and counted since the last one. Events are in no order.
    pub fn harvest(&mut self, tally: &mut Tally, events: &mut Vec<Event>, work: &mut Work) {
        self.core.account.harvest(tally, events);
        let now = self.effort();
        let then = std::mem::replace(&mut self.harvested, now);
        work.sector_crossings += std::mem::take(&mut self.core.account.sector_crossings);
        work.cell_crossings += now.moves - then.moves;
        work.pair_tests += now.lanes - then.lanes;
    }
}

impl<const HISTORY: bool> Process for Sector<HISTORY> {
    type Message = Message;

    fn receive(&mut self, mail: &Envelope<Message>, out: &mut Mailer) {
        self.receive_all(std::slice::from_ref(mail), out);
    }

    fn receive_all(&mut self, batch: &[Envelope<Message>], out: &mut Mailer) {
        assert!(HISTORY || batch.is_empty(), "a lone sector gets no mail");
        if HISTORY && !batch.is_empty() {
            let (core, any) = (&mut self.core, self.finder.as_mut().expect("a sector is started before it runs"));
            with_finder!(any, |finder| with_isa!(self.simd, |isa| apart!(isa, core.read(isa, finder; batch, out))));
        }
    }

    fn advance(&mut self, before: f64, quota: u32, out: &mut Mailer) -> u32 {
        let (core, any) = (&mut self.core, self.finder.as_mut().expect("a sector is started before it runs"));
        with_finder!(any, |finder| {
            let steps = with_isa!(self.simd, |isa| apart!(isa, core.run(isa, finder; before, quota, out)));
            // Writing every ball afresh must not cost more than the steps between.
            let affordable = core.account.counters.steps - self.steps_at_epoch > core.history.slots().len() as u64;
            if affordable && finder.gauge().is_worn(core.history.clock) {
                self.steps_at_epoch = core.account.counters.steps;
                core.move_epoch(finder);
            }
            steps
        })
    }

    fn earliest(&mut self) -> f64 {
        let (calendar, exact) = self.core.calendar_and_judge();
        calendar.first_time(pulp::Scalar128b, &exact)
    }

    fn commit(&mut self, gvt: f64) -> Result<(), String> {
        self.wedged_at = self.core.account.wedged_before(gvt);
        if self.wedged_at.is_some() {
            return Err("the clock has stopped".to_owned());
        }
        if HISTORY {
            self.core.history.commit(gvt);
            self.core.extras.sweep(&mut self.core.history);
            self.finder.iter_mut().for_each(|any| with_finder!(any, |finder| finder.commit(gvt)));
            self.core.forget_departed(gvt);
            self.core.culprits.retain(|_, (key, _)| key.time() >= gvt);
        }
        Ok(())
    }

    fn history_bytes(&self) -> usize {
        let searched = self.finder.as_ref().map_or(0, |any| with_finder!(any, |finder| finder.history_bytes()));
        self.core.history.bytes() + self.core.border.inbox.bytes() + searched
    }

    fn counters(&self) -> Counters {
        // A lone sector keeps none of its states, but their count is what makes the kernel call `commit`, which finds wedges.
        Counters { saved: self.core.history.saved(), ..self.core.account.counters }
    }
}
