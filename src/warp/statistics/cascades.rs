//! Which straggler undid what. A *cascade* is all that one straggler has undone, in its receiver and, by anti-messages, in
//! other processes.

use crate::warp::ProcessId;
use crate::warp::process::Undoing;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// The costliest that a process keeps. It holds up to four times as many between two cuts.
const KEPT: usize = 64;
/// The costliest that a profile has.
const LISTED: usize = 20;

/// All that one straggler has undone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cascade {
    /// The process that sent the straggler.
    pub sender: ProcessId,
    /// The process that received it.
    pub sector: ProcessId,
    /// The straggler's simulated time.
    pub time: f64,
    /// Where its first rollback began, if the model has places.
    pub place: Option<[f64; 3]>,
    /// The states undone, in all processes.
    pub states_undone: u64,
    /// The rollbacks that undid them.
    pub rollbacks: u64,
    /// The anti-messages that those sent.
    pub anti_messages: u64,
    /// The processes that were rolled back.
    pub sectors: u32,
}

/// One process's part in some cascades, and whether each began there.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Cascades(FxHashMap<u32, (Cascade, bool)>);

impl Cascades {
    /// `origin` is what time 0 of the process is on the caller's clock.
    pub fn add(&mut self, sector: ProcessId, origin: f64, undoing: &Undoing) {
        let Undoing { cause, depth, place, anti_messages, .. } = *undoing;
        let (sender, time, states_undone) = (cause.sender, origin + cause.time, depth.into());
        let part = Cascade {
            sender,
            sector,
            time,
            place,
            states_undone,
            rollbacks: 1,
            anti_messages: anti_messages.into(),
            sectors: 0,
        };
        self.join(cause.id, (part, cause.is_straggler), false);
        if self.0.len() > 4 * KEPT {
            self.keep_costliest(KEPT);
        }
    }

    fn join(&mut self, id: u32, (part, is_first): (Cascade, bool), is_other_process: bool) {
        let Some((held, has_first)) = self.0.get_mut(&id) else {
            self.0.insert(id, (Cascade { sectors: part.sectors.max(1), ..part }, is_first));
            return;
        };
        *held = Cascade {
            states_undone: held.states_undone + part.states_undone,
            rollbacks: held.rollbacks + part.rollbacks,
            anti_messages: held.anti_messages + part.anti_messages,
            sectors: held.sectors + if is_other_process { part.sectors } else { 0 },
            ..if is_first && !*has_first { part } else { *held }
        };
        *has_first |= is_first;
    }

    fn keep_costliest(&mut self, count: usize) {
        let mut all: Vec<_> = self.0.drain().collect();
        all.sort_unstable_by_key(|(id, (cascade, _))| {
            (std::cmp::Reverse(cascade.states_undone + cascade.anti_messages), *id)
        });
        self.0.extend(all.into_iter().take(count));
    }

    pub fn merge(&mut self, other: &Cascades) {
        other.0.iter().for_each(|(&id, &part)| self.join(id, part, true));
        if self.0.len() > 1024 * KEPT {
            self.keep_costliest(256 * KEPT);
        }
    }

    /// The costliest first.
    pub fn list(&self) -> Vec<Cascade> {
        let mut all: Vec<_> =
            self.0.values().filter(|(_, has_first)| *has_first).map(|&(cascade, _)| cascade).collect();
        all.sort_by(|a, b| b.states_undone.cmp(&a.states_undone).then(a.time.total_cmp(&b.time)));
        all.truncate(LISTED);
        all
    }
}
