//! Columns that say what others say: a diameter, a density, a momentum.
//!
//! Each gives the quantity that the table lacks, or must agree with the one that it has, to the digits of both.

use std::f64::consts::PI;

use super::header::{DIAMETER, Header, MASS, Meaning, RADIUS};
use crate::formats::Frame;
use crate::formats::fault::{Fault, Parsed, quote};
use crate::formats::text::{Column, Digits};

const REMEDY: &str = "correct one, or leave it out by naming it `_` in «columns»";

/// A column that is kept beside the table.
struct Kept {
    at: usize,
    meaning: Meaning,
    factor: f64,
    values: Vec<f64>,
    digits: Digits,
}

impl Kept {
    fn value(&self, row: usize) -> f64 {
        self.factor * self.values[row]
    }
}

/// Keeps nothing of an ordinary table.
pub struct Implied<'a> {
    header: &'a Header,
    kept: Vec<Kept>,
}

fn velocity(axis: usize) -> Meaning {
    Meaning::Plain(Column::Velocity(axis))
}

fn volume(radius: f64, dim: usize) -> f64 {
    PI * radius * radius * if dim == 2 { 1.0 } else { 4.0 / 3.0 * radius }
}

/// Whether two values differ by no more than `slack` and the arithmetic of single precision.
fn agree(a: f64, b: f64, slack: f64) -> bool {
    (a - b).abs() <= slack + 1e-6 * a.abs().max(b.abs())
}

