//! A ready way onto the kernel for models that would rather not write an undo: the state of an entity is copied
//! before each of its events, and put back on a rollback.

mod host;
mod letter;

use super::pool::guarded;
use super::{Kernel, KernelError, Profile, Settings};
use crate::ranks::{Wire, World};
pub(super) use host::Host;
use letter::Letter;
use std::collections::BinaryHeap;

/// Entities, numbered from 0, that each have a small state and send each other timestamped events.
///
/// Both functions must depend on their arguments alone, so a random stream belongs in the state. Then the result is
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
}

/// An entity's view of the simulation while it handles an event.
pub struct Context<E> {
    entities: u32,
    id: u32,
    now: f64,
    /// The number of events that the entity has ever sent.
    sequence: u64,
    sent: Vec<Letter<E>>,
}

impl<E> Context<E> {
    fn new(entities: u32) -> Self {
        Context { entities, id: 0, now: 0.0, sequence: 0, sent: Vec::new() }
    }

    fn enter(&mut self, id: u32, now: f64, sequence: u64) -> &mut Self {
        (self.id, self.now, self.sequence) = (id, now, sequence);
        self
    }

    /// The entity's number.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// The time of the event.
    pub fn now(&self) -> f64 {
        self.now
    }

    /// Sends an event to any entity, this one included. An effect follows its cause: with a delay of 0, it arrives at
    /// the next time that an `f64` can hold.
    ///
    /// # Panics
    /// There is no such entity, or the delay is negative or not a number. The run then ends with an error.
    #[inline]
    pub fn send(&mut self, to: u32, delay: f64, event: E) {
        assert!(to < self.entities && delay >= 0.0, "entity {} sent to entity {to} with delay {delay}", self.id);
        let time = self.now + delay;
        let time = if time > self.now { time.min(f64::MAX) } else { self.now.next_up() };
        self.sent.push(Letter::new(time, self.id, self.sequence, to, event));
        self.sequence += 1;
    }
}

/// The end of a run of a [`Model`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finish<S> {
    /// The state of each entity.
    pub states: Vec<S>,
    /// The number of events handled and kept.
    pub committed: u64,
    /// The kernel's profile; absent from a serial run.
    pub profile: Option<Profile>,
}

/// Handles every event before `until` by Time Warp, with an equal share of the entities on each thread.
///
/// # Errors
/// A setting is out of range, or the model panics.
pub fn simulate<M: Model>(model: &M, until: f64, mut settings: Settings) -> Result<Finish<M::State>, KernelError> {
    let hosts = count_hosts(World::ALONE, model.entities(), &mut settings)?;
    finish(Kernel::new(settings, hosts as usize, |id| Host::new(model, id, hosts))?, until)
}

/// The same with `settings.threads` on each rank. A rank gets its own entities' states, and the root the rest.
pub(crate) fn simulate_across<M: Model<Event: Wire>>(
    world: World,
    model: &M,
    until: f64,
    mut settings: Settings,
) -> Result<Finish<M::State>, KernelError> {
    let hosts = count_hosts(world, model.entities(), &mut settings)?;
    finish(Kernel::across(world, settings, hosts as usize, |id| Host::new(model, id, hosts))?, until)
}

/// One for each thread, with no more threads than the entities need.
fn count_hosts(world: World, entities: u32, settings: &mut Settings) -> Result<u32, KernelError> {
    settings.validate()?;
    let hosts = (world.reduce(settings.threads, usize::min) * world.size()).min(entities as usize).max(1);
    settings.threads = hosts.div_ceil(world.size());
    Ok(hosts as u32)
}

fn finish<M: Model>(mut kernel: Kernel<Host<M>>, until: f64) -> Result<Finish<M::State>, KernelError> {
    kernel.run(until.min(f64::MAX), None)?;
    let (profile, states) = (kernel.profile(), kernel.processes().flat_map(Host::states).cloned().collect());
    Ok(Finish { states, committed: profile.total.committed, profile: Some(profile) })
}

/// Handles every event before `until` in order, from one list and with no history: the reference for [`simulate`].
///
/// # Errors
/// The model panics.
pub fn simulate_serial<M: Model>(model: &M, until: f64) -> Result<Finish<M::State>, KernelError> {
    guarded(|| {
        let mut context = Context::new(model.entities());
        let start = |id| (model.start(context.enter(id, 0.0, 0)), context.sequence);
        let mut entities: Vec<_> = (0..model.entities()).map(start).collect();
        let mut pending: BinaryHeap<_> = context.sent.drain(..).collect();
        let mut committed = 0;
        while let Some(letter) = pending.pop().filter(|letter| letter.label.time < until.min(f64::MAX)) {
            let (state, sequence) = &mut entities[letter.label.to as usize];
            model.handle(state, &letter.event, context.enter(letter.label.to, letter.label.time, *sequence));
            *sequence = context.sequence;
            context.sent.drain(..).for_each(|letter| pending.push(letter));
            committed += 1;
        }
        Ok(Finish { states: entities.into_iter().map(|(state, _)| state).collect(), committed, profile: None })
    })
}
