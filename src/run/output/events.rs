//! The event log, as CSV or Parquet: the same rows for either, from balls and from rigid bodies.

#[cfg(feature = "parquet")]
use super::parquet::ParquetFile;
use super::text::{TextFile, TextMark};
use crate::files::{Rows, in_blocks};
use crate::state::{Contact, Event, EventKind, Party};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::path::Path;

/// One event. Its first four columns are `time,kind,a,b`.
pub struct Row {
    pub time: f64,
    pub kind: &'static str,
    pub a: u32,
    pub b: Option<u32>,
    /// The other columns, with NaN for an empty cell. Any beyond the log's own are left out.
    pub numbers: SmallVec<[f64; 25]>,
}

/// The end of the log at a checkpoint.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct EventMark {
    #[serde(flatten)]
    end: TextMark,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    parquet: Option<Unwritten>,
}

/// What a Parquet file is still owed. A checkpoint holds it, so that a stop leaves no trace in the finished file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Unwritten {
    /// The rows that do not yet fill a group, one after another. A kind is its place in `kinds`.
    pub cells: Vec<f64>,
    pub kinds: Vec<String>,
    /// The groups in the file, for its footer.
    pub groups: Vec<Group>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Group {
    pub rows: u32,
    /// Of its first and its last event.
    pub times: [f64; 2],
    /// For each column, the bytes of its dictionary and of the whole.
    pub chunks: Vec<[u32; 2]>,
}

pub enum EventLog {
    /// With the count of `Row::numbers` that it holds.
    Csv(TextFile, usize),
    #[cfg(feature = "parquet")]
    Parquet(ParquetFile),
}

fn is_parquet(path: &Path) -> bool {
    path.extension().is_some_and(|end| ["parquet", "pq"].iter().any(|known| end.eq_ignore_ascii_case(known)))
}

/// Refuses a name that promises Parquet where there would be none.
pub(super) fn check_names(events: Option<&Path>, log: Option<&Path>) -> Result<()> {
    if let Some(path) = log.filter(|path| is_parquet(path)) {
        return Err(Error::output(format!(
            "«output.log={}»: only «output.events» can be Parquet. Name it .csv",
            path.display()
        )));
    }
    match events.filter(|path| is_parquet(path) && !cfg!(feature = "parquet")) {
        Some(path) => Err(no_parquet(path)),
        None => Ok(()),
    }
}

fn no_parquet(path: &Path) -> Error {
    let remedy = "name it .csv, or build warpball with its default features";
    Error::output(format!("«output.events={}»: this warpball was built without Parquet; {remedy}", path.display()))
}

fn columns(vectors: &[&str], dim: usize) -> String {
    let axes = |of| ["x", "y", "z"][..dim].iter().map(move |axis| format!("{of}{axis}"));
    vectors.iter().flat_map(axes).collect::<Vec<_>>().join(",")
}

impl EventLog {
    /// `columns` names the `Row::numbers`, between commas. Only Parquet has those in `more`.
    fn open(path: &Path, mark: Option<&EventMark>, columns: &str, more: &[&str]) -> Result<EventLog> {
        let file = |start: &str| match mark {
            Some(mark) => TextFile::reopen(path, mark.end),
            None => TextFile::create(path, start),
        };
        let mut names: Vec<_> = columns.split(',').collect();
        // A log goes on as it began, and version 0.1.0 wrote CSV under any name.
        if !mark.map_or(is_parquet(path), |mark| mark.parquet.is_some()) {
            return Ok(EventLog::Csv(file(&format!("time,kind,a,b,{columns}\n"))?, names.len()));
        }
        names.extend(more);
        #[cfg(feature = "parquet")]
        {
            let unwritten = mark.and_then(|mark| mark.parquet.clone()).unwrap_or_default();
            ParquetFile::new(file(ParquetFile::MAGIC)?, &names, unwritten).map(EventLog::Parquet)
        }
        #[cfg(not(feature = "parquet"))]
        Err(no_parquet(path))
    }

    pub fn of_balls(path: &Path, mark: Option<&EventMark>, dim: usize) -> Result<EventLog> {
        EventLog::open(path, mark, &columns(&["a", "b", "av", "bv"], dim), &["impulse"])
    }

    pub fn of_bodies(path: &Path, mark: Option<&EventMark>) -> Result<EventLog> {
        EventLog::open(path, mark, &(columns(&["a", "b", "av", "bv", "aw", "bw", "p", "n"], 3) + ",impulse"), &[])
    }

    pub fn append(&mut self, count: usize, row: impl Fn(usize) -> Row) -> Result<()> {
        match self {
            EventLog::Csv(file, width) => {
                let fill = |index, line: &mut Rows| {
                    let Row { time, kind, a, b, numbers } = row(index);
                    line.numbers(&[time]).text(kind).integers(&[a]);
                    if let Some(b) = b { line.integers(&[b]) } else { line.text("") }.numbers(&numbers[..*width]);
                };
                in_blocks(count, b',', fill, |text| file.append(text))
            }
            #[cfg(feature = "parquet")]
            EventLog::Parquet(file) => (0..count).try_for_each(|index| file.push(&row(index))),
        }
    }

    /// Makes everything so far durable, once the mark is in a checkpoint.
    pub fn sync(&mut self) -> Result<EventMark> {
        match self {
            EventLog::Csv(file, _) => file.sync().map(|end| EventMark { end, parquet: None }),
            #[cfg(feature = "parquet")]
            EventLog::Parquet(file) => file.sync().map(|(end, rest)| EventMark { end, parquet: Some(rest) }),
        }
    }

    /// Ends the file. Dropping the log does so too, but cannot report a failure.
    pub fn close(self) -> Result<()> {
        match self {
            EventLog::Csv(..) => Ok(()),
            #[cfg(feature = "parquet")]
            EventLog::Parquet(mut file) => file.close(),
        }
    }
}

impl Row {
    pub fn of(event: &Event, contact: Option<&Contact>, dim: usize) -> Row {
        const EMPTY: [f64; 3] = [f64::NAN; 3];
        let other = match event.kind() {
            EventKind::Wall(index) | EventKind::Obstacle(index) => Some(index),
            _ => event.b.map(|b| b.id),
        };
        let b = |part: fn(Party) -> [f64; 3]| event.b.map_or(EMPTY, part);
        let mut numbers = SmallVec::new();
        for vector in [event.a.position, b(|b| b.position), event.a.velocity, b(|b| b.velocity)] {
            numbers.extend_from_slice(&vector[..dim]);
        }
        if let Some(&Contact { spins: (a, b), point, normal }) = contact {
            numbers.extend_from_slice([a, b.unwrap_or(EMPTY), point, normal].as_flattened());
        }
        numbers.push(event.impulse);
        let kind = event.kind_name(if contact.is_some() { "body" } else { "ball" });
        Row { time: event.time, kind, a: event.a.id, b: other, numbers }
    }
}
