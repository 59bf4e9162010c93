//! Going forward: predictions, probes, and the events that they find.

use super::undo::Undo;
use super::{Ending, Handle, Message, Name, Probe, Sector, Successor};
use crate::bodies::contact::{Finding, Other, Pair};
use crate::bodies::{Body, Event};
use crate::physics::{Key, Kind, Wall};
use crate::warp::{Outbox, ProcessId};
use std::cmp::Reverse;

impl Sector {
    /// Stores a new segment, starts its searches, and if it is owned tells its watchers.
    pub(super) fn begin(
        &mut self,
        body: Body,
        source: Option<(ProcessId, Name)>,
        struck: Option<Handle>,
        out: &mut Outbox<Message>,
    ) -> Handle {
        let handle = self.admit(body, source);
        self.predict(handle, struck);
        if !self.is_alone && self.segments[handle.slot as usize].is_owned {
            self.tell_watchers(handle.slot, Message::Begin(Name::Owned(handle), body), false, out);
        }
        handle
    }

    /// Queues the first probe of everything that a new segment might touch. `struck` is the segment that ended in the
    /// collision that began this one: if it is a ghost, it flies on until its owner says otherwise.
    pub(super) fn predict(&mut self, handle: Handle, struck: Option<Handle>) {
        let (cage, segment) = (&*self.cage, &self.segments[handle.slot as usize]);
        let flight = &segment.flight;
        if flight.body.is_wedged() {
            // Its last event ends the run if it is committed. Until then there is no use in piling up more.
            return;
        }
        if segment.is_owned {
            self.queue.extend(flight.expiry.is_finite().then_some(Probe { key: segment.end, a: handle, b: handle }));
            for wall in (0..6).map(Wall) {
                let pair = Pair { cage, a: flight, b: Other::Wall(wall) };
                self.queue.extend(pair.first().map(|time| Probe { key: pair.key(time), a: handle, b: handle }));
            }
        }
        self.broad.neighbours(handle.slot, &flight.bounds(cage), &mut self.neighbours);
        for &slot in &self.neighbours {
            let other = &self.segments[slot as usize];
            let (id, its) = (other.flight.body.id, Handle { slot, generation: self.generations[slot as usize] });
            if !other.is_live || !(segment.is_owned || other.is_owned) || id == flight.body.id || Some(its) == struck {
                continue;
            }
            self.work.pair_tests += 1;
            let (mine, theirs) = ((handle, flight), (its, &other.flight));
            let ((a, first), (b, second)) = if flight.body.id < id { (mine, theirs) } else { (theirs, mine) };
            let pair = Pair { cage, a: first, b: Other::Body(second) };
            if let Some(time) = pair.first() {
                self.queue.push(Probe { key: pair.key(time), a, b });
            }
        }
    }

    /// Brings the searches of a loaded state up to its time. By the meaning of a stop, none finds a contact before it.
    pub(super) fn catch_up(&mut self, time: f64) {
        while self.queue.earliest(|_| true) < time {
            let probe = self.queue.pop();
            self.search(probe);
        }
    }

    pub(super) fn step(&mut self, probe: Probe, out: &mut Outbox<Message>) {
        let Probe { key, a, b } = probe;
        let (Some(first), Some(second)) = (self.get(a), self.get(b)) else { return };
        // An end at this very key is this event: still to come for an open segment, and for a ghost done elsewhere.
        let is_over = |segment: &super::Segment| key > segment.end || (key == segment.end && segment.ending.is_some());
        if let Some(over) = is_over(first).then_some(a).or(is_over(second).then_some(b)) {
            return self.segments[over.slot as usize].parked.push(probe);
        }
        if key.kind() == Kind::Rescan {
            let renewed = first.flight.restarted(key.time());
            return self.execute(probe, [Some(renewed), None], None, out);
        }
        self.counters.duplicated += u64::from(!first.is_owned);
        if let Some(event) = self.search(probe) {
            self.execute(probe, [Some(event.a), event.b], Some(event), out);
        }
    }

