//! A table with one ball a row. Each text format only says what its columns mean.

use super::{Digits, Line, integer, number, words};
use crate::formats::fault::{Fault, Parsed, quote};
use crate::formats::species::Gatherer;
use crate::formats::{Frame, check};

/// What a column holds. A vector's component carries its axis.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column {
    Position(usize),
    Velocity(usize),
    Image(usize),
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

pub struct Table {
    columns: Vec<(Column, String)>,
    /// Rows may have more fields than there are columns.
    open_ended: bool,
    frame: Frame,
    species: Gatherer,
    position_digits: Digits,
    size_digits: Digits,
    /// The first line with a decimal point, and with a decimal comma.
    decimal_marks: [Option<u32>; 2],
    has_extra_fields: bool,
}

impl Table {
    /// A table of named columns. Of two with the same meaning the first counts, and a radius beats a diameter.
    pub fn new<S: Into<String>>(named: impl IntoIterator<Item = (Column, S)>) -> Parsed<Table> {
        let table = Table::unplaced(named)?;
        if !table.has(Column::Position(0)) || !table.has(Column::Position(1)) {
            return Err(Fault::new("no columns hold the positions x and y"));
        }
        Ok(table)
    }

    /// The same, but the table may lack positions, which are then 0.
    pub fn unplaced<S: Into<String>>(named: impl IntoIterator<Item = (Column, S)>) -> Parsed<Table> {
        let mut columns: Vec<(Column, String)> =
            named.into_iter().map(|(column, name)| (column, name.into())).collect();
        let mut seen = Vec::new();
        if columns.iter().any(|(column, _)| *column == Column::Radius) {
            seen.push(Column::Diameter);
        }
        for (column, _) in columns.iter_mut().filter(|(column, _)| *column != Column::Unknown) {
            if seen.contains(column) {
                *column = Column::Skipped;
            } else {
                seen.push(*column);
            }
        }
        let has = |column| seen.contains(&column);
        let moves = (0..3).any(|axis| has(Column::Velocity(axis)));
        if moves && !(has(Column::Velocity(0)) && has(Column::Velocity(1))) {
            return Err(Fault::new("a column of the velocity is missing; give vx, vy (and vz in 3-D), or none"));
        }
        let frame = Frame {
            dim: if has(Column::Position(2)) { 3 } else { 2 },
            velocities: moves.then(Vec::new),
            radii: (has(Column::Radius) || has(Column::Diameter)).then(Vec::new),
            masses: has(Column::Mass).then(Vec::new),
            ids: has(Column::Id).then(Vec::new),
            images: (0..3).any(|axis| has(Column::Image(axis))).then(Vec::new),
            ..Frame::default()
        };
        Ok(Table {
            columns,
            open_ended: false,
            frame,
            species: Gatherer::default(),
            position_digits: Digits::default(),
            size_digits: Digits::default(),
            decimal_marks: [None; 2],
            has_extra_fields: false,
        })
    }

    /// Lets rows go on beyond the named columns.
    pub fn open_ended(mut self) -> Table {
        self.open_ended = true;
        self
    }

    pub fn has(&self, wanted: Column) -> bool {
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
        for (index, field) in fields.iter().enumerate().take(self.columns.len()) {
            self.store(self.columns[index].0, field, line)
                .map_err(|fault| fault.within(&format!("column {}", quote(&self.columns[index].1))).at(line))?;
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

    fn store(&mut self, column: Column, field: &str, line: u32) -> Parsed<()> {
        let frame = &mut self.frame;
        let row = frame.positions.len() - 1;
        match column {
            Column::Position(axis) => frame.positions[row][axis] = self.position_digits.read(field)?,
            Column::Velocity(axis) => frame.velocities.get_or_insert_default()[row][axis] = number(field)?,
            Column::Image(axis) => frame.images.get_or_insert_default()[row][axis] = integer(field)?,
            Column::Radius => frame.radii.get_or_insert_default().push(self.size_digits.read(field)?),
            Column::Diameter => frame.radii.get_or_insert_default().push(0.5 * self.size_digits.read(field)?),
            Column::Mass => frame.masses.get_or_insert_default().push(super::mass(field)?),
            Column::Id => frame.ids.get_or_insert_default().push(integer(field)?),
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
        let mut frame = self.frame;
        if frame.dim == 2 {
            frame.flatten()?;
        } else if lacks_vz && !frame.is_flat() {
            return Err(Fault::new("the balls are in 3-D but have no column vz; give vx, vy and vz, or none"));
        }
        frame.species = self.species.finish();
        frame.precision.position = self.position_digits.precision();
        frame.precision.radius = self.size_digits.precision();

        let unknown = self.columns.iter().filter(|(column, name)| *column == Column::Unknown && !name.is_empty());
        let mut unknown: Vec<String> = unknown.map(|(_, name)| quote(name)).collect();
        unknown.dedup();
        if !unknown.is_empty() {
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
