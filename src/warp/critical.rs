//! The critical path of committed events, after Berry and Jefferson, "Critical path analysis of distributed simulation".

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The longest chain of events in which each needs the one before. No simulator can handle those side by side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CriticalPath {
    /// All the events that were committed.
    pub events: u64,
    /// Those of the longest chain.
    pub length: u64,
    /// `events` over `length`: the speed-up on any number of cores, if all events cost the same and messages nothing.
    pub parallelism: Option<f64>,
}

impl std::fmt::Display for CriticalPath {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} of {} events", self.length, self.events)?;
        self.parallelism.iter().try_for_each(|it| write!(out, ", a parallelism of {}", crate::digits::rounded(*it)))
    }
}

/// The length of the longest chain that ends in each thing's last event.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Chains {
    depths: FxHashMap<u32, u64>,
    events: u64,
    length: u64,
}

impl Chains {
    /// Takes the next event, which changes these things and also needs a chain of `after` events. Gives its own chain's length.
    pub fn add(&mut self, things: impl Iterator<Item = u32> + Clone, after: u64) -> u64 {
        let depth = 1 + things.clone().filter_map(|id| self.depths.get(&id).copied()).fold(after, u64::max);
        self.depths.extend(things.map(|id| (id, depth)));
        (self.events, self.length) = (self.events + 1, self.length.max(depth));
        depth
    }

    pub fn path(&self) -> CriticalPath {
        let Chains { events, length, .. } = *self;
        CriticalPath { events, length, parallelism: (length > 0).then(|| events as f64 / length as f64) }
    }
}

/// The same for entities whose events send others.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Lineage {
    chains: Chains,
    /// The chain that ends in the sending of each event to come, by its sender and its number.
    senders: FxHashMap<(u32, u64), u64>,
}

impl Lineage {
    /// Takes the next event. Unless it was cancelled, it has an entity and the numbers of the events that it sent.
    pub fn add(&mut self, name: (u32, u64), handled: Option<(u32, Range<u64>)>) {
        let after = self.senders.remove(&name).unwrap_or(0);
        if let Some((entity, sent)) = handled {
            let depth = self.chains.add([entity].into_iter(), after);
            self.senders.extend(sent.map(|number| ((entity, number), depth)));
        }
    }

    pub fn path(&self) -> CriticalPath {
        self.chains.path()
    }
}
