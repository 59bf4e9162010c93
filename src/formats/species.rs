//! Species names, which each format spells by its own rules.

use std::collections::HashMap;

use super::fault::{Fault, Parsed, quote};
use super::xyz::elements;
use super::{Frame, Species};

/// The most bytes in the name of a species.
pub(crate) const MAX_NAME: usize = 256;

pub(super) fn check_name(name: &str) -> Parsed<()> {
    if name.len() > MAX_NAME {
        return Err(Fault::new(format!("the species name {} is longer than {MAX_NAME} bytes", quote(name))));
    }
    Ok(())
}

/// Gathers the name of one ball after another.
#[derive(Default)]
pub(super) struct Gatherer {
    known: HashMap<String, u32>,
    pub species: Species,
}

impl Gatherer {
    pub fn push(&mut self, name: &str) -> Parsed<()> {
        check_name(name)?;
        let Species { index, names } = &self.species;
        let previous = index.last().copied().filter(|&last| names[last as usize] == name);
        let place = previous.unwrap_or_else(|| self.place(name));
        self.species.index.push(place);
        Ok(())
    }

    /// A name's place among those met so far.
    pub fn place(&mut self, name: &str) -> u32 {
        self.known.get(name).copied().unwrap_or_else(|| {
            self.species.names.push(name.into());
            *self.known.entry(name.into()).or_insert(self.species.names.len() as u32 - 1)
        })
    }

    /// The species in order of name (2 before 10), so that the order of the rows does not matter.
    pub fn finish(self) -> Option<Species> {
        let Species { index, names: as_met } = self.species;
        let mut names = as_met.clone();
        names.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        let mut rank = vec![0; names.len()];
        for (sorted, name) in (0..).zip(&names) {
            rank[self.known[name] as usize] = sorted;
        }
        (!index.is_empty()).then(|| Species { index: index.into_iter().map(|i| rank[i as usize]).collect(), names })
    }
}

/// Whether a name is one word in every text format, and no formula in a spreadsheet.
pub(super) fn is_word(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || "_-+.".contains(c))
}

/// What to write for each ball's species.
pub(super) struct Labels<'a> {
    index: Option<&'a [u32]>,
    pub names: Vec<String>,
    /// The format could not spell the frame's own names.
    pub renamed: bool,
}

impl<'a> Labels<'a> {
    /// The frame's names if all are `valid`, else `substitute(0)`, `substitute(1)` and so on.
    pub fn new(frame: &'a Frame, valid: fn(&str) -> bool, substitute: fn(usize) -> String) -> Labels<'a> {
        let Some(Species { index, names }) = &frame.species else {
            return Labels { index: None, names: vec![substitute(0)], renamed: false };
        };
        let renamed = !names.iter().all(|name| valid(name));
        let names = if renamed { (0..names.len()).map(substitute).collect() } else { names.clone() };
        Labels { index: Some(index), names, renamed }
    }

    /// The frame's names if each is a word.
    pub fn words(frame: &'a Frame) -> Labels<'a> {
        Labels::new(frame, is_word, |index| format!("type{}", index + 1))
    }

    /// The frame's names if each is a chemical symbol. ASE refuses any other species.
    pub fn elements(frame: &'a Frame) -> Labels<'a> {
        let is_element = |name: &str| elements::entries().any(|(symbol, _)| symbol == name);
        Labels::new(frame, is_element, |index| elements::entries().nth(index).map_or("X", |it| it.0).to_owned())
    }

    pub fn of(&self, row: usize) -> &str {
        &self.names[self.index.map_or(0, |index| index[row] as usize)]
    }
}

impl Frame {
    /// Forgets species that only fill a column which the format requires.
    pub(super) fn drop_placeholder_species(&mut self, placeholder: &str) {
        self.species.take_if(|species| species.names == [placeholder] && self.of_bodies.is_none());
    }
}
