//! The fixed balls of a state file. They may overlap each other and the walls, so they are set aside while the others are
//! checked and repaired.

use crate::Result;
use crate::error::refuse;
use crate::formats::Frame;
use crate::physics::Ball;
use crate::scenario::Scenario;

/// Takes them out of `balls`, which are in the frame's order, and out of what the frame names balls by. `moving` says
/// whether the file's velocities are kept.
pub(super) fn set_aside(
    scenario: &Scenario,
    frame: &mut Frame,
    balls: &mut Vec<Ball>,
    moving: bool,
) -> Result<Vec<Ball>> {
    if !balls.iter().any(Ball::is_fixed) {
        return Ok(Vec::new());
    }
    if scenario.regrow || scenario.density.is_some() || scenario.start.is_some() {
        refuse!("«regrow», «density» and «start=jammed» cannot move its fixed balls: leave them out");
    }
    // A species that the scenario fixes is stopped where it is.
    let is_restless = |row: usize, ball: &Ball| ball.is_fixed() && ball.v != [0.0; 3] && frame.mass(row) == ball.mass;
    if let Some(row) = (0..balls.len()).find(|&row| moving && is_restless(row, &balls[row])) {
        refuse!(
            "{} has infinite mass, which fixes it, but also a velocity: make that 0, or give it a large finite mass",
            frame.name_ball(row)
        );
    }
    frame.lines = frame.lines.iter().zip(&*balls).filter(|(_, ball)| !ball.is_fixed()).map(|(&line, _)| line).collect();
    let fixed = balls.extract_if(.., |ball| ball.is_fixed()).collect();
    frame.ids = Some(balls.iter().map(|ball| ball.id).collect());
    Ok(fixed)
}
