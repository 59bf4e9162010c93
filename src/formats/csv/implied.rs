//! Columns that say what others say: a diameter, a density, a momentum.
//!
//! Each gives the quantity that the table lacks, or must agree with the one that it has, to the digits of both.

use super::header::{DIAMETER, Header, MASS, Meaning, RADIUS, Title};
use crate::formats::Frame;
use crate::formats::fault::{Fault, Parsed, quote};
use crate::formats::geometry::volume;
use crate::formats::text::{Column, Digits};

const REMEDY: &str = "correct one, or leave it out by naming it `_` in «columns»";

/// A number, and the most by which rounding can have moved it.
type Rounded = (f64, f64);

/// A column that is kept beside the table.
struct Kept {
    at: usize,
    meaning: Meaning,
    title: String,
    factor: f64,
    values: Vec<f64>,
    digits: Digits,
}

impl Kept {
    fn get(&self, row: usize) -> Rounded {
        (self.factor * self.values[row], self.factor * self.digits.rounding())
    }

    /// Requires this column to hold what `expected` makes of `other`, to their digits and to single precision.
    fn require(&self, other: &Kept, frame: &Frame, expected: impl Fn(usize) -> Rounded) -> Parsed<()> {
        let differs = |&row: &usize| {
            let ((found, own), (due, slack)) = (self.get(row), expected(row));
            !due.is_finite() || (found - due).abs() > own + slack + 1e-6 * found.abs().max(due.abs())
        };
        let Some(row) = (0..frame.count()).find(differs) else { return Ok(()) };
        let (first, second, found, due) = (&other.title, &self.title, self.values[row], expected(row).0 / self.factor);
        let message = format!("the columns {first} and {second} disagree: {second} is {found}, not {due}; {REMEDY}");
        Err(Fault::new(message).at(frame.lines[row]))
    }
}

fn times((a, of_a): Rounded, (b, of_b): Rounded) -> Rounded {
    (a * b, a.abs() * of_b + of_a * (b.abs() + of_b))
}

/// Keeps nothing of an ordinary table.
pub struct Implied<'a> {
    header: &'a Header,
    kept: Vec<Kept>,
}

