//! Tables with one ball a row: CSV, and the bare lists of other programs. Comments hold the box, boundary and time.
//!
//! A trajectory is one long table, whose column `frame` or `time` tells its frames apart.

mod fields;
mod frames;
mod header;
mod implied;
mod list;
mod preamble;
mod units;
mod write;

use std::path::Path;

use super::fault::{Fault, Parsed, quote};
use super::source::Source;
use super::text::{Line, Lines, Settings, Table, is_filler};
use super::{Frame, Want};
use frames::{Index, Span};
use header::{Header, Meaning, Title};
use implied::Implied;
use preamble::Preamble;

pub(super) use header::header_separator;
pub(super) use preamble::is_row;
pub(super) use write::{Stated, write};

/// What is known of a table's columns from outside it.
pub(super) struct Naming {
    /// The user's titles, which replace any header.
    pub columns: Vec<String>,
    /// Those that the file's name suggests, for four columns with no header.
    suggested: Option<&'static str>,
}

impl Naming {
    pub fn new(path: &Path, columns: &[String]) -> Naming {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let suggested = name.split('.').skip(1).find_map(|extension| match extension {
            "xyzr" => Some("x y z radius"),
            "xyzd" => Some("x y z diameter"),
            _ => None,
        });
        Naming { columns: columns.to_vec(), suggested }
    }
}

/// An empty table for a format whose columns are fixed.
pub(super) fn table(titles: &[&str]) -> Parsed<Table> {
    Header::new(titles.iter().map(|text| Title::new(text)).collect(), b' ')?.table()
}

/// Whether a line looks like the header of a list of sizes.
pub(super) fn names_sizes(text: &str) -> bool {
    let text = text.trim_start_matches(['#', ' ']);
    b"\t;,".iter().any(|&separator| header::titles(text, separator).iter().any(Title::is_size))
}

/// Whether a table has sizes and no positions.
pub(super) fn lists_sizes(source: &Source, naming: &Naming) -> Parsed<bool> {
    Ok(Preamble::read(Lines::new(source.text()?), naming)?.header.lists_sizes())
}

pub(super) struct Reader {
    lines: Lines,
    spans: Vec<Span>,
    /// The index of the next frame.
    next: usize,
    /// What ends the table after its last whole frame.
    fault: Option<Fault>,
    notes: Vec<String>,
    /// If only sizes are wanted, the dimensions of their balls.
    sizes_in: Option<usize>,
}

impl Reader {
    pub fn open(source: &Source, naming: &Naming, sizes_in: Option<usize>) -> Parsed<Reader> {
        let Preamble { header, header_line, body, settings, notes } =
            Preamble::read(Lines::new(source.text()?), naming)?;
        check_columns(&header, sizes_in.is_some()).map_err(|fault| fault.at(header_line))?;
        let body = || {
            let mut lines = Lines::new(source.text()?);
            lines.skip_to(body).map(|()| lines)
        };
        let (spans, fault) = match header.key() {
            Some(_) => Index::build(header.into(), settings.into(), body)?,
            None => ([Span::new(header.into(), settings.into())].into(), None),
        };
        Ok(Reader { lines: body()?, spans, next: 0, fault, notes, sizes_in })
    }

    pub fn count(&self) -> usize {
        self.spans.len()
    }

    pub fn at(&mut self, frame: usize, source: &Source) -> Parsed<&mut Reader> {
        if let Some((start, _)) = self.spans.get(frame).and_then(|span| span.lines) {
            self.lines = Lines::from(source, start)?;
        }
        self.next = frame;
        Ok(self)
    }

    pub fn next(&mut self, want: Want) -> Parsed<Option<Frame>> {
        let Some(span) = self.spans.get(self.next) else { return self.fault.take().map_or(Ok(None), Err) };
        self.next += 1;
        if want == Want::Skip {
            return Ok(Some(Frame::default()));
        }
        let (header, mut settings) = (&*span.header, Settings::clone(&span.settings));
        let (mut table, mut implied) = (header.table()?, Implied::new(header));
        let mut push = |line: Line| {
            let fields = fields::split(line.text, header.separator);
            table.push(&fields, line.number)?;
            implied.push(&fields, line.number)
        };
        if header.key().is_none() {
            every_row(&mut self.lines, &mut settings, push)?;
        } else if let Some((_, lines)) = span.lines {
            frames::each_row(&mut self.lines, lines, push)?;
        } else {
            span.held.0.lines().zip(&span.held.1).try_for_each(|(text, &number)| push(Line { text, number }))?;
        }
        let time = span.time.zip(header.find(Meaning::Time)).map(|(time, at)| time * header.scales.factors[at]);
        let mut frame = Frame { time, ..table.finish()? };
        frame.dim = self.sizes_in.filter(|_| !header::names_positions(&header.titles)).unwrap_or(frame.dim);
        settings.apply(&mut frame, |unit, dimension| header.scales.factor(unit, dimension))?;
        frame.notes.extend(self.notes.iter().chain(&span.notes).cloned());
        implied.apply(&mut frame).map(|()| Some(frame))
    }
}

fn check_columns(header: &Header, wants_sizes: bool) -> Parsed<()> {
    if header::names_positions(&header.titles) {
        return header.table().map(drop);
    }
    let message = match header.titles.iter().find(|title| title.is_weight()) {
        Some(title) => format!(
            "the column {} makes the table a distribution of sizes, whose rows are not balls; list one size for each \
             ball, or give each row a [[species]] whose `share` is by number (a share by volume or mass over the \
             diameter cubed). If the rows are balls, name the columns with «columns», and that one `_`",
            quote(&title.text)
        ),
        None if !header.titles.iter().any(Title::is_size) => {
            "no columns hold the positions x and y, or the sizes; correct the header, or name them with «columns»"
                .into()
        }
        None if wants_sizes => return Ok(()),
        None if header.lists_sizes() => {
            "the table lists sizes and no positions; `warpball run` it with «start» and «output.state» \
            to place its balls (from a pipe, with «sizes_only=true»)"
                .into()
        }
        None => "no columns hold the positions x and y; name them with «columns», or to take only the sizes, give \
            «sizes_only=true»"
            .into(),
    };
    Err(Fault::new(message))
}

/// Reads a table of one frame, for which a comment counts wherever it stands.
fn every_row(lines: &mut Lines, settings: &mut Settings, mut each: impl FnMut(Line) -> Parsed<()>) -> Parsed<()> {
    while let Some(line) = lines.raw()? {
        if is_filler(line.text) {
            settings.read(line.text).map_err(|fault| fault.at(line.number))
        } else {
            each(line)
        }?;
    }
    Ok(())
}
