//! What stands above a table's first row, and where the titles of its columns come from.

use super::fields::{SEPARATORS, best_separator, filled, numbers, split};
use super::header::{Header, Title, UNKNOWN, header_separator, titles};
use super::write::EMPTY_FRAME;
use super::{Naming, list, units};
use crate::formats::fault::{Fault, Parsed, quote};
use crate::formats::text::{Line, Lines, MAX_TITLE, Settings, as_count, is_filler, number, words};

const HEADER: &str = "a header that names the columns, such as x,y,z,vx,vy,vz,radius,mass,id (or give «columns»)";
/// The most bytes that are held of the top of a file.
const MAX_BYTES: usize = 4 << 20;
/// The most lines between a header and its units, or between the rows and a header that names no positions.
const NEAR: usize = 20;

pub struct Preamble {
    pub header: Header,
    /// The line that names the columns, or else the first row.
    pub header_line: u32,
    /// The first line of the table's body.
    pub body: u32,
    pub settings: Settings,
    pub notes: Vec<String>,
}

/// Titles, with their separator and the index of their line in the top of the file.
type Named = (Vec<Title>, u8, usize);

/// The first lines of a file that are not blank.
struct Top(Vec<(u32, String)>);

impl Top {
    fn read(mut lines: Lines) -> Parsed<Top> {
        let (mut top, mut content, mut bytes) = (Vec::new(), 0, 0);
        while content < MAX_TITLE + list::SAMPLE && bytes < MAX_BYTES {
            let line = match lines.raw() {
                Ok(Some(line)) => line,
                // The rows that come before a fault may be whole frames.
                Err(fault) if content < 2 => return Err(fault),
                _ => break,
            };
            content += usize::from(!is_filler(line.text));
            if !is_filler(line.text) || line.text.contains('#') {
                bytes += line.text.len() + size_of::<(u32, String)>();
                top.push((line.number, line.text.to_owned()));
            }
        }
        Ok(Top(top))
    }

