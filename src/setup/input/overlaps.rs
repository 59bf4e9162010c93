//! Overlaps in a state file: left alone, repaired or refused, by their depth.

use super::enclose::snug_sides;
use crate::Result;
use crate::digits::rounded;
use crate::error::refuse;
use crate::formats::Frame;
use crate::physics::vector::{add_scaled, square, sub};
use crate::physics::{Ball, Domain, Random, Stream, Vector};
use crate::setup::context::Setup;
use crate::setup::each;
use crate::setup::fit::move_inside;
use crate::setup::fit::{self, AXES};
use crate::space::pairs::{Pair, Pairs, Reach};
use crate::state::{Balls, Sum};

/// A file may have been through float32 before it was written with more digits, so this share of a contact distance is
/// always put down to rounding. More than `DEEPEST` never is.
const FLOAT32: f64 = 5e-7;
const DEEPEST: f64 = 0.05;
/// The most collisions a ball that are worth running when only a file's rounding keeps the balls from jamming.
const JAMMED_COLLISIONS: f64 = 1e4;

/// Where the balls came from. They are in the order of the frame's rows.
pub(super) struct Source<'a> {
    pub frame: &'a Frame,
    /// Whether the radii were given, and are not just the default.
    pub sized: bool,
    pub domain: Domain,
}

fn pairs<'a>(domain: &Domain, balls: &'a [Ball]) -> Pairs<impl Fn(usize) -> (Vector, f64) + Sync + use<'a>> {
    Pairs::new(domain, balls.len(), |row| (balls[row].x, balls[row].radius))
}

fn depth(pair: &Pair) -> f64 {
    pair.contact - pair.distance()
}

/// How far a ball reaches through the walls, and along which axis most.
pub(super) fn wall_depth(domain: &Domain, ball: &Ball) -> (f64, usize) {
    let depths =
        (0..3).filter(|&d| domain.is_walled(d)).map(|d| (ball.radius - ball.x[d].min(domain.size[d] - ball.x[d]), d));
    depths.fold((f64::NEG_INFINITY, 0), |most, depth| if depth.0 > most.0 { depth } else { most })
}

impl Source<'_> {
    /// The depth that a run's own rounding leaves, and that the engines take as touching.
    fn touching(&self, contact: f64) -> f64 {
        1e-12 * contact + 1e-14 * self.domain.size[..self.domain.dim].iter().copied().fold(0.0, f64::max)
    }

    /// The depth that rounding to the file's digits explains.
    pub(super) fn explained(&self, contact: f64) -> f64 {
        let precision = self.frame.precision;
        let centres = (self.domain.dim as f64).sqrt() * (2.0 * precision.position + precision.length);
        (centres + 2.0 * precision.radius).clamp(FLOAT32 * contact, DEEPEST * contact) + self.touching(contact)
    }

    fn is_real(&self, pair: &Pair) -> bool {
        depth(pair) > self.explained(pair.contact)
    }

    fn refuse_pair<T>(&self, balls: &[Ball], pair: &Pair) -> Result<T> {
        let wraps = square(sub(sub(balls[pair.a].x, balls[pair.b].x), pair.separation)) > pair.contact * pair.contact;
        refuse!(
            "{} and {} overlap by {} ({}% of their contact distance){}{}",
            self.frame.name_ball(pair.a),
            self.frame.name_ball(pair.b),
            rounded(depth(pair)),
            rounded(-100.0 * pair.gap()),
            if wraps { " across a periodic face" } else { "" },
            self.remedies(balls)
        )
    }

    fn remedies(&self, balls: &[Ball]) -> String {
        let (domain, mut remedies) = (&self.domain, Vec::new());
        let closest = pairs(domain, balls).closest();
        let to_wall = balls.range(|ball| ball.radius - wall_depth(domain, ball).0).0;
        let narrowest = 0.5 * domain.size[fit::shortest_axis(domain)];
        let fitting = closest.map_or(narrowest, |pair| narrowest.min(0.5 * pair.distance())).min(to_wall);
        if fitting > 0.0 && fit::are_equal(balls) {
            remedies.push(format!("«radius={}», the largest that fits", rounded_to_fit(fitting, libm::floor)));
        }
        let open = Domain::new(domain.dim, snug_sides(balls), [false; 3]);
        if pairs(&open, balls).closest().is_none_or(|pair| !self.is_real(&pair)) {
            let sides = (0..domain.dim).map(|d| rounded_to_fit(open.size[d].max(domain.size[d]), libm::ceil));
            remedies.push(format!("«box={}», which holds every ball", sides.collect::<Vec<_>>().join(",")));
        }
        if fit::check_room(domain, 1.0, balls, false).is_ok() {
            remedies.push("«regrow», to move the balls apart".into());
        } else if remedies.is_empty() {
            remedies.push("«regrow» with a smaller «radius» or a lower «density»".into());
        }
        let cause = if self.sized { "" } else { ", at the default radius, since the file gives none" };
        format!("{cause}. Give {}", remedies.join("; or "))
    }
}

