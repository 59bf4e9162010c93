//! The box of a state file's balls.

use crate::formats::Frame;
use crate::physics::{Ball, Domain, Vector};
use crate::scenario::PerAxis;
use crate::setup::context::Setup;
use crate::setup::{each, fit};
use crate::state::Balls;
use std::array::from_fn;

/// The least and the most that any ball reaches along each axis.
fn extent(balls: &[Ball]) -> [(f64, f64); 3] {
    from_fn(|d| (balls.range(|ball| ball.x[d] - ball.radius).0, balls.range(|ball| ball.x[d] + ball.radius).1))
}

/// The sides of a box just outside the balls. It leaves some room, or a row of touching balls would be wedged.
pub(super) fn snug_sides(balls: &[Ball]) -> Vector {
    let widths = extent(balls).map(|(low, high)| (high - low).max(0.0));
    let room = [fit::largest_radius(balls), 0.01 * widths.into_iter().fold(0.0, f64::max)]
        .into_iter()
        .find(|&room| room > 0.0);
    widths.map(|width| width + room.unwrap_or(1.0))
}

/// The scenario's box, or else the file's, or else one just outside the balls, which are moved into it if need be.
pub(super) fn choose_box(setup: &mut Setup, frame: &Frame, balls: &mut [Ball]) -> Domain {
    let scenario = &setup.scenario;
    let (given, dim) = (scenario.lengths.as_ref().map(PerAxis::spread), frame.dim);
    let sides = given.or(frame.lengths);
    let stated = scenario.boundary.as_ref().map(PerAxis::periodic).or(frame.periodic);
    let periodic =
        stated.unwrap_or(if sides.is_some() { scenario.default_boundary(dim).periodic() } else { [false; 3] });
    let domain = Domain::new(dim, sides.unwrap_or_else(|| snug_sides(balls)), periodic);
    if stated.is_none() && frame.lengths.is_some() && !domain.has_walls() {
        setup.notes.push("the file does not say what bounds its box, so it is periodic; see --boundary".into());
    }
    if (given.is_none() && frame.lengths.is_some()) || balls.is_empty() {
        return domain;
    }

    // The balls were not laid out for this box, so its origin is ours to choose.
    let extent = extent(balls);
    let shift: Vector = from_fn(|d| {
        let ((low, high), size) = (extent[d], domain.size[d]);
        let sticks_out =
            domain.is_walled(d) && (low < -1e-6 * size || high > size * (1.0 + 1e-6)) && high - low <= size;
        if d < dim && (sides.is_none() || sticks_out) { 0.5 * (size - low - high) } else { 0.0 }
    });
    each(balls, |ball| ball.x = from_fn(|d| ball.x[d] + shift[d]));
    let moved = shift[..dim].iter().map(|&by| crate::digits::rounded(by)).collect::<Vec<_>>().join(", ");
    if sides.is_none() {
        setup.notes.push(format!(
            "the file has no box, so {} just outside its balls, which are moved by ({moved}) into a box of {}; --box \
             sets another",
            if domain.has_walls() { "walls stand" } else { "periodic faces lie" },
            fit::sides(&domain)
        ));
    } else if shift != [0.0; 3] {
        setup.notes.push(format!("the balls are moved by ({moved}), to the middle of --box"));
    }
    domain
}
