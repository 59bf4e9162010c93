//! The scheduler loop: one worker, its processes, and its part in GVT. It never blocks and knows no threads.
//!
//! A worker gives a *turn* to the process that is furthest behind, and stays with it up to a fixed limit, while its
//! state is in cache. A turn is made of *bursts* of events. Mail, GVT and the clock are looked at only between bursts.

use super::agenda::Agenda;
use super::gvt::{Bulletin, Ledger};
use super::slot::{Slot, check_mail};
use super::statistics::{Log, Phase};
use super::throttle::{Throttle, ceiling};
use super::transport::{Link, Post};
use super::{Envelope, KernelError, Outbox, Process, Settings};
use std::sync::Arc;

/// Events in a burst.
const BURST: usize = 256;
/// Where work is duplicated, one burst in so many has this many steps timed one by one, after as many to warm the caches.
const SAMPLED: u32 = 32;
const SAMPLE: u32 = 16;
/// A turn ends after this many bursts, so that a process whose clock has stopped cannot starve the others.
const LONGEST_TURN: u32 = 1024;
/// A worker reports after this many bursts, even if it has little to add to GVT.
const LONGEST_SILENCE: u32 = 64;
/// A process commits after saving this many states, even if GVT has hardly moved.
const MOST_UNCOMMITTED: u64 = 4096;
/// A guess at the history that one event adds, by which bursts shorten as a budget runs out.
const BYTES_PER_EVENT: usize = 256;

/// Where a process lives.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub worker: u32,
    pub slot: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    Worked,
    /// Nothing can be done until mail or a wave arrives.
    Idle,
    /// GVT has reached the end of the run.
    Done,
}

#[derive(Clone, Copy, Default)]
struct Turn {
    slot: usize,
    bursts_left: u32,
}

pub(super) struct Worker<P: Process> {
    index: u32,
    pub slots: Vec<Slot<P>>,
    places: Arc<[Place]>,
    agenda: Agenda,
    turn: Turn,
    pub out: Outbox<P::Message>,
    post: Post<P::Message>,
    pub throttle: Throttle,
    stride: f64,
    /// Bytes of history allowed to each process.
    pub budget: usize,
    ledger: Ledger,
    silence: u32,
    bursts: u32,
    gvt: f64,
    until: f64,
    pub log: Log,
}

impl<P: Process> Worker<P> {
    pub fn new(index: usize, slots: Vec<Slot<P>>, places: Arc<[Place]>, settings: &Settings, log: Log) -> Self {
        Worker {
            index: index as u32,
            agenda: Agenda::new(slots.len()),
            slots,
            turn: Turn::default(),
            out: Outbox::new(0),
            post: Post::new(),
            throttle: Throttle::new(settings, places.len(), &log.totals),
            stride: settings.stride,
            budget: settings.history_share(places.len()),
            places,
            ledger: Ledger::new(),
            silence: 0,
            bursts: 0,
            gvt: 0.0,
            until: 0.0,
            log,
        }
    }

    /// Starts a run. The caller may have changed the processes since the last one.
    pub fn begin(&mut self, gvt: f64, until: f64) -> Result<(), KernelError> {
        (self.gvt, self.until, self.ledger) = (gvt, until, Ledger::new());
        self.log.resume();
        for (index, slot) in self.slots.iter_mut().enumerate() {
            slot.refresh(gvt, &mut self.log.totals)?;
            self.agenda.set(index, slot.due(until.next_down()));
        }
        self.log.history_bytes = self.slots.iter().map(|slot| slot.history_bytes).sum();
        Ok(())
    }

    /// Ends a run that has reached its end.
    pub fn finish(&mut self) -> Result<(), KernelError> {
        for slot in &mut self.slots {
            slot.commit(self.until)?;
            slot.refresh(self.until, &mut self.log.totals)?;
            self.log.lap(Phase::Commit, slot.id);
        }
        Ok(())
    }

    /// See `Kernel::retreat`.
    pub fn retreat(&mut self, gvt: f64, undo: &impl Fn(&mut P, &mut Outbox<P::Message>)) -> Result<(), KernelError> {
        self.slots.iter_mut().try_for_each(|slot| {
            undo(&mut slot.process, &mut Outbox::new(slot.id));
            slot.commit(gvt).and_then(|()| slot.refresh(0.0, &mut self.log.totals))
        })
    }

