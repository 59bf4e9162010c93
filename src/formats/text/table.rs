//! A table with one ball a row. Each text format only says what its columns mean.

use super::{Digits, Line, integer, number, words};
use crate::formats::fault::{Fault, Parsed, quote};
use crate::formats::species::Gatherer;
use crate::formats::{Frame, check, poses, spins};

/// What a column holds. A vector's component carries its axis.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column {
    Position(usize),
    Velocity(usize),
    Image(usize),
    /// A table finds these itself, among the columns that its format does not know.
    Spin(usize),
    Radius,
    Diameter,
    Mass,
    Id,
    Species,
    /// Repeats another column, or is the format's own business.
    Skipped,
    /// Means nothing to us, which the user is told.
    Unknown,
}

#[derive(Default)]
pub struct Table {
    columns: Vec<(Column, String)>,
    /// Rows may have more fields than there are columns.
    pub open_ended: bool,
    /// What each column is multiplied by, if they differ in their units.
    pub factors: Vec<f64>,
    frame: Frame,
    species: Gatherer,
    position_digits: Digits,
    size_digits: Digits,
    /// The first line with a decimal point, and with a decimal comma.
    decimal_marks: [Option<u32>; 2],
    has_extra_fields: bool,
}

impl Table {
    /// A table of named columns, no two of which hold one quantity. Positions that it lacks are 0.
    pub fn new<S: Into<String>>(named: impl IntoIterator<Item = (Column, S)>) -> Parsed<Table> {
        let columns: Vec<(Column, String)> = named.into_iter().map(|(column, name)| (column, name.into())).collect();
        let has = |wanted| columns.iter().any(|(column, _)| *column == wanted);
        let moves = (0..3).any(|axis| has(Column::Velocity(axis)));
        if moves && !(has(Column::Velocity(0)) && has(Column::Velocity(1))) {
            return Err(Fault::new("a column of the velocity is missing; give vx, vy (and vz in 3-D), or none"));
        }
        let unknown = columns.iter().filter(|(column, _)| *column == Column::Unknown);
        let frame = Frame {
            dim: if has(Column::Position(2)) { 3 } else { 2 },
            velocities: moves.then(Vec::new),
            radii: (has(Column::Radius) || has(Column::Diameter)).then(Vec::new),
            masses: has(Column::Mass).then(Vec::new),
            ids: has(Column::Id).then(Vec::new),
            images: (0..3).any(|axis| has(Column::Image(axis))).then(Vec::new),
            of_bodies: poses::are_named(&columns)
                .then(|| unknown.map(|(_, name)| (name.clone(), Vec::new())).collect()),
            ..Frame::default()
        };
        let mut table = Table { columns, frame, ..Table::default() };
        table.find_spins();
        Ok(table)
    }

    fn find_spins(&mut self) {
        let axes = spins::axes(self.columns.iter().map(|(_, name)| name.as_str()));
        let (mut found, mut names) = (Vec::new(), Vec::new());
        for ((column, name), axis) in self.columns.iter_mut().zip(axes).filter(|_| self.frame.of_bodies.is_none()) {
            if let (Column::Unknown, Some(axis)) = (*column, axis) {
                *column = Column::Spin(axis);
                found.push(axis);
                names.push(quote(name));
            }
        }
        found.sort_unstable();
        match found[..] {
            [] => {}
            [0, 1, 2] | [2] => self.frame.spins = Some(Vec::new()),
            _ => self.frame.doubt_spins(format!("the columns {} are not one for each axis", names.join(", "))),
        }
    }

    /// Converts each column of spins by what `factor` makes of its place. With no factor, its unit is not known.
    pub fn convert_spins(&mut self, factor: impl Fn(usize) -> Option<f64>) {
        for (at, (_, name)) in self.columns.iter().enumerate().filter(|(_, it)| matches!(it.0, Column::Spin(_))) {
            match factor(at) {
                Some(factor) => self.factors[at] = factor,
                None => self.frame.doubt_spins(format!("the unit of {} is not one such as rad/s or rpm", quote(name))),
            }
        }
    }

    pub fn holds_bodies(&self) -> bool {
        self.frame.of_bodies.is_some()
    }

    fn has(&self, wanted: Column) -> bool {
        self.columns.iter().any(|(column, _)| *column == wanted)
    }

    /// Adds a row whose fields are separated by blanks.
    pub fn push_line(&mut self, line: Line) -> Parsed<()> {
        self.push(&words(line.text), line.number)
    }

    pub fn push(&mut self, fields: &[&str], line: u32) -> Parsed<()> {
        self.check_width(fields).map_err(|fault| fault.at(line))?;
        check::count(self.frame.count() as u64 + 1)?;
        self.frame.lines.push(line);
        self.frame.positions.push([0.0; 3]);
        self.frame.velocities.iter_mut().for_each(|column| column.push([0.0; 3]));
        self.frame.images.iter_mut().for_each(|column| column.push([0; 3]));
        self.frame.spins.iter_mut().for_each(|column| column.push([0.0; 3]));
        for (index, field) in fields.iter().enumerate().take(self.columns.len()) {
            self.store(index, field, line)
                .map_err(|fault| fault.within(&format!("column {}", quote(&self.columns[index].1))).at(line))?;
        }
        if let Some(kept) = &mut self.frame.of_bodies {
            let unknown = fields.iter().zip(&self.columns).filter(|(_, (column, _))| *column == Column::Unknown);
            kept.iter_mut().zip(unknown).for_each(|((_, kept), (field, _))| kept.push(field.to_string()));
        }
        Ok(())
    }

