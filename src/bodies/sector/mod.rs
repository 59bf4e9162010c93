//! One logical process: the segments that start in a box of space, and ghosts of those that start within reach of it.
//!
//! The unit of ownership and of undoing is the segment. Only its owner ends it and tells others of it, so all mail
//! about one segment comes from one sender, in order. A collision across a border is computed by both owners.
//!
//! An ended segment stays in the broad phase until GVT passes it, so a straggler finds the past as it finds the
//! present. A probe that falls after a segment's end is *parked* on that segment, and resumes if the end is undone.
//! Hence the invariant: the search of every two segments that could touch, one of them owned, is in the queue, is
//! parked, or has proved that they do not. No distance is ever computed twice for the sake of a rollback.

mod execute;
mod queue;
mod undo;

use super::broad::{Broad, Sweep};
use super::{Body, Bounds, Cage, Event, Flight, Grid, Harvest, State, Work};
use crate::physics::Key;
use crate::space::Layout;
use crate::warp::{Counters, Envelope, Outbox, Process, ProcessId};
use queue::{Probe, Queue};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

/// About this many bodies have an event in each bucket of the queue.
const BODIES_A_BUCKET: f64 = 16.0;

/// A segment of one sector. It is stale once its slot's generation has moved on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Handle {
    slot: u32,
    generation: u32,
}

/// What a sender calls a segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Name {
    /// One that it owns.
    Owned(Handle),
    /// The successor of one that it owns, which starts in the receiver's box and so is the receiver's.
    After(Handle),
    /// One of the first state, by its body's id.
    First(u32),
}

#[derive(Clone, Copy, Debug)]
pub enum Message {
    Begin(Name, Body),
    /// Its anti-message reopens the segment. A renewal needs no message, since a ghost knows when it expires.
    End(Name, Key),
}

struct Segment {
    is_live: bool,
    is_owned: bool,
    /// The key of its last event, or while it is open that of its renewal.
    end: Key,
    flight: Flight,
    /// The sender and the sender's name for it, if it came by mail or is a ghost.
    source: Option<(ProcessId, Name)>,
    /// What its watchers call it, if it is owned.
    name: Name,
    /// How an owned segment has ended.
    ending: Option<Ending>,
    parked: Vec<Probe>,
}

struct Ending {
    partner: Option<Handle>,
    successor: Successor,
    /// Kept by the lower id, for the commit.
    event: Option<Box<Event>>,
}

#[derive(Clone, Copy)]
enum Successor {
    Here(Handle),
    Sent(ProcessId),
}

/// What all sectors are built from.
pub struct Plan<'a> {
    pub state: &'a State,
    pub cage: Arc<Cage>,
    pub layout: Arc<Layout>,
    pub free_time: f64,
    pub sweeps: bool,
    pub records_events: bool,
}

pub struct Sector {
    id: ProcessId,
    cage: Arc<Cage>,
    layout: Arc<Layout>,
    /// A lone sector has no stragglers, and so keeps no history.
    is_alone: bool,
    records_events: bool,
    segments: Vec<Segment>,
    /// By slot, and apart from the segments so that a stale probe is known without fetching them.
    generations: Vec<u32>,
    free: Vec<u32>,
    broad: Broad,
    queue: Queue,
    received: FxHashMap<(ProcessId, Name), Handle>,
    /// Segments by the key at which they end. An entry counts only if that is still so.
    fossils: BinaryHeap<Reverse<(Key, Handle)>>,
    /// Owned segments that have ended and are not yet committed.
    uncommitted: usize,
    neighbours: Vec<u32>,
    failure: Option<String>,
    counters: Counters,
    /// The latest time of anything executed.
    pub clock: f64,
    pub harvest: Harvest,
    pub work: Work,
}

impl Sector {
    /// `bodies` are those that it sees, and `region` is where they start.
    pub fn new(plan: &Plan, id: ProcessId, bodies: &[Body], region: Bounds) -> Sector {
        let cage = &*plan.cage;
        let radii = bodies.iter().map(|body| cage.solid(body).radius()).collect();
        let mut sector = Sector {
            id,
            cage: plan.cage.clone(),
            layout: plan.layout.clone(),
            is_alone: plan.layout.sectors() == 1,
            records_events: plan.records_events,
            segments: Vec::with_capacity(bodies.len() + bodies.len() / 4),
            generations: Vec::new(),
            free: Vec::new(),
            broad: Broad::Grid(Grid::new(cage, region, radii)),
            queue: Queue::new(plan.free_time * BODIES_A_BUCKET / bodies.len() as f64),
            received: FxHashMap::default(),
            fossils: BinaryHeap::new(),
            uncommitted: 0,
            neighbours: Vec::new(),
            failure: None,
            counters: Counters::default(),
            clock: plan.state.time,
            harvest: Harvest::default(),
            work: Work::default(),
        };
        for body in bodies {
            let (owner, name) = (sector.owner(body), Name::First(body.id));
            let handle = sector.admit(*body, (owner != id).then_some((owner, name)));
            sector.segments[handle.slot as usize].name = name;
            sector.predict(handle, None);
        }
        if plan.sweeps {
            let boxes = sector.segments.iter().map(|segment| segment.flight.bounds(cage));
            sector.broad = Broad::Sweep(Sweep::new(boxes.collect()));
        }
        sector.catch_up(plan.state.time);
        sector
    }

