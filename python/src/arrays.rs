//! Frames as dictionaries of arrays, and their files. Every vector has three components here.

use crate::{Arguments, raised};
use numpy::{Element, IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArrayDyn};
use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, sync_channel};
use warpball::cli::embed;
use warpball::formats::{Bonds, Frame, Species};

pub fn rows<T: Element, const N: usize>(py: Python<'_>, rows: Vec<[T; N]>) -> PyResult<Bound<'_, PyArray2<T>>> {
    let count = rows.len();
    rows.into_flattened().into_pyarray(py).reshape([count, N])
}

pub fn to_dict(py: Python<'_>, frame: Frame) -> PyResult<Bound<'_, PyDict>> {
    let dict = PyDict::new(py);
    dict.set_item("dim", frame.dim)?;
    dict.set_item("box", frame.lengths)?;
    dict.set_item("periodic", frame.periodic)?;
    dict.set_item("time", frame.time)?;
    dict.set_item("positions", rows(py, frame.positions)?)?;
    dict.set_item("velocities", frame.velocities.map(|it| rows(py, it)).transpose()?)?;
    dict.set_item("spins", frame.spins.map(|it| rows(py, it)).transpose()?)?;
    dict.set_item("images", frame.images.map(|it| rows(py, it)).transpose()?)?;
    dict.set_item("radii", frame.radii.map(|it| it.into_pyarray(py)))?;
    dict.set_item("masses", frame.masses.map(|it| it.into_pyarray(py)))?;
    dict.set_item("ids", frame.ids.map(|it| it.into_pyarray(py)))?;
    dict.set_item("types", frame.species.map(|it| (it.index.into_pyarray(py), it.names)))?;
    let bonds = frame.bonds.into_iter().map(|it| Ok((rows(py, it.pairs)?, it.length, it.name)));
    dict.set_item("bonds", bonds.collect::<PyResult<Vec<_>>>()?)?;
    dict.set_item("notes", frame.notes)?;
    Ok(dict)
}

/// In the order of its indices, whatever its strides.
fn flat<T: Element + Copy>(array: Bound<'_, PyAny>) -> PyResult<Vec<T>> {
    Ok(array.extract::<PyReadonlyArrayDyn<T>>()?.as_array().iter().copied().collect())
}

fn chunked<T: Element + Copy, const N: usize>(array: Bound<'_, PyAny>) -> PyResult<Vec<[T; N]>> {
    Ok(flat(array)?.as_chunks().0.to_vec())
}

pub fn of_dict(dict: &Bound<'_, PyAny>) -> PyResult<Frame> {
    let given = |key: &str| dict.get_item(key).ok().filter(|value| !value.is_none());
    let mut frame = Frame::default();
    (frame.dim, frame.time) = (dict.get_item("dim")?.extract()?, dict.get_item("time")?.extract()?);
    (frame.lengths, frame.periodic) = (dict.get_item("box")?.extract()?, dict.get_item("periodic")?.extract()?);
    frame.positions = chunked(dict.get_item("positions")?)?;
    frame.velocities = given("velocities").map(chunked).transpose()?;
    frame.spins = given("spins").map(chunked).transpose()?;
    frame.images = given("images").map(chunked).transpose()?;
    frame.radii = given("radii").map(flat).transpose()?;
    frame.masses = given("masses").map(flat).transpose()?;
    frame.ids = given("ids").map(flat).transpose()?;
    if let Some(types) = given("types") {
        let species = frame.species.insert(Species::default());
        (species.index, species.names) = (flat(types.get_item(0)?)?, types.get_item(1)?.extract()?);
    }
    for given in dict.get_item("bonds")?.try_iter()? {
        let (given, bonds) = (given?, frame.bonds.push_mut(Bonds::default()));
        bonds.pairs = chunked(given.get_item(0)?)?;
        (bonds.length, bonds.name) = (given.get_item(1)?.extract()?, given.get_item(2)?.extract()?);
    }
    Ok(frame)
}

#[pyfunction]
pub fn read(py: Python<'_>, arguments: Arguments) -> PyResult<Bound<'_, PyDict>> {
    to_dict(py, py.detach(|| embed::read(&embed::scenario(None, &arguments)?)).map_err(raised)?)
}

/// Returns notes on what the format could not hold.
#[pyfunction]
pub fn write(py: Python, path: PathBuf, frame: &Bound<'_, PyAny>, arguments: Arguments) -> PyResult<Vec<String>> {
    let (frame, keys) = (of_dict(frame)?, embed::scenario(None, &arguments).map_err(raised)?);
    py.detach(|| embed::write(&path, keys.format, &frame, keys.output.force)).map_err(raised)
}

/// The frames of a file, one at a time. A reader must stay on one thread, so it has its own.
#[pyclass(frozen)]
pub struct Reader(Mutex<Receiver<warpball::Result<Frame>>>);

#[pymethods]
impl Reader {
    #[new]
    fn new(arguments: Arguments) -> PyResult<Reader> {
        let (keys, (sender, receiver)) = (embed::scenario(None, &arguments).map_err(raised)?, sync_channel(0));
        std::thread::Builder::new().spawn(move || match embed::read_all(&keys) {
            Ok(mut frames) => frames.all(|frame| sender.send(frame).is_ok()),
            Err(error) => sender.send(Err(error)).is_ok(),
        })?;
        Ok(Reader(Mutex::new(receiver)))
    }

    fn next<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let frame = py.detach(|| self.0.lock().recv().ok()).transpose().map_err(raised)?;
        frame.map(|frame| to_dict(py, frame)).transpose()
    }
}
