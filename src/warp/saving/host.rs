//! One process that hosts a range of entities. A straggler rolls back only the entity that it is for.

use super::letter::{Label, Letter};
use super::{Context, Model};
use crate::warp::{Counters, Envelope, Outbox, Process, ProcessId};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::collections::{BinaryHeap, VecDeque};

/// An anti-message has no event.
type Message<E> = Letter<Option<E>>;

#[derive(Clone)]
struct Entity<S> {
    state: S,
    sequence: u64,
    /// The time of its last event, and that event's position in the log.
    clock: f64,
    last: Option<u64>,
}

/// An event that has been handled, with what it takes to undo it.
struct Entry<M: Model> {
    letter: Letter<M::Event>,
    before: Entity<M::State>,
    sent: SmallVec<[Label; 1]>,
}

pub(in crate::warp) struct Host<'a, M: Model> {
    model: &'a M,
    hosts: u32,
    first: u32,
    entities: Vec<Entity<M::State>>,
    pending: BinaryHeap<Letter<M::Event>>,
    /// Serials of pending events that are to be dropped when they come up.
    cancelled: FxHashSet<u64>,
    /// In order of execution, with a hole for each entry undone. Positions count from the start of the run.
    log: VecDeque<Option<Entry<M>>>,
    log_start: u64,
    context: Context<M::Event>,
    serial: u64,
    clock: f64,
    counters: Counters,
}

impl<'a, M: Model> Host<'a, M> {
    pub fn new(model: &'a M, id: ProcessId, hosts: u32) -> Self {
        let first_of = |host: u32| (u64::from(host) * u64::from(model.entities())).div_ceil(hosts.into()) as u32;
        let mut context = Context::new(model.entities());
        let start = |id| {
            let state = model.start(context.enter(id, 0.0, 0));
            Entity { state, sequence: context.sequence, clock: 0.0, last: None }
        };
        Host {
            model,
            hosts,
            first: first_of(id),
            entities: (first_of(id)..first_of(id + 1)).map(start).collect(),
            pending: BinaryHeap::new(),
            cancelled: FxHashSet::default(),
            log: VecDeque::new(),
            log_start: 0,
            context,
            serial: id.into(),
            clock: 0.0,
            counters: Counters::default(),
        }
    }

    pub fn states(&self) -> impl Iterator<Item = &M::State> {
        self.entities.iter().map(|entity| &entity.state)
    }

    /// The host of an entity, unless it is this one.
    fn remote_host(&self, entity: u32) -> Option<ProcessId> {
        let host = || (u64::from(entity) * u64::from(self.hosts) / u64::from(self.context.entities)) as ProcessId;
        (entity.wrapping_sub(self.first) as usize >= self.entities.len()).then(host)
    }

    /// Sends what the context holds, and gives the labels.
    #[inline]
    fn post(&mut self, out: &mut Outbox<Message<M::Event>>) -> SmallVec<[Label; 1]> {
        let mut labels = SmallVec::new();
        while let Some(mut letter) = self.context.sent.pop() {
            self.serial += u64::from(self.hosts);
            letter.label.serial = self.serial;
            labels.push(letter.label);
            match self.remote_host(letter.label.to) {
                Some(host) => {
                    out.send(host, letter.label.time, Letter { label: letter.label, event: Some(letter.event) })
                }
                None => self.pending.push(letter),
            }
        }
        labels
    }

    fn execute(&mut self, letter: Letter<M::Event>, out: &mut Outbox<Message<M::Event>>) {
        let Label { time, to, .. } = letter.label;
        let index = (to - self.first) as usize;
        if time <= self.entities[index].clock {
            self.roll_back(letter.label, false, out);
        }
        let entity = &mut self.entities[index];
        let before = entity.clone();
        self.model.handle(&mut entity.state, &letter.event, self.context.enter(to, time, entity.sequence));
        entity.sequence = self.context.sequence;
        (entity.clock, entity.last) = (time, Some(self.log_start + self.log.len() as u64));
        let sent = self.post(out);
        self.log.push_back(Some(Entry { letter, before, sent }));
        self.clock = time;
    }

    /// Undoes the events of an entity from `label` on, and all that followed from them here.
    #[cold]
    fn roll_back(&mut self, label: Label, secondary: bool, out: &mut Outbox<Message<M::Event>>) {
        let mut to_undo: SmallVec<[Label; 8]> = SmallVec::from_slice(&[label]);
        let mut depth = 0;
        while let Some(label) = to_undo.pop() {
            while let Some(entry) = self.take_last_from(label) {
                for sent in entry.sent {
                    if let Some(host) = self.remote_host(sent.to) {
                        out.cancel(host, sent.time, Letter { label: sent, event: None });
                    } else {
                        self.cancelled.insert(sent.serial);
                        to_undo.push(sent);
                    }
                }
                self.entities[(label.to - self.first) as usize] = entry.before;
                self.pending.push(entry.letter);
                depth += 1;
            }
        }
        if depth > 0 {
            self.counters.undone += u64::from(depth);
            out.rollback(depth, secondary);
        }
    }

    /// Takes the last entry of the entity that `label` is for, unless that comes before `label`.
    fn take_last_from(&mut self, label: Label) -> Option<Entry<M>> {
        let position = self.entities[(label.to - self.first) as usize].last?.checked_sub(self.log_start)?;
        self.log[position as usize].take_if(|entry| entry.letter.label.key() >= label.key())
    }

    fn next_time(&mut self) -> f64 {
        while let Some(Letter { label, .. }) = self.pending.peek() {
            if self.cancelled.is_empty() || !self.cancelled.remove(&label.serial) {
                return label.time;
            }
            self.pending.pop();
        }
        f64::INFINITY
    }
}

impl<M: Model> Process for Host<'_, M> {
    type Message = Message<M::Event>;

    fn receive(&mut self, mail: &Envelope<Self::Message>, out: &mut Outbox<Self::Message>) {
        let Letter { label, event } = mail.message.clone();
        let Some(event) = event else {
            self.cancelled.insert(label.serial);
            return self.roll_back(label, true, out);
        };
        if mail.time < self.clock {
            out.straggler(self.clock - mail.time);
        }
        self.pending.push(Letter { label, event });
    }

    fn advance(&mut self, before: f64, quota: u32, out: &mut Outbox<Self::Message>) -> u32 {
        // The entities' first events could not be sent when they were made.
        if !self.context.sent.is_empty() {
            self.post(out);
            return 1;
        }
        let mut executed = 0;
        while executed < quota && self.next_time() < before {
            let letter = self.pending.pop().expect("an event is due");
            self.execute(letter, out);
            executed += 1;
        }
        self.counters.steps += u64::from(executed);
        executed
    }

    fn earliest(&mut self) -> f64 {
        if self.context.sent.is_empty() { self.next_time() } else { 0.0 }
    }

    fn commit(&mut self, gvt: f64) -> Result<(), String> {
        let is_fossil = |entry: &&Option<Entry<M>>| entry.as_ref().is_none_or(|entry| entry.letter.label.time < gvt);
        let fossils = self.log.iter().take_while(is_fossil).count();
        self.log.drain(..fossils);
        self.log_start += fossils as u64;
        Ok(())
    }

    fn history_bytes(&self) -> usize {
        self.log.len() * size_of::<Option<Entry<M>>>()
    }

    fn counters(&self) -> Counters {
        let Counters { steps, undone, .. } = self.counters;
        Counters { processed: steps, saved: steps, rolled_back: undone, ..self.counters }
    }
}
