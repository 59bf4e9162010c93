//! Incremental sweep-and-prune: the ends of all boxes, kept sorted along each axis.
//!
//! Two boxes begin or cease to overlap only when an end of one passes an end of the other. A box that moves a short way
//! passes few ends, so insertion sort mends the lists and the overlapping pairs together.

use super::Bounds;

#[derive(Clone, Copy)]
struct End {
    at: f64,
    slot: u32,
    is_high: bool,
}

impl End {
    /// At one place high ends come first, since boxes that merely touch do not overlap.
    #[inline]
    fn precedes(&self, other: &End) -> bool {
        self.at < other.at || (self.at == other.at && self.is_high && !other.is_high)
    }
}

pub struct Sweep {
    boxes: Vec<Bounds>,
    ends: [Vec<End>; 3],
    /// For each axis and slot, where the low and the high end stand.
    places: [Vec<[u32; 2]>; 3],
    partners: Vec<Vec<u32>>,
}

impl Sweep {
    /// The boxes are by slot.
    pub fn new(boxes: Vec<Bounds>) -> Sweep {
        let ends = [0, 1, 2].map(|d| {
            let both = |(slot, bounds): (u32, &Bounds)| {
                [End { at: bounds.low[d], slot, is_high: false }, End { at: bounds.high[d], slot, is_high: true }]
            };
            let mut ends: Vec<End> = (0..).zip(&boxes).flat_map(both).collect();
            ends.sort_unstable_by(|a, b| (a.at + 0.0).total_cmp(&(b.at + 0.0)).then(b.is_high.cmp(&a.is_high)));
            ends
        });
        let places = [0, 1, 2].map(|d| {
            let mut places = vec![[0; 2]; boxes.len()];
            (0..).zip(&ends[d]).for_each(|(place, end)| places[end.slot as usize][usize::from(end.is_high)] = place);
            places
        });
        let mut partners = vec![Vec::new(); boxes.len()];
        for (a, &[low, high]) in places[0].iter().enumerate() {
            for end in ends[0][low as usize + 1..high as usize].iter().filter(|end| !end.is_high) {
                if boxes[a].overlaps(&boxes[end.slot as usize]) {
                    partners[a].push(end.slot);
                    partners[end.slot as usize].push(a as u32);
                }
            }
        }
        Sweep { boxes, ends, places, partners }
    }

    pub fn partners(&self, slot: u32) -> &[u32] {
        &self.partners[slot as usize]
    }

    pub fn shift(&mut self, slot: u32, bounds: Bounds) {
        let old = std::mem::replace(&mut self.boxes[slot as usize], bounds);
        for d in 0..3 {
            // The leading end goes first, so that a box's own ends never cross.
            let rising = bounds.low[d] > old.low[d];
            for is_high in [rising, !rising] {
                self.slide(d, End { at: if is_high { bounds.high[d] } else { bounds.low[d] }, slot, is_high }, &old);
            }
        }
    }

    fn slide(&mut self, d: usize, end: End, old: &Bounds) {
        let mut place = self.places[d][end.slot as usize][usize::from(end.is_high)] as usize;
        while place > 0 && end.precedes(&self.ends[d][place - 1]) {
            self.pass(d, end, old, place - 1, place);
            place -= 1;
        }
        while self.ends[d].get(place + 1).is_some_and(|next| next.precedes(&end)) {
            self.pass(d, end, old, place + 1, place);
            place += 1;
        }
        self.put(d, end, place);
    }

    #[inline]
    fn put(&mut self, d: usize, end: End, place: usize) {
        self.ends[d][place] = end;
        self.places[d][end.slot as usize][usize::from(end.is_high)] = place as u32;
    }

    /// Moves the end at `from` to `to`, out of the way of `end`, whose box was `old`.
    #[inline]
    fn pass(&mut self, d: usize, end: End, old: &Bounds, from: usize, to: usize) {
        let passed = self.ends[d][from];
        self.put(d, passed, to);
        if passed.is_high == end.is_high {
            return;
        }
        let (a, b) = (end.slot, passed.slot);
        let other = &self.boxes[b as usize];
        let overlaps = self.boxes[a as usize].overlaps(other);
        // Another axis may have told of the same change already.
        if overlaps == old.overlaps(other) || overlaps == self.partners[a as usize].contains(&b) {
            return;
        }
        for (one, other) in [(a, b), (b, a)] {
            let partners = &mut self.partners[one as usize];
            if overlaps { partners.push(other) } else { partners.retain(|&partner| partner != other) }
        }
    }
}
