//! Which rows of a table belong to which frame.
//!
//! A first pass reads only the column that tells frames apart. If they come one after another they are then streamed, and
//! otherwise the rows are held in memory.

use std::collections::HashMap;
use std::rc::Rc;

use super::fields::split;
use super::header::{Header, Meaning, header_separator, titles};
use super::write::EMPTY_FRAME;
use crate::formats::fault::{Fault, Parsed, quote};
use crate::formats::text::{Bookmark, Line, Lines, Settings, is_filler, joined, number};

/// The most that is held of a table whose frames are out of order.
const MAX_HELD: usize = 4 << 30;

/// One frame's part of the table.
pub struct Span {
    /// Its place among the frames.
    rank: f64,
    rows: usize,
    pub notes: Vec<String>,
    pub time: Option<f64>,
    pub header: Rc<Header>,
    /// What the comments above its first row say.
    pub settings: Rc<Settings>,
    /// Where it begins, and its first and last line, if it is streamed.
    pub lines: Option<(Bookmark, [u32; 2])>,
    /// Otherwise its rows, each on a line, and their numbers.
    pub held: (String, Vec<u32>),
}

impl Span {
    pub fn new(header: Rc<Header>, settings: Rc<Settings>) -> Span {
        Span { rank: 0.0, rows: 0, notes: vec![], time: None, header, settings, lines: None, held: Default::default() }
    }
}

/// Rows of one frame that follow each other.
struct Run {
    span: usize,
    start: Bookmark,
    lines: [u32; 2],
}

pub struct Index {
    header: Rc<Header>,
    settings: Rc<Settings>,
    spans: Vec<Span>,
    labels: HashMap<String, usize>,
    /// What stands before the number in every label, as in `frame_12`. Labels with no such number are only names.
    stem: Option<String>,
    runs: Vec<Run>,
    /// The frame and time fields of the last row, while its run may go on.
    last: Option<[String; 2]>,
    bytes: usize,
}

impl Index {
    /// The frames in order, and the fault that ends a table after them. `body` gives the lines from the first row on.
    pub fn build(
        header: Rc<Header>,
        settings: Rc<Settings>,
        body: impl Fn() -> Parsed<Lines>,
    ) -> Parsed<(Vec<Span>, Option<Fault>)> {
        let (spans, labels, stem, runs) = Default::default();
        let mut index = Index { header, settings, spans, labels, stem, runs, last: None, bytes: 0 };
        let fault = index.scan(&mut body()?).err();
        let Index { header, settings, mut spans, runs, last, bytes, .. } = index;
        let in_order = runs.is_sorted_by(|a, b| spans[a.span].rank < spans[b.span].rank);
        match (&fault, runs.last()) {
            (Some(_), _) if !in_order => return fault.map_or(Ok(Default::default()), Err),
            (Some(_), Some(run)) if last.is_some() => drop(spans.remove(run.span)),
            // Comments below the last row count for its frame.
            (None, Some(run)) if last.is_some() => spans[run.span].settings = settings,
            (None, None) if spans.is_empty() => spans.push(Span::new(header, settings)),
            _ => {}
        }
        if in_order {
            let whole = runs.len() - usize::from(fault.is_some() && last.is_some());
            runs[..whole].iter().for_each(|run| spans[run.span].lines = Some((run.start, run.lines)));
        } else if bytes > MAX_HELD {
            return Err(Fault::new("a table whose frames are out of order may hold 4 GiB at most; sort it by frame"));
        } else {
            let mut lines = body()?;
            for run in runs {
                let (text, numbers) = &mut spans[run.span].held;
                each_row(&mut lines, run.lines, |line| {
                    text.extend([line.text, "\n"]);
                    numbers.push(line.number);
                    Ok(())
                })?;
            }
        }
        spans.sort_by(|a, b| a.rank.total_cmp(&b.rank));
        // Nothing else shows that a table ends between two rows of a frame.
        if let [.., Span { rows: before, .. }, Span { rows, notes, .. }] = &mut spans[..]
            && rows < before
        {
            notes.push(format!(
                "the count falls from {before} to {rows} in the last frame; if the file is cut short, give --frame -2"
            ));
        }
        Ok((spans, fault))
    }

    fn scan(&mut self, lines: &mut Lines) -> Parsed<()> {
        let mut columns = self.columns();
        while let (start, Some(line)) = (lines.bookmark(), lines.raw()?) {
            let at = line.number;
            if at == u32::MAX {
                return Err(Fault::new("a table of frames may have 4 billion lines at most; split it"));
            }
            if is_filler(line.text) {
                self.comment(line.text).map_err(|fault| fault.at(at))?;
                continue;
            }
            self.bytes += line.text.len();
            let fields = split(line.text, self.header.separator);
            let cells = columns.map(|at| at.and_then(|at| fields.get(at).copied()).unwrap_or_default());
            let is_whole = fields.len() >= self.header.titles.len();
            let goes_on = self.last.as_ref().is_some_and(|last| *last == cells);
            if let Some(run) = self.runs.last_mut().filter(|_| goes_on && is_whole) {
                run.lines[1] = at;
                self.spans[run.span].rows += 1;
            } else if let Some(separator) = number(cells[0]).err().and_then(|_| header_separator(line.text)) {
                self.new_header(line.text, separator).map_err(|fault| fault.at(at))?;
                columns = self.columns();
            } else if is_whole {
                self.row(cells, start, at).map_err(|fault| fault.at(at))?;
            } else {
                // A row that names a new frame shows the last one to be whole.
                let names_its_frame = columns[0].is_some_and(|key| key + 1 < fields.len());
                self.last.take_if(|last| names_its_frame && last[0] != cells[0]);
                let (found, expected) = (fields.len(), self.header.titles.len());
                let message = format!("the row has {found} fields, but {expected} are expected; check its separators");
                drop(fields);
                let is_last = lines.content()?.is_none();
                return Err(if is_last { Fault::cut_short(message) } else { Fault::new(message) }.at(at));
            }
        }
        Ok(())
    }