    fn line(&self, at: usize) -> Line<'_> {
        Line { text: &self.0[at].1, number: self.0[at].0 }
    }

    fn content(&self) -> impl Iterator<Item = usize> {
        (0..self.0.len()).filter(|&at| !is_filler(&self.0[at].1))
    }

    /// A line as a header would be read: without the marks of a comment, or a label such as `columns:`.
    fn uncommented(&self, at: usize) -> &str {
        let text = self.0[at].1.trim_start_matches(['#', '%', '/', ' ']);
        let is_label = |label: &str| ["columns", "fields", "format"].contains(&&*label.trim().to_lowercase());
        text.split_once([':', '=']).filter(|(label, _)| is_label(label)).map_or(text, |(_, rest)| rest.trim())
    }

    /// The last line above the rows that names x and y, so that a title is passed over. Failing that it is such a
    /// comment, as NumPy and YADE write it. Also gives the first row.
    fn find_header(&self) -> Parsed<Option<(Named, usize)>> {
        let (mut header, mut is_plain, mut passed): (Option<Named>, _, _) = (None, false, 0);
        for at in 0..self.0.len() {
            let (line, text) = (self.line(at), self.uncommented(at));
            let is_comment = is_filler(line.text);
            let has_number = |separator| split(line.text, separator).iter().any(|field| number(field).is_ok());
            let begins_body = |named: &mut Named| match is_comment {
                true => is_plain && line.text.starts_with(EMPTY_FRAME),
                false => has_number(named.1) || (!is_plain && is_row(line.text, None)),
            };
            if let Some(named) = header.take_if(begins_body) {
                return Ok(Some((named, at)));
            }
            passed += usize::from(!is_comment);
            if passed > MAX_TITLE {
                return Ok(None);
            }
            let text = yade_format(text).unwrap_or_else(|| text.to_owned());
            if let Some(separator) = header_separator(&text).filter(|_| !(is_comment && is_plain)) {
                (header, is_plain) = (Some((titles(&text, separator), separator, at)), !is_comment);
            } else if let Some(named) = header.as_ref().filter(|_| !is_comment) {
                check_not_a_row(line, named.1)?;
            }
        }
        Ok(header.map(|named| (named, self.0.len())))
    }

    /// The first row of a table in which no line names x and y, and any header that it has. The user has named `given`
    /// columns.
    fn find_rows(&self, given: usize) -> Parsed<(Option<Named>, usize)> {
        let of_sizes = |row| {
            let is_prose = |(titles, _, at): &Named| {
                is_filler(&self.0[*at].1) && titles.iter().any(|title| title.meaning == UNKNOWN)
            };
            self.titles_above(row, |titles| titles.iter().any(Title::is_size)).filter(|named| !is_prose(named))
        };
        let content: Vec<usize> = self.content().take(MAX_TITLE + 2).collect();
        let text = |index: usize| content.get(index).map_or("", |&at| &self.0[at].1);
        let is_count = |index| given == 0 && as_count(text(index)).is_some() && words(text(index + 1)).len() > 2;
        let begins = |&index: &usize| {
            !is_count(index) && (is_row(text(index), Some(given)) || of_sizes(content[index]).is_some())
        };
        let Some(row) = (0..content.len()).find(begins).map(|index| content[index]) else {
            return Err(match content.first() {
                _ if given > 0 => Fault::new(format!("found no row of the {given} fields that «columns» names")),
                Some(&at) => self.line(at).expected(HEADER),
                None => Fault::new(format!("the file lacks {HEADER}")),
            });
        };
        let has_units = |titles: &[Title]| titles.len() == given && titles.iter().any(|title| !title.unit.is_empty());
        let named = of_sizes(row).or_else(|| self.titles_above(row, has_units));
        // A line just above the rows, with a word for each column, is a header even if no word is known.
        let is_adjacent = |(.., at): &Named| self.0[*at].0 + 1 == self.0[row].0 && !is_filler(&self.0[*at].1);
        let unknown = || self.titles_above(row, |titles| titles.iter().all(|title| number(&title.text).is_err()));
        let named = named.or_else(|| unknown().filter(is_adjacent));
        // With one column, a damaged row has no number left to show that it is one.
        if let Some((titles, separator, header)) = &named {
            let is_unit = |(title, cell): (&Title, &str)| {
                units::suits(&Title { unit: units::bare(cell).into(), ..title.clone() })
            };
            let has_units = |at: usize| titles.iter().zip(split(self.line(at).text, *separator)).any(is_unit);
            if let Some(&at) = content.iter().find(|&&at| (header + 1..row).contains(&at) && !has_units(at)) {
                return Err(self.line(at).expected("a row of numbers"));
            }
        }
        Ok((named, row))
    }

    /// The last line above `row` that has a title for each of its fields, and that `accepts` them.
    fn titles_above(&self, row: usize, accepts: impl Fn(&[Title]) -> bool) -> Option<Named> {
        let fitting = |at: usize, separator: u8| {
            let (titles, fields) = (titles(self.uncommented(at), separator), filled(&self.0[row].1, separator));
            (titles.len() == fields.len() && numbers(&fields) > 0 && accepts(&titles))
                .then_some((titles, separator, at))
        };
        (0..row).rev().take(NEAR).find_map(|at| SEPARATORS.into_iter().find_map(|separator| fitting(at, separator)))
    }

    /// Takes the units from a line between the header and the rows, if it holds any.
    fn read_units(&self, (titles, separator, header): &mut Named, row: usize) {
        for at in (*header + 1..row).take(NEAR) {
            let cells = split(self.uncommented(at), *separator);
            let mut stated = titles.clone();
            for (title, cell) in stated.iter_mut().zip(&cells).filter(|(title, _)| title.unit.is_empty()) {
                title.unit = units::bare(cell).into();
            }
            let is_prose = is_filler(&self.0[at].1) && cells.len() != titles.len();
            if !is_prose && stated.iter().zip(&*titles).any(|(new, old)| new != old && units::suits(new)) {
                *titles = stated;
            }
        }
    }
}

