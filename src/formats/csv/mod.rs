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

use std::collections::VecDeque;
use std::path::Path;
use std::rc::Rc;

use super::fault::{Fault, Parsed, quote};
use super::source::Source;
use super::text::{Column, Line, Lines, Settings, is_filler};
use super::{Frame, Want};
use frames::{Index, Span};
use header::{DIAMETER, Header, MASS, Meaning, RADIUS, Title};
use implied::Implied;
use preamble::Preamble;

pub(super) use header::header_separator;
pub(super) use write::{Stated, write};

/// Columns that make a table of sizes a histogram or a sieve curve, whose rows are not balls.
const WEIGHTS: [&str; 8] = ["count", "frequency", "fraction", "share", "percent", "passing", "retained", "cumulative"];

/// What is known of a table's columns from outside it.
#[derive(Default)]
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

/// Whether a line looks like a row of numbers.
pub(super) fn is_row(text: &str) -> bool {
    preamble::is_row(text, None)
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
    spans: VecDeque<Span>,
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
        Ok(Reader { lines: body()?, spans, fault, notes, sizes_in })
    }

    pub fn next(&mut self, want: Want) -> Parsed<Option<Frame>> {
        let Some(span) = self.spans.pop_front() else { return self.fault.take().map_or(Ok(None), Err) };
        if want == Want::Skip {
            return Ok(Some(Frame::default()));
        }
        let (header, mut settings) = (&*span.header, Rc::unwrap_or_clone(span.settings));
        let (mut table, mut implied) = (header.table(self.sizes_in.is_none())?, Implied::new(header));
        let mut push = |line: Line| {
            let fields = fields::split(line.text, header.separator);
            table.push(&fields, line.number)?;
            implied.push(&fields, line.number)
        };
        if header.key().is_none() {
            every_row(&mut self.lines, &mut settings, push)?;
        } else if let Some(lines) = span.lines {
            frames::each_row(&mut self.lines, lines, push)?;
        } else {
            span.held.0.lines().zip(span.held.1).try_for_each(|(text, number)| push(Line { text, number }))?;
        }
        let mut frame = Frame { time: span.time, ..table.finish()? };
        convert(header, &mut frame);
        frame.dim = self.sizes_in.filter(|_| !header::names_positions(&header.titles)).unwrap_or(frame.dim);
        settings.apply(&mut frame)?;
        frame.notes.extend_from_slice(&self.notes);
        implied.apply(&mut frame).map(|()| Some(frame))
    }
}

fn check_columns(header: &Header, wants_sizes: bool) -> Parsed<()> {
    if header::names_positions(&header.titles) {
        return header.table(true).map(drop);
    }
    let is_weight =
        |title: &&Title| WEIGHTS.iter().any(|weight| title.name.contains(weight)) || title.text.contains('%');
    let message = match header.titles.iter().find(is_weight) {
        _ if !header.titles.iter().any(Title::is_size) => {
            "no columns hold the positions x and y, or the sizes; correct the header, or name them with «columns»"
                .into()
        }
        Some(title) => format!(
            "the column {} makes the table a distribution; list one size for each ball, or give [[species]] with shares",
            quote(&title.text)
        ),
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

/// Brings the columns that the table has read into one system of units.
fn convert(header: &Header, frame: &mut Frame) {
    fn scale<'a>(values: impl IntoIterator<Item = &'a mut f64>, factor: f64) {
        values.into_iter().for_each(|value| *value *= factor);
    }
    let size = if header.find(RADIUS).is_some() { RADIUS } else { DIAMETER };
    let mut coarsest = 1.0;
    for (title, &factor) in header.titles.iter().zip(&header.scales.factors).filter(|(_, factor)| **factor != 1.0) {
        let velocities = frame.velocities.iter_mut().flatten();
        match title.meaning {
            Meaning::Plain(Column::Position(axis)) => {
                scale(frame.positions.iter_mut().map(|position| &mut position[axis]), factor);
                coarsest = factor.max(coarsest);
            }
            Meaning::Plain(Column::Velocity(axis)) => scale(velocities.map(|velocity| &mut velocity[axis]), factor),
            Meaning::Momentum(axis) if !header.has_velocities() => {
                scale(velocities.map(|velocity| &mut velocity[axis]), factor)
            }
            Meaning::Time => scale(&mut frame.time, factor),
            MASS => scale(frame.masses.iter_mut().flatten(), factor),
            other if other == size => {
                scale(frame.radii.iter_mut().flatten().chain([&mut frame.precision.radius]), factor)
            }
            _ => {}
        }
    }
    frame.precision.position *= coarsest;
}
