//! Takes the balls of infinite mass out of a start, and makes them the last obstacle.

use super::free_volume::spread;
use super::{OVERLAP, Site};
use crate::Result;
use crate::digits::rounded;
use crate::error::refuse;
use crate::physics::triangle::Path;
use crate::physics::vector::{add, add_scaled, by_axis, square, sub};
use crate::physics::{Ball, Domain, Dynamics, FixedBall, Obstacles, Vector};
use crate::scenario::Scenario;
use crate::setup::fit::AXES;
use crate::state::Sum;
use rayon::prelude::*;

/// Every rank holds them all, in about 400 bytes each.
const MAX_FIXED: usize = 20_000_000;
/// The points that measure the balls that overlap something: for all of them, and at least for each.
const POINTS: usize = 1 << 17;
const LEAST_POINTS: usize = 8;

/// The obstacles, with any fixed balls among them. `balls` keeps the others.
pub(in crate::setup) fn take_fixed(
    scenario: &Scenario,
    domain: Domain,
    meshes: Option<Obstacles>,
    balls: &mut Vec<Ball>,
) -> Result<Option<Obstacles>> {
    let count = balls.iter().filter(|ball| ball.is_fixed()).count();
    if count == 0 {
        return Ok(meshes);
    }
    if count > MAX_FIXED {
        refuse!("{count} balls are fixed, and the most is {MAX_FIXED}: give fewer, or make them a mesh");
    }
    if scenario.engine.dt.is_some() {
        refuse!("«engine.kind=stepped» would step balls through the fixed ones: use an exact engine");
    }
    let mut fixed: Vec<_> = balls.extract_if(.., |ball| ball.is_fixed()).map(|ball| FixedBall::of(&ball)).collect();
    fixed.sort_unstable_by_key(|ball| ball.id);
    for ball in &mut fixed {
        domain.wrap(&mut ball.x, &mut ball.images);
        check_place(&domain, ball)?;
    }
    let mut obstacles = Obstacles::with_fixed(meshes, &domain, fixed);
    obstacles.index();
    let Some(site) = Site::of(&Dynamics { obstacles: Some(obstacles), ..Dynamics::new(domain, 0) }) else {
        unreachable!("there are obstacles")
    };
    let overlap = |ball: &Ball| {
        let is_deep = |_, other: &FixedBall, distance| distance < ball.radius - OVERLAP * (ball.radius + other.radius);
        Some((ball.id, site.find_fixed(ball.x, ball.radius, is_deep)?.id))
    };
    if let Some((id, other)) = balls.par_iter().find_map_first(overlap) {
        refuse!("ball {id} overlaps the fixed ball {other}: move or remove one of them, or give a smaller «radius»");
    }
    site.measured().map(Some)
}

fn check_place(domain: &Domain, ball: &FixedBall) -> Result<()> {
    let FixedBall { id, x, radius, .. } = *ball;
    for (d, axis) in AXES.into_iter().enumerate().take(domain.dim) {
        if domain.periodic[d] && 2.0 * radius > domain.size[d] {
            refuse!("the fixed ball {id} is wider than the periodic box along {axis}: enlarge «box»");
        }
        if x[d] + radius < 0.0 || x[d] - radius > domain.size[d] {
            refuse!(
                "the fixed ball {id} is outside the box, at {axis} = {}: remove it, or enlarge «box»",
                rounded(x[d])
            );
        }
    }
    Ok(())
}

