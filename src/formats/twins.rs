//! A table in which several columns may say the same thing. One is read, and the others are held against it.

use std::collections::HashMap;

use super::fault::{Fault, Parsed, quote};
use super::species::Gatherer;
use super::text::{Column, Line, Table, is_infinity, number, words};
use super::{Frame, Species};

#[derive(Clone, Copy)]
pub(super) enum Factor {
    Constant(f64),
    Field(usize),
}

/// Says that the field `product` is `factor` times the field `base`.
#[derive(Clone, Copy)]
pub(super) struct Relation {
    pub product: usize,
    pub factor: Factor,
    pub base: usize,
}

impl Relation {
    fn holds(self, fields: &[&str]) -> Parsed<bool> {
        let (product, base) = (fields[self.product], fields[self.base]);
        // Most twins are spelled alike, and need not be parsed.
        let is_one = match self.factor {
            Factor::Constant(factor) => factor == 1.0,
            Factor::Field(field) => fields[field] == "1.0",
        };
        // A fixed ball's momentum says nothing.
        let is_fixed = matches!(self.factor, Factor::Field(field) if is_infinity(fields[field]));
        if is_fixed || (is_one && product == base) {
            return Ok(true);
        }
        let (factor, factor_text) = match self.factor {
            Factor::Constant(factor) => (factor, None),
            Factor::Field(field) => (number(fields[field])?, Some(fields[field])),
        };
        let (found, unscaled) = (number(product)?, number(base)?);
        let excess = (found - factor * unscaled).abs() - 2.0 * f64::from(f32::EPSILON) * found.abs();
        let of_factor = || factor_text.map_or(0.0, |text| rounding(text, factor)) * unscaled.abs();
        Ok(excess <= 0.0 || excess <= rounding(product, found) + factor.abs() * rounding(base, unscaled) + of_factor())
    }
}

/// The most by which printing can have moved a number. A short one is taken for six digits without their zeros.
fn rounding(text: &str, value: f64) -> f64 {
    let (mantissa, exponent) = text.split_once(['e', 'E', 'd', 'D']).unwrap_or((text, "0"));
    let decimals = mantissa.split_once(['.', ',']).map_or(0, |(_, decimals)| decimals.len());
    if decimals < 3 {
        return 5e-6 * value.abs();
    }
    0.5 * libm::exp10(exponent.parse().unwrap_or(0.0) - decimals as f64)
}

pub(super) struct TwinTable {
    table: Table,
    names: Vec<String>,
    relations: Vec<Relation>,
    /// The columns of species, the preferred one first.
    labels: Vec<(usize, Gatherer)>,
    /// The program whose own columns are read, if it is known. Without one, twins that disagree are refused.
    author: Option<&'static str>,
    notes: Vec<String>,
}

impl TwinTable {
    /// Of columns with one meaning, that which stands earliest in `preferred` is read, or else the first.
    pub fn new(mut columns: Vec<(Column, &str)>, preferred: &[&str]) -> Parsed<TwinTable> {
        let mut order: Vec<usize> = (0..columns.len()).collect();
        order.sort_by_key(|&field| preferred.iter().position(|name| *name == columns[field].1).unwrap_or(usize::MAX));
        let (mut read, mut relations, mut labels) = (Vec::<(Column, usize, f64)>::new(), Vec::new(), Vec::new());
        for field in order {
            let (quantity, scale) = match columns[field].0 {
                Column::Skipped | Column::Unknown => continue,
                Column::Diameter => (Column::Radius, 2.0),
                column => (column, 1.0),
            };
            if quantity == Column::Species {
                labels.push((field, Gatherer::default()));
            } else if let Some(&(_, base, its_scale)) = read.iter().find(|(known, ..)| *known == quantity) {
                relations.push(Relation { product: field, factor: Factor::Constant(scale / its_scale), base });
            } else {
                read.push((quantity, field, scale));
                continue;
            }
            columns[field].0 = Column::Skipped;
        }
        let names = columns.iter().map(|(_, name)| name.to_string()).collect();
        Ok(TwinTable { table: Table::new(columns)?, names, relations, labels, author: None, notes: Vec::new() })
    }

