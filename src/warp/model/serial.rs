//! One list of events, and no history.

use super::engine::{Engine, Outcome, Population, PopulationOf, Record};
use super::letter::Letter;
use super::{Context, Model};
use crate::warp::KernelError;
use std::collections::binary_heap::{BinaryHeap, PeekMut};
use std::time::Instant;

/// The events between two looks at the clock.
const BURST: u64 = 256;

pub(super) struct Serial<'a, M: Model> {
    model: &'a M,
    entities: Vec<(M::State, u64)>,
    pending: BinaryHeap<Letter<M::Event>>,
    context: Context<M::Event>,
    records: Vec<Record<M::Event>>,
    committed: u64,
}

impl<'a, M: Model> Serial<'a, M> {
    pub fn new(model: &'a M, stored: Option<PopulationOf<M>>, records: bool) -> Self {
        let mut context = Context::new(model.entities(), records);
        let (entities, letters) = match stored {
            Some(all) => (all.entities.into_iter().map(|(_, state, sent)| (state, sent)).collect(), all.letters),
            None => {
                ((0..model.entities()).map(|id| context.start(model, id)).collect(), std::mem::take(&mut context.sent))
            }
        };
        Serial { model, entities, pending: letters.into(), context, records: Vec::new(), committed: 0 }
    }
}

impl<M: Model> Engine<M> for Serial<'_, M> {
    fn advance(&mut self, mut goal: f64, mut deadline: Option<Instant>) -> Result<(f64, Option<f64>), KernelError> {
        let mut skips = false;
        loop {
            let Some(mut next) = self.pending.peek_mut().filter(|next| next.label.time < goal) else { break };
            let label = next.label;
            let Some(event) = &next.event else {
                (skips, _) = (true, PeekMut::pop(next));
                continue;
            };
            let (state, sequence) = &mut self.entities[label.to as usize];
            self.context.enter(label, *sequence);
            let event = Some(event).filter(|_| !std::mem::take(&mut skips));
            if let Some(event) = event {
                self.model.handle(state, event, &mut self.context);
                self.committed += 1;
            }
            let before = std::mem::replace(sequence, self.context.sequence);
            if let Some(outcome) = Outcome::take(&mut self.context, before) {
                self.records.push(Record { letter: Letter { label, event: event.cloned() }, outcome });
            }
            // A new letter takes the place of the old, which saves a pass through the heap.
            match self.context.sent.pop() {
                Some(sent) => {
                    *next = sent;
                    drop(next);
                }
                None => drop(PeekMut::pop(next)),
            }
            while let Some(sent) = self.context.sent.pop() {
                self.pending.push(sent);
            }
            if self.committed.is_multiple_of(BURST)
                && deadline.take_if(|deadline| Instant::now() >= *deadline).is_some()
            {
                goal = goal.min(label.time.next_up());
            }
        }
        Ok((goal, None))
    }

    fn harvest(&mut self, _: f64) -> Vec<Record<M::Event>> {
        std::mem::take(&mut self.records)
    }

    fn population(&mut self) -> PopulationOf<M> {
        let entities = (0..).zip(&self.entities).map(|(id, (state, sent))| (id, state.clone(), *sent)).collect();
        Population { entities, letters: self.pending.iter().cloned().collect() }
    }

    fn committed(&self) -> u64 {
        self.committed
    }
}