impl Site {
    /// A fixed ball that passes `test`, which is given its index, itself and the distance from its surface to `x`. Only
    /// those within `reach` are sure to be tried.
    pub(super) fn find_fixed(
        &self,
        x: Vector,
        reach: f64,
        test: impl Fn(usize, &FixedBall, f64) -> bool,
    ) -> Option<&FixedBall> {
        let (surfaces, mut found) = (&*self.obstacles.surfaces, None);
        let search = self.obstacles.search.as_deref().unwrap_or(surfaces);
        self.matter.domain.each_image(&surfaces.bounds, &[sub(x, [reach; 3]), add(x, [reach; 3])], |shift| {
            let path = Path { x: sub(x, shift), v: [0.0; 3], acceleration: [0.0; 3], radius: reach, growth: 0.0 };
            search.balls_along(&path, 0.0, 0.0, &mut |index| {
                let ball = &surfaces.balls[index as usize];
                found = found.or(test(index as usize, ball, ball.distance(path.x)).then_some(ball));
                if found.is_some() { -1.0 } else { 0.0 }
            });
        });
        found
    }

    /// The obstacles with the volume and the area of their fixed balls. Those may overlap each other, a wall or a mesh,
    /// and what is left of such a ball is found from evenly spread points.
    fn measured(self) -> Result<Obstacles> {
        let (domain, surfaces) = (self.matter.domain, &self.obstacles.surfaces);
        let is_in_box = |x: Vector, room: f64| {
            (0..3).all(|d| !domain.is_walled(d) || (room..=domain.size[d] - room).contains(&x[d]))
        };
        let is_whole = |(index, ball): (usize, &FixedBall)| {
            is_in_box(ball.x, ball.radius)
                && self.clears_meshes(ball.x, ball.radius)
                && self
                    .find_fixed(ball.x, ball.radius, |other, _, distance| other != index && distance < ball.radius)
                    .is_none()
        };
        let whole: Vec<bool> = surfaces.balls.par_iter().enumerate().map(is_whole).collect();
        let points = (POINTS / whole.iter().filter(|&&whole| !whole).count().max(1)).max(LEAST_POINTS);
        let shares = |(index, ball): (usize, &FixedBall)| {
            if whole[index] {
                return [1.0; 2];
            }
            let in_cube = |step: usize| spread((4 * index * points + step) as u32);
            let centred = |unit: Vector| by_axis(|d| if d < domain.dim { 2.0 * unit[d] - 1.0 } else { 0.0 });
            let offsets = (1..).map(in_cube).map(centred).filter(|&offset| (1e-12..1.0).contains(&square(offset)));
            let is_open = |x: Vector, rivals: usize| {
                let covers = |other, _: &FixedBall, distance| other != index && other < rivals && distance < 0.0;
                is_in_box(x, 0.0) && self.matter.is_free(x) && self.find_fixed(x, 0.0, covers).is_none()
            };
            // A point within several balls counts for the first of them.
            let inside = |&offset: &Vector| is_open(add_scaled(ball.x, offset, ball.radius), index);
            let bare =
                |&offset: &Vector| is_open(add_scaled(ball.x, offset, ball.radius / square(offset).sqrt()), usize::MAX);
            let offsets: Vec<Vector> = offsets.take(points).collect();
            [offsets.iter().copied().filter(inside).count(), offsets.iter().copied().filter(bare).count()]
                .map(|count| count as f64 / points as f64)
        };
        let measures = |(index, ball): (usize, &FixedBall)| {
            let [solid, bare] = shares((index, ball));
            let area = domain.dim as f64 * domain.ball_volume(1.0) * ball.radius.powi(domain.dim as i32 - 1);
            [solid * domain.ball_volume(ball.radius), bare * area]
        };
        let each: Vec<[f64; 2]> = surfaces.balls.par_iter().enumerate().map(measures).collect();
        let [volume, area] = [0, 1].map(|part| Sum::over(&each, |measures| measures[part]));
        let mut obstacles = self.obstacles;
        let surfaces = std::sync::Arc::make_mut(&mut obstacles.surfaces);
        surfaces.free_volume -= volume;
        surfaces.areas.last_mut().into_iter().for_each(|last| *last = area);
        if surfaces.free_volume <= 0.0 {
            refuse!("the fixed balls leave no room that can be measured: give fewer or smaller ones");
        }
        Ok(obstacles)
    }
}