/// Four digits, rounded one way.
fn rounded_to_fit(value: f64, round: fn(f64) -> f64) -> String {
    let unit = libm::exp10(libm::floor(libm::log10(value)) - 3.0);
    rounded(round(value / unit - 1e-9) * unit)
}

/// Removes the overlaps that the file's precision explains, and refuses any other.
pub(super) fn repair(setup: &mut Setup, source: &Source, balls: &mut [Ball]) -> Result<()> {
    let domain = &source.domain;
    let overlapping = {
        let pairs = pairs(domain, balls);
        match pairs.closest() {
            Some(pair) if source.is_real(&pair) => return source.refuse_pair(balls, &pair),
            Some(pair) if depth(&pair) > 0.0 => pairs.within(Reach::contacts(1.0)),
            _ => Vec::new(),
        }
    };
    if let Some(pair) = overlapping.iter().find(|pair| source.is_real(pair)) {
        return source.refuse_pair(balls, pair);
    }
    let mut depths: Vec<(f64, f64)> = overlapping.iter().map(|pair| (depth(pair), pair.contact)).collect();
    for (row, ball) in balls.iter().enumerate().filter(|_| domain.has_walls()) {
        let (depth, axis) = wall_depth(domain, ball);
        if depth > source.explained(2.0 * ball.radius) {
            let (name, remedies) = (source.frame.name_ball(row), source.remedies(balls));
            refuse!("{name} reaches {} outside a wall along {}{remedies}", rounded(depth), AXES[axis]);
        }
        depths.extend((depth > 0.0).then_some((depth, 2.0 * ball.radius)));
    }
    depths.retain(|&(depth, contact)| depth > source.touching(contact));
    let Some(deepest) = depths.iter().map(|&(depth, _)| depth).reduce(f64::max) else { return Ok(()) };

    let found = format!("{} overlap(s) of up to {deepest:.1e} come from the file's rounding", depths.len());
    let share = 2.0 * depths.iter().map(|&(depth, contact)| 2.0 * depth / contact).fold(0.0, f64::max).min(0.25);
    let mut moved = balls.to_vec();
    let jammed = is_jammed(setup, source, balls, deepest);
    if !jammed && push_apart(source, &mut moved, deepest) {
        balls.copy_from_slice(&moved);
        setup.notes.push(format!("{found}, and were repaired by moving the balls apart"));
        return Ok(());
    }
    if jammed {
        check_jammed_time(setup, domain, balls, share)?;
    }
    each(balls, |ball| ball.radius *= 1.0 - share);
    setup.notes.push(format!("{found}, and were repaired by shrinking every radius by {share:.1e} of itself"));
    Ok(())
}

