//! One process that hosts many entities. A straggler rolls back only the entity that it is for.

use super::engine::{Outcome, Population, PopulationOf, Record};
use super::letter::{Key, Label, Letter};
use super::partition::Partition;
use super::queue::Queue;
use super::saving::{Sparse, is_large};
use super::{Context, Model};
use crate::warp::process::Cause;
use crate::warp::{Counters, Envelope, Outbox, Process, ProcessId};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

/// What the kernel keeps of an entity, besides its state.
#[derive(Clone, Copy, Default)]
struct Progress {
    sequence: u64,
    /// The time of its last letter, and one more than that letter's position in the log.
    clock: f64,
    last: u64,
    /// Since the hosts were made. It wraps.
    handled: u32,
    /// Whether its last letter was a cancellation.
    skips: bool,
}

/// A letter that has been read, with what it takes to undo that.
struct Entry<E> {
    letter: Letter<E>,
    before: Progress,
    /// Where the labels of what it sent begin in `Host::sent`, and their number.
    sent: (u64, u32),
    is_undone: bool,
}

impl<E> Entry<E> {
    fn was_handled(&self) -> bool {
        self.letter.event.is_some() && !self.before.skips
    }
}

/// How hosts are made.
pub(in crate::warp) struct Plan<'a, M> {
    pub model: &'a M,
    pub partition: Arc<Partition>,
    pub hosts: u32,
    pub records: bool,
    pub save_every: Option<u32>,
}

pub(in crate::warp) struct Host<'a, M: Model> {
    model: &'a M,
    id: ProcessId,
    hosts: u32,
    partition: Arc<Partition>,
    first: u32,
    entities: Vec<(M::State, Progress)>,
    /// For each entity, the straggler that it is behind for, if it is behind.
    causes: Vec<Cause>,
    pending: Queue<M::Event>,
    /// Serials of pending letters that are to be dropped when they come up.
    withdrawn: FxHashSet<u64>,
    /// In order of execution. Positions count from the making of the host.
    log: VecDeque<Entry<M::Event>>,
    log_start: u64,
    sent: VecDeque<Label>,
    sent_start: u64,
    /// The state before each entry of the log, unless they are saved sparsely.
    before: VecDeque<M::State>,
    sparse: Option<Sparse<M>>,
    save_every: Option<u32>,
    /// If records are kept, what came of each entry, until it is in `records`.
    outcomes: VecDeque<Option<Outcome>>,
    records: Vec<Record<M::Event>>,
    context: Context<M::Event>,
    serial: u64,
    /// The time of the last letter read, and of the latest.
    clock: f64,
    pub latest: f64,
    pub seconds: f64,
    counters: Counters,
}

impl<'a, M: Model> Host<'a, M> {
    /// With nothing `stored`, its entities are made at time 0.
    pub(super) fn with(plan: &Plan<'a, M>, id: ProcessId, stored: Option<PopulationOf<M>>) -> Self {
        let Plan { model, hosts, save_every, .. } = *plan;
        let (mut context, members) = (Context::new(model.entities(), plan.records), plan.partition.members(id));
        let fresh = |(state, sequence)| (state, Progress { sequence, ..Progress::default() });
        let entities: Vec<_> = match stored {
            Some(Population { entities, letters }) => {
                context.sent = letters;
                entities.into_iter().map(|(_, state, sequence)| fresh((state, sequence))).collect()
            }
            None => members.iter().map(|&id| fresh(context.start(model, id))).collect(),
        };
        let mut host = Host {
            model,
            id,
            hosts,
            partition: plan.partition.clone(),
            first: members.first().copied().unwrap_or(0),
            causes: vec![Cause::default(); entities.len()],
            entities,
            pending: Queue::new(),
            withdrawn: FxHashSet::default(),
            log: VecDeque::new(),
            log_start: 0,
            sent: VecDeque::new(),
            sent_start: 0,
            before: VecDeque::new(),
            sparse: None,
            save_every,
            outcomes: VecDeque::new(),
            records: Vec::new(),
            context,
            serial: id.into(),
            clock: 0.0,
            latest: 0.0,
            seconds: 0.0,
            counters: Counters::default(),
        };
        host.sparse = host.wants_sparse().then(|| Sparse::new(host.entities.len(), save_every));
        host
    }

    fn wants_sparse(&self) -> bool {
        self.save_every.map_or_else(|| is_large(self.entities.iter().map(|entity| &entity.0)), |every| every > 1)
    }

    /// Whether its states have grown large since it was made.
    pub fn has_outgrown_copying(&self) -> bool {
        self.sparse.is_none() && self.wants_sparse()
    }

    /// At a stop.
    pub(super) fn population(&mut self) -> PopulationOf<M> {
        let (members, model) = (self.partition.members(self.id), self.model);
        let copy = |(index, (id, (state, progress))): (usize, (u32, &mut (M::State, Progress)))| {
            self.sparse.iter_mut().for_each(|sparse| sparse.restore(model, index, state));
            (id, state.clone(), progress.sequence)
        };
        let entities = members.into_iter().zip(&mut self.entities).enumerate().map(copy).collect();
        let letters = self.pending.iter().filter(|letter| !self.withdrawn.contains(&letter.label.serial));
        Population { entities, letters: letters.chain(&self.context.sent).cloned().collect() }
    }