    /// Where the frame's label and its time stand.
    fn columns(&self) -> [Option<usize>; 2] {
        [self.header.key(), self.header.find(Meaning::Time)]
    }

    fn comment(&mut self, text: &str) -> Parsed<()> {
        let empty = text.trim_end_matches([',', ';']).strip_prefix(EMPTY_FRAME);
        if let Some((frame, time)) = empty.and_then(|rest| rest.split_once(" at time ")) {
            self.last = None;
            return self.span([frame.trim(), time.trim()]).map(drop);
        }
        if text.contains('#') { Rc::make_mut(&mut self.settings).read(text) } else { Ok(()) }
    }

    /// A header that is repeated changes nothing, and another holds for the frames below it.
    fn new_header(&mut self, text: &str, separator: u8) -> Parsed<()> {
        self.last = None;
        let titles = titles(text, separator);
        if !titles.iter().map(|title| &title.text).eq(self.header.titles.iter().map(|title| &title.text)) {
            let header = Header::new(titles, separator)?;
            let has_units = |header: &Header| header.titles.iter().any(|title| !title.unit.is_empty());
            if header.key().is_none() || has_units(&header) || has_units(&self.header) {
                return Err(Fault::new(
                    "a second header must name the frame, and neither may have units; split the file",
                ));
            }
            self.header = header.into();
        }
        Ok(())
    }

    fn row(&mut self, cells: [&str; 2], start: Bookmark, line: u32) -> Parsed<()> {
        let span = self.span(cells)?;
        self.spans[span].rows += 1;
        match self.runs.last_mut() {
            Some(run) if run.span == span && self.last.is_some() => run.lines[1] = line,
            _ => self.runs.push(Run { span, start, lines: [line; 2] }),
        }
        self.last = Some(cells.map(String::from));
        Ok(())
    }

    /// Finds or begins the frame with this label and time. Numbers put frames in order, and names leave them as met.
    fn span(&mut self, [label, time]: [&str; 2]) -> Parsed<usize> {
        let [key, clock] = self.columns().map(|at| at.map_or(String::new(), |at| quote(&self.header.titles[at].text)));
        if self.spans.is_empty() {
            let stem = number(label).map_or(label.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'), |_| "");
            self.stem = (label.is_empty() || stem != label && !stem.contains(char::is_numeric)).then(|| stem.into());
        }
        let is_new = !self.spans.is_empty() && self.stem.is_none() && !self.labels.contains_key(label);
        let numbered = self.stem.as_ref().map(|stem| number(label.strip_prefix(stem).unwrap_or(label)));
        let (label, rank) = match numbered {
            Some(value) => value.map(|value| (joined(&[value + 0.0]), value)),
            None if is_new && key == clock => Err(Fault::new(format!(
                "{} is not a number, so it cannot put the frames in order; give the times as numbers, or name the \
                 column `frame` in «columns» to keep the order of the file",
                quote(label)
            ))),
            None if label.is_empty() => Err(Fault::new("the frame's name is missing")),
            None => Ok((label.into(), self.spans.len() as f64)),
        }
        .map_err(|fault| fault.within(&format!("column {key}")))?;
        let (at, time) = (*self.labels.entry(label).or_insert(self.spans.len()), number(time).ok());
        if at == self.spans.len() {
            let notes = Vec::from_iter(is_new.then(|| "frames with no numbers keep the order of the file".into()));
            self.spans.push(Span { rank, time, notes, ..Span::new(self.header.clone(), self.settings.clone()) });
        }
        let span = &mut self.spans[at];
        if !Rc::ptr_eq(&span.header, &self.header) {
            return Err(Fault::new("this frame has rows under two different headers; give the table one"));
        }
        match (span.time, time) {
            (Some(first), Some(second)) if first != second => Err(Fault::new(format!(
                "the columns {key} and {clock} disagree: one frame has the times {first} and {second}; correct one, \
                 or leave it out by naming it `_` in «columns»"
            ))),
            _ => {
                span.time = span.time.or(time);
                Ok(at)
            }
        }
    }
}

/// Hands `each` the rows from the line `first` to the line `last`, which lie ahead.
pub fn each_row(lines: &mut Lines, [first, last]: [u32; 2], mut each: impl FnMut(Line) -> Parsed<()>) -> Parsed<()> {
    lines.skip_to(first)?;
    loop {
        let line = lines.require("its last frame, so it has changed while being read")?;
        each(line)?;
        if line.number >= last {
            return Ok(());
        }
    }
}
