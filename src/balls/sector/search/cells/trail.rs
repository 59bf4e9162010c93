//! For each cell, the balls that have left it since GVT.

use crate::balls::sector::Slot;
use std::collections::VecDeque;

struct Footprint {
    slot: Slot,
    /// The footprint before it in the same cell.
    earlier: u32,
    /// When the ball left, and a clock that is no earlier and never falls.
    time: f64,
    clock: f64,
}

#[derive(Default)]
pub struct Trail {
    footprints: VecDeque<Footprint>,
    /// The number of the first of them. Numbers wrap.
    first: u32,
    /// By place, the newest footprint's number.
    newest: Vec<u32>,
}

impl Trail {
    pub fn new(places: usize) -> Trail {
        Trail { footprints: VecDeque::new(), first: 1, newest: vec![0; places] }
    }

    pub fn bytes(&self) -> usize {
        self.footprints.len() * size_of::<Footprint>()
    }

    #[inline(always)]
    pub fn push(&mut self, place: usize, slot: Slot, time: f64, clock: f64) {
        // A ball that is undone again and again must not leave a footprint each time.
        let known = self.walk(place, time).find(|&index| self.footprints[index].slot == slot);
        if let Some(index) = known {
            self.footprints[index].time = self.footprints[index].time.max(time);
            return;
        }
        let earlier = std::mem::replace(&mut self.newest[place], self.first.wrapping_add(self.footprints.len() as u32));
        self.footprints.push_back(Footprint { slot, earlier, time, clock });
    }

    /// The balls that left a cell at `time` or later.
    #[inline(always)]
    pub fn since(&self, place: usize, time: f64) -> impl Iterator<Item = Slot> {
        self.walk(place, time).map(|index| &self.footprints[index]).filter(move |it| it.time >= time).map(|it| it.slot)
    }

    /// A cell's footprints whose clocks are at `time` or later, newest first.
    #[inline(always)]
    fn walk(&self, place: usize, time: f64) -> impl Iterator<Item = usize> + use<'_> {
        // Links are never mended, so one is good only if it leads back, and no further than the first.
        let (mut number, mut end) = (self.newest[place], self.footprints.len());
        std::iter::from_fn(move || {
            let index = number.wrapping_sub(self.first) as usize;
            let footprint = self.footprints.get(index).filter(|it| index < end && it.clock >= time)?;
            (number, end) = (footprint.earlier, index);
            Some(index)
        })
    }

    pub fn commit(&mut self, gvt: f64) {
        let spent = self.footprints.partition_point(|footprint| footprint.clock < gvt);
        self.footprints.drain(..spent);
        self.first = self.first.wrapping_add(spent as u32);
    }
}