    /// The bodies that it owns, at a stop.
    pub fn bodies(&self) -> impl Iterator<Item = Body> {
        let is_current = |segment: &&Segment| segment.is_live && segment.is_owned && segment.ending.is_none();
        self.segments.iter().filter(is_current).map(|segment| segment.flight.body)
    }

    fn owner(&self, body: &Body) -> ProcessId {
        self.layout.owner(self.layout.zone(body.x.into()))
    }

    #[inline]
    fn get(&self, handle: Handle) -> Option<&Segment> {
        (self.handle(handle.slot) == handle).then(|| &self.segments[handle.slot as usize])
    }

    fn handle(&self, slot: u32) -> Handle {
        Handle { slot, generation: self.generations[slot as usize] }
    }

    /// Stores an open segment.
    fn admit(&mut self, body: Body, source: Option<(ProcessId, Name)>) -> Handle {
        let (flight, is_owned) = (Flight::new(&self.cage, body), self.is_alone || self.owner(&body) == self.id);
        let (end, bounds) = (flight.renewal(), flight.bounds(&self.cage));
        let next = Handle { slot: self.segments.len() as u32, generation: 0 };
        let handle = self.free.pop().map_or(next, |slot| self.handle(slot));
        let (name, parked) = (Name::Owned(handle), Vec::new());
        let segment = Segment { is_live: true, is_owned, end, flight, source, name, ending: None, parked };
        match self.segments.get_mut(handle.slot as usize) {
            Some(slot) => *slot = segment,
            None => {
                self.segments.push(segment);
                self.generations.push(0);
            }
        }
        self.broad.insert(handle.slot, bounds);
        self.received.extend(source.map(|source| (source, handle)));
        if !is_owned {
            self.fossils.push(Reverse((end, handle)));
        }
        handle
    }

    fn release(&mut self, slot: u32) {
        let segment = &mut self.segments[slot as usize];
        (self.generations[slot as usize], segment.is_live) = (self.generations[slot as usize].wrapping_add(1), false);
        self.broad.remove(slot, &segment.flight.bounds(&self.cage));
        segment.source.and_then(|source| self.received.remove(&source));
        self.free.push(slot);
    }

    /// Sends a message about an owned segment, or its anti-message, to the other sectors that see the segment.
    fn tell_watchers(&self, slot: u32, message: Message, anti: bool, out: &mut Outbox<Message>) {
        let time = match message {
            Message::Begin(_, body) => body.t0,
            Message::End(_, key) => key.time(),
        };
        let zone = self.layout.zone(self.segments[slot as usize].flight.body.x.into());
        self.layout.each_within_reach(zone, |to| match () {
            () if to == self.id => {}
            () if anti => out.cancel(to, time, message),
            () => out.send(to, time, message),
        });
    }
}

impl Process for Sector {
    type Message = Message;

    fn receive(&mut self, mail: &Envelope<Message>, out: &mut Outbox<Message>) {
        self.read(mail, out);
    }

    fn advance(&mut self, before: f64, quota: u32, out: &mut Outbox<Message>) -> u32 {
        /// The neighbours of a new segment that cost as much as a step. A body that is squeezed against a ghost leaves
        /// thousands of segments in one place, and each is a neighbour of the next.
        const NEIGHBOURS_A_STEP: usize = 8;
        let mut work = 0;
        while work < quota && self.earliest() < before {
            let probe = self.queue.pop();
            self.clock = self.clock.max(probe.key.time());
            self.neighbours.clear();
            self.step(probe, out);
            self.counters.steps += 1;
            work += 1 + (self.neighbours.len() / NEIGHBOURS_A_STEP) as u32;
        }
        work
    }

    fn earliest(&mut self) -> f64 {
        let is_current = |handle: Handle| self.generations[handle.slot as usize] == handle.generation;
        self.queue.earliest(|probe| is_current(probe.a) & is_current(probe.b))
    }

    fn commit(&mut self, gvt: f64) -> Result<(), String> {
        while let Some(&Reverse((key, handle))) = self.fossils.peek().filter(|fossil| fossil.0.0.time() < gvt) {
            self.fossils.pop();
            if self.get(handle).is_none_or(|segment| segment.end != key) {
                continue;
            }
            if let Some(ending) = self.segments[handle.slot as usize].ending.take() {
                self.uncommitted -= 1;
                ending.event.map_or(Ok(()), |event| self.harvest.count(&event, self.records_events))?;
            }
            self.release(handle.slot);
        }
        self.failure.take().map_or(Ok(()), Err)
    }

    fn history_bytes(&self) -> usize {
        self.uncommitted * (size_of::<Segment>() + size_of::<Event>() / 2)
    }

    fn counters(&self) -> Counters {
        self.counters
    }
}