    /// The least time of anything that this worker still has to do in this run.
    pub fn floor(&self) -> f64 {
        self.agenda.first().0.min(self.until)
    }

    /// One step of a worker that has no others, and so knows GVT exactly.
    pub fn step_alone(&mut self) -> Result<Step, KernelError> {
        if self.learn(self.floor()) { Ok(Step::Done) } else { self.burst() }
    }

    pub fn step(&mut self, link: &mut impl Link<P::Message>) -> Result<Step, KernelError> {
        let bulletin = link.bulletin();
        if self.learn(bulletin.gvt) {
            return Ok(Step::Done);
        }
        if self.collect(link) {
            self.log.lap_between(Phase::Mail);
        }
        // A wave ends with its last report, so by holding its own back the slowest worker paces GVT for everybody.
        let has_news = self.floor() >= self.gvt + self.throttle.pace() || self.silence >= LONGEST_SILENCE;
        if has_news || self.ledger.is_repeat(bulletin) {
            self.report(bulletin, link);
        }
        let step = self.burst()?;
        self.silence = self.silence.saturating_add(1);
        if self.post.is_ripe() || step == Step::Idle {
            self.flush(link);
        }
        if step == Step::Idle {
            self.report(bulletin, link);
        }
        Ok(step)
    }

    /// Sends all mail for other workers.
    pub fn flush(&mut self, link: &mut impl Link<P::Message>) {
        let batches = self.post.flush(self.until.next_down(), &mut self.ledger, link);
        if batches > 0 {
            self.log.batches += batches;
            self.log.lap_between(Phase::Mail);
        }
    }

    /// Takes in the mail from other workers, and says whether there was any.
    pub fn collect(&mut self, link: &mut impl Link<P::Message>) -> bool {
        let mut any = false;
        while let Some(mut batch) = link.try_receive() {
            self.ledger.received(batch.colour);
            batch.mail.drain(..).for_each(|mail| self.enqueue(mail));
            self.post.recycle(batch.mail);
            any = true;
        }
        any
    }

    /// Takes note of GVT, and says whether the run is over.
    fn learn(&mut self, gvt: f64) -> bool {
        if gvt > self.gvt {
            let clock = self.slots.get(self.turn.slot).map_or(gvt, |slot| slot.earliest.min(self.until));
            self.log.gvt_advanced(self.gvt, gvt, clock, self.throttle.window());
            self.gvt = gvt;
        }
        gvt >= self.until
    }

    pub fn has_reported(&self, bulletin: Bulletin) -> bool {
        !self.ledger.owes_report(bulletin)
    }

    fn report(&mut self, bulletin: Bulletin, link: &mut impl Link<P::Message>) {
        if self.ledger.owes_report(bulletin) {
            self.flush(link);
            link.report(self.ledger.report(bulletin, self.floor()));
            self.silence = 0;
            self.log.waves += 1;
            self.log.lap_between(Phase::Gvt);
        }
    }

    #[inline(always)]
    fn enqueue(&mut self, mail: Envelope<P::Message>) {
        let index = self.places[mail.to as usize].slot as usize;
        let slot = &mut self.slots[index];
        if slot.enqueue(mail) {
            self.agenda.set(index, slot.due(self.until.next_down()));
        }
    }

    fn burst(&mut self) -> Result<Step, KernelError> {
        let ceiling = ceiling(self.gvt, self.throttle.window()).min(self.until);
        let Some(index) = self.choose(ceiling) else { return Ok(Step::Idle) };
        let history_before = self.slots[index].history_bytes;
        self.collect_fossils(index)?;
        let (processes, slot) = (self.slots.len(), &mut self.slots[index]);
        let room = self.budget.saturating_sub(slot.history_bytes);
        let is_held = room == 0 || slot.lead.is_spent(self.gvt, processes);
        let limit = if is_held { self.gvt.next_up() } else { slot.limit.min(ceiling) };
        let runnable = slot.due(self.until.next_down()) < limit;
        if runnable {
            self.execute(index, limit, (room / BYTES_PER_EVENT).clamp(1, BURST) as u32)?;
        }
        self.log.history_changed(history_before, self.slots[index].history_bytes);
        if is_held {
            self.log.budget_stalls += u64::from(room == 0);
            self.turn.bursts_left = 0;
        }
        // A process that is held blocks its worker only if nobody there is further behind.
        Ok(if runnable || self.agenda.first().1 != index { Step::Worked } else { Step::Idle })
    }

