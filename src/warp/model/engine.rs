//! What the serial and the parallel way of running a model have in common.

use super::letter::Letter;
use super::{Context, Model};
use crate::warp::{KernelError, Profile};
use serde::{Deserialize, Serialize};
use std::time::Instant;

/// An event that has been handled, and will not be undone.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Committed<'a, E> {
    /// When it was handled.
    pub time: f64,
    /// The entity that handled it.
    pub entity: u32,
    /// The entity that sent it.
    pub sender: u32,
    /// The event.
    pub event: &'a E,
    /// The lines that its handling printed.
    pub text: &'a str,
}

/// A letter that has been committed. One whose event was skipped has none.
#[derive(Serialize, Deserialize)]
pub(super) struct Record<E> {
    pub letter: Letter<E>,
    pub outcome: Outcome,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Outcome {
    pub text: String,
    /// The entity's count of sent events, before and after.
    pub sent: (u64, u64),
}

impl Outcome {
    /// Of the event that has just been handled, if records are kept.
    #[inline]
    pub fn take<E>(context: &mut Context<E>, sequence: u64) -> Option<Outcome> {
        Some(Outcome { text: std::mem::take(context.text.as_mut()?), sent: (sequence, context.sequence) })
    }
}

/// Some entities at a stop, each with its number and its count of sent events, and letters that have yet to be read.
#[derive(Serialize, Deserialize)]
pub(super) struct Population<S, E> {
    pub entities: Vec<(u32, S, u64)>,
    pub letters: Vec<Letter<E>>,
}

pub(super) type PopulationOf<M> = Population<<M as Model>::State, <M as Model>::Event>;

impl<S, E> Default for Population<S, E> {
    fn default() -> Self {
        Population { entities: Vec::new(), letters: Vec::new() }
    }
}

impl<S, E> FromIterator<Population<S, E>> for Population<S, E> {
    /// The entities are in order.
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let mut all = Population::default();
        for part in parts {
            all.entities.extend(part.entities);
            all.letters.extend(part.letters);
        }
        all.entities.sort_by_key(|entity| entity.0);
        all
    }
}

impl<S, E> Population<S, E> {
    /// Into `count` parts, by the part that each entity belongs to.
    pub fn split(self, count: usize, part_of: impl Fn(u32) -> usize) -> Vec<Self> {
        let mut parts: Vec<Self> = (0..count).map(|_| Population::default()).collect();
        self.entities.into_iter().for_each(|entity| parts[part_of(entity.0)].entities.push(entity));
        self.letters.into_iter().for_each(|letter| parts[part_of(letter.label.to)].letters.push(letter));
        parts
    }
}

/// Across ranks every call is collective, and each rank has its own entities and records.
pub(super) trait Engine<M: Model> {
    /// Runs toward `goal`, which is a *stop* once it is reached. Gives the time before which all is committed, and if that is
    /// not a stop, the first time that could be one.
    fn advance(&mut self, goal: f64, deadline: Option<Instant>) -> Result<(f64, Option<f64>), KernelError>;

    /// What has been committed before `time` and has not been handed over, in no order.
    fn harvest(&mut self, time: f64) -> Vec<Record<M::Event>>;

    /// A copy, at a stop.
    fn population(&mut self) -> PopulationOf<M>;

    /// The events that it has handled, on all ranks, at a stop.
    fn committed(&self) -> u64;

    /// Whether it would run faster after a stop and `rearrange`.
    fn is_uneven(&mut self) -> bool {
        false
    }

    /// Says whether any entity has moved.
    fn rearrange(&mut self) -> Result<bool, KernelError> {
        Ok(false)
    }

    fn profile(&self) -> Option<Profile> {
        None
    }
}