impl Preamble {
    pub fn read(lines: Lines, naming: &Naming) -> Parsed<Preamble> {
        let (top, given) = (Top::read(lines)?, &naming.columns);
        let mut notes = Vec::new();
        let (mut named, row) = match top.find_header()? {
            Some((named, row)) => (Some(named), row),
            None => top.find_rows(given.len())?,
        };
        named.iter_mut().for_each(|named| top.read_units(named, row));
        let first = top.0.get(row).map(|(_, text)| text.as_str());
        let own_separator = first.map_or(b',', best_separator);
        let separator = match &named {
            // A comment need not be separated like the rows.
            Some((titles, separator, at)) if is_filler(&top.0[*at].1) => {
                if first.is_none_or(|text| split(text, *separator).len() == titles.len()) {
                    *separator
                } else {
                    own_separator
                }
            }
            Some((titles, separator, _)) if given.is_empty() || given.len() == titles.len() => *separator,
            _ if given.len() == 1 => b';',
            _ => own_separator,
        };
        let header_at = named.as_ref().map_or(row, |named| named.2);
        let header_line = top.line(header_at).number;
        let open_ended = yade_format(top.uncommented(header_at)).is_some() && given.is_empty();
        let titles = match named {
            _ if !given.is_empty() => renamed(given, named.map(|named| named.0).unwrap_or_default()),
            Some((titles, ..)) => titles,
            None => {
                let rows: Vec<_> =
                    top.content().filter(|&at| at >= row).map(|at| filled(&top.0[at].1, separator)).collect();
                let suggested = naming.suggested.filter(|_| rows[0].len() == 4);
                let text = suggested.map_or_else(|| list::infer(&rows), Ok).map_err(|fault| fault.at(header_line))?;
                notes.push(format!("the table has no header, and is read as `{text}`; --columns names other columns"));
                titles(text, b' ')
            }
        };
        if open_ended && titles.iter().any(|title| title.name == "clumpid") {
            return Err(Fault::unmodelled(
                "YADE's clumps",
                "«columns=x,y,z,radius»,_ reads their spheres as free ones",
            ));
        }
        let header = Header::new(titles, separator).map_err(|fault| fault.at(header_line))?;

        let mut settings = Settings::default();
        for line in (0..row).map(|at| top.line(at)) {
            if line.text.to_lowercase().contains("lattice=") && header_at == row {
                return Err(Fault::new("this is extended XYZ, which names its own columns; leave out «columns»"));
            } else if is_filler(line.text) {
                settings.read(line.text).map_err(|fault| fault.at(line.number))?;
            } else if !settings.read_pomelo(line.text).map_err(|fault| fault.at(line.number))?
                && header_at == row
                && line.text.contains(|c: char| c.is_ascii_digit())
            {
                notes.push(format!("line {} is taken for a title, and not used: {}", line.number, quote(line.text)));
            }
        }
        notes.extend(header.scales.note.clone());
        let body = row.checked_sub(1).map_or(0, |above| top.line(above).number) + 1;
        Ok(Preamble { header: Header { open_ended, ..header }, header_line, body, settings, notes })
    }
}

/// The user's titles, with the units of the file's own where they give none.
fn renamed(given: &[String], own: Vec<Title>) -> Vec<Title> {
    let mut titles: Vec<Title> = given.iter().map(|text| Title::new(text.trim())).collect();
    for (title, own) in titles.iter_mut().zip(own).filter(|(title, _)| title.unit.is_empty()) {
        title.unit = own.unit;
    }
    titles
}

/// The titles in YADE's `#format x_y_z_r`. Its `attrs` stand for any number of fields.
fn yade_format(comment: &str) -> Option<String> {
    let comment = comment.to_lowercase();
    let format = comment.strip_prefix("format")?.trim_matches([' ', '\t', ',', ';']);
    format.contains("x_y").then(|| format.trim_end_matches("_attrs").replace('_', " "))
}

/// Whether a line is a row rather than a title: most of its fields are numbers, or it has the `width` that is expected
/// and some are. A lone number above wider rows is their count.
pub fn is_row(text: &str, width: Option<usize>) -> bool {
    let fields = filled(text, best_separator(text));
    let found = numbers(&fields);
    match width {
        Some(2..) if fields.len() == 1 => false,
        Some(width) if width == fields.len() && found >= 2 => true,
        _ => 2 * found > fields.len(),
    }
}

/// A line with digits but no number is a damaged row, which must not be passed over like a row of units.
fn check_not_a_row(line: Line, separator: u8) -> Parsed<()> {
    let damaged = |field: &&str| field.starts_with(|c: char| c.is_numeric() || c == '-' && field.len() > 1);
    if split(line.text, separator).iter().any(|field| damaged(field) || field.parse::<f64>().is_ok()) {
        return Err(line.expected("a row of finite numbers, separated like the header"));
    }
    Ok(())
}