    /// Makes a probe, and queues the next unless it finds a contact.
    fn search(&mut self, probe: Probe) -> Option<Event> {
        let flight = |handle: Handle| &self.segments[handle.slot as usize].flight;
        let b = match probe.key.kind() {
            Kind::Wall(wall) => Other::Wall(wall),
            _ => Other::Body(flight(probe.b)),
        };
        let (pair, time) = (Pair { cage: &self.cage, a: flight(probe.a), b }, probe.key.time());
        self.work.probes += 1;
        match pair.probe(time) {
            Finding::Touch(touch) => return Some(pair.collide(time, &touch)),
            Finding::Later(next) => self.queue.push(Probe { key: pair.key(next), ..probe }),
            Finding::Never => {}
        }
        None
    }

    /// Replaces the probe's segments, those that are owned, by `bodies`.
    fn execute(&mut self, probe: Probe, bodies: [Option<Body>; 2], event: Option<Event>, out: &mut Outbox<Message>) {
        let Probe { key, a, b } = probe;
        let mut event = event.filter(|_| self.segments[a.slot as usize].is_owned);
        self.counters.processed += u64::from(event.is_some());
        if self.is_alone {
            return self.replace_for_good(probe, bodies, event, out);
        }
        let sides = [(a, b, bodies[0]), (b, a, bodies[1])].map(|(this, other, body)| {
            let body = body.filter(|_| self.segments[this.slot as usize].is_owned)?;
            Some((this, Some(other).filter(|_| a != b), body))
        });
        let is_overtaken = |handle: &Handle| self.segments[handle.slot as usize].ending.is_some();
        let overtaken = sides.iter().flatten().map(|side| side.0).filter(is_overtaken).map(Undo::Reopen).collect();
        self.undo(overtaken, false, out);
        let mut executed = Some(probe);
        for (handle, partner, body) in sides.into_iter().flatten() {
            let successor = self.succeed(handle, key, partner, body, out);
            let segment = &mut self.segments[handle.slot as usize];
            segment.ending = Some(Ending { partner, successor, event: event.take().map(Box::new) });
            segment.parked.extend(executed.take());
        }
    }

    /// Ends an owned segment at `key`, and begins `body` wherever it belongs.
    fn succeed(
        &mut self,
        handle: Handle,
        key: Key,
        partner: Option<Handle>,
        body: Body,
        out: &mut Outbox<Message>,
    ) -> Successor {
        let segment = &mut self.segments[handle.slot as usize];
        if std::mem::replace(&mut segment.end, key) != key {
            let message = Message::End(segment.name, key);
            self.tell_watchers(handle.slot, message, false, out);
        }
        self.fossils.push(Reverse((key, handle)));
        self.uncommitted += 1;
        self.counters.saved += 1;
        let owner = self.owner(&body);
        if owner == self.id {
            return Successor::Here(self.begin(body, None, partner, out));
        }
        self.work.sector_crossings += 1;
        out.send(owner, key.time(), Message::Begin(Name::After(handle), body));
        Successor::Sent(owner)
    }

    /// The serial engine's event. Each body keeps its slot, as sweep-and-prune needs.
    fn replace_for_good(
        &mut self,
        probe: Probe,
        bodies: [Option<Body>; 2],
        event: Option<Event>,
        out: &mut Outbox<Message>,
    ) {
        if let Some(Err(failure)) = event.map(|event| self.harvest.count(&event, self.records_events)) {
            // With nothing left to do, the kernel comes straight to the commit that reports it.
            self.failure = Some(failure);
            self.queue = Default::default();
            return;
        }
        if probe.b != probe.a {
            self.release(probe.b.slot);
        }
        self.release(probe.a.slot);
        for body in bodies.into_iter().flatten() {
            self.begin(body, None, None, out);
        }
    }
}