impl<'a> Implied<'a> {
    pub fn new(header: &'a Header) -> Implied<'a> {
        let has = |meaning| header.find(meaning).is_some();
        let has_momenta = (0..3).any(|axis| has(Meaning::Momentum(axis)));
        let repeats = (has(RADIUS) && has(DIAMETER)) || has(Meaning::Density) || has_momenta;
        let is_kept = |meaning| match meaning {
            Meaning::Plain(Column::Velocity(_)) | Meaning::Momentum(_) => has_momenta,
            RADIUS | DIAMETER | MASS | Meaning::Density => repeats,
            _ => false,
        };
        let kept =
            header.titles.iter().enumerate().filter(|(_, title)| is_kept(title.meaning)).map(|(at, title)| Kept {
                at,
                meaning: title.meaning,
                factor: header.scales.factors[at],
                values: Vec::new(),
                digits: Digits::default(),
            });
        Implied { header, kept: kept.collect() }
    }

    /// Takes a row that has all its fields.
    pub fn push(&mut self, fields: &[&str], line: u32) -> Parsed<()> {
        for Kept { at, values, digits, .. } in &mut self.kept {
            let within = |fault: Fault| fault.within(&format!("column {}", quote(&self.header.titles[*at].text)));
            values.push(digits.read(fields[*at]).map_err(|fault| within(fault).at(line))?);
        }
        Ok(())
    }

    pub fn apply(&self, frame: &mut Frame) -> Parsed<()> {
        if let (Some(radius), Some(diameter)) = (self.get(RADIUS), self.get(DIAMETER)) {
            let slack = 2.0 * self.rounding(RADIUS) + self.rounding(DIAMETER);
            self.require(frame, [radius, diameter], |row| (2.0 * radius.value(row), slack))?;
        }
        self.get(Meaning::Density).map(|density| self.weigh(frame, density)).transpose()?;
        self.apply_momenta(frame)
    }

    fn get(&self, meaning: Meaning) -> Option<&Kept> {
        self.kept.iter().find(|kept| kept.meaning == meaning)
    }

    fn rounding(&self, meaning: Meaning) -> f64 {
        self.get(meaning).map_or(0.0, |kept| kept.factor * kept.digits.rounding())
    }

    fn title(&self, kept: &Kept) -> String {
        quote(&self.header.titles[kept.at].text)
    }

    /// Requires the second column to hold what `expected` makes of the first, to within the slack that it gives.
    fn require(&self, frame: &Frame, pair: [&Kept; 2], expected: impl Fn(usize) -> (f64, f64)) -> Parsed<()> {
        let ([first, second], stated) = (pair.map(|kept| self.title(kept)), pair[1]);
        let differs = |&row: &usize| {
            let (value, slack) = expected(row);
            !agree(value, stated.value(row), slack)
        };
        let Some(row) = (0..frame.count()).find(differs) else { return Ok(()) };
        let (found, due) = (stated.values[row], expected(row).0 / stated.factor);
        let message = format!("the columns {first} and {second} disagree: {second} is {found}, not {due}; {REMEDY}");
        Err(Fault::new(message).at(frame.lines[row]))
    }

    /// How much rounding can have added to the mass that a density gives.
    fn mass_slack(&self, density: f64, radius: f64, dim: usize) -> f64 {
        let size = if self.get(RADIUS).is_some() { self.rounding(RADIUS) } else { 0.5 * self.rounding(DIAMETER) };
        (density + self.rounding(Meaning::Density)) * volume(radius + size, dim) - density * volume(radius, dim)
    }

    fn weigh(&self, frame: &mut Frame, density: &Kept) -> Parsed<()> {
        let (title, stated_dim) = (self.title(density), self.header.scales.density_dim);
        let dim = stated_dim.unwrap_or(frame.dim);
        let measure = if dim == 2 { "the area of a disk" } else { "the volume of a sphere" };
        if let Some(row) = density.values.iter().position(|&value| value <= 0.0) {
            return Err(Fault::new(format!("column {title}: a density must be positive")).at(frame.lines[row]));
        }
        match (&frame.radii, self.get(MASS)) {
            (Some(radii), Some(mass)) => {
                let check = |dim| {
                    self.require(frame, [density, mass], |row| {
                        let slack = self.mass_slack(density.value(row), radii[row], dim) + self.rounding(MASS);
                        (density.value(row) * volume(radii[row], dim), slack)
                    })
                };
                // Many programs weigh a disk as a sphere.
                return check(dim).or_else(|fault| check(stated_dim.unwrap_or(3)).or(Err(fault)));
            }
            (Some(radii), None) => {
                frame.masses = Some((0..radii.len()).map(|row| density.value(row) * volume(radii[row], dim)).collect());
                frame.notes.push(format!("each mass is {title} times {measure}"));
            }
            (None, Some(mass)) => {
                let root = if dim == 2 { libm::sqrt } else { libm::cbrt };
                let radius = |row| root(mass.value(row) / density.value(row) / volume(1.0, dim));
                frame.radii = Some((0..frame.count()).map(radius).collect());
                frame.notes.push(format!("each radius is that at which {title} times {measure} is the mass"));
            }
            (None, None) => {
                return Err(Fault::new(format!(
                    "the column {title} gives no masses without the sizes; add a column of radii, or leave it out by \
                     naming it `_` in «columns»"
                )));
            }
        }
        Ok(())
    }

    fn apply_momenta(&self, frame: &mut Frame) -> Parsed<()> {
        let Some(any) = (0..3).find_map(|axis| self.get(Meaning::Momentum(axis))) else { return Ok(()) };
        let lacks_masses = || {
            Fault::new(format!(
                "the column {} holds momenta, but the masses are unknown; add a column of masses, or rename the \
                 columns with «columns»",
                self.title(any)
            ))
        };
        if !self.header.has_velocities() {
            let masses = frame.masses.as_ref().ok_or_else(lacks_masses)?;
            for (velocity, &mass) in frame.velocities.iter_mut().flatten().zip(masses).filter(|pair| *pair.1 > 0.0) {
                *velocity = velocity.map(|momentum| momentum / mass);
            }
            frame.notes.push("each velocity is the momentum over the mass".into());
            return Ok(());
        }
        let pairs = (0..3).filter_map(|axis| Some([self.get(velocity(axis))?, self.get(Meaning::Momentum(axis))?]));
        let pairs: Vec<[&Kept; 2]> = pairs.collect();
        let mut slacks = vec![self.rounding(MASS); frame.count()];
        if frame.masses.is_none() {
            let mut masses = Vec::new();
            for (row, slack) in slacks.iter_mut().enumerate() {
                let fastest = pairs.iter().max_by(|a, b| a[0].value(row).abs().total_cmp(&b[0].value(row).abs()));
                let [v, p] =
                    fastest.filter(|[v, _]| v.value(row) != 0.0).ok_or_else(|| lacks_masses().at(frame.lines[row]))?;
                let mass = (p.value(row) / v.value(row)).abs();
                *slack = (self.rounding(p.meaning) + mass * self.rounding(v.meaning)) / v.value(row).abs();
                masses.push(mass);
            }
            frame.masses = Some(masses);
            frame.notes.push("each mass is the momentum over the velocity".into());
        } else if let (None, Some(density)) = (self.get(MASS), self.get(Meaning::Density)) {
            let dim = self.header.scales.density_dim.unwrap_or(frame.dim);
            slacks =
                (0..frame.count()).map(|row| self.mass_slack(density.value(row), frame.radius(row), dim)).collect();
        }
        pairs.into_iter().try_for_each(|[v, p]| {
            let (of_v, of_p) = (self.rounding(v.meaning), self.rounding(p.meaning));
            self.require(frame, [v, p], |row| {
                let (mass, speed) = (frame.mass(row), v.value(row));
                (mass * speed, of_p + mass * of_v + slacks[row] * (speed.abs() + of_v))
            })
        })
    }
}
