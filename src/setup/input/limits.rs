//! Holds the balls of a state file to their bonds, and to cores that are not their radii.

use super::overlaps::{Source, wall_depth};
use crate::Result;
use crate::digits::rounded;
use crate::error::refuse;
use crate::physics::{Ball, Interactions};
use crate::setup::context::Setup;
use crate::setup::fit::move_inside;
use crate::setup::{each, tangle};

/// Mends the faults that the file's precision explains, or with `may_move` any, and refuses the others.
pub(super) fn repair(
    setup: &mut Setup,
    source: &Source,
    all: &Interactions,
    balls: &mut [Ball],
    may_move: bool,
) -> Result<()> {
    let (domain, mut deepest) = (&source.domain, 0.0_f64);
    let name = |row: usize| source.frame.name_ball(row);
    if super::relax::is_heap(balls) {
        refuse!("many of its balls are in one place: leave the file out, or give a smaller «radius»");
    }
    for limit in tangle::limits(all, domain, balls) {
        let ([a, b], excess) = (limit.rows, limit.excess(domain, balls));
        if excess > source.explained(balls[a].radius + balls[b].radius) && !may_move {
            let (law, keys) = match limit.most.is_finite() {
                true => (format!("bond is from {} to {}", rounded(limit.least), rounded(limit.most)), "«bond_length»"),
                false => (format!("core is {}", rounded(limit.least)), "«radius» or core"),
            };
            let distance = rounded(limit.distance(domain, balls));
            refuse!(
                "{} and {} are {distance} apart, but their {law}: give another {keys}, or «regrow» to move them",
                name(a),
                name(b)
            );
        }
        deepest = deepest.max(excess);
    }
    for (row, ball) in balls.iter().enumerate().filter(|_| domain.has_walls()) {
        let depth = wall_depth(domain, ball).0;
        if depth > source.explained(2.0 * ball.radius) && !may_move {
            refuse!(
                "{} reaches {} outside a wall: give a larger «box», or «regrow» to move it",
                name(row),
                rounded(depth)
            );
        }
        deepest = deepest.max(depth);
    }
    if deepest > all.slack / 64.0 {
        each(balls, |ball| move_inside(domain, ball));
        tangle::settle(setup, all, domain, balls, deepest)?;
        setup.notes.push(format!("balls were moved to mend cores and bonds that were off by up to {deepest:.1e}"));
    }
    Ok(())
}
