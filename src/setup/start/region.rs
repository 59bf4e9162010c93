//! A start in one part of the box.

use super::{Room, cloud, lattice};
use crate::Result;
use crate::error::refuse;
use crate::physics::vector::{add, by_axis, sub};
use crate::physics::{Ball, Domain, Vector};
use crate::scenario::{PerAxis, Region, Scenario, Start};
use crate::setup::{each, fit};

pub(super) fn place(scenario: &Scenario, region: &Region, whole: &Room, balls: &mut [Ball]) -> Result<()> {
    let (domain, seed) = (&whole.domain, scenario.seed());
    let mut low = region.low.as_ref().map_or([0.0; 3], PerAxis::spread);
    let high = region.high.as_ref().map_or(domain.size, PerAxis::spread);
    low[domain.dim..].fill(0.0);
    if let Some(d) = (0..domain.dim).find(|&d| low[d] >= high[d] || high[d] > domain.size[d]) {
        refuse!(
            "the region runs from {} to {} along {}: it must rise, and lie within the box of {}",
            low[d],
            high[d],
            fit::AXES[d],
            fit::sides(domain)
        );
    }
    let sides = sub(high, low);
    let part = Domain::new(domain.dim, sides, by_axis(|d| domain.periodic[d] && sides[d] == domain.size[d]));
    let allows = |x: Vector, radius: f64| whole.allows(add(x, low), radius);
    let room = Room { domain: part, allows: Some(&allows), volume: part.volume() };
    if !matches!(scenario.start, Some(Start::Lattice | Start::Crystal)) {
        cloud::fill(&room, balls, seed, "the region", "enlarge [region], or give fewer «balls»")?;
    } else if lattice::fill(&room, balls, seed).is_none() {
        refuse!("no lattice holds {} balls in the region: enlarge [region], or give fewer «balls»", balls.len());
    }
    each(balls, |ball| ball.x = add(ball.x, low));
    Ok(())
}
