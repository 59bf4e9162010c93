//! Seeded states of every kind, made without the scenario code.

use crate::physics::triangle::{Triangle, distance};
use crate::physics::vector::{add, square, sub};
use crate::physics::{Andersen, Ball, Domain, Dynamics, Growth, Obstacles, Random, Rule, Stream, Surfaces, Vector};
use crate::physics::{Bonds, Interactions, Potential, Roughness};
use crate::physics::{FixedBall, Wall, WallMotion};
use crate::space::mesh::{Mesh, shapes};
use crate::state::{Scales, State};
use std::array::from_fn;

pub struct Dice(Random);

impl Dice {
    pub fn new(seed: u64) -> Dice {
        Dice(Random::new(seed, Stream::Position, 0, 0))
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.0.bits() % count as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.0.uniform()
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }
}

/// A state of up to `most` balls, and a time that holds a few events for each.
pub fn state(dice: &mut Dice, most: usize) -> (State, f64) {
    let (mut state, time) = unobstructed(dice, most);
    let mut own = Dice::new(state.dynamics.seed);
    if own.one_in(3) {
        obstruct(&mut own, &mut state);
    }
    (state, time)
}

/// The same, and as often as not with steps, bonds or friction, which the baselines do not have.
pub fn under_any_laws(dice: &mut Dice, most: usize) -> (State, f64) {
    let (mut state, time) = with_machinery(dice, most);
    let mut own = Dice::new(state.dynamics.seed.rotate_left(7));
    if state.dynamics.growth.is_none() && own.one_in(3) {
        interact(&mut own, &mut state);
    }
    if state.dynamics.growth.is_none() && own.one_in(4) {
        let mut rough =
            || Roughness { restitution: own.between(-0.5, 1.0), friction: own.pick(&[0.1, 0.5, f64::INFINITY]) };
        (state.dynamics.roughness, state.dynamics.wall_roughness) = (Some(rough()), Some(rough()));
        let dynamics = state.dynamics.clone();
        state.set_spins(|ball| dynamics.thermal_spin(ball, f64::from(ball.id % 3)));
    }
    (state, time)
}

/// The same, and at times with fixed balls or with walls that move.
pub fn with_machinery(dice: &mut Dice, most: usize) -> (State, f64) {
    let (mut state, time) = state(dice, most);
    let mut own = Dice::new(!state.dynamics.seed);
    // In a rack, a ball that touched fixed ones on both sides would be wedged.
    let is_rack = state.balls.iter().filter(|ball| ball.v != [0.0; 3]).count() <= 1;
    if own.one_in(4) && !is_rack && state.balls.len() > 3 {
        pin(&mut own, &mut state);
    } else if state.dynamics.obstacles.is_none() && own.one_in(2) {
        move_walls(&mut own, &mut state, time);
    }
    (state, time)
}

/// Gives two species their potentials, and bonds some near pairs, if the box is wide enough for that.
pub fn interact(dice: &mut Dice, state: &mut State) {
    let (domain, balls) = (state.dynamics.domain, &mut state.balls);
    let mut potential = || {
        let edges: &[f64] = dice.pick(&[&[1.0, 1.5][..], &[1.0, 1.25, 2.0], &[0.0, 0.5, 1.0625], &[0.7], &[1.0]]);
        let energies = (1..edges.len()).map(|shell| dice.pick(&[-2.0, -0.5, 0.3, 1.0]) / shell as f64).collect();
        Potential { edges: edges.to_vec(), energies, is_bond: false }
    };
    let potentials = vec![potential(), potential(), Potential::bond([0.9, 1.6])];
    balls.iter_mut().for_each(|ball| ball.species = dice.below(2) as u16);
    let is_near = |a: &Ball, b: &Ball| square(domain.nearest_separation(a.x, b.x)).sqrt() < 1.5 * (a.radius + b.radius);
    let pairs = balls.iter().filter_map(|a| Some(([a.id, balls.iter().find(|b| b.id > a.id && is_near(a, b))?.id], 2)));
    let bonds = Bonds::new(pairs.take(dice.pick(&[0, 3, usize::MAX])));
    let all = Interactions::new(&domain, potentials, vec![vec![0, 1], vec![1, 0]], bonds);
    let reach = all.range() * balls.iter().map(|ball| 2.0 * ball.radius).fold(0.0, f64::max);
    if (0..3).all(|d| !domain.periodic[d] || domain.size[d] > 2.05 * reach) {
        state.dynamics.interactions = Some(Box::new(all));
    }
}

