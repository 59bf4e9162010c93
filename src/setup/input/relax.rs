//! Parts overlapping balls by short moves, so that a measured bed stays the bed that was measured.
//!
//! Each overlap is a spring, and their energy is brought to nothing by Nesterov's descent with restarts. A ball that
//! nothing presses stops at once, so none goes further than it is pushed. It runs on one thread in one order, and so
//! gives the same bits everywhere.

use crate::Result;
use crate::digits::rounded;
use crate::physics::vector::{add, add_scaled, dot, square, sub};
use crate::physics::{Ball, Domain, Vector};
use crate::setup::context::Setup;
use crate::setup::fit::move_inside;
use crate::space::pairs::{Pair, Pairs, Reach};
use rustc_hash::FxHashMap;

/// A spring is this share longer than its contact distance, so that the last overlap ends after finitely many steps.
const CLEARANCE: f64 = 1e-4;
/// The list of near pairs holds until a ball has moved this share of its radius.
const SKIN: f64 = 0.25;
/// The balls are jammed if so many steps take less than a hundredth off the energy.
const PATIENCE: u32 = 500;
const MOST_STEPS: u32 = 100 * PATIENCE;

/// Returns whether it removed every overlap. If not, the balls are as they were.
pub(super) fn part(setup: &mut Setup, domain: &Domain, balls: &mut [Ball]) -> Result<bool> {
    if is_heap(balls) {
        return Ok(false);
    }
    let mut moved = balls.to_vec();
    let mut springs = Springs::new(domain, &moved);
    // Where the last step of descent led, before momentum carried each ball on.
    let mut reached: Vec<Vector> = moved.iter().map(|ball| ball.x).collect();
    let (mut since_restart, mut earlier_energy, mut first_excess) = (0.0, f64::INFINITY, None);
    for step in 0..MOST_STEPS {
        if springs.is_stale(&moved) {
            springs = Springs::new(domain, &moved);
        }
        let (energy, excess) = springs.press(&moved);
        if excess < 1.0 {
            balls.copy_from_slice(&moved);
            return Ok(true);
        }
        let first = *first_excess.get_or_insert(excess);
        (setup.progress)("parting the balls", (1.0 - libm::log(excess) / libm::log(first)).max(0.0))?;
        if step % PATIENCE == 0 && energy > 0.99 * std::mem::replace(&mut earlier_energy, energy) {
            break;
        }
        let (inertia, mut power) = (since_restart / (since_restart + 3.0), 0.0);
        for ((ball, reached), &(force, contacts)) in moved.iter_mut().zip(&mut reached).zip(&springs.loads) {
            if contacts == 0 {
                *reached = ball.x;
                continue;
            }
            // No mode of a ball's springs is stiffer than twice their number.
            ball.x = add_scaled(ball.x, force, 0.5 / f64::from(contacts));
            move_inside(domain, ball);
            let stride = sub(ball.x, std::mem::replace(reached, ball.x));
            power += dot(force, stride);
            ball.x = add_scaled(ball.x, stride, inertia);
            move_inside(domain, ball);
        }
        since_restart = if power > 0.0 { since_restart + 1.0 } else { 0.0 };
    }
    Ok(false)
}

/// Whether many balls of a size are in one place. They have no arrangement to keep, and too many pairs to list.
pub(super) fn is_heap(balls: &[Ball]) -> bool {
    let mut counts = FxHashMap::default();
    balls.iter().filter(|ball| ball.radius > 0.0).any(|ball| {
        let size = libm::ilogb(ball.radius);
        let count = counts.entry((size, ball.x.map(|x| libm::scalbn(x, -size - 1).floor() as i64))).or_insert(0);
        *count += 1;
        *count > 16
    })
}

struct Springs {
    near: Vec<Pair>,
    /// Where the balls were when the pairs were listed.
    anchors: Vec<Vector>,
    /// The force on each ball, and the number of springs that press it.
    loads: Vec<(Vector, u32)>,
}

impl Springs {
    fn new(domain: &Domain, balls: &[Ball]) -> Springs {
        let pairs = Pairs::new(domain, balls.len(), |row| (balls[row].x, balls[row].radius));
        let near = pairs.within(Reach::contacts(1.0 + CLEARANCE + SKIN));
        Springs { near, anchors: balls.iter().map(|ball| ball.x).collect(), loads: vec![([0.0; 3], 0); balls.len()] }
    }

    fn is_stale(&self, balls: &[Ball]) -> bool {
        let has_left = |(ball, &anchor): (&Ball, _)| square(sub(ball.x, anchor)).sqrt() > SKIN * ball.radius;
        balls.iter().zip(&self.anchors).any(has_left)
    }

    /// Fills in the loads, and gives the energy and the deepest press over that which leaves a pair clear.
    fn press(&mut self, balls: &[Ball]) -> (f64, f64) {
        self.loads.fill(([0.0; 3], 0));
        let (mut energy, mut excess) = (0.0, 0.0);
        for pair in &self.near {
            let [a, b] = [pair.a, pair.b].map(|row| sub(balls[row].x, self.anchors[row]));
            let (separation, length) = (add(pair.separation, sub(a, b)), (1.0 + CLEARANCE) * pair.contact);
            if square(separation) >= length * length {
                continue;
            }
            let distance = square(separation).sqrt();
            let depth = length - distance;
            energy += depth * depth;
            excess = f64::max(excess, depth / (0.5 * CLEARANCE * pair.contact));
            let (line, distance) = if distance > 0.0 { (separation, distance) } else { ([1.0, 0.0, 0.0], 1.0) };
            for (row, sign) in [(pair.a, 1.0), (pair.b, -1.0)] {
                let (force, contacts) = self.loads[row];
                self.loads[row] = (add_scaled(force, line, sign * depth / distance), contacts + 1);
            }
        }
        (energy, excess)
    }
}

/// How far the balls are from where they were, for a note. `None` if none has moved.
pub(super) fn describe_moves(domain: &Domain, before: &[Vector], balls: &[Ball]) -> Option<String> {
    let way = |(&x, ball): (&Vector, &Ball)| {
        let (mut x, mut now) = (x, ball.x);
        [&mut x, &mut now].into_iter().for_each(|x| domain.wrap(x, &mut [0; 3]));
        square(domain.nearest_separation(now, x)).sqrt() / (2.0 * ball.radius)
    };
    let mut ways: Vec<f64> = before.iter().zip(balls).filter(|(_, ball)| ball.radius > 0.0).map(way).collect();
    ways.sort_unstable_by(f64::total_cmp);
    let most = ways.last().filter(|&&most| most > 0.0)?;
    Some(format!(
        "they moved a median of {} of their diameters, and {} at most",
        rounded(ways[ways.len() / 2]),
        rounded(*most)
    ))
}
