//! Which engine a scenario gets, and with how many threads and sectors.

use crate::Result;
use crate::balls::{EngineOptions, Partition};
use crate::bodies::{Method, Options, State};
use crate::error::refuse;
use crate::physics::{Domain, Dynamics};
use crate::ranks::World;
use crate::scenario::{BroadPhase, EngineName, Scenario};
use crate::warp::{Settings, Synchronisation, available_threads};

/// With fewer bodies than this for each, a thread costs more in ghosts and waiting than it brings.
const BODIES_A_THREAD: usize = 250;

pub fn options(scenario: &Scenario, state: &State, records_events: bool, notes: &mut Vec<String>) -> Result<Options> {
    let (table, name, given) = (&scenario.engine, scenario.engine.name(), scenario.engine_options());
    let threads = table.threads.is_some_and(|threads| threads > 1).then_some("engine.threads");
    let parallel = threads.or(table.time_warp_key()).or(given.trace.then_some("output.trace"));
    if let Some(key) = parallel.filter(|_| name != EngineName::Warp) {
        let serial = if table.kind.is_some() { "this «engine.kind»" } else { "«engine.broad_phase=sweep»" };
        refuse!("«{key}» is for Time Warp, and {serial} is serial: leave one of them out");
    }
    let mut kernel = Settings {
        window: given.window,
        sync: if given.conservative { Synchronisation::Conservative } else { Synchronisation::Optimistic },
        history_bytes: given.history_bytes,
        pin: given.pin,
        trace: given.trace,
        hostile: given.hostile,
        ..Settings::default()
    };
    let method = match (name, table.broad_phase) {
        (EngineName::Serial, Some(BroadPhase::Sweep)) => Method::Sweep,
        (EngineName::Serial, _) => Method::Serial,
        (EngineName::Oracle, None) => Method::Oracle,
        (EngineName::Oracle, _) => refuse!("«engine.kind=oracle» tries all pairs: leave out «engine.broad_phase»"),
        (_, Some(BroadPhase::Sweep)) => {
            refuse!("«engine.broad_phase=sweep» is serial: give «engine.kind=serial», or «engine.broad_phase=grid»")
        }
        _ => {
            let (cage, count) = (&state.cage, state.bodies.len());
            let dynamics = Dynamics::new(Domain::new(3, cage.size.into(), [false; 3]), 0);
            let diameter = state.bodies.iter().map(|body| 2.0 * cage.solid(body).radius()).fold(0.0, f64::max);
            let threads = given.threads.unwrap_or(available_threads().min(count / BODIES_A_THREAD));
            let mut told = Vec::new();
            let wanted = EngineOptions { threads: Some(threads), ..given };
            let partition = Partition::choose(World::ALONE, &wanted, &dynamics, count, diameter, &mut told);
            if table.threads.is_some() || table.sectors.is_some() {
                notes.extend(told);
            }
            kernel.threads = partition.threads;
            Method::Warp(partition.shape)
        }
    };
    Ok(Options { method, kernel, records_events })
}
