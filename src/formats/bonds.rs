//! The bonds of a frame. Formats know only types of bond, so a length is spelled in its type's name, which other programs
//! carry along.

use super::fault::{Fault, Parsed, quote};
use super::text::joined;
use super::{Frame, species};

const MAX_BONDS: u64 = 1_000_000_000;
pub(super) const MAX_BOND_TYPES: usize = 5000;
const LENGTH: &str = "length_";

/// Bonds of one type.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Bonds {
    /// The two balls of each bond, as rows of the frame and not as ids.
    pub pairs: Vec<[u32; 2]>,
    /// The shortest and the longest distance, as multiples of the sum of the two radii.
    pub length: Option<[f64; 2]>,
    /// The type's name in a file. A type with a length is written under a name that states it.
    pub name: Option<String>,
}

impl Bonds {
    /// A type that a file declares, with no bonds yet.
    pub(super) fn named(name: &str) -> Parsed<Bonds> {
        species::check_name(name).map_err(|fault| fault.within("a type of bond"))?;
        let texts = name.strip_prefix(LENGTH).and_then(|rest| rest.split_once('_'));
        let length = texts.and_then(|(shortest, longest)| Some([shortest.parse().ok()?, longest.parse().ok()?]));
        Ok(Bonds { pairs: Vec::new(), length, name: length.is_none().then(|| name.into()) })
    }

    /// The name to write, if there is one that the format can spell.
    pub(super) fn label(&self, is_valid: fn(&str) -> bool) -> Option<String> {
        let stated = self.length.map(|length| format!("{LENGTH}{}", joined(&length).replace(' ', "_")));
        stated.or(self.name.clone().filter(|name| is_valid(name)))
    }
}

/// Refuses counts beyond the limits. Readers still allocate only for the bonds that they find.
pub(super) fn check_counts(bonds: u64, types: usize) -> Parsed<()> {
    if bonds > MAX_BONDS || types > MAX_BOND_TYPES {
        return Err(Fault::new(format!(
            "there are {bonds} bonds of {types} types, and the limits are {MAX_BONDS} and {MAX_BOND_TYPES}; is the count right?"
        )));
    }
    Ok(())
}

impl Frame {
    pub(super) fn bond_count(&self) -> usize {
        self.bonds.iter().map(|bonds| bonds.pairs.len()).sum()
    }

    /// Each bond, with the place of its type.
    pub(super) fn each_bond(&self) -> impl Iterator<Item = (usize, [u32; 2])> {
        self.bonds.iter().enumerate().flat_map(|(kind, bonds)| bonds.pairs.iter().map(move |&pair| (kind, pair)))
    }

    pub(super) fn check_bonds(&self) -> Parsed<()> {
        check_counts(self.bond_count() as u64, self.bonds.len())?;
        let is_range = |[shortest, longest]: [f64; 2]| 0.0 <= shortest && shortest < longest && longest.is_finite();
        if let Some(bonds) = self.bonds.iter().find(|bonds| !bonds.length.is_none_or(is_range)) {
            let name = quote(&bonds.label(|_| true).unwrap_or_default());
            return Err(Fault::new(format!("the bonds {name} need a shortest length of 0 or more, and a longer one")));
        }
        match self.each_bond().find(|(_, [a, b])| a == b || *a.max(b) as usize >= self.count()) {
            Some((_, [a, b])) => Err(Fault::new(format!(
                "a bond joins rows {a} and {b}; it must join two different balls of the {}, counted from 0",
                self.count()
            ))),
            None => Ok(()),
        }
    }

    /// For each ball the number of its molecule, counted from 0 in the order of their first balls.
    pub(super) fn molecules(&self) -> Vec<u32> {
        // Each ball points to an earlier one of its molecule, or to itself.
        let mut earlier: Vec<u32> = (0..self.count() as u32).collect();
        for (_, pair) in self.each_bond() {
            let [a, b] = pair.map(|mut row| {
                while earlier[row as usize] != row {
                    earlier[row as usize] = earlier[earlier[row as usize] as usize];
                    row = earlier[row as usize];
                }
                row
            });
            earlier[a.max(b) as usize] = a.min(b);
        }
        let mut count = 0;
        for row in 0..earlier.len() {
            let first = earlier[row] as usize;
            earlier[row] = if first == row { count } else { earlier[first] };
            count += u32::from(first == row);
        }
        earlier
    }
}
