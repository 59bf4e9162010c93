//! The first state of a run that spans ranks.

use super::context::Progress;
use super::prepare::{Prepared, prepare, prepare_in_place};
use crate::physics::Dynamics;
use crate::ranks::World;
use crate::scenario::Scenario;
use crate::state::{Balls, State};
use crate::{Error, Result};

/// As `prepare`, with the same bits, and each rank gets one stretch of the balls. It is collective.
///
/// Each rank makes its own part of a lattice, and of a fluid that is grown from one. Any other start is made by the root, which needs room for all of it.
pub(crate) fn prepare_across(world: World, scenario: &Scenario, progress: Progress) -> Result<Prepared> {
    if world.is_alone() {
        return prepare(scenario, progress);
    }
    if let Some(prepared) = prepare_in_place(world, scenario, progress)? {
        return Ok(prepared);
    }
    let (mut balls, mut tagged, mut told) = (Vec::new(), Vec::new(), Vec::new());
    if world.is_root() {
        let Prepared { state, resolved, species, notes, warnings } = prepare(scenario, progress)?;
        tagged = state.tagged().collect();
        told = rmp_serde::to_vec_named(&(state.dynamics, state.period, resolved.to_table()?, species, notes, warnings))
            .map_err(|error| Error::setting(format!("cannot tell the other ranks the scenario: {error}")))?;
        balls = state.balls;
    }
    let (dynamics, period, resolved, species, notes, warnings): (Dynamics, f64, toml::Table, _, _, _) =
        rmp_serde::from_slice(&world.broadcast(|| told)).map_err(|error| Error::Failed(error.to_string()))?;
    let mut state = State { dynamics, origin: 0.0, clock: 0.0, period, balls, extras: Default::default(), world };
    let count = state.count() as u64;
    state.balls = world.deal(state.balls, |index, _| world.holder_of(index as u64, count));
    state.extras = world.deal(tagged, |index, _| world.holder_of(index as u64, count)).into_iter().collect();
    state.balls.sort_unstable_by_key(|ball| ball.id);
    Ok(Prepared { state, resolved: Scenario::from_table(resolved)?, species, notes, warnings })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ranks::threads::on_ranks;

    #[test]
    fn each_rank_makes_its_own_part_of_a_default_start_with_the_bits_of_the_whole() {
        for keys in ["density = 0.3", "density = 0.48", "density = 0.6", "density = 0.7\ndim = 2"] {
            let scenario = Scenario::from_toml(&format!("balls = 601\n{keys}\nengine.threads = 1")).unwrap();
            let digest = on_ranks(3, |world| {
                let state =
                    prepare_in_place(world, &scenario, &mut |_, _| Ok(()))?.expect("no rank needs them all").state;
                assert!(state.balls.len() <= 201);
                Ok(state.digest())
            });
            assert_eq!(digest.unwrap(), prepare(&scenario, &mut |_, _| Ok(())).unwrap().state.digest(), "{keys}");
        }
    }
}
