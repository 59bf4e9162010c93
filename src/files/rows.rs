//! The one writer of rows of text: CSV, and the formats that part their fields by spaces.

use std::io::{self, Write};

/// Each method adds fields to the current row.
pub struct Rows(csv::Writer<Vec<u8>>);

const IN_MEMORY: &str = "memory takes any write";

impl Rows {
    /// Only CSV quotes its fields, and only where they need it.
    pub fn new(separator: u8) -> Rows {
        let style = if separator == b',' { csv::QuoteStyle::Necessary } else { csv::QuoteStyle::Never };
        Rows(csv::WriterBuilder::new().delimiter(separator).quote_style(style).flexible(true).from_writer(Vec::new()))
    }

    pub fn text(&mut self, text: &str) -> &mut Rows {
        self.0.write_field(text).expect(IN_MEMORY);
        self
    }

    /// With the fewest digits that read back to the same bits. NaN stands for an empty field.
    pub fn numbers(&mut self, values: &[f64]) -> &mut Rows {
        let mut digits = zmij::Buffer::new();
        values.iter().fold(self, |row, &value| row.text(if value.is_nan() { "" } else { digits.format(value) }))
    }

    pub fn integers<T: itoa::Integer + Copy>(&mut self, values: &[T]) -> &mut Rows {
        values.iter().fold(self, |row, &value| row.text(itoa::Buffer::new().format(value)))
    }

    pub fn end(&mut self) {
        self.0.write_record(None::<&[u8]>).expect(IN_MEMORY);
    }

    pub fn into_text(self) -> String {
        String::from_utf8(self.0.into_inner().expect(IN_MEMORY)).expect("every field is text")
    }
}

/// Hands over `count` rows, whose fields come from `fill`, a block at a time.
pub fn in_blocks<E>(
    count: usize,
    separator: u8,
    fill: impl Fn(usize, &mut Rows),
    mut take: impl FnMut(String) -> Result<(), E>,
) -> Result<(), E> {
    const BLOCK: usize = 2048;
    (0..count).step_by(BLOCK).try_for_each(|first| {
        let mut rows = Rows::new(separator);
        for index in first..count.min(first + BLOCK) {
            fill(index, &mut rows);
            rows.end();
        }
        take(rows.into_text())
    })
}

pub fn write_rows(out: &mut dyn Write, count: usize, separator: u8, fill: impl Fn(usize, &mut Rows)) -> io::Result<()> {
    in_blocks(count, separator, fill, |text| out.write_all(text.as_bytes()))
}

/// A whole table. Text that a spreadsheet would take for a formula gets a leading apostrophe.
pub fn csv_text(table: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut rows = Rows::new(b',');
    for row in table {
        for field in row {
            let is_formula = field.starts_with(['=', '+', '-', '@', '\t', '\r']) && field.parse::<f64>().is_err();
            rows.text(&if is_formula { format!("'{field}") } else { field });
        }
        rows.end();
    }
    rows.into_text()
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_stays_text_in_a_spreadsheet() {
        let fields = ["-1e-3", "=SUM(A1)", "a,\"b\"", "-x"].map(String::from);
        assert_eq!(super::csv_text([fields.into()]), "-1e-3,'=SUM(A1),\"a,\"\"b\"\"\",'-x\n");
    }
}
