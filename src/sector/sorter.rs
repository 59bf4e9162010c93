//! Sorting one bucket of the calendar in linear time: its events' times are nearly uniform within it.

use super::Slot;
use super::calendar::Next;
use crate::physics::Key;

type Event = (Slot, Next);

#[derive(Default)]
pub struct Sorter {
    /// Room for the events, and for each its share of the bucket's span in 32 bits, above its index.
    events: Vec<Event>,
    shares: Vec<u64>,
    count: usize,
    bins: Vec<u32>,
    order: Vec<u64>,
}

impl Sorter {
    /// Takes an event that lies `share` of the way through the bucket, if it is `wanted`. That is no branch.
    #[inline(always)]
    pub fn offer(&mut self, wanted: bool, share: f64, event: Event) {
        if self.count == self.events.len() {
            self.events.push((0, Next::recheck(Key::NEVER)));
            self.shares.push(0);
        }
        self.events[self.count] = event;
        self.shares[self.count] = (share + 1.0).to_bits() >> 20 << 32 | self.count as u64;
        self.count += usize::from(wanted);
    }

    /// Appends the events in key order.
    pub fn drain_into(&mut self, run: &mut Vec<Event>) {
        let (shares, start) = (&self.shares[..std::mem::take(&mut self.count)], run.len());
        let bins = 2 * shares.len() as u64;
        let bin = |share: u64| (((share >> 32) * bins) >> 32) as usize;
        self.bins.clear();
        self.bins.resize(bins as usize, 0);
        shares.iter().for_each(|&share| self.bins[bin(share)] += 1);
        let (mut total, mut fullest) = (0, 0);
        for count in &mut self.bins {
            fullest = fullest.max(*count);
            total += std::mem::replace(count, total);
        }
        self.order.resize(shares.len(), 0);
        for &share in shares {
            let place = &mut self.bins[bin(share)];
            self.order[*place as usize] = share;
            *place += 1;
        }
        if fullest <= 16 {
            insertion_sort(&mut self.order);
        }
        run.extend(self.order.iter().map(|&share| self.events[share as u32 as usize]));
        // Ties, and times too close for 32 bits.
        if !run[start..].is_sorted_by_key(|event| event.1.key) {
            run[start..].sort_unstable_by_key(|event| event.1.key);
        }
    }
}

/// For numbers that are nearly in order. Swapping neighbours, the usual case, takes no branch.
fn insertion_sort(numbers: &mut [u64]) {
    for end in 1..numbers.len() {
        let (mut index, least) = (end - 1, numbers[end].min(numbers[end - 1]));
        numbers[end] = numbers[end].max(numbers[end - 1]);
        while index > 0 && numbers[index - 1] > least {
            numbers[index] = numbers[index - 1];
            index -= 1;
        }
        numbers[index] = least;
    }
}
