//! A ready way onto the kernel for models that would rather not write an undo: the kernel keeps copies of each entity's
//! state, and puts them back on a rollback.

mod context;
mod engine;
mod host;
mod hosts;
mod letter;
mod partition;
mod queue;
mod saving;
mod serial;
mod simulation;
mod store;
#[cfg(test)]
mod tests;

use super::{CriticalPath, KernelError, Profile, Settings};
pub use context::{Context, Ticket};
pub use engine::Committed;
#[cfg(test)]
pub(super) use host::Host;
pub use simulation::{Ranks, Simulation};

/// Entities, numbered from 0, that each have a state and send each other timestamped events.
///
/// Its functions must depend on their arguments alone, so a random stream belongs in the state. Then the result is
/// the same however the model is run: events at one time are handled in order of sender, then in the order sent.
pub trait Model: Sync {
    /// The state of one entity.
    type State: Clone + Send;
    /// What entities send.
    type Event: Clone + Send;

    /// The number of entities.
    fn entities(&self) -> u32;

    /// Makes an entity at time 0, with its first events.
    fn start(&self, context: &mut Context<Self::Event>) -> Self::State;

    /// Handles an event. It may be undone, and then this may have seen states and events that could never occur.
    fn handle(&self, state: &mut Self::State, event: &Self::Event, context: &mut Context<Self::Event>);

    /// Which of `parts` workers has an entity, for all entities or for none. Workers are numbered rank by rank. By default
    /// each has a range of entities, whose ends move with the load.
    fn partition(&self, entity: u32, parts: u32) -> Option<u32> {
        let _ = (entity, parts);
        None
    }
}

/// The end of a run of a [`Model`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finish<S> {
    /// The state of each entity. Of several ranks only the first has them.
    pub states: Vec<S>,
    /// The number of events handled and kept, since time 0.
    pub committed: u64,
    /// The kernel's profile; absent from a serial run.
    pub profile: Option<Profile>,
    /// Since time 0, if it was asked for.
    pub critical_path: Option<CriticalPath>,
    /// How often entities were moved between workers.
    pub migrations: u64,
}

/// Handles every event before `until` by Time Warp. [`Simulation`] has more ways to.
///
/// # Errors
/// A setting is out of range, or the model panics.
pub fn simulate<M: Model>(model: &M, until: f64, settings: Settings) -> Result<Finish<M::State>, KernelError> {
    Simulation::new(model, settings).run(until)
}

/// Handles every event before `until` in order, from one list and with no history: the reference for [`simulate`].
///
/// # Errors
/// The model panics.
pub fn simulate_serial<M: Model>(model: &M, until: f64) -> Result<Finish<M::State>, KernelError> {
    Simulation::serial(model).run(until)
}