impl<'a> Implied<'a> {
    pub fn new(header: &'a Header) -> Implied<'a> {
        let has = |meaning| header.find(meaning).is_some();
        let has_momenta = (0..3).any(|axis| has(Meaning::Momentum(axis)));
        let repeats = (has(RADIUS) && has(DIAMETER)) || has(Meaning::Density) || has_momenta;
        let is_kept = |&at: &usize| match header.titles[at].meaning {
            Meaning::Plain(Column::Velocity(_)) | Meaning::Momentum(_) => has_momenta,
            RADIUS | DIAMETER | MASS | Meaning::Density => repeats,
            _ => false,
        };
        let keep = |at: usize| {
            let (Title { meaning, text, .. }, factor) = (&header.titles[at], header.scales.factors[at]);
            Kept { at, meaning: *meaning, title: quote(text), factor, values: Vec::new(), digits: Digits::default() }
        };
        Implied { header, kept: (0..header.titles.len()).filter(is_kept).map(keep).collect() }
    }

    /// Takes a row that has all its fields.
    pub fn push(&mut self, fields: &[&str], line: u32) -> Parsed<()> {
        for Kept { at, title, values, digits, .. } in &mut self.kept {
            values.push(digits.read(fields[*at]).map_err(|fault| fault.within(&format!("column {title}")).at(line))?);
        }
        Ok(())
    }

    pub fn apply(&self, frame: &mut Frame) -> Parsed<()> {
        if let (Some(radius), Some(diameter)) = (self.get(RADIUS), self.get(DIAMETER)) {
            diameter.require(radius, frame, |row| times((2.0, 0.0), radius.get(row)))?;
        }
        let weighed = self.get(Meaning::Density).map(|density| self.weigh(frame, density)).transpose()?.flatten();
        let stated = self.get(MASS).map(|mass| (0..frame.count()).map(|row| mass.get(row)).collect());
        self.apply_momenta(frame, stated.or(weighed))
    }

    fn get(&self, meaning: Meaning) -> Option<&Kept> {
        self.kept.iter().find(|kept| kept.meaning == meaning)
    }

    /// Gives the masses, if they follow from the densities.
    fn weigh(&self, frame: &mut Frame, density: &Kept) -> Parsed<Option<Vec<Rounded>>> {
        let (title, stated_dim) = (&density.title, self.header.scales.density_dim);
        let dim = stated_dim.unwrap_or(frame.dim);
        let measure = if dim == 2 { "the area of a disk" } else { "the volume of a sphere" };
        if let Some(row) = density.values.iter().position(|&value| value <= 0.0) {
            return Err(Fault::new(format!("column {title}: a density must be positive")).at(frame.lines[row]));
        }
        let size = self.get(RADIUS).map(|radius| (radius, 1.0)).or(self.get(DIAMETER).map(|diameter| (diameter, 0.5)));
        let weight = |(size, scale): (&Kept, f64), row, dim| {
            let (radius, slack) = times((scale, 0.0), size.get(row));
            let [own, most] = [radius, radius + slack].map(|it| if it > 0.0 { volume(it, dim) } else { 0.0 });
            times(density.get(row), (own, most - own))
        };
        match (size, self.get(MASS)) {
            (Some(size), Some(mass)) => {
                let check = |dim| mass.require(density, frame, |row| weight(size, row, dim));
                // Many programs weigh a disk as a sphere.
                check(dim).or_else(|fault| check(stated_dim.unwrap_or(3)).or(Err(fault))).map(|()| None)
            }
            (Some(size), None) => {
                let masses: Vec<_> = (0..frame.count()).map(|row| weight(size, row, dim)).collect();
                frame.masses = Some(masses.iter().map(|mass| mass.0).collect());
                frame.notes.push(format!("each mass is {title} times {measure}"));
                Ok(Some(masses))
            }
            (None, Some(mass)) => {
                let root = if dim == 2 { libm::sqrt } else { libm::cbrt };
                let radius = |row| root(mass.get(row).0 / density.get(row).0 / volume(1.0, dim));
                frame.radii = Some((0..frame.count()).map(radius).collect());
                frame.notes.push(format!("each radius is that at which {title} times {measure} is the mass"));
                Ok(None)
            }
            (None, None) => Err(Fault::new(format!(
                "the column {title} gives no masses without the sizes; add a column of radii, or leave it out by \
                 naming it `_` in «columns»"
            ))),
        }
    }

    fn apply_momenta(&self, frame: &mut Frame, masses: Option<Vec<Rounded>>) -> Parsed<()> {
        let Some(Kept { title, .. }) = (0..3).find_map(|axis| self.get(Meaning::Momentum(axis))) else { return Ok(()) };
        let lacks_masses = || {
            Fault::new(format!(
                "the column {title} holds momenta, but the masses are unknown; add a column of masses, or rename the \
                 columns with «columns»"
            ))
        };
        if !self.header.has_velocities() {
            frame.divide_by_masses();
            frame.notes.push("each velocity is the momentum over the mass".into());
            return masses.map(drop).ok_or_else(lacks_masses);
        }
        let pair = |axis| self.get(Meaning::Plain(Column::Velocity(axis))).zip(self.get(Meaning::Momentum(axis)));
        let quotient = |row: usize| {
            let pairs = (0..3).filter_map(pair).map(|(v, p)| (v.get(row), p.get(row)));
            let fastest = pairs.max_by(|(a, _), (b, _)| a.0.abs().total_cmp(&b.0.abs())).filter(|(v, _)| v.0 != 0.0);
            let ((v, of_v), (p, of_p)) = fastest.ok_or_else(|| lacks_masses().at(frame.lines[row]))?;
            Ok(((p / v).abs(), (of_p + (p / v).abs() * of_v) / v.abs()))
        };
        let masses = masses.map_or_else(|| (0..frame.count()).map(quotient).collect::<Parsed<_>>(), Ok)?;
        if frame.masses.is_none() {
            frame.masses = Some(masses.iter().map(|mass| mass.0).collect());
            frame.notes.push("each mass is the momentum over the velocity".into());
        }
        (0..3).filter_map(pair).try_for_each(|(v, p)| p.require(v, frame, |row| times(masses[row], v.get(row))))
    }
}
