//! A scenario across ranks: what cannot be spread, and the first state of what can.

use super::prepare::{Prepared, Progress, prepare, prepare_in_place};
use super::{EngineName, Scenario, refuse};
use crate::physics::Dynamics;
use crate::state::{Balls, State};
use crate::world::World;
use crate::{Error, Result};

impl Scenario {
    /// Refuses what runs in one process only.
    pub(crate) fn check_for_ranks(&self) -> Result<()> {
        if self.has_bodies() {
            refuse!("--mpi does not work with rigid bodies: run them on one machine's threads");
        }
        let engine = &self.engine;
        let alone = match engine.name() {
            _ if engine.geometry().is_some() => "--cells",
            _ if engine.replay.is_some() => "engine.replay",
            _ if engine.hostile.is_some() => "engine.hostile",
            EngineName::Warp => return Ok(()),
            other => &format!("--engine {other:?}").to_lowercase(),
        };
        refuse!("{alone} runs in one process, and --mpi spreads a run over several: leave one of them out")
    }
}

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
    let (mut balls, mut told) = (Vec::new(), Vec::new());
    if world.is_root() {
        let Prepared { state, resolved, species, notes, warnings } = prepare(scenario, progress)?;
        told = rmp_serde::to_vec_named(&(state.dynamics, state.period, resolved, species, notes, warnings))
            .map_err(|error| Error::Input(format!("cannot tell the other ranks the scenario: {error}")))?;
        balls = state.balls;
    }
    let (dynamics, period, resolved, species, notes, warnings): (Dynamics, f64, Scenario, _, _, _) =
        rmp_serde::from_slice(&world.broadcast(|| told)).map_err(|error| Error::Failed(error.to_string()))?;
    let mut state = State { dynamics, origin: 0.0, clock: 0.0, period, balls, world };
    let count = state.count() as u64;
    state.balls = world.deal(state.balls, |index, _| world.holder_of(index as u64, count));
    state.balls.sort_unstable_by_key(|ball| ball.id);
    Ok(Prepared { state, resolved, species, notes, warnings })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::world::threads::on_ranks;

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
