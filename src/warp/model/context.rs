//! What an entity can do while it handles an event.

use super::letter::{Label, Letter};
use serde::{Deserialize, Serialize};
use std::fmt;

/// An entity's view of the simulation while it handles an event.
pub struct Context<E> {
    entities: u32,
    handled: Label,
    /// The number of events that the entity has ever sent.
    pub(super) sequence: u64,
    pub(super) sent: Vec<Letter<E>>,
    /// Absent if nobody will read it.
    pub(super) text: Option<String>,
}

/// Names a scheduled event, for [`Context::cancel`]. It can be kept in a state, or sent in an event.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ticket {
    time: f64,
    sequence: u64,
    sender: u32,
    to: u32,
}

impl Ticket {
    /// When the event is due.
    pub fn time(&self) -> f64 {
        self.time
    }

    #[inline]
    fn letter<E>(self, event: Option<E>) -> Letter<E> {
        let Ticket { time, sequence, sender, to } = self;
        Letter { label: Label { time, order: 2 * sequence + u64::from(event.is_some()), sender, to, serial: 0 }, event }
    }
}

impl<E> Context<E> {
    pub(super) fn new(entities: u32, keeps_text: bool) -> Self {
        let handled = Label { time: 0.0, order: 0, sender: 0, to: 0, serial: 0 };
        Context { entities, handled, sequence: 0, sent: Vec::new(), text: keeps_text.then(String::new) }
    }

    #[inline]
    pub(super) fn enter(&mut self, handled: Label, sequence: u64) -> &mut Self {
        (self.handled, self.sequence) = (handled, sequence);
        self
    }

    /// Makes an entity. What it writes then is dropped, since no event commits it.
    pub(super) fn start<M: super::Model<Event = E>>(&mut self, model: &M, id: u32) -> (M::State, u64) {
        let state = model.start(self.enter(Label { time: 0.0, order: 0, sender: 0, to: id, serial: 0 }, 0));
        self.text.iter_mut().for_each(String::clear);
        (state, self.sequence)
    }

    /// The entity's number.
    pub fn id(&self) -> u32 {
        self.handled.to
    }

    /// The time of the event.
    pub fn now(&self) -> f64 {
        self.handled.time
    }

    /// Sends an event to any entity, this one included. An effect follows its cause: with a delay of 0, it arrives at
    /// the next time that an `f64` can hold.
    ///
    /// # Panics
    /// There is no such entity, or the delay is negative or not a number. The run then ends with an error.
    #[inline]
    pub fn send(&mut self, to: u32, delay: f64, event: E) {
        self.schedule(to, delay, event);
    }

    /// The same, with a ticket that can cancel the event.
    #[inline]
    pub fn schedule(&mut self, to: u32, delay: f64, event: E) -> Ticket {
        let (sender, now) = (self.id(), self.now());
        assert!(to < self.entities && delay >= 0.0, "entity {sender} sent to entity {to} with delay {delay}");
        let mut time = now + delay;
        if time <= now || time > f64::MAX {
            std::hint::cold_path();
            time = if time > now { f64::MAX } else { now.next_up() };
        }
        let ticket = Ticket { time, sequence: self.sequence, sender, to };
        self.sent.push(ticket.letter(Some(event)));
        self.sequence += 1;
        ticket
    }

    /// Keeps an event from being handled, whichever entity it is for. Returns false, and does nothing, if it does not come
    /// after the present one. Cancelling twice does no harm.
    pub fn cancel(&mut self, ticket: Ticket) -> bool {
        let cancellation = ticket.letter(None);
        let is_to_come = cancellation.label.key() > self.handled.key();
        self.sent.extend(is_to_come.then_some(cancellation));
        is_to_come
    }

    /// Writes a line of output, as in `context.print(format_args!("{x}"))`. It appears once the event is committed.
    pub fn print(&mut self, line: impl fmt::Display) {
        use fmt::Write;
        self.text.iter_mut().for_each(|text| _ = writeln!(text, "{line}"));
    }
}
