//! Sorting one bucket of the calendar in linear time: its events' times are nearly uniform within it.

use super::Due;

#[derive(Default)]
pub struct Sorter {
    /// For each event, its share of the bucket's span in 32 bits, above its index.
    shares: Vec<u64>,
    bins: Vec<u32>,
    order: Vec<u64>,
}

impl Sorter {
    /// Appends the events to `run` in key order. `share` says how far through the bucket a time is, from 0 to 1.
    #[inline(always)]
    pub fn sort_into(&mut self, events: &[Due], share: impl Fn(f64) -> f64, run: &mut Vec<Due>) {
        let (count, start) = (events.len(), run.len());
        let bin = |share: u64| (((share >> 32) * (2 * count) as u64) >> 32) as usize;
        self.bins.clear();
        self.bins.resize(2 * count, 0);
        if self.shares.len() < count {
            self.shares.resize(count, 0);
            self.order.resize(count, 0);
        }
        let (shares, bins, order) = (&mut self.shares[..count], &mut self.bins[..], &mut self.order[..count]);
        for (index, (event, packed)) in events.iter().zip(shares.iter_mut()).enumerate() {
            *packed = (share(event.key.time()) + 1.0).to_bits() >> 20 << 32 | index as u64;
            bins[bin(*packed)] += 1;
        }
        let (mut total, mut fullest) = (0, 0);
        for count in bins.iter_mut() {
            fullest |= *count;
            total += std::mem::replace(count, total);
        }
        for &share in shares.iter() {
            let place = &mut bins[bin(share)];
            order[*place as usize] = share;
            *place += 1;
        }
        if fullest < 16 {
            insertion_sort(order);
        }
        run.extend(order.iter().map(|&share| events[share as u32 as usize]));
        // Ties, and times too close for 32 bits.
        if !run[start..].is_sorted_by_key(|event| event.key) {
            run[start..].sort_unstable_by_key(|event| event.key);
        }
    }
}

/// For numbers that are nearly in order. Swapping neighbours, the usual case, takes no branch.
#[inline(always)]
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
