//! Runs the engine on a melted fluid, and prints what that took as one line of JSON.

// The rest of the product is what uses much of these, and exports the rest.
#![allow(dead_code, unused_imports, unused_macros, clippy::enum_variant_names, clippy::wrong_self_convention)]

#[path = "../../../src/balls/mod.rs"]
mod balls;
#[path = "../../../src/digits.rs"]
mod digits;
#[path = "../../../src/error.rs"]
mod error;
#[path = "../../../src/files/mod.rs"]
mod files;
#[path = "../../../src/physics/mod.rs"]
mod physics;
#[path = "../../../src/ranks/mod.rs"]
mod ranks;
#[path = "../../../src/space/mod.rs"]
mod space;
#[path = "../../../src/state/mod.rs"]
mod state;
#[path = "../../../src/warp/mod.rs"]
mod warp;

mod flags;
mod start;

use balls::Engine;
use error::{Error, Result};
use flags::Flags;
use std::process::ExitCode;
use std::time::Instant;

fn run() -> Result<serde_json::Value> {
    let flags = Flags::parse(std::env::args().skip(1)).map_err(Error::setting)?;
    let state = start::melted(&flags.fluid, flags.state.as_deref())?;
    let began = Instant::now();
    let mut engine = Engine::new(state, flags.engine)?;
    let setup_seconds = began.elapsed().as_secs_f64();
    let harvest = engine.advance(flags.time, None)?;
    let run_seconds = began.elapsed().as_secs_f64() - setup_seconds;
    let profile = engine.profile();
    let total = profile.as_ref().map(|profile| &profile.total);
    Ok(serde_json::json!({
        "collisions": harvest.tally.collisions,
        "run_seconds": run_seconds,
        "setup_seconds": setup_seconds,
        "collisions_per_second": harvest.tally.collisions as f64 / run_seconds,
        "digest": format!("{:016x}", engine.state().digest()),
        "steps": total.map(|total| total.steps),
        "messages": total.map(|total| total.messages),
        "undone": total.map(|total| total.states_undone),
        "threads": profile.as_ref().map(|profile| profile.threads),
        "thread_changes": profile.as_ref().map(|profile| profile.thread_changes),
        "search": engine.search().map(balls::Search::name),
        "moves": engine.work().cell_crossings,
        "lanes": engine.work().pair_tests,
        "rebuilds": engine.work().rebuilds,
    }))
}

fn main() -> ExitCode {
    match run() {
        Ok(line) => println!("{line}"),
        Err(error) => {
            eprintln!("{error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
