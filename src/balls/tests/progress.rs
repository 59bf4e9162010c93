//! No setting lets speculation run away, and a stop never waits for it.

use super::*;
use crate::scenario::Scenario;
use crate::setup::prepare;
use std::time::Instant;

fn state(keys: &str) -> State {
    prepare(&Scenario::from_toml(&keys.replace(';', "\n")).unwrap(), &mut |_, _| Ok(())).unwrap().state
}

#[test]
fn a_window_that_is_far_too_wide_wastes_a_bounded_share_of_the_work() {
    let state = state("balls = 1000; density = 0.2; gravity = 10");
    let truth = run(&state, options(EngineKind::Serial), 2.0).unwrap();
    for rollback in [crate::balls::Rollback::Ball, crate::balls::Rollback::Sector] {
        let wide =
            run(&state, EngineOptions { window: Some(100.0), rollback, ..warp(1, Split::Count(5)) }, 2.0).unwrap();
        wide.assert_same(&truth, "a wide window");
        let processed = wide.engine.profile().unwrap().total.processed;
        assert!(processed < 5 * truth.events.len() as u64, "{processed} for {}", truth.events.len());
    }
}

/// Under an odd hostile seed every deadline is met by going back to GVT, unless catching up takes no time at all.
#[test]
fn a_stop_that_goes_back_to_gvt_changes_nothing() {
    for (seed, keys) in
        [(1, "density = 0.3"), (3, "density = 0.1; gravity = 1; restitution = 0.7"), (5, "dim = 2; boundary = 'wall'")]
    {
        let state = state(&format!("balls = 150; {keys}"));
        let truth = run(&state, options(EngineKind::Oracle), 3.0).unwrap();
        let hostile = EngineOptions { hostile: Some(seed), fixed_borders: true, ..warp(1, Split::Count(4)) };
        let (mut engine, mut tally, mut events) = (Engine::new(state, hostile).unwrap(), Tally::default(), Vec::new());
        while engine.time() < 3.0 {
            let harvest = engine.advance(3.0, Some(Instant::now())).unwrap();
            tally.merge(&harvest.tally);
            events.extend(harvest.events);
        }
        assert!(engine.work().rebuilds > 10, "it never went back");
        Outcome { state: engine.state(), tally, events, engine }.assert_same(&truth, keys);
    }
}