    /// The end of each of some runs of its range of entities, and the seconds that the run's kept events have taken.
    pub fn weights(&self) -> Vec<(u32, f64)> {
        const RUNS: usize = 256;
        let (mut end, each) = (self.first, self.seconds / self.counters.processed.max(1) as f64);
        let weigh = |run: &[(M::State, Progress)]| {
            end += run.len() as u32;
            (end, each * run.iter().map(|entity| f64::from(entity.1.handled)).sum::<f64>())
        };
        self.entities.chunks(self.entities.len().div_ceil(RUNS).max(1)).map(weigh).collect()
    }

    pub(super) fn harvest(&mut self, gvt: f64) -> Vec<Record<M::Event>> {
        self.record(self.log.len(), gvt);
        std::mem::take(&mut self.records)
    }

    /// Makes records of those of the first entries of the log that are before `gvt`.
    fn record(&mut self, entries: usize, gvt: f64) {
        for (entry, outcome) in self.log.iter().zip(&mut self.outcomes).take(entries) {
            if let Some(outcome) = outcome.take_if(|_| entry.letter.label.time < gvt && entry.letter.event.is_some()) {
                let event = entry.letter.event.clone().filter(|_| entry.was_handled());
                self.records.push(Record { letter: Letter { label: entry.letter.label, event }, outcome });
            }
        }
    }

    /// The place of an entity, if it is here.
    #[inline]
    fn index(&self, entity: u32) -> Option<usize> {
        match &*self.partition {
            Partition::Ranges(_) => {
                Some(entity.wrapping_sub(self.first) as usize).filter(|&at| at < self.entities.len())
            }
            Partition::Given(places) => {
                Some(places[entity as usize]).filter(|at| at.0 == self.id).map(|at| at.1 as usize)
            }
        }
    }

    #[inline]
    fn place(&self, label: &Label) -> usize {
        self.index(label.to).expect("a letter goes to its entity's host")
    }

    /// Sends what the context holds.
    #[inline(always)]
    fn post(&mut self, out: &mut Outbox<Letter<M::Event>>) {
        while let Some(Letter { label, event }) = self.context.sent.pop() {
            self.serial += u64::from(self.hosts);
            let letter = Letter { label: Label { serial: self.serial, ..label }, event };
            self.sent.push_back(letter.label);
            match self.index(letter.label.to) {
                Some(_) => self.pending.push(letter),
                None => out.send(self.partition.host(letter.label.to), letter.label.time, letter),
            }
        }
    }

    #[inline]
    fn execute(&mut self, Letter { label, event }: Letter<M::Event>, out: &mut Outbox<Letter<M::Event>>) {
        let index = self.place(&label);
        if label.time <= self.latest {
            let sender = || Cause::straggler(self.partition.host(label.sender), label.time);
            self.causes[index] = self.index(label.sender).map_or_else(sender, |sender| self.causes[sender]);
            if label.time <= self.entities[index].1.clock {
                // A cancellation may have a twin with the same key, which it must not undo.
                let (time, sender, order) = label.key();
                self.roll_back((index, (time, sender, order + 1)), self.causes[index], false, out);
            }
        }
        let (state, progress) = &mut self.entities[index];
        let before = *progress;
        self.context.enter(label, before.sequence);
        match (event.as_ref().filter(|_| !before.skips), &mut self.sparse) {
            (Some(event), Some(sparse)) => sparse.handle(self.model, (index, state), (label, event), &mut self.context),
            (None, Some(_)) => {}
            (event, None) => {
                self.before.push_back(state.clone());
                event.into_iter().for_each(|event| self.model.handle(state, event, &mut self.context));
            }
        }
        let sent = (self.sent_start + self.sent.len() as u64, self.context.sent.len() as u32);
        let entry = Entry { letter: Letter { label, event }, before, sent, is_undone: false };
        *progress = Progress {
            sequence: self.context.sequence,
            clock: label.time,
            last: self.log_start + self.log.len() as u64 + 1,
            handled: before.handled.wrapping_add(1),
            skips: entry.letter.event.is_none(),
        };
        self.counters.processed += u64::from(entry.was_handled());
        self.log.push_back(entry);
        if let outcome @ Some(_) = Outcome::take(&mut self.context, before.sequence) {
            self.outcomes.push_back(outcome);
        }
        self.post(out);
        (self.clock, self.latest) = (label.time, if label.time > self.latest { label.time } else { self.latest });
    }

