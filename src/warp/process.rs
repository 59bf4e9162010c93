//! The contract between the kernel and a model.

/// A process's number, from 0.
pub type ProcessId = u32;

/// A logical process: a part of a model with its own event list, its own history and its own undo.
///
/// Times are finite and never negative. The kernel orders nothing within one time: a process breaks its own ties.
pub trait Process: Send {
    /// What processes tell each other.
    type Message: Send;

    /// Takes a message or an anti-message, undoing what it invalidates. Mail from one sender arrives in the order sent.
    fn receive(&mut self, mail: &Envelope<Self::Message>, out: &mut Outbox<Self::Message>);

    /// Takes a batch of mail, in order. A process that overrides this can save work on each message, and must say who
    /// sent each straggler with [`Outbox::straggler_from`].
    fn receive_all(&mut self, batch: &[Envelope<Self::Message>], out: &mut Outbox<Self::Message>) {
        for mail in batch {
            (out.sender, out.cause) = (mail.from, Cause::of(mail));
            self.receive(mail, out);
        }
    }

    /// Executes up to `quota` events with times strictly before `before`, earliest first, and says how many. An event that
    /// costs many times the usual should count as so many, since the count is what bounds speculation.
    fn advance(&mut self, before: f64, quota: u32, out: &mut Outbox<Self::Message>) -> u32;

    /// The time of the earliest event still to execute, or infinity. Nothing earlier is sent unless mail arrives.
    fn earliest(&mut self) -> f64;

    /// Nothing strictly before `gvt` will be undone: its history can be freed.
    ///
    /// # Errors
    /// An error in committed history ends the whole run with that message.
    fn commit(&mut self, gvt: f64) -> Result<(), String>;

    /// The bytes of history that a later `commit` will free.
    fn history_bytes(&self) -> usize;

    /// Running totals since the process was made. The throttle and the profile work from their differences.
    fn counters(&self) -> Counters;
}

/// What a process has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Counters {
    /// Events of the model that were executed, those undone since included. Each counts in one process only.
    pub processed: u64,
    /// Those of `processed` that were undone.
    pub rolled_back: u64,
    /// Everything that `advance` executed, bookkeeping included.
    pub steps: u64,
    /// Those of `steps` that only kept up a copy of another process's state, or repeated its work.
    pub duplicated: u64,
    /// States put into history, for any reason.
    pub saved: u64,
    /// Those of `saved` that were restored by an undo.
    pub undone: u64,
}

impl Counters {
    /// Adds what happened between two readings.
    pub(super) fn add_change(&mut self, before: &Counters, after: &Counters) {
        self.processed += after.processed - before.processed;
        self.rolled_back += after.rolled_back - before.rolled_back;
        self.steps += after.steps - before.steps;
        self.duplicated += after.duplicated - before.duplicated;
        self.saved += after.saved - before.saved;
        self.undone += after.undone - before.undone;
    }

    pub(super) fn since(&self, before: &Counters) -> Counters {
        let mut change = Counters::default();
        change.add_change(before, self);
        change
    }

    pub(super) fn add(&mut self, other: &Counters) {
        self.add_change(&Counters::default(), other);
    }
}

/// A message with its addresses and its time.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Envelope<M> {
    /// The sender.
    pub from: ProcessId,
    /// The receiver.
    pub to: ProcessId,
    /// When the message takes effect.
    pub time: f64,
    /// Whether this withdraws an earlier message.
    pub anti: bool,
    /// The model's own part.
    pub message: M,
    /// Of an anti-message, its cascade. Of another, when it was sent, if a trace is kept.
    pub(crate) mark: u32,
}

/// The message to blame for a rollback.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Cause {
    /// Names the straggler that began the cascade.
    pub id: u32,
    pub sender: ProcessId,
    pub time: f64,
    /// Whether this is that straggler, and not an anti-message that followed from it.
    pub is_straggler: bool,
}

impl Cause {
    #[inline]
    pub fn straggler(sender: ProcessId, time: f64) -> Cause {
        let id =
            ((time.to_bits() ^ u64::from(sender).rotate_left(20)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32;
        Cause { id, sender, time, is_straggler: true }
    }

    #[inline]
    pub fn of<M>(mail: &Envelope<M>) -> Cause {
        let cause = Cause::straggler(mail.from, mail.time);
        if mail.anti { Cause { id: mail.mark, is_straggler: false, ..cause } } else { cause }
    }
}

/// One rollback.
#[derive(Clone, Copy, Debug)]
pub(super) struct Undoing {
    pub cause: Cause,
    pub depth: u32,
    pub secondary: bool,
    pub place: Option<[f64; 3]>,
    pub anti_messages: u32,
}

/// Where a process puts its mail, and reports its stragglers and rollbacks.
#[derive(Debug)]
pub struct Outbox<M> {
    pub(super) from: ProcessId,
    pub(super) mail: Vec<Envelope<M>>,
    /// The sender of the message being received.
    pub(super) sender: ProcessId,
    /// Sender and lateness.
    pub(super) stragglers: Vec<(ProcessId, f64)>,
    pub(super) rollbacks: Vec<Undoing>,
    /// Of the rollback in progress, and the anti-messages that it has sent.
    cause: Cause,
    cancelled: u32,
}

impl<M> Outbox<M> {
    pub(crate) fn new(from: ProcessId) -> Self {
        let (mail, stragglers, rollbacks, cause, cancelled) = Default::default();
        Outbox { from, mail, sender: from, stragglers, rollbacks, cause, cancelled }
    }

    /// Names the cause of the rollbacks to come, where that is not the message being received.
    #[inline]
    pub(crate) fn blame(&mut self, cause: Cause) {
        self.cause = cause;
    }

    pub(crate) fn cause(&self) -> Cause {
        self.cause
    }

    /// Sends a message that takes effect at `time`.
    #[inline]
    pub fn send(&mut self, to: ProcessId, time: f64, message: M) {
        self.mail.push(Envelope { from: self.from, to, time, anti: false, message, mark: 0 });
    }

    /// Sends the anti-message of an earlier `send`.
    #[inline]
    pub fn cancel(&mut self, to: ProcessId, time: f64, message: M) {
        self.mail.push(Envelope { from: self.from, to, time, anti: true, message, mark: self.cause.id });
        self.cancelled += 1;
    }

    /// Reports that the message being received is `lateness` behind this process's clock.
    #[inline]
    pub fn straggler(&mut self, lateness: f64) {
        self.straggler_from(self.sender, lateness);
    }

    /// The same, for a message from `sender`.
    #[inline]
    pub fn straggler_from(&mut self, sender: ProcessId, lateness: f64) {
        self.stragglers.push((sender, lateness));
    }

    /// Reports one rollback, of `depth` states. It is secondary if an anti-message caused it, else primary.
    #[inline]
    pub fn rollback(&mut self, depth: u32, secondary: bool) {
        self.rollback_at(None, depth, secondary);
    }

    /// The same, with the place in the model's space where it began.
    pub fn rollback_at(&mut self, place: Option<[f64; 3]>, depth: u32, secondary: bool) {
        let (cause, anti_messages) = (self.cause, std::mem::take(&mut self.cancelled));
        self.rollbacks.push(Undoing { cause, depth, secondary, place, anti_messages });
    }
}