/// Fixes some of the balls where they are.
fn pin(dice: &mut Dice, state: &mut State) {
    let (every, dynamics) = (dice.pick(&[2, 4, 10]), &mut state.dynamics);
    let mut index = 0..;
    let fixed = state.balls.extract_if(.., |_| index.next().is_some_and(|index| index % every == 1));
    let fixed = fixed.map(|ball| FixedBall::of(&ball)).collect();
    let mut obstacles = Obstacles::with_fixed(dynamics.obstacles.take(), &dynamics.domain, fixed);
    obstacles.restitution.last_mut().into_iter().for_each(|share| *share = dynamics.restitution);
    dynamics.obstacles = Some(obstacles);
}

/// The box is widened by each wall's stroke, so that the balls never have less room than they had.
fn move_walls(dice: &mut Dice, state: &mut State, time: f64) {
    let domain = state.dynamics.domain;
    for wall in (0..6).map(Wall).filter(|wall| domain.is_walled(wall.axis())) {
        let (axis, stroke, until) = (wall.axis(), dice.pick(&[0.125, 0.5]), dice.pick(&[0.25, 0.5, 2.0]) * time);
        let slide = from_fn(|d| if d != axis && d < domain.dim { dice.pick(&[0.0, 1.5]) } else { 0.0 });
        let still = WallMotion { slide, ..WallMotion::default() };
        let (frequency, phase) = (dice.between(0.3, 3.0) / time.min(2.0), dice.between(0.0, 1.0));
        let motion = match dice.below(6) {
            0 | 1 => WallMotion { amplitude: 0.5 * stroke, frequency, phase, ..still },
            2 => WallMotion { rest: stroke, speed: stroke / until, until, ..still },
            3 => WallMotion { speed: -stroke / until, until, ..still },
            4 => WallMotion { rest: stroke, ..still },
            _ => continue,
        };
        state.dynamics.moving_walls.get_or_insert_default()[wall.index()] = Some(motion);
        state.dynamics.domain.size[axis] += stroke;
        state.balls.iter_mut().filter(|_| wall.outward() < 0.0).for_each(|ball| ball.x[axis] += stroke);
    }
}

pub fn unobstructed(dice: &mut Dice, most: usize) -> (State, f64) {
    let (dim, count) = (2 + dice.below(2), most / 4 + dice.below(most - most / 4));
    let periodic = [dice.pick(&[[true; 3], [false; 3]]), from_fn(|_| dice.one_in(2))][dice.below(2)];
    let (kind, seed) = (dice.below(8), dice.0.bits());
    let (domain, mut balls) = match kind {
        0 => rack(dice, dim, count, periodic),
        1 | 2 => lattice(dice, dim, count, periodic, kind == 1),
        _ => scattered(dice, dim, count, periodic),
    };
    // Ids in no order of space, with gaps.
    for index in (0..balls.len()).rev() {
        balls.swap(index, dice.below(index + 1));
        balls[index].id = 3 * index as u32 + 1;
    }
    let mut state = State::new(Dynamics::new(domain, seed), balls);
    if kind >= 2 && dice.one_in(2) {
        vary_laws(dice, &mut state.dynamics, state.balls.iter().all(|ball| ball.mass == 1.0));
    }
    let scales = Scales::of(&state);
    let time = if kind == 0 {
        6.0
    } else {
        dice.between(2.0, 10.0) * scales.free_time.min(4.0 * scales.spacing / scales.speed)
    };
    if kind == 3 && dice.one_in(2) {
        state.dynamics.growth = Some(Growth { rate: 0.03 / time, until: time });
    }
    if dice.one_in(8) {
        state.period = f64::from_bits((time / 2.0).to_bits() >> 52 << 52);
    }
    (state, time)
}

