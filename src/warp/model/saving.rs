//! The states that a host can go back to.
//!
//! A small state is copied before every event. A large one is copied now and then, and a rollback *coasts forward* from the
//! last copy by handling the events since then again.

use super::letter::Label;
use super::{Context, Model};
use std::collections::VecDeque;
use std::time::Instant;

/// A state that takes longer than this to copy, in seconds, is large.
const SMALL: f64 = 60e-9;
const LONGEST_INTERVAL: f64 = 256.0;
/// The events between two tunings. One in `SAMPLED` of them is timed.
const TUNING: u64 = 4096;
const SAMPLED: u64 = 32;

pub(super) fn is_large<'a, S: Clone + 'a>(states: impl Iterator<Item = &'a S> + Clone) -> bool {
    let seconds = |_| {
        let began = Instant::now();
        let count = states.clone().cycle().take(16).map(|state| drop(std::hint::black_box(state.clone()))).count();
        began.elapsed().as_secs_f64() / count.max(1) as f64
    };
    (0..5).map(seconds).fold(f64::INFINITY, f64::min) > SMALL
}

/// One entity's copies, and its events since the first of them.
struct Trail<M: Model> {
    /// Each with the number of events that came before it.
    copies: VecDeque<(u64, M::State)>,
    /// Each with the entity's count of sent events before it.
    events: VecDeque<(Label, u64, M::Event)>,
    /// The events before the first of those, and all that are committed.
    first: u64,
    committed: u64,
    /// Whether events have been undone since the state was last right.
    is_stale: bool,
}

pub(super) struct Sparse<M: Model> {
    trails: Vec<Trail<M>>,
    is_tuned: bool,
    pub interval: u64,
    /// The events and the rollbacks since the last tuning, and running estimates of a copy's and an event's seconds.
    counts: (u64, u64),
    costs: (f64, f64),
    pub copies: usize,
}

/// A low estimate, since an interruption only ever adds time.
fn note(cost: &mut f64, began: Instant) {
    let seconds = began.elapsed().as_secs_f64();
    *cost = if *cost == 0.0 { seconds } else { *cost + 0.1 * (seconds.min(4.0 * *cost) - *cost) };
}

impl<M: Model> Sparse<M> {
    /// With no `interval`, it is tuned.
    pub fn new(entities: usize, interval: Option<u32>) -> Self {
        let trail =
            |_| Trail { copies: VecDeque::new(), events: VecDeque::new(), first: 0, committed: 0, is_stale: false };
        let (trails, is_tuned, interval) =
            ((0..entities).map(trail).collect(), interval.is_none(), interval.unwrap_or(8));
        Sparse { trails, is_tuned, interval: interval.into(), counts: (0, 0), costs: (0.0, 0.0), copies: 0 }
    }

    /// Handles an event. The context has been entered.
    pub fn handle(
        &mut self,
        model: &M,
        (index, state): (usize, &mut M::State),
        (label, event): (Label, &M::Event),
        context: &mut Context<M::Event>,
    ) {
        self.restore(model, index, state);
        let trail = &mut self.trails[index];
        let count = trail.first + trail.events.len() as u64;
        if trail.copies.back().is_none_or(|last| count >= last.0 + self.interval) {
            let began = Instant::now();
            trail.copies.push_back((count, state.clone()));
            note(&mut self.costs.0, began);
            self.copies += 1;
        }
        trail.events.push_back((label, context.sequence, event.clone()));
        self.counts.0 += 1;
        let began = self.counts.0.is_multiple_of(SAMPLED).then(Instant::now);
        model.handle(state, event, context);
        began.into_iter().for_each(|began| note(&mut self.costs.1, began));
        if self.is_tuned && self.counts.0 == TUNING {
            // The interval that costs least, after Rönngren and Ayani, "Adaptive checkpointing in Time Warp". A rollback
            // coasts through half an interval.
            let rollbacks = (std::mem::take(&mut self.counts).1 + 1) as f64 / TUNING as f64;
            self.interval = (2.0 * self.costs.0 / (rollbacks * self.costs.1)).sqrt().min(LONGEST_INTERVAL) as u64;
            self.interval = self.interval.max(1);
        }
    }

    /// Forgets an entity's last event. Its state is wrong until `restore`.
    pub fn undo(&mut self, index: usize) {
        let trail = &mut self.trails[index];
        trail.events.pop_back();
        let count = trail.first + trail.events.len() as u64;
        self.copies -= usize::from(trail.copies.pop_back_if(|last| last.0 > count).is_some());
        self.counts.1 += u64::from(!std::mem::replace(&mut trail.is_stale, true));
    }

    pub fn restore(&mut self, model: &M, index: usize, state: &mut M::State) {
        let trail = &mut self.trails[index];
        if let (true, Some((count, copy))) = (std::mem::take(&mut trail.is_stale), trail.copies.back()) {
            state.clone_from(copy);
            let mut unheard = Context::new(model.entities(), false);
            for (label, sequence, event) in trail.events.range((count - trail.first) as usize..) {
                model.handle(state, event, unheard.enter(*label, *sequence));
            }
        }
    }

    /// Notes that one more of an entity's events will not be undone.
    pub fn commit(&mut self, index: usize) {
        let trail = &mut self.trails[index];
        trail.committed += 1;
        if let Some(&(count, _)) = trail.copies.get(1).filter(|next| next.0 <= trail.committed) {
            trail.copies.pop_front();
            trail.events.drain(..(count - trail.first) as usize);
            (trail.first, self.copies) = (count, self.copies - 1);
        }
    }
}
