//! Rigid bodies from a file that a run of them has written.

use super::kinds;
use crate::Result;
use crate::bodies::{Body, Solid, State, Vector};
use crate::error::refuse;
use crate::formats::poses::{self, BodyRow, Poses};
use crate::scenario::{self, BodyShape, PerAxis, Scenario};
use std::sync::Arc;

/// The scenario with the cage of its input, and a table for each kind in it that has none, if that input is of bodies.
pub fn with_kinds(given: &Scenario) -> Result<Option<Scenario>> {
    let holds_bodies = |path| poses::holds_bodies(path, given.format, &given.columns);
    match given.input.as_ref().filter(|path| given.has_bodies() && path.is_file() || holds_bodies(path)) {
        Some(path) => {
            let file = poses::read(path, given.read_options(), &given.columns, &mut Vec::new())?;
            described(given, &file).map(Some).map_err(|error| error.at(path.display()))
        }
        None => Ok(None),
    }
}

fn described(given: &Scenario, file: &Poses) -> Result<Scenario> {
    let mut scenario = given.clone();
    scenario.lengths = scenario.lengths.or(file.cage.map(|sides| PerAxis(sides.into())));
    for row in &file.bodies {
        if tables_of(&scenario, row).next().is_some() {
            continue;
        }
        let known =
            |(name, size): &(String, _)| Some((*BodyShape::ALL.iter().find(|it| it.to_string() == *name)?, *size));
        let Some((shape, size)) = row.shape.as_ref().and_then(known).filter(|(shape, _)| *shape != BodyShape::Mesh)
        else {
            let (name, mass) = (&row.name, row.mass);
            refuse!(
                "it does not hold the shape of `{name}`: give a «body» of that name and of mass {mass}, and this file as «input»"
            );
        };
        let size = Some(PerAxis(size[..if shape == BodyShape::Box { 3 } else { 1 }].into()));
        let (name, shape, mass) = (Some(row.name.clone()), Some(shape), Some(row.mass));
        scenario.body.push(scenario::Body { name, shape, size, mass, count: Some(0), ..Default::default() });
        scenario.check_bodies()?;
    }
    if !scenario.has_bodies() {
        refuse!("its frame holds no bodies: choose another «frame»");
    }
    Ok(scenario)
}

/// The places of the tables that describe a row.
fn tables_of<'a>(scenario: &'a Scenario, row: &'a BodyRow) -> impl Iterator<Item = u32> + 'a {
    let describes = |table: &scenario::Body| {
        let size = table.size.as_ref().map_or([1.0; 3], PerAxis::spread);
        let shape = if table.shape() == BodyShape::Cube { BodyShape::Box } else { table.shape() };
        let is_same =
            |(name, its): &(String, _)| *name == shape.to_string() && (*its == size || shape == BodyShape::Mesh);
        table.label() == row.name && table.mass.unwrap_or(scenario.mass()) == row.mass && row.shape.iter().all(is_same)
    };
    (0..).zip(&scenario.body).filter(move |(_, table)| describes(table)).map(|(kind, _)| kind)
}

/// In id order. The scenario has come through `with_kinds`.
pub(super) fn read(scenario: &Scenario, file: &Poses, solids: &[Arc<Solid>]) -> Result<Vec<Body>> {
    let body = |row: &BodyRow| {
        let [kind] = tables_of(scenario, row).collect::<Vec<_>>()[..] else {
            refuse!(
                "exactly one «body» must be named `{}` and have its mass: give each kind a name of its own",
                row.name
            );
        };
        if !row.orientation.iter().map(|part| part * part).sum::<f64>().is_normal() {
            refuse!("the orientation of body {} is no rotation: give a quaternion, such as 0, 0, 0, 1", row.id);
        }
        let (velocity, spin, orientation) = (Some(row.velocity), Some(row.spin), Some(row.orientation));
        let (table, solid) =
            (scenario::Body { velocity, spin, orientation, ..Default::default() }, &solids[kind as usize]);
        let mut body = Body { x: row.position.into(), ..Body::new(row.id, kind, 0.0) };
        body.orientation = kinds::orientation(&table, solid).unwrap_or(solid.frame);
        kinds::set_moving(&mut body, &table, solid, 0, 0.0);
        Ok(body)
    };
    let mut bodies = file.bodies.iter().map(body).collect::<Result<Vec<_>>>()?;
    bodies.sort_by_key(|body| body.id);
    if let Some([_, twin]) = bodies.array_windows().find(|[a, b]| a.id == b.id) {
        refuse!("two bodies have the id {}: ids must differ", twin.id);
    }
    if bodies.last().is_some_and(|body| body.id >= 1 << 31) {
        refuse!("a body has too large an id: number them below {}", 1_u32 << 31);
    }
    Ok(bodies)
}

pub(super) fn check_clear(state: &State) -> Result<()> {
    let is_outside = |body: &&Body| body.x.cmplt(Vector::ZERO).any() || body.x.cmpgt(state.cage.size).any();
    if let Some(body) = state.bodies.iter().find(is_outside) {
        refuse!("body {} of «input» is outside the cage: give a «box» that holds it", body.id);
    }
    if state.least_gap().is_some_and(|gap| gap <= 0.0) {
        refuse!(
            "the bodies of «input» overlap each other or a wall: give the shapes and the «box» that they were run with"
        );
    }
    Ok(())
}