/// Each list of triangles as one obstacle, with no solid.
pub fn obstacles(domain: &Domain, each: &[Vec<Triangle>], restitution: f64) -> Obstacles {
    let meshes = || each.iter().map(|triangles| Mesh::from_triangles(triangles));
    let surfaces = Surfaces {
        triangles: each.concat(),
        balls: Vec::new(),
        ends: (1..=each.len()).map(|count| each[..count].concat().len() as u32).collect(),
        inside: vec![false; each.len()],
        bounds: Mesh::from_triangles(&each.concat()).bounds(),
        areas: meshes().map(|mesh| mesh.area()).collect(),
        free_volume: domain.volume(),
    };
    Obstacles { surfaces: surfaces.into(), restitution: vec![restitution; each.len()], search: None }
}

/// Adds loose triangles, and blocks at whole-number places so that hits tie, across any borders and faces of the box. The
/// balls in their way are taken out.
fn obstruct(dice: &mut Dice, state: &mut State) {
    let (domain, grows) = (state.dynamics.domain, state.dynamics.growth.is_some());
    let point = |dice: &mut Dice, low: f64, high: f64| -> Vector {
        from_fn(|d| if d < domain.dim { dice.between(low, high) * domain.size[d] } else { 0.0 })
    };
    let shape = |_| -> Vec<Triangle> {
        let corner = point(dice, 0.0, 1.0);
        // Between a block and a wall a growing ball could be wedged.
        if dice.one_in(2) && !grows {
            let low = corner.map(f64::floor);
            return shapes::cuboid(low, add(low, point(dice, 0.1, 0.4).map(|side| side.ceil().max(1.0))))
                .faces()
                .collect();
        }
        let mut sheet = || from_fn(|_| add(corner, point(dice, -0.4, 0.4)));
        let upright = |[a, b, c]: Triangle| [a, b, if domain.dim == 2 { [a[0], a[1], 1.0] } else { c }];
        vec![upright(sheet()), upright(sheet())]
    };
    let each: Vec<_> = (0..1 + state.dynamics.seed % 3).map(shape).collect();
    let obstacles = obstacles(&domain, &each, state.dynamics.wall_restitution);
    let is_clear = |ball: &&Ball| {
        let (room, surfaces, mut clear) = (1.05 * ball.radius, &obstacles.surfaces, true);
        domain.each_image(&surfaces.bounds, &[sub(ball.x, [room; 3]), add(ball.x, [room; 3])], |shift| {
            clear &= surfaces.triangles.iter().all(|triangle| distance(triangle, sub(ball.x, shift)) > room);
        });
        clear
    };
    // A ball that is level with a slot of its own width could fly into it, and be wedged.
    let corners = obstacles.surfaces.triangles.as_flattened();
    let has_face = |d: usize, at: f64| corners.iter().any(|corner| (corner[d] - at) % domain.size[d] == 0.0);
    let fits_no_slot = |ball: &&Ball| {
        !(0..domain.dim).any(|d| has_face(d, ball.x[d] - ball.radius) && has_face(d, ball.x[d] + ball.radius))
    };
    let clear: Vec<Ball> = state.balls.iter().filter(is_clear).filter(fits_no_slot).copied().collect();
    if clear.len() >= 2 {
        (state.balls, state.dynamics.obstacles) = (clear, Some(obstacles));
    }
}

fn vary_laws(dice: &mut Dice, dynamics: &mut Dynamics, equal_masses: bool) {
    match dice.below(5) {
        0 if equal_masses => dynamics.rule = Rule::Swap,
        1 => dynamics.rule = Rule::Random { temperature: 1.0 },
        2 => (dynamics.restitution, dynamics.wall_restitution) = (dice.between(0.3, 1.0), dice.between(0.3, 1.0)),
        3 => dynamics.andersen = Some(Andersen { rate: dice.between(0.1, 2.0), temperature: 2.0 }),
        _ => dynamics.wall_temperature = from_fn(|_| dice.one_in(2).then_some(1.5)),
    }
    (dynamics.contact_duration, dynamics.least_rebound) = (1e-3, 0.05);
    if dynamics.domain.is_walled(dynamics.domain.dim - 1) && !dice.one_in(3) {
        dynamics.gravity = dice.pick(&[0.1, 1.0, 5.0]);
    }
}

