//! The bonds of a data file, and the ids by which its later sections name atoms.

use std::io::{self, Write};

use crate::formats::bonds::check_counts;
use crate::formats::fault::{Fault, Parsed, quote};
use crate::formats::text::{Lines, integer, words, write_rows};
use crate::formats::{Bonds, Frame, check};

/// Each atom's id and row, in order of id.
pub(super) struct RowsById {
    rows: Vec<(u32, u32)>,
    next: usize,
}

impl RowsById {
    pub fn of(frame: &Frame) -> Parsed<RowsById> {
        check::frame(frame)?;
        let mut rows: Vec<(u32, u32)> = (0..frame.count()).map(|ball| (frame.id(ball), ball as u32)).collect();
        rows.sort_unstable();
        Ok(RowsById { rows, next: 0 })
    }

    pub fn find(&mut self, id: &str) -> Parsed<u32> {
        let id: u32 = integer(id)?;
        // Ids nearly always come in order, which spares the search.
        let in_order = self.rows.get(self.next).is_some_and(|row| row.0 == id).then_some(self.next);
        let place = in_order.or_else(|| self.rows.binary_search_by_key(&id, |row| row.0).ok());
        let place = place.ok_or_else(|| Fault::new(format!("no atom has the id {id}")))?;
        self.next = place + 1;
        Ok(self.rows[place].1)
    }
}

#[derive(Default)]
pub(super) struct Topology {
    /// As the header declares them.
    pub count: u64,
    pub type_count: usize,
    labels: Vec<String>,
    pairs: Option<Vec<Vec<[u32; 2]>>>,
}

impl Topology {
    /// From its number or its label.
    fn place_of_type(&self, text: &str) -> Parsed<usize> {
        let numbered = text.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        let place = numbered.or_else(|| self.labels.iter().position(|label| label == text));
        place.filter(|&place| place < self.type_count).ok_or_else(|| {
            Fault::new(format!(
                "{} is none of the {} bond types that the header declares",
                quote(text),
                self.type_count
            ))
        })
    }

    pub fn read_labels(&mut self, lines: &mut Lines) -> Parsed<()> {
        check_counts(self.count, self.type_count)?;
        self.labels.resize(self.type_count, String::new());
        (0..self.type_count).try_for_each(|_| {
            let line = lines.require("the end of the bond types")?;
            let [kind, label] = words(line.text)[..] else { return Err(line.expected("a bond type and its label")) };
            let place = self.place_of_type(kind).map_err(|fault| fault.at(line.number))?;
            self.labels[place] = label.into();
            Ok(())
        })
    }

    pub fn read_bonds(&mut self, lines: &mut Lines, atoms: Option<&Frame>) -> Parsed<()> {
        check_counts(self.count, self.type_count)?;
        let mut rows = RowsById::of(atoms.ok_or_else(|| Fault::new("the Bonds section must come after Atoms"))?)?;
        let mut pairs = vec![Vec::new(); self.type_count];
        for _ in 0..self.count {
            let line = lines.require("the last bond that the header declares")?;
            let [_, kind, a, b] = words(line.text)[..] else {
                return Err(line.expected("a bond: its id, its type and two atoms (is the count of bonds too large?)"));
            };
            let mut read = || match (self.place_of_type(kind)?, [rows.find(a)?, rows.find(b)?]) {
                (_, [first, second]) if first == second => Err(Fault::new(format!("atom {a} is bonded to itself"))),
                bond => Ok(bond),
            };
            let (place, pair) = read().map_err(|fault| fault.at(line.number))?;
            pairs[place].push(pair);
        }
        match self.pairs.replace(pairs) {
            Some(_) => Err(Fault::new("there are two Bonds sections; join them")),
            None => Ok(()),
        }
    }

    pub fn finish(&mut self) -> Parsed<Vec<Bonds>> {
        let Some(pairs) = self.pairs.take().or((self.count == 0).then(Vec::new)) else {
            return Err(Fault::new(format!("the header declares {} bonds, but there is no Bonds section", self.count)));
        };
        let of_type = |(place, pairs): (usize, _)| {
            let label = self.labels.get(place).filter(|label| !label.is_empty());
            Ok(Bonds { pairs, ..label.map_or(Ok(Bonds::default()), |label| Bonds::named(label))? })
        };
        pairs.into_iter().enumerate().map(of_type).collect()
    }
}

/// The section of labels, if any type has a name or a length.
pub(super) fn write_labels(out: &mut dyn Write, frame: &Frame, is_label: fn(&str) -> bool) -> io::Result<()> {
    let labels: Vec<_> = frame.bonds.iter().map(|bonds| bonds.label(is_label)).collect();
    if labels.iter().all(Option::is_none) {
        return Ok(());
    }
    writeln!(out, "\nBond Type Labels\n")?;
    (1..)
        .zip(labels)
        .try_for_each(|(number, label)| writeln!(out, "{number} {}", label.unwrap_or(format!("bond{number}"))))
}

pub(super) fn write_bonds(out: &mut dyn Write, frame: &Frame, id_offset: u64) -> io::Result<()> {
    writeln!(out, "\nBonds\n")?;
    let mut before = 0;
    for (kind, Bonds { pairs, .. }) in (1..).zip(&frame.bonds) {
        write_rows(out, pairs.len(), b' ', |bond, row| {
            let ids = pairs[bond].map(|ball| u64::from(frame.id(ball as usize)) + id_offset);
            row.integers(&[before + bond + 1, kind]).integers(&ids);
        })?;
        before += pairs.len();
    }
    Ok(())
}
