//! A measurement as rows of numbers.

use super::Estimate;
use std::io::{self, Write};

/// NaN stands for a value that does not exist, and is written as an empty field.
#[derive(Clone, Debug)]
pub struct Table {
    /// The stem of its file's name.
    pub name: &'static str,
    columns: Vec<String>,
    cells: Vec<f64>,
}

impl Table {
    pub fn new(name: &'static str, columns: &[impl ToString]) -> Table {
        Table { name, columns: columns.iter().map(ToString::to_string).collect(), cells: Vec::new() }
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = f64>) {
        self.cells.extend(row);
        debug_assert_eq!(self.cells.len() % self.columns.len(), 0);
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Empty if there is no such column.
    pub fn column(&self, name: &str) -> Vec<f64> {
        let place = self.columns.iter().position(|column| column == name);
        self.cells.chunks(self.columns.len()).filter_map(|row| Some(row[place?])).collect()
    }

    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}", self.columns.join(","))?;
        self.cells.chunks(self.columns.len()).try_for_each(|row| out.write_all(csv_line(row).as_bytes()))
    }
}

/// The two cells of an estimate.
pub fn cells(estimate: Option<Estimate>) -> [f64; 2] {
    estimate.map_or([f64::NAN; 2], |estimate| [estimate.value, estimate.error.unwrap_or(f64::NAN)])
}

/// With its line feed. Every number reads back to the same bits.
pub fn csv_line(row: &[f64]) -> String {
    let field = |x: &f64| match x.abs() {
        0.0 | 1e-5..1e16 => x.to_string(),
        size if size.is_finite() => format!("{x:e}"),
        _ => String::new(),
    };
    row.iter().map(field).collect::<Vec<_>>().join(",") + "\n"
}
