//! Uneven starts: some of the balls in dense clouds, and the rest spread round them.

use super::{Room, lattice, scatter};
use crate::Result;
use crate::digits::rounded;
use crate::error::refuse;
use crate::physics::vector::{add_scaled, scale, square, sub};
use crate::physics::{Ball, Domain, Vector, mix};
use crate::scenario::{Scenario, Start};
use crate::setup::{each, fit};

/// The shape of every cloud of a start.
#[derive(Clone, Copy)]
struct Shape {
    /// The walled box that just holds it.
    bounds: Domain,
    /// Unless it fills its bounds.
    radius: Option<f64>,
}

impl Shape {
    /// How far outside the cloud a point is that is `offset` from its middle; negative inside.
    fn distance(&self, offset: Vector) -> f64 {
        match self.radius {
            Some(radius) => square(offset).sqrt() - radius,
            None => (0..self.bounds.dim).map(|d| offset[d].abs() - 0.5 * self.bounds.size[d]).fold(f64::MIN, f64::max),
        }
    }
}

fn centre(domain: &Domain) -> Vector {
    std::array::from_fn(|d| if d < domain.dim { 0.5 * domain.size[d] } else { 0.0 })
}

/// Returns how many of the first balls are in clouds.
pub(super) fn place(scenario: &Scenario, whole: &Room, balls: &mut [Ball]) -> Result<usize> {
    let (domain, cloud, seed) = (whole.domain, &scenario.cloud, scenario.seed());
    let (volume, count) = (cloud.volume.unwrap_or(1.0), cloud.count.unwrap_or(1) as usize);
    let volume_of_each = volume * domain.volume() / count as f64;
    let shape = if scenario.start == Some(Start::Corner) {
        let sides = scale(domain.size, fit::root(volume, domain.dim));
        Shape { bounds: Domain::new(domain.dim, sides, [false; 3]), radius: None }
    } else {
        let radius = fit::root(volume_of_each / domain.ball_volume(1.0), domain.dim);
        Shape { bounds: Domain::new(domain.dim, [2.0 * radius; 3], [false; 3]), radius: Some(radius) }
    };
    let middles = middles(scenario, &domain, &shape, count)?;

    let inside = libm::round(cloud.share.unwrap_or(1.0) * balls.len() as f64) as usize;
    for (index, &middle) in middles.iter().enumerate() {
        let members = &mut balls[index * inside / count..(index + 1) * inside / count];
        let within = |x: Vector, radius: f64| {
            let offset = sub(x, centre(&shape.bounds));
            shape.distance(offset) <= -radius && whole.allows(add_scaled(middle, offset, 1.0), radius)
        };
        let room = Room { domain: shape.bounds, allows: Some(&within), volume: volume_of_each };
        let place = if whole.allows.is_some() { "what the obstacles leave of a cloud" } else { "a cloud" };
        fill(&room, members, seed, place, "raise «cloud.volume», or lower «cloud.share» or «density»")?;
        each(members, |ball| ball.x = add_scaled(ball.x, sub(middle, centre(&shape.bounds)), 1.0));
    }
    let without = |x: Vector, radius: f64| {
        middles.iter().all(|&middle| shape.distance(domain.nearest_separation(x, middle)) >= radius)
            && whole.allows(x, radius)
    };
    let room = Room { domain, allows: Some(&without), volume: (1.0 - volume) * whole.volume };
    fill(&room, &mut balls[inside..], seed, "the rest of the box", "raise «cloud.share», or lower «cloud.volume»")?;
    Ok(inside)
}

fn middles(scenario: &Scenario, domain: &Domain, shape: &Shape, count: usize) -> Result<Vec<Vector>> {
    let Some(radius) = shape.radius else { return Ok(vec![centre(&shape.bounds)]) };
    let mut clouds: Vec<Ball> =
        (0..count as u32).map(|id| Ball::new(id, centre(domain), [0.0; 3], radius, 1.0)).collect();
    // Walls keep each cloud in one piece.
    let walled = Room::all_of(Domain { periodic: [false; 3], ..*domain });
    let fits = match count {
        1 => 2.0 * radius <= domain.size[fit::shortest_axis(domain)],
        _ => (0..20).any(|attempt| scatter::place(&walled, &mut clouds, 1.0, mix(scenario.seed(), attempt))),
    };
    if !fits {
        refuse!(
            "{count} round cloud(s) of radius {} do not fit in a box of {}: lower «cloud.volume»",
            rounded(radius),
            fit::sides(domain)
        );
    }
    if scenario.start == Some(Start::Drift) {
        clouds[0].x[0] = radius.max(0.25 * domain.size[0]);
    }
    Ok(clouds.iter().map(|cloud| cloud.x).collect())
}

pub(super) fn fill(room: &Room, balls: &mut [Ball], seed: u64, place: &str, remedy: &str) -> Result<()> {
    let fits = || 2.0 * fit::largest_radius(balls) < room.domain.size[fit::shortest_axis(&room.domain)];
    if balls.is_empty()
        || fits() && (scatter::try_place(room, balls, seed) || lattice::fill(room, balls, seed).is_some())
    {
        return Ok(());
    }
    let packing = fit::packing(&room.domain, balls) * room.domain.volume() / room.volume;
    refuse!("{} balls do not fit in {place}, at packing fraction {}: {remedy}", balls.len(), rounded(packing))
}
