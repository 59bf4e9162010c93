//! An event on its way to an entity, and the total order of events.

use crate::ranks::wire_fields;
use std::cmp::Ordering;

/// All that an anti-message needs to name an event.
#[derive(Clone, Copy)]
pub(in crate::warp) struct Label {
    pub time: f64,
    sequence: u64,
    sender: u32,
    pub to: u32,
    /// Never reused, whereas an event that is undone and sent again has its old key, and perhaps new contents.
    pub serial: u64,
}

wire_fields!(Label { time, sequence, sender, to, serial });

impl Label {
    /// Times are positive, so their bits are in the same order as they are.
    pub fn key(&self) -> (u64, u32, u64) {
        (self.time.to_bits(), self.sender, self.sequence)
    }
}

/// The earliest letter is the greatest, as a heap needs.
#[derive(Clone)]
pub(in crate::warp) struct Letter<E> {
    pub label: Label,
    pub event: E,
}

wire_fields!(Letter<E> { label, event });

impl<E> Letter<E> {
    pub fn new(time: f64, sender: u32, sequence: u64, to: u32, event: E) -> Self {
        Letter { label: Label { time, sequence, sender, to, serial: 0 }, event }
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