    /// Goes on with the present turn, or else begins one for the process that is furthest behind.
    fn choose(&mut self, ceiling: f64) -> Option<usize> {
        let slot = self.slots.get(self.turn.slot)?;
        if self.turn.bursts_left > 0 && slot.due(self.until.next_down()) < slot.limit.min(ceiling) {
            self.turn.bursts_left -= 1;
            return Some(self.turn.slot);
        }
        let (time, index) = self.agenda.first();
        if time >= ceiling {
            return None;
        }
        self.slots[index].limit = match self.slots.len() {
            1 => f64::INFINITY,
            _ => turn_limit(time, self.slots[index].limit, self.stride.min(self.throttle.window()), ceiling),
        };
        self.turn = Turn { slot: index, bursts_left: LONGEST_TURN };
        Some(index)
    }

    fn collect_fossils(&mut self, index: usize) -> Result<(), KernelError> {
        let slot = &mut self.slots[index];
        let (time, states) = slot.uncommitted(self.gvt);
        let enough = time >= self.throttle.pace() || states >= MOST_UNCOMMITTED;
        if time > 0.0 && (enough || slot.history_bytes >= self.budget / 2) {
            slot.commit(self.gvt)?;
            self.log.lap(Phase::Commit, slot.id);
        }
        Ok(())
    }

    fn execute(&mut self, index: usize, limit: f64, quota: u32) -> Result<(), KernelError> {
        let slot = &mut self.slots[index];
        self.log.note_mail(slot.mail());
        let read = slot.read_mail(&mut self.out);
        if read > 0 {
            self.log.lap_reading(slot.id, read, slot.newly_undone());
        }
        self.bursts = self.bursts.wrapping_add(1);
        let is_sampled = self.bursts.is_multiple_of(SAMPLED) && self.log.totals.duplicated > 0 && quota > 2 * SAMPLE;
        let mut executed = slot.advance(limit, if is_sampled { SAMPLE } else { quota }, &mut self.out);
        if is_sampled {
            executed += slot.advance_timed(limit, SAMPLE, &mut self.out, &mut self.log.timed);
        }
        let was_due = slot.earliest;
        slot.refresh(self.gvt, &mut self.log.totals)?;
        if read == 0 && executed == 0 && slot.earliest <= was_due {
            let id = slot.id;
            return Err(KernelError::Contract(format!("process {id} does not execute its event at time {was_due}")));
        }
        slot.lead.add(slot.earliest.min(limit), executed);
        self.agenda.set(index, slot.due(self.until.next_down()));
        self.throttle.adjust(&self.log.totals, self.gvt, self.until);
        self.log.lap(Phase::Events, slot.id);
        self.log.note_outcome(&mut self.out);
        slot.record.take_from(&mut self.out, self.log.origin);
        self.route()
    }

    fn route(&mut self) -> Result<(), KernelError> {
        let mut outgoing = std::mem::take(&mut self.out.mail);
        for mail in outgoing.drain(..) {
            check_mail(&mail, self.gvt, self.places.len())?;
            match self.places[mail.to as usize].worker {
                worker if worker == self.index => self.enqueue(mail),
                worker => self.post.add(worker, mail),
            }
        }
        self.out.mail = outgoing;
        Ok(())
    }
}

/// The limit of a turn for a process that is due at `time` and whose last turn had the limit `reached`.
///
/// Limits are multiples of the stride, so that all processes keep in step. If each ran to the ceiling instead, every
/// straggler would win its receiver a sliver of new time, whose mail would do the same, and turns would crumble.
fn turn_limit(time: f64, reached: f64, stride: f64, ceiling: f64) -> f64 {
    let multiple_after = |time: f64| {
        let below = (time / stride).floor();
        [(below + 1.0) * stride, (below + 2.0) * stride].into_iter().find(|&limit| limit > time).unwrap_or(ceiling)
    };
    let onward = multiple_after(time.max(reached));
    if onward <= ceiling || time >= reached { onward.min(ceiling) } else { reached }
}
