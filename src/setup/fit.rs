//! Whether balls can fit their box at all.

use crate::Result;
use crate::digits::rounded;
use crate::error::refuse;
use crate::keys::{LEAST, MOST};
use crate::physics::vector::taxicab;
use crate::physics::{Ball, Domain};
use crate::state::{Balls, State};
use rayon::prelude::*;

pub(super) const AXES: [char; 3] = ['x', 'y', 'z'];

/// A side of the box over a radius, beyond which rounding a position moves a ball by over 1e-4 of its size.
const MAX_SPAN: f64 = 1e12;

pub(super) fn largest_radius(balls: &(impl Balls + ?Sized)) -> f64 {
    balls.range(|ball| ball.radius).1.max(0.0)
}

pub(super) fn are_equal(balls: &(impl Balls + ?Sized)) -> bool {
    let (least, most) = balls.range(|ball| ball.radius);
    least >= most
}

pub(super) fn mean_diameter(balls: &(impl Balls + ?Sized)) -> f64 {
    2.0 * balls.sum(|ball| ball.radius) / balls.count().max(1) as f64
}

pub(super) fn packing(domain: &Domain, balls: &(impl Balls + ?Sized)) -> f64 {
    balls.sum(|ball| domain.ball_volume(ball.radius)) / domain.volume()
}

pub(super) fn shortest_axis(domain: &Domain) -> usize {
    (0..domain.dim).min_by(|&a, &b| domain.size[a].total_cmp(&domain.size[b])).unwrap_or(0)
}

/// The `dim`th root: the change of lengths that changes volumes by `ratio`.
pub(super) fn root(ratio: f64, dim: usize) -> f64 {
    if dim == 2 { ratio.sqrt() } else { libm::cbrt(ratio) }
}

/// The packing fraction of a perfect crystal of equal balls.
pub(super) fn close_packing(dim: usize) -> f64 {
    std::f64::consts::PI / if dim == 2 { 12f64 } else { 18f64 }.sqrt()
}

/// Refuses balls that no arrangement could fit into the box, of which the share `free` is open to them. If their sizes
/// are `listed`, no key changes those.
pub(super) fn check_room(domain: &Domain, free: f64, balls: &(impl Balls + ?Sized), listed: bool) -> Result<()> {
    let (packing, equal) = (packing(domain, balls) / free, are_equal(balls));
    if packing >= if equal { close_packing(domain.dim) } else { 1.0 } {
        let limit = match (equal, domain.dim) {
            (false, _) => "nothing packs closer than 1",
            (true, 2) => "equal disks pack no closer than 0.9069",
            (true, _) => "equal spheres pack no closer than 0.7405",
        };
        let keys = if listed { "«density» or «balls»" } else { "«density», «balls» or «radius»" };
        refuse!(
            "packing fraction {} ({} balls in a box of {}) is impossible, since {limit}: lower {keys}, or enlarge «box»",
            rounded(packing),
            balls.count(),
            sides(domain)
        );
    }
    check_width(domain, balls, listed)
}

pub(super) fn check_width(domain: &Domain, balls: &(impl Balls + ?Sized), listed: bool) -> Result<()> {
    let (diameter, axis) = (2.0 * largest_radius(balls), shortest_axis(domain));
    if diameter >= domain.size[axis] {
        let keys = if listed { "«density»" } else { "«radius» or «density»" };
        refuse!(
            "a ball of diameter {} has no room in a box that is {} wide along {}: enlarge «box», or lower {keys}",
            rounded(diameter),
            rounded(domain.size[axis]),
            AXES[axis]
        );
    }
    Ok(())
}

/// Refuses what floating point cannot follow.
pub(super) fn check_magnitudes(domain: &Domain, balls: &[Ball]) -> Result<()> {
    let sane = |value: f64| (LEAST..=MOST).contains(&value);
    if !domain.size.into_iter().all(sane) {
        refuse!("the box is {}, and its sides must be between {LEAST:e} and {MOST:e}: change the units", sides(domain));
    }
    let longest = domain.size[..domain.dim].iter().copied().fold(0.0, f64::max);
    let fault = |ball: &Ball| {
        if !sane(ball.mass) && !ball.is_fixed() {
            Some(format!("mass {:e}, outside {LEAST:e} to {MOST:e}: change the units", ball.mass))
        } else if ball.radius != 0.0 && (ball.radius < LEAST || longest > MAX_SPAN * ball.radius) {
            Some(format!(
                "radius {:e}, which rounding would lose in a box of {}: use a smaller box or larger balls",
                ball.radius,
                sides(domain)
            ))
        } else if !(0.0..=MOST).contains(&taxicab(ball.v)) {
            Some(format!("velocity {:?}, beyond {MOST:e}: change the units", ball.v))
        } else {
            None
        }
    };
    match balls.par_iter().with_min_len(super::GRAIN).find_map_first(|ball| Some((ball.id, fault(ball)?))) {
        Some((id, fault)) => refuse!("ball {id} has {fault}"),
        None => Ok(()),
    }
}

/// Refuses a density that was given beside everything that decides it, unless it agrees to about four digits.
pub(super) fn check_agreement(
    domain: &Domain,
    free: f64,
    balls: &(impl Balls + ?Sized),
    density: f64,
    listed: bool,
) -> Result<()> {
    let packing = packing(domain, balls) / free;
    if (packing / density - 1.0).abs() > 1e-3 {
        let keys = if listed { "«box»" } else { "«balls», «radius», «box»" };
        refuse!(
            "«density={density}» does not match: {} balls of this size in a box of {} have packing fraction {}. \
             Leave out one of {keys} and «density»",
            balls.count(),
            sides(domain),
            rounded(packing)
        );
    }
    Ok(())
}

pub(super) fn sides(domain: &Domain) -> String {
    domain.size[..domain.dim].iter().map(|&side| rounded(side)).collect::<Vec<_>>().join(" x ")
}

/// The mean diameter, or for points a small part of the box.
pub(super) fn length(state: &State) -> f64 {
    let (diameter, domain) = (mean_diameter(state), &state.dynamics.domain);
    if diameter > 0.0 { diameter } else { 1e-6 * domain.size[domain.dim - 1] }
}

/// One significant digit, so that a default reads as a choice and not as a measurement.
pub(super) fn tidy(value: f64) -> f64 {
    crate::digits::significant(value, 1)
}

pub(super) fn move_inside(domain: &Domain, ball: &mut Ball) {
    for d in (0..3).filter(|&d| domain.is_walled(d)) {
        ball.x[d] = ball.x[d].min(domain.size[d] - ball.radius).max(ball.radius);
    }
}
