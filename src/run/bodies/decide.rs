//! Adding, removing and kicking bodies at a stop. Only the bodies concerned get new segments.

use super::Books;
use crate::bodies::{Body, Solid, State, Vector};
use crate::scenario::{self, Action, Decision, PerAxis, Scenario};
use crate::setup::bodies::place::Room;
use crate::setup::bodies::{self as setup, kinds};
use crate::{Error, Result};
use std::sync::Arc;

impl Books {
    pub(super) fn next_decision(&self, scenario: &Scenario) -> f64 {
        scenario.decision.get(self.decided).and_then(|decision| decision.time).unwrap_or(f64::INFINITY)
    }

    /// One that cannot be made is no reason to lose a run, and gets a note.
    pub(super) fn make_due_decisions(&mut self, scenario: &Scenario, state: &mut State, notes: &mut Vec<String>) {
        while self.next_decision(scenario) <= state.time {
            match self.apply(scenario, &scenario.decision[self.decided], state.clone()) {
                Ok(next) => *state = next,
                Err(error) => notes.push(format!("the decision at time {} is skipped, since {error}", state.time)),
            }
            self.decided += 1;
        }
    }

    /// The books change only if this succeeds.
    pub(super) fn apply(&mut self, scenario: &Scenario, decision: &Decision, mut state: State) -> Result<State> {
        let (energy, count) = (state.energy(), state.bodies.len());
        let mut name = String::new();
        match (decision.action, vector(&decision.velocity)) {
            (Some(Action::Add), _) => name = self.add(scenario, decision, &mut state)?,
            (_, Some(change)) => {
                for row in chosen(decision, &state)? {
                    let now = state.present(&state.bodies[row]);
                    state.bodies[row] = Body { v: now.v + Vector::from(change), stalls: 0, ..now };
                }
            }
            (_, None) => {
                let (doomed, mut rows) = (chosen(decision, &state)?, 0..);
                state.bodies.retain(|_| rows.next().is_some_and(|row| doomed.binary_search(&row).is_err()));
            }
        }
        setup::check_clock(&state, scenario.time())?;
        self.names.resize(state.cage.solids.len(), name);
        self.next_id += state.bodies.len().saturating_sub(count) as u32;
        self.energy += state.energy() - energy;
        Ok(state)
    }

    /// Gives the name of the bodies' kind, which may be new.
    fn add(&self, scenario: &Scenario, decision: &Decision, state: &mut State) -> Result<String> {
        let (solid, name) = self.solid(scenario, decision, state)?;
        let solids = &mut state.cage.solids;
        let is_same =
            |(known, its): (&Arc<Solid>, &String)| (&known.form, known.mass, its) == (&solid.form, solid.mass, &name);
        let kind = solids.iter().zip(&self.names).position(is_same).unwrap_or(solids.len());
        if kind == solids.len() {
            solids.push(solid);
        }
        let ids = self.next_id..self.next_id + decision.count();
        let mut added: Vec<Body> = ids.map(|id| Body::new(id, kind as u32, state.time)).collect();
        let mut room = Room::new(&state.cage, &[&state.bodies[..], &added].concat());
        state.bodies.iter().for_each(|body| room.occupy(&state.present(body)));
        let [position, velocity] = [&decision.position, &decision.velocity].map(vector);
        let own = scenario.body.get(kind).filter(|_| decision.shape.is_none()).cloned().unwrap_or_default();
        // A table's place is for its own body, unless it has none.
        let position = position.or(own.position.filter(|_| own.count == Some(0) && added.len() == 1));
        let table = scenario::Body { position, velocity: velocity.or(own.velocity), ..own };
        let (seed, temperature) = (scenario.seed(), scenario.temperature());
        for body in &mut added {
            room.scatter(body, &table, seed).map_err(|met| Error::setting(met.explain("the new body")))?;
            kinds::set_moving(body, &table, &state.cage.solids[kind], seed, temperature);
        }
        state.bodies.extend(added);
        Ok(name)
    }

    /// What is added: one of the scenario's kinds, or else a shape that is by default as large and heavy as the first.
    fn solid(&self, scenario: &Scenario, decision: &Decision, state: &State) -> Result<(Arc<Solid>, String)> {
        let Decision { shape, size, mass, species, .. } = decision.clone();
        if shape.is_none() {
            let kind = self.names.iter().position(|name| Some(name) == species.as_ref()).unwrap_or(0);
            return Ok((state.cage.solids[kind].clone(), self.names[kind].clone()));
        }
        let (mut table, first) = (scenario::Body { shape, size, mass, ..Default::default() }, &scenario.body[0]);
        let solid = kinds::resolve(&mut table, kinds::size_of(first), state.cage.solids[0].mass, &mut Vec::new())?;
        setup::check_tolerance(&state.cage, kinds::size_of(&table), "the new body")?;
        Ok((Arc::new(solid), table.label()))
    }
}

fn vector(values: &Option<PerAxis<f64>>) -> Option<[f64; 3]> {
    values.as_ref()?.0[..].try_into().ok()
}

/// The rows of the bodies that a removal or a kick means, in order.
fn chosen(decision: &Decision, state: &State) -> Result<Vec<usize>> {
    let (rows, point) = (0..state.bodies.len(), Vector::from(vector(&decision.position).unwrap_or_default()));
    let distance = |&row: &usize| {
        let Body { x, v, t0, .. } = state.bodies[row];
        point.distance(x + v * (state.time - t0))
    };
    let found: Vec<usize> = match (decision.body, decision.within) {
        (Some(id), _) => rows.filter(|&row| state.bodies[row].id == id).collect(),
        (None, Some(within)) => rows.filter(|row| distance(row) <= within).collect(),
        (None, None) => rows.min_by(|a, b| distance(a).total_cmp(&distance(b))).into_iter().collect(),
    };
    if found.is_empty() { Err(Error::setting("there is no such body in the cage")) } else { Ok(found) }
}