    /// Undoes the letters of an entity from a key on, and all that followed from them here.
    #[cold]
    fn roll_back(&mut self, from: (usize, Key), cause: Cause, secondary: bool, out: &mut Outbox<Letter<M::Event>>) {
        let (mut to_undo, mut depth) = (SmallVec::<[(usize, Key); 8]>::from_slice(&[from]), 0);
        out.blame(cause);
        while let Some((index, key)) = to_undo.pop() {
            while let Some((first, count)) = self.undo_last(index, key) {
                for sent in self.sent.range((first - self.sent_start) as usize..).take(count as usize) {
                    if let Some(index) = self.index(sent.to) {
                        self.withdrawn.insert(sent.serial);
                        to_undo.push((index, sent.key()));
                    } else {
                        out.cancel(self.partition.host(sent.to), sent.time, Letter { label: *sent, event: None });
                    }
                }
                (self.causes[index], depth) = (cause, depth + 1);
            }
        }
        if depth > 0 {
            self.counters.undone += u64::from(depth);
            out.rollback(depth, secondary);
        }
    }

    /// Makes an entity's last letter pending again, unless that comes before `key`. Gives where the labels that it sent are.
    fn undo_last(&mut self, index: usize, key: Key) -> Option<(u64, u32)> {
        let (state, progress) = &mut self.entities[index];
        let position = progress.last.checked_sub(self.log_start + 1)? as usize;
        let entry = Some(&mut self.log[position]).filter(|entry| entry.letter.label.key() >= key)?;
        match &mut self.sparse {
            Some(sparse) if entry.was_handled() => sparse.undo(index),
            Some(_) => {}
            None => std::mem::swap(state, &mut self.before[position]),
        }
        self.counters.rolled_back += u64::from(entry.was_handled());
        (*progress, entry.is_undone) = (entry.before, true);
        self.pending.push(Letter { label: entry.letter.label, event: entry.letter.event.take() });
        Some(entry.sent)
    }

    #[inline(always)]
    fn next_time(&mut self) -> f64 {
        while let Some(Letter { label, .. }) = self.pending.peek() {
            if self.withdrawn.is_empty() || !self.withdrawn.remove(&label.serial) {
                return label.time;
            }
            self.pending.pop();
        }
        f64::INFINITY
    }
}

impl<M: Model> Process for Host<'_, M> {
    type Message = Letter<M::Event>;

    fn receive(&mut self, mail: &Envelope<Self::Message>, out: &mut Outbox<Self::Message>) {
        let label = mail.message.label;
        if mail.anti {
            self.withdrawn.insert(label.serial);
            return self.roll_back((self.place(&label), label.key()), Cause::of(mail), true, out);
        }
        if mail.time < self.clock {
            out.straggler(self.clock - mail.time);
        }
        self.pending.push(mail.message.clone());
    }

    fn advance(&mut self, before: f64, quota: u32, out: &mut Outbox<Self::Message>) -> u32 {
        // The first letters could not be sent when they were made.
        if !self.context.sent.is_empty() {
            self.post(out);
            self.sent = VecDeque::new();
            return 1;
        }
        let (began, mut executed) = (Instant::now(), 0);
        while executed < quota && self.next_time() < before {
            let letter = self.pending.pop().expect("an event is due");
            self.execute(letter, out);
            executed += 1;
        }
        self.counters.steps += u64::from(executed);
        self.seconds += began.elapsed().as_secs_f64();
        executed
    }

    fn earliest(&mut self) -> f64 {
        if self.context.sent.is_empty() { self.next_time() } else { 0.0 }
    }

    fn commit(&mut self, gvt: f64) -> Result<(), String> {
        let fossils = self.log.iter().take_while(|entry| entry.is_undone || entry.letter.label.time < gvt).count();
        self.record(fossils, gvt);
        if let Some(mut sparse) = self.sparse.take() {
            let handled = self.log.range(..fossils).filter(|entry| entry.was_handled());
            handled.for_each(|entry| sparse.commit(self.place(&entry.letter.label)));
            self.sparse = Some(sparse);
        }
        self.log.drain(..fossils);
        self.before.drain(..fossils.min(self.before.len()));
        self.outcomes.drain(..fossils.min(self.outcomes.len()));
        let sent = self.log.front().map_or(self.sent.len() as u64, |entry| entry.sent.0 - self.sent_start);
        self.sent.drain(..sent as usize);
        (self.log_start, self.sent_start) = (self.log_start + fossils as u64, self.sent_start + sent);
        Ok(())
    }

    fn history_bytes(&self) -> usize {
        // An entity's first copy is never freed.
        let copies = self.sparse.as_ref().map_or(self.before.len(), |it| it.copies.saturating_sub(self.entities.len()));
        self.log.len() * size_of::<Entry<M::Event>>()
            + self.sent.len() * size_of::<Label>()
            + copies * size_of::<M::State>()
    }

    fn counters(&self) -> Counters {
        Counters { saved: self.counters.steps, ..self.counters }
    }
}

#[cfg(test)]
impl<'a, M: Model> Host<'a, M> {
    pub fn new(model: &'a M, id: ProcessId, hosts: u32) -> Self {
        let partition = Arc::new(Partition::new(model, hosts).unwrap());
        Host::with(&Plan { model, partition, hosts, records: false, save_every: Some(1) }, id, None)
    }

    pub fn states(&self) -> impl Iterator<Item = &M::State> {
        self.entities.iter().map(|entity| &entity.0)
    }
}