    pub fn open_ended(self) -> TwinTable {
        TwinTable { table: self.table.open_ended(), ..self }
    }

    pub fn written_by(self, author: Option<&'static str>) -> TwinTable {
        TwinTable { author, ..self }
    }

    pub fn require(&mut self, relations: impl IntoIterator<Item = Relation>) {
        self.relations.extend(relations);
    }

    pub fn push_line(&mut self, line: Line) -> Parsed<()> {
        self.push(&words(line.text), line.number)
    }

    pub fn push(&mut self, fields: &[&str], line: u32) -> Parsed<()> {
        self.table.push(fields, line)?;
        self.labels.iter_mut().try_for_each(|(field, names)| names.push(fields[*field]))?;
        for index in (0..self.relations.len()).rev() {
            if !self.relations[index].holds(fields)? {
                let broken = self.relations.remove(index);
                self.disagree(broken, fields)?;
            }
        }
        Ok(())
    }

    fn disagree(&mut self, Relation { product, factor, base }: Relation, fields: &[&str]) -> Parsed<()> {
        let columns = format!("the columns {} and {} disagree", quote(&self.names[base]), quote(&self.names[product]));
        let Some(author) = self.author else {
            let mass = match factor {
                Factor::Field(field) => format!(" at a mass of {}", quote(fields[field])),
                Factor::Constant(_) => String::new(),
            };
            let [base, product] = [base, product].map(|field| quote(fields[field]));
            return Err(Fault::new(format!("{columns}: {base} against {product}{mass}; remove the one that is stale")));
        };
        let note = format!("{columns}; {author} wrote the file, so it is read as {author} reads it");
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
        Ok(())
    }

    /// The frame without species, and each column of species under its name, for [`Frame::take_species`].
    pub fn finish(mut self) -> Parsed<(Frame, Vec<(String, Species)>)> {
        let mut frame = self.table.finish()?;
        frame.notes.append(&mut self.notes);
        let named = |(field, names): (usize, Gatherer)| Some((self.names[field].clone(), names.finish()?));
        Ok((frame, self.labels.into_iter().filter_map(named).collect()))
    }
}

/// Whether balls of one species in `fine` are always of one species in `coarse`.
fn determines(fine: &Species, coarse: &Species) -> bool {
    let mut met = vec![None; fine.names.len()];
    fine.index.iter().zip(&coarse.index).all(|(&own, &other)| *met[own as usize].get_or_insert(other) == other)
}

/// A species for each pair of names that occurs.
fn crossed(first: &Species, second: &Species) -> Parsed<Species> {
    let (mut known, mut both) = (HashMap::new(), Gatherer::default());
    for (&a, &b) in first.index.iter().zip(&second.index) {
        let name = || format!("{}-{}", first.names[a as usize], second.names[b as usize]);
        both.push(known.entry((a, b)).or_insert_with(name))?;
    }
    Ok(both.finish().unwrap_or_default())
}

impl Frame {
    /// Takes the first column's species, unless that would merge balls which another column tells apart.
    pub(super) fn take_species(&mut self, columns: Vec<(String, Species)>) -> Parsed<()> {
        let mut columns = columns.into_iter();
        let Some((mut name, mut species)) = columns.next() else { return Ok(()) };
        for (other_name, other) in columns {
            if determines(&species, &other) {
                continue;
            }
            let merges = format!("{} tells apart balls that {} does not", quote(&other_name), quote(&name));
            if determines(&other, &species) {
                self.notes.push(format!("{merges}, so it gives the species"));
                (name, species) = (other_name, other);
            } else {
                self.notes.push(format!("{merges}, so the species are named by both"));
                species = crossed(&species, &other)?;
            }
        }
        self.species = Some(species);
        Ok(())
    }
}
