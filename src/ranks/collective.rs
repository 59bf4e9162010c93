//! Messages at stops, and the reductions that are made of them. All but `send`, `flush` and `receive` are collective.

use super::ending::{FAREWELL, Followed};
use super::{Lane, Patience, World};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A build that has no ranks is spared the code for every type that they could exchange.
const HAS_RANKS: bool = cfg!(any(test, feature = "mpi"));

pub(super) fn encode<T: Serialize + ?Sized>(value: &T) -> Vec<u8> {
    if !HAS_RANKS {
        unreachable!("a lone process talks to nobody");
    }
    rmp_serde::to_vec_named(value).expect("what ranks tell each other is plain data")
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> T {
    if !HAS_RANKS {
        unreachable!("a lone process talks to nobody");
    }
    rmp_serde::from_slice(bytes).expect("every rank runs the same program, and is at the same point of it")
}

type Merge<'a> = &'a dyn Fn(&[u8], &[u8]) -> Vec<u8>;

impl World {
    /// Does not wait. `flush` must follow before any long silence.
    pub fn send(self, to: usize, mut bytes: Vec<u8>) {
        bytes.push(!FAREWELL);
        self.network().send(to, Lane::Talk, bytes);
    }

    /// Waits until nobody is kept waiting by what this rank has sent.
    pub fn flush(self) {
        self.wait(|| self.network().is_flushed().then_some(()));
    }

    /// The next message from a rank. If that rank has left `run`, this one leaves it too, by unwinding.
    pub fn receive(self, from: usize) -> Vec<u8> {
        self.wait(|| {
            let unread = &mut self.member().unread.lock()[from];
            if unread.front()?.last() == Some(&FAREWELL) {
                std::panic::resume_unwind(Box::new(Followed));
            }
            let mut bytes = unread.pop_front()?;
            bytes.pop();
            Some(bytes)
        })
    }

    /// Takes in messages from every rank meanwhile, so that no sender waits for this one to be ready.
    pub(super) fn wait<T>(self, mut ready: impl FnMut() -> Option<T>) -> T {
        let patience = Patience::new();
        loop {
            while let Some((from, bytes)) = self.network().try_receive(Lane::Talk) {
                self.member().unread.lock()[from].push_back(bytes);
            }
            match ready() {
                Some(value) => return value,
                None => patience.pause(),
            }
        }
    }

    /// Recursive doubling, after the ranks beyond a power of two have paired off with their neighbours. Every rank
    /// merges the same parts in rank order, and so gets the same bits.
    pub(super) fn reduce_bytes(self, mut bytes: Vec<u8>, merge: Merge) -> Vec<u8> {
        let (rank, rounds) = (self.rank(), self.size().ilog2());
        let pairs = self.size() - (1 << rounds);
        let is_paired = rank < 2 * pairs;
        if is_paired && rank % 2 == 1 {
            self.send(rank - 1, bytes);
            return self.receive(rank - 1);
        }
        if is_paired {
            bytes = merge(&bytes, &self.receive(rank + 1));
        }
        let seat = if is_paired { rank / 2 } else { rank - pairs };
        for other in (0..rounds).map(|round| seat ^ 1 << round) {
            let peer = other + other.min(pairs);
            self.send(peer, bytes.clone());
            let theirs = self.receive(peer);
            bytes = if rank < peer { merge(&bytes, &theirs) } else { merge(&theirs, &bytes) };
        }
        if is_paired {
            self.send(rank + 1, bytes.clone());
        }
        self.flush();
        bytes
    }

    /// Merges every rank's value, in rank order, and gives the result to all.
    pub fn reduce<T: Serialize + DeserializeOwned>(self, value: T, merge: impl Fn(T, T) -> T) -> T {
        if !HAS_RANKS || self.is_alone() {
            return value;
        }
        decode(&self.reduce_bytes(encode(&value), &|low, high| encode(&merge(decode(low), decode(high)))))
    }

    /// Merges lists of one length, place by place.
    pub fn reduce_each<T: Serialize + DeserializeOwned>(self, values: Vec<T>, merge: impl Fn(&mut T, T)) -> Vec<T> {
        self.reduce(values, |mut values, others| {
            values.iter_mut().zip(others).for_each(|(value, other)| merge(value, other));
            values
        })
    }

    pub fn barrier(self) {
        self.any(false);
    }

    pub fn any(self, holds: bool) -> bool {
        self.sum(holds.into()) > 0
    }

    /// It wraps.
    pub fn sum(self, count: u64) -> u64 {
        self.reduce(count, u64::wrapping_add)
    }

    pub fn sum_each(self, counts: Vec<u64>) -> Vec<u64> {
        self.reduce_each(counts, |count, more| *count += more)
    }

    pub fn max(self, value: f64) -> f64 {
        self.reduce(value, f64::max)
    }

    pub fn min(self, value: f64) -> f64 {
        -self.max(-value)
    }

    /// The value of the lowest rank that has one.
    pub fn first<T: Serialize + DeserializeOwned>(self, value: Option<T>) -> Option<T> {
        self.reduce(value, Option::or)
    }

    /// What the root says. No other rank is asked.
    pub fn ask_root<T: Serialize + DeserializeOwned>(self, answer: impl FnOnce() -> T) -> T {
        if self.is_alone() { answer() } else { decode(&self.broadcast(|| encode(&answer()))) }
    }

    pub fn broadcast(self, bytes: impl FnOnce() -> Vec<u8>) -> Vec<u8> {
        if self.is_alone() {
            return bytes();
        }
        self.reduce_bytes(if self.is_root() { bytes() } else { Vec::new() }, &|low, high| [low, high].concat())
    }

    /// Every rank's value, in rank order.
    pub fn all_gather<T: Serialize + DeserializeOwned>(self, value: T) -> Vec<T> {
        self.reduce(vec![value], |mut values, more| {
            values.extend(more);
            values
        })
    }

    /// Gives the root the values of the other ranks, in rank order, and them nothing. `T` is the owned form of `value`.
    pub fn tell_root<T: DeserializeOwned>(self, value: &impl Serialize) -> Vec<T> {
        self.bytes_to_root(|| encode(value)).map(|bytes| decode(&bytes)).collect()
    }

    pub(super) fn bytes_to_root(self, bytes: impl FnOnce() -> Vec<u8>) -> impl Iterator<Item = Vec<u8>> {
        if !self.is_root() {
            self.send(0, bytes());
            self.flush();
        }
        (1..self.size()).filter(move |_| self.is_root()).map(move |rank| self.receive(rank))
    }
}
