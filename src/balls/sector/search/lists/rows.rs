//! Where the lists are kept: a row of fixed length for each ball, and the heap for the few that are longer.

use super::anchors::MARKS;
use super::lattice::Fixed;
use crate::balls::sector::Slot;
use crate::balls::sector::isa::Words;
use crate::balls::sector::memory::{large_vec, prefetch};

/// A ball in a list: the distance to its hot record in units of 8 bytes. The first record is nobody's, and pads lists.
#[inline(always)]
pub fn entry_of(slot: Slot) -> u32 {
    (slot + 1) * 4
}

#[inline(always)]
pub fn slot_of(entry: u32) -> Slot {
    (entry / 4).wrapping_sub(1)
}

/// The most slots that entries can name.
pub const MOST_SLOTS: usize = (1 << 30) - 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It has no anchor.
    Absent,
    Owned,
    Ghost,
}

/// A ball's anchor, and the length of its list.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Home {
    pub anchor: Fixed,
    count: u16,
    /// Its radius and the skin, in points of the lattice.
    pub reach: u8,
    pub role: Role,
}

/// The count of a list that is on the heap. Its row begins with its number there.
const SPILT: u16 = u16::MAX;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line(Words);

#[derive(Default)]
struct Spill {
    lines: Vec<Words>,
    count: usize,
}

/// Every list is padded with zeros to a whole number of lines.
pub struct Rows {
    /// A row is added with each.
    pub homes: Vec<Home>,
    lines: Vec<Line>,
    lines_a_row: usize,
    spills: Vec<Spill>,
    spare_spills: Vec<u32>,
}

impl Rows {
    pub fn new(slots: usize, lines_a_row: usize) -> Rows {
        assert!((1..1024).contains(&lines_a_row));
        let (homes, lines) = (large_vec(slots), large_vec(slots * lines_a_row));
        Rows { homes, lines, lines_a_row, spills: Vec::new(), spare_spills: Vec::new() }
    }

    pub fn add_slot(&mut self) {
        self.homes.push(Home { anchor: [0; 3], count: 0, reach: 0, role: Role::Absent });
        self.lines.resize(self.lines.len() + self.lines_a_row, Line([0; 16]));
    }

    #[inline(always)]
    pub fn prefetch(&self, slot: Slot) {
        let row = self.lines.as_ptr().wrapping_add(slot as usize * self.lines_a_row);
        prefetch(self.homes.as_ptr().wrapping_add(slot as usize));
        prefetch(row);
        prefetch(row.wrapping_add(self.lines_a_row / 2));
    }

    /// The list, padded to a multiple of `width`, which divides 16.
    #[inline(always)]
    pub fn list(&self, slot: Slot, width: usize) -> &[u32] {
        let count = self.homes[slot as usize].count;
        // SAFETY: a slot that has a home has a row, and a line is sixteen words and nothing else.
        let row = unsafe { self.lines.as_ptr().add(slot as usize * self.lines_a_row) }.cast::<u32>();
        if count == SPILT {
            std::hint::cold_path();
            let spill = &self.spills[self.lines[slot as usize * self.lines_a_row].0[0] as usize];
            return &spill.lines.as_flattened()[..spill.count.next_multiple_of(width)];
        }
        assert!(16 % width == 0);
        // SAFETY: as above, and any other count fits in the row, with its padding.
        unsafe { std::slice::from_raw_parts(row, (usize::from(count) + width - 1) & !(width - 1)) }
    }

    #[inline(always)]
    pub fn len(&self, slot: Slot) -> usize {
        self.list(slot, 1).len()
    }

    /// Adds an entry to a list that had no room for it.
    #[cold]
    pub fn lengthen(&mut self, slot: Slot, entry: u32) {
        let longer = [self.list(slot, 1), &[entry], &[0; 16]].concat();
        self.replace(slot, &longer, longer.len() - 16);
    }

    /// Adds an entry, unless the list has it. False if there is no room.
    #[inline(always)]
    pub fn add(&mut self, slot: Slot, entry: u32) -> bool {
        let (count, row) = (
            &mut self.homes[slot as usize].count,
            &mut self.lines[slot as usize * self.lines_a_row..][..self.lines_a_row],
        );
        if *count == SPILT {
            return self.spills[row[0].0[0] as usize].add(entry);
        }
        let holds = |line: &Line| line.0.iter().fold(false, |holds, &word| holds | (word == entry));
        let is_new = !row.iter().fold(false, |held, line| held | holds(line));
        let Some(line) = row.get_mut(usize::from(*count) / 16) else { return !is_new };
        line.0[usize::from(*count) % 16] = if is_new { entry } else { 0 };
        *count += u16::from(is_new);
        true
    }

    /// Replaces a list by the first `count` of `entries`, less their marks. They must go on to a whole number of lines.
    #[inline(always)]
    pub fn replace(&mut self, slot: Slot, entries: &[u32], count: usize) {
        /// A list with less room than this would be built again too soon.
        const SPARE: usize = 2;
        let (home, row) =
            (&mut self.homes[slot as usize], &mut self.lines[slot as usize * self.lines_a_row..][..self.lines_a_row]);
        if home.count == SPILT {
            self.spills[row[0].0[0] as usize] = Spill::default();
            self.spare_spills.push(row[0].0[0]);
        }
        if count + SPARE > 16 * row.len() {
            return self.spill(slot, &entries[..count]);
        }
        home.count = count as u16;
        let given = entries.as_chunks::<16>().0;
        for (index, line) in row.iter_mut().enumerate() {
            let (words, left) = (given.get(index).unwrap_or(&[0; 16]), count as i32 - 16 * index as i32);
            line.0 = std::array::from_fn(|lane| if (lane as i32) < left { words[lane] & !MARKS } else { 0 });
        }
    }

    #[cold]
    fn spill(&mut self, slot: Slot, entries: &[u32]) {
        let mut lines = vec![[0; 16]; entries.len() / 12 + 2];
        lines.as_flattened_mut().iter_mut().zip(entries).for_each(|(word, entry)| *word = entry & !MARKS);
        let index = self.spare_spills.pop().unwrap_or_else(|| {
            self.spills.push(Spill::default());
            self.spills.len() as u32 - 1
        });
        self.spills[index as usize] = Spill { lines, count: entries.len() };
        (self.homes[slot as usize].count, self.lines[slot as usize * self.lines_a_row].0[0]) = (SPILT, index);
    }
}

impl Spill {
    #[cold]
    fn add(&mut self, entry: u32) -> bool {
        let words = self.lines.as_flattened_mut();
        if words[..self.count].contains(&entry) {
            return true;
        }
        let Some(word) = words.get_mut(self.count) else { return false };
        (*word, self.count) = (entry, self.count + 1);
        true
    }
}