/// Moves the balls of each overlap apart, again and again. It fails if they have nowhere to go.
fn push_apart(source: &Source, balls: &mut [Ball], deepest: f64) -> bool {
    let (domain, clearance) = (&source.domain, 0.01 * deepest);
    for _ in 0..4 {
        each(balls, |ball| move_inside(domain, ball));
        let near = pairs(domain, balls).within(Reach { stretch: 1.0, margin: 4.0 * deepest });
        if near.iter().all(|pair| depth(pair) <= source.touching(pair.contact)) {
            return true;
        }
        let mut push = |pair: &Pair| {
            let separation = domain.nearest_separation(balls[pair.a].x, balls[pair.b].x);
            let pair = Pair { separation, ..*pair };
            let overlaps = depth(&pair) > source.touching(pair.contact);
            for (row, half) in [(pair.a, 0.5), (pair.b, -0.5)].into_iter().filter(|_| overlaps) {
                balls[row].x =
                    add_scaled(balls[row].x, separation, half * (depth(&pair) + clearance) / pair.distance());
                move_inside(domain, &mut balls[row]);
            }
            overlaps
        };
        for _ in 0..100 {
            if near.iter().filter(|pair| push(pair)).count() == 0 {
                break;
            }
        }
    }
    false
}

/// Whether the balls fill the file's own box, with about the contacts that leave none of them free to move.
fn is_jammed(setup: &Setup, source: &Source, balls: &[Ball], deepest: f64) -> bool {
    let domain = &source.domain;
    let contacts = || pairs(domain, balls).within(Reach { stretch: 1.0, margin: 2.0 * deepest }).len();
    source.frame.lengths.is_some()
        && setup.scenario.lengths.is_none()
        && fit::packing(domain, balls) > 0.8 * fit::close_packing(domain.dim)
        && contacts() as f64 > 0.85 * (domain.dim * balls.len()) as f64
}

/// Jammed balls have only the `gap` that shrinking gives them.
fn check_jammed_time(setup: &Setup, domain: &Domain, balls: &[Ball], gap: f64) -> Result<()> {
    let (scenario, packing) = (&setup.scenario, fit::packing(domain, balls));
    let thermal = |ball: &Ball| domain.dim as f64 * scenario.temperature() / ball.mass;
    let squares = [Sum::over(balls, |ball| square(ball.v)), Sum::over(balls, thermal)];
    let speed = (squares[usize::from(squares[0] == 0.0)] / balls.len() as f64).sqrt();
    let rate = 2.0 * scenario.speed.unwrap_or(speed) / (gap * fit::mean_diameter(balls));
    if rate * scenario.time.unwrap_or(0.0) > JAMMED_COLLISIONS {
        refuse!(
            "its balls are jammed at packing fraction {}, and each would collide about {rate:.0e} times in a unit of \
             time. Give them room with «density={:.2}» or a smaller «radius», or give «time={:.0e}»",
            rounded(packing),
            0.95 * packing,
            0.1 * JAMMED_COLLISIONS / rate
        );
    }
    Ok(())
}

/// Brings the balls inside the walls, and returns the multiple of their radii, at most 1, at which none overlap.
pub(super) fn shrink(domain: &Domain, balls: &mut [Ball], seed: u64) -> f64 {
    for round in 4.. {
        each(balls, |ball| move_inside(domain, ball));
        let size = pairs(domain, balls).closest().map_or(1.0, |pair| 1.0 + pair.gap());
        if size > if round == 4 { 1e-3 } else { 0.0 } {
            return if size >= 1.0 { 1.0 } else { size * (1.0 - 1e-6) };
        }
        // Centres that coincide would overlap at any size.
        each(balls, |ball| {
            let nudge = Random::new(seed, Stream::Position, ball.id, round).maxwell(domain.dim, 0.01);
            ball.x = add_scaled(ball.x, nudge, ball.radius);
        });
    }
    unreachable!("random centres part at last")
}
