//! Carries out a checked decision on the state at a stop.
//!
//! The outcome is a pure function of the decision, the state and the next id, so a run replays from its script. What
//! cannot be done by then, such as kicking a ball that has gone, is left undone with a note. It is collective.

use super::fit::{self, AXES};
use super::newcomers::Newcomers;
use super::obstacles::Site;
use crate::Result;
use crate::error::refuse;
use crate::physics::vector::{add, add_scaled, square};
use crate::physics::{Ball, BallId, Domain, MAX_BALLS, Random, Rule, Stream, Vector};
use crate::scenario::decisions::{Action, Decision, vector};
use crate::space::pairs::{Pairs, Reach};
use crate::state::{Balls, State};

/// Places tried for one ball.
const TRIES: u32 = 4000;
/// A ball begins its tries this many before the one at which the last found room, since nearer places are full.
const SETBACK: usize = 32;
/// An added ball touches nothing, by this share of the contact distance.
const CLEARANCE: f64 = 1e-6;

impl Decision {
    /// Checks it against a run's box, laws and species.
    pub(crate) fn check_fit(&self, key: &str, state: &State, species: &[String]) -> Result<()> {
        let domain = &state.dynamics.domain;
        if let Some((name, values)) = self.vectors().find(|(_, values)| values.len() != domain.dim) {
            refuse!("«{key}.{name}» has {} values: give one for each of the {} dimensions", values.len(), domain.dim);
        }
        let position = vector(&self.position).unwrap_or_default();
        if let Some(axis) = (0..domain.dim).find(|&d| !(0.0..=domain.size[d]).contains(&position[d])) {
            refuse!("«{key}.position» lies outside the box of {} along {}: move it in", fit::sides(domain), AXES[axis]);
        }
        if let Some(name) = self.species.as_ref().filter(|name| !species.contains(name)) {
            refuse!("«{key}.species» is `{name}`, and the run has only {}: name one of them", species.join(", "));
        }
        if let Some(radius) = self.radius {
            let ball = vec![Ball::new(0, position, [0.0; 3], radius, 1.0)];
            if let Err(error) = fit::check_width(domain, &ball, false).and(fit::check_magnitudes(domain, &ball)) {
                return Err(error.at(format!("`{key}.radius` does not suit the box")).about(format!("{key}.radius")));
            }
            super::obstacles::check_radius(domain, state.dynamics.obstacles.as_ref(), radius)?;
        }
        if self.action == Some(Action::Add) {
            super::interactions::check_newcomer(key, self.radius.unwrap_or(0.0), &state.dynamics)?;
        }
        let kind = self.species_index(species);
        if self.action == Some(Action::Add)
            && state.dynamics.fixed_balls().iter().any(|ball| ball.species == kind)
            && !state.world.any(state.balls.iter().any(|ball| ball.species == kind))
            && species.len() > 1
        {
            let name = &species[usize::from(kind)];
            refuse!("«{key}» would add balls of the species `{name}`, which is fixed: give another «{key}.species»");
        }
        let other_mass = self.mass.zip(state.balls.first()).is_some_and(|(mass, ball)| mass != ball.mass);
        if other_mass && matches!(state.dynamics.rule, Rule::Swap) {
            refuse!("«collision=swap» needs equal masses: leave out «{key}.mass»");
        }
        Ok(())
    }

    /// The state's segments must all start now. `next_id` is above the id of every ball that has been removed.
    /// Returns what the user should be told.
    pub(super) fn make(
        &self,
        state: &mut State,
        species: &[String],
        next_id: &mut BallId,
        is_version_one: bool,
    ) -> Option<String> {
        *next_id = state.world.reduce(state.balls.last().map_or(0, |ball| ball.id + 1), BallId::max).max(*next_id);
        *next_id = state.dynamics.fixed_balls().last().map_or(0, |ball| ball.id + 1).max(*next_id);
        let time = self.time.unwrap_or(0.0);
        if self.action == Some(Action::Add) {
            let setback = if is_version_one { TRIES as usize } else { SETBACK };
            let (wanted, added) = (self.count() as usize, self.add(state, species, next_id, setback));
            return (added < wanted)
                .then(|| format!("the decision at time {time} found room for {added} of its {wanted} balls"));
        }
        let chosen = self.chosen(state);
        if self.action == Some(Action::Kick) {
            let kick = vector(&self.velocity).unwrap_or_default();
            chosen.iter().for_each(|&index| state.balls[index].v = add(state.balls[index].v, kick));
        } else {
            let ids: Vec<_> = chosen.iter().map(|&index| state.balls[index].id).collect();
            state.balls.retain(|ball| ids.binary_search(&ball.id).is_err());
        }
        let sought = self.ball.map_or("ball".into(), |id| format!("ball {id}"));
        (!state.world.any(!chosen.is_empty()))
            .then(|| format!("the decision at time {time} found no {sought}, and did nothing"))
    }

    fn species_index(&self, species: &[String]) -> u16 {
        species.iter().position(|name| Some(name) == self.species.as_ref()).unwrap_or(0) as u16
    }

