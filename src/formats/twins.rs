//! A table in which several columns may say the same thing. One is read, and the others are held against it.

use std::collections::HashMap;

use super::fault::{Fault, Parsed, quote};
use super::geometry::volume;
use super::species::Gatherer;
use super::text::{Column, Table, is_infinity, number};
use super::{Frame, Species};

/// How one field follows from another, its base.
#[derive(Clone, Copy)]
pub(super) enum Law {
    Scaled(f64),
    /// A momentum, from a velocity and this field of masses.
    Momentum(usize),
    /// A mass, from this field of densities and a size of so many radii.
    Mass(usize, f64),
    /// A coordinate of another kind, which lies any number of periods away unless a field counts them. `slack` is what
    /// the rounding of the box explains.
    Coordinate {
        scale: f64,
        offset: f64,
        period: f64,
        turns: Option<usize>,
        slack: f64,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Relation {
    pub product: usize,
    pub law: Law,
    pub base: usize,
}

impl Relation {
    fn third(self) -> Option<usize> {
        match self.law {
            Law::Scaled(_) => None,
            Law::Momentum(field) | Law::Mass(field, _) => Some(field),
            Law::Coordinate { turns, .. } => turns,
        }
    }

    fn holds(self, fields: &[&str]) -> Parsed<bool> {
        let texts = [fields[self.product], fields[self.base], self.third().map_or("1.0", |field| fields[field])];
        // Most twins are spelled alike, and need not be parsed.
        let is_alike = texts[0] == texts[1] && texts[2] == "1.0";
        // Neither the momentum nor the density of a fixed ball says anything.
        let is_fixed = match self.law {
            Law::Momentum(_) => is_infinity(texts[2]),
            Law::Scaled(_) => is_infinity(texts[0]) && is_infinity(texts[1]),
            Law::Mass(..) => is_infinity(texts[0]),
            Law::Coordinate { .. } => false,
        };
        if is_fixed || is_alike && matches!(self.law, Law::Scaled(1.0) | Law::Momentum(_)) {
            return Ok(true);
        }
        let values @ [found, base, third] = [number(texts[0])?, number(texts[1])?, number(texts[2])?];
        let obeys = |slack: f64, law: &dyn Fn(f64, f64) -> f64| {
            let excess = (found - law(base, third)).abs() - 2.0 * f64::from(f32::EPSILON) * found.abs() - slack;
            let moved = |at: usize| values[at].abs() + rounding(texts[at], values[at]);
            excess <= 0.0
                || excess <= rounding(texts[0], found) + law(moved(1), moved(2)) - law(base.abs(), third.abs())
        };
        Ok(match self.law {
            Law::Scaled(factor) => obeys(0.0, &|base, _| factor * base),
            Law::Momentum(_) => obeys(0.0, &|velocity, mass| mass * velocity),
            // Nothing in a row says whether it is a sphere or a disk.
            Law::Mass(_, radii) => {
                [2, 3].iter().any(|&dim| obeys(0.0, &|size, density| density * volume(size / radii, dim)))
            }
            Law::Coordinate { scale, offset, period, turns, slack } => {
                let nearest = if period > 0.0 { ((found - offset - scale * base) / period).round() } else { 0.0 };
                let turns = turns.map_or(nearest, |_| third);
                obeys(slack * (1.0 + turns.abs()), &|base, _| offset + scale * base + turns * period)
            }
        })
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
    /// The columns that are read.
    pub read: Table,
    /// Densities are read in place of masses.
    weighs: bool,
    names: Vec<String>,
    pub relations: Vec<Relation>,
    /// The columns of species, the preferred one first.
    labels: Vec<(usize, Gatherer)>,
    /// The program whose own columns are read, if it is known. Without one, twins that disagree are refused.
    pub author: Option<&'static str>,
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
                relations.push(Relation { product: field, law: Law::Scaled(scale / its_scale), base });
            } else {
                read.push((quantity, field, scale));
                continue;
            }
            columns[field].0 = Column::Skipped;
        }
        let find = |wanted| read.iter().find(|(known, ..)| *known == wanted);
        if (0..2).any(|axis| find(Column::Position(axis)).is_none()) {
            return Err(Fault::new("no columns hold the positions x and y"));
        }
        let (density, mass) = (columns.iter().position(|&it| it == (Column::Unknown, "density")), find(Column::Mass));
        let density = density.zip(find(Column::Radius));
        if let Some((field, &(_, base, radii))) = density {
            columns[field].0 = if mass.is_some() { Column::Skipped } else { Column::Mass };
            relations.extend(mass.map(|&(_, product, _)| Relation { product, law: Law::Mass(field, radii), base }));
        }
        let (names, weighs) =
            (columns.iter().map(|(_, name)| name.to_string()).collect(), density.is_some() && mass.is_none());
        Ok(TwinTable { read: Table::new(columns)?, weighs, names, relations, labels, author: None, notes: Vec::new() })
    }

    pub fn push(&mut self, fields: &[&str], line: u32) -> Parsed<()> {
        self.read.push(fields, line)?;
        self.labels.iter_mut().try_for_each(|(field, names)| names.push(fields[*field]))?;
        for index in (0..self.relations.len()).rev() {
            if !self.relations[index].holds(fields)? {
                let broken = self.relations.remove(index);
                self.disagree(broken, fields)?;
            }
        }
        Ok(())
    }

    fn disagree(&mut self, relation @ Relation { product, base, .. }: Relation, fields: &[&str]) -> Parsed<()> {
        let columns = format!("the columns {} and {} disagree", quote(&self.names[base]), quote(&self.names[product]));
        let Some(author) = self.author else {
            let third = |at: usize| format!(" where {} is {}", quote(&self.names[at]), quote(fields[at]));
            let third = relation.third().map_or(String::new(), third);
            let values = format!("{} against {}{third}", quote(fields[base]), quote(fields[product]));
            return Err(Fault::new(format!("{columns}: {values}; remove the one that is stale")));
        };
        let note = format!("{columns}; {author} wrote the file, so it is read as {author} reads it");
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
        Ok(())
    }

    /// The frame without species, and each column of species under its name, for [`Frame::take_species`].
    pub fn finish(mut self) -> Parsed<(Frame, Vec<(String, Species)>)> {
        let mut frame = self.read.finish()?;
        frame.notes.append(&mut self.notes);
        if self.weighs {
            frame.weigh_by_density();
            frame.notes.push("each mass is the column `density` times the volume of a sphere".into());
        }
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