fn scattered(dice: &mut Dice, dim: usize, count: usize, periodic: [bool; 3]) -> (Domain, Vec<Ball>) {
    let (sizes, masses) = (dice.below(4), dice.one_in(2));
    let radius = |dice: &mut Dice, index: usize| match sizes {
        0 => dice.between(0.2, 0.5),
        1 if index < 2 => dice.pick(&[1.5, 5.0]),
        _ => 0.5,
    };
    let radii: Vec<f64> = (0..count).map(|index| radius(dice, index)).collect();
    let unit = Domain::new(dim, [1.0; 3], periodic);
    let volume =
        radii.iter().map(|&radius| unit.ball_volume(radius)).sum::<f64>() / dice.pick(&[0.01, 0.05, 0.15, 0.3]);
    let aspect: Vector = from_fn(|d| if d < dim { dice.pick(&[1.0, 1.0, 2.0, 0.3]) } else { 1.0 });
    let side = libm::pow(volume / aspect.iter().product::<f64>(), 1.0 / dim as f64);
    let widest = 2.0 * radii.iter().copied().fold(0.0, f64::max);
    let domain = Domain::new(dim, aspect.map(|share| (share * side).max(1.3 * widest)), periodic);
    // Sometimes all in one corner.
    let spread = dice.pick(&[1.0, 1.0, 1.0, 0.4]);
    let mut balls: Vec<Ball> = Vec::new();
    for radius in radii {
        for _ in 0..20 {
            let x = from_fn(|d| {
                if d < dim { radius + dice.between(0.0, spread) * (domain.size[d] - 2.0 * radius) } else { 0.0 }
            });
            if balls.iter().all(|other| square(domain.nearest_separation(x, other.x)).sqrt() > radius + other.radius) {
                let mass = if masses { dice.pick(&[0.1, 1.0, 30.0]) } else { 1.0 };
                balls.push(Ball::new(0, x, dice.0.maxwell(dim, 1.0 / mass), radius, mass));
                break;
            }
        }
    }
    (domain, balls)
}

/// A square or cubic lattice. If `tied`, velocities are whole numbers, so that many events share each time.
fn lattice(dice: &mut Dice, dim: usize, count: usize, periodic: [bool; 3], tied: bool) -> (Domain, Vec<Ball>) {
    let side = (libm::pow(count as f64, 1.0 / dim as f64) as usize).max(2);
    let pitch = dice.pick(&[1.0625, 1.25, 2.0]);
    let ball = |index: usize| {
        let x = from_fn(|d| if d < dim { ((index / side.pow(d as u32) % side) as f64 + 0.5) * pitch } else { 0.0 });
        let v = if tied {
            from_fn(|d| if d < dim { dice.pick(&[-1.0, 0.0, 1.0]) } else { 0.0 })
        } else {
            dice.0.maxwell(dim, 1.0)
        };
        Ball::new(0, x, v, 0.5, 1.0)
    };
    (Domain::new(dim, [side as f64 * pitch; 3], periodic), (0..side.pow(dim as u32)).map(ball).collect())
}

/// A touching triangle across the middle of the box, and a cue ball.
fn rack(dice: &mut Dice, dim: usize, count: usize, periodic: [bool; 3]) -> (Domain, Vec<Ball>) {
    let rows = (count as f64).sqrt().clamp(2.0, 7.0) as usize;
    let side = rows as f64 + 5.0;
    let z = if dim == 3 { 1.5 } else { 0.0 };
    let aim = dice.pick(&[0.0, 0.0, 0.01]);
    let mut balls = vec![Ball::new(0, [1.0, side / 2.0, z], [3.0, aim, 0.0], 0.5, 1.0)];
    for row in 0..rows {
        let x = |place: usize| [3.0 + row as f64 * 0.75f64.sqrt(), side / 2.0 + place as f64 - row as f64 / 2.0, z];
        balls.extend((0..=row).map(|place| Ball::new(0, x(place), [0.0; 3], 0.5, 1.0)));
    }
    (Domain::new(dim, [side, side, 3.0], periodic), balls)
}
