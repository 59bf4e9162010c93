//! A measured list of sizes, whose balls a start places.

use super::kinds;
use crate::formats::{self, Frame, ReadOptions};
use crate::scenario::{Scenario, Species, refuse};
use crate::setup::context::Setup;
use crate::{Error, Result};

impl Scenario {
    pub(crate) fn read_options(&self) -> ReadOptions {
        ReadOptions { format: self.format, frame: self.frame }
    }

    /// Whether a state file says where the balls are.
    pub(crate) fn input_places_balls(&self) -> bool {
        self.input.is_some() && !self.sizes_only
    }

    /// This scenario with `sizes_only`, if it lacks that key although its input has nothing else to give.
    pub(crate) fn with_sizes_found(&self) -> Option<Scenario> {
        let path = self.input.as_ref().filter(|_| !self.sizes_only)?;
        formats::lists_sizes(path, self.format, &self.columns).then(|| Scenario { sizes_only: true, ..self.clone() })
    }

    pub(crate) fn check_sizes(&self) -> Result<()> {
        if self.input.is_none() && (self.sizes_only || !self.columns.is_empty()) {
            refuse!("--columns and sizes_only are about an input file: name one, or leave them out");
        }
        let is_sized = |kind: &Species| kind.radius.or(kind.polydispersity).is_some();
        if self.sizes_only && (self.radius.is_some() || self.species.iter().any(is_sized)) {
            refuse!(
                "the input lists the sizes of the balls: leave out --radius, and any species' radius and polydispersity"
            );
        }
        if self.sizes_only && self.regrow {
            refuse!("--regrow is about balls that a file places, and this input gives only sizes: leave it out");
        }
        Ok(())
    }
}

/// The list and its species, if the scenario has one. It sets the number of balls unless that is given.
pub(in crate::setup) fn read(setup: &mut Setup) -> Result<Option<(Frame, Vec<Species>)>> {
    let scenario = &mut setup.scenario;
    let Some(path) = scenario.input.clone() else { return Ok(None) };
    let mut list = formats::read_sizes(&path, scenario.read_options(), &scenario.columns, scenario.dim.unwrap_or(3))?;
    let listed = list.count() as u64;
    if list.radii.is_none() || listed == 0 {
        refuse!("{} lists no sizes: give it a column `radius` or `diameter`, and a row for each ball", path.display());
    }
    let kinds = kinds(scenario, &list).map_err(|error| Error::Input(format!("{}: {error}", path.display())))?;
    setup.notes.append(&mut list.notes);
    setup.notes.push(match *scenario.balls.get_or_insert(listed) {
        balls if balls == listed => format!("the input gives the sizes of {listed} balls, and the start places them"),
        balls => format!("the {balls} balls take sizes evenly from the {listed} that the input lists"),
    });
    Ok(Some((list, kinds)))
}