    fn check_width(&mut self, fields: &[&str]) -> Parsed<()> {
        let columns = &self.columns;
        let extra = fields.iter().skip(columns.len()).any(|field| !field.is_empty());
        self.has_extra_fields |= extra;
        if fields.len() >= columns.len() && (self.open_ended || !extra) {
            return Ok(());
        }
        let names: Vec<&str> = columns.iter().map(|(_, name)| name.as_str()).collect();
        Err(Fault::new(format!(
            "the row has {} fields, but {} are expected ({}); check the row, its separators and its decimal marks",
            fields.len(),
            names.len(),
            quote(&names.join(" "))
        )))
    }

    fn store(&mut self, index: usize, field: &str, line: u32) -> Parsed<()> {
        let (frame, factor) = (&mut self.frame, self.factors.get(index).unwrap_or(&1.0));
        let row = frame.positions.len() - 1;
        match self.columns[index].0 {
            Column::Position(axis) => frame.positions[row][axis] = factor * self.position_digits.read(field)?,
            Column::Velocity(axis) => frame.velocities.get_or_insert_default()[row][axis] = factor * number(field)?,
            Column::Image(axis) => frame.images.get_or_insert_default()[row][axis] = integer(field)?,
            Column::Radius => frame.radii.get_or_insert_default().push(factor * self.size_digits.read(field)?),
            Column::Diameter => frame.radii.get_or_insert_default().push(0.5 * factor * self.size_digits.read(field)?),
            Column::Mass => frame.masses.get_or_insert_default().push(factor * super::mass(field)?),
            Column::Id => frame.ids.get_or_insert_default().push(integer(field)?),
            Column::Spin(axis) => {
                match (&mut frame.spins, number(field)) {
                    (Some(spins), Ok(rate)) => spins[row][axis] = factor * rate,
                    (Some(_), Err(_)) => frame.doubt_spins(format!("{} on line {line} is not a number", quote(field))),
                    (None, _) => {}
                }
                return Ok(());
            }
            Column::Species => return self.species.push(field),
            Column::Skipped | Column::Unknown => return Ok(()),
        }
        self.check_decimal_mark(field, line)
    }

    /// With both marks in one table, one of them may be grouping thousands.
    fn check_decimal_mark(&mut self, field: &str, line: u32) -> Parsed<()> {
        let Some(mark) = field.bytes().find(|byte| matches!(byte, b'.' | b',')) else { return Ok(()) };
        self.decimal_marks[usize::from(mark == b',')].get_or_insert(line);
        match self.decimal_marks {
            [Some(point), Some(comma)] => Err(Fault::new(format!(
                "{} is ambiguous, as line {point} has a decimal point and line {comma} a comma; \
                 use one decimal mark and no thousands separators",
                quote(field)
            ))),
            _ => Ok(()),
        }
    }

    pub fn finish(self) -> Parsed<Frame> {
        let lacks_vz = self.has(Column::Velocity(0)) && !self.has(Column::Velocity(2));
        let lacks_wx = self.has(Column::Spin(2)) && !self.has(Column::Spin(0));
        let mut frame = self.frame;
        if lacks_wx && !frame.is_flat() {
            frame.doubt_spins("the balls are in 3-D, and only one column holds their spin".into());
        }
        if frame.dim == 2 {
            frame.flatten()?;
        } else if lacks_vz && !frame.is_flat() {
            return Err(Fault::new("the balls are in 3-D but have no column vz; give vx, vy and vz, or none"));
        }
        frame.species = self.species.finish();
        let coarsest = |wanted: &[Column]| {
            let factors = self.factors.iter().zip(&self.columns).filter(|(_, (column, _))| wanted.contains(column));
            factors.map(|(factor, _)| *factor).reduce(f64::max).unwrap_or(1.0)
        };
        frame.precision.position = self.position_digits.precision() * coarsest(&[0, 1, 2].map(Column::Position));
        frame.precision.radius = self.size_digits.precision() * coarsest(&[Column::Radius, Column::Diameter]);

        let unknown = self.columns.iter().filter(|(column, name)| *column == Column::Unknown && !name.is_empty());
        let mut unknown: Vec<String> = unknown.map(|(_, name)| quote(name)).collect();
        unknown.dedup();
        if !unknown.is_empty() && frame.of_bodies.is_none() {
            frame.notes.push(format!("columns not used: {}", unknown.join(", ")));
        }
        if self.has_extra_fields {
            frame.notes.push(format!("fields after the first {} of a row are not used", self.columns.len()));
        }
        if let Some(line) = self.decimal_marks[1] {
            frame.notes.push(format!("commas in numbers are read as decimal marks (first on line {line})"));
        }
        Ok(frame)
    }
}
