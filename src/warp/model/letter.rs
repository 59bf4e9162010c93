//! An event on its way to an entity, and the total order of events.

use crate::ranks::{Wire, wire_fields};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::cmp::Ordering;

/// All that an anti-message needs to name an event.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::warp) struct Label {
    pub time: f64,
    /// Twice the number of events that the sender had sent before, and one more unless this is the event's cancellation.
    pub order: u64,
    pub sender: u32,
    pub to: u32,
    /// Never reused, whereas an event that is undone and sent again has its old key, and perhaps new contents.
    #[serde(skip)]
    pub serial: u64,
}

wire_fields!(Label { time, order, sender, to, serial });

pub type Key = (u64, u32, u64);

impl Label {
    /// Times are positive, so their bits are in the same order as they are.
    #[inline]
    pub fn key(&self) -> Key {
        (self.time.to_bits(), self.sender, self.order)
    }
}

/// The earliest letter is the greatest, as a heap needs.
///
/// A cancellation has no event. It comes just before the event that it cancels, and tells the entity to skip that.
#[derive(Clone)]
pub(in crate::warp) struct Letter<E> {
    pub label: Label,
    pub event: Option<E>,
}

impl<E: Serialize + DeserializeOwned> Wire for Letter<E> {
    fn put(&self, out: &mut Vec<u8>) {
        self.label.put(out);
        self.event.is_some().put(out);
        self.event
            .iter()
            .for_each(|event| rmp_serde::encode::write_named(out, event).expect("an event can be serialised"));
    }

    fn take(bytes: &mut &[u8]) -> Self {
        let label = Label::take(bytes);
        Letter { label, event: bool::take(bytes).then(|| rmp_serde::from_read(bytes).expect("an event reads back")) }
    }
}

/// MessagePack could not tell `Some(())` from `None`, so the event is a list of at most one.
impl<E: Serialize> Serialize for Letter<E> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.label, self.event.as_slice()).serialize(serializer)
    }
}

impl<'de, E: Deserialize<'de>> Deserialize<'de> for Letter<E> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <(Label, Vec<E>)>::deserialize(deserializer).map(|(label, mut events)| Letter { label, event: events.pop() })
    }
}

impl<E> Ord for Letter<E> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.label.key().cmp(&self.label.key())
    }
}

impl<E> PartialOrd for Letter<E> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }

    /// The heap's comparison. Ties are rare, so testing for one first leaves a result that needs no branch.
    #[inline]
    fn le(&self, other: &Self) -> bool {
        let (mine, theirs) = (self.label.time.to_bits(), other.label.time.to_bits());
        if mine == theirs { self.cmp(other).is_le() } else { theirs < mine }
    }
}

impl<E> PartialEq for Letter<E> {
    fn eq(&self, other: &Self) -> bool {
        self.label.key() == other.label.key()
    }
}

impl<E> Eq for Letter<E> {}
