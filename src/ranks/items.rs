//! Collective moves of many small things, such as balls.

use super::{Wire, World, pack, unpack};

/// The things that a rank gives away at a time, which bounds what is held twice.
const ROUND: usize = 1 << 14;

impl World {
    /// Every rank's items, in rank order, on all.
    pub fn pool<T: Wire>(self, items: Vec<T>) -> Vec<T> {
        if self.is_alone() {
            return items;
        }
        unpack(&self.reduce_bytes(pack(&items), &|low, high| [low, high].concat())).collect()
    }

    /// Every rank's items, in rank order, on the root alone.
    pub fn pool_at_root<T: Wire>(self, mut items: Vec<T>) -> Vec<T> {
        let others = self.bytes_to_root(|| pack(&std::mem::take(&mut items))).collect::<Vec<_>>();
        items.extend(others.iter().flat_map(|bytes| unpack::<T>(bytes)));
        items
    }

    /// Moves each item to the rank that `holder` names, given its index. They arrive in no order.
    pub fn deal<T: Wire>(self, mut items: Vec<T>, holder: impl Fn(usize, &T) -> usize) -> Vec<T> {
        if self.is_alone() {
            return items;
        }
        let mut kept = Vec::new();
        for _ in 0..self.max(items.len().div_ceil(ROUND) as f64) as usize {
            let (first, mut parcels) = (items.len().saturating_sub(ROUND), vec![Vec::new(); self.size()]);
            for (index, item) in (first..).zip(items.drain(first..)) {
                match holder(index, &item) {
                    rank if rank == self.rank() => kept.push(item),
                    rank => item.put(&mut parcels[rank]),
                }
            }
            items.shrink_to_fit();
            self.swap(parcels, &mut kept);
        }
        kept
    }

    /// Sends a copy of each item to the other ranks that `readers` lists, and gives the copies that come here.
    pub fn copy<T: Wire>(self, items: &[T], readers: impl Fn(&T, &mut Vec<usize>)) -> Vec<T> {
        let (mut parcels, mut ranks, mut copies) = (vec![Vec::new(); self.size()], Vec::new(), Vec::new());
        if self.is_alone() {
            return copies;
        }
        for item in items {
            readers(item, &mut ranks);
            ranks.sort_unstable();
            ranks.dedup();
            ranks.drain(..).filter(|&rank| rank != self.rank()).for_each(|rank| item.put(&mut parcels[rank]));
        }
        self.swap(parcels, &mut copies);
        copies
    }

    /// Sends each other rank its parcel, and takes theirs.
    fn swap<T: Wire>(self, mut parcels: Vec<Vec<u8>>, into: &mut Vec<T>) {
        let others = || (1..self.size()).map(|step| (self.rank() + step) % self.size());
        others().for_each(|rank| self.send(rank, std::mem::take(&mut parcels[rank])));
        others().for_each(|rank| into.extend(unpack::<T>(&self.receive(rank))));
        self.flush();
    }
}