    /// The indices of the balls here that it means, in order.
    fn chosen(&self, state: &State) -> Vec<usize> {
        if let Some(id) = self.ball {
            return state.balls.binary_search_by_key(&id, |ball| ball.id).into_iter().collect();
        }
        let (domain, point) = (&state.dynamics.domain, vector(&self.position).unwrap_or_default());
        let squares = state.balls.iter().map(|ball| square(domain.nearest_separation(ball.x, point))).enumerate();
        match self.within {
            Some(within) => squares.filter(|ball| ball.1 <= within * within).map(|ball| ball.0).collect(),
            None => {
                let nearest = squares.map(|(index, square)| (square.to_bits(), state.balls[index].id)).min();
                let nearest = state.world.all_gather(nearest).into_iter().flatten().min();
                state.indices_of(nearest.map(|(_, id)| id)).collect()
            }
        }
    }

    /// Returns how many balls found room.
    fn add(&self, state: &mut State, species: &[String], next_id: &mut BallId, setback: usize) -> usize {
        let kind = self.species_index(species);
        let model = |balls: &[Ball]| balls.iter().find(|ball| ball.species == kind).or(balls.first()).copied();
        let like = model(&state.fetch(model(&state.balls).map(|ball| ball.id)));
        let radius = self.radius.or(like.map(|ball| ball.radius)).unwrap_or(0.5);
        let mass = self.mass.or(like.map(|ball| ball.mass)).unwrap_or(1.0);
        let velocity = vector(&self.velocity).unwrap_or_default();
        let (domain, before) = (state.dynamics.domain, state.count());
        let site = Site::of(&state.dynamics);
        let old = Pairs::new(&domain, state.balls.len(), |index| (state.balls[index].x, state.balls[index].radius));
        let (mut newcomers, mut new) = (Newcomers::new(domain, 2.0 * radius * (1.0 + CLEARANCE)), Vec::new());
        let (places, mut first) = (Places::new(domain, vector(&self.position), radius), 0);
        for _ in 0..self.count().min(MAX_BALLS - *next_id) {
            // Every rank knows the newcomers and the obstacles, so only the old balls need a vote.
            let is_free = |&(_, x): &(usize, Vector)| {
                is_inside(&domain, x, radius)
                    && state.dynamics.clears_moving_walls(x, radius * (1.0 + CLEARANCE), state.clock)
                    && !newcomers.touch(x)
                    && !state.world.any(old.any_around(x, radius, Reach::contacts(1.0 + CLEARANCE)))
                    && site.as_ref().is_none_or(|site| site.allows(x, radius * (1.0 + CLEARANCE)))
            };
            let random = Random::new(state.dynamics.seed, Stream::Position, *next_id, u32::MAX);
            let Some((tried, x)) = places.draw(random, first).find(is_free) else { break };
            first = tried.min(places.distances.len()).saturating_sub(setback);
            newcomers.insert(x);
            new.push(Ball { species: kind, ..Ball::new(*next_id, x, velocity, radius, mass) });
            *next_id += 1;
        }
        drop(old);
        if state.world.is_root() {
            state.balls.append(&mut new);
        }
        state.count() - before
    }
}

fn is_inside(domain: &Domain, x: Vector, radius: f64) -> bool {
    let room = radius * (1.0 + CLEARANCE);
    (0..domain.dim).all(|d| {
        let (low, high) = if domain.periodic[d] { (0.0, domain.size[d]) } else { (room, domain.size[d] - room) };
        2.0 * room < domain.size[d] && (low..=high).contains(&x[d])
    })
}

/// The wanted place and then places ever farther from it, or with none wanted, places anywhere.
struct Places {
    domain: Domain,
    wanted: Vector,
    /// From the wanted place, for each of the first tries. Later ones fall anywhere.
    distances: Vec<f64>,
}

impl Places {
    fn new(domain: Domain, wanted: Option<Vector>, radius: f64) -> Places {
        let Some(wanted) = wanted else { return Places { domain, wanted: [0.0; 3], distances: Vec::new() } };
        let longest = domain.size[..domain.dim].iter().copied().fold(0.0, f64::max);
        let unit = radius.max(1e-6 * longest);
        // The distance grows by a constant factor, and reaches the box's size halfway through the tries.
        let distance =
            |tried| unit * (libm::pow(1.0 + longest / unit, 2.0 * f64::from(tried) / f64::from(TRIES)) - 1.0);
        Places {
            domain,
            wanted,
            distances: (0..TRIES).map(distance).take_while(|&distance| distance < longest).collect(),
        }
    }

    /// The places tried for one ball, each with the number of its try.
    fn draw(&self, mut random: Random, first: usize) -> impl Iterator<Item = (usize, Vector)> {
        let domain = &self.domain;
        (first..TRIES as usize).map(move |tried| {
            let mut x = match self.distances.get(tried) {
                Some(&distance) => add_scaled(self.wanted, random.direction(domain.dim), distance),
                None => std::array::from_fn(|d| if d < domain.dim { random.uniform() * domain.size[d] } else { 0.0 }),
            };
            domain.wrap(&mut x, &mut [0; 3]);
            (tried, x)
        })
    }
}
