//! A measurement as rows of numbers.

use super::clock::Clock;
use super::{Blocks, Estimate};
use crate::digits::cell;
use crate::files::{csv_text, write_rows};
use std::io::{self, Write};

/// A measurement as columns of numbers. NaN stands for a value that does not exist, and is written as an empty field.
#[derive(Clone, Debug)]
pub struct Table {
    /// The stem of its file's name.
    pub name: &'static str,
    columns: Vec<String>,
    cells: Vec<f64>,
}

impl Table {
    pub(crate) fn new(name: &'static str, columns: &[impl ToString]) -> Table {
        Table { name, columns: columns.iter().map(ToString::to_string).collect(), cells: Vec::new() }
    }

    /// The full blocks, none of which has been discarded, each at its middle time and with the `values` of its totals.
    pub(super) fn over_time(
        name: &'static str,
        columns: &[impl ToString],
        clock: &Clock,
        blocks: &Blocks,
        values: impl Fn(&[f64]) -> Vec<f64>,
    ) -> Table {
        let mut table = Table::new(name, &["time"]);
        table.columns.extend(columns.iter().map(ToString::to_string));
        for (index, row) in blocks.full().iter().enumerate() {
            table.push([clock.start + (index as f64 + 0.5) * row[0] * clock.step].into_iter().chain(values(row)));
        }
        table
    }

    pub(crate) fn push(&mut self, row: impl IntoIterator<Item = f64>) {
        self.cells.extend(row);
        debug_assert_eq!(self.cells.len() % self.columns.len(), 0);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// Their names.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Empty if there is no such column.
    pub fn column(&self, name: &str) -> Vec<f64> {
        let place = self.columns.iter().position(|column| column == name);
        self.cells.chunks(self.columns.len()).filter_map(|row| Some(row[place?])).collect()
    }

    pub(crate) fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(csv_text([self.columns.clone()]).as_bytes())?;
        let width = self.columns.len();
        write_rows(out, self.cells.len() / width, b',', |index, row| {
            self.cells[index * width..][..width].iter().for_each(|&value| _ = row.text(&cell(value)));
        })
    }
}

/// The two cells of an estimate.
pub fn cells(estimate: Option<Estimate>) -> [f64; 2] {
    estimate.map_or([f64::NAN; 2], |estimate| [estimate.value, estimate.error.unwrap_or(f64::NAN)])
}
