//! A run. No call holds the interpreter while it works.

use crate::arrays::{of_dict, rows, to_dict};
use crate::{Arguments, raised};
use numpy::{IntoPyArray, PyArray1, PyArray2};
use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::path::PathBuf;
use std::sync::Arc;
use warpball::cli::embed::{self, Source};
use warpball::{Error, Event, EventKind, Summary};

type Columns<'py> = Vec<(String, Bound<'py, PyArray1<f64>>)>;
/// The JSON, the lines for people, the tables and the notes.
type Results<'py> = (String, Vec<(String, String)>, Vec<(&'static str, Columns<'py>)>, Vec<String>);
/// The time, the kind, the two ids or -1, the impulse, and then the two positions and the two velocities.
type EventRow = [f64; 17];

#[pyclass(frozen)]
pub struct Run {
    run: Mutex<Option<warpball::Run>>,
    /// Present while events are wanted.
    events: Arc<Mutex<Option<Vec<EventRow>>>>,
}

fn row(event: &Event) -> EventRow {
    let (kind, other) = match event.kind() {
        EventKind::Collision => (0.0, event.b.map(|b| b.id)),
        EventKind::Wall(wall) => (1.0, Some(wall)),
        EventKind::Obstacle(obstacle) => (2.0, Some(obstacle)),
        _ => (3.0, None),
    };
    let b = event.b.map_or([[f64::NAN; 3]; 2], |b| [b.position, b.velocity]);
    let mut row = [0.0; 17];
    row[..5].copy_from_slice(&[event.time, kind, event.a.id.into(), other.map_or(-1.0, f64::from), event.impulse]);
    row[5..].copy_from_slice([event.a.position, b[0], event.a.velocity, b[1]].as_flattened());
    row
}

fn results(py: Python<'_>, summary: Summary) -> PyResult<Results<'_>> {
    let json = serde_json::to_string(&summary).map_err(|error| raised(Error::Failed(error.to_string())))?;
    let columns = |table: &warpball::measure::Table| {
        (table.name, table.columns().iter().map(|name| (name.clone(), table.column(name).into_pyarray(py))).collect())
    };
    Ok((json, summary.rows(), summary.tables.iter().map(columns).collect(), summary.notes))
}

impl Run {
    fn holding<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut Option<warpball::Run>) -> Option<warpball::Result<T>> + Send,
    ) -> PyResult<T> {
        let ended = || Err(Error::Failed("this simulation has ended: start another, or resume its checkpoint".into()));
        py.detach(|| work(&mut self.run.lock()).unwrap_or_else(ended)).map_err(raised)
    }

    fn with<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut warpball::Run) -> warpball::Result<T> + Send,
    ) -> PyResult<T> {
        self.holding(py, |run| run.as_mut().map(work))
    }
}

#[pymethods]
impl Run {
    /// An exception from `progress` ends the set-up.
    #[new]
    fn new(
        py: Python,
        input: Option<PathBuf>,
        arguments: Arguments,
        balls: Option<&Bound<'_, PyAny>>,
        checkpoint: Option<PathBuf>,
        carry_on: bool,
        progress: Py<PyAny>,
    ) -> PyResult<Run> {
        let source = match (balls, &checkpoint) {
            (Some(balls), _) => Source::Balls(Box::new(of_dict(balls)?)),
            (_, Some(path)) => Source::Checkpoint(path),
            _ if carry_on => Source::Either,
            _ => Source::Scenario,
        };
        let mut interruption = None;
        let opened = py.detach(|| {
            let mut tell = |stage: &str, share: f64| {
                let told = Python::attach(|py| py.check_signals().and_then(|()| progress.call1(py, (stage, share))));
                told.map(drop).map_err(|error| Error::Failed(interruption.insert(error).to_string()))
            };
            embed::open(&embed::scenario(input.as_deref(), &arguments)?, source, input.as_deref(), &mut tell)
        });
        let run = opened.map_err(|error| interruption.unwrap_or_else(|| raised(error)))?;
        Ok(Run { run: Mutex::new(Some(run)), events: Arc::default() })
    }

    /// Whether there is more to do before `goal`, the time, the collisions, and new notes.
    fn step(&self, py: Python, goal: f64) -> PyResult<(bool, f64, u64, Vec<String>)> {
        self.with(py, |run| Ok((embed::step(run, goal)?, run.time(), run.collisions(), run.take_notes())))
    }

    /// The time, the end time and the collisions.
    fn clock(&self, py: Python) -> PyResult<(f64, f64, u64)> {
        self.with(py, |run| Ok((run.time(), run.end_time(), run.collisions())))
    }

    fn set_end_time(&self, py: Python, time: f64) -> PyResult<()> {
        self.with(py, |run| run.set_end_time(time))
    }

    fn dim(&self, py: Python) -> PyResult<usize> {
        self.with(py, |run| Ok(run.dim()))
    }

    fn positions<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        rows(py, self.with(py, |run| Ok(run.positions()))?)
    }

    fn velocities<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        rows(py, self.with(py, |run| Ok(run.velocities()))?)
    }

    /// The orientation and the spin of each rigid body.
    fn poses<'py>(&self, py: Python<'py>) -> PyResult<[Bound<'py, PyArray2<f64>>; 2]> {
        let (orientations, spins) =
            self.with(py, |run| Ok(run.poses().iter().map(|it| (it.orientation, it.spin)).unzip()))?;
        Ok([rows(py, orientations)?, rows(py, spins)?])
    }

    fn frame<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        to_dict(py, self.with(py, |run| Ok(run.frame()))?)
    }

    fn digest(&self, py: Python) -> PyResult<String> {
        self.with(py, |run| Ok(run.digest()))
    }

    /// To be called once. Nothing is kept but between `keep_events` with true and with false.
    fn observe(&self, py: Python) -> PyResult<()> {
        let events = self.events.clone();
        self.with(py, |run| run.observe(move |event| events.lock().iter_mut().for_each(|rows| rows.push(row(event)))))
    }

    /// Returns those that were kept until now.
    fn keep_events<'py>(&self, py: Python<'py>, keeps: bool) -> PyResult<Bound<'py, PyArray2<f64>>> {
        rows(py, std::mem::replace(&mut *self.events.lock(), keeps.then(Vec::new)).unwrap_or_default())
    }

    /// The arguments are the keys of the first decision of a scenario. Returns its time, and new notes.
    fn decide(&self, py: Python, arguments: Arguments) -> PyResult<(f64, Vec<String>)> {
        self.with(py, |run| {
            let decision = embed::scenario(None, &arguments)?.decision.pop().unwrap_or_default();
            Ok((run.decide(decision)?, run.take_notes()))
        })
    }

    fn save(&self, py: Python, path: PathBuf, force: bool) -> PyResult<()> {
        self.with(py, |run| run.save_checkpoint(path, force))
    }

    fn report(&self, py: Python) -> PyResult<String> {
        self.with(py, |run| Ok(run.report()))
    }

    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Results<'py>> {
        results(py, self.with(py, |run| Ok(run.summary()))?)
    }

    fn stop<'py>(&self, py: Python<'py>) -> PyResult<Results<'py>> {
        results(py, self.holding(py, |run| run.take().map(warpball::Run::stop))?)
    }
}
