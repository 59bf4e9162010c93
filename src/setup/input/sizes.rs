//! A measured list of sizes, whose balls a start places.

use super::kinds;
use crate::Result;
use crate::error::refuse;
use crate::formats::{self, Frame};
use crate::scenario::Species;
use crate::setup::context::Setup;

/// The list and its species, if the scenario has one. It sets the number of balls unless that is given.
pub(in crate::setup) fn read(setup: &mut Setup) -> Result<Option<(Frame, Vec<Species>)>> {
    let scenario = &mut setup.scenario;
    let Some(path) = scenario.input.clone() else { return Ok(None) };
    let mut list = formats::read_sizes(&path, scenario.read_options(), &scenario.columns, scenario.dim())?;
    let listed = list.count() as u64;
    if list.radii.is_none() || listed == 0 {
        refuse!("{} lists no sizes: give it a column `radius` or `diameter`, and a row for each ball", path.display());
    }
    let kinds = kinds(scenario, &list).map_err(|error| error.at(path.display()))?;
    setup.notes.append(&mut list.notes);
    setup.notes.push(match *scenario.balls.get_or_insert(listed) {
        balls if balls == listed => format!("the input gives the sizes of {listed} balls, and the start places them"),
        balls => format!("the {balls} balls take sizes evenly from the {listed} that the input lists"),
    });
    Ok(Some((list, kinds)))
}
